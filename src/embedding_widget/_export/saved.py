"""The file behind `save` and `restore`. docs/saving.md describes the format; a change to it needs a new version."""

import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._methods.checks import Refusal
from .._methods.protocol import Checkpoint
from .._methods.registry import LIVE_RULES
from .._methods.settings import STARTS, Settings
from .._methods.trace import Trace
from .._numeric.arrays import Mask, Rows
from .._table.table import Table
from .files import FilePath, replacing

FORMAT = "embedding-widget"
VERSION = 1


@dataclass(frozen=True)
class SavedMap:
    """One level of a drill-down. `point` has a position for each of `rows`, `selection` a flag for all."""

    rows: Rows
    settings: Settings
    point: Checkpoint
    trace: Trace
    selection: Mask


@dataclass(frozen=True)
class SavedWork:
    """All that is kept of an exploration. The maps go from the outermost to the one that is shown."""

    fingerprint: str
    features: list[str]
    maps: list[SavedMap]
    group_names: tuple[str, ...]
    group_codes: NDArray[np.int32]
    group_slots: tuple[int, ...]

    def check_fits(self, table: Table) -> None:
        """Raise ValueError unless this was saved from the same rows, in the same order."""
        features = [str(name) for name in table.features]
        if len(self.group_codes) != table.n_rows:
            cause = f"it has {len(self.group_codes):,} rows, and this widget has {table.n_rows:,}"
        elif np.array_equal(self.maps[0].rows, table.usable) and self.fingerprint == table.matrix.fingerprint():
            return
        elif differing := sorted(set(self.features) ^ set(features)):
            cause = f"its features are not this widget's (only one of them has {', '.join(map(repr, differing[:5]))})"
        elif self.features != features:
            cause = "its features are in another order"
        else:
            cause = "the rows have other values, or are in another order"
        raise Refusal(f"The file was saved from other data: {cause}.")


def write_work(path: FilePath, work: SavedWork) -> None:
    arrays: dict[str, Any] = {"groups": work.group_codes}
    for depth, saved in enumerate(work.maps):
        arrays[f"rows_{depth}"] = saved.rows.astype(np.int64)
        arrays[f"positions_{depth}"] = saved.point.positions
        arrays[f"selection_{depth}"] = np.flatnonzero(saved.selection).astype(np.int64)
        arrays[f"losses_{depth}"] = np.array(saved.trace.points, np.float64).reshape(-1, 2)
        if not isinstance(saved.settings.init, str):
            arrays[f"init_{depth}"] = saved.settings.init
    header = {
        "format": FORMAT,
        "version": VERSION,
        "fingerprint": work.fingerprint,
        "features": work.features,
        "groups": work.group_names,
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
            return _parse(header, arrays)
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
        "marks": saved.trace.marks,
    }


def _parse(header: Mapping[str, Any], arrays: Mapping[str, Any]) -> SavedWork:
    names, codes = tuple(map(str, header["groups"])), arrays["groups"].astype(np.int32)
    _require(codes.ndim == 1 and bool(np.all((codes >= -1) & (codes < len(names)))), "groups")
    maps = [_parse_map(entry, arrays, depth, len(codes)) for depth, entry in enumerate(header["maps"])]
    _require(bool(maps) and all(np.isin(inner.rows, maps[0].rows).all() for inner in maps[1:]), "maps")
    return SavedWork(
        str(header["fingerprint"]), list(map(str, header["features"])), maps, names, codes, tuple(range(len(names)))
    )


def _parse_map(entry: Mapping[str, Any], arrays: Mapping[str, Any], depth: int, n_rows: int) -> SavedMap:
    rows = arrays[f"rows_{depth}"].astype(np.intp)
    _require(rows.ndim == 1 and bool(np.all(np.diff(rows) > 0)), "rows")
    positions = arrays[f"positions_{depth}"].astype(np.float32)
    _require(positions.shape == (len(rows), 2) and bool(np.isfinite(positions).all()), "positions")
    init = entry["init"] or arrays[f"init_{depth}"].astype(np.float32).reshape(len(rows), 2)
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
    point = Checkpoint(positions, int(entry["iteration"]), converged, trace.loss, scrubbed)
    return SavedMap(rows, settings, point, trace, selection)


def _require(condition: bool, part: str) -> None:
    if not condition:
        raise ValueError(part)
