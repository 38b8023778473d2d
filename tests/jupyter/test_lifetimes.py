"""Interrupts, pauses and closing leave a usable process and nothing else behind."""

import gc
import itertools
import random
import sys
import threading
import weakref
from unittest.mock import Mock

import pytest
from support.fake_view import blobs
from support.waiting import until, widget_threads

from embedding_widget import EmbeddingWidget
from embedding_widget._exploration.exploration import Exploration
from embedding_widget._jupyter import presence


def interrupted(act, moment):
    """Raise KeyboardInterrupt at the nth place where Python would: as a function begins, or one in C returns.

    Returns the error, whose traceback a notebook would keep, or else how many such places there were.
    """
    places = itertools.count()

    def profile(_frame, event, _argument):
        if event in ("call", "c_return") and next(places) == moment:
            raise KeyboardInterrupt

    try:
        sys.setprofile(profile)
        act()
        sys.setprofile(None)
    except KeyboardInterrupt as error:
        return error
    finally:
        sys.setprofile(None)
    return next(places)


def moments(act, count):
    act()
    total = interrupted(act, -1)
    return random.Random(0).sample(range(total), min(count, total))


def from_another_thread(act):
    """A lock that the interrupted thread still holds is in the way of every other."""
    thread = threading.Thread(target=act, daemon=True)
    thread.start()
    thread.join(60)
    assert not thread.is_alive()


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("name", ["wait", "cluster", "select"])
def test_an_interrupt_anywhere_leaves_a_map_that_moves_by_itself(make, name):
    w, heard, rows = make(blobs(30), method="pca", color="kind").wait(), [], itertools.cycle([[1], [2]])
    w.observe(lambda change: heard.append(change.new), "status")
    resolutions = itertools.cycle([1, 2])
    act = {
        "wait": lambda: (w.restart(), w.wait()),
        "cluster": lambda: (setattr(w, "resolution", next(resolutions)), w.cluster()),
        "select": lambda: setattr(w, "selection", next(rows)),
    }[name]
    for moment in moments(act, 120):
        kept = interrupted(act, moment)
        until(lambda: w.status == "converged")
        from_another_thread(w.restart)
        until(lambda: w.comm.traits["_run"]["status"] == heard[-1] == w.status == "converged")
        from_another_thread(lambda: w.comm.tell({"type": "here", "view": "tab"}))
        del kept
    assert w.cluster()["size"].sum() == 30


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_an_interrupt_as_the_constructor_begins_the_run_leaves_none_going(monkeypatch):
    begun, begin = [], Exploration.begin
    for moment in range(0, 400, 7):

        def begin_and_interrupt(exploration, moment=moment):
            begun.append(exploration)
            interrupted(lambda: begin(exploration), moment)
            raise KeyboardInterrupt

        monkeypatch.setattr(Exploration, "begin", begin_and_interrupt)
        with pytest.raises(KeyboardInterrupt):
            EmbeddingWidget(blobs(30), method="pca")
    assert {each.state.level.run.report.status for each in begun} == {"closed"}
    until(lambda: not widget_threads())


def test_a_pause_by_an_observer_ends_the_wait_unless_it_resumes(make):
    w = make(autostart=False)

    def pause(change):
        if change.new == "preparing":
            w.pause()

    w.observe(pause, "status")
    assert w.wait(timeout=120).status == "paused"
    w.unobserve(pause, "status")
    once = iter([True])
    w.observe(lambda change: next(once, False) and (w.pause(), w.resume()), "status")
    assert w.wait(timeout=120).status == "converged"


def test_closing_a_widget_closes_its_comparisons_and_frees_them_all(frame):
    w = EmbeddingWidget(frame).wait()
    level = w._exploration.state.level
    lists = weakref.ref(level.measured.dataset.known(level.settings, 1).indices)
    remains = [weakref.ref(each) for each in (w.compare(perplexity=[5, 9]), w.compare(split="kind"))]
    w.close()

    def freed(references):
        gc.collect()
        return not any(each() is not None for each in references)

    until(lambda: freed([lists, *remains]))
    assert w.embedding.shape == (150, 2)
    remains = [weakref.ref(w), weakref.ref(level.scope)]
    del w, level
    until(lambda: freed(remains))


def test_a_comparison_that_no_view_shows_costs_nothing_and_catches_up_when_one_does(make):
    w = make(method="pca").wait()
    linked = w.compare(split="kind")
    until(lambda: not widget_threads())
    sent = len(linked.comm.updates)
    w.selection = [0]
    until(lambda: not widget_threads())
    assert len(linked.comm.updates) == sent
    linked.comm.tell({"type": "attach", "view": "tab"})
    assert linked.comm.traits["_selection"] == w.comm.traits["_selection"]


def test_a_kernel_whose_shell_does_not_know_its_request_gets_a_widget(make, monkeypatch):
    """That of xeus-python is such a shell."""
    shell = Mock(spec=["kernel", "events", "display_formatter"])
    monkeypatch.setattr(presence, "get_ipython", lambda: shell)
    assert make(method="pca").wait().status == "converged"
