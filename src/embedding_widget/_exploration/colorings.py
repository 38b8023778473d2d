"""Turn a state's colouring into a colour scale. The clusters and the fidelity are worked out in the background."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from .._scene.scales import ColorScale, fidelity_scale, group_scale
from ..errors import UserError
from .analyses import Clustering, Clusters, Fidelity
from .background_result import BackgroundResult
from .cache import Cache
from .cluster_names import under_group_names
from .color import CLUSTER_COLUMN, FIDELITY, NO_COLOR, OWN_CLUSTERS, VALUES, ColorSource
from .groups import GROUP_COLUMN
from .state import State

TITLES = {CLUSTER_COLUMN: "Clusters", FIDELITY: "Fidelity", GROUP_COLUMN: "Groups"}
_KEPT_SCALES = 8  # This is enough for the main map and a comparison of colours.


class Colorings:
    """A scale is the same object for as long as its colours are the same, which tells the view when to redraw."""

    def __init__(self, newest: Callable[[], State], on_change: Callable[[], None]) -> None:
        def while_shown(key: str) -> Callable[[], State | None]:
            return lambda: state if key in self.in_use(state := newest()) or self.also_shown[key] else None

        self.fidelity = BackgroundResult(Fidelity(), while_shown(FIDELITY), on_change)
        self.clusters = BackgroundResult(Clustering(), while_shown(CLUSTER_COLUMN), on_change)
        self._results: dict[str | None, BackgroundResult[Any]] = {
            FIDELITY: self.fidelity,
            CLUSTER_COLUMN: self.clusters,
        }
        self.also_shown: Counter[str] = Counter()  # Comparisons show these, whatever the state's own colour.
        self._scales: Cache[ColorScale] = Cache(_KEPT_SCALES)
        self._named: Cache[Clusters] = Cache()

    @staticmethod
    def offered(state: State) -> dict[str, str]:
        """Return the key and the title of each computed colouring that has something to show."""
        has_features = state.level.scope.measured is not None
        return {key: TITLES[key] for key in TITLES if (state.groups.names if key == GROUP_COLUMN else has_features)}

    @staticmethod
    def computed_key(state: State, name: object) -> str | None:
        """Return `name` if it stands for a computed colouring. A column keeps such a name until that is in use."""
        if not isinstance(name, str) or name not in TITLES:
            return None
        if name is OWN_CLUSTERS:
            return CLUSTER_COLUMN
        in_use = {CLUSTER_COLUMN: state.clusters_asked, GROUP_COLUMN: state.groups_came_in or bool(state.groups.names)}
        return name if in_use.get(name, True) or not state.table.has_column(name) else None

    @staticmethod
    def in_use(state: State) -> list[str]:
        """Return the keys of the computed colourings that give the map its colours or its names."""
        return [source.key for source in (state.coloring.source, state.coloring.names) if source.computed]

    def source(self, state: State, color: object, as_categories: Mapping[str, bool]) -> ColorSource:
        """Read anything that the `color` trait takes."""
        if (key := self.computed_key(state, color)) is None:
            return NO_COLOR if color is None else ColorSource.of_table(state.table, color, as_categories)
        if key in self._results and (lack := state.level.scope.lack_of_features):
            raise UserError(lack)
        return ColorSource.of_computed(key)

    def colored(self, state: State, color: object) -> State:
        coloring = state.coloring
        is_known = color is None or color is coloring.source.given or color is coloring.names.given
        if not (is_known or isinstance(color, str) or state.table.has_column(color)):
            coloring = coloring.without_edits(VALUES)  # They were made for other values.
        source = self.source(state, color, coloring.as_categories)
        clusters_asked = state.clusters_asked or source.computed == CLUSTER_COLUMN
        return replace(state, coloring=coloring.with_source(source), clusters_asked=clusters_asked)

    def colored_alone(self, state: State, color: object) -> State:
        """Return the state in another colour, with no names but its own."""
        return self.colored(replace(state, coloring=replace(state.coloring, names=NO_COLOR)), color)

    @staticmethod
    def named_by_default(state: State) -> State:
        """Under a colour that has no names of its own, and has inherited none, the map names its clusters."""
        coloring = state.coloring
        if coloring.source is NO_COLOR or coloring.names is not NO_COLOR or state.level.scope.measured is None:
            return state
        return replace(state, coloring=replace(coloring, names=ColorSource(OWN_CLUSTERS, CLUSTER_COLUMN, None)))

    def named_clusters(self, state: State) -> Clusters:
        """Return the clusters under the user's names for them, blocking until they are known."""
        return self._with_names(self.clusters.current(state), state)

    def shown_clusters(self, state: State) -> Clusters | None:
        """Likewise, but the newest that are known, which are those that the view shows."""
        return (clusters := self.clusters.latest(state)) and self._with_names(clusters, state)

    def _with_names(self, clusters: Clusters, state: State) -> Clusters:
        return self._named.get((clusters, state.groups), lambda: under_group_names(clusters, state.groups))

    def each_colored(self, state: State, colors: Any) -> list[State]:
        """Take one colouring or a list of them. A list with an entry for each row is one colouring."""
        table = state.table
        is_list = isinstance(colors, list) and colors is not state.color
        is_several = is_list and (len(colors) != table.n_rows or all(map(table.has_column, colors)))
        if not is_several:
            return [state if colors is state.color else self.colored(state, colors)]
        # Side by side, each map names only its own categories.
        return [self.colored_alone(state, color) for color in colors]

    def refreshed(self, state: State) -> State:
        """Read the colouring again from a new table. A column that the table has lost keeps its last colours."""
        coloring = state.coloring
        for source in dict.fromkeys([coloring.names, coloring.source]):
            try:
                fresh = self.source(state, source.given, coloring.as_categories)
            except UserError:
                fresh = NO_COLOR if source.computed else source
            coloring = coloring.with_source(fresh)
        return replace(state, coloring=coloring)

    def background(self, state: State) -> BackgroundResult[Any] | None:
        """Return the work that the colours wait for, if there is any."""
        return self._results.get(state.coloring.source.computed)

    def wait(self, state: State, timeout: float | None) -> None:
        """Block until the colours and names have caught up with this state."""
        for key in self._results.keys() & self.in_use(state):
            self._results[key].wait(timeout)

    def scale(self, state: State, *, exact: bool = False) -> ColorScale:
        """Return the newest known colours, which may lag behind the map. With `exact`, wait for this state's own."""
        coloring = state.coloring
        sources = [coloring.source, *([coloring.names] if coloring.names.key != coloring.source.key else [])]
        inputs = [self._input(state, coloring.source, exact)]
        for names in sources[1:]:
            try:
                inputs.append(self._input(state, names, exact))
            except UserError:  # The colours do not depend on the clusters that would have given the names.
                inputs.append(None)

        def make() -> ColorScale:
            own, *names = (_default_scale(*pair, state.table.n_rows) for pair in zip(sources, inputs, strict=True))
            return replace(coloring.paint(own), names=next((each for each in names if each.labels), None))

        return self._scales.get((coloring, inputs), make)

    def _input(self, state: State, source: ColorSource, exact: bool) -> object:
        if source.computed == CLUSTER_COLUMN:
            return self.named_clusters(state) if exact else self.shown_clusters(state)
        if (result := self._results.get(source.computed)) is not None:
            return result.current(state) if exact else result.latest(state)
        return state.groups if source.computed else None


def _default_scale(source: ColorSource, result: Any, n_rows: int) -> ColorScale:
    """`result` is what a computed source shows. It is None until the background work has finished."""
    if source.scale is not None:
        return source.scale
    if source.key == FIDELITY:
        return fidelity_scale(np.full(n_rows, np.nan) if result is None else result)
    if source.key == GROUP_COLUMN:
        return group_scale(result.codes, result.names, result.slots)
    if result is None:
        return replace(group_scale(np.full(n_rows, -1), []), name="Cluster")
    scale = group_scale(result.codes_of_every_row, result.names, result.slots.tolist())
    return replace(
        scale,
        name="Cluster",
        separation=result.separation.tolist(),
        separate=result.separate.tolist(),
        one_batch=result.one_batch,
        examples=result.examples.tolist(),
        broad=_broad_scale(result),
    )


def _broad_scale(clusters: Clusters) -> ColorScale | None:
    broad = clusters.broad
    if len(broad.names) == len(clusters.names):
        return None
    codes = clusters.rows.for_every_row(broad.of_cluster[clusters.codes], -1)
    return replace(group_scale(codes, broad.names), name="Cluster", examples=broad.examples.tolist())
