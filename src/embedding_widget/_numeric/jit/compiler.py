"""How kernels are compiled and cached. Importing this imports numba, so the first picture must not need it."""

from collections.abc import Callable
from typing import Any, TypeVar, cast, overload

import numba

from ...errors import UserError
from ..work import Progress, Work
from .numba_internals import NO_REFERENCE_COUNTS, add_cache

if numba.config.DISABLE_JIT:
    raise UserError(
        "NUMBA_DISABLE_JIT is set, but the search for neighbours, t-SNE and UMAP exist only as compiled code. "
        "Unset it and restart Python."
    )

F = TypeVar("F", bound=Callable[..., Any])

# Not `nnan` or `ninf`: an infinite distance means "no neighbour", and has to compare as one.
_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "arcp", "nsz", "afn"},
    "no_cfunc_wrapper": True,
}


def _start_numba() -> None:
    """Make the process's first dispatcher here, where the import lock lets only one thread do so.

    numba then loops over `builtins`, which IPython changes at the start and end of each cell. On a background thread
    that can break the loop, which is safe to run again.
    """
    while True:
        try:
            numba.njit(lambda: None)
            return
        except RuntimeError as error:
            if "during iteration" not in str(error):
                raise


_start_numba()


class _Compiler:
    """A decorator that compiles a function on first use, to run without the GIL.

    `@kernel("i8, i8, f4[:, ::1]")` also names the usual argument types, so that `compiling` can do it ahead of use.
    """

    def __init__(self, **options: bool) -> None:
        self._options = _OPTIONS | options

    @overload
    def __call__(self, function: F, /) -> F: ...
    @overload
    def __call__(self, argument_types: str, /) -> Callable[[F], F]: ...
    def __call__(self, target: Any, /) -> Any:
        def decorate(function: Any) -> Any:
            dispatcher = numba.njit(**self._options)(function)
            add_cache(dispatcher, function)
            dispatcher.argument_types = target
            return dispatcher

        return decorate if isinstance(target, str) else decorate(target)


kernel = _Compiler()
# A kernel that allocates nothing and returns no array. Without reference counts it compiles faster.
leaf = _Compiler(**NO_REFERENCE_COUNTS)
# A kernel that only a `TaskGraph` calls. It cannot allocate, so threads need not share reference counts.
stage = _Compiler(no_cfunc_wrapper=False, no_cpython_wrapper=True, **NO_REFERENCE_COUNTS)


def inline(function: F) -> F:
    """Compile a helper that only kernels call. LLVM inlines it, which compiles faster than numba's own inlining."""
    return cast(F, numba.njit(**_OPTIONS, forceinline=True, no_cpython_wrapper=True)(function))


def compiling(*kernels: Any) -> Work[None]:
    """Compile kernels that name their argument types, or load them from the cache. Ready ones yield no progress."""
    missing = [each for each in kernels if not each.overloads]
    for done, each in enumerate(missing):
        yield Progress("Compiling", done / len(missing))
        each.compile(f"({each.argument_types},)")
