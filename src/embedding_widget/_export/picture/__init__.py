"""The picture that a notebook stores, for those who read it without a kernel."""

from .png import HINT, Picture, draw_picture

__all__ = ["HINT", "Picture", "draw_picture"]
