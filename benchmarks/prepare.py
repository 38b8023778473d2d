"""The first line, `EmbeddingWidget(data, color=label)`, on tables and counts whose label is held out."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import anndata
import numpy as np
import pandas as pd
from processes import checkouts, in_own_process
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import KNeighborsClassifier

from embedding_widget import EmbeddingWidget

SEEDS = (0, 1, 2)
RESOLUTIONS = (0.05, 0.1, 0.2, 0.5, 1.0)


def accuracy(data: Any, label: str, **options: Any) -> str:
    labels, scores = np.asarray(getattr(data, "obs", data)[label]).astype(str), []
    for seed in SEEDS:
        widget = EmbeddingWidget(data, color=label, random_state=seed, **options).wait()
        on_map = np.isfinite(widget.embedding[:, 0])
        votes = KNeighborsClassifier(10).fit(widget.embedding[on_map], labels[on_map]).predict(None)
        scores.append(np.mean(votes == labels[on_map]))
        widget.close()
    return f"accuracy {np.mean(scores):.3f} (least {min(scores):.3f}), {on_map.sum():,} of {len(labels):,} rows"


def best_agreement(table: pd.DataFrame, label: str) -> str:
    found = []
    for seed in SEEDS:
        widget, scores = EmbeddingWidget(table, color=label, method="pca", random_state=seed).wait(), []
        for widget.resolution in RESOLUTIONS:
            count = len(widget.cluster())
            scores.append((adjusted_rand_score(table[label], widget.to_frame()["map_cluster"]), count))
        found.append(max(scores))
        widget.close()
    return "ARI {:.3f} at least, with {} clusters".format(*min(found))


def with_random_columns(table: pd.DataFrame) -> pd.DataFrame:
    rng, n = np.random.default_rng(0), len(table)
    categories = {f"kind {name}": rng.choice(list("pqrstu")[: 2 + at], n) for at, name in enumerate("abcde")}
    return table.assign(**categories, luck=rng.random(n), stars=rng.integers(1, 6, n), noise=rng.lognormal(size=n))


def respelt(customers: pd.DataFrame) -> pd.DataFrame:
    spend = customers["spend"].str.replace(",", " ").str.replace(".", ",").str.removeprefix("$") + " €"
    days = {name: pd.to_datetime(customers[name]).dt.strftime("%d/%m/%Y") for name in ("signup", "last_order")}
    return customers.assign(spend=spend, discount=customers["discount"].str.rstrip("%").astype(int) / 100, **days)


def grid_of_blobs() -> pd.DataFrame:
    rng = np.random.default_rng(0)
    cells = rng.integers(0, 4, (2_000, 2))
    return pd.DataFrame(rng.normal(cells, 0.1) * [1, 500], columns=["width", "weight"]).assign(blob=cells @ [1, 4])


def categories_alone() -> pd.DataFrame:
    rng = np.random.default_rng(0)
    hidden = rng.integers(0, 4, 2_000)
    answers = np.where(rng.random((2_000, 6)) < 0.8, (hidden[:, None] + range(6)) % 4, rng.integers(0, 4, (2_000, 6)))
    return pd.DataFrame(np.array(list("wxyz"))[answers], columns=list("abcdef")).assign(kind=hidden)


def quality(folder: Path) -> Iterator[dict[str, Any]]:
    customers, cells = pd.read_csv(folder / "customers.csv"), anndata.read_h5ad(folder / "zeisel.h5ad")
    fractional = cells.copy()
    fractional.X.data *= np.random.default_rng(0).uniform(0.9, 1, fractional.X.nnz).astype(np.float32)
    cases = [
        ("customers", best_agreement, customers, "segment"),
        ("customers, other spellings", best_agreement, respelt(customers), "segment"),
        ("customers, 8 more random columns", best_agreement, with_random_columns(customers), "segment"),
        ("penguins", accuracy, pd.read_csv(folder / "penguins.csv"), "species"),
        ("wine quality", accuracy, pd.read_csv(folder / "wine_quality.csv"), "color"),
        ("Ames", accuracy, pd.read_csv(folder / "ames.csv"), "Neighborhood"),
        ("countries", accuracy, pd.read_csv(folder / "countries.csv"), "Region"),
        ('countries, with decimal=","', accuracy, pd.read_csv(folder / "countries.csv", decimal=","), "Region"),
        ("zeisel", accuracy, cells, "cell_type"),
        ("zeisel, fractional counts", accuracy, fractional, "cell_type"),
        ("a grid of blobs", accuracy, grid_of_blobs(), "blob"),
        ("categories alone", accuracy, categories_alone(), "kind"),
    ]
    for name, measure, data, label in cases:
        yield {"Data": name, "Label": label, "Result": measure(data, label)}


def many_cells(cells: Any, n: int) -> Any:
    """Each is a random cell of the real ones, with each of its counts thinned to a fifth."""
    from scipy import sparse

    rng, parts = np.random.default_rng(0), []
    for _ in range(n // 5_000):
        part = cells.X[rng.integers(0, cells.n_obs, 5_000)]
        part.data = rng.binomial(part.data.astype(np.int64), 0.2).astype(np.float32)
        part.eliminate_zeros()
        parts.append(part)
    return anndata.AnnData(sparse.vstack(parts, format="csr"))


def seconds_to_prepare(folder: Path, n: int | None) -> dict[str, float]:
    """PCA of 50 components takes no time, so its wait is that for the preparation. The best of three counts."""
    cells = anndata.read_h5ad(folder / "zeisel.h5ad")
    data, runs = many_cells(cells, n) if n else cells, []
    for _ in range(3):
        began = time.perf_counter()
        widget = EmbeddingWidget(data, prepare="auto", method="pca", color=None)
        returned = time.perf_counter() - began
        widget.wait().close()
        runs.append((returned, time.perf_counter() - began))
    returned, prepared = map(float, np.min(runs, axis=0))
    return {"Cells": data.n_obs, "The constructor returns, s": returned, "Prepared, s": prepared}


def speed(folder: Path) -> Iterator[dict[str, Any]]:
    for n in (None, 100_000):
        for who, variables in checkouts().items():
            yield {"Package": who} | in_own_process("prepare", "seconds_to_prepare", folder, n, **variables)


TABLES = {"first-line": quality, "counts": speed}
