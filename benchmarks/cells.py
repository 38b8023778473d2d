"""Cells from several batches, beside harmonypy and scanpy.

`mixing` is, among cells of one type, the share of map neighbours from another batch over the share by chance.
"""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import anndata
import numpy as np
import pandas as pd
from processes import US, in_own_process, peak_megabytes
from scipy import sparse
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors

from embedding_widget import TSNE, EmbeddingWidget
from embedding_widget._data.prepare.batches import BatchCorrection
from embedding_widget._numeric.work import finish


def mixing(points: Any, batches: Any, types: Any) -> float:
    found = expected = 0.0
    for rows in (np.flatnonzero(types == each) for each in np.unique(types)):
        if len(rows) > 30:
            own = pd.factorize(batches[rows])[0]
            nearest = NearestNeighbors(n_neighbors=10).fit(points[rows]).kneighbors(return_distance=False)
            found += (own[nearest] != own[:, None]).mean(axis=1).sum()
            expected += ((len(rows) - np.bincount(own)[own]) / (len(rows) - 1)).sum()
    return found / expected


def judged(values: Any, obs: pd.DataFrame) -> str:
    batches, types = obs["batch"].to_numpy(str), obs["cell_type"].to_numpy(str)
    maps = [TSNE(random_state=seed).fit_transform(values) for seed in range(3)]
    votes = [np.mean(KNeighborsClassifier(10).fit(each, types).predict(None) == types) for each in maps]
    return f"{np.mean([mixing(each, batches, types) for each in maps]):.3f} / {np.mean(votes):.3f}"


def harmony(values: Any, obs: pd.DataFrame) -> Any:
    import harmonypy

    corrected = np.asarray(harmonypy.run_harmony(values, obs, "batch", verbose=False).Z_corr)
    return corrected if len(corrected) == len(values) else corrected.T


def prepared(data: Any, **options: Any) -> Any:
    return EmbeddingWidget(data, autostart=False, color=None, **options).prepared


def batches(folder: Path) -> Iterator[dict[str, Any]]:
    pbmc, lines = anndata.read_h5ad(folder / "pbmc_3chem.h5ad"), pd.read_parquet(folder / "cell_lines.parquet")
    for name, data, obs in (("pbmc_3chem", pbmc, pbmc.obs), ("cell_lines", lines, lines)):
        plain = prepared(data)
        spaces = {"Uncorrected": plain, "harmonypy": harmony(plain, obs), "Ours": prepared(data, batch="batch")}
        yield {"Mixing / accuracy": name} | {who: judged(values, obs) for who, values in spaces.items()}


def annotation(folder: Path) -> Iterator[dict[str, Any]]:
    import scanpy

    pbmc = anndata.read_h5ad(folder / "pbmc_3chem.h5ad")
    for name, cells in (("zeisel", anndata.read_h5ad(folder / "zeisel.h5ad")), ("pbmc_3chem", pbmc)):
        ours, theirs = EmbeddingWidget(cells, method="pca", color=None).explain(by="cell_type"), cells.copy()
        scanpy.pp.normalize_total(theirs, target_sum=1e4)
        scanpy.pp.log1p(theirs)
        scanpy.tl.rank_genes_groups(theirs, "cell_type", method="wilcoxon", n_genes=20)
        top = theirs.uns["rank_genes_groups"]["names"]
        shared = [found.feature.isin(top[str(kind)]).sum() for kind, found in ours.groupby("group", observed=True)]
        yield {
            "Check": f"{name}: of a type's top 10 markers, the fewest in scanpy's top 20",
            "Result": int(min(shared)),
        }

    for held_out in pbmc.obs["batch"].unique():
        is_new = (pbmc.obs["batch"] == held_out).to_numpy()
        reference = EmbeddingWidget(pbmc[~is_new].copy(), batch="batch", method="pca", color=None).wait()
        carried = reference.place(pbmc[is_new].copy(), label="cell_type")["label"].to_numpy(str)
        right = float(np.mean(carried == pbmc.obs["cell_type"][is_new].to_numpy(str)))
        yield {"Check": f"pbmc_3chem: the share of right labels, with {held_out} held out", "Result": right}


def many_cells(folder: Path, n: int = 100_000) -> Any:
    """Each is a mix of two real cells of one type and batch, with its counts drawn anew."""
    cells, rng = anndata.read_h5ad(folder / "pbmc_3chem.h5ad"), np.random.default_rng(0)
    kinds = cells.obs.groupby(["batch", "cell_type"], observed=True).ngroup().to_numpy()
    first = rng.integers(0, cells.n_obs, n)
    order, starts = np.argsort(kinds, kind="stable"), np.cumsum([0, *np.bincount(kinds)])
    second = order[rng.integers(starts[kinds[first]], starts[kinds[first] + 1])]
    counts = sparse.csr_matrix((cells.X[first] + cells.X[second]) / 2)
    counts.data = rng.poisson(counts.data).astype(np.float32)
    counts.eliminate_zeros()
    obs = cells.obs.iloc[first][["batch", "cell_type"]].set_axis([str(row) for row in range(n)])
    return anndata.AnnData(counts, obs, cells.var)


def correction(folder: Path) -> Iterator[dict[str, Any]]:
    cells = many_cells(folder)
    values, codes, sample = prepared(cells), pd.factorize(cells.obs["batch"])[0], slice(0, None, 10)
    contenders = {
        US: lambda: finish(BatchCorrection.fit(values, codes, 3))[1],
        "harmonypy": lambda: harmony(values, cells.obs),
    }
    for name, correct in contenders.items():
        began = time.perf_counter()
        corrected = correct()
        row = {"Task": "the correction", "Cells": len(values), "Package": name, "Seconds": time.perf_counter() - began}
        yield row | {"MB": None, "Result": judged(corrected[sample], cells.obs[sample])}


def ours(cells: Any) -> int:
    return len(EmbeddingWidget(cells, batch="batch", method="umap").wait().cluster())


def theirs(cells: Any) -> int:
    import scanpy
    from pynndescent import PyNNDescentTransformer

    class Search(PyNNDescentTransformer):
        """This is scanpy's usual search. It cannot read the sparse arrays that pynndescent 0.8 returns."""

        def fit_transform(self, X: Any, y: Any = None) -> Any:
            return sparse.csr_matrix(super().fit_transform(X))

    scanpy.pp.normalize_total(cells, target_sum=1e4)
    scanpy.pp.log1p(cells)
    scanpy.pp.highly_variable_genes(cells, n_top_genes=2_000)
    scanpy.pp.pca(cells, 50)
    cells.obsm["X_harmony"] = harmony(cells.obsm["X_pca"], cells.obs)
    scanpy.pp.neighbors(cells, use_rep="X_harmony", transformer=Search(n_neighbors=15, n_jobs=-1))
    scanpy.tl.umap(cells)
    scanpy.tl.leiden(cells, flavor="igraph", n_iterations=2)
    scanpy.tl.rank_genes_groups(cells, "leiden")
    return int(cells.obs["leiden"].nunique())


def whole(folder: Path, name: str, n: int) -> dict[str, Any]:
    """A first small run leaves the compiling out of both."""
    run, cells = {US: ours, "scanpy with harmonypy": theirs}[name], many_cells(folder, n)
    run(cells[:10_000].copy())
    began = time.perf_counter()
    clusters = run(cells)
    return {"Seconds": time.perf_counter() - began, "MB": peak_megabytes(), "Result": f"{clusters} clusters"}


def speed(folder: Path) -> Iterator[dict[str, Any]]:
    yield from correction(folder)
    for name, n in ((US, 100_000), ("scanpy with harmonypy", 100_000), (US, 1_000_000)):
        row = {"Task": "counts to named clusters", "Cells": n, "Package": name}
        yield row | in_own_process("cells", "whole", folder, name, n)


TABLES = {"batches": batches, "annotation": annotation, "cells-speed": speed}
