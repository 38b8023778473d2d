"""Everything that we use of numba beyond its documented API. Check this file before raising the bound on its version.

The vector type and the task graph cannot do without their parts. The cache can: any failure in it is a miss.
"""

import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

import numba
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global, signature

from .cache import checksum, digest_of_ingredients

__all__ = ["NO_REFERENCE_COUNTS", "add_cache", "cgutils", "compiled_address", "declare_function"]

NO_REFERENCE_COUNTS = {"_nrt": False}


def declare_function(function: Any, result_for: Callable[[tuple[Any, ...]], Any]) -> None:
    """Let kernels call a function or operator. `result_for` gives its result's type, or None for other arguments."""

    class Typing(AbstractTemplate):  # type: ignore[misc]
        key = function

        def generic(self, given: Any, keywords: Any) -> Any:
            result = result_for(given)
            return None if result is None else signature(result, *given)

    infer_global(function, numba.types.Function(Typing))


def compiled_address(dispatcher: Any, argument_types: tuple[Any, ...]) -> int:
    """Return where a compiled kernel can be called as a C function."""
    return int(numba.types.CompileResultWAP(dispatcher.overloads[argument_types]).address)


def add_cache(dispatcher: Any, function: Any) -> None:
    """With no writable folder, or a numba whose private classes have changed, every process compiles for itself."""
    with suppress(Exception):
        dispatcher._cache = cache_class()(function)


@cache
def cache_class() -> Any:
    """Return numba's cache of machine code, made safe against stale and damaged files."""
    from numba.core.caching import FunctionCache, IndexDataCacheFile

    class SealedFiles(IndexDataCacheFile):  # type: ignore[misc]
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
            return self._version, self._source_stamp, key, checksum(code)

        def _load_index(self) -> Any:
            with suppress(Exception):  # A damaged index is written anew.
                return super()._load_index()
            return {}

    class KernelCache(FunctionCache):  # type: ignore[misc]
        def __init__(self, function: Any) -> None:
            super().__init__(function)
            stamp = self._impl.locator.get_source_stamp()
            self._cache_file = SealedFiles(self.cache_path, self._impl.filename_base, stamp)

        def _index_key(self, sig: Any, codegen: Any) -> Any:
            # numba takes two named tuples for the same type even if their fields have traded places.
            fields = repr([getattr(each, "fields", ()) for each in sig])
            return (*super()._index_key(sig, codegen), digest_of_ingredients(self._py_func), fields)

        def load_overload(self, *arguments: Any) -> Any:
            with suppress(Exception):
                return super().load_overload(*arguments)
            return None

        def save_overload(self, *arguments: Any) -> None:
            with suppress(Exception):  # A full disk costs the next process a compile, and this one nothing.
                super().save_overload(*arguments)

    return KernelCache
