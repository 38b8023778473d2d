"""A quick PNG of maps with their legends, for a notebook that is read without a kernel."""

from collections.abc import Sequence
from functools import cache
from importlib import resources
from io import BytesIO

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from .._numeric.arrays import Doubles
from .._scene.thumbnails import png_bytes
from .legend import Legend, one_line, told_apart
from .names import Name, leader_lines, names_on_map, without_overlap
from .painting import describe_points, paint, point_diameter
from .panels import BORDER, Panel, corners, grid_shape, shared_legends

# In pixels. One of several maps is a square of PANEL_SIDE, with its title inside.
MAP_WIDTH, HEIGHT, PANEL_SIDE, LEGEND_WIDTH = 640, 480, 340, 220
MARGIN, LINE = 16, 20
TEXT_SIZE, NAME_SIZE = 12, 11
INK, FAINT_INK = "#24292f", "#6e7781"


def still_png(panels: Sequence[Panel], *, names: bool | None = None) -> bytes:
    """Categories get their names on the map unless `names` is False."""
    width, height = (MAP_WIDTH, HEIGHT) if len(panels) == 1 else (PANEL_SIDE, PANEL_SIDE)
    legends = shared_legends(panels, room=(height - 2 * MARGIN) // LINE - 1)
    has_one_legend = len(legends) == 1
    rows, columns = grid_shape(len(panels), 3 if has_one_legend else 2)
    step = width if has_one_legend else width + LEGEND_WIDTH
    last_legend = LEGEND_WIDTH * any(panel.scale.kind != "none" for panel in panels)
    picture = Image.new("RGB", ((columns - 1) * step + width + last_legend, rows * height), "white")

    def corner(place: int) -> tuple[int, int]:
        return place % columns * step, place // columns * height

    for place, panel in enumerate(panels):
        drawn = _map(panel, width, height, names is not False)
        if len(panels) > 1:
            ImageDraw.Draw(drawn).rectangle((2, 2, width - 3, height - 3), outline=BORDER)
        picture.paste(drawn, corner(place))
    for places, legend in legends:
        left, top = corner(columns - 1 if has_one_legend else places[-1])
        inset = MARGIN // 2 * (len(panels) > 1)  # from the border
        picture.paste(_legend(legend, LEGEND_WIDTH - inset, height), (left + width + inset, top))
    return png_bytes(picture)


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    """Pillow's own font has hardly more than ASCII."""
    return ImageFont.truetype(BytesIO((resources.files(__package__) / "font" / "DejaVuSans.ttf").read_bytes()), size)


def _fitted(text: str, width: float) -> str:
    length = len(text)
    while length > 1 and _font(TEXT_SIZE).getlength(one_line(text, length)) > width:
        length -= 1
    return one_line(text, length)


def _map(panel: Panel, width: int, height: int, has_names: bool) -> Image.Image:
    picture = Image.new("RGB", (width, height), "white")
    draw, title = ImageDraw.Draw(picture), [one_line(line) for line in panel.title.splitlines()[:2]]
    for place, line in enumerate(title):
        middle = width / 2, MARGIN + place * MARGIN
        draw.text(middle, _fitted(line, width - MARGIN), FAINT_INK if place else INK, _font(TEXT_SIZE), anchor="mm")
    if (ends := corners([panel])) is None:
        return picture
    top = MARGIN * len(title) + TEXT_SIZE * bool(title)
    room = np.array([width, height - top], np.float64)
    units_per_pixel = ((ends[1] - ends[0]) / (room - 2 * MARGIN)).max() or 1.0

    def in_pixels(xy: Doubles) -> Doubles:
        pixels: Doubles = room / 2 + (xy - ends.mean(axis=0)) * (1, -1) / units_per_pixel
        return pixels

    points = describe_points(panel)
    diameter = point_diameter(len(points.xy)) * np.sqrt(height / HEIGHT)
    painted = Image.fromarray(paint(points._replace(xy=in_pixels(points.xy)), (width, height - top), diameter))
    field = Image.new("RGB", painted.size, "white")
    field.paste(painted, mask=painted)
    if has_names and (named := names_on_map(panel)):
        _draw_names(field, named, in_pixels(np.array([name.spot for name in named])), units_per_pixel)
    picture.paste(field, (0, top))
    return picture


def _draw_names(field: Image.Image, names: Sequence[Name], spots: Doubles, units_per_pixel: float) -> None:
    draw, font = ImageDraw.Draw(field), _font(NAME_SIZE)
    lines = [name.text.split("\n") for name in names]
    sizes = np.array([(max(map(font.getlength, each)) + 8, (NAME_SIZE + 1) * len(each) + 4) for each in lines])
    radii = np.array([name.radius for name in names]) / units_per_pixel
    centres = without_overlap(spots, radii, sizes, np.array(field.size, np.float64), NAME_SIZE)
    for leader in leader_lines(spots, centres, sizes, NAME_SIZE):
        draw.line(leader.ravel().tolist(), FAINT_INK)
    for name, each, (x, y) in zip(names, lines, centres, strict=True):
        ink = tuple(round(255 * share) for share in name.tinted((0, 0, 0)))
        for place, line in enumerate(each if np.isfinite(x) else ()):
            middle = round(x), round(y + (place - (len(each) - 1) / 2) * (NAME_SIZE + 1))
            draw.text(middle, line, ink, font, anchor="mm", stroke_width=2, stroke_fill="white")


def _legend(legend: Legend, width: int, height: int) -> Image.Image:
    picture = Image.new("RGB", (width, height), "white")
    draw, font, right = ImageDraw.Draw(picture), _font(TEXT_SIZE), width - MARGIN

    def write(text: str, x: float, y: float, ink: str = INK) -> None:
        draw.text((x, y), _fitted(text, right - x), ink, font, anchor="lm")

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
    for label, (_, color, rows) in zip(labels, legend.entries, strict=True):
        y += LINE
        if color:
            dot = Image.new("RGB", (40, 40), "white")
            ImageDraw.Draw(dot).ellipse((0, 0, 39, 39), color)
            picture.paste(dot.reduce(4), (1, y - 5))
        write(label, 20, y, INK if color else FAINT_INK)
        draw.text((right, y), f"{rows:,}", FAINT_INK, font, anchor="rm")
    return picture
