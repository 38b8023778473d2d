"""A state outside the live view: as a figure, as a stand-alone page, and as the call that would make its map again."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from .._exploration.colorings import Colorings
from .._exploration.groups import GROUP_COLUMN
from .._exploration.panes import Pane
from .._exploration.state import State, same
from .._methods.checks import optional, text
from .._methods.registry import LIVE_RULES
from .._numeric.arrays import Rows
from .._scene.frames import encode_frame, pack_mask
from .._scene.scales import NO_CATEGORY, ColorScale
from .._view.payloads import describe_colors, describe_run, describe_scene
from ..errors import UserError
from .code import constructor_call
from .figure import draw_panels
from .files import FilePath
from .page import write_page
from .panels import Panel

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def listed_colors(state: State, colors: Any) -> list[Any]:
    """One colouring or a list of them, as a list. A list with an entry for each row is one colouring."""
    is_several = (
        isinstance(colors, list)
        and colors is not state.color
        and (len(colors) != state.table.n_rows or all(map(state.table.has_column, colors)))
    )
    return colors if is_several else [colors]


def panel_of(pane: Pane, colorings: Colorings, *, exact: bool) -> Panel:
    """What a picture or a figure draws for one pane."""
    scale = colorings.scale(pane.state, exact=exact)
    return Panel(pane.embedding(), scale, pane.state.level.selection, pane.title, pane.shown)


def export_figure(state: State, colorings: Colorings, colors: Any, ax: Any, look: Mapping[str, Any]) -> "Figure":
    states = [
        state if color is state.color else colorings.colored(state, color) for color in listed_colors(state, colors)
    ]
    if not states:
        raise UserError("color is an empty list. Name at least one colouring, or pass None for none.")
    panels = [panel_of(Pane(state.level, each), colorings, exact=True) for each in states]
    if len(panels) > 1:
        panels = [panel._replace(title=panel.scale.name) for panel in panels]
    return draw_panels(panels, ax, same_view=True, **look)


def export_page(
    path: FilePath, state: State, colorings: Colorings, colors: Any, title: object, appearance: Mapping[str, Any]
) -> None:
    """The page's rows are those on the map, numbered from 0. Nothing in it tells of any other row."""
    level = state.level
    rows, heading = level.rows.positions, optional(text)("title", title)
    states = (
        [state]
        if colors is None
        else [colorings.colored(state, each) for each in listed_colors(state, colors) or [None]]
    )
    choices = [_page_colors(each, colorings, rows) for each in states]
    first = next((at for at, each in enumerate(states) if same(each.color, state.color)), 0)
    # Notices and advice quote values from columns that the page does not show.
    scene = describe_scene(state)
    scene |= {"notices": [], "advice": None, "groups": [], "layers": [], "no_features": None}
    scene |= {"id": "page", "rows": len(rows), "trail": [len(rows)], "history": {"undo": None, "redo": None}}
    traits: dict[str, Any] = {name: getattr(level.settings, name) for name in LIVE_RULES} | {
        **appearance,
        "_frame": encode_frame(level.positions(), sequence=1, map_id=1, coarse=False),
        "_colors": choices[first],
        "_coloring": first,
        "_selection": pack_mask(level.selection[rows]),
        "_scene": scene,
        "_run": describe_run(level)
        | {"status": "converged", "iteration": 0, "loss": None, "curve": [], "marks": [], "progress": None},
    }
    snapshot = {"title": heading, "traits": traits, "colorings": choices if len(choices) > 1 else []}
    write_page(path, snapshot | state.details.of_rows(rows), heading)


def _page_colors(state: State, colorings: Colorings, rows: Rows) -> dict[str, Any]:
    scale = colorings.scale(state, exact=True)
    described, kept = describe_colors(state, colorings, exact=True), _of_rows(scale, rows)
    for name in described.keys() & {"separation", "separate"}:
        described[name] = [described[name][scale.labels.index(label)] for label in kept.labels]
    return described | kept.to_wire()


def _of_rows(scale: ColorScale, rows: Rows) -> ColorScale:
    if scale.kind != "categories":
        return scale if scale.kind == "none" else replace(scale, values=scale.values[rows])
    codes = scale.codes[rows]
    used = np.unique(codes[codes != NO_CATEGORY])
    return replace(
        scale,
        codes=np.where(codes == NO_CATEGORY, NO_CATEGORY, np.searchsorted(used, codes)).astype(np.uint16),
        labels=[scale.labels[code] for code in used],
        palette=[scale.palette[code] for code in used],
    )


def export_code(state: State, given: Mapping[str, Any], appearance: Mapping[str, Any], owner: object) -> str:
    """`given` has the constructor's arguments for the data, and `owner` is the widget that the user may have named."""
    level, table = state.level, state.levels[0].table
    arguments = {
        "data": given["data"],
        **table.arguments,
        **given,
        "color": state.color,
        "palette": state.coloring.palette_in_use.given,
        **appearance,
    }
    if arguments["features"] is None and table.has_feature_columns and not same(state.color, given["color"]):
        # A label that colours the map is no default feature, so the default has changed with the colour.
        arguments["features"] = table.features
    if isinstance(init := state.levels[0].settings.init, str):  # a restored map brings its own
        arguments["init"] = init
    if same(state.color, GROUP_COLUMN):
        arguments["groups"] = state.groups.to_dict() or None
    snapshot = level.run.current()
    caveats = {
        "The map shown is a drill-down. This call maps all the rows.": len(state.levels) > 1,
        "The map shown came from scrubbing its parameters, so a fresh run will differ.": snapshot.scrubbed,
        "The map shown has not converged. This call runs to the end.": not snapshot.converged,
    }
    caveat = next((text for text, holds in caveats.items() if holds), None)
    return constructor_call(table, state.levels[0].settings, arguments, owner, caveat)
