"""The constructor call that would make a map again, in the names that the user's notebook has."""

import sys
import textwrap
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from .._methods.settings import PARAMETERS, Settings
from .._scene.parse_colors import parse_color
from .._table.table import Table

# Past this many, names or rows that are written out would bury the rest of the call.
LISTED_ITEMS = 100
DEFAULTS = {"missing": "drop", "height": 520, "init": "pca"}


def constructor_call(
    table: Table, settings: Settings, arguments: Mapping[str, Any], owner: object, caveat: str | None
) -> str:
    """`arguments` holds `data` and whatever else is not a setting. `owner` is the widget, which may have a name."""
    written = {name: value for name, value in arguments.items() if not _is_default(value, DEFAULTS.get(name))}
    defaults = Settings()
    written["method"] = settings.method
    for name in [*PARAMETERS, "pca_components"]:
        value, parameter = getattr(settings, name), PARAMETERS.get(name)
        leads = parameter is not None and parameter.place == "bar" and settings.method in parameter.methods
        if leads or not _is_default(value, getattr(defaults, name)):
            written.setdefault(name, value)
    written["random_state"] = settings.seed

    lines = [f"# {caveat}"] if caveat else []
    lines.append("EmbeddingWidget(")
    for name, value in written.items():
        source = _source(name, value, table, arguments["data"], owner)
        line = f"{'' if name == 'data' else f'{name}='}{source or name},"
        if source is None:
            line += f"  # replace {name} with {_wanted(name)}"
        lines.append(textwrap.indent(line, "    "))
    return "\n".join([*lines, ")"])


def _is_default(value: object, default: object) -> bool:
    return value is None or (isinstance(value, str | int | float) and value == default)


def _wanted(name: str) -> str:
    if name == "groups":
        return "the `groups` of the widget that this was copied from"
    return "the table or array that was mapped" if name == "data" else f"what was passed as {name}"


def _source(name: str, value: Any, table: Table, data: object, owner: object) -> str | None:
    """Python that gives the value, or None if it is too large to write out and no variable holds it."""
    value = _plain(value)
    is_column_name = isinstance(value, tuple) and name != "data" and table.has_column(value)
    if isinstance(value, str | int | float) or is_column_name:
        return repr(value)
    if name == "coordinates" and isinstance(value, list | tuple) and all(map(table.has_column, value)):
        return repr([_plain(item) for item in value])
    if name in ("features", "hover"):
        return _names([_plain(item) for item in value], table, data)
    if name == "palette":
        is_dict = isinstance(value, dict)
        return repr(
            {_plain(key): parse_color(each) for key, each in value.items()}
            if is_dict
            else list(map(parse_color, value))
        )
    if name == "groups":
        if sum(map(len, value.values())) <= LISTED_ITEMS:
            return repr(value)
        return f"{variable}.groups" if (variable := _variable(owner)) else None
    return _variable(value)


def _names(names: list[Hashable], table: Table, data: object) -> str:
    """Many of a table's columns are written as all but the others."""
    chosen, variable = set(names), _variable(data) or "data"
    others = [name for name in table.column_names if name not in chosen]
    is_rest = [name for name in table.column_names if name in chosen] == names
    if len(names) > LISTED_ITEMS > len(others) and is_rest and hasattr(data, "columns"):
        columns = "column_names" if hasattr(data, "column_names") else "columns"  # pyarrow's `columns` are values
        return f"[name for name in {variable}.{columns} if name not in {others!r}]"
    return repr(names)


def _variable(value: object) -> str | None:
    """A notebook's variables are those of `__main__`. Names with an underscore are the shell's, and come and go."""
    variables = list(vars(sys.modules["__main__"]).items())
    return next((name for name, held in variables if held is value and not name.startswith("_")), None)


def _plain(value: object) -> Any:
    return value.item() if isinstance(value, np.generic) else value
