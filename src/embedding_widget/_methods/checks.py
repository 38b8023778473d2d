"""Rules for the values that users pass. Each takes numpy's scalars, and says what a good value would be."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from ..errors import UserError, WrongType

# Called with a value's name and the value. Returns it as a plain Python value, or raises UserError.
Rule = Callable[[str, object], Any]


@dataclass(frozen=True)
class Number:
    low: float
    high: float = math.inf
    whole: bool = False
    above: bool = False  # `low` itself is refused

    def __call__(self, name: str, value: object) -> Any:
        if not isinstance(value, Real) or isinstance(value, bool):
            raise WrongType(self._complaint(name, value))
        with suppress(OverflowError):  # No float can hold a huge integer.
            number = float(value)
            if math.isfinite(number) and self.low <= number <= self.high and not (self.above and number == self.low):
                if self.whole and not number.is_integer():
                    raise WrongType(f"{name} must be a whole number; got {value!r}.")
                return int(number) if self.whole else number
        raise UserError(self._complaint(name, value))

    def __str__(self) -> str:
        low = f"{'above' if self.above else 'at least'} {self.low:.10g}"
        if self.high == math.inf:
            return low
        return f"{low} and at most {self.high:.10g}" if self.above else f"from {self.low:g} to {self.high:.10g}"

    def _complaint(self, name: str, value: object) -> str:
        return f"{name} must be a finite number, {self}; got {value!r}."


@dataclass(frozen=True)
class Choice:
    options: Sequence[str]

    def __call__(self, name: str, value: object) -> str:
        if not isinstance(value, str) or value not in self.options:
            raise UserError(f"{name} must be {self}; got {value!r}.")
        return str(value)

    def __str__(self) -> str:
        return f"one of {', '.join(map(repr, self.options))}"


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise WrongType(f"{name} must be True or False; got {value!r}.")
    return bool(value)


def text(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise WrongType(f"{name} must be text; got {value!r}.")
    return str(value)


def optional(rule: Rule) -> Rule:
    return lambda name, value: None if value is None else rule(name, value)


def count(name: str, value: object, low: int = 1, high: float = math.inf) -> int:
    return int(Number(low, high, whole=True)(name, value))


def threads(name: str, value: object) -> int:
    """As in scikit-learn, None is one thread."""
    jobs = 1 if value is None else count(name, value, -1024, 1024)
    if jobs == 0:
        raise UserError(f"{name} cannot be 0. Give a number of threads, or -1 for all cores.")
    return jobs
