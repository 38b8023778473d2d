import tracemalloc

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from support.tables import clusters, flowers, held, read_plain

X, LABELS = clusters()


def test_a_stack_is_flattened_whatever_its_strides():
    stack = np.random.default_rng(0).integers(0, 255, (20, 5, 6), dtype=np.uint8).transpose(0, 2, 1)
    table = read_plain(stack)
    assert_array_equal(held(table), stack.reshape(20, 30))
    assert_array_equal(table.column(7).values, stack[:, 1, 2])


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_features_pick_an_arrays_columns_and_rows_come_back_whole(form):
    values = X * (X > 12)
    table = read_plain(form(values), features=[3, 1])
    assert table.features == [3, 1]
    assert_array_equal(held(table), values[:, [3, 1]])
    rows = table.rows(np.array([2, 5]))
    assert rows.index.tolist() == [2, 5]
    assert_array_equal(rows.to_numpy(), values[[2, 5]])
    assert table.with_columns({"map_x": np.arange(90.0)}).columns.tolist() == [0, 1, 2, 3, "map_x"]


@pytest.mark.parametrize(
    "data",
    [
        [[None, *row[1:]] if place == 4 else row for place, row in enumerate(X.tolist())],
        np.ma.masked_array(X.astype(int), np.arange(X.size).reshape(X.shape) == 16),
    ],
    ids=["None", "masked"],
)
def test_other_ways_to_write_a_gap(data):
    assert_array_equal(held(read_plain(data)), np.delete(X, 4, axis=0))


def test_a_record_array_is_a_table():
    assert read_plain(flowers().to_records(index=False)).features == list("abcd")


def test_metadata_gives_the_rows_and_their_labels():
    metadata = pd.DataFrame({"label": LABELS}, index=np.arange(90)[::-1] * 2)
    table = read_plain(X, metadata=metadata)
    pd.testing.assert_frame_equal(table.rows(table.positions(pd.Index([0, 178]))), metadata.iloc[[0, 89]])


@pytest.mark.parametrize(
    ("data", "options", "error", "message"),
    [
        ("penguins.csv", {}, TypeError, "not a path"),
        ({"a": [1, 2, 3]}, {}, TypeError, "pandas.DataFrame"),
        (None, {}, TypeError, "NoneType"),
        ([], {}, ValueError, "at least 3 rows"),
        ([[1, 2], [3], [4, 5]], {}, ValueError, "different lengths"),
        (X.astype(complex), {}, TypeError, "complex"),
        (X.astype(str), {}, ValueError, "holds text.*such as"),
        (np.zeros((5, 0)), {}, ValueError, "no columns"),
        (np.full((5, 2), np.nan), {}, ValueError, "every value .* is missing"),
        ([1.5, 2.5, 4.0], {}, ValueError, "1-D"),
        (X, {"features": [9]}, ValueError, "no column number 9"),
        (X, {"features": [True, False, True, True]}, ValueError, "no column number True"),
        (X, {"metadata": LABELS}, TypeError, "must be a DataFrame"),
        (X, {"missing": "zero"}, ValueError, "'drop', 'impute' and 'raise'"),
        (flowers(), {"metadata": flowers()}, TypeError, "a table already"),
        (np.ones((4, 4)), {"metric": "precomputed", "features": [0]}, ValueError, "no features"),
    ],
)
def test_refusals_name_the_cause(data, options, error, message):
    with pytest.raises(error, match=message):
        read_plain(data, **options)


def never(block):
    raise AssertionError("the collection was computed")


@pytest.mark.parametrize(
    "lazy",
    [
        da.from_array(X).map_blocks(never, meta=X[:0]),
        dd.from_pandas(pd.DataFrame(X)).map_partitions(never, meta=pd.DataFrame(X[:0])),
        pl.DataFrame(X).lazy().map_batches(never),
        map(never, X),
    ],
    ids=["dask array", "dask frame", "polars", "iterator"],
)
def test_a_lazy_collection_is_never_loaded(lazy):
    with pytest.raises(TypeError, match="sample first"):
        read_plain(lazy)
    with pytest.raises(TypeError, match="sample first"):
        read_plain(X, metadata=lazy)


@pytest.mark.parametrize(
    "make",
    [np.asarray, pl.DataFrame],
    ids=["array", "polars"],
)
def test_the_matrix_is_the_only_copy_of_large_data(make, monkeypatch):
    monkeypatch.setattr("embedding_widget._data.features.MOST_COPIED_BYTES", 2**20)
    monkeypatch.setattr("embedding_widget._data.features.BLOCK_CELLS", 2**15)
    monkeypatch.setattr("embedding_widget._numeric.matrix._READ_CELLS", 2**15)
    values = np.random.default_rng(0).random((20_000, 100))
    values[5, 5] = np.nan
    data = make(values)
    tracemalloc.start()
    try:
        matrix = read_plain(data).matrix
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert_array_equal(matrix.values, np.delete(values, 5, axis=0).astype(np.float32))
    assert peak < 1.5 * matrix.values.nbytes


def test_a_million_empty_columns_are_neither_made_dense_nor_listed():
    narrow = sparse.random_array((400, 300), density=0.05, random_state=0, format="lil")
    narrow[:, 7] = np.random.default_rng(0).normal(0, 1000, (400, 1))
    narrow, width = narrow.tocsr(), 1 << 20
    table = read_plain(sparse.csr_array((narrow.data, narrow.indices * 3000, narrow.indptr), shape=(400, width)))
    tracemalloc.start()
    found = [table.has_column(name) for name in (21_000, "21000", np.int64(0), width, -1, "021", 1.5, "group")]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found == [True] * 3 + [False] * 5
    assert peak < 32 * width  # a dense sample of 64 rows alone is 16 times this
