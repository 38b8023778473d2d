"""Measure how some rows differ from others, and find the numeric columns that differ most."""

from collections.abc import Hashable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._data.features import ALL, Features, Take
from ..._numeric.arrays import Doubles, Rows
from ..ranges import robust_range

# Past this many rows on a side, a sample of it picks the candidates. The standard error of an AUC is then about 0.004.
SAMPLE_ROWS = 10_000
SPARE_CANDIDATES = 10
HISTOGRAM_BINS = 24


class Difference(NamedTuple):
    """For a level or a word, the means are the shares of rows that hold it, and `auc` is that of holding it."""

    feature: Hashable  # This is the name that `color` takes.
    title: str
    auc: float
    mean_selected: float
    mean_rest: float
    selected_histogram: Doubles | None = None  # Only the numbers of a single selection have histograms.
    rest_histogram: Doubles | None = None
    kind: str = "features"
    value: Any = None  # This is the level or the word.
    expressed: tuple[float, float] | None = None  # An unscaled gene has each side's share above zero.

    @property
    def log2_fold_change(self) -> float:
        """Compare the means of logged expression, each taken back to its own scale, as scanpy does."""
        if self.expressed is None:
            return np.nan
        with np.errstate(over="ignore", invalid="ignore"):
            return float(np.log2((np.expm1(self.mean_selected) + 1e-9) / (np.expm1(self.mean_rest) + 1e-9)))


class Values(NamedTuple):
    """These are one group's finite values in one column. The zeros of a sparse column are only counted."""

    ordered: NDArray[Any]
    zeros: int = 0

    @property
    def size(self) -> int:
        return len(self.ordered) + self.zeros

    @property
    def mean(self) -> float:
        return float(self.ordered.sum(dtype=np.float64)) / self.size

    @property
    def share_above_zero(self) -> float:
        return np.count_nonzero(self.ordered > 0) / self.size

    def filled(self) -> Doubles:
        return np.concatenate([self.ordered, np.zeros(self.zeros)], dtype=np.float64)


def finite_values(column: NDArray[Any], zeros: int = 0) -> Values:
    # Sorting and searching are slow for half floats.
    values = column[np.isfinite(column)].astype(np.promote_types(column.dtype, np.float32), copy=False)
    values.sort()
    return Values(values, zeros)


def auc(selected: Values, rest: Values) -> float:
    """Return the chance that a selected value is above one of the rest, with a tie as a half, or NaN for no values."""
    if selected.size == 0 or rest.size == 0:
        return np.nan
    half_wins = _half_wins(selected.ordered, rest.ordered) + selected.zeros * rest.zeros
    if selected.zeros or rest.zeros:
        zero = np.zeros(1, rest.ordered.dtype)
        half_wins += selected.zeros * _half_wins(zero, rest.ordered) + rest.zeros * _half_wins(selected.ordered, zero)
    return half_wins / (2 * selected.size * rest.size)


def _half_wins(ours: NDArray[Any], theirs: NDArray[Any]) -> int:
    """Sum over all pairs of two sorted arrays: 2 where ours is greater, and 1 for a tie."""
    if len(ours) > len(theirs):
        return 2 * len(ours) * len(theirs) - _half_wins(theirs, ours)
    return int(theirs.searchsorted(ours, "left").sum() + theirs.searchsorted(ours, "right").sum())


def histograms(selected: Doubles, rest: Doubles) -> tuple[Doubles, Doubles]:
    """Put both groups on the same bins, each summing to 1. A small selection is no outlier to be cut off."""
    thinned = [group[:: 1 + len(group) // SAMPLE_ROWS] for group in (selected, rest)]
    ranges = [ends for group in thinned if (ends := robust_range(group))]
    low, high = np.min(ranges), np.max(ranges)

    def shares(group: Doubles) -> Doubles:
        bins = np.interp(group, (low, high), (0, HISTOGRAM_BINS)).astype(np.intp).clip(max=HISTOGRAM_BINS - 1)
        return np.bincount(bins, minlength=HISTOGRAM_BINS) / len(group)

    return shares(selected), shares(rest)


def number_differences(
    features: Features, selected: Rows, rest: Rows, top: int, both_sides: bool = False
) -> list[Difference]:
    """Return the `leading` differences, and of genes the raised ones first. The figures cover all rows but gaps."""
    candidates, are_genes = np.arange(len(features.names)), features.are_genes
    if len(candidates) > top + SPARE_CANDIDATES:
        aucs = np.array([auc(*pair) for pair in _columns(features, _sample(selected), _sample(rest), candidates)])
        candidates = np.sort(leading(aucs, top + SPARE_CANDIDATES, are_genes, both_sides))

    found = []
    for place, (ours, theirs) in zip(candidates.tolist(), _columns(features, selected, rest, candidates), strict=True):
        if ours.size and theirs.size:
            name, title = features.names[place], features.title(place)
            shapes = histograms(ours.filled(), theirs.filled())
            difference = Difference(name, title, auc(ours, theirs), ours.mean, theirs.mean, *shapes)
            # In scaled genes, zero is the mean and not the lack of expression.
            if are_genes and all(side.ordered.min(initial=0) >= 0 for side in (ours, theirs)):
                difference = difference._replace(expressed=(ours.share_above_zero, theirs.share_above_zero))
            found.append(difference)
    return [found[place] for place in leading(np.array([each.auc for each in found]), top, are_genes, both_sides)]


def number_differences_each(features: Features, rows: Rows, codes: Rows, top: int) -> list[list[Difference]]:
    """Compare each code with all other rows, as `number_differences` would, but with one sort of each column."""
    count, width = int(codes.max(initial=-1)) + 1, len(features.names)
    groups = np.where(codes < 0, count, codes)
    sizes = np.bincount(groups, minlength=count + 1)
    figures = np.empty((width, 5, count))
    for places, block in features.column_blocks(rows, np.arange(width)):
        for place, (stored, values) in zip(places, _stored_columns(block), strict=True):
            figures[place] = _each_against_rest(values, groups[stored], sizes)[:, :count]

    def difference(place: int, code: int) -> Difference:
        area, ours, theirs, *above = figures[place, :, code].tolist()
        expressed = (above[0], above[1]) if features.are_genes and not np.isnan(above[0]) else None
        return Difference(features.names[place], features.title(place), area, ours, theirs, expressed=expressed)

    return [
        [
            difference(place, code)
            for place in strongest(aucs, features.are_genes)[:top].tolist()
            if not np.isnan(aucs[place])
        ]
        for code, aucs in enumerate(figures[:, 0].T)
    ]


def _each_against_rest(values: NDArray[Any], groups: Rows, sizes: Rows) -> Doubles:
    """Return each group's AUC, both means and both shares above zero. Rows that `values` lacks hold zeros."""
    zeros = sizes - np.bincount(groups, minlength=len(sizes))
    finite = np.isfinite(values)
    values, groups = values[finite].astype(np.float64), groups[finite]
    # The unstored zeros are one more entry, which counts as many.
    _, tie_of, ties = np.unique(np.append(values, 0), return_inverse=True, return_counts=True)
    ties[tie_of[-1]] += zeros.sum() - 1
    ranks = (np.cumsum(ties) - ties / 2)[tie_of]

    def summed(terms: Doubles | None) -> Doubles:
        return np.bincount(groups, terms, len(sizes)).astype(np.float64)

    ours = summed(None) + zeros
    theirs = ours.sum() - ours
    wins = summed(ranks[:-1]) + zeros * ranks[-1] - ours**2 / 2
    sums, above = summed(values), summed(np.sign(values) if values.min(initial=0) >= 0 else values * np.nan)
    ours, theirs = (np.where(side > 0, side, np.nan) for side in (ours, theirs))
    means, shares = ((each / ours, (each.sum() - each) / theirs) for each in (sums, above))
    return np.array([wins / (ours * theirs), *means, *shares])


def strongest(aucs: Doubles, raised_first: bool = False) -> Rows:
    """Return the order of the AUCs by their distance from one half, with NaN last."""
    # They are rounded, so that 0.1 and 0.9 tie and keep their columns' order.
    leads = (aucs - 0.5).round(12)
    return np.argsort(-(np.abs(leads) + (raised_first & (leads > 0))), kind="stable")


def leading(aucs: Doubles, top: int, raised_first: bool, both_sides: bool) -> Rows:
    """Return the `top` strongest, or with `both_sides` that many of the raised and that many of the lowered."""
    order = strongest(aucs, raised_first and not both_sides)
    if not both_sides:
        return order[:top]
    is_raised = aucs[order] > 0.5
    return order[np.where(is_raised, np.cumsum(is_raised), np.cumsum(~is_raised)) <= top]


def _sample(rows: Rows) -> Rows:
    return rows if len(rows) <= SAMPLE_ROWS else np.sort(np.random.default_rng(0).choice(rows, SAMPLE_ROWS, False))


def _columns(features: Features, selected: Rows, rest: Rows, places: Rows) -> Iterator[tuple[Values, Values]]:
    split = len(selected)
    for _, block in features.column_blocks(np.concatenate([selected, rest]), places):
        yield from zip(_values(block[:split]), _values(block[split:]), strict=True)


def _values(block: Any) -> Iterator[Values]:
    return (finite_values(values, block.shape[0] - len(values)) for _, values in _stored_columns(block))


def _stored_columns(block: Any) -> Iterator[tuple[Take, NDArray[Any]]]:
    """Yield each column's stored rows and their values."""
    if isinstance(block, np.ndarray):
        return ((ALL, column) for column in np.ascontiguousarray(block.T))
    columns = block.tocsc(copy=True)
    columns.sum_duplicates()
    spans = pairwise(columns.indptr.tolist())
    return ((columns.indices[start:stop], columns.data[start:stop]) for start, stop in spans)
