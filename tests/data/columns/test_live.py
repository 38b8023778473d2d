"""An edit of the user's data in place is either harmless or an error, however small it is."""

import anndata
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from support.tables import clusters, counts, flowers, held, read_plain

from embedding_widget._data.read import read_table
from embedding_widget._scene.details import RowDetails

X, LABELS = clusters()


@pytest.fixture
def large(monkeypatch):
    """Every array counts as too large to copy."""
    monkeypatch.setattr("embedding_widget._data.features.MOST_COPIED_BYTES", 0)


def edit_one(values):
    stored = values.data if sparse.issparse(values) else values
    stored[(-7,) if stored.ndim == 1 else (-7, 1)] += 1


FORMS = [np.array, np.asfortranarray, sparse.csr_array, sparse.csc_matrix, lambda values: values.astype("i2")]


@pytest.mark.usefixtures("large")
@pytest.mark.parametrize("form", FORMS)
def test_one_cell_of_a_large_array_is_noticed_by_every_reader(form):
    values = form(clusters(50_000)[0])
    table, unprepared = read_plain(values), read_plain(values)
    details, before = RowDetails(table, [0]), held(table)
    edit_one(values)
    readers = [
        table.check_unchanged,
        lambda: table.column(0),
        lambda: table.rows(np.arange(3)),
        lambda: table.with_columns({}),
        lambda: table.reread(prepare="table"),
        lambda: details.row(0),
        lambda: unprepared.matrix,
    ]
    for read in readers:
        with pytest.raises(ValueError, match="changed in place"):
            read()
    assert_array_equal(held(table), before)


@pytest.mark.parametrize("form", [*FORMS[:3], lambda values: pd.DataFrame(values, copy=False)])
def test_what_was_copied_stays_as_it_was_mapped(form):
    values = X.copy()
    data = form(values)
    table = read_plain(data)
    edit_one(values if isinstance(data, pd.DataFrame) else data)
    assert_array_equal(held(table), X)
    assert_array_equal(table.column(1).values + table.column(0).values, X[:, :2].sum(axis=1))
    with pytest.raises(ValueError, match="changed in place"):
        table.reread(prepare="table")


def test_counts_that_are_logged_in_place_right_after_the_constructor_give_the_map_of_the_counts():
    adata = anndata.AnnData(sparse.csr_matrix(counts()[0], dtype=np.float32))
    table = read_table(adata)
    np.log1p(adata.X.data, out=adata.X.data)
    assert_array_equal(held(table), held(read_table(counts()[0])))


@pytest.mark.usefixtures("large")
def test_sorting_the_indices_of_a_sparse_matrix_is_no_edit():
    values = sparse.csr_matrix(X[:, ::-1])[:, [3, 2, 1, 0]]
    table = read_plain(values)
    values.sort_indices()
    assert_array_equal(held(table), X)
    values.indices[:4] = values.indices[3::-1]
    with pytest.raises(ValueError, match="changed in place"):
        table.check_unchanged()


def test_labels_are_read_as_they_are_now_and_features_as_they_were_mapped():
    frame = flowers().assign(label=LABELS)
    table = read_plain(frame, color="label")
    frame.loc[:60, "label"], frame.loc[3, "a"] = 7, 0
    frame["b"] *= 10
    frame["later"] = LABELS
    assert table.column("label").values.tolist() == frame["label"].tolist()
    assert table.column("later").values.tolist() == LABELS.tolist()
    assert table.column("b").values.tolist() == flowers()["b"].tolist()
    pd.testing.assert_frame_equal(table.rows(np.array([3, 70])), frame.iloc[[3, 70], :-1])
    with pytest.raises(ValueError, match="changed in place"):
        table.reread(features=["a", "b"])


def test_a_mended_column_can_become_a_feature():
    frame = flowers().assign(price=["950", "1,200"] * 45)
    table = read_plain(frame)
    frame["price"] = [950, 1200] * 45
    assert_array_equal(held(table.reread(features=["price", "a"]))[:, 0], frame["price"])


def shuffle_values(frame):
    frame.iloc[:, :] = frame.sample(frac=1, random_state=0).to_numpy()


def swap_two_rows(frame):
    frame.iloc[[4, 5], :] = frame.iloc[[5, 4]].to_numpy()


@pytest.mark.parametrize(
    "move",
    [
        shuffle_values,
        swap_two_rows,
        lambda frame: frame.sort_values("a", inplace=True, ignore_index=True),
        lambda frame: frame.drop(index=3, inplace=True),
    ],
)
def test_rows_that_have_moved_are_not_taken_for_the_points(move):
    frame = flowers()
    table = read_plain(frame)
    move(frame)
    pd.testing.assert_frame_equal(table.rows(np.arange(90)), flowers())
    assert table.column("kind").values.tolist() == flowers()["kind"].tolist()
    frame["later"] = 1
    with pytest.raises(ValueError, match="no longer line up"):
        table.column("later")


def test_metadata_that_was_sorted_and_numbered_anew_is_not_taken_for_the_points():
    metadata = flowers()[["kind"]].copy()
    table = read_table(X, metadata=metadata)
    metadata.sort_values("kind", inplace=True, ignore_index=True)
    assert table.column("kind").values.tolist() == flowers()["kind"].tolist()


def test_polars_follows_the_same_rules():
    frame = pl.from_pandas(flowers())
    table = read_plain(frame)
    frame.insert_column(0, pl.Series("later", LABELS))
    frame[2, "kind"], frame[2, "a"] = "tulip", -1.0
    assert_array_equal(table.column("later").values, LABELS)
    assert (table.column("kind").values[2], table.column("a").values[2]) == ("tulip", X[2, 0])
    assert table.rows(np.array([2])).columns == [*"abcd", "kind"]
