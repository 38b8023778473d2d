"""Users' names for things: finding them, and putting them in a sentence."""

import difflib
import re
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from numbers import Real

import numpy as np

from ..errors import UserError

NAMES_LISTED = 5
QUOTE_LENGTH = 60


def quoted(value: object) -> str:
    """A name or a cell as one would type it, cut short if it is long."""
    text = repr(value.item() if isinstance(value, np.generic) else value)
    return text if len(text) <= QUOTE_LENGTH else f"{text[: QUOTE_LENGTH - 2]}…{text[-1]}"


def title_of(name: Hashable) -> str:
    """A column's name for display, with the levels of a multi-level name side by side."""
    return " ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name)


def joined(parts: Sequence[str]) -> str:
    """`a, b and c`, with a count in place of a long tail."""
    if len(parts) > NAMES_LISTED + 1:
        parts = [*parts[:NAMES_LISTED], f"{len(parts) - NAMES_LISTED:,} more"]
    return parts[0] if len(parts) == 1 else f"{', '.join(parts[:-1])} and {parts[-1]}"


def listed(names: Iterable[object]) -> str:
    return joined([quoted(name) for name in names])


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def unknown(name: object, known: Iterable[Hashable], what: str = "column") -> UserError:
    """The error for a name that is not among `known`, with the closest that are."""
    by_text = {str(each).casefold(): each for each in known}
    closest = difflib.get_close_matches(str(name).casefold(), by_text, n=3)
    if closest:
        advice = f"Did you mean {' or '.join(quoted(by_text[text]) for text in closest)}?"
    else:
        advice = f"The choices are {listed(by_text.values())}." if by_text else "The data has none."
    return UserError(f"There is no {what} {quoted(name)}. {advice}")


def distinct_names(names: Sequence[Hashable]) -> list[Hashable]:
    """The names, with a number after each repeat: "CD4", "CD4 (2)"."""
    taken = set(names)
    if len(taken) == len(names):
        return list(names)
    times: dict[Hashable, int] = {}
    distinct = []
    for name in names:
        key, times[name] = name, times.get(name, 0) + 1
        while times[name] > 1 and (key := f"{title_of(name)} ({times[name]})") in taken:
            times[name] += 1
        taken.add(key)
        distinct.append(key)
    return distinct


def _place_among_numbers(name: object, numbers: range) -> int | None:
    """Without a dictionary of them, since hashed text has a million columns."""
    if isinstance(name, str) and re.fullmatch(r"0|-?[1-9][0-9]{0,18}", name):
        name = int(name)
    if not isinstance(name, Real) or not float(name).is_integer():
        return None
    number = int(float(name))
    return numbers.index(number) if number in numbers else None


class Names:
    """Finds a name's place in a list. `"3"` finds the integer name 3."""

    def __init__(self, names: Sequence[Hashable], aliases: Sequence[Hashable] | None = None) -> None:
        """`aliases` has a second name for each place."""
        self._names, self._aliases = names, aliases or ()

    @cached_property
    def _places(self) -> dict[Hashable, int]:
        backwards = list(enumerate(self._names))[::-1]
        aliases = {alias: place for place, alias in enumerate(self._aliases)}
        return aliases | {str(name): place for place, name in backwards} | {name: place for place, name in backwards}

    def find(self, name: object) -> int | None:
        # As a key, True would find the column 1.
        key = str(name) if isinstance(name, bool | np.bool_) else name
        if isinstance(self._names, range):
            return _place_among_numbers(key, self._names)
        try:
            return self._places.get(key)
        except TypeError:  # a list, or a tuple that holds one
            return None

    def as_list(self, names: object) -> list[Hashable]:
        """One name or several, as a list. A tuple is one name if a multi-level column has it."""
        if isinstance(names, str) or not isinstance(names, Iterable) or self.find(names) is not None:
            return [names]
        return [name.item() if isinstance(name, np.generic) else name for name in names]

    def find_all(self, names: object, what: str = "column", argument: str = "features") -> list[int]:
        """The places of the names given as this argument."""
        places: dict[int, None] = {}
        for name in self.as_list(names):
            place = self.find(name)
            if place is None:
                raise unknown(name, self._names, what)
            if place in places:
                raise UserError(f"{argument} names {quoted(name)} twice.")
            places[place] = None
        if not places:
            raise UserError(f"{argument} is empty. Name at least one column, or leave it out for the default.")
        return list(places)
