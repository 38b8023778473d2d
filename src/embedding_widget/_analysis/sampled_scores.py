"""Two scores of a moving map, from samples that are small enough to take again and again."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._neighbors.index import NeighborIndex
from .._numeric.arrays import Doubles, Floats, Rows
from .._numeric.work import Work
from .fidelity import map_neighbors
from .scores import NEIGHBORS

# Either score is then within about 0.01 of that of all the rows.
_ROWS, _PAIRS = 1000, 20_000
_ROUND_OFF = 1e-9


class SampledScores(NamedTuple):
    neighbors: float  # This is the share of a row's nearest rows on the map that are among its nearest in the data.
    distances: float | None  # This is the rank correlation of distances. A graph of distances has none.


@dataclass(frozen=True, eq=False)
class ScoreSample:
    """What the data says of some rows and some pairs. It serves every map of that data."""

    rows: Rows
    k: int
    radii: Doubles  # Each row's kth nearest is this far away. A row that ties with it is a neighbour too.
    pairs: Rows  # [end, pair]
    ranks: Doubles | None  # These order the pairs by their distance in the data.

    @staticmethod
    def of(index: NeighborIndex) -> Work["ScoreSample"]:
        n, random = index.matrix.shape[0], np.random.default_rng(0)
        rows, k = random.choice(n, min(n, _ROWS), replace=False), min(NEIGHBORS, (n - 1) // 2, index.max_neighbors)
        radii = yield from index.radii(rows, k)
        ends = random.integers(n, size=_PAIRS)
        pairs = np.stack([ends, (ends + random.integers(1, n, size=_PAIRS)) % n])
        apart = yield from index.between(*pairs)
        return ScoreSample(rows, k, radii, pairs, _ranks(apart) if np.isfinite(apart).all() else None)

    def score(self, index: NeighborIndex, positions: Floats) -> Work[SampledScores]:
        on_map = map_neighbors(positions, self.rows, self.k)
        apart = (yield from index.between(np.repeat(self.rows, self.k), on_map.ravel())).reshape(on_map.shape)
        kept = float(np.mean(np.isfinite(apart) & (apart <= self.radii[:, None] * (1 + _ROUND_OFF))))
        ranks = _ranks(np.hypot(*np.subtract(*positions[self.pairs], dtype=np.float64).T))
        if ranks is None or self.ranks is None:
            return SampledScores(kept, None)
        return SampledScores(kept, float(np.sum(ranks * self.ranks)))


def _ranks(values: Doubles) -> Doubles | None:
    """Return the ranks with a mean of 0 and a length of 1, or None if all tie. scipy.stats is slow to import."""
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks = (counts.cumsum() - counts / 2)[which] - len(values) / 2
    return ranks / np.sqrt(np.sum(ranks**2)) if len(counts) > 1 else None
