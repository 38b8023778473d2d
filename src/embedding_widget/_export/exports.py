"""A state outside the live view: as a figure, as a stand-alone page, and as the call that would make its map again."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from .._exploration.cache import same
from .._exploration.colorings import Colorings
from .._exploration.state import State
from .._methods.checks import optional, text
from .._methods.registry import LIVE_RULES
from .._numeric.arrays import Rows
from .._scene.frames import encode_frame, pack_mask
from .._scene.scales import NO_CATEGORY, ColorScale
from .._view.payloads import describe_colors, describe_run, describe_scene
from .files import FilePath
from .page import write_page


def export_page(
    path: FilePath, state: State, colorings: Colorings, colors: Any, title: object, appearance: Mapping[str, Any]
) -> None:
    """The page's rows are those on the map, numbered from 0. Nothing in it tells of any other row."""
    level = state.level
    rows, heading = level.rows.positions, optional(text)("title", title)
    states = [state] if colors is None else colorings.each_colored(state, colors) or [colorings.colored(state, None)]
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
    described: dict[str, Any] = dict(describe_colors(state, colorings, exact=True))
    kept = _of_rows(scale, rows)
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
