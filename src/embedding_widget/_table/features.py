"""Named numeric columns that stay in the user's own storage, and are read a block at a time."""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._numeric.arrays import Doubles, Rows
from .._numeric.encoding import row_blocks
from .._numeric.precomputed import is_sparse
from .columns import Kind, as_doubles
from .dataframes import ALL, Frame, Take
from .text_cells import parsed_numbers
from .words import Names, distinct_names, quoted, title_of

# Large enough to hide the cost per column of reading a wide DataFrame, and small beside any matrix that matters.
BLOCK_CELLS = 2**21


@dataclass(frozen=True)
class Features:
    names: Sequence[Hashable]
    n_rows: int
    # read(rows, columns) gives a 2-D array, or a sparse one. None is every column. It may be the user's own memory.
    read: Callable[[Take, Rows | None], Any]
    is_sparse: bool = False
    numbered: bool = False  # the names are an array's column numbers
    on_disk: float = 0.0  # if they are read from a file, the share of the cells that it stores

    @cached_property
    def lookup(self) -> Names:
        return Names(self.names)

    def title(self, place: int) -> str:
        name = self.names[place]
        return f"feature {name}" if self.numbered and not isinstance(name, str) else title_of(name)

    def apart_from(self, taken: Sequence[Hashable]) -> "Features":
        """With another name for each column whose own is taken."""
        if not (clashes := {name for name in taken if self.lookup.find(name) is not None}):
            return self
        form = "feature {}" if self.numbered else "{} (feature)"
        names = [form.format(name) if name in clashes else name for name in self.names]
        return replace(self, names=distinct_names([*taken, *names])[len(taken) :])

    def dense_rows(self, rows: Take, columns: Rows | None = None) -> Doubles:
        """A copy of a few rows."""
        values = self.read(rows, columns)
        return np.array(values.toarray() if self.is_sparse else values, dtype=np.float64)

    def column(self, place: int, rows: Take = ALL) -> Doubles:
        values = self.read(rows, np.array([place]))
        return np.asarray(values.toarray() if self.is_sparse else values, dtype=np.float64).ravel()

    def blocks(self) -> list[slice]:
        return row_blocks(self.n_rows, len(self.names), BLOCK_CELLS)

    def column_blocks(self, rows: Take, places: Rows) -> Iterator[tuple[Rows, Any]]:
        """These rows of these columns, some columns at a time."""
        height = len(range(self.n_rows)[rows] if isinstance(rows, slice) else rows)
        # Larger than a row block, since some sources read whole rows for each.
        for block in row_blocks(len(places), height, (64 if self.is_sparse else 4) * BLOCK_CELLS):
            yield places[block], self.read(rows, places[block])

    def subset(self, places: Sequence[int] | Rows) -> "Features":
        chosen = np.asarray(places, dtype=np.intp)
        return replace(
            self,
            names=[self.names[place] for place in chosen],
            read=lambda rows, columns: self.read(rows, chosen if columns is None else chosen[columns]),
        )


def component_names(name: Hashable, width: int) -> list[Hashable]:
    return [f"{name}[{place}]" for place in range(width)]


def array_features(array: Any, names: Sequence[Hashable] | None = None) -> Features:
    """The columns of a sparse matrix, or of a dense array with its later axes flattened."""
    n_rows, width = array.shape[0], math.prod(array.shape[1:])
    sparse = is_sparse(array)
    if sparse and array.format not in ("csr", "csc"):
        array = array.tocsr()

    def read_sparse(rows: Take, columns: Rows | None) -> Any:
        # First whichever makes the smaller copy.
        if columns is not None and not isinstance(rows, slice) and len(rows) * width < len(columns) * n_rows:
            return array[rows][:, columns]
        part = array if columns is None else array[:, columns]
        return part if rows is ALL else part[rows]

    def read_dense(rows: Take, columns: Rows | None) -> Any:
        if columns is None:
            block = array[rows]
            return block.reshape(len(block), width)
        return array[(rows if isinstance(rows, slice) else rows[:, None], *np.unravel_index(columns, array.shape[1:]))]

    read = read_sparse if sparse else read_dense
    return Features(range(width) if names is None else names, n_rows, read, sparse, numbered=names is None)


def frame_features(frame: Frame, places: Sequence[int]) -> Features:
    """Numeric columns, and text columns of plain numbers."""
    # A reader costs time per column to make, and a pass asks for the same columns in every block.
    reader = lru_cache(maxsize=2)(frame.reader)
    parsed = {place: parsed_numbers(frame.series(place)) for place in places if frame.kinds[place] is Kind.TEXT}

    def read(rows: Take, columns: Rows | None) -> Any:
        wanted = tuple(places if columns is None else [places[column] for column in columns])
        if wanted and not parsed:
            return reader(wanted)(rows)
        block = np.empty((len(frame.index[rows]), len(wanted)))
        for at, place in enumerate(wanted):
            block[:, at] = parsed[place][rows] if place in parsed else as_doubles(frame.series(place, rows))
        return block

    return Features([frame.names[place] for place in places], len(frame.index), read)


def vector_features(frame: Frame, place: int) -> Features:
    """The components of a column of vectors. ValueError unless they have one length."""
    name, n_rows = frame.names[place], len(frame.index)
    width = _vector_length(frame, place)

    def read(rows: Take, columns: Rows | None) -> Any:
        if columns is None:
            return _stack(frame.cells(place, rows), width, name)
        positions = np.arange(n_rows)[rows]
        parts = [read(positions[block], None)[:, columns] for block in row_blocks(len(positions), width, BLOCK_CELLS)]
        return np.concatenate(parts) if parts else np.empty((0, len(columns)))

    return Features(component_names(name, width), n_rows, read)


def _vector_length(frame: Frame, place: int) -> int:
    first_rows: dict[int, int] = {}
    for block in row_blocks(len(frame.index), 256, BLOCK_CELLS):
        cells = frame.cells(place, block)
        if cells.ndim > 1:
            return math.prod(cells.shape[1:])
        for row, cell in enumerate(cells, block.start):
            if hasattr(cell, "__len__") and len(cell):
                first_rows.setdefault(math.prod(cell.shape) if hasattr(cell, "shape") else _size(cell), row)
        if len(first_rows) > 1:
            (length, row), (other_length, other_row) = list(first_rows.items())[:2]
            raise ValueError(
                f"The vectors in {quoted(frame.names[place])} differ in length: row {row:,} has {length:,} values "
                f"and row {other_row:,} has {other_length:,}."
            )
    if not first_rows:
        raise ValueError(f"The vectors in {quoted(frame.names[place])} are all empty.")
    return next(iter(first_rows))


def _size(cell: Sequence[Any]) -> int:
    return int(np.size(cell)) if isinstance(cell[0], list | tuple) else len(cell)


def _stack(cells: NDArray[Any], width: int, name: Hashable) -> NDArray[Any]:
    if cells.ndim > 1:
        return cells.reshape(len(cells), width).astype(np.float64)
    block = np.full((len(cells), width), np.nan)
    for row in np.flatnonzero(pd.notna(cells)):
        try:
            if len(cells[row]):
                block[row] = np.asarray(cells[row]).ravel()
        except (TypeError, ValueError) as error:
            raise ValueError(f"{quoted(name)} holds {quoted(cells[row])}, which is not a vector of numbers.") from error
    return block
