"""The declared protocol: its checks, its numbered updates, and gestures as steps of Undo."""

import pytest

from embedding_widget._view import protocol
from embedding_widget._view.messages import mismatch

FIRST, SECOND = bytes([1]) + bytes(18), bytes([2]) + bytes(18)


@pytest.mark.parametrize(
    ("kind", "fields", "cause"),
    [
        ("back", {}, "back lacks levels"),
        ("back", {"levels": True}, "back.levels cannot be True"),
        ("undo", {"twice": 1}, "undo has no field twice"),
        ("select", {"base64": "", "how": "xor"}, "select.how cannot be 'xor'"),
        ("camera", {"camera": {"map": 1, "x": 0, "y": "0", "zoom": 1}}, "camera.camera.y cannot be '0'"),
        ("adopt", {"index": 0}, "unknown message"),
    ],
)
def test_a_request_that_breaks_its_declaration_is_refused_with_the_place(make, kind, fields, cause):
    with pytest.raises(LookupError, match=cause):
        make(autostart=False).comm.ask(kind, **fields)


def test_a_payload_that_strays_from_its_declaration_is_found(make):
    scene = make(autostart=False).comm.traits["_scene"]
    assert mismatch(scene, protocol.Scene, "scene") is None
    assert mismatch(scene | {"groups": [{"name": "a"}]}, protocol.Scene, "scene") == "scene.groups[] lacks count"


def test_a_change_arrives_in_one_update_and_a_poll_brings_all_that_was_missed(make):
    w = make(color="kind").wait()
    view, had = w.comm, w.comm.traits["_revision"][1]
    view.updates.clear()
    view.set(method="pca")
    assert {"method", "_run", "_revision"} <= view.updates[0].keys()
    w.wait().selection = [0]
    revisions = [update["_revision"] for update in view.updates]
    assert revisions == [[revision, revision + 1] for revision in range(had, had + len(revisions))]
    missed = {name: view.traits[name] for update in view.updates for name in update}
    view.ask("poll", view="tab", since=had)
    assert view.updates[-1].keys() == missed.keys() >= {"_frame", "_selection"}
    assert "_colors" not in missed
    assert (view.updates[-1]["_revision"][0], view.updates[-1]["_selection"]) == (had, FIRST)


def test_one_gesture_is_one_step_and_one_that_is_taken_back_is_none(make):
    w = make(autostart=False)
    view = w.comm
    for text in ("r1", "r12", "birch"):
        view.ask("search", text=text, gesture="typing")
    view.ask("undo")
    assert (w.selection, view.traits["_scene"]["history"]) == ([], {"undo": None, "redo": "the selection"})

    for bits in (FIRST, SECOND):
        view.lasso(bits, gesture="double click")
    view.ask("cancel_gesture", gesture="double click")
    for text in ("ced", "cedx"):
        view.ask("search", text=text, gesture="typo")
    assert (w.selection, view.traits["_scene"]["history"]) == ([], {"undo": None, "redo": "the selection"})
    view.ask("redo")
    assert len(w.selection) == 50

    view.lasso(FIRST, gesture="click")
    w.name_selection("first")
    view.ask("cancel_gesture", gesture="click")
    assert (w.selection, w.groups) == ([0], {"first": [0]})
