"""Every way to select rows. All that is selected under one `gesture` is one step of Undo."""

from base64 import b64decode

import numpy as np

from ..._data.search import Unfinished, completions, split
from ..._exploration import answers
from ..._exploration.exploration import Combine
from ..._exploration.map_columns import map_columns, rows_of
from ..._exploration.runtime.background import finish_in_background
from ..._numeric.arrays import Mask, Rows
from ..._scene.frames import unpack_mask
from ...errors import UserError
from .. import protocol
from ..messages import action, edit, query
from .base import BaseHandlers
from .listing import Listing

LISTED_COMPLETIONS = 6


class SelectionHandlers(BaseHandlers):
    @edit
    def on_select(self, base64: str, how: Combine, gesture: str | None = None) -> None:
        """The rows are combined with the kernel's selection, which may be newer than the view's."""
        picked = _mask_from(base64, self._level.table.n_rows)
        on_map = picked & self._level.rows.mask
        if picked.any() and not on_map.any():
            raise UserError("None of these rows is on the main map now, so the selection stays as it was.")
        self._exploration.select(on_map, how, gesture)

    @edit
    def on_cancel_gesture(self, gesture: str) -> None:
        self._exploration.cancel_gesture(gesture)

    @action
    def on_search(
        self,
        text: str,
        how: Combine = "replace",
        by_meaning: bool = False,
        final: bool = True,
        gesture: str | None = None,
    ) -> protocol.Found:
        """Select the matches. If there are none, take back what the start of the same text had selected."""
        state, found = self._exploration.state, np.empty(0, np.intp)
        outcome: protocol.Found = {"count": 0}
        try:
            found = self._nearest_to(text) if by_meaning else rows_of(state, self._exploration.colorings, text)
        except UserError as problem:
            outcome["problem"] = "" if isinstance(problem, Unfinished) and not final else str(problem)
        on_map = found[state.level.rows.mask[found]]
        if len(on_map):
            self._exploration.select(on_map, how, gesture)
        elif gesture is not None:
            self._exploration.cancel_gesture(gesture)
        outcome["count"] = len(on_map)
        if len(on_map) < len(found):
            outcome["off_map"] = len(found) - len(on_map)
        return outcome

    @query
    def on_complete(self, text: str) -> list[protocol.Completion]:
        state = self._exploration.state
        found = completions(state.table, text, map_columns(state, self._exploration.colorings))
        return [{"text": each.text, "label": each.label} for each in found[:LISTED_COMPLETIONS]]

    @edit
    def on_select_group(self, name: str, how: Combine = "replace") -> None:
        self._exploration.select(self._level.rows.among(self._exploration.state.groups.rows(name)).positions, how)

    @action
    def on_select_near_duplicates(self) -> protocol.Found:
        """List each row beside the one that it is nearest to, with the closest pairs first."""
        pairs = answers.near_duplicate_table(self._level, None)
        ends = pairs[["position", "other"]].to_numpy()
        on_map = self._level.rows.mask[ends].all(axis=1)
        rows, others = ends[on_map].ravel(), ends[on_map, ::-1].ravel()
        first = np.sort(np.unique(rows, return_index=True)[1])
        cells = [f"row {other}" for other in others[first]]
        return self._list(Listing(rows[first], "closest pairs first", "nearly the same as", cells))

    @edit
    def on_undo(self) -> None:
        self._exploration.undo()

    @edit
    def on_redo(self) -> None:
        self._exploration.redo()

    def _nearest_to(self, text: str) -> Rows:
        """Rank by meaning the rows that meet the text's conditions."""
        state = self._exploration.state
        meets, words = split(state.table, text, map_columns(state, self._exploration.colorings))
        if meets is not None and not words.strip():
            return np.flatnonzero(meets)
        ranked = finish_in_background(state.table.search_by_meaning(words))
        ranked = ranked if meets is None else ranked[meets[ranked]]
        shown = ranked[state.level.rows.mask[ranked]]
        self._listing = Listing(shown, "nearest first")
        return ranked


def _mask_from(base64: str, n_rows: int) -> Mask:
    """JSON has no bytes, and not every host passes a message's buffers on."""
    try:
        return unpack_mask(b64decode(base64), n_rows)
    except ValueError as error:
        raise UserError(f"The view sent a malformed selection: {error}") from None
