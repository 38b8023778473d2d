"""Say what each group of rows is, in the user's own columns and units."""

from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._data.columns.kinds import Column, Kind, as_doubles
from .._data.columns.names import is_code_name
from .._data.features import Features
from .._data.search import NO_EXTRA, Extra
from .._data.table import Table
from .._data.words import distinct_names
from .._numeric.arrays import Doubles, Rows
from ..errors import UserError
from .profile_columns import Grouping, ProfileColumn, Summary, gene_summary, summary, trend
from .profile_defaults import MOST_COLUMNS, marker_genes, telling_columns

__all__ = ["Profile", "ProfileColumn", "profile"]

_TELLING_TREND = 0.7  # Unasked, a date's trend shows only if a group has grown with this much heat.


@dataclass(frozen=True, eq=False)
class Profile:
    table: pd.DataFrame  # Its index has the groups' names, and its first column their `size`.
    codes: Rows  # This is the code of each of the table's rows. A code that no row has is left out.
    columns: list[ProfileColumn]


def profile(
    table: Table,
    rows: Rows,
    codes: Rows,
    names: Sequence[Any] | pd.Index,
    columns: object = None,
    *,
    added: object = (),
    extra: Extra = NO_EXTRA,
    leave_out: Collection[Hashable] = (),
) -> Profile:
    """`codes` has a place in `names` for each of `rows`, or -1 for a row that is in no group.

    `added` columns come after the others. `leave_out` keeps the column that the codes came from out of the defaults.
    """
    used, numbers = np.unique(codes[codes >= 0], return_inverse=True)
    if len(used) == 0:
        raise UserError("No row on the map is in any of these groups, so there is no profile.")
    rows, groups = rows[codes >= 0], Grouping(numbers, len(used))
    wanted = [name for given in (columns, added) if given is not None for name in table.lookup.as_list(given)]
    if strays := [name for name in wanted if not isinstance(name, Hashable)]:
        raise UserError(f"columns takes the names of columns, not a {type(strays[0]).__name__}.")
    asked: dict[Hashable, int] = dict.fromkeys(wanted, MOST_COLUMNS)
    defaults: dict[Hashable, int] = {}
    if columns is None and table.genes is not None:
        defaults = dict.fromkeys(marker_genes(table.genes, rows, groups), 1)
    elif columns is None:
        defaults = telling_columns(table, rows, groups, leave_out)
    chosen = {name: levels for name, levels in defaults.items() if name not in asked} | asked

    found = dict(_genes(table, [name for name in chosen if name not in extra], rows, groups))
    own = [name for name in chosen if name not in found and name not in extra]
    read = dict(zip(own, table.columns(own, rows), strict=True))
    for name in chosen.keys() - found.keys():
        column = read[name] if name in read else _of_rows(extra[name](), rows)
        is_label = name == table.spec.label or is_code_name(name)
        if column.is_gene:
            values = as_doubles(column.values)
            found[name] = gene_summary(column.name, column.title, values, _unscaled(values), groups)
        else:
            found[name] = summary(column, groups, chosen[name], names_classes=is_label and column.holds_labels)
        if column.kind is Kind.DATE and name in asked:
            found[name] += trend(column, groups)
    order = [name for name in chosen if name not in asked]
    news = []
    if columns is None and table.genes is None:
        order.sort(key=lambda name: _peak(found[name]))
        news = _clear_trends(table, rows, groups, [*asked, *leave_out])
    whole = sum([*(found[name] for name in order), *news, *(found[name] for name in asked)], Summary())
    keys, figures = zip(("size", groups.sizes.astype(np.int64)), *whole.figures, strict=True)
    frame = pd.DataFrame(dict(zip(distinct_names(keys), figures, strict=True)))
    return Profile(frame.set_axis(pd.Index(names, tupleize_cols=False)[used]), used, whole.shown)


def _of_rows(column: Column, rows: Rows) -> Column:
    """Whole numbers that the map has added are those of clusters."""
    values = column.values.iloc[rows]
    if column.kind is Kind.INTEGER:
        return Column(column.name, column.title, values.astype("category"), Kind.CATEGORY)
    return Column(column.name, column.title, values, column.kind)


def _peak(found: Summary) -> int:
    """Return the group that stands out in a column. In that order, the columns form blocks."""
    return int(np.nan_to_num(found.shown[0].strength, nan=-1).argmax()) if found.shown else 0


def _clear_trends(table: Table, rows: Rows, groups: Grouping, left_out: Collection[Hashable]) -> list[Summary]:
    frame = table.frame
    dates = [name for name, kind in zip(frame.names, frame.kinds, strict=True) if kind is Kind.DATE]
    trends = [trend(column, groups) for column in table.columns([name for name in dates if name not in left_out], rows)]
    return [each for each in trends if any(shown.strength.max() >= _TELLING_TREND for shown in each.shown)]


def _genes(table: Table, names: list[Hashable], rows: Rows, groups: Grouping) -> Iterator[tuple[Hashable, Summary]]:
    """Sum up those of the names that are genes. A sparse matrix gives many columns as quickly as one."""
    if (genes := table.genes) is None:
        return
    places = {name: place for name in names if (place := genes.lookup.find(name)) is not None}
    if places:
        genes.check()
    for (name, place), values in zip(places.items(), _columns(genes, rows, list(places.values())), strict=True):
        unscaled = _unscaled(values)
        # In scaled genes zero is the mean, so the cells that express one are told by the raw values, if those are kept.
        for others in table.measures[1:]:
            if unscaled is None and others.are_genes and (at := others.lookup.find(name)) is not None:
                unscaled = _unscaled(others.column(at, rows))
        yield name, gene_summary(genes.names[place], genes.title(place), values, unscaled, groups)


def _columns(genes: Features, rows: Rows, places: list[int]) -> Iterator[Doubles]:
    for some, block in genes.column_blocks(rows, np.array(places, np.intp)):
        block = block.tocsc() if genes.is_sparse else block
        for at in range(len(some)):
            yield np.asarray(block[:, [at]].toarray() if genes.is_sparse else block[:, at], np.float64).ravel()


def _unscaled(values: Doubles) -> Doubles | None:
    return None if (values < 0).any() else values
