"""Between an exploration's levels and what a saved file holds."""

from dataclasses import replace

from .._export.saved import SavedMap, SavedWork
from .._methods.protocol import Checkpoint
from .._methods.trace import Trace
from .level import Level
from .state import State


def saved_work(state: State) -> SavedWork:
    return SavedWork(
        fingerprint=state.table.matrix.fingerprint(),
        features=[str(name) for name in state.table.features],
        maps=[_saved_map(level) for level in state.levels],
        group_names=state.groups.names,
        group_codes=state.groups.codes,
        group_slots=state.groups.slots,
    )


def restored_levels(work: SavedWork, shown: Level) -> list[tuple[Level, Checkpoint, Trace]]:
    """Each level without its run, and what the run goes on from. Raises if the file is not of this data."""
    work.check_fits(shown.table)
    restored = []
    for saved in work.maps:
        # Threads belong to the machine, not to the map.
        settings = replace(saved.settings, n_jobs=shown.settings.n_jobs)
        level = Level.of(shown.table, saved.rows, settings, selection=saved.selection, playing=saved.point.converged)
        level.check()
        restored.append((level, saved.point, saved.trace))
    return restored


def _saved_map(level: Level) -> SavedMap:
    snapshot = level.run.current(None)
    if snapshot.positions is None:
        raise RuntimeError("There is no map to save: the run ended before its first picture.")
    point = Checkpoint(
        snapshot.positions,
        snapshot.iteration,
        snapshot.converged,
        snapshot.trace.loss,
        snapshot.scrubbed,
        snapshot.bookmark,
    )
    return SavedMap(level.rows.positions, level.settings, point, snapshot.trace, level.selection)
