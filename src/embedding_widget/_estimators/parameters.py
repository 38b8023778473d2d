"""How an estimator declares its arguments, each once, with scikit-learn's `get_params`, `set_params` and `clone`.

An argument that we honour is a dataclass field made by `parameter`, beside its check. The other arguments of the class
that an estimator stands in for are in its `Peer`: they are taken as keywords, but stay out of the signature.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from functools import wraps
from typing import Any, ClassVar, NamedTuple, Self, TypeVar, dataclass_transform

from sklearn.base import BaseEstimator

from .._methods.checks import Rule
from .._methods.settings import PARAMETERS
from ..errors import WrongType

T = TypeVar("T")
C = TypeVar("C", bound="type[Declared]")


class Refused(NamedTuple):
    """An argument that would change the peer's result in a way that we do not offer."""

    advice: str
    default: Any
    harmless: Callable[[Any], bool]  # This tells the values that ask for nothing.


class Peer(NamedTuple):
    """What we do not honour of another library's class."""

    accepted: Mapping[str, Any]  # arguments that only choose how it computes, with their defaults
    refused: Mapping[str, Refused]
    absent: Mapping[str, str]  # attributes and methods, with advice

    @property
    def arguments(self) -> set[str]:
        return {*self.accepted, *self.refused}


def parameter(setting: str | None = None, *, default: T, rule: Rule | None = None, kw_only: bool = True) -> T:
    """Declare an argument's default and check. The checked value becomes the field of `Settings` that `setting` names.

    Without a `rule`, it has the widget's for that setting, if there is one. Otherwise the value is passed on as it is,
    to be checked together with the data or with another argument.
    """
    if rule is None:
        rule = PARAMETERS[setting].rule if setting in PARAMETERS else lambda name, value: value
    return field(default=default, kw_only=kw_only, metadata={"rule": rule, "setting": setting})


@dataclass_transform(eq_default=False, kw_only_default=True, field_specifiers=(parameter,))
def declared(cls: C) -> C:
    """Write the constructor of an estimator from its fields and its peer."""
    take_fields = dataclass(eq=False, repr=False)(cls).__init__

    @wraps(take_fields)
    def __init__(self: Declared, *positional: Any, **keywords: Any) -> None:
        foreign = {name: keywords.pop(name) for name in self._peer.arguments & keywords.keys()}
        take_fields(self, *positional, **keywords)
        self.__dict__.update(foreign)

    cls.__init__ = __init__  # type: ignore[assignment]
    return cls


class Declared(BaseEstimator):  # type: ignore[misc]
    """As scikit-learn asks, arguments are stored as they come, and checked by `fit`."""

    _peer: ClassVar[Peer]

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters, and whichever of the peer's other arguments were passed."""
        return {**super().get_params(deep), **self._foreign()}

    def set_params(self, **params: Any) -> Self:
        """Set any argument that the constructor takes."""
        foreign = {name: params.pop(name) for name in self._peer.arguments & params.keys()}
        super().set_params(**params)
        self.__dict__.update(foreign)
        return self

    def __getattr__(self, name: str) -> Any:
        """One of the peer's arguments that was not passed reads as the peer's default."""
        if name in self._peer.accepted:
            return self._peer.accepted[name]
        if name in self._peer.refused:
            return self._peer.refused[name].default
        advice = self._peer.absent.get(name, "")
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}. {advice}".rstrip(". "))

    def _foreign(self) -> dict[str, Any]:
        return {name: vars(self)[name] for name in sorted(self._peer.arguments & vars(self).keys())}

    def _checked(self) -> dict[str, Any]:
        """Return each parameter as a plain value. Raise for a bad one, and for what is refused."""
        for name, value in self._foreign().items():
            if (refused := self._peer.refused.get(name)) and not refused.harmless(value):
                raise WrongType(f"{name}={value!r} is not supported. {refused.advice}")
        checked = {}
        for each in fields(self):
            value = getattr(self, each.name)
            if isinstance(value, bool) and not isinstance(each.default, bool):
                value = int(value)  # To scikit-learn, True is a number.
            checked[each.name] = each.metadata["rule"](each.name, value)
        return checked

    def _as_settings(self, checked: dict[str, Any]) -> dict[str, Any]:
        return {setting: checked[each.name] for each in fields(self) if (setting := each.metadata["setting"])}
