"""The parts of a page that take some working out: its profile and its pictures."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from .._data.words import title_of
from .._exploration.cache import same
from .._exploration.color import OWN_CLUSTERS
from .._exploration.colorings import Colorings
from .._exploration.profiles import profile_of_legend
from .._exploration.state import State
from .._scene.scales import NO_CATEGORY
from .._view.payloads import describe_profile
from ..errors import UserError

MOST_PICTURE_BYTES = 20_000_000
_PICTURE_SIDE = 96
_PICTURES_AT_ONCE = 64


def page_pictures(state: State) -> list[str | None]:
    """Return a picture for each row on the map or, if they would take too much room, for an even sample of them."""
    rows = state.level.rows.positions
    pictures: list[str | None] = [None] * len(rows)
    order, room = np.random.default_rng(0).permutation(len(rows)), MOST_PICTURE_BYTES
    for start in range(0, len(rows), _PICTURES_AT_ONCE):
        places = order[start : start + _PICTURES_AT_ONCE]
        for place, url in zip(places, state.details.images(rows[places], _PICTURE_SIDE), strict=True):
            if (room := room - len(url or "")) < 0:
                return pictures
            pictures[place] = url
    return pictures


def page_profile(
    states: Sequence[State], colorings: Colorings, columns: Sequence[Any] | None
) -> tuple[dict[str, Any], list[str]]:
    """Return the profile of the first categories that colour the page, or else of the clusters, and its columns."""
    with_categories = (each for each in states if each.coloring.source.has_categories)
    state = next(with_categories, None) or colorings.colored_alone(states[0], OWN_CLUSTERS)
    scale = colorings.scale(state, exact=True)
    summed_up = partial(profile_of_legend, state, state.coloring.source, scale)

    def has_profile(name: object) -> bool:
        """Free text and pictures have none."""
        with suppress(UserError):
            return bool(summed_up([name]))
        return False

    profile = summed_up(None if columns is None else list(filter(has_profile, columns)))

    def place_among_colorings(name: Hashable) -> str | None:
        return next((str(at) for at, each in enumerate(states) if same(each.color, name)), None)

    table = describe_profile(profile, scale, place_among_colorings)
    listed = {row["name"]: at for at, row in enumerate(table["rows"])}
    places = np.array([*(listed.get(label, NO_CATEGORY) for label in scale.labels), NO_CATEGORY], "<u2")
    codes = places[scale.signed_codes[state.level.rows.positions]]
    return {"table": table, "codes": codes.tobytes()}, [title_of(column.source) for column in profile.columns]
