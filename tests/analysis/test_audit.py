import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.metrics import roc_auc_score
from support.tables import clusters

from embedding_widget._analysis.audit import audit, doubtful
from embedding_widget._methods.dataset import Dataset
from embedding_widget._methods.settings import Settings
from embedding_widget._numeric.matrix import Matrix
from embedding_widget._numeric.work import finish


def audited(X, labels):
    return finish(audit(Dataset(Matrix.from_array(X)), Settings(), labels))


def test_swapped_labels_are_found_and_mended():
    X, truth = load_digits(return_X_y=True)
    swapped = np.random.default_rng(0).random(len(X)) < 0.02
    suggested, disagreement = audited(X, (truth + 3 * swapped) % 10)
    assert roc_auc_score(swapped, disagreement) > 0.99
    assert np.mean(suggested[swapped] == truth[swapped]) > 0.9
    assert doubtful(disagreement)[swapped].mean() > 0.9
    assert doubtful(disagreement)[~swapped].mean() < 0.02


@pytest.mark.parametrize("labelled", [60, 900])
def test_rows_without_a_label_neither_vote_nor_are_judged(labelled):
    X, truth = clusters(1200)
    labels = np.where(np.arange(1200) < labelled, truth, -1)
    labels[0] = 2
    suggested, disagreement = audited(X, labels)
    assert np.array_equal(suggested, np.where(labels < 0, -1, truth))
    assert np.array_equal(np.isnan(disagreement), labels < 0)
    assert np.flatnonzero(doubtful(disagreement)).tolist() == [0]


def test_copies_of_a_row_vote_on_each_other():
    X, labels = clusters()
    X[:40], labels[:40] = 200, 3
    labels[0] = 4
    suggested, disagreement = audited(X, labels)
    assert (suggested[:40] == 3).all()
    assert disagreement[0] == 1
    assert disagreement[1:40].max() < 0.5


def test_too_few_labels_are_refused():
    with pytest.raises(ValueError, match="at least 3 rows with a label"):
        audited(clusters()[0], np.full(90, -1))
