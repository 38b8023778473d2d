"""Which columns of a DataFrame are the features."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import pandas as pd

from . import suspects
from .columns import NUMERIC, Column, Kind
from .features import Features, frame_features, vector_features
from .frames import Frame
from .words import Names, listed, quoted, title_of

_NOT_NUMERIC = {
    Kind.DATE: "dates",
    Kind.DURATION: "durations",
    Kind.CATEGORY: "categories",
    Kind.TEXT: "text",
    Kind.OTHER: "values that are not numbers",
}


class Choice(NamedTuple):
    features: Features
    notices: list[str]
    source: Hashable | None = None  # the one column or key that holds the features, where they are its components


def is_map_column(name: Hashable) -> bool:
    """Whether to_frame() added this column."""
    return title_of(name) in ("map_x", "map_y", "map_selected", "map_group")


def choose_features(frame: Frame, features: object, color: object) -> Choice:
    return _default(frame, _color_place(frame, color)) if features is None else _named(frame, features)


def every_column(frame: Frame) -> Features:
    return _exactly(frame, range(len(frame.names))).features


def _named(frame: Frame, features: object) -> Choice:
    places = Names(frame.names).find_all(features)
    times_used = Counter(frame.names)
    if repeated := [frame.names[place] for place in places if times_used[frame.names[place]] > 1]:
        raise ValueError(f"Several columns are called {quoted(repeated[0])}. Rename them to name them in features.")
    return _exactly(frame, places)


def _exactly(frame: Frame, places: Sequence[int]) -> Choice:
    for place in places:
        name, kind = quoted(frame.names[place]), frame.kinds[place]
        if kind is Kind.VECTOR:
            if len(places) > 1:
                raise ValueError(f"{name} is a column of vectors, so it must be the only feature.")
            return Choice(vector_features(frame, place), [], frame.names[place])
        if kind not in NUMERIC:
            reasons = suspects.text_notices(frame, [place]) if kind is Kind.TEXT else []
            plain = f"Column {name} holds {_NOT_NUMERIC[kind]}, so it cannot be a feature; encode it as numbers first."
            raise ValueError(reasons[0] if reasons else plain)
    return Choice(frame_features(frame, places), [])


def _color_place(frame: Frame, color: object) -> int | None:
    """The column that colours the map, whether it was passed by name or as `df[name]`."""
    names = Names(frame.names)
    if color is None or not hasattr(color, "to_numpy"):
        return None if color is None else names.find(color)
    place = names.find(getattr(color, "name", None))
    same = place is not None and pd.Series(color.to_numpy()).equals(pd.Series(frame.series(place).to_numpy()))
    return place if same else None


def _default(frame: Frame, color: int | None) -> Choice:
    by_kind: dict[Kind, list[int]] = {kind: [] for kind in Kind}
    for place, kind in enumerate(frame.kinds):
        by_kind[kind].append(place)
    notices = list(misread := suspects.misread_file_notices(frame))

    vectors = {}
    for place in by_kind[Kind.VECTOR]:
        try:
            vectors[frame.names[place]] = vector_features(frame, place)
        except ValueError as fault:
            notices.append(f"{str(fault).removesuffix('.')}, so that column is not used.")
    numeric = sorted(place for kind in NUMERIC for place in by_kind[kind])
    if len(vectors) == 1:
        [(name, features)] = vectors.items()
        if unused := [frame.names[place] for place in numeric if not is_map_column(frame.names[place])]:
            notices.append(
                f"The features are the vectors in {quoted(name)}, not {listed(unused)}; features= picks others."
            )
        return Choice(features, notices, name)
    if vectors:
        notices.append(f"{listed(vectors)} each hold vectors, so none is used; name one in features=.")

    numeric, left_out = _measurements(frame, numeric, color)
    notices += left_out + suspects.text_notices(frame, [place for place in by_kind[Kind.TEXT] if place != color])
    # The one column of a file that was split at its decimal commas holds numbers, but only their last digits.
    if not numeric or (misread and len(frame.names) == 1 and not suspects.names_are_values(frame, numeric)):
        found = misread or notices[:3] or [f"The columns are {listed(frame.names)}; encode some as numbers first."]
        raise ValueError(" ".join(["There is no numeric column to map.", *found]))
    return Choice(frame_features(frame, numeric), notices + suspects.totals_notices(frame, numeric))


def _measurements(frame: Frame, numeric: list[int], color: int | None) -> tuple[list[int], list[str]]:
    """Those numeric columns that describe a row, where the others name it or its class; and what was left out."""
    kept, notices = [], []
    if earlier := [frame.names[place] for place in numeric if is_map_column(frame.names[place])]:
        notices.append(f"Left {listed(earlier)} out of the features, as the results of an earlier map.")
    for place in numeric:
        name = frame.names[place]
        if is_map_column(name):
            continue
        if place == color and Column(name, str(name), frame.series(place), frame.kinds[place]).holds_labels:
            reason = "the label that colours the map"
        elif len(frame.names) > 1 and suspects.is_row_number(frame, place):
            reason = "a row number or id"
        else:
            kept.append(place)
            continue
        notices.append(f"Left {quoted(name)} out of the features, as {reason}; list it in features= to use it.")
    return kept, notices
