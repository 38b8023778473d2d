"""Better lists from rough ones: a neighbour's neighbour is likely to be a neighbour (Dong, Charikar and Li, 2011).

Where rows spread over many dimensions, the last true neighbours lie in many cells, and this finds them far sooner.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._numeric.arrays import Indices, aligned
from ..._numeric.jit.byte_tiles import HEADER, byte_distance, stage_row
from ..._numeric.jit.compiler import leaf
from ..._numeric.jit.simd import bits_of, smaller
from ..._numeric.jit.tiles import PANEL, address_of, prefetch
from .coded import Codes
from .select import SELECTION, Keys, nearest_keys, offer, selection

# A row's links are this many of its nearest, and as many of the rows that have it among theirs.
LINKS = 14
_AHEAD = 8


@dataclass(frozen=True)
class Links:
    """A line for each position in an order: the rows that lead to it, padded with itself, and then its own list."""

    table: Indices

    @staticmethod
    def of(lists: Indices) -> "Links":
        table = np.empty((len(lists), LINKS + lists.shape[1]), np.uint32)
        table[:, :LINKS], table[:, LINKS:] = np.arange(len(lists), dtype=np.uint32)[:, None], lists
        _link_back(np.ascontiguousarray(lists[:, :LINKS].T), np.zeros(len(lists), np.uint8), table)
        return Links(table)

    def nearest(self, codes: Codes, order: Indices, selves: Indices, k: int) -> Keys:
        """Return, for these positions, the k nearest by their codes among the lines of their links."""
        chosen, width = selection(selves, k), self.table.shape[1]
        met, seen = np.empty((2 * LINKS + 1) * width + 1, np.uint32), np.zeros(len(order), np.uint32)
        _scan(codes.words, order, self.table, met, seen, aligned(codes.words.shape[1:], np.int32), chosen)
        return nearest_keys(chosen)


@leaf("u4[:, ::1], u1[::1], u4[:, ::1]")
def _link_back(by_rank: Any, counts: Any, table: Any) -> None:
    for rank in range(len(by_rank)):
        for row in range(by_rank.shape[1]):
            other = by_rank[rank, row]
            if counts[other] < LINKS:
                table[other, counts[other]] = row
                counts[other] += 1


@leaf(f"i4[:, ::1], u4[::1], u4[:, ::1], u4[::1], u4[::1], i4[::1], {SELECTION}")
def _scan(codes: Any, order: Any, table: Any, met: Any, seen: Any, staged: Any, chosen: Any) -> None:
    keys, counts, limits, selves, sums, k = chosen
    words, row_bytes = codes.shape[1], 4 * codes.shape[1]
    for each in range(len(selves)):
        query, own, count = np.uint32(each), selves[each], 0
        seen[own] = each + 1
        for link in range(-1, smaller(2 * LINKS, table.shape[1])):
            through = own if link < 0 else table[own, link]
            for place in range(np.uint64(table.shape[1] if link < 0 or through != own else 0)):
                met[np.uint64(count)] = other = table[through, place]
                count += seen[other] != each + 1
                seen[other] = each + 1
        row = address_of(codes) + order[own] * row_bytes
        stage_row(row, words, address_of(staged))
        for word in range(HEADER):
            staged[word] = 0
        for start in range(0, count, PANEL):
            used = smaller(PANEL, count - start)
            for lane in range(used):
                ahead = met[np.uint64(smaller(start + lane + _AHEAD, count - 1))]
                prefetch(address_of(codes) + order[ahead] * row_bytes, row_bytes - 63)
                candidate = address_of(codes) + order[met[np.uint64(start + lane)]] * row_bytes
                sums[0, lane] = bits_of(byte_distance(address_of(staged), row, candidate, words))
            offer(keys, counts, limits, np.uint32(count), query, sums, 0, (start, used), k)
        # So far a key's number is its place in `met`.
        for at in range(counts[query]):
            key = keys[query, at]
            keys[query, at] = key >> 32 << 32 | met[np.uint32(key)]


KERNELS = _link_back, _scan
