"""Features, preparation and coordinates that change under a live map."""

import anndata
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, pdist
from scipy.stats import pearsonr
from traitlets import TraitError


@pytest.fixture
def published(frame):
    """With a map of its own. Row 1 has no features, and row 2 no coordinates."""
    table = frame.assign(x=frame.a - frame.b, y=frame.c * 3)
    table.iloc[1, 0] = table.iloc[2, -1] = np.nan
    return table


def off_map(w):
    return np.flatnonzero(np.isnan(w.embedding[:, 0])).tolist()


def test_other_features_keep_the_work_and_start_from_the_map(plain, frame):
    frame.iloc[3, 4] = np.nan
    w, heard = plain(frame, color="kind", selection=[1, 3], groups={"g": [3, 4]}, init="random").wait(), []
    w.observe(lambda change: heard.append(change.new), "features")
    before = np.delete(w.embedding, 3, axis=0)
    w.pause()
    w.features = list("abcd")
    assert pearsonr(pdist(before), pdist(np.delete(w.embedding, 3, axis=0)))[0] > 0.99
    assert (off_map(w.wait()), w.selection, w.groups, w.color) == ([], [1, 3], {"g": [3, 4]}, "kind")
    w.restart()
    assert_array_equal(w.wait().embedding, plain(frame, features=list("abcd"), init="random").wait().embedding)
    w.features = None
    assert (heard, off_map(w)) == ([list("abcd"), list("abcde")], [3])


def test_the_checklist_ticks_features_and_back_returns_to_the_earlier_ones(plain):
    w = plain(method="pca", selection=list(range(50))).wait()
    before = w.embedding
    w.drill_down()
    listed = {each["name"]: each for each in w.comm.ask("features", query="")["features"]}
    assert sum(each["share"] or 0 for each in listed.values()) == pytest.approx(1)
    w.comm.ask("use_feature", key=listed["b"]["key"], used=False)
    w.comm.ask("use_feature", key=listed["kind"]["key"], used=True)
    assert (w.features, len(off_map(w))) == (["a", "c", "d", "e", "kind"], 100)
    w.color = "kind"
    assert w.comm.traits["_colors"]["is_feature"]
    w.back()
    assert (w.features, w.comm.traits["_colors"]["is_feature"]) == (list("abcde"), False)
    assert_array_equal(w.embedding, before)


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("features", ["a", "z"], "no column 'z'"),
        ("features", [], "empty"),
        ("prepare", "tabel", "prepare must be"),
        ("prepare", "counts", "negative"),
        ("coordinates", np.zeros((3, 2)), "150"),
        ("layer", "raw", "AnnData"),
        ("method", "given", "coordinates="),
        ("resolution", 0, "resolution must be"),
    ],
)
def test_a_bad_value_names_its_cause_and_leaves_the_map(make, name, value, cause):
    with pytest.raises(TraitError, match=cause):
        make(**{name: value})
    w = make(method="pca").wait()
    before = w.embedding, getattr(w, name)
    with pytest.raises(TraitError, match=cause):
        setattr(w, name, value)
    assert (w.status, getattr(w, name)) == ("converged", before[1])
    assert_array_equal(w.embedding, before[0])


def test_a_given_map_is_shown_as_it_is_beside_our_own(plain, published):
    w = plain(published, coordinates=["x", "y"])
    given = published[["x", "y"]].to_numpy(np.float32)
    given[2] = np.nan
    assert (w.method, w.status, w.features) == ("given", "converged", list("abcde"))
    assert_array_equal(w.embedding, given)
    w.method = "pca"
    assert off_map(w.wait()) == [1]
    w.method = "given"
    assert_array_equal(w.comm.positions, given)
    with pytest.raises(TraitError, match="coordinates="):
        w.coordinates = None


def test_a_given_map_is_judged_against_the_features(plain, published):
    w, both = plain(published, coordinates=["x", "y"]), published.dropna()
    rows = np.setdiff1d(np.arange(150), [1, 2])
    in_data, on_map = (np.argsort(cdist(both[names], both[names]))[:, 1:11] for names in (list("abcde"), ["x", "y"]))
    assert_allclose(w.fidelity()[rows], [len(set(a) & set(b)) / 10 for a, b in zip(in_data, on_map, strict=True)])
    assert w.neighbors(0).position[:10].tolist() == rows[in_data[0]].tolist()
    w.selection = list(range(30))
    w.drill_down()
    assert (w.wait().method, off_map(w)) == ("tsne", [1, 2, *range(30, 150)])
    w.method = "given"
    assert off_map(w) == [2, *range(30, 150)]


def test_without_features_it_is_a_viewer_that_says_why(make, published, tmp_path):
    table = published[["x", "y", "kind"]]
    w = make(table, coordinates=["x", "y"], color="kind", selection=[0, 3, 6, 9])
    assert set(w.comm.traits["_scene"]["disabled"]) >= {"tsne", "umap", "pca", "metric"}
    for action in (w.fidelity, w.cluster, w.drill_down, lambda: w.neighbors(0), lambda: setattr(w, "method", "umap")):
        with pytest.raises(ValueError, match="needs features"):
            action()
    w.name_selection("ash")
    w.save(tmp_path / "work.npz")
    again = make(table, coordinates=["x", "y"])
    again.restore(tmp_path / "work.npz")
    pd.testing.assert_frame_equal(again.to_frame(), w.to_frame())


def test_write_to_puts_the_map_clusters_and_groups_where_scanpy_looks(plain, frame):
    cells = anndata.AnnData(frame[list("abcde")].to_numpy(), obs=frame[["kind"]])
    w = plain(cells, method="pca", groups={"pair": [0, 1]}).wait()
    w.write_to(cells, key="ours")
    assert_array_equal(cells.obsm["X_ours"], w.embedding)
    assert (list(cells.obs), cells.obs.ours_group.count()) == (["kind", "ours_group"], 2)
    w.color = "map_cluster"
    w.write_to(cells)
    assert cells.obs.map_cluster.astype(int).tolist() == w.to_frame().map_cluster.tolist()
    assert list(cells.uns["map_cluster_colors"]) == w._colors["palette"]
    with pytest.raises(ValueError, match="other rows"):
        w.write_to(cells[::-1].copy())


def test_the_features_of_a_layer_read_back_as_its_genes_and_can_be_set_again(make, frame):
    cells = anndata.AnnData(frame[list("abcde")], layers={"doubled": 2 * frame[list("abcde")].to_numpy()})
    w = make(cells, features="doubled", method="pca").wait()
    before, w.features = w.embedding, w.features
    assert w.features == list("abcde")
    assert_array_equal(w.wait().embedding, before)
