import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from sklearn.neighbors import kneighbors_graph
from support.searching import all_distances, assert_nearest, clusters, distances_to_others, lists_of, space_of

from embedding_widget._numeric.work import finish

DATA = clusters(120, 6)[0].astype(np.float64)
SQUARE = squareform(pdist(DATA))
TRUTH = distances_to_others(DATA)


@pytest.mark.parametrize(
    "distances",
    [
        SQUARE,
        np.asfortranarray(SQUARE),
        SQUARE - 1e-7 * np.eye(120),
        pdist(DATA),
        np.where(np.sort(SQUARE)[:, 9, None] < SQUARE, np.inf, SQUARE),
        kneighbors_graph(DATA, 9, mode="distance"),
        kneighbors_graph(DATA, 10, mode="distance", include_self=True).tocoo(),
    ],
)
@pytest.mark.parametrize("factor", [1, 1e-40, 1e40])
def test_every_form_gives_the_same_lists(distances, factor):
    assert_nearest(*lists_of(distances * factor, 9, "precomputed"), TRUTH * factor)
    space = space_of(distances * factor, "precomputed")
    assert space.max_neighbors in (9, 119)
    rows, lengths = space.nearest_to(5, 9)
    assert_nearest(rows[None], lengths[None], TRUTH[5:6] * factor)


@pytest.mark.parametrize("dense", [False, True])
def test_a_row_with_few_edges_is_padded_with_infinity(dense):
    square = np.where(np.sort(SQUARE)[:, 9, None] < SQUARE, np.inf, SQUARE)
    square[0], square[1] = np.inf, np.inf
    square[1, 2] = 0
    rows, columns = np.nonzero(np.isfinite(square))
    space = space_of(square if dense else sparse.coo_array((square[rows, columns], (rows, columns))), "precomputed")
    found = finish(space.search(space.max_neighbors)).of_all_rows(9)
    assert np.isfinite(found.distances).sum(axis=1).tolist() == [0, 1] + [9] * 118
    assert (found.indices[1, 0], found.distances[1, 0]) == (2, 0)
    assert (found.indices < 120).all()
    assert (found.indices != np.arange(120)[:, None]).all()
    assert len(space.nearest_to(0, 9)[0]) == 0


def test_new_rows_are_their_distances_to_the_fitted_ones():
    space, truth = space_of(pdist(DATA[:80]), "precomputed"), all_distances(DATA[80:], DATA[:80])
    for form in (np.asarray, sparse.csr_array):
        indices, distances = space.query(form(truth), 5)
        assert_nearest(indices, distances * finish(space.search(1)).unit, truth)


def test_options_for_features_are_ignored_with_a_notice():
    notices = space_of(SQUARE, "precomputed", standardize=True, pca_components=3).notices
    assert [notice.split()[0] for notice in notices] == ["standardize", "pca_components"]
