import queue
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest

from embedding_widget._numeric.jit import thread_pool
from embedding_widget._numeric.jit.thread_pool import run_blocks, thread_count


@pytest.mark.parametrize("n_jobs", [1, 3, -1])
@pytest.mark.parametrize("n", [0, 1, 10, 95])
def test_the_blocks_are_the_same_for_any_threads(n, n_jobs):
    seen = []
    run_blocks(lambda start, stop, log: log.append((start, stop)), n, seen, block=10, n_jobs=n_jobs)
    assert sorted(seen) == [(start, min(start + 10, n)) for start in range(0, n, 10)]


def test_a_helpers_error_reaches_the_caller_and_the_pool_goes_on():
    caller, together = threading.current_thread(), threading.Barrier(2, timeout=60)

    def fail_in_helper(start, stop):
        together.wait()
        if threading.current_thread() is not caller:
            raise KeyError("in a helper")

    for _ in range(2):
        with pytest.raises(KeyError, match="in a helper"):
            run_blocks(fail_in_helper, 2, block=1, n_jobs=2)


def test_callers_share_the_pool_and_it_lets_go_of_their_arrays():
    def fill(start, stop, values):
        values[start:stop] += 1

    def call(_):
        values = np.zeros(1000)
        run_blocks(fill, 1000, values, block=7, n_jobs=3)
        return (values == 1).all(), weakref.ref(values)

    with ThreadPoolExecutor(4) as callers:
        assert all(filled and array() is None for filled, array in callers.map(call, range(40)))


def test_negative_n_jobs_count_back_from_all_cores():
    assert (thread_count(5), thread_count(-2), thread_count(-10_000)) == (5, max(1, thread_count(-1) - 1), 1)


@pytest.mark.parametrize(
    ("omp", "numba", "threads"),
    [("", "", 8), ("1", "", 1), ("", "3", 3), ("4,2", "6", 4), ("64", "0", 8), ("x", "", 8)],
)
def test_all_cores_means_those_that_the_environment_allows(omp, numba, threads, monkeypatch):
    monkeypatch.setattr(thread_pool, "_granted_cores", lambda: 8)
    monkeypatch.setenv("OMP_NUM_THREADS", omp)
    monkeypatch.setenv("NUMBA_NUM_THREADS", numba)
    assert (thread_count(-1), thread_count(5)) == (threads, 5)


def test_joblibs_workers_share_the_cores(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.delenv("NUMBA_NUM_THREADS", raising=False)
    counts = joblib.Parallel(2)(joblib.delayed(thread_count)(-1) for _ in range(2))
    assert counts == [max(1, joblib.cpu_count() // 2)] * 2


def test_a_helper_that_comes_late_does_not_stand_in_for_one_at_work():
    events, working, go_on = [], threading.Event(), threading.Event()

    def block(start, stop):
        working.set()
        go_on.wait(60)
        events.append("block done")

    class Departures(queue.SimpleQueue):
        def get(self):
            job.help()  # The leader has counted one helper by now.
            if self.empty():
                go_on.set()
            return super().get()

    job = thread_pool._Job(block, 1, 1, ())
    job._departures, helper = Departures(), threading.Thread(target=job.help)
    helper.start()
    working.wait(60)
    job.lead()
    events.append("returned")
    go_on.set()
    helper.join()
    assert events == ["block done", "returned"]
