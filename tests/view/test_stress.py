"""Any order of controls, traits and messages, well formed or not, must leave a widget that settles."""

import base64
import contextlib
import logging
import threading
import warnings

import comm
import numpy as np
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule
from support.fake_view import FakeView, blobs
from support.state_machines import run_machine
from support.waiting import until, widget_threads
from traitlets import TraitError

from embedding_widget import EmbeddingWidget
from embedding_widget._view.messages import REQUESTS

N = 60
PARAMETERS = {
    "method": st.sampled_from(["tsne", "umap", "pca"]),
    "perplexity": st.floats(1, 200),
    "exaggeration": st.floats(0.1, 100),
    "n_neighbors": st.integers(2, 100),
    "min_dist": st.floats(0, 1),
    "metric": st.sampled_from(["euclidean", "cosine", "correlation", "manhattan"]),
    "standardize": st.booleans(),
    "resolution": st.floats(0.01, 20),
    "prepare": st.sampled_from([None, "auto", "table"]),
}
APPEARANCE = {
    "color": st.sampled_from([None, "kind", "a", "map_fidelity", "map_group", "map_cluster"]),
    "point_size": st.none() | st.floats(1, 9),
    "opacity": st.none() | st.floats(0.1, 1),
    "height": st.integers(200, 900),
}
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2),
    max_leaves=3,
)
NAMES = st.sampled_from(["one", "two", "", "<i>"])
FIELDS = {
    "view": NAMES,
    "gesture": st.none() | NAMES,
    "lag": st.floats(0, 900),
    "row": st.integers(-1, N),
    "query": NAMES,
    "key": st.none() | st.just("'a'"),
    "text": st.sampled_from(["ash", "r1", "(", ""]),
    "levels": st.integers(0, 2),
    "name": NAMES,
    "old": NAMES,
    "new": NAMES,
    "merge": st.booleans(),
    "used": st.booleans(),
    "descending": st.booleans(),
    "versus": st.none() | NAMES,
    "sort": st.none() | st.just("'a'"),
    "start": st.integers(0, N),
    "label": NAMES | st.just("ash"),
    "color": st.sampled_from(["#102030", "nonsense"]),
    "count": st.integers(0, N),
    "value": st.integers(0, 9),
    "base64": st.none() | st.binary(min_size=7, max_size=9).map(lambda bits: base64.b64encode(bits).decode()),
    "how": st.sampled_from(["replace", "add", "subtract"]),
}


def one_of(table):
    return st.one_of([st.tuples(st.just(name), values) for name, values in table.items()])


@st.composite
def messages(draw):
    kind = draw(st.sampled_from(sorted(REQUESTS)))
    declared = REQUESTS[kind].fields
    fields = {
        name: draw((FIELDS[name] if name in FIELDS else st.from_type(its)) | JUNK) for name, its in declared.items()
    }
    return {"type": kind, **fields, **draw(st.fixed_dictionaries({}, optional={"id": st.just("1") | JUNK}))}


class Session(RuleBasedStateMachine):
    file = None

    def __init__(self):
        super().__init__()
        self.w = EmbeddingWidget(blobs(N))
        self.view = self.w.comm

    @rule(change=one_of(PARAMETERS | APPEARANCE))
    def set_from_python(self, change):
        setattr(self.w, *change)

    @rule(change=one_of(PARAMETERS), meanwhile=one_of(PARAMETERS))
    def set_from_both_sides(self, change, meanwhile):
        handler = threading.Thread(target=self.view.set, kwargs=dict([change]))
        handler.start()
        setattr(self.w, *meanwhile)
        handler.join()

    @rule(
        name=st.sampled_from([*PARAMETERS, *APPEARANCE, "selection", "groups", "features", "coordinates"]), value=JUNK
    )
    def set_junk_from_python(self, name, value):
        with contextlib.suppress(TraitError):
            setattr(self.w, name, value)

    @rule(name=st.sampled_from([*PARAMETERS, "height", "_selection", "_paced", "_frame", "_run", "?"]), value=JUNK)
    def set_junk_from_the_view(self, name, value):
        self.view.set(**{name: value})
        self.view.update(**{name: value})

    @rule(bits=st.binary(min_size=7, max_size=9))
    def brush(self, bits):
        self.view.lasso(bits)

    @rule(rows=st.lists(st.integers(0, N - 1), min_size=2, max_size=40))
    def select(self, rows):
        self.w.selection = rows

    @rule(message=messages() | JUNK)
    def tell(self, message):
        self.view.tell(message)

    @rule(name=st.sampled_from(["pause", "resume", "step", "restart", "wait", "to_frame"]))
    def control(self, name):
        getattr(self.w, name)()

    @rule(name=st.sampled_from(["drill_down", "back", "explain", "fidelity"]))
    def explore(self, name):
        with contextlib.suppress(ValueError), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The selection has .* off it")  # A random selection often has.
            getattr(self.w, name)()

    @rule()
    def save_and_restore(self):
        self.w.save(self.file)
        self.w.restore(self.file)

    @invariant()
    def has_not_failed(self):
        assert self.w.status != "failed", self.view.traits["_run"]["error"]
        assert not self.view.faults

    def teardown(self):
        w, level = self.w, self.w._exploration.state.level
        try:
            embedding = w.wait(timeout=120).embedding
            assert np.isfinite(embedding[level.rows.positions]).all()
            assert all(getattr(w, name) == value for name, value in level.run._recorder._values.items())
            assert np.flatnonzero(w.to_frame().map_selected).tolist() == w.selection
            np.testing.assert_array_equal(self.view.positions, embedding)
        finally:
            w.close()
        until(lambda: not widget_threads())


def test_the_widget_settles_after_anything(monkeypatch, tmp_path, caplog):
    monkeypatch.setattr(comm, "create_comm", FakeView)
    monkeypatch.setattr(Session, "file", tmp_path / "work.npz")
    run_machine(Session, examples=40)
    assert not [record.getMessage() for record in caplog.records if record.levelno >= logging.WARNING]
