"""The global term of the objective: how far the distances between cells on the map are from those in the data.

It is the stress of multidimensional scaling, after the best choice of scale, so it has no say in the map's size:

    stress = 1 - (Σ w·w'·d·D)² / (Σ w·w'·d² · Σ w·w'·D²)

The sums are over pairs of cells with sizes w and w', whose means are d apart on the map and D apart in the data.
"""

from typing import NamedTuple

import numpy as np

from ..._numeric.arrays import Doubles, Floats, Indices, single
from ..._numeric.jit.compiler import inline
from .coarsening import Coarsening

_STRAY = 0.5  # This is a share of the root mean square distance between cells.


def strength(global_weight: float, halfway: float) -> float:
    """Return the factor on the stress.

    What a factor x gains goes about as x / (x + halfway). This is the inverse, so the gain is even along the slider.
    It ends at 125 times `halfway`, beyond which maps only tear.
    """
    return halfway * global_weight / (1.008 - global_weight)


class Stress(NamedTuple):
    """A coarsening, with the arrays that `measure_stress` works in. With a `strength` of 0 none is to be read."""

    strength: float
    softening: float  # Below this squared size a map is pulled less, so that its steps stay stable.
    patch_of_point: Indices
    cells: Indices
    shares: Floats
    sizes: Floats
    distances: Floats
    sums: Doubles  # [patch, axis]
    centres: Floats  # [axis, cell]
    directions: Floats  # [axis, cell]
    squares: Floats  # [cell]
    forces: Floats  # [patch, axis]: n times the downhill gradient of strength · stress, at each point of the patch
    anchors: Floats  # [patch, axis]: the means of its cells, blended by its shares
    totals: Doubles  # strength · stress, and the squared distance from an anchor at which a point is a stray


def stress_term(coarsening: Coarsening | None, dimensions: int, strength: float, softening: float) -> Stress:
    if coarsening is None or strength == 0:
        table = np.zeros((0, 0), np.float32)
        coarsening, strength = (
            Coarsening(np.zeros(0, np.uint32), table.astype(np.uint32), table, table.ravel(), table),
            0,
        )
    patches, cells = len(coarsening.cells), len(coarsening.sizes)
    return Stress(
        float(strength),
        float(softening),
        *coarsening,
        sums=np.zeros((patches, dimensions)),
        centres=np.zeros((dimensions, cells), np.float32),
        directions=np.zeros((dimensions, cells), np.float32),
        squares=np.zeros(cells, np.float32),
        forces=np.zeros((patches, dimensions), np.float32),
        anchors=np.zeros((patches, dimensions), np.float32),
        totals=np.zeros(2),
    )


@inline
def measure_stress(s: Stress, positions: Floats) -> None:
    """Fill in `forces`, `anchors` and `totals`. The positions may be padded with further axes."""
    sums, centres, directions, squares, sizes = s.sums, s.centres, s.directions, s.squares, s.sizes
    (patches, dimensions), cells, n = sums.shape, len(sizes), len(positions)
    for axis in range(dimensions):
        for patch in range(patches):
            sums[patch, axis] = 0
        for cell in range(cells):
            centres[axis, cell] = 0
    for axis in range(np.uint64(dimensions)):
        for i in range(np.uint64(n)):
            sums[s.patch_of_point[i], axis] += positions[i, axis]
    spread = 0.0  # Σ w·w'·d²
    for axis in range(dimensions):
        centre, middle = centres[axis], 0.0
        for patch in range(patches):
            middle += sums[patch, axis] / n
            for place in range(s.cells.shape[1]):
                centre[s.cells[patch, place]] += s.shares[patch, place] * sums[patch, axis]
        for cell in range(cells):
            centre[cell] /= n * sizes[cell] + 1e-30
            spread += 2 * sizes[cell] * (centre[cell] - middle) ** 2

    agreement = 0.0  # Σ w·w'·d·D
    for cell in range(cells):
        wanted, summed = s.distances[cell], single(0)
        for other in range(cells):
            squares[other] = 1e-30
        for axis in range(dimensions):
            centre, own = centres[axis], centres[axis, cell]
            for other in range(cells):
                squares[other] += (own - centre[other]) * (own - centre[other])
        for other in range(cells):
            pull = sizes[other] * wanted[other] / np.sqrt(squares[other])
            summed += pull * squares[other]
            squares[other] = pull
        agreement += sizes[cell] * summed
        for axis in range(dimensions):
            centre, own, summed = centres[axis], centres[axis, cell], single(0)
            for other in range(cells):
                summed += squares[other] * (own - centre[other])
            directions[axis, cell] = summed

    scale = agreement / (spread + 1e-30)  # This takes the map's distances to the data's.
    s.totals[0], s.totals[1] = s.strength * (1 - agreement * scale), _STRAY**2 * spread
    factor = 4 * s.strength * agreement / (spread + s.softening)
    for axis in range(dimensions):
        direction, middle = directions[axis], 0.0
        for cell in range(cells):
            middle += sizes[cell] * centres[axis, cell]
        for cell in range(cells):
            direction[cell] = factor * (direction[cell] - scale * (centres[axis, cell] - middle))
        for patch in range(patches):
            force = anchor = single(0)
            for place in range(s.cells.shape[1]):
                force += s.shares[patch, place] * direction[s.cells[patch, place]]
                anchor += s.shares[patch, place] * centres[axis, s.cells[patch, place]]
            s.forces[patch, axis], s.anchors[patch, axis] = force, anchor


@inline
def weight_of_force(squared: float, limit: float) -> float:
    """Return 1 if its patch's force acts on a point at this squared distance from its anchor, and 0 for a stray.

    Attraction weakens with distance, so one loose point could otherwise fly off to move its cell's mean.
    """
    return single(squared < limit)


@inline
def subtract_forces(start: int, stop: int, s: Stress, positions: Floats, factor: float, gradient: Floats) -> None:
    patch_of_point, anchors, forces, limit = s.patch_of_point, s.anchors, s.forces, single(s.totals[1])
    for i in range(np.uint64(start), np.uint64(stop)):
        patch, squared = patch_of_point[i], single(0)
        for axis in range(np.uint64(anchors.shape[1])):
            squared += (positions[i, axis] - anchors[patch, axis]) ** 2
        weight = single(factor) * weight_of_force(squared, limit)
        for axis in range(np.uint64(anchors.shape[1])):
            gradient[i, axis] -= weight * forces[patch, axis]
