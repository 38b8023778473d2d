"""t-SNE's repulsion in one to three dimensions, after Barnes and Hut (1986) and van der Maaten (2014).

As in scikit-learn, a map of three dimensions has a Student's t of two degrees of freedom: with t = 1 / (1 + r² / α),
w is t for α = 1 and t^1.5 for α = 2. Sums are over w, and over w·t·(y - yⱼ).

The tree halves the points at the median until WIDTH are left. A whole leaf walks it once, and lists what its points
feel: near points one by one, and far nodes as their count, centre and variance.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._numeric.arrays import Floats, Indices, single
from ..._numeric.jit.compiler import inline, kernel
from ..._numeric.jit.simd import WIDTH, load, splat, sqrt, store, total

AXES = 3  # A map with fewer axes has zeros on the others.
_COUNT, _VARIANCE, _REACH = 3, 4, 5  # In a node these follow the axes. A list of sources has all but the last.
_START, _STOP, _SKIP = range(3)
# A node is far when its radius is below this share of its distance. w is flat within about one unit of the map, so
# that much is added to the distance, and a crowd of points costs no more than a sparse one.
# On a line the errors do not cancel, and few nodes are near, so it gets a smaller share.
_OPENING, _OPENING_ON_A_LINE, _FLAT = 0.6, 0.25, 0.25


class Tree(NamedTuple):
    order: Indices  # the points, leaf by leaf
    coordinates: Floats  # [axis, place in that order]
    spans: NDArray[np.int64]  # for each node, parents first: its places, and the node that follows its descendants
    nodes: Floats
    freedom: float  # α
    dimensions: int
    opening: float


def build_tree(positions: Floats, dimensions: int, accuracy: float = 1.0) -> Tree:
    """Build the tree. `accuracy` multiplies the distance from which a node is summarised."""
    n = len(positions)
    spans: list[tuple[int, int, int]] = []
    waiting = [(0, -(-n // WIDTH))]
    while waiting:
        low, high = waiting.pop()
        spans.append((low * WIDTH, min(high * WIDTH, n), len(spans) + 2 * (high - low) - 1))
        if high - low > 1:
            waiting += [((low + high) // 2, high), (low, (low + high) // 2)]
    coordinates, nodes = np.zeros((AXES, n + WIDTH), np.float32), np.zeros((len(spans), _REACH + 1), np.float32)
    order, freedom = np.arange(n, dtype=np.uint32), single(max(dimensions - 1, 1))
    opening = (_OPENING_ON_A_LINE if dimensions == 1 else _OPENING) / accuracy
    tree = Tree(order, coordinates, np.array(spans, np.int64), nodes, freedom, dimensions, opening)
    follow(tree, positions, True)
    return tree


@inline
def _select(tree: Tree, axis: int, low: int, high: int, middle: int) -> None:
    """Put the smallest among places `low` to `high`, both included, before `middle`, by Hoare's selection."""
    order, coordinates = tree.order, tree.coordinates
    while low < high:
        pivot, left, right = coordinates[axis, middle], low, high
        while left <= right:
            while coordinates[axis, left] < pivot:
                left += 1
            while coordinates[axis, right] > pivot:
                right -= 1
            if left <= right:
                order[left], order[right] = order[right], order[left]
                for each in range(AXES):
                    coordinates[each, left], coordinates[each, right] = (
                        coordinates[each, right],
                        coordinates[each, left],
                    )
                left, right = left + 1, right - 1
        low, high = (left if right < middle else low), (right if middle < left else high)


@kernel
def follow(tree: Tree, positions: Floats, resort: bool) -> None:
    """Take new positions. Without `resort` the nodes keep their points, which is as accurate but gets slower."""
    xs, ys, zs = tree.coordinates[0], tree.coordinates[1], tree.coordinates[2]
    for place in range(len(positions)):
        for axis in range(tree.dimensions):
            tree.coordinates[axis, place] = positions[tree.order[place], axis]
    for node in range(len(tree.spans)):
        start, stop = tree.spans[node, _START], tree.spans[node, _STOP]
        sum_x = sum_y = sum_z = 0.0
        for place in range(np.uint64(start), np.uint64(stop)):
            sum_x, sum_y, sum_z = sum_x + xs[place], sum_y + ys[place], sum_z + zs[place]
        count = stop - start
        x, y, z = single(sum_x / count), single(sum_y / count), single(sum_z / count)
        along_x = along_y = along_z = farthest = single(0)
        for place in range(np.uint64(start), np.uint64(stop)):
            a, b, c = (xs[place] - x) ** 2, (ys[place] - y) ** 2, (zs[place] - z) ** 2
            along_x, along_y, along_z, farthest = along_x + a, along_y + b, along_z + c, max(farthest, a + b + c)
        values = tree.nodes[node]
        values[0], values[1], values[2], values[_COUNT] = x, y, z, count
        values[_VARIANCE], values[_REACH] = (along_x + along_y + along_z) / count, farthest / tree.opening**2 - _FLAT
        if resort and count > WIDTH:
            widest = 0 if along_x >= max(along_y, along_z) else 1 if along_y >= along_z else 2
            _select(tree, widest, start, stop - 1, tree.spans[node + 1, _STOP])


@kernel
def room_for_sources(tree: Tree) -> Floats:
    return np.empty((_REACH, tree.coordinates.shape[1]), np.float32)


@inline
def list_sources(tree: Tree, low: Floats, high: Floats, sources: Floats) -> int:
    """List the sources that act anywhere in a box, and return the length of the list."""
    nodes, spans, node, length = tree.nodes, tree.spans, np.uint64(0), 0
    while node < len(nodes):
        squared = single(0)
        for axis in range(AXES):
            squared += max(max(low[axis] - nodes[node, axis], nodes[node, axis] - high[axis]), single(0)) ** 2
        start, count = spans[node, _START], spans[node, _STOP] - spans[node, _START]
        if squared > nodes[node, _REACH]:
            for value in range(_REACH):
                sources[value, np.uint64(length)] = nodes[node, value]
            node, length = np.uint64(spans[node, _SKIP]), length + 1
            continue
        if count <= WIDTH:
            run = sources.shape[1]
            for axis in range(AXES):
                store(sources, axis * run + length, load(tree.coordinates, axis * run + start))
            store(sources, _COUNT * run + length, splat(1))
            store(sources, _VARIANCE * run + length, splat(0))
            length += count
        node += np.uint64(1)
    for value in range(_REACH):
        store(sources, value * sources.shape[1] + length, splat(0))
    return length


@inline
def repulsion_at(
    tree: Tree, sources: Floats, length: int, x: float, y: float, z: float
) -> tuple[float, float, float, float]:
    """Return Σ w·t·(y - yⱼ) along each axis, and Σ w.

    A node counts as a round cloud, to second order in its variance. As a mere point it would always repel too little.
    """
    run, scale, power = sources.shape[1], single(1) / tree.freedom, (tree.freedom + single(1)) / single(2)
    bend = single(2) * power * (power + single(1)) / single(tree.dimensions)
    w1, w2 = (bend - power) * scale, bend * scale
    f1, f2 = w1 * (power + single(1)) / power, w2 * (power + single(2)) / power
    along_x = along_y = along_z = nearness = splat(0)
    for at in range(0, length, WIDTH):
        dx, dy, dz = x - load(sources, at), y - load(sources, run + at), z - load(sources, 2 * run + at)
        t = 1.0 / (1.0 + scale * (dx * dx + dy * dy + dz * dz))
        w, blur = load(sources, _COUNT * run + at) * t, load(sources, _VARIANCE * run + at) * t
        if tree.freedom > 1:
            w *= sqrt(t)
        nearness += w + w * blur * (w1 - w2 * t)
        force = w * t * (1.0 + blur * (f1 - f2 * t))
        along_x, along_y, along_z = along_x + force * dx, along_y + force * dy, along_z + force * dz
    return total(along_x), total(along_y), total(along_z), total(nearness)


@kernel
def repel(first_leaf: int, last_leaf: int, tree: Tree, push: Floats, nearness: Floats) -> None:
    """Compute the sums over all other points, for each point of these leaves."""
    coordinates, sources = tree.coordinates, room_for_sources(tree)
    low, high = np.empty(AXES, np.float32), np.empty(AXES, np.float32)
    for leaf in range(first_leaf, last_leaf):
        start, stop = leaf * WIDTH, min((leaf + 1) * WIDTH, len(tree.order))
        for axis in range(AXES):
            low[axis] = high[axis] = coordinates[axis, start]
            for place in range(start, stop):
                low[axis], high[axis] = (
                    min(low[axis], coordinates[axis, place]),
                    max(high[axis], coordinates[axis, place]),
                )
        length = list_sources(tree, low, high, sources)
        for place in range(start, stop):
            i, x, y, z = tree.order[place], coordinates[0, place], coordinates[1, place], coordinates[2, place]
            push[i, 0], push[i, 1], push[i, 2], with_itself = repulsion_at(tree, sources, length, x, y, z)
            nearness[i] = with_itself - 1
