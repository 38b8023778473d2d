"""The arrays that the stages of a t-SNE iteration share."""

from typing import Any, NamedTuple

import numpy as np

from ..._numeric.arrays import Floats, Indices
from ..._numeric.jit.simd import WIDTH
from ..graph.edges import Offsets
from ..graph.layout import row_blocks
from ..graph.schedule import READING, Records
from ..graph.stress import Stress, stress_term
from .annealing import TSNESchedule

EXACT_ROWS = 1500  # Up to here every pair is summed, and there is no mesh.
REACH = 3  # the cutoff between near pairs and the mesh, in cells
BAND = 2 * WIDTH  # columns that are transformed together
_MOST_NODES = 2048**2


def _record(**kinds: str) -> Any:
    return np.dtype([(name, kind) for kind, names in kinds.items() for name in names.split()], align=True)


# A point at (left, bottom) touches nodes 0 to 3 of each axis. A row of nodes takes `stride` values, and `scale` is the
# nodes to a unit of the map. The field leaves out `offset` for each point. `stale` asks for a new spectrum.
_GRID = _record(f4="left bottom scale cutoff offset border", i8="rows columns stride stale")
# What `_balance` leaves for `_move`.
_MOTION = _record(f4="pull_rate push_rate spring_rate stress_rate momentum longest growth centre_x centre_y")
# What holds until the graph or the settings change. P is the weights over `mass`; a `rate` of 0 is automatic.
_TERMS = _record(f8="mass rate", i8="index_mask")
# Sums over one block of points. The blocks depend on n alone, so the totals do not depend on the threads.
_TALLY = _record(f8="x y squares pull divergence push nearness", f4="left bottom right top")


class Workspace(NamedTuple):
    positions: Floats
    pull: Floats  # Σⱼ weight·w·(yᵢ - yⱼ)
    push: Floats  # Σⱼ w²·(yᵢ - yⱼ)
    steps: Floats
    gains: Floats
    offsets: Offsets
    edges: Indices
    thin_offsets: Offsets
    thin_edges: Indices
    terms: Records
    motion: Records
    tallies: Records
    plan: Records
    readings: Records
    stress: Stress

    # The points sorted into bins, which are one cell wide and lie in strips one cutoff tall, with empty ones all round.
    xs: Floats
    ys: Floats
    order: Indices
    bins: Indices  # where each bin starts
    by_strip: Indices  # the points, sorted by strip alone
    strips: Offsets  # [block, strip]: how many points, and then where they go

    grid: Records
    layers: Floats  # the grid's values at each step of the convolution
    tables: Floats  # [axis, (cosine, sine, gain), frequency]
    buffers: Floats  # one for each task of the convolution


def workspace(positions: Floats, tasks: int) -> Workspace:
    """Allocate a workspace that has no graph yet. The mesh's stages may be split into up to `tasks` blocks.

    The mesh gets room for a far finer grid than usual, which costs no memory until a crowded map uses it.
    """
    n = len(positions)
    nodes = 0 if n <= EXACT_ROWS else min(32 * n, _MOST_NODES)
    side = 2 * int(nodes**0.5)
    return Workspace(
        positions,
        pull=np.empty_like(positions),
        push=np.empty_like(positions),
        steps=np.zeros_like(positions),
        gains=np.ones_like(positions),
        offsets=np.zeros(1, np.int64),
        edges=np.zeros(1, np.uint32),
        thin_offsets=np.zeros(1, np.int64),
        thin_edges=np.zeros(1, np.uint32),
        terms=np.zeros(1, _TERMS)[0],
        motion=np.zeros(1, _MOTION)[0],
        tallies=np.zeros(row_blocks(n), _TALLY),
        plan=np.zeros(1, TSNESchedule.plan_type),
        readings=np.zeros(1, READING),
        stress=stress_term(None, 2, 0, 0),
        xs=np.zeros(n + WIDTH, np.float32),
        ys=np.zeros(n + WIDTH, np.float32),
        order=np.empty(n, np.uint32),
        bins=np.empty(nodes, np.uint32),
        by_strip=np.empty(n, np.uint32),
        strips=np.empty((2 * tasks + 1, side), np.int64),
        grid=np.zeros(1, _GRID)[0],
        layers=np.empty((7, 2 * nodes), np.float32),
        tables=np.empty((2, 3, 2 * side), np.float32),
        buffers=np.empty((tasks, 4 * side * BAND), np.float32),
    )
