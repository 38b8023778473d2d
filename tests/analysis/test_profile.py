"""Profiles, against pandas's own groupby."""

import anndata
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from support.tables import TABLE_KINDS, clusters, counts, customers, survey

from embedding_widget._analysis.profile import profile
from embedding_widget._data.columns.kinds import Column, Kind
from embedding_widget._data.read import read_table
from embedding_widget.errors import UserError


def profiled(data, labels, columns=None, metadata=None, **options):
    codes, names = pd.factorize(pd.Series(labels), sort=True)
    return profile(read_table(data, metadata=metadata), np.arange(len(codes)), codes, names, columns, **options)


def shown(found):
    return {column.header: column for column in found.columns}


@pytest.mark.parametrize("kind", TABLE_KINDS)
def test_figures_are_those_of_groupby_and_cells_are_in_the_users_units(kind):
    true = customers().assign(wait=lambda frame: frame.last_order - frame.signup)
    true.loc[::7, "spend"] = np.nan
    written = true.assign(
        spend=true.spend.map("${:,.2f}".format, na_action="ignore"), discount=true.discount.map("{:.0f}%".format)
    )
    columns = ["spend", "discount", "signup", "wait", "region", "newsletter"]
    found, groups = profiled(TABLE_KINDS[kind](written), true.segment, columns), true.groupby("segment")
    assert found.table["size"].to_dict() == groups.size().to_dict()
    for name in columns[:4]:
        assert found.table[name].tolist() == groups[name].median().tolist()
    shares = pd.crosstab(true.segment, true.region, normalize="index").add_prefix("region = ")
    assert_allclose(found.table[shares.columns], shares)
    assert_allclose(found.table["newsletter = True"], groups.newsletter.mean())
    assert shown(found)["spend"].cells[-1] == f"${groups.spend.median()['top']:,.0f}"
    assert shown(found)["discount"].cells[0] == f"{groups.discount.median()['bargain']:.0f}%"
    for column in found.columns:
        assert len(column.cells) == 5
        assert np.abs(column.strength).max() <= 1
        if "→" not in column.header:
            assert (np.diff(column.strength[np.argsort(column.values)]) >= 0).all()


def test_the_defaults_differ_and_have_no_ids_twins_or_noise():
    frame = customers().sort_values("segment", ignore_index=True)
    frame = frame.assign(id=np.arange(len(frame)), code=pd.factorize(frame.segment)[0], cents=100 * frame.spend)
    found = profiled(frame, frame.segment, leave_out=["segment"], added="newsletter")
    sources = list(dict.fromkeys(column.source for column in found.columns))
    assert (sorted(sources[:-1]), sources[-1]) == (
        ["discount", "last_order", "orders", "signup", "spend"],
        "newsletter",
    )


def test_parts_of_a_vector_show_only_if_there_is_nothing_else():
    X, labels = clusters(width=40)
    assert len(profiled(X, labels).columns) > 2
    described = profiled(X, labels, metadata={"age": labels * 10 + np.arange(90) % 7})
    assert list(described.table) == ["size", "age"]


@pytest.mark.parametrize("error", [bool, int, lambda flag: 3 * flag])
def test_it_says_which_theme_has_most_errors_and_which_grew(error):
    rng = np.random.default_rng(0)
    theme = rng.integers(0, 10, 5000)
    age = np.where((theme == 7) & (rng.random(5000) < 0.2), rng.integers(0, 7, 5000), rng.integers(0, 100, 5000))
    notes = pd.DataFrame(
        {
            "error": list(map(error, (rng.random(5000) < np.where(theme == 4, 0.2, 0.03)).tolist())),
            "created": pd.Timestamp("2025-06-30") - pd.to_timedelta(age, "D"),
        }
    )
    for columns in (None, ["error", "created"]):
        found = profiled(rng.normal(size=(5000, 30)), theme, columns, metadata=notes)
        [errors] = [column for column in found.columns if column.source == "error"]
        assert found.table[errors.header].idxmax() == errors.strength.argmax() == 4
        assert found.table["created growth"].idxmax() == 7
        assert found.table["created last 7 days"].tolist() == np.bincount(theme[age < 7]).tolist()
        assert found.table["created previous 7 days"].tolist() == np.bincount(theme[age // 7 == 1]).tolist()


def test_a_category_of_many_levels_gives_those_that_tell():
    X, labels = clusters(900)
    word = np.where(
        np.arange(900) % 2,
        np.array(["ash", "elm", "oak"])[labels],
        np.char.add("w ", (np.arange(900) // 9).astype(str)),
    )
    table = profiled(X, labels, "word", metadata={"word": word}).table
    assert len(table.columns) == 13
    assert [table[f"word = {tree}"].idxmax() for tree in ("ash", "elm", "oak")] == [0, 1, 2]


def test_some_rows_empty_groups_gaps_extra_columns_and_a_column_called_size():
    frame = survey().assign(weight=lambda frame: frame.weight.mask(frame.group == "a"))
    rows = np.arange(30, 120)
    extra = {"map_cluster": lambda: Column("map_cluster", "map_cluster", pd.Series(np.arange(120) % 3), Kind.INTEGER)}
    codes, columns = np.array([0, 2, -1])[rows % 3], ["size", "weight", "map_cluster"]
    found = profile(read_table(frame), rows, codes, ["a", "unused", "b"], columns, extra=extra)
    assert (found.table.index.tolist(), found.codes.tolist()) == (["a", "b"], [0, 2])
    assert found.table["size"].tolist() == [30, 30]
    assert found.table["median size"]["b"] == frame["size"][31::3].median()
    assert shown(found)["weight"].cells[0] == "–"
    assert found.table["map_cluster = 0"].tolist() == [1, 0]


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_genes_have_their_normalised_mean_and_share_and_markers_form_blocks(form):
    X, labels = counts(600)
    names = ["RPL3", *(f"G{place}" for place in range(1, 120))]
    found = profiled(anndata.AnnData(form(X), var=pd.DataFrame(index=names)), labels)
    places = [names.index(column.source) for column in found.columns]
    assert [place % 6 for place in places] == [0, 0, 0, 1, 1, 1, 2, 2, 2]
    assert 0 not in places
    normalised = pd.DataFrame(np.log1p(X / X.sum(axis=1, keepdims=True) * 1e4), columns=names)
    for column in found.columns:
        gene = normalised[column.source]
        assert_allclose(found.table[column.source], gene.groupby(labels).mean(), rtol=1e-5)
        assert_allclose(found.table[f"{column.source} expressed"], (gene > 0).groupby(labels).mean())
        assert (column.scaled_mean.min(), column.scaled_mean.max()) == (0, 1)


def test_one_group_has_a_profile_too():
    assert profiled(survey(), np.zeros(120, int)).table["income"][0] == survey().income.median()


@pytest.mark.parametrize(
    ("columns", "message"),
    [("wieght", "Did you mean 'weight'"), ("note", "nearly every row"), ([["size"]], "names of")],
)
def test_a_column_that_has_no_profile_is_refused(columns, message):
    with pytest.raises(UserError, match=message):
        profiled(survey(), survey().group, columns)
