"""A cache of limited size."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

T = TypeVar("T")


class Recent(Generic[T]):
    """Keeps the values that were last used, up to a total size of `room`. Any thread may use it."""

    def __init__(self, room: int, size_of: Callable[[T], int] = lambda _: 1) -> None:
        self.room, self._size_of, self._used = room, size_of, 0
        self._values: OrderedDict[Hashable, T] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> T | None:
        with self._lock:
            if key in self._values:
                self._values.move_to_end(key)
            return self._values.get(key)

    def put(self, key: Hashable, value: T) -> T:
        with self._lock:
            if key in self._values:
                self._used -= self._size_of(self._values.pop(key))
            self._values[key] = value
            self._used += self._size_of(value)
            while self._used > self.room and self._values:
                self._used -= self._size_of(self._values.popitem(last=False)[1])
        return value
