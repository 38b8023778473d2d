"""What a column's values mean, decided once from the column as a whole."""

import re
import unicodedata
from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..._numeric.arrays import Doubles, Rows
from ...errors import UserError
from ..words import quoted
from .dates import as_days, read_dates
from .kinds import NUMERIC, TIMES, WORDS, Column, Kind, are_numbered, are_whole, as_doubles, kind_of
from .levels import coded, tidy
from .names import is_code_name
from .numbers import read_numbers, stand_ins

_VECTOR_TEXT = re.compile(r"[\[(]\s*-?[\d.]+(?:[eE][-+]?\d+)?[,\s]\s*-?[\d.]")
_EXACT_INTEGERS = 2**53


@dataclass(frozen=True)
class Typed:
    """Text that holds numbers or dates has become those, and a stand-in such as -999 has become a gap."""

    values: pd.Series
    kind: Kind
    spelling: str | None = None  # the decimal mark or the date format with which its text was read
    stand_ins: tuple[float, ...] = ()
    doubt: str | None = None  # why text that looks like numbers, dates or vectors was not read as those
    may_be_dates: bool = False  # A few of those can still serve as categories.
    has_unit: bool = False  # Its text had a currency or a percent sign, so it measures something.

    @property
    def order(self) -> list[str] | None:
        """The levels of an ordered category, lowest first."""
        is_ordered = self.kind is Kind.CATEGORY and self.values.cat.ordered
        return [tidy(level) for level in self.values.cat.categories] if is_ordered else None

    def holds_labels(self, name: Hashable) -> bool:
        """Whether the values name classes. Classes that are numbered, but kept as text, may be any number of them."""
        if self.has_unit:
            return False
        if self.kind in WORDS or Column(None, "", self.values, self.kind).holds_labels:
            return True
        if self.kind is not Kind.INTEGER or self.spelling is None:
            return False
        return is_code_name(name) or are_numbered(as_doubles(self.values.dropna().drop_duplicates()))

    def numbers(self) -> Doubles:
        """A quantity as numbers: dates and durations in days, and ordered categories by their rank."""
        if self.kind is Kind.CATEGORY:
            return as_doubles(self.values.cat.codes.where(self.values.notna()))
        return as_days(self.values) if self.kind in TIMES else as_doubles(self.values)

    def numbers_of(self, new: pd.Series, name: object) -> Doubles:
        """Other values of this quantity, read as its own were."""
        kind = kind_of(new)
        if (order := self.order) is not None:
            ranks = coded(new, order)
            return np.where(ranks < 0, np.nan, ranks)
        if new.isna().all():
            return np.full(len(new), np.nan)
        if self.kind in TIMES and kind is self.kind:
            return as_days(new)
        if self.kind in NUMERIC and kind in NUMERIC:
            return _without(as_doubles(new), self.stand_ins)
        codes, texts = _distinct_texts(new)
        if self.kind in NUMERIC and (numbers := read_numbers(texts, self.spelling).values) is not None:
            return _without(np.append(numbers, np.nan)[codes], self.stand_ins)
        for spelling in (self.spelling, None) if self.kind is Kind.DATE else ():
            if (dates := read_dates(texts, spelling).values) is not None:
                return as_days(pd.Series(dates.take(codes, fill_value=pd.NaT)))
        what = {Kind.DATE: "dates", Kind.DURATION: "durations"}.get(self.kind, "numbers")
        raise UserError(f"Column {quoted(name)} of the new rows must hold {what}, written as they are in the data.")


def typed(values: pd.Series, kind: Kind) -> Typed:
    if kind is Kind.TEXT:
        return _from_text(values)
    if kind in (Kind.FLOAT, Kind.INTEGER) and (found := stand_ins(numbers := as_doubles(values))):
        return _from_numbers(numbers, found, is_whole=kind is Kind.INTEGER)
    return Typed(values, kind)


def _from_text(values: pd.Series) -> Typed:
    # Most text shows at once that it is only that, which spares reading a long column.
    _, first = _distinct_texts(values.iloc[:200])
    if any(map(str.isalpha, "".join(first))) and len(first) > 8 and not _may_be_values(first):
        return Typed(values, Kind.TEXT)
    codes, texts = _distinct_texts(values)
    numbers = read_numbers(texts)
    if numbers.values is not None and np.isfinite(numbers.values).any():
        cells = np.append(numbers.values, np.nan)[codes]
        is_whole = are_whole(known := cells[~np.isnan(cells)]) and np.abs(known).max() < _EXACT_INTEGERS
        read = _from_numbers(cells, stand_ins(cells), is_whole=is_whole, decimal=numbers.decimal)
        signs = set("".join(texts[:200]))
        return replace(read, has_unit=any(sign == "%" or unicodedata.category(sign) == "Sc" for sign in signs))
    dates = read_dates(texts)
    if dates.values is not None and dates.values.notna().any():
        return Typed(pd.Series(dates.values.take(codes, fill_value=pd.NaT)), Kind.DATE, dates.format)
    if texts and all(map(_VECTOR_TEXT.match, texts[:200])):
        return Typed(values, Kind.TEXT, doubt=f"{quoted(texts[0])} is a vector as text, which json.loads can parse")
    return Typed(values, Kind.TEXT, doubt=dates.doubt or numbers.doubt, may_be_dates=bool(dates.doubt))


def _may_be_values(texts: list[str]) -> bool:
    readings = read_numbers(texts), read_dates(texts)
    return any(each.values is not None or each.doubt for each in readings) or bool(_VECTOR_TEXT.match(texts[0]))


def _from_numbers(numbers: Doubles, found: tuple[float, ...], *, is_whole: bool, decimal: str | None = None) -> Typed:
    values = pd.Series(_without(numbers, found))
    return Typed(
        values.astype("Int64") if is_whole else values, Kind.INTEGER if is_whole else Kind.FLOAT, decimal, found
    )


def _without(numbers: Doubles, found: tuple[float, ...]) -> Doubles:
    return np.where(np.isin(numbers, found), np.nan, numbers) if found else numbers


def _distinct_texts(values: pd.Series) -> tuple[Rows, list[str]]:
    try:
        codes, distinct = pd.factorize(values)
    except TypeError:  # a list or a dict among the texts
        codes, distinct = pd.factorize(values.astype(str).where(values.notna()))
    return codes, [str(each).strip() for each in distinct.tolist()]
