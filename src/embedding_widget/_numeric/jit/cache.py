"""numba's cache of machine code, made safe. This is the only use of its private classes: any failure here is a miss."""

import hashlib
import inspect
import pickle
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile


def _ingredients(function: Any, seen: set[Any]) -> Iterator[bytes]:
    """The source of every helper, and the value of every constant, that compiling bakes into a function."""
    for name in function.__code__.co_names:
        value = function.__globals__.get(name)
        if isinstance(value, int | float):
            yield repr(value).encode()
        helper = getattr(value, "__wrapped__", value)
        if inspect.isfunction(helper) and helper not in seen:
            seen.add(helper)
            yield Path(inspect.getfile(helper)).read_bytes()
            yield from _ingredients(helper, seen)


class _SealedFiles(IndexDataCacheFile):  # type: ignore[misc]
    """numba writes the index first and reuses the names of data files, so an index may point at other code.

    Here each data file says what it was compiled for, and has a checksum.
    """

    def save(self, key: Any, data: Any) -> None:
        code = self._dump(data)
        super().save(key, (self._seal(key, code), code))

    def load(self, key: Any) -> Any:
        seal, code = super().load(key) or (None, b"")
        return pickle.loads(code) if seal == self._seal(key, code) else None

    def _seal(self, key: Any, code: bytes) -> Any:
        return self._version, self._source_stamp, key, hashlib.sha256(code).digest()

    def _load_index(self) -> Any:
        with suppress(Exception):  # a damaged index is written anew
            return super()._load_index()
        return {}


class KernelCache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Any) -> None:
        super().__init__(function)
        self._cache_file = _SealedFiles(
            self.cache_path, self._impl.filename_base, self._impl.locator.get_source_stamp()
        )

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        """numba stamps a kernel with its own file alone; this also notices an edit to a helper elsewhere."""
        digest = hashlib.sha256(b"".join(_ingredients(self._py_func, set()))).hexdigest()
        # numba takes two named tuples for the same type even if their fields have traded places.
        return (*super()._index_key(sig, codegen), digest, repr([getattr(each, "fields", ()) for each in sig]))

    def load_overload(self, *arguments: Any) -> Any:
        with suppress(Exception):
            return super().load_overload(*arguments)
        return None

    def save_overload(self, *arguments: Any) -> None:
        with suppress(Exception):  # a full disk costs the next process a compile, and this one nothing
            super().save_overload(*arguments)
