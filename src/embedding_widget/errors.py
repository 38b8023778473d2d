"""The errors that a user can cause and mend."""

from collections.abc import Iterator
from contextlib import contextmanager


class UserError(ValueError):
    """The user asked for what cannot be done. Unlike other errors, it is no fault of the program."""


class WrongType(UserError, TypeError):
    """A value of the wrong kind, so that either `except` catches it."""


@contextmanager
def refusing() -> Iterator[None]:
    """Around code that reads a user's input, and complains of it with plain errors."""
    try:
        yield
    except UserError:
        raise
    except (ValueError, TypeError) as error:
        raise (WrongType if isinstance(error, TypeError) else UserError)(str(error)) from error.__cause__
