"""Jaccard, Hamming and Hellinger."""

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from support.searching import assert_nearest, counts, lists_of, recall, space_of
from support.solvers import check, dataset_of, fit, purity

from embedding_widget._methods.settings import Settings
from embedding_widget._neighbors.search import approximate
from embedding_widget._numeric.work import finish
from embedding_widget.errors import UserError

each_metric = pytest.mark.parametrize("metric", ["jaccard", "hamming", "hellinger"])
each_form = pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])

DATA = np.random.default_rng(0).poisson(0.6, (200, 21)).astype(np.float64)
# Columns that are stored with an offset or a scale.
DATA[:, 0], DATA[:, 1], DATA[:, 2] = 3, (2e4 + DATA[:, 1]) * (np.arange(200) % 9 > 0), DATA[:, 2] * 1e-20


def between(ours, theirs, metric):
    if metric == "hellinger":
        overlap = np.sqrt(ours) @ np.sqrt(theirs).T / np.sqrt(np.outer(ours.sum(axis=1), theirs.sum(axis=1)))
        return np.sqrt(np.maximum(1 - overlap, 0))
    return cdist(ours != 0, theirs != 0, metric) if metric == "jaccard" else cdist(ours, theirs, metric)


@each_form
@each_metric
def test_lists_match_the_definition(metric, form):
    truth = between(DATA, DATA, metric) + np.diag([np.inf] * 200)
    assert_nearest(*lists_of(form(DATA), 20, metric), truth, atol=1e-7)
    rows, distances = space_of(form(DATA), metric).nearest_to(9, 20)
    assert_nearest(rows[None], distances[None], truth[9:10], atol=1e-7)


@pytest.mark.parametrize("new_form", [np.asarray, sparse.csr_array])
@each_form
@each_metric
def test_new_rows_match_the_definition(metric, form, new_form):
    space = space_of(form(DATA[:100]), metric)
    indices, distances = space.query(new_form(DATA[100:]), 8)
    truth = between(DATA[100:], DATA[:100], metric)
    assert_nearest(indices, distances * finish(space.search(1)).unit, truth, atol=1e-7)


@each_form
@pytest.mark.parametrize("metric", ["jaccard", "hellinger"])
def test_empty_rows_are_0_from_each_other_and_1_from_the_rest(metric, form):
    data = np.vstack([np.zeros((2, 21)), DATA[:30]])
    np.testing.assert_allclose(lists_of(form(data), 31, metric)[1][:2], [[0] + [1] * 30] * 2, rtol=1e-6)


@each_metric
def test_the_approximate_search_finds_them(metric, monkeypatch):
    monkeypatch.setattr(approximate, "_EXACT_SPARSE_COST", 0)
    data = counts(4200, 200, per_row=20).ceil()
    found = finish(space_of(data, metric).search(14)).of_all_rows(14)
    truth = between(data[:200].toarray(), data.toarray(), metric).round(6)
    np.fill_diagonal(truth, np.inf)
    assert not found.exact
    assert recall(found.indices[:200], truth) >= 0.95


@each_metric
def test_a_map_finds_the_groups(metric):
    assert purity(fit(counts(400, 400, 30).ceil(), method="umap", metric=metric).positions(), np.arange(400) % 8) > 0.98


@each_metric
def test_standardize_and_pca_components_are_ignored_with_a_notice(metric):
    options = {"standardize": True, "pca_components": 3}
    np.testing.assert_array_equal(lists_of(DATA, 5, metric, **options), lists_of(DATA, 5, metric))
    assert [notice.split()[0] for notice in space_of(DATA, metric, **options).notices] == list(options)


@each_form
def test_data_that_a_metric_cannot_take_is_refused_at_once(form):
    with pytest.raises(UserError, match=r"negative values, such as -0\.5"):
        check(dataset_of(form(DATA - 0.5)), Settings(metric="hellinger"))
    with pytest.raises(UserError, match="same in every row"):
        check(dataset_of(form(DATA + 1)), Settings(metric="jaccard"))
    with pytest.raises(ValueError, match="negative values"):
        space_of(form(DATA), "hellinger").query(form(-DATA[:3]), 5)
    assert check(dataset_of(form(DATA)), Settings(metric="hellinger")) == []
    assert check(dataset_of(form(-DATA)), Settings(metric="jaccard")) == []
