"""Noticing that the user's values, which are read in place, have changed since they were mapped."""

import zlib

import numpy as np

from .._numeric.arrays import Doubles
from .._numeric.encoding import sample_rows
from .features import Features

# Data of up to this many cells is watched whole, and larger data by a sample of its rows.
_WATCHED_CELLS = 1 << 15
_KEPT_COLUMNS = 256
# Of rows that are longer, such as pictures, only the kept columns are read.
_LONG_ROW = 4_096
CHANGED = (
    "The data was changed in place after the map was made, so it no longer describes the points. "
    "Make a new widget, and pass it a copy if the data is to change again."
)


class Witness:
    """Keeps a checksum and a sample of some values, to compare them with later."""

    def __init__(self, values: Features) -> None:
        width = len(values.names)
        self._values = values
        self._rows = sample_rows(values.n_rows, max(64, _WATCHED_CELLS // max(width, 1)))
        self._columns = sample_rows(width, _KEPT_COLUMNS)
        self._digest, self._sample = self._look()

    def _look(self) -> tuple[int, Doubles]:
        if self._values.on_disk or not self._values.names:
            return 0, np.empty((0, 0))
        if len(self._values.names) > _LONG_ROW and not self._values.is_sparse:
            sample = self._values.read(self._rows, self._columns).astype(np.float64, order="C")
            return zlib.crc32(sample.data), sample
        block = self._values.read(self._rows, None)
        if not self._values.is_sparse:
            return zlib.crc32(np.ascontiguousarray(block).data), block[:, self._columns].astype(np.float64)
        block = block.tocsr()
        block.sum_duplicates()  # scipy may sort the user's indices at any time
        digest = zlib.crc32(block.data.tobytes() + block.indices.astype(np.int64).tobytes())
        return digest, block[:, self._columns].toarray().astype(np.float64)

    def values_changed(self) -> bool:
        return self._look()[0] != self._digest

    def rows_moved(self) -> bool:
        """Whether other rows stand in these places. Mending some cells or rescaling the columns moves none."""
        digest, sample = self._look()
        if digest == self._digest:
            return False
        old, new = (np.nan_to_num(each, posinf=0, neginf=0) for each in (self._sample, sample))
        edited = (old != new).any(axis=1)
        if edited.any() and np.array_equal(np.sort(old[edited], axis=0), np.sort(new[edited], axis=0)):
            return True
        varying = np.ptp(old, axis=0) > 0
        old, new = (each[:, varying] - each[:, varying].mean(axis=0) for each in (old, new))
        related = (old * new).sum(axis=0) > 0.5 * np.linalg.norm(old, axis=0) * np.linalg.norm(new, axis=0)
        return bool(2 * np.count_nonzero(related) < len(related))
