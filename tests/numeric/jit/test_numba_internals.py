"""Each use of numba's private API on its own. If a new numba fails here, mend `_numeric/jit/numba_internals.py`."""

import ctypes
import re
from pathlib import Path

import numba
import numpy as np
import pytest
from numba.extending import lower_builtin

from embedding_widget._numeric.jit import numba_internals


def increment(x):
    return x + 1


def test_numba_still_types_a_function_by_a_template():
    def negated(x): ...

    numba_internals.declare_function(negated, lambda given: numba.int64 if given == (numba.int64,) else None)
    lower_builtin(negated, numba.int64)(lambda context, builder, call, values: builder.neg(values[0]))
    assert numba.njit(lambda x: negated(x))(3) == -3


def test_numba_still_gives_the_address_of_a_kernel():
    kernel = numba.njit("i8(i8)", no_cfunc_wrapper=False)(increment)
    address = numba_internals.compiled_address(kernel, (numba.int64,))
    assert ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64)(address)(41) == 42


def test_numba_still_compiles_without_reference_counts():
    with pytest.raises(Exception, match="NRT"):
        numba.njit(**numba_internals.NO_REFERENCE_COUNTS)(lambda n: np.empty(n).size)(3)


def test_numba_still_has_the_classes_of_its_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    numba_internals.cache_class()(increment)  # In use a failure here is silent, and every process compiles.
    hits = []
    for _ in range(2):
        kernel = numba.njit(increment)
        numba_internals.add_cache(kernel, increment)
        assert kernel(1) == 2
        hits.append(kernel.stats.cache_hits.total())
    assert hits == [0, 1]


def test_no_other_module_reaches_into_numba():
    package = Path(numba_internals.__file__).parents[2]
    private = re.compile(r"numba\.core|\b_nrt\b|CompileResultWAP")
    assert [path.name for path in package.rglob("*.py") if private.search(path.read_text())] == ["numba_internals.py"]
