import comm
import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components
from scipy.spatial import Delaunay
from scipy.spatial.distance import cdist
from support.fake_view import FakeView
from support.waiting import until
from traitlets import TraitError

from embedding_widget import PCA, TSNE, UMAP, playground
from embedding_widget._playground import CASES, generate


@pytest.fixture
def w(monkeypatch):
    monkeypatch.setattr(comm, "create_comm", FakeView)
    widget = playground()
    yield widget
    widget.close()


def silhouette(points, labels):
    apart, labels = cdist(points, points), np.asarray(labels)
    scores = []
    for row, label in enumerate(labels):
        own = apart[row, labels == label].sum() / ((labels == label).sum() - 1)
        other = min(apart[row, labels == rival].mean() for rival in set(labels) - {label})
        scores.append((other - own) / max(own, other))
    return np.mean(scores)


def measured(w):
    until(lambda: w.comm.traits["_playground"]["data_silhouette"] is not None)
    return w.comm.traits["_playground"]


def test_both_measures_of_the_data_follow_the_features_and_their_scaling(w):
    w.case = "gaps"
    table, before = w.wait().to_frame(), measured(w)
    w.features, w.standardize = ["x1", "x2", "x3", "x4"], True
    points, shown = table[w.features], measured(w.wait())
    assert shown["data_silhouette"] == pytest.approx(silhouette(points / points.std(), table.cluster), rel=1e-4)
    w.features = ["x2", "x3"]
    shown = measured(w.wait())
    assert max(shown["data_silhouette"], shown["separation"]) < 0.2 < before["data_silhouette"]


def test_both_sliders_move_the_map_and_its_silhouettes(w):
    assert (w.perplexity, w.clusters) == (30, 3)
    seen = set()
    for change in [{}, {"clusters": 6}, {"perplexity": 5}]:
        w.comm.set(**change)
        table, shown = w.wait().to_frame(), measured(w)
        assert table.cluster.nunique() == len(w.comm.traits["_colors"]["labels"]) == w.clusters
        assert shown["map_silhouette"] == pytest.approx(silhouette(w.embedding, table.cluster))
        assert shown["data_silhouette"] == pytest.approx(silhouette(table[w.features], table.cluster), rel=1e-5)
        seen.add(shown["map_silhouette"])
    assert len(seen) == 3


def test_one_cluster_has_no_silhouette_and_eleven_are_refused(w):
    w.clusters = 1
    assert w.wait().comm.traits["_playground"]["map_silhouette"] is None
    with pytest.raises(TraitError, match="clusters"):
        w.clusters = 11


def test_it_can_open_on_any_case():
    w = playground(case="noise", clusters=5)
    w.close()
    assert (w.case, w.clusters, w.to_frame().cluster.nunique()) == ("noise", 5, 5)
    with pytest.raises(TraitError, match="gaussians"):
        playground(case="nose")
    with pytest.raises(TraitError, match="clusters"):
        playground(clusters=0)


def test_separation_tells_pieces_of_noise_from_clusters(w):
    def separation():
        w.wait()
        until(lambda: w.comm.traits["_playground"]["separation"] is not None)
        return w.comm.traits["_playground"]["separation"]

    assert separation() == pytest.approx(w.cluster().separation.mean())
    assert separation() > 0.95
    w.case = "noise"
    for w.clusters in (2, 5, 10):
        assert separation() < 0.1
    assert not w.cluster().separate.any()
    w.selection = w.to_frame().cluster.isin(["Cluster 4", "Cluster 9"])
    w.drill_down()
    assert separation() < 0.2


def test_new_data_says_that_it_dropped_the_groups(w):
    w.groups, w.color = {"mine": [0, 1, 2]}, "map_group"
    w.comm.set(case="rings")
    assert w.groups == {}
    assert w.comm.traits["_scene"]["notices"] == ["The data is new, so its groups were dropped: 'mine'."]
    w.case = "gaussians"
    assert w.notices == []


def test_a_lesson_waits_for_the_clusters_that_it_speaks_of(w):
    w.clusters = 2
    lessons = {case["key"]: case["lesson"] for case in w.wait().comm.traits["_playground"]["cases"]}
    assert (lessons["gaps"], lessons["rings"]) == ("This case needs 3 clusters or more.", CASES["rings"].lesson)


def test_the_data_is_what_the_lessons_say():
    clusters = {case: generate(case, 3).groupby("cluster", observed=True) for case in CASES}
    spreads = clusters["spreads"].std().mean(axis=1)
    assert spreads.max() / spreads.min() == pytest.approx(10, rel=0.1)
    gaps = np.diff(clusters["gaps"].mean().x1)
    assert gaps[1] / gaps[0] == pytest.approx(6, rel=0.1)
    # The second ring crosses the plane of the first once inside it and once outside.
    second = clusters["rings"].get_group("Cluster 2")
    crossings = second.x1[second.x3.abs() < 0.15]
    assert crossings.min() < 0.5 < 2 < crossings.max()


# What the lessons say of the maps.


def mapped(case, clusters, model):
    """The data, its map and its labels. A number stands for t-SNE at that perplexity."""
    frame = generate(case, clusters)
    data = frame.drop(columns="cluster").to_numpy()
    model = TSNE(perplexity=model) if isinstance(model, int) else model
    return data, model.set_params(random_state=0).fit_transform(data), frame.cluster.cat.codes.to_numpy()


def pieces(points, share):
    """How many parts of three points or more are left when gaps of this share of the extent cut."""
    parts = connected_components(cdist(points, points) < share * np.ptp(points, axis=0).max())[1]
    return (np.bincount(parts) >= 3).sum()


def clumping(points):
    """Ten neighbours away over one away: about 4 in an even cloud, and more among clumps."""
    apart = np.sort(cdist(points, points), axis=1)
    return np.median(apart[:, 10]) / np.median(apart[:, 1])


@pytest.mark.parametrize("clusters", [2, 3, 10])
def test_gaussians_break_up_and_then_look_too_far_apart(clusters):
    maps = {perplexity: mapped("gaussians", clusters, perplexity) for perplexity in (2, 30, 299)}
    assert clumping(maps[2][1]) > 1.5 * clumping(maps[30][1])
    for data, positions, labels in (maps[30], maps[299]):
        assert silhouette(positions, labels) > silhouette(data, labels) + 0.15


@pytest.mark.parametrize("clusters", [3, 10])
def test_only_pca_shows_spreads(clusters):
    def ratio(model):
        _, positions, labels = mapped("spreads", clusters, model)
        widths = [positions[labels == label].std(axis=0).mean() for label in range(clusters)]
        return max(widths) / min(widths)

    assert ratio(PCA(2)) == pytest.approx(10, rel=0.2)
    assert max(ratio(UMAP()), ratio(30)) < 1.5


@pytest.mark.parametrize("clusters", [3, 10])
def test_only_pca_shows_gaps(clusters):
    def ratio(model):
        _, positions, labels = mapped("gaps", clusters, model)
        gaps = np.hypot(*np.diff([positions[labels == label].mean(axis=0) for label in range(clusters)], axis=0).T)
        return gaps[1::2].mean() / gaps[::2].mean()

    assert ratio(PCA(2)) == pytest.approx(6, rel=0.1)
    assert max(ratio(UMAP()), ratio(30)) < 2


@pytest.mark.parametrize("clusters", [3, 10])
def test_pieces_of_noise_get_patches_and_clumps(clusters):
    data, positions, labels = mapped("noise", clusters, 30)
    assert np.array_equal(data, generate("noise", 1).drop(columns="cluster"))
    neighbors = np.argsort(cdist(positions, positions), axis=1)[:, 1:11]
    assert (labels[neighbors] == labels[:, None]).mean() > 0.6  # chance is 1 / clusters
    assert clumping(mapped("noise", clusters, 2)[1]) > 1.5 * clumping(positions)


@pytest.mark.parametrize("clusters", [2, 3, 10])
def test_rings_tear_then_unlink_then_cross(clusters):
    def first_two(perplexity):
        _, positions, labels = mapped("rings", clusters, perplexity)
        return positions[labels == 0], positions[labels == 1]

    torn, apart, crossed = map(first_two, (2, 30, 299))
    assert pieces(torn[0], share=0.1) > 3
    assert [(Delaunay(one).find_simplex(other) >= 0).mean() > 0.05 for one, other in (apart, crossed)] == [False, True]


@pytest.mark.parametrize("clusters", [3, 10])
@pytest.mark.parametrize("kind", [TSNE, UMAP])
def test_global_brings_the_gaps_back(kind, clusters):
    _, positions, labels = mapped("gaps", clusters, kind(global_weight=1))
    gaps = np.hypot(*np.diff([positions[labels == label].mean(axis=0) for label in range(clusters)], axis=0).T)
    assert gaps[1::2].mean() / gaps[::2].mean() > 3


def test_every_lesson_starts_without_global_and_only_gaps_offers_it(w):
    def is_offered():
        return any(each["name"] == "global_weight" and each["methods"] for each in w.comm.traits["_scene"]["controls"])

    assert (w.global_weight, is_offered()) == (0, False)
    w.case = "gaps"
    assert (w.global_weight, is_offered()) == (0, True)
    w.global_weight, w.clusters = 0.8, 4
    assert w.global_weight == 0.8
    w.case = "rings"
    assert (w.global_weight, is_offered()) == (0, False)
