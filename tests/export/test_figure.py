import io
import itertools
import re
import subprocess
import sys
import zlib
from dataclasses import replace

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from PIL import Image
from support.tables import flowers

from embedding_widget._data.read import read_table
from embedding_widget._export.drawing.legend import told_apart
from embedding_widget._export.drawing.panels import Panel
from embedding_widget._export.figure import draw_panels
from embedding_widget._scene import palettes
from embedding_widget._scene.scales import ColorScale, color_scale, fidelity_scale, group_scale
from embedding_widget._scene.style import Look

POSITIONS = np.array([[0, 0], [1, 0], [2, 1], [3, 0], [np.nan, np.nan]], np.float32)
NOTHING = np.zeros(5, bool)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def scale_of(values, name="y"):
    return color_scale(read_table(flowers(5)).column_or_values(pd.Series(values, name=name), "color"))


def draw_figure(positions, scale, selection, ax=None, **options):
    return draw_panels([Panel(positions, scale, selection)], Look(**options), ax)


def svg_of(figure):
    file = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(file, format="svg")
    return file.getvalue()


def test_points_and_legend_have_the_views_colours():
    scale = scale_of(["b", "a", "b", None, "off the map"])
    [axes] = draw_figure(POSITIONS, scale, NOTHING, names=False).axes
    [points] = axes.collections
    colors = {x: to_hex(color) for (x, _), color in zip(points.get_offsets(), points.get_facecolors(), strict=True)}
    assert colors == {0: scale.palette[1], 1: scale.palette[0], 2: scale.palette[1], 3: palettes.MISSING}
    legend = axes.get_legend()
    assert [text.get_text() for text in legend.get_texts()] == ["a", "b", "missing"]
    assert [handle.get_color() for handle in legend.legend_handles] == [*scale.palette[:2], palettes.MISSING]
    assert (axes.get_aspect(), list(axes.get_xticks())) == (1, [])


def test_the_selection_is_in_front_on_the_users_axes():
    figure = Figure()
    axes = figure.subfigures(1, 2)[1].subplots()
    assert draw_figure(POSITIONS, scale_of([1] * 5), np.arange(5) == 1, axes, point_size=4, opacity=0.8) is figure
    [points] = axes.collections
    assert points.get_offsets()[-1].tolist() == [1, 0]
    assert points.get_facecolors()[:, 3].tolist() == pytest.approx([0.216, 0.216, 0.216, 0.8])
    assert points.get_sizes().tolist() == [9]


def test_labels_stay_text():
    svg = svg_of(draw_figure(POSITIONS, scale_of(["$5 to $6", r"$\bad{$", "_a", "<b>", "x"], "$ or $"), NOTHING))
    for text in ("$5 to $6", r"$\bad{$", "_a", "&lt;b&gt;", "$ or $"):
        assert f">{text}</text>" in svg


def test_a_colour_bar_marks_the_outliers_it_leaves_out():
    figure = draw_figure(POSITIONS, scale_of([1.5, 2, 3, 1e6, 2], "$a$"), NOTHING)
    assert figure.axes[1].get_ylim() == (1.5, 3)
    assert len(figure.axes[1].patches) == 1
    assert ">$a$</text>" in svg_of(figure)


def test_a_colour_bar_of_dates_shows_dates():
    years = pd.to_datetime(["2018", "2020", "2022", "2024", "2021"])
    assert ">2022</text>" in svg_of(draw_figure(POSITIONS, scale_of(years), NOTHING))


def islands(count, rows=30, label="kind of cell {}"):
    rng = np.random.default_rng(0)
    codes = np.arange(count * rows) % count
    positions = rng.uniform(0, 100, (count, 2))[codes] + rng.normal(size=(len(codes), 2))
    scale = group_scale(codes, [label.format(code) for code in range(count)])
    return Panel(positions.astype(np.float32), scale, np.zeros(len(codes), bool))


def drawn(figure):
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())[..., :3]


def name_boxes(axes):
    return {text.get_text(): text.get_window_extent() for text in axes.texts if text.get_visible()}


def is_inside(box, outer):
    return (box.min >= outer.min - 1).all() and (box.max <= outer.max + 1).all()


def test_a_hundred_categories_get_names_that_never_overlap_and_no_legend():
    figure = draw_panels([islands(100)], Look())
    [axes] = figure.axes
    assert (axes.get_legend(), figure.legends, axes.get_title()) == (None, [], "Group")
    counts = []
    for size in (figure.get_size_inches(), (3, 3)):
        figure.set_size_inches(size)
        drawn(figure)
        boxes = name_boxes(axes).values()
        assert not any(one.overlaps(other) for one, other in itertools.combinations(boxes, 2))
        assert all(is_inside(box, axes.bbox) for box in boxes)
        counts.append(len(boxes))
    assert counts[0] == 100
    assert 10 < counts[1] < 100


def legend_texts(axes):
    return [text.get_text() for text in axes.get_legend().get_texts()] if axes.get_legend() else []


@pytest.mark.parametrize("inches", [None, (3.3, 3.3), (9, 6)])
def test_a_name_stands_on_a_large_category_and_beside_a_small_one_with_a_leader(inches):
    rng, codes = np.random.default_rng(0), np.repeat([0, 1, 2, 3], [5000, 60, 60, 3])
    spots = np.array([[0, 0], [0, 5], [9, 9], [9, -9]])
    positions = (spots[codes] + rng.normal(size=(len(codes), 2)) * np.where(codes, 0.2, 2.5)[:, None]).astype("f4")
    figure = draw_figure(positions, group_scale(codes, ["most", "within", "apart", "fewest"]), codes < 0)
    figure.set_size_inches(inches or figure.get_size_inches())
    [axes], picture = figure.axes, drawn(figure)
    boxes, pixels = name_boxes(axes), axes.transData.transform(positions)
    assert legend_texts(axes) == []
    assert boxes["most"].padded(2 * boxes["most"].height).contains(*axes.transData.transform(spots[0]))
    assert not any(box.count_contains(pixels[codes > 0]) for box in boxes.values())
    # Between the three rows and their name, only a leader can have put any ink.
    box, spot = boxes["fewest"], pixels[codes == 3].mean(axis=0)
    assert box.padded(3 * box.height).contains(*spot)
    [names] = axes.artists
    leaders = {name.text: place.leader is not None for name, place in names._lettering.written}
    assert leaders == {"most": False, "within": True, "apart": True, "fewest": True}
    x, y = np.rint(axes.transData.transform(names._lettering.places[3].leader).T @ [0.2, 0.8]).astype(int)
    assert picture[len(picture) - y - 2 : len(picture) - y + 2, x - 2 : x + 2].min() < 200


def test_categories_that_are_mixed_get_a_legend_and_no_names():
    panel = islands(3, rows=400)
    mixed = group_scale(np.random.default_rng(0).integers(3, size=1200), ["north", "south", "west"])
    [axes] = draw_panels([panel._replace(scale=mixed)], Look()).axes
    assert (list(axes.texts), legend_texts(axes)) == ([], ["north", "south", "west"])


def test_each_category_is_named_on_the_map_or_else_in_the_legend():
    panel = islands(60, label="a rather long name for kind of cell {}")
    [axes] = draw_panels([panel._replace(positions=np.cbrt(panel.positions - 50) ** 5)], Look()).axes
    drawn(axes.figure)
    written, listed = {" ".join(text.split()) for text in name_boxes(axes)}, set(legend_texts(axes))
    assert written
    assert listed
    assert sorted([*written, *listed]) == sorted(panel.scale.labels)


def test_each_colour_bar_is_titled_and_stands_against_its_own_map():
    wide = islands(8, label="a legend that is much wider than any colour bar {}")
    bars = [
        wide._replace(scale=replace(fidelity_scale(np.linspace(0, 1, 240)), name=name), title=name) for name in "abc"
    ]
    figure = draw_panels([wide, *bars], Look(names=False))
    drawn(figure)
    for axes, bar in zip(figure.axes[1:4], figure.axes[4:], strict=True):
        assert bar.get_ylabel() == axes.get_title()
        assert 0 < bar.bbox.x0 - axes.bbox.x1 < 0.05 * axes.bbox.width
        assert axes.bbox.y0 < bar.bbox.y0 < bar.bbox.y1 < axes.bbox.y1
        assert is_inside(bar.get_tightbbox(), figure.bbox)


def test_without_names_the_legend_is_whole():
    [axes] = draw_panels([islands(100)], Look(names=False)).axes
    assert (len(axes.texts), len(axes.get_legend().get_texts())) == (0, 100)


@pytest.mark.parametrize("count", [1, 2, 5])
def test_legends_fit_on_the_page_and_cover_no_map(count):
    panels = [islands(4 + 5 * place, label="CD8+/CD45RA+ naive cytotoxic {}") for place in range(count)]
    figure = draw_panels(panels, Look(names=False), same_view=True)
    drawn(figure)
    for box in (axes.get_legend().get_window_extent() for axes in figure.axes):
        assert is_inside(box, figure.bbox)
        assert not any(box.overlaps(axes.bbox) for axes in figure.axes)
    assert len({(axes.get_xlim(), axes.get_ylim()) for axes in figure.axes}) == 1


def test_panels_of_one_scale_share_a_legend_and_grey_the_other_rows():
    whole = islands(3)
    parts = [whole._replace(title=f"part {code}", shown=whole.scale.codes == code) for code in (0, 2)]
    [legend] = draw_panels(parts, Look(names=False)).legends
    figure = draw_panels(parts, Look())
    assert [text.get_text() for text in legend.get_texts()] == ["kind of cell 0", "kind of cell 2"]
    for axes, code in zip(figure.axes, (0, 2), strict=True):
        assert (axes.get_title(), [text.get_text() for text in axes.texts]) == (
            f"part {code}",
            [f"kind of cell {code}"],
        )
        colors = [to_hex(color) for color in axes.collections[0].get_facecolors()]
        assert colors == ["#dddddd"] * 60 + [whole.scale.palette[code]] * 30


def test_axes_that_do_not_suit_the_panels_are_refused():
    with pytest.raises(ValueError, match="2 needed, 1 given"):
        draw_panels([islands(2)] * 2, Look(), Figure().subplots())
    with pytest.raises(TypeError, match="not Figure"):
        draw_panels([islands(2)], Look(), Figure())


@pytest.mark.parametrize("opacity", [None, 0.3])
def test_blue_over_yellow_makes_no_grey(opacity):
    positions = np.random.default_rng(0).normal(size=(20_000, 2)).astype(np.float32)
    scale = ColorScale("categories", "c", ["#0000ff", "#ffff00"], ["b", "y"], np.arange(20_000, dtype="u2") % 2)
    figure = Figure()
    axes = figure.add_axes((0, 0, 1, 1))
    draw_figure(positions, scale, np.zeros(20_000, bool), axes, names=False, opacity=opacity)
    pixels = drawn(figure)
    # Either colour, thinned by the white paper, keeps one channel full.
    assert pixels.max(axis=2).min() >= 254
    assert (pixels[..., 0] < 50).sum() == pytest.approx((pixels[..., 2] < 50).sum(), rel=0.1)


def test_a_pdf_of_a_million_points_is_small_and_its_text_is_text():
    rng = np.random.default_rng(0)
    positions, nothing = rng.random((1_000_000, 2), np.float32), np.zeros(1_000_000, bool)
    scales = group_scale(rng.integers(10, size=1_000_000), list("abcdefghij")), fidelity_scale(rng.random(1_000_000))
    file = io.BytesIO()
    draw_panels([Panel(positions, scale, nothing) for scale in scales], Look()).savefig(file, format="pdf")
    pdf = file.getvalue()
    assert len(pdf) < 5e6
    assert b"/FontFile2" in pdf
    assert b"/Type3" not in pdf
    page = zlib.decompressobj().decompress(re.split(rb"stream\n", pdf, maxsplit=1)[1])
    assert len(re.findall(rb"T[Jj]\b", page)) >= 10  # each label in the legend


def test_long_labels_stay_apart():
    long = "a long run of words that leaves no room for more, " * 2
    short = told_apart([f"{long}one", f"{long}two", f"{long}left {long}", f"{long}right {long}", "plain"])
    assert len(set(short)) == 5
    assert (max(map(len, short)), short[-1]) == (60, "plain")


def saved_pixels(save, **options):
    file = io.BytesIO()
    save(file, format="png", **options)
    return Image.open(file).convert("RGBA")


def test_a_transparent_figure_is_the_same_figure_without_paper():
    figure = draw_panels([islands(5)._replace(selection=np.arange(150) < 40)], Look())
    saved_pixels(figure.savefig)  # The layout settles in its first drawing.
    plain, clear = (saved_pixels(figure.savefig, transparent=each) for each in (False, True))
    assert clear.getpixel((0, 0))[3] == 0
    on_white = Image.alpha_composite(Image.new("RGBA", clear.size, "white"), clear)
    assert np.abs(np.asarray(on_white, int) - np.asarray(plain)).max() <= 4

    def inks(transparent):
        file = io.StringIO()
        figure.savefig(file, format="svg", transparent=transparent)
        return set(re.findall(r"(?:fill|stroke): #[0-9a-f]{6}", file.getvalue())) - {"fill: #ffffff"}

    assert inks(True) == inks(False)


def test_a_figure_is_pyplots_current_one():
    figure = draw_panels([islands(3)], Look())
    assert pyplot.gcf() is figure
    assert len(saved_pixels(pyplot.savefig).getcolors(1 << 20)) > 100


def test_a_notebook_shows_each_figure_once():
    script = """
import matplotlib, numpy as np
from IPython.core.interactiveshell import InteractiveShell
shell, shown = InteractiveShell.instance(), []
shell.enable_gui = lambda gui=None: None
shell.display_pub.publish = lambda data, *_, **__: shown.append("image/png" in data)
shell.displayhook.write_format_data = shell.display_pub.publish
shell.display_formatter.active_types = shell.display_formatter.format_types
shell.enable_matplotlib("inline")
from embedding_widget import EmbeddingWidget
shell.user_ns["w"] = EmbeddingWidget(np.eye(9), coordinates=np.eye(9, 2), color=None)
counts = []
for cell in ("w.plot()", "figure = w.plot()", "for _ in range(3): w.plot()", "display(w.plot())", "pass"):
    shown.clear()
    shell.run_cell(cell).raise_error()
    counts.append(sum(shown))
assert counts == [1, 1, 3, 1, 0], counts
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_figure_has_the_views_placed_rows_and_marks_mere_slices(make, frame):
    w = make(method="pca", color="map_cluster", resolution=3).wait()
    placed = w.place(pd.concat([frame.iloc[:3], frame.iloc[:1].assign(a=60.0)]))
    [axes] = w.plot().axes
    familiar, novel = axes.lines
    np.testing.assert_allclose([*familiar.get_xydata(), *novel.get_xydata()], placed[["map_x", "map_y"]])
    assert novel.get_markerfacecolor() != familiar.get_markerfacecolor()
    drawn(axes.figure)
    assert axes.bbox.contains(*axes.transData.transform(novel.get_xydata()[0]))
    *labels, note, _, _ = [text.get_text() for text in axes.get_legend().get_texts()]
    assert [label.endswith("≈") for label in labels] == list(~w.cluster().separate)
    assert note == "≈ only a slice of a continuum"
