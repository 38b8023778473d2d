"""Draw maps with their legends as a PNG, quickly and without matplotlib."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ..._numeric.arrays import Doubles
from ..._scene.scales import ColorScale
from ..._scene.style import MOST_COVERED, MOST_PLACED_SIDE, Look, placed_side
from ..._scene.thumbnails import png_bytes
from ...errors import UserError
from ..drawing.legend import Entry, Legend, one_line, told_apart
from ..drawing.mosaic import Mosaic
from ..drawing.names import Lettering, sheet_of
from ..drawing.painting import describe_points, paint
from ..drawing.panels import BORDER, Panel, corners, grid_shape, shared_legends
from .fonts import font_for, load_font

HINT = "This is a stored picture. Run the cell for the live map."
# These are in pixels. One of several maps is a square of PANEL_SIDE, with its title inside.
MAP_WIDTH, HEIGHT, PANEL_SIDE = 640, 480, 340
LEGEND_WIDTH, WIDEST_LEGEND = 220, 380
MARGIN, LINE = 16, 20
PICTURE_SIDE = 2 * MARGIN  # A row's own picture then fits at the edge too.
TEXT_SIZE, NAME_SIZE = 12, 11
INK, FAINT_INK = "#24292f", "#6e7781"


class Picture(NamedTuple):
    png: bytes
    # A text that no font on this machine can draw appears as a number in brackets. This gives each number's text.
    footnotes: dict[str, str]


def draw_picture(panels: Sequence[Panel], look: Look) -> Picture:
    panels, footnotes = _with_footnotes(panels)
    width, height = (MAP_WIDTH, HEIGHT) if len(panels) == 1 else (PANEL_SIDE, PANEL_SIDE)
    maps = [_map(panel, width, height, look) for panel in panels]
    legends = shared_legends(
        panels, (height - 2 * MARGIN) // LINE - 1, [named for _, named in maps], notes_take_room=True
    )
    has_one_legend = len(legends) == 1
    rows, columns = grid_shape(len(panels), 3 if has_one_legend else 2)
    labels = [entry.label for _, legend in legends for entry in legend.entries]
    wanted = 5 * LINE + max((round(_font(label).getlength(label)) for label in labels), default=0)
    legend_width = min(max(wanted, LEGEND_WIDTH), WIDEST_LEGEND)
    step = width if has_one_legend else width + legend_width
    last_legend = legend_width * any(legend.bar or legend.entries or legend.notes for _, legend in legends)
    picture = Image.new("RGB", ((columns - 1) * step + width + last_legend, rows * height + LINE), "white")

    def corner(place: int) -> tuple[int, int]:
        return place % columns * step, place // columns * height

    for place, (drawn, _) in enumerate(maps):
        if len(panels) > 1:
            ImageDraw.Draw(drawn).rectangle((2, 2, width - 3, height - 3), outline=BORDER)
        picture.paste(drawn, corner(place))
    for places, legend in legends:
        left, top = corner(columns - 1 if has_one_legend else places[-1])
        inset = MARGIN // 2 * (len(panels) > 1)  # This keeps the legend off the border.
        picture.paste(_legend(legend, legend_width - inset, height), (left + width + inset, top))
    ImageDraw.Draw(picture).text((4, picture.height - LINE / 2), HINT, FAINT_INK, load_font(NAME_SIZE), anchor="lm")
    return Picture(png_bytes(picture), footnotes)


def _with_footnotes(panels: Sequence[Panel]) -> tuple[list[Panel], dict[str, str]]:
    numbers: dict[str, str] = {}
    colored = np.logical_or.reduce([panel.colored for panel in panels])

    def drawable(text: str) -> str:
        return text if font_for(one_line(text), TEXT_SIZE) else numbers.setdefault(text, f"[{len(numbers) + 1}]")

    def relabelled(scale: ColorScale) -> ColorScale:
        name, shown = drawable(scale.name), set(np.unique(scale.codes[colored]).tolist() if scale.labels else ())
        labels = [drawable(label) if code in shown else "" for code, label in enumerate(scale.labels)]
        return replace(scale, name=name, labels=labels, names=scale.names and relabelled(scale.names))

    scales = {scale: relabelled(scale) for scale in dict.fromkeys(panel.scale for panel in panels)}
    panels = [panel._replace(scale=scales[panel.scale], title=drawable(panel.title)) for panel in panels]
    return panels, {number: one_line(text) for text, number in numbers.items()}


def _font(text: str, size: int = TEXT_SIZE) -> ImageFont.FreeTypeFont:
    return font_for(text, size) or load_font(size)


def _fitted(text: str, width: float) -> str:
    length, font = len(text), _font(text)
    while length > 1 and font.getlength(one_line(text, length)) > width:
        length -= 1
    return one_line(text, length)


def _map(panel: Panel, width: int, height: int, look: Look) -> tuple[Image.Image, set[int]]:
    """Return the map, and the codes of the categories whose names are on it."""
    picture = Image.new("RGB", (width, height), "white")
    draw, title = ImageDraw.Draw(picture), [one_line(line) for line in panel.title.splitlines()[:2]]
    for place, line in enumerate(title):
        middle = width / 2, MARGIN + place * MARGIN
        draw.text(middle, _fitted(line, width - MARGIN), FAINT_INK if place else INK, _font(line), anchor="mm")
    if (ends := corners([panel])) is None:
        return picture, set()
    top = MARGIN * len(title) + TEXT_SIZE * bool(title)
    room = np.array([width, height - top], np.float64)
    units_per_pixel = ((ends[1] - ends[0]) / (room - 2 * MARGIN)).max() or 1.0

    def in_pixels(xy: Any) -> Doubles:
        pixels: Doubles = room / 2 + (xy - ends.mean(axis=0)) * (1, -1) / units_per_pixel
        return pixels

    points = describe_points(panel)
    diameter, opacity = look.diameter(len(points.xy), height), look.alpha(len(points.xy))
    painted = Image.fromarray(paint(points._replace(xy=in_pixels(points.xy)), (width, height - top), diameter, opacity))
    field = Image.new("RGB", painted.size, "white")
    field.paste(painted, mask=painted)
    placed, named = panel.placed_by_mark(), set[int]()
    limits, mosaic = ends.mean(axis=0) + np.outer((-0.5, 0.5), room) * units_per_pixel, None
    with suppress(UserError):  # The pictures were edited in place, which the view says. The dots are still true.
        mosaic = Mosaic.of(panel, look, limits, PICTURE_SIDE * units_per_pixel, PICTURE_SIDE)
    if mosaic:
        field.paste(mosaic.image, mask=mosaic.image)
    if look.names is not False:
        em, dot = NAME_SIZE * units_per_pixel, diameter * units_per_pixel
        lettering = Lettering.of(panel, sheet_of(panel, mosaic, limits, em, dot, MOST_COVERED), _extent)
        _draw_names(field, lettering, in_pixels)
        named = lettering.explained
    side = placed_side(sum(map(len, placed.values())))
    for mark, positions in placed.items():
        _draw_diamonds(field, in_pixels(positions), side, is_filled=mark == "novel")
    picture.paste(field, (0, top))
    return picture, named


def _draw_diamonds(picture: Image.Image, centres: Doubles, side: float, *, is_filled: bool) -> None:
    draw, reach = ImageDraw.Draw(picture), round(side / math.sqrt(2))
    inside, outline = (INK, "white") if is_filled else ("white", INK)
    reach += is_filled  # The white outline takes a pixel.
    for x, y in np.unique(np.rint(centres), axis=0).tolist():
        draw.polygon([(x - reach, y), (x, y - reach), (x + reach, y), (x, y + reach)], inside, outline)


def _extent(text: str) -> tuple[float, float]:
    lines = text.split("\n")
    return max(map(_font(text, NAME_SIZE).getlength, lines)) / NAME_SIZE, len(lines) * (NAME_SIZE + 1) / NAME_SIZE


def _draw_names(field: Image.Image, lettering: Lettering, in_pixels: Callable[[Doubles], Doubles]) -> None:
    draw = ImageDraw.Draw(field)
    for name, (centre, leader) in lettering.written:
        ink = tuple(round(255 * share) for share in name.tinted((0, 0, 0)))
        if leader is not None:
            draw.line(in_pixels(leader).ravel().tolist(), FAINT_INK)
        (x, y), lines, font = in_pixels(centre), name.text.split("\n"), _font(name.text, NAME_SIZE)
        for place, line in enumerate(lines):
            middle = round(x), round(y + (place - (len(lines) - 1) / 2) * (NAME_SIZE + 1))
            draw.text(middle, line, ink, font, anchor="mm", stroke_width=2, stroke_fill="white")


def _legend(legend: Legend, width: int, height: int) -> Image.Image:
    picture = Image.new("RGB", (width, height), "white")
    draw, font, right = ImageDraw.Draw(picture), load_font(TEXT_SIZE), width - MARGIN

    def write(text: str, x: float, y: float, ink: str = INK) -> None:
        draw.text((x, y), _fitted(text, right - x), ink, _font(text), anchor="lm")

    y = MARGIN + LINE // 2
    write(legend.title, 0, y, FAINT_INK)
    if legend.bar:
        bar_height = 8 * LINE
        picture.paste(Image.fromarray(legend.bar.shades[::-1, None]).resize((12, bar_height)), (0, y + LINE))
        low, high = legend.bar.end_texts()
        write(high, 20, y + LINE + 6)
        write(low, 20, y + LINE + bar_height - 6)
        y += bar_height + LINE
    end = right - max((font.getlength(f"{entry.rows:,}") for entry in legend.entries), default=0) - 8
    labels = told_apart([entry.label for entry in legend.entries], lambda label: _fitted(label, end - 20))
    entries = [entry._replace(label=label) for entry, label in zip(legend.entries, labels, strict=True)]
    for entry in [*entries, *legend.notes]:
        y += LINE
        _draw_key(picture, entry, y)
        write(entry.label, 20 if entry.rows else 0, y, INK if entry.color or entry.mark else FAINT_INK)
        if entry.rows:
            draw.text((right, y), f"{entry.rows:,}", FAINT_INK, font, anchor="rm")
    return picture


def _draw_key(picture: Image.Image, entry: Entry, y: int) -> None:
    if entry.mark:
        _draw_diamonds(picture, np.array([[6.0, y]]), MOST_PLACED_SIDE - 1, is_filled=entry.mark == "novel")
    elif entry.color:
        dot = Image.new("RGB", (40, 40), "white")
        ImageDraw.Draw(dot).ellipse((0, 0, 39, 39), entry.color)
        picture.paste(dot.reduce(4), (1, y - 5))
