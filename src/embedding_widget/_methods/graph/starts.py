"""Where the points start: in input order, centred, the first axis with standard deviation 1. No numba."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..._neighbors.index import NeighborIndex
from ..._neighbors.sketch import OUTLIER
from ..._numeric.arrays import Doubles, Floats
from ..._numeric.encoding import sample_rows
from ..._numeric.work import Work
from ..settings import Settings
from .spectral import spectral_layout

# Different rows that start on one spot would feel no force between them. This is still far above float32's steps.
_JITTER = 1e-4
# An axis with less spread than this gets noise of that size, or the map could stay on a line.
_THINNEST = 1e-2


def is_spectral(settings: Settings) -> bool:
    """Return whether the start needs the neighbour graph."""
    init = settings.init
    return isinstance(init, str) and (init == "spectral" or (init == "pca" and settings.metric == "precomputed"))


def first_picture(space: NeighborIndex, settings: Settings) -> Work[Floats]:
    """Return the start, or something to look at until a spectral start is known."""
    n, dimensions = space.matrix.shape[0], settings.dimensions
    if not isinstance(settings.init, str):
        layout = np.asarray(settings.init, np.float64)
    elif settings.init == "random" or space.matrix.is_distances:
        layout = np.random.default_rng([settings.seed, 0]).standard_normal((n, dimensions))
    else:
        scores = yield from space.sketch(dimensions)
        layout = np.pad(scores, ((0, 0), (0, dimensions - scores.shape[1])))
    return as_start(layout, settings.seed)


def starting_positions(picture: Floats, settings: Settings, graph: Callable[[], Any]) -> Work[Floats]:
    """Return the start that follows a first picture.

    `graph` gives the affinities as CSR, for a spectral start alone.
    """
    if not is_spectral(settings):
        return picture
    layout = yield from spectral_layout(graph(), picture.astype(np.float64), settings.seed)
    return as_start(layout, settings.seed)


def as_start(layout: Doubles, seed: int) -> Floats:
    """Return any finite layout at the start's scale, with its outliers pulled in and no axis flat."""
    layout = layout / (np.abs(layout).max() or 1.0)
    sampled = sample_rows(len(layout), 4096)
    layout -= np.sort(layout[sampled], axis=0)[len(sampled) // 2]
    radii = np.sqrt(np.einsum("ij,ij->i", layout, layout))
    limit = OUTLIER * np.sort(radii[sampled])[int(0.95 * len(sampled))]
    if 0 < limit < radii.max():
        layout *= (limit / np.maximum(radii, limit))[:, None]
    spread = layout.std(axis=0)
    layout /= spread.max() or 1.0
    noise = np.where(spread <= _THINNEST * spread.max(), _THINNEST, _JITTER)
    layout += noise * np.random.default_rng([seed, 1]).standard_normal(layout.shape)
    layout -= layout.mean(axis=0)
    return np.ascontiguousarray(layout / layout[:, 0].std(), np.float32)
