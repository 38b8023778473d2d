"""UMAP's schedule. Its forces are sampled, so a map comes to rest only as the rate falls to zero, over a set length."""

import math
from dataclasses import dataclass

import numpy as np

from ..graph.schedule import ARRANGING, FOLLOWING, GATHERING, GATHERING_RATE, Records, Schedule

# Repulsion grows from this share of its strength over this share of the run, so that groups can pass through each
# other. At full strength from the start, one digit of MNIST ended in three islands.
_EARLY_REPULSION, _EARLY_SHARE = 0.02, 0.3
# A map of so few rows is hardly wider than a step, and weak repulsion collapses it: either one wipes out its start.
# Two pairs of rows ended crossed in 10 runs of 40, and in none at a third of the rate and full repulsion.
_HANDFUL, _PACE_FOR_A_HANDFUL = 30, 1 / 3
# The most that the pace may rise in an epoch. Raised at once, it jolted a settled map.
_EASING = 0.05
# A map that is drawn in and arranged anew is small, and the full pace would shake it.
_PACE_WHILE_SMALL = 0.5
# After changes up to these, settling ends within about 2 % of a fresh run's loss. Beyond them the gap was up to 6 %.
_NEAR_FACTOR, _NEAR_MIN_DIST = 1.5, 0.4
# Clusters drift apart for as long as a run goes on, so one that only settles is held to this much of its old size.
_SLACK, _STRETCH = 1.1, 50


@dataclass
class UMAPSchedule(Schedule):
    plan_type = np.dtype(
        [(name, np.float64) for name in ("pace", "repulsion", "growth")] + [("epoch", np.int64), ("measure", np.bool_)],
        align=True,
    )
    gathered_size = 4.0

    epoch: int = 0  # It never repeats, since it decides which pairs are sampled.
    pace: float = 1.0
    repulsion: float = 0.0  # This is in force, on its way to the wanted one. It is 0 before the first epoch.
    growth: float = 1.0
    size: float = 0.0  # The map is held to this size, or free if it is 0.
    # What the map was arranged for.
    n_neighbors: float = 0.0
    min_dist: float = 0.0

    def finish(self) -> None:
        super().finish()
        self.pace, self.repulsion = 0.0, 1.0

    @property
    def usual_length(self) -> int:
        if self.settings.max_iterations is not None:
            return self.settings.max_iterations
        return 500 if self.n <= 10_000 else 200

    def _begin(self) -> tuple[int, int]:
        self.n_neighbors, self.min_dist = float(self.settings.n_neighbors), float(self.settings.min_dist)
        self.size, self.growth = 0.0, 1.0
        return math.ceil(_EARLY_SHARE * self.usual_length), self.usual_length

    def _follow(self) -> None:
        factor = self.settings.n_neighbors / self.n_neighbors
        far = abs(self.settings.min_dist - self.min_dist) > _NEAR_MIN_DIST * self.settings.spread
        self.needs_reheat |= far or max(factor, 1 / factor) > _NEAR_FACTOR
        self.budget, self.growth = max(self.budget, self.usual_length // 2, self.left), 1.0

    def _strayed(self) -> bool:
        return False

    def _settle(self, reading: Records) -> int:
        size = float(reading["size"])
        if self.phase == FOLLOWING:
            self.size = self.size or size
        if not self.size:
            return self.budget
        self.growth = min(_SLACK * self.size / size, 1.0) ** (1 / _STRETCH)
        return _STRETCH

    def _next(self) -> tuple[float, ...]:
        length, handful = max(self.usual_length, 1), self.n <= _HANDFUL
        weakest = 1.0 if handful else _EARLY_REPULSION
        pace, repulsion, growth = self.budget / length, 1.0, self.growth
        if self.phase == GATHERING:
            pace, repulsion, growth = _PACE_WHILE_SMALL, weakest, math.exp(-GATHERING_RATE)
        elif self.phase == ARRANGING:
            repulsion = weakest ** (1 - (length - self.budget) / (_EARLY_SHARE * length))
            pace = min(pace, max(self.pace, _PACE_WHILE_SMALL))
        self.epoch += 1
        self.pace = min(pace, self.pace + _EASING)
        self.repulsion = max(repulsion, self.repulsion * math.exp(-2 * GATHERING_RATE))
        return self.pace * (_PACE_FOR_A_HANDFUL if handful else 1), self.repulsion, growth, self.epoch - 1
