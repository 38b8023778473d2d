"""The part of a saved file that says how the map looks: the colouring, the palette, the sizes and the camera."""

import math
import warnings
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..._data.table import Table
from ..._data.words import distinct_names
from ..._exploration.color import VALUES, Coloring, ColorSource
from ..._exploration.colorings import Colorings
from ..._exploration.state import Camera, State
from ..._scene.formatting import cell_text
from ..._scene.parse_colors import parse_color
from ..._scene.scales import color_choices
from ..._scene.style import LOOK_RULES, Look
from ..._scene.user_palette import Palette
from ...errors import UserError
from .archive import Arrays, Entry, require

# These are the fields of a `Coloring` that hold a source, in the order in which they must be chosen again.
_LAYERS = ("names", "source")


def describe_appearance(state: State, look: Look) -> tuple[Entry, Arrays]:
    coloring, camera = state.coloring, state.camera
    entry: Entry = {
        "palette": _describe_palette(coloring.palette),
        "swatches": {key: dict(colors) for key, colors in coloring.swatches.items() if colors},
        "as_categories": dict(coloring.as_categories),
        "always_names_clusters": coloring.always_names_clusters,
        "look": asdict(look),
        "camera": camera and [camera.x, camera.y, camera.zoom],
    }
    arrays: Arrays = {}
    for layer in _LAYERS:
        source = getattr(coloring, layer)
        if source.given is None or (layer == "names" and source.key == coloring.source.key):
            entry[layer] = None
        elif source.key == VALUES:
            entry[layer], arrays[f"{layer}_values"] = _describe_values(source, state.table)
        else:
            entry[layer] = {"name": str(source.given)}
    return entry, arrays


@dataclass(frozen=True)
class SavedAppearance:
    coloring: Coloring  # It has the palette and the edits, but its sources need the widget's table.
    colors: list[str | pd.Series | None]  # For each layer, this is a name, a value for each row, or nothing.
    camera: tuple[float, ...] | None
    look: Look

    @staticmethod
    def parse(entry: Entry, arrays: Arrays, n_rows: int) -> "SavedAppearance":
        coloring = Coloring(
            palette=_parse_palette(entry["palette"]),
            as_categories={key: bool(choice) for key, choice in entry["as_categories"].items()},
            always_names_clusters=bool(entry.get("always_names_clusters")),
        )
        for key, colors in entry["swatches"].items():
            coloring = coloring.with_swatches(key, colors)
        camera = None if entry["camera"] is None else tuple(map(float, entry["camera"]))
        require(camera is None or (len(camera) == 3 and all(map(math.isfinite, camera)) and camera[2] > 0), "camera")
        look = {name: LOOK_RULES[name](name, value) for name, value in entry["look"].items() if value is not None}
        colors = [_parse_source(entry[layer], arrays.get(f"{layer}_values"), n_rows) for layer in _LAYERS]
        return SavedAppearance(coloring, colors, camera, Look(**look))

    def applied_to(self, state: State, colorings: Colorings) -> State:
        """The data may have lost a column that is no feature. That is no reason to withhold the rest of the work."""
        coloring, table = self.coloring, state.table
        by_text: dict[object, object] = {str(name): name for name, _, _ in color_choices(table)}
        for saved in self.colors:
            color = saved.set_axis(table.frame.index) if isinstance(saved, pd.Series) else by_text.get(saved, saved)
            try:
                coloring = coloring.with_source(colorings.source(state, color, coloring.as_categories))
            except UserError as error:
                warnings.warn(f"The saved colouring is left out. {error}", stacklevel=2)
        camera = None if self.camera is None else Camera(state.level.run.number, *self.camera)
        return replace(state, coloring=coloring, camera=camera)


def _describe_values(source: ColorSource, table: Table) -> tuple[Entry, Any]:
    """Plain numbers and dates are kept as they are. Other values are kept as the legend shows them."""
    scale, values = source.scale, table.column_or_values(source.given, "color").values
    assert scale is not None
    if isinstance(values.dtype, np.dtype) and values.dtype.kind in "fiubmM":
        return {"title": str(values.name or "color")}, values.to_numpy()
    if scale.kind == "categories":
        return {"title": scale.name, "labels": list(scale.labels)}, scale.signed_codes.astype(np.int32)
    return {"title": scale.name}, scale.values.astype("datetime64[ms]") if scale.kind == "dates" else scale.values


def _parse_source(entry: Entry | None, values: Any, n_rows: int) -> str | pd.Series | None:
    if entry is None or "name" in entry:
        return None if entry is None else str(entry["name"])
    require(values.shape == (n_rows,) and values.dtype.kind in "fiubmM", "colour values")
    if "labels" in entry:
        values = pd.Categorical.from_codes(values, distinct_names(list(map(str, entry["labels"]))))
    return pd.Series(values, name=str(entry["title"]))


def _describe_palette(palette: Palette) -> Entry:
    """A colour map's stops are written out, so that the file opens without matplotlib."""

    def spelled(color: object) -> str:
        return color if isinstance(color, str) else parse_color(color)

    def plain(category: Any) -> object:
        category = category.item() if isinstance(category, np.number | np.bool_) else category
        return category if isinstance(category, str | int | float) else cell_text(category)

    given = palette.given
    entry: Entry = {"by_label": dict(palette.by_label), "colors": list(palette.colors), "gradient": palette.is_gradient}
    if isinstance(given, dict):
        return entry | {"pairs": [[plain(category), spelled(color)] for category, color in given.items()]}
    return entry | {"given": list(map(spelled, given)) if isinstance(given, list) else given}


def _parse_palette(entry: Entry) -> Palette:
    return Palette(
        dict(entry["pairs"]) if "pairs" in entry else entry["given"],
        {label: parse_color(color) for label, color in entry["by_label"].items()},
        list(map(parse_color, entry["colors"])),
        bool(entry["gradient"]),
    )
