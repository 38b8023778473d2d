"""Draw a profile as a heat table, with dots for genes."""

import textwrap
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from .._analysis.profile import Profile
from .._scene.formatting import label_text
from ..errors import UserError
from .drawing.legend import one_line, told_apart
from .figure.layout import given_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_LINES = 200  # A figure has at most this many rows, and as many columns.
FONT_SIZE = 8
LINE, LETTER = 0.22, 0.066  # A row is this many inches high, and a letter about this wide.
NAME_LENGTH, HEADER_LENGTH = 60, 48
HEADER_LINES = 3
DOT_SHARES = (0.25, 0.5, 0.75, 1.0)


def plot_profile(profile: Profile, ax: "Axes | None" = None) -> "Figure":
    """Draw on `ax`, or on a new figure of pyplot's."""
    try:
        from .figure.artists import PLAIN_TEXT, PaperFigure
    except ImportError as error:
        raise ImportError('plot_profile() needs matplotlib: pip install "embedding-widget[plot]"') from error
    from matplotlib import pyplot

    count, columns = len(profile.table), profile.columns
    if max(count, len(columns)) > MOST_LINES:
        raise UserError(
            f"A figure holds {MOST_LINES} rows and as many columns, and this profile has {count:,} and "
            f"{len(columns):,}. Use profile() for the table."
        )
    names = told_apart(list(map(label_text, profile.table.index)), lambda name: one_line(name, NAME_LENGTH))
    sizes = [f"{size:,}" for size in profile.table["size"]]
    headers = ["size", *(one_line(column.header, HEADER_LENGTH) for column in columns)]
    are_dots = np.array([False, *(column.expressed is not None for column in columns)])
    letters = [max(map(len, cells)) + 2 for cells in (sizes, *(column.cells for column in columns))]
    if not are_dots.any():  # Headers then lie flat, and may widen their column.
        letters = [_width_for(header, least) for header, least in zip(headers, letters, strict=True)]
        headers = [_wrapped(header, width - 1) for header, width in zip(headers, letters, strict=True)]
    edges = np.append(0, np.cumsum(np.where(are_dots, LINE, LETTER * np.array(letters))))
    middles = (edges[1:] + edges[:-1]) / 2

    if ax is None:
        header_height = LETTER * max(map(len, headers)) if are_dots.any() else 0.14 * HEADER_LINES
        width = edges[-1] + LETTER * max(map(len, names)) + 0.3 + 1.4 * are_dots.any()
        height = max(LINE * count + header_height + 0.2, 2.3 * are_dots.any())
        axes = pyplot.figure(figsize=(width, height), dpi=150, layout="constrained", FigureClass=PaperFigure).subplots()
    else:
        [axes] = given_axes(ax, 1)
    text: dict[str, Any] = {"fontsize": FONT_SIZE, **PLAIN_TEXT}
    axes.set(xlim=(0, edges[-1]), ylim=(count - 0.5, -0.5))
    axes.set_yticks(range(count), names, **text)
    axes.set_xticks(middles, headers, rotation=90 * are_dots.any(), **text)
    axes.tick_params(length=0, labeltop=not are_dots.any(), labelbottom=bool(are_dots.any()))
    axes.spines[:].set_visible(False)
    axes.grid(False)
    for label, is_gene in zip(axes.get_xticklabels(), are_dots, strict=True):
        label.set_fontstyle("italic" if is_gene else "normal")
    for row, size in enumerate(sizes):
        axes.text(middles[0], row, size, ha="center", va="center", **text)
    _draw_cells(axes, profile, edges[1:], text)
    if are_dots.any():
        _draw_dots(axes, profile, middles[are_dots])
    figure: Figure = axes.figure.figure  # This is the whole figure, also from a subfigure.
    return figure


def _wrapped(header: str, width: int) -> str:
    """A sign stays on the line of the level that follows it."""
    return textwrap.fill(header.replace("= ", "=\0"), width, break_long_words=False, break_on_hyphens=False).replace(
        "\0", " "
    )


def _width_for(header: str, least: int) -> int:
    width = max(least, *(len(word) + 2 for word in header.replace("= ", "=_").split(" ")))
    while _wrapped(header, width - 1).count("\n") >= HEADER_LINES:
        width += 1
    return width


def _draw_cells(axes: "Axes", profile: Profile, edges: Any, text: dict[str, Any]) -> None:
    """Red is above all rows' figure and blue below it. The darkest shades are left out, so that black text reads."""
    from matplotlib import colormaps
    from matplotlib.patches import Rectangle

    for column, left, right in zip(profile.columns, edges, edges[1:], strict=False):
        if column.expressed is None:
            shades = colormaps["RdBu_r"](0.5 + 0.29 * np.nan_to_num(column.strength))
            for row, (cell, shade) in enumerate(zip(column.cells, shades, strict=True)):
                axes.add_artist(Rectangle((left, row - 0.5), right - left, 1, fc=shade, ec="white", lw=1))
                axes.text((left + right) / 2, row, cell, ha="center", va="center", color="black", **text)


def _draw_dots(axes: "Axes", profile: Profile, middles: Any) -> None:
    """A dot's area is the share of cells that express the gene, and its shade their mean, scaled for each gene."""
    from matplotlib.lines import Line2D
    from matplotlib.transforms import ScaledTranslation

    genes = [(column.expressed, column.scaled_mean) for column in profile.columns if column.expressed is not None]
    shares, means = np.array(genes, np.float64).transpose(1, 0, 2)
    x, y = np.meshgrid(middles, np.arange(len(profile.table)), indexing="ij")
    dots = axes.scatter(x, y, c=means, cmap="Reds", vmin=0, vmax=1, edgecolors="0.45", linewidths=0.3, clip_on=False)
    dots.set_in_layout(False)
    handles = [Line2D([], [], ls="", marker="o", mfc="0.6", mec="0.45", mew=0.3) for _ in DOT_SHARES]
    legend = axes.legend(
        handles,
        [f"{share:.0%}" for share in DOT_SHARES],
        title="Cells expressing",
        loc="lower left",
        bbox_to_anchor=(1, 0.5),
        alignment="left",
        frameon=False,
        fontsize=FONT_SIZE - 1,
        title_fontsize=FONT_SIZE,
        labelspacing=0.9,
    )
    # The bar hangs below the legend at a fixed size, however many rows there are.
    figure = axes.figure
    beside = figure.dpi_scale_trans + ScaledTranslation(1, 0.5, cast(Any, axes.transAxes))
    bar = figure.colorbar(dots, cax=axes.inset_axes((0.1, -0.5, 0.8, 0.09), transform=beside), orientation="horizontal")
    bar.set_ticks([0, 1], labels=["min", "max"], fontsize=FONT_SIZE - 1)
    bar.ax.set_title("Mean expression\nof each gene", fontsize=FONT_SIZE, loc="left")
    bar.ax.spines[:].set_visible(False)

    # The largest dot fills its cell, whose size is known only once the figure is laid out.
    figure.figure.draw_without_rendering()
    cell = np.abs(np.diff(axes.transData.transform([(0, 0), (LINE, 1)]), axis=0)).min() * 72 / figure.dpi
    diameter = 0.88 * min(cell, 72 * LINE)
    dots.set_sizes(diameter**2 * shares.ravel())
    for handle, share in zip(legend.get_lines(), DOT_SHARES, strict=True):
        handle.set_markersize(diameter * np.sqrt(share))
