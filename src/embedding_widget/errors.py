"""The errors that a user can cause and mend."""


class UserError(ValueError):
    """The user asked for what cannot be done. Unlike other errors, it is no fault of the program."""


class WrongType(UserError, TypeError):
    """A value of the wrong kind, so that either `except` catches it."""
