import base64
import html
import json
import os
from html.parser import HTMLParser

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support.tables import flowers

from embedding_widget import EmbeddingWidget

MARKUP = '</script><!--<script><img src=x onerror="alert(1)">\u2028CONTENT é'


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.content = [], None
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        if self.content is None and self.tags and self.tags[-1][1].get("id") == "content":
            self.content = json.loads(data)


def exported(path, data, **options):
    widget = EmbeddingWidget(data, method="pca", **options).wait(60)
    widget.to_html(path / "map.html")
    widget.close()
    return widget, (path / "map.html").read_text("utf-8")


def test_markup_stays_text_and_nothing_is_fetched(tmp_path):
    frame = flowers().assign(**{MARKUP: MARKUP}).set_axis([MARKUP] * 90)
    page = Page(exported(tmp_path, frame, color=MARKUP, hover=[MARKUP])[1])
    snapshot = page.content["snapshot"]
    assert snapshot["labels"] == [MARKUP] * 90
    assert snapshot["fields"] == [[MARKUP, [MARKUP] * 90]]
    assert snapshot["traits"]["_colors"]["labels"] == [MARKUP]
    assert [tag for tag, _ in page.tags if tag in ("script", "img")] == ["script", "script"]
    assert [each[key] for _, each in page.tags for key in ("src", "href") if key in each] == ["data:,"]


def test_it_holds_the_map_and_only_the_columns_that_the_view_shows(tmp_path):
    frame = flowers().assign(patient="Secret Name", salary="98,765")
    widget, text = exported(tmp_path, frame, color="kind", hover=["a"], images=np.zeros((90, 4, 4)))
    assert "98,765" in " ".join(widget.notices)
    assert [word for word in ("patient", "Secret Name", "salary", "98,765") if word in text] == []
    snapshot = Page(text).content["snapshot"]
    assert (snapshot["labels"], [name for name, _ in snapshot["fields"]], len(snapshot["images"])) == (None, ["a"], 90)
    frame_bytes = base64.b64decode(snapshot["traits"]["_frame"]["base64"])
    assert_array_equal(np.frombuffer(frame_bytes, "<f4", offset=40).reshape(90, 2), widget.embedding)


def test_a_page_of_a_drill_down_tells_of_no_other_row(tmp_path):
    frame = flowers().assign(ward=["open"] * 20 + ["Secret Ward"] * 70).set_axis([f"id-{row}" for row in range(90)])
    widget = EmbeddingWidget(frame, method="pca", color="ward", selection=list(range(20)), groups={"Secret": [50]})
    widget.drill_down()
    widget.selection = [3, 50]
    widget.wait(60).to_html(tmp_path / "map.html")
    widget.close()
    text = (tmp_path / "map.html").read_text("utf-8")
    snapshot = Page(text).content["snapshot"]
    assert "Secret" not in text
    assert snapshot["labels"] == list(frame.index[:20])
    assert base64.b64decode(snapshot["traits"]["_selection"]["base64"]) == bytes([8, 0, 0])


def test_a_page_that_fails_halfway_leaves_the_earlier_one(tmp_path, monkeypatch):
    widget, earlier = exported(tmp_path, flowers())
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))

    def fill_the_disk(_descriptor):
        raise OSError("no space left")

    monkeypatch.setattr(os, "fsync", fill_the_disk)
    widget.color = "a"
    with pytest.raises(OSError, match="no space"):
        widget.to_html("~/map.html")
    assert [(path.name, path.read_text("utf-8")) for path in tmp_path.iterdir()] == [("map.html", earlier)]


def test_it_has_its_title_the_chosen_colourings_and_nothing_of_the_run(tmp_path):
    widget = EmbeddingWidget(flowers().assign(secret=range(90)), color="kind", hover=["a"], features=["a", "b"])
    widget.wait(120).to_html(tmp_path / "map.html", colors=["b", "kind", "map_cluster"], title=MARKUP + "TITLE")
    widget.close()
    text = (tmp_path / "map.html").read_text("utf-8")
    page = Page(text)
    snapshot = page.content["snapshot"]
    assert snapshot["title"] == MARKUP + "TITLE" == html.unescape(text.split("<title>")[1].split("</title>")[0])
    assert [tag for tag, _ in page.tags if tag in ("script", "img")] == ["script", "script"]
    assert [each["name"] for each in snapshot["colorings"]] == ["b", "kind", "Cluster"]
    assert snapshot["traits"]["_colors"] == snapshot["colorings"][1]
    assert [snapshot["traits"]["_run"][key] for key in ("iteration", "loss", "curve")] == [0, None, []]
    assert "secret" not in json.dumps(snapshot)
