"""How well wrong labels and near-duplicates are found, and how long a profile and a condition take."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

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
        texts = pd.read_parquet(data / f"{name}.parquet")
        rows = _some(6000, len(texts))
        yield f"{name}, sentence vectors", _dataset(np.load(data / f"{name}.npy")[rows], "cosine"), texts[label][rows]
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
    """The audit with 3 % of the labels swapped at random, as the mean of three draws. <name>.npy holds text vectors."""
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


TABLES = {"wrong-labels": wrong_labels}
