"""AnnData: which matrix is mapped, where the genes are, the colours it stores, and writing a map back."""

import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .._numeric.arrays import Floats
from .._numeric.precomputed import is_sparse
from .choose import ChosenFeatures
from .features import Features, array_features, component_names
from .looks import Looks
from .on_disk import DiskMatrix, loaded
from .to_numpy import as_array, is_lazy, refuse_lazy
from .words import Names, distinct_names, quoted, unknown

if TYPE_CHECKING:
    from .table import Table

_MAP_KEYS = ("umap", "tsne", "draw_graph", "phate", "pacmap", "trimap", "mde", "x_map")


def is_anndata(data: object) -> bool:
    # Whoever has an AnnData has imported the package. For anyone else, another thread may be halfway through that.
    return isinstance(data, getattr(sys.modules.get("anndata"), "AnnData", ()))


def numbers_of(matrix: Any) -> Any:
    if isinstance(matrix, pd.DataFrame):
        return matrix.to_numpy(dtype=np.float64, na_value=np.nan)
    return matrix if is_sparse(matrix) else as_array(matrix, "The AnnData's matrix")


def layer_names(adata: Any) -> list[str]:
    """What `layer` may be."""
    return [*([] if adata.raw is None else ["raw"]), *(name for name in adata.layers if name not in (None, "raw"))]


def genes_in(adata: Any, where: str) -> Features | None:
    """The genes of "X", "raw" or a layer, if they are there and can be read without a computation."""
    in_raw = where == "raw" and adata.raw is not None
    names = distinct_names((adata.raw if in_raw else adata).var_names.tolist())
    if where != "X" and not in_raw:
        matrix = adata.layers.get(where)
    elif adata.isbacked:
        # A view would read all that it covers, and AnnData has no public way to say which rows those are.
        whole, rows, columns = (adata._adata_ref, adata._oidx, adata._vidx) if adata.is_view else (adata, ..., ...)
        if not in_raw and "X" not in whole.file:
            return None
        return DiskMatrix(lambda: (whole.raw if in_raw else whole).X, rows, ... if in_raw else columns).features(names)
    else:
        matrix = (adata.raw if in_raw else adata).X
    return None if matrix is None or is_lazy(matrix) else array_features(numbers_of(matrix), names)


def gene_tables(adata: Any, layer: object) -> dict[str, Features]:
    """Where to look for a gene, in order, by the name that the view shows."""
    if layer is not None and (not isinstance(layer, str) or layer not in ("X", *layer_names(adata))):
        raise unknown(layer, layer_names(adata), "layer")
    places = dict.fromkeys([*([] if layer is None else [layer]), "X", *([] if adata.raw is None else ["raw"])])
    tables = {where: genes_in(adata, where) for where in places}
    if layer is not None and tables[layer] is None:
        raise ValueError(f"The layer {quoted(layer)} is not in memory. Load it, or leave layer out.")
    return {
        where if where in ("X", "raw") else f"layer {where}": genes
        for where, genes in tables.items()
        if genes is not None
    }


def stored_colors(adata: Any) -> dict[str, Any]:
    return {
        key.removesuffix("_colors"): colors
        for key, colors in adata.uns.items()
        if isinstance(key, str) and key.endswith("_colors")
    }


def choose_matrix(adata: Any, features: object, prepare: str | None) -> ChosenFeatures:
    """An obsm key, "X", a layer, "raw" or a list of genes; by default X_pca if there is one."""
    notices = []
    if features is None:
        features = _counts_key(adata) if prepare == "counts" else "X_pca" if "X_pca" in adata.obsm else "X"
        if features == "X_pca" and (adata.isbacked or adata.X is not None):
            notices.append("""The features are obsm["X_pca"], not the genes; pass features="X" to map those.""")
        elif features not in ("X", "X_pca"):
            notices.append(f"The counts are read from {quoted(features)}, since X holds other values.")
    wanted = Names([]).as_list(features)
    key = wanted[0] if len(wanted) == 1 and isinstance(wanted[0], str) else None
    if key is not None and key in adata.obsm:
        return _choose_obsm(adata, key, notices)
    if key is not None and key in layer_names(adata) and (key in adata.layers or key not in adata.var_names):
        return ChosenFeatures(loaded(_readable_genes(adata, key)), notices, key, are_genes=True)
    if key not in (None, "X") and key not in distinct_names(adata.var_names.tolist()):
        raise unknown(key, [*adata.obsm, "X", *layer_names(adata)], "obsm key or layer")
    genes = _readable_genes(adata, "X")
    if key != "X":
        matrices = ("X", *adata.obsm, *layer_names(adata))
        if whole := [name for name in wanted if name in matrices and genes.lookup.find(name) is None]:
            raise ValueError(f"{quoted(whole[0])} is a whole matrix, so it must be the only feature.")
        if (places := genes.lookup.find_all(wanted, "gene")) != list(range(len(genes.names))):
            genes = genes.subset(places)
    return ChosenFeatures(loaded(genes), notices, are_genes=True)


def _choose_obsm(adata: Any, key: str, notices: list[str]) -> ChosenFeatures:
    matrix = numbers_of(adata.obsm[key])
    matrix = matrix[:, None] if matrix.ndim == 1 else matrix
    width = int(np.prod(matrix.shape[1:]))
    if width in (2, 3) and any(word in key.casefold() for word in _MAP_KEYS):
        notices.append(
            f"obsm[{quoted(key)}] looks like a finished map, so this is a map of a map; "
            f"pass coordinates={quoted(key)} in place of features to show it as it is."
        )
    return ChosenFeatures(array_features(matrix, component_names(key, width)), notices, key)


def _readable_genes(adata: Any, where: str) -> Features:
    if (genes := genes_in(adata, where)) is not None:
        return genes
    refuse_lazy(adata.X if where == "X" and not adata.isbacked else adata.layers.get(where), f"This AnnData's {where}")
    raise ValueError(f"This AnnData has no {where}. Name one of its obsm keys in features: {list(adata.obsm)}.")


def _counts_key(adata: Any) -> str:
    """scanpy's users often keep the counts in a layer or in raw, and normalise X."""
    for where in ("X", *sorted(layer_names(adata), key=lambda name: "count" not in name.casefold())):
        if (genes := genes_in(adata, where)) is not None and Looks(genes, are_genes=True).like_counts:
            return where
    return "X"


def choose_distances(adata: Any, features: object) -> Any:
    [key, *others] = ([] if features is None else Names([]).as_list(features)) or ["distances"]
    if others or not isinstance(key, str) or key not in adata.obsp:
        raise ValueError(
            f'With metric="precomputed", features names the distances in obsp, and there is no {quoted(key)} '
            f"among {list(adata.obsp)}."
        )
    if key.endswith("connectivities"):
        raise ValueError(
            f"obsp[{quoted(key)}] holds similarities, not distances. "
            f"Pass features={quoted(key.replace('connectivities', 'distances'))}, or convert them, as with 1 - weight."
        )
    return numbers_of(adata.obsp[key])


def write_map(
    adata: Any, table: "Table", key: str, positions: Floats, labelings: Mapping[str, tuple[Any, Sequence[str]]]
) -> None:
    """Sets obsm["X_<key>"], and obs["<key>_<suffix>"] with its colours for each labelling: all or nothing."""
    if not is_anndata(adata):
        raise TypeError(f"write_to needs an AnnData, not {type(adata).__name__}. For a table, use to_frame().")
    if not isinstance(key, str) or not key or "/" in key:
        raise ValueError(f'key must be a name with no "/", such as "map", not {quoted(key)}.')
    if adata.is_view and adata.isbacked:
        raise ValueError("A view of a backed AnnData cannot be written to. Load it first, with to_memory().")
    if adata.n_obs != table.n_rows:
        raise ValueError(f"This AnnData has {adata.n_obs:,} rows, and the map has {table.n_rows:,}.")
    # Rows that were only numbered, as those of an array are, go by position.
    index = table.frame.index
    if not index.equals(pd.RangeIndex(len(index))) and len(others := np.flatnonzero(index.map(str) != adata.obs_names)):
        raise ValueError(
            f"This AnnData has other rows than the map, or another order: row {others[0]:,} is "
            f"{quoted(adata.obs_names[others[0]])} there and {quoted(index[others[0]])} on the map."
        )
    columns = {}
    for suffix, (labels, colors) in labelings.items():
        # scanpy's plots want categories that are text.
        series = pd.Series(labels.rename_categories(str), index=adata.obs_names)
        columns[f"{key}_{suffix}"] = series.array, np.array(colors, dtype=object)
    adata.obsm[f"X_{key}"] = np.array(positions, dtype=np.float32)
    for name, (values, palette) in columns.items():
        adata.obs[name], adata.uns[f"{name}_colors"] = values, palette
