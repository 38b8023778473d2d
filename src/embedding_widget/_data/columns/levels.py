"""The values of a column of categories, whatever their case and spacing."""

import difflib
import unicodedata
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..._numeric.arrays import Doubles, Rows
from ..._numeric.encoding import sample_rows

# pandas reads these as gaps and polars does not, and both should give one map.
_GAPS = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null"})
# A category is a default feature with up to FEW_LEVELS, and may be named as one with up to MAX_LEVELS.
FEW_LEVELS = 50
MAX_LEVELS = 200
UNSEEN = -2  # the code of a value that the data did not have


class Levels(NamedTuple):
    names: list[str]  # sorted
    codes: Rows  # each row's place in `names`, or -1 for a gap


def tidy(value: object) -> str:
    """One spelling for values that differ only in case, spacing, Unicode form or a full stop, or as 7 and 7.0."""
    text = str(int(value) if isinstance(value, float) and value.is_integer() else value)
    return " ".join(unicodedata.normalize("NFKC", text).split()).casefold().removesuffix(".")


def is_gap(text: str) -> bool:
    return len(text := text.strip()) <= 4 and text.casefold() in _GAPS


def levels_of(values: pd.Series) -> Levels:
    codes, distinct = pd.factorize(values)
    spellings = [tidy(each) for each in distinct]
    names = sorted(set(spellings) - _GAPS)
    return Levels(names, np.append(pd.Index(names, dtype=object).get_indexer(spellings), -1)[codes])


def levels_up_to(values: pd.Series, most: int) -> Levels | None:
    """None if there are more than `most`. A sample spares reading all of a long column of free text."""
    if len(levels_of(values.iloc[sample_rows(len(values), 2_000)]).names) > most:
        return None
    levels = levels_of(values)
    return levels if len(levels.names) <= most else None


def coded(values: pd.Series, names: list[str]) -> Doubles:
    """Each value's place among these levels, with NaN for a gap and `UNSEEN` for any other value."""
    codes, distinct = pd.factorize(values)
    places = dict.fromkeys(_GAPS, np.nan) | {name: place for place, name in enumerate(names)}
    found: Doubles = np.array([*(places.get(tidy(each), UNSEEN) for each in distinct), np.nan], np.float64)[codes]
    return found


def likely_typo(levels: Levels) -> tuple[str, str] | None:
    """A rare value, and a common one that is spelt almost alike. Codes, such as "lot 12", are skipped."""
    counts = dict(zip(levels.names, np.bincount(levels.codes[levels.codes >= 0]).tolist(), strict=True))
    for rare, count in counts.items():
        if count <= 2 and len(rare) > 4 and rare.replace(" ", "").isalpha():
            common = [name for name, other in counts.items() if other >= 10 * count]
            if alike := difflib.get_close_matches(rare, common, n=1, cutoff=0.85):
                return rare, alike[0]
    return None
