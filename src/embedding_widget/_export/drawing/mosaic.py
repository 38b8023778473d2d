"""Put the rows' own pictures on a map: as many as fit without overlap, each framed in its row's colour."""

from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps

from ..._numeric.arrays import Doubles, Rows
from ..._scene.style import DIMMED, Look
from .panels import Panel

_PLACES = 4  # A picture can stand at this many places along its own side, so that gaps between pictures get filled.
_FRAME = 0.055  # This is a share of the side.
_MOST_ACROSS = 32  # On a larger map the pictures grow, which bounds the files that are read and the pixels kept.


class Mosaic(NamedTuple):
    image: Image.Image  # It is transparent between the pictures.
    corners: Doubles  # These are its lowest and highest x and y on the map.
    outline: Doubles  # These points lie all over the pictures, for names to keep off.

    @staticmethod
    def of(panel: Panel, look: Look, corners: Doubles, side: float, pixels: int) -> "Mosaic | None":
        """Each picture fits a square of `side` in the map's units, which is that many `pixels`."""
        if panel.thumbnails is None or look.pictures is False or not panel.colored.any():
            return None
        side = max(side, np.ptp(corners, axis=0).max() / _MOST_ACROSS)
        rows, frame = typical_rows(panel, side), max(1, round(_FRAME * pixels))
        colors, shade_of_row = panel.scale.shades(len(panel.positions))
        image = Image.new("RGBA", tuple(np.ceil(np.ptp(corners, axis=0) * pixels / side).astype(int).tolist()))
        is_dimmed, drawn = ~panel.selection[rows] & (panel.selection & panel.on_map).any(), []
        for row, picture, dimmed in zip(rows, panel.thumbnails(rows, pixels), is_dimmed, strict=True):
            if picture is None:
                continue
            opaque = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
            zoom = (pixels - 2 * frame - 1) / max(opaque.size)
            inner = opaque.resize((max(1, round(zoom * opaque.width)), max(1, round(zoom * opaque.height))))
            tile = ImageOps.expand(inner, frame, tuple(colors[shade_of_row[row]].tolist()))
            if dimmed:
                tile = Image.blend(Image.new("RGBA", tile.size, "white"), tile, DIMMED)
            x, y = (panel.positions[row] - (corners[0, 0], corners[1, 1])) * (1, -1) * pixels / side
            image.paste(tile, (round(x - tile.width / 2), round(y - tile.height / 2)))
            drawn.append(row)
        spread = side * np.mgrid[-0.45:0.45:6j, -0.45:0.45:6j].reshape(2, -1).T
        return Mosaic(image, corners, (panel.positions[drawn][:, None] + spread).reshape(-1, 2)) if drawn else None


def typical_rows(panel: Panel, side: float) -> Rows:
    """Return rows whose squares do not overlap. Selected ones come first, and then those in the densest places."""
    from scipy.ndimage import uniform_filter

    rows = np.flatnonzero(panel.colored)
    xy = panel.positions[rows].astype(np.float64)
    exact = (xy - xy.min(axis=0)) * _PLACES / side
    cells = exact.astype(np.intp)
    shape = cells.max(axis=0) + 1
    numbers = cells[:, 0] * shape[1] + cells[:, 1]
    density = uniform_filter(
        np.bincount(numbers, minlength=shape.prod()).reshape(shape).astype(float), 3, mode="constant"
    )
    # Each cell offers one row: a selected one if it can, and the nearest to its middle.
    order = np.argsort(np.abs(exact - cells - 0.5).max(axis=1) - panel.selection[rows], kind="stable")
    offered = order[np.unique(numbers[order], return_index=True)[1]]
    offered = offered[np.lexsort((-density.ravel()[numbers[offered]], ~panel.selection[rows[offered]]))]
    chosen = []
    while len(offered):
        chosen.append(offered[0])
        offered = offered[np.abs(xy[offered] - xy[offered[0]]).max(axis=1) >= side]
    return rows[chosen]
