"""The loss of one map over its iterations, and where its parameters changed."""

from dataclasses import dataclass, replace

# Bounds, so that a day of scrubbing takes no more memory than an hour.
MAX_POINTS = 4000
MAX_MARKS = 100
# Changes of one parameter this close together are one drag of its slider.
DRAG_ITERATIONS = 40


@dataclass(frozen=True)
class Trace:
    """Immutable, so that any thread may keep one."""

    points: tuple[tuple[int, float], ...] = ()
    marks: tuple[tuple[int, str], ...] = ()

    @property
    def loss(self) -> float | None:
        return self.points[-1][1] if self.points else None

    def with_loss(self, iteration: int, loss: float | None) -> "Trace":
        if loss is None:
            return self
        points = self.points[:-1] if self.points and self.points[-1][0] == iteration else self.points
        if len(points) >= MAX_POINTS:
            points = points[::2]
        return replace(self, points=(*points, (iteration, loss)))

    def with_change(self, iteration: int, parameter: str, value: object) -> "Trace":
        marks = self.marks
        if marks and marks[-1][1].startswith(parameter) and iteration - marks[-1][0] < DRAG_ITERATIONS:
            marks = marks[:-1]
        label = f"{parameter} {value:g}" if isinstance(value, float) else f"{parameter} {value}"
        return replace(self, marks=(*marks, (iteration, label))[-MAX_MARKS:])
