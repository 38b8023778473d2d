import os
import subprocess
import sys

import numpy as np
import pytest

from embedding_widget._numeric.jit import numba_internals
from embedding_widget._numeric.jit.compiler import compiling, kernel
from embedding_widget._numeric.jit.hashing import below, mix
from embedding_widget._numeric.jit.simd import WIDTH, exp2, first, load, log2, maximum, store, total

HELPER = """
from embedding_widget._numeric.jit.compiler import inline
OFFSET = {offset}
@inline
def scale(x):
    return {factor} * x
"""
USER = """
from embedding_widget._numeric.jit.compiler import kernel
from helper import OFFSET, scale
@kernel
def answer(x):
    return scale(x) + OFFSET
print(answer(10), sum(answer.stats.cache_hits.values()))
"""


def run_user(folder, factor, offset=0, **environment):
    (folder / "helper.py").write_text(HELPER.format(factor=factor, offset=offset))
    if not (folder / "user.py").exists():
        (folder / "user.py").write_text(USER)
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"} | environment
    return subprocess.check_output([sys.executable, "-B", folder / "user.py"], env=environment, text=True).split()


def test_the_cache_serves_until_a_helper_in_another_file_changes(tmp_path):
    assert run_user(tmp_path, factor=2) == ["20", "0"]
    assert run_user(tmp_path, factor=2) == ["20", "1"]
    assert run_user(tmp_path, factor=3) == ["30", "0"]


def load_kernel(folder, factor):
    """The answer of a kernel that is defined anew, as in a new process, and whether it came from the cache."""
    path, source = folder / "module.py", f"def times(x):\n    return {factor} * x\n"
    if not path.exists() or path.read_text() != source:
        path.write_text(source)
    names = {"__name__": __name__}
    exec(compile(source, str(path), "exec"), names)
    times = kernel(names["times"])
    return times(10), bool(times.stats.cache_hits)


@pytest.fixture
def cache_beside_source(monkeypatch):
    monkeypatch.setattr("numba.core.config.CACHE_DIR", "")


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
@pytest.mark.parametrize("kept", [0, 40])
def test_a_damaged_cache_file_means_one_compile(tmp_path, cache_beside_source, pattern, kept):
    load_kernel(tmp_path, 2)
    (file,) = tmp_path.rglob(pattern)
    file.write_bytes(file.read_bytes()[:kept])
    assert load_kernel(tmp_path, 2) == (20, False)
    assert load_kernel(tmp_path, 2) == (20, True)


def test_old_machine_code_under_a_new_index_is_not_run(tmp_path, cache_beside_source):
    load_kernel(tmp_path, 2)
    (file,) = tmp_path.rglob("*.nbc")
    old = file.read_bytes()
    assert load_kernel(tmp_path, 30) == (300, False)
    file.write_bytes(old)  # as if writing the data had failed
    assert load_kernel(tmp_path, 30) == (300, False)


def test_kernels_run_when_numba_has_other_cache_classes(monkeypatch):
    monkeypatch.delattr("numba.core.caching.IndexDataCacheFile")
    numba_internals.cache_class.cache_clear()
    assert kernel(lambda x: x + 1)(1) == 2


def test_a_disabled_compiler_is_named():
    script = "import numpy, embedding_widget; embedding_widget.UMAP().fit(numpy.eye(30))"
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    ended = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    assert "UserError: NUMBA_DISABLE_JIT is set" in ended.stderr


def test_kernels_run_with_nowhere_to_cache(tmp_path):
    blocked = tmp_path / "__pycache__"
    blocked.touch()  # a file where a folder is needed stops root too
    assert run_user(tmp_path, factor=2, HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == ["20", "0"]
    assert not list(tmp_path.rglob("*.nbi"))


@kernel("f4[::1], f4[:, ::1]")
def lane_functions(values, results):
    for at in range(0, len(values), WIDTH):
        some = load(values, at)
        store(results[0], at, exp2(some))
        store(results[1], at, log2(some * some + 1e-3))
        store(results[2], at, maximum(2 - some, 0) / 4)
        results[3, at] = total(first(some, 5))


def test_compiling_reports_progress_once_and_lanes_match_numpy():
    assert [progress.label for progress in compiling(lane_functions)] == ["Compiling"]
    assert list(compiling(lane_functions)) == []

    values = np.linspace(-50, 50, 4096, dtype=np.float32)
    results = np.zeros((4, len(values)), np.float32)
    lane_functions(values, results)
    assert len(lane_functions.signatures) == 1
    np.testing.assert_allclose(results[0], np.exp2(values), rtol=4e-6)
    np.testing.assert_allclose(results[1], np.log2(values**2 + 1e-3), atol=2e-5)
    np.testing.assert_array_equal(results[2], np.maximum(2 - values, 0) / 4)
    np.testing.assert_allclose(results[3, ::WIDTH], values.reshape(-1, WIDTH)[:, :5].sum(axis=1), atol=1e-4)


@kernel
def draw(seed, numbers, counts):
    for i in range(len(numbers)):
        numbers[i] = below(mix(seed, i), 2**24) / 2**24
        counts[below(mix(seed, i), len(counts))] += 1


def test_hashes_are_uniform_and_unrelated_across_seeds_and_steps():
    numbers, counts = np.empty((2, 70_000), np.float32), np.zeros(7, np.int64)
    draw(0, numbers[0], counts)
    draw(1, numbers[1], counts)
    assert 0 <= numbers.min() < numbers.max() < 1
    np.testing.assert_allclose(counts, 20_000, rtol=0.03)
    correlations = np.corrcoef([numbers[0, 1:], numbers[0, :-1], numbers[1, 1:], numbers[1, :-1]])
    np.testing.assert_allclose(correlations, np.eye(4), atol=0.02)


PAIR = """
from embedding_widget._numeric.jit.compiler import leaf
@leaf("i8")
def double(x):
    return 2 * x
@leaf("i8")
def triple(x):
    return 3 * x
"""
SHARING = """
import sys
from embedding_widget._numeric.jit import workshop
from embedding_widget._numeric.jit.compiler import compiling, signatures_of
from pair import double, triple
workshop.thread_count = lambda _: 2
if sys.argv[1] == "helped":
    assert workshop.order(signatures_of(triple))[0].wait(80)
else:
    sys.executable = sys.argv[1]
list(compiling(double, triple))
print(double(5), triple(5), triple.stats.cache_hits.total())
"""


@pytest.mark.parametrize(("how", "from_cache"), [("helped", "1"), ("no such interpreter", "0")])
def test_another_process_compiles_into_the_cache_and_is_not_missed_if_it_fails(tmp_path, how, from_cache):
    (tmp_path / "pair.py").write_text(PAIR)
    (tmp_path / "sharing.py").write_text(SHARING)
    ended = subprocess.run([sys.executable, tmp_path / "sharing.py", how], capture_output=True, text=True)
    assert (ended.stdout.split(), ended.stderr) == (["10", "15", from_cache], "")
