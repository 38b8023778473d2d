import threading
from dataclasses import replace

import numpy as np
import pytest
from support.waiting import until, widget_threads

from embedding_widget._methods.settings import Settings
from embedding_widget._numeric.work import Progress
from embedding_widget._runner import runner as runner_module
from embedding_widget._runner.runner import Runner
from embedding_widget._runner.trace import MAX_POINTS, Trace


class Counter:
    """A solver whose position is its iteration. A step waits at `gate`, so a test decides what overlaps it."""

    run_length = 100
    notices = ()

    def __init__(self):
        self.gate, self.stepping = threading.Event(), threading.Event()
        self.gate.set()
        self.perplexities, self.fail_at = [], None
        self.restart()

    def restart(self):
        self.iteration, self.end, self.pictured = 0, self.run_length, False

    converged = property(lambda self: self.iteration >= self.end)
    progress = property(lambda self: None if self.pictured else Progress("Starting", 0.0))

    def step(self):
        self.stepping.set()
        self.gate.wait()
        if self.iteration == self.fail_at:
            raise MemoryError("no room")
        self.iteration += self.pictured
        self.pictured = True

    def positions(self):
        return np.full((3, 2), self.iteration, np.float32) if self.pictured else None

    def loss(self):
        return 1 / self.iteration if self.iteration else None

    def update(self, settings):
        self.perplexities.append(settings.perplexity)
        self.end = max(self.end, self.iteration + 20)


@pytest.fixture
def solver():
    return Counter()


@pytest.fixture
def runner(solver):
    runner = Runner(solver, Settings())
    yield runner
    solver.gate.set()
    runner.close()


def test_runs_to_the_end_and_leaves_no_thread(runner):
    runner.resume()
    until(runner.finished)
    snapshot = runner.state.snapshot
    assert (runner.state.status, snapshot.iteration, snapshot.positions[0, 0]) == ("converged", 100, 100)
    assert snapshot.trace.points == tuple((i, 1 / i) for i in [1, *range(10, 101, 10)])
    until(lambda: not widget_threads())


def test_a_run_that_is_not_playing_stops_at_its_first_picture(runner):
    runner.start(playing=False)
    assert runner.current(None).positions[0, 0] == 0
    until(lambda: not widget_threads())
    assert (runner.state.status, runner.state.snapshot.iteration) == ("paused", 0)


def test_step_is_exact_and_leaves_no_mark_on_the_history(runner):
    runner.step(7)
    assert (runner.state.status, runner.state.snapshot.iteration) == ("paused", 7)
    assert runner.state.snapshot.trace.loss == 1 / 7
    runner.step(1000)
    assert runner.state.status == "converged"
    assert 7 not in dict(runner.state.snapshot.trace.points)


def test_the_last_of_a_burst_wins(runner, solver):
    solver.gate.clear()
    runner.resume()
    solver.stepping.wait()
    for perplexity in range(5, 51):
        runner.update(Settings(perplexity=perplexity))
    solver.gate.set()
    until(runner.finished)
    assert solver.perplexities == [50]


def test_a_change_is_never_mistaken_for_convergence(runner, solver):
    runner.resume()
    until(runner.finished)
    solver.gate.clear()
    runner.update(Settings(perplexity=50.0))
    assert runner.state.status == "running"
    assert not runner.finished()
    solver.gate.set()
    until(runner.finished)
    assert runner.state.snapshot.trace.marks == ((100, "perplexity 50"),)


def test_pause_and_close_do_not_wait_for_a_long_preparing_step(runner, solver):
    solver.gate.clear()
    runner.resume()
    solver.stepping.wait()
    runner.pause()
    assert runner.state.status == "paused"
    runner.close()
    assert runner.state.status == "closed"
    with pytest.raises(RuntimeError, match="closed"):
        runner.resume()


def test_an_error_is_raised_to_whoever_waits_and_a_restart_clears_it(runner, solver):
    solver.fail_at = 30
    runner.resume()
    runner.wait(60)
    assert runner.state.status == "failed"
    with pytest.raises(MemoryError, match="no room"):
        runner.finished()
    solver.fail_at = None
    runner.restart()
    until(runner.finished)
    assert runner.state.snapshot.trace.points[0] == (1, 1.0)


def test_pacing_holds_a_run_back_only_while_it_is_wanted(solver, monkeypatch):
    monkeypatch.setattr(runner_module, "PACED_RUN_SECONDS", 1e6)
    paced, asked = True, threading.Event()
    runner = Runner(solver, Settings(), paced=lambda: asked.set() or paced)
    runner.resume()
    asked.wait()
    assert solver.iteration <= 6
    paced = False
    runner.resume()
    until(runner.finished)


def test_each_method_keeps_its_own_trace(runner):
    runner.step(12)
    runner.update(Settings(method="umap"))
    assert runner.current(None).trace.points[:1] != ((1, 1.0),)
    runner.update(replace(Settings(), method="tsne"))
    assert runner.current(None).trace.points[:2] == ((1, 1.0), (10, 0.1))


def test_one_drag_leaves_one_mark_and_a_trace_stays_bounded():
    trace = Trace()
    for iteration in range(100, 200, 10):
        trace = trace.with_change(iteration, "perplexity", iteration / 4)
    assert trace.with_change(500, "perplexity", 5.0).marks == ((190, "perplexity 47.5"), (500, "perplexity 5"))
    for iteration in range(3 * MAX_POINTS):
        trace = trace.with_loss(iteration, 1.0)
    assert len(trace.points) <= MAX_POINTS
    assert (trace.points[0][0], trace.points[-1][0]) == (0, 3 * MAX_POINTS - 1)
