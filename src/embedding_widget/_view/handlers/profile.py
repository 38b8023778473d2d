"""Requests of the drawer's profile. It is of one colouring's categories, which need not be the one on the map."""

import numpy as np

from ..._exploration.color import CLUSTER_COLUMN, OWN_CLUSTERS, VALUES, ColorSource
from ..._exploration.colorings import TITLES
from ..._exploration.exploration import Combine
from ..._exploration.groups import GROUP_COLUMN
from ..._exploration.profiles import profile_of_legend
from ..._scene.scales import ColorScale
from ...errors import UserError
from .. import protocol
from ..messages import edit, query
from ..payloads import describe_profile
from .base import COMPUTED, BaseHandlers


class ProfileHandlers(BaseHandlers):
    @query
    def on_profile(self, by: str | None, added: list[str]) -> protocol.Profile:
        """Without `by`, or if that is gone, it is of the categories that colour the map, or else of the clusters."""
        choices = self._choices(by)
        if not choices:
            raise UserError("Colour the map by some categories to see their profile.")
        key = by if by is not None and by in choices else next(iter(choices))
        names, (source, scale) = list(map(self._name, added)), self._categories(key)
        found = profile_of_legend(self._exploration.state, source, scale, added=names)
        options: list[protocol.Option] = [{"value": each, "label": title} for each, title in choices.items()]
        return describe_profile(found, scale, self._key, names) | {"by": key, "choices": options}

    @edit
    def on_select_class(self, by: str, name: str, how: Combine) -> None:
        _, scale = self._categories(by)
        if name not in scale.labels:
            raise UserError(f"The profile has changed, and has no {name!r} now.")
        rows = np.flatnonzero(scale.codes == scale.labels.index(name))
        self._exploration.select(self._level.rows.among(rows).positions, how)

    def _choices(self, by: str | None) -> dict[str, str]:
        """Return the key and the title of each thing that could be profiled, the default first."""
        state, choices = self._exploration.state, {}
        for source in (state.coloring.source, state.coloring.names):
            if source.has_categories and source.scale is not None:
                key = COMPUTED + VALUES if source.key == VALUES else self._key(source.given)
                self._names[key], choices[key] = source.given, source.scale.name
            elif source.has_categories:
                choices[COMPUTED + source.key] = TITLES[source.key]
        offered = self._exploration.colorings.offered(state)
        choices |= {COMPUTED + key: offered[key] for key in (CLUSTER_COLUMN, GROUP_COLUMN) if key in offered}
        if GROUP_COLUMN not in offered:
            choices.pop(COMPUTED + GROUP_COLUMN, None)
        if by in self._names and by not in choices and by.removeprefix(COMPUTED) not in TITLES:
            choices[by] = self._categories(by)[1].name
        return choices

    def _categories(self, key: str) -> tuple[ColorSource, ColorScale]:
        """Clusters that the map shows are taken as they are, so that a drag of Resolution never waits for them."""
        state, colorings = self._exploration.state, self._exploration.colorings
        are_shown = CLUSTER_COLUMN in colorings.in_use(state) and colorings.shown_clusters(state) is not None
        colored = colorings.colored_alone(state, OWN_CLUSTERS if key == COMPUTED + CLUSTER_COLUMN else self._name(key))
        return colored.coloring.source, colorings.scale(colored, exact=not are_shown)
