import io
import subprocess
import sys
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from PIL import Image

from embedding_widget._analysis.placing import Placed
from embedding_widget._export.drawing.legend import legend_entries
from embedding_widget._export.drawing.panels import Panel
from embedding_widget._export.picture import draw_picture, fonts
from embedding_widget._export.picture.png import HEIGHT, INK, LEGEND_WIDTH, LINE, MAP_WIDTH, PANEL_SIDE
from embedding_widget._scene import palettes
from embedding_widget._scene.scales import ColorScale, fidelity_scale, group_scale
from embedding_widget._scene.style import Look

CORNERS = np.array([[0, 0], [2, 0], [0, 1], [np.nan, np.nan]], np.float32)
SCALE = group_scale(np.array([0, 1, -1, 2]), ["a", "b\n$é 名", "off the map"])


def pixels_of(panels, **look):
    """The picture, without the hint at its foot."""
    png = draw_picture(panels, Look(**{"names": False, "opacity": 1} | look)).png
    return np.array(Image.open(io.BytesIO(png)))[:-LINE]


def picture(positions, scale, selected=(), **look):
    return pixels_of([Panel(positions, scale, np.isin(np.arange(len(positions)), selected))], **look)


def where(pixels, color):
    """The (row, column) of each pixel of exactly this colour."""
    return np.argwhere((pixels == palettes.to_rgb([color])).all(axis=2))


def test_points_are_placed_with_equal_scales_and_y_up():
    pixels = picture(CORNERS, SCALE)
    a, b, missing = (where(pixels[:, :MAP_WIDTH], c).mean(axis=0) for c in (*SCALE.palette[:2], palettes.MISSING))
    assert b - a == pytest.approx([0, 608], abs=1)
    assert missing - a == pytest.approx([-304, 0], abs=1)
    assert [len(where(pixels[:, MAP_WIDTH:], color)) > 0 for color in SCALE.palette] == [True, True, False]


def test_unselected_points_dim_but_stay():
    plain, dimmed = picture(CORNERS, SCALE), picture(CORNERS, SCALE, [0])
    a, b = (tuple(where(plain[:, :MAP_WIDTH], color)[0]) for color in SCALE.palette[:2])
    assert (dimmed[a] == plain[a]).all()
    assert (plain[b] < dimmed[b]).all()
    assert dimmed[b].min() < 220


def test_row_order_hides_no_class():
    positions = np.random.default_rng(0).random((200_000, 2), dtype=np.float32)
    scale = group_scale(np.arange(200_000) // 100_000, ["first", "last"])
    pixels = picture(positions, scale)[:, :MAP_WIDTH]
    first, last = (len(where(pixels, color)) for color in scale.palette)
    assert first == pytest.approx(last, rel=0.1)


@pytest.mark.parametrize("kind", ["numbers", "dates"])
def test_a_colour_bar_runs_upwards(kind):
    scale = ColorScale(kind, "x", palettes.continuous(), domain=(1e9, 1e12), values=np.array([0, 1e12, np.nan, 0]))
    bar = picture(CORNERS, scale)[45:195, MAP_WIDTH + 5].astype(int)
    assert bar[0].sum() > bar[-1].sum() + 100
    assert len(where(picture(CORNERS, scale)[:, MAP_WIDTH:], palettes.MISSING)) > 20


def test_a_map_of_one_spot_or_of_nothing():
    assert len(where(picture(np.zeros((3, 2)), ColorScale("none")), palettes.FIRST_COLORS[0])) > 20
    assert (picture(np.full((3, 2), np.nan), fidelity_scale(np.zeros(3)))[:, :MAP_WIDTH] == 255).all()


def test_a_legend_with_no_room_keeps_the_largest_and_counts_the_rest():
    codes = np.repeat([0, 1, 2, 3, -1], [1, 5, 2, 9, 4])
    entries = legend_entries(group_scale(codes, list("abcd")), np.ones(21, bool), room=4)
    assert [(entry.label, entry.rows) for entry in entries] == [("b", 5), ("d", 9), ("missing", 4), ("and 2 more", 3)]


def test_each_letter_beyond_ascii_has_a_shape_of_its_own():
    def legend(label):
        return picture(CORNERS, group_scale(np.zeros(4, int), [label]))[:, MAP_WIDTH:].tobytes()

    # The last is in no font, and becomes a footnote.
    letters = "üöéµαβΔłŻж°±≥²–\U0010fffd"
    assert len(set(map(legend, letters))) == len(letters)


def test_it_needs_no_matplotlib():
    code = """
import sys; sys.modules["matplotlib"] = None
import numpy as np
from embedding_widget._export.picture.png import Look, Panel, draw_picture
from embedding_widget._scene.scales import group_scale
scale = group_scale(np.arange(3), ["Zürich", "µg", "α-cell"])
sys.stdout.buffer.write(draw_picture([Panel(np.eye(3, 2, dtype="f4"), scale, np.zeros(3, bool))], Look()).png)
"""
    scale = group_scale(np.arange(3), ["Zürich", "µg", "α-cell"])
    png = draw_picture([Panel(np.eye(3, 2, dtype="f4"), scale, np.zeros(3, bool))], Look()).png
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout == png


def test_names_are_drawn_on_the_map_unless_they_are_turned_off():
    panel = Panel(CORNERS, SCALE, np.zeros(4, bool))
    named, plain = (pixels_of([panel], names=names) for names in (None, False))
    changed = np.argwhere((named != plain)[:, :MAP_WIDTH].any(axis=2))
    spots = [where(plain[:, :MAP_WIDTH], color).mean(axis=0) for color in SCALE.palette[:2]]
    apart = np.linalg.norm(changed[:, None] - np.array(spots), axis=2)
    assert apart.min(axis=1).max() < 70
    assert set(apart.argmin(axis=1)) == {0, 1}
    assert [len(where(each[:, MAP_WIDTH:], SCALE.palette[0])) > 0 for each in (named, plain)] == [False, True]


def test_panels_stand_side_by_side_with_one_legend():
    panels = [Panel(CORNERS, SCALE, np.zeros(4, bool), f"part {row}", np.arange(4) == row) for row in (0, 1)]
    pixels = pixels_of(panels)
    assert pixels.shape[:2] == (PANEL_SIDE, 2 * PANEL_SIDE + LEGEND_WIDTH)
    parts = np.split(pixels, [PANEL_SIDE, 2 * PANEL_SIDE], axis=1)
    found = [[len(where(part, color)) > 10 for color in SCALE.palette[:2]] for part in parts]
    assert found == [[True, False], [False, True], [True, True]]


def test_points_have_the_size_and_opacity_that_were_set():
    def red(**look):
        scale = ColorScale("none", palette=["#ff0000"])
        return 255 - picture(np.zeros((1, 2)), scale, **look)[..., 1].astype(int)

    for size in (6, 20):
        assert red(point_size=size).sum() / 255 == pytest.approx(np.pi * size**2 / 4, rel=0.05)
    assert red(opacity=0.4).max() == 102


def test_placed_rows_are_in_the_picture_and_the_novel_ones_are_filled():
    placed = Placed(np.array([[1, 0], [4, 0]], np.float32), np.zeros(2, int), np.zeros(2), np.array([0.2, 1]))
    pixels = pixels_of([Panel(CORNERS, ColorScale("none"), np.zeros(4, bool), placed=placed)])
    columns = where(pixels[:HEIGHT, :MAP_WIDTH], INK)[:, 1]
    hollow, filled = (np.count_nonzero(np.abs(columns - x) < 10) for x in (16 + 152, 16 + 608))
    assert hollow + filled == len(columns)
    assert 10 < 2 * hollow < filled
    assert len(where(pixels[:, MAP_WIDTH:], INK)) > hollow + filled / 2


@pytest.mark.parametrize("is_installed", [True, False])
def test_other_scripts_take_an_installed_font_or_become_footnotes(monkeypatch, is_installed):
    # This font comes with matplotlib, and has a Japanese letter that the bundled one lacks.
    japanese = Path(matplotlib.get_data_path(), "fonts", "ttf", "STIXGeneral.ttf")
    monkeypatch.setattr(fonts, "_installed", lambda: [japanese] * is_installed)
    monkeypatch.setattr(fonts, "_useful", [None])
    monkeypatch.setattr(fonts, "_nowhere", set())
    scale = group_scale(np.array([0, 1, 2, 3]), ["の", "猫", "plain", "狗 is off the map"])
    drawn = draw_picture([Panel(CORNERS, scale, np.zeros(4, bool))], Look())
    assert drawn.footnotes == ({"[1]": "猫"} if is_installed else {"[1]": "の", "[2]": "猫"})
    numbered = group_scale(np.array([0, 1, 2, 3]), [*(["の", "[1]"] if is_installed else ["[1]", "[2]"]), "plain", ""])
    assert drawn.png == draw_picture([Panel(CORNERS, numbered, np.zeros(4, bool))], Look()).png
