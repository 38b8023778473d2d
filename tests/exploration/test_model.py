"""Whatever is done to the selection, the groups and the levels, every way of reading them agrees with a plain model."""

import logging
from base64 import b64encode

import comm
import numpy as np
import pandas as pd
import pytest
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule
from support.fake_view import FakeView, blobs
from support.state_machines import run_machine

from embedding_widget import EmbeddingWidget

N = 40
GAPS = {0, 7, 8, 21, 39}
TABLE = blobs(N)
TABLE.iloc[sorted(GAPS), 1] = np.nan

ROWS = st.sets(st.integers(0, N - 1), max_size=N)
NAMES = st.sampled_from(["ducks", "geese", "<i>1</i>"])


def bits(rows):
    return sum(1 << row for row in rows).to_bytes((N + 7) // 8, "little")


class Model:
    """Sets and dicts, and nothing of the package."""

    def __init__(self):
        self.maps, self.selections = [set(range(N)) - GAPS], [set()]
        self.group_of = {}
        self.undos, self.redos, self.outer = [], [], []

    on_map = property(lambda self: self.maps[-1])
    selection = property(lambda self: self.selections[-1])

    @property
    def groups(self):
        return {
            name: sorted(row for row, its in self.group_of.items() if its == name) for name in self.group_of.values()
        }

    def swap(self, part, value):
        if part == "selection":
            before, self.selections[-1] = self.selections[-1], value
        else:
            before, self.group_of = self.group_of, value
        return part, before

    def edit(self, part, value):
        step = self.swap(part, value)
        if step[1] != value:
            self.undos, self.redos = [*self.undos, step], []

    def drill_down(self, rows):
        self.maps.append(rows)
        self.selections.append(set())
        self.outer.append((self.undos, self.redos))
        self.undos, self.redos = [], []

    def back(self):
        del self.maps[-1], self.selections[-1]
        undos, redos = ([step for step in steps if step[0] == "groups"] for steps in (self.undos, self.redos))
        self.undos, self.redos = self.outer.pop()
        if undos or redos:
            self.undos, self.redos = self.undos + undos, redos

    def forget_steps(self):
        self.undos, self.redos, self.outer = [], [], [([], []) for _ in self.outer]


class Session(RuleBasedStateMachine):
    file = None

    def __init__(self):
        super().__init__()
        self.model = Model()
        self.w, self.twin = (EmbeddingWidget(TABLE, method="pca", color="map_group", missing="drop") for _ in range(2))
        self.view, self.heard = self.w.comm, {"selection": [], "groups": {}}
        self.w.observe(lambda change: self.heard.update({change.name: change.new}), ["selection", "groups"])

    def expect(self, allowed, act, *arguments, **fields):
        """Does it if the model allows it, and else checks that it is refused."""
        if allowed:
            act(*arguments, **fields)
        else:
            with pytest.raises((ValueError, LookupError)):
                act(*arguments, **fields)
        return allowed

    @rule(rows=ROWS, form=st.sampled_from(["positions", "labels", "mask"]))
    def select(self, rows, form):
        positions = sorted(rows)
        forms = {"positions": positions, "labels": TABLE.index[positions], "mask": np.isin(np.arange(N), positions)}
        self.w.selection = forms[form]
        self.model.edit("selection", rows)

    @rule(row=st.integers(0, N - 1))
    def add_to_the_selection(self, row):
        self.w.selection += [row]
        self.model.edit("selection", self.model.selection | {row})

    @rule(rows=ROWS, how=st.sampled_from(["replace", "add", "subtract"]))
    def lasso(self, rows, how):
        """The view may still show a map that has been left, so the rows can be any."""
        picked, before = rows & self.model.on_map, self.model.selection
        after = {"replace": picked, "add": before | picked, "subtract": before - picked}[how]
        if self.expect(picked or not rows, self.view.ask, "select", base64=b64encode(bits(rows)).decode(), how=how):
            self.model.edit("selection", after)

    @rule(text=st.sampled_from(["birch", "cedar", "elm"]))
    def search(self, text):
        matches = set(np.flatnonzero(TABLE.kind == text).tolist())
        found, answer = matches & self.model.on_map, self.view.ask("search", text=text)
        assert (answer["count"], answer.get("off_map", 0)) == (len(found), len(matches - found))
        if found:
            self.model.edit("selection", found)

    @rule(name=NAMES, in_view=st.booleans())
    def name(self, name, in_view):
        rows = self.model.selection & self.model.on_map if in_view else self.model.selection
        act = (lambda: self.view.ask("name_selection", name=name)) if in_view else lambda: self.w.name_selection(name)
        if self.expect(rows, act):
            self.model.edit("groups", self.model.group_of | dict.fromkeys(rows, name))

    @rule(name=NAMES)
    def click_a_group(self, name):
        if self.expect(name in self.model.groups, self.view.ask, "select_group", name=name):
            self.model.edit("selection", set(self.model.groups[name]) & self.model.on_map)

    @rule(old=NAMES, new=NAMES, merge=st.booleans())
    def rename(self, old, new, merge):
        groups = self.model.groups
        allowed = old in groups and (merge or new == old or new not in groups)
        if self.expect(allowed, self.w.rename_group, old, new, merge=merge):
            self.model.edit("groups", {row: new if its == old else its for row, its in self.model.group_of.items()})

    @rule(name=NAMES)
    def remove(self, name):
        if self.expect(name in self.model.groups, self.view.ask, "remove_group", name=name):
            self.model.edit("groups", {row: its for row, its in self.model.group_of.items() if its != name})

    @rule(kind=st.sampled_from(["undo", "redo"]))
    def undo_or_redo(self, kind):
        self.view.ask(kind)
        source, target = (self.model.undos, self.model.redos)[:: 1 if kind == "undo" else -1]
        if source:
            target.append(self.model.swap(*source.pop()))

    @rule()
    def drill_down(self):
        rows = self.model.selection & self.model.on_map
        if self.expect(3 <= len(rows) < len(self.model.on_map), self.view.ask, "drill_down"):
            self.model.drill_down(rows)

    @rule(levels=st.integers(1, 2))
    def back(self, levels):
        if self.expect(levels < len(self.model.maps), self.view.ask, "back", levels=levels):
            for _ in range(levels):
                self.model.back()

    @precondition(lambda self: self.model.selection)
    @rule()
    def restore_itself(self):
        self.w.save(self.file)
        self.w.restore(self.file)
        self.model.forget_steps()

    @invariant()
    def python_agrees(self):
        self.agrees(self.w.wait())
        assert self.heard == {"selection": sorted(self.model.selection), "groups": self.model.groups}

    @invariant()
    def the_view_agrees(self):
        self.w.wait()
        model, traits = self.model, self.view.traits
        assert traits["_selection"] == bits(model.selection)
        assert set(np.flatnonzero(np.isfinite(self.view.positions[:, 0]))) == model.on_map
        assert traits["_scene"]["trail"] == list(map(len, model.maps))
        assert [bool(traits["_scene"]["history"][kind]) for kind in ("undo", "redo")] == [
            bool(steps) for steps in (model.undos, model.redos)
        ]
        counts = {each["name"]: (each["count"], each.get("off_map", 0)) for each in traits["_scene"]["groups"]}
        assert counts == {name: (len(rows), len(set(rows) - model.on_map)) for name, rows in model.groups.items()}
        codes, labels = np.frombuffer(traits["_colors"]["codes"], "<u2"), traits["_colors"]["labels"]
        assert {row: labels[code] for row, code in enumerate(codes) if code != 65535} == model.group_of
        page = self.view.ask("rows", sort=None, descending=False, start=0, count=N)
        assert [each["row"] for each in page["rows"]] == sorted(model.selection & model.on_map)
        assert (self.view.alerts, self.view.faults) == ([], [])

    @invariant()
    def a_saved_file_agrees(self):
        self.w.save(self.file)
        self.twin.restore(self.file)
        self.agrees(self.twin)
        for depth in reversed(range(len(self.model.maps) - 1)):
            self.twin.back()
            assert self.twin.selection == sorted(self.model.selections[depth])

    def agrees(self, w):
        selection, table = sorted(self.model.selection), w.to_frame()
        assert (w.selection, w.groups) == (selection, self.model.groups)
        pd.testing.assert_frame_equal(w.selected, TABLE.iloc[selection])
        assert np.flatnonzero(table.map_selected).tolist() == selection
        assert set(np.flatnonzero(table.map_x.notna())) == self.model.on_map
        labelled = table.map_group.dropna().to_dict() if self.model.group_of else dict(table.get("map_group", {}))
        assert labelled == {TABLE.index[row]: name for row, name in self.model.group_of.items()}

    def teardown(self):
        self.w.close()
        self.twin.close()


def test_every_reading_agrees_with_the_model(monkeypatch, tmp_path, caplog):
    monkeypatch.setattr(comm, "create_comm", FakeView)
    monkeypatch.setattr(Session, "file", tmp_path / "work.npz")
    run_machine(Session, examples=20)
    assert not [record.getMessage() for record in caplog.records if record.levelno >= logging.WARNING]
