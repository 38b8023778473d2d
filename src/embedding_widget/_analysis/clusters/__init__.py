"""Clusters of the neighbour graph in the data: finding them, telling whether they are real, and naming them."""

from .communities import find_clusters, match_colors
from .naming import ClusterNamer
from .neighbor_graph import ClusterGraph, cluster_graph
from .separation import separations

__all__ = ["ClusterGraph", "ClusterNamer", "cluster_graph", "find_clusters", "match_colors", "separations"]
