"""Maps as a matplotlib figure. matplotlib is imported only when one is drawn."""

from .layout import draw_panels, plot_colorings

__all__ = ["draw_panels", "plot_colorings"]
