import io

import matplotlib
import numpy as np
import pandas as pd
from matplotlib import pyplot
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from support.tables import flowers

from embedding_widget._export.figure import draw_panels
from embedding_widget._export.panels import Panel
from embedding_widget._scene import palettes
from embedding_widget._scene.colors import color_scale
from embedding_widget._table.read import read_table

POSITIONS = np.array([[0, 0], [1, 0], [2, 1], [3, 0], [np.nan, np.nan]], np.float32)
NOTHING = np.zeros(5, bool)


def scale_of(values, name="y"):
    return color_scale(read_table(flowers(5)), pd.Series(values, name=name))


def draw_figure(positions, scale, selection, ax=None, **options):
    return draw_panels([Panel(positions, scale, selection)], ax, **options)


def svg_of(figure):
    file = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(file, format="svg")
    return file.getvalue()


def test_points_and_legend_have_the_views_colours():
    scale = scale_of(["b", "a", "b", None, "off the map"])
    [axes] = draw_figure(POSITIONS, scale, NOTHING).axes
    [points] = axes.collections
    colors = {x: to_hex(color) for (x, _), color in zip(points.get_offsets(), points.get_facecolors(), strict=True)}
    assert colors == {0: scale.palette[1], 1: scale.palette[0], 2: scale.palette[1], 3: palettes.MISSING}
    legend = axes.get_legend()
    assert [text.get_text() for text in legend.get_texts()] == ["a", "b", "missing"]
    assert [handle.get_color() for handle in legend.legend_handles] == [*scale.palette[:2], palettes.MISSING]
    assert (axes.get_aspect(), list(axes.get_xticks()), pyplot.get_fignums()) == (1, [], [])


def test_the_selection_is_in_front_on_the_users_axes():
    figure = Figure()
    axes = figure.subfigures(1, 2)[1].subplots()
    assert draw_figure(POSITIONS, scale_of([1] * 5), np.arange(5) == 1, axes, point_size=4, opacity=0.8) is figure
    [points] = axes.collections
    assert points.get_offsets()[-1].tolist() == [1, 0]
    assert points.get_facecolors()[:, 3].tolist() == [0.2, 0.2, 0.2, 0.8]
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
