"""Name clusters from the data: by phrases, by marker genes, or by what a table's rows have in common."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple, Protocol

from ..._data.columns.kinds import WORDS
from ..._data.columns.labels import twins_of
from ..._data.table import Table
from ..._data.words import title_of
from ..._numeric.arrays import Rows
from ..._numeric.encoding import sample_rows
from ..._numeric.work import Progress, Work
from ..explain.descriptive_columns import descriptive_columns
from .binned import short_title
from .captions import caption_phrases
from .centres import members_of
from .conditions import Conditions
from .markers import MarkerGenes
from .phrases import Phrases

# A name takes no further term past these, unless it has to differ from another.
_USUAL_TERMS, _USUAL_LENGTH = 3, 54
_LISTED_NUMBERS = 4
_MOST_CAPTIONS = 20_000
# A map of pictures was not made from the other columns, so conditions on those count only from this F-score on.
_LEAST_PICTURE_SCORE = 0.6
_NUMBERED = re.compile(r"Clusters? [\d, …]+")


class _Describer(Protocol):
    def terms(self, codes: Rows, count: int) -> Iterator[tuple[list[str], list[str]]]:
        """Yield each cluster's terms, best first, and spare ones in case two clusters get the same name."""


class _Sources(NamedTuple):
    """The columns that names may come from, as places in the frame."""

    texts: Sequence[int] = ()
    columns: Sequence[int] = ()
    captions: Sequence[int] = ()  # These are read together, as one text for each picture.


class ClusterNamer:
    """Names clusterings of the table's `rows`. The work that is the same for every clustering is done once."""

    def __init__(self, table: Table, rows: Rows) -> None:
        self._table, self._rows = table, rows
        self._describers: list[_Describer] | None = None

    def names(self, codes: Rows) -> Work[list[str]]:
        """Return a different name for each cluster. One that nothing describes is "Cluster" and its number."""
        found = _distinct_names((yield from self._described(codes)))
        return [name or f"Cluster {cluster}" for cluster, name in enumerate(found)]

    def broad_names(self, codes: Rows, names: list[str], of_cluster: Rows) -> Work[list[str]]:
        """Return a different name for each broad cluster. One that holds a single cluster has that one's name."""
        families, described = members_of(of_cluster), (yield from self._described(of_cluster[codes]))
        kept = {broad: names[family[0]] for broad, family in enumerate(families) if len(family) == 1}
        found = _distinct_names([([], []) if at in kept else each for at, each in enumerate(described)], kept.values())

        def numbered(family: Rows) -> str:
            return f"Clusters {', '.join(map(str, family[:_LISTED_NUMBERS]))}{', …' * (len(family) > _LISTED_NUMBERS)}"

        return [kept.get(broad) or found[broad] or numbered(family) for broad, family in enumerate(families)]

    def _described(self, codes: Rows) -> Work[list[tuple[list[str], list[str]]]]:
        """The first describer that has anything to say of a cluster names it. Later ones only add spare terms."""
        if self._describers is None:
            self._describers = yield from self._make_describers()
        count = int(codes.max()) + 1
        described: list[tuple[list[str], list[str]]] = [([], [])] * count
        for describer in self._describers:
            for cluster, (best, spare) in enumerate(describer.terms(codes, count)):
                yield Progress("Naming clusters", cluster / count)
                known, others = described[cluster]
                described[cluster] = (known, best + others + spare) if known else (best, spare)
        return described

    def _make_describers(self) -> Work[list[_Describer]]:
        table, rows, descriptive = self._table, self._rows, descriptive_columns(self._table)
        table.check_unchanged()
        if descriptive.genes is not None:
            return [(yield from MarkerGenes.of(descriptive.genes, rows))]
        sources, describers = _sources(table), list[_Describer]()
        for place in sources.texts:
            sampled = sample_rows(len(rows), descriptive.most_texts(place))
            vocabulary, texts = yield from descriptive.vocabulary(place, rows[sampled])
            describers.append((yield from Phrases.of(vocabulary, texts, sampled)))
        if sources.columns:
            conditions = yield from Conditions.of_columns(table, list(sources.columns), rows)
            describers.append(replace(conditions, least_score=_LEAST_PICTURE_SCORE * descriptive.maps_pictures))
        if sources.captions:
            label, sampled = table.lookup.find(table.spec.label), sample_rows(len(rows), _MOST_CAPTIONS)
            describers.append((yield from caption_phrases(table.frame, sources.captions, label, rows, sampled)))
        if not describers and descriptive.array_columns is not None:
            describers.append((yield from Conditions.of_numbers(descriptive.array_columns, rows)))
        return describers


def _sources(table: Table) -> _Sources:
    """Names come from what the map was made from, so that they never give away a label that was held out.

    Pictures have no words, so there they come from all columns but that label.
    """
    descriptive, frame = descriptive_columns(table), table.frame
    columns = list(dict.fromkeys([*descriptive.categories, *descriptive.measurements]))
    texts = [place for place in descriptive.texts if place in descriptive.mapped_texts]
    if descriptive.maps_pictures:
        label = table.lookup.find(table.spec.label)
        held_out = [] if label is None else [label, *twins_of(frame, label, columns)]
        worded = [place for place in columns if frame.kinds[place] in WORDS] + descriptive.texts + descriptive.pictures
        shown = ([place for place in dict.fromkeys(places) if place not in held_out] for places in (columns, worded))
        return _Sources(texts, *shown)
    if (mapped := [place for place in columns if place in descriptive.features]) or texts:
        return _Sources(texts, mapped)
    # The features are vectors, and most likely those of the longest texts.
    return _Sources(sorted(descriptive.texts, key=descriptive.text_length)[-1:])


def columns_in_names(table: Table, names: Sequence[str]) -> list[str]:
    """Return the titles of the columns or genes that these names of clusters say something about.

    They are read from the names, because groups that were kept from clusters and saved have nothing else.
    """
    descriptive, names = descriptive_columns(table), [name for name in names if not _NUMBERED.fullmatch(name)]
    text = "\n".join(names)
    if descriptive.genes is not None:
        terms = set(re.split(r", |\n", re.sub(r"\bgene ", "", text)))
        return [title for title in map(descriptive.genes.title, range(len(descriptive.genes.names))) if title in terms]
    sources, numbers = _sources(table), descriptive.array_columns
    texts, titles, captions = ([title_of(table.frame.names[place]) for place in places] for places in sources)
    if not texts and not titles and numbers is not None:
        titles = list(map(numbers.title, range(len(numbers.names))))
    # A phrase does not say where it is from, so each column that it may be from counts.
    mentioned = [title for title in titles if _mentions(text, title)]
    has_phrases = any(
        not any(_mentions(term, title) for title in mentioned) for name in names for term in name.split(", ")
    )
    return list(dict.fromkeys((texts + captions) * has_phrases + mentioned))


def _mentions(text: str, title: str) -> bool:
    """A condition begins with its column's title, or with "not" and that."""
    rest = r"$|, | (?:=|under|over|before|after|missing|\S*\d|\w+ \d)"
    condition = rf"(?:^|, )(?:not )?{re.escape(short_title(title))}(?:{rest})"
    return bool(re.search(condition, text, re.MULTILINE))


def _distinct_names(described: list[tuple[list[str], list[str]]], taken: Collection[str] = ()) -> list[str]:
    """Clusters whose names would be the same take further terms. If those run out, the name is left empty."""
    terms = [best + spare for best, spare in described]
    used = [_fitting(best) for best, _ in described]
    while True:
        # The same terms in another order count as the same name.
        alike = defaultdict(list)
        for cluster, count in enumerate(used):
            alike[frozenset(terms[cluster][:count])].append(cluster)
        names = [", ".join(each[:count]) for each, count in zip(terms, used, strict=True)]
        clashing = [at for same in alike.values() for at in same if len(same) > 1 or names[at] in taken]
        if not (growing := [at for at in clashing if 0 < used[at] < len(terms[at])]):
            largest = {same[0] for same in alike.values()}
            return [name if at in largest and name not in taken else "" for at, name in enumerate(names)]
        for at in growing:
            used[at] += 1


def _fitting(terms: list[str]) -> int:
    """Return how many of these terms make a name of the usual length."""
    ends = accumulate(len(term) + 2 for term in terms[:_USUAL_TERMS])
    return max(min(1, len(terms)), sum(end - 2 <= _USUAL_LENGTH for end in ends))
