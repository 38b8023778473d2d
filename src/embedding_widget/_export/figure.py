"""Maps as a matplotlib figure."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np

from .legend import Bar, Legend, one_line
from .names import names_on_map
from .painting import describe_points, point_diameter
from .panels import BORDER, Panel, corners, grid_shape, shared_legends

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# The side of a map in inches: alone, as one of several, and with too many names for a legend.
SIDE, PANEL_SIDE, CROWDED_SIDE = 4.8, 3.4, 7.0
POINTS_PER_PIXEL = 0.75
LEGEND_ROWS, LEGEND_COLUMNS = 26, 4
LEGEND_LINE = 0.175  # inches
OPACITY = 0.9


@dataclass(frozen=True)
class _Key:
    """What explains the colours of the panels that have one scale."""

    places: list[int]
    legend: Legend
    has_names: bool

    @property
    def is_crowded(self) -> bool:
        """Whether there are too many colours to match to a legend, so that the names on the map replace it."""
        return self.has_names and len(self.legend.entries) > LEGEND_ROWS

    @property
    def inches(self) -> tuple[float, float]:
        """About the width and height of the legend."""
        lengths = [len(entry.label) for entry in self.legend.entries]
        if self.legend.bar:
            return 1.0, 0.0
        if self.is_crowded or not lengths:
            return 0.0, 0.0
        columns = np.array_split(lengths, math.ceil(len(lengths) / LEGEND_ROWS))
        width = max(sum(0.4 + 0.065 * column.max() for column in columns), 0.2 + 0.07 * len(self.legend.title))
        return width, LEGEND_LINE * (len(columns[0]) + 1)


def draw_panels(
    panels: Sequence[Panel],
    ax: "Axes | Sequence[Axes] | None" = None,
    *,
    names: bool | None = None,
    point_size: float | None = None,
    opacity: float | None = None,
    same_view: bool = False,
) -> "Figure":
    """Draw on `ax`, which has one Axes for each panel, or on a new figure.

    Categories get their names on the map unless `names` is False. `point_size` is a diameter in the view's pixels.
    Panels whose scale is the same object share a legend, and `same_view` gives all of them the same limits.
    """
    try:
        from . import artists
    except ImportError as error:
        raise ImportError('plot() needs matplotlib: pip install "embedding-widget[plot]"') from error

    keys = [
        _Key(places, legend, has_names=names is not False and panels[places[0]].scale.kind == "categories")
        for places, legend in shared_legends(panels, LEGEND_ROWS * LEGEND_COLUMNS)
    ]
    grid = _new_axes(len(panels), keys) if ax is None else _given_axes(ax, len(panels))
    for key in keys:
        for place in key.places:
            panel, axes = panels[place], grid[place]
            points = describe_points(panel)
            # On a small map, points and names shrink too, but less.
            shrink = min(1.0, math.sqrt(min(axes.bbox.size) / axes.figure.dpi / (0.75 * SIDE)))
            diameter = shrink * point_diameter(len(points.xy)) if point_size is None else point_size
            artists.Dots(axes, points, POINTS_PER_PIXEL * diameter, OPACITY if opacity is None else opacity)
            _frame(axes, panels if same_view else [panel], fixed=ax is None or (same_view and len(panels) > 1))
            axes.set_frame_on(len(panels) > 1)
            axes.spines[:].set(color=BORDER, linewidth=0.6)
            if key.has_names and (named := names_on_map(panel)):
                artists.MapNames(axes, named, font_size=max(5.0, shrink * (6 if key.is_crowded else 8)))
            if title := "\n".join(map(one_line, panel.title.splitlines())) or (
                key.legend.title if key.is_crowded else ""
            ):
                axes.set_title(title, fontsize=10, **artists.PLAIN_TEXT)
        last = grid[key.places[-1]]
        if key.legend.bar:
            last = _add_color_bar(last, key.legend.bar, key.legend.title)
        if key.legend.entries and not key.is_crowded:
            _add_legend(last, key.legend, for_figure=ax is None and len(key.places) == len(panels) > 1)

    figure: Figure = grid[0].figure.figure  # the whole figure, also from a subfigure
    return figure


def _given_axes(ax: object, count: int) -> list["Axes"]:
    from matplotlib.axes import Axes

    grid = np.array(ax, dtype=object).ravel().tolist()
    if strays := [item for item in grid if not isinstance(item, Axes)]:
        raise TypeError(f"ax must be a matplotlib Axes or a list of them, not {type(strays[0]).__name__}.")
    if len(grid) != count:
        raise ValueError(f"ax must have one Axes for each panel: {count} needed, {len(grid)} given.")
    return list(grid)


def _new_axes(count: int, keys: list[_Key]) -> list["Axes"]:
    from matplotlib import pyplot

    from .artists import PaperFigure

    rows, columns = grid_shape(count)
    side = SIDE if count == 1 else PANEL_SIDE
    if any(key.is_crowded for key in keys):
        side *= CROWDED_SIDE / SIDE
    legends = np.zeros((rows * columns, 2))
    for key in keys:
        legends[key.places[-1]] = key.inches
    width = columns * side + legends[:, 0].reshape(rows, columns).max(axis=0).sum()
    height = rows * max(side + 0.25 * (count > 1), legends[:, 1].max())
    figure = pyplot.figure(figsize=(width, height), dpi=150, layout="constrained", FigureClass=PaperFigure)
    # pyplot sets up the notebook's display. Left open there, the returned figure would be shown twice.
    pyplot.close(figure)
    cells = figure.add_gridspec(rows, columns)
    # A map that is narrower than its cell stays beside its legend, or the layout would leave that too little room.
    return [figure.add_subplot(cells[place], anchor="E") for place in range(count)]


def _frame(axes: "Axes", panels: Sequence[Panel], fixed: bool) -> None:
    """Fit the panels' points, with equal scales. Limits that are `fixed` do not follow the shape of the axes."""
    if (ends := corners(panels)) is not None:
        half = np.ptp(ends, axis=0).max() / 2
        axes.update_datalim(ends.mean(axis=0) + np.array([[-half], [half]]) if fixed else ends)
    axes.margins(0.04)
    # matplotlib cannot stretch the limits of axes that share them.
    is_shared = len(axes.get_shared_x_axes().get_siblings(axes)) > 1
    axes.set_aspect("equal", adjustable="box" if fixed or is_shared else "datalim")
    axes.set(xticks=[], yticks=[])


def _add_legend(axes: "Axes", legend: Legend, for_figure: bool) -> None:
    from matplotlib.lines import Line2D

    from .artists import PLAIN_TEXT

    where: dict[str, Any] = {"loc": "center left", "bbox_to_anchor": (1, 0.5)}
    if legend.bar:  # `axes` are then the bar's, which has the title
        where = {"loc": "upper left", "bbox_to_anchor": (0, -0.08), "borderpad": 0, "borderaxespad": 0}
    owner: Any = axes
    if for_figure and not legend.bar:
        owner, where = owner.figure, {"loc": "outside right center"}
    drawn = owner.legend(
        [Line2D([], [], ls="", marker="o", ms=6, mew=0, color=entry.color or "none") for entry in legend.entries],
        # Set below, since matplotlib would skip a label that starts with an underscore.
        ["label"] * len(legend.entries),
        title=None if legend.bar else legend.title,
        ncols=math.ceil(len(legend.entries) / LEGEND_ROWS),
        alignment="left",
        frameon=False,
        fontsize=8,
        title_fontsize=9,
        handlelength=1,
        handletextpad=0.5,
        columnspacing=1.2,
        **where,
    )
    drawn.get_title().set(**PLAIN_TEXT)
    for text, entry in zip(drawn.get_texts(), legend.entries, strict=True):
        text.set(text=entry.label, **PLAIN_TEXT)


def _add_color_bar(axes: "Axes", bar: Bar, title: str) -> "Axes":
    from matplotlib import cm, colors

    from .artists import PLAIN_TEXT

    dates: Any = import_module("matplotlib.dates")  # it has no type hints

    ends = np.array([bar.low, bar.high])
    if bar.are_dates:
        ends = dates.date2num(ends.astype("datetime64[ms]"))
    shades = cm.ScalarMappable(colors.Normalize(*ends), colors.ListedColormap(bar.shades / 255))
    extend = ("neither", "min", "max", "both")[bar.below + 2 * bar.above]
    drawn = axes.figure.colorbar(shades, ax=axes, shrink=0.6, aspect=24, pad=0.03, extend=extend)
    drawn.set_label(title, fontsize=9, **PLAIN_TEXT)
    drawn.ax.tick_params(labelsize=8, length=2)
    drawn.ax.spines[:].set_visible(False)
    if bar.are_dates:
        drawn.locator = dates.AutoDateLocator(minticks=3, maxticks=8)
        drawn.formatter = dates.ConciseDateFormatter(drawn.locator)
        drawn.ax.yaxis.get_offset_text().set_fontsize(8)
    return drawn.ax
