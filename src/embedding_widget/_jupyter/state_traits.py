"""Traits that hold nothing: each reads a part of the exploration's state, and writes through a command."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
import traitlets

from .._exploration.cache import same
from .._exploration.exploration import Exploration
from .._exploration.runtime.locks import Lock
from .._exploration.state import State
from .._methods.settings import PARAMETERS
from .trait_types import T, TypedTrait, as_trait_errors

_SHARED = {"sync": True, "published": True, "from_view": True}


class StateTrait(TypedTrait[T]):
    """A trait that reads `part` of the state, and calls `command` when it is set.

    `present` turns the part into what users get: a new list or dict each time, so that `+=` is a change.
    """

    def __init__(
        self,
        part: Callable[[State], Any],
        command: Callable[[Exploration, Any], None],
        *,
        present: Callable[[Any], object] = lambda part: part,
        help: str = "",
    ) -> None:
        super().__init__(allow_none=True, help=help)
        self.part, self.present, self.command = part, present, command

    def get(self, obj: Any, cls: object = None) -> Any:
        return self.present(self.part(obj._exploration.state))

    def set(self, obj: Any, value: object) -> None:
        with as_trait_errors():
            self.command(obj._exploration, self._validate(obj, value))


def _setting(name: str, help: str = "") -> StateTrait[Any]:
    trait: StateTrait[Any] = StateTrait(
        lambda state: getattr(state.level.settings, name),
        lambda exploration, value: exploration.change(**{name: value}),
        help=help or PARAMETERS[name].help,
    )
    return trait.tag(**_SHARED)


def _reading(name: str, help: str) -> StateTrait[Any]:
    """Make the trait of an argument with which the table is read."""
    return StateTrait(
        lambda state: state.table.arguments[name],
        lambda exploration, value: exploration.change(**{name: value}),
        help=help,
    )


class StateTraits(traitlets.HasTraits):
    """However the state changes, by a trait, a method or the view, `_announce_edits` tells the observers."""

    method: StateTrait[str] = _setting(
        "method",
        "'tsne' by default, 'umap' or 'pca'. With coordinates the default is 'given', which shows them.",
    )
    perplexity: StateTrait[float] = _setting("perplexity")
    exaggeration: StateTrait[float] = _setting("exaggeration")
    n_neighbors: StateTrait[int] = _setting("n_neighbors")
    min_dist: StateTrait[float] = _setting("min_dist")
    global_weight: StateTrait[float] = _setting("global_weight")
    metric: StateTrait[str] = _setting("metric")
    standardize: StateTrait[bool] = _setting("standardize")
    resolution: StateTrait[float] = _setting("resolution")
    n_clusters: StateTrait[int | None] = _setting(
        "n_clusters", "Exactly this many clusters. None leaves it to `resolution`, and setting that gives None again."
    )
    prepare: StateTrait[str | None] = _reading("prepare", "'auto', 'table', 'counts' or None.").tag(**_SHARED)
    layer: StateTrait[str | None] = _reading("layer", "AnnData: 'raw', or the layer that genes are read from.").tag(
        **_SHARED
    )
    batch = _reading("batch", "A column's name, or a list of them, whose effect is taken out of the distances.")
    coordinates = _reading("coordinates", "A map that exists: an (n, 2) array, two column names or an obsm key.")
    features: StateTrait[list[Any]] = StateTrait(
        lambda state: state.table.feature_names,
        lambda exploration, features: exploration.change(features=features),
        present=list,
        help="What the map is made from: columns, genes or an obsm key. None chooses the default again.",
    )
    color: StateTrait[Any] = StateTrait(
        lambda state: state.color,
        Exploration.set_color,
        help="A column name, one value per row, 'map_cluster', 'map_fidelity', 'map_group' or None.",
    )
    selection: StateTrait[list[int]] = StateTrait(
        lambda state: state.level.selection,
        Exploration.select,
        present=lambda mask: np.flatnonzero(mask).tolist(),
        help="Reads as a sorted list of positions. Also takes a mask, a pandas.Index of labels, or a text to search "
        "for, such as 'age > 40'.",
    )
    palette: StateTrait[Any] = StateTrait(
        lambda state: state.coloring.palette_in_use,
        Exploration.set_palette,
        present=lambda palette: copy.copy(palette.given),
        help="A dict from category to colour, a list of colours, the name of a colour map, or None.",
    )
    groups: StateTrait[dict[str, list[int]]] = StateTrait(
        lambda state: state.groups,
        Exploration.set_groups,
        present=lambda groups: groups.to_dict(),
        help="Reads as a dict from name to positions. Also takes a column, one value per row, or 'map_cluster'. "
        "By default it is a map_group column of the data.",
    )

    _exploration: Exploration

    def _bind_state_traits(self, exploration: Exploration) -> None:
        self._exploration = exploration
        self._state_traits = {name: trait for name, trait in self.traits().items() if isinstance(trait, StateTrait)}
        self._announced: dict[str, object] = {}
        self._announcing = Lock()

    def _announce_edits(self) -> dict[str, Exception]:
        """Call the observers of what has changed, and return their errors. The first call only notes the values."""
        errors = {}
        for name, trait in self._state_traits.items():
            with self._announcing:
                new = trait.part(self._exploration.state)
                old, self._announced[name] = self._announced.get(name, new), new
            if not same(old, new):
                change = traitlets.Bunch(name=name, old=trait.present(old), new=trait.present(new))
                try:
                    self.notify_change(traitlets.Bunch(change, owner=self, type="change"))
                except Exception as error:
                    errors[name] = error
        return errors
