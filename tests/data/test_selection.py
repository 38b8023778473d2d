import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support.tables import flowers

from embedding_widget._data.read import read_table
from embedding_widget._data.search import find_rows

FRAME = flowers(6).set_axis([50, 40, 30, 20, 10, 10])
TABLE = read_table(FRAME)
MASK = [False, True, False, True, False, False]


@pytest.mark.parametrize(
    "selection",
    [
        [3, 1, 3],
        (1, 3),
        {3, 1},
        range(1, 4, 2),
        np.array([3, 1], np.uint8),
        pl.Series([1, 3]),
        MASK,
        np.array(MASK),
        pd.Series(MASK, FRAME.index),
        pd.Series([None, *MASK[1:]], FRAME.index, "boolean"),
        pl.Series([None, *MASK[1:]]),
        pa.chunked_array([MASK]),
        pd.Index([20, 40, 20]),
    ],
)
def test_every_form_of_selection(selection):
    assert TABLE.positions(selection).tolist() == [1, 3]


@pytest.mark.parametrize("selection", [None, [], np.array([]), pd.Index([]), [False] * 6])
def test_every_form_of_nothing(selection):
    assert TABLE.positions(selection).tolist() == []


@pytest.mark.parametrize(
    ("selection", "error", "message"),
    [
        ([6], ValueError, "0 to 5.*pandas.Index"),
        ([-1], ValueError, "0 to 5"),
        ([2**70], ValueError, "0 to 5"),
        ([1.5], TypeError, "integers"),
        ([1, None], TypeError, "integers"),
        (["a"], TypeError, "pandas.Index"),
        ("a", TypeError, "type str"),
        (3, TypeError, "type int"),
        (FRAME, TypeError, "type DataFrame"),
        ([[1, 2]], ValueError, "one dimension"),
        (MASK[:5], ValueError, "5 values.*6 rows"),
        (pd.Index([10]), ValueError, "10 names several rows.*positions"),
        (pd.Index([1]), ValueError, "no label 1"),
        (pd.MultiIndex.from_tuples([(1, 2)]), ValueError, "level"),
        (pd.Series(MASK), ValueError, "another index.*to_numpy"),
        (pd.Series(MASK, FRAME.index).astype(int), TypeError, "boolean mask"),
    ],
)
def test_refusals_say_what_to_pass(selection, error, message):
    with pytest.raises(error, match=message):
        TABLE.positions(selection)


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("lost card", [0, 1, 2]),
        ('"lost card"', [1]),
        ("“my  CARD” lost", [0]),
        ("urgent card", [2]),
        ('"card', [0, 1, 2, 3]),
        ('""', []),
        ('"丢了"', [3]),
    ],
)
def test_search_finds_all_words_in_any_order_and_a_phrase_exactly(text, rows):
    texts = ["I lost my card", "Lost\ncard!", "lost cardigan", "我丢了card"]
    frame = pd.DataFrame({"x": [1.0, 2, 4, 8], "text": texts, "tag": [None, "", "urgent", "low"]})
    assert find_rows(read_table(frame), text).tolist() == rows
