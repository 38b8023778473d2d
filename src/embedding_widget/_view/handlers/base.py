"""What the handlers of one view share."""

from collections.abc import Hashable
from typing import Any

from ..._exploration.colorings import TITLES
from ..._exploration.exploration import Exploration
from ..._exploration.level import Level
from ..._methods import checks
from ...errors import UserError
from .. import protocol
from .listing import Listing

LISTED_COLUMNS = 200
# This sets the keys of computed colourings apart from those of columns, one of which may have the same name.
COMPUTED = "computed:"


class BaseHandlers:
    def __init__(self, exploration: Exploration) -> None:
        self._exploration = exploration
        # A column's name can be any hashable, so the view gets a key that stands for it.
        self._names: dict[str, Any] = {COMPUTED + key: key for key in TITLES}
        self._listing: Listing | None = None

    @property
    def _level(self) -> Level:
        return self._exploration.state.level

    def _key(self, name: Hashable) -> str:
        self._names[repr(name)] = name
        return repr(name)

    def _name(self, key: str) -> Any:
        if key not in self._names:
            raise UserError(f"There is no column {key}.")
        return self._names[key]

    def _position(self, row: int) -> int:
        return checks.count("row", row, 0, self._level.table.n_rows - 1)

    def _list(self, listing: Listing) -> protocol.Found:
        """Select rows that were found in an order of their own. If there are none, the selection stays."""
        if len(listing.rows):
            self._listing = listing
            self._exploration.select(listing.rows)
        return {"count": len(listing.rows)}
