import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits
from sklearn.metrics import roc_auc_score
from support.tables import clusters

from embedding_widget._analysis.audit import audit
from embedding_widget._data.read import read_table
from embedding_widget._methods.dataset import Dataset
from embedding_widget._methods.settings import Settings
from embedding_widget._numeric.matrix import Matrix
from embedding_widget._numeric.work import finish


def audited(X, labels):
    return finish(audit(Dataset(Matrix.from_array(X)), Settings(), labels))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_swapped_labels_are_found_and_mended(form):
    X, truth = load_digits(return_X_y=True)
    swapped = np.random.default_rng(0).random(len(X)) < 0.02
    found = audited(form(X), (truth + 3 * swapped) % 10)
    assert roc_auc_score(swapped, found.disagreement) > 0.99
    assert np.mean(found.suggested[swapped] == truth[swapped]) > 0.9
    assert found.doubtful[swapped].mean() > 0.9
    assert found.doubtful[~swapped].mean() < 0.005
    assert swapped[found.order[: swapped.sum()]].mean() > 0.85
    assert (np.diff(found.disagreement[found.order]) < 0).all()


def test_on_weak_features_the_suggestions_do_no_harm_and_their_confidence_is_honest():
    rng = np.random.default_rng(0)
    truth = np.arange(3000) % 30
    X = rng.normal(size=(30, 20))[truth] * 0.6 + rng.normal(size=(3000, 20))
    labels = np.where(rng.random(3000) < 0.05, rng.integers(0, 30, 3000), truth)
    found = audited(X, labels)
    assert 0.3 < np.mean(found.suggested == truth) < 0.8
    assert np.sum(np.where(found.doubtful, found.suggested, labels) != truth) < np.sum(labels != truth)
    other = found.suggested != labels
    assert found.confidence[other].mean() == pytest.approx(np.mean((found.suggested == truth)[other]), abs=0.03)


def test_labels_that_the_data_says_nothing_about_are_not_doubted():
    rng = np.random.default_rng(0)
    assert not audited(rng.normal(size=(1000, 10)), rng.choice(3, 1000, p=[0.9, 0.08, 0.02])).doubtful.any()


@pytest.mark.parametrize("labelled", [60, 900])
def test_rows_without_a_label_neither_vote_nor_are_judged(labelled):
    X, truth = clusters(1200)
    labels = np.where(np.arange(1200) < labelled, truth, -1)
    labels[0] = 2
    found = audited(X, labels)
    assert np.array_equal(found.suggested, np.where(labels < 0, -1, truth))
    assert np.array_equal(np.isnan(found.disagreement), labels < 0)
    assert sorted(found.order) == list(range(labelled))
    assert np.flatnonzero(found.doubtful).tolist() == [0]


def test_copies_of_a_row_vote_on_each_other_and_do_not_tie():
    X, labels = clusters()
    X[:40], labels[:40] = 200, 3
    labels[:2] = 0
    found = audited(X, labels)
    assert (found.suggested[:40] == 3).all()
    assert np.flatnonzero(found.doubtful).tolist() == [0, 1]
    assert found.disagreement[2:40].max() < 0.5
    assert len(set(found.disagreement)) == 90


def test_a_label_that_one_row_has_is_doubted_among_others():
    X, labels = clusters()
    labels[0] = 7
    found = audited(X, labels)
    assert (np.flatnonzero(found.doubtful).tolist(), found.suggested[0]) == ([0], 0)


def test_distances_alone_are_enough():
    X, labels = clusters()
    labels[5] = 0
    dataset = Dataset(read_table(cdist(X, X), metric="precomputed").matrix)
    assert np.flatnonzero(finish(audit(dataset, Settings(metric="precomputed"), labels)).doubtful).tolist() == [5]


def test_one_label_is_never_wrong():
    found = audited(clusters()[0], np.zeros(90, int))
    assert (found.doubtful.any(), found.confidence.min()) == (False, 1)


def test_too_few_labels_are_refused():
    with pytest.raises(ValueError, match="at least 3 rows with a label"):
        audited(clusters()[0], np.full(90, -1))


def test_a_mistake_that_is_made_again_and_again_is_doubted():
    rng, truth = np.random.default_rng(0), np.arange(900) % 3
    labels = truth.copy()
    labels[0:75:3] = 1
    found = audited(6 * np.eye(3, 8)[truth] + rng.normal(size=(900, 8)), labels)
    np.testing.assert_array_equal(found.doubtful, labels != truth)


def test_classes_that_overlap_are_not_taken_for_such_a_habit():
    rng, truth = np.random.default_rng(0), np.arange(2000) % 2
    assert audited(np.eye(2, 4)[truth] + rng.normal(size=(2000, 4)), truth).doubtful.mean() < 0.03
