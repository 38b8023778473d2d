import numpy as np
import pytest
from support.searching import sheet
from support.solvers import engine_for, run_to
from threadpoolctl import threadpool_info, threadpool_limits

from embedding_widget._numeric.blas import steady_inner, steady_product


@pytest.mark.parametrize(("n", "depth", "width"), [(1, 1, 1), (70, 300, 130), (600, 9, 3), (5, 0, 2), (5, 2, 0)])
def test_products_equal_the_plain_ones(n, depth, width):
    rng = np.random.default_rng(0)
    rows, factors, others = rng.normal(size=(n, depth)), rng.normal(size=(depth, width)), rng.normal(size=(n, width))
    for row_by_row in (False, True):
        np.testing.assert_allclose(steady_product(rows, factors, row_by_row=row_by_row), rows @ factors, atol=1e-11)
    np.testing.assert_allclose(steady_inner(rows, others), rows.T @ others, atol=1e-11)


@pytest.mark.parametrize("options", [{"pca_components": 20}, {"init": "spectral"}])
def test_a_map_does_not_depend_on_the_threads_of_blas(options):
    maps = []
    for threads in (1, 2):
        with threadpool_limits(threads, "blas"):
            maps.append(run_to(engine_for(sheet(1500, 300), method="umap", **options), 3).positions())
    np.testing.assert_array_equal(*maps)


def test_blas_keeps_its_threads_while_it_works_for_us(monkeypatch):
    def threads():
        return [library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"]

    seen, eigh = [], np.linalg.eigh
    monkeypatch.setattr(np.linalg, "eigh", lambda matrix: seen.append(threads()) or eigh(matrix))
    with threadpool_limits(2, "blas"):
        before = threads()
        run_to(engine_for(sheet(100, 5), method="pca"), 1)
    assert seen[0] == before
