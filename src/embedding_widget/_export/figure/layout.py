"""Lay out maps, legends and colour bars on a matplotlib figure."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..._exploration.color import NO_COLOR
from ..._exploration.exploration import Exploration
from ..._numeric.arrays import Doubles
from ..._scene.style import MAP_SIDE, Look, placed_side
from ...errors import UserError, WrongType
from ..drawing.legend import one_line
from ..drawing.mosaic import Mosaic
from ..drawing.names import Lettering, sheet_of
from ..drawing.painting import describe_points
from ..drawing.panels import BORDER, Panel, corners, grid_shape, shared_legends

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from .keys import Key

# A map has a side of this many inches: alone, as one of several, and with too many names for a legend.
SIDE, PANEL_SIDE, CROWDED_SIDE = 4.8, 3.4, 7.0
_TITLES = 0.35  # A title and a note take about this many inches of that side.
POINTS_PER_PIXEL = 0.75
PLACED_ORDER = 3.1  # Placed rows lie in front of the names.
# Names may cover more of the map than in the view, since paper cannot be zoomed.
COVERED = 0.3
# The points leave this share of their width free on each side. Names need more, to stand beside the outer clusters.
_MARGIN, _NAMES_MARGIN = 0.045, 0.09
# A row's picture has a side of this many points, and this many pixels, which is 300 to the inch.
_PICTURE_POINTS, _PICTURE_PIXELS = 21, 88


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
        from . import artists, keys
    except ImportError as error:
        raise ImportError('plot() needs matplotlib: pip install "embedding-widget[plot]"') from error

    named = [look.names is not False and panel.scale.named for panel in panels]
    is_crowded = any(
        scale and np.count_nonzero(np.bincount(scale.codes)[: len(scale.labels)]) > keys.LEGEND_ROWS for scale in named
    )
    side = (SIDE if len(panels) == 1 else PANEL_SIDE) * (CROWDED_SIDE / SIDE if is_crowded else 1)
    given = None if ax is None else given_axes(ax, len(panels))
    rooms = (
        [np.array(axes.bbox.size) / axes.figure.dpi for axes in given]
        if given
        else [np.full(2, side - _TITLES)] * len(panels)
    )
    fixed, margin = ax is None or (same_view and len(panels) > 1), _NAMES_MARGIN if any(named) else _MARGIN
    plans = [
        _plan(panel, _limits(panels if same_view else [panel], margin, fixed), room, look, is_crowded, fixed)
        for panel, room in zip(panels, rooms, strict=True)
    ]
    explained = [plan.lettering.explained if plan.lettering else set() for plan in plans]
    most_entries = keys.LEGEND_ROWS * (1 if any(explained) or is_crowded else keys.LEGEND_COLUMNS)
    found = [keys.Key(*each) for each in shared_legends(panels, most_entries, explained)]

    grid = given or _new_axes(len(panels), side, found)
    if has_heading := bool(ax is None and len(panels) > 1 and panels[0].method):
        grid[0].figure.suptitle(panels[0].method, fontsize=10, **artists.PLAIN_TEXT)
    for key in found:
        for place in key.places:
            panel, axes = panels[place], grid[place]
            _draw_map(axes, panel, plans[place], look, fixed)
            axes.set_frame_on(len(panels) > 1)
            axes.spines[:].set(color=BORDER, linewidth=0.6)
            lines = [*map(one_line, panel.title.splitlines())] or [key.legend.title if key.is_footnote else ""]
            if title := "\n".join(filter(None, [panel.method if place == 0 and not has_heading else "", *lines])):
                axes.set_title(title, **artists.plain(title), size=10)
        key.draw(grid[key.places[-1]], for_figure=ax is None and len(key.places) == len(panels) > 1)

    figure: Figure = grid[0].figure.figure  # This is the whole figure, also from a subfigure.
    return figure


class _Plan(NamedTuple):
    """How a map will be drawn. That must be known first, since its names decide whether it needs a legend."""

    limits: Doubles | None
    diameter: float  # This and the font size are in points.
    font_size: float
    lettering: Lettering | None = None
    mosaic: Mosaic | None = None


def _plan(panel: Panel, limits: Doubles | None, inches: Doubles, look: Look, is_crowded: bool, fixed: bool) -> _Plan:
    from .artists import text_extent

    # On a small map, points and names shrink too, but less.
    side = min(1.0, inches.min() / (0.85 * SIDE))
    diameter = POINTS_PER_PIXEL * look.diameter(int(panel.on_map.sum()), side * MAP_SIDE)
    font_size = max(5.0, math.sqrt(side) * (6.5 if is_crowded else 7.5))
    if limits is None:
        return _Plan(limits, diameter, font_size)
    unit = (np.ptp(limits, axis=0) / (72 * inches)).max()  # This is the length of a point on the map.
    reach = limits if fixed else limits.mean(axis=0) + np.outer((-0.5, 0.5), 72 * inches * unit)
    mosaic = Mosaic.of(panel, look, limits, math.sqrt(side) * _PICTURE_POINTS * unit, _PICTURE_PIXELS)
    if look.names is False or panel.scale.named is None:
        return _Plan(limits, diameter, font_size, None, mosaic)
    sheet = sheet_of(panel, mosaic, reach, font_size * unit, diameter * unit, COVERED)
    return _Plan(limits, diameter, font_size, Lettering.of(panel, sheet, text_extent), mosaic)


def _draw_map(axes: "Axes", panel: Panel, plan: _Plan, look: Look, fixed: bool) -> None:
    """Limits that are `fixed` do not follow the shape of the axes."""
    from .artists import Dots, MapNames, add_mosaic
    from .keys import marker

    points, placed = describe_points(panel), panel.placed_by_mark()
    Dots(axes, points, plan.diameter, look.alpha(len(points.xy)))
    if plan.mosaic:
        add_mosaic(axes, plan.mosaic)
    size = POINTS_PER_PIXEL * placed_side(sum(map(len, placed.values())))
    for mark, xy in placed.items():
        if len(xy):
            axes.plot(*xy.T, ms=size, zorder=PLACED_ORDER, **marker(mark))
    if plan.limits is not None:
        axes.update_datalim(plan.limits)
    axes.margins(0)
    # matplotlib cannot stretch the limits of axes that share them.
    is_shared = len(axes.get_shared_x_axes().get_siblings(axes)) > 1
    axes.set_aspect("equal", adjustable="box" if fixed or is_shared else "datalim")
    axes.set(xticks=[], yticks=[])
    if plan.lettering and plan.lettering.names:
        MapNames(axes, plan.lettering, plan.font_size)


def _limits(panels: Sequence[Panel], margin: float, is_square: bool) -> Doubles | None:
    """Return the lowest and the highest x and y that the panels show."""
    if (ends := corners(panels)) is None:
        return None
    extent = np.ptp(ends, axis=0).max() or 1.0
    sides = np.full(2, extent) if is_square else np.ptp(ends, axis=0)
    limits: Doubles = ends.mean(axis=0) + np.outer((-1, 1), sides / 2 + margin * extent)
    return limits


def given_axes(ax: object, count: int) -> list["Axes"]:
    from matplotlib.axes import Axes

    grid = np.array(ax, dtype=object).ravel().tolist()
    if strays := [item for item in grid if not isinstance(item, Axes)]:
        raise WrongType(f"ax must be a matplotlib Axes or a list of them, not {type(strays[0]).__name__}.")
    if len(grid) != count:
        raise UserError(f"ax must have one Axes for each panel: {count} needed, {len(grid)} given.")
    return list(grid)


def _new_axes(count: int, side: float, keys: list["Key"]) -> list["Axes"]:
    from matplotlib import pyplot

    from .artists import PaperFigure

    rows, columns = grid_shape(count)
    legends = np.zeros((rows * columns, 2))
    for key in keys:
        legends[key.places[-1]] = key.inches
    width = columns * side + legends[:, 0].reshape(rows, columns).max(axis=0).sum()
    height = rows * max(side + 0.25 * (count > 1), legends[:, 1].max())
    figure = pyplot.figure(figsize=(width, height), dpi=150, layout="constrained", FigureClass=PaperFigure)
    cells = figure.add_gridspec(rows, columns)
    # A map that is narrower than its cell stays beside its legend, or the layout would leave that too little room.
    return [figure.add_subplot(cells[place], anchor="E") for place in range(count)]
