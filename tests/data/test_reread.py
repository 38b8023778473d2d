"""A table that is read again, added to or changed after the map was made."""

import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from support.tables import TABLE_KINDS, cells, clusters, flowers, held, survey

from embedding_widget._data.read import read_table
from embedding_widget._scene.details import RowDetails
from embedding_widget._scene.scales import color_choices

X, LABELS = clusters()
PAIRS = np.random.default_rng(0).normal(size=(90, 2)).astype(np.float32)


def test_features_are_chosen_anew_and_the_label_stays_out():
    table = read_table(flowers().assign(y=LABELS), color="y")
    fewer = table.reread(features=["c", "y"])
    assert_array_equal(held(fewer), np.column_stack([X[:, 2], LABELS]))
    assert fewer.arguments["features"] == ["c", "y"]
    assert fewer.reread(features=None).features == table.features == list("abcd")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"prepare": "tabel"}, "prepare must be"),
        ({"prepare": ["table"]}, "prepare must be"),
        ({"layer": "raw"}, "not an AnnData"),
        ({"features": ["a", "kind"], "prepare": "counts"}, "'kind' cannot be"),
        ({"coordinates": ["a", "B"]}, "Did you mean 'b'"),
        ({"coordinates": ["a", "kind"]}, "must be numbers"),
        ({"coordinates": ["a", "a"]}, "twice"),
        ({"coordinates": "a"}, "two column names"),
        ({"coordinates": 3}, "two column names"),
        ({"coordinates": PAIRS[:80]}, r"\(90, 2\).*\(80, 2\)"),
        ({"coordinates": PAIRS * np.nan}, "No row has finite"),
        ({"coordinates": pd.DataFrame(PAIRS)[::-1]}, "another order"),
    ],
)
def test_a_bad_argument_is_refused_with_the_cause(changes, message):
    with pytest.raises((ValueError, TypeError), match=message):
        read_table(flowers()).reread(**changes)


def test_the_checklist_has_each_columns_share_or_the_reason():
    frame = survey().assign(day=pd.Timestamp("2020"))
    table = read_table(frame, features=["size", "weight"])
    choices = {choice.name: choice for choice in table.feature_choices(False)}
    variances = frame[["size", "weight"]].var()
    assert choices["size"].share == pytest.approx(variances["size"] / variances.sum(), rel=1e-4)
    assert [name for name, choice in choices.items() if choice.used] == ["size", "weight"]
    assert [name for name, choice in choices.items() if choice.reason] == ["note", "day"]
    assert table.feature_choices(True)[0].share == 0.5
    shares = [choice.share for choice in read_table(frame, prepare="table").feature_choices(False) if choice.used]
    assert_allclose(shares, [0.2] * 5, atol=0.005)
    choices = read_table(cells(), features="X").feature_choices(False)
    assert [(choice.name, choice.used) for choice in choices] == [("X", True), ("raw", False), ("X_pca", False)]


@pytest.mark.parametrize("make", TABLE_KINDS.values(), ids=TABLE_KINDS)
def test_coordinates_are_shown_as_given_and_are_no_features(make):
    frame = flowers().assign(x=PAIRS[:, 0], y=np.append(np.inf, PAIRS[1:, 1]))
    table = read_table(make(frame), coordinates=("x", "y"))
    assert_array_equal(table.coordinates, np.vstack([[np.nan] * 2, PAIRS[1:]]))
    assert table.features == list("abcd")
    assert table.reread(coordinates=["y", "x"]).matrix is table.matrix
    assert table.reread(prepare="table").coordinates is table.coordinates
    assert table.reread(coordinates=PAIRS).features == list("abcdxy")


@pytest.mark.parametrize("prepare", [None, "auto"])
def test_coordinates_and_labels_alone_make_a_viewer(prepare):
    frame = flowers()[["a", "b", "kind"]]
    table = read_table(frame, coordinates=["a", "b"], prepare=prepare)
    assert (table.matrix, table.features, len(table.usable)) == (None, [], 0)
    assert "no numeric column" in table.no_features_reason
    assert RowDetails(table).row(1)["fields"] == [["kind", "iris"]]
    assert table.reread(features=table.features).matrix is None
    with pytest.raises(ValueError, match="only its coordinates"):
        table.encode(frame)


def test_a_column_that_is_added_later_serves_while_the_rows_line_up():
    adata = cells()
    table = read_table(adata)
    for labels in (LABELS, LABELS % 2):
        adata.obs["leiden"], adata.uns["leiden_colors"] = pd.Categorical(labels), ["red", "green", "blue"]
        assert_array_equal(table.column("leiden").values, labels)
    assert table.column("leiden").stored_colors[0] == "red"
    assert ("leiden", "leiden", "column") in color_choices(table)
    adata.obs = adata.obs[::-1]
    with pytest.raises(ValueError, match="no longer line up"):
        table.column("leiden")
    assert_array_equal(table.column("type").values, cells().obs["type"])
    assert not color_choices(table, "leiden")


def test_a_sort_that_numbers_the_rows_anew_is_noticed():
    frame = flowers()
    table = read_table(frame)
    frame["e"] = PAIRS[:, 0]
    assert_array_equal(held(table.reread(features=["a", "e"]))[:, 1], PAIRS[:, 0])
    frame.sort_values("a", inplace=True, ignore_index=True)
    with pytest.raises(ValueError, match="no longer line up"):
        table.column("e")
    assert_array_equal(table.column("a").values, X[:, 0])
    polars = pl.from_pandas(flowers())
    table = read_table(polars)
    polars.insert_column(0, pl.Series("e", LABELS))
    assert_array_equal(table.column("e").values, LABELS)


@pytest.mark.parametrize("n", [90, 50_000])
@pytest.mark.parametrize("form", [np.asarray, lambda values: pd.DataFrame(values, copy=False)])
def test_a_shuffle_in_place_is_refused_by_every_reader(form, n):
    values = clusters(n)[0]
    table = read_table(form(values))
    details = RowDetails(table, [0])
    np.random.default_rng(0).shuffle(values)
    readers = [
        table.check_unchanged,
        lambda: table.column(0),
        lambda: table.rows(np.arange(3)),
        lambda: table.with_columns({}),
        lambda: table.reread(prepare="table"),
        lambda: details.row(0),
    ]
    for read in readers:
        with pytest.raises(ValueError, match="changed in place"):
            read()


def test_edits_that_move_no_row_leave_the_rows_readable():
    frame = flowers().assign(label=LABELS)
    table = read_table(frame, color="label")
    frame.loc[:60, "label"], frame.loc[:60, "kind"] = 7, "tulip"
    table.check_unchanged()
    frame.loc[3, "a"] = 0
    frame.loc[:, "b"] *= 10
    assert table.rows(np.array([70]))["kind"].tolist() == ["iris"]
    if int(pd.__version__.split(".")[0]) >= 3:  # it copies on write, so the table keeps the values that were mapped
        table.check_unchanged()
        assert table.column("b").values.tolist() == flowers()["b"].tolist()
    else:
        with pytest.raises(ValueError, match="changed in place"):
            table.check_unchanged()


def test_a_change_to_sparse_values_is_noticed_and_sorting_the_indices_is_not():
    values = sparse.csr_matrix(X[:, ::-1])[:, [3, 2, 1, 0]]
    table = read_table(values)
    values.sort_indices()
    table.check_unchanged()
    values.data[:] = values.data[::-1]
    with pytest.raises(ValueError, match="changed in place"):
        table.check_unchanged()


def test_numbers_in_the_other_byte_order_come_back():
    frame = pd.DataFrame(X.astype(">f4"), index=np.arange(90).astype(">i8"), columns=list("abcd"))
    records = np.rec.fromarrays(X.T, dtype=[(name, ">f8") for name in "abcd"])
    for data in (frame, records, X.astype(">f8")):
        table = read_table(data)
        assert_array_equal(table.rows(np.array([5, 2])).sort_index(), X[[2, 5]])
        assert RowDetails(table).fields(np.array([2]), table.features[:1])[0][1] == [f"{X[2, 0]:.0f}"]
    assert frame.dtypes.iloc[0] == ">f4"


@pytest.mark.filterwarnings("ignore:Variable names are not unique")
def test_whatever_is_listed_colours_as_itself():
    adata = cells()
    adata.var_names = ["CD4", "CD4", "type", "CD4 (2)", "CD4"]
    tables = [
        (read_table(adata, features="X"), adata.X.toarray()),
        (read_table(flowers().set_axis(["a", "b", "a", "a", "kind"], axis=1)), X),
        (read_table(X, metadata=pd.DataFrame({0: LABELS})), X),
    ]
    for table, values in tables:
        assert_array_equal(np.transpose([table.column(name).values for name in table.measures[0].names]), values)
        assert_array_equal(held(table.reread(features=table.features)), values)


def test_the_fingerprint_is_of_the_users_own_values():
    plain = read_table(survey())
    assert plain.fingerprint() == plain.matrix.fingerprint()
    prints = {read_table(make(survey()), prepare="table").fingerprint() for make in TABLE_KINDS.values()}
    assert len(prints) == 1
    # The first has the same z-scores.
    for other in (survey().assign(size=2 * survey()["size"]), survey().assign(town=survey()["town"][::-1].to_numpy())):
        assert read_table(other, prepare="table").fingerprint() not in prints
    forms = [sparse.csr_array(X), sparse.csc_matrix(X), sparse.csr_array(X[::-1])]
    first, same, other = (read_table(form, prepare="counts").fingerprint() for form in forms)
    assert first == same != other
    viewers = [read_table(flowers()[["kind"]], coordinates=pairs) for pairs in (PAIRS, PAIRS + 1)]
    assert viewers[0].fingerprint() != viewers[1].fingerprint()


@pytest.mark.parametrize("make", TABLE_KINDS.values(), ids=TABLE_KINDS)
def test_a_result_of_integers_keeps_its_gaps(make):
    result = read_table(make(flowers(3))).with_columns({"map_cluster": pd.array([1, None, 0], "Int64")})
    column = nw.from_native(result)["map_cluster"]
    assert (column.dtype, column.fill_null(-1).to_list()) == (nw.Int64, [1, -1, 0])
