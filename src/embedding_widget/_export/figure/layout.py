"""Lay out maps, legends and colour bars on a matplotlib figure."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np

from ..._exploration.color import NO_COLOR
from ..._exploration.exploration import Exploration
from ..._scene.style import MAP_SIDE, MOST_COVERED, Look, placed_side
from ...errors import UserError, WrongType
from ..drawing.legend import Bar, Entry, Legend, one_line
from ..drawing.names import names_on_map
from ..drawing.painting import describe_points
from ..drawing.panels import BORDER, Panel, corners, grid_shape, shared_legends

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# A map has a side of this many inches: alone, as one of several, and with too many names for a legend.
SIDE, PANEL_SIDE, CROWDED_SIDE = 4.8, 3.4, 7.0
POINTS_PER_PIXEL = 0.75
LEGEND_ROWS, LEGEND_COLUMNS = 26, 4
LEGEND_LINE = 0.175  # This is in inches.
PLACED_ORDER = 3.1  # Placed rows lie in front of the names.
# Where names replace the legend, they may cover more of the map than in the view, since paper cannot be zoomed.
CROWDED_COVER = 0.3


@dataclass(frozen=True)
class _Key:
    """The legend of the panels that share one scale."""

    places: list[int]
    legend: Legend
    has_names: bool

    @property
    def is_crowded(self) -> bool:
        """Whether there are too many colours to match to a legend, so that the names on the map replace it."""
        return self.has_names and len(self.legend.entries) > LEGEND_ROWS

    @property
    def entries(self) -> list[Entry]:
        return self.legend.notes if self.is_crowded else [*self.legend.entries, *self.legend.notes]

    @property
    def columns(self) -> int:
        return 1 if self.is_crowded else max(1, math.ceil(len(self.legend.entries) / LEGEND_ROWS))

    @property
    def inches(self) -> tuple[float, float]:
        """The legend is about this wide and high."""
        lengths = [len(entry.label) for entry in self.entries]
        if self.legend.bar:
            return max(1.0, 0.4 + 0.065 * max(lengths, default=0)), 0.0
        if not lengths:
            return 0.0, 0.0
        columns = np.array_split(lengths, self.columns)
        width = max(sum(0.4 + 0.065 * column.max() for column in columns), 0.2 + 0.07 * len(self.legend.title))
        return width, LEGEND_LINE * (len(columns[0]) + 1)


def plot_colorings(exploration: Exploration, colors: Any, ax: Any, look: Look) -> "Figure":
    """Draw the main map once for each colouring."""
    [pane], colorings = exploration.panes(), exploration.colorings
    if pane.state.new_rows is not None:
        with suppress(UserError):  # The view says why these rows have no place.
            pane = pane._replace(placed=exploration.placement.current(pane.state))
    states = colorings.each_colored(pane.state, colors)
    if not states:
        raise UserError("color is an empty list. Name at least one colouring, or pass None for none.")
    if look.names is False:  # There is then no reason to wait for the clusters that would be named.
        states = [replace(state, coloring=replace(state.coloring, names=NO_COLOR)) for state in states]
    panels = [Panel.of(pane._replace(state=state), colorings, exact=True) for state in states]
    if len(panels) > 1:
        panels = [panel._replace(title=panel.scale.name) for panel in panels]
    return draw_panels(panels, look, ax, same_view=True)


def draw_panels(
    panels: Sequence[Panel], look: Look, ax: "Axes | Sequence[Axes] | None" = None, *, same_view: bool = False
) -> "Figure":
    """Draw on `ax`, which has one Axes for each panel, or on a new figure of pyplot's.

    Panels whose scale is the same object share a legend, and `same_view` gives all of them the same limits.
    """
    try:
        from . import artists
    except ImportError as error:
        raise ImportError('plot() needs matplotlib: pip install "embedding-widget[plot]"') from error

    legends = shared_legends(panels, LEGEND_ROWS * LEGEND_COLUMNS)
    keys = [_Key(places, legend, has_names=look.names is not False) for places, legend in legends]
    grid = _new_axes(len(panels), keys) if ax is None else _given_axes(ax, len(panels))
    if has_heading := bool(ax is None and len(panels) > 1 and panels[0].method):
        grid[0].figure.suptitle(panels[0].method, fontsize=10, **artists.PLAIN_TEXT)
    for key in keys:
        for place in key.places:
            panel, axes = panels[place], grid[place]
            points, placed = describe_points(panel), panel.placed_by_mark()
            # On a small map, points and names shrink too, but less.
            side = min(1.0, min(axes.bbox.size) / axes.figure.dpi / (0.75 * SIDE))
            diameter = look.diameter(len(points.xy), side * MAP_SIDE)
            artists.Dots(axes, points, POINTS_PER_PIXEL * diameter, look.alpha(len(points.xy)))
            marks = np.concatenate(list(placed.values()), dtype=np.float64)
            for mark, xy in placed.items():
                if len(xy):
                    axes.plot(
                        *xy.T, ms=POINTS_PER_PIXEL * placed_side(len(marks)), zorder=PLACED_ORDER, **_marker(mark)
                    )
            _frame(axes, panels if same_view else [panel], fixed=ax is None or (same_view and len(panels) > 1))
            axes.set_frame_on(len(panels) > 1)
            axes.spines[:].set(color=BORDER, linewidth=0.6)
            if key.has_names and (named := names_on_map(panel, mark_slices=key.is_crowded)):
                font_size, covered = (6, CROWDED_COVER) if key.is_crowded else (8, MOST_COVERED)
                artists.MapNames(axes, named, max(5.0, math.sqrt(side) * font_size), marks, covered)
            lines = [*map(one_line, panel.title.splitlines())] or [key.legend.title if key.is_crowded else ""]
            if title := "\n".join(filter(None, [panel.method if place == 0 and not has_heading else "", *lines])):
                axes.set_title(title, fontsize=10, **artists.PLAIN_TEXT)
        last = grid[key.places[-1]]
        if key.legend.bar:
            last = _add_color_bar(last, key.legend.bar, key.legend.title)
        if key.entries:
            _add_legend(last, key, for_figure=ax is None and len(key.places) == len(panels) > 1)

    figure: Figure = grid[0].figure.figure  # This is the whole figure, also from a subfigure.
    return figure


def _given_axes(ax: object, count: int) -> list["Axes"]:
    from matplotlib.axes import Axes

    grid = np.array(ax, dtype=object).ravel().tolist()
    if strays := [item for item in grid if not isinstance(item, Axes)]:
        raise WrongType(f"ax must be a matplotlib Axes or a list of them, not {type(strays[0]).__name__}.")
    if len(grid) != count:
        raise UserError(f"ax must have one Axes for each panel: {count} needed, {len(grid)} given.")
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


def _marker(mark: str) -> dict[str, Any]:
    """Placed rows are diamonds in the colour of the text, which no category has. Only the novel ones are filled."""
    from matplotlib import rcParams

    ink, paper = rcParams["text.color"], rcParams["figure.facecolor"]
    inside, outline = (ink, paper) if mark == "novel" else (paper, ink)
    return {"ls": "", "marker": "D", "mfc": inside, "mec": outline, "mew": 0.7}


def _add_legend(axes: "Axes", key: _Key, for_figure: bool) -> None:
    from matplotlib.lines import Line2D

    from .artists import PLAIN_TEXT

    def handle(entry: Entry) -> Line2D:
        if entry.mark:
            return Line2D([], [], ms=5, **_marker(entry.mark))
        return Line2D([], [], ls="", marker="o", ms=6, mew=0, color=entry.color or "none")

    legend = key.legend
    where: dict[str, Any] = {"loc": "center left", "bbox_to_anchor": (1, 0.5)}
    if legend.bar:  # The axes are then the bar's, which has the title.
        where = {"loc": "upper left", "bbox_to_anchor": (0, -0.08), "borderpad": 0, "borderaxespad": 0}
    owner: Any = axes
    if for_figure and not legend.bar:
        owner, where = owner.figure, {"loc": "outside right center"}
    drawn = owner.legend(
        list(map(handle, key.entries)),
        # The labels are set below, since matplotlib would skip one that starts with an underscore.
        ["label"] * len(key.entries),
        title=None if legend.bar or key.is_crowded else legend.title,
        ncols=key.columns,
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
    for text, entry in zip(drawn.get_texts(), key.entries, strict=True):
        text.set(text=entry.label, **PLAIN_TEXT)


def _add_color_bar(axes: "Axes", bar: Bar, title: str) -> "Axes":
    from matplotlib import cm, colors

    from .artists import PLAIN_TEXT

    dates: Any = import_module("matplotlib.dates")  # This module has no type hints.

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
