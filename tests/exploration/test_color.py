import matplotlib
import numpy as np
import pytest
from matplotlib.colors import to_hex
from sklearn.datasets import load_digits
from traitlets import TraitError


def shown(w):
    return w.comm.traits["_colors"]["palette"]


def test_a_dict_changes_its_categories_in_the_view_and_the_figure(make):
    w = make(method="pca", color="kind").wait()
    plain = shown(w)
    w.palette = {"birch": "tab:red", "elm": (0, 0, 0)}
    assert shown(w) == [plain[0], to_hex("tab:red"), plain[2]]
    assert {to_hex(color) for color in w.plot().axes[0].collections[0].get_facecolors()} == set(shown(w))
    w.palette |= {"ash": "black"}
    assert shown(w)[:2] == ["#000000", to_hex("tab:red")]
    w.palette = None
    assert shown(w) == plain


def test_a_list_or_a_colour_map_serves_categories_and_numbers(make):
    w = make(autostart=False, color="kind", palette=["red", "#00f"])
    assert shown(w)[:2] == ["#ff0000", "#0000ff"]
    assert (len(set(shown(w))), any("2 colours for 3 categories" in notice for notice in w.notices)) == (3, True)
    w.palette = "Set2"
    assert shown(w) == [to_hex(color) for color in matplotlib.colormaps["Set2"].colors[:3]]
    w.palette, magma = "magma", matplotlib.colormaps["magma"]
    assert shown(w) == [to_hex(magma(at)) for at in (0.0, 0.5, 1.0)]
    w.color = "a"
    assert (shown(w)[0], shown(w)[-1]) == (to_hex(magma(0.0)), to_hex(magma(1.0)))


def test_a_swatch_changes_one_category_of_one_column_and_keeps_the_palette(make, frame):
    w = make(frame.assign(high=frame.a > 4, wide=frame.b > 4), autostart=False, color="high", palette="magma")
    before = shown(w)
    w.comm.ask("swatch", label="True", color="#123456")
    assert (shown(w), w.palette) == ([before[0], "#123456"], "magma")
    w.color = "wide"
    assert shown(w) == before
    w.color = "high"
    assert shown(w) == [before[0], "#123456"]
    w.palette = "magma"
    assert shown(w) == before


def test_the_palette_trait_reads_the_swatches_of_the_colouring_in_use(make, frame):
    w = make(autostart=False, color=frame.a > 4)
    plain = shown(w)
    w.comm.ask("swatch", label="True", color="#123456")
    w.features = ["a", "b"]
    assert (w.palette, shown(w)) == ({"True": "#123456"}, [plain[0], "#123456"])
    w.color = frame.b > 4
    assert (w.palette, shown(w)) == (None, plain)


@pytest.mark.parametrize(
    ("palette", "cause"),
    [
        ("virdis", "Did you mean 'viridis'"),
        (["red", "bleu"], "'bleu' is not a colour"),
        ([], "palette must be"),
        (3, "palette must be"),
    ],
)
def test_a_bad_palette_names_its_cause(make, palette, cause):
    w = make(autostart=False, color="kind", palette="Set2")
    with pytest.raises(TraitError, match=cause):
        w.palette = palette
    assert w.palette == "Set2"


def test_a_group_keeps_its_chosen_colour_through_a_rename_and_its_undo(make):
    w = make(method="pca", groups={"old": [0, 1]}, color="map_group")
    w.comm.ask("swatch", label="old", color="#000000")
    w.rename_group("old", "new")
    assert shown(w) == ["#000000"]
    w.comm.ask("undo")
    assert (list(w.groups), shown(w)) == (["old"], ["#000000"])


def test_clusters_have_the_same_colours_by_any_path(make, tmp_path):
    def clusters(w):
        w.cluster()
        return w._colors

    digits = load_digits().data[:600]
    w = make(digits, method="pca", color="map_cluster").wait()
    for w.resolution in (4, 0.1, 2, 0.6):
        dragged = clusters(w)
    assert dragged == clusters(make(digits, method="pca", color="map_cluster", resolution=0.6))
    w.selection = range(300)
    w.drill_down()
    assert clusters(w) != dragged
    w.back()
    assert clusters(w) == dragged
    w.save(tmp_path / "work.npz")
    again = make(digits, autostart=False, color=None)
    again.restore(tmp_path / "work.npz")
    assert clusters(again) == dragged


def test_a_cluster_that_is_kept_as_a_group_keeps_its_swatch(make):
    w = make(method="pca", color="map_cluster").wait()
    w.comm.ask("swatch", label=w.cluster().name[1], color="#123456")
    before = w._colors["palette"]
    w.groups, w.color = "map_cluster", "map_group"
    assert (shown(w), before[1]) == (before, "#123456")


def test_names_stay_on_the_map_under_a_colour_bar(make):
    w = make(method="pca", color="kind").wait()
    codes = w._colors["codes"]
    w.color = "a"
    assert w._colors["names"] == {"labels": ["ash", "birch", "cedar"], "codes": codes, "broad": None, "examples": []}
    assert sorted(text.get_text() for text in w.plot().axes[0].texts) == ["ash", "birch", "cedar"]
    w.color = None
    w.color = "a"
    names = w.cluster().name.tolist()
    assert w._colors["names"]["labels"] == names


def test_numbers_switch_between_categories_and_a_bar_each_column_for_itself(make, frame):
    w = make(frame.assign(grade=np.arange(150) % 3, floor=np.arange(150) % 4), autostart=False, color="grade")
    w.comm.ask("color_scale", categories=False)
    assert (w._colors["kind"], w._colors["domain"], "names" in w._colors) == ("numbers", [0, 2], False)
    w.color = "floor"
    assert w._colors["kind"] == "categories"
    w.color = "grade"
    assert w._colors["kind"] == "numbers"
    w.comm.ask("color_scale", categories=True)
    assert w._colors["labels"] == ["0", "1", "2"]
    w.color = "kind"
    with pytest.raises(LookupError, match="can switch"):
        w.comm.ask("color_scale", categories=False)


def test_clusters_that_are_refused_take_only_their_names_from_a_figure(make, monkeypatch):
    monkeypatch.setattr("embedding_widget._exploration.analyses.MAX_CATEGORIES", 2)
    w = make(method="pca", color="map_cluster")
    with pytest.raises(ValueError, match="gives 3 clusters"):
        w.plot()
    axes, _bar = w.plot(color="a").axes
    assert (len(axes.texts), len(axes.collections[0].get_offsets())) == (0, 150)
