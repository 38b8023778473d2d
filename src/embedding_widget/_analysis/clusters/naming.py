"""Name clusters from the data: by keywords, by marker genes, or by what a table's rows have in common."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Protocol

import numpy as np

from ..._data.table import Table
from ..._data.words import title_of
from ..._numeric.arrays import Rows
from ..._numeric.work import Progress, Work
from ..explain.descriptive_columns import descriptive_columns
from .conditions import Conditions
from .markers import Keywords, MarkerGenes

_USUAL_TERMS = 3
_USUAL_LENGTH = 36  # A name takes no further term past this, unless it has to differ from another.
_LONGEST_TERM = 40


class _Describer(Protocol):
    def terms(self, codes: Rows, count: int) -> Iterator[tuple[list[str], list[str]]]:
        """Yield each cluster's terms, best first, and spare ones in case two clusters get the same name."""


class ClusterNamer:
    """Names clusterings of the table's `rows`. The work that is the same for every clustering is done once."""

    def __init__(self, table: Table, rows: Rows) -> None:
        self._table, self._rows = table, rows
        self._describer: _Describer | None = None

    def names(self, codes: Rows) -> Work[list[str]]:
        """Return a different name for each cluster. One that nothing describes is "Cluster" and its number."""
        self._describer = self._describer or (yield from self._choose_describer())
        count = int(codes.max()) + 1
        described: list[tuple[list[str], list[str]]] = [([], [])] * count
        if self._describer is not None:
            for cluster, terms in enumerate(self._describer.terms(codes, count)):
                yield Progress("Naming clusters", cluster / count)
                described[cluster] = terms
        return _distinct_names(described)

    def broad_names(self, codes: Rows, names: list[str], of_cluster: Rows) -> Work[list[str]]:
        """Return a name for each broad cluster. One that holds a single cluster has that one's name."""
        if of_cluster.max() + 1 == len(names):
            return names
        return (yield from self.names(of_cluster[codes]))

    def _choose_describer(self) -> Work[_Describer | None]:
        """Names come from what the map was made from, so that they never give away a label that was held out."""
        table, rows, descriptive = self._table, self._rows, descriptive_columns(self._table)
        table.check_unchanged()
        if descriptive.genes is not None:
            return (yield from MarkerGenes.of(descriptive.genes, rows))
        numeric = [place for place in descriptive.measurements if place in descriptive.features]
        categories = [place for place in descriptive.categories if place in descriptive.features]
        if numeric or categories:
            return (yield from Conditions.of_columns(table, numeric, categories, rows))
        if descriptive.texts:
            # The features are vectors, and most likely those of the longest texts.
            return (yield from Keywords.of(descriptive, max(descriptive.texts, key=descriptive.text_length), rows))
        if descriptive.array_columns is not None:
            return (yield from Conditions.of_numbers(descriptive.array_columns, rows))
        return None


def columns_in_names(table: Table, names: Sequence[str]) -> list[str]:
    """Return the titles of the columns or genes that these names of clusters say something about."""
    descriptive = descriptive_columns(table)
    text = "\n".join(name for name in names if not re.fullmatch(r"Cluster \d+", name))
    if descriptive.genes is not None:
        terms = set(re.split(r", |\n", re.sub(r"\bgene | \(\d+\)$", "", text, flags=re.MULTILINE)))
        return [title for title in map(descriptive.genes.title, range(len(descriptive.genes.names))) if title in terms]
    if places := [
        place for place in (*descriptive.measurements, *descriptive.categories) if place in descriptive.features
    ]:
        titles = [title_of(table.frame.names[place]) for place in dict.fromkeys(places)]
        return [title for title in titles if _mentions(text, title)]
    if descriptive.texts and text:
        return [title_of(table.frame.names[max(descriptive.texts, key=descriptive.text_length)])]
    columns = descriptive.array_columns
    titles = [] if columns is None else list(map(columns.title, range(len(columns.names))))
    return [title for title in titles if _mentions(text, title)]


def _mentions(text: str, title: str) -> bool:
    """A term begins with a title, as in "x = level", or ends with one, as in "high x". A long one may be cut short."""
    title, uncut = " ".join(title.split()), _LONGEST_TERM // 2
    ending = "" if len(title) > uncut else r"(?= =|, |$| \(\d+\)$)"
    return bool(re.search(rf"(?<!\S){re.escape(title[:uncut])}{ending}", text, re.MULTILINE))


def _distinct_names(described: list[tuple[list[str], list[str]]]) -> list[str]:
    terms = [[_shortened(term) for term in (*best, *spare)] for best, spare in described]
    used = [_fitting(each[: len(best)]) for each, (best, _) in zip(terms, described, strict=True)]
    # The same terms in another order count as the same name.
    same_name = Counter(frozenset(each[:count]) for each, count in zip(terms, used, strict=True))
    names: dict[str, None] = {}
    spellings: dict[frozenset[str], str] = {}
    for cluster, (each, count) in enumerate(zip(terms, used, strict=True)):
        chosen = each[: count + (same_name[frozenset(each[:count])] > 1)] if count else [f"Cluster {cluster}"]
        name = spellings.setdefault(frozenset(chosen), ", ".join(chosen))
        numbered = (f"{name} ({number})" for number in range(2, len(terms) + 2))
        names[next(other for other in chain([name], numbered) if other not in names)] = None
    return list(names)


def _fitting(terms: list[str]) -> int:
    """Return how many of these terms make a name of the usual length."""
    ends = np.cumsum([len(term) + 2 for term in terms[:_USUAL_TERMS]]) - 2
    return max(min(1, len(terms)), int(np.count_nonzero(ends <= _USUAL_LENGTH)))


def _shortened(term: str) -> str:
    term = " ".join(term.split())
    return term if len(term) <= _LONGEST_TERM else f"{term[: _LONGEST_TERM - 1]}…"
