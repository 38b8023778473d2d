import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from embedding_widget._numeric.blas import single_threaded_blas


def fewest_threads():
    return min(library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas")


def test_overlapping_holders_restore_the_limit_when_the_last_leaves():
    if not any(library["user_api"] == "blas" for library in threadpool_info()):
        pytest.skip("this BLAS has no thread setting")
    with threadpool_limits(2, "blas"):
        first, second = single_threaded_blas(), single_threaded_blas()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert fewest_threads() == 1
        second.__exit__(None, None, None)
        assert fewest_threads() == 2
