import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from sklearn.datasets import load_digits

from embedding_widget._analysis.near_duplicates import near_duplicates
from embedding_widget._data.read import read_table
from embedding_widget._methods.dataset import Dataset
from embedding_widget._methods.settings import Settings
from embedding_widget._numeric.work import finish
from embedding_widget.errors import UserError


def found(X, within=None, metric="euclidean", **options):
    dataset = Dataset(read_table(X, prepare=None, metric=metric).matrix)
    return finish(near_duplicates(dataset, Settings(metric=metric), within, **options))


def listed(pairs):
    return list(zip(pairs.rows.tolist(), pairs.others.tolist(), strict=True))


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "precomputed"])
def test_within_gives_every_pair_that_near_closest_first(metric):
    X = np.random.default_rng(0).normal(size=(200, 3))
    distances = squareform(pdist(X, "cosine" if metric == "cosine" else "euclidean"))
    within = np.quantile(distances, 0.1) * 1.0001
    pairs = found(distances if metric == "precomputed" else X, within, metric)
    assert (distances <= within).sum(axis=1).max() > 20
    assert sorted(listed(pairs)) == list(zip(*np.nonzero(np.triu(distances <= within, 1)), strict=True))
    assert_allclose(pairs.distances, np.sort(distances[pairs.rows, pairs.others]), atol=1e-6)
    assert pairs.is_complete


def test_a_reach_past_the_longest_lists_is_said_to_be_incomplete():
    assert not found(np.random.default_rng(0).normal(size=(300, 3)), 100).is_complete


@pytest.mark.parametrize(("form", "metric"), [(np.asarray, "euclidean"), (sparse.csr_array, "cosine")])
def test_the_default_finds_planted_copies_and_little_else(form, metric):
    X = load_digits().data
    copies = X[:100] + np.random.default_rng(0).normal(0, 0.4, (100, 64))
    pairs = listed(found(form(np.vstack([X, copies])), metric=metric))
    assert set(pairs[:100]) == {(row, len(X) + row) for row in range(100)}
    assert len(pairs) <= 103


@pytest.mark.parametrize("width", [2, 5, 50])
def test_the_default_finds_next_to_nothing_in_rows_drawn_apart(width):
    assert len(found(np.random.default_rng(0).normal(size=(2000, width))).rows) <= 6


def test_neighbours_on_a_grid_are_no_duplicates():
    assert listed(found(np.indices((4, 4, 4, 4)).reshape(4, -1).T)) == []


def test_a_pile_of_copies_is_paired_with_its_first_row():
    X = np.random.default_rng(0).normal(size=(5000, 20))
    X[1000:], X[3] = X[7], X[7] + 0.001
    pairs = found(X)
    assert listed(pairs) == [*((7, row) for row in range(1000, 5000)), (3, 7)]
    assert not pairs.distances[:-1].any()


def test_texts_go_by_their_spelling_and_not_by_their_vectors():
    texts = ["my card is lost", "where is the bank", "i cannot find my card", "My  card is lsot", "where is the bank?"]
    pairs = found(np.array([[0, 0], [9, 0], [0, 0.1], [0, 5], [9, 3]]), texts=texts)
    assert listed(pairs) == [(1, 4), (0, 3)]
    ours, theirs = ({f" {text} "[at : at + 3] for at in range(len(text))} for text in texts[1::3])
    assert pairs.distances[0] == pytest.approx(len(ours ^ theirs) / len(ours | theirs))


@pytest.mark.parametrize("within", [-1, "near", np.nan])
def test_a_bad_reach_is_refused(within):
    with pytest.raises(UserError, match="within must be"):
        found(np.eye(5), within)
