"""A comparison of fresh fits, one for each value of a parameter."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ..._analysis.scores import score_map
from ..._numeric.arrays import Floats, Rows
from ..._numeric.encoding import sample_rows
from ..._scene.formatting import cell_text
from ..arguments import VARIED, varied_settings
from ..exploration import Exploration
from ..level import Level
from ..panes import Pane, is_busy
from ..runtime.background import BackgroundTask
from ..runtime.locks import Lock
from ..runtime.run import Run
from ..scope import Measured
from .comparison import Comparison


class Refitted(Comparison):
    """A fresh fit for each value. They share the data and, under one metric, the neighbour lists."""

    shares_map = False

    def __init__(self, exploration: Exploration, name: str, values: list[Any], paced: Callable[[], bool]) -> None:
        super().__init__(exploration)
        self._origin = origin = exploration.state.level
        rows, dataset = origin.scope.require_features()
        shared, self._levels, self._varied = dataset.lend(), [], name
        for settings in varied_settings("compare", origin, name, values):
            lent = Measured(rows, dataset.lend() if name == "metric" else shared)
            level = replace(origin, scope=replace(origin.scope, measured=lent), settings=settings, start=None)
            run = Run(level.new_solver(borrow=True), settings, on_change=lambda: self._on_progress(), paced=paced)
            self._levels.append(replace(level, runs={settings.method: run}))
        self._sample = rows.positions[sample_rows(len(rows), 2000)]
        self._origin_sample = origin.embedding()[self._sample]
        self._scores: dict[int, dict[str, float]] = {}
        self._scorer = BackgroundTask("scoring", self._score, rest=0)
        self._finished: set[Run] = set()
        self._adopted: tuple[int, Run] | None = None
        self._lock = Lock()
        self._watched = True

    def panes(self) -> list[Pane]:
        state = self.state
        return [
            Pane(level, state, _title(level, self._varied), turn=turn)
            for level, turn in zip(self._levels, self._turns(), strict=True)
        ]

    def caveat(self) -> str | None:
        now, then = self.state.level.scope, self._origin.scope
        if now.measured is then.measured:
            return None
        if np.array_equal(now.rows.positions, then.rows.positions):
            return "Out of date: the main map now has other features. Compare again to use them here."
        return "Out of date: the main map now has other rows, and only those can be selected. Compare again."

    def begin(self, on_progress: Callable[[], None], on_main_change: Callable[[], None]) -> None:
        super().begin(on_progress, on_main_change)
        self.refresh()

    def refresh(self) -> None:
        """Each run begins once the one before has its graph. The widest is first, so its lists serve the others."""
        super().refresh()
        with self._lock:
            may_play = self._watched
            for level in sorted(self._levels, key=_width, reverse=True):
                report = level.run.report
                if report.status == "converged" and level.run not in self._finished:
                    self._finished.add(level.run)
                    level.run.release()
                if report.status == "paused" and self._watched and (may_play or report.snapshot.positions is None):
                    level.run.order(level.settings, playing=may_play)
                # Iterations alone do not tell, since the first may be on a draft.
                has_graph = report.snapshot.iteration > 0 and report.snapshot.progress is None
                may_play &= has_graph or report.status in ("converged", "failed")
        # Scoring waits for the last fit, which it would slow down while adding to the peak of memory.
        if self.unscored() and not is_busy(self.panes()):
            self._scorer.request()

    def set_watched(self, watched: bool) -> None:
        with self._lock:
            self._watched = watched
            if not watched:
                for level in self._levels:
                    level.run.halt()
                self._release()
        self._on_progress()

    def scores(self, index: int) -> dict[str, float] | None:
        return self._scores.get(index)

    def finished(self) -> bool:
        return super().finished() and (self.closed or not self.unscored())

    def is_adopted(self, index: int) -> bool:
        level = self.exploration.state.level
        return self._adopted == (index, level.run) and level.settings == self._levels[index].settings

    def adopt(self, index: int) -> None:
        pane = self.panes()[index]
        level = pane.level
        point = level.checkpoint()
        if pane.turn is not None:
            point = replace(point, positions=point.positions @ pane.turn, scrubbed=True)
        self.exploration.take_map(self._origin.scope, level.settings, point, level.run.report.snapshot.trace)
        self._adopted = index, self.exploration.state.level.run
        self._on_progress()

    def close(self) -> None:
        super().close()
        self._scorer.stop()
        for level in self._levels:
            level.run.close()
        self._release()

    def _turns(self) -> list[Floats | None]:
        """Align the maps with a PCA or given one, or else with the first, and that with the main map."""
        samples = [_sample_of(level, self._sample) for level in self._levels]
        fixed = [sample for level, sample in zip(self._levels, samples, strict=True) if not level.method.iterates]
        if fixed:
            reference = fixed[0]
        else:
            first = samples[0]
            reference = None if first is None else first @ _facing(first, self._origin_sample)
        return [
            _facing(sample, reference)
            if level.method.iterates and sample is not None and reference is not None
            else None
            for level, sample in zip(self._levels, samples, strict=True)
        ]

    def unscored(self) -> list[int]:
        converged = [at for at, level in enumerate(self._levels) if level.run.report.status == "converged"]
        return [at for at in converged if at not in self._scores]

    def _score(self) -> None:
        for index in self.unscored():
            level, scores = self._levels[index], {}
            try:
                rows, dataset = level.measured
                scores = score_map(dataset.matrix, level.embedding()[rows.positions], level.settings)
            finally:  # A map without scores must not keep `wait` waiting.
                self._scores[index] = scores
                self._on_progress()
        if len(self._scores) == len(self._levels):
            self._release()

    def _release(self) -> None:
        for level in self._levels:
            level.run.release()
            level.scope.require_features().dataset.release()


def _title(level: Level, name: str) -> str:
    variant = "" if name == "global_weight" else level.method.variant(level.settings)
    return _varied_value(level, name) + (variant and f", {variant}")


def _varied_value(level: Level, name: str) -> str:
    if name == "method":
        return level.method.label
    asked, used = (getattr(settings, VARIED[name]) for settings in (level.settings, level.settings_in_force))
    return f"{name} = {cell_text(used)}" + ("" if used == asked else " (limit)")


def _width(level: Level) -> int:
    recipe = level.method.recipe
    return recipe.width(getattr(level.settings, recipe.parameter)) if recipe and level.method.iterates else 0


def _sample_of(level: Level, positions: Rows) -> Floats | None:
    """Return these rows' coordinates, with NaN for those that are not on this map."""
    if (on_map := level.run.report.snapshot.positions) is None:
        return None
    numbers = np.searchsorted(level.rows.positions, positions).clip(max=len(on_map) - 1)
    return np.where(level.rows.mask[positions, None], on_map[numbers], np.float32(np.nan))


def _facing(positions: Floats, reference: Floats) -> Floats:
    """Return the rotation or reflection that brings these points nearest to the reference (Procrustes)."""
    both = np.isfinite(positions[:, 0] + reference[:, 0])
    ours, theirs = (each[both].astype(np.float64) for each in (positions, reference))
    left, _, right = np.linalg.svd((ours - ours.mean(axis=0)).T @ theirs if both.any() else np.eye(2))
    return np.asarray(left @ right, np.float32)
