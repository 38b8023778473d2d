"""Traits that check their values by the project's rules, and traits that are worked out when they are read."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from traitlets import TraitError, TraitType

from .._methods.checks import Rule
from ..errors import UserError

if TYPE_CHECKING:
    AnyTrait = TraitType[Any, Any]
else:  # traitlets 5.7, as on Colab, takes no type arguments
    AnyTrait = TraitType


class BadValue(TraitError, ValueError):
    """A refused value. It is bad data and a bad trait value at once, so either `except` catches it."""


class BadType(BadValue, TypeError):
    """Likewise, for a value of the wrong kind."""


@contextmanager
def as_trait_errors() -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise (BadType if isinstance(error, TypeError) else BadValue)(str(error)) from None


class Checked(AnyTrait):
    """A trait of the view's own, which it shares and may set."""

    def __init__(self, default: object, rule: Rule, *, help: str) -> None:
        super().__init__(default, allow_none=default is None, help=help)
        self._rule = rule
        self.tag(sync=True, from_view=True)

    def validate(self, _owner: object, value: object) -> Any:
        with as_trait_errors():
            return self._rule(str(self.name), value)


class Derived(AnyTrait):
    """A read-only trait that is worked out when it is read, so that no thread has to keep it up to date."""

    def __init__(self, read: Callable[[Any], object], *, help: str = "") -> None:
        super().__init__(read_only=True, help=help)
        self._read = read

    def get(self, obj: Any, cls: object = None) -> Any:
        return self._read(obj)
