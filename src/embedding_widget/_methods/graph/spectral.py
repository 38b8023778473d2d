"""A layout from the neighbour graph alone: Laplacian eigenmaps (Belkin and Niyogi, 2003), one component at a time.

On a disconnected graph the leading eigenvectors only tell the components apart, and put each on a single point.
"""

from typing import Any

import numpy as np

from ..._numeric.arrays import Doubles
from ..._numeric.blas import steady_inner, steady_product
from ..._numeric.eigen import leading_eigenvectors
from ..._numeric.encoding import row_blocks
from ..._numeric.work import Progress, Work

LABEL = "Finding the spectral start"
# Smaller components, and any beyond this many, are blobs: the optimiser unfolds them with ease.
_MIN_SOLVED_SIZE = 16
_SPARE_VECTORS = 2
_MAX_SOLVED = 64
# The solver's vectors visit about this many edges in all, within these numbers of steps. Then it takes what it has.
_EDGE_BUDGET = 1 << 32
_STEPS = (20, 300)
_PIECE_EDGES = 1 << 23


def spectral_layout(graph: Any, hint: Doubles, seed: int) -> Work[Doubles]:
    """Lay out a symmetric CSR graph. `hint` is a layout that warms up the solver and places the components."""
    from scipy.sparse.csgraph import connected_components

    # On a symmetric graph the strong components are the components, and finding them needs no transpose.
    count, labels = connected_components(graph, connection="strong")
    sizes = np.bincount(labels)
    rng = np.random.default_rng([seed, 2])
    layout = rng.standard_normal(hint.shape)
    dimensions = hint.shape[1]
    block = dimensions + _SPARE_VECTORS
    steps = int(np.clip(_EDGE_BUDGET // max(1, block * graph.nnz), *_STEPS))
    for component in np.argsort(-sizes, kind="stable")[:_MAX_SOLVED]:
        if sizes[component] < max(_MIN_SOLVED_SIZE, 2 * block):
            break
        members = np.flatnonzero(labels == component)
        guess = np.hstack([hint[members], rng.standard_normal((len(members), _SPARE_VECTORS))])
        vectors = yield from _eigenmap(graph, members, guess, steps)
        layout[members] = _turned_towards(vectors, hint[members])
    if count == 1:
        return layout
    centres = np.stack([np.bincount(labels, axis) / sizes for axis in hint.T], axis=1)
    shares = sizes / len(labels)
    radii = shares if dimensions == 1 else np.sqrt(shares)
    result: Doubles = _spread_out(centres, shares)[labels] + layout * radii[labels, None] / 4
    return result


def _eigenmap(graph: Any, members: Any, guess: Doubles, steps: int) -> Work[Doubles]:
    """Return the leading eigenvectors of a component's normalised adjacency, after the trivial one."""
    n, wanted = graph.shape[0], guess.shape[1] - _SPARE_VECTORS
    parts, degrees = [], []
    for rows in row_blocks(len(members), graph.nnz // n, _PIECE_EDGES):
        parts.append(graph[members[rows]])
        degrees.append(parts[-1].sum(axis=1, dtype=np.float64))
        yield Progress(LABEL, 0.0)
    roots = np.sqrt(np.maximum(np.asarray(np.concatenate(degrees)).reshape(-1, 1), np.finfo(np.float32).tiny))
    trivial = roots / np.sqrt(np.square(roots).sum())

    def apply(vectors: Doubles, progress: Progress) -> Work[Doubles]:
        """The adjacency plus the identity has eigenvalues in [0, 2], and the trivial one is moved from 2 to 0."""
        spread = np.zeros((n, vectors.shape[1]), graph.dtype)
        spread[members] = vectors / roots
        products = []
        for part in parts:
            products.append(part @ spread)
            yield progress
        result: Doubles = np.concatenate(products) / roots + vectors - 2 * trivial * (trivial * vectors).sum(axis=0)
        return result

    _, vectors = yield from leading_eigenvectors(
        apply, (guess - guess.mean(axis=0)) * roots, wanted=wanted, tolerance=2e-5, max_steps=steps, label=LABEL
    )
    layout: Doubles = vectors / roots
    layout -= layout.mean(axis=0)
    layout /= layout.std(axis=0)
    return layout


def _turned_towards(layout: Doubles, target: Doubles) -> Doubles:
    """Return the rotation or reflection of a centred layout that is most like the target: the picture does not flip."""
    left, _, right = np.linalg.svd(steady_inner(layout, target))
    return steady_product(layout, left @ right)


def _spread_out(centres: Doubles, sizes: Doubles) -> Doubles:
    """Give each component a box with room for its share of the rows, by halving a cube where the centres divide."""
    placed, dimensions = np.empty_like(centres), centres.shape[1]
    boxes = [(np.arange(len(centres)), np.full(dimensions, -1.0), np.full(dimensions, 1.0))]
    while boxes:
        inside, low, high = boxes.pop()
        areas = sizes[inside]
        if len(inside) == 1 or areas.sum() < 1e-3:
            offsets = centres[inside] - centres[inside].mean(axis=0)
            placed[inside] = (low + high) / 2 + offsets / (np.abs(offsets).max() or 1.0) * (high - low) / 3
            continue
        axis = int(np.argmax(high - low))
        along = np.argsort(centres[inside, axis], kind="stable")
        shares = np.cumsum(areas[along])[:-1] / areas.sum()
        split = int(np.abs(shares - 0.5).argmin())
        wall = low[axis] + shares[split] * (high[axis] - low[axis])
        on_axis = np.arange(dimensions) == axis
        boxes.append((inside[along[: split + 1]], low, np.where(on_axis, wall, high)))
        boxes.append((inside[along[split + 1 :]], np.where(on_axis, wall, low), high))
    return placed
