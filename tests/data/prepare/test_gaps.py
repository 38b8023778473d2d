import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.impute import SimpleImputer
from support.tables import TABLE_KINDS, clusters, flowers, held, read_plain

from embedding_widget._data.read import read_table

X = clusters()[0]
X[X < 8] = 0
GAPS = np.column_stack([X, np.full(90, np.nan)])
GAPS[[3, 4, 4, 70], [0, 0, 1, 2]] = [np.nan, np.inf, -np.inf, np.nan]
FORMS = {
    "array": np.copy,
    "csr": sparse.csr_matrix,
    "coo": sparse.coo_array,
    "polars": lambda values: TABLE_KINDS["polars"](pd.DataFrame(values).rename(columns=str)),
    "nullable": lambda values: pd.DataFrame(values).astype("Float64"),
    "objects": lambda values: pd.DataFrame(values).astype(object).where(~np.isnan(values), pd.NA),
}
every_form = pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)


@every_form
def test_drop(form):
    table = read_plain(form(GAPS))
    assert_array_equal(table.usable, np.delete(np.arange(90), [3, 4, 70]))
    assert_array_equal(held(table), X[table.usable])
    ignored, dropped = table.notices
    assert "1 empty column" in ignored
    assert "3 of 90 rows" in dropped


@every_form
def test_impute_equals_scikit_learn(form):
    table = read_plain(form(GAPS), missing="impute")
    expected = SimpleImputer(strategy="median").fit_transform(np.where(np.isfinite(GAPS), GAPS, np.nan)[:, :4])
    assert_array_equal(held(table), expected)
    assert "4 gaps filled" in table.pipeline.summary


@every_form
@pytest.mark.parametrize("prepare", [None, "auto", "table", "counts"])
def test_by_default_only_an_empty_row_stays_off_and_drop_holds_under_any_preparation(form, prepare):
    values = np.vstack([GAPS, np.full(5, np.nan)])
    assert_array_equal(read_table(form(values), prepare=prepare).usable, np.arange(90))
    assert len(read_table(form(values), prepare=prepare, missing="drop").usable) == 87


@every_form
def test_raise(form):
    with pytest.raises(ValueError, match="3 of 90 rows"):
        read_plain(form(GAPS), missing="raise")


def test_half_the_rows_may_be_dropped_and_no_more():
    frame = flowers()
    frame.loc[:44, "c"] = frame.loc[:9, "a"] = np.nan
    assert len(read_plain(frame).usable) == 45
    frame.loc[45, "c"] = np.nan
    with pytest.raises(ValueError, match=r"""'c' \(46\) and 'a' \(10\).*missing="impute\""""):
        read_plain(frame)
