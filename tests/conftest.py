from functools import partial

import pytest

import embedding_widget


@pytest.fixture
def frame():
    # The stand-in view needs the `comm` package, which the environment that imitates Colab lacks.
    from support.fake_view import blobs

    return blobs()


@pytest.fixture
def make(frame, monkeypatch, caplog):
    """Makes widgets whose `comm` is a FakeView, and closes them. A fault on a background thread fails the test."""
    from support.fake_view import FakeView

    monkeypatch.setattr("comm.create_comm", FakeView)
    made = []

    def make(data=frame, **arguments):
        widget = embedding_widget.EmbeddingWidget(data, **arguments)
        made.append((widget, widget.comm))
        return widget

    yield make
    for widget, view in made:
        widget.close()
        assert not view.faults
    assert not [record for record in caplog.get_records("call") if record.getMessage().startswith("The widget's")]


@pytest.fixture
def plain(make):
    """Like `make`, for tests that check the widget against the table's own numbers, or against its plain columns."""
    return partial(make, prepare=None, missing="drop", color=None)
