"""Find the keywords or marker genes that are common in a cluster and rare outside it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._data.features import BLOCK_CELLS, Features
from ..._data.genes import is_housekeeping
from ..._numeric.arrays import Doubles, Rows
from ..._numeric.encoding import row_blocks, sample_rows
from ..._numeric.work import Progress, Work
from ..explain.descriptive_columns import DescriptiveColumns
from ..explain.shares import shares_each
from ..explain.vocabulary import Vocabulary

_CANDIDATES = 10
_CHANCE = 3.0  # A marker must lead by this many standard errors, since it is chosen among thousands.
# A further marker must score this share of the first one's score.
_LEAST_OF_BEST = 0.2
# A word is shown in a phrase, if that is in this share of the cluster's texts with the word.
_PHRASE_SHARE = 0.5
_GENE_CELLS = 100_000_000
_FEWEST_CELLS_SAMPLED, _MOST_CELLS_SAMPLED = 2_000, 10_000


def _markers(ours: Doubles, theirs: Doubles, size: int, total: int) -> tuple[Rows, int]:
    """Return the columns that are most common inside and seldom outside, best first, and how many stand out."""
    raised = np.flatnonzero(ours > theirs)
    if len(raised) == 0:
        return raised, 0
    ours, theirs = ours[raised], theirs[raised]
    scores = (ours - theirs) * ours / (ours + 2 * theirs)
    # On this scale a share has the same standard error whatever its size.
    lead = 2 * (np.arcsin(np.sqrt(ours)) - np.arcsin(np.sqrt(theirs)))
    beyond_chance = np.flatnonzero(lead >= _CHANCE * np.sqrt(1 / size + 1 / (total - size)))
    best = beyond_chance[np.argsort(-scores[beyond_chance], kind="stable")[:_CANDIDATES]]
    return raised[best], int(np.count_nonzero(scores[best] >= _LEAST_OF_BEST * scores[best].max(initial=0)))


def _markers_each(holds: Any, codes: Rows, count: int) -> Iterator[tuple[Rows, int, Doubles]]:
    sizes = np.bincount(codes, minlength=count)
    for size, (ours, theirs) in zip(sizes, shares_each(holds, codes, count), strict=True):
        yield (*_markers(ours, theirs, size, len(codes)), ours)


@dataclass(frozen=True)
class MarkerGenes:
    genes: Features
    sampled: Rows
    raised: Any  # It has sampled cells by genes, with 1 where a gene is above its mean.

    @staticmethod
    def of(genes: Features, rows: Rows) -> Work["MarkerGenes"]:
        from scipy import sparse

        width = len(genes.names)
        sampled = sample_rows(len(rows), int(np.clip(_GENE_CELLS // width, _FEWEST_CELLS_SAMPLED, _MOST_CELLS_SAMPLED)))
        blocks = row_blocks(len(sampled), width, BLOCK_CELLS)

        def read(block: slice) -> Any:
            values = sparse.csr_array(genes.read(rows[sampled[block]], None).astype(np.float32))
            np.nan_to_num(values.data, copy=False, posinf=0, neginf=0)
            if genes.is_normalised:  # On the scale of counts, a gene is above its mean only where it stands out.
                np.expm1(values.data, out=values.data)
            return values

        means, parts = np.zeros(width), []
        may_name = np.array([not is_housekeeping(genes.title(place)) for place in range(width)])
        for block in blocks:
            yield Progress("Reading genes", 0.5 * block.start / len(sampled))
            means += read(block).sum(axis=0) / len(sampled)
        for block in blocks:
            yield Progress("Reading genes", 0.5 + 0.5 * block.start / len(sampled))
            values = read(block)
            values.data = (values.data > means[values.indices]) & may_name[values.indices]
            values.eliminate_zeros()
            parts.append(values)
        return MarkerGenes(genes, sampled, sparse.vstack(parts, "csr"))

    def terms(self, codes: Rows, count: int) -> Iterator[tuple[list[str], list[str]]]:
        for best, strong, _ in _markers_each(self.raised, codes[self.sampled], count):
            titles = [self.genes.title(place) for place in best.tolist()]
            titles = [f"gene {title}" if title.isdecimal() else title for title in titles]
            yield titles[:strong], titles[strong:]


@dataclass(frozen=True)
class Keywords:
    vocabulary: Vocabulary
    sampled: Rows
    words: Any  # This matrix has sampled texts by words.
    phrases: Any  # This one has sampled texts by pairs of words.

    @staticmethod
    def of(descriptive: DescriptiveColumns, place: int, rows: Rows) -> Work["Keywords"]:
        sampled = sample_rows(len(rows), descriptive.most_texts(place))
        vocabulary, texts = yield from descriptive.vocabulary(place, rows[sampled])
        words = vocabulary.word_matrix[texts]
        yield Progress("Reading texts", 1.0)
        return Keywords(vocabulary, sampled, words, vocabulary.phrases[1][texts])

    def terms(self, codes: Rows, count: int) -> Iterator[tuple[list[str], list[str]]]:
        codes = codes[self.sampled]
        words, pairs = self.vocabulary.words, self.vocabulary.phrases[0]
        both = zip(_markers_each(self.words, codes, count), shares_each(self.phrases, codes, count), strict=True)
        for (best, strong, word_shares), (pair_shares, _) in both:
            common = np.flatnonzero(pair_shares >= _PHRASE_SHARE * word_shares[best].min(initial=1))
            common = common[np.argsort(-pair_shares[common], kind="stable")]
            said: list[str] = []
            found: tuple[list[str], list[str]] = [], []
            for rank, word in enumerate(best):
                usual = common[pair_shares[common] >= _PHRASE_SHARE * word_shares[word]]
                choices = [*(pair for pair in pairs[usual] if word in pair), [word]]
                fresh = (choice for choice in choices if not any(_alike(a, b) for a in words[choice] for b in said))
                if (term := next(fresh, None)) is not None:
                    said += list(words[term])
                    found[rank >= strong].append(" ".join(words[term]))
            yield found


def _alike(first: str, second: str) -> bool:
    """Return whether these may be forms of one word, as "verify" and "verification" are. It needs no dictionary."""
    shorter = min(len(first), len(second))
    shared = next((at for at in range(shorter) if first[at] != second[at]), shorter)
    return (
        first == second or shared >= 5 or (shared >= max(3, shorter - 1) and max(len(first), len(second)) - shared <= 4)
    )
