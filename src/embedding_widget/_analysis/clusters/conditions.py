"""Describe a table's clusters by a few conditions that pick out their rows, such as "age 32–74, fare under 15"."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..._data.columns.kinds import TIMES, Kind
from ..._data.features import Features
from ..._data.table import Table
from ..._data.words import title_of
from ..._numeric.arrays import Doubles, Mask, Rows
from ..._numeric.encoding import sample_rows
from ..._numeric.work import Progress, Work
from ..explain.descriptive_columns import descriptive_columns
from .binned import Levels, Offer, Ranges, unit_of
from .centres import members_of

_SAMPLED_CELLS = 2_000_000
_FEWEST_SAMPLED, _MOST_SAMPLED = 2_000, 20_000
# A condition must hold for this share of a cluster's rows, and for that much less of the others.
_LEAST_SHARE, _LEAST_LEAD = 0.8, 0.15
_LEAST_SHARE_OF_ALL = 0.6  # All conditions of a name hold at once for this share.
_COLUMNS_TRIED = 16
_TERMS = 4
_LEAST_GAIN = 0.03  # A further condition must raise the F-score this much.

_Column = Levels | Ranges


@dataclass(frozen=True, eq=False)
class Conditions:
    sampled: Rows
    columns: list[_Column]
    bins: Rows  # Each sampled row has one in each column. They are numbered on through all columns.
    starts: Rows  # Each column's bins begin here.
    totals: Rows  # Each bin holds this many sampled rows.
    least_score: float = 0.0  # A cluster is not described at all by conditions with a lower F-score.

    @staticmethod
    def of_numbers(numbers: Features, rows: Rows) -> Work["Conditions"]:
        sampled = _sampled(rows, len(numbers.names))
        values = numbers.dense_rows(rows[sampled]).T
        return (yield from _gather(sampled, (Ranges.of(numbers.title(at), each) for at, each in enumerate(values))))

    @staticmethod
    def of_columns(table: Table, places: list[int], rows: Rows) -> Work["Conditions"]:
        descriptive, frame, sampled = descriptive_columns(table), table.frame, _sampled(rows, len(places))
        rows = rows[sampled]

        def column(place: int) -> _Column:
            title, kind = title_of(frame.names[place]), frame.kinds[place]
            if kind is Kind.BOOL or place not in descriptive.measurements:
                levels, holds = descriptive.levels(place)
                return Levels.of(title, levels, holds[rows])
            if kind in TIMES:
                return Ranges.of_times(title, frame.series(place, rows), are_dates=kind is Kind.DATE)
            unit = unit_of(frame.stored(place, rows)) if frame.typed(place).spelling else None
            return Ranges.of(title, descriptive.numbers([place]).column(0, rows), unit)

        return (yield from _gather(sampled, map(column, places)))

    def terms(self, codes: Rows, count: int) -> Iterator[tuple[list[str], list[str]]]:
        codes = codes[self.sampled]
        for cluster, rows in enumerate(members_of(codes, count)):
            yield self._rule(codes == cluster, self._offers(rows)) if 0 < len(rows) < len(codes) else ([], [])

    def _offers(self, rows: Rows) -> dict[int, Offer]:
        """Return the conditions that are true of these rows and tell them from the others, by column."""
        counts = np.bincount(self.bins[rows].ravel(), minlength=len(self.totals))
        ours, theirs = counts / len(rows), (self.totals - counts) / (len(self.sampled) - len(rows))
        # No condition on a column leads by more than this, less what chance adds in each bin.
        errors = np.sqrt(self.totals / len(self.sampled) / len(rows))
        leads = np.add.reduceat(np.maximum(ours - theirs - errors / 2, 0), self.starts[:-1])
        offers = {}
        for at in np.sort(np.argsort(-leads, kind="stable")[:_COLUMNS_TRIED]).tolist():
            span = self._span(at)
            bins, costs = self.columns[at].offer(ours[span])
            inside, outside = bins @ ours[span], bins @ theirs[span]
            if (fit := (inside >= _LEAST_SHARE - 1e-9) & (inside - outside >= _LEAST_LEAD)).any():
                offers[at] = Offer(bins[fit], costs[fit])
        return offers

    def _rule(self, inside: Mask, offers: dict[int, Offer]) -> tuple[list[str], list[str]]:
        """Each condition is the one that best narrows down those before it, so none says the same as another."""
        chosen: dict[int, Mask] = {}
        reached, needed = 0.0, 0
        while len(chosen) < _TERMS:
            score, at, bins = self._best(inside, chosen, {at: offers[at] for at in offers if at not in chosen})
            if score <= max(reached - _LEAST_GAIN, 0):
                break
            chosen[at] = bins
            if needed == len(chosen) - 1 and (not needed or score >= reached + _LEAST_GAIN):
                needed += 1
                # An earlier condition had to do all the work, and may now take in more of the cluster.
                for earlier in list(chosen)[:-1]:
                    others = {at: bins for at, bins in chosen.items() if at != earlier}
                    score, _, chosen[earlier] = self._best(inside, others, {earlier: offers[earlier]})
            reached = score
        texts = [self.columns[at].text(bins) for at, bins in chosen.items() if reached >= self.least_score]
        return texts[:needed], texts[needed:]

    def _best(self, inside: Mask, chosen: dict[int, Mask], offers: dict[int, Offer]) -> tuple[float, int, Mask]:
        """Return the F-score, the column and the bins of the best condition to add to those that are chosen."""
        matched = np.arange(len(inside))
        for at, bins in chosen.items():
            matched = matched[bins[self.columns[at].bin_of_row[matched]]]
        best, size, is_hit = (0.0, -1, inside), np.count_nonzero(inside), inside[matched]
        for at, (bins, costs) in offers.items():
            column = self.columns[at]
            counts = np.bincount(2 * column.bin_of_row[matched] + is_hit, minlength=2 * column.width)
            misses, hits = (bins @ counts.reshape(-1, 2).astype(np.float64)).T
            scores: Doubles = 2 * hits / (hits + misses + size) * (1 - costs) * (hits >= _LEAST_SHARE_OF_ALL * size)
            if scores[pick := scores.argmax()] > best[0]:
                best = float(scores[pick]), at, bins[pick]
        return best

    def _span(self, column: int) -> slice:
        return slice(*self.starts[column : column + 2])


def _gather(sampled: Rows, columns: Iterator[_Column]) -> Work[Conditions]:
    gathered = []
    for column in columns:
        yield Progress("Naming clusters", 0.0)
        gathered.append(column)
    starts = np.cumsum([0, *(column.width for column in gathered)])
    bins = np.column_stack([column.bin_of_row for column in gathered]) + starts[:-1]
    return Conditions(sampled, gathered, bins, starts, np.bincount(bins.ravel(), minlength=starts[-1]))


def _sampled(rows: Rows, width: int) -> Rows:
    return sample_rows(len(rows), int(np.clip(_SAMPLED_CELLS // width, _FEWEST_SAMPLED, _MOST_SAMPLED)))
