"""Steps that give each column of a table its columns in the matrix."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._numeric.arrays import Doubles
from ..._numeric.encoding import canonical_csr, sample_rows
from ..._numeric.work import Progress, Work
from ..features import Features
from .scaling import FARTHEST
from .step import Step
from .weights import column_weights

_SET_BINS = 4


class _Expansion(Step):
    """Each input column becomes some adjacent columns of the output."""

    widths: list[int]

    @abstractmethod
    def _columns(self, place: int, values: Doubles) -> Doubles: ...

    def transform(self, block: Any) -> Any:
        values = np.asfortranarray(block.toarray() if hasattr(block, "toarray") else block, np.float64)
        return np.hstack([self._columns(place, column) for place, column in enumerate(values.T)])

    def input_shares(self, shares: Doubles) -> Doubles:
        totals: Doubles = np.add.reduceat(shares, np.cumsum([0, *self.widths[:-1]]))
        return totals


class Encoding(_Expansion):
    """Each number times its weight, and each category as a column for each level, which together have its weight."""

    def __init__(self, factors: Doubles, levels: Mapping[int, Doubles]) -> None:
        self._factors, self._levels = factors, levels
        self.widths = [levels[place].shape[1] if place in levels else 1 for place in range(len(factors))]
        self.width = sum(self.widths) if levels else None

    @staticmethod
    def fit(rows: Features, categories: Mapping[int, int], *, weigh: bool) -> Work["Encoding"]:
        """`categories` has the number of levels of each. Without `weigh`, each has the variance of one z-score."""
        weights = (yield from column_weights(rows, categories)) if weigh else np.ones(len(rows.names))
        counts = {place: np.zeros(count + 1) for place, count in categories.items()}
        for block in rows.blocks() if categories else ():
            yield Progress("Encoding categories", block.stop / rows.n_rows)
            values = rows.read(block, None)
            for place, count in counts.items():
                count += np.bincount(values[:, place].astype(np.intp) % len(count), minlength=len(count))
        return Encoding(np.sqrt(weights), {place: _one_hot(count / rows.n_rows) for place, count in counts.items()})

    def transform(self, block: Any) -> Any:
        if self._levels:
            return super().transform(block)
        if not hasattr(block, "toarray"):
            return block * self._factors
        rows = canonical_csr(block)
        rows.data *= self._factors[rows.indices]
        return rows

    def _columns(self, place: int, values: Doubles) -> Doubles:
        columns = self._levels[place][values.astype(np.intp)] if place in self._levels else values[:, None]
        scaled: Doubles = columns * self._factors[place]
        return scaled


def _one_hot(shares: Doubles) -> Doubles:
    """A row for each level, then one for `UNSEEN` and one for `GAP`. The last of `shares` is that of the gaps.

    A level that the data lacked is all zeros. A gap is a level of its own or, if the data had none, the average row.
    """
    has_gaps = shares[-1] > 0
    known = np.eye(len(shares) - 1, len(shares) - 1 + has_gaps)
    gap = np.eye(len(shares))[-1] if has_gaps else shares[:-1]
    variance = max(1 - float(shares @ shares), 2 / FARTHEST**2)
    rows: Doubles = np.vstack([known, np.zeros_like(gap), gap]) / np.sqrt(variance)
    return rows


@dataclass
class Indicators(_Expansion):
    """A table as yes-or-no columns, for the metrics of sets.

    A column of 0 and 1 is one such column, a category has one for each level, and any other number one for each
    quarter of its values.
    """

    widths: list[int]
    cuts: dict[int, Doubles]  # between the classes of each number

    @staticmethod
    def fit(rows: Features, categories: Mapping[int, int]) -> Work["Indicators"]:
        yield Progress("Encoding columns", 0.0)
        sample = rows.dense_rows(sample_rows(rows.n_rows, 20_000))
        step = Indicators([], {})
        for place, values in enumerate(sample.T):
            if place in categories:
                step.widths.append(categories[place])
                continue
            distinct = np.unique(values)
            is_flag = np.isin(distinct, (0, 1)).all()
            quartiles = np.quantile(values, np.arange(1, _SET_BINS) / _SET_BINS, method="lower")
            step.cuts[place] = (
                np.zeros(1) if is_flag else distinct[:-1] if len(distinct) <= _SET_BINS else np.unique(quartiles)
            )
            step.widths.append(1 if is_flag else len(step.cuts[place]) + 1)
        step.width = sum(step.widths)
        return step

    def _columns(self, place: int, values: Doubles) -> Doubles:
        cuts, width = self.cuts.get(place), self.widths[place]
        classes = values if cuts is None else np.searchsorted(cuts, values) - (len(cuts) + 1 - width)
        flags: Doubles = (classes[:, None] == np.arange(width)).astype(np.float64)
        return flags
