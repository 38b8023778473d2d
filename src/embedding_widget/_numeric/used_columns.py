"""Sparse rows without their empty columns, of which a hashed vocabulary may have a billion."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .arrays import Doubles, Rows
from .encoding import canonical_csr

# All empty columns are alike to a distance, so these few stand in for whichever of them a new row has values in.
SPARE_COLUMNS = 1 << 15


@dataclass(frozen=True, eq=False)
class UsedColumns:
    """The columns that hold a value, out of `width`. Narrowed rows have these, and then `SPARE_COLUMNS` more."""

    kept: Rows
    width: int

    @staticmethod
    def of(rows: Any) -> "UsedColumns | None":
        """Find the used columns of CSR rows.

        Return None if a number for each column would cost little beside the rows.
        """
        if rows.shape[1] <= 2 * (rows.nnz + SPARE_COLUMNS):
            return None
        return UsedColumns(np.unique(rows.indices).astype(np.intp), int(rows.shape[1]))

    def narrow(self, rows: Any) -> Any:
        """Return rows of the full width as canonical CSR rows of the narrow one.

        Values in other columns move to the spare.
        """
        from scipy import sparse

        rows = canonical_csr(rows)
        columns = np.searchsorted(self.kept, rows.indices)
        unseen = np.append(self.kept, -1)[columns] != rows.indices
        before = np.append(0, np.cumsum(unseen))
        rank_in_row = before[:-1] - np.repeat(before[rows.indptr[:-1]], np.diff(rows.indptr))
        columns[unseen] = len(self.kept) + rank_in_row[unseen] % SPARE_COLUMNS
        shape = rows.shape[0], len(self.kept) + SPARE_COLUMNS
        return canonical_csr(sparse.csr_array((rows.data, columns, rows.indptr), shape=shape))

    def widen(self, rows: Any) -> Any:
        """Return narrow CSR rows that leave the spare columns empty, at the full width."""
        from scipy import sparse

        return sparse.csr_array((rows.data, self.kept[rows.indices], rows.indptr), shape=(rows.shape[0], self.width))

    def expand(self, values: Doubles, start: int = 0, stop: int | None = None) -> Doubles:
        """Turn a value for each narrow column, along the last axis, into one for each column from `start` to `stop`."""
        stop = self.width if stop is None else min(stop, self.width)
        full = np.zeros((*values.shape[:-1], stop - start))
        if values[..., -1].any():  # Writing zeros would make the system commit their memory.
            full[:] = values[..., -1:]
        first, last = np.searchsorted(self.kept, (start, stop))
        full[..., self.kept[first:last] - start] = values[..., first:last]
        return full
