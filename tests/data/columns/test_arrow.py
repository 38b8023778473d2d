import datetime
import uuid

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from numpy.testing import assert_array_equal
from support.tables import clusters, flowers, held, read_plain

from embedding_widget._data.read import read_table

X, LABELS = clusters()
NUMBERS = pa.table(flowers()[list("abcd")])
DAYS = [datetime.datetime(2024, 1, 1 + int(label)) for label in LABELS]


@pytest.mark.parametrize("wrap", [lambda table: table, lambda table: table.to_pandas(types_mapper=pd.ArrowDtype)])
@pytest.mark.parametrize(
    "values", [(LABELS == 0).tolist(), DAYS, (LABELS * 1.0).tolist()], ids=["bool", "date", "float"]
)
def test_a_dictionary_of_any_type_keeps_its_values(wrap, values):
    table = read_table(wrap(NUMBERS.append_column("k", pa.array(values).dictionary_encode())))
    assert table.column("k").values.tolist() == values
    assert "k" in table.features


def odd_columns():
    from_polars = pa.table(pl.DataFrame({"c": pl.Series(flowers().kind, dtype=pl.Categorical), "l": [["x", "y"]] * 90}))
    yield "polars category", from_polars["c"], True
    yield "polars texts", from_polars["l"], False
    yield "cut", pa.table(pd.DataFrame({"c": pd.cut(X[:, 0], 3)}))["c"], True
    yield "run ends", pc.run_end_encode(pa.array(np.sort(LABELS) * 2.5)), True
    yield "uuid", pa.array([uuid.UUID(int=row).bytes for row in range(90)], pa.binary(16)).cast(pa.uuid()), False
    if hasattr(pa, "json_"):
        yield "json", pa.array([f'{{"row": {row}}}' for row in range(90)], pa.json_()), False


@pytest.mark.parametrize(("column", "is_feature"), [pytest.param(*rest, id=name) for name, *rest in odd_columns()])
def test_no_type_stands_in_the_way(make, column, is_feature):
    w = make(NUMBERS.append_column("odd", column), method="pca").wait()
    w.selection = [4, 7]
    assert ("odd" in w.features) == is_feature
    assert w.selected["odd"].to_pylist() == [column.to_pylist()[row] for row in (4, 7)]
    assert w.to_frame().column_names[4:7] == ["odd", "map_x", "map_y"]
    assert w.comm.ask("rows", sort=None, descending=False, start=0, count=2)["total"] == 2


def test_a_column_of_tensors_is_the_vectors():
    tensors = pa.FixedShapeTensorArray.from_numpy_ndarray(X.reshape(90, 2, 2))
    table = read_table(pa.table({"tensor": tensors, "n": LABELS}))
    assert table.features == ["tensor"]
    assert_array_equal(held(table), X)


class Dataset:
    """As a Hugging Face Dataset is: it has a length and rows, and only `to_pandas` gives its table."""

    def __len__(self):
        return 90

    def __getitem__(self, row):
        return flowers().iloc[row].to_dict()

    def to_pandas(self):
        return flowers()


@pytest.mark.parametrize("make", [lambda: NUMBERS.to_batches()[0], NUMBERS.to_reader, Dataset])
def test_whatever_gives_a_table_keeps_its_names(make):
    table = read_plain(make())
    assert table.features == list("abcd")
    assert_array_equal(held(table), X)


@pytest.mark.parametrize("color", [pa.chunked_array([LABELS]), pl.Series(LABELS), LABELS, LABELS.tolist()])
def test_a_label_that_is_given_by_its_values_is_held_out(color):
    assert read_table(NUMBERS.append_column("k", pa.array(LABELS)), color=color).features == list("abcd")
