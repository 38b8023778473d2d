"""Find the genes, or any other markers, that are common in a cluster and rare outside it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._data.features import BLOCK_CELLS, Features
from ..._data.genes import is_housekeeping
from ..._numeric.arrays import Doubles, Rows
from ..._numeric.encoding import row_blocks, sample_rows
from ..._numeric.work import Progress, Work
from ..explain.shares import shares_each

_CANDIDATES = 10
_CHANCE = 3.0  # A marker must lead by this many standard errors, since it is chosen among thousands.
# A further marker must score this share of the first one's score.
_LEAST_OF_BEST = 0.2
_GENE_CELLS = 100_000_000
_FEWEST_CELLS_SAMPLED, _MOST_CELLS_SAMPLED = 2_000, 10_000


def markers(ours: Doubles, theirs: Doubles, size: int, total: int, most: int) -> tuple[Rows, Doubles]:
    """Return the columns that are most common inside and seldom outside, best first, and their scores.

    The best has the score 1. `ours` are shares of `size` rows, and `theirs` of the rest of `total`.
    """
    raised = np.flatnonzero(ours > theirs)
    if len(raised) == 0:
        return raised, np.empty(0)
    ours, theirs = ours[raised], theirs[raised]
    scores = (ours - theirs) * ours / (ours + 2 * theirs)
    # On this scale a share has the same standard error whatever its size.
    lead = 2 * (np.arcsin(np.sqrt(ours)) - np.arcsin(np.sqrt(theirs)))
    beyond_chance = np.flatnonzero(lead >= _CHANCE * np.sqrt(1 / size + 1 / (total - size)))
    best = beyond_chance[np.argsort(-scores[beyond_chance], kind="stable")[:most]]
    return raised[best], scores[best] / scores[best[:1]]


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

    def ranked(self, codes: Rows, count: int) -> Iterator[tuple[Rows, Doubles]]:
        """Yield the markers and their scores for each code below `count`."""
        codes = codes[self.sampled]
        for code, shares in enumerate(shares_each(self.raised, codes, count)):
            yield markers(*shares, int(np.sum(codes == code)), len(codes), _CANDIDATES)

    def terms(self, codes: Rows, count: int) -> Iterator[tuple[list[str], list[str]]]:
        for best, scores in self.ranked(codes, count):
            strong = np.count_nonzero(scores >= _LEAST_OF_BEST)
            titles = [self.genes.title(place) for place in best.tolist()]
            titles = [f"gene {title}" if title.isdecimal() else title for title in titles]
            yield titles[:strong], titles[strong:]
