import numpy as np
import pytest

from embedding_widget._numeric.jit import task_graph
from embedding_widget._numeric.jit.compiler import stage
from embedding_widget._numeric.jit.task_graph import TaskGraph, share, split


@stage
def mix(task, turn, sides):
    """Reads what other blocks wrote in the group before, so a task that starts early changes the result."""
    start, stop = share(task, sides.shape[1])
    for i in range(start, stop):
        sides[1 - task.mode, i] = (3 * sides[task.mode, i] + sides[task.mode, -1 - i] + turn) % 1009


@pytest.mark.parametrize(("threads", "helpers_come"), [(1, True), (6, True), (6, False)])
def test_groups_run_in_order_whoever_helps(threads, helpers_come, monkeypatch):
    late = []
    if not helpers_come:
        monkeypatch.setattr(task_graph, "invite", lambda job, _: late.append(job))
    expected = np.arange(5000)
    sides = np.stack([expected, expected])
    TaskGraph([split(mix, 7, mode=0), split(mix, 3, mode=1)], sides).run(sides, 300, threads)
    for job in late:
        job()
    for turn in np.repeat(range(300), 2):
        expected = (3 * expected + expected[::-1] + turn) % 1009
    np.testing.assert_array_equal(sides[0], expected)
