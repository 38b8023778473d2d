"""Keeping the k nearest candidates of each lane.

A candidate is one 64-bit key, its distance's bits above its number. So keys are unique, and an exact search gives a
tie to the lower number whatever k is. Keys below a lane's limit are appended to a buffer; a full buffer is cut to k,
which lowers the limit. That costs a few cycles a candidate, where a heap would mispredict a branch at every level.
"""

from typing import Any

import numpy as np

from .._numeric.jit import inline
from .layout import LANES, TILE
from .simd import address_of, lanes_below, lowest_bit

# As numba spells the fields of `selection`.
SELECTION = "Tuple((u8[:, ::1], i8[::1], u4[::1], u4[:, ::1], u4[::1]))"


def selection(k: int, n: int) -> tuple[Any, ...]:
    """A thread's buffers, their fill, their limits, a tile of sums, and room to list n candidates.

    Distances are held as their float32 bits.
    """
    capacity = 2 * k + 8
    return (
        np.empty((LANES, capacity), np.uint64),
        np.empty(LANES, np.int64),
        aligned((LANES,), np.uint32),
        aligned((TILE, LANES), np.uint32),
        np.empty(n, np.uint32),
    )


def aligned(shape: tuple[int, ...], dtype: Any) -> Any:
    """Zeros that start on a cache line, so that no vector load straddles two."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    skip = -raw.ctypes.data % 64
    return raw[skip : skip + size].view(dtype).reshape(shape)


@inline
def keep_nearest(keys: Any, lane: Any, count: int, k: int) -> None:
    """Move a lane's k smallest keys to its front, the largest of them last: quickselect with no branch per key."""
    low, high = 0, count - 1
    while low < high:
        # The pivot is the median of three keys, moved to the end.
        middle = (low + high) >> 1
        a, b, c = keys[lane, low], keys[lane, middle], keys[lane, high]
        chosen = low if (a < b) != (a < c) else middle if (b < a) != (b < c) else high
        pivot = keys[lane, chosen]
        keys[lane, chosen] = c
        split = np.uint64(low)
        for index in range(low, high):
            key = keys[lane, np.uint64(index)]
            keys[lane, np.uint64(index)] = keys[lane, split]
            keys[lane, split] = key
            split += np.uint64(key < pivot)
        keys[lane, high] = keys[lane, split]
        keys[lane, split] = pivot
        rank: Any = np.int64(split)
        if rank >= k - 1:
            high = rank - 1
        if rank <= k - 1:
            low = rank + 1


@inline
def list_candidates(spans: Any, first: int, stop: int, candidates: Any) -> int:
    """Write out the positions in `spans[first:stop]`, and count them."""
    total = 0
    for span in range(first, stop):
        start, length = spans[span, 0], spans[span, 1] - spans[span, 0]
        for offset in range(length):
            candidates[np.uint64(total + offset)] = start + offset
        total += length
    return total


@inline
def begin(counts: Any, limits: Any, used: int) -> None:
    """Empty the buffers. Every distance is below the limit of a used lane, and none below that of an unused one."""
    for lane in range(LANES):
        counts[lane] = 0
        limits[lane] = 0xFFFFFFFF if lane < used else 0


@inline
def is_open(limits: Any) -> bool:
    """Whether any lane can still improve. Once each has k exact copies, a million more need not be measured."""
    bits = np.uint32(0)
    for lane in range(LANES):
        bits |= limits[lane]
    return bool(bits != 0)


@inline
def offer(keys: Any, counts: Any, limits: Any, sums: Any, slot: int, candidate: int, k: int) -> None:
    """Append a candidate, whose distances are in `sums[slot]`, to each lane in which it is below the limit."""
    lanes = lanes_below(address_of(sums) + slot * LANES * 4, address_of(limits))
    while lanes:
        lane = lowest_bit(lanes)
        lanes &= lanes - 1
        count = counts[lane]
        keys[lane, np.uint64(count)] = np.uint64(sums[np.uint64(slot), lane]) << np.uint64(32) | np.uint64(candidate)
        counts[lane] = count + 1
        if count + 1 == keys.shape[1]:
            keep_nearest(keys, lane, count + 1, k)
            counts[lane] = k
            limits[lane] = keys[lane, k - 1] >> np.uint64(32)


@inline
def collect(keys: Any, counts: Any, found: Any, first: int, used: int) -> None:
    """Write each used lane's nearest keys, unsorted, to the rows of `found` from `first` on."""
    k = found.shape[1]
    for lane in range(used):
        keep_nearest(keys, np.uint64(lane), counts[lane], k)
        for index in range(k):
            found[first + lane, index] = keys[lane, index]
