import datetime
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.colors import to_hex
from numpy.testing import assert_array_equal
from support.tables import TABLE_KINDS, cells, clusters, flowers

from embedding_widget._data.read import read_table
from embedding_widget._export.drawing.legend import legend_entries
from embedding_widget._scene import palettes
from embedding_widget._scene.scales import MAX_CATEGORIES, color_choices, color_scale, group_scale

every_table = pytest.mark.parametrize("make", TABLE_KINDS.values(), ids=TABLE_KINDS)


def scale_by(table, color):
    return color_scale(table.column_or_values(color, "color"))


def wire_of(values, make):
    wire = scale_by(read_table(make(flowers(len(values)).assign(y=values)), features=["a", "b"]), "y").to_wire()
    json.dumps({key: value for key, value in wire.items() if not isinstance(value, bytes)}, allow_nan=False)
    return wire


@every_table
@pytest.mark.parametrize(
    ("values", "labels", "codes"),
    [
        ([True, False, True], ["False", "True"], [1, 0, 1]),
        (pd.array([True, None, False]), ["False", "True"], [1, 65535, 0]),
        ([10, -2, 9], ["-2", "9", "10"], [2, 0, 1]),
        (pd.array([2**60 + 1, None, 2**60]), [str(2**60), str(2**60 + 1)], [1, 65535, 0]),
        ([2.0, np.nan, 1.0], ["1", "2"], [1, 65535, 0]),
        (["c10", None, "C2", "<b>"], ["<b>", "C2", "c10"], [2, 65535, 1, 0]),
    ],
)
def test_labels(make, values, labels, codes):
    wire = wire_of(values, make)
    assert (wire["kind"], wire["labels"], np.frombuffer(wire["codes"], "<u2").tolist()) == ("categories", labels, codes)


@pytest.mark.parametrize(
    "make",
    [
        TABLE_KINDS["pandas"],
        TABLE_KINDS["pyarrow"],
        lambda frame: TABLE_KINDS["pyarrow"](frame).to_pandas(types_mapper=pd.ArrowDtype),
        lambda frame: pl.from_pandas(frame).cast({"y": pl.String}).cast({"y": pl.Enum(["low", "mid", "high"])}),
    ],
)
def test_a_categorical_keeps_its_order_and_unused_levels(make):
    wire = wire_of(pd.Categorical(["high", "low", None], ["low", "mid", "high"]), make)
    assert wire["labels"] == ["low", "mid", "high"]
    assert np.frombuffer(wire["codes"], "<u2").tolist() == [2, 0, 65535]


@every_table
@pytest.mark.parametrize(
    "values",
    [
        pd.to_datetime(["1970-01-02", None, "1970-01-03"]),
        pd.to_datetime(["1970-01-02", None, "1970-01-03"]).tz_localize("Asia/Tokyo"),
        [datetime.date(1970, 1, 2), None, datetime.date(1970, 1, 3)],
    ],
)
def test_dates_are_milliseconds_on_the_columns_own_clock(make, values):
    wire = wire_of(values, make)
    assert (wire["kind"], wire["domain"]) == ("dates", [864e5, 1728e5])
    assert_array_equal(np.frombuffer(wire["values"]), [864e5, np.nan, 1728e5])
    assert wire["name"] == ("y (Asia/Tokyo)" if getattr(values, "tz", None) else "y")


@every_table
def test_a_stand_in_date_is_an_outlier(make):
    days = [datetime.date(1970, 1, day) for day in range(1, 21)]
    assert wire_of([*days, datetime.date(9999, 12, 31)], make)["domain"] == [0, 19 * 864e5]


@every_table
def test_numbers_and_durations(make):
    wire = wire_of([*np.linspace(0, 1, 50), 1e9, np.nan], make)
    assert (wire["kind"], wire["domain"]) == ("numbers", [0, 1])
    assert_array_equal(np.frombuffer(wire["values"])[-2:], [1e9, np.nan])
    for unit, name in [("D", "days"), ("min", "minutes"), ("ms", "milliseconds")]:
        wire = wire_of(pd.to_timedelta([2, None, 96], unit), make)
        assert (wire["name"], wire["domain"]) == (f"y ({name})", pytest.approx([2, 96]))


def test_a_column_with_one_value_or_none_has_no_range():
    assert wire_of([3.5, np.nan, 3.5], TABLE_KINDS["pandas"])["domain"] == [3.5, 3.5]
    assert wire_of([np.nan] * 3, TABLE_KINDS["pandas"])["domain"] is None


def test_shades_follow_the_wire_format():
    scale = scale_by(read_table(flowers(52)), [*np.linspace(0, 1, 50), 1e9, np.inf])
    table, places = scale.shades(52)
    assert palettes.to_hex(table[places[[0, 49, 50, 51]]]) == [*np.take(scale.palette, [0, -1, -1]), palettes.MISSING]


@pytest.mark.parametrize("form", [list, tuple, np.array, pd.Series, pd.Index, pd.Categorical, pl.Series])
def test_one_value_per_row(form):
    assert scale_by(read_table(flowers(3)), form(["b", "a", "b"])).codes.tolist() == [1, 0, 1]


def test_the_limit_on_categories():
    table = read_table(clusters(MAX_CATEGORIES + 1)[0])
    names = np.arange(MAX_CATEGORIES + 1).astype(str)
    with pytest.raises(ValueError, match=r"2,001 different values.*2,000"):
        scale_by(table, names)
    assert len(scale_by(table, [*names[1:], None]).labels) == MAX_CATEGORIES


@pytest.mark.parametrize(
    ("color", "error", "message"),
    [
        ("kinds", ValueError, "Did you mean 'kind'"),
        ([1, 2], ValueError, "2 values.*90 rows"),
        (np.zeros((90, 3)), ValueError, "one value per row"),
        ([[1, 2]] * 90, TypeError, "one label, number or date"),
        (flowers()["kind"].sort_values(), ValueError, "another order"),
    ],
)
def test_refusals(color, error, message):
    with pytest.raises(error, match=message):
        scale_by(read_table(flowers()), color)


def test_stored_colours_are_used_if_there_are_enough():
    adata = cells()
    assert scale_by(read_table(adata), "type").palette == ["#112233", "#ff0000", "#445566"]
    adata.uns["type_colors"] = ["#112233", "red"]
    scale = scale_by(read_table(adata), "type")
    assert scale.palette == palettes.categorical(3)
    assert "2 colours for 3 categories" in scale.notices[0]
    adata.uns["type_colors"] = ["red", "bleu", "green"]
    assert "'bleu' is not a colour" in scale_by(read_table(adata), "type").notices[0]


@pytest.mark.parametrize(
    "colors",
    [["tab:blue", "C2", "g"], [(1, 0, 0.5), (0, 0, 0), (0.2, 0.4, 0.6)], np.eye(3), ["0.5", "xkcd:sky", "k"]],
)
def test_each_category_keeps_the_colour_that_matplotlib_gives_it(colors):
    adata = cells()
    adata.uns["type_colors"], adata.uns[7] = colors, "a key that is no text"
    expected = [to_hex(color) for color in colors]
    assert scale_by(read_table(adata), "type").palette == expected
    subset = scale_by(read_table(adata[adata.obs["type"] != "B"]), "type")
    assert dict(zip(subset.labels, subset.palette, strict=True)) == {"T": expected[0], "NK": expected[2]}


def test_stored_colours_of_text_go_by_scanpys_order():
    adata = cells()
    adata.obs["type"] = np.tile(["a", "B10", "B9"], 30)
    scale = scale_by(read_table(adata), "type")
    assert dict(zip(scale.labels, scale.palette, strict=True)) == {"B9": "#112233", "B10": "#ff0000", "a": "#445566"}


def test_every_choice_can_be_coloured_by():
    table = read_table(cells())
    choices = color_choices(table, "")
    assert [text for _, text, _ in choices] == [
        "type",
        *(f"G{i}" for i in range(6)),
        *(f"X_pca[{i}]" for i in range(3)),
    ]
    assert [scale_by(table, name).kind for name, _, _ in choices] == ["categories"] + ["numbers"] * 9
    assert color_choices(table, " g5") == [("G5", "G5", "feature")]


def test_an_exact_match_comes_first():
    table = read_table(flowers().rename(columns={"a": "CD45", "b": "CD4"}))
    assert [name for name, _, _ in color_choices(table, "cd4")] == ["CD4", "CD45"]


def test_rows_in_no_group_are_missing():
    assert group_scale(np.array([1, -1, 0]), ["a", "b"]).codes.tolist() == [1, 65535, 0]
    assert group_scale(np.array([-1]), []).shades(1)[1].tolist() == [0]


def test_exports_list_one_value_in_place_of_a_colour_bar():
    def entries(values):
        scale = scale_by(read_table(flowers(3)), values)
        return [(entry.label, entry.rows) for entry in legend_entries(scale, np.ones(3, bool), room=9)]

    assert entries([3.5, np.nan, 3.5]) == [("3.5", 2), ("missing", 1)]
    assert entries([np.nan] * 3) == [("missing", 3)]
    assert entries(pd.to_datetime(["2020-03-01"] * 3).tz_localize("Asia/Tokyo")) == [("2020-03-01", 3)]
