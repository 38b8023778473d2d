"""Traits that hold nothing: each reads a part of the exploration's state, and writes through a command."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
import traitlets

from .._exploration.exploration import Exploration
from .._exploration.runtime.locks import Lock
from .._exploration.state import State, same
from .._methods.settings import PARAMETERS
from .._scene.frames import pack_mask, unpack_mask
from ..errors import refusing
from .trait_types import AnyTrait, as_trait_errors


class StateTrait(AnyTrait):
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

    def check(self, obj: Any, value: object) -> None:
        """Raises if a validator that a subclass or the user has added refuses the value."""
        self._validate(obj, value)


def _setting(name: str, help: str) -> StateTrait:
    trait = StateTrait(
        lambda state: getattr(state.level.settings, name),
        lambda exploration, value: exploration.change(**{name: value}),
        help=help,
    )
    return trait.tag(sync=True, from_view=True)


def _reading(name: str, help: str) -> StateTrait:
    """An argument with which the table is read."""
    return StateTrait(
        lambda state: state.table.arguments[name],
        lambda exploration, value: exploration.change(**{name: value}),
        help=help,
    )


def _select_bits(exploration: Exploration, bits: Any) -> None:
    with refusing():
        mask = unpack_mask(bits, exploration.state.table.n_rows)
    exploration.select(mask)


def selection_bits() -> StateTrait:
    """The selection as the view has it."""
    return StateTrait(lambda state: state.level.selection, _select_bits, present=pack_mask).tag(
        sync=True, from_view=True
    )


_Parameters: Any = type(
    "Parameters", (traitlets.HasTraits,), {name: _setting(name, each.help) for name, each in PARAMETERS.items()}
)


class StateTraits(_Parameters):  # type: ignore[misc]
    """However the state changes, by a trait, a method or the view, `_announce_edits` tells the observers."""

    method = _setting("method", "'tsne', 'umap', 'pca' or 'given'.")
    prepare = _reading("prepare", "'auto', 'table', 'counts' or None.").tag(sync=True, from_view=True)
    layer = _reading("layer", "AnnData: 'raw', or the layer that genes are read from.").tag(sync=True, from_view=True)
    coordinates = _reading("coordinates", "A map that exists: an (n, 2) array, two column names or an obsm key.")
    features = StateTrait(
        lambda state: tuple(state.table.feature_names),
        lambda exploration, features: exploration.change(features=features),
        present=list,
        help="The names of the columns that the map is made from. None chooses the default again.",
    )
    color = StateTrait(
        lambda state: state.color,
        Exploration.set_color,
        help="A column name, one value per row, 'map_cluster', 'map_fidelity', 'map_group' or None.",
    )
    selection = StateTrait(
        lambda state: state.level.selection,
        Exploration.select,
        present=lambda mask: np.flatnonzero(mask).tolist(),
        help="The selected rows, as a sorted list of positions in the data.",
    )
    _selection = selection_bits()
    palette = StateTrait(
        lambda state: state.coloring.palette_in_use,
        Exploration.set_palette,
        present=lambda palette: copy.copy(palette.given),
        help="A dict from category to colour, a list of colours, the name of a colour map, or None.",
    )
    groups = StateTrait(
        lambda state: state.groups,
        Exploration.set_groups,
        present=lambda groups: groups.to_dict(),
        help="The positions of the rows in each named group.",
    )

    _exploration: Exploration

    def _bind_state_traits(self, exploration: Exploration) -> None:
        self._exploration = exploration
        # The view's traits come first, so that it is right whatever an observer of the others does.
        traits = sorted(self.traits().items(), key=lambda item: not item[1].metadata.get("sync"))
        self._state_traits = {name: trait for name, trait in traits if isinstance(trait, StateTrait)}
        self._announced: dict[str, object] = {}
        self._announcing = Lock()

    def _announce_edits(self) -> None:
        """The first call only notes the values. If observers raise, all are still called, and the first error wins."""
        errors = []
        for name, trait in self._state_traits.items():
            with self._announcing:
                new = trait.part(self._exploration.state)
                old, self._announced[name] = self._announced.get(name, new), new
            if not same(old, new):
                change = traitlets.Bunch(name=name, old=trait.present(old), new=trait.present(new))
                try:
                    self.notify_change(traitlets.Bunch(change, owner=self, type="change"))
                except Exception as error:
                    errors.append(error)
        if errors:
            raise errors[0]
