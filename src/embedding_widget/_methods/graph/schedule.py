"""The course of a run: what each iteration is to do, when a change calls for a new arrangement, and when to stop.

A schedule knows nothing of kernels or dimensions. It hands a layout a plan with one record for each iteration, and
gets readings back. It decides only where a stretch of iterations ends, so batching cannot change a run.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np

from ..settings import Settings

Records: TypeAlias = Any  # a numpy record array

# Of the positions before an iteration's move. `size` is their root mean square distance from their centre; the loss,
# and the objective that the iteration descends, are read only where the plan says `measure`.
READING = np.dtype([("size", np.float64), ("loss", np.float64), ("objective", np.float64)])
_NO_READING = np.zeros((), READING)

# A fresh run is ARRANGING (the early phase), then SETTLING. After a change it is FOLLOWING until the slider rests. Then
# it is SETTLING again or, if that cannot undo its history, GATHERING: drawing the map in, to arrange it anew.
FOLLOWING, GATHERING, ARRANGING, SETTLING, DONE = "following", "gathering", "arranging", "settling", "done"

# The map answers a slider at once, and is arranged anew only when the slider has rested for this many iterations.
_REST = 40
# After a larger change, clusters would have to pass through each other.
_NEAR_GLOBAL_WEIGHT = 0.055
GATHERING_RATE = 0.05  # The map shrinks by this share of its size in each iteration.


@dataclass
class Schedule(ABC):
    """The fields after `settings` are the whole state, and plain JSON values."""

    plan_type: ClassVar[np.dtype[Any]]
    gathered_size: ClassVar[float]  # A map is drawn in to this size before it is arranged anew.

    settings: Settings
    n: int
    phase: str = ARRANGING
    left: int = 0  # iterations until the next decision
    budget: int = 0  # iterations until the run must stop
    needs_reheat: bool = False  # whether settling alone would leave the map worse than a fresh one
    # The range of `global_weight` since the map was arranged.
    least_global: float = 0.0
    most_global: float = 0.0

    @classmethod
    def fresh(cls, settings: Settings, n: int) -> Self:
        schedule = cls(settings, n)
        schedule._arrange()
        schedule._decide(_NO_READING)
        return schedule

    @classmethod
    def resumed(cls, settings: Settings, bookmark: dict[str, Any]) -> Self | None:
        """Return the schedule that a bookmark describes, or None if its fields are not those of this schedule."""
        # Earlier releases wrote another name for one field, and lacked some that may start from their defaults.
        blank = cls(settings, 1).bookmark()
        bookmark = {name: blank[name] for name in blank.keys() & {"least_global", "most_global", "growing"}} | bookmark
        bookmark = {"needs_reheat" if name == "tangled" else name: value for name, value in bookmark.items()}
        kinds = {name: type(value) for name, value in blank.items()}
        if kinds != {name: type(value) for name, value in bookmark.items()}:
            return None
        schedule = cls(settings, **bookmark)
        return schedule if schedule.left > 0 or schedule.finished else None

    def bookmark(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)[1:]}

    @property
    def finished(self) -> bool:
        return self.phase == DONE

    def finish(self) -> None:
        """End the schedule, for a map that is known to be final."""
        self.phase, self.left, self.budget = DONE, 0, 0

    def change(self, settings: Settings, *, other_distances: bool = False) -> None:
        """From now on these settings drive the map. Other distances make other neighbours, which may lie far apart."""
        self.settings = settings
        self.needs_reheat |= other_distances
        weight = float(settings.global_weight)
        self.least_global, self.most_global = min(self.least_global, weight), max(self.most_global, weight)
        self.needs_reheat |= self.most_global - self.least_global > _NEAR_GLOBAL_WEIGHT
        if self.phase not in (GATHERING, ARRANGING):
            self.phase, self.left = FOLLOWING, _REST
        self._follow()
        if self.phase == ARRANGING and (self.needs_reheat or self._strayed()):
            self._arrange()
            self._decide(_NO_READING)

    def expect_change(self) -> None:
        """The slider has moved on, though its graph is not ready."""
        if self.phase == FOLLOWING:
            self.change(self.settings)

    def plan(self, most: int) -> Records:
        """Plan the next iterations, at least one and at most `most`. The layout's readings go to `record`."""
        plan = np.zeros(min(most, self.left), self.plan_type)
        for turn in range(len(plan)):
            plan[turn] = (*self._next(), self.left == 1)
            self.left, self.budget = self.left - 1, self.budget - 1
        return plan

    def record(self, readings: Records) -> None:
        self._decide(readings[-1])

    def _decide(self, reading: Records) -> None:
        while self.left == 0 and not self.finished:
            if self.phase == FOLLOWING and (self.needs_reheat or self._strayed()):
                excess = math.log(max(float(reading["size"]) / self.gathered_size, 1))
                self.phase, self.left = GATHERING, math.ceil(excess / GATHERING_RATE)
            elif self.phase == GATHERING:
                self._arrange()
            elif self.budget <= 0 or (length := self._settle(reading)) == 0:
                self.finish()
            else:
                self.phase, self.left = SETTLING, min(length, self.budget)

    def _arrange(self) -> None:
        self.phase, self.needs_reheat = ARRANGING, False
        self.least_global = self.most_global = float(self.settings.global_weight)
        self.left, self.budget = self._begin()

    @property
    @abstractmethod
    def usual_length(self) -> int:
        """About how many iterations a fresh run takes."""

    @abstractmethod
    def _begin(self) -> tuple[int, int]:
        """Note the settings that the map is arranged for.

        Return the length of the early phase, and of the whole run.
        """

    @abstractmethod
    def _follow(self) -> None:
        """Note a change of settings, and grant a budget for it."""

    @abstractmethod
    def _strayed(self) -> bool:
        """Return whether the settings have been too far from those that the map was arranged for."""

    @abstractmethod
    def _settle(self, reading: Records) -> int:
        """At the end of a stretch, return the length of the next, or 0 if the map is final."""

    @abstractmethod
    def _next(self) -> tuple[float, ...]:
        """Return the next iteration's record, without its last field, `measure`."""
