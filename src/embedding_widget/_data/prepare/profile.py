"""What a sample of some numbers looks like, from which "auto" picks a preparation."""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import cached_property

import numpy as np

from ..._numeric.arrays import Doubles, Mask
from ..._numeric.encoding import sample_rows
from ..features import Features
from ..spec import Preparation
from ..words import title_of

_SAMPLE_CELLS, _MOST_DENSE_CELLS = 1 << 19, 1 << 22
# Numbered columns are a vector, not separate measurements, from this many on.
_VECTOR_WIDTH = 100
# Fewer than this are seldom an image, or a panel of genes.
_MANY_COLUMNS = 32
_UNLIKE_SPREADS = 10
# From this share on, one column's spread is about 2.5 times that of all the others together.
_DOMINANT_SHARE = 0.86
# So many columns beside counts may be something else, such as a measure of quality.
_ODD_SHARE = 0.03
_COMPONENT_NAME = re.compile(r"(?i)(x_)?(pca?|comp(onent)?|svd|harmony|lsi)[\W_]*")
_PIXEL_NAME = re.compile(r"(?i)(px|pixel)[\W_]*|x")
_DIGITS = re.compile(r"\d+")


def numbered_family(names: Sequence[Hashable]) -> tuple[str, list[int]] | None:
    """The stem that most of the names share, as "pixel" in "pixel7", and the places of those that do.

    Years and other labels that happen to be numbers do not start at 0 or 1, and count only if there are very many.
    """
    families = defaultdict(list)
    for place, name in enumerate(names):
        stem, count = _DIGITS.subn("", title_of(name))
        if count:
            families[stem].append(place)
    stem, places = max(families.items(), key=lambda item: len(item[1]), default=("", []))
    if len(places) < 2 or 2 * len(places) <= len(names):
        return None
    first = min(int(_DIGITS.findall(title_of(names[place]))[-1]) for place in places)
    return (stem, places) if first <= 2 or len(places) > _VECTOR_WIDTH else None


class Profile:
    def __init__(self, numbers: Features, *, are_genes: bool = False) -> None:
        self._numbers, self._are_genes = numbers, are_genes
        self._width = len(numbers.names)

    def preparation(self, *, are_named: bool, beside_texts: bool) -> Preparation:
        """`are_named` says that these are a table's columns, which are separate measurements unless they show more."""
        if beside_texts and self.is_embedding:
            return "direction"
        if self.are_counts:
            return "counts"
        if self._numbers.is_sparse or self.share_a_unit:
            return None
        is_position = {title_of(name).casefold() for name in self._numbers.names} <= set("xyz")
        if are_named and not is_position and (self._stem is None or self._width < _MANY_COLUMNS // 2):
            return "table"
        return "table" if self._have_unlike_spreads else None

    # Counts

    @cached_property
    def are_counts(self) -> bool:
        """Whether the columns count things of one kind, with at most a few `odd_columns` among them."""
        return self.have_shape_of_counts and self.odd_columns.mean() <= _ODD_SHARE

    @cached_property
    def odd_columns(self) -> Mask:
        """Those that cannot be counts like the others: negative, fractions among whole numbers, a year or a price."""
        sample = self._sample
        if self._are_genes or self._numbers.is_sparse:
            return np.full(1, sample.min() < 0)
        means, lowest = sample.mean(axis=0), sample.min(axis=0)
        fractions = (sample != np.rint(sample)).sum(axis=0)
        is_fractional = (2 * fractions > np.count_nonzero(sample, axis=0)) & self._are_mostly_whole
        stands_apart = (lowest > 0) & ((sample.std(axis=0) < 0.05 * means) | (2 * means > means.sum()))
        odd: Mask = (lowest < 0) | is_fractional | stands_apart
        return odd

    @cached_property
    def are_whole(self) -> bool:
        return bool((self._sample == np.rint(self._sample)).all())

    @cached_property
    def have_shape_of_counts(self) -> bool:
        if self._width < (_MANY_COLUMNS // 2 if self._are_genes else _MANY_COLUMNS):
            return False
        sample, positive = self._sample, self._positive
        if sample.max() <= 2 or np.mean(sample < 0) > _ODD_SHARE or self._has_ceiling or not self._are_near_whole:
            return False
        if np.quantile(positive, 0.9) > 0.9 * sample.max():  # counts have a tail, and bright pixels none
            return False
        if self._are_genes or self._numbers.is_sparse:
            return True
        # In shallow sequencing 1 is more common than 2, and 2 than 3. In deep, a few columns are far above the rest.
        rounded = np.rint(sample)
        zeros, ones, twos, threes = (float(np.mean(rounded == count)) for count in range(4))
        means = sample.mean(axis=0)
        shallow = zeros + ones > 0.2 and ones > max(twos, 0.1 * (1 - zeros)) and twos > threes > 0
        return shallow or bool(self._width > _VECTOR_WIDTH and np.quantile(means, 0.99) > 8 * np.median(means) > 0)

    def may_be_logged(self, *, is_recorded: bool) -> bool:
        """Whether these are the logarithms of counts, which stay below 20. Unrecorded ones must also be mostly zero."""
        sample = self._sample
        is_likely = is_recorded or np.mean(sample == 0) > 0.3
        return bool(is_likely and sample.min() >= 0 and sample.max() < 20 and not self._are_near_whole)

    @cached_property
    def _positive(self) -> Doubles:
        positive: Doubles = self._sample[self._sample > 0]
        return positive

    @cached_property
    def _are_mostly_whole(self) -> bool:
        return bool(np.count_nonzero(self._positive != np.rint(self._positive)) <= 0.2 * len(self._positive))

    @cached_property
    def _are_near_whole(self) -> bool:
        """Tools that share out ambiguous reads, or remove background, leave counts that are nearly whole."""
        small = self._positive[self._positive < 3.5]
        is_near = np.abs(small - np.rint(small)) <= 0.11 * np.rint(small)
        if self._are_mostly_whole or (len(small) > 0.1 * len(self._positive) and is_near.mean() > 0.85):
            return True
        # Genes that were scaled to a total but not logged need the same recipe.
        return self._are_genes and bool(self._sample.max() > 50 and np.mean(self._sample == 0) > 0.3)

    # Columns of one unit

    @cached_property
    def is_vector(self) -> bool:
        """Whether these are pixels, components or an embedding: one thing, beside which other columns are metadata."""
        if self._stem is None:
            return False
        return self._width > _VECTOR_WIDTH or self._are_pixels or self._are_components

    @property
    def is_wide(self) -> bool:
        """Whether the direction of a row says much. In a few columns, as on a map, its length is half the story."""
        return self._width >= _MANY_COLUMNS // 4

    @cached_property
    def is_embedding(self) -> bool:
        """Whether these could be the vectors of texts, whose lengths mean nothing."""
        if self._stem is None or self._width < _MANY_COLUMNS // 2 or _COMPONENT_NAME.fullmatch(self._stem):
            return False
        if self._numbers.is_sparse:
            return True
        return not self._has_ceiling and (self._width > _VECTOR_WIDTH or not self._have_unlike_spreads)

    @cached_property
    def share_a_unit(self) -> bool:
        """Whether the columns are meant to differ in weight, so that scaling them would do harm."""
        if self._stem is None:
            return False
        return self.is_vector or (self._width >= _MANY_COLUMNS and self._has_ceiling)

    def suit(self, metric: str) -> bool:
        """Whether a metric of sets can read the values as they are. Under Jaccard, a column with no zero is mute."""
        if self._numbers.is_sparse or self.share_a_unit or self.are_counts:
            return True
        lowest, highest = self._sample.min(axis=0), self._sample.max(axis=0)
        if metric == "jaccard":
            return bool(((lowest == 0) | (lowest == highest)).all())
        return self.are_whole and max(len(np.unique(values)) for values in self._sample.T) <= 20

    @cached_property
    def _stem(self) -> str | None:
        """What all the names share, if the columns are only numbered."""
        if self._numbers.numbered or self._are_genes:
            return ""
        family = numbered_family(self._numbers.names)
        return family[0] if family and len(family[1]) == self._width else None

    @cached_property
    def _has_ceiling(self) -> bool:
        """Whether many columns reach the same greatest value, as pixels, flags and ratings do, and counts do not."""
        tops = self._sample.max(axis=0)
        top = np.quantile(tops, 0.98, method="lower")
        return bool(np.sum(tops == top) > 0.2 * self._width and np.sum(tops > top) < min(0.002 * self._width, 1.5))

    @cached_property
    def _are_pixels(self) -> bool:
        """Answers to a survey have a ceiling too, but a low one."""
        is_bright = self._sample.max() > 10 or not self.are_whole or bool(_PIXEL_NAME.fullmatch(self._stem or ""))
        return self._width >= _MANY_COLUMNS and self._has_ceiling and is_bright

    @cached_property
    def _are_components(self) -> bool:
        """Components lie around zero, by falling spread, and either fall gently or are quite uncorrelated."""
        if _COMPONENT_NAME.fullmatch(self._stem or ""):
            return True
        spreads, later = self._spreads, self._sample[:, 1:]
        if self._width < 2 or spreads.min() == 0 or np.mean((later.min(axis=0) < 0) & (later.max(axis=0) > 0)) < 0.9:
            return False
        falls = spreads[:-1] / spreads[1:]
        if falls.min() < 0.75:
            return False
        correlations = np.corrcoef(self._sample / np.abs(self._sample).max(axis=0), rowvar=False)
        return bool(falls.max() < 5 or np.abs(correlations - np.eye(self._width)).max() < 1e-3)

    @cached_property
    def _have_unlike_spreads(self) -> bool:
        spreads = self._spreads[self._spreads > 0]
        if len(spreads) < 2:
            return False
        if spreads.max() > _UNLIKE_SPREADS * np.quantile(spreads, 0.25, method="lower"):
            return True
        # One column may also drown out the rest. It must do so in the bulk of the rows, and not by a few outliers.
        bulk, widest = self._variances(0.1), np.argmax(self._spreads)
        is_dominant = spreads.max() ** 2 >= _DOMINANT_SHARE * np.sum(spreads**2) and bulk[widest] > 0.6 * bulk.sum()
        return self._width > 3 and bool(is_dominant)

    # The sample

    @cached_property
    def _sample(self) -> Doubles:
        """Some rows, with the column's median for a gap. Of sparse data, never most of the rows."""
        numbers = self._numbers
        count = int(np.clip(_SAMPLE_CELLS // self._width, 64, 2_000))
        rows = sample_rows(numbers.n_rows, min(count, max(numbers.n_rows // 4, 32)) if numbers.is_sparse else count)
        if numbers.is_sparse and len(rows) * self._width > _MOST_DENSE_CELLS:
            # Hashed text has millions of columns, and a few rows use hardly any of them.
            entries = numbers.read(rows, None).tocoo()
            used, places = np.unique(entries.col, return_inverse=True)
            sample = np.zeros((len(rows), len(used) + 1))
            sample[entries.row, places] = entries.data
        else:
            sample = numbers.dense_rows(rows)
        finite = np.isfinite(sample)
        for place in np.flatnonzero(~finite.all(axis=0)):
            known = sample[finite[:, place], place]
            sample[~finite[:, place], place] = np.median(known) if len(known) else 0.0
        return sample

    def _variances(self, trimmed: float) -> Doubles:
        """Each column's, in a common unit, with this share of its values at either end, and at least one, drawn in."""
        ordered = np.sort(self._sample, axis=0)
        cut = min(int(np.ceil(trimmed * len(ordered))), (len(ordered) - 2) // 2)
        centred = np.clip(ordered, ordered[cut], ordered[-1 - cut]) / 2 - ordered[len(ordered) // 2] / 2
        variances: Doubles = (centred / (np.abs(centred).max() or 1.0)).var(axis=0)
        return variances

    @cached_property
    def _spreads(self) -> Doubles:
        return np.sqrt(self._variances(0.01))
