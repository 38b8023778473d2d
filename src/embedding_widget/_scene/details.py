"""What the tooltip and the selection panel say about rows."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from .._numeric.arrays import Rows
from .._table.choose import is_map_column
from .._table.columns import NUMERIC, Kind
from .._table.suspects import is_saved_index
from .._table.table import Table
from .pictures import Pictures
from .texts import cell_text, label_text, shortened

DEFAULT_FIELDS = 8
# Among more features than this, the first few say nothing about a row.
FEW_FEATURES = 20
PREVIEW_ROWS = 8
PREVIEW_PICTURES = 24
PREVIEW_TEXT = 160


class RowDetails:
    def __init__(self, table: Table, hover: object = None, images: object = None) -> None:
        self._table = table
        names = _default_fields(table) if hover is None else table.lookup.as_list(hover)
        # Reading a row of each checks the names.
        self._names = [table.column(name, slice(0, 1)).name for name in names]
        images = table.pictures if images is None else images
        self._pictures = None if images is None else Pictures(images, table.n_rows)

    def row(self, position: int) -> dict[str, Any]:
        if isinstance(position, bool) or not isinstance(position, int | np.integer):
            raise TypeError(f"A row is an integer position, not {type(position).__name__}.")
        if not 0 <= position < self._table.n_rows:
            raise ValueError(f"There is no row {position}: positions run from 0 to {self._table.n_rows - 1:,}.")
        rows = np.array([position])
        fields = [[title, texts[0]] for title, texts in self._fields(rows)]
        return {"label": self._labels(rows)[0], "fields": fields, "image": self._image(position)}

    def preview(self, positions: Rows) -> dict[str, Any]:
        rows = np.asarray(positions[: PREVIEW_ROWS if self._pictures is None else PREVIEW_PICTURES], dtype=np.intp)
        fields = self._fields(rows)
        lines = [shortened(" · ".join(texts[place] for _, texts in fields), PREVIEW_TEXT) for place in range(len(rows))]
        return {
            "rows": [
                {"row": row, "label": label, "text": line, "image": self._image(row)}
                for row, label, line in zip(rows.tolist(), self._labels(rows), lines, strict=True)
            ]
        }

    def of_every_row(self) -> dict[str, Any]:
        """All that a page with no kernel needs for its tooltips."""
        rows = np.arange(self._table.n_rows)
        return {
            "labels": None if np.array_equal(self._table.frame.index, rows) else self._labels(rows),
            "fields": self._fields(rows),
            "images": None if self._pictures is None else [self._image(row) for row in rows.tolist()],
        }

    def _labels(self, rows: Rows) -> list[str]:
        return [label_text(label) for label in self._table.frame.index[rows]]

    def _fields(self, rows: Rows) -> list[tuple[str, list[str]]]:
        columns = [self._table.column(name, rows) for name in self._names]
        return [(cell_text(column.title), [cell_text(cell) for cell in column.values]) for column in columns]

    def _image(self, position: int) -> str | None:
        return None if self._pictures is None else self._pictures.data_url(position)


def _default_fields(table: Table) -> list[Hashable]:
    """Words first, since they say what a row is; then other metadata; then the features, if they are few."""
    features = set(table.features)
    ranks = {
        name: 2 if name in features else int(kind not in (Kind.TEXT, Kind.CATEGORY))
        for name, kind in zip(table.frame.names, table.frame.kinds, strict=True)
        if kind not in (Kind.VECTOR, Kind.OTHER)
        and not (kind in NUMERIC and (is_map_column(name) or is_saved_index(name)))
    }
    if table.matrix.is_distances and not table.measures:  # any numbers are the distances themselves
        ranks = {name: rank for name, rank in ranks.items() if rank == 0}
    if len(features) > FEW_FEATURES:
        ranks = {name: rank for name, rank in ranks.items() if rank < 2}
    return sorted(ranks, key=ranks.__getitem__)[:DEFAULT_FIELDS]
