import threading

import numpy as np
import pytest
from support.waiting import until, widget_threads

from embedding_widget._exploration.runtime import run as run_module
from embedding_widget._exploration.runtime.run import Run
from embedding_widget._methods.settings import Settings
from embedding_widget._methods.trace import MAX_POINTS, Trace
from embedding_widget._numeric.work import Progress


class Counter:
    """A solver whose position is its iteration. A step waits at `gate`, so a test decides what overlaps it."""

    run_length = 100
    notices = ()
    scrubbed = False
    explained_variance = None
    bookmark = dict

    def __init__(self):
        self.gate, self.stepping = threading.Event(), threading.Event()
        self.gate.set()
        self.perplexities, self.fail_at = [], None
        self.iteration, self.end, self.pictured = 0, self.run_length, False

    converged = property(lambda self: self.iteration >= self.end)
    samples = property(lambda self: [(i, 1 / i) for i in [self.iteration] if i == 1 or (i and i % 10 == 0)])
    progress = property(lambda self: None if self.pictured else Progress("Starting", 0.0))

    def release(self):
        pass

    def step(self, most):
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
def run(solver):
    run = Run(solver, Settings())
    yield run
    solver.gate.set()
    run.close()


def test_runs_to_the_end_and_leaves_no_thread(run):
    run.order(Settings(), playing=True)
    until(run.finished)
    snapshot = run.report.snapshot
    assert (run.report.status, snapshot.iteration, snapshot.positions[0, 0]) == ("converged", 100, 100)
    assert snapshot.trace.points == tuple((i, 1 / i) for i in [1, *range(10, 101, 10)])
    until(lambda: not widget_threads())


def test_a_run_that_is_not_playing_stops_at_its_first_picture(run):
    run.order(Settings(), playing=False)
    assert run.current(None).positions[0, 0] == 0
    until(lambda: not widget_threads())
    assert (run.report.status, run.report.snapshot.iteration) == ("paused", 0)


def test_step_is_exact_and_leaves_no_mark_on_the_history(run):
    run.step(7)
    assert (run.report.status, run.report.snapshot.iteration) == ("paused", 7)
    assert run.report.snapshot.trace.loss == 1 / 7
    run.step(1000)
    assert run.report.status == "converged"
    assert 7 not in dict(run.report.snapshot.trace.points)


def test_the_last_of_a_burst_wins(run, solver):
    solver.gate.clear()
    run.order(Settings(), playing=True)
    solver.stepping.wait()
    for perplexity in range(5, 51):
        run.order(Settings(perplexity=perplexity), playing=True)
    solver.gate.set()
    until(run.finished)
    assert solver.perplexities == [50]


def test_a_change_is_never_mistaken_for_convergence(run, solver):
    run.order(Settings(), playing=True)
    until(run.finished)
    solver.gate.clear()
    run.order(Settings(perplexity=50.0), playing=True)
    assert run.report.status == "running"
    assert not run.finished()
    solver.gate.set()
    until(run.finished)
    assert run.report.snapshot.trace.marks == ((100, "perplexity 50"),)


def test_pause_and_close_do_not_wait_for_a_long_preparing_step(run, solver):
    solver.gate.clear()
    run.order(Settings(), playing=True)
    solver.stepping.wait()
    run.halt()
    run.hold_still()
    assert run.report.status == "paused"
    run.close()
    assert run.report.status == "closed"
    with pytest.raises(RuntimeError, match="closed"):
        run.finished()


def test_an_error_is_raised_to_whoever_waits_and_a_change_clears_it(run, solver):
    solver.fail_at = 30
    run.order(Settings(), playing=True)
    run.wait(60)
    assert run.report.status == "failed"
    with pytest.raises(MemoryError, match="no room"):
        run.finished()
    solver.fail_at = None
    run.order(Settings(perplexity=5), playing=True)
    until(run.finished)
    assert run.report.snapshot.trace.points[0] == (1, 1.0)


def test_pacing_holds_a_run_back_only_while_it_is_wanted(solver, monkeypatch):
    monkeypatch.setattr(run_module, "PACED_RUN_SECONDS", 1e6)
    paced, asked = True, threading.Event()
    run = Run(solver, Settings(), paced=lambda: asked.set() or paced)
    run.order(Settings(), playing=True)
    asked.wait()
    assert solver.iteration <= 6
    paced = False
    run.order(Settings(), playing=True)
    until(run.finished)


def test_one_drag_leaves_one_mark_and_a_trace_stays_bounded():
    trace = Trace()
    for iteration in range(100, 200, 10):
        trace = trace.with_change(iteration, "perplexity", iteration / 4)
    assert trace.with_change(500, "perplexity", 5.0).marks == ((190, "perplexity 47.5"), (500, "perplexity 5"))
    for iteration in range(3 * MAX_POINTS):
        trace = trace.with_loss(iteration, 1.0)
    assert len(trace.points) <= MAX_POINTS
    assert (trace.points[0][0], trace.points[-1][0]) == (0, 3 * MAX_POINTS - 1)
