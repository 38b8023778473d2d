"""Which features set a selection apart from the rest."""

from collections.abc import Hashable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._numeric.arrays import Doubles, Rows
from .._table.features import Features
from .._table.table import Table
from .ranges import robust_range

# Past this many rows on a side, a sample of it picks the candidates. The standard error of an AUC is then about 0.004.
SAMPLE_ROWS = 10_000
SPARE_CANDIDATES = 10
HISTOGRAM_BINS = 24


class Difference(NamedTuple):
    feature: Hashable  # as `color` takes it
    title: str
    auc: float
    mean_selected: float
    mean_rest: float
    selected_histogram: Doubles
    rest_histogram: Doubles


class Values(NamedTuple):
    """One group's finite values in one column. The zeros of a sparse column are only counted."""

    ordered: NDArray[Any]
    zeros: int = 0

    @property
    def size(self) -> int:
        return len(self.ordered) + self.zeros

    @property
    def mean(self) -> float:
        return float(self.ordered.sum(dtype=np.float64)) / self.size

    def filled(self) -> Doubles:
        return np.concatenate([self.ordered, np.zeros(self.zeros)], dtype=np.float64)


def finite_values(column: NDArray[Any], zeros: int = 0) -> Values:
    # Sorting and searching are slow for half floats.
    values = column[np.isfinite(column)].astype(np.promote_types(column.dtype, np.float32), copy=False)
    values.sort()
    return Values(values, zeros)


def auc(selected: Values, rest: Values) -> float:
    """The chance that a selected value is above one of the rest, with a tie as a half. NaN if a group has no values."""
    if selected.size == 0 or rest.size == 0:
        return np.nan
    half_wins = _half_wins(selected.ordered, rest.ordered) + selected.zeros * rest.zeros
    if selected.zeros or rest.zeros:
        zero = np.zeros(1, rest.ordered.dtype)
        half_wins += selected.zeros * _half_wins(zero, rest.ordered) + rest.zeros * _half_wins(selected.ordered, zero)
    return half_wins / (2 * selected.size * rest.size)


def _half_wins(ours: NDArray[Any], theirs: NDArray[Any]) -> int:
    """Over all pairs of two sorted arrays: 2 where ours is greater, 1 for a tie."""
    if len(ours) > len(theirs):
        return 2 * len(ours) * len(theirs) - _half_wins(theirs, ours)
    return int(theirs.searchsorted(ours, "left").sum() + theirs.searchsorted(ours, "right").sum())


def histograms(selected: Doubles, rest: Doubles) -> tuple[Doubles, Doubles]:
    """Both groups on the same bins, each summing to 1. A small selection is no outlier to be cut off."""
    thinned = [group[:: 1 + len(group) // SAMPLE_ROWS] for group in (selected, rest)]
    ranges = [robust_range(group) if np.ptp(group) else (group[0], group[0]) for group in thinned]
    low, high = np.min(ranges), np.max(ranges)

    def shares(group: Doubles) -> Doubles:
        bins = np.interp(group, (low, high), (0, HISTOGRAM_BINS)).astype(np.intp).clip(max=HISTOGRAM_BINS - 1)
        return np.bincount(bins, minlength=HISTOGRAM_BINS) / len(group)

    return shares(selected), shares(rest)


def explain_selection(table: Table, selected: Rows, rest: Rows, top: int) -> list[Difference]:
    """The strongest differences first. The figures are over all rows, in the user's units, with gaps left out."""
    if not table.measures:
        raise ValueError("Precomputed distances have no features to explain a selection. Pass numeric metadata=.")
    features = table.measures[0]
    candidates = np.arange(len(features.names))
    if len(candidates) > top + SPARE_CANDIDATES:
        aucs = np.array([auc(*pair) for pair in _columns(features, _sample(selected), _sample(rest), candidates)])
        candidates = np.sort(_strongest(aucs)[: top + SPARE_CANDIDATES])

    differences = []
    for place, (ours, theirs) in zip(candidates.tolist(), _columns(features, selected, rest, candidates), strict=True):
        if ours.size and theirs.size:
            shapes = histograms(ours.filled(), theirs.filled())
            name, title = features.names[place], features.title(place)
            differences.append(Difference(name, title, auc(ours, theirs), ours.mean, theirs.mean, *shapes))
    return [differences[place] for place in _strongest(np.array([each.auc for each in differences]))[:top]]


def _strongest(aucs: Doubles) -> Rows:
    # Rounded, so that 0.1 and 0.9 tie and keep their columns' order.
    return np.argsort(-np.abs(aucs - 0.5).round(12), kind="stable")


def _sample(rows: Rows) -> Rows:
    return rows if len(rows) <= SAMPLE_ROWS else np.sort(np.random.default_rng(0).choice(rows, SAMPLE_ROWS, False))


def _columns(features: Features, selected: Rows, rest: Rows, places: Rows) -> Iterator[tuple[Values, Values]]:
    split = len(selected)
    for _, block in features.column_blocks(np.concatenate([selected, rest]), places):
        yield from zip(_values(block[:split]), _values(block[split:]), strict=True)


def _values(block: Any) -> Iterator[Values]:
    if isinstance(block, np.ndarray):
        return map(finite_values, np.ascontiguousarray(block.T))
    columns = block.tocsc(copy=True)
    columns.sum_duplicates()
    spans = pairwise(columns.indptr.tolist())
    return (finite_values(columns.data[start:stop], columns.shape[0] - (stop - start)) for start, stop in spans)
