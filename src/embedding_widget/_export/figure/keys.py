"""The legend or colour bar that explains a figure's colours. Importing this module needs matplotlib."""

import math
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np
from matplotlib import cm, colors, rcParams
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.transforms import Bbox

from ..drawing.legend import Bar, Entry, Legend
from .artists import plain

LEGEND_ROWS, LEGEND_COLUMNS = 26, 4
_LEGEND_LINE = 0.175  # This is in inches.
_BAR_BOX = Bbox.from_bounds(1.025, 0.2, 0.028, 0.6)  # This is in shares of the map beside it.


@dataclass(frozen=True)
class Key:
    """The legend of the panels that share one scale."""

    places: list[int]
    legend: Legend

    @property
    def is_footnote(self) -> bool:
        """Whether the names on the map explain the colours, so that any notes go under it."""
        return not self.legend.bar and not self.legend.entries

    @property
    def entries(self) -> list[Entry]:
        return [*self.legend.entries, *self.legend.notes]

    @property
    def columns(self) -> int:
        return max(1, len(self.entries) if self.is_footnote else math.ceil(len(self.legend.entries) / LEGEND_ROWS))

    @property
    def inches(self) -> tuple[float, float]:
        """The legend is about this wide and high, beside the map."""
        lengths = [len(entry.label) for entry in self.entries]
        if self.legend.bar:
            return max(0.8, 0.4 + 0.065 * max(lengths, default=0)), 0.0
        if self.is_footnote:
            return 0.0, 0.0
        columns = np.array_split(lengths, self.columns)
        width = max(sum(0.4 + 0.065 * column.max() for column in columns), 0.2 + 0.07 * len(self.legend.title))
        return width, _LEGEND_LINE * (len(columns[0]) + 1)

    def draw(self, axes: Axes, for_figure: bool) -> None:
        """Draw it beside these axes, or with `for_figure` beside all of them."""
        if self.legend.bar:
            axes = _add_color_bar(axes, self.legend.bar, self.legend.title)
        if self.entries:
            _add_legend(axes, self, for_figure)


def marker(mark: str) -> dict[str, Any]:
    """Placed rows are diamonds in the colour of the text, which no category has. Only the novel ones are filled."""
    ink, paper = rcParams["text.color"], rcParams["figure.facecolor"]
    inside, outline = (ink, paper) if mark == "novel" else (paper, ink)
    return {"ls": "", "marker": "D", "mfc": inside, "mec": outline, "mew": 0.7}


def _add_legend(axes: Axes, key: Key, for_figure: bool) -> None:
    def handle(entry: Entry) -> Line2D:
        if entry.mark:
            return Line2D([], [], ms=5, **marker(entry.mark))
        return Line2D([], [], ls="", marker="o", ms=6, mew=0, color=entry.color or "none")

    legend = key.legend
    where: dict[str, Any] = {"loc": "center left", "bbox_to_anchor": (1, 0.5)}
    if legend.bar:  # The axes are then the bar's, which has the title.
        where = {"loc": "upper left", "bbox_to_anchor": (0, -0.08), "borderpad": 0, "borderaxespad": 0}
    elif key.is_footnote:
        where = {"loc": "upper right", "bbox_to_anchor": (1, 0), "borderaxespad": 0}
    owner: Any = axes
    if for_figure and not legend.bar:
        owner, where = owner.figure, {"loc": "outside lower right" if key.is_footnote else "outside right center"}
    drawn = owner.legend(
        list(map(handle, key.entries)),
        # The labels are set below, since matplotlib would skip one that starts with an underscore.
        ["label"] * len(key.entries),
        title=None if legend.bar or key.is_footnote else legend.title,
        ncols=key.columns,
        alignment="left",
        frameon=False,
        fontsize=7 if key.is_footnote else 8,
        title_fontsize=9,
        handlelength=1,
        handletextpad=0.5,
        columnspacing=1.2,
        **where,
    )
    drawn.get_title().set(**plain(legend.title), size=9)
    for text, entry in zip(drawn.get_texts(), key.entries, strict=True):
        text.set(text=entry.label, **plain(entry.label), size=text.get_size())


def _add_color_bar(axes: Axes, bar: Bar, title: str) -> Axes:
    dates: Any = import_module("matplotlib.dates")  # This module has no type hints.

    ends = np.array([bar.low, bar.high])
    if bar.are_dates:
        ends = dates.date2num(ends.astype("datetime64[ms]"))
    shades = cm.ScalarMappable(colors.Normalize(*ends), colors.ListedColormap(bar.shades / 255))
    extend = ("neither", "min", "max", "both")[bar.below + 2 * bar.above]
    drawn = axes.figure.colorbar(shades, ax=axes, shrink=0.6, aspect=24, pad=0.03, extend=extend)
    # The layout keeps room for the bar, but would put it past the widest legend in the same column of maps.
    drawn.ax.set_box_aspect(None)
    drawn.ax.set_axes_locator(lambda *_: _BAR_BOX.transformed(axes.transAxes - axes.figure.transSubfigure))
    drawn.set_label(title, **plain(title), size=8)
    drawn.ax.tick_params(labelsize=7, length=2)
    drawn.ax.spines[:].set_visible(False)
    if bar.are_dates:
        drawn.locator = dates.AutoDateLocator(minticks=3, maxticks=8)
        drawn.formatter = dates.ConciseDateFormatter(drawn.locator)
        drawn.ax.yaxis.get_offset_text().set_fontsize(7)
    return drawn.ax
