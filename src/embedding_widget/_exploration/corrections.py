"""Labels that the user has corrected or confirmed. They lie over the user's table, which is never changed."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from .._data.columns.kinds import WORDS, Column, Kind
from .._data.features import ALL, Take
from .._data.table import Table
from .._data.words import quoted
from .._methods.checks import count
from .._numeric.arrays import Rows
from .._scene.formatting import cell_text
from .._scene.scales import levels_of
from ..errors import UserError, WrongType
from .cache import Cache

Label = str | int | float | bool


@dataclass(frozen=True, eq=False)
class Corrections:
    """For each column, the label of each row that the user has looked at. One that was right is there unchanged."""

    labels: Mapping[Hashable, Mapping[int, Label]] = field(default_factory=dict)
    _tables: Cache[Table] = field(default_factory=Cache)

    def with_labels(self, table: Table, name: object, labels: object) -> "Corrections":
        """`labels` is a dict or a Series from position to label."""
        if not isinstance(labels, Mapping | pd.Series):
            raise WrongType(f"labels must be a dict or a Series from position to label, not {type(labels).__name__}.")
        column = table.column(name)
        if column.kind not in (*WORDS, Kind.BOOL, Kind.INTEGER) and not _has_whole_numbers(column):
            raise UserError(f"{quoted(column.title)} holds no labels, so it cannot be corrected.")
        known = {cell_text(level): level for level in levels_of(column)[1]}
        given = {
            count("A row's position", row, 0, table.n_rows - 1): _as_label(column, known, label)
            for row, label in labels.items()
        }
        before = self.labels.get(column.name, {})
        if given.items() <= before.items():
            return self
        return Corrections({**self.labels, column.name: {**before, **given}})

    def reviewed(self, name: Hashable) -> Rows:
        return np.fromiter(self.labels.get(name, ()), np.intp)

    def changes(self, table: Table) -> pd.DataFrame:
        """List the labels that differ from those in the user's own `table`."""
        lines = []
        for name, labels in self.labels.items():
            rows = np.sort(self.reviewed(name))
            for row, old in zip(rows.tolist(), table.column(name, rows).values, strict=True):
                if pd.isna(old) or old != labels[row]:
                    lines.append((row, name, old, labels[row]))
        return pd.DataFrame(lines, columns=["position", "column", "old", "new"]).astype({"position": np.int64})

    def applied_to(self, table: Table) -> Table:
        """Return the table as it reads with these labels. It is the same object for as long as both are."""
        return self._tables.get(table, lambda: _CorrectedTable.over(table, self)) if self.labels else table


@dataclass(frozen=True, eq=False)
class _CorrectedTable(Table):
    corrections: Corrections = field(default_factory=Corrections)

    @staticmethod
    def over(table: Table, corrections: Corrections) -> "_CorrectedTable":
        """Share what the table has worked out, such as its normalised genes."""
        corrected = object.__new__(_CorrectedTable)
        vars(corrected).update(vars(table), corrections=corrections)
        return corrected

    def columns(self, names: Sequence[object], rows: Take = ALL) -> list[Column]:
        return [self._corrected(column, rows) for column in super().columns(names, rows)]

    def _corrected(self, column: Column, rows: Take) -> Column:
        if not (labels := self.corrections.labels.get(column.name)):
            return column
        places = pd.Index(list(labels)).get_indexer(np.arange(self.n_rows)[rows])
        values, new = column.values, np.array(list(labels.values()), object)[places[places >= 0]]
        if column.kind in WORDS and (rows is ALL or isinstance(values.dtype, pd.CategoricalDtype)):
            # New labels go last, so that every other keeps its colour.
            codes, levels = levels_of(column)
            values = pd.Series(pd.Categorical.from_codes(codes, levels), values.index)
            values = values.cat.add_categories([each for each in dict.fromkeys(new) if each not in levels])
        values = values.copy()
        values.iloc[np.flatnonzero(places >= 0)] = new.tolist()
        return replace(column, values=values, written=None)


def _has_whole_numbers(column: Column) -> bool:
    return column.kind is Kind.FLOAT and not column.is_gene and bool((column.values.dropna() % 1 == 0).all())


def _as_label(column: Column, known: Mapping[str, Any], given: Any) -> Label:
    """Return a label of the column's own type. The view gives each as text."""
    if not pd.api.types.is_scalar(given) or pd.isna(given) or not str(given).strip():
        raise UserError(f"A label cannot be {quoted(given)}. Give each row one value.")
    label = known.get(cell_text(given), given)
    label = label.item() if isinstance(label, np.generic) else label
    if column.kind in WORDS:
        return label if isinstance(label, Label) else str(label)
    number = pd.to_numeric(label, errors="coerce")
    if column.kind is Kind.BOOL and number in (0, 1):
        return bool(number)
    if column.kind is not Kind.BOOL and isinstance(number, Real) and float(number).is_integer():
        return int(float(number))
    holds = "True and False" if column.kind is Kind.BOOL else "whole numbers"
    raise UserError(f"{quoted(column.title)} holds {holds}, so a label cannot be {quoted(given)}.")
