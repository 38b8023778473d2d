"""t-SNE's schedule: exaggerate, ease off, and steer the map's size until the objective stops falling.

Gradient descent is very slow along one direction, the size of the whole map. The slope along it comes free with the
forces, so each iteration also scales the map.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..graph.schedule import ARRANGING, GATHERING, GATHERING_RATE, SETTLING, Records, Schedule
from ..settings import Settings

MAX_ITERATIONS = 750

_EARLY_MOMENTUM, _MOMENTUM = 0.8, 0.9
# Clusters with no edge between them can always lower the loss a little more by drifting apart. So the map grows only
# while growing by a factor of e would gain this much loss, and shrinks otherwise. That gives it one size to end at.
_PRICE = 0.032
_STEERING = 0.5  # the logarithm of an iteration's growth, for each unit of relative slope
_FASTEST_SHRINKING = 0.03
# While growing by a factor of e gains more loss than this, a large map follows a thinned graph.
_STEEP, THINNED_ROWS = 0.1, 20_000
# Exaggeration shrinks a map without clusters towards a point, for good once float32 underflows. At this size the
# forces are linear, so holding the map there changes nothing else.
_SMALLEST_SIZE = 5e-5

# Converged: a stretch changed the objective by less than this share of the loss, and the size by less than this share.
_LOSS_TOLERANCE, _SIZE_TOLERANCE = 0.003, 0.04
_NEGLIGIBLE_LOSS = 0.05

# Settling after a change of perplexity by this factor stays within about 2 % of a fresh run's KL. Beyond it the gap
# was up to 38 % on the way down, and 7 % on the way up from a perplexity so low that it breaks clusters apart.
_NEAR, _BREAKS_CLUSTERS = 1.25, 25.0
_CONFINING = 0.9  # A lower exaggeration closes the gaps between clusters, and settling hardly opens them again.


class Effort(NamedTuple):
    early: float  # iterations under the early exaggeration
    easing: float  # iterations to come down from it
    growth: float  # the most that the size may grow in one
    patience: float  # iterations between two looks at the objective


# A slow schedule finds a slightly better minimum, which matters most, and costs least, on few rows.
_FEW_ROWS, _MANY_ROWS = 3000, 60_000
_WITH_FEW, _WITH_MANY = Effort(120, 120, 0.01, 50), Effort(60, 30, 0.025, 20)
# Under exaggeration a map is so small that the global term can drag a loop apart. A map of few rows settles for long
# enough to do without it until then, so there the term fades with the exaggeration. One of many rows does not.
_LATE_GLOBAL_ROWS, _EARLY_GLOBAL_ROWS = 2000, 10_000


def growth(pull: float, push: float, size: float, exaggeration: float, least: float, most: float) -> float:
    """Return the factor on the map's size for one iteration, with its logarithm between `least` and `most`.

    `pull` is Σ p·w·r² and `push` is Σ q·w·r². The objective falls by 2·(push - exaggeration·pull) for each factor of e.
    """
    price = _PRICE / 2 * size**2 / (1 + size**2)
    slope = (push - max(exaggeration, 1.0) * pull - price) / (abs(push) + price + 1e-30)
    return max(math.exp(max(least, min(most, _STEERING * slope))), _SMALLEST_SIZE / max(size, 1e-12))


def confinement(pull: float, size: float, exaggeration: float) -> float:
    """Return the strength of a spring to the centre.

    Below an exaggeration of 1 the map would otherwise grow without end.
    """
    return max(1 - exaggeration, 0.0) * pull / (2 * size**2 + 1e-30)


def max_iterations(settings: Settings) -> int:
    return MAX_ITERATIONS if settings.max_iterations is None else settings.max_iterations


@dataclass
class TSNESchedule(Schedule):
    plan_type = np.dtype(
        [(name, np.float64) for name in ("exaggeration", "momentum", "least_growth", "most_growth", "global_share")]
        + [("all_edges", np.bool_), ("measure", np.bool_)],
        align=True,
    )
    gathered_size = 3.0

    exaggeration: float = 0.0  # This is in force, on its way to the wanted one. It is 0 before the first iteration.
    # The range of perplexities since the map was arranged.
    lowest: float = 0.0
    highest: float = 0.0
    # At the end of the last stretch. A size of 0 means that there is nothing to compare with.
    objective: float = 0.0
    size: float = 0.0
    growing: bool = False  # whether a large map is still far from its size, since it was arranged

    def __post_init__(self) -> None:
        many = min(max(math.log(self.n / _FEW_ROWS) / math.log(_MANY_ROWS / _FEW_ROWS), 0), 1)
        self._effort = Effort(*(a * (b / a) ** many for a, b in zip(_WITH_FEW, _WITH_MANY, strict=True)))
        few = math.log(_EARLY_GLOBAL_ROWS / self.n) / math.log(_EARLY_GLOBAL_ROWS / _LATE_GLOBAL_ROWS)
        self._global_fading = 2 * min(max(few, 0), 1)
        easing = min(self._effort.easing, max(max_iterations(self.settings) / 6, 1))
        self._easing_rate = math.log(max(self.settings.early_exaggeration, 12)) / easing

    @property
    def usual_length(self) -> int:
        effort = self._effort
        return min(round(effort.early + effort.easing + 6 * effort.patience), max_iterations(self.settings))

    def finish(self) -> None:
        super().finish()
        self.exaggeration, self.growing = float(self.settings.exaggeration), False

    def _begin(self) -> tuple[int, int]:
        self.lowest = self.highest = float(self.settings.perplexity)
        self.growing, budget = self.n >= THINNED_ROWS, max_iterations(self.settings)
        return min(round(self._effort.early), budget // 3), budget

    def _follow(self) -> None:
        perplexity = float(self.settings.perplexity)
        self.lowest, self.highest = min(self.lowest, perplexity), max(self.highest, perplexity)
        self.needs_reheat |= 0 < self.exaggeration < _CONFINING <= self.settings.exaggeration
        self.budget = max_iterations(self.settings)

    def _strayed(self) -> bool:
        perplexity = self.settings.perplexity
        return _NEAR * perplexity < self.highest or self.lowest < min(perplexity / _NEAR, _BREAKS_CLUSTERS)

    def _settle(self, reading: Records) -> int:
        if self.exaggeration and self.exaggeration != self.settings.exaggeration:
            self.size = 0.0
            return math.ceil(abs(math.log(self.settings.exaggeration / self.exaggeration)) / self._easing_rate) + 1
        objective, size = float(reading["objective"]), float(reading["size"])
        converged = (
            self.phase == SETTLING
            and not self.growing
            and abs(size - self.size) < _SIZE_TOLERANCE * size
            and abs(objective - self.objective) < _LOSS_TOLERANCE * max(float(reading["loss"]), _NEGLIGIBLE_LOSS)
        )
        self.growing &= not self.size or self.objective - objective > _STEEP * self._effort.growth * self._stretch
        self.objective, self.size = objective, size
        return 0 if converged else self._stretch

    @property
    def _stretch(self) -> int:
        # A confined map's objective rises as the map draws in, and then falls. A short stretch could end at the turn.
        confined = self.settings.exaggeration < _CONFINING
        return self.settings.patience or round(self._effort.patience * (2 if confined else 1))

    def _next(self) -> tuple[float, ...]:
        early, wanted = self.phase in (GATHERING, ARRANGING), float(self.settings.exaggeration)
        if early:
            wanted = max(wanted, float(self.settings.early_exaggeration))
        # Rising exaggeration freezes nothing in, so it need only be slow enough for the eye.
        now = self.exaggeration or wanted
        self.exaggeration = min(max(wanted, now * math.exp(-self._easing_rate)), now * math.exp(2 * GATHERING_RATE))
        global_share = min(self.settings.exaggeration / self.exaggeration, 1.0) ** self._global_fading
        all_edges = not self.growing or self.budget <= self._effort.patience
        if early:
            rate = -GATHERING_RATE if self.phase == GATHERING else 0.0
            return self.exaggeration, _EARLY_MOMENTUM, rate, rate, global_share, all_edges
        least = 0.0 if self.exaggeration > wanted else -_FASTEST_SHRINKING
        return self.exaggeration, _MOMENTUM, least, self._effort.growth, global_share, all_edges
