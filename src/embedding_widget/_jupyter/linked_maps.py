"""The widget that `compare` returns."""

import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from .._exploration.arguments import listed_values
from .._exploration.compare.comparison import MOST_MAPS, Comparison, Recolored, Split, check_count
from .._exploration.compare.refits import Refitted
from .._exploration.exploration import Exploration
from .._exploration.panes import is_busy
from .._export.drawing.panels import Panel
from .._export.figure import draw_panels
from .._methods.checks import count
from .._numeric.arrays import Floats
from .._scene.frames import pack_mask
from .._view import protocol
from .._view.messages import edit
from .._view.payloads import describe_colors, describe_run, describe_scene
from .live import LiveWidget
from .trait_types import Derived, Published, as_trait_errors

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FRAME_TRAITS = ("_frame", *(f"_frame{index}" for index in range(1, MOST_MAPS)))
ROW_HEIGHT = 340
POLL_SECONDS = 0.02


def _frame_trait(index: int) -> Derived[bytes]:
    return Derived(lambda self: self._publisher.frame(index)).tag(sync=True)


class LinkedMap:
    """One of the maps of a comparison."""

    def __init__(self, comparison: Comparison, index: int) -> None:
        self._comparison, self._index = comparison, index

    @property
    def embedding(self) -> Floats:
        """An (n, 2) copy in input order, as it is shown; NaN for rows that are not on the map."""
        self._comparison.panes()[self._index].level.positions()  # The first picture sets the rotation.
        return self._comparison.panes()[self._index].embedding()

    @property
    def selection(self) -> list[int]:
        """The selected positions, which all the maps and the main widget share."""
        return [int(row) for row in np.flatnonzero(self._comparison.state.level.selection)]

    @selection.setter
    def selection(self, rows: object) -> None:
        with as_trait_errors():
            self._comparison.exploration.select(rows)

    def __repr__(self) -> str:
        return f"<map: {self._comparison.panes()[self._index].title}>"


class LinkedMaps(LiveWidget):
    """Maps side by side, with one selection and one hover."""

    _frame1, _frame2, _frame3, _frame4, _frame5 = map(_frame_trait, range(1, MOST_MAPS))
    _run = Published(lambda self: self._describe_run())
    _panes = Published(lambda self: self._describe_panes(), lambda self: self._version_of_panes())

    def __init__(
        self,
        exploration: Exploration,
        one: Mapping[str, Any],
        wait_for_main: Callable[[float | None], object],
        appearance: Mapping[str, Any],
    ) -> None:
        self._exploration, self._wait_for_main = exploration, wait_for_main
        comparison = self._comparison = self._compare(one)
        panes = comparison.panes()
        frame_traits = FRAME_TRAITS[: 1 if comparison.shares_map else len(panes)]
        height = ROW_HEIGHT * (1 if len(panes) <= 3 else 2) + 80
        self._open(comparison, frame_traits, {**appearance, "height": height}, self._begin)

    @property
    def maps(self) -> list[LinkedMap]:
        """In the order of the values. Each has ``embedding`` and ``selection``."""
        return [LinkedMap(self._comparison, index) for index in range(len(self._comparison.panes()))]

    def wait(self, timeout: float | None = None) -> Self:
        """Block until every map has converged. Raises a run's error, or TimeoutError after `timeout` seconds."""
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        with self._presence.waiting():
            if self._comparison.shares_map:
                self._wait_for_main(timeout)
            while not self._comparison.shares_map and not self._comparison.finished():
                if time.monotonic() > deadline:
                    raise TimeoutError(f"The maps have not converged after {timeout:g} s. The runs go on.")
                time.sleep(POLL_SECONDS)
            self._flush()
            self._picture.settle()
        return self

    def plot(self) -> "Figure":
        """Draw the maps with matplotlib, with their captions, and return the figure."""
        comparison = self._comparison
        panels = [
            Panel.of(
                pane._replace(title=_caption(pane.title, comparison.scores(index))), comparison.colorings, exact=True
            )
            for index, pane in enumerate(comparison.panes())
        ]
        return draw_panels(panels, self._look(), same_view=comparison.shares_map)

    def __repr__(self) -> str:
        return self._summary() if hasattr(self, "_comparison") else object.__repr__(self)

    def _begin(self) -> None:
        self._comparison.begin(self._updater.request, self._main_changed)

    def _main_changed(self) -> None:
        """ipywidgets keeps a comparison that the user has dropped, and it must not slow the main widget."""
        if self._presence.in_use or self._comparison.outdated:
            self._updater.request()

    def _compare(self, one: Mapping[str, Any]) -> Comparison:
        if one.keys() == {"split"}:
            return Split(self._exploration, one["split"])
        name, values = listed_values("compare", one)
        check_count(len(values), name)
        if name == "color":
            return Recolored(self._exploration, values)
        return Refitted(self._exploration, name, values, self._wants_pace)

    def _summary(self) -> str:
        return f"Linked maps: {'; '.join(pane.title for pane in self._comparison.panes())}"

    def _flush(self) -> None:
        if self._is_open and self._comparison.outdated:
            self.close()
        else:
            super()._flush()

    @edit
    def _on_adopt(self, index: int) -> None:
        self._comparison.adopt(count("index", index, 0, len(self._comparison.panes()) - 1))

    def _version_of_panes(self) -> object:
        comparison = self._comparison
        return [
            (pane.title, pane.shown, None if comparison.shares_colors else comparison.colorings.scale(pane.state))
            for pane in comparison.panes()
        ]

    def _describe_scene(self) -> protocol.Scene:
        """Fresh fits keep their rows and features when the main map gets others."""
        comparison, scene = self._comparison, super()._describe_scene()
        scene |= {"outdated": comparison.caveat()}
        if not comparison.shares_map:
            fitted = describe_scene(replace(comparison.state, levels=(comparison.panes()[0].level,)))
            scene |= {"mapped": fitted["mapped"], "features": fitted["features"], "trail": fitted["trail"]}
            scene["notices"] = list(dict.fromkeys(text for pane in comparison.panes() for text in pane.level.notices()))
            scene["disabled"]["drill_down"] = "These maps keep their rows. Drill down in the main widget."
        return scene

    def _describe_panes(self) -> list[protocol.PaneDescription]:
        comparison = self._comparison
        return [
            {
                "title": pane.title,
                "frame": FRAME_TRAITS[0 if comparison.shares_map else index],
                "colors": None if comparison.shares_colors else describe_colors(pane.state, comparison.colorings),
                "shown": None if pane.shown is None else pack_mask(pane.shown),
                "adoptable": comparison.can_adopt,
            }
            for index, pane in enumerate(comparison.panes())
        ]

    def _describe_run(self) -> protocol.Run:
        """Describe the map that is furthest behind, with a part for each."""
        comparison, panes = self._comparison, self._comparison.panes()
        runs = [describe_run(pane.level) for pane in panes]
        parts: list[protocol.PaneRun] = [
            {
                "status": run["status"],
                "progress": run["progress"],
                "error": run["error"],
                "scores": _scores(comparison.scores(index)),
                "scoring": index in comparison.unscored(),
                "adopted": comparison.is_adopted(index),
            }
            for index, run in enumerate(runs)
        ]
        behind = next((run for run, pane in zip(runs, panes, strict=True) if is_busy([pane])), runs[0])
        return behind | {"iteration": 0, "loss": None, "curve": [], "marks": [], "panes": parts}


def _scores(scores: Mapping[str, float] | None) -> dict[str, float | None] | None:
    if not scores:
        return None
    pair = {"local": scores["knn_recall"], "global": scores["distance_spearman"]}
    return {name: value if np.isfinite(value) else None for name, value in pair.items()}


def _caption(title: str, scores: Mapping[str, float] | None) -> str:
    parts = [f"{name} {value:.2f}" for name, value in (_scores(scores) or {}).items() if value is not None]
    return f"{title}\n{', '.join(parts)}" if parts else title
