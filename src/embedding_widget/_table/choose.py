"""Which columns of a DataFrame are the features."""

from collections.abc import Collection, Hashable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from .._numeric.encoding import sample_rows
from . import suspects
from .columns import NUMERIC, WORDS, Column, Kind
from .dataframes import Frame, PandasFrame
from .features import Features, frame_features, vector_features
from .text_cells import Levels, holds_plain_numbers, levels_of, likely_typo, parsed_numbers
from .words import Names, listed, quoted, title_of

# A column is a default feature with up to FEW_LEVELS, and may be named as one with up to MAX_LEVELS.
FEW_LEVELS = 50
MAX_LEVELS = 200
_SHORT_TEXT = 50
_NOT_ENCODED = {Kind.DATE: "dates", Kind.DURATION: "durations", Kind.OTHER: "values that are not numbers"}


class ChosenFeatures(NamedTuple):
    numbers: Features
    notices: list[str]
    source: Hashable | None = None  # the one column or key that holds all the numbers
    categories: Sequence[tuple[Hashable, Levels]] = ()
    order: Sequence[Hashable] = ()  # the names of the numbers and the categories together, where there are both
    are_genes: bool = False


def is_map_column(name: Hashable) -> bool:
    """Whether to_frame() added this column."""
    return title_of(name) in ("map_x", "map_y", "map_selected", "map_group", "map_cluster", "map_fidelity")


def every_column(frame: Frame) -> Features:
    """Of a table that may hold only numbers."""
    if words := [place for place, kind in enumerate(frame.kinds) if kind in WORDS]:
        plain = f"Column {quoted(frame.names[words[0]])} holds text or categories; encode it as numbers first."
        texts = [place for place in words if frame.kinds[place] is Kind.TEXT]
        raise ValueError([*suspects.text_notices(frame, texts), plain][0])
    return _exactly(frame, range(len(frame.names)), parse=False).numbers


def named_features(frame: Frame, features: object, *, parse: bool) -> ChosenFeatures:
    """With `parse`, plain numbers that are stored as text count as numbers."""
    return _exactly(frame, Names(frame.names).find_all(features), parse=parse)


def _exactly(frame: Frame, places: Sequence[int], *, parse: bool) -> ChosenFeatures:
    for place in places:
        if frame.kinds[place] is Kind.VECTOR:
            if len(places) > 1:
                raise ValueError(
                    f"{quoted(frame.names[place])} is a column of vectors, so it must be the only feature."
                )
            return ChosenFeatures(vector_features(frame, place), [], frame.names[place])
        if reason := why_no_feature(frame, place, parse=parse):
            raise ValueError(reason)
    return _gathered(frame, places, [], parse=parse)


def why_no_feature(frame: Frame, place: int, *, parse: bool) -> str | None:
    """Why this column cannot be named in `features`."""
    name, kind = quoted(frame.names[place]), frame.kinds[place]
    if kind in _NOT_ENCODED:
        return f"Column {name} holds {_NOT_ENCODED[kind]}, so it cannot be a feature; encode it as numbers first."
    if kind not in WORDS or (parse and _parses(frame, place)):
        return None
    if kind is Kind.TEXT and (reasons := suspects.text_notices(frame, [place])):
        return reasons[0]
    if _levels_up_to(frame, place, min(MAX_LEVELS, len(frame.index) - 1)) is None:
        return (
            f"Column {name} holds ids or free text, so it cannot be a feature: a category has values that repeat, "
            f"and at most {MAX_LEVELS} of them. Encode it as numbers first."
        )
    return None


def _parses(frame: Frame, place: int) -> bool:
    return frame.kinds[place] is Kind.TEXT and holds_plain_numbers(frame.series(place))


def _levels_up_to(frame: Frame, place: int, most: int) -> Levels | None:
    # A sample spares reading all of a long column of free text.
    if len(levels_of(frame.series(place, sample_rows(len(frame.index), 2_000))).names) > most:
        return None
    levels = levels_of(frame.series(place))
    return levels if len(levels.names) <= most else None


def _gathered(frame: Frame, places: Sequence[int], notices: list[str], *, parse: bool) -> ChosenFeatures:
    parsed = [place for place in places if parse and _parses(frame, place)]
    words = [place for place in places if frame.kinds[place] in WORDS and place not in parsed]
    categories = [(frame.names[place], levels_of(frame.series(place))) for place in words]
    if parsed:
        notices = [*notices, f"Read the text in {listed(frame.names[place] for place in parsed)} as numbers."]
    notices = notices + [
        f"In {quoted(name)}, values that differ only in case or spacing count as one, such as {listed(levels.respelt)}."
        for name, levels in categories
        if levels.respelt
    ]
    notices += [
        f"In {quoted(name)}, the rare {quoted(typo[0])} is its own category, though it looks like {quoted(typo[1])}."
        for name, levels in categories
        if (typo := likely_typo(levels))
    ]
    numbers = frame_features(frame, [place for place in places if place not in words])
    return ChosenFeatures(numbers, notices, None, categories, [frame.names[place] for place in places] if words else ())


def color_name(frame: Frame, color: object) -> Hashable | None:
    """The column that colours the map, whether it was passed by name or as `df[name]`."""
    by_value = hasattr(color, "to_numpy")
    place = None if color is None else Names(frame.names).find(getattr(color, "name", None) if by_value else color)
    if place is None:
        return None
    if hasattr(color, "to_numpy") and not pd.Series(color.to_numpy()).equals(pd.Series(frame.series(place).to_numpy())):
        return None
    return frame.names[place]


def default_features(
    frame: Frame, color: Hashable | None, taken: Collection[Hashable], *, mixed: bool
) -> ChosenFeatures:
    """The numeric columns or the one column of vectors, less those `taken`. With `mixed`, what text can be, too."""
    free = [place for place, name in enumerate(frame.names) if name not in taken]
    notices = list(misread := suspects.misread_file_notices(frame))

    vectors = {}
    for place in (place for place in free if frame.kinds[place] is Kind.VECTOR):
        try:
            vectors[frame.names[place]] = vector_features(frame, place)
        except ValueError as fault:
            notices.append(f"{str(fault).removesuffix('.')}, so that column is not used.")
    numeric = [place for place in free if frame.kinds[place] in NUMERIC]
    if len(vectors) == 1:
        [(name, features)] = vectors.items()
        if unused := [frame.names[place] for place in numeric if not is_map_column(frame.names[place])]:
            notices.append(
                f"The features are the vectors in {quoted(name)}, not {listed(unused)}; features= picks others."
            )
        return ChosenFeatures(features, notices, name)
    if vectors:
        notices.append(f"{listed(vectors)} each hold vectors, so none is used; name one in features=.")

    words = [place for place in free if frame.kinds[place] in WORDS and not is_map_column(frame.names[place])]
    parsed = [place for place in words if mixed and not misread and _parses(frame, place)]
    numeric, left_out = _measurements(frame, sorted(numeric + parsed), color)
    words = [place for place in words if place not in parsed and frame.names[place] != color]
    texts = [place for place in words if frame.kinds[place] is Kind.TEXT]
    notices += left_out + suspects.text_notices(frame, texts)
    words = [place for place in words if place not in texts or not suspects.text_notices(frame, [place])]
    # The text of a misread file is its whole lines, or numbers under their own header.
    categories = [place for place in words if mixed and not misread and _has_few_levels(frame, place)]
    # The one column of a file that was split at its decimal commas holds numbers, but only their last digits.
    split = misread and len(frame.names) == 1 and not suspects.names_are_values(frame, numeric or [0])
    if not (numeric or categories) or split:
        cure = "encode some as numbers first" if mixed else 'encode some as numbers first, or pass prepare="table"'
        found = misread or notices[:3] or [f"The columns are {listed(frame.names)}; {cure}."]
        raise ValueError(" ".join(["There is no numeric column to map.", *found]))

    notices += suspects.totals_notices(frame, [place for place in numeric if place not in parsed])
    if mixed and color in frame.names and frame.kinds[frame.names.index(color)] in WORDS:
        notices += [] if frame.names.index(color) in parsed else [_left_out(color, "the label that colours the map")]
    if unused := [frame.names[place] for place in words if place not in categories]:
        reason = (
            "as ids, free text or a single value" if mixed else 'as text; prepare="table" uses those with few values'
        )
        notices.append(f"Left {listed(unused)} out of the features, {reason}.")
    if dates := [frame.names[place] for place in free if mixed and frame.kinds[place] in _NOT_ENCODED]:
        notices.append(f"Left {listed(dates)} out of the features, as neither numbers nor categories.")
    return _gathered(frame, sorted(numeric + categories), notices, parse=mixed)


def _has_few_levels(frame: Frame, place: int) -> bool:
    levels = _levels_up_to(frame, place, FEW_LEVELS)
    if levels is None or len(levels.names) < 2 or 2 * len(levels.names) > np.count_nonzero(levels.codes >= 0):
        return False
    return frame.kinds[place] is Kind.CATEGORY or bool(np.median([len(name) for name in levels.names]) <= _SHORT_TEXT)


def _left_out(name: Hashable, reason: str) -> str:
    return f"Left {quoted(name)} out of the features, as {reason}; list it in features= to use it."


def _measurements(frame: Frame, numeric: list[int], color: Hashable | None) -> tuple[list[int], list[str]]:
    """Those numeric columns that describe a row, where the others name it or its class; and what was left out."""
    kept, notices = [], []
    if earlier := [frame.names[place] for place in numeric if is_map_column(frame.names[place])]:
        notices.append(f"Left {listed(earlier)} out of the features, as the results of an earlier map.")
    for place in numeric:
        name = frame.names[place]
        if is_map_column(name):
            continue
        holder, at = (_as_numbers(frame, place), 0) if frame.kinds[place] is Kind.TEXT else (frame, place)
        if name == color and Column(name, str(name), holder.series(at), holder.kinds[at]).holds_labels:
            notices.append(_left_out(name, "the label that colours the map"))
        elif len(frame.names) > 1 and suspects.is_row_number(holder, at):
            notices.append(_left_out(name, "a row number or id"))
        else:
            kept.append(place)
    return kept, notices


def _as_numbers(frame: Frame, place: int) -> Frame:
    """One column of numbers as text, with the type that it would have had."""
    numbers = pd.Series(parsed_numbers(frame.series(place)), name=frame.names[place])
    return PandasFrame(numbers.convert_dtypes().to_frame())
