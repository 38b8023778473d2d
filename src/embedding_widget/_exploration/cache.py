"""The one test of whether something has changed, and the one cache for values that are derived from others."""

from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")

_PLAIN = (str, bytes, int, float)


def same(a: object, b: object) -> bool:
    """Compare plain values and containers by content, and all else by identity, since nothing is changed in place."""
    if a is b or type(a) is not type(b):
        return a is b
    if isinstance(a, dict) and isinstance(b, dict):
        return same(list(a.items()), list(b.items()))
    if isinstance(a, tuple | list) and isinstance(b, tuple | list):
        return len(a) == len(b) and all(map(same, a, b))
    return isinstance(a, _PLAIN) and a == b


class Cache(Generic[T]):
    """Keeps the results that were last used, each with its inputs. Any thread may use it without a lock."""

    def __init__(self, size: int = 1) -> None:
        self._size = size
        self._kept: tuple[tuple[object, T], ...] = ()

    def get(self, inputs: object, make: Callable[[], T]) -> T:
        """Return the very same result for as long as the inputs are the same."""
        entry = next((each for each in self._kept if same(each[0], inputs)), None) or (inputs, make())
        self._kept = (*(each for each in self._kept if each is not entry), entry)[-self._size :]
        return entry[1]
