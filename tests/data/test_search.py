"""Conditions and their completion, against the same conditions in pandas."""

import numpy as np
import pandas as pd
import pytest
from support.tables import TABLE_KINDS, cells

from embedding_widget._data.columns.kinds import Column, Kind
from embedding_widget._data.read import read_table
from embedding_widget._data.search import Unfinished, completions, find_rows, split
from embedding_widget.errors import UserError

rng, N = np.random.default_rng(0), 300
true = pd.DataFrame(
    {
        "age": np.where(np.arange(N) % 10, rng.integers(1, 80, N), np.nan),
        "Lot Area": rng.integers(0, 3000, N),
        "ratio": (rng.integers(0, 10, N) / 10).astype(np.float32),
        "spend": rng.uniform(0, 3000, N).round(2),
        "discount": rng.choice([5, 10, 15], N),
        "density": rng.uniform(0, 99, N).round(1),
        "signup": pd.Timestamp("2023-06-01") + pd.to_timedelta(rng.integers(0, 24 * 700, N), "h"),
        "wait": pd.to_timedelta(rng.integers(0, 200, N), "h"),
        "sex": rng.choice(["female", "male"], N),
        "town": rng.choice(["New York", "York", "Rock and Roll", ">50K", "Côte d'Or", None], N),
        "often": pd.Categorical.from_codes(rng.integers(0, 3, N), ["never", "rarely", "daily"], ordered=True),
        "alone": rng.random(N) < 0.5,
        "key": 2**60 + np.arange(N),
        "note": rng.choice(["I can't pay and it's late", "lost my card", "2 > 1 here"], N),
    }
)
true["paid"] = true.signup.dt.normalize()
written = true.assign(
    spend=true.spend.map("${:,.2f}".format),
    discount=true.discount.map("{}%".format),
    density=true.density.map(lambda number: f"{number}".replace(".", ",")),
    paid=true.paid.dt.strftime("%d/%m/%Y"),
    sex=true.sex.mask(np.arange(N) % 7 == 0, true.sex.str.upper() + " "),
)
DAY = true.paid[0]
FOUND = {
    "age > 40 and sex = female": (true.age > 40) & (true.sex == "female"),
    "AGE>=40, Sex=='Female'": (true.age >= 40) & (true.sex == "female"),
    "age != 30": true.age.notna() & (true.age != 30),
    "age = missing": true.age.isna(),
    "age ≤ 40 and": true.age <= 40,
    '"lot area" < 1,200': true["Lot Area"] < 1200,
    "card Lot Area < 1e3": (true["Lot Area"] < 1000) & (true.note == "lost my card"),
    "ratio <= 0.3": true.ratio < 0.35,
    "spend > $1,200.50": true.spend > 1200.5,
    "spend > 1200 lost": (true.spend > 1200) & (true.note == "lost my card"),
    "discount > 7%": true.discount > 7,
    "discount = 10": true.discount == 10,
    "density < 48,5 and density > 10.5": (true.density < 48.5) & (true.density > 10.5),
    "signup = 2024": true.signup.dt.year == 2024,
    "signup > 2024": true.signup.dt.year > 2024,
    "signup <= 2024-03": true.signup < "2024-04-01",
    "signup = march 2024": true.signup.dt.strftime("%Y%m") == "202403",
    "signup != 2024-Q1": true.signup.dt.to_period("Q") != "2024Q1",
    f"signup = {DAY:%Y-%m-%d}": true.paid == DAY,
    f"signup >= {true.signup[0]:%Y-%m-%d %H:%M}": true.signup >= true.signup[0],
    "paid < 02/03/2024": true.paid < "2024-03-02",
    "wait > 3 days": true.wait > "72h",
    "town = new york": true.town == "New York",
    "town = Rock and Roll and alone = yes": (true.town == "Rock and Roll") & true.alone,
    "town = >50K": true.town == ">50K",
    "town = Côte d'Or and can't": (true.town == "Côte d'Or") & true.note.str.contains("can't"),
    "town != York": true.town.notna() & (true.town != "York"),
    "alone = False": ~true.alone,
    f"key = {2**60 + 1}": true.index == 1,
    "can't pay and it's late": true.note.str.contains("late"),
    '"2 > 1"': true.note.str.contains(">"),
}


@pytest.fixture(scope="module")
def table():
    return read_table(written)


@pytest.mark.parametrize("kind", TABLE_KINDS)
def test_conditions_select_what_pandas_would(kind):
    table = read_table(TABLE_KINDS[kind](written))
    for text, expected in FOUND.items():
        assert 0 < expected.sum() < N
        assert find_rows(table, text).tolist() == np.flatnonzero(expected).tolist(), text


def test_ordered_categories_compare_in_their_order(table):
    assert np.array_equal(split(table, "often >= rarely").mask, true.often != "never")


def test_dates_go_by_the_clock_of_their_zone():
    when = pd.date_range("2023-12-31 22:00", periods=N, freq="h", tz="Asia/Tokyo")
    assert find_rows(read_table(written.assign(when=when)), "when = 2023").tolist() == [0, 1]


def test_no_start_of_a_right_text_is_called_wrong(table):
    for text in FOUND.keys() - {"town = >50K"}:
        for end in range(len(text)):
            try:
                find_rows(table, text[:end])
            except Unfinished:
                continue


@pytest.mark.parametrize("text", ["age >", "sex = fem", 'town = "New Y', "signup > 2024-0", "age > 4 and Lot A"])
def test_a_half_typed_text_is_unfinished(table, text):
    with pytest.raises(Unfinished):
        find_rows(table, text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("agee > 40", "no column 'agee'. Did you mean 'age'"),
        ("sex = femal and age > 3", "no sex called 'femal'. Did you mean 'female'"),
        ('sex = "fem"', "no sex called 'fem'"),
        ("sex < male", "have no order"),
        ("age > 40k", "numbers such as .* '40k'"),
        ("ratio > 5%", "'5%'"),
        ("age = yes", "'yes'"),
        ("signup > 03/04/2024", "holds dates"),
        ("signup > 2024-13", "holds dates"),
        ("age => 4", "no comparison"),
        ("> 4", "begins with a column"),
        ("age > 40 or sex = male", 'no "or"'),
        ("sex = male or female", 'no "or"'),
        ("not sex = male", '"not"'),
        ("age > __import__('os').getpid()", "cannot be compared"),
    ],
)
def test_a_wrong_text_is_refused_with_its_cause(table, text, message):
    with pytest.raises(UserError, match=message) as raised:
        find_rows(table, text)
    assert not isinstance(raised.value, Unfinished)


def test_the_words_are_kept_apart_from_the_conditions(table):
    assert split(table, "bread and butter") == (None, "bread and butter")
    assert split(table, 'bread and butter and age > 4 and "a b" sex = male').words == 'bread and butter "a b"'


def test_extra_columns_are_read_only_when_named(table):
    clusters = Column("map_cluster", "map_cluster", pd.Series(pd.Categorical(np.arange(N) % 3)), Kind.CATEGORY)
    extra = {"map_cluster": lambda: clusters, "age": lambda: clusters, "map_group": pytest.fail}
    assert find_rows(table, "map_cluster = 1 and age < 2", extra).tolist() == list(range(1, N, 3))
    assert [each.label for each in completions(table, "map", extra)] == ["map_cluster", "map_group"]


def test_genes_are_found_in_any_case():
    adata = cells()
    expected = (adata.raw.X[:, 5].toarray().ravel() > 0) & (adata.obs["type"] != "T")
    assert find_rows(read_table(adata), "g5 > 0 and type != t").tolist() == np.flatnonzero(expected).tolist()


@pytest.mark.parametrize(
    ("text", "texts"),
    [
        ("a", ["age ", "alone ", '"Lot Area" ']),
        ("age > 4 and lot a", ['age > 4 and "Lot Area" ']),
        ("town=yo", ["town= York ", 'town= "New York" ']),
        ("often < ", ["often < never ", "often < rarely ", "often < daily "]),
        ("alone = ", ["alone = yes ", "alone = no "]),
        ("lost a", []),
        ("age > ", []),
        ("nothing = ", []),
    ],
)
def test_names_and_then_levels_are_completed(table, text, texts):
    assert [each.text for each in completions(table, text)] == texts


def test_every_completed_level_selects_its_rows(table):
    offered = completions(table, "town =")
    assert len(offered) == 5
    for text, label in offered:
        assert find_rows(table, text).tolist() == np.flatnonzero(true.town == label).tolist()
