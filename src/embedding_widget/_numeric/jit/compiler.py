"""How kernels are compiled and cached. Importing this imports numba, so the first picture must not need it."""

import gc
from collections.abc import Callable
from typing import Any, TypeVar, cast, overload

import numba

from ...errors import UserError
from ..work import Progress, Work
from . import workshop
from .numba_internals import NO_REFERENCE_COUNTS, LeanCompiler, add_cache

if numba.config.DISABLE_JIT:
    raise UserError(
        "NUMBA_DISABLE_JIT is set, but the search for neighbours, t-SNE and UMAP exist only as compiled code. "
        "Unset it and restart Python."
    )

F = TypeVar("F", bound=Callable[..., Any])
Signatures = list[tuple[Any, Any]]  # kernels, each with the types of its arguments

# Not `nnan` or `ninf`: an infinite distance means "no neighbour", and has to compare as one.
_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "arcp", "nsz", "afn"},
    "no_cfunc_wrapper": True,
    "pipeline_class": LeanCompiler,
}
_PATIENCE = 100  # After this many tenths of a second, another process is not waited for.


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
    """Compile a helper that only kernels call, and that neither allocates nor returns an array.

    LLVM inlines it, which compiles faster than numba's own inlining.
    """
    return cast(F, numba.njit(**_OPTIONS, **NO_REFERENCE_COUNTS, forceinline=True, no_cpython_wrapper=True)(function))


def signatures_of(*kernels: Any) -> Signatures:
    """Return those that are not ready, among kernels that name their argument types."""
    return [(each, f"({each.argument_types},)") for each in dict.fromkeys(kernels) if not each.overloads]


def compiling(*kernels: Any) -> Work[None]:
    """Compile kernels that name their argument types, or load them from the cache. Ready ones yield no progress."""
    return compiling_for(signatures_of(*kernels))


def compiling_for(signatures: Signatures) -> Work[None]:
    """Compile each kernel for its signature, with the help of other processes."""
    orders, elsewhere = workshop.order(signatures), list[workshop.Order]()
    for done, order in enumerate(orders):
        yield Progress("Compiling", (done - len(elsewhere)) / len(orders))
        if order.take():
            try:
                _compile(order)
            finally:
                order.finish()
        else:
            elsewhere.append(order)
    for done, order in enumerate(reversed(elsewhere), len(orders) - len(elsewhere)):
        for _ in range(_PATIENCE):
            if order.wait(0.1):
                break
            yield Progress("Compiling", done / len(orders))
        _compile(order)


def _compile(order: workshop.Order) -> None:
    """numba makes millions of objects that live on, and collecting among them would take a tenth of the time."""
    was_collecting = gc.isenabled()
    try:
        gc.disable()
        order.kernel.compile(order.signature)
    finally:
        if was_collecting:
            gc.enable()
