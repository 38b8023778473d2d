import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn.datasets import load_breast_cancer, load_digits, load_wine
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsClassifier
from support.tables import TABLE_KINDS, cells, counts, held, noticed, read_plain, survey

from embedding_widget._data.read import read_table

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning:embedding_widget")

RANDOM = np.random.default_rng(0)
COUNTS, TYPES = counts()
DIGITS = load_digits().data
COMPONENTS = PCA(20, random_state=0).fit_transform(DIGITS)


def vote(table, labels):
    return np.mean(KNeighborsClassifier(5).fit(held(table), labels).predict(None) == labels)


@pytest.mark.parametrize("make", TABLE_KINDS.values(), ids=TABLE_KINDS)
def test_columns_of_any_unit_are_heard_and_the_same_by_name(make):
    table = read_table(make(survey()), color="group")
    assert (table.features, list(table.choice.levels), table.notices) == (
        ["size", "town", "weight", "income"],
        ["town"],
        [],
    )
    assert_allclose(held(table).var(axis=0)[[0, 4]], 1, atol=0.01)
    assert vote(table, survey()["group"]) > 0.95
    assert_array_equal(table.column("income").values, survey()["income"])
    assert read_table(make(survey()), features=table.features).matrix.fingerprint() == table.matrix.fingerprint()


def test_components_are_the_features_whatever_stands_beside_them():
    table = read_table(
        pd.DataFrame(COMPONENTS).add_prefix("PC").assign(depth=RANDOM.lognormal(8, 1, len(DIGITS)), lab="x")
    )
    assert_allclose(held(table), COMPONENTS, rtol=1e-6)
    assert noticed(table, "'depth'")


@pytest.mark.parametrize("outlier", [50, 1e9, -1e300])
def test_one_outlier_leaves_its_column_a_voice(outlier):
    frame = survey()
    clean = held(read_table(frame, prepare="table"))[1:, 0]
    frame.loc[0, "size"] = outlier
    column = held(read_table(frame, prepare="table"))[:, 0]
    assert abs(column[0]) == 4
    assert column[1:].std() == pytest.approx(clean.std(), rel=0.1)


def test_a_heavy_tail_leaves_the_bulk_resolved():
    values = held(read_table(RANDOM.lognormal(0, 2, (2_000, 2)), prepare="table"))
    assert (np.ptp(np.quantile(values, [0.25, 0.75], axis=0), axis=0) > 0.4).all()


def test_no_row_is_dropped_for_a_gap():
    frame = survey()
    frame.loc[:80, "size"], frame.loc[5, "town"], frame.loc[7, "weight"] = np.nan, None, np.inf
    assert len(read_table(frame, prepare="table").usable) == 120
    with pytest.raises(ValueError, match="'town'"):
        read_table(frame, prepare="table", missing="raise")


def test_a_table_as_people_type_it_gives_the_matrix_of_the_clean_one():
    clean = survey().assign(id=range(120))
    clean.loc[4, "income"] = np.nan
    typed = clean.assign(income=clean["income"].map(str).replace("nan", " ? "), id=[f" {row}" for row in range(120)])
    typed.loc[::4, "town"] = typed["town"].str.upper().str.replace(" ", "  ") + " "
    lines = typed.to_csv(index=False).splitlines()
    saved = pd.read_csv(io.StringIO("\n".join([*lines[:9], ",,,,,,", *lines[9:], ", ,,,,,"])), dtype={"id": str})
    table = read_table(saved, prepare="auto", color="group")
    assert_allclose(held(table), held(read_table(clean, prepare="auto", color="group")), atol=1e-6)
    assert noticed(table, "2 empty rows")
    assert table.column("income").values[0] == clean["income"][0]


def test_one_letter_in_two_encodings_is_one_and_a_typo_is_noticed():
    frame = survey().replace({"town": {"Lima": "Bogot\u00e1"}})
    frame.loc[:1, "town"] = ["Bogota\u0301", "New Yrok"]
    table = read_table(frame, features=["town"])
    assert table.matrix.shape[1] == 4
    assert noticed(table, "'new yrok'", "looks like 'new york'")


def test_the_results_of_an_earlier_map_are_never_default_features():
    frame = survey().assign(map_cluster=np.arange(120) % 4, map_group=["x", "y"] * 60, map_x=np.linspace(0, 1, 120))
    for prepare in (None, "auto", "table"):
        assert not [name for name in read_table(frame, prepare=prepare).features if name.startswith("map_")]


def test_a_named_category_is_encoded_without_any_preparation():
    table = read_plain(survey(), features=["town", "size"])
    assert (table.features, table.preparation) == (["town", "size"], None)
    assert_allclose(held(table)[:, 3], survey()["size"], atol=1e-6)
    assert_array_equal(pdist(held(table)[:, :3]) > 0, pdist(pd.factorize(survey()["town"])[0][:, None]) > 0)
    assert read_table(survey()[["town", "group"]], prepare="auto").matrix.shape == (120, 6)


def test_a_sparse_table_stays_sparse_and_keeps_the_distances():
    values = COUNTS * RANDOM.random(COUNTS.shape)
    table = read_table(sparse.csc_array(values), prepare="table")
    assert table.matrix.is_sparse
    assert_allclose(pdist(held(table)), pdist(held(read_table(values, prepare="table"))), rtol=1e-5)


SHARING_A_UNIT = {
    "pixels": DIGITS,
    "pixels from 0 to 1": DIGITS / 16,
    "a few bright pictures": np.minimum(DIGITS[:20].repeat(4, axis=1) * 32, 250 + np.arange(256) % 6),
    "pictures": DIGITS.reshape(-1, 8, 8),
    "sparse pixels": sparse.csr_array(DIGITS),
    "a table of pixels": load_digits(as_frame=True).data.assign(label="x"),
    "components": COMPONENTS,
    "steep components": PCA(5).fit_transform(load_wine().data),
    "a table of components": pd.DataFrame(COMPONENTS).add_prefix("PC"),
    "vectors": RANDOM.normal(size=(200, 384)) * RANDOM.lognormal(0, 1, 384),
    "a column of vectors": pd.DataFrame({"vector": list(load_wine().data), "n": 1.5}),
    "fingerprints": RANDOM.random((200, 256)) < 0.1,
    "obsm": cells(),
    "a shape in space": pd.DataFrame(RANDOM.random((200, 3)) * [1, 2, 4], columns=list("xyz")),
}


@pytest.mark.parametrize("data", SHARING_A_UNIT.values(), ids=SHARING_A_UNIT)
def test_pixels_components_and_vectors_are_left_alone(data):
    plain, auto = read_plain(data), read_table(data, prepare="auto")
    assert auto.preparation is None
    assert auto.matrix.fingerprint() == plain.matrix.fingerprint()


def test_auto_knows_a_table_without_names_and_leaves_sets_alone():
    for data in (load_wine().data, load_breast_cancer().data, load_wine(as_frame=True).data):
        assert read_table(data, prepare="auto").preparation == "table"
    assert read_table(COUNTS, prepare="auto", metric="hellinger").preparation is None


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_many_duplicate_rows_are_noticed(form):
    def notices(values):
        return " ".join(read_plain(form(values)).pipeline.work.result().notices)

    assert "50 of 200 rows are duplicates" in notices(DIGITS[np.arange(200) % 150])
    assert not notices(DIGITS[np.arange(200) % 195])
    assert not notices(np.random.default_rng(0).normal(size=(1000, 3)) + 1e8 * (np.arange(1000) % 2)[:, None])
