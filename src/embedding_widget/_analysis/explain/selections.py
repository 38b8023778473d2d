"""Rank the columns, levels and words that separate a selection, or each class, from the other rows."""

from collections.abc import Collection, Hashable, Iterator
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
from .differences import Difference, number_differences, number_differences_each, strongest
from .shares import fair_sample, shares_each

KINDS = ("features", "categories", "words")
# A column with too many texts is sampled anew for each explanation, so the sample is this many times below the limit.
_SAMPLED_PART = 8
# The panel leaves out a level or a word that is not this much more common in the selection.
_LEAST_SHOWN_AUC = 0.05  # This is a distance from 0.5.
_LEAST_SHOWN_LEAD = 0.1
_NOTHING = {
    "categories": "There is no column of categories to explain a selection.",
    "words": "There is no column of texts, with several words each, to explain a selection.",
}


def explain(table: Table, selected: Rows, rest: Rows, top: int, kind: str = "features") -> list[Difference]:
    """Return the strongest differences first. Of categories and words, those that the selection has more of lead."""
    table.check_unchanged()
    if kind == "features":
        return number_differences(_features(table), selected, rest, top)
    return _share_differences(table, _columns(table, kind), *_two_sides(selected, rest), top, kind)[0]


def explain_each(
    table: Table, rows: Rows, codes: Rows, top: int, kind: str = "features", leave_out: Collection[Hashable] = ()
) -> list[list[Difference]]:
    """Explain each code from 0 against all other `rows`, without histograms. Rows coded -1 count as the rest.

    `leave_out` names the column that the codes came from, whose levels would only explain themselves.
    """
    table.check_unchanged()
    if kind == "features":
        return number_differences_each(_features(table), rows, codes, top)
    return _share_differences(table, _columns(table, kind, leave_out), rows, codes, top, kind)


def explain_for_panel(table: Table, selected: Rows, rest: Rows, top: int) -> list[Difference]:
    """Return differences of all kinds, with raised genes first. Vectors are left out, so there may be none."""
    table.check_unchanged()
    descriptive, kinds, sides = descriptive_columns(table), table.frame.kinds, _two_sides(selected, rest)
    # Each column shows once: truth values as levels, and other numbers as numbers.
    numeric = [place for place in descriptive.measurements if kinds[place] is not Kind.BOOL]
    columns = {"categories": sorted(set(descriptive.categories) - set(numeric)), "words": descriptive.texts}
    by_kind = [
        [
            each
            for each in _share_differences(table, places, *sides, top, kind)[0]
            if _is_worth_showing(each, len(selected))
        ]
        for kind, places in columns.items()
    ]
    sources = [descriptive.numbers(numeric) if numeric else None, descriptive.array_columns]
    by_kind += [
        [each for each in number_differences(features, selected, rest, top) if abs(each.auc - 0.5) >= _LEAST_SHOWN_AUC]
        for features in sources
        if features is not None
    ]
    if descriptive.genes is None:
        return _mixed(by_kind, top)
    others = _mixed([[each for each in found if _is_strong(each)] for found in by_kind], top // 3)
    markers = number_differences(descriptive.genes, selected, rest, top - len(others))
    return markers + others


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


def _two_sides(selected: Rows, rest: Rows) -> tuple[Rows, Rows]:
    return np.concatenate([selected, rest]), np.repeat([0, -1], [len(selected), len(rest)])


def _share_differences(
    table: Table, places: list[int], rows: Rows, codes: Rows, top: int, kind: str
) -> list[list[Difference]]:
    found: list[list[Difference]] = [[] for _ in range(int(codes.max(initial=-1)) + 1)]
    for place in places:
        name = table.frame.names[place]
        values, shares = _shares(table, place, rows, codes, kind)
        for differences, (ours, theirs) in zip(found, shares, strict=True):
            aucs = 0.5 + (ours - theirs) / 2
            held = np.flatnonzero(ours + theirs > 0)
            for at in held[strongest(aucs[held], raised_first=True)[:top]]:
                figures = float(aucs[at]), float(ours[at]), float(theirs[at])
                differences.append(Difference(name, title_of(name), *figures, kind=kind, value=values[at]))
    return [_ranked(differences, raised_first=True)[:top] for differences in found]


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


def _ranked(differences: list[Difference], raised_first: bool = False) -> list[Difference]:
    return [differences[at] for at in strongest(np.array([each.auc for each in differences]), raised_first)]


def _is_worth_showing(difference: Difference, size: int) -> bool:
    is_fluke = size > 1 and round(difference.mean_selected * size) < 2
    return difference.mean_selected - difference.mean_rest >= _LEAST_SHOWN_LEAD and not is_fluke


def _is_strong(difference: Difference) -> bool:
    return abs(difference.auc - 0.5) >= 0.25


def _mixed(by_kind: list[list[Difference]], top: int) -> list[Difference]:
    """Return the strongest overall, but with the best of each kind among them if there is room."""
    best = _ranked([found[0] for found in by_kind if found])
    others = _ranked([each for found in by_kind for each in found[1:]])
    return _ranked((best + others)[:top])
