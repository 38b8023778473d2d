import io
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from scipy.spatial.distance import pdist
from support.tables import clusters, flowers, held, noticed, read_plain

from embedding_widget._data.read import read_table

X, LABELS = clusters()
ROWS = np.arange(90)
SHUFFLED = np.random.default_rng(0).permutation(90)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Unnamed: 0", ROWS % 30),
        ("n", ROWS + 1000),
        ("n", SHUFFLED),
        ("n", ROWS + ROWS // 7),
        ("n", np.where(ROWS == 4, np.nan, ROWS)),
        ("PassengerId", SHUFFLED * 17),
        ("order_id", ROWS * 10.0),
        ("PID", 526_000_000 + SHUFFLED * 4_000_037),
        ("parcel", 526_000_000 + SHUFFLED * 4_000_037),
        ("zip", 10_000 + SHUFFLED % 70 * 911),
        ("Sample Number", SHUFFLED % 40),
        ("sample", ROWS % 45),
        ("V1", ROWS * 40.0 + SHUFFLED % 30),
    ],
)
def test_a_row_number_is_left_out_unless_it_is_named(name, values):
    frame = flowers().assign(**{name: values})
    table = read_plain(frame, color="kind")
    assert table.features == list("abcd")
    [notice] = table.notices
    assert repr(name) in notice
    assert name not in read_table(frame).features
    assert read_plain(frame, features=["a", name]).features == ["a", name]


@pytest.mark.parametrize(
    ("name", "values"),
    [("acid", SHUFFLED * 17), ("time", ROWS**2), ("x", ROWS * 1.0), ("refractive_index", ROWS / 7), ("n", ROWS // 2)],
)
def test_a_measurement_is_no_row_number(name, values):
    assert name in read_plain(flowers().assign(**{name: values})).features


@pytest.mark.parametrize(
    ("values", "is_label"),
    [
        (np.arange(300) % 100, True),
        (np.arange(300) * 7 % 101, False),
        (np.arange(300) % 2 == 0, True),
        (np.arange(300) % 3 * 1.0, False),
        (np.append(np.arange(299) % 3, np.nan), True),
    ],
)
def test_a_label_that_colours_the_map_is_no_feature(values, is_label):
    frame = flowers(300).assign(y=values)
    for color in ("y", frame["y"]):
        assert ("y" not in read_plain(frame, color=color).features) == is_label
    assert "y" in read_plain(frame, color=frame["y"].shift(1)).features


FRACTIONS = flowers().assign(a=X[:, 0] + 0.25, d=X[:, 3] + ROWS / 100)
CSV = FRACTIONS.to_csv(index=False, lineterminator="\n")


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        (FRACTIONS.to_csv(sep=";", index=False), "sep=';'"),
        (FRACTIONS.to_csv(sep="\t", index=False), r"sep='\\t'"),
        (FRACTIONS.to_csv(sep=";", decimal=",", index=False), "sep=';'"),
        (FRACTIONS.drop(columns="kind").to_csv(sep=";", decimal=",", index=False), "sep=';'"),
        (FRACTIONS.to_csv(decimal=",", index=False), 'prepare="auto"'),
        ("Flowers of 2020\n" + CSV, "skiprows"),
        ("Flowers of 2020,,,,\n" + CSV, "skiprows"),
        ("sep=,\n" + CSV, "skiprows"),
    ],
)
def test_a_misread_file_is_refused_with_the_option_to_pass(text, advice):
    with pytest.raises(ValueError, match=advice):
        read_plain(pd.read_csv(io.StringIO(text)))


@pytest.mark.parametrize(
    ("text", "option"),
    [(FRACTIONS.to_csv(sep=";", index=False), "separator=';'"), ("Flowers of 2020,,,,\n" + CSV, "skip_rows")],
)
def test_a_file_that_polars_misread_is_refused_with_its_option(text, option):
    with pytest.raises(ValueError, match=option):
        read_table(pl.read_csv(io.StringIO(text)))


@pytest.mark.parametrize(("read", "option"), [(pd.read_csv, "header=None"), (pl.read_csv, "has_header=False")])
def test_a_file_without_a_header_gets_a_notice(read, option):
    assert noticed(read_table(read(io.StringIO(FRACTIONS.to_csv(index=False, header=False)))), option)


@pytest.mark.parametrize("read", [pd.read_csv, partial(pl.read_csv, infer_schema_length=None)])
def test_a_total_and_the_na_of_r_change_nothing_else(read):
    frame = FRACTIONS.assign(b=FRACTIONS.b.mask(ROWS == 7), kind=FRACTIONS.kind.mask(ROWS == 9))
    total = f"{frame.a.sum()},{frame.b.sum()},{frame.c.mean()},{frame.d.sum()},Total\n,,,,\n"
    table = read_table(read(io.StringIO(frame.to_csv(index=False, na_rep="NA", lineterminator="\n") + total)))
    assert_array_equal(table.usable, ROWS)
    np.testing.assert_allclose(pdist(held(table)), pdist(held(read_table(frame))), atol=1e-5)
    assert noticed(table, "row 90", "total of the others")


def test_another_name_for_the_label_is_held_out_with_it():
    frame = flowers().assign(code=LABELS * 2.5, alive=np.where(LABELS == 0, "yes", "no"), survived=1 * (LABELS == 0))
    assert read_table(frame, color="survived").features == [*"abcd", "kind", "code"]
    table = read_table(frame, color="kind")
    assert table.features == [*"abcd", "alive", "survived"]
    assert noticed(table, "'code'", "label 'kind'")
    chosen = table.reread(features=["a", "code"])
    assert [chosen.is_feature(name) for name in ("kind", "code", "a", "b")] == [True, True, True, False]


def test_a_few_codes_are_a_category():
    table = read_table(flowers().assign(store_id=np.array([17, 4, 900])[LABELS]), features=["store_id"])
    assert len(np.unique(pdist(held(table)).round(4))) == 2


def test_empty_rows_change_nothing_else():
    frame = flowers().assign(id=ROWS, flag=LABELS == 1, label=LABELS)
    lines = frame.to_csv(index=False).splitlines()
    table = read_plain(pd.read_csv(io.StringIO("\n".join([*lines[:9], ",,,,,,,", *lines[9:]]))), color="label")
    assert_array_equal(held(table), np.column_stack([X, LABELS == 1]))
    assert "Dropped 1 of 91 rows" in table.notices[-1]
