"""The map as a matplotlib figure."""

import math
from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np

from .._numeric.arrays import Floats, Mask
from .._scene.colors import ColorScale
from .legend import DIMMED, Entry, beyond_domain, drawing_order, legend_entries, one_line, point_diameter, rows_on_map

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

SIDE_INCHES = 4.8
POINTS_PER_PIXEL = 0.75
LEGEND_ROWS, LEGEND_COLUMNS = 26, 4
# Past this, a PDF of separate points is large and slow to open. The text stays text.
RASTER_POINTS = 20_000
# Keeps `$` and `_` in users' labels from being read as formulas.
PLAIN_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}


def draw_figure(
    positions: Floats,
    scale: ColorScale,
    selection: Mask,
    ax: "Axes | None" = None,
    point_size: float | None = None,
    opacity: float | None = None,
) -> "Figure":
    """Draw on `ax`, or on a new figure. `point_size` is a diameter in the view's pixels."""
    on_map = rows_on_map(positions)
    entries = legend_entries(scale, on_map, LEGEND_ROWS * LEGEND_COLUMNS)
    axes = _new_axes(scale, entries) if ax is None else ax

    rows, dimmed = drawing_order(on_map, selection)
    table, places = scale.shades(len(positions))
    alpha = (0.9 if opacity is None else opacity) * np.where(dimmed, DIMMED, 1.0)
    axes.scatter(
        positions[rows, 0],
        positions[rows, 1],
        s=(POINTS_PER_PIXEL * (point_diameter(len(rows)) if point_size is None else point_size)) ** 2,
        c=np.column_stack([table[places[rows]] / 255, alpha]),
        linewidths=0,
        rasterized=len(rows) > RASTER_POINTS,
    )
    axes.set_aspect("equal", adjustable="datalim")
    axes.set(xticks=[], yticks=[], frame_on=False)
    axes.margins(0.03)
    if scale.kind in ("numbers", "dates") and scale.domain and scale.domain[0] < scale.domain[1]:
        _add_color_bar(axes, scale, scale.domain, on_map)
    if entries:
        _add_legend(axes, entries, scale)

    figure: Figure = axes.figure.figure  # the whole figure, also from a subfigure
    return figure


def _new_axes(scale: ColorScale, entries: list[Entry]) -> "Axes":
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError('plot() needs matplotlib: pip install "embedding-widget[plot]"') from error

    width = SIDE_INCHES + (0.0 if scale.kind == "none" else 1.0)
    if scale.kind == "categories":
        columns = np.array_split([len(entry.label) for entry in entries], max(1, math.ceil(len(entries) / LEGEND_ROWS)))
        width = SIDE_INCHES + sum(0.4 + 0.065 * float(lengths.max(initial=0)) for lengths in columns)
    figure, axes = pyplot.subplots(figsize=(width, SIDE_INCHES), dpi=150, layout="constrained")
    # pyplot sets up the notebook's display. Left open there, the returned figure would be shown twice.
    pyplot.close(figure)
    return axes


def _add_legend(axes: "Axes", entries: list[Entry], scale: ColorScale) -> None:
    from matplotlib.lines import Line2D

    handles = [Line2D([], [], ls="", marker="o", ms=6, mew=0, color=entry.color or "none") for entry in entries]
    is_key = scale.kind == "categories"
    legend = axes.legend(
        handles,
        # Set below, since matplotlib would skip a label that starts with an underscore.
        ["label"] * len(entries),
        title=one_line(scale.name) if is_key else None,
        loc="center left" if is_key else "lower left",
        bbox_to_anchor=(1, 0.5 if is_key else 0),
        ncols=math.ceil(len(entries) / LEGEND_ROWS),
        alignment="left",
        frameon=False,
        fontsize=8,
        title_fontsize=9,
        handlelength=1,
        handletextpad=0.5,
        columnspacing=1.2,
    )
    legend.get_title().set(**PLAIN_TEXT)
    for text, entry in zip(legend.get_texts(), entries, strict=True):
        text.set(text=entry.label, **PLAIN_TEXT)


def _add_color_bar(axes: "Axes", scale: ColorScale, domain: tuple[float, float], on_map: Mask) -> None:
    from matplotlib import cm, colors

    dates: Any = import_module("matplotlib.dates")  # it has no type hints

    if scale.kind == "dates":
        domain = tuple(dates.date2num(np.array(domain).astype("datetime64[ms]")))
    shades = cm.ScalarMappable(colors.Normalize(*domain), colors.ListedColormap(scale.shades(0)[0][:-1] / 255))
    below, above = beyond_domain(scale, on_map)
    extend = ("neither", "min", "max", "both")[below + 2 * above]
    bar = axes.figure.colorbar(shades, ax=axes, shrink=0.6, aspect=24, pad=0.03, extend=extend)
    bar.set_label(one_line(scale.name), fontsize=9, **PLAIN_TEXT)
    bar.ax.tick_params(labelsize=8, length=2)
    bar.ax.spines[:].set_visible(False)
    if scale.kind == "dates":
        bar.locator = dates.AutoDateLocator(minticks=3, maxticks=8)
        bar.formatter = dates.ConciseDateFormatter(bar.locator)
        bar.ax.yaxis.get_offset_text().set_fontsize(8)
