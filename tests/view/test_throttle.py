import numpy as np

from embedding_widget._view.throttle import BLIND_BYTES, SILENCE_SECONDS, Throttle

FRAME = 280_000


def stream(throttle, seconds, *, cell_running=False, report=None):
    """When frames go out, on a simulated clock. `report` maps the time and those moments to a lag in ms."""
    sent = []
    for tick in range(seconds * 40):
        now = tick / 40
        if report and tick % 40 == 39:
            throttle.heard(report(now, sent))
        if throttle.allows(now, cell_running=cell_running):
            throttle.sent(now, FRAME)
            sent.append(now)
    return np.array(sent)


def test_a_quick_client_gets_every_frame():
    sent = stream(Throttle(), 10, report=lambda now, sent: 5)
    assert (sent >= 5).sum() == 5 * 40


def test_a_slow_client_drops_frames_and_catches_up():
    def lag(now, sent, bytes_per_second=1e6):
        free = 0.0
        for moment in sent:
            free = max(free, moment) + FRAME / bytes_per_second
        return max(free - sent[-1] - FRAME / bytes_per_second, 0) * 1000

    sent = stream(Throttle(), 90, report=lag)
    assert max(lag(None, list(sent[sent <= now])) for now in range(30, 90)) < 1500
    assert (sent > 30).sum() > 60


def test_frames_stop_when_nobody_reports_and_no_cell_runs():
    throttle = Throttle()
    assert stream(throttle, 20).max() <= SILENCE_SECONDS
    throttle.heard()
    assert throttle.allows(20, cell_running=False)


def test_frames_go_on_unconfirmed_while_a_cell_runs_but_not_for_ever():
    sent = stream(Throttle(), 300, cell_running=True)
    assert sent.max() > 20
    assert len(sent) * FRAME <= BLIND_BYTES + FRAME
