"""Keeping the k nearest candidates of each query.

A candidate is one 64-bit key, its distance's bits above its number. So keys are unique, and an exact search gives a
tie to the lower number whatever k is. Keys below a query's limit are appended to a buffer; a full buffer is cut to k,
which lowers the limit. That costs a few cycles a candidate, where a heap would mispredict a branch at every level.
"""

from typing import Any

import numpy as np

from ..._numeric.arrays import aligned
from ..._numeric.jit.compiler import inline
from ..._numeric.jit.tiles import PANEL, TILE, address_of, lanes_below, lowest_bit

# The number of no candidate.
NOBODY = 0xFFFFFFFF
# As numba spells the fields of `selection`.
SELECTION = "Tuple((u8[:, ::1], i8[::1], i4[::1], u4[::1], u4[:, ::1], i8))"


def selection(selves: Any, k: int) -> tuple[Any, ...]:
    """Allocate each query's buffer, fill, limit and the candidate that it leaves out, with two tiles of sums and k.

    Distances are held as their float32 bits. In the end, the k smallest keys anywhere in a buffer are the nearest.
    """
    keys = np.full((len(selves), 2 * k + 8), np.iinfo(np.uint64).max, np.uint64)
    limits = np.full(len(selves), np.inf, np.float32).view(np.int32)
    return keys, np.zeros(len(selves), np.int64), limits, selves, aligned((2 * TILE, PANEL), np.uint32), k


@inline
def keep_nearest(keys: Any, query: Any, count: int, k: int) -> None:
    """Move a query's k smallest keys to its front, the largest of them last: quickselect with no branch per key."""
    low, high = 0, count - 1
    while low < high:
        # The pivot is the median of three keys, moved to the end.
        middle = (low + high) >> 1
        a, b, c = keys[query, low], keys[query, middle], keys[query, high]
        chosen = low if (a < b) != (a < c) else middle if (b < a) != (b < c) else high
        pivot = keys[query, chosen]
        keys[query, chosen] = c
        split = np.uint64(low)
        for index in range(low, high):
            key = keys[query, np.uint64(index)]
            keys[query, np.uint64(index)] = keys[query, split]
            keys[query, split] = key
            split += np.uint64(key < pivot)
        keys[query, high] = keys[query, split]
        keys[query, split] = pivot
        rank: Any = np.int64(split)
        if rank >= k - 1:
            high = rank - 1
        if rank <= k - 1:
            low = rank + 1


@inline
def passing(sums: Any, slot: int, used: int, limit: Any) -> Any:
    """Return a bit for each used lane whose distance, in `sums[slot]`, is below the limit."""
    return lanes_below(address_of(sums) + slot * PANEL * 4, limit) & ~(-2 << (used - 1))


@inline
def offer(keys: Any, counts: Any, limits: Any, own: Any, query: Any, sums: Any, slot: int, span: Any, k: int) -> None:
    """Append to a query's buffer the candidates of a span whose distances, in `sums[slot]`, are below its limit."""
    start, used = span
    lanes = passing(sums, slot, used, limits[query])
    count = counts[query]
    while lanes:
        lane = lowest_bit(lanes)
        lanes &= lanes - 1
        candidate = np.uint64(start) + lane
        if candidate == own:
            continue
        keys[query, np.uint64(count)] = np.uint64(sums[np.uint64(slot), lane]) << np.uint64(32) | candidate
        count += 1
        if count == keys.shape[1]:
            keep_nearest(keys, query, count, k)
            count = k
            limits[query] = keys[query, k - 1] >> np.uint64(32)
            lanes &= passing(sums, slot, used, limits[query])
    counts[query] = count
