"""A table that is read again, added to or changed after the map was made."""

import narwhals as nw
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from support.tables import TABLE_KINDS, cells, clusters, flowers, held, read_plain, shares, survey

from embedding_widget._data.checklist import checklist
from embedding_widget._data.fingerprint import fingerprint
from embedding_widget._scene.details import RowDetails
from embedding_widget._scene.scales import color_choices

X, LABELS = clusters()
PAIRS = np.random.default_rng(0).normal(size=(90, 2)).astype(np.float32)


def test_features_are_chosen_anew_and_the_label_stays_out():
    table = read_plain(flowers().assign(y=LABELS), color="y")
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
        read_plain(flowers()).reread(**changes)


def test_the_checklist_has_each_columns_share_or_the_reason():
    frame = survey().assign(tags=[["x"]] * 120, key=[f"K{row:04}" for row in range(120)])
    table = read_plain(frame, features=["size", "weight"])
    variances = frame[["size", "weight"]].var()
    assert shares(table) == pytest.approx(dict(variances / variances.sum()), rel=1e-4)
    assert [choice.name for choice in checklist(table) if choice.obstacle] == ["tags", "key"]
    assert checklist(table, lambda: table.matrix, standardize=True)[0].share == 0.5
    table = read_plain(frame, prepare="table", color="group")
    columns = np.split(held(table).var(axis=0), [1, 4, 5])
    assert_allclose(list(shares(table).values()), [each.sum() / sum(map(sum, columns)) for each in columns], rtol=1e-3)
    assert checklist(table)[5].note == "held out as the label"
    choices = checklist(read_plain(cells(), features="X"))
    assert [(choice.name, choice.used) for choice in choices] == [("X", True), ("raw", False), ("X_pca", False)]


@pytest.mark.parametrize("make", TABLE_KINDS.values(), ids=TABLE_KINDS)
def test_coordinates_are_shown_as_given_and_are_no_features(make):
    frame = flowers().assign(x=PAIRS[:, 0], y=np.append(np.inf, PAIRS[1:, 1]))
    with np.errstate(invalid="ignore"):  # pandas tries whether infinity is a whole number.
        frame = make(frame)
    table = read_plain(frame, coordinates=("x", "y"))
    assert_array_equal(table.coordinates, np.vstack([[np.nan] * 2, PAIRS[1:]]))
    assert table.features == list("abcd")
    assert table.reread(coordinates=["y", "x"]).matrix is table.matrix
    assert table.reread(prepare="table").coordinates is table.coordinates
    assert table.reread(coordinates=PAIRS).features == list("abcdxy")


@pytest.mark.parametrize("prepare", [None, "auto"])
def test_coordinates_and_labels_alone_make_a_viewer(prepare):
    frame = flowers()[["a", "b", "kind"]]
    table = read_plain(frame, coordinates=["a", "b"], prepare=prepare)
    assert (table.pipeline, table.features, len(table.usable)) == (None, [], 0)
    assert "no numeric column" in table.no_features_reason
    assert RowDetails(table).row(1)["fields"] == [["kind", "iris"]]
    assert table.reread(features=table.features).pipeline is None
    with pytest.raises(ValueError, match="only its coordinates"):
        table.encode(frame)


def test_a_column_that_is_added_later_serves_while_the_rows_line_up():
    adata = cells()
    table = read_plain(adata)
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


def test_numbers_in_the_other_byte_order_come_back():
    frame = pd.DataFrame(X.astype(">f4"), index=np.arange(90).astype(">i8"), columns=list("abcd"))
    records = np.rec.fromarrays(X.T, dtype=[(name, ">f8") for name in "abcd"])
    for data in (frame, records, X.astype(">f8")):
        table = read_plain(data)
        assert_array_equal(table.rows(np.array([5, 2])).sort_index(), X[[2, 5]])
        assert RowDetails(table).fields(np.array([2]), table.features[:1])[0][1] == [f"{X[2, 0]:.0f}"]
    assert frame.dtypes.iloc[0] == ">f4"


@pytest.mark.filterwarnings("ignore:Variable names are not unique")
def test_whatever_is_listed_colours_as_itself():
    adata = cells()
    adata.var_names = ["CD4", "CD4", "type", "CD4 (2)", "CD4"]
    tables = [
        (read_plain(adata, features="X"), adata.X.toarray()),
        (read_plain(flowers().set_axis(["a", "b", "a", "a", "kind"], axis=1)), X),
        (read_plain(X, metadata=pd.DataFrame({0: LABELS})), X),
    ]
    for table, values in tables:
        assert_array_equal(np.transpose([table.column(name).values for name in table.measures[0].names]), values)
        assert_array_equal(held(table.reread(features=table.features)), values)


def test_the_fingerprint_is_of_the_users_own_values():
    plain = read_plain(survey())
    assert fingerprint(plain) == fingerprint(read_plain(survey(), prepare="table", features=plain.features))
    prints = {fingerprint(read_plain(make(survey()), prepare="table")) for make in TABLE_KINDS.values()}
    assert len(prints) == 1
    # The first has the same z-scores.
    for other in (survey().assign(size=2 * survey()["size"]), survey().assign(town=survey()["town"][::-1].to_numpy())):
        assert fingerprint(read_plain(other, prepare="table")) not in prints
    forms = [sparse.csr_array(X), sparse.csc_matrix(X), sparse.csr_array(X[::-1])]
    first, same, other = (fingerprint(read_plain(form, prepare="counts")) for form in forms)
    assert first == same != other
    viewers = [read_plain(flowers()[["kind"]], coordinates=pairs) for pairs in (PAIRS, PAIRS + 1)]
    assert fingerprint(viewers[0]) != fingerprint(viewers[1])


@pytest.mark.parametrize("make", TABLE_KINDS.values(), ids=TABLE_KINDS)
def test_a_result_of_integers_keeps_its_gaps(make):
    result = read_plain(make(flowers(3))).with_columns({"map_cluster": pd.array([1, None, 0], "Int64")})
    column = nw.from_native(result)["map_cluster"]
    assert (column.dtype, column.fill_null(-1).to_list()) == (nw.Int64, [1, -1, 0])
