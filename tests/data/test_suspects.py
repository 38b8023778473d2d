import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from support.tables import TABLE_KINDS, clusters, flowers, held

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
    ],
)
def test_a_row_number_is_left_out_unless_it_is_named(name, values):
    frame = flowers().assign(**{name: values})
    table = read_table(frame, color="kind")
    assert table.features == list("abcd")
    [notice] = table.notices
    assert repr(name) in notice
    assert read_table(frame, features=["a", name]).features == ["a", name]


@pytest.mark.parametrize(
    ("name", "values"),
    [("acid", SHUFFLED * 17), ("time", ROWS**2), ("x", ROWS * 1.0), ("refractive_index", ROWS / 7), ("n", ROWS // 2)],
)
def test_a_measurement_is_no_row_number(name, values):
    assert name in read_table(flowers().assign(**{name: values})).features


@pytest.mark.parametrize(
    ("values", "is_label"),
    [
        (np.arange(300) % 100, True),
        (np.arange(300) % 101, False),
        (np.arange(300) % 2 == 0, True),
        (np.arange(300) % 3 * 1.0, False),
        (np.append(np.arange(299) % 3, np.nan), True),
    ],
)
def test_a_label_that_colours_the_map_is_no_feature(values, is_label):
    frame = flowers(300).assign(y=values)
    for color in ("y", frame["y"]):
        assert ("y" not in read_table(frame, color=color).features) == is_label
    assert "y" in read_table(frame, color=frame["y"].shift(1)).features


@pytest.mark.parametrize("make", TABLE_KINDS.values(), ids=TABLE_KINDS)
@pytest.mark.parametrize(
    ("cells", "sample"),
    [
        (["3,5"] * 90, "3,5"),
        (["950"] * 89 + ["1,200"], "1,200"),
        (["1.5"] * 50 + ["n/a"] + ["2"] * 39, "n/a"),
        (["?"] * 80 + list("0123456789"), "?"),
        (["$4.20"] * 90, "$4.20"),
        (["12 %"] * 90, "12 %"),
        (["−1 200,5"] * 90, "−1 200,5"),
        (["[0.1, 0.2]"] * 90, "[0.1, 0.2]"),
    ],
)
def test_numbers_as_text_are_named_with_a_sample(make, cells, sample):
    [notice] = read_table(make(flowers().assign(weight=cells)), color="kind").notices
    assert "'weight'" in notice
    assert repr(sample) in notice


@pytest.mark.parametrize("text", ["2020-01-31", "31.01.2020", "12:30", "A12", "3 men in a boat"])
def test_other_text_is_named_as_text(text):
    [notice] = read_table(flowers().assign(note=text)).notices
    assert notice.startswith("Left 'kind' and 'note' out of the features, as text")


FRACTIONS = flowers().assign(a=X[:, 0] + 0.25, d=X[:, 3] + ROWS / 100)
CSV = FRACTIONS.to_csv(index=False, lineterminator="\n")


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        (FRACTIONS.to_csv(sep=";", index=False), "sep=';'"),
        (FRACTIONS.to_csv(sep="\t", index=False), r"sep='\\t'"),
        (FRACTIONS.to_csv(sep=";", decimal=",", index=False), "sep=';'"),
        (FRACTIONS.drop(columns="kind").to_csv(sep=";", decimal=",", index=False), "sep=';'"),
        (FRACTIONS.to_csv(decimal=",", index=False), "'a' holds numbers as text"),
        ("Flowers of 2020\n" + CSV, "skiprows"),
        ("Flowers of 2020,,,,\n" + CSV, "skiprows"),
        ("sep=,\n" + CSV, "skiprows"),
    ],
)
def test_a_misread_file_is_refused_with_the_option_to_pass(text, advice):
    with pytest.raises(ValueError, match=advice):
        read_table(pd.read_csv(io.StringIO(text)))


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        (FRACTIONS.to_csv(index=False, header=False), "header=None"),
        (CSV + ",".join(map(str, FRACTIONS[list("abcd")].sum())) + ",Total\n", "total of the others"),
    ],
)
def test_a_doubtful_file_gets_a_notice(text, advice):
    assert advice in read_table(pd.read_csv(io.StringIO(text))).notices[0]


def test_empty_rows_change_nothing_else():
    frame = flowers().assign(id=ROWS, flag=LABELS == 1, label=LABELS)
    lines = frame.to_csv(index=False).splitlines()
    table = read_table(pd.read_csv(io.StringIO("\n".join([*lines[:9], ",,,,,,,", *lines[9:]]))), color="label")
    assert_array_equal(held(table), np.column_stack([X, LABELS == 1]))
    assert "Dropped 1 of 91 rows" in table.notices[-1]
