"""Named numeric columns that are read a block at a time, and how they are kept safe from the user's later edits."""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import xxhash

from .._numeric.arrays import Doubles, Rows
from .._numeric.encoding import row_blocks
from .._numeric.precomputed import is_sparse
from ..errors import UserError
from .words import Names, distinct_names, title_of

Take: TypeAlias = slice | Rows
ALL = slice(0, None)
# Large enough to hide the cost per column of reading a wide DataFrame, and small beside any matrix that matters.
BLOCK_CELLS = 2**21
MOST_COPIED_BYTES = 2**27
CHANGED = (
    "The data was changed in place after the map was made, so it no longer describes the points. "
    "Make a new widget, and pass it a copy if the data is to change again."
)


class HeldArray:
    """An array of the user's, dense or sparse. A small one is copied, and a large one is checked whole when read."""

    def __init__(self, array: Any) -> None:
        if is_sparse(array) and array.format not in ("csr", "csc"):
            array = array.tocsr(copy=True)
        size = array.data.nbytes + array.indices.nbytes if is_sparse(array) else array.nbytes
        self._original, self._checksum = array, _checksum(array)
        self.values = array.copy() if size <= MOST_COPIED_BYTES else array

    def check(self) -> None:
        """Raise if `values` are no longer what they were."""
        if self.values is self._original:
            self.check_original()

    def check_original(self) -> None:
        if _checksum(self._original) != self._checksum:
            raise UserError(CHANGED)


def _checksum(array: Any) -> int:
    digest = xxhash.xxh3_64(repr(array.shape).encode())
    if not is_sparse(array):
        array = array.T if array.flags.f_contiguous else array
        for rows in row_blocks(len(array), math.prod(array.shape[1:]), BLOCK_CELLS):
            digest.update(np.ascontiguousarray(array[rows]).view(np.uint8).data)
        return digest.intdigest()
    from scipy import sparse

    # scipy may sort a row's entries in place at any time. A sum of their bits, weighted by column, stays the same.
    lines, data = len(array.indptr) - 1, array.data
    bits = data.view(f"u{data.itemsize}") if data.itemsize in (4, 8) else data.astype(np.float32).view(np.uint32)
    width = array.shape[array.format == "csr"]
    indices = array.indices if width <= BLOCK_CELLS else array.indices % BLOCK_CELLS
    weights = np.random.default_rng(0).integers(2**32, size=min(width, BLOCK_CELLS), dtype=bits.dtype) | 1
    digest.update((sparse.csr_array((bits, indices, array.indptr), shape=(lines, len(weights))) @ weights).data)
    return digest.intdigest()


@dataclass(frozen=True)
class Features:
    names: Sequence[Hashable]
    n_rows: int
    # read(rows, columns) gives a 2-D array, or a sparse one. None is every column. It must not be written to.
    read: Callable[[Take, Rows | None], Any]
    is_sparse: bool = False
    density: float = 1.0  # the share of the cells that is stored
    numbered: bool = False  # the names are an array's column numbers
    on_disk: bool = False
    held: HeldArray | None = None  # the user's array, if they come from one
    aliases: Sequence[Hashable] | None = None  # a second name for each, as a gene has an id and a symbol
    are_genes: bool = False
    is_normalised: bool = False  # they are counts, read as log1p of their shares
    dates: frozenset[Hashable] = frozenset()  # the columns that are days since 1970

    @cached_property
    def lookup(self) -> Names:
        return Names(self.names, self.aliases)

    @property
    def is_hashed(self) -> bool:
        """Whether there are so many columns that nothing may be kept for each. Nearly all of them are then empty."""
        return self.is_sparse and len(self.names) > BLOCK_CELLS

    def without_empty_columns(self) -> "Features":
        whole = self.read(ALL, None).tocsr()
        used = np.unique(whole.indices)
        names = [self.names[place] for place in used.tolist()]
        return replace(array_features(in_columns(whole, used), names), numbered=self.numbered)

    def title(self, place: int) -> str:
        name = self.names[place]
        return f"feature {name}" if self.numbered and not isinstance(name, str) else title_of(name)

    def check(self) -> None:
        """Raise if the values have been edited in place."""
        if self.held is not None:
            self.held.check()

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
        return self.dense_rows(rows, np.array([place])).ravel()

    def blocks(self) -> list[slice]:
        return row_blocks(self.n_rows, int(len(self.names) * self.density), BLOCK_CELLS)

    def column_blocks(self, rows: Take, places: Rows) -> Iterator[tuple[Rows, Any]]:
        """These rows of these columns, some columns at a time."""
        height = len(range(self.n_rows)[rows] if isinstance(rows, slice) else rows)
        # Larger than a row block, since some sources read whole rows for each.
        for block in row_blocks(len(places), height, (64 if self.is_sparse else 4) * BLOCK_CELLS):
            yield places[block], self.read(rows, places[block])

    def medians(self) -> Doubles:
        """Of each column's finite values, or zero where it has none."""
        medians = np.zeros(len(self.names))
        for places, block in self.column_blocks(ALL, np.arange(len(self.names))):
            block = block.tocsc() if self.is_sparse else block
            for at, place in enumerate(places):
                values = (block[:, [at]].toarray().ravel() if self.is_sparse else block[:, at]).astype(np.float64)
                medians[place] = np.median(known) if len(known := values[np.isfinite(values)]) else 0.0
        return medians

    def subset(self, places: Sequence[int] | Rows) -> "Features":
        chosen = np.asarray(places, dtype=np.intp)
        if len(chosen) == len(self.names) and np.array_equal(chosen, np.arange(len(chosen))):
            return self
        return replace(
            self,
            names=[self.names[place] for place in chosen],
            aliases=self.aliases and [self.aliases[place] for place in chosen],
            read=lambda rows, columns: self.read(rows, chosen if columns is None else chosen[columns]),
        )

    def take(self, positions: Rows) -> "Features":
        """These ascending rows alone."""
        if len(positions) == self.n_rows:
            return self
        return replace(self, n_rows=len(positions), read=lambda rows, columns: self.read(positions[rows], columns))


def in_columns(rows: Any, columns: Rows) -> Any:
    """`rows[:, columns]` for ascending columns. scipy's needs memory for each column, and hashing makes millions."""
    from scipy import sparse

    if rows.shape[1] <= BLOCK_CELLS:
        return rows[:, columns]
    entries = rows.tocoo()
    kept = np.isin(entries.col, columns, kind="sort")
    cells = entries.row[kept], np.searchsorted(columns, entries.col[kept])
    return sparse.csr_array((entries.data[kept], cells), shape=(rows.shape[0], len(columns)))


def component_names(name: Hashable, width: int) -> list[Hashable]:
    return [f"{name}[{place}]" for place in range(width)]


def held_features(array: Any, names: Sequence[Hashable] | None = None) -> Features:
    """The columns of an array that the user may still edit."""
    held = HeldArray(array)
    return replace(array_features(held.values, names), held=held)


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
        if columns is None and isinstance(rows, slice) and rows is not ALL and array.format == "csr":
            # scipy would copy the entries.
            start, stop, _ = rows.indices(n_rows)
            entries, starts = slice(array.indptr[start], array.indptr[stop]), array.indptr[start : stop + 1]
            parts = array.data[entries], array.indices[entries], starts - starts[0]
            view = type(array)((stop - start, width), dtype=array.dtype)
            view.data, view.indices, view.indptr = parts
            return view
        part = array if columns is None else array[:, columns]
        return part if rows is ALL else part[rows]

    def read_dense(rows: Take, columns: Rows | None) -> Any:
        if columns is None:
            block = array[rows]
            return block.reshape(len(block), width)
        return array[(rows if isinstance(rows, slice) else rows[:, None], *np.unravel_index(columns, array.shape[1:]))]

    return Features(
        range(width) if names is None else names,
        n_rows,
        read_sparse if sparse else read_dense,
        sparse,
        density=array.nnz / max(1, n_rows * width) if sparse else 1.0,
        numbered=names is None,
    )
