"""Rows that were not in the data, through the same choice of columns and the same preparation."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .._numeric.arrays import Rows
from .._numeric.encoding import canonical_csr
from .._numeric.precomputed import is_sparse
from . import annotated
from .choose import every_column
from .columns import NUMERIC, Kind
from .dataframes import ALL, Frame, as_frame
from .features import Features, array_features, frame_features, vector_features
from .mapped import Mapped
from .missing import count_gaps, filled, medians_of, worst_columns
from .source import Source, frame_or_array
from .text_cells import holds_plain_numbers, levels_of
from .to_numpy import as_array
from .words import Names, counted, listed, quoted


def open_rows(source: Source, rows: Any) -> Any:
    """An AnnData, a Frame, or an array or sparse matrix of two or more dimensions."""
    if annotated.is_anndata(rows):
        return rows
    if isinstance(rows, Mapping) and not is_sparse(rows):
        named_vector = source.is_frame and Kind.VECTOR in source.frame.kinds
        one = not all(np.ndim(cell) > named_vector for cell in rows.values()) and (
            named_vector or not any(np.ndim(cell) for cell in rows.values())
        )
        rows = pd.DataFrame([rows] if one else rows)
    elif isinstance(rows, list) and rows and isinstance(rows[0], Mapping):
        rows = pd.DataFrame(rows)
    elif isinstance(rows, pd.Series) and source.is_frame and rows.index.isin(source.frame.names).any():
        rows = pd.DataFrame([rows.to_dict()], index=[0 if rows.name is None else rows.name])
    if (frame := as_frame(rows)) is not None:
        return frame
    if is_sparse(rows):
        return rows.reshape(1, -1) if rows.ndim == 1 else rows
    array = as_array(rows, "rows")
    one_vector = array.ndim == 1 and not array.dtype.names and not (len(array) and np.ndim(array[0]))
    one_picture = source.pictures is not None and array.shape == source.pictures.shape[1:]
    return frame_or_array(array[None] if one_vector or one_picture else rows)


def labels_of(opened: Any) -> pd.Index:
    if annotated.is_anndata(opened):
        return opened.obs_names
    return pd.RangeIndex(opened.shape[0]) if hasattr(opened, "shape") else opened.index


def encode_distances(opened: Any, n_rows: int) -> Any:
    if annotated.is_anndata(opened):
        raise TypeError('With metric="precomputed", new rows are their distances to the rows of the data.')
    distances = opened if hasattr(opened, "shape") else every_column(opened).read(ALL, None)
    if distances.shape[1:] != (n_rows,):
        raise ValueError(
            f"Each new row needs its distance to the {n_rows:,} rows of the data, "
            f"and these have the shape {distances.shape}."
        )
    return distances


def encode(source: Source, mapped: Mapped, opened: Any, missing: str) -> Any:
    if len(labels_of(opened)) == 0:
        raise ValueError("There are no new rows.")
    codes: list[Rows] = []
    if annotated.is_anndata(opened):
        numbers = _from_anndata(source, mapped, opened)
    elif hasattr(opened, "shape"):
        numbers = _by_position(source.array, mapped, array_features(opened))
    elif source.is_frame or (mapped.choice.are_genes and mapped.numbers.names[0] in opened.names):
        numbers = _from_frame(mapped, opened)
        places = _find(opened.names, list(mapped.recipe.categories), "column")
        one_hots = mapped.recipe.categories.values()
        codes = [each.codes_of(levels_of(opened.series(at))) for each, at in zip(one_hots, places, strict=True)]
    else:
        numbers = _by_position(source.array, mapped, every_column(opened))

    by_row, by_column = count_gaps(numbers)
    if missing == "raise" and by_row.any():
        raise ValueError(f"Values of the new rows are missing or infinite in {worst_columns(numbers, by_column)}.")
    if len(empty := np.flatnonzero((by_row == len(by_column)) & np.all([each == -1 for each in codes], axis=0))):
        raise ValueError(f"New row {empty[0]:,} has no value in any feature, so it has no place on the map.")
    medians = medians_of(mapped.numbers, by_column) if by_row.any() else None
    encoded = mapped.recipe(filled(numbers.read(ALL, None), medians), codes)
    if not mapped.matrix.is_sparse:
        return _dense(mapped, encoded)
    if mapped.prepared == "table" and not is_sparse(encoded):  # sparse rows were shifted to keep their zeros
        encoded = encoded - mapped.recipe(np.zeros((1, encoded.shape[1])), [])
    return canonical_csr(encoded if is_sparse(encoded) else encoded.astype(np.float64))


def _dense(mapped: Mapped, encoded: Any) -> Any:
    if not is_sparse(encoded):
        return np.array(encoded, dtype=np.float64)
    shift = mapped.recipe(np.zeros((1, encoded.shape[1])), []) if mapped.prepared == "table" else 0.0
    return encoded.toarray().astype(np.float64) + shift


def _find(known: Sequence[Hashable], names: Sequence[Hashable], what: str) -> list[int]:
    lookup = Names(known)
    if absent := [name for name in names if lookup.find(name) is None]:
        raise ValueError(f"The new rows lack {counted(len(absent), what)} of the map's features: {listed(absent)}.")
    return [place for name in names if (place := lookup.find(name)) is not None]


def _by_position(array: Features | None, mapped: Mapped, given: Features) -> Features:
    """Unnamed values are all the columns of the data's array, or else just the features."""
    if mapped.recipe.categories:
        raise TypeError(f"The new rows must be a table, since {listed(mapped.recipe.categories)} are categories.")
    for columns in (array, mapped.choice.numbers, mapped.numbers):
        if columns is not None and len(columns.names) == len(given.names):
            places = _find(columns.names, mapped.numbers.names, "column")
            return given if places == list(range(len(given.names))) else given.subset(places)
    width = len((array or mapped.numbers).names)
    raise ValueError(
        f"Each new row needs {counted(width, 'value')}, as the data has, but these have {len(given.names):,}."
    )


def _from_anndata(source: Source, mapped: Mapped, adata: Any) -> Features:
    if source.adata is None:
        raise TypeError("The new rows are an AnnData, and the data is not. Pass them in the form of the data.")
    key = mapped.choice.source
    if not mapped.choice.are_genes:
        if key not in adata.obsm:
            raise ValueError(f"The map's features are obsm[{quoted(key)}], which the new rows lack.")
        return _by_position(source.array, mapped, array_features(annotated.numbers_of(adata.obsm[key])))
    if (genes := annotated.genes_in(adata, str(key or "X"))) is None:
        raise ValueError(f"The map's features are the genes in {quoted(key or 'X')}, which the new rows lack.")
    return genes.subset(_find(genes.names, mapped.numbers.names, "gene"))


def _from_frame(mapped: Mapped, frame: Frame) -> Features:
    if mapped.choice.source is not None and not mapped.choice.are_genes:
        [place] = _find(frame.names, [mapped.choice.source], "column")
        if frame.kinds[place] is not Kind.VECTOR:
            raise ValueError(f"Column {quoted(frame.names[place])} of the new rows must hold vectors.")
        return _by_position(None, mapped, vector_features(frame, place))
    _find(frame.names, mapped.features if mapped.choice.source is None else mapped.numbers.names, "column")
    places = _find(frame.names, mapped.numbers.names, "column")
    for place in places:
        kind = frame.kinds[place]
        if kind not in NUMERIC and not (kind is Kind.TEXT and holds_plain_numbers(frame.series(place), or_none=True)):
            raise ValueError(
                f"Column {quoted(frame.names[place])} of the new rows must hold numbers, as it does in the data."
            )
    return frame_features(frame, places)
