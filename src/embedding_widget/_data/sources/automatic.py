"""What `prepare` stands for, given the numbers that were chosen."""

from ..._numeric.encoding import sample_rows
from ..columns.frame import Frame
from ..columns.kinds import WORDS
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
    rows = sample_rows(len(frame.index), 200)
    for place in (place for place, kind in enumerate(frame.stored_kinds) if kind in WORDS):
        cells = frame.stored(place, rows).dropna().astype(str)
        # Scripts that have no spaces say about a word in two characters.
        words = cells.str.split().str.len() + cells.str.count("[\u0e00-\u0eff\u3040-\u9fff]") / 2
        if 2 * cells.nunique() > len(cells) and words.mean() >= 2.5 and frame.kinds[place] in WORDS:
            return True
    return False


def few_odd_columns(numbers: Features) -> list[int]:
    """The places of the columns that are no counts, if nearly all the others are."""
    profile = Profile(numbers)
    return [int(place) for place in profile.odd_columns.nonzero()[0]] if profile.are_counts else []
