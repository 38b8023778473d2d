"""How much each column of a table counts in the distances.

If all counted alike, each level of a category would be an island, and three random columns would cut the map into
dozens. So a column counts as far as it shows structure: it is related to another column, or its own values fall into
separate heaps. Columns that say the same share one weight.
"""

from collections.abc import Collection

import numpy as np

from ..._numeric.arrays import Doubles, Mask, Rows
from ..._numeric.encoding import sample_rows
from ..._numeric.work import Progress, Work
from ..features import Features

# Among more columns than this, none can cut the map, and comparing every pair would take seconds.
MOST_COLUMNS = 500
_COMPARED_CELLS, _FEWEST_ROWS, _MOST_ROWS = 200_000_000, 2_000, 20_000
_MOST_BINS = 8
# The variance of a category or a yes-or-no column, where a number has 1. Its distances are all or nothing.
_CATEGORY_VARIANCE = 0.75
# A number with up to this many values can cut a map into slices, as a category can.
FEW_VALUES = 12
# A link is 0 to 1, and equals the correlation for normal columns. From here on a column counts in full.
_FULL_LINK = 0.5
# A column is the twin of one that tells this much of what it holds.
_TWIN_SHARE, _TWIN_CORRELATION = 0.9, 0.998
# Beside columns with structure, the numbers without any get this share of their weight, together.
_UNRELATED_SHARE = 0.03


def column_weights(rows: Features, categories: Collection[int]) -> Work[Doubles]:
    """The variance that each column should have. The numbers are z-scores, and the categories are codes."""
    width = len(rows.names)
    is_category = np.isin(np.arange(width), list(categories))
    if not 1 < width <= MOST_COLUMNS:
        return np.where(is_category, _CATEGORY_VARIANCE, 1.0)
    size = int(np.clip(2 * _COMPARED_CELLS // width**2, _FEWEST_ROWS, _MOST_ROWS))
    columns = rows.dense_rows(sample_rows(rows.n_rows, size)).T
    distinct = np.array([len(np.unique(values)) for values in columns])
    codes = np.array([_binned(values, as_is) for values, as_is in zip(columns, is_category, strict=True)])
    information = yield from _mutual_information(codes)

    entropy = np.diag(information)
    beyond_chance = np.maximum(information - _chance(codes), 0)
    # Row i says which columns tell what column i holds.
    told_by = (information >= _TWIN_SHARE * entropy[:, None]) & (beyond_chance > 0.25 * information)
    is_smooth = ~is_category & (distinct > FEW_VALUES)
    # Bins hide most of what a smooth number holds, so only one in the same order is its twin.
    told_by[is_smooth] = _have_one_order(columns, is_smooth)[is_smooth]
    np.fill_diagonal(told_by, True)
    links = np.sqrt(1 - np.exp(-2 * np.where(told_by | told_by.T, 0, beyond_chance).max(axis=1)))
    # Even a little weight lets a column with few values cut the map, so a weak link gives it far less.
    structure = np.minimum(links / _FULL_LINK, 1) ** np.where(is_smooth, 2, 3)
    for place in np.flatnonzero(is_smooth & (structure < 1)):
        structure[place] = max(structure[place], _has_heaps(columns[place]))

    # The less structure the table shows at all, the more the other columns are all there is to map.
    fallback = max(1 - structure.sum() / 2, 0)
    unrelated = max(np.count_nonzero(is_smooth & (structure < 0.1)), 1)
    of_smooth = max(fallback, min(_UNRELATED_SHARE * structure.sum() / unrelated, 0.25))
    # This is well below the distance between neighbours, so it only orders rows that are otherwise alike.
    least = 0.1 / rows.n_rows
    of_others = least if is_smooth.any() else max(fallback, least)
    weights = np.maximum(structure, np.where(is_smooth, of_smooth, of_others)) / told_by.sum(axis=1)
    variances: Doubles = weights * np.where(is_category | (distinct <= 2), _CATEGORY_VARIANCE, 1.0)
    return variances


def _have_one_order(columns: Doubles, is_smooth: Mask) -> Mask:
    """Which pairs of smooth columns rank the rows alike or in reverse, as a length does in two units."""
    alike = np.zeros((len(columns), len(columns)), bool)
    if is_smooth.sum() > 1:
        ranks = [_ranks(values) for values in columns[is_smooth]]
        alike[np.ix_(is_smooth, is_smooth)] = np.abs(np.corrcoef(ranks)) > _TWIN_CORRELATION
    return alike


def _binned(values: Doubles, is_category: bool) -> Rows:
    """Codes from 0. A number is cut at its quantiles, into fewer bins where there are few rows."""
    bins = int(np.clip(np.sqrt(len(values) / 8), 3, _MOST_BINS))
    distinct, codes = np.unique(values, return_inverse=True)
    if is_category or len(distinct) <= bins:
        return codes
    return np.unique((_ranks(values) * bins).astype(np.intp), return_inverse=True)[1]


def _ranks(values: Doubles) -> Doubles:
    """From 0 to 1. Ties get the middle of their ranks, so that a column and its mirror image are cut alike."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks: Doubles = ((np.cumsum(counts) - counts / 2) / len(values))[codes]
    return ranks


def _mutual_information(codes: Rows) -> Work[Doubles]:
    """For each pair of the rows of `codes`, in nats. The diagonal holds the entropies."""
    (width, n), sizes = codes.shape, codes.max(axis=1) + 1
    joint = np.empty((width, width))
    for place in range(width):
        yield Progress("Weighing columns", place / width)
        starts = np.cumsum([0, *sizes[place:]]) * sizes[place]
        cells = codes[place:] * sizes[place] + codes[place] + starts[:-1, None]
        shares = np.bincount(cells.ravel(), minlength=starts[-1]) / n
        terms = -shares * np.log(np.where(shares > 0, shares, 1))
        joint[place, place:] = joint[place:, place] = np.add.reduceat(terms, starts[:-1])
    entropy = np.diag(joint)
    information: Doubles = entropy[:, None] + entropy - joint
    return information


def _chance(codes: Rows) -> Doubles:
    """The mutual information that unrelated columns seldom pass.

    Times 2n, it follows a chi-squared law. Where a table's cells hold few rows, its mean is up to a fifth higher.
    """
    free = codes.max(axis=1).astype(np.float64)
    degrees = np.outer(free, free)
    limits: Doubles = (1.2 * degrees + 4 * np.sqrt(2 * degrees) + 6) / (2 * codes.shape[1])
    return limits


def _has_heaps(values: Doubles) -> bool:
    """Whether a histogram of the values has a valley that chance would not make, with many rows on either side."""
    distinct, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    # One very common value, such as zero or a filled gap, is a category and not a heap.
    values = values[counts[codes] <= max(0.1 * len(values), 3)]
    # Rounded values are spread over their step, or the rounding would look like valleys.
    values = values + np.median(np.diff(distinct)) * np.random.default_rng(0).uniform(-0.5, 0.5, len(values))
    for bins in (8, 16, 32) if len(values) else ():
        heights = np.histogram(values, bins)[0]
        peaks = np.minimum(np.maximum.accumulate(heights), np.maximum.accumulate(heights[::-1])[::-1])
        smaller_side = np.minimum(np.cumsum(heights), np.cumsum(heights[::-1])[::-1])
        is_valley = (heights < 0.5 * peaks) & (peaks - heights > 4 * np.sqrt(peaks + heights))
        if (is_valley & (smaller_side >= 0.03 * len(codes))).any():
            return True
    return False
