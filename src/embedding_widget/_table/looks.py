"""What a sample of the numbers looks like: counts, values that share one unit, or a table of unlike columns."""

import re
from collections import Counter
from functools import cached_property

import numpy as np

from .._numeric.arrays import Doubles, Rows
from .._numeric.encoding import sample_rows
from .features import Features

# From this share on, one column's spread is about 2.5 times that of all the others together.
DOMINANT_SHARE = 0.86
# It must also have this share within the middle 80 % of each column, so that a few outliers do not make it dominant.
_DOMINANT_IN_BULK = 0.6
_SAMPLE_CELLS, _MOST_DENSE_CELLS = 1 << 19, 1 << 22
# Unnamed columns are a vector, not separate measurements, from this many on.
_VECTOR_WIDTH = 100
# Fewer than this are seldom an image, or a panel of genes.
_MANY_COLUMNS = 32
_UNLIKE_SPREADS = 10
_COMPONENT_NAME = re.compile(r"(?i)(x_)?(pca?|comp(onent)?|svd)[\W_]*")


class Looks:
    def __init__(self, numbers: Features, *, are_genes: bool = False) -> None:
        self._numbers, self._are_genes = numbers, are_genes
        self._width = len(numbers.names)

    @cached_property
    def _rows(self) -> Rows:
        """Of sparse data, never most of the rows."""
        n_rows = self._numbers.n_rows
        count = int(np.clip(_SAMPLE_CELLS // self._width, 64, 2_000))
        return sample_rows(n_rows, min(count, max(n_rows // 4, 32)) if self._numbers.is_sparse else count)

    @cached_property
    def _places(self) -> Rows | None:
        """The sampled columns, if not all. Hashed text has a million, and a few rows use hardly any of them."""
        if not self._numbers.is_sparse or len(self._rows) * self._width <= _MOST_DENSE_CELLS:
            return None
        return np.union1d(self._numbers.read(self._rows, None).tocsr().indices, [0])

    @cached_property
    def _sample(self) -> Doubles:
        """Some rows, with the column's median for a gap."""
        sample = self._numbers.dense_rows(self._rows, self._places)
        finite = np.isfinite(sample)
        for place in np.flatnonzero(~finite.all(axis=0)):
            known = sample[finite[:, place], place]
            sample[~finite[:, place], place] = np.median(known) if len(known) else 0.0
        return sample

    def _variances(self, trimmed: float) -> Doubles:
        """Of each column, in a common unit, with this share of its values at either end, and at least one, drawn in."""
        ordered = np.sort(self._sample, axis=0)
        cut = min(int(np.ceil(trimmed * len(ordered))), (len(ordered) - 2) // 2)
        centred = np.clip(ordered, ordered[cut], ordered[-1 - cut]) / 2 - ordered[len(ordered) // 2] / 2
        variances: Doubles = (centred / (np.abs(centred).max() or 1.0)).var(axis=0)
        return variances

    @cached_property
    def _spreads(self) -> Doubles:
        return np.sqrt(self._variances(0.01))

    @cached_property
    def _stem(self) -> str | None:
        """What the names share if the columns are only numbered, as "pixel" in "pixel7"."""
        if self._numbers.numbered:
            return ""
        names = [str(name) for name in self._numbers.names]
        stems = Counter(re.sub(r"\d+", "", name) for name in names if re.search(r"\d", name))
        return next((stem for stem, count in stems.most_common(1) if count >= max(2, 0.8 * len(names))), None)

    @cached_property
    def _has_ceiling(self) -> bool:
        """Whether many columns reach the same greatest value, as pixels, flags and ratings do, and counts do not."""
        tops = self._sample.max(axis=0)
        top = np.quantile(tops, 0.98, method="lower")
        return bool(np.sum(tops == top) > 0.2 * self._width and np.sum(tops > top) < min(0.002 * self._width, 1.5))

    @cached_property
    def like_counts(self) -> bool:
        likely = self._are_genes or self._numbers.is_sparse
        if self._width < (_MANY_COLUMNS // 2 if self._are_genes else _MANY_COLUMNS):
            return False
        sample = self._sample
        if sample.min() < 0 or sample.max() <= 2 or (sample != np.rint(sample)).any() or self._has_ceiling:
            return False
        if np.quantile(sample[sample > 0], 0.9) > 0.9 * sample.max():  # counts have a tail, and bright pixels none
            return False
        if likely:
            return True
        # In shallow sequencing 1 is more common than 2, and 2 than 3. In deep, a few columns are far above the rest.
        zeros, ones, twos, threes = (float(np.mean(sample == count)) for count in range(4))
        means = sample.mean(axis=0)
        shallow = zeros + ones > 0.2 and ones > max(twos, 0.1 * (1 - zeros)) and twos > threes > 0
        return shallow or bool(self._width > _VECTOR_WIDTH and np.quantile(means, 0.99) > 8 * np.median(means) > 0)

    @cached_property
    def _like_components(self) -> bool:
        """Around zero, by falling spread, and either falling gently or quite uncorrelated."""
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
    def share_a_unit(self) -> bool:
        """Whether these are pixels, components or vectors, whose columns are meant to differ in weight."""
        if self._stem is None and not self._are_genes:
            return False
        if self._width > _VECTOR_WIDTH:
            return True
        return (self._width >= _MANY_COLUMNS and self._has_ceiling) or self._like_components

    def like_table(self, *, in_frame: bool) -> bool:
        """Named columns are taken for separate measurements. Numbered ones must show it, by unlike spreads."""
        if self._numbers.is_sparse or self.share_a_unit:
            return False
        if in_frame and (self._stem is None or self._width < _MANY_COLUMNS // 2):
            return True
        spreads = self._spreads[self._spreads > 0]
        unlike = len(spreads) > 1 and spreads.max() > _UNLIKE_SPREADS * np.quantile(spreads, 0.25, method="lower")
        return bool(unlike) or (self._width > 3 and self.dominant_among(0) is not None)

    def dominant_among(self, other_features: int) -> int | None:
        """The column that drowns out the rest, if one does. There may be other features, of about unit variance."""
        variances = self._spreads**2
        widest = int(np.argmax(variances))
        if not variances.any() or variances[widest] < DOMINANT_SHARE * variances.sum():
            return None
        bulk = self._variances(0.1)
        if bulk[widest] <= _DOMINANT_IN_BULK * bulk.sum() or (self._width <= _VECTOR_WIDTH and self.share_a_unit):
            return None
        place = widest if self._places is None else int(self._places[widest])
        if other_features:
            return place if self._sample[:, widest].std() ** 2 > other_features / (1 - DOMINANT_SHARE) else None
        return place if np.count_nonzero(np.ptp(self._sample / 2, axis=0)) > 1 else None
