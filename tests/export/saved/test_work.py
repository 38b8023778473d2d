import errno
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from embedding_widget._export.saved.archive import read_archive
from embedding_widget._methods.graph.solver import GraphSolver
from embedding_widget._methods.pca import PCASolver
from embedding_widget.errors import UserError

SAMPLES = Path(__file__).parent


@pytest.fixture
def path(tmp_path):
    return tmp_path / "work.npz"


def rewrite(path, **changes):
    arrays = dict(np.load(path))
    header = json.loads(bytes(arrays["header"])) | changes.pop("header", {})
    np.savez(path, **arrays | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)} | changes)


@pytest.mark.parametrize("method", ["tsne", "umap", "pca"])
def test_restore_gives_the_same_work_without_computing(make, path, method, monkeypatch):
    w = make(method=method, perplexity=12, min_dist=0.3, random_state=5, selection=[1, 2]).wait()
    w.name_selection("pair")
    w.selection = [2, 8]
    w.save(path)

    again = make(autostart=False)
    assert again.embedding.any()
    with monkeypatch.context() as patch:
        for solver in (GraphSolver, PCASolver):
            patch.setattr(solver, "step", lambda *_: pytest.fail("recomputed"))
        again.restore(path)
        assert again.status == "converged"
        assert_array_equal(again.wait().embedding, w.embedding)
    assert (again.method, again.perplexity, again.min_dist) == (method, 12, 0.3)
    assert (again.selection, again.groups, again.loss) == ([2, 8], {"pair": [1, 2]}, w.loss)
    assert_array_equal(again.comm.positions, w.embedding)
    again.restart()
    assert_array_equal(again.wait().embedding, w.embedding)


def test_scrubbing_goes_on_from_the_restored_map(make, path):
    w = make(random_state=5, init="random").wait()
    w.save(path)
    again = make()
    again.restore(path)
    again.perplexity = 33
    assert again.wait().iteration > w.iteration
    assert np.corrcoef(again.embedding.ravel(), w.embedding.ravel())[0, 1] > 0.95


def test_an_unfinished_map_comes_back_paused_and_can_finish(make, path):
    w = make(autostart=False)
    w.step(100)
    w.save(path)
    again = make()
    again.restore(path)
    assert (again.status, again.iteration) == ("paused", 100)
    assert_array_equal(again.embedding, w.embedding)
    assert again.wait().loss == pytest.approx(w.wait().loss, rel=0.1)


def test_the_file_holds_no_pickle_and_no_data(make, frame, path):
    make().wait().save(path)
    for array in np.load(path, allow_pickle=False).values():
        assert not np.isin(frame.a.to_numpy(np.float32), array.astype(np.float32)).any()


def test_a_failed_save_keeps_the_earlier_file(make, path, monkeypatch):
    w = make().wait()
    w.save(path)
    earlier = path.read_bytes()

    def fill_the_disk(file, **arrays):
        file.write(b"half")
        raise OSError("no space left")

    monkeypatch.setattr(np, "savez_compressed", fill_the_disk)
    with pytest.raises(OSError, match="no space"):
        w.save(path)
    assert path.read_bytes() == earlier
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(
    ("change_data", "change_file", "cause"),
    [
        (lambda frame: frame.iloc[:100], None, "it has 150 rows, and this widget has 100"),
        (lambda frame: frame.iloc[::-1], None, "another order"),
        (lambda frame: frame.assign(a=frame.a + 0.01), None, "other values"),
        (lambda frame: frame.drop(columns="c"), None, "only one of them has 'c'"),
        (None, lambda path: path.write_bytes(path.read_bytes()[:900]), "truncated"),
        (None, lambda path: path.write_bytes(b""), "truncated"),
        (None, lambda path: np.savez(path, x=np.ones(3)), "not written by save"),
        (None, lambda path: rewrite(path, header={"version": 4}), "version 4, which is newer"),
        (None, lambda path: rewrite(path, positions_0=np.ones((3, 2))), "damaged .*positions"),
        (None, lambda path: rewrite(path, groups=np.array([{}])), "damaged"),
    ],
)
def test_a_file_that_does_not_fit_is_refused_with_the_cause(make, frame, path, change_data, change_file, cause):
    make(method="pca").wait().save(path)
    if change_file:
        change_file(path)
    w = make(change_data(frame) if change_data else frame, selection=[4], autostart=False)
    before = w.embedding
    with pytest.raises(ValueError, match=cause):
        w.restore(path)
    assert (w.method, w.status, w.selection) == ("tsne", "paused", [4])
    assert_array_equal(w.embedding, before)


def test_a_map_that_is_finished_after_a_restore_says_that_a_fresh_run_will_differ(make, path):
    w = make(autostart=False)
    w.step(100)
    w.save(path)
    w.restore(path)
    assert "a fresh run will differ" in w.wait().comm.ask("code")["code"]


def test_a_map_saved_after_a_change_of_distances_goes_all_the_way(make, frame, path):
    table = frame.assign(e=300 * frame.e)
    w, again = make(table).wait(), make(table, autostart=False)
    w.pause()
    w.standardize = True
    w.step(20)
    w.save(path)
    again.restore(path)
    assert again.wait().loss == pytest.approx(w.wait().loss, rel=0.05)
    assert again.iteration == pytest.approx(w.iteration, rel=0.15)


@pytest.mark.parametrize("prepare", [None, "auto"])
@pytest.mark.parametrize(("saved", "other"), [("target", None), (None, "target"), ("target", "half")])
def test_a_file_opens_whatever_the_constructors_colour(make, frame, path, saved, other, prepare):
    table = frame.assign(target=np.arange(150) % 4, half=np.arange(150) // 75)
    w = make(table, color=saved, method="pca", prepare=prepare).wait()
    w.save(path)
    again = make(table, color=other, autostart=False)
    again.restore(path)
    assert (again.color, again.features, again._colors) == (saved, w.features, w._colors)
    assert_array_equal(again.embedding, w.embedding)


def test_a_widget_takes_its_own_file_after_it_got_coordinates(plain, path):
    w = plain(method="pca").wait()
    before = w.embedding
    w.save(path)
    w.coordinates = ["a", "b"]
    w.restore(path)
    assert w.features == list("abcde")
    assert_array_equal(w.embedding, before)


def test_a_flipped_bit_is_refused_or_changes_nothing(make, frame, path):
    w = make(frame.iloc[:12], method="pca").wait()
    w.save(path)
    whole, (header, arrays) = path.read_bytes(), read_archive(path)
    directory = whole.index(b"PK\x01\x02")
    refused = 0
    for bit in [*range(8 * 160), *range(8 * directory, 8 * (directory + 60)), *range(-8 * 22, 0)]:
        damaged = bytearray(whole)
        damaged[bit // 8] ^= 1 << bit % 8
        path.write_bytes(damaged)
        try:
            found = read_archive(path)
        except UserError:
            refused += 1
            continue
        assert found[0] == header
        assert all(np.array_equal(array, arrays[name]) for name, array in found[1].items())
    assert refused > 1000


def test_the_error_of_a_read_only_folder_names_the_users_file(make, path, monkeypatch):
    def refuse(self, *_):
        raise PermissionError(errno.EACCES, "Permission denied", str(self))

    w = make(method="pca").wait()
    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", refuse)
        with pytest.raises(PermissionError) as caught:
            w.save(path)
    assert caught.value.filename == str(path)


def test_features_preparation_coordinates_and_clusters_come_back(make, frame, path):
    w = make(coordinates=frame[["a", "b"]].to_numpy(), prepare="table", selection=list(range(60)), resolution=0.4)
    w.drill_down()
    w.method, w.features = "pca", ["a", "c", "kind"]
    w.cluster()
    w.wait().save(path)
    again = make(autostart=False)
    again.restore(path)
    for _ in w.comm.traits["_scene"]["trail"]:
        for name in ("method", "features", "prepare", "resolution", "status"):
            assert getattr(again, name) == getattr(w, name)
        pd.testing.assert_frame_equal(again.to_frame(), w.to_frame())
        if w.method != "given":
            w.back()
            again.back()


def version_1_table():
    """Whole numbers from a formula, so that no library's random numbers decide whether the sample fits."""
    row = np.arange(60)
    table = pd.DataFrame({"u": row * 37 % 23 + 40 * (row % 2), "v": row * 11 % 17, "w": row * row % 13}, dtype=float)
    table.loc[7, "v"] = np.nan
    return table


def test_a_version_1_file_opens_whole(make):
    stored = np.load(SAMPLES / "version-1.npz")
    w = make(version_1_table(), autostart=False)
    w.restore(SAMPLES / "version-1.npz")
    assert (w.status, w.method, w.n_neighbors, w.selection) == ("converged", "umap", 6, [2, 4])
    assert w.global_weight == 0
    assert w.groups == {"even": list(range(0, 60, 2)), "naïve": [1, 3]}
    assert_array_equal(w.embedding[::2], stored["positions_1"])
    w.back()
    assert (w.status, w.method, w.perplexity, w.selection) == ("converged", "tsne", 8, list(range(0, 60, 2)))
    assert_array_equal(np.delete(w.embedding, 7, axis=0), stored["positions_0"])
    assert_array_equal(w.loss_history, stored["losses_0"])
    assert [label for _, label in w.comm.traits["_run"]["marks"]] == ["perplexity 8"]


def version_2_table():
    return version_1_table().assign(kind=["ant", "bee", "cat"] * 20, east=np.arange(60) % 8, north=np.arange(60) // 8)


def test_a_version_2_file_opens_whole(make):
    stored = np.load(SAMPLES / "version-2.npz")
    w = make(version_2_table(), autostart=False)
    w.restore(SAMPLES / "version-2.npz")
    assert (w.status, w.method, w.n_neighbors, w.selection) == ("converged", "umap", 6, [2, 4])
    assert w.global_weight == 0
    assert (w.prepare, w.features, w.resolution) == ("table", ["u", "v", "kind"], 0.5)
    assert w.groups == {"naïve": [1, 3]}
    assert "map_cluster" in w.to_frame()
    assert_array_equal(w.embedding[::2], stored["positions_1"])
    w.back()
    assert (w.method, w.selection) == ("given", list(range(0, 60, 2)))
    assert_array_equal(w.embedding, version_2_table()[["east", "north"]])


def test_a_version_3_file_opens_whole(make):
    stored = np.load(SAMPLES / "version-3.npz")
    w = make(version_2_table(), autostart=False)
    w.restore(SAMPLES / "version-3.npz")
    assert (w.status, w.method, w.n_neighbors, w.selection) == ("converged", "umap", 6, [2, 4])
    assert (w.features, w.global_weight) == (["u", "v", "w", "east", "north"], 0.25)
    assert_array_equal(w.embedding[::2], stored["positions_1"])
    assert (w.color, w._colors["kind"], w._colors["names"]["labels"]) == ("north", "numbers", ["high", "low"])
    assert (w.palette, w.point_size, w.opacity, w.height) == ({"bee": "red"}, 7, 0.5, 400)
    assert w._scene["camera"] == {"map": w._level.run.number, "x": 1.5, "y": -2, "zoom": 3}
    w.color = "map_group"
    assert (w.groups, w._colors["palette"]) == ({"naïve": [1, 3], "tens": [10, 20]}, ["#123456", "#f55c14"])
    w.back()
    assert (w.status, w.method, w.perplexity) == ("converged", "tsne", 8)
    assert_array_equal(np.delete(w.embedding, 7, axis=0), stored["positions_0"])
