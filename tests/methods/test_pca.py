from dataclasses import replace

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale
from support.searching import clusters, space_of
from support.solvers import checkpoint

from embedding_widget._methods.pca import PCASolver
from embedding_widget._methods.settings import Settings

DATA = clusters(300, 8)[0].astype(np.float64)
SETTINGS = Settings(method="pca")


def solver_of(data):
    return PCASolver(lambda settings: space_of(data, standardize=settings.standardize), SETTINGS)


def converged(solver):
    while not solver.converged:
        solver.step()
    return solver


def test_it_matches_scikit_learn_and_follows_standardize():
    solver = solver_of(DATA)
    for standardize in (False, True):
        solver.update(replace(SETTINGS, standardize=standardize))
        reference = PCA(2)
        expected = reference.fit_transform(scale(DATA) if standardize else DATA)
        np.testing.assert_allclose(converged(solver).positions(), expected, atol=1e-5)
        np.testing.assert_allclose(solver.explained_variance, reference.explained_variance_ratio_)
        assert solver.loss() == pytest.approx(1 - reference.explained_variance_ratio_.sum())


@pytest.mark.parametrize("factor", [1e-200, 1e-30, 1e30, 1e200])
def test_an_extreme_scale_gives_the_same_shape_at_a_usable_size(factor):
    positions, expected = converged(solver_of(DATA * factor)).positions(), PCA(2).fit_transform(DATA)
    assert 1e-15 < positions.std() < 1e15
    np.testing.assert_allclose(positions / positions.std(), expected / expected.std(), atol=1e-5)


def test_a_single_column_lies_on_a_line():
    solver = converged(solver_of(DATA[:, :1]))
    np.testing.assert_allclose(solver.positions(), (DATA[:, :1] - DATA[:, 0].mean()) * [1, 0], atol=1e-5)
    assert solver.explained_variance == pytest.approx((1, 0))


def test_a_metric_changes_nothing_and_says_so():
    solver = converged(solver_of(DATA))
    solver.update(replace(SETTINGS, metric="cosine"))
    assert solver.converged
    assert "cosine" in solver.notices[0]


def test_a_saved_map_is_taken_with_its_explained_variance():
    saved, solver = converged(solver_of(DATA)), solver_of(DATA)
    solver.adopt(checkpoint(saved))
    assert solver.converged
    np.testing.assert_array_equal(solver.positions(), saved.positions())
    assert solver.explained_variance == pytest.approx(saved.explained_variance)
