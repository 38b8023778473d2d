"""What decides whether cached machine code is still good."""

import hashlib
import inspect
from collections.abc import Iterator
from pathlib import Path
from typing import Any


def _ingredients(function: Any, seen: set[Any]) -> Iterator[bytes]:
    """Return the source of every helper, and the value of every constant, that compiling bakes into a function."""
    for name in function.__code__.co_names:
        value = function.__globals__.get(name)
        if isinstance(value, int | float):
            yield repr(value).encode()
        helper = getattr(value, "__wrapped__", value)
        if inspect.isfunction(helper) and helper not in seen:
            seen.add(helper)
            yield Path(inspect.getfile(helper)).read_bytes()
            yield from _ingredients(helper, seen)


def digest_of_ingredients(function: Any) -> str:
    """Hash all that a kernel is compiled from, since numba would miss an edit to a helper in another file."""
    return hashlib.sha256(b"".join(_ingredients(function, set()))).hexdigest()


def checksum(code: bytes) -> bytes:
    return hashlib.sha256(code).digest()
