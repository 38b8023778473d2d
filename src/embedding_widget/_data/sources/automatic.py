"""What `prepare` stands for, given the numbers that were chosen."""

from ..columns.content import is_free_text
from ..columns.frame import Frame
from ..features import Features
from ..prepare.profile import Profile
from ..spec import Preparation, Spec


def preparation_for(spec: Spec, numbers: Features, frame: Frame, *, are_named: bool = False) -> Preparation:
    """`frame` describes the rows, and `are_named` says that the numbers are its own columns."""
    if spec.prepare != "auto":
        return explicit_preparation(spec, numbers)
    profile = Profile(numbers)
    if spec.reads == "coordinates":
        return profile.preparation(are_named=are_named, beside_texts=has_texts(frame))
    return "sets" if are_named and spec.table == "sets" and not profile.suit(spec.metric) else None


def explicit_preparation(spec: Spec, numbers: Features) -> Preparation:
    if spec.prepare == "table":
        # Sparse rows are sets already.
        return None if spec.table == "sets" and numbers.is_sparse else spec.table
    return "counts" if spec.prepare == "counts" else None


def has_texts(frame: Frame) -> bool:
    """Whether some column holds sentences, or phrases that seldom repeat."""
    return any(is_free_text(frame, place) for place in range(len(frame.names)))


def few_odd_columns(numbers: Features) -> list[int]:
    """The places of the columns that are no counts, if nearly all the others are."""
    profile = Profile(numbers)
    return [int(place) for place in profile.odd_columns.nonzero()[0]] if profile.are_counts else []
