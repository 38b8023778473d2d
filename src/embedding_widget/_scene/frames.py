"""Pack positions and selections into the bytes that travel to and from the view.

A frame is little-endian. Its header has a sequence number; the map's id, on whose change the view morphs; the rows; the
bytes of a coordinate; min x, min y, max x and max y; and the kernel's clock in ms. Then come x and y of each row. Of 4
bytes, a coordinate is a float32, and NaN is off the map. Of 2, it is a step from min to max, or `OFF_MAP`.
"""

import struct
import time

import numpy as np

from .._numeric.arrays import Floats, Mask
from ..errors import UserError

HEADER = struct.Struct("<4I4fd")
OFF_MAP = 65535


def encode_frame(positions: Floats, *, sequence: int, map_id: int, coarse: bool, sent_at: float | None = None) -> bytes:
    """Return a header and the coordinates, which have 16 bits if `coarse`. Rows that are off the map are NaN."""
    # This goes column by column: numpy reduces and broadcasts over an axis of length 2 some ten times more slowly.
    low = [float(np.fmin.reduce(axis)) for axis in positions.T]
    high = [float(np.fmax.reduce(axis)) for axis in positions.T]
    body = np.empty(positions.shape, "<u2") if coarse else positions.astype("<f4", copy=False)
    if coarse:
        for axis in range(2):
            steps = (positions[:, axis] - low[axis]) / ((high[axis] - low[axis]) or 1.0) * (OFF_MAP - 1)
            body[:, axis] = np.fmin(np.rint(steps), OFF_MAP)  # fmin turns NaN into the marker.
    milliseconds = time.time() * 1000 if sent_at is None else sent_at
    header = HEADER.pack(sequence, map_id, len(positions), body.itemsize, *low, *high, milliseconds)
    return header + body.tobytes()


def pack_mask(mask: Mask) -> bytes:
    return np.packbits(mask, bitorder="little").tobytes()


def unpack_mask(bits: bytes, n_rows: int) -> Mask:
    if len(bits) != (n_rows + 7) // 8:
        raise UserError(f"A selection of {n_rows:,} rows takes {(n_rows + 7) // 8:,} bytes, not {len(bits):,}.")
    return np.unpackbits(np.frombuffer(bits, np.uint8), count=n_rows, bitorder="little").view(np.bool_)
