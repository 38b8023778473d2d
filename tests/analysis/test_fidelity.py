import numpy as np
import pytest
from scipy.spatial.distance import cdist

from embedding_widget._analysis.fidelity import fidelity, map_neighbors


def nearest(points, k):
    return np.argsort(cdist(points, points), axis=1)[:, 1 : k + 1]


@pytest.mark.parametrize("k", [1, 10, 599])
def test_equals_brute_force_recall(k):
    X = np.random.default_rng(0).normal(size=(600, 4)).astype(np.float32)
    true, shown = nearest(X, k), nearest(X[:, :2], k)
    expected = [len(set(a) & set(b)) / k for a, b in zip(true, shown, strict=True)]
    assert fidelity(true.astype(np.uint32), X[:, :2]) == pytest.approx(expected)


def test_a_point_among_its_copies_is_not_its_own_neighbour():
    rows = np.arange(50)
    found = map_neighbors(np.repeat([[0.0, 0], [1, 1]], 25, axis=0), rows, 5)
    assert (found != rows[:, None]).all()
    assert (found // 25 == rows[:, None] // 25).all()
