"""A quick PNG of the map with its legend, for a notebook that is read without a kernel."""

from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from .._numeric.arrays import Floats, Mask
from .._scene.colors import ColorScale
from .._scene.pictures import png_bytes
from .legend import (
    DIMMED,
    beyond_domain,
    drawing_order,
    legend_entries,
    one_line,
    point_diameter,
    rows_on_map,
    value_text,
)

MAP_WIDTH, LEGEND_WIDTH, HEIGHT = 640, 220, 480
MARGIN, LINE = 16, 20
INK, FAINT_INK = "#24292f", "#6e7781"
# Points are drawn at this many times the size and scaled down, for smooth edges.
OVERSAMPLING = 2


def still_png(positions: Floats, scale: ColorScale, selection: Mask) -> bytes:
    """`positions` has a row for each row of the data, with NaN for those that are not on the map."""
    on_map = rows_on_map(positions)
    picture = Image.new("RGB", (MAP_WIDTH + (0 if scale.kind == "none" else LEGEND_WIDTH), HEIGHT), "white")
    if on_map.any():
        picture.paste(_points(positions, on_map, scale, selection))
    if scale.kind != "none":
        _draw_legend(picture, scale, on_map)
    return png_bytes(picture)


def _points(positions: Floats, on_map: Mask, scale: ColorScale, selection: Mask) -> Image.Image:
    rows, dimmed = drawing_order(on_map, selection)
    width, height = MAP_WIDTH * OVERSAMPLING, HEIGHT * OVERSAMPLING
    x, y = (positions[:, axis][rows].astype(np.float64) for axis in (0, 1))
    inside = 2 * MARGIN * OVERSAMPLING
    units_per_pixel = max(np.ptp(x) / (width - inside), np.ptp(y) / (height - inside)) or 1.0
    across = width / 2 + (x - (x.min() + x.max()) / 2) / units_per_pixel
    down = height / 2 - (y - (y.min() + y.max()) / 2) / units_per_pixel
    centres = down.astype(np.intp) * width + across.astype(np.intp)

    # Each pixel keeps the front-most point that covers it; 0 is the background.
    front, depths = np.zeros(width * height, np.uint32), np.arange(1, len(rows) + 1, dtype=np.uint32)
    radius = point_diameter(len(rows)) * OVERSAMPLING / 2
    dy, dx = np.mgrid[-8:9, -8:9]
    for offset in (dy * width + dx)[np.hypot(dx, dy) <= radius + 0.2]:
        np.maximum.at(front, centres + offset, depths)

    table, places = scale.shades(len(positions))
    shades = np.vstack([[255, 255, 255], table, 255 - DIMMED * (255 - table)]).round().astype(np.uint8)
    packed = np.frombuffer(np.pad(shades, ((0, 0), (0, 1))).tobytes(), np.uint32)
    pixels = packed[np.append(0, 1 + places[rows] + dimmed * len(table))].take(front)
    return Image.frombuffer("RGBX", (width, height), pixels.tobytes(), "raw", "RGBX", 0, 1).reduce(OVERSAMPLING)


@cache
def _font() -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(13)


def _draw_legend(picture: Image.Image, scale: ColorScale, on_map: Mask) -> None:
    draw, left, right = ImageDraw.Draw(picture), MAP_WIDTH, MAP_WIDTH + LEGEND_WIDTH - MARGIN

    def write(text: str, x: float, y: float, ink: str = INK, end: float = right) -> None:
        while len(text) > 1 and x + draw.textlength(text, _font()) > end:
            text = f"{text[:-2]}…"
        draw.text((x, y), text, ink, _font(), anchor="lm")

    y = MARGIN + LINE // 2
    write(one_line(scale.name), left, y, FAINT_INK)
    if scale.kind != "categories" and scale.domain and scale.domain[0] < scale.domain[1]:
        low, high = scale.domain
        bar_height = 8 * LINE
        bar = Image.fromarray(scale.shades(0)[0][-2::-1, None]).resize((12, bar_height))
        picture.paste(bar, (left, y + LINE))
        below, above = beyond_domain(scale, on_map)
        write(value_text(scale, high, high / 2 - low / 2) + " or more" * above, left + 20, y + LINE + 6)
        write(value_text(scale, low, high / 2 - low / 2) + " or less" * below, left + 20, y + LINE + bar_height - 6)
        y += bar_height + LINE
    for label, color, rows in legend_entries(scale, on_map, room=(HEIGHT - MARGIN - y) // LINE):
        y += LINE
        if color:
            dot = Image.new("RGB", (40, 40), "white")
            ImageDraw.Draw(dot).ellipse((0, 0, 39, 39), color)
            picture.paste(dot.reduce(4), (left + 1, y - 5))
        count_starts = right - draw.textlength(f"{rows:,}", _font())
        write(label, left + 20, y, INK if color else FAINT_INK, end=count_starts - 8)
        write(f"{rows:,}", count_starts, y, FAINT_INK, end=picture.width)
