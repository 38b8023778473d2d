"""Text columns as people type them: categories in any spelling, and plain numbers among fillers such as "n/a"."""

import difflib
import unicodedata
from typing import NamedTuple

import numpy as np
import pandas as pd

from .._numeric.arrays import Doubles, Mask, Rows
from .columns import NUMERIC, WORDS
from .dataframes import ALL, Frame

_FILLERS = frozenset({"", "na", "n/a", "#n/a", "n.a.", "nan", "null", "?", "-", "--", "–", "—", "."})


class Levels(NamedTuple):
    """The values of a column, whatever their case and spacing."""

    names: list[str]  # sorted
    codes: Rows  # each row's place in `names`, or -1 for a gap
    respelt: tuple[str, str] | None  # two spellings that count as one


def _spellings(values: pd.Series) -> tuple[Rows, list[str]]:
    codes, distinct = pd.factorize(values)
    return codes, [str(each) for each in distinct]


def levels_of(values: pd.Series) -> Levels:
    codes, spellings = _spellings(values)
    tidy = [" ".join(unicodedata.normalize("NFKC", spelling).split()).casefold() for spelling in spellings]
    names = sorted(set(tidy) - {""})
    first = dict(zip(tidy[::-1], spellings[::-1], strict=True))
    pairs = ((first[name], spelling) for name, spelling in zip(tidy, spellings, strict=True) if name)
    respelt = next((pair for pair in pairs if pair[0] != pair[1]), None)
    return Levels(names, np.append(pd.Index(names, dtype=object).get_indexer(tidy), -1)[codes], respelt)


def likely_typo(levels: Levels) -> tuple[str, str] | None:
    """A rare value, and a common one that is spelt almost alike. Values with digits, as "lot 12", are skipped."""
    counts = dict(zip(levels.names, np.bincount(levels.codes[levels.codes >= 0]).tolist(), strict=True))
    for rare in (name for name, count in counts.items() if count <= 2 and not any(map(str.isdigit, name))):
        common = [name for name, count in counts.items() if count >= 10 * counts[rare]]
        if alike := difflib.get_close_matches(rare, common, n=1, cutoff=0.8):
            return rare, alike[0]
    return None


def _parse(values: pd.Series) -> tuple[Rows, pd.Series, Doubles]:
    codes, spellings = _spellings(values)
    texts = pd.Series(spellings, dtype=object).str.strip().str.replace("−", "-")
    return codes, texts, pd.to_numeric(texts, errors="coerce").to_numpy(np.float64)


def parsed_numbers(values: pd.Series) -> Doubles:
    """NaN for whatever is not a plain number."""
    codes, _, numbers = _parse(values)
    return np.append(numbers, np.nan)[codes]


def holds_plain_numbers(values: pd.Series, *, or_none: bool = False) -> bool:
    """Whether every cell is a filler or a number with one reading. "1,200" has two, and "0042" is a code."""
    for part in (values.iloc[:200], values):  # most text fails at once
        _, texts, numbers = _parse(part)
        if not texts[np.isnan(numbers)].str.casefold().isin(_FILLERS).all() or texts.str.match(r"0\d").any():
            return False
    return or_none or bool(np.isfinite(numbers).any())


def are_blank(values: pd.Series) -> Mask:
    spaces = [isinstance(cell, str) and not cell.strip() for cell in values]
    return np.asarray(values.isna() | np.array(spaces, bool), bool)


def same_classes(frame: Frame, one: int, other: int) -> bool:
    """Whether two columns split the rows into the same few classes, as 0 and 1 do with "no" and "yes"."""
    if not {frame.kinds[one], frame.kinds[other]} <= {*NUMERIC, *WORDS}:
        return False
    for rows in (slice(0, 200), ALL):  # most pairs fail at once
        ours, theirs = (pd.factorize(frame.series(place, rows))[0] for place in (one, other))
        if not np.array_equal(ours, theirs):
            return False
    return bool(0 < ours.max() < len(ours) // 4)
