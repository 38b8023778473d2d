"""Trait types that take numpy's scalars, and say what a good value would be."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from numbers import Real
from typing import Any, TypeVar, cast

import numpy as np
from traitlets import TraitError, TraitType

T = TypeVar("T")


class BadValue(TraitError, ValueError):
    """A refused value. It is bad data and a bad trait value at once, so either `except` catches it."""


@contextmanager
def refusing() -> Iterator[None]:
    """Report a complaint from the layers below as a refused trait value."""
    try:
        yield
    except (ValueError, TypeError) as error:
        raise BadValue(str(error)) from None


def number(name: str, value: object, low: float, high: float = math.inf) -> float:
    bounds = f"at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
    with suppress(OverflowError):  # an integer that no float can hold
        is_number = isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
        if is_number and low <= (checked := float(cast(Real, value))) <= high:
            return checked
    raise BadValue(f"{name} must be a finite number, {bounds}; got {value!r}.")


def whole_number(name: str, value: object, low: int, high: float = math.inf) -> int:
    checked = number(name, value, low, high)
    if not checked.is_integer():
        raise BadValue(f"{name} must be a whole number; got {value!r}.")
    return int(checked)


def choice(name: str, value: object, options: Sequence[str]) -> str:
    if not isinstance(value, str) or value not in options:
        raise BadValue(f"{name} must be one of {', '.join(map(repr, options))}; got {value!r}.")
    return str(value)


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise BadValue(f"{name} must be True or False; got {value!r}.")
    return bool(value)


class Checked(TraitType[T, T]):
    """A trait that the view shares and may set, validated by one of the functions above."""

    def __init__(self, default: T, check: Callable[..., T], *rule: object, help: str) -> None:
        super().__init__(default, allow_none=default is None, help=help)
        self._check, self._rule = check, rule
        self.tag(sync=True, from_view=True)

    def validate(self, _owner: object, value: object) -> T:
        return self._check(self.name, value, *self._rule)


class Interpreted(TraitType[Any, Any]):
    """Takes whatever the owner's validator does. `traitlets.Any` would let None pass that validator unseen."""

    default_value = None


class Derived(TraitType[T, T]):
    """A read-only trait that is worked out when it is read, so that no thread has to keep it up to date."""

    def __init__(self, read: Callable[[Any], T], *, help: str = "") -> None:
        super().__init__(read_only=True, help=help)
        self._read = read

    def get(self, obj: Any, cls: object = None) -> T:
        return self._read(obj)
