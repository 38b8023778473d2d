"""Numbers as people write them: with currencies, percent signs, grouped digits, decimal commas and stand-ins."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..._numeric.arrays import Doubles
from ..words import quoted

# What people and programs write in place of a value, in lower case.
FILLERS = frozenset(
    {"", "na", "n/a", "#n/a", "n.a.", "<na>", "nan", "nat", "null", "none", "missing", "--", "..", *"?-–—."}
)
_NOT_FINITE = frozenset({"inf", "-inf", "+inf", "infinity", "-infinity", "#div/0!", "#value!", "#num!", "#ref!"})

_CURRENCY = r"[A-Z]{0,2}\$|[€£¥₹₩₽₺₪]|USD|EUR|GBP|CHF|JPY|CNY|CAD|AUD|INR|kr"
_NUMBER = re.compile(
    rf"""['"=]*(?P<signs>[-+−–(]?\s*(?P<before>{_CURRENCY})?\s*[-−(]?)"""
    r"(?P<digits>[.,]?\d(?:[\d.,'’_\s]*\d)?(?:[eE][-+]?\d+)?)\.?"
    rf"""\s*(?P<after>{_CURRENCY}|[%‰]|[A-Za-zµ°][A-Za-z/²³]{{0,3}})?(?P<trailing>-?)\)?['"]*"""
)
_SPACERS = "'’_ \u00a0\u202f\u2009"
# Digits come in threes, or in India's twos before the last three.
_GROUPED = r"(?:(?:[1-9]\d{{0,2}}(?:[{0}]\d{{3}})+|[1-9]\d?(?:,\d\d)+[{0}]\d{{3}}|[1-9]\d*|0)(?:[{1}]\d+)?|[{1}]\d+)"
_SPELLINGS = {
    mark: re.compile(_GROUPED.format(other + _SPACERS, mark) + r"(?:[eE][-+]?\d+)?") for mark, other in (".,", ",.")
}
_PLAIN_DIGITS = {first + digit: str(digit) for first in map(ord, "０٠۰") for digit in range(10)}
_SHAPE = str.maketrans("12345678", "9" * 8) | {
    code: "9" if int(digit) else "0" for code, digit in _PLAIN_DIGITS.items()
}
_STAND_INS = [sign * (10**digits - 1) for sign in (-1, 1) for digits in range(2, 9)] + [-99.9, -999.9, 999.9, -999.25]


class ReadNumbers(NamedTuple):
    values: Doubles | None  # None if the texts allow no single reading
    decimal: str = "."
    doubt: str | None = None  # why not, if they were plainly meant as numbers


def read_numbers(texts: list[str], decimal: str | None = None) -> ReadNumbers:
    """The one reading that all these stripped texts allow. `decimal` is the decimal mark, where that is known.

    Each text is judged by its shape, such as "$9,909.99". A million prices have only a few hundred shapes.
    """
    joined = "\0".join(texts)
    codes, shapes = pd.factorize(np.array(joined.translate(_SHAPE).split("\0"), object))
    if len(codes) != len(texts):
        return ReadNumbers(None)
    present = [shape.casefold() not in FILLERS | _NOT_FINITE for shape in shapes]
    matches = [_NUMBER.fullmatch(shape) if len(shape) < 64 else None for shape in shapes]
    fits = {
        mark: np.array([bool(match and _SPELLINGS[mark].fullmatch(match["digits"])) for match in matches])
        for mark in decimal or ".,"
    }

    def example(chosen: object) -> str:
        return quoted(texts[int(np.argmax(np.asarray(chosen)[codes]))])

    marks = [mark for mark, fit in fits.items() if (fit == present).all()]
    if not marks:
        best = max(fits.values(), key=lambda fit: fit[codes].sum())
        stray = present & ~best
        # A leading zero marks a code, such as a postcode, and that is no fault.
        is_code = any(re.match(r"0\d", shape) for shape in shapes[stray])
        mostly = best[codes].sum() > stray[codes].sum() and not is_code
        return ReadNumbers(None, doubt=f"{example(stray)} is not written like the other numbers" if mostly else None)

    units = [match and (match["before"] or match["after"] or "") for match in matches]
    if (odd := _odd_unit(units, matches)) is not None:
        # Where the letters differ throughout, as in "1A" and "2B", these are labels.
        has_numbers = any(unit is not None and not unit.isalpha() for unit in units)
        cause = f"{example([unit == odd for unit in units])} is not in the unit of the others"
        return ReadNumbers(None, doubt=cause if has_numbers else None)
    if len(marks) == 2 and any(two_ways := [_reads_two_ways(match) for match in matches]):
        return ReadNumbers(None, doubt=f"the mark in {example(two_ways)} may be for decimals or for thousands")
    return ReadNumbers(_values(texts, codes, matches, marks[0]), marks[0])


def _odd_unit(units: list[str | None], matches: list[re.Match[str] | None]) -> str | None:
    """A unit that not all the numbers have. A currency may be left off, and zero needs no unit."""
    named = sorted({unit for unit in units if unit})
    bare = any(unit == "" and match and "9" in match["digits"] for unit, match in zip(units, matches, strict=True))
    if len(named) > 1 or (named and bare and not re.fullmatch(_CURRENCY, named[0])):
        return named[-1]
    return None


def _reads_two_ways(match: re.Match[str] | None) -> bool:
    """A plain "1.200" is 1.2, as in any CSV reader, and dollars and pounds are written with a decimal point."""
    if match is None or match["before"] in ("$", "US$", "£", "¥", "₹", "USD", "GBP"):
        return False
    is_money = bool(re.fullmatch(_CURRENCY, match["before"] or match["after"] or ""))
    return "," in match["digits"] or ("." in match["digits"] and is_money)


def _values(texts: list[str], codes: np.ndarray, matches: list[re.Match[str] | None], decimal: str) -> Doubles:
    spans = [slice(*match.span("digits")) if match else slice(0) for match in matches]
    signs = np.array(
        [-1 if match and re.search("[-−–(]", match["signs"] + match["trailing"]) else 1 for match in matches]
    )
    digits = "\0".join([text[spans[code]] for text, code in zip(texts, codes.tolist(), strict=True)])
    plain = digits.translate(_PLAIN_DIGITS | str.maketrans(decimal, ".", _SPACERS + ".,".replace(decimal, "")))
    values: Doubles = pd.to_numeric(plain.split("\0"), errors="coerce").astype(np.float64) * signs[codes]
    return values


def stand_ins(values: Doubles) -> tuple[float, ...]:
    """Values such as -999 that lie so far from the rest of their column that they can only mean a gap."""
    finite = values[np.isfinite(values)]
    if len(finite) == 0 or not np.isin([finite.min(), finite.max()], _STAND_INS).any():
        return ()
    suspect = np.isin(finite, _STAND_INS)
    others = finite[~suspect]
    if len(others) == 0 or (low := others.min()) == (high := others.max()):
        return ()

    def is_far(value: float, count: int) -> bool:
        if value < low:
            return bool(low - value > high - low or (low >= 0 and value < 0))
        # A high one may be a real price, so it needs more evidence.
        return bool(value - high > 4 * (high - low) and count > 1)

    found, counts = np.unique(finite[suspect], return_counts=True)
    return tuple(value for value, count in zip(found.tolist(), counts.tolist(), strict=True) if is_far(value, count))
