"""A bare list or Series of texts or pictures, as a table."""

from collections.abc import Hashable, Mapping
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from ..._numeric.encoding import sample_rows
from ..columns.content import Medium, are_pictures
from ..columns.frame import Frame
from ..pictures import as_picture, looks_like_picture, unwrapped
from ..spec import Choice


def as_column(data: Any) -> tuple[pd.Series, Medium] | None:
    """The data as a column, if it is a sequence of texts or pictures."""
    if isinstance(data, str | bytes | Mapping) or not hasattr(data, "__len__") or getattr(data, "ndim", 1) != 1:
        return None
    if len(getattr(data, "shape", "1")) != 1 or getattr(getattr(data, "dtype", None), "kind", "O") not in "OUST":
        return None
    listing = next((getattr(data, name) for name in ("to_pylist", "tolist", "to_list") if hasattr(data, name)), None)
    if listing is None and not hasattr(data, "__getitem__"):
        return None
    cells = listing() if listing else list(data)
    if _are_arrays_of_many_sizes(cells):
        cells = [as_picture(cell) for cell in cells]
    # pandas would read pictures of one size as one array.
    column = pd.Series(
        np.fromiter(cells, object, len(cells)), getattr(data, "index", None) if _is_series(data) else None
    )
    present = column.dropna()
    sample = present.iloc[sample_rows(len(present))].tolist()
    if are_pictures(sample):
        return column.rename(_name_of(data, "image")), "picture"
    if 2 * sum(isinstance(cell, str | bytes) for cell in sample) > len(sample):
        return column.rename(_name_of(data, "text")), "text"
    return None


def as_table(column: pd.Series, metadata: Frame | None) -> tuple[pd.DataFrame, Hashable]:
    """The column before those of `metadata`, and its name there. `metadata` may hold the same column already."""
    if metadata is None:
        return column.to_frame(), column.name
    stored = {name: metadata.stored(place).array for place, name in enumerate(metadata.names)}
    table, cells = pd.DataFrame(stored, metadata.index), column.tolist()
    for name in table:
        if all(map(_is_same, table[name], cells)):
            return table, name
    name = f"{column.name} (data)" if column.name in table else column.name
    table.insert(0, name, column.array)
    return table, name


def bare_rows(rows: Any, choice: Choice) -> pd.DataFrame | None:
    """New texts or pictures, or just one, as rows that have a gap in every other feature."""
    if not choice.contents or (_is_series(rows) and rows.index.isin(choice.features).any()):
        return None
    of_medium = {content.medium: name for name, content in reversed(list(choice.contents.items()))}
    is_record = isinstance(rows, Mapping) and not rows.keys().isdisjoint(choice.features)
    if isinstance(rows, str | bytes | PathLike) or (not is_record and looks_like_picture(rows)):
        rows = [unwrapped(rows)]
    elif isinstance(rows, list) and rows and isinstance(rows[0], Mapping) and rows[0].keys() & set(choice.features):
        return None
    elif "picture" in of_medium and isinstance(rows, np.ndarray) and rows.ndim >= 2:
        is_one = rows.ndim == 2 or (rows.ndim == 3 and rows.shape[2] <= 4)
        rows = [as_picture(pixels) for pixels in ([rows] if is_one else rows)]
    if (found := as_column(rows)) is None:
        return None
    column, medium = found
    # A text may end as a file's name does, and a file's name may have no ending.
    is_written = all(isinstance(cell, str) for cell in column.dropna())
    if (name := of_medium.get(medium, next(iter(choice.contents)) if is_written else None)) is None:
        return None
    return pd.DataFrame(dict.fromkeys(choice.features) | {name: column.array}, column.index)


def _is_series(data: object) -> bool:
    return isinstance(data, pd.Series)


def _name_of(data: Any, default: str) -> Any:
    name = getattr(data, "name", None)
    return default if name in (None, "") else name


def _is_same(one: object, other: object) -> bool:
    if isinstance(one, str | bytes | PathLike) and isinstance(other, str | bytes | PathLike):
        return one == other
    return one is other or (pd.isna(one) is True and pd.isna(other) is True)


def _are_arrays_of_many_sizes(cells: list[Any]) -> bool:
    """Those of one size are a stack, whose pixels are the features."""
    are_pixels = all(isinstance(cell, np.ndarray) and cell.ndim in (2, 3) for cell in cells)
    return are_pixels and len({cell.shape for cell in cells}) > 1
