"""Columns that are not what their type says: row numbers, numbers stored as text, the traces of a misread file."""

import re
from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from .columns import NUMERIC, Kind, are_whole, as_doubles
from .dataframes import Frame
from .words import listed, quoted

# What pandas and polars call the index of a file that was saved with one.
_SAVED_INDEX = re.compile(r"|Unnamed: 0(\.\d+)*|__index_level_\d+__")
_ID_NAME = re.compile(r"(?i:(.*[\W_])?(id|idx|index)|row([\W_]?(id|n|no|nr|num|number))?|no\.?|nr|#)|.*[a-z](Id|ID)")
# Below this, a measurement may count up by chance.
_MIN_ROWS_TO_COUNT = 12

# Digits with any grouping and decimal marks, and a sign, brackets, currency, percent or short unit around them.
_NUMBER = re.compile(
    r"""[\s'"=]*[-+−–(<>~]?\s?(?:[$€£¥₹]|[A-Z]{3}\s)?\s?[-−]?[.,]?\d[\d.,'’_\s]*(?:[eE][-+]?\d+)?"""
    r"""\s?(?:[%$€£¥₹]|\s[A-Za-zµ°/]{1,4})?[-)]?[\s'"]*"""
)
_DOTTED_DATE = re.compile(r"\s*\d{1,2}\.\d{1,2}\.\d{2,4}\s*")
_VECTOR_TEXT = re.compile(r"\s*[\[(]\s*-?[\d.]+(?:[eE][-+]?\d+)?[,\s]\s*-?[\d.]")
_SAMPLE = 200
_COLUMNS_NOTICED = 12
_COLUMNS_SUMMED = 5


def is_saved_index(name: Hashable) -> bool:
    return bool(_SAVED_INDEX.fullmatch(str(name)))


def is_row_number(frame: Frame, place: int) -> bool:
    """Whole numbers that identify rows: by their name, or because they count, in any order or with a few gaps."""
    name, kind = str(frame.names[place]), frame.kinds[place]
    if kind is Kind.BOOL:
        return False
    saved_index = is_saved_index(name)
    head = as_doubles(frame.series(place, slice(0, 64)))
    head = head[~np.isnan(head)]
    if not are_whole(head) or not (saved_index or len(np.unique(head)) == len(head)):
        return False
    values = as_doubles(frame.series(place))
    numbers = values[~np.isnan(values)]
    if len(numbers) == 0 or not are_whole(numbers):
        return False
    if saved_index:
        return True
    if _ID_NAME.fullmatch(name):
        return bool(frame.series(place).dropna().is_unique)
    # A column of floats counts as integers only if it has gaps, which is when pandas makes floats of them.
    if len(numbers) < _MIN_ROWS_TO_COUNT or (kind is Kind.FLOAT and len(numbers) == len(values)):
        return False
    if np.ptp(numbers) == len(numbers) - 1:
        return len(np.unique(numbers)) == len(numbers)
    steps = np.diff(numbers)
    return bool(steps.min() >= 1 and np.median(steps) == 1)


def _sample_texts(frame: Frame, place: int) -> list[str]:
    n_rows = len(frame.index)
    rows = np.unique(np.linspace(0, n_rows - 1, min(n_rows, _SAMPLE)).astype(np.intp))
    return [text for cell in frame.series(place, rows).dropna() if (text := str(cell)).strip()]


def _is_number(text: str) -> bool:
    return len(text) < 40 and bool(_NUMBER.fullmatch(text)) and not _DOTTED_DATE.fullmatch(text)


def holds_numbers(frame: Frame, place: int) -> bool:
    """Whether a text column is mostly numbers, by row or, where one filler such as "?" abounds, by distinct value."""
    texts = _sample_texts(frame, place)
    return any(2 * sum(map(_is_number, group)) > len(group) for group in (texts, set(texts)))


def _culprit(frame: Frame, place: int) -> object:
    """The first value that does not parse as a number, or else just the first."""
    step = 10_000
    for start in range(0, len(frame.index), step):
        cells = frame.series(place, slice(start, start + step)).dropna().astype(str)
        unparsed = cells[pd.to_numeric(cells, errors="coerce").isna().to_numpy()]
        if len(unparsed):
            return unparsed.iloc[0]
    return _sample_texts(frame, place)[0]


def numbers_as_text(frame: Frame, place: int) -> str:
    return (
        f"Column {quoted(frame.names[place])} holds numbers as text, such as {quoted(_culprit(frame, place))}, "
        "so it is not a feature; convert it with pandas.to_numeric, or read the file with decimal=, thousands= "
        "or na_values=."
    )


def text_notices(frame: Frame, places: Sequence[int]) -> list[str]:
    """What to say about those of these text columns that were probably meant as features."""
    numeric = [place for place in places if holds_numbers(frame, place)]
    notices = [numbers_as_text(frame, place) for place in numeric[:_COLUMNS_NOTICED]]
    if rest := [frame.names[place] for place in numeric[_COLUMNS_NOTICED:]]:
        notices.append(f"The same goes for {listed(rest)}.")
    for place in sorted(set(places) - set(numeric)):
        texts = _sample_texts(frame, place)
        if texts and all(_VECTOR_TEXT.match(text) for text in texts):
            notices.append(
                f"Column {quoted(frame.names[place])} holds vectors as text, such as {quoted(texts[0])}, "
                "so it is not used; parse them with json.loads, or keep the table as Parquet."
            )
    return notices


def misread_file_notices(frame: Frame) -> list[str]:
    """Signs in the column names that a CSV file was read with the wrong options."""
    names = [name for name in frame.names if isinstance(name, str)]
    for separator in ";\t|":
        if crowded := [name for name in names if name.count(separator) >= (1 if len(names) == 1 else 2)]:
            return [f"The column name {quoted(crowded[0])} looks like several; read the file with sep={separator!r}."]
    mostly_unnamed = 2 * sum(name.startswith("Unnamed: ") for name in names) > len(frame.names) > 2
    if mostly_unnamed or _header_is_a_row(frame) or any(name.startswith("sep=") for name in names[:1]):
        return ["The header seems to be below a title or a blank line; read the file with skiprows=."]
    numeric = [place for place, kind in enumerate(frame.kinds) if kind in NUMERIC and kind is not Kind.BOOL]
    if numeric and names_are_values(frame, numeric):
        first = quoted(frame.names[numeric[0]])
        return [f"Column names such as {first} look like a row of data; if they are, read the file with header=None."]
    return []


def totals_notices(frame: Frame, places: Sequence[int]) -> list[str]:
    """A spreadsheet's last row often sums the others."""
    if len(frame.index) < _MIN_ROWS_TO_COUNT:
        return []
    sums = 0
    for place in places[:_COLUMNS_SUMMED]:
        values = as_doubles(frame.series(place))
        if np.isfinite(values[-1]):
            others = values[:-1][np.isfinite(values[:-1])]
            if not np.isclose(others.sum(), values[-1], rtol=1e-3, atol=0):
                return []
            sums += bool(np.count_nonzero(others) > 2)
    return ["The last row looks like the total of the others; if it is, remove it."] if sums else []


def _header_is_a_row(frame: Frame) -> bool:
    """Under a short title, pandas makes an unnamed index of every column but the last."""
    index = frame.index
    return len(frame.names) == 1 and index.nlevels > 1 and not any(index.names) and frame.kinds[0] is Kind.TEXT


def names_are_values(frame: Frame, places: Sequence[int]) -> bool:
    names = [frame.names[place] for place in places]
    values = [_name_as_number(name) for name in names]
    # Numbered columns and wavelengths rise steadily, which a row of data seldom does.
    if np.isnan(values).any() or (len(values) > 1 and np.ptp(np.diff(values)) < 1e-6 and values[1] > values[0]):
        return False
    head = frame.reader(places)(slice(0, 1000)).astype(np.float64)
    within = (np.fmin.reduce(head) <= values) & (values <= np.fmax.reduce(head))
    return bool(within.mean() > 0.5)


def _name_as_number(name: Hashable) -> float:
    # pandas tells repeated names apart as "5.1" and "5.1.1".
    match = isinstance(name, str) and re.fullmatch(r"\s*(-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)(?:\.\d+)?\s*", name)
    return float(match[1]) if match else np.nan
