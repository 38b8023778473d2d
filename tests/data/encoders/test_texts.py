from itertools import islice

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.contents import WORDS, Counting, agreement, messages
from support.tables import TABLE_KINDS, customers, held, noticed, shares

from embedding_widget._data.checklist import checklist, toggled
from embedding_widget._data.encoders.encoder import _time_left
from embedding_widget._data.read import read_table
from embedding_widget._numeric.work import finish
from embedding_widget._scene.details import RowDetails

FRAME = messages()
TEXTS = FRAME["text"].tolist()


@pytest.fixture(autouse=True)
def _without_models(monkeypatch):
    monkeypatch.setattr("embedding_widget._data.encoders.choosing.has_models", lambda: False)


@pytest.mark.parametrize("make", TABLE_KINDS.values(), ids=TABLE_KINDS)
def test_texts_with_a_rating_and_a_label_are_texts(make):
    table = read_table(make(FRAME))
    assert (table.features, table.text_column, table.picture_column) == (["text"], "text", None)
    assert agreement(held(table), FRAME["topic"]) > 0.98
    assert noticed(table, "'text'", "built-in", "embedding-widget[models]")
    assert "built-in" in table.pipeline.summary
    assert RowDetails(table).row(0)["fields"][0] == ["text", TEXTS[0]]


@pytest.mark.parametrize("make", [list, tuple, np.array, pd.Series, pd.Index, pd.Categorical, pl.Series, pa.array])
def test_a_bare_sequence_is_a_column(make):
    assert_array_equal(held(read_table(make(TEXTS))), held(read_table(FRAME)))


def test_a_bare_sequence_keeps_its_labels_and_its_metadata():
    assert read_table(FRAME["text"].rename("body").iloc[::-1]).rows([0]).to_dict() == {"body": {119: TEXTS[-1]}}
    for metadata in (FRAME, FRAME.drop(columns="text").assign(a=FRAME.rating**2, b=FRAME.rating / 3)):
        table = read_table(TEXTS, metadata=metadata)
        assert (table.features, table.frame.names.count("text")) == (["text"], 1)
        assert_array_equal(table.column("topic").values, FRAME["topic"])


def test_what_is_mapped_by_default():
    table = customers(120).assign(remark=TEXTS)
    assert read_table(table).encoded_columns == {}
    assert read_table(table, encoder="builtin").features == ["remark"]
    two = table[["spend", "orders"]]
    assert read_table(two.assign(id=np.arange(120), title=[text[:25] for text in TEXTS], body=TEXTS)).features == [
        "body"
    ]
    names = [f"{first} {last}son" for first in WORDS["login"].split() for last in "abcdefghijklmno"]
    for column in (names, TEXTS[:30] + [None] * 90):
        assert read_table(two.assign(other=column)).features == ["spend", "orders"]
    assert read_table(FRAME[["topic"]].assign(name=names)).features == ["name"]
    assert read_table(FRAME, prepare=None).features == ["rating"]
    assert read_table(two.assign(text=TEXTS), coordinates=["spend", "orders"]).pipeline is None


def test_a_rating_beside_the_texts_counts_without_drowning_them():
    table = read_table(FRAME)
    assert [each.obstacle for each in checklist(table)] == [None] * 3
    both = table.reread(features=toggled(table, "rating", True))
    assert shares(both) == pytest.approx({"rating": 0.2, "text": 0.8}, abs=0.01)
    assert agreement(held(both), FRAME["topic"]) > 0.95
    assert agreement(held(both), FRAME["rating"]) > agreement(held(table), FRAME["rating"]) + 0.1
    assert_allclose(both.encode(FRAME[:3]), held(both)[:3], atol=1e-5)
    assert both.reread(features=toggled(both, "text", False)).encoded_columns == {}


def test_texts_count_as_much_as_many_columns():
    numbers = np.random.default_rng(0).normal(size=(120, 1)) + np.random.default_rng(1).normal(size=(120, 10)) / 2
    frame = pd.DataFrame(numbers, columns=list("abcdefghij")).assign(text=[None] * 20 + TEXTS[20:])
    table = read_table(frame, features=list(frame))
    assert len(table.usable) == 120
    assert shares(table)["text"] == pytest.approx(0.5, abs=0.03)


def test_a_script_without_spaces():
    rng = np.random.default_rng(0)
    words = [
        ["天气", "下雨", "温度", "明天", "晴朗"],
        ["闹钟", "设置", "叫醒", "早上", "取消"],
        ["播放", "音乐", "歌曲", "专辑", "歌手"],
    ]
    texts = ["".join(rng.choice(words[row % 3], 4)) + "吗" for row in range(90)]
    table = read_table(pd.DataFrame({"stars": rng.normal(size=90), "text": texts}))
    assert agreement(held(table), np.arange(90) % 3) > 0.98


def test_empty_and_very_long_texts():
    texts = [*TEXTS, "", None, " \r\n", np.nan, "N/A", " ".join(TEXTS[::3]) * 300, "\ud83d", "!!!", 7]
    table = read_table(texts)
    assert_array_equal(np.delete(np.arange(len(texts)), table.usable), range(120, 125))
    points = held(table)
    assert np.isfinite(points).all()
    assert FRAME["topic"][np.linalg.norm(points[:120] - points[120], axis=1).argmin()] == "parcel"
    assert noticed(table, "rows 120, 121, 122, 123 and 124", "no text")
    assert noticed(table, "row 125", "first 10,000 words")


def test_three_words_are_enough():
    assert len(np.unique(held(read_table(["a", "b", "c"])), axis=0)) == 3


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (["", " ", ""], {}, "no text"),
        (["the same"] * 5, {}, "identical"),
        (TEXTS, {"metric": "jaccard"}, "vectors.*'jaccard'"),
        (TEXTS, {"encoder": 3}, "encoder must be"),
        (TEXTS, {"encoder": "some/model"}, r"embedding-widget\[models\]"),
        (TEXTS, {"encoder": lambda texts: np.ones(len(texts))}, "shape"),
        (TEXTS, {"encoder": lambda texts: np.full((len(texts), 9), np.nan)}, "missing"),
        (TEXTS, {"encoder": lambda texts: texts.lower()}, "AttributeError"),
        (messages(300)["text"], {"encoder": lambda texts: np.eye(len(texts))}, "fit it beforehand"),
        (FRAME.assign(key=[f"K{row:04}" for row in range(120)]), {"features": ["key"]}, "ids"),
    ],
)
def test_refusals(data, options, message):
    with pytest.raises(ValueError, match=message):
        held(read_table(data, **options))


def test_a_function_sees_each_text_once_however_the_table_is_read():
    encoder, frame = Counting(), messages(600)
    work = read_table(frame, encoder=encoder).pipeline.work.pieces()
    while not encoder.seen:
        next(islice(work, 1))
    assert len(encoder.seen) < 600  # The rest is dropped.
    table = read_table(frame.copy(), encoder=encoder)
    counts = Counting()(frame["text"].tolist())
    assert_allclose(held(table), counts / np.linalg.norm(counts, axis=1, keepdims=True), atol=1e-6)
    held(table.reread(features=["rating", "text"]))
    assert_array_equal(held(read_table(frame["text"][::2], encoder=encoder, prepare=None)), counts[::2])
    assert sorted(encoder.seen) == sorted(set(frame["text"]))


def test_the_time_left_is_coarse():
    assert [_time_left(seconds) for seconds in (3, 8, 42, 170, 7000)] == [
        f", about {time} left" for time in ("10 s", "10 s", "50 s", "3 min", "2 hours")
    ]


def test_new_texts_in_any_form():
    table = read_table(FRAME)
    for rows in (TEXTS[4], [TEXTS[4]], FRAME["text"][4:5], FRAME[4:5], FRAME.iloc[4], {"text": TEXTS[4]}):
        assert_allclose(table.encode(rows), held(table)[4:5], atol=1e-6)
    assert table.labels_of(FRAME["text"][4:6]).tolist() == [4, 5]
    with pytest.raises(ValueError, match=r"new row 1.*no text"):
        table.encode(["parcel", ""])


@pytest.mark.parametrize("features", [["text"], ["rating", "text"]])
def test_search_by_meaning(features):
    table = read_table(FRAME.assign(text=[None, *TEXTS[1:]]), features=features)
    found = finish(table.search_by_meaning("Passwords and locked accounts"))
    assert len(found) >= 5
    assert set(FRAME["topic"][found]) == {"login"}
    assert finish(table.search_by_meaning(TEXTS[7]))[0] == 7
    assert [len(finish(table.search_by_meaning(text))) for text in (" ", "xyzzy qwv")] == [0, 0]
    assert table.can_search_by_meaning
    assert not table.reread(features=["rating"]).can_search_by_meaning


def test_a_foreign_text_is_novel(make):
    widget = make(FRAME, method="pca", color=None).wait()
    assert widget.place("Whisk the eggs with sugar, and bake my cake again today.")["novelty"][0] > 0.99
    assert widget.place(messages(60, seed=1)["text"])["novelty"].median() < 0.7


def test_a_saved_map_is_shown_without_its_encoder(make, tmp_path):
    encoder, path = Counting(), tmp_path / "texts.npz"
    saved = make(FRAME, encoder=encoder, method="pca", color=None).wait()
    saved.save(path)
    same, other = (make(FRAME, encoder=each, method="pca", color=None) for each in (encoder, "auto"))
    for widget in (same, other):
        widget.restore(path)
        assert_array_equal(widget.embedding, saved.embedding)
        assert noticed(widget, "saved map", "Counting()") == (widget is other)
    assert len(encoder.seen) == FRAME["text"].nunique()
    with pytest.raises(ValueError, match="other data"):
        make(FRAME.assign(text=TEXTS[::-1]), method="pca", color=None).restore(path)
