import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal


@pytest.fixture
def pasted(make, monkeypatch):
    """Copies a widget's code in a notebook that has these variables, and runs it there."""

    def pasted(w, **variables):
        for name, value in variables.items():
            monkeypatch.setattr(sys.modules["__main__"], name, value, raising=False)
        return eval(w.comm.ask("code")["code"], {"EmbeddingWidget": make, **variables})

    return pasted


@pytest.mark.parametrize(
    "arguments",
    [
        {"perplexity": 12, "exaggeration": 2, "metric": "cosine", "color": "kind", "random_state": 3},
        {"method": "umap", "min_dist": 0.5, "features": np.array(["a", "c"]), "hover": ["kind"], "init": "random"},
        {"method": "pca", "standardize": True, "missing": "impute", "point_size": 4},
    ],
)
def test_the_copied_code_makes_the_same_map(make, frame, pasted, arguments):
    w = make(**arguments).wait()
    again = pasted(w, data=frame)
    assert "#" not in w.comm.ask("code")["code"]
    assert_array_equal(again.wait().embedding, w.embedding)
    assert (again.color, again.point_size) == (w.color, w.point_size)


def test_the_copied_code_keeps_the_features_when_the_colour_changes(make, frame, pasted):
    table = frame.assign(label=np.arange(150) % 3)
    w = make(table, color="label", autostart=False)
    w.color = None
    assert pasted(w, data=table).features == list("abcde")


def test_the_copied_code_says_when_a_fresh_run_will_differ(make, frame, monkeypatch):
    monkeypatch.setattr(sys.modules["__main__"], "df", frame, raising=False)
    w = make().wait()
    w.perplexity = 10
    assert "a fresh run will differ" in w.wait().comm.ask("code")["code"]
    w.restart()
    assert "#" not in w.wait().comm.ask("code")["code"]


def test_the_copied_code_uses_the_notebooks_names_or_says_what_to_put(make, frame, pasted, monkeypatch):
    points, labels = frame[list("abcde")].to_numpy(), frame.kind.to_numpy()
    w = make(points, color=labels, method="pca").wait()
    code = w.comm.ask("code")["code"]
    assert "YOUR_DATA,  # replace this with the table or array" in code
    assert "color=YOUR_COLOR,  # replace this with what was passed as color" in code
    for name, value in {"_1": points, "X": points, "y": labels}.items():
        monkeypatch.setattr(sys.modules["__main__"], name, value, raising=False)
    assert "#" not in w.comm.ask("code")["code"]
    assert_array_equal(pasted(w, X=points, y=labels).wait().embedding, w.embedding)


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pa.Table.from_pandas])
def test_the_copied_code_keeps_the_label_out_of_many_features(make, pasted, convert):
    table = convert(pd.DataFrame(np.random.default_rng(0).random((30, 120))).add_prefix("c").assign(label=[0, 1] * 15))
    w = make(table, color="label", method="pca").wait()
    w.color = "c7"
    assert len(w.comm.ask("code")["code"]) < 400
    assert_array_equal(pasted(w, data=table).wait().embedding, w.embedding)


@pytest.mark.parametrize("groups", [{"few": [1, 2]}, "kind"])
def test_the_copied_code_brings_the_groups_that_colour_the_map(make, frame, groups, pasted):
    w = make(method="pca", color="map_group", groups=groups, prepare="auto").wait()
    again = pasted(w, data=frame, first=w).wait()
    assert again.to_frame().equals(w.to_frame())
    assert again.comm.traits["_colors"] == w.comm.traits["_colors"]


def test_the_code_for_a_table_that_has_no_name_cannot_run_on_another(make, frame, pasted):
    w = make(frame[frame.a > 0], autostart=False)
    with pytest.raises(NameError, match="YOUR_DATA_"):
        pasted(w, data=frame, YOUR_DATA=frame)


@pytest.mark.parametrize("palette", [None, "magma", {"birch": "red"}])
def test_the_copied_code_gives_the_colours_that_groups_have_kept_and_the_swatches(make, frame, pasted, palette):
    w = make(method="pca", groups="kind", color="map_group", palette=palette).wait()
    w.remove_group("ash")
    assert pasted(w, df=frame)._colors["palette"] == w._colors["palette"]
    w.comm.ask("swatch", label="cedar", color="#123456")
    assert pasted(w, df=frame)._colors["palette"] == [w._colors["palette"][0], "#123456"]


@pytest.mark.parametrize(("values", "as_categories"), [(np.arange(150) % 4 / 4, True), (np.arange(150) % 4, False)])
def test_the_copied_code_keeps_the_legends_switch(make, frame, pasted, values, as_categories):
    table = frame.assign(dose=values)
    w = make(table, method="pca", color="dose").wait()
    default = w._colors["kind"]
    w.comm.ask("color_scale", categories=as_categories)
    again = pasted(w, df=table)
    assert again._colors["kind"] == w._colors["kind"] != default
    assert (again._colors["palette"], again.features) == (w._colors["palette"], w.features)


@pytest.mark.parametrize("options", [{}, {"color": "map_cluster"}])
def test_the_copied_code_tells_a_column_of_clusters_from_the_maps_own(make, frame, pasted, options):
    table = frame.assign(map_cluster=np.arange(150) % 2)
    w = make(table, method="pca", **options).wait()
    assert pasted(w, df=table)._colors["computed"] == w._colors["computed"] == (None if options else "map_cluster")
