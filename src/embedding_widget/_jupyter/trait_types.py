"""Traits that check their values by the project's rules, and traits that are worked out when they are read."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from traitlets import TraitError, TraitType

from .._methods.checks import Rule, count
from ..errors import UserError

T = TypeVar("T")

if TYPE_CHECKING:
    AnyTrait = TraitType[Any, Any]
else:  # traitlets 5.7, as on Colab, takes no type arguments.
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


def checked_count(name: str, value: object, *bounds: int) -> int:
    with as_trait_errors():
        return count(name, value, *bounds)


class TypedTrait(AnyTrait, Generic[T]):
    """Tells editors and type checkers what reading the trait gives. Most traits take more kinds of value than that."""

    if TYPE_CHECKING:

        def __get__(self, obj: object, cls: object = None) -> T: ...  # type: ignore[override]


class Checked(TypedTrait[T]):
    """A trait that holds a value of its own, which the view shares and may set."""

    def __init__(self, default: T, rule: Rule, *, help: str) -> None:
        super().__init__(default, allow_none=default is None, help=help)
        self._rule = rule
        self.tag(sync=True, published=True, from_view=True)

    def validate(self, _owner: object, value: object) -> Any:
        with as_trait_errors():
            return self._rule(str(self.name), value)


class Derived(TypedTrait[T]):
    """A read-only trait that is worked out when it is read, so that no thread has to keep it up to date."""

    def __init__(self, read: Callable[[Any], T], *, help: str = "") -> None:
        super().__init__(read_only=True, help=help)
        self._read = read

    def get(self, obj: Any, cls: object = None) -> Any:
        return self._read(obj)


class Published(Derived[T]):
    """A derived trait that views get whenever its version changes. By default the value is its own version."""

    def __init__(self, read: Callable[[Any], T], version: Callable[[Any], object] | None = None) -> None:
        super().__init__(read)
        self.tag(sync=True, published=True, version=version)
