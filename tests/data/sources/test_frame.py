import datetime
import decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from support.tables import TABLE_KINDS, as_pandas, clusters, flowers, held, read_plain

from embedding_widget._data.search import find_rows

X, LABELS = clusters()
every_table = pytest.mark.parametrize("make", TABLE_KINDS.values(), ids=TABLE_KINDS)


@every_table
def test_numeric_and_bool_columns_are_the_features(make):
    frame = flowers().assign(
        flag=pd.array([None, *(LABELS[1:] == 0)], "boolean"),
        count=pd.array([1, None, *LABELS[2:]], "Int8"),
        price=[decimal.Decimal(int(label)) / 4 for label in LABELS],
        day=pd.date_range("2020-01-01", periods=90, tz="Europe/Oslo"),
        date=datetime.date(2020, 1, 1),
        span=pd.Timedelta("1h"),
        level=pd.Categorical(LABELS.astype(str)),
        tags=[["x", "y"]] * 90,
        record=[{"x": 1}] * 90,
    )
    table = read_plain(make(frame))
    assert table.features == ["a", "b", "c", "d", "flag", "count", "price"]
    assert_array_equal(table.usable, np.arange(2, 90))
    assert_array_equal(held(table), np.column_stack([X, LABELS == 0, LABELS, LABELS / 4])[2:])


@every_table
def test_new_columns_replace_those_of_an_earlier_map(make):
    data = make(flowers())
    groups = pd.Categorical.from_codes(LABELS - 1, ["one", "two"])
    first = read_plain(data).with_columns({"map_x": X[:, 0], "map_selected": LABELS == 0, "map_group": groups})
    assert type(first) is type(data)
    assert as_pandas(first)["map_group"][:3].isna().tolist() == [True, False, False]

    again = read_plain(first)
    assert again.features == list("abcd")
    assert again.choice.left_out["map_x"] == "the result of an earlier map"
    second = as_pandas(again.with_columns({"map_x": X[:, 1]}))
    assert second.columns.tolist() == as_pandas(first).columns.tolist()
    assert_array_equal(second["map_x"], X[:, 1])
    assert as_pandas(data).shape == (90, 5)


VECTORS = {
    "arrays": lambda rows: pd.DataFrame({"v": [row and np.array(row) for row in rows], "n": LABELS}),
    "lists": lambda rows: pd.DataFrame({"v": rows, "n": LABELS}),
    "1 × d arrays": lambda rows: pd.DataFrame({"v": [row and np.array([row]) for row in rows], "n": LABELS}),
    "arrow lists": lambda rows: pa.table({"v": rows, "n": LABELS}).to_pandas(types_mapper=pd.ArrowDtype),
    "polars List": lambda rows: pl.DataFrame({"v": rows, "n": LABELS}),
    "polars Array": lambda rows: pl.DataFrame({"v": pl.Series(rows, dtype=pl.Array(pl.Float32, 4)), "n": LABELS}),
    "pyarrow": lambda rows: pa.table({"v": rows, "n": LABELS}),
    "pyarrow fixed": lambda rows: pa.table({"v": pa.array(rows, pa.list_(pa.float32(), 4)), "n": LABELS}),
}


@pytest.mark.parametrize("make", VECTORS.values(), ids=VECTORS)
def test_the_only_column_of_vectors_is_the_features(make):
    table = read_plain(make([None, *X[1:].tolist()]))
    assert table.features == ["v"]
    assert_array_equal(held(table), X[1:])
    assert_array_equal(table.column("v[2]", np.array([0, 7])).values, [np.nan, X[7, 2]])
    assert table.choice.left_out == {"n": "not part of the vectors"}


@every_table
def test_a_column_of_empty_lists_is_noticed(make):
    table = read_plain(make(flowers().assign(tags=[np.zeros(0)] * 90)))
    assert_array_equal(held(table), X)
    assert "'tags' are all empty" in table.notices[0]


def test_a_gap_inside_the_first_vector():
    assert_array_equal(held(read_plain(pd.DataFrame({"v": [[None, 1, 2, 3], *X[1:].tolist()]}))), X[1:])


def test_arrow_string_views_and_nulls():
    notes = pa.array(flowers()["kind"].tolist(), pa.string_view())
    table = read_plain(pa.table({"a": X[:, 0], "nothing": pa.nulls(90), "note": notes}))
    assert "Ignored 1 empty column: 'nothing'." in table.notices
    assert table.rows(np.array([1]))["note"].to_pylist() == ["iris"]


def test_of_two_vector_columns_one_must_be_named():
    frame = pd.DataFrame({"text": list(X), "image": list(X[:, :2])})
    with pytest.raises(ValueError, match="'text' and 'image' each hold vectors"):
        read_plain(frame)
    assert_array_equal(held(read_plain(frame, features="image")), X[:, :2])
    assert_array_equal(held(read_plain(frame["text"])), X)


def test_vectors_of_unequal_length():
    frame = flowers().assign(tokens=[[1, 2]] * 89 + [[1, 2, 3]])
    assert "row 0 has 2 values and row 89 has 3" in read_plain(frame).notices[0]
    with pytest.raises(ValueError, match="row 0 has 2 values and row 89 has 3"):
        read_plain(frame, features="tokens")


@pytest.mark.parametrize(
    "names",
    [[3, 2, 1, 0, 4], ["a", "a", "b", "b", "c"], pd.MultiIndex.from_tuples(zip("xxyyz", "abcde", strict=True))],
    ids=["integer", "repeated", "multi-level"],
)
def test_unusual_column_names(names):
    frame = flowers().set_axis(names, axis=1)
    table = read_plain(frame)
    assert_array_equal(held(table), X)
    assert_array_equal(table.column(names[2]).values, X[:, 2])
    with_map = table.with_columns({"map_x": X[:, 0]})
    assert_array_equal(with_map["map_x"], X[:, 0])
    assert read_plain(with_map).features == table.features


@pytest.mark.parametrize(
    ("features", "message"),
    [(["a", "B"], "Did you mean 'b'"), (["a", "a"], "twice"), ([], "empty"), (["a", "name"], "'name' holds ids")],
)
def test_bad_features(features, message):
    with pytest.raises(ValueError, match=message):
        read_plain(flowers().assign(name=[f"#{row}" for row in range(90)]), features=features)


def test_rows_are_those_of_the_table_as_it_was():
    frame = flowers()
    table = read_plain(frame)
    frame.sort_values("a", inplace=True)
    frame.reset_index(drop=True, inplace=True)
    pd.testing.assert_frame_equal(table.rows(np.array([1, 8])), flowers().iloc[[1, 8]])
    assert_array_equal(table.column("a").values, X[:, 0])


@every_table
def test_search_is_plain_text_in_any_case(make):
    notes = ["Straße (a+b)", None, "a.c", "abc"] + ["x"] * 86
    table = read_plain(make(flowers().assign(note=notes, kind=pd.Categorical(flowers()["kind"]))))
    found = {text: find_rows(table, text).tolist() for text in ("STRASSE", "(a+", "a.c", "none", "nan", " ", "12")}
    assert found == {"STRASSE": [0], "(a+": [0], "a.c": [2], "none": [], "nan": [], " ": [], "12": [12]}
    assert_array_equal(find_rows(table, "Iri"), np.arange(1, 90, 3))


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("lost, card", [0]),
        ("Lost card?", [0]),
        ("can’t", [1]),
        ("male", [2]),
        ("fem", [3]),
        ("arrival", [4]),
        ("卡", [5]),
    ],
)
def test_search_finds_words_as_people_type_them(text, found):
    notes = ["I lost my card", "I can't pay", "male", "female", "card_arrival", "我的卡丢了"] + ["x"] * 84
    assert find_rows(read_plain(flowers().assign(note=notes)), text).tolist() == found


def test_search_reads_every_level_of_the_index():
    index = pd.MultiIndex.from_arrays([[f"plot {i}" for i in range(90)], pd.date_range("2020-01-01", periods=90)])
    table = read_plain(flowers().set_axis(index))
    assert find_rows(table, "plot 89").tolist() == [89]
    assert find_rows(table, "2020-01-03").tolist() == [2]
