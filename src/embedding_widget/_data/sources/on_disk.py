"""The genes of a backed AnnData, read from its file only as far as they are asked for."""

import math
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from ..._numeric.arrays import Rows
from ..._numeric.encoding import row_blocks
from ...errors import UserError
from ..features import Features, Take

# To be mapped, genes are loaded. This many stored values take 1 GB as dense float32, and 2 GB as sparse.
MAX_LOADED_VALUES = 250_000_000
_READ_VALUES = 1 << 22


class DiskMatrix:
    """Some rows and columns of a dense or sparse HDF5 matrix. `dataset()` opens the file again if it was closed."""

    def __init__(self, dataset: Callable[[], Any], rows: Any, columns: Any) -> None:
        self._dataset = dataset
        stored = dataset()
        self._rows, self._columns = np.arange(stored.shape[0])[rows], np.arange(stored.shape[1])[columns]
        self._format: str | None = getattr(stored, "format", None)
        self._density = stored.group["data"].shape[0] / max(1, math.prod(stored.shape)) if self._format else 1.0

    def features(self, names: Sequence[Hashable]) -> Features:
        return Features(names, len(self._rows), self._read, bool(self._format), self._density, on_disk=True)

    def _read(self, rows: Take, columns: Rows | None) -> Any:
        wanted = self._rows[rows], self._columns if columns is None else self._columns[columns]
        if self._format == "csc":
            return self._gather(wanted[1], wanted[0], lambda stored, lines: stored[:, lines].T, 0).T
        return self._gather(wanted[0], wanted[1], lambda stored, lines: stored[lines], 1)

    def _gather(self, lines: Rows, across: Rows, read: Callable[[Any, Any], Any], axis_across: int) -> Any:
        """Whole lines, in the direction and order in which they are stored, cut down a block at a time."""
        from scipy import sparse

        stored = self._dataset()
        ordered, places = np.unique(lines, return_inverse=True)
        parts = []
        for block in row_blocks(len(ordered), int(stored.shape[axis_across] * self._density), _READ_VALUES):
            some = ordered[block]
            first, last = int(some[0]), int(some[-1])
            # One run is read far faster than its lines one by one.
            close = last - first < 4 * len(some)
            parts.append(
                (read(stored, slice(first, last + 1))[some - first] if close else read(stored, some))[:, across]
            )
        if not self._format:
            return np.concatenate(parts or [np.empty((0, len(across)))])[places]
        return sparse.vstack(parts or [sparse.csr_array((0, len(across)))], format="csr")[places]


def backed_genes(adata: Any, names: Sequence[Hashable], *, in_raw: bool) -> Features | None:
    # A view would read all that it covers, and AnnData has no public way to say which rows those are.
    whole, rows, columns = (adata._adata_ref, adata._oidx, adata._vidx) if adata.is_view else (adata, ..., ...)
    if not whole.file.is_open:  # to_memory() closes the file, even that of a view
        whole.file.open()
    if not in_raw and "X" not in whole.file:
        return None
    return DiskMatrix(lambda: (whole.raw if in_raw else whole).X, rows, ... if in_raw else columns).features(names)


def refuse_too_many(genes: Features) -> None:
    """Raises, before any is read, if these genes are on disk and too many to load."""
    if genes.on_disk and (values := genes.density * genes.n_rows * len(genes.names)) > MAX_LOADED_VALUES:
        raise UserError(
            f"These genes are on disk and hold about {values:,.0f} values, and the limit is {MAX_LOADED_VALUES:,}. "
            "Map an obsm key or fewer genes, take a sample first as in adata[::10], or load it with to_memory()."
        )
