"""Save an exploration's maps, groups and appearance, and bring them back."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._data.table import Table
from ..._exploration.arguments import SETTING_RULES
from ..._exploration.corrections import Corrections
from ..._exploration.exploration import Exploration
from ..._exploration.groups import Groups
from ..._exploration.level import Level
from ..._exploration.scope import Scope
from ..._exploration.state import State
from ..._methods.protocol import Checkpoint
from ..._methods.settings import STARTS, Settings
from ..._methods.trace import Trace
from ..._numeric.arrays import Mask, Rows
from ..._scene.scales import MAX_CATEGORIES
from ..._scene.style import Look
from ...errors import UserError
from ..files import FilePath
from .appearance import SavedAppearance, describe_appearance
from .archive import Arrays, Entry, parsing, read_archive, require, write_archive
from .table import OTHER_DATA, SavedTable, describe_table

_MOST_SLOTS = 2 * MAX_CATEGORIES


class _SavedMap(NamedTuple):
    """One level of a drill-down."""

    table: SavedTable
    scope: Rows | None  # These are the rows of a drill-down, whether they are on its map or not.
    rows: Rows
    settings: Settings
    point: Checkpoint  # It has a position for each of `rows`.
    trace: Trace
    selection: Mask


def save(path: FilePath, state: State, look: Look) -> None:
    appearance, arrays = describe_appearance(state, look)
    maps = []
    for depth, level in enumerate(state.levels):
        entry, own = _describe_map(level, is_drill_down=depth > 0)
        maps.append(entry)
        arrays |= {f"{name}_{depth}": array for name, array in own.items()}
    groups = state.groups
    header: Entry = {"groups": groups.names, "group_slots": groups.slots, "clusters_asked": state.clusters_asked}
    header["corrections"] = {str(name): list(labels.items()) for name, labels in state.corrections.labels.items()}
    write_archive(path, header | {"maps": maps, "appearance": appearance}, arrays | {"groups": groups.codes})


def restore(path: FilePath, exploration: Exploration) -> Look | None:
    """Change nothing unless the file is whole and of this data. Return its look, which versions 1 and 2 lack."""
    header, arrays = read_archive(path)
    with parsing(path):
        version, groups = int(header["version"]), _parse_groups(header, arrays)
        n_rows, clusters_asked = len(groups.codes), bool(header["clusters_asked"])
        maps = [
            _parse_map(entry, _arrays_of_level(arrays, depth), n_rows, version, is_drill_down=depth > 0)
            for depth, entry in enumerate(header["maps"])
        ]
        require(maps, "maps")
        corrected = {str(name): dict(labels) for name, labels in header.get("corrections", {}).items()}
        appearance = SavedAppearance.parse(header["appearance"], arrays, n_rows) if version >= 3 else None

    def dress(state: State) -> State:
        state = replace(state, corrections=_corrections(corrected, state.level.table))
        if appearance is None:
            return replace(state, clusters_asked=state.clusters_asked or clusters_asked)
        return appearance.applied_to(replace(state, clusters_asked=clusters_asked), exploration.colorings)

    exploration.restore(_levels(maps, exploration.state.level, n_rows), groups, dress)
    return None if appearance is None else appearance.look


def _corrections(saved: dict[str, dict[int, object]], table: Table) -> Corrections:
    """Unlike a colouring, corrections are the user's own work, so a file is refused rather than opened without them."""
    corrections, by_text = Corrections(), {str(name): name for name in table.column_kinds()}
    for name, labels in saved.items():
        if name not in by_text:
            raise UserError(f"The file has corrections to the column {name!r}, which this widget's data lacks.")
        corrections = corrections.with_labels(table, by_text[name], labels)
    return corrections


def _describe_map(level: Level, *, is_drill_down: bool) -> tuple[Entry, Arrays]:
    point, trace, settings = level.checkpoint(), level.run.report.snapshot.trace, level.settings
    entry, arrays = describe_table(level.table)
    entry |= {
        **{name: getattr(settings, name) for name in SETTING_RULES},
        "seed": settings.seed,
        "pca_components": settings.pca_components,
        "init": settings.init if isinstance(settings.init, str) else None,
        "iteration": int(point.iteration),
        "converged": bool(point.converged),
        "scrubbed": bool(point.scrubbed),
        "bookmark": point.bookmark,
        "marks": trace.marks,
    }
    arrays |= {
        "scope": level.scope.rows.positions.astype(np.int64) if is_drill_down else None,
        "rows": level.rows.positions.astype(np.int64),
        "positions": point.positions,
        "selection": np.flatnonzero(level.selection).astype(np.int64),
        "losses": np.array(trace.points, np.float64).reshape(-1, 2),
        "init": settings.init,
    }
    return entry, {name: array for name, array in arrays.items() if isinstance(array, np.ndarray)}


def _arrays_of_level(arrays: Arrays, depth: int) -> Arrays:
    suffix = f"_{depth}"
    return {name.removesuffix(suffix): array for name, array in arrays.items() if name.endswith(suffix)}


def _parse_groups(header: Entry, arrays: Arrays) -> Groups:
    names, codes = tuple(map(str, header["groups"])), arrays["groups"].astype(np.int32)
    require(codes.ndim == 1 and np.all((codes >= -1) & (codes < len(names))), "groups")
    slots = tuple(map(int, header["group_slots"]))
    require(len(slots) == len(names) and all(0 <= slot <= _MOST_SLOTS for slot in slots), "group_slots")
    return Groups(codes, names, slots)


def _parse_rows(arrays: Arrays, name: str, n_rows: int) -> Rows:
    rows: Rows = arrays[name].astype(np.intp)
    require(rows.ndim == 1 and np.all(np.diff(rows, prepend=-1, append=n_rows) > 0), name)
    return rows


def _parse_map(entry: Entry, arrays: Arrays, n_rows: int, version: int, *, is_drill_down: bool) -> _SavedMap:
    rows = _parse_rows(arrays, "rows", n_rows)
    scope = _parse_rows(arrays, "scope", n_rows) if is_drill_down else None
    positions = arrays["positions"].astype(np.float32)
    require(positions.shape == (len(rows), 2) and np.isfinite(positions).all(), "positions")
    init = entry["init"] or arrays["init"].astype(np.float32).reshape(-1, 2)
    require(not isinstance(init, str) or init in STARTS, "init")
    settings = Settings(
        # A parameter that is newer than the file has the default of `Settings`, so `global_weight` is 0.
        **{name: rule(name, entry[name]) for name, rule in SETTING_RULES.items() if name in entry},
        seed=int(entry["seed"]),
        pca_components=entry["pca_components"] and int(entry["pca_components"]),
        init=init,
    )
    selection = np.zeros(n_rows, bool)
    selection[arrays["selection"]] = True
    trace = Trace(
        tuple((int(iteration), float(loss)) for iteration, loss in arrays["losses"]),
        tuple((int(iteration), str(label)) for iteration, label in entry["marks"]),
    )
    converged, scrubbed = bool(entry["converged"]), bool(entry["scrubbed"])
    point = Checkpoint(positions, int(entry["iteration"]), converged, trace.loss, scrubbed, dict(entry["bookmark"]))
    return _SavedMap(SavedTable.parse(entry, arrays, version), scope, rows, settings, point, trace, selection)


def _levels(maps: list[_SavedMap], shown: Level, n_rows: int) -> list[tuple[Level, Checkpoint, Trace]]:
    """Return each level without its run, and what that run goes on from."""
    table = shown.table
    if n_rows != table.n_rows:
        raise UserError(f"{OTHER_DATA}: it has {n_rows:,} rows, and this widget has {table.n_rows:,}.")
    levels = []
    for saved in maps:
        table = saved.table.find_in(table, saved.settings.metric)
        # The number of threads belongs to the machine, not to the map.
        settings = replace(saved.settings, n_jobs=shown.settings.n_jobs)
        level = Level(Scope.of(table, saved.scope), settings, saved.selection, playing=saved.point.converged)
        level.check()
        if not np.array_equal(level.rows.positions, saved.rows):
            raise UserError(f"{OTHER_DATA}: other rows are on its map.")
        levels.append((level, saved.point, saved.trace))
    return levels
