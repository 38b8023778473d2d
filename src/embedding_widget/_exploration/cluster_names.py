"""The user's own names for clusters. They are kept as groups, so they outlive the clustering."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .._methods.checks import count
from .._numeric.arrays import Rows
from ..errors import WrongType
from .analyses import Clusters
from .groups import Groups

_MOSTLY = 2 / 3  # A cluster keeps its name when a small part of it is named apart.
SHOWN_ROWS = 20  # A function that names a cluster gets this many of its rows.


def under_group_names(clusters: Clusters, groups: Groups) -> Clusters:
    """A cluster that is mostly a group goes by that group's name. Several that make up one begin with it."""
    if not groups.names:
        return clusters
    of_row, broad = groups.codes[clusters.rows.positions], clusters.broad
    names = _names(clusters.codes, clusters.names, of_row, groups.names)
    broad_names = _names(broad.of_cluster[clusters.codes], broad.names, of_row, groups.names)
    return replace(clusters, names=names, broad=broad._replace(names=broad_names))


def _names(codes: Rows, names: Sequence[str], group_of_row: Any, group_names: Sequence[str]) -> list[str]:
    count = len(group_names) + 1
    shared = np.bincount(codes * count + group_of_row + 1, minlength=len(names) * count).reshape(-1, count)
    most, group = shared.max(axis=1), shared.argmax(axis=1) - 1
    group[most <= _MOSTLY * shared.sum(axis=1)] = -1
    covered = np.bincount(group + 1, most, count)
    group[(covered <= _MOSTLY * shared.sum(axis=0))[group + 1]] = -1
    parts = Counter(group.tolist())
    own = [
        name if at < 0 else group_names[at] if parts[at] == 1 else f"{group_names[at]}: {name}"
        for name, at in zip(names, group.tolist(), strict=True)
    ]
    # The user may have chosen the very name that the data gave to another cluster.
    uses = Counter(own)
    return [f"Cluster {at}: {name}" if uses[name] > 1 and group[at] < 0 else name for at, name in enumerate(own)]


def read_names(clusters: Clusters, names: object, rows_of: Callable[[Rows], Any]) -> dict[int, str]:
    """Return the name for each cluster that is to get one. A function may leave a cluster alone by giving None."""
    total = len(clusters.names)
    if callable(names):
        names = {cluster: names(rows_of(clusters.central(cluster, SHOWN_ROWS))) for cluster in range(total)}
    if not hasattr(names, "items"):
        raise WrongType(f"names must be a dict from cluster number to name, or a function, not {type(names).__name__}.")
    return {
        count("A cluster's number", cluster, 0, total - 1): name.strip() if isinstance(name, str) else name
        for cluster, name in names.items()
        if name is not None
    }


def with_named_clusters(groups: Groups, clusters: Clusters, names: Mapping[int, str]) -> Groups:
    """Equal names merge, and a new group has the colour of its first cluster where that is free."""
    codes = clusters.codes_of_every_row
    # All the rows leave their groups first, or two clusters that trade names would end up in one.
    groups = groups.without_rows(np.isin(codes, list(names)))
    for cluster, name in sorted(names.items()):
        groups = groups.with_rows(name, codes == cluster, int(clusters.slots[cluster]))
    return groups
