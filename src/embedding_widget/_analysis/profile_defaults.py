"""Choose what a profile shows unasked: the columns that differ most between the groups, or each group's markers.

The choice is made on a sample, so that it can follow a slider. The figures that are then shown cover all rows.
"""

from collections import Counter
from collections.abc import Collection, Hashable, Iterator
from typing import NamedTuple

import numpy as np

from .._data.columns.kinds import Kind
from .._data.columns.labels import twins_of
from .._data.columns.levels import levels_of
from .._data.features import Features
from .._data.table import Table
from .._numeric.arrays import Doubles, Rows
from .._numeric.work import finish
from .clusters.markers import MarkerGenes
from .explain.descriptive_columns import descriptive_columns
from .explain.shares import fair_sample
from .profile_columns import Grouping, is_mostly_lowest

MOST_COLUMNS = 12
_USUAL_LEVELS = 3
_SAMPLED_CELLS, _FEWEST_SAMPLED, _MOST_SAMPLED = 1_000_000, 1_000, 10_000
_TWINS_FROM = 0.98  # Two columns with this correlation say the same.
_USUAL_MARKERS, _MOST_MARKERS = 3, 60


class _Candidate(NamedTuple):
    name: Hashable
    explained: float
    values: Doubles  # These are the sampled rows' ranks, or whether they have a level.


def telling_columns(table: Table, rows: Rows, groups: Grouping, leave_out: Collection[Hashable]) -> dict[Hashable, int]:
    """Return the columns that differ most, each with the number of its levels that are worth showing."""
    descriptive, frame = descriptive_columns(table), table.frame
    numeric = sorted({*descriptive.measurements, *(at for at, kind in enumerate(frame.kinds) if kind is Kind.DATE)})
    left_out = {place for name in leave_out if (place := table.lookup.find(name)) is not None}
    left_out |= {at for place in left_out for at in twins_of(frame, place, [*numeric, *descriptive.categories])}
    categories = [frame.names[at] for at in descriptive.categories if at not in numeric and at not in left_out]
    numeric = [at for at in numeric if at not in left_out]
    sources = [each for each in (descriptive.numbers(numeric), descriptive.array_columns) if each and each.names]
    if not (sources or categories or descriptive.texts):  # The parts of a vector are then all that there is.
        sources = list(table.measures[:1])
    width = max(1, len(categories) + sum(len(each.names) for each in sources))
    sampled, _ = fair_sample(groups.codes, int(np.clip(_SAMPLED_CELLS // width, _FEWEST_SAMPLED, _MOST_SAMPLED)))
    rows, groups = rows[sampled], Grouping(groups.codes[sampled], groups.count)
    candidates = [each for features in sources for each in _numbers(features, rows, groups)]
    for column in table.columns(categories, rows):
        levels = levels_of(column.values)
        counts = groups.tally(levels.codes, len(levels.names))
        explained = groups.explained(counts, counts.sum(axis=0))
        for level in np.argsort(-explained, kind="stable")[:MOST_COLUMNS]:
            candidates.append(_Candidate(column.name, explained[level], (levels.codes == level).astype(np.float64)))
    return _best(candidates, groups)


def _numbers(features: Features, rows: Rows, groups: Grouping) -> Iterator[_Candidate]:
    from scipy import sparse, stats

    members = sparse.csr_array((np.ones(len(rows)), (groups.codes, np.arange(len(rows)))), (groups.count, len(rows)))
    for places, block in features.column_blocks(rows, _widest(features, rows)):
        values = np.asarray(block.toarray() if features.is_sparse else block, np.float64)
        gaps = ~np.isfinite(values)
        # A gap is ranked last, and then moved to the middle, where it says nothing.
        ranks = np.where(
            gaps, 0, stats.rankdata(np.where(gaps, np.inf, values), axis=0) - ((~gaps).sum(axis=0) + 1) / 2
        )
        explained = groups.explained(members @ ranks, np.square(ranks).sum(axis=0))
        for at in np.argsort(-explained, kind="stable")[: 4 * MOST_COLUMNS]:
            medians = groups.medians(values[:, at])
            if len(set(medians[~np.isnan(medians)])) > 1 or is_mostly_lowest(values[:, at]) or groups.count == 1:
                yield _Candidate(features.names[places[at]], explained[at], ranks[:, at].copy())


def _widest(features: Features, rows: Rows) -> Rows:
    """Return the columns to look at. Of a sparse matrix, those are the ones that the most rows have."""
    if not features.is_sparse:
        return np.arange(len(features.names))
    used, counts = np.unique(features.read(rows, None).tocsr().indices, return_counts=True)
    return np.sort(used[np.argsort(-counts, kind="stable")[: _SAMPLED_CELLS // _FEWEST_SAMPLED]]).astype(np.intp)


def _best(candidates: list[_Candidate], groups: Grouping) -> dict[Hashable, int]:
    # By chance alone, the share that is explained, times the number of rows, follows a chi-squared law.
    chance = (groups.count + 3 + 4 * np.sqrt(2 * (groups.count - 1))) / max(1, len(groups.codes))
    candidates = [each for each in candidates if each.explained > chance] or candidates
    most_levels = max(_USUAL_LEVELS, MOST_COLUMNS // max(1, len({each.name for each in candidates})))
    chosen: Counter[Hashable] = Counter()
    directions: list[Doubles] = []
    for name, _, values in sorted(candidates, key=lambda each: -round(each.explained, 9)):
        if len(directions) == MOST_COLUMNS:
            break
        direction = (values - values.mean()) / (values.std() * np.sqrt(len(values)) or 1.0)
        is_new = all(abs(direction @ other) < _TWINS_FROM for other in directions)
        if is_new and chosen[name] < most_levels:
            chosen[name] += 1
            directions.append(direction)
    return chosen


def marker_genes(genes: Features, rows: Rows, groups: Grouping) -> list[Hashable]:
    """Return a few genes for each group in turn. They are chosen as for names, so a cluster's name leads its genes."""
    if groups.count == 1:
        return []
    each = int(np.clip(_MOST_MARKERS // groups.count, 1, _USUAL_MARKERS))
    chosen: list[int] = []
    for places, _ in finish(MarkerGenes.of(genes, rows)).ranked(groups.codes, groups.count):
        chosen += [place for place in places.tolist() if place not in chosen][:each]
    return [genes.names[place] for place in chosen]
