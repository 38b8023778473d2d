"""Explain what sets some rows apart from others: their numbers, their categories or their words."""

from .differences import Difference
from .selections import KINDS, explain, explain_each, explain_for_panel

__all__ = ["KINDS", "Difference", "explain", "explain_each", "explain_for_panel"]
