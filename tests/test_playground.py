import comm
import numpy as np
import pytest
from scipy.spatial.distance import cdist
from support.fake_view import FakeView
from traitlets import TraitError

from embedding_widget import playground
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


def test_both_sliders_move_the_map_and_its_silhouettes(w):
    assert (w.perplexity, w.clusters) == (30, 3)
    seen = set()
    for change in [{}, {"clusters": 6}, {"perplexity": 5}]:
        w.comm.set(**change)
        table, shown = w.wait().to_frame(), w.comm.traits["_playground"]
        assert table.cluster.nunique() == len(w.comm.traits["_colors"]["labels"]) == w.clusters
        assert shown["map_silhouette"] == pytest.approx(silhouette(w.embedding, table.cluster))
        assert shown["data_silhouette"] == pytest.approx(silhouette(table[w.features], table.cluster))
        seen.add(shown["map_silhouette"])
    assert len(seen) == 3


def test_one_cluster_has_no_silhouette_and_eleven_are_refused(w):
    w.clusters = 1
    assert w.wait().comm.traits["_playground"]["map_silhouette"] is None
    with pytest.raises(TraitError, match="clusters"):
        w.clusters = 11


def test_the_cases_are_what_their_lessons_say():
    clusters = {case: generate(case, 3).groupby("cluster", observed=True) for case in CASES}
    spreads = clusters["spreads"].std().mean(axis=1)
    assert spreads.max() / spreads.min() == pytest.approx(10, rel=0.1)
    gaps = np.diff(clusters["gaps"].mean().x1)
    assert gaps[1] / gaps[0] == pytest.approx(6, rel=0.1)
    assert np.abs(clusters["noise"].mean().to_numpy()).max() < 0.3
    # The second ring crosses the plane of the first once inside it and once outside.
    second = clusters["rings"].get_group("Cluster 2")
    crossings = second.x1[second.x3.abs() < 0.15]
    assert crossings.min() < 0.5 < 2 < crossings.max()
