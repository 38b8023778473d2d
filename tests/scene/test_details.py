import base64
import io
import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from support.tables import TABLE_KINDS, cells, clusters, flowers

from embedding_widget._data.read import read_table
from embedding_widget._scene.details import RowDetails

TABLE = read_table(flowers())


def pixels(url):
    return np.array(Image.open(io.BytesIO(base64.b64decode(url.removeprefix("data:image/png;base64,")))))


@pytest.mark.filterwarnings("ignore:invalid value encountered in cast:RuntimeWarning:pandas")
@pytest.mark.parametrize("make", TABLE_KINDS.values(), ids=TABLE_KINDS)
def test_awkward_values_read_well(make):
    frame = flowers(3).assign(
        number=[np.nan, -np.inf, 0.1 + 0.2],
        big=pd.array([2**60 + 1, None, 5]),
        day=pd.to_datetime(["2020-03-01 00:00", None, "2020-03-01 12:30"]),
        text=["x" * 100_000, None, "<b>"],
        tags=[["a", "b"], None, list("abcdefgh")],
    )
    details = RowDetails(read_table(make(frame), features=["a", "b"]), ["number", "big", "day", "text", "tags"])
    rows = json.loads(json.dumps([details.row(row) for row in range(3)], allow_nan=False))
    assert [[text for _, text in row["fields"]] for row in rows] == [
        ["missing", str(2**60 + 1), "2020-03-01", "x" * 499 + "…", "[a, b]"],
        ["-∞", "missing", "missing", "missing", "missing"],
        ["0.3", "5", "2020-03-01 12:30:00", "<b>", "[a, b, c, d, e, f, … 8 values]"],
    ]


def test_default_fields_put_words_first_and_leave_out_a_wide_tables_features():
    def fields(data):
        return [name for name, _ in RowDetails(read_table(data)).row(0)["fields"]]

    assert fields(flowers().assign(**{"Unnamed: 0": range(90), "map_x": 0.0})) == ["kind", "a", "b", "c", "d"]
    assert fields(pd.DataFrame(clusters(width=50)[0]).assign(kind="x")) == ["kind"]
    assert fields(pd.DataFrame({"vector": list(clusters()[0]), "text": "x"})) == ["text"]


def test_labels_genes_and_the_preview():
    details = RowDetails(read_table(cells()), ["type", "G5"])
    count = f"{cells().raw.X[2, 5]:.0f}"
    assert details.row(2) == {"label": "c2", "fields": [["type", "NK"], ["G5", count]], "image": None}
    preview = details.preview(np.arange(2, 90))["rows"]
    assert (len(preview), preview[0]) == (8, {"row": 2, "label": "c2", "text": f"NK · {count}", "image": None})
    assert details.preview(np.arange(0)) == {"rows": []}
    assert RowDetails(read_table(flowers().set_index(["kind", flowers().index]))).row(1)["label"] == "iris, 1"


@pytest.mark.parametrize("shape", [(5, 6), (5, 6, 3), (5, 6, 4)])
def test_pictures_keep_their_pixels(shape):
    images = np.random.default_rng(0).integers(0, 256, (90, *shape), dtype=np.uint8)
    for details in (
        RowDetails(TABLE, images=images),
        RowDetails(TABLE, images=images / 255),
        RowDetails(read_table(images)),
    ):
        assert_array_equal(pixels(details.row(7)["image"]), images[7])


def test_a_large_picture_is_a_thumbnail():
    details = RowDetails(read_table(flowers(3)), images=np.full((3, 512, 256), np.nan))
    assert pixels(details.row(0)["image"]).shape == (128, 64)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"hover": "knid"}, "Did you mean 'kind'"),
        ({"images": np.zeros((89, 4, 4))}, "89 pictures.*90 rows"),
        ({"images": np.zeros((90, 16))}, "shape"),
        ({"images": np.zeros((90, 3, 8, 8))}, "channels last"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ValueError, match=message):
        RowDetails(TABLE, **options)


@pytest.mark.parametrize("make", TABLE_KINDS.values(), ids=TABLE_KINDS)
def test_pages_of_a_sorted_selection(make):
    frame = flowers(6).assign(text=["pear", None, "Fig" * 900, "apple", "pear", "kiwi"], n=[3, 1, np.nan, 10, 3, 2])
    details = RowDetails(read_table(make(frame), features=["a", "b"]), ["text", "n"])

    def page(sort=None, descending=False, start=0, count=9):
        return json.loads(
            json.dumps(details.page(np.arange(5), sort=sort, descending=descending, start=start, count=count))
        )

    def order(*arguments):
        return [row["row"] for row in page(*arguments)["rows"]]

    text, number = page()["columns"][:2]
    assert [(each["name"], each["numeric"]) for each in (text, number)] == [("text", False), ("n", True)]
    assert (page()["total"], page()["rows"][2]["cells"][:2]) == (5, ["Fig" * 900, "missing"])
    assert (order(text["key"]), order(text["key"], True)) == ([3, 2, 0, 4, 1], [0, 4, 2, 3, 1])
    assert (order(number["key"]), order(number["key"], True, 1, 2)) == ([1, 0, 4, 3, 2], [0, 4])
    assert order(None, False, 5) == []
    for arguments in [("nothing",), (None, False, -1), (None, False, 0, 10**6)]:
        with pytest.raises(ValueError, match=r"no column|whole number|at most"):
            page(*arguments)


@pytest.mark.parametrize("is_large", [False, True])
def test_pictures_that_were_shuffled_in_place_are_not_shown(is_large, monkeypatch):
    if is_large:
        monkeypatch.setattr("embedding_widget._data.features.MOST_COPIED_BYTES", 0)
    random = np.random.default_rng(0)
    images = random.integers(0, 256, (90, 70, 70), dtype=np.uint8)
    details, picture = RowDetails(TABLE, images=images), images[4].copy()
    assert_array_equal(pixels(details.preview(np.array([4]))["rows"][0]["image"]), picture)
    random.shuffle(images)
    if is_large:
        with pytest.raises(ValueError, match="changed in place"):
            details.row(4)
    else:
        assert_array_equal(pixels(details.row(4)["image"]), picture)
