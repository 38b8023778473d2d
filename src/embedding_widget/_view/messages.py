"""How a view's requests are declared, checked and answered.

A method named `on_<type>` under `@query`, `@edit` or `@action` is the whole declaration of a request. Its parameters
are the request's fields and its return type is the result, for the check of each message and for the view's types.
"""

import inspect
from collections.abc import Callable, Iterable
from functools import cache, partial
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, TypeVar, Union, get_args, get_origin, get_type_hints, is_typeddict

from .._exploration.exploration import Exploration
from ..errors import UserError

Handler = TypeVar("Handler", bound=Callable[..., Any])
Kind = Literal["query", "edit", "action"]


class Declaration(NamedTuple):
    kind: Kind
    method: str
    fields: dict[str, Any]
    optional: frozenset[str]
    result: Any


REQUESTS: dict[str, Declaration] = {}


def query(handler: Handler) -> Handler:
    """Declare a request that changes nothing, so that a view may ask again if the answer is lost."""
    return _declare("query", handler)


def edit(handler: Handler) -> Handler:
    """Declare a request that changes the user's work. Its handler runs as one command, under the lock."""
    return _declare("edit", handler)


def action(handler: Handler) -> Handler:
    """Declare any other request. Its handler runs with no lock held, so it may block or call observers."""
    return _declare("action", handler)


def _declare(kind: Kind, handler: Handler) -> Handler:
    fields = get_type_hints(handler)
    result = fields.pop("return")
    optional = {name for name, each in inspect.signature(handler).parameters.items() if each.default is not each.empty}
    name = handler.__name__.lstrip("_").removeprefix("on_")
    REQUESTS[name] = Declaration(kind, handler.__name__, fields, frozenset(optional), result)
    return handler


def answer(name: object, fields: dict[str, object], owners: Iterable[object], exploration: Exploration) -> object:
    """Check a request, and call its handler on whichever of `owners` has it."""
    declared = REQUESTS.get(str(name))
    handlers = [getattr(owner, declared.method) for owner in owners if declared and hasattr(owner, declared.method)]
    if declared is None or not handlers:
        raise UserError(f"The view sent an unknown message: {name!r}.")
    if problem := _mismatch_of_fields(fields, declared.fields, declared.optional, str(name)):
        raise UserError(f"The view sent a malformed message: {problem}.")
    call = partial(handlers[0], **fields)
    return exploration.atomically(call) if declared.kind == "edit" else call()


def mismatch(value: Any, declared: Any, path: str) -> str | None:
    """Say where a value that came as JSON differs from its declared type, or return None if it does not."""
    origin, arguments = get_origin(declared), get_args(declared)
    parts: Iterable[tuple[object, Any]]
    if origin in (Union, UnionType):
        problems = [mismatch(value, option, path) for option in arguments]
        return " or ".join(dict.fromkeys(map(str, problems))) if all(problems) else None
    if is_typeddict(declared) and isinstance(value, dict):
        return _mismatch_of_fields(value, fields_of(declared), declared.__optional_keys__, path)
    if origin is list and isinstance(value, list):
        parts = ((item, arguments[0]) for item in value)
    elif origin is tuple and isinstance(value, list) and len(value) == len(arguments):
        parts = zip(value, arguments, strict=True)
    elif origin is dict and isinstance(value, dict):
        parts = ((item, arguments[1]) for item in value.values())
    else:
        plain = {float: (int, float), None: (NoneType,)}.get(declared, (declared,))
        fits = value in arguments if origin is Literal else declared is object or type(value) in plain
        return None if fits else f"{path} cannot be {value!r:.60}"
    return next(filter(None, (mismatch(item, its, f"{path}[]") for item, its in parts)), None)


@cache
def fields_of(payload: type) -> dict[str, Any]:
    return get_type_hints(payload)


def _mismatch_of_fields(given: dict[str, Any], types: dict[str, Any], optional: Iterable[str], path: str) -> str | None:
    if missing := types.keys() - given.keys() - set(optional):
        return f"{path} lacks {', '.join(sorted(missing))}"
    if unknown := given.keys() - types.keys():
        return f"{path} has no field {', '.join(sorted(unknown))}"
    return next(filter(None, (mismatch(value, types[name], f"{path}.{name}") for name, value in given.items())), None)
