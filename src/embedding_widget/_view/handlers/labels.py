"""Requests that find doubtful labels, and correct them."""

from ..._exploration import answers
from ...errors import UserError
from .. import protocol
from ..messages import edit
from .base import BaseHandlers
from .listing import LabelReview, Listing

_ORDER = "most doubtful first"


class LabelHandlers(BaseHandlers):
    @edit
    def on_select_doubtful(self) -> protocol.Found:
        # The labels are read again, as `audit` reads them, since the user may have changed some in their table.
        self._exploration.set_color(self._exploration.state.color)
        state = self._exploration.state
        scale, source = self._exploration.colorings.scale(state), state.coloring.source
        if scale.kind != "categories":
            raise UserError("Colour the map by a column of labels first.")
        is_column = not source.computed and state.table.has_column(source.given)
        name = state.table.column(source.given, slice(0, 1)).name if is_column else None
        rows, found = answers.audited(state, scale.signed_codes, name)
        order = found.order[found.doubtful[found.order] & state.level.rows.mask[rows[found.order]]]
        rows, suggested = rows[order], [scale.labels[code] for code in found.suggested[order]]
        if not is_column:
            return self._list(Listing(rows, _ORDER, "suggested", suggested))
        old = [scale.labels[code] for code in scale.codes[rows]]
        return self._list(LabelReview(rows, _ORDER, scale.name, suggested, name, scale.labels, old))

    @edit
    def on_correct(self, row: int, label: str) -> None:
        """Give a doubtful row this label. Its own label confirms it."""
        self._exploration.correct(self._review.column, {row: label})

    @edit
    def on_accept_all(self) -> None:
        self._exploration.correct(self._review.column, self._review.undecided(self._exploration.state))

    @property
    def _review(self) -> LabelReview:
        if not isinstance(self._listing, LabelReview):
            raise UserError("Select the doubtful rows again: another search has replaced them.")
        return self._listing
