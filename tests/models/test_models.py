"""The `models` extra on real models. `make test-models` runs these, and downloads them into an empty cache."""

import json
import shutil

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.contents import agreement, discs, messages

from embedding_widget import EmbeddingWidget
from embedding_widget._data.encoders import hub, models
from embedding_widget._data.read import read_table
from embedding_widget._numeric.work import finish
from embedding_widget.errors import UserError

sentence_transformers = pytest.importorskip("sentence_transformers")

# No two sentences on one subject share a telling word, so only their meaning ties them.
SENTENCES = [
    *("The puppy barked all night.", "My dog chases every squirrel.", "A terrier needs long walks."),
    *("Shares fell sharply today.", "The stock market is crashing.", "Investors lost much money."),
    *("It will rain tomorrow.", "Expect heavy showers and wind.", "A storm is coming this weekend."),
]
GERMAN = ["Wie wird das Wetter morgen in München?", "Bitte wecke mich um sieben Uhr früh.", "Spiel etwas ruhige Musik."]


@pytest.fixture(scope="module", autouse=True)
def first_use(tmp_path_factory):
    """The first table of English texts, and the labels of its progress."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path_factory.mktemp("hub")))
        table = read_table(SENTENCES)
        yield table, [progress.label for progress in table.pipeline.work.pieces()]


@pytest.fixture
def _offline(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)


def vectors(table):
    return table.matrix.decoded(slice(None))


def test_the_default_for_english_is_announced_and_gives_the_librarys_vectors(first_use):
    table, labels = first_use
    assert any(label.startswith("Downloading all-MiniLM-L6-v2 (9") for label in labels)
    [notice] = table.notices
    assert all(part in notice for part in (models.ENGLISH, " MB", "encoder="))
    assert models.ENGLISH in table.pipeline.summary
    model = sentence_transformers.SentenceTransformer(str(hub.cached_folder(models.ENGLISH)))
    assert_allclose(vectors(table), model.encode(SENTENCES, normalize_embeddings=True), atol=1e-5)


def test_search_and_placing_go_by_meaning(first_use):
    table, _ = first_use
    assert finish(table.search_by_meaning("a hound that howls"))[0] in (0, 1, 2)
    widget = EmbeddingWidget(SENTENCES, method="pca", color=None).wait()
    assert (widget.place(["Wall Street had a bad week.", "Thunder is forecast."])["nearest"] // 3).tolist() == [1, 2]
    widget.close()


@pytest.mark.parametrize(
    "texts", [GERMAN, ["明天天气怎么样", "请在七点叫醒我", "播放一些音乐"], SENTENCES * 2 + GERMAN[:1]]
)
def test_other_languages_get_the_multilingual_model(texts):
    assert read_table(texts).pipeline.encoders["text"].name == models.MULTILINGUAL


@pytest.mark.usefixtures("_offline")
def test_an_english_model_says_what_it_cannot_read():
    table = read_table([*GERMAN, "Das ist ein sehr langer Satz. " * 5000], encoder=models.ENGLISH)
    assert np.isfinite(vectors(table)).all()
    assert "reads only English" in table.notices[0]
    assert "row 3 of 'text', only about the first 192 words" in table.notices[1]


@pytest.mark.usefixtures("_offline")
def test_a_second_reading_neither_loads_nor_encodes(first_use, monkeypatch):
    for name in ("_load", "_run"):
        monkeypatch.setattr(models.TextModel, name, None)
    assert_array_equal(vectors(read_table(SENTENCES[::-1]))[::-1], vectors(first_use[0]))


@pytest.mark.usefixtures("_offline")
def test_without_the_network_the_error_says_what_to_do():
    with pytest.raises(UserError, match=r'could not be downloaded.*folder.*encoder="builtin"'):
        vectors(read_table(GERMAN))
    with pytest.raises(UserError, match="neither a folder"):
        read_table(SENTENCES, encoder="./no/such/folder")


@pytest.mark.usefixtures("_offline")
def test_a_folder_serves_but_its_code_is_not_run(first_use, tmp_path):
    folder, mark = shutil.copytree(hub.cached_folder(models.ENGLISH), tmp_path / "mine"), tmp_path / "was run"
    assert_allclose(vectors(read_table(SENTENCES, encoder=folder)), vectors(first_use[0]), atol=1e-5)
    folder = folder.rename(tmp_path / "with code")
    (folder / "own.py").write_text(f"open({str(mark)!r}, 'w').close()\nclass Pooling: ...")
    modules = json.loads((folder / "modules.json").read_text())
    modules[1]["type"] = "own.Pooling"
    (folder / "modules.json").write_text(json.dumps(modules))
    with pytest.raises(UserError, match="No code"):
        vectors(read_table(SENTENCES, encoder=folder))
    assert not mark.exists()


def test_pictures():
    pictures, colors = discs(18)
    table = read_table(pictures)
    assert agreement(vectors(table), colors) > 0.6
    assert models.PICTURES in table.notices[0]
    assert_allclose(table.encode(pictures[2]), vectors(table)[2:3], atol=1e-6)
    for data, model in ((pictures, models.ENGLISH), (SENTENCES, models.PICTURES)):
        with pytest.raises(UserError, match=model):
            vectors(read_table(data, encoder=model))


@pytest.mark.parametrize("encoder", ["builtin", models.ENGLISH])
def test_a_restored_map_takes_up_its_encoder(encoder, tmp_path):
    frame = messages(30)
    saved = EmbeddingWidget(frame, encoder=encoder, method="pca", color=None).wait()
    saved.save(tmp_path / "map.npz")
    widget = EmbeddingWidget(frame, method="pca", color=None)
    widget.restore(tmp_path / "map.npz")
    assert_array_equal(widget.prepared, saved.prepared)
    assert not any("saved map" in notice for notice in widget.notices)
    for each in (saved, widget):
        each.close()
