"""From the chosen columns to the matrix that is mapped, by a recipe that new rows can follow too."""

import hashlib
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from .._numeric.arrays import Doubles, Mask, Rows
from .._numeric.encoding import canonical_csr, row_blocks
from .._numeric.matrix import Matrix
from .._numeric.precomputed import is_sparse
from .balance import OneHot, Scaling
from .choose import ChosenFeatures
from .counts import CountsRecipe
from .dataframes import ALL
from .features import BLOCK_CELLS, Features, array_features
from .looks import Looks
from .missing import Gaps, filled, find_gaps, matrix_of
from .text_cells import Levels
from .witness import Witness
from .words import counted, listed

PREPARATIONS = ("auto", "table", "counts")


@dataclass(frozen=True)
class FeatureRecipe:
    """The matrix has the prepared numbers first, and then each category's columns."""

    numbers: Scaling | CountsRecipe | None = None
    categories: Mapping[Hashable, OneHot] = field(default_factory=dict)

    def __call__(self, numbers: Any, codes: Sequence[Rows]) -> Any:
        prepared = numbers if self.numbers is None else self.numbers(numbers)
        encoded = [one_hot(each) for one_hot, each in zip(self.categories.values(), codes, strict=True)]
        return np.hstack([prepared, *encoded]) if encoded else prepared


@dataclass(frozen=True, eq=False)
class Mapped:
    matrix: Matrix
    usable: Rows
    choice: ChosenFeatures  # with any empty columns
    numbers: Features  # without them
    recipe: FeatureRecipe
    prepared: str | None
    notices: Sequence[str]
    witness: Witness
    dropped: int  # rows, for their gaps
    digest: str | None  # of the user's own values, if the matrix holds others

    @cached_property
    def features(self) -> list[Hashable]:
        if self.choice.source is not None:
            return [self.choice.source]
        used = {*self.numbers.names, *self.recipe.categories}
        return [name for name in self.choice.order or self.numbers.names if name in used]

    @cached_property
    def looks(self) -> Looks:
        return Looks(self.numbers, are_genes=self.choice.are_genes)

    def part(self, matrix: Matrix) -> "Mapped":
        """Some of the rows, only to judge their `looks` and `shares`. These no longer read the user's own values."""

        def read(rows: Any, columns: Rows | None) -> Any:
            return matrix.decoded(rows)[:, slice(len(self.numbers.names)) if columns is None else columns]

        numbers = replace(self.numbers, n_rows=matrix.shape[0], read=read, is_sparse=matrix.is_sparse)
        return replace(self, matrix=matrix, numbers=numbers, dropped=0)

    def shares(self, standardize: bool) -> dict[Hashable, float]:
        """Each number's and category's share of the squared distances."""
        varying = self.matrix.moments[1] > 0
        columns: Doubles = varying / varying.sum() if standardize else self.matrix.variance_shares()
        if isinstance(self.recipe.numbers, CountsRecipe):
            columns = self.recipe.numbers.column_shares(columns)
        widths = [1] * len(self.numbers.names) + [len(each.shares) for each in self.recipe.categories.values()]
        totals = np.add.reduceat(columns, np.cumsum([0, *widths[:-1]]))
        return dict(zip([*self.numbers.names, *self.recipe.categories], totals.tolist(), strict=True))


def map_choice(choice: ChosenFeatures, prepared: str | None, missing: str, blank: Mask | None = None) -> Mapped:
    """`blank` marks the rows that hold nothing at all, which no preparation puts on the map."""
    categories = {name: levels for name, levels in choice.categories if levels.names}
    if prepared == "counts" and categories:
        raise ValueError(f'prepare="counts" needs counts, so {listed(categories)} cannot be among the features.')
    if missing == "raise" and (open_ended := [name for name, each in choice.categories if (each.codes < 0).any()]):
        raise ValueError(f'Values are missing in {listed(open_ended)}. Fill them, or pass missing="impute".')
    policy = "impute" if prepared == "table" and missing == "drop" else missing
    gaps = find_gaps(choice.numbers, policy, blank, may_be_empty=bool(categories))
    numbers, usable = gaps.features, gaps.usable

    one_hots = {name: OneHot.fit(levels, usable) for name, levels in categories.items()}
    if prepared == "counts":
        recipe, matrix, notices = _map_counts(gaps)
    elif prepared is None and not one_hots:
        recipe, matrix, notices = FeatureRecipe(), matrix_of(numbers, usable, gaps.medians), []
    else:
        recipe = FeatureRecipe(Scaling.fit(numbers, usable) if prepared else None, one_hots)
        matrix = _map_columns(gaps, recipe, [levels.codes for levels in categories.values()])
        notices = [_table_notice(len(numbers.names), list(one_hots))] if prepared else []
    if empty := [name for name, _ in choice.categories if name not in categories]:
        notices.append(f"Ignored {counted(len(empty), 'empty column')}: {listed(empty)}.")
    dropped = numbers.n_rows - len(usable) - (0 if blank is None else int(blank.sum()))
    digest = _digest(numbers, usable, list(categories.values())) if prepared or categories else None
    notices = gaps.notices + notices
    return Mapped(matrix, usable, choice, numbers, recipe, prepared, notices, Witness(numbers), dropped, digest)


def _digest(numbers: Features, usable: Rows, categories: list[Levels]) -> str:
    """The same on any machine, which the last bits of a prepared matrix are not. Saved files hold it."""
    digest = hashlib.sha256(repr((len(usable), len(numbers.names), [each.names for each in categories])).encode())

    def add(values: Any) -> None:
        doubles = np.asarray(values, dtype=np.float64)
        # NaN and both infinities hash alike, and so do 0.0 and -0.0.
        digest.update(np.ascontiguousarray(np.where(np.isfinite(doubles), doubles + 0.0, np.inf), "<f8").data)

    if numbers.is_sparse:
        whole = numbers.read(ALL, None).tocsr()
        for rows in row_blocks(len(usable), whole.nnz // whole.shape[0], BLOCK_CELLS):
            block = canonical_csr(whole[usable[rows]]).tocoo()
            add(np.column_stack([block.row + rows.start, block.col, block.data]))
    else:
        for rows in row_blocks(len(usable), len(numbers.names), BLOCK_CELLS):
            add(numbers.read(usable[rows], None))
    for levels in categories:
        add(levels.codes[usable])
    return digest.hexdigest()


def _map_columns(gaps: Gaps, recipe: FeatureRecipe, codes: list[Rows]) -> Matrix:
    numbers, usable = gaps.features, gaps.usable
    if numbers.is_sparse:
        return Matrix.from_array(recipe(filled(numbers.read(usable, None), gaps.medians), []))

    def read(start: int, stop: int) -> Any:
        rows = usable[start:stop]
        return recipe(filled(numbers.read(rows, None), gaps.medians), [each[rows] for each in codes])

    width = len(numbers.names) + sum(len(each.shares) for each in recipe.categories.values())
    return Matrix.from_rows((len(usable), width), read)


def _table_notice(numbers: int, categories: list[Hashable]) -> str:
    parts = [f"scaled {counted(numbers, 'numeric column')}, with outliers drawn in"] if numbers else []
    parts += [f"encoded {listed(categories)} as categories"] if categories else []
    return f'Prepared as a table, so that all columns weigh alike (prepare="table"): {", and ".join(parts)}.'


def _map_counts(gaps: Gaps) -> tuple[FeatureRecipe, Matrix, list[str]]:
    numbers, usable, width = gaps.features, gaps.usable, len(gaps.features.names)
    row_cost = width
    if numbers.is_sparse:
        whole = numbers.read(ALL, None).tocsr()  # rows are slow to take from any other format
        numbers, row_cost = array_features(whole), whole.nnz // whole.shape[0]

    def blocks() -> Iterator[Any]:
        for rows in row_blocks(len(usable), row_cost, BLOCK_CELLS):
            yield filled(numbers.read(usable[rows], None), gaps.medians)

    counts = CountsRecipe.fit((len(usable), width), blocks)
    scores, empty, fractions = [], 0, False
    for block in blocks():
        scores.append(counts(block).astype(np.float32))
        stored = block.data if is_sparse(block) else block
        empty += int(np.count_nonzero(block.sum(axis=1) == 0))
        fractions = fractions or (stored.dtype.kind == "f" and bool((stored != np.rint(stored)).any()))
    notices = [
        f'Prepared as counts (prepare="counts"): normalised each row by its total, took log1p, and reduced the '
        f"{len(counts.columns):,} most variable of {counted(width, 'column')} "
        f"to {counted(scores[0].shape[1], 'component')}."
    ]
    if empty:
        notices.append(f"{empty:,} of {len(usable):,} rows have no counts at all, so they lie together on the map.")
    if fractions:
        notices.append("Some of the counts are not whole numbers; if they are normalised already, leave prepare out.")
    return FeatureRecipe(counts), Matrix.from_array(np.concatenate(scores)), notices
