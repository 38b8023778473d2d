"""The built-in encoder of pictures: which colours they have, where, and which way their edges run."""

from collections.abc import Hashable, Sequence

import numpy as np
from PIL import Image

from ..._numeric.arrays import Floats
from ..._numeric.work import Work
from .encoder import Encoder

_GRID = 48  # Pictures are described at this size.
_LEVELS = (16, 5, 4)  # Of hue, saturation and brightness.
_CELLS, _DIRECTIONS = 4, 8
_EDGES, _LAYOUT = 0.7, 1.0  # Their weights, where the colours have 1.


class Appearance(Encoder):
    name, title = "builtin", "the built-in encoder, which compares their colours and shapes"
    batch_size, side, gives_directions = 32, 128, False

    def __init__(self, better: str) -> None:
        self._better = better

    @property
    def advice(self) -> list[str]:
        return [f"A pretrained model also knows what they show. {self._better}"]

    def ready(self) -> Work[Hashable]:
        yield from ()
        return Appearance

    def encode(self, items: Sequence[Image.Image]) -> Floats:
        return _describe(items)


def _describe(pictures: Sequence[Image.Image]) -> Floats:
    small = [picture.resize((_GRID, _GRID), Image.Resampling.BILINEAR) for picture in pictures]
    pixels = np.stack([np.asarray(picture) for picture in small]) / np.float32(255)
    tones = np.stack([np.asarray(picture.convert("HSV")) for picture in small]) / np.float32(255)
    return np.hstack([_colors(tones), _EDGES * _edges(pixels.mean(axis=3)), _LAYOUT * _layout(pixels)], dtype="f4")


def _colors(tones: Floats) -> Floats:
    """The root of a histogram, under which distances are Hellinger's.

    A pixel is shared between the nearest levels, so that compression hardly moves it. The middle counts most, since
    the subject tends to be there.
    """
    hue, saturation, brightness = tones.reshape(len(tones), -1, 3).transpose(2, 0, 1)
    hues, saturations, brightnesses = _LEVELS
    bell = np.exp(-2 * np.linspace(-1, 1, _GRID, dtype=np.float32) ** 2)
    weights = np.outer(bell, bell).ravel() / bell.sum() ** 2
    counts = np.zeros(len(tones) * hues * saturations * brightnesses)
    first = np.arange(len(tones))[:, None] * hues
    for h, of_h in _shared(hue * hues):
        for s, of_s in _shared(saturation * (saturations - 1) * 0.999):
            # Grey has no hue.
            place, share = ((first + h % hues * (s > 0)) * saturations + s) * brightnesses, of_h * of_s * weights
            for b, of_b in _shared(brightness * (brightnesses - 1) * 0.999):
                counts += np.bincount((place + b).ravel(), (share * of_b).ravel(), len(counts))
    return np.sqrt(counts.reshape(len(tones), -1), dtype=np.float32)


def _edges(grey: Floats) -> Floats:
    """A histogram of oriented gradients (Dalal and Triggs) in each cell of a grid."""
    down, across = np.gradient(grey, axis=(1, 2))
    strength, band = np.hypot(down, across), np.arange(_GRID) * _CELLS // _GRID
    cells = (np.arange(len(grey))[:, None, None] * _CELLS + band[:, None]) * _CELLS + band
    counts = np.zeros(len(grey) * _CELLS**2 * _DIRECTIONS)
    for direction, share in _shared((np.arctan2(down, across) / np.pi + 1) * _DIRECTIONS):
        places = cells * _DIRECTIONS + direction % _DIRECTIONS
        counts += np.bincount(places.ravel(), (strength * share).ravel(), len(counts))
    by_picture = counts.reshape(len(grey), -1)
    # The constant keeps the noise of a plain picture from counting as its shape.
    return np.asarray(np.sqrt(by_picture / (by_picture.sum(axis=1, keepdims=True) + 1)), np.float32)


def _layout(pixels: Floats) -> Floats:
    """The mean colour of each cell."""
    side = _GRID // _CELLS
    means: Floats = pixels.reshape(-1, _CELLS, side, _CELLS, side, 3).mean(axis=(2, 4)).reshape(len(pixels), -1)
    return means / np.float32(np.sqrt(means.shape[1]))


def _shared(places: Floats) -> list[tuple[np.ndarray, np.ndarray]]:
    """The whole numbers on either side of each place, with the share that each gets."""
    below = np.floor(places)
    return [(below.astype(np.intp), 1 - (places - below)), (below.astype(np.intp) + 1, places - below)]
