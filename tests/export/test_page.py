import base64
import html
import json
import os
import re
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from support.tables import cells, flowers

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
    assert snapshot["colorings"][0]["labels"] == [MARKUP]
    assert [tag for tag, _ in page.tags if tag in ("script", "img")] == ["script", "script"]
    assert [each[key] for _, each in page.tags for key in ("src", "href") if key in each] == ["data:,"]


def test_it_holds_the_map_and_only_the_columns_that_the_view_shows(tmp_path):
    frame = flowers().assign(patient="Secret Name", salary="98,765")
    widget, text = exported(tmp_path, frame, color="kind", hover=["a"], images=np.zeros((90, 4, 4)))
    assert [word for word in ("patient", "Secret Name", "salary", "98,765") if word in text] == []
    snapshot = Page(text).content["snapshot"]
    assert (snapshot["labels"], [name for name, _ in snapshot["fields"]], len(snapshot["images"])) == (None, ["a"], 90)
    frame_bytes = base64.b64decode(snapshot["frame"]["base64"])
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
    assert base64.b64decode(snapshot["selection"]["base64"]) == bytes([8, 0, 0])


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


def test_it_has_its_title_the_chosen_colourings_and_the_method(tmp_path):
    widget = EmbeddingWidget(flowers().assign(secret=range(90)), color="kind", hover=["a"], features=["a", "b"])
    widget.wait(120).to_html(tmp_path / "map.html", colors=["b", "kind", "map_cluster"], title=MARKUP + "TITLE")
    widget.close()
    text = (tmp_path / "map.html").read_text("utf-8")
    page = Page(text)
    snapshot = page.content["snapshot"]
    assert snapshot["title"] == MARKUP + "TITLE" == html.unescape(text.split("<title>")[1].split("</title>")[0])
    assert [tag for tag, _ in page.tags if tag in ("script", "img")] == ["script", "script"]
    assert [each["name"] for each in snapshot["colorings"]] == ["b", "kind", "Cluster"]
    assert (snapshot["first"], snapshot["method"], snapshot["parameters"][0][0]) == (1, "t-SNE", "Perplexity")
    assert "secret" not in json.dumps(snapshot)


SECRET_NUMBER = 7654321.125


def planted():
    """Only the column "shown", the colour "size" and the first 40 rows may be shared."""
    row = np.arange(90)
    frame = flowers().drop(columns="kind").add_prefix("secret feature ")
    frame["secret class"] = np.array(["secret x", "secret y", "secret z"])[row % 3]
    frame["secret text"] = [f"secret words of row {each}" for each in row]
    frame["secret number"] = SECRET_NUMBER
    frame["label"] = np.where(row < 40, np.array(["p", "q", "r"])[row % 3], "secret label")
    frame["twin"] = np.array(["p", "q", "r"])[row % 3]
    frame["shown"] = np.where(row < 40, "open", "secret row")
    frame["size"] = np.where(row < 40, row + 0.5, SECRET_NUMBER)
    return frame.set_axis(pd.Index([f"secret{each}@example.org" for each in row], name="secret address"))


@pytest.mark.parametrize(
    ("hover", "options", "fields"),
    [
        (None, {}, []),
        (["shown"], {"colors": ["twin", "label", "size", "map_fidelity", None]}, ["shown"]),
        (["secret text"], {"columns": "shown", "colors": "map_group"}, ["shown"]),
        (["secret text"], {"columns": []}, []),
    ],
)
def test_no_planted_secret_is_in_the_file(make, tmp_path, hover, options, fields):
    frame = planted()
    features = [name for name in frame if name.startswith(("secret feature", "secret class"))]
    w = make(frame, features=features, prepare="table", method="pca", color="secret class", hover=hover)
    w.groups = {"open group": [1, 2], "secret group": [50]}
    w.palette = {"secret x": "red"}
    w.color, w.selection = "size", range(40)
    w.drill_down()
    w.place(frame.iloc[60:62])
    w.wait().to_html(tmp_path / "map.html", **options)

    text = (tmp_path / "map.html").read_text("utf-8")
    buffers = b"".join(map(base64.b64decode, re.findall(r'"base64":"([^"]*)"', text)))
    assert "secret" not in text.lower()
    assert "7654321" not in text
    assert np.float64(SECRET_NUMBER).tobytes() not in buffers
    snapshot = Page(text).content["snapshot"]
    assert [name for name, _ in snapshot["fields"]] == fields
    assert all(each["domain"] == [0.5, 39.5] for each in snapshot["colorings"] if each.get("name") == "size")


def test_a_named_index_is_a_column_and_rows_keep_the_notebooks_numbers(make, tmp_path):
    frame = flowers().set_axis(pd.Index([f"u{row}" for row in range(90)], name="user"))
    frame.iloc[[3, 5], 0] = np.nan
    w = make(frame, method="pca", missing="drop").wait()
    kept = [row for row in range(90) if row not in (3, 5)]
    for columns, labels in ((None, None), (["user", "kind"], [f"u{row}" for row in kept])):
        w.to_html(tmp_path / "map.html", columns=columns)
        snapshot = Page((tmp_path / "map.html").read_text("utf-8")).content["snapshot"]
        assert (snapshot["numbers"], snapshot["labels"]) == (kept, labels)
    with pytest.raises(ValueError, match=r"no column 'kid'\. Did you mean 'kind'"):
        w.to_html(tmp_path / "map.html", columns=["kid"])


def test_the_author_is_told_what_went_in_and_what_the_names_speak_of(make, frame, tmp_path, capsys):
    w = make(frame, features=list("abcde"), method="pca", color="map_cluster").wait()
    w.to_html(tmp_path / "map.html", columns=["kind"], colors=["map_cluster", "e"])
    assert sorted(w.cluster().name) == ["a over 5", "b over 5", "c over 5"]
    assert capsys.readouterr().out.splitlines() == [
        f"Wrote 150 rows and their index labels to {tmp_path / 'map.html'}.",
        "Columns: 'kind'.",
        "Colours: 'Cluster', 'e'.",
        "The names on the map speak of: 'a', 'b', 'c'.",
    ]
    _, over_a_bar = Page((tmp_path / "map.html").read_text("utf-8")).content["snapshot"]["colorings"]
    assert over_a_bar["names"]["labels"] == list(w.cluster().name)


def test_the_author_is_told_of_the_genes_or_the_texts_behind_the_names(make, frame, tmp_path, capsys):
    texts = frame.kind.map({"ash": "lost my card", "birch": "wrong exchange rate", "cedar": "pending transfer today"})
    w = make(pd.DataFrame({"vector": list(frame[list("abcde")].to_numpy()), "message": texts}), method="pca")
    w.to_html(tmp_path / "map.html", colors="map_cluster")
    assert capsys.readouterr().out.endswith("speak of: 'message'.\n")
    w = make(cells(), method="pca")
    w.to_html(tmp_path / "map.html", colors="map_cluster")
    genes = set(re.findall(r"G\d+", " ".join(w.cluster().name)))
    assert set(re.findall(r"'(G\d+)'", capsys.readouterr().out)) == genes != set()


def test_a_profile_goes_in_only_if_asked_for_and_then_only_of_the_named_columns(make, frame, tmp_path, capsys):
    frame["secret salary"] = np.where(frame.kind == "ash", 98_765, 12_345)
    frame["remark"] = [f"remark number {row}" for row in range(len(frame))]
    w = make(frame, method="pca", features=list("abcde"), color="kind").wait()

    def written(**options):
        w.to_html(tmp_path / "map.html", **options)
        return Page((tmp_path / "map.html").read_text("utf-8")).content["snapshot"]

    assert written()["profile"] is None
    named = written(profile=True, columns=["a", "remark"])
    assert [column["name"] for column in named["profile"]["table"]["columns"]] == ["a"]
    assert "salary" not in json.dumps(named) + capsys.readouterr().out
    assert "salary" in json.dumps(written(profile=True))
    assert "'secret salary'" in capsys.readouterr().out


def test_pictures_keep_within_their_room(make, frame, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("embedding_widget._export.page_parts.MOST_PICTURE_BYTES", 20_000)
    images = np.random.default_rng(0).random((len(frame), 20, 20))
    make(frame, method="pca", images=images).wait().to_html(tmp_path / "map.html")
    kept = list(filter(None, Page((tmp_path / "map.html").read_text("utf-8")).content["snapshot"]["images"]))
    assert 19_000 < sum(map(len, kept)) <= 20_000
    assert f"{len(kept)} pictures" in capsys.readouterr().out


def test_a_page_of_texts_has_the_mapped_text_and_no_other_column(make, tmp_path):
    texts = [f"where is my {thing} number {row}" for row in range(30) for thing in ("card", "refund")]
    w = make(pd.DataFrame({"text": texts, "mail": [f"{row}@secret.example" for row in range(60)]}), method="pca")
    w.wait().to_html(tmp_path / "map.html")
    text = (tmp_path / "map.html").read_text("utf-8")
    assert Page(text).content["snapshot"]["fields"] == [["text", texts]]
    assert "secret.example" not in text
