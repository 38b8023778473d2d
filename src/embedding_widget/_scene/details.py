"""Describe rows for the tooltip, the selection panel and the table of rows."""

from collections.abc import Hashable, Sequence
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from .._data.columns.kinds import NUMERIC, WORDS, Column, Kind
from .._data.columns.names import is_map_column, is_saved_index
from .._data.pictures import looks_like_picture
from .._data.table import Table
from .._data.words import quoted
from .._numeric.arrays import Rows
from ..errors import UserError, WrongType
from .formatting import MAX_TEXT, cell_text, label_text, shortened
from .thumbnails import THUMBNAIL_SIDE, open_thumbnails

DEFAULT_FIELDS = 8
# Among more features than this, the first few say nothing about a row.
FEW_FEATURES = 20
PREVIEW_ROWS = 8
PREVIEW_PICTURES = 24
PREVIEW_TEXT = 160
PAGE_COLUMNS = 40
PAGE_TEXT = 20_000
MAX_PAGE_ROWS = 1_000


class RowDetails:
    def __init__(self, table: Table, hover: object = None, images: object = None) -> None:
        self._table = table
        names = _ranked_fields(table)[:DEFAULT_FIELDS] if hover is None else table.lookup.as_list(hover)
        # Reading a row of each checks the names.
        self._names = [column.name for column in table.columns(names, slice(0, 1))]
        self.hover = [] if hover is None else self._names  # The user chose these, so a page may show them.
        self._last_sort: tuple[Hashable, bool, Rows, Rows] | None = None
        self._pictures = open_thumbnails(table, images)
        self.has_images = self._pictures is not None
        # A page shows the pictures that are mapped or were passed, and not those that a column merely holds.
        are_mapped = table.source.pictures is not None or "picture" in table.encoded_columns.values()
        self.pictures_were_asked_for = images is not None or are_mapped

    def row(self, position: int) -> dict[str, Any]:
        if isinstance(position, bool) or not isinstance(position, int | np.integer):
            raise WrongType(f"A row is an integer position, not {type(position).__name__}.")
        if not 0 <= position < self._table.n_rows:
            raise UserError(f"There is no row {position}: positions run from 0 to {self._table.n_rows - 1:,}.")
        rows = np.array([position])
        fields = [[title, texts[0]] for title, texts in self.fields(rows, self._names, MAX_TEXT)]
        return {"label": self._labels(rows)[0], "fields": fields, "image": self.images(rows)[0]}

    def preview(self, positions: Rows) -> dict[str, Any]:
        rows = np.asarray(positions[: PREVIEW_ROWS if self._pictures is None else PREVIEW_PICTURES], dtype=np.intp)
        fields = self.fields(rows, self._names, MAX_TEXT)
        lines = [shortened(" · ".join(texts[place] for _, texts in fields), PREVIEW_TEXT) for place in range(len(rows))]
        return {
            "rows": [
                {"row": row, "label": label, "text": line, "image": image}
                for row, label, line, image in zip(
                    rows.tolist(), self._labels(rows), lines, self.images(rows), strict=True
                )
            ]
        }

    def page(self, positions: Rows, *, sort: str | None, descending: bool, start: int, count: int) -> dict[str, Any]:
        """Return some of these rows as a table. `sort` is the key of a column, and gaps come last either way."""
        for argument, number in (("start", start), ("count", count)):
            if isinstance(number, bool) or not isinstance(number, int | np.integer) or number < 0:
                raise UserError(f"{argument} must be a whole number from 0 up, not {quoted(number)}.")
        if count > MAX_PAGE_ROWS:
            raise UserError(f"A page has at most {MAX_PAGE_ROWS:,} rows, not {count:,}.")
        names = {ascii(name): name for name in self._listed()}
        if sort is not None and (not isinstance(sort, str) or sort not in names):
            raise UserError(f"The table has no column {quoted(sort)} to sort by.")
        ordered = np.asarray(positions, dtype=np.intp)
        if sort is not None:
            ordered = self._sorted(ordered, names[sort], bool(descending))
        rows = (ordered[::-1] if sort is None and descending else ordered)[start : start + count]

        columns = self._table.columns(list(names.values()), rows)
        images = self.images(rows)
        cells = [[_cell_text(cell, PAGE_TEXT) for cell in column.cells] for column in columns]
        return {
            "columns": [
                {"key": key, "name": cell_text(column.title), "numeric": column.kind in NUMERIC}
                for key, column in zip(names, columns, strict=True)
            ],
            "rows": [
                {"row": row, "label": label, "cells": [texts[place] for texts in cells], "image": images[place]}
                for place, (row, label) in enumerate(zip(rows.tolist(), self._labels(rows), strict=True))
            ],
            "total": len(ordered),
        }

    def _listed(self) -> list[Hashable]:
        """Return the tooltip's columns, and then the others that it would show if it had room."""
        return list(dict.fromkeys([*self._names, *_ranked_fields(self._table)[:PAGE_COLUMNS]]))

    def _sorted(self, rows: Rows, name: Hashable, descending: bool) -> Rows:
        """The last order is kept, since each further page asks for it again."""
        last = self._last_sort
        if last is None or last[:2] != (name, descending) or not np.array_equal(last[2], rows):
            order = sort_order(self._table.column(name, rows), descending)
            self._last_sort = last = name, descending, rows.copy(), rows[order]
        return last[3]

    def _labels(self, rows: Rows) -> list[str]:
        return [label_text(label) for label in self._table.frame.index[rows]]

    def fields(self, rows: Rows, names: Sequence[object], length: int = PAGE_TEXT) -> list[tuple[str, list[str]]]:
        """Return each of these columns' title, and its cells as text."""
        columns = self._table.columns(names, rows)
        return [(cell_text(column.title), [_cell_text(cell, length) for cell in column.cells]) for column in columns]

    def images(self, rows: Rows, side: int = THUMBNAIL_SIDE) -> Sequence[str | None]:
        """Return data URLs of pictures that fit a square of this side, with None for one that is missing or broken."""
        return [None] * len(rows) if self._pictures is None else self._pictures.data_urls(rows, side)

    def thumbnails(self, rows: Rows, side: int = THUMBNAIL_SIDE) -> Sequence[Image.Image | None]:
        """Return the same as PIL images. Those of an array keep its channels, and all others are RGB."""
        return [None] * len(rows) if self._pictures is None else self._pictures.pictures(rows, side)


def _cell_text(cell: Any, length: int) -> str:
    """A column of paths may hold a picture itself here and there, whose bytes say nothing."""
    return "a picture" if not isinstance(cell, str | PathLike) and looks_like_picture(cell) else cell_text(cell, length)


def _ranked_fields(table: Table) -> list[Hashable]:
    """Put the mapped texts first, then words, which say what a row is, then other metadata, and a few features."""
    features = table.feature_columns
    ranks = {
        name: 0 if kind in WORDS else 2 if name in features else 1
        for name, kind in zip(table.frame.names, table.frame.kinds, strict=True)
        if kind not in (Kind.VECTOR, Kind.OTHER)
        and not (kind in NUMERIC and (is_map_column(name) or is_saved_index(name) or name in table.coordinate_columns))
    }
    if table.spec.metric == "precomputed" and not table.measures:  # Any numbers are then the distances themselves.
        ranks = {name: rank for name, rank in ranks.items() if rank == 0}
    if len(features) > FEW_FEATURES:
        ranks = {name: rank for name, rank in ranks.items() if rank < 2}
    ranks |= {name: -1 for name, medium in table.encoded_columns.items() if medium == "text"}
    return sorted(ranks, key=ranks.__getitem__)


def sort_order(column: Column, descending: bool) -> Rows:
    """Ties keep their order, and gaps come last. Text goes by the alphabet, in any case, and categories by theirs."""
    values = column.values.reset_index(drop=True)
    if column.kind in (Kind.TEXT, Kind.VECTOR, Kind.OTHER):
        codes, distinct = pd.factorize(values.astype(str).where(values.notna()))
        # Python sorts its strings several times faster than numpy does.
        texts = [text.casefold() for text in distinct]
        ranks = np.argsort(np.array(sorted(range(len(texts)), key=texts.__getitem__), dtype=np.intp))
        values = pd.Series(np.append(ranks, np.nan)[codes])
    order: Rows = values.sort_values(ascending=not descending, kind="stable", na_position="last").index.to_numpy()
    return order
