"""AnnData: which matrix is mapped, where the genes are, and the colours it stores."""

import sys
from typing import Any

import numpy as np
import pandas as pd

from .._numeric.precomputed import is_sparse
from .arrays import as_array, is_lazy, refuse_lazy
from .choose import Choice
from .features import Features, array_features, component_names
from .words import Names, quoted, unknown


def is_anndata(data: object) -> bool:
    # Whoever has an AnnData has imported the package.
    return "anndata" in sys.modules and isinstance(data, sys.modules["anndata"].AnnData)


def _numbers(matrix: Any) -> Any:
    if isinstance(matrix, pd.DataFrame):
        return matrix.to_numpy(dtype=np.float64, na_value=np.nan)
    return matrix if is_sparse(matrix) else as_array(matrix, "The AnnData's matrix")


def gene_tables(adata: Any) -> list[Features]:
    """The genes of X, then of raw, as far as they are in memory."""
    holders = [adata] if adata.raw is None else [adata, adata.raw]
    matrices = [(holder.X, holder.var_names) for holder in holders]
    return [array_features(_numbers(X), names.tolist()) for X, names in matrices if X is not None and not is_lazy(X)]


def stored_colors(adata: Any) -> dict[str, tuple[str, ...]]:
    return {
        key.removesuffix("_colors"): tuple(str(color) for color in colors)
        for key, colors in adata.uns.items()
        if key.endswith("_colors") and isinstance(colors, list | tuple | np.ndarray)
    }


def choose_matrix(adata: Any, genes: list[Features], features: object) -> Choice:
    """An obsm key, "X", a layer or a list of genes; by default X_pca if there is one."""
    notices = []
    if features is None:
        features = "X_pca" if "X_pca" in adata.obsm else "X"
        if features == "X_pca" and adata.X is not None:
            notices.append("""The features are obsm["X_pca"], not the genes; pass features="X" to map those.""")
    wanted = Names([]).as_list(features)
    key = wanted[0] if len(wanted) == 1 and isinstance(wanted[0], str) else None
    if key is not None and key in adata.obsm:
        matrix = _numbers(adata.obsm[key])
        matrix = matrix[:, None] if matrix.ndim == 1 else matrix
        return Choice(array_features(matrix, component_names(key, int(np.prod(matrix.shape[1:])))), notices, key)
    if key is not None and key in adata.layers:
        return Choice(array_features(_numbers(adata.layers[key]), adata.var_names.tolist()), notices)
    if key not in (None, "X") and key not in adata.var_names:
        raise unknown(key, [*adata.obsm, "X", *adata.layers], "obsm key or layer")
    if adata.X is None:
        raise ValueError(f"This AnnData has no X. Name one of its obsm keys in features: {list(adata.obsm)}.")
    if adata.isbacked:
        raise TypeError("This AnnData's X is on disk. Take a sample first and load it, as in adata[::10].to_memory().")
    refuse_lazy(adata.X, "This AnnData's X")
    return Choice(genes[0] if key == "X" else genes[0].subset(genes[0].lookup.find_all(wanted, "gene")), notices)


def choose_distances(adata: Any, features: object) -> Any:
    key = "distances" if features is None else features
    if not isinstance(key, str) or key not in adata.obsp:
        raise ValueError(
            f'With metric="precomputed", features names the distances in obsp, and there is no {quoted(key)} '
            f"among {list(adata.obsp)}."
        )
    return _numbers(adata.obsp[key])
