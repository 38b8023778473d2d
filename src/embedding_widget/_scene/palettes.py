"""One set of colours serves light and dark themes, so none is near white or black."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._numeric.arrays import Doubles

MISSING = "#9a9a9a"

# The hues follow Observable 10. Their lightness and hue were searched to keep each prefix apart to normal vision and
# under simulated protanopia, deuteranopia and tritanopia. In the worst of these, the closest pair of the first seven is
# 17 CIELAB units apart and that of all ten 11, where Observable 10 has 3 and matplotlib's tab10 has 5.
FIRST_COLORS = (
    "#475dbd",
    "#f6ba2a",
    "#f55c14",
    "#6ad3dd",
    "#a666f8",
    "#048bb1",
    "#ff8696",
    "#95624d",
    "#94a8ec",
    "#06b66b",
)

# Oklab (Björn Ottosson, 2020) maps linear sRGB to cone responses, and their cube roots to lightness and two axes.
_CONES = np.array(
    [
        [0.4122214708, 0.5363325363, 0.0514459929],
        [0.2119034982, 0.6806995451, 0.1073969566],
        [0.0883024619, 0.2817188376, 0.6299787005],
    ]
)
_AXES = np.array(
    [
        [0.2104542553, 0.7936177850, -0.0040720468],
        [1.9779984951, -2.4285922050, 0.4505937099],
        [0.0259040371, 0.7827717662, -0.8086757660],
    ]
)


def to_rgb(colors: Iterable[str]) -> NDArray[np.uint8]:
    return np.array([list(bytes.fromhex(color[1:])) for color in colors], dtype=np.uint8).reshape(-1, 3)


def to_hex(rgb: NDArray[Any]) -> list[str]:
    return [f"#{bytes(color).hex()}" for color in np.rint(rgb).astype(np.uint8)]


def _to_oklab(rgb: NDArray[Any]) -> Doubles:
    unit = rgb / 255
    linear = np.where(unit <= 0.04045, unit / 12.92, ((unit + 0.055) / 1.055) ** 2.4)
    lab: Doubles = np.cbrt(linear @ _CONES.T) @ _AXES.T
    return lab


def _from_oklab(lab: Doubles) -> Doubles:
    linear = np.clip((lab @ np.linalg.inv(_AXES).T) ** 3 @ np.linalg.inv(_CONES).T, 0, 1)
    return 255 * np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)


def categorical(count: int) -> list[str]:
    """Return `count` different colours. A longer palette starts with the shorter one."""
    colors = list(FIRST_COLORS[:count])
    if count > len(colors):
        # Each further colour is the candidate that is farthest from all before it.
        rgb, lab = _candidates()
        nearest = np.min([((lab - taken[:, None]) ** 2).sum(axis=0) for taken in _to_oklab(to_rgb(colors))], axis=0)
        chosen = []
        for _ in range(count - len(colors)):
            chosen.append(int(np.argmax(nearest)))
            nearest = np.minimum(nearest, ((lab - lab[:, chosen[-1], None]) ** 2).sum(axis=0))
        colors += to_hex(rgb[chosen])
    return colors


@cache
def _candidates() -> tuple[NDArray[Any], Doubles]:
    """Return colours that show on white and near-black, and are neither garish nor like the grey of missing values."""
    levels = np.arange(0, 256, 11)
    rgb = np.stack(np.meshgrid(levels, levels, levels), axis=-1).reshape(-1, 3)
    lab = _to_oklab(rgb)
    lightness, chroma = lab[:, 0], np.hypot(lab[:, 1], lab[:, 2])
    usable = (lightness > 0.48) & (lightness < 0.83) & (chroma > 0.06) & (chroma < 0.2)
    return rgb[usable], np.ascontiguousarray(lab[usable].T)


@cache
def continuous() -> tuple[str, ...]:
    """Return a ramp from violet through teal to yellow, like viridis, within a lightness that both themes show."""
    along = np.linspace(0, 1, 17)
    # The lightness is steeper at the top, where to a protanope green is almost as light as yellow.
    lightness = 0.43 + 0.36 * along + 0.06 * along**2
    hue = np.radians(305 - 207 * along)
    # sRGB has no vivid teal.
    chroma = 0.17 - 0.07 * np.sin(np.pi * along) ** 2
    return tuple(to_hex(_from_oklab(np.column_stack([lightness, chroma * np.cos(hue), chroma * np.sin(hue)]))))


def along(stops: Sequence[str], count: int) -> list[str]:
    """Return `count` colours, evenly spaced from the first stop to the last."""
    places, wanted = np.linspace(0, 1, len(stops)), np.linspace(0, 1, count)
    return to_hex(np.array([np.interp(wanted, places, channel) for channel in to_rgb(stops).T]).T)
