"""Which columns of a DataFrame can be features, and which of them are by default."""

from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ...errors import UserError
from ..columns.content import is_free_text, lack_of_pictures, medium_of, words_per_row
from ..columns.features import frame_features, vector_features
from ..columns.frame import Frame
from ..columns.identifiers import identifiers
from ..columns.kinds import NUMERIC, WORDS, Kind, are_whole
from ..columns.labels import twins_of
from ..columns.levels import FEW_LEVELS, MAX_LEVELS, levels_up_to
from ..columns.misread import lost_first_row, unreadable_header
from ..columns.names import is_code_name, is_corrected_copy, is_map_column
from ..prepare.profile import Profile, numbered_family
from ..spec import Preparation, Spec
from ..words import joined, listed, quoted
from .automatic import few_odd_columns, preparation_for

# With this many numbers, rows are a table, whatever texts or pictures they have.
_NUMBERS_OF_A_TABLE = 3
_SHORT_TEXT = 50
_CONVERT = "Convert such text first, or tell the file's reader its decimal mark, its gaps or its date format."


def obstacle(frame: Frame, place: int) -> str | None:
    """Why this column cannot be named in `features`."""
    name, kind = quoted(frame.names[place]), frame.kinds[place]
    if medium_of(frame, place):
        return None
    if kind is Kind.OTHER:
        return f"Column {name} holds values that are neither numbers nor text, so it cannot be a feature."
    if kind not in WORDS or frame.typed(place).order is not None:
        return None
    levels = levels_up_to(frame.stored(place), min(MAX_LEVELS, len(frame.index) - 1))
    if (doubt := frame.typed(place).doubt) and not (levels and frame.typed(place).may_be_dates):
        return f"Column {name} cannot be read in one way: {doubt}. {_CONVERT}"
    if levels is None:
        return (
            f"Column {name} holds ids, so it cannot be a feature: a category has values that repeat, "
            f"and at most {MAX_LEVELS} of them."
        )
    return None


def is_category(frame: Frame, place: int, *, in_table: bool) -> bool:
    """Whether a feature's values are levels with no order. In a table, so are a few codes such as a store's id."""
    if frame.kinds[place] in WORDS:
        return frame.typed(place).order is None
    if not in_table or frame.kinds[place] not in NUMERIC or not is_code_name(frame.names[place]):
        return False
    distinct = np.unique(frame.typed(place).numbers())
    return len(distinct) <= min(MAX_LEVELS, len(frame.index) // 2) and are_whole(distinct[~np.isnan(distinct)])


def frame_preparation(frame: Frame, places: Sequence[int], spec: Spec) -> Preparation:
    numbers = [place for place in places if frame.kinds[place] in NUMERIC]
    if spec.prepare == "auto" and len(numbers) < len(places):
        return None if spec.reads == "hellinger" else spec.table
    return preparation_for(spec, frame_features(frame, numbers), frame, are_named=True)


class DefaultColumns(NamedTuple):
    places: list[int]
    left_out: dict[Hashable, str]  # why each other column is none of them
    notices: list[str]


def default_columns(frame: Frame, free: Sequence[int], spec: Spec, batch: Sequence[int], folder: str) -> DefaultColumns:
    """Among the `free` columns: vectors, pictures, texts, or the numbers, and in a table also dates and categories."""
    if misread := unreadable_header(frame):
        raise UserError(f"There is no numeric column to map. {misread}")
    choosing = _Choosing(frame, free)
    names = set(frame.names)
    added = [at for at in free if is_map_column(frame.names[at]) or is_corrected_copy(frame.names[at], names)]
    choosing.leave_out(added, "the result of an earlier map")
    for place in batch:
        choosing.leave_out([place, *twins_of(frame, place, free)], "taken out as the batch")
    if not choosing.take_vectors():
        candidates, notices = list(choosing.places), list(choosing.notices)
        choosing.hold_out(spec.label)
        choosing.take_columns(spec)
        if choosing.take_content(candidates, spec, folder):
            choosing.notices = notices  # The later ones are about columns that are not mapped anyway.
    if not choosing.places:
        cure = (
            "encode some as numbers first" if spec.prepare else 'encode some as numbers first, or pass prepare="auto"'
        )
        found = choosing.notices[:3] or [f"The columns are {listed(frame.names)}; {cure}."]
        raise UserError(" ".join(["There is no numeric column to map.", *found]))
    return DefaultColumns(
        choosing.places, choosing.left_out, [*filter(None, [lost_first_row(frame)]), *choosing.notices]
    )


class _Choosing:
    """Narrows `places` down. A guess that the user might overrule gets a notice, and the rest only a reason."""

    def __init__(self, frame: Frame, free: Sequence[int]) -> None:
        self.frame, self.places = frame, list(free)
        self.left_out: dict[Hashable, str] = {}
        self.notices: list[str] = []

    def leave_out(self, places: Iterable[int], reason: str, *, notice: bool = False) -> None:
        gone = set(places)
        names = [self.frame.names[place] for place in self.places if place in gone]
        self.places = [place for place in self.places if place not in gone]
        self.left_out |= dict.fromkeys(names, reason)
        if notice and names:
            self.notices.append(f"Left {listed(names)} out of the features, as {reason}; features= picks your own.")

    def keep_only(self, places: Iterable[int], reason: str) -> None:
        kept = set(places)
        self.leave_out([place for place in self.places if place not in kept], reason)

    def take_vectors(self) -> bool:
        frame, vectors = self.frame, []
        candidates = [place for place in self.places if frame.stored_kinds[place] is Kind.VECTOR]
        for place in candidates:
            try:
                vector_features(frame, place)
                vectors.append(place)
            except UserError as fault:
                self.notices.append(f"{str(fault).removesuffix('.')}, so that column is not used.")
        if len(vectors) == 1:
            self.keep_only(vectors, "not part of the vectors")
            return True
        if vectors:
            names = listed(frame.names[place] for place in vectors)
            self.notices.append(f"{names} each hold vectors, so none is used; name one in features=.")
        self.leave_out(candidates, "vectors")
        return False

    def hold_out(self, label: Hashable | None) -> None:
        """A map that was made from its own label, under any name, is bound to set the classes apart."""
        if label is None or (at := self.frame.lookup.find(label)) is None:
            return
        twins = twins_of(self.frame, at, self.places)
        self.leave_out([at], "held out as the label")
        self.leave_out(twins, f"another name for the label {quoted(label)}", notice=True)

    def take_columns(self, spec: Spec) -> None:
        frame = self.frame
        kinds = frame.kinds if spec.prepare else frame.stored_kinds
        numbers = [place for place in self.places if kinds[place] in NUMERIC]
        ids = identifiers(frame, numbers) if len(self.places) > 1 else set()
        numbers = [place for place in numbers if place not in ids]
        self._leave_out_doubts()
        if (unit := self._of_one_unit(numbers, spec)) is not None:
            self.leave_out(ids, "an id or a row number", notice=True)
            self.leave_out(set(numbers) - set(unit), "unlike the other numbers", notice=True)
            self.keep_only(unit, "not a number")
            return
        codes = {place for place in ids if is_category(frame, place, in_table=True) and self._has_few_levels(place)}
        self.leave_out(ids - codes, "an id or a row number", notice=True)
        self.leave_out([at for at in self.places if kinds[at] is Kind.OTHER], "neither numbers nor text")
        words = [at for at in self.places if kinds[at] in WORDS and frame.typed(at).order is None]
        unfit = [at for at in words if not self._has_few_levels(at) or medium_of(frame, at)]
        self.leave_out(unfit, "ids, many categories or a single value")
        # Beside coordinates, columns of labels alone are there to colour by.
        if spec.coordinates is not None and spec.prepare == "auto" and not numbers:
            self.keep_only([], "a label of the given map")

    def take_content(self, candidates: Sequence[int], spec: Spec, folder: str) -> bool:
        """Take one column of pictures, or else the wordiest of texts, unless the columns so far make a table."""
        frame = self.frame
        media = {place: medium for place in candidates if (medium := medium_of(frame, place))}
        self.left_out |= {frame.names[at]: "free text" if each == "text" else "pictures" for at, each in media.items()}
        numbers = [at for at in self.places if frame.kinds[at] in (Kind.FLOAT, Kind.INTEGER) or frame.typed(at).order]
        # A given map was made from something else, and must not wait for an encoder that nobody asked for.
        is_table = spec.coordinates is not None or len(numbers) >= _NUMBERS_OF_A_TABLE
        is_table |= spec.prepare != "auto" and bool(self.places)
        if spec.reads != "coordinates" or (is_table and not spec.names_encoder):
            return False
        lacks = {at: lack_of_pictures(frame, at, folder) for at, medium in media.items() if medium == "picture"}
        words = {at: words_per_row(frame, at) for at, medium in media.items() if medium == "text"}
        # Names, single words and remarks that are mostly empty are mapped only where there is little else.
        is_all_there_is = spec.names_encoder or (not numbers and len(self.places) < 2)
        texts = [at for at in words if is_all_there_is or (words[at] and is_free_text(frame, at))]
        texts.sort(key=lambda at: (frame.names[at] == spec.label, -words[at]))
        if found := [*(at for at, lack in lacks.items() if lack is None), *texts]:
            self.keep_only([], f"beside the {media[found[0]]}s")
            self.places = found[:1]
            del self.left_out[frame.names[found[0]]]
            return True
        for place, lack in lacks.items():
            cause = f"The pictures in {quoted(frame.names[place])} cannot be mapped. {lack}"
            if not numbers and len(self.places) < _NUMBERS_OF_A_TABLE:
                raise UserError(cause)
            self.notices.append(cause)
        return False

    def _of_one_unit(self, numbers: list[int], spec: Spec) -> list[int] | None:
        """The numbers, if they alone are to be mapped: they are counts, pixels or components, or no table is wanted."""
        frame = self.frame
        if spec.prepare is None or spec.reads == "hellinger":
            return numbers
        if spec.prepare == "table" or not numbers:
            return numbers if spec.prepare == "counts" else None
        if spec.reads == "coordinates" and (odd := few_odd_columns(frame_features(frame, numbers))):
            return [place for at, place in enumerate(numbers) if at not in odd]
        if spec.prepare == "counts":
            return numbers
        if family := numbered_family([frame.names[place] for place in numbers]):
            members = [numbers[at] for at in family[1]]
            if Profile(frame_features(frame, members)).is_vector:
                return members
        preparation = frame_preparation(frame, numbers, spec)
        # Under a metric of sets, yes-or-no columns and categories go together.
        goes_with_categories = spec.table == "sets" and not Profile(frame_features(frame, numbers)).are_counts
        return None if preparation in ("table", "sets") or goes_with_categories else numbers

    def _leave_out_doubts(self) -> None:
        frame = self.frame
        texts = [place for place in self.places if frame.stored_kinds[place] is Kind.TEXT]
        doubts = {at: doubt for at in texts if (doubt := frame.typed(at).doubt)}
        self.leave_out(doubts, "not readable in one way")
        if doubts:
            causes = joined([f"{quoted(frame.names[place])} ({doubt})" for place, doubt in doubts.items()])
            self.notices.append(f"Left {causes} out of the features. {_CONVERT}")

    def _has_few_levels(self, place: int) -> bool:
        levels = levels_up_to(self.frame.stored(place), FEW_LEVELS)
        if levels is None or not levels.names:
            return False
        # A single value with gaps is a yes-or-no column, as where a spreadsheet has an "x" or nothing.
        has_gaps = bool((levels.codes < 0).any())
        if len(levels.names) + has_gaps < 2 or 2 * len(levels.names) > np.count_nonzero(levels.codes >= 0):
            return False
        return bool(np.median([len(name) for name in levels.names]) <= _SHORT_TEXT)
