"""Describe a table's clusters by a few conditions, such as "sex = female" and "high fare", that pick out their rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..._data.features import Features
from ..._data.table import Table
from ..._data.words import title_of
from ..._numeric.arrays import Doubles, Mask, Rows
from ..._numeric.encoding import sample_rows
from ..._numeric.work import Progress, Work
from ..explain.descriptive_columns import descriptive_columns
from ..explain.shares import shares_each

_SAMPLED_CELLS = 2_000_000
_FEWEST_SAMPLED, _MOST_SAMPLED = 2_000, 20_000
# "High" is above one of these quantiles, and "low" below its mirror image.
_HIGH_FROM = (0.5, 0.65, 0.8)
_VERY_HIGH_FROM = (0.9, 0.97)
_MEDIUM_BETWEEN = (0.3, 0.7)
# A condition must hold for this share of a cluster's rows, and for that much less of the others.
_LEAST_SHARE, _LEAST_LEAD = 0.75, 0.2
_CANDIDATES = 100
_TERMS = 4
_LEAST_GAIN = 0.03  # A further condition must raise the F-score this much.


class _Condition(NamedTuple):
    column: str
    text: str
    holds: Mask  # It has a flag for each sampled row.


@dataclass(frozen=True)
class Conditions:
    sampled: Rows
    columns: list[str]
    texts: list[str]
    holds: Any  # This is a CSC array of sampled rows by conditions.

    @staticmethod
    def of_numbers(numbers: Features, rows: Rows) -> Work["Conditions"]:
        sampled = _sampled(rows, len(numbers.names))
        return (yield from Conditions._gather(sampled, _extremes(numbers, rows[sampled])))

    @staticmethod
    def of_columns(table: Table, numeric: list[int], categories: list[int], rows: Rows) -> Work["Conditions"]:
        descriptive, sampled = descriptive_columns(table), _sampled(rows, len({*numeric, *categories}))

        def every() -> Iterator[_Condition]:
            for place in categories:
                title, (levels, holds) = title_of(table.frame.names[place]), descriptive.levels(place)
                holds = holds[rows[sampled]].tocsc()
                for level in np.argsort(-np.diff(holds.indptr), kind="stable")[:_CANDIDATES]:
                    yield _Condition(title, _level_text(title, levels[level]), holds[:, [level]].toarray().ravel())
            # A column with two values is described by its levels already, and needs no "high" or "low".
            graded = [place for place in numeric if place not in categories or len(descriptive.levels(place)[0]) > 2]
            yield from _extremes(descriptive.numbers(graded), rows[sampled])

        return (yield from Conditions._gather(sampled, every()))

    @staticmethod
    def _gather(sampled: Rows, conditions: Iterator[_Condition]) -> Work["Conditions"]:
        from scipy import sparse

        columns: list[str] = []
        texts, rows = [], [np.empty(0, np.int32)]
        for condition in conditions:
            if condition.column not in columns[-1:]:
                yield Progress("Naming clusters", 0.0)
            columns.append(condition.column)
            texts.append(condition.text)
            rows.append(np.flatnonzero(condition.holds).astype(np.int32))
        bounds = np.cumsum([len(each) for each in rows])
        cells = np.ones(bounds[-1], np.bool_), np.concatenate(rows), bounds
        return Conditions(sampled, columns, texts, sparse.csc_array(cells, (len(sampled), len(texts))))

    def terms(self, codes: Rows, count: int) -> Iterator[tuple[list[str], list[str]]]:
        codes = codes[self.sampled]
        for cluster, (ours, theirs) in enumerate(shares_each(self.holds, codes, count)):
            fitting = np.flatnonzero((ours >= _LEAST_SHARE) & (ours - theirs >= _LEAST_LEAD))
            candidates = np.sort(fitting[np.argsort((theirs - ours)[fitting], kind="stable")[:_CANDIDATES]])
            yield self._greedy_rule(codes == cluster, candidates)

    def _greedy_rule(self, inside: Mask, candidates: Rows) -> tuple[list[str], list[str]]:
        """Each condition is the one that best narrows down those before it, so none says the same as another."""
        holds, columns = self.holds[:, candidates], np.array([self.columns[each] for each in candidates], object)
        matched, usable, reached = np.ones(len(inside), np.bool_), np.ones(len(candidates), np.bool_), 0.0
        best: list[str] = []
        spare: list[str] = []
        while usable.any() and len(best) + len(spare) < _TERMS:
            hits, matches = (rows.astype(np.float64) @ holds for rows in (matched & inside, matched))
            scores = np.where(usable, 2 * hits / (matches + inside.sum()), -1)
            pick = int(np.argmax(scores))
            helps = not best or (not spare and scores[pick] >= reached + _LEAST_GAIN)
            (best if helps else spare).append(self.texts[candidates[pick]])
            matched &= holds[:, [pick]].toarray().ravel()
            usable &= columns != columns[pick]
            reached = scores[pick]
        return best, spare


def _sampled(rows: Rows, width: int) -> Rows:
    return sample_rows(len(rows), int(np.clip(_SAMPLED_CELLS // width, _FEWEST_SAMPLED, _MOST_SAMPLED)))


def _level_text(title: str, level: object) -> str:
    if isinstance(level, bool | np.bool_):
        return title if level else f"not {title}"
    return f"{title} = {f'{level:g}' if isinstance(level, float) else level}"


def _extremes(numbers: Features, rows: Rows) -> Iterator[_Condition]:
    for places, block in numbers.column_blocks(rows, np.arange(len(numbers.names))):
        columns: Doubles = np.asarray(block.toarray() if numbers.is_sparse else block, np.float64).T
        for place, values in zip(places.tolist(), columns, strict=True):
            if not np.isfinite(values).any():
                continue
            title = numbers.title(place)
            words = ("late", "early") if numbers.names[place] in numbers.dates else ("high", "low")
            for word, signed in zip(words, (values, -values), strict=True):
                usual, far = (_cuts(signed, quantiles) for quantiles in (_HIGH_FROM, _VERY_HIGH_FROM))
                for cut in np.union1d(usual, far):
                    yield _Condition(title, f"{'' if cut in usual else 'very '}{word} {title}", signed > cut)
            low, high = _cuts(values, _MEDIUM_BETWEEN)
            if np.nanmin(values) < low and high < np.nanmax(values):
                yield _Condition(title, f"medium {title}", (low <= values) & (values <= high))


def _cuts(values: Doubles, quantiles: tuple[float, ...]) -> Doubles:
    return np.quantile(values[np.isfinite(values)], quantiles, method="lower")
