"""Find labels that a row's neighbours in the data contradict."""

from typing import Any

import numpy as np

from .._methods.dataset import Dataset
from .._methods.settings import Settings
from .._numeric.arrays import Doubles, Mask, Rows
from .._numeric.encoding import row_blocks
from .._numeric.matrix import MIN_ROWS
from .._numeric.work import Progress, Work
from ..errors import UserError
from .clusters import cluster_graph

DOUBTFUL_FROM = 0.9
_ROWS_PER_PIECE = 50_000


def audit(dataset: Dataset, settings: Settings, labels: Rows) -> Work[tuple[Rows, Doubles]]:
    """Return the label that each row's neighbours vote for, and the share of their vote that is against its own.

    `labels` are codes from 0, with -1 for none. Such a row does not vote, and gets -1 and NaN. A row with no labelled
    neighbour keeps its label, with a disagreement of 0.
    """
    labelled = np.flatnonzero(labels >= 0)
    if len(labelled) < MIN_ROWS:
        raise UserError(f"An audit needs at least {MIN_ROWS} rows with a label, and there are {len(labelled)}.")
    # Where labels are scarce, most lists would hold no voter. A sparse graph has no farther neighbours to offer.
    if 2 * len(labelled) < len(labels) and not (dataset.matrix.is_distances and dataset.matrix.is_sparse):
        graph = yield from cluster_graph(Dataset(dataset.matrix.take(labelled)), settings)
        nodes = graph.node_of_row
    else:
        graph = yield from cluster_graph(dataset, settings)
        nodes = graph.node_of_row[labelled]
    suggested, disagreement = np.full(len(labels), -1), np.full(len(labels), np.nan)
    suggested[labelled], disagreement[labelled] = yield from _vote(graph.weights, nodes, labels[labelled])
    return suggested, disagreement


def doubtful(disagreement: Doubles, threshold: float = DOUBTFUL_FROM) -> Mask:
    """Return the rows that nearly all their neighbours contradict. On a border between two labels, about half do."""
    return disagreement >= threshold


def _vote(weights: Any, nodes: Rows, labels: Rows) -> Work[tuple[Rows, Doubles]]:
    """A neighbour votes with its edge's weight, shared among its copies. A row's own copies have a full vote each."""
    from scipy import sparse

    def tally(places: Rows, votes: Doubles, height: int, rows: slice = slice(None)) -> Any:
        return sparse.csr_array((votes, (places, labels[rows])), shape=(height, labels.max() + 1))

    counts = tally(nodes, np.ones(len(nodes)), weights.shape[0])
    shares = tally(nodes, 1 / np.bincount(nodes)[nodes], weights.shape[0])
    suggested, disagreement = labels.copy(), np.zeros(len(labels))
    for rows in row_blocks(len(labels), 1, _ROWS_PER_PIECE):
        yield Progress("Checking labels", rows.start / len(labels))
        each = np.arange(rows.stop - rows.start)
        copies = counts[nodes[rows]] - tally(each, np.ones(len(each)), len(each), rows)
        votes = (weights[nodes[rows]] @ shares + copies).tocoo()
        is_own = votes.col == labels[rows][votes.row]
        against, total = (np.bincount(votes.row, part, len(each)) for part in (votes.data * ~is_own, votes.data))
        np.divide(against, total, out=disagreement[rows], where=total > 0)
        # Each row's winner comes last, and is its own label in a tie.
        ranked = np.lexsort((is_own, votes.data, votes.row))
        winners = ranked[np.diff(votes.row[ranked], append=-1) != 0]
        suggested[rows][votes.row[winners]] = votes.col[winners]
    return suggested, disagreement
