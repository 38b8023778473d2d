"""The file of `save` and `restore`, as docs/reference/saved-file.md has it. A change needs a new version."""

from .work import restore, save

__all__ = ["restore", "save"]
