"""Put the points of a map in order, and paint them as pixels."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._numeric.arrays import Doubles
from ..._scene.style import DIMMED
from .panels import Panel

# Rows that only give context are much lighter than the grey of missing values.
BACKDROP = (221, 221, 221)


class ColoredPoints(NamedTuple):
    """The points are in the order of drawing, from back to front."""

    xy: Doubles
    colors: NDArray[np.uint8]  # Each has red, green and blue.
    strengths: Doubles  # Each point keeps this share of its colour.


def describe_points(panel: Panel) -> ColoredPoints:
    """Rows outside `shown` lie behind, and the selection in front. A shuffle keeps sorted data from hiding a class."""
    positions, scale, selection, shown, on_map = (
        panel.positions,
        panel.scale,
        panel.selection,
        panel.shown,
        panel.on_map,
    )
    layers = np.where(True if shown is None else shown, 1 + selection.astype(np.int8), 0)
    rows = np.random.default_rng(0).permutation(np.flatnonzero(on_map))
    rows = rows[np.argsort((2 * layers - scale.unexpressed)[rows], kind="stable")]
    layers = layers[rows]
    table, places = scale.shades(len(positions))
    colors = table[places[rows]]
    colors[layers == 0] = BACKDROP
    dimmed = (layers == 1) & (selection & on_map).any()
    return ColoredPoints(positions[rows].astype(np.float64), colors, np.where(dimmed, DIMMED, 1.0))


def paint(points: ColoredPoints, size: tuple[int, int], diameter: float, opacity: float = 1.0) -> NDArray[np.uint8]:
    """Return RGBA pixels of the given width and height, for points whose `xy` is in pixels from the top left.

    A pixel takes the colour of the point in front and never a blend, since blue over yellow would make the grey of
    missing values. Where points pile up, only its opacity grows.
    """
    reach = int(diameter / 2 + 0.5)
    # A border takes the points that reach in from outside, and the far sides of their discs.
    border = 2 * reach
    width, height = size[0] + 2 * border, size[1] + 2 * border
    across, down = np.floor(points.xy.T + border)
    near = np.flatnonzero((across >= reach) & (across < width - reach) & (down >= reach) & (down < height - reach))
    pixels = (down[near] * width + across[near]).astype(np.intp)

    # Points that share a centre are drawn as one, so that the work is bounded by the picture. Depth 0 is no point.
    front = np.zeros(width * height, np.int32)
    np.maximum.at(front, pixels, near.astype(np.int32) + 1)
    centres = np.flatnonzero(front)
    depths, counts = front[centres], np.bincount(pixels)[centres].astype(np.float32)

    rim, cover, pile = np.zeros_like(front), np.zeros(len(front), np.float32), np.zeros(len(front), np.float32)
    dy, dx = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1)
    shares = np.minimum(diameter / 2 + 0.5 - np.hypot(dx, dy), 1).astype(np.float32)
    for offset, share in zip((dy * width + dx)[shares > 0], shares[shares > 0], strict=True):
        under = centres + offset
        # The faint rim of a disc colours only what no disc covers.
        layer = front if share >= 0.5 else rim
        layer[under] = np.maximum(layer[under], depths)
        cover[under] = np.maximum(cover[under], share)
        pile[under] += share * counts

    inked = np.flatnonzero(cover)
    owners = np.where(front[inked], front[inked], rim[inked]) - 1
    alpha = np.minimum(cover[inked], 1 - (1 - opacity) ** pile[inked]) * points.strengths[owners]
    picture = np.zeros((height * width, 4), np.uint8)
    picture[inked, :3], picture[inked, 3] = points.colors[owners], np.rint(255 * alpha)
    return picture.reshape(height, width, 4)[border : height - border, border : width - border]
