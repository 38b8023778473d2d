"""What is worked out in the background for as long as the view shows it: fidelity and clusters."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .._analysis.clusters import (
    ClusterGraph,
    ClusterNamer,
    ClusterTree,
    broad_clusters,
    cluster_graph,
    color_slots,
    find_clusters,
    most_central,
    off_centre,
    separations,
)
from .._analysis.clusters.batch_marks import batch_marks
from .._analysis.fidelity import fidelity
from .._methods.dataset import space_key
from .._methods.settings import Settings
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


class Broad(NamedTuple):
    """The few broad clusters, largest first, which contain the clusters exactly."""

    of_cluster: Rows  # Each cluster has its broad one. The other fields are for each broad cluster.
    names: list[str]
    examples: Rows  # Each is the position in the data of the most central row.


@dataclass(frozen=True, eq=False)
class Clusters:
    rows: RowSet
    codes: Rows  # Each of `rows` has one.
    off_centre: Doubles  # Each of `rows` has its squared distance from its cluster's mean.
    broad: Broad
    # The other fields are for each cluster, largest first.
    examples: Rows  # Each is the position in the data of the most central row.
    names: list[str]
    separation: Doubles
    separate: Mask
    slots: Rows  # These are places in the palette.
    one_batch: list[str | None]  # This names the batch that almost all of a cluster is of.

    @property
    def codes_of_every_row(self) -> Rows:
        return self.rows.for_every_row(self.codes, -1)

    def central(self, cluster: int, count: int) -> Rows:
        """Return the positions in the data of a cluster's most central rows, the most central first."""
        members = np.flatnonzero(self.codes == cluster)
        return self.rows.positions[members[np.argsort(self.off_centre[members], kind="stable")[:count]]]

    def as_groups(self) -> Groups:
        return Groups(self.codes_of_every_row.astype(np.int32), tuple(self.names), tuple(self.slots.tolist()))


class Clustering:
    """Clusters all the level's rows that have features, whichever of them the method shows."""

    name = "clustering"

    def __init__(self) -> None:
        self._namers: Cache[ClusterNamer] = Cache()
        self._trees: Cache[ClusterTree] = Cache()

    def subject(self, state: State) -> Subject:
        settings = state.level.settings
        moment = settings.n_clusters, None if settings.n_clusters else settings.resolution
        return Subject((state.level.scope, space_key(settings), settings.seed), moment)

    def work(self, state: State) -> Work[Clusters]:
        scope, settings = state.level.scope, state.level.settings
        rows, dataset = scope.require_features()
        yield from dataset.ready()
        graph = yield from cluster_graph(dataset, settings)
        codes = yield from self._codes(graph, settings)
        separation, separate = yield from separations(graph, codes)
        namer = self._namers.get(scope, lambda: ClusterNamer(scope.table, rows.positions))
        names = yield from namer.names(codes)
        distances = yield from off_centre(graph.points, codes)
        examples = rows.positions[most_central(codes, distances)]
        broad = Broad((yield from broad_clusters(graph, codes)), names, examples)
        if broad.of_cluster.max() < codes.max():
            coarse = broad.of_cluster[codes]
            central = most_central(coarse, (yield from off_centre(graph.points, coarse)))
            broad_names = yield from namer.broad_names(codes, names, broad.of_cluster)
            broad = broad._replace(names=broad_names, examples=rows.positions[central])
        slots = yield from color_slots(graph, codes)
        one_batch = batch_marks(scope.table, rows.positions, codes)
        return Clusters(rows, codes, distances, broad, examples, names, separation, separate, slots, one_batch)

    def _codes(self, graph: ClusterGraph, settings: Settings) -> Work[Rows]:
        if settings.n_clusters is not None:
            if settings.n_clusters > MAX_CATEGORIES:
                raise UserError(f"n_clusters is {settings.n_clusters:,}, and the limit is {MAX_CATEGORIES:,}.")
            tree = self._trees.get((graph, settings.seed), lambda: ClusterTree(graph, settings.seed))
            return (yield from tree.cut(settings.n_clusters))
        codes = yield from find_clusters(graph, settings.resolution, settings.seed)
        if (count := int(codes.max()) + 1) > MAX_CATEGORIES:
            raise UserError(
                f"The resolution {settings.resolution:g} gives {count:,} clusters, and the limit is "
                f"{MAX_CATEGORIES:,}. Lower it."
            )
        return codes
