"""The parts of a figure that depend on its final size and format, and so do their work when it is drawn.

Importing this module needs matplotlib.
"""

import math
from pathlib import Path as FilePath
from typing import Any

import matplotlib
import numpy as np
from matplotlib import pyplot
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.colors import to_rgb, to_rgba
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.image import AxesImage
from matplotlib.path import Path
from matplotlib.patheffects import Stroke
from matplotlib.textpath import text_to_path
from matplotlib.transforms import IdentityTransform

from ..drawing.mosaic import Mosaic
from ..drawing.names import Lettering
from ..drawing.painting import ColoredPoints, paint
from ..picture.fonts import font_for

# Past this, a PDF of separate points is large and slow to open.
MOST_SHAPES = 20_000
# From here up, the points behind hardly show through, so a solid tint looks much the same.
NEARLY_OPAQUE = 0.7
PRINT_DPI = 300
# With this many points, a picture hardly compresses. The maps of one figure then share a number of pixels.
DENSE_POINTS, DENSE_PIXELS = 200_000, 2_500_000
_SMALLEST_FONT = 4.0
# This keeps `$` and `_` in users' labels from being read as formulas.
PLAIN_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}


class PaperFigure(Figure):
    """Saves a PDF with TrueType text, which can be selected and edited. Many journals refuse the usual Type 3."""

    def savefig(self, fname: Any, **options: Any) -> None:
        # PdfPages writes its fonts when it closes, by the settings of that moment, and its pages must match them.
        with matplotlib.rc_context({} if isinstance(fname, PdfPages) else {"pdf.fonttype": 42}):
            super().savefig(fname, **options)

    def _repr_mimebundle_(self, **_options: Any) -> dict[str, Any]:
        """Leave pyplot once a notebook shows this, or the end of the cell would show it again. IPython draws it."""
        if "inline" in matplotlib.get_backend():
            pyplot.close(self)
        return {}


class Dots(PathCollection):
    """A scatter plot whose colours never blend: solid shapes in a vector file if they are few, else one picture."""

    def __init__(self, axes: Axes, points: ColoredPoints, diameter: float, opacity: float) -> None:
        super().__init__(
            [Path.circle(radius=0.5)],
            sizes=[diameter**2],
            offsets=points.xy,
            offset_transform=axes.transData,
            transform=IdentityTransform(),
            facecolors=np.column_stack([points.colors / 255, opacity * points.strengths]),
            linewidths=0,
        )
        self._map, self._paper = axes, _Paper(axes)
        axes.add_collection(self, autolim=False)

    def draw(self, renderer: RendererBase) -> None:
        colors: Any = self.get_facecolor()
        if not (self.get_visible() and colors[:, 3].any()):
            return
        is_vector = renderer.option_scale_image()
        if is_vector and len(colors) <= MOST_SHAPES and colors[:, 3].max() >= NEARLY_OPAQUE:
            paper = np.array(self._paper.color)
            self.set_facecolor(paper + (colors[:, :3] - paper) * colors[:, 3:])
            super().draw(renderer)
            self.set_facecolor(colors)
        else:
            self._draw_picture(
                renderer, max(self._print_dpi() / 72, renderer.get_image_magnification()) if is_vector else 1
            )
        self.stale = False

    def _print_dpi(self) -> float:
        """A higher `dpi` in `savefig` still wins."""
        if len(np.asarray(self.get_offsets())) < DENSE_POINTS:
            return PRINT_DPI
        figure = self._map.figure.figure
        maps = [axes for axes in figure.axes if any(isinstance(each, Dots) for each in axes.collections)]
        square_inches = sum(axes.bbox.width * axes.bbox.height for axes in maps) / figure.dpi**2
        return min(PRINT_DPI, math.sqrt(DENSE_PIXELS / square_inches))

    def _draw_picture(self, renderer: RendererBase, zoom: float) -> None:
        """`zoom` is the number of pixels to a unit of the renderer."""
        axes = self._map
        width, height = (max(1, round(zoom * side)) for side in axes.bbox.size)
        shares = (axes.transData - axes.transAxes).transform(np.asarray(self.get_offsets()))
        colors = np.broadcast_to(np.asarray(self.get_facecolor(), float), (len(shares), 4))
        opacity = colors[:, 3].max()
        rgb = np.rint(255 * colors[:, :3]).astype(np.uint8)
        points = ColoredPoints((shares - (0, 1)) * (width, -height), rgb, colors[:, 3] / opacity)
        diameter = zoom * np.asarray(renderer.points_to_pixels(np.sqrt(self.get_sizes()[0]))).item()
        picture = AxesImage(axes, interpolation="none", origin="upper", extent=(0, 1, 0, 1), transform=axes.transAxes)
        picture.set(data=paint(points, (width, height), diameter, opacity), figure=axes.figure, clip_box=axes.bbox)
        picture.draw(renderer)


def add_mosaic(axes: Axes, mosaic: Mosaic) -> None:
    """Lay the pictures over the dots. `imshow` would change the limits and the aspect of the axes."""
    (left, low), (right, high) = mosaic.corners.tolist()
    image = AxesImage(axes, origin="upper", extent=(left, right, low, high), zorder=1.5)
    image.set_data(np.asarray(mosaic.image))
    axes.add_image(image)


class MapNames(Artist):
    """Keeps names apart at whatever size the axes have, and draws what lies under them: halos and leader lines.

    The names themselves are plain texts of the axes. One with a halo of its own would be saved as outlines.
    """

    zorder = 2.9  # This is just behind the texts.

    def __init__(self, axes: Axes, lettering: Lettering, font_size: float) -> None:
        super().__init__()
        self._map, self._lettering, self._font_size, self._paper = axes, lettering, font_size, _Paper(axes)
        self._ink = to_rgb(matplotlib.rcParams["text.color"])
        style: dict[str, Any] = {"ha": "center", "va": "center", "linespacing": 1.0}
        self._texts = [
            axes.text(name.spot[0], name.spot[1], name.text, color=name.tinted(self._ink), **style, **plain(name.text))
            for name in lettering.names
        ]
        self._arrange(lettering, font_size)
        for artist in (self, *self._texts):
            artist.set_in_layout(False)
        axes.add_artist(self)

    def draw(self, renderer: RendererBase) -> None:
        axes, lettering = self._map, self._lettering
        limits, sheet = np.sort(axes.viewLim.get_points(), axis=0), lettering.sheet
        points_per_unit = axes.bbox.width / np.asarray(renderer.points_to_pixels(1.0)).item() / np.ptp(limits[:, 0])
        # The legend counts on the names that were placed, so they shrink with the map for as long as they can be read.
        font_size = min(self._font_size, sheet.line * points_per_unit)
        is_cropped = ((limits - sheet.corners) * [[1], [-1]] > sheet.line / 2).any()
        if is_cropped or font_size < _SMALLEST_FONT:
            font_size = max(font_size, _SMALLEST_FONT)
            line = font_size / points_per_unit
            lettering = lettering.on(sheet._replace(corners=limits, line=line, dot=sheet.dot * line / sheet.line))
        self._arrange(lettering, font_size)

        led = [(name.tinted(self._ink), place.leader) for name, place in lettering.written if place.leader is not None]
        colors, leaders = [color for color, _ in led], [axes.transData.transform(leader) for _, leader in led]
        LineCollection(leaders, colors=colors, linewidths=0.4, figure=axes.figure).draw(renderer)
        halo = Stroke(linewidth=0.32 * font_size, foreground=self._paper.color, alpha=0.9, joinstyle="round")
        for text in self._texts:
            text.set_path_effects([halo])
            text.draw(renderer)
            text.set_path_effects([])

    def _arrange(self, lettering: Lettering, font_size: float) -> None:
        for text, place in zip(self._texts, lettering.places, strict=True):
            text.set(visible=place is not None, fontsize=font_size)
            if place is not None:
                text.set_position((place.centre[0], place.centre[1]))


def plain(text: str) -> dict[str, Any]:
    """Return the options that show a user's text as it is, in an installed font if the usual one lacks its letters."""
    font = None if text.isascii() else font_for(text, 12)
    return PLAIN_TEXT | (
        {"fontproperties": FilePath(font.path)} if font and isinstance(font.path, str | FilePath) else {}
    )


def text_extent(text: str) -> tuple[float, float]:
    """Return a name's width and height, in units of its font size."""
    font, lines = FontProperties(fname=plain(text).get("fontproperties"), size=100), text.split("\n")
    widths = [text_to_path.get_text_width_height_descent(line, font, ismath=False)[0] for line in lines]
    # Small letters are drawn a little wider, to fit the pixels.
    return 1.04 * max(widths) / 100, 1.05 * len(lines)


class _Paper:
    """The colour behind a map. `savefig(transparent=True)` takes it away, but halos and tints must not change."""

    def __init__(self, axes: Axes) -> None:
        self._figure = axes.figure.figure
        has_dark_ink = sum(to_rgb(matplotlib.rcParams["text.color"])) < 1.5
        self._usual = self._color_or(to_rgb("white" if has_dark_ink else "black"))

    @property
    def color(self) -> tuple[float, float, float]:
        return self._color_or(self._usual)

    def _color_or(self, other: tuple[float, float, float]) -> tuple[float, float, float]:
        color = self._figure.get_facecolor()
        return to_rgb(color) if to_rgba(color)[3] else other
