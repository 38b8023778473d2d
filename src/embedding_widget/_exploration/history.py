"""What Undo and Redo would put back."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from .._numeric.arrays import Mask
from .corrections import Corrections
from .groups import Groups

UNDO_STEPS = 50


class Step(NamedTuple):
    """A selection, the groups or the corrections."""

    selection: Mask | None = None
    groups: Groups | None = None
    color: Any = None  # The colour that was shown with those groups.
    corrections: Corrections | None = None

    @property
    def label(self) -> str:
        if self.selection is not None:
            return "the selection"
        return "the groups" if self.groups is not None else "the correction"


@dataclass(frozen=True, eq=False)
class History:
    """The steps taken on the map that is shown. Each list has the nearest step last."""

    undos: tuple[Step, ...] = ()
    redos: tuple[Step, ...] = ()
    # In a drill-down, the steps of the map above. They wait there, since they are about rows that cannot be seen.
    outer: "History | None" = None
    # The view's gesture that made the last step, and the history from before it began.
    gesture: "tuple[str, History] | None" = None

    def after_edit(self, inverse: Step, gesture: str | None = None) -> "History":
        began = None if gesture is None else (gesture, replace(self, gesture=None))
        return History((*self.undos, inverse)[-UNDO_STEPS:], (), self.outer, began)

    def after_undo(self, inverse: Step) -> "History":
        return History(self.undos[:-1], (*self.redos, inverse), self.outer)

    def after_redo(self, inverse: Step) -> "History":
        return History((*self.undos, inverse), self.redos[:-1], self.outer)

    def after_drill_down(self) -> "History":
        return History(outer=replace(self, gesture=None))

    def after_back(self) -> "History":
        """Groups and corrections outlive a drill-down, and so do their steps. Its selection does not."""
        outer = self.outer or History()
        undos, redos = (tuple(step for step in steps if step.selection is None) for steps in (self.undos, self.redos))
        return History((*outer.undos, *undos)[-UNDO_STEPS:], redos, outer.outer) if undos or redos else outer
