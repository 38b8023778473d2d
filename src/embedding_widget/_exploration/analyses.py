"""What is worked out in the background for as long as the view shows it: fidelity and clusters."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._analysis.clusters import ClusterNamer, cluster_graph, color_slots, find_clusters, separations
from .._analysis.clusters.batch_marks import batch_marks
from .._analysis.fidelity import fidelity
from .._methods.dataset import space_key
from .._numeric.arrays import Doubles, Floats, Mask, Rows
from .._numeric.work import Work
from .._scene.scales import FIDELITY_NEIGHBORS, MAX_CATEGORIES
from ..errors import UserError
from .background_result import Subject
from .cache import Cache
from .groups import Groups
from .level import Level
from .scope import RowSet
from .state import State


def fidelity_of(level: Level, k: int) -> Work[Floats]:
    """Return the fidelity of each row of the data."""
    rows, dataset = level.measured
    yield from dataset.ready()
    truth = yield from dataset.neighborhoods(k, level.settings)
    return rows.for_every_row(fidelity(truth, level.embedding()[rows.positions]))


def moment_of_map(level: Level) -> tuple[Any, ...]:
    return space_key(level.settings), level.run.number, level.run.report.snapshot.iteration


class Fidelity:
    name = "fidelity"

    def subject(self, state: State) -> Subject:
        return Subject(state.level.rows, moment_of_map(state.level))

    def work(self, state: State) -> Work[Floats]:
        level = state.level
        return (yield from fidelity_of(level, min(FIDELITY_NEIGHBORS, len(level.measured.rows) - 1)))


@dataclass(frozen=True, eq=False)
class Clusters:
    rows: RowSet
    codes: Rows  # Each of `rows` has one. The other fields are for each cluster, largest first.
    names: list[str]
    separation: Doubles
    separate: Mask
    slots: Rows  # These are places in the palette.
    one_batch: list[str | None]  # This names the batch that almost all of a cluster is of.

    @property
    def codes_of_every_row(self) -> Rows:
        return self.rows.for_every_row(self.codes, -1)

    def as_groups(self) -> Groups:
        return Groups(self.codes_of_every_row.astype(np.int32), tuple(self.names), tuple(self.slots.tolist()))


class Clustering:
    """Clusters all the level's rows that have features, whichever of them the method shows."""

    name = "clustering"

    def __init__(self) -> None:
        self._namers: Cache[ClusterNamer] = Cache()

    def subject(self, state: State) -> Subject:
        settings = state.level.settings
        return Subject((state.level.scope, space_key(settings), settings.seed), settings.resolution)

    def work(self, state: State) -> Work[Clusters]:
        scope, settings = state.level.scope, state.level.settings
        rows, dataset = scope.require_features()
        yield from dataset.ready()
        graph = yield from cluster_graph(dataset, settings)
        codes = yield from find_clusters(graph, settings.resolution, settings.seed)
        if (count := int(codes.max()) + 1) > MAX_CATEGORIES:
            raise UserError(
                f"The resolution {settings.resolution:g} gives {count:,} clusters, and the limit is "
                f"{MAX_CATEGORIES:,}. Lower it."
            )
        separation, separate = yield from separations(graph, codes)
        names = yield from self._namers.get(scope, lambda: ClusterNamer(scope.table, rows.positions)).names(codes)
        slots = yield from color_slots(graph, codes)
        one_batch = batch_marks(scope.table, rows.positions, codes)
        return Clusters(rows, codes, names, separation, separate, slots, one_batch)
