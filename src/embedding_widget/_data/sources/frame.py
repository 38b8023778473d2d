"""A DataFrame, whose own columns are the features."""

import copy
import os
from collections.abc import Collection, Hashable, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from ...errors import UserError, WrongType
from ..columns.content import Content, Medium, medium_of, named_rows
from ..columns.features import frame_features, measured_features, vector_features
from ..columns.frame import Frame
from ..columns.kinds import NUMERIC, Kind
from ..columns.levels import coded, levels_of, likely_typo
from ..columns.live import LiveFrame
from ..columns.misread import total_rows
from ..features import Features, array_features
from ..pictures import NO_PICTURE
from ..prepare.profile import Profile
from ..spec import Choice, Preparation, Spec
from ..words import joined, listed, quoted, title_of
from .automatic import explicit_preparation, has_texts
from .frame_columns import default_columns, frame_preparation, is_category, obstacle
from .opening import all_numbers
from .source import NewFeatures, Option, Source, by_position, check_size, places_of


class FrameSource(Source):
    has_feature_columns = True

    def __init__(self, live: LiveFrame, bare: tuple[Hashable, Medium] | None = None) -> None:
        """`bare` is the column that was passed as a bare list, with the others as its `metadata`."""
        check_size(len(live.held.index), len(live.held.names))
        super().__init__(live)
        self._bare = bare

    def choose(self, spec: Spec, taken: Collection[Hashable]) -> Choice:
        frame = self.frame
        batch = (
            {frame.lookup.find(name) for name in frame.lookup.as_list(spec.batch)} if spec.batch is not None else set()
        )
        left_out: dict[Hashable, str] = {}
        notices: list[str] = []
        if spec.features is None and self._bare:
            places = frame.lookup.find_all([self._bare[0]])
        elif spec.features is None:
            free = [at for at, name in enumerate(frame.names) if name in self.live.first_names and name not in taken]
            batches = [at for at in free if at in batch]
            places, left_out, notices = default_columns(frame, free, spec, batches, self.folder)
        else:
            list(self.live.columns(frame.lookup.as_list(spec.features), slice(0), ()))  # refuses a column out of line
            places = [at for at in frame.lookup.find_all(spec.features) if at not in batch]
            if not places:
                raise UserError("A batch is never a feature, so none is left. Name others in features.")
        if vectors := [place for place in places if frame.stored_kinds[place] is Kind.VECTOR]:
            if len(places) > 1:
                name = quoted(frame.names[vectors[0]])
                raise UserError(f"{name} is a column of vectors, so it must be the only feature.")
            choice = self._of_vectors(vectors[0], spec)
        else:
            if reason := next(filter(None, (self._obstacle(frame, place, spec) for place in places)), None):
                raise UserError(reason)
            choice = self._of_columns(places, spec)
        return replace(choice, left_out=left_out, notices=[*notices, *choice.notices])

    def options(self, spec: Spec, choice: Choice | None) -> list[Option]:
        now = self.live.now()
        frames = [self.frame, *([now] if self.live.lines_up(now, self.feature_columns(choice)) else [])]
        batch = self.frame.lookup.as_list(spec.batch) if spec.batch is not None else []
        options: dict[Hashable, Option] = {}
        for frame in frames:
            for place, name in enumerate(frame.names):
                if name not in options:
                    reason = "A batch is never a feature." if name in batch else self._obstacle(frame, place, spec)
                    options[name] = Option(name, title_of(name), reason, frame.stored_kind(place) is Kind.VECTOR)
        return list(options.values())

    def new_features(self, choice: Choice, rows: Any) -> NewFeatures:
        if not isinstance(rows, Frame):
            if choice.contents:
                raise WrongType(f"The new rows must be like {listed(choice.contents)}, or a table that has it.")
            if choice.levels:
                raise WrongType(f"The new rows must be a table, since {listed(choice.levels)} are categories.")
            return by_position(all_numbers(rows), choice.values)
        places = places_of(rows.names, choice.features, "column")
        if choice.key is not None:
            if rows.stored_kind(places[0]) is not Kind.VECTOR:
                raise UserError(f"Column {quoted(choice.key)} of the new rows must hold vectors.")
            return by_position(vector_features(rows, places[0]), choice.values)
        columns, contents = np.empty((len(rows.index), len(places)), order="F"), {}
        for at, (name, own) in enumerate(
            zip(choice.features, places_of(self.frame.names, choice.features, ""), strict=True)
        ):
            cells, typed = rows.stored(places[at]), self.frame.typed(own)
            if name in choice.contents:
                contents[name] = content = Content.of(cells, choice.contents[name].medium, os.getcwd())
                columns[:, at] = content.codes
                for fault, faulty in content.faults.items():
                    if len(places) == 1 or (content.medium == "picture" and fault != NO_PICTURE):
                        raise UserError(f"In new {named_rows(faulty, name)}, {fault}.")
            elif name in choice.levels:
                columns[:, at] = coded(cells, choice.levels[name])
            else:
                is_measured = choice.preparation in ("table", "sets") or self.frame.stored_kinds[own] not in NUMERIC
                columns[:, at] = (typed if is_measured else replace(typed, stand_ins=())).numbers_of(cells, name)
        return NewFeatures(array_features(columns, choice.features), contents=contents)

    def refreshed(self, choice: Choice | None) -> Self:
        refreshed = copy.copy(self)
        refreshed.live = self.live.refreshed(self.feature_columns(choice))
        return refreshed

    def measures(self, choice: Choice | None) -> Features | None:
        if choice is None or choice.key is not None:
            return super().measures(choice)
        places = places_of(self.frame.names, choice.features, "")
        are_numbers = [
            name not in choice.levels and name not in choice.contents and self.frame.kinds[place] is not Kind.CATEGORY
            for name, place in zip(choice.features, places, strict=True)
        ]
        return choice.values.subset(np.flatnonzero(are_numbers))

    def _of_vectors(self, place: int, spec: Spec) -> Choice:
        numbers = vector_features(self.frame, place)
        preparation = explicit_preparation(spec, numbers)
        if spec.prepare == "auto" and spec.reads == "coordinates" and has_texts(self.frame):
            preparation = "direction" if Profile(numbers).is_wide else None
        return Choice(numbers, preparation, self.frame.names[place])

    def _medium(self, frame: Frame, place: int) -> Medium | None:
        return self._bare[1] if self._bare and self._bare[0] == frame.names[place] else medium_of(frame, place)

    def _obstacle(self, frame: Frame, place: int, spec: Spec) -> str | None:
        if (medium := self._medium(frame, place)) is None:
            return obstacle(frame, place)
        if spec.reads == "coordinates":
            return None
        return f"The {medium}s in {quoted(frame.names[place])} become vectors, which {spec.metric!r} cannot compare."

    def _of_columns(self, every: Sequence[int], spec: Spec) -> Choice:
        frame = self.frame
        media = {place: medium for place in every if (medium := self._medium(frame, place))}
        contents = {at: Content.of(frame.stored(at), medium, self.folder) for at, medium in media.items()}
        places = [place for place in every if place not in contents]
        preparation: Preparation = "direction" if spec.prepare else None
        if places:
            preparation = frame_preparation(frame, places, spec)
        is_table = preparation in ("table", "sets")
        levels = {at: levels_of(frame.stored(at)) for at in places if is_category(frame, at, in_table=is_table)}
        if preparation == "counts" and levels:
            names = listed(frame.names[place] for place in levels)
            raise UserError(f'prepare="counts" needs counts, so {names} cannot be among the features.')
        codes = {place: np.where(each.codes < 0, np.nan, each.codes) for place, each in levels.items()}
        codes |= {place: content.codes for place, content in contents.items()}
        notices = [
            f"In {quoted(frame.names[place])}, the rare {quoted(typo[0])} is its own category, "
            f"though it looks like {quoted(typo[1])}."
            for place, each in levels.items()
            if (typo := likely_typo(each))
        ]
        for place, content in contents.items():
            faults = [f"In {named_rows(rows, frame.names[place])}, {fault}." for fault, rows in content.faults.items()]
            if not places and not len(content.items):
                raise UserError(" ".join(["There is nothing to map.", *faults]))
            notices += faults
        measured = [at for at in places if at not in levels and (is_table or frame.stored_kinds[at] not in NUMERIC)]
        if stand_ins := [
            f"{' and '.join(f'{value:.10g}' for value in found)} in {quoted(frame.names[place])}"
            for place in measured
            if (found := frame.typed(place).stand_ins)
        ]:
            notices.append(f"Took {joined(stand_ins)} for gaps, since they lie far from all other values.")
        return Choice(
            (measured_features if is_table else frame_features)(frame, every, codes),
            preparation,
            levels={frame.names[place]: each.names for place, each in levels.items()},
            contents={frame.names[place]: content for place, content in contents.items()},
            total_rows=total_rows(frame, places if preparation else []),
            notices=notices,
        )
