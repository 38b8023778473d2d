"""The part of a saved map that says how its table was read, and finds that reading again in the widget's data."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._exploration.cache import same
from ..._table.table import Table
from ..._table.words import listed
from ...errors import UserError
from .archive import Arrays, Entry

OTHER_DATA = "The file was saved from other data"


def describe_table(table: Table) -> tuple[Entry, Arrays]:
    arguments = _arguments(table)
    arrays = {name: value for name, value in arguments.items() if isinstance(value, np.ndarray)}
    reading = {name: value for name, value in arguments.items() if name not in arrays}
    return {"fingerprint": table.fingerprint(), "features": _texts(table.features), "reading": reading}, arrays


@dataclass(frozen=True)
class SavedTable:
    """Columns are named as text."""

    fingerprint: str
    features: list[str]
    arguments: dict[str, Any]  # These are the arguments of `Table.reread` that the file knows.

    @staticmethod
    def parse(entry: Entry, arrays: Arrays, version: int) -> "SavedTable":
        reading = dict(entry["reading"]) | {name: arrays[name] for name in arrays.keys() & {"coordinates"}}
        return SavedTable(str(entry["fingerprint"]), _texts(entry["features"]), reading)

    def find_in(self, table: Table) -> Table:
        """Return the widget's data, read as it was when the file was saved."""
        for changes in self._readings(table):
            with suppress(ValueError):
                candidate = table.reread(**changes) if changes else table
                if candidate.fingerprint() == self.fingerprint:
                    return candidate
        raise UserError(self._mismatch(table))

    def _readings(self, table: Table) -> Iterator[dict[str, Any]]:
        """Yield the changes to try, the smallest first."""
        # Lists compare by their items as tuples, and an array always counts as a change.
        was, now = (
            {name: tuple(value) if isinstance(value, list) else value for name, value in each.items()}
            for each in (self.arguments, _arguments(table))
        )
        changes = {name: self.arguments[name] for name in was.keys() & now if not same(was[name], now[name])}
        # The widget keeps its features, coordinates and layer where the file has none, if that gives the same map.
        fewest = {name: value for name, value in changes.items() if value is not None or name == "prepare"}
        yield fewest
        if changes.keys() != fewest.keys():
            yield changes
        # The default features depend on the constructor's `color`, which may differ from that of the saved widget.
        by_text = {str(name): name for name in table.column_names}
        yield changes | {"features": [by_text.get(name, name) for name in self.features]}

    def _mismatch(self, table: Table) -> str:
        known = _texts([*table.column_names, *table.features])
        if lacking := [name for name in self.features if name not in known]:
            return f"{OTHER_DATA}: its features are not this widget's (only one of them has {listed(lacking)})."
        return f"{OTHER_DATA}: the rows have other values, or are in another order."


def _texts(names: Any) -> list[str]:
    return [str(name) for name in names]


def _arguments(table: Table) -> dict[str, Any]:
    """Return the arguments with which the table was read, as a file can hold them."""
    features, coordinates = table.arguments["features"], table.arguments["coordinates"]
    if not isinstance(coordinates, str):
        coordinates = _texts(table.coordinate_columns) or table.coordinates
    return {
        **table.arguments,
        "features": None if features is None else _texts(table.features),
        "coordinates": coordinates,
    }
