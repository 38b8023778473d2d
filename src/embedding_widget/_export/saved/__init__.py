"""The file behind `save` and `restore`. docs/file-format.md has the format, and a change to it needs a new version."""

from .work import restore, save

__all__ = ["restore", "save"]
