"""Read the `palette` that a user sets, and apply it to a colour scale."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from .._data.words import quoted, unknown
from ..errors import UserError
from . import palettes
from .formatting import cell_text
from .parse_colors import parse_color
from .scales import ColorScale

_STOPS = 33
_MOST_DISTINCT = 20  # No colour map of matplotlib's for categories is longer than this.


@dataclass(frozen=True, eq=False)
class Palette:
    given: Any = None  # This is what the `palette` trait reads.
    by_label: Mapping[str, str] = field(default_factory=dict)
    colors: Sequence[str] = ()
    is_gradient: bool = False  # Categories are then spread along `colors`, and do not take them in turn.

    @staticmethod
    def read(given: Any) -> "Palette":
        """Take a dict from category to colour, a list of colours, the name of a colour map, or None."""
        if given is None:
            return Palette()
        if isinstance(given, str):
            return Palette(given, {}, *_color_map(given))
        if isinstance(given, Mapping):
            return Palette(dict(given), {cell_text(label): parse_color(color) for label, color in given.items()})
        if not isinstance(given, list | tuple | np.ndarray) or len(given) == 0:
            raise UserError(
                "palette must be a dict from category to colour, a list of colours or the name of a colour map; "
                f"got {quoted(given)}."
            )
        return Palette(list(given), colors=[parse_color(color) for color in given])

    def applied_to(self, scale: ColorScale) -> ColorScale:
        if scale.kind == "none" or not (self.colors or self.by_label):
            return scale
        if scale.kind != "categories":
            return replace(scale, palette=self.colors) if len(self.colors) > 1 else scale
        count = len(scale.labels)
        if self.by_label:
            return scale.recolored(self.by_label)
        if self.is_gradient:
            return replace(scale, palette=palettes.along(self.colors, count))
        if count <= len(self.colors):
            return replace(scale, palette=self.colors[:count])
        # Used again, a colour would stand for two categories.
        spare = [color for color in palettes.categorical(count + len(self.colors)) if color not in self.colors]
        notice = f"palette has {len(self.colors):,} colours for {count:,} categories, so the others get default ones."
        return replace(scale, palette=[*self.colors, *spare][:count], notices=[*scale.notices, notice])

    def following_rename(self, old: str, new: str) -> "Palette":
        """The old name keeps its colour too, since undo may bring it back."""
        if old not in self.by_label or new in self.by_label:
            return self
        return self.with_labels({new: self.by_label[old]})

    def with_labels(self, colors: Mapping[str, str]) -> "Palette":
        """Return this dict of colours with more entries, which replace those for the same categories."""
        kept = {key: color for key, color in (self.given or {}).items() if cell_text(key) not in colors}
        return Palette({**kept, **colors}, {**self.by_label, **colors}) if colors else self


def _color_map(name: str) -> tuple[list[str], bool]:
    try:
        from matplotlib import colormaps
    except ImportError:
        raise UserError('A colour map by name needs matplotlib: pip install "embedding-widget[plot]"') from None
    if name not in colormaps:
        raise UserError(*unknown(name, colormaps, "colour map").args)
    chosen = colormaps[name]
    is_gradient = chosen.N > _MOST_DISTINCT
    shades = chosen(np.linspace(0, 1, _STOPS) if is_gradient else np.arange(chosen.N))
    return palettes.to_hex(255 * shades[:, :3]), is_gradient
