"""Columns count as far as they show structure, judged by what the map then does with known groups."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score, mutual_info_score
from sklearn.neighbors import NearestNeighbors
from support.tables import customers, held, shares

from embedding_widget._data.prepare.weights import _mutual_information
from embedding_widget._data.read import read_table
from embedding_widget._numeric.work import finish


def agreement(table, labels):
    """The share of each row's ten nearest rows that have its label."""
    nearest = NearestNeighbors(n_neighbors=10).fit(held(table)).kneighbors(return_distance=False)
    labels = np.asarray(labels)
    return np.mean(labels[nearest] == labels[:, None])


def with_noise(table, count, seed):
    rng, n = np.random.default_rng(seed), len(table)
    kinds = [
        lambda: rng.choice(list("pqrstu"), n),
        lambda: rng.random(n),
        lambda: rng.integers(1, 6, n),
        lambda: rng.lognormal(size=n) * (rng.random(n) < 0.3),
    ]
    return table.assign(**{f"noise {chr(97 + place)}": kinds[place % 4]() for place in range(count)})


def test_mutual_information_equals_scikit_learns():
    rng = np.random.default_rng(0)
    codes = np.array([rng.integers(0, 3, 200), rng.integers(0, 7, 200), np.arange(200) % 2])
    codes[1, :100] = codes[0, :100]
    expected = [[mutual_info_score(one, other) for other in codes] for one in codes]
    np.testing.assert_allclose(finish(_mutual_information(codes)), expected, atol=1e-12)


@pytest.mark.parametrize(("seed", "noise"), [(0, 0), (1, 4), (2, 16)])
def test_segments_are_found_beside_random_columns(make, seed, noise):
    table = with_noise(customers(seed=seed), noise, seed)
    w = make(table, color="segment", method="pca", resolution=0.1).wait()
    w.cluster()
    assert adjusted_rand_score(table.segment, w.to_frame().map_cluster) > 0.95
    assert agreement(w._level.table, table.region) < 0.3


@pytest.mark.parametrize("related", [False, True])
def test_a_grid_of_blobs_in_two_independent_columns_stays(related):
    rng = np.random.default_rng(0)
    cell, other = rng.integers(0, 4, (1_200, 2)), rng.normal(size=1_200)
    table = pd.DataFrame(rng.normal(cell, 0.1) * [1, 500], columns=["width", "weight"])
    table["shop"] = rng.choice(list("pqr"), 1_200)
    if related:
        table = table.assign(pay=other, tax=other + rng.normal(0, 0.3, 1_200))
    read = read_table(table)
    assert agreement(read, cell @ [1, 4]) > 0.95
    assert agreement(read, table.shop) < 0.4


def test_categories_alone_keep_their_classes():
    rng = np.random.default_rng(0)
    hidden = rng.integers(0, 4, 800)
    answers = {
        f"q{name}": np.where(rng.random(800) < 0.8, (hidden + at) % 4, rng.integers(0, 4, 800))
        for at, name in enumerate("abcdef")
    }
    table = pd.DataFrame(answers).map("wxyz".__getitem__).assign(shop=rng.choice(list("pqr"), 800))
    assert agreement(read_table(table), hidden) > 0.95
    assert shares(read_table(table))["shop"] < 0.001
    unrelated = shares(read_table(table[["qa", "shop"]]))
    assert unrelated == pytest.approx({"qa": 0.5, "shop": 0.5})


def test_numbers_that_relate_to_nothing_weigh_alike():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(500, 3)) * [1, 40, 9_000], columns=["age", "pay", "tax"])
    assert list(shares(read_table(table)).values()) == pytest.approx([1 / 3] * 3, abs=0.01)


def test_twins_share_the_weight_of_one_column():
    table = (
        customers().drop(columns=["zip", "segment"]).assign(tier=lambda rows: np.where(rows.spend > 400, "hi", "lo"))
    )
    alone = shares(read_table(table))
    twice = shares(read_table(table.assign(cents=table.spend * -100, flag=table.tier == "hi")))
    assert twice["spend"] + twice["cents"] == pytest.approx(alone["spend"], rel=0.05)
    assert twice["tier"] + twice["flag"] == pytest.approx(alone["tier"], rel=0.05)


def test_rounding_cuts_no_group_into_slices():
    rng = np.random.default_rng(0)
    level = np.append(rng.normal(size=600), rng.normal(8, 0.01, 600))
    table = pd.DataFrame(
        {
            "pay": level,
            "tax": level * rng.normal(1, 0.002, 1_200),
            "percent": rng.normal(20 + 2 * (level > 4), 6).round(),
        }
    )
    prepared = held(read_table(table))
    gaps = np.diff(np.quantile(prepared[600:, 2], np.linspace(0.2, 0.8, 60)))
    assert gaps.max() < 0.5 * prepared[:, 2].std() / 6  # half of what one percent is worth
    assert (np.diff(prepared[:, 2][np.argsort(table.percent, kind="stable")]) > -prepared[:, 2].std() / 3).all()
