import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, pdist
from scipy.stats import pearsonr
from sklearn.metrics import roc_auc_score
from support.waiting import until


@pytest.fixture
def gappy(frame):
    """Row 1 is off the map, so positions and the engine's row numbers differ."""
    frame.iloc[1, 0] = np.nan
    return frame


def distances(points):
    apart = cdist(points, points)
    np.fill_diagonal(apart, np.inf)
    return np.nan_to_num(apart, nan=np.inf)


def test_the_lens_has_the_perplexity_it_claims(plain, gappy):
    w = plain(gappy, autostart=False)
    apart = distances(gappy[list("abcde")])[5]
    for perplexity in (5, 20):
        w.perplexity = perplexity
        near = w.neighbors(5)
        assert near.position.tolist() == np.argsort(apart)[: len(near)].tolist()
        assert_allclose(near.distance, apart[near.position], rtol=1e-4)
        assert np.exp(-(near.weight * np.log(near.weight)).sum()) == pytest.approx(perplexity, rel=2e-3)
        gaussian = np.exp(-(near.distance**2) / (2 * near.attrs["sigma"] ** 2))
        assert_allclose(near.weight, gaussian / gaussian.sum(), rtol=5e-3, atol=1e-7)
    assert w.comm.ask("lens", row=5)["weights"] == near.weight.tolist()


def test_the_lens_under_umap(make):
    near = make(method="umap", n_neighbors=16, autostart=False).neighbors(0)
    assert near.weight.sum() == pytest.approx(4, rel=1e-3)
    assert_allclose(near.weight, np.exp(-(near.distance - near.attrs["rho"]) / near.attrs["sigma"]), rtol=1e-3)


def test_fidelity_is_the_recall_of_each_row_and_colours_the_map(plain, gappy):
    w = plain(gappy, color="map_fidelity").wait()
    in_data, on_map = (np.argsort(distances(points))[:, :10] for points in (gappy[list("abcde")], w.embedding))
    expected = np.array([len(set(a) & set(b)) / 10 for a, b in zip(in_data, on_map, strict=True)])
    expected[1] = np.nan
    assert_allclose(w.fidelity(), expected, rtol=1e-6)
    until(lambda: np.allclose(np.frombuffer(w.comm.traits["_colors"]["values"]), expected, equal_nan=True))
    until(lambda: w.comm.traits["_run"]["fidelity"] == pytest.approx(np.nanmean(expected)))


def test_explain_compares_the_selection_with_the_rest_of_the_map(make, gappy):
    w = make(gappy, autostart=False, selection=gappy.kind == "birch")
    best, mapped = w.explain(top=2).iloc[0], gappy.dropna()
    assert best.feature == "b"
    assert best.auc == pytest.approx(roc_auc_score(mapped.kind == "birch", mapped.b))
    assert best.mean_rest == pytest.approx(mapped.b[mapped.kind != "birch"].mean(), rel=1e-4)
    numbers = [each for each in w.comm.ask("explain")["features"] if each["kind"] == "features"]
    w.comm.ask("color", key=numbers[0]["key"])
    assert w.color == "b"


def test_drill_down_nests_and_back_restores_exactly(plain, gappy):
    w = plain(gappy).wait()
    w.selection = gappy.kind != "ash"
    top = (w.embedding, w.selection, w.loss_history)
    w.drill_down()
    inside = (gappy.kind != "ash").to_numpy() & gappy.a.notna().to_numpy()
    assert_array_equal(np.isfinite(w.wait().embedding[:, 0]), inside)
    w.method, w.perplexity, w.selection = "umap", 7, gappy.kind == "cedar"
    middle = w.wait().embedding
    w.drill_down()
    w.selection = [2, 5]
    assert w.selected.equals(gappy.iloc[[2, 5]])
    assert w.comm.traits["_scene"]["trail"] == [149, 99, 50]
    w.back()
    assert_array_equal(w.embedding, middle)
    w.back()
    assert (w.status, w.method, w.perplexity, w.selection) == ("converged", "tsne", 30, top[1])
    assert_array_equal(w.embedding, top[0])
    assert_array_equal(w.comm.positions, top[0])
    assert w.loss_history.equals(top[2])


def test_a_drill_down_starts_from_where_its_points_are(make, monkeypatch):
    w = make(init="random", selection=list(range(60))).wait()
    before = w.embedding[:60]
    monkeypatch.setattr("embedding_widget._exploration.runtime.run.Run.order", lambda *_, **__: None)
    w.drill_down()
    w.step(1)
    assert pearsonr(pdist(before), pdist(w.embedding[:60]))[0] > 0.5


def test_what_cannot_be_done_says_why_and_changes_nothing(plain, gappy):
    w = plain(gappy).wait()
    before = w.embedding
    for selection, action, cause in [
        ([], w.explain, "Nothing on the map is selected"),
        ([1], w.drill_down, "Nothing on the map is selected"),
        (list(range(150)), w.explain, "Every row"),
        (list(range(150)), w.drill_down, "Every row"),
        ([0, 2], w.drill_down, "at least 3 rows"),
        ([0], w.back, "no earlier map"),
        ([0], lambda: w.neighbors(1), "not on the map"),
        ([0], lambda: w.neighbors(150), "no row 150"),
        ([0], lambda: w.fidelity(149), "k must be"),
        ([0], lambda: w.sweep(min_dist=[0.1]), "parameter to sweep"),
        ([0], lambda: w.sweep(perplexity=[5, -1]), "perplexity must be"),
    ]:
        w.selection = selection
        with pytest.raises(ValueError, match=cause):
            action()
        assert (w.status, w.selection) == ("converged", selection)
    assert_array_equal(w.embedding, before)


def test_sweep_gives_fresh_maps_and_leaves_the_live_one_alone(make, gappy):
    w = make(gappy, autostart=False)
    w.step(40)
    results = w.sweep(perplexity=[5, 40])
    assert (w.status, w.iteration, w.perplexity) == ("paused", 40, 30)
    assert results.perplexity.tolist() == [5, 40]
    assert results.trustworthiness.between(0.9, 1).all()
    assert_array_equal(results.embedding[0], make(gappy, perplexity=5).wait().embedding)
    assert_array_equal(w.wait().embedding, make(gappy).wait().embedding)
