"""How kernels are compiled and cached. Importing this imports numba, so the first picture must not need it."""

import hashlib
import inspect
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast, overload

import numba
from numba.core.caching import FunctionCache
from numba.core.sigutils import normalize_signature

from .work import Progress, Work

F = TypeVar("F", bound=Callable[..., Any])

# Not `nnan` or `ninf`: an infinite distance means "no neighbour", and has to compare as one.
_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "arcp", "nsz", "afn"},
    "no_cfunc_wrapper": True,
}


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


class _Cache(FunctionCache):  # type: ignore[misc]
    """numba stamps a cached kernel with its own file alone; this one also notices an edit to a helper elsewhere."""

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        digest = hashlib.sha256(b"".join(_ingredients(self._py_func, set()))).hexdigest()
        return (*super()._index_key(sig, codegen), digest)

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # a full disk costs the next process a compile, and this one nothing
            super().save_overload(sig, data)


@overload
def kernel(function: F, /) -> F: ...
@overload
def kernel(argument_types: str, /) -> Callable[[F], F]: ...
def kernel(target: Any, /) -> Any:
    """Compile a function on first use, to run without the GIL.

    `@kernel("i8, i8, f4[:, ::1]")` also names the usual argument types, so that `compiling` can do it ahead of use.
    """

    def decorate(function: Any) -> Any:
        dispatcher = numba.njit(**_OPTIONS)(function)
        with suppress(RuntimeError):  # no writable folder: every process compiles for itself
            dispatcher._cache = _Cache(function)
        dispatcher.argument_types = target
        return dispatcher

    return decorate if isinstance(target, str) else decorate(target)


def stage(function: F) -> F:
    """A kernel that only a `Routine` calls. It cannot allocate, so threads need not share reference counts."""
    dispatcher = numba.njit(**_OPTIONS | {"no_cfunc_wrapper": False}, no_cpython_wrapper=True, _nrt=False)(function)
    with suppress(RuntimeError):
        dispatcher._cache = _Cache(function)
    return cast(F, dispatcher)


def inline(function: F) -> F:
    """A helper that only kernels call. LLVM inlines it, which compiles faster than numba's own inlining."""
    return cast(F, numba.njit(**_OPTIONS, forceinline=True, no_cpython_wrapper=True)(function))


def compiling(*kernels: Any) -> Work[None]:
    """Compile kernels that name their argument types, or load them from the cache. Silent once they are ready."""
    missing = [each for each in kernels if not each.overloads]
    for done, each in enumerate(missing):
        yield Progress("Compiling", done / len(missing))
        each.compile(normalize_signature(f"({each.argument_types},)")[0])
