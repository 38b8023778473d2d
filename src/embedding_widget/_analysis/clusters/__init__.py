"""Find the clusters of the neighbour graph, tell whether they are separate, name them and colour them."""

from .color_slots import color_slots
from .communities import find_clusters
from .naming import ClusterNamer, columns_in_names
from .neighbor_graph import ClusterGraph, cluster_graph
from .separation import separations

__all__ = [
    "ClusterGraph",
    "ClusterNamer",
    "cluster_graph",
    "color_slots",
    "columns_in_names",
    "find_clusters",
    "separations",
]
