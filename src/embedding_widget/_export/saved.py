"""The file behind `save` and `restore`. docs/file-format.md has the format; a change to it needs a new version."""

import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._methods.protocol import Checkpoint
from .._methods.registry import LIVE_RULES
from .._methods.settings import STARTS, Settings
from .._methods.trace import Trace
from .._numeric.arrays import Mask, Rows
from .._scene.scales import MAX_CATEGORIES
from .files import FilePath, replacing

FORMAT = "embedding-widget"
VERSION = 2
_MOST_SLOTS = 2 * MAX_CATEGORIES


@dataclass(frozen=True)
class SavedTable:
    """How a level's table was read, and what came of it. Columns are named as text."""

    fingerprint: str
    features: list[str]
    # Those of `Table.reread` that the file knows. `coordinates` may be an array.
    arguments: dict[str, Any]


@dataclass(frozen=True)
class SavedMap:
    """One level of a drill-down. `point` has a position for each of `rows`, and `selection` a flag for all rows."""

    table: SavedTable
    scope: Rows | None  # the rows of a drill-down, on this map or not
    rows: Rows
    settings: Settings
    point: Checkpoint
    trace: Trace
    selection: Mask


@dataclass(frozen=True)
class SavedWork:
    """All that is kept of an exploration. The maps go from the outermost to the one that is shown."""

    maps: list[SavedMap]
    group_names: tuple[str, ...]
    group_codes: NDArray[np.int32]
    group_slots: tuple[int, ...]
    clusters_asked: bool


def write_work(path: FilePath, work: SavedWork) -> None:
    arrays: dict[str, Any] = {"groups": work.group_codes}
    for depth, saved in enumerate(work.maps):
        parts = {
            "scope": None if saved.scope is None else saved.scope.astype(np.int64),
            "rows": saved.rows.astype(np.int64),
            "positions": saved.point.positions,
            "selection": np.flatnonzero(saved.selection).astype(np.int64),
            "losses": np.array(saved.trace.points, np.float64).reshape(-1, 2),
            "init": saved.settings.init,
            "coordinates": saved.table.arguments["coordinates"],
        }
        arrays |= {f"{name}_{depth}": part for name, part in parts.items() if isinstance(part, np.ndarray)}
    header = {
        "format": FORMAT,
        "version": VERSION,
        "groups": work.group_names,
        "group_slots": work.group_slots,
        "clusters_asked": work.clusters_asked,
        "maps": [_describe(saved) for saved in work.maps],
    }
    with replacing(path) as file:
        np.savez_compressed(file, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)


def read_work(path: FilePath) -> SavedWork:
    """Raises ValueError, with the cause, for anything but a whole file of a version that we know."""
    with Path(path).expanduser().open("rb") as file:
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                arrays = dict(archive)
        except (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, NotImplementedError) as error:
            raise ValueError(f"{path} is truncated or damaged, or is not an .npz file ({error}).") from error
    try:
        header = json.loads(bytes(arrays["header"]))
        _require(header["format"] == FORMAT, "format")
        version = int(header["version"])
        if version <= VERSION:
            return _parse(*(_from_version_1(header, arrays) if version == 1 else (header, arrays)))
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise ValueError(f"{path} was not written by save(), or is damaged (bad or missing: {error}).") from error
    raise ValueError(
        f"{path} has format version {version}, which is newer than this release reads ({VERSION}). "
        "Upgrade embedding-widget."
    )


def _describe(saved: SavedMap) -> dict[str, object]:
    settings = saved.settings
    return {
        **{name: getattr(settings, name) for name in LIVE_RULES},
        "seed": settings.seed,
        "pca_components": settings.pca_components,
        "init": settings.init if isinstance(settings.init, str) else None,
        "iteration": int(saved.point.iteration),
        "converged": bool(saved.point.converged),
        "scrubbed": bool(saved.point.scrubbed),
        "bookmark": saved.point.bookmark,
        "marks": saved.trace.marks,
        "fingerprint": saved.table.fingerprint,
        "features": saved.table.features,
        "reading": {name: value for name, value in saved.table.arguments.items() if not isinstance(value, np.ndarray)},
    }


def _from_version_1(header: Mapping[str, Any], arrays: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """In version 1 all levels had one table, never prepared, and a drill-down was just the rows on its map."""
    table = {"fingerprint": header["fingerprint"], "features": header["features"], "reading": {"prepare": None}}
    maps = [{**entry, **table, "bookmark": {}} for entry in header["maps"]]
    scopes = {f"scope_{depth}": arrays[f"rows_{depth}"] for depth in range(1, len(maps))}
    added = {"maps": maps, "group_slots": range(len(header["groups"])), "clusters_asked": False}
    return {**header, **added}, {**arrays, **scopes}


def _parse(header: Mapping[str, Any], arrays: Mapping[str, Any]) -> SavedWork:
    names, codes = tuple(map(str, header["groups"])), arrays["groups"].astype(np.int32)
    _require(codes.ndim == 1 and bool(np.all((codes >= -1) & (codes < len(names)))), "groups")
    slots = tuple(map(int, header["group_slots"]))
    _require(len(slots) == len(names) and all(0 <= slot <= _MOST_SLOTS for slot in slots), "group_slots")
    maps = [_parse_map(entry, arrays, depth, len(codes)) for depth, entry in enumerate(header["maps"])]
    _require(bool(maps), "maps")
    return SavedWork(maps, names, codes, slots, bool(header["clusters_asked"]))


def _parse_rows(arrays: Mapping[str, Any], name: str, n_rows: int) -> Rows:
    rows: Rows = arrays[name].astype(np.intp)
    _require(rows.ndim == 1 and bool(np.all(np.diff(rows, prepend=-1, append=n_rows) > 0)), name)
    return rows


def _parse_map(entry: Mapping[str, Any], arrays: Mapping[str, Any], depth: int, n_rows: int) -> SavedMap:
    rows = _parse_rows(arrays, f"rows_{depth}", n_rows)
    scope = _parse_rows(arrays, f"scope_{depth}", n_rows) if depth else None
    positions = arrays[f"positions_{depth}"].astype(np.float32)
    _require(positions.shape == (len(rows), 2) and bool(np.isfinite(positions).all()), "positions")
    init = entry["init"] or arrays[f"init_{depth}"].astype(np.float32).reshape(-1, 2)
    _require(not isinstance(init, str) or init in STARTS, "init")
    settings = Settings(
        # A parameter that is newer than the file has its default.
        **{name: rule(name, entry[name]) for name, rule in LIVE_RULES.items() if name in entry},
        seed=int(entry["seed"]),
        pca_components=entry["pca_components"] and int(entry["pca_components"]),
        init=init,
    )
    selection = np.zeros(n_rows, bool)
    selection[arrays[f"selection_{depth}"]] = True
    trace = Trace(
        tuple((int(iteration), float(loss)) for iteration, loss in arrays[f"losses_{depth}"]),
        tuple((int(iteration), str(label)) for iteration, label in entry["marks"]),
    )
    converged, scrubbed = bool(entry["converged"]), bool(entry["scrubbed"])
    point = Checkpoint(positions, int(entry["iteration"]), converged, trace.loss, scrubbed, dict(entry["bookmark"]))
    reading = dict(entry["reading"])
    if f"coordinates_{depth}" in arrays:
        reading["coordinates"] = arrays[f"coordinates_{depth}"]
    table = SavedTable(str(entry["fingerprint"]), list(map(str, entry["features"])), reading)
    return SavedMap(table, scope, rows, settings, point, trace, selection)


def _require(condition: bool, part: str) -> None:
    if not condition:
        raise ValueError(part)
