"""Rank the columns, levels and words that separate a selection, or each class, from the other rows."""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, takewhile
from typing import Any

import numpy as np

from ..._data.columns.kinds import Kind
from ..._data.features import Features
from ..._data.table import Table
from ..._data.words import listed, quoted, title_of
from ..._numeric.arrays import Doubles, Rows
from ..._numeric.work import finish
from ...errors import UserError
from .descriptive_columns import descriptive_columns
from .differences import Difference, leading, number_differences, number_differences_each, strongest
from .shares import fair_sample, shares_each

KINDS = ("features", "categories", "words")
# A column with too many texts is sampled anew for each explanation, so the sample is this many times below the limit.
_SAMPLED_PART = 8
# Among other kinds, a level or a word is left out unless its shares differ by this much. That is twice the distance
# of its AUC from 0.5, so it also says which numbers are too weak for the panel.
_LEAST_LEAD = 0.1
# The first few differences include the best of each kind, and in a comparison the best few of each side.
_FIRST_FEW, _OF_EACH_SIDE = 8, 3
_NOTHING = {
    "categories": "There is no column of categories to explain a selection.",
    "words": "There is no column of texts, with several words each, to explain a selection.",
}


def explain(
    table: Table, selected: Rows, rest: Rows, top: int, kind: str | None = None, *, versus: bool = False
) -> list[Difference]:
    """Return the strongest differences first: of one `kind`, or else of whatever describes the rows to a person.

    Of genes, levels and words, those that the selection has more of lead. With `versus`, the other rows are of as much
    interest, and so is what they have more of. A smaller `top` gives the start of the same list.
    """

    def numbers(features: Features, count: int) -> list[list[Difference]]:
        return [number_differences(features, selected, rest, count, versus)]

    rows, codes = np.concatenate([selected, rest]), np.repeat([0, -1], [len(selected), len(rest)])
    return _Question(table, rows, codes, numbers, versus).answer(top, kind)[0]


def explain_each(
    table: Table, rows: Rows, codes: Rows, top: int, kind: str | None = None, leave_out: Collection[Hashable] = ()
) -> list[list[Difference]]:
    """Explain each code from 0 against all other `rows`, without histograms. Rows coded -1 count as the rest.

    `leave_out` names the column that the codes came from, whose levels would only explain themselves.
    """

    def numbers(features: Features, count: int) -> list[list[Difference]]:
        return number_differences_each(features, rows, codes, count)

    return _Question(table, rows, codes, numbers, leave_out=leave_out).answer(top, kind)


def explain_for_panel(table: Table, selected: Rows, rest: Rows, top: int, *, versus: bool = False) -> list[Difference]:
    """Return what `explain` does, up to where the differences become too slight to draw."""
    return list(takewhile(_is_clear, explain(table, selected, rest, top, versus=versus)))


@dataclass(frozen=True)
class _Question:
    """How does each code from 0 differ from the other rows? Every method gives a list for each code."""

    table: Table
    rows: Rows
    codes: Rows
    numbers: Callable[[Features, int], list[list[Difference]]]
    both_sides: bool = False
    leave_out: Collection[Hashable] = ()

    def answer(self, top: int, kind: str | None) -> list[list[Difference]]:
        table, count = self.table, max(top, _FIRST_FEW)
        table.check_unchanged()
        if kind is None and table.genes is None:
            found = self._of_every_kind(count)
        elif kind in (None, "features"):
            found = self.numbers(_features(table), count)
        else:
            found = self._shares(_columns(table, kind, self.leave_out), count, kind)
        is_ordered = not self.both_sides and (kind is not None or table.genes is not None)
        return [(each if is_ordered else _ordered(each, self.both_sides))[:top] for each in found]

    def _of_every_kind(self, count: int) -> list[list[Difference]]:
        """The parts of a vector come in only where there is nothing else to say."""
        table, descriptive = self.table, descriptive_columns(self.table)
        names, kinds = table.frame.names, table.frame.kinds

        def wanted(places: Iterable[int]) -> list[int]:
            return [place for place in places if names[place] not in self.leave_out]

        # Each column shows once: truth values as levels, and other numbers as numbers.
        numeric = wanted(place for place in descriptive.measurements if kinds[place] is not Kind.BOOL)
        sources = [descriptive.array_columns, descriptive.numbers(numeric) if numeric else None]
        parts = [self.numbers(features, count) for features in sources if features is not None]
        sizes = np.bincount(self.codes + 1)
        categories = sorted(set(descriptive.categories) - set(numeric))
        for kind, places in (("categories", categories), ("words", descriptive.texts)):
            parts.append(
                [
                    [each for each in found if self._is_telling(each, size, len(self.codes) - size)]
                    for found, size in zip(self._shares(wanted(places), count, kind), sizes[1:], strict=True)
                ]
            )
        mixed = [list(chain(*each)) for each in zip(*parts, strict=True)]
        if all(mixed) or descriptive.texts or not (table.measures and table.measures[0].names):
            return mixed
        return [own or bare for own, bare in zip(mixed, self.numbers(table.measures[0], count), strict=True)]

    def _is_telling(self, difference: Difference, size: int, others: int) -> bool:
        """What a single row holds is a fluke. And less of one of two levels only says more of the other."""
        is_raised = difference.auc > 0.5
        share, rows = (difference.mean_selected, size) if is_raised else (difference.mean_rest, others)
        if not _is_clear(difference) or (rows > 1 and round(share * rows) < 2):
            return False
        if is_raised or not self.both_sides:
            return is_raised
        place = self.table.lookup.find(difference.feature)
        return difference.kind == "words" or place is None or len(descriptive_columns(self.table).levels(place)[0]) > 2

    def _shares(self, places: list[int], top: int, kind: str) -> list[list[Difference]]:
        found: list[list[Difference]] = [[] for _ in range(int(self.codes.max(initial=-1)) + 1)]
        for place in places:
            name = self.table.frame.names[place]
            values, shares = _shares(self.table, place, self.rows, self.codes, kind)
            for differences, (ours, theirs) in zip(found, shares, strict=True):
                aucs = 0.5 + (ours - theirs) / 2
                held = np.flatnonzero(ours + theirs > 0)
                for at in held[leading(aucs[held], top, True, self.both_sides)]:
                    figures = float(aucs[at]), float(ours[at]), float(theirs[at])
                    differences.append(Difference(name, title_of(name), *figures, kind=kind, value=values[at]))
        return [[each[at] for at in leading(_aucs(each), top, True, self.both_sides)] for each in found]


def _features(table: Table) -> Features:
    if not table.measures:
        raise UserError(
            "Distances or coordinates alone have no features to explain a selection. Pass numeric metadata=."
        )
    if not table.measures[0].names:
        raise UserError('None of the features is a number. Explain the selection with kind="categories".')
    return table.measures[0]


def _columns(table: Table, kind: str, leave_out: Collection[Hashable] = ()) -> list[int]:
    if not isinstance(kind, str) or kind not in KINDS:
        raise UserError(f"kind must be one of {listed(KINDS)}, not {quoted(kind)}.")
    descriptive, names = descriptive_columns(table), table.frame.names
    places = descriptive.texts if kind == "words" else descriptive.categories
    if not places:
        found = f"The columns are {listed(names)}." if names else "Pass a table that describes the rows as metadata=."
        raise UserError(f"{_NOTHING[kind]} {found}")
    return [place for place in places if names[place] not in leave_out] or places


def _shares(
    table: Table, place: int, rows: Rows, codes: Rows, kind: str
) -> tuple[Any, Iterator[tuple[Doubles, Doubles]]]:
    descriptive, count = descriptive_columns(table), int(codes.max(initial=-1)) + 1
    if kind == "categories":
        levels, holds = descriptive.levels(place)
        return levels, shares_each(holds[rows], codes, count)
    most = descriptive.most_texts(place)
    sampled, weights = fair_sample(codes, len(codes) if table.n_rows <= most else most // _SAMPLED_PART)
    vocabulary, texts = finish(descriptive.vocabulary(place, rows[sampled]))
    return vocabulary.words, shares_each(vocabulary.word_matrix[texts], codes[sampled], count, weights)


def _aucs(differences: list[Difference]) -> Doubles:
    return np.array([each.auc for each in differences])


def _is_clear(difference: Difference) -> bool:
    return round(2 * abs(difference.auc - 0.5), 12) >= _LEAST_LEAD


def _ordered(differences: list[Difference], both_sides: bool) -> list[Difference]:
    """Return the strongest first, but with the best of each kind, and of each side if both count, in the first few."""
    ranked = [differences[at] for at in strongest(_aucs(differences))]
    clear = [at for at, each in enumerate(ranked) if _is_clear(each)]
    sides = [[at for at in clear if (ranked[at].auc > 0.5) == side][:_OF_EACH_SIDE] for side in (True, False)]
    best_of_kind = {ranked[at].kind: at for at in reversed(clear)}
    first = list(dict.fromkeys(chain(*sides * both_sides, sorted(best_of_kind.values()), range(len(ranked)))))
    return [ranked[at] for at in sorted(first[:_FIRST_FEW]) + sorted(first[_FIRST_FEW:])]
