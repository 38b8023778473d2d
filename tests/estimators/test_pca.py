import numpy as np
import pytest
from scipy import sparse
from sklearn import decomposition
from sklearn.datasets import load_digits
from sklearn.preprocessing import scale
from support.searching import counts, sheet

from embedding_widget import PCA

DIGITS = load_digits().data
ATTRIBUTES = ["components_", "explained_variance_", "explained_variance_ratio_", "singular_values_", "mean_"]


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (DIGITS, {"n_components": 1}),
        (DIGITS, {"n_components": 20, "whiten": True}),
        (DIGITS, {"n_components": 0.9}),
        (DIGITS * 1e-9 + 5, {"n_components": 5}),
        (sparse.csr_matrix(DIGITS), {"n_components": 10}),
        (sheet(300, 1500), {"n_components": 4}),
        (sheet(25, 1500), {"n_components": 19}),  # all that 20 fitted rows determine
        (counts(400, 2500), {"n_components": 12}),
    ],
)
def test_it_matches_scikit_learn(data, options):
    dense = (data.toarray() if sparse.issparse(data) else data).astype(np.float64)
    ours, theirs = PCA(**options).fit(data[5:]), decomposition.PCA(**options, svd_solver="full").fit(dense[5:])

    def assert_close(actual, expected):
        np.testing.assert_allclose(actual, expected, atol=1e-4 * np.abs(expected).max())

    for name in ATTRIBUTES:
        assert_close(getattr(ours, name), getattr(theirs, name))
    assert ours.n_samples_ == theirs.n_samples_
    assert ours.noise_variance_ == pytest.approx(theirs.noise_variance_, rel=1e-3, abs=1e-7 * dense.var(axis=0).sum())
    assert_close(ours.embedding_, theirs.transform(dense[5:]))
    placed = ours.transform(data[:5])
    assert_close(placed, theirs.transform(dense[:5]))
    assert_close(ours.inverse_transform(placed) - theirs.mean_, theirs.inverse_transform(placed) - theirs.mean_)


@pytest.mark.parametrize("data", [DIGITS, sheet(12, 1500)])
@pytest.mark.parametrize("standardize", [False, True])
def test_all_components_are_orthonormal_and_lose_nothing(data, standardize):
    model = PCA(None, standardize=standardize).fit(data)
    np.testing.assert_allclose(model.components_ @ model.components_.T, np.eye(min(data.shape)), atol=1e-8)
    np.testing.assert_allclose(model.inverse_transform(model.embedding_), data, atol=1e-4)


def test_standardize_is_scaling_first():
    expected = decomposition.PCA(3, svd_solver="full").fit_transform(scale(DIGITS))
    np.testing.assert_allclose(PCA(3, standardize=True).fit_transform(DIGITS), expected, atol=1e-4)


@pytest.mark.parametrize("wanted", [0, 65, 1.5, "mle"])
def test_an_impossible_number_of_components(wanted):
    with pytest.raises(ValueError, match="from 1 to 64"):
        PCA(wanted).fit(DIGITS)


def test_the_default_keeps_every_component():
    np.testing.assert_allclose(
        PCA().fit(DIGITS).explained_variance_ratio_,
        decomposition.PCA().fit(DIGITS).explained_variance_ratio_,
        atol=1e-7,
    )


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    "data",
    [DIGITS * 1e-18, DIGITS * 1e-60, DIGITS * 1e60, 1_700_000_000 * 10**9 + DIGITS.astype(np.int64) * 10**15],
    ids=["tiny", "below float32", "above float32", "nanoseconds"],
)
def test_scores_are_in_the_units_of_the_data(data, form):
    model = PCA(3).fit(form(data))
    expected = decomposition.PCA(3, svd_solver="full").fit_transform(data.astype(np.float64))
    for scores in (model.embedding_, model.transform(form(data))):
        np.testing.assert_allclose(scores, expected, atol=1e-5 * np.abs(expected).max())


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_transform_follows_edits_of_the_components_and_the_mean(form):
    model = PCA(3).fit(form(DIGITS))
    model.components_[0] *= -1
    model.components_, model.mean_ = model.components_[:2], model.mean_ + 1
    expected = (DIGITS - model.mean_) @ model.components_.T
    np.testing.assert_allclose(model.transform(form(DIGITS)), expected, atol=1e-4)
    np.testing.assert_allclose(model.inverse_transform(expected), expected @ model.components_ + model.mean_)
