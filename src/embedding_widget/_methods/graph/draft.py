"""A rough graph that is there in a moment, to move the points while a long first search goes on.

It drives only the first half of the early phase, which orders the map at a large scale. Driving all of it raised the
final loss by 1 to 2 %.
"""

import numpy as np

from ..._neighbors.duplicates import Distinct
from ..._neighbors.index import NeighborIndex
from ..._numeric.arrays import Floats
from ..._numeric.jit.compiler import compiling
from ..._numeric.work import Work
from ..settings import Settings
from .coarsening import coarsen
from .edges import KERNELS
from .layout import Layout

EARLY_SHARE = 0.5
_WEIGHT = 0.25  # Every edge weighs this, about as a usual one of UMAP does. t-SNE takes any scale.


def draft_layout(
    kind: type[Layout], space: NeighborIndex, start: Floats, settings: Settings
) -> Work[tuple[Layout, Distinct] | None]:
    """Return a layout on a draft graph, and its points. There is none where the search is short."""
    lists = yield from space.draft()
    if lists is None:
        return None
    yield from compiling(*KERNELS)
    graph = yield from kind.join(lists, lists.k, lambda a, b: np.full((b - a, lists.k), _WEIGHT, np.float32), settings)
    layout = kind(start[lists.order], graph, settings)
    yield from layout.compiling()
    if settings.global_weight > 0:
        layout.coarsening = yield from coarsen(space, lists, lists.k, settings)
        layout.retarget(graph, settings)
    return layout, lists.points
