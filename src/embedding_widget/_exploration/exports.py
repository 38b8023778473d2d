"""A state outside the live view: as a stand-alone page, and as the call that would make its map again."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from .._export.code import constructor_call
from .._export.files import FilePath
from .._export.page import write_page
from .._methods.registry import LIVE_RULES
from .._numeric.arrays import Rows
from .._scene.colors import NO_CATEGORY, ColorScale
from .._scene.frames import encode_frame, pack_mask
from .colorings import Colorings
from .describe import describe_run, describe_scene
from .groups import GROUP_COLUMN
from .state import State, same


def export_page(path: FilePath, state: State, colorings: Colorings, appearance: Mapping[str, Any]) -> None:
    """The page's rows are those on the map, numbered from 0. Nothing in it tells of any other row."""
    level = state.level
    rows, positions = level.rows.positions, level.positions()
    # Notices quote values from columns that the page does not show.
    scene = describe_scene(state) | {
        "rows": len(rows),
        "trail": [len(rows)],
        "notices": [],
        "groups": [],
        "advice": None,
    }
    traits = {name: getattr(level.settings, name) for name in LIVE_RULES} | {
        **appearance,
        "_frame": encode_frame(positions, sequence=1, epoch=1, coarse=False),
        "_colors": _of_rows(colorings.scale(state, exact=True), rows).to_wire(),
        "_selection": pack_mask(level.selection[rows]),
        "_scene": scene | {"id": "page", "history": {"undo": None, "redo": None}},
        "_run": describe_run(state, colorings),
    }
    write_page(path, {"traits": traits, **state.details.of_rows(rows)})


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
    arguments = {"data": given["data"], **table.arguments, **given, "color": state.color, **appearance}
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
