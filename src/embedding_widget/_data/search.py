"""Find rows by what is typed in the search box: conditions such as `age > 40`, and words. None of it is run as code."""

import re
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from types import MappingProxyType
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from .._numeric.arrays import Mask, Rows
from .._numeric.encoding import sample_rows
from ..errors import UserError
from .catalog import Catalog
from .columns.kinds import WORDS, Column, Kind
from .conditions import SIGNS, Comparison, common_levels, comparison
from .features import ALL
from .words import quoted, title_of, unknown

# These columns are added to the table's, or stand in for them. Each is worked out only if it is named.
Extra: TypeAlias = Mapping[Hashable, Callable[[], Column]]
NO_EXTRA: Extra = MappingProxyType({})

_TERM = re.compile(r'["“”„]([^"“”„]*)["“”„]|([^\s"“”„]+)')
_PUNCTUATION = ",.;:!?¡¿…，。！？、"
_APOSTROPHES = str.maketrans("’‘ʼ`´", "'" * 5)
# Only letters of scripts that part their words with spaces can make a word longer.
_LETTER = r"[^\W\d_\u0e00-\U0010ffff]"
_LETTER_OR_DIGIT = r"[^\W_\u0e00-\U0010ffff]"
# A single quote is an apostrophe, unless it has a partner and both stand at the edges of words.
_TOKEN = re.compile(
    r"""["“”„](?P<double>[^"“”„]*)(?:["“”„]|$)|['`‘](?P<single>[^'`’]*)['`’](?![^\s<>=!≠≤≥,])"""
    r"|(?P<sign>!?=[<>=]*|[<>][<>=]*|[≠≤≥])|(?:[^\s<>=!≠≤≥]|!(?!=))+"
)
_OTHER_SIGNS = {"==": "=", "<>": "!=", "≠": "!=", "≤": "<=", "≥": ">="}
_JOINS = ("and", "&", "&&", ",")
_MOST_WORDS = 12  # A name or a value of more words than this needs quotes.
_MOST_LISTED_COLUMNS = 200_000
_MOST_COMPLETIONS = 8
_ROWS_FOR_COMPLETION = 50_000


class Unfinished(UserError):
    """The text is not wrong, but more must be typed."""


class Split(NamedTuple):
    mask: Mask | None  # These rows meet every condition. It is None if there is no condition.
    words: str


class Completion(NamedTuple):
    text: str  # This is the whole new text.
    label: str


def find_rows(table: Catalog, text: str, extra: Extra = NO_EXTRA) -> Rows:
    """Return the rows that meet every condition and hold every word."""
    mask, words = split(table, text, extra)
    rows = np.arange(table.n_rows) if mask is None else np.flatnonzero(mask)
    if not (terms := _terms(words)):
        return rows[:0] if mask is None else rows
    frame, taken = table.source.live.newest(table.feature_columns), ALL if mask is None else rows
    names = [name for name, kind in zip(frame.names, frame.stored_kinds, strict=True) if kind in WORDS]
    found = rows[_holding(terms, frame.index[taken], [column.cells for column in table.columns(names, taken)])]
    # Words that no row holds may be the start of the next condition.
    is_open = mask is not None and len(found) == 0 and len(rows) > 0
    if is_open and ("and".startswith(words.casefold()) or _names_completed(_Columns(table, extra), text)):
        raise Unfinished(f"No row holds {quoted(words)}. A condition needs a column, a sign such as =, and a value.")
    return found


def split(table: Catalog, text: str, extra: Extra = NO_EXTRA) -> Split:
    """Part the conditions from the other words. A name or a value needs no quotes if it can be told without them."""
    tokens, columns = list(_TOKEN.finditer(text)), _Columns(table, extra)
    mask, words, done = None, [], 0
    for at, token in enumerate(tokens):
        if not token["sign"] or at < done:
            continue
        name, first = columns.named_by(text, tokens[done:at])
        words += _between_conditions(tokens[done : done + first], after=done > 0, before=True)
        met, length = _condition(columns.comparison(name), text, token, tokens[at + 1 :])
        mask, done = met if mask is None else mask & met, at + 1 + length
    if mask is None:
        return Split(None, text)
    return Split(mask, " ".join(words + _between_conditions(tokens[done:], after=True, before=False)))


def completions(table: Catalog, text: str, extra: Extra = NO_EXTRA) -> list[Completion]:
    """Return ways to go on from the end of the text: with a level after a sign, and else with a column's name."""
    tokens, columns = list(_TOKEN.finditer(text)), _Columns(table, extra)
    if not (signs := [at for at, token in enumerate(tokens) if token["sign"]]):
        return _names_completed(columns, text)
    sign = tokens[signs[-1]]
    try:
        name, _ = columns.named_by(text, tokens[: signs[-1]])
        # A sample finds all but the rarest levels of a long column at once.
        column = columns.column(name, sample_rows(table.n_rows, _ROWS_FOR_COMPLETION))
    except UserError:
        return []
    levels = common_levels(column) if column.kind in WORDS else ["yes", "no"] if column.kind is Kind.BOOL else []
    found = _completed(f"{text[: sign.end()]} ", text[sign.end() :], levels)
    return found or _names_completed(columns, text)


class _Columns:
    """Every column and gene by its title, in any case."""

    def __init__(self, table: Catalog, extra: Extra) -> None:
        self._table, self._extra = table, extra

    @cached_property
    def by_title(self) -> dict[str, Hashable]:
        table = self._table
        names = {title_of(name): name for name in (*table.frame.names, *table.source.live.now().names, *self._extra)}
        for measures in table.measures:
            if len(measures.names) <= _MOST_LISTED_COLUMNS:
                for place, name in enumerate(measures.names):
                    names.setdefault(measures.title(place), name)
        return names

    @cached_property
    def _by_folded_title(self) -> dict[str, Hashable]:
        return {title.strip().casefold(): name for title, name in reversed(self.by_title.items())}

    def named_by(self, text: str, tokens: Sequence[re.Match[str]]) -> tuple[Hashable, int]:
        """Return the column that the last of these tokens name, and the place of the first of those."""
        if not tokens:
            raise UserError("A condition begins with a column, as in age > 40. To search for a sign, put it in quotes.")
        for first in range(max(0, len(tokens) - _MOST_WORDS), len(tokens)):
            title = _spanned(text, tokens[first:])
            if title in self.by_title:
                return self.by_title[title], first
            if (folded := title.strip().casefold()) in self._by_folded_title:
                return self._by_folded_title[folded], first
        if self._table.has_column(title):  # It may be a gene's id.
            return title, first
        raise unknown(title, self.by_title)

    def column(self, name: Hashable, rows: Any = ALL) -> Column:
        return self._extra[name]() if name in self._extra else self._table.column(name, rows)

    def comparison(self, name: Hashable) -> Comparison:
        column, place = self.column(name), self._table.lookup.find(name)
        if place is None or column.written is None:
            return comparison(column, None)
        return comparison(column, self._table.frame.typed(place).spelling)


def _spanned(text: str, tokens: Sequence[re.Match[str]]) -> str:
    if len(tokens) == 1 and tokens[0].lastgroup in ("double", "single"):
        return tokens[0][tokens[0].lastgroup]
    return text[tokens[0].start() : tokens[-1].end()]


def _condition(column: Comparison, text: str, token: re.Match[str], rest: Sequence[re.Match[str]]) -> tuple[Mask, int]:
    """Return the rows that meet a condition, and how many tokens its value takes. The longest reading wins."""
    if (sign := _OTHER_SIGNS.get(token[0], token[0])) not in SIGNS:
        raise UserError(f"{quoted(sign)} is no comparison. Use one of {' '.join(SIGNS)}.")
    for length in range(min(len(rest), _MOST_WORDS), 0, -1):
        value = _spanned(text, rest[:length])
        for each in dict.fromkeys([value.removesuffix(","), value]):
            if each.strip() and (met := column.rows(sign, each)) is not None:
                return met, length
    is_closed = (
        len(rest) > 0 and rest[0].lastgroup in ("double", "single") and _spanned(text, rest[:1]) != rest[0][0][1:]
    )
    if not is_closed and column.may_become_value(text[token.end() :].lstrip().lstrip("\"“”„'`‘")):
        raise Unfinished(f"The condition on {quoted(column.column.title)} needs a whole value after {sign}.")
    raise column.refusal(_spanned(text, rest[:1]).removesuffix(","))


def _between_conditions(tokens: Sequence[re.Match[str]], *, after: bool, before: bool) -> list[str]:
    """Return the words that stand after a condition, before one, or both, without those that only join them."""
    words = [token[0] for token in tokens]
    first, last = (word.casefold() for word in (words[:1] or [""]) + (words[-1:] or [""]))
    if (after and first in ("or", "|", "||") and len(words) > 1) or (before and last in ("or", "|", "||", "not")):
        raise UserError('Conditions are joined by "and", and there is no "or" or "not". Use != to leave a value out.')
    return words[after and first in _JOINS : len(words) - (before and last in _JOINS)]


def _names_completed(columns: _Columns, text: str) -> list[Completion]:
    """Complete the name that follows the last "and", or that is all of the text."""
    start = max((match.end() for match in re.finditer(r"(?i)\s(and|&&?)\s+|,\s+", text)), default=0)
    return _completed(text[:start], text[start:], list(columns.by_title))


def _completed(head: str, typed: str, choices: Sequence[str]) -> list[Completion]:
    """A choice that is typed in full comes first, then those that begin so, and then those with a word that does."""
    typed = typed.lstrip().lstrip("\"“”„'`‘").casefold()
    within = re.compile(rf"[\W_]{re.escape(typed)}")
    holding = [(choice, folded) for choice in choices if typed in (folded := choice.casefold())]

    def fitting() -> Iterator[str]:
        yield from (choice for choice, folded in holding if folded == typed)
        yield from (choice for choice, folded in holding if folded != typed and folded.startswith(typed))
        yield from (choice for choice, folded in holding if not folded.startswith(typed) and within.search(folded))

    return [Completion(f"{head}{_as_typed(choice)} ", choice) for choice in islice(fitting(), _MOST_COMPLETIONS)]


def _as_typed(name: str) -> str:
    if re.fullmatch(r"[\w.+-]+", name):
        return name
    return f"`{name}`" if re.search('["“”„]', name) else f'"{name}"'


def _terms(text: str) -> list[tuple[str, re.Pattern[str]]]:
    typed = ((phrase.strip(), word.strip(_PUNCTUATION)) for phrase, word in _TERM.findall(_plain(text)))
    return [
        (phrase or word, _pattern(phrase or word, is_phrase=bool(phrase))) for phrase, word in typed if phrase or word
    ]


def _holding(terms: list[tuple[str, re.Pattern[str]]], index: pd.Index, columns: list[pd.Series]) -> Mask:
    """Tell which rows hold every word and every quoted phrase, each in any column and any case.

    A word may be the start of a longer one, and a phrase may not. A label that is a number must equal the word.
    """
    found = np.zeros((len(terms), len(index)), bool)
    for values in [index.get_level_values(level) for level in range(index.nlevels)] + columns:
        if values.dtype.kind in "iu":
            found |= np.array([_equals(values, term) for term, _ in terms])
            continue
        codes, distinct = pd.factorize(values.astype(str).where(pd.notna(values)))
        texts = [_plain(each) for each in distinct]
        for hits, (term, pattern) in zip(found, terms, strict=True):
            first = term.split()[0]
            hits |= np.array([*(first in each and bool(pattern.search(each)) for each in texts), False])[codes]
    return np.asarray(found.all(axis=0))


def _plain(text: str) -> str:
    return text.casefold().translate(_APOSTROPHES)


def _pattern(term: str, *, is_phrase: bool) -> re.Pattern[str]:
    joins = _LETTER_OR_DIGIT if is_phrase else _LETTER
    start = f"(?<!{joins})" if re.match(joins, term[0]) else ""
    end = f"(?!{joins})" if is_phrase and re.match(joins, term[-1]) else ""
    return re.compile(start + r"\s+".join(map(re.escape, term.split())) + end)


def _equals(numbers: pd.Index, word: str) -> Mask:
    is_number = word.removeprefix("-").isdecimal() and len(word) <= 20
    return np.asarray(numbers.isin([int(word)] if is_number else []))
