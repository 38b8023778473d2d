"""Between an exploration's levels and what a saved file holds."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from .._exploration.exploration import Exploration
from .._exploration.groups import Groups
from .._exploration.level import Level
from .._exploration.scope import Scope
from .._exploration.state import State, same
from .._methods.protocol import Checkpoint
from .._methods.trace import Trace
from .._table.table import Table
from .._table.words import listed
from ..errors import UserError
from .saved import SavedMap, SavedTable, SavedWork

_OTHER_DATA = "The file was saved from other data"


def saved_work(state: State) -> SavedWork:
    maps = [_saved_map(level, is_drill_down=depth > 0) for depth, level in enumerate(state.levels)]
    return SavedWork(maps, state.groups.names, state.groups.codes, state.groups.slots, state.clusters_asked)


def restore_work(exploration: Exploration, work: SavedWork) -> None:
    groups = Groups(work.group_codes, work.group_names, work.group_slots)
    exploration.restore(restored_levels(work, exploration.state.level), groups, work.clusters_asked)


def restored_levels(work: SavedWork, shown: Level) -> list[tuple[Level, Checkpoint, Trace]]:
    """Each level without its run, and what the run goes on from. Raises if the file is not of this data."""
    table = shown.table
    if len(work.group_codes) != table.n_rows:
        raise UserError(f"{_OTHER_DATA}: it has {len(work.group_codes):,} rows, and this widget has {table.n_rows:,}.")
    restored = []
    for saved in work.maps:
        table = _table_for(saved.table, table)
        # Threads belong to the machine, not to the map.
        settings = replace(saved.settings, n_jobs=shown.settings.n_jobs)
        level = Level(Scope.of(table, saved.scope), settings, saved.selection, playing=saved.point.converged)
        level.check()
        if not np.array_equal(level.rows.positions, saved.rows):
            raise UserError(f"{_OTHER_DATA}: other rows are on its map.")
        restored.append((level, saved.point, saved.trace))
    return restored


def _saved_map(level: Level, *, is_drill_down: bool) -> SavedMap:
    point, trace = level.checkpoint(), level.run.report.snapshot.trace
    table = SavedTable(level.table.fingerprint(), _texts(level.table.features), _arguments(level.table))
    scope = level.scope.rows.positions if is_drill_down else None
    return SavedMap(table, scope, level.rows.positions, level.settings, point, trace, level.selection)


def _texts(names: Any) -> list[str]:
    return [str(name) for name in names]


def _arguments(table: Table) -> dict[str, Any]:
    """As a file can hold them."""
    features, coordinates = table.arguments["features"], table.arguments["coordinates"]
    if not isinstance(coordinates, str):
        coordinates = _texts(table.coordinate_columns) or table.coordinates
    return {
        **table.arguments,
        "features": None if features is None else _texts(table.features),
        "coordinates": coordinates,
    }


def _table_for(saved: SavedTable, table: Table) -> Table:
    """The widget's data, read as it was when the file was saved."""
    for changes in _readings(saved, _arguments(table)):
        with suppress(ValueError):
            candidate = table.reread(**changes) if changes else table
            if candidate.fingerprint() == saved.fingerprint:
                return candidate
    raise UserError(_mismatch(saved, table))


def _readings(saved: SavedTable, current: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Changes to try. The widget keeps coordinates and a layer that the file lacks, and its own features go first."""
    # Lists compare by their items as tuples; an array always counts as a change.
    was, now = (
        {name: tuple(value) if isinstance(value, list) else value for name, value in each.items()}
        for each in (saved.arguments, current)
    )
    changes = {name: saved.arguments[name] for name in was.keys() & now if not same(was[name], now[name])}
    yield {name: value for name, value in changes.items() if value is not None or name == "prepare"}
    if "features" in changes and changes["features"] is None:
        yield {name: value for name, value in changes.items() if value is not None or name in ("prepare", "features")}


def _mismatch(saved: SavedTable, table: Table) -> str:
    features = _texts(table.features)
    extra = [name for name in table.features if str(name) not in saved.features]
    lacking = [name for name in saved.features if name not in features]
    if not extra and not lacking:
        cause = "the rows have other values, or are" if saved.features == features else "its features are"
        return f"{_OTHER_DATA}: {cause} in another order."
    difference = f"only one of them has {listed([*extra, *lacking])}"
    if not all(map(table.has_column, lacking)):
        return f"{_OTHER_DATA}: its features are not this widget's ({difference})."
    # A column of labels that colours the map is no default feature, which is the usual cause.
    cure = f"features={saved.features!r}"
    if len(extra) == 1 and not lacking:
        cure = f"color={extra[0]!r}, if that is how it was saved, or with {cure}"
    return f"The file's features are not this widget's: {difference}. Make the widget with {cure}."
