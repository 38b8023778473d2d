import base64
import json
from html.parser import HTMLParser

import numpy as np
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
