import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist, squareform

from embedding_widget._numeric.matrix import Matrix

WHOLE = np.random.default_rng(0).integers(0, 100, (40, 5))
REAL = np.random.default_rng(1).normal(size=(400, 5))


def read_only(array):
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    "form",
    [
        *(WHOLE.astype(dtype) for dtype in ("u1", "i2", ">i4", "i8", "f2", "f8", np.longdouble)),
        np.asfortranarray(WHOLE),
        np.repeat(WHOLE, 2, axis=1)[:, ::2],
        read_only(WHOLE.astype("f4")),
        WHOLE.tolist(),
    ],
)
def test_any_form_of_the_same_values_is_the_same_matrix(form):
    assert Matrix.from_array(form).fingerprint() == Matrix.from_array(WHOLE.astype("f4")).fingerprint()


def test_the_callers_array_is_neither_changed_nor_shared():
    data = REAL.astype("f4")
    assert not np.shares_memory(Matrix.from_array(data).values, data)
    unsorted = sparse.csr_array(([1.0, 2.0, 0.0, 3.0, 4.0], [2, 0, 1, 1, 1], [0, 3, 5, 5]), shape=(3, 3))
    np.testing.assert_array_equal(Matrix.from_array(unsorted).values.toarray(), [[2, 0, 1], [0, 7, 0], [0, 0, 0]])
    assert unsorted.indices.tolist() == [2, 0, 1, 1, 1]


@pytest.mark.parametrize(("scale", "offset"), [(1e-30, 0), (1e30, 0), (1e-200, 0), (1e200, 0), (1, 1.7e9), (1e6, 1e18)])
def test_extreme_columns_keep_their_spread(scale, offset):
    data = REAL.copy()
    data[:, 0] = data[:, 0] * scale + offset
    data[7, 0] = 0  # a missing timestamp must not undo the offset
    matrix = Matrix.from_array(data)
    restored = matrix.encoding.decode(matrix.values)
    np.testing.assert_allclose(np.delete(restored[:, 0] - data[:, 0], 7) / scale, 0, atol=1e-4)
    assert abs(restored[7, 0]) <= offset * 2.0**-24  # as near as a float32 that far from the rest can be


@pytest.mark.parametrize("form", [np.asarray, sparse.csc_array])
def test_variance_shares(form):
    data = np.where(REAL > 0, REAL, 0) * [1e25, 2e25, 0, 1e24, 1] + [0, 0, 5, 1e30, 0]
    variances = data.var(axis=0)
    np.testing.assert_allclose(Matrix.from_array(form(data)).variance_shares(), variances / variances.sum(), rtol=1e-5)


def test_fingerprints_never_change():
    """Saved maps hold these, so a new value here would make every user's files unreadable."""
    data = np.arange(60.0).reshape(12, 5) % 7 * [1, 0.1, 1e30, 1e-30, 1] + [0, 0, 0, 0, 1.7e9]
    gaps = np.abs(np.subtract.outer(np.arange(5.0), np.arange(5.0)))
    matrices = [Matrix.from_array(data), Matrix.from_array(sparse.csr_array(data))]
    matrices += [Matrix.from_distances(gaps), Matrix.from_distances(sparse.csr_array(gaps))]
    assert [matrix.fingerprint()[:12] for matrix in matrices] == [
        "33eb0ad7683b",
        "2e9a3062c27b",
        "ad0423fa5f13",
        "84d2760fdcce",
    ]


def test_the_fingerprint_tells_values_and_order_apart():
    variants = [
        REAL,
        REAL[::-1],
        REAL * 2,
        REAL * 2.0**100,
        REAL * 2.0**101,
        REAL + 1e9,
        REAL + 2e9,
        REAL.reshape(-1, 4),
    ]
    assert len({Matrix.from_array(each).fingerprint() for each in variants}) == len(variants)


def test_take_gives_those_rows():
    rows = np.array([3, 9, 20, 21])
    np.testing.assert_array_equal(Matrix.from_array(WHOLE).take(rows).values, WHOLE[rows])
    np.testing.assert_array_equal(Matrix.from_array(sparse.coo_array(WHOLE)).take(rows).values.toarray(), WHOLE[rows])
    among = Matrix.from_distances(pdist(WHOLE)).take(rows)
    np.testing.assert_allclose(squareform(among.values, checks=False) * among.encoding.scales[0], pdist(WHOLE[rows]))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (REAL[:2], "at least 3 rows"),
        (REAL[:, :0], "no numeric columns"),
        (np.tile([1.0, 0.0, 3.0], (9, 1)), "identical"),
        (np.where(REAL > 2, np.nan, REAL), "NaN"),
    ],
)
def test_data_that_cannot_be_mapped(form, data, cause):
    with pytest.raises(ValueError, match=cause):
        Matrix.from_array(form(data))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_take_refuses_what_the_constructor_would(form):
    matrix = Matrix.from_array(form(np.repeat(REAL[:2], 4, axis=0)))
    with pytest.raises(ValueError, match="identical"):
        matrix.take(np.arange(4))
    with pytest.raises(ValueError, match="at least 3 rows"):
        matrix.take(np.array([0, 7]))


@pytest.mark.parametrize(
    ("distances", "cause"),
    [
        (np.ones((4, 5)), "square"),
        (sparse.eye_array(4, 5), "square"),
        (np.ones(7), "length 7"),
        (np.corrcoef(REAL[:9]), "negative"),
        (sparse.csr_array(np.corrcoef(REAL[:9])), "negative"),
        (np.array([1, 2, -np.inf]), "negative"),
        (np.array([1, 2, np.nan]), "NaN"),
        (np.zeros((5, 5)), "identical"),
        (np.full(6, np.inf), "no edge"),
        (sparse.eye_array(5), "no edge"),
        (np.ones(1), "at least 3 rows"),
    ],
)
def test_distances_that_cannot_be_mapped(distances, cause):
    with pytest.raises(ValueError, match=cause):
        Matrix.from_distances(distances)
