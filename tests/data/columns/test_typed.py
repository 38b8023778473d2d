"""Columns as people write them, against the values that they mean."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.tables import TABLE_KINDS, customers, flowers, held, noticed

from embedding_widget._data.columns.kinds import Kind, kind_of
from embedding_widget._data.columns.typed import typed
from embedding_widget._data.read import read_table

NAN = np.nan


def read(cells):
    values = pd.Series(cells)
    return typed(values, kind_of(values))


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["$1,612.58", "$48.84", "-$3.00", "($1,200.00)", "7"], [1612.58, 48.84, -3, -1200, 7]),
        (["$1,200", "$950"], [1200, 950]),
        (["8%", "12.5 %", "0"], [8, 12.5, 0]),
        (["1 200 €", "950 €", "1\u00a0000\u00a0000,50 €"], [1200, 950, 1_000_000.5]),
        (["48,0", "0,232", "31", "−4,93", "1,5E-03"], [48, 0.232, 31, -4.93, 0.0015]),
        (["1.234,5", "1.200", "12"], [1234.5, 1200, 12]),
        (["1,234,567", "1,200"], [1_234_567, 1200]),
        (["1'200.5", "12,34,567"], [1200.5, 1_234_567]),
        (["1.200", "3.5e2"], [1.2, 350]),
        (["12 kg", "7.5kg"], [12, 7.5]),
        (["EUR 12.50", "EUR 1,000.00", "3.00-"], [12.5, 1000, -3]),
        ([" 4.5", "NA", "?", "", None, "#DIV/0!", "2"], [4.5, NAN, NAN, NAN, NAN, NAN, 2]),
        (["１２", "٣٠", "7"], [12, 30, 7]),
        ([3, "4,5", 7], [3, 4.5, 7]),
        ([38, -999, 41, 45], [38, NAN, 41, 45]),
        (["12000", "-9999", "-99", "90000"], [12000, NAN, NAN, 90000]),
        ([1, 99, 5, 3, 99], [1, NAN, 5, 3, NAN]),
        ([400, 999, 650, 999], [400, 999, 650, 999]),
        ([-800, -999, 900], [-800, -999, 900]),
    ],
)
def test_numbers_with_one_reading(cells, numbers):
    assert_allclose(read(cells).numbers(), numbers, rtol=1e-14)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["950", "1,200"], "'1,200' may be for decimals or for thousands"),
        (["950 €", "1.200 €"], "'1.200 €' may be for decimals"),
        (["1.5", "2.25", "3,5"], "'3,5' is not written like"),
        (["12", "13", "1o"], "'1o' is not written like|'1o' is not in the unit"),
        (["$3", "€4"], "not in the unit"),
        (["8%", "0.08"], "'8%' is not in the unit"),
        (["01/02/2024", "03/04/2024"], "'01/02/2024' may have the day or the month first"),
        (["2024-01-31", "2024-02-28", "soon"], "'soon' is not written like the other dates"),
        (["[0.1, 0.2]", "[0.3, 0.4]"], "json.loads"),
    ],
)
def test_text_with_no_single_reading_is_not_guessed(cells, cause):
    column = read(cells)
    assert column.kind is Kind.TEXT
    assert pd.Series([column.doubt]).str.contains(cause).all()


@pytest.mark.parametrize(
    "cells",
    [["0042", "0913", "1200"], ["A12", "B7"], ["1A", "2B"], ["12:30", "9:15"], ["1st", "2nd"], ["3 men in a boat"]],
)
def test_codes_and_other_text_stay_text(cells):
    assert (read(cells).kind, read(cells).doubt) == (Kind.TEXT, None)


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d",
        "%Y/%m/%d",
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d.%m.%Y",
        "%m/%d/%y",
        "%d %B %Y",
        "%b %d, %Y",
        "%d-%b-%y",
        "%Y-%m-%dT%H:%M:%SZ",
    ],
)
def test_dates_in_one_spelling(spelling):
    days = pd.date_range("2023-05-02", periods=40, freq="9D")
    column = read([*days.strftime(spelling), "NA"])
    assert column.kind is Kind.DATE
    assert_array_equal(column.numbers(), [*(days - pd.Timestamp(0)).days, NAN])


def spelt(table):
    return table.assign(
        signup=table.signup.dt.strftime("%d.%m.%Y"),
        last_order=table.last_order.dt.date,
        spend=[f"{each:,.2f} €".replace(",", " ").replace(".", ",") for each in table.spend],
        discount=[f"{each:.0f}%" for each in table.discount],
        zip=table.zip.astype(str),
        region=np.where(np.arange(len(table)) % 2, table.region.str.upper() + " ", table.region),
    )


@pytest.mark.parametrize("make", TABLE_KINDS.values(), ids=TABLE_KINDS)
def test_a_table_in_another_spelling_is_the_same_table(make):
    clean, written = (
        read_table(customers(300), color="segment"),
        read_table(make(spelt(customers(300))), color="segment"),
    )
    assert written.features == clean.features
    assert_allclose(held(written), held(clean), atol=1e-6)
    assert_allclose(written.encode(make(spelt(customers(300))[4:5])), held(clean)[4:5], atol=1e-6)
    assert_allclose(written.encode(customers(300)[4:5]), held(clean)[4:5], atol=1e-6)
    assert (written.column("signup").kind, written.column("discount").cells[0][-1]) == (Kind.DATE, "%")


def test_all_the_columns_in_doubt_share_one_notice():
    table = read_table(
        flowers().assign(price=["950", "1,200"] * 45, day=["01/02/2024", "03/04/2024"] * 45), color="kind"
    )
    [notice] = table.notices
    assert table.features == list("abcd")
    assert all(word in notice for word in ("'price'", "'1,200'", "'day'", "'01/02/2024'"))
    with pytest.raises(ValueError, match="'1,200' may be"):
        table.reread(features=["a", "price"])


def test_stand_ins_are_gaps_in_the_map_and_its_colours_unless_the_values_are_wanted_as_they_are():
    gaps = flowers().assign(a=lambda table: table.a.mask(table.index % 10 == 0))
    table = read_table(gaps.fillna(-999))
    assert_array_equal(held(table), held(read_table(gaps)))
    assert_array_equal(table.column("a").values, gaps.a)
    assert noticed(table, "-999 in 'a'")
    assert held(table.reread(prepare=None)).min() == -999


@pytest.mark.parametrize("make", TABLE_KINDS.values(), ids=TABLE_KINDS)
def test_an_ordered_category_keeps_its_order(make):
    order = ["never", "rarely", "weekly", "daily"]
    often = pd.DataFrame({"often": pd.Categorical(order * 10, order, ordered=True)})
    if make is TABLE_KINDS["polars"]:
        table = read_table(pl.DataFrame({"often": pl.Series(order * 10, dtype=pl.Enum(order))}))
    else:
        table = read_table(make(often))
    assert (np.diff(held(table)[:4, 0]) > 0).all()
    assert_allclose(table.encode({"often": "Weekly"}), held(table)[[2]], atol=1e-6)


@pytest.mark.parametrize("make", TABLE_KINDS.values(), ids=TABLE_KINDS)
def test_whole_measurements_are_no_labels_and_numbered_classes_are(make):
    row = np.arange(300)
    grams = pd.array([None, *(2700 + 25 * (row[1:] % 94))], "Int64")
    table = read_table(make(flowers(300).assign(grams=grams, kind=row * 7 % 100)), color="grams")
    assert (table.column("grams").holds_labels, table.column("kind").holds_labels) == (False, True)
    assert "grams" in table.features


@pytest.mark.parametrize(("form", "is_label"), [("{}", True), ("{}%", False), ("${}", False)])
def test_small_whole_numbers_with_a_unit_are_no_labels(form, is_label):
    table = read_table(flowers().assign(other=[form.format(row % 9) for row in range(90)]), color="other")
    assert (table.spec.label == "other") == is_label
    assert (table.column("other").kind is Kind.TEXT) == is_label
