"""Principal components of rows that are read block by block, dense or sparse, with no centred copy."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol

import numpy as np

from .arrays import Doubles, Rows
from .blas import steady_product
from .eigen import all_eigenvectors, leading_eigenvectors
from .encoding import row_blocks
from .jit.thread_pool import run_blocks
from .precomputed import is_sparse
from .work import Progress, Work

LABEL = "Finding principal components"
# Up to here a whole matrix of products, of columns or of rows, is decomposed: 0.15 s at this size, and cubic beyond.
_DIRECT_SIZE = 1024
# The products of rows need all rows at once, in float64.
_MOST_CELLS_AT_ONCE = 1 << 26
_SPARE_VECTORS = 8
# Multiply-adds between two yields: under 0.1 s in float64.
_PIECE = 1 << 30
# The last bits of an axis follow BLAS's threads. Rounded to this step it is the same, and so is the map that it starts.
_ROUGH_STEP = 2.0**-20


class RowSource(Protocol):
    @property
    def shape(self) -> tuple[int, int]: ...

    @property
    def row_cost(self) -> int:
        """How many values an average row stores."""

    @property
    def used_columns(self) -> Rows | None:
        """For sparse rows, the columns that store anything."""

    def block(self, rows: slice) -> Any:
        """A fresh float64 array or CSR array."""


@dataclass(frozen=True)
class _Narrowed:
    """Some columns of a source, or all. A hashed vocabulary has a million, nearly all of them empty."""

    source: RowSource
    used_columns: Rows | None

    @property
    def shape(self) -> tuple[int, int]:
        return self.source.shape if self.used_columns is None else (self.source.shape[0], len(self.used_columns))

    @property
    def row_cost(self) -> int:
        return self.source.row_cost

    def block(self, rows: slice) -> Any:
        block = self.source.block(rows)
        return block if self.used_columns is None else block[:, self.used_columns]


@dataclass(frozen=True)
class Components:
    """Orthonormal `axes` as columns, by falling variance. The largest entry of each is positive.

    `mean`, `column_variances` and `axes` have an entry for each of `columns`, or for every column if that is None.
    """

    columns: Rows | None
    mean: Doubles
    column_variances: Doubles
    axes: Doubles
    variances: Doubles

    def first(self, count: int) -> "Components":
        return replace(self, axes=self.axes[:, :count].copy(), variances=self.variances[:count])

    def axes_as_rows(self, width: int) -> Doubles:
        """The axes over all columns, the empty ones too."""
        rows = np.zeros((self.axes.shape[1], width))
        rows[:, slice(None) if self.columns is None else self.columns] = self.axes.T
        return rows

    def project(
        self, source: RowSource, *, row_by_row: bool = False, dtype: Any = np.float64, n_jobs: int = 1
    ) -> Work[Any]:
        """The coordinates of these rows along the axes. With `row_by_row`, none depends on the other rows."""
        source = _Narrowed(source, self.columns)
        scores, largest = np.empty((source.shape[0], self.axes.shape[1]), dtype), np.finfo(dtype).max
        shift = np.einsum("i,ij->j", self.mean, self.axes)

        def project_block(index: int, _stop: int, piece: list[slice]) -> None:
            block = source.block(piece[index])
            if is_sparse(block):
                product = block @ self.axes - shift
            else:
                block -= self.mean
                product = steady_product(block, self.axes, row_by_row=row_by_row)
            np.clip(product, -largest, largest, out=scores[piece[index]])

        for piece in _pieces(source, self.axes.shape[1]):
            run_blocks(project_block, len(piece), piece, block=1, n_jobs=n_jobs)
            yield Progress(LABEL, 1.0)
        return scores


def principal_components(source: RowSource, count: int, *, rough: bool = False) -> Work[Components]:
    """The first `count` components. `rough` is for what goes into a map, and needs only about the right span."""
    columns = source.used_columns
    if columns is not None and len(columns) < count:
        columns = np.union1d(columns, np.arange(count))
    source = _Narrowed(source, columns)
    n, width = source.shape
    mean, squares = yield from _mean_and_squares(source)
    direct = max(_DIRECT_SIZE, 3 * (count + _SPARE_VECTORS))
    if count <= n < width and n <= direct and n * source.row_cost <= _MOST_CELLS_AT_ONCE:
        values, axes = yield from _by_products_of_rows(source, mean, count)
    elif width <= direct:
        values, axes = all_eigenvectors((yield from _scatter_matrix(source, mean)))
    else:
        values, axes = yield from _iterated(partial(_scatter_times, source, mean), width, count, rough=rough)
    return Components(columns, mean, squares / (n - 1), _settled(axes[:, :count], rough), _variances(values[:count], n))


def components_of_scatter(scatter: Doubles, mean: Doubles, n: int, count: int) -> Work[Components]:
    """Rough components of `n` rows, from the summed products of their centred columns."""

    def times(vectors: Doubles, progress: Progress) -> Work[Doubles]:
        yield progress
        return scatter @ vectors

    if len(scatter) <= _DIRECT_SIZE:
        values, axes = all_eigenvectors(scatter)
    else:
        values, axes = yield from _iterated(times, len(scatter), count, rough=True)
    return Components(
        None, mean, np.diag(scatter) / (n - 1), _settled(axes[:, :count], True), _variances(values[:count], n)
    )


def _iterated(
    times: Callable[[Doubles, Progress], Work[Doubles]], width: int, count: int, *, rough: bool
) -> Work[tuple[Doubles, Doubles]]:
    return leading_eigenvectors(
        times,
        np.random.default_rng(0).standard_normal((width, count + _SPARE_VECTORS)),
        wanted=count,
        tolerance=1e-2 if rough else 1e-6,
        max_steps=8 if rough else 100,
        label=LABEL,
    )


def _settled(axes: Doubles, rough: bool) -> Doubles:
    """With one sign, and if `rough` without the last bits, which follow BLAS's threads."""
    axes = np.rint(axes / _ROUGH_STEP) * _ROUGH_STEP if rough else axes
    return np.ascontiguousarray(axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])]))


def _variances(eigenvalues: Doubles, n: int) -> Doubles:
    return np.maximum(eigenvalues, 0) / (n - 1)


def _pieces(source: RowSource, columns: int, *, densified: bool = False) -> list[list[slice]]:
    """Blocks of rows, in lists that each take one bounded piece of work to multiply by this many columns."""
    n, width = source.shape
    cost = width if densified else source.row_cost
    sparse = cost < width
    # Each sparse block also pays for a dense (width, columns) result, so there are few of them.
    blocks = row_blocks(n, cost, max(1 << 19, width * columns if sparse else 256 * min(width, 4096)))
    block_cost = (blocks[0].stop if blocks else 1) * cost * (columns + 32) * (8 if sparse else 1)
    step = max(1, _PIECE // block_cost)
    return [blocks[start : start + step] for start in range(0, len(blocks), step)]


def _mean_and_squares(source: RowSource) -> Work[tuple[Doubles, Doubles]]:
    """Each column's mean and summed squares about it. Stored columns have no offset large enough to cancel."""
    n, width = source.shape
    sums, squares = np.zeros(width), np.zeros(width)
    for piece in _pieces(source, 1):
        for rows in piece:
            block = source.block(rows)
            sums += block.sum(axis=0)
            squares += block.power(2).sum(axis=0) if is_sparse(block) else np.einsum("ij,ij->j", block, block)
        yield Progress(LABEL, 0.0)
    return sums / n, np.maximum(squares - np.square(sums) / n, 0)


def _by_products_of_rows(source: RowSource, mean: Doubles, count: int) -> Work[tuple[Doubles, Doubles]]:
    """For fewer rows than columns: the rows' own products give the span, and the axes are found within it."""
    block = source.block(slice(None))
    if is_sparse(block):
        products = (block @ block.T).toarray()
        products -= products.mean(axis=0)
        products -= products.mean(axis=1, keepdims=True)
    else:
        block -= mean
        products, mean = block @ block.T, np.zeros_like(mean)
    yield Progress(LABEL, 0.4)
    blends = np.ascontiguousarray(np.linalg.eigh(products)[1][:, ::-1][:, :count])
    yield Progress(LABEL, 0.7)
    span = np.linalg.qr(block.T @ blends - np.outer(mean, blends.sum(axis=0)))[0]
    scores = block @ span - mean @ span
    values, rotation = all_eigenvectors(scores.T @ scores)
    return values, span @ rotation


def _scatter_matrix(source: RowSource, mean: Doubles) -> Work[Doubles]:
    n, width = source.shape
    scatter = np.zeros((width, width))
    for piece in _pieces(source, width, densified=True):
        for rows in piece:
            block = source.block(rows)
            centred = block.toarray() if is_sparse(block) else block
            centred -= mean
            scatter += centred.T @ centred
        yield Progress(LABEL, piece[-1].stop / n)
    return scatter


def _scatter_times(source: RowSource, mean: Doubles, vectors: Doubles, progress: Progress) -> Work[Doubles]:
    product, shift = np.zeros_like(vectors), mean @ vectors
    for piece in _pieces(source, 2 * vectors.shape[1]):
        for rows in piece:
            block = source.block(rows)
            # The scores sum to zero over all rows, so it does not matter whether this side is centred.
            product += block.T @ (block @ vectors - shift)
        yield progress
    return product
