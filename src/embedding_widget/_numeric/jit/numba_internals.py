"""Everything that we use of numba beyond its documented API. Check this module before raising the bound.

The vector type and the task graph cannot do without their parts. The cache can: any failure in it is a miss.
"""

import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

import numba
from numba.core import cgutils, codegen, compiler, typed_passes, untyped_passes
from numba.core.typing.templates import AbstractTemplate, infer_global, signature

from .cache import checksum, digest_of_ingredients

__all__ = [
    "NO_REFERENCE_COUNTS",
    "LeanCompiler",
    "add_cache",
    "cgutils",
    "compiled_address",
    "declare_function",
    "is_missing_from_cache",
]

NO_REFERENCE_COUNTS = {"_nrt": False}
llvm = codegen.ll

# These serve closures and expressions of whole arrays, which such a kernel does not have.
_NEEDLESS = untyped_passes.InlineClosureLikes, typed_passes.NopythonRewrites, typed_passes.InlineOverloads
# Older versions of llvmlite have another kind of pass manager, and keep numba's own optimisation.
_HAS_PASS_BUILDER = hasattr(codegen.CPUCodegen, "_pass_builder")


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


def is_missing_from_cache(dispatcher: Any, signature: Any) -> bool:
    """Return whether a kernel has a cache on disk, and that has no code for this signature."""
    with suppress(Exception):
        files = dispatcher._cache
        return files._index_key(signature, dispatcher.targetctx.codegen()) not in files._cache_file._load_index()
    return False


@cache
def cache_class() -> Any:
    """Return numba's cache of machine code, made safe against stale and damaged files."""
    from numba.core.caching import FunctionCache, IndexDataCacheFile
    from numba.core.runtime import rtsys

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

        def load_overload(self, signature: Any, context: Any) -> Any:
            # numba would first import all that it can compile, which takes a third of a second.
            with suppress(Exception):
                rtsys.initialize(context)
                return self._load_overload(signature, context)
            return None

        def save_overload(self, *arguments: Any) -> None:
            with suppress(Exception):  # A full disk costs the next process a compile, and this one nothing.
                super().save_overload(*arguments)

    return KernelCache


class _KernelLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        options = llvm.create_pipeline_tuning_options(speed_level=2)
        # The hot loops state their own vectors, so copies of a loop's body would only add code to compile.
        options.loop_vectorization, options.loop_interleaving, options.loop_unrolling = True, False, False
        options.slp_vectorization = False
        builder = llvm.create_pass_builder(self._codegen._tm, options)
        builder.getModulePassManager().run(self._final_module, builder)


class _HelperLibrary(_KernelLibrary):
    def _optimize_final_module(self) -> None:
        self._shared_module = self._final_module.clone()
        # The first kind of function may be dropped once it is inlined, and the second is never emitted.
        for module, linkage in ((self._shared_module, "linkonce_odr"), (self._final_module, "available_externally")):
            for function in module.functions:
                if not function.is_declaration and function.linkage == llvm.Linkage.external:
                    function.linkage = linkage


class LeanCompiler(compiler.CompilerBase):  # type: ignore[misc]
    """A shorter way through numba's compiler, for kernels that count no references.

    numba optimises each function three times and makes machine code of it, and then does so again inside every caller.
    Here a kernel is optimised once, with its helpers in it, and a helper gets no machine code of its own.
    """

    def define_pipelines(self) -> list[Any]:
        state = self.state
        pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(state)
        if _HAS_PASS_BUILDER and not state.flags.nrt:
            pipeline.passes = [each for each in pipeline.passes if each[0] not in _NEEDLESS]
            pipeline.finalize()
            library = _HelperLibrary if state.flags.forceinline else _KernelLibrary
            state.library = library(state.targetctx.codegen(), state.func_id.func_qualname)
            state.library.enable_object_caching()
        return [pipeline]
