"""Writing a map back into an AnnData, where scanpy's plots look for it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .._numeric.arrays import Floats
from ..errors import UserError, WrongType
from .sources.opening import is_anndata
from .table import Table
from .words import quoted


def write_map(
    adata: Any, table: Table, key: str, positions: Floats, labelings: Mapping[str, tuple[Any, Sequence[str]]]
) -> None:
    """Sets obsm["X_<key>"], and obs["<key>_<suffix>"] with its colours for each labelling: all or nothing.

    Rows whose batches were taken out go to obsm["X_<key>_corrected"].
    """
    if not is_anndata(adata):
        raise WrongType(f"write_to needs an AnnData, not {type(adata).__name__}. For a table, use to_frame().")
    if not isinstance(key, str) or not key or "/" in key:
        raise UserError(f'key must be a name with no "/", such as "map", not {quoted(key)}.')
    if adata.is_view and adata.isbacked:
        raise UserError("A view of a backed AnnData cannot be written to. Load it first, with to_memory().")
    if adata.n_obs != table.n_rows:
        raise UserError(f"This AnnData has {adata.n_obs:,} rows, and the map has {table.n_rows:,}.")
    # Rows that were only numbered, as those of an array are, go by position.
    index = table.frame.index
    if not index.equals(pd.RangeIndex(len(index))) and len(others := np.flatnonzero(index.map(str) != adata.obs_names)):
        raise UserError(
            f"This AnnData has other rows than the map, or another order: row {others[0]:,} is "
            f"{quoted(adata.obs_names[others[0]])} there and {quoted(index[others[0]])} on the map."
        )
    columns = {}
    for suffix, (labels, colors) in labelings.items():
        # scanpy's plots want categories that are text.
        series = pd.Series(labels.rename_categories(str), index=adata.obs_names)
        columns[f"{key}_{suffix}"] = series.array, np.array(colors, dtype=object)
    if table.pipeline is not None and table.pipeline.batches is not None:
        adata.obsm[f"X_{key}_corrected"] = table.pipeline.every_row(table.n_rows, standardize=False)
    adata.obsm[f"X_{key}"] = np.array(positions, dtype=np.float32)
    for name, (values, palette) in columns.items():
        adata.obs[name], adata.uns[f"{name}_colors"] = values, palette
