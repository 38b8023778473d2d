"""Find the clusters of the neighbour graph, tell whether they are separate, name them and colour them."""

from .centres import most_central, off_centre
from .color_slots import color_slots
from .communities import find_clusters
from .naming import ClusterNamer, columns_in_names
from .neighbor_graph import ClusterGraph, cluster_graph
from .separation import separations
from .tree import ClusterTree, broad_clusters

__all__ = [
    "ClusterGraph",
    "ClusterNamer",
    "ClusterTree",
    "broad_clusters",
    "cluster_graph",
    "color_slots",
    "columns_in_names",
    "find_clusters",
    "most_central",
    "off_centre",
    "separations",
]
