"""The colours of a state: those of a column, or computed ones (clusters, fidelity and groups)."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from .._numeric.arrays import Floats
from .._scene import palettes
from .._scene.scales import ColorScale, color_scale, fidelity_scale, group_scale
from .._scene.user_palette import Palette
from .._table.words import title_of
from ..errors import UserError, refusing
from .analyses import Clustering, Clusters, Fidelity
from .groups import GROUP_COLUMN, Groups
from .runtime.background_result import BackgroundResult
from .state import ColumnColors, State

FIDELITY, CLUSTER_COLUMN = "map_fidelity", "map_cluster"
_KEPT_SCALES = 8  # enough for the main map and a comparison of colours


@dataclass(frozen=True)
class Computed:
    """A colouring that follows the exploration. Its source is in the state, or is worked out in the background."""

    title: str
    source: Callable[[State], object] | BackgroundResult[Any]
    scale: Callable[[State, Any], ColorScale]  # given the source, which is None until there is a result
    offered: Callable[[State], bool]
    # Whether its name means this colouring even though the table has a column of that name.
    owns_name: Callable[[State], bool]


class _Scaled(NamedTuple):
    key: str | None
    source: object
    palette: Palette
    scale: ColorScale


class Colorings:
    """Gives the colours of any state, the same object for as long as they are the same."""

    def __init__(self, newest: Callable[[], State], on_change: Callable[[], None]) -> None:
        def while_shown(key: str) -> Callable[[], State | None]:
            return lambda: state if self.shown(state := newest()) == key or self.also_shown[key] else None

        def has_features(state: State) -> bool:
            return state.level.scope.measured is not None

        self.fidelity = BackgroundResult(Fidelity(), while_shown(FIDELITY), on_change)
        self.clusters = BackgroundResult(Clustering(), while_shown(CLUSTER_COLUMN), on_change)
        self.computed = {
            CLUSTER_COLUMN: Computed(
                "Clusters", self.clusters, _cluster_colors, has_features, lambda state: state.clusters_asked
            ),
            FIDELITY: Computed("Fidelity", self.fidelity, _fidelity_colors, has_features, lambda _state: True),
            GROUP_COLUMN: Computed(
                "Groups",
                lambda state: state.groups,
                _group_colors,
                offered=lambda state: bool(state.groups.names),
                owns_name=lambda state: state.groups_came_in or bool(state.groups.names),
            ),
        }
        self.also_shown: Counter[str] = Counter()  # by comparisons, whatever the state's own colour
        self._recent: tuple[_Scaled, ...] = ()

    def computed_key(self, state: State, name: object) -> str | None:
        """`name`, if it stands for a computed colouring and not for a column."""
        if not isinstance(name, str) or name not in self.computed:
            return None
        return name if self.computed[name].owns_name(state) or not state.table.has_column(name) else None

    def colored(self, state: State, color: object) -> State:
        """The state with this colour. Raises if the colour will not do."""
        table = state.table
        if (key := self.computed_key(state, color)) is None:
            with refusing():
                scale = color_scale(table, color)
            is_column = table.has_column(color)
            is_gene = table.genes is not None and table.genes.lookup.find(color) is not None
            twin = table.twin_of(color) if is_column else None
            column = ColumnColors(
                scale,
                is_column and table.is_feature(color),
                table.gene_source if is_gene else None,
                None if twin is None else title_of(twin),
            )
            return replace(state, color=color, column_colors=column)
        if isinstance(self.computed[key].source, BackgroundResult) and (lack := state.level.scope.lack_of_features):
            raise UserError(lack)
        return replace(
            state, color=key, column_colors=None, clusters_asked=state.clusters_asked or key == CLUSTER_COLUMN
        )

    @staticmethod
    def shown(state: State) -> str | None:
        """The key of the computed colouring in use."""
        return state.color if state.column_colors is None else None

    def background(self, state: State) -> BackgroundResult[Any] | None:
        """The background work behind the colours in use, if there is any."""
        key = self.shown(state)
        return source if key and isinstance(source := self.computed[key].source, BackgroundResult) else None

    def scale(self, state: State, *, exact: bool = False) -> ColorScale:
        """The newest known colours, which may lag behind the map. With `exact` it waits for this state's own."""
        return self.scale_and_source(state, exact=exact)[0]

    def scale_and_source(self, state: State, *, exact: bool = False) -> tuple[ColorScale, object]:
        source: object = state.column_colors
        if (key := self.shown(state)) is not None:
            origin = self.computed[key].source
            source = (
                (origin.current if exact else origin.latest)(state)
                if isinstance(origin, BackgroundResult)
                else origin(state)
            )
        for known in self._recent:
            if known.key == key and known.source is source and known.palette is state.palette:
                return known.scale, source
        plain = state.column_colors.scale if state.column_colors else self.computed[state.color].scale(state, source)
        made = _Scaled(key, source, state.palette, state.palette.applied_to(plain))
        others = [known for known in self._recent if key is None or known.key != key]
        self._recent = (*others, made)[-_KEPT_SCALES:]
        return made.scale, source

    def wait(self, state: State, timeout: float | None) -> None:
        """Until the colours in use have caught up with this state."""
        if background := self.background(state):
            background.wait(timeout)


def slot_colors(slots: Sequence[int]) -> list[str]:
    palette = palettes.categorical(max(slots, default=-1) + 1)
    return [palette[slot] for slot in slots]


def _fidelity_colors(state: State, values: Floats | None) -> ColorScale:
    return fidelity_scale(np.full(state.table.n_rows, np.nan) if values is None else values)


def _group_colors(_state: State, groups: Groups) -> ColorScale:
    return replace(group_scale(groups.codes, groups.names), palette=slot_colors(groups.slots))


def _cluster_colors(state: State, clusters: Clusters | None) -> ColorScale:
    groups = Groups.none(state.table.n_rows) if clusters is None else clusters.as_groups()
    return replace(_group_colors(state, groups), name="Cluster")
