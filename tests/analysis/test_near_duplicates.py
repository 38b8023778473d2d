import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from sklearn.datasets import load_digits, load_sample_image

from embedding_widget._analysis.near_duplicates import near_duplicates, near_duplicates_of
from embedding_widget._data.read import read_table
from embedding_widget._methods.dataset import Dataset
from embedding_widget._methods.settings import Settings
from embedding_widget._numeric.work import finish
from embedding_widget.errors import UserError


def found(X, within=None, metric="euclidean"):
    dataset = Dataset(read_table(X, prepare=None, metric=metric).matrix)
    return finish(near_duplicates(dataset, Settings(metric=metric), within))


def listed(pairs):
    return list(zip(pairs.rows.tolist(), pairs.others.tolist(), strict=True))


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "precomputed"])
def test_within_gives_every_pair_that_near_closest_first(metric):
    X = np.random.default_rng(0).normal(size=(200, 3))
    distances = squareform(pdist(X, "cosine" if metric == "cosine" else "euclidean"))
    within = np.quantile(distances, 0.1) * 1.0001
    pairs = found(distances if metric == "precomputed" else X, within, metric)
    assert (distances <= within).sum(axis=1).max() > 20
    assert sorted(listed(pairs)) == list(zip(*np.nonzero(np.triu(distances <= within, 1)), strict=True))
    assert_allclose(pairs.distances, np.sort(distances[pairs.rows, pairs.others]), atol=1e-6)
    assert pairs.is_complete


def test_a_reach_past_the_longest_lists_is_said_to_be_incomplete():
    assert not found(np.random.default_rng(0).normal(size=(300, 3)), 100).is_complete


@pytest.mark.parametrize(("form", "metric"), [(np.asarray, "euclidean"), (sparse.csr_array, "cosine")])
def test_the_default_finds_planted_copies_and_little_else(form, metric):
    X = load_digits().data
    copies = X[:100] + np.random.default_rng(0).normal(0, 0.4, (100, 64))
    pairs = listed(found(form(np.vstack([X, copies])), metric=metric))
    assert set(pairs[:100]) == {(row, len(X) + row) for row in range(100)}
    assert len(pairs) <= 103


@pytest.mark.parametrize("width", [2, 5, 50])
def test_the_default_finds_next_to_nothing_in_rows_drawn_apart(width):
    assert len(found(np.random.default_rng(0).normal(size=(2000, width))).rows) <= 6


def test_neighbours_on_a_grid_are_no_duplicates():
    assert listed(found(np.indices((4, 4, 4, 4)).reshape(4, -1).T)) == []


def test_a_pile_of_copies_is_paired_with_its_first_row():
    X = np.random.default_rng(0).normal(size=(5000, 20))
    X[1000:], X[3] = X[7], X[7] + 0.001
    pairs = found(X)
    assert listed(pairs) == [*((7, row) for row in range(1000, 5000)), (3, 7)]
    assert not pairs.distances[:-1].any()


def found_in(items, encoder, skipped=0):
    table = read_table(pd.DataFrame({"item": items}), features="item", encoder=encoder)
    rows = np.flatnonzero(table.usable >= skipped)
    return finish(near_duplicates_of(table, table.usable[rows], Dataset(table.matrix.take(rows)), Settings()))


def test_texts_go_by_their_spelling_and_empty_ones_are_no_copies():
    texts = ["left out", "my card is lost", "where is the bank", "i cannot find my card", "My  card is lots"]
    texts += ["where is the bank?", "", None, "i cannot find my card", "left out"]
    pairs = found_in(texts, lambda some: np.random.default_rng(0).normal(size=(len(some), 8)), skipped=1)
    assert listed(pairs) == [(3, 8), (2, 5), (1, 4)]
    ours, theirs = ({f" {texts[row]} "[at : at + 3] for at in range(len(texts[row]))} for row in (2, 5))
    assert pairs.distances[1] == pytest.approx(len(ours ^ theirs) / len(ours | theirs))


def test_a_resized_and_recompressed_picture_comes_before_another_view_of_its_subject():
    def jpeg(picture, quality):
        picture.save(file := io.BytesIO(), "JPEG", quality=quality)
        return file.getvalue()

    photo = Image.fromarray(load_sample_image("china.jpg"))
    views = [photo.crop((x, y, x + 128, y + 128)) for x in range(0, 200, 20) for y in range(150, 290, 20)]
    copies = [jpeg(view.resize((70, 70)), 50) for view in views[:20]]
    pairs = found_in([*(jpeg(view, 95) for view in views), *copies, None, None], "builtin")
    assert sorted(listed(pairs)) == [(row, len(views) + row) for row in range(20)]


@pytest.mark.parametrize("within", [-1, "near", np.nan])
def test_a_bad_reach_is_refused(within):
    with pytest.raises(UserError, match="within must be"):
        found(np.eye(5), within)
