"""Write the constructor call that would make a map again, in the names that the user's notebook has."""

import os
import sys
from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._data.columns.labels import label_of
from .._data.table import Table
from .._exploration.color import VALUES, ColorSource
from .._exploration.colorings import Colorings
from .._exploration.groups import GROUP_COLUMN
from .._exploration.state import State
from .._methods.settings import PARAMETERS, Settings
from .._scene.parse_colors import parse_color
from .._scene.style import Look

# Past this many, names or rows that are written out would bury the rest of the call.
LISTED_ITEMS = 100


def constructor_call(
    state: State, colorings: Colorings, look: Look, given: Mapping[str, Any], defaults: Mapping[str, Any], owner: object
) -> str:
    """`given` and `defaults` are the constructor's arguments. `owner` is the widget, which the user may have named."""
    table, data = state.levels[0].table, given["data"]
    lines = [f"# {caveat}" for caveat in _caveats(state)[:1]] + ["EmbeddingWidget("]
    for name, value in _arguments(state, colorings, look, given, defaults).items():
        source, remark = _source(name, value, table, data, owner), ""
        if source is None:
            # The argument's own name would do, were it not often the name of a variable that holds something else.
            source, remark = _undefined(f"YOUR_{name.upper()}"), f"  # replace this with {_wanted(name)}"
        elif name == "color":
            source, remark = _switched(source, state, data)
        lines.append(f"    {'' if name == 'data' else f'{name}='}{source},{remark}")
    return "\n".join([*lines, ")"])


def _caveats(state: State) -> list[str]:
    snapshot = state.level.run.current()
    caveats = {
        "The map shown is a drill-down. This call maps all the rows.": len(state.levels) > 1,
        "The map shown came from scrubbing its parameters, so a fresh run will differ.": snapshot.scrubbed,
        "The map shown has not converged. This call runs to the end.": not snapshot.converged,
    }
    return [text for text, holds in caveats.items() if holds]


def _arguments(
    state: State, colorings: Colorings, look: Look, given: Mapping[str, Any], defaults: Mapping[str, Any]
) -> dict[str, Any]:
    """Return the arguments that differ from their defaults, and the method with its main parameters."""
    table, settings = state.levels[0].table, state.levels[0].settings
    arguments = {"data": given["data"], **table.arguments, **given, "color": state.color}
    arguments |= {"palette": _palette(state, colorings), "point_size": look.point_size, "opacity": look.opacity}
    arguments |= {"height": look.height}
    if arguments["features"] is None and table.has_feature_columns:
        # A label that colours the map is no default feature, so the default may change with the colour.
        is_switched = state.coloring.source.key in state.coloring.as_categories
        if is_switched or label_of(table.frame, state.color) != table.spec.label:
            arguments["features"] = table.features
    if isinstance(settings.init, str):  # A restored map brings its own start.
        arguments["init"] = settings.init
    if state.coloring.source.computed == GROUP_COLUMN:
        arguments["groups"] = state.groups.to_dict() or None
    written = {name: value for name, value in arguments.items() if not _is_default(value, defaults.get(name))}
    if state.color is not None and not state.coloring.source.computed:
        written["color"] = state.color  # A column named "map_cluster" is not the default of that name.
    written["method"] = settings.method
    for name in [*PARAMETERS, "n_clusters", "pca_components"]:
        value, parameter = getattr(settings, name), PARAMETERS.get(name)
        is_main = parameter is not None and parameter.place == "bar" and settings.method in parameter.methods
        if is_main or not _is_default(value, defaults.get(name, getattr(Settings, name))):
            written.setdefault(name, value)
    return written | {"random_state": settings.seed}


def _is_default(value: object, default: object) -> bool:
    return value is default or (isinstance(value, str | int | float) and value == default)


def _palette(state: State, colorings: Colorings) -> Any:
    """Return the palette, with any colour that a new widget would not find: a swatch, or one that a group has kept."""
    coloring, groups = state.coloring, state.groups
    fresh_groups = replace(groups, slots=tuple(range(len(groups.names))))
    fresh = colorings.scale(replace(state, coloring=replace(coloring, swatches={}), groups=fresh_groups))
    shown = colorings.scale(state)
    if list(shown.palette) == list(fresh.palette):
        return coloring.palette.given
    colors = dict(zip(shown.labels, shown.palette, strict=True))
    if coloring.palette.colors:
        return colors
    found = dict(zip(fresh.labels, fresh.palette, strict=True))
    return coloring.palette.with_labels({key: color for key, color in colors.items() if color != found.get(key)}).given


def _switched(source: str, state: State, data: object) -> tuple[str, str]:
    """Return the colour's code and a remark. No argument stands for the legend's switch, but a column's type does."""
    table, shown = state.table, state.coloring.source

    def is_alike(color: object) -> bool:
        return ColorSource.of_table(table, color, {}).has_categories == shown.has_categories

    if shown.key not in state.coloring.as_categories or is_alike(state.color):
        return source, ""
    dtype, variable = "category" if shown.has_categories else "float", _variable(data)
    if isinstance(data, pd.DataFrame) and variable and shown.key != VALUES and state.color in data:
        column = data[state.color]
        if pd.api.types.is_numeric_dtype(column) and is_alike(column.astype(dtype)):
            return f"{variable}[{source}].astype({dtype!r})", ""
    return source, f"  # then choose {'Categories' if shown.has_categories else 'Bar'} in the legend"


def _wanted(name: str) -> str:
    if name == "groups":
        return "the `groups` of the widget that this was copied from"
    return "the table or array that was mapped" if name == "data" else f"what was passed as {name}"


def _source(name: str, value: Any, table: Table, data: object, owner: object) -> str | None:
    """Return Python that gives the value, or None if it is too large to write out and no variable holds it."""
    value = _plain(value)
    is_column_name = isinstance(value, tuple) and name != "data" and table.has_column(value)
    if value is None or isinstance(value, str | int | float) or is_column_name:
        return repr(value)
    if name in ("coordinates", "batch") and isinstance(value, list | tuple) and all(map(table.has_column, value)):
        return repr([_plain(item) for item in value])
    if name in ("features", "hover"):
        return _names([_plain(item) for item in value], table, data)
    if name == "palette":
        if isinstance(value, dict):
            return repr({_plain(key): parse_color(each) for key, each in value.items()})
        return repr(list(map(parse_color, value)))
    if name == "groups":
        if sum(map(len, value.values())) <= LISTED_ITEMS:
            return repr(value)
        return f"{variable}.groups" if (variable := _variable(owner)) else None
    return _variable(value)


def _names(names: list[Hashable], table: Table, data: object) -> str:
    """Many of a table's columns are written as all but the others."""
    chosen, variable = set(names), _variable(data) or _undefined("YOUR_DATA")
    others = [name for name in table.frame.names if name not in chosen]
    is_rest = [name for name in table.frame.names if name in chosen] == names
    if len(names) > LISTED_ITEMS > len(others) and is_rest and hasattr(data, "columns"):
        columns = "column_names" if hasattr(data, "column_names") else "columns"  # pyarrow's `columns` are values.
        return f"[name for name in {variable}.{columns} if name not in {others!r}]"
    return repr(names)


def _variable(value: object) -> str | None:
    """A notebook's variables are those of `__main__`. Names with an underscore are the shell's, and come and go."""
    variables = list(vars(sys.modules["__main__"]).items())
    return next((name for name, held in variables if held is value and not name.startswith("_")), None)


def _undefined(name: str) -> str:
    return _undefined(f"{name}_") if hasattr(sys.modules["__main__"], name) else name


def _plain(value: object) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.item() if isinstance(value, np.generic) else value
