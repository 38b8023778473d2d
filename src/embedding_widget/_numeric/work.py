"""Long work as generators, so that whoever drives it can show progress, interleave it or drop it."""

from collections.abc import Callable, Generator
from typing import NamedTuple, TypeAlias, TypeVar

T = TypeVar("T")


class Progress(NamedTuple):
    """A phase in the user's words, and the share of it that is done."""

    label: str
    fraction: float


# Yields after each bounded piece, with no lock held, and returns its result.
Work: TypeAlias = Generator[Progress, None, T]


def alongside(work: Work[T], keep_up: Callable[[float], None]) -> Work[T]:
    """Do work, and tell `keep_up` the share that is done: before the first piece, after each, and at the end."""
    progress = Progress("Starting", 0.0)
    while True:
        keep_up(progress.fraction)
        yield progress
        try:
            progress = next(work)
        except StopIteration as done:
            keep_up(1.0)
            result: T = done.value
            return result


def finish(work: Work[T]) -> T:
    """Run work to its end."""
    while True:
        try:
            next(work)
        except StopIteration as done:
            result: T = done.value
            return result
