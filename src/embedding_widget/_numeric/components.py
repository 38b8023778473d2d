"""Principal components of rows that are read block by block, dense or sparse, with no centred copy."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from .arrays import Doubles
from .blas import single_threaded_blas
from .eigen import leading_eigenvectors
from .encoding import row_blocks
from .precomputed import is_sparse
from .work import Progress, Work

LABEL = "Finding principal components"
# Up to here the whole covariance matrix is decomposed: 0.15 s at this width, and cubic beyond it.
_DIRECT_WIDTH = 1024
_SPARE_VECTORS = 8
# Multiply-adds between two yields: under 0.1 s in float64.
_PIECE = 1 << 30


class RowSource(Protocol):
    @property
    def shape(self) -> tuple[int, int]: ...

    @property
    def row_cost(self) -> int:
        """How many values an average row stores."""

    def block(self, rows: slice) -> Any:
        """A fresh float64 array or CSR array."""


@dataclass(frozen=True)
class Components:
    """Orthonormal `axes` as columns, by falling variance. The largest entry of each is positive."""

    mean: Doubles
    axes: Doubles
    variances: Doubles
    total_variance: float

    def project(self, source: RowSource) -> Work[Doubles]:
        """The coordinates of these rows along the axes."""
        scores = np.empty((source.shape[0], self.axes.shape[1]))
        for piece in _pieces(source, self.axes.shape[1]):
            with single_threaded_blas():
                for rows in piece:
                    scores[rows] = _centred_product(source.block(rows), self.mean, self.axes)
            yield Progress(LABEL, 1.0)
        return scores


def principal_components(source: RowSource, count: int, *, rough: bool = False) -> Work[Components]:
    """The first `count` components. `rough` ends sooner on wide data, for uses that need only about the right span."""
    n, width = source.shape
    mean, total = yield from _mean_and_scatter(source)
    if width <= max(_DIRECT_WIDTH, 3 * (count + _SPARE_VECTORS)):
        scatter = yield from _scatter_matrix(source, mean)
        with single_threaded_blas():
            values, axes = np.linalg.eigh(scatter)
        values, axes = values[::-1][:count], axes[:, ::-1][:, :count]
    else:
        values, axes = yield from leading_eigenvectors(
            lambda vectors, progress: _scatter_times(source, mean, vectors, progress),
            np.random.default_rng(0).standard_normal((width, count + _SPARE_VECTORS)),
            wanted=count,
            tolerance=1e-2 if rough else 1e-6,
            max_steps=8 if rough else 100,
            label=LABEL,
        )
    signs = np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(count)])
    return Components(mean, np.ascontiguousarray(axes * signs), np.maximum(values, 0) / (n - 1), total / (n - 1))


def _pieces(source: RowSource, columns: int, *, densified: bool = False) -> list[list[slice]]:
    """Blocks of rows, in lists that each take one bounded piece of work to multiply by this many columns."""
    n, width = source.shape
    cost = width if densified else source.row_cost
    sparse = cost < width
    # Each sparse block also pays for a dense (width, columns) result, so there are few of them.
    blocks = row_blocks(n, cost, max(1 << 18, width * columns) if sparse else max(1 << 18, 256 * min(width, 4096)))
    block_cost = (blocks[0].stop if blocks else 1) * cost * (columns + 32) * (8 if sparse else 1)
    step = max(1, _PIECE // block_cost)
    return [blocks[start : start + step] for start in range(0, len(blocks), step)]


def _centred_product(block: Any, mean: Doubles, vectors: Doubles) -> Any:
    if is_sparse(block):
        return block @ vectors - mean @ vectors
    block -= mean
    return block @ vectors


def _mean_and_scatter(source: RowSource) -> Work[tuple[Doubles, float]]:
    """The mean row and the summed squared distance from it. Stored columns have no offset large enough to cancel."""
    n, width = source.shape
    sums, squares = np.zeros(width), 0.0
    for piece in _pieces(source, 1):
        for rows in piece:
            block = source.block(rows)
            sums += block.sum(axis=0)
            squares += float(np.square(block.data if is_sparse(block) else block).sum())
        yield Progress(LABEL, 0.0)
    return sums / n, squares - float(np.square(sums).sum()) / n


def _scatter_matrix(source: RowSource, mean: Doubles) -> Work[Doubles]:
    n, width = source.shape
    scatter = np.zeros((width, width))
    for piece in _pieces(source, width, densified=True):
        with single_threaded_blas():
            for rows in piece:
                block = source.block(rows)
                centred = (block.toarray() if is_sparse(block) else block) - mean
                scatter += centred.T @ centred
        yield Progress(LABEL, piece[-1].stop / n)
    return scatter


def _scatter_times(source: RowSource, mean: Doubles, vectors: Doubles, progress: Progress) -> Work[Doubles]:
    product = np.zeros_like(vectors)
    for piece in _pieces(source, 2 * vectors.shape[1]):
        with single_threaded_blas():
            for rows in piece:
                block = source.block(rows)
                # The scores sum to zero over all rows, so it does not matter whether this side is centred.
                product += block.T @ _centred_product(block, mean, vectors)
        yield progress
    return product
