"""How well wrong labels and near-duplicates are found."""

import io
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import arrays
import numpy as np
import pandas as pd

SEEDS = range(3)


def _dataset(data: Any, metric: str = "euclidean", **arguments: Any) -> tuple[Any, Any]:
    """The data as the widget prepares it, and the settings to go with it."""
    from embedding_widget._data.read import read_table
    from embedding_widget._methods.dataset import Dataset
    from embedding_widget._methods.settings import Settings

    return Dataset(read_table(data, metric=metric, **arguments).matrix), Settings(metric=metric)


def _some(count: int, among: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(among)[:count]


def _labelled(data: Path) -> Iterator[tuple[str, tuple[Any, Any], pd.Series]]:
    import anndata
    from sklearn.feature_extraction.text import TfidfVectorizer

    for name, label in (("banking77", "category"), ("clinc150", "intent")):
        texts, vectors = arrays.texts_and_vectors(data, name)
        rows = _some(6000, len(texts))
        yield f"{name}, sentence vectors", _dataset(vectors[rows], "cosine"), texts[label][rows]
        texts = texts.iloc[rows[:4000]]
        yield f"{name}, TF-IDF", _dataset(TfidfVectorizer().fit_transform(texts["text"]), "cosine"), texts[label]
    for name in ("zeisel", "pbmc_3chem"):
        cells = anndata.read_h5ad(data / f"{name}.h5ad")
        yield name, _dataset(cells), cells.obs["cell_type"]
    for name, label in (("penguins", "species"), ("ames", "Neighborhood"), ("titanic", "survived")):
        table = pd.read_csv(data / f"{name}.csv")
        yield f"{name}, {label}", _dataset(table, color=label), table[label]
    wine = pd.read_csv(data / "wine_quality.csv")
    yield "wine, quality", _dataset(wine.drop(columns="quality")), wine["quality"]


def wrong_labels(data: Path) -> Iterator[dict[str, Any]]:
    """The audit with 3 % of the labels swapped at random, as the mean of three draws."""
    from embedding_widget._analysis.audit import audit
    from embedding_widget._numeric.work import finish

    for name, (dataset, settings), labels in _labelled(data):
        truth, figures = pd.factorize(labels)[0], []
        count, classes = round(0.03 * len(truth)), truth.max() + 1
        for rng in map(np.random.default_rng, SEEDS):
            given, swapped = truth.copy(), rng.choice(len(truth), count, replace=False)
            given[swapped] = (truth[swapped] + rng.integers(1, classes, count)) % classes
            found = finish(audit(dataset, settings, given))
            left = np.sum(np.where(found.doubtful, found.suggested, given) != truth)
            figures.append([np.isin(found.order[:count], swapped).mean(), found.doubtful.sum(), left])
        top, doubtful, left = np.mean(figures, axis=0)
        yield {
            "Data": name,
            "Rows": len(truth),
            "Swapped": count,
            "Share of the top 3 %": round(float(top), 2),
            "Doubtful": round(doubtful),
            "Wrong after accepting all": round(left),
            "Doubtful with no swaps": int(finish(audit(dataset, settings, truth)).doubtful.sum()),
        }


def edited(text: str, rng: np.random.Generator) -> str:
    """One slip or one small change of wording."""
    words, at, letter = text.split(), rng.integers(len(text.split())), rng.integers(len(text) - 1)
    edits = [
        text[:letter] + text[letter + 1 :],
        text[:letter] + text[letter + 1] + text[letter] + text[letter + 2 :],
        " ".join(words[:at] + words[at + 1 :]) or text[1:],
        f"{text} Thanks",
        f"Hi, {text.lower()}",
    ]
    return edits[rng.integers(len(edits))]


def resized(picture: bytes, rng: np.random.Generator) -> bytes:
    """Half to nine tenths of the size, as a JPEG of quality 50 to 85."""
    from PIL import Image

    image, scale, file = Image.open(io.BytesIO(picture)).convert("RGB"), rng.uniform(0.5, 0.9), io.BytesIO()
    image.resize([round(scale * side) for side in image.size]).save(file, "JPEG", quality=int(rng.integers(50, 86)))
    return file.getvalue()


def _planted(data: Path) -> Iterator[tuple[str, list[Any], Callable[[Any, np.random.Generator], Any]]]:
    for name in ("banking77", "clinc150"):
        yield name, (texts := pd.read_parquet(data / f"{name}.parquet")["text"]).tolist(), edited
    # Short questions come in many all but equal wordings, and messages of this length do not.
    yield (
        "clinc150, three to a row",
        list(map(" ".join, texts.to_numpy()[_some(12_000, len(texts))].reshape(-1, 3))),
        edited,
    )
    for language, texts in pd.read_parquet(data / "xsid.parquet").groupby("language", observed=True)["text"]:
        yield f"xsid, {language}", texts.tolist(), edited
    yield "grocery", pd.read_parquet(data / "grocery.parquet")["image"].tolist(), resized


def planted_copies(data: Path) -> Iterator[dict[str, Any]]:
    """Near-duplicates under the built-in encoders, with 100 edited or recompressed copies among up to 4,000 rows."""
    from embedding_widget._analysis.near_duplicates import near_duplicates_of
    from embedding_widget._data.read import read_table
    from embedding_widget._methods.dataset import Dataset
    from embedding_widget._methods.settings import Settings
    from embedding_widget._numeric.work import finish

    for name, items, change in _planted(data):
        rng, items = np.random.default_rng(1), list(dict.fromkeys(items))
        items = [items[row] for row in _some(4000, len(items))[::-1]]
        table = read_table(
            pd.DataFrame({"item": items + [change(item, rng) for item in items[:100]]}), encoder="builtin"
        )
        pairs = finish(near_duplicates_of(table, table.usable, Dataset(table.matrix), Settings()))
        ranks = 1 + np.flatnonzero(pairs.others - pairs.rows == len(items))
        yield {
            "Data": name,
            "Rows": table.n_rows,
            "Pairs listed": len(pairs.rows),
            "Planted among them": len(ranks),
            "Among the first 100": int(np.sum(ranks <= 100)),
            "Rank of the 95th": int(ranks[94]) if len(ranks) >= 95 else "not listed",
        }


TABLES = {"wrong-labels": wrong_labels, "near-duplicates": planted_copies}
