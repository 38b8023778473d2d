import os
import pickle
import subprocess
import sys

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numba.core.registry import cpu_target
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.metrics.pairwise import cosine_distances
from sklearn.preprocessing import scale
from support.searching import (
    METRICS,
    all_distances,
    assert_nearest,
    clusters,
    counts,
    distances_to_others,
    lists_of,
    space_of,
)

from embedding_widget._neighbors.points import Points
from embedding_widget._neighbors.search import coded, links
from embedding_widget._neighbors.search.scan import nearest
from embedding_widget._numeric.jit import byte_tiles
from embedding_widget._numeric.work import finish

DATA = clusters(333, 19)[0].astype(np.float64)
DATA[DATA < -1] = 0
FORMS = [np.asarray, sparse.csr_array]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("metric", METRICS)
def test_each_metric_matches_scipy(metric, standardize, form):
    data = np.column_stack([DATA, np.full(len(DATA), 3.0)])
    truth = distances_to_others(scale(data) if standardize else data, metric)
    assert_nearest(*lists_of(form(data), 20, metric, standardize=standardize), truth)
    rows, distances = space_of(form(data), metric, standardize=standardize).nearest_to(7, 20)
    assert_nearest(rows[None], distances[None], truth[7:8], rtol=1e-9)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(3, 200), st.integers(1, 40), st.floats(0, 1), st.sampled_from(METRICS[:2]), st.sampled_from(FORMS))
def test_any_shape_with_many_ties(n, width, share, metric, form):
    data = np.random.default_rng(n).integers(0, 3, (n, width)).astype(float)
    data[0, 0] = 5
    k = 1 + int(share * (n - 2))
    indices, distances = lists_of(form(data), k, metric)
    assert_nearest(indices, distances, distances_to_others(data, metric), rtol=1e-7)
    np.testing.assert_array_equal(indices, lists_of(form(data), n - 1, metric)[0][:, :k])


@pytest.mark.parametrize("kind", ["csr", "csc", "coo", "lil", "dok", "bsr"])
def test_wide_sparse_rows_in_any_format(kind):
    data = counts(200, 4000)
    truth = distances_to_others(data.toarray().astype(np.float64), "cosine")
    assert_nearest(*lists_of(sparse.csr_matrix(data).asformat(kind), 10, "cosine"), truth, atol=1e-9)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("factor", [1e-200, 1e-30, 1e30, 1e200])
def test_the_scale_does_not_matter(factor, metric, form):
    indices, distances = lists_of(form(DATA * factor), 10, metric)
    unit = 1 if metric in ("cosine", "correlation") else factor
    assert_nearest(indices, distances / unit, distances_to_others(DATA, metric), rtol=1e-4)


@pytest.mark.parametrize("form", FORMS)
def test_a_large_offset_does_not_matter(form):
    assert_nearest(*lists_of(form(DATA + 1.7e9), 10), distances_to_others(DATA), rtol=1e-4)


def test_standardize_evens_out_any_scales():
    data = DATA * np.logspace(-100, 100, DATA.shape[1])
    assert_nearest(*lists_of(data, 10, standardize=True), distances_to_others(scale(DATA)), rtol=1e-4)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("far", [1e9, 1e20, 3e38])
def test_far_outliers_leave_the_other_lists_alone(far, form):
    data = DATA.copy()
    data[0], data[1, 3] = far, -far
    indices, distances = lists_of(form(data), 10)
    assert np.isfinite(distances).all()
    assert_nearest(indices[2:], distances[2:], distances_to_others(data)[2:])


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("metric", METRICS)
def test_copies_are_exactly_zero_apart_and_never_their_own_neighbour(metric, form):
    indices, distances = lists_of(form(np.vstack([np.tile(DATA[0], (300, 1)), DATA[1:]])), 30, metric)
    assert not distances[:300].any()
    assert (indices[:300] < 300).all()
    assert (indices != np.arange(len(indices))[:, None]).all()


def test_data_that_is_nearly_all_copies():
    data = np.zeros((3000, 2))
    data[[5, 6], 0] = 1e-25, 3e-25
    assert_nearest(*lists_of(data, 2), distances_to_others(data))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("metric", "blank"), [("cosine", 0.0), ("correlation", 0.0), ("correlation", 0.3)])
def test_rows_without_a_direction_are_near_only_each_other(metric, blank, form):
    data = DATA[:40].copy()
    data[:3] = blank
    truth = np.ones((40, 40))
    truth[:3, :3], truth[3:, 3:] = 0, all_distances(data[3:], data[3:], metric)
    np.fill_diagonal(truth, np.inf)
    assert_nearest(*lists_of(form(data), 39, metric), truth)


def test_exact_lists_are_the_start_of_wider_ones_to_the_last_bit():
    for narrow, wide in zip(lists_of(DATA, 10), lists_of(DATA, 90), strict=True):
        np.testing.assert_array_equal(narrow, wide[:, :10])


@pytest.mark.parametrize("gap", [1e1, 1e3, 1e5])
def test_tight_groups_far_apart_keep_their_small_distances(gap):
    data = (DATA + gap * np.eye(4, 19)[np.arange(len(DATA)) % 4]).astype(np.float32)
    assert_nearest(*lists_of(data, 10), distances_to_others(data))


def test_nearly_parallel_rows_stay_apart_under_cosine():
    data = DATA + 1e7
    directions = data / np.linalg.norm(data, axis=1, keepdims=True)
    assert_nearest(*lists_of(data, 10, "cosine"), distances_to_others(directions) ** 2 / 2, rtol=1e-4)


def test_the_length_of_a_row_does_not_matter_under_cosine():
    data = DATA * np.logspace(-9, 9, len(DATA))[:, None]
    assert_nearest(*lists_of(data, 10, "cosine"), cosine_distances(DATA) + np.diag([np.inf] * len(DATA)), rtol=1e-4)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_pca_components_searches_the_principal_scores(metric, form):
    truth = distances_to_others(PCA(6, svd_solver="full").fit_transform(DATA * 1e20), metric)
    assert_nearest(*lists_of(form(DATA * 1e20), 10, metric, pca_components=6), truth, rtol=1e-3)


def test_too_many_pca_components_are_clamped_with_a_notice():
    assert_nearest(*lists_of(DATA, 10, pca_components=50), distances_to_others(DATA), rtol=1e-4)
    assert "clamped to 19" in space_of(DATA, pca_components=50).notices[0]
    assert space_of(DATA, pca_components=19).notices == []


@pytest.mark.parametrize("new_form", FORMS)
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("metric", METRICS)
def test_query_finds_the_nearest_fitted_rows(metric, form, new_form):
    fitted, new = DATA[:200] + 1e4 * (np.arange(19) == 2), DATA[200:] + 1e4 * (np.arange(19) == 2)
    space = pickle.loads(pickle.dumps(space_of(form(fitted), metric, standardize=True)))
    indices, distances = space.query(new_form(new), 8)
    mean, spread = fitted.mean(axis=0), fitted.std(axis=0)
    truth = all_distances((new - mean) / spread, (fitted - mean) / spread, metric)
    assert_nearest(indices, distances * finish(space.search(1)).unit, truth, rtol=1e-3)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("options", [{}, {"metric": "correlation"}, {"pca_components": 5}])
def test_a_query_does_not_depend_on_its_batch(options, form):
    space = space_of(form(DATA[:200]), **options)
    together = space.query(form(DATA[200:]), 8)
    for row in (0, 63, 64, 132):
        for whole, alone in zip(together, space.query(form(DATA[200 + row, None]), 8), strict=True):
            np.testing.assert_array_equal(whole[row], alone[0])


def test_narrow_vector_registers_give_the_same_lists(tmp_path):
    """Processors without AVX-512 take other tile shapes; this compiles the narrowest."""
    script = """
import sys, numpy as np
from support.searching import clusters, lists_of
np.savez(sys.argv[1], *lists_of(clusters(333, 19)[0], 10))
"""
    environment = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    environment["PYTHONPATH"] = os.pathsep.join(sys.path)
    subprocess.run([sys.executable, "-c", script, tmp_path / "lists.npz"], env=environment, check=True)
    with np.load(tmp_path / "lists.npz") as lists:
        assert_nearest(*lists.values(), distances_to_others(clusters(333, 19)[0]))


@pytest.mark.parametrize("instructions", ["the best", "AVX2", "portable"])
def test_distances_between_codes_equal_their_formula_with_each_kind_of_instruction(monkeypatch, instructions):
    if instructions != "the best":
        has_avx2 = byte_tiles._products_for(cpu_target.target_context)[0] in (byte_tiles._by_vnni, byte_tiles._by_avx2)
        chosen = (byte_tiles._by_avx2, 8) if instructions == "AVX2" and has_avx2 else (byte_tiles._portably, 4)
        monkeypatch.setattr(byte_tiles, "_products_for", lambda _: chosen)
        for module, name in ((coded, "scan"), (links, "_scan")):
            uncached = numba.njit(getattr(module, name).py_func)
            uncached.argument_types = getattr(module, name).argument_types
            monkeypatch.setattr(module, name, uncached)
    rng, n = np.random.default_rng(0), 101
    data = rng.normal(size=(n, 77)).astype(np.float32)
    data[:40] = np.sign(data[:40])  # Bytes of ±127 alone would overflow a careless sum.
    codes = finish(coded.Codes.of(Points.from_coordinates(data), 1, np.zeros(77, np.float32)))
    every = np.arange(n, dtype=np.uint32)
    rounded = codes.coordinates(every).astype(np.float64)
    np.testing.assert_allclose(rounded, data, atol=np.abs(data).max() / 253)
    errors = np.square(rounded - data).sum(axis=1)
    truth = distances_to_others(rounded) ** 2 - errors - errors[:, None]

    indices, distances = finish(nearest(codes, every, codes, n - 1, selves=every, n_jobs=1))
    assert_nearest(indices, distances**2, truth)
    keys = links.Links.of(indices).nearest(codes, every, every, 30)
    assert_nearest(keys.view(np.uint32)[:, ::2], keys.view(np.float32)[:, 1::2], truth)
