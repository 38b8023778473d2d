"""The chosen features on their way to a matrix. The rows are known at once, and the rest is work for the background."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..._neighbors.metrics import SAME_SETS, refuse_negative
from ..._numeric.arrays import Doubles, Rows
from ..._numeric.encoding import canonical_csr, row_blocks, sample_rows
from ..._numeric.matrix import MIN_ROWS, Matrix
from ..._numeric.shared_work import SharedWork
from ..._numeric.work import Progress, Work
from ...errors import UserError
from ..columns.batches import Batches, split_notices, with_unknown_batches
from ..columns.content import Content
from ..columns.frame import Frame
from ..encoders.choosing import choose_encoder
from ..encoders.encoder import Encoder
from ..features import ALL, Features, array_features
from ..spec import Choice, Spec
from ..words import counted, listed, quoted
from .batches import BatchCorrection
from .contents import Contents, EncodedColumn
from .counts import CountComponents, negative_counts
from .dithering import Dithering
from .encoding import Encoding, Indicators
from .gaps import FillGaps, Gaps, filling_notices, find_gaps, usable_rows
from .reduction import Reduction
from .scaling import Scaling, UnitLength
from .step import Fit, Step

_DUPLICATE_SHARE = 0.1
_BATCH_COMPONENTS = 100


class Fitted(NamedTuple):
    matrix: Matrix
    steps: Sequence[Step] = ()
    notices: Sequence[str] = ()
    correction: BatchCorrection | None = None  # It comes last, and is the one step that needs more than the features.


class Pipeline:
    """Making one takes a single pass over the values, and raises whatever that shows to be wrong."""

    def __init__(self, choice: Choice, spec: Spec, frame: Frame, batches: Batches | None) -> None:
        """`frame` describes the rows."""
        self.choice, self.batches, self._missing = choice, batches, spec.missing
        self._notices = list(choice.notices)
        self._gaps: Gaps | None = None  # of the usable rows. A file is not read until the work begins
        self.usable: Rows = np.arange(choice.values.n_rows)  # the rows that the matrix holds
        self.encoders: dict[Hashable, Encoder] = {}
        if choice.distances is not None:
            self.work = SharedWork.done(Fitted(choice.distances))
            return
        if not choice.values.on_disk:
            self._survey(spec)
        self.encoders = {name: choose_encoder(spec.encoder, each) for name, each in self.choice.contents.items()}
        self.work = SharedWork(partial(_fit, self.choice, self.usable, self._gaps, spec, frame, batches, self.encoders))

    @property
    def notices(self) -> list[str]:
        """What the steps find is added once they have run."""
        encoded = [" ".join([f"{self._encoding(name)}.", *each.advice]) for name, each in self.encoders.items()]
        return [*self._notices, *encoded, *(fitted.notices if (fitted := self.work.known) else ())]

    @property
    def summary(self) -> str:
        """One line on what is done to the features."""
        choice, gaps = self.choice, self._gaps
        done = {
            "table": ["Columns are put on one scale, and count as far as they show structure"],
            "sets": ["Each level of a category, and each quarter of a number, is a member of the row's set"],
            "counts": [f"{'Logged counts' if choice.log_base else 'Counts'} are normalised and cut to components"],
            "direction": ["The vectors are compared by their direction"],
            None: ["The data are distances" if choice.distances else "The values are used as they are"],
        }[choice.preparation]
        if self.encoders:
            parts = [*map(self._encoding, self.encoders), *done * (len(self.encoders) < len(choice.features))]
            done = [parts[0], *(part[0].lower() + part[1:] for part in parts[1:])]
        if gaps is not None and gaps.by_column is not None:
            filled = np.delete(gaps.by_column, _coded(choice)).sum()
            done += [f"{counted(filled, 'gap')} filled with the median"] * bool(filled)
        done += [f"the effect of {listed(self.batches.names)} is taken out"] if self.batches else []
        return " ".join(
            [f"{'; '.join(done)}.", *(line for each in self.encoders.values() for line in each.advice[-1:])]
        )

    def _encoding(self, name: Hashable) -> str:
        return f"The {self.choice.contents[name].medium}s in {quoted(name)} are encoded by {self.encoders[name].title}"

    def encoded_column(self, name: Hashable) -> Work[EncodedColumn]:
        """A column of texts or pictures, with the vectors that its encoder gave."""
        [step] = (yield from self.work.pieces()).steps
        assert isinstance(step, Contents)
        return next(column for column in step.columns.values() if column.name == name)

    def shares(self, matrix: Matrix, standardize: bool) -> Doubles:
        """Each feature's share of the squared distances in `matrix`, which holds some or all of the prepared rows."""
        varying = matrix.moments[1] > 0
        shares = varying / varying.sum() if standardize and not matrix.is_weighted else matrix.variance_shares()
        shares = matrix.columns.expand(shares) if matrix.columns else shares
        for step in reversed(self.work.result().steps):
            shares = step.input_shares(shares)
        return shares

    def every_row(self, n_rows: int, standardize: bool) -> Any:
        """A copy of the matrix in the data's units, with a row of NaN for each that it lacks. It may be sparse."""
        from scipy import sparse

        matrix = self.work.result().matrix
        if matrix.is_distances:
            raise UserError("The data are precomputed distances, so there are no features to prepare.")
        values = matrix.decoded(ALL).copy()
        if standardize and not matrix.is_weighted:
            spreads = np.where(matrix.moments[1] > 0, matrix.moments[1] * matrix.encoding.scales, np.inf)
            if matrix.is_sparse:
                values.data = (
                    values.data / spreads[matrix.columns.narrow(values).indices if matrix.columns else values.indices]
                )
            else:
                values = (values - values.mean(axis=0)) / spreads.astype(values.dtype)
        if len(self.usable) == n_rows:
            return values
        # A sparse row is marked by a NaN in its first column.
        gap = (
            sparse.csr_array(([np.nan], [0], [0, 1]), (1, values.shape[1])) if matrix.is_sparse else values[:1] * np.nan
        )
        places = np.full(n_rows, len(self.usable))
        places[self.usable] = np.arange(len(self.usable))
        return (sparse.vstack([values, gap], format="csr") if matrix.is_sparse else np.vstack([values, gap]))[places]

    def transform(self, new: Features, contents: Mapping[Hashable, Content], described: Frame | None) -> Work[Any]:
        """New rows of the same features, as the matrix would have held them: a 2-D array, or CSR if it is sparse.

        `contents` has their texts and pictures, and `described` may say which batch each is of.
        """
        fitted, block = (yield from self.work.pieces()), new.read(ALL, None)
        if fitted.matrix.is_distances:
            return block
        gaps = find_gaps(new)
        if self._missing == "raise" and gaps.by_column is not None:
            raise UserError(f"Values of the new rows are missing or infinite in {gaps.worst_columns(new)}.")
        if len(empty := np.flatnonzero(gaps.by_row == len(new.names))):
            raise UserError(f"New row {empty[0]:,} has no value in any feature, so it has no place on the map.")
        self.choice.values.check()
        block = canonical_csr(block) if self.choice.values.is_sparse else new.dense_rows(ALL)
        for step in fitted.steps:
            step = (yield from step.for_items(contents)) if isinstance(step, Contents) else step
            block = step.transform(block)
        if fitted.correction is None or self.batches is None:
            return block
        codes, count = self.batches.codes_of(described, new.n_rows), len(self.batches.combinations)
        return fitted.correction.transform(
            block, np.where(codes < count, codes, codes + len(fitted.correction.offsets))
        )

    def _survey(self, spec: Spec) -> None:
        choice, values = self.choice, self.choice.values
        gaps = find_gaps(values)
        if gaps.by_column is not None and (empty := gaps.by_column == values.n_rows).any():
            names = [values.names[place] for place in np.flatnonzero(empty).tolist()]
            if empty.all():
                raise UserError(f"There is nothing to map: every value of {listed(names)} is missing or infinite.")
            self._notices.append(f"Ignored {counted(len(names), 'empty column')}: {listed(names)}.")
            values = values.subset(np.flatnonzero(~empty))
            contents = {name: content for name, content in choice.contents.items() if name not in names}
            self.choice, gaps = replace(choice, values=values, contents=contents), find_gaps(values)

        if spec.saved_rows is not None:
            self.usable = spec.saved_rows
        else:
            if len(choice.total_rows):
                self._notices.append(f"Left row {choice.total_rows[0]:,} off the map, as the total of the others.")
                self.usable = np.delete(self.usable, choice.total_rows)
                gaps = find_gaps(values.take(self.usable))
            kept, notices = usable_rows(values.take(self.usable), gaps, spec.missing)
            self.usable, self._notices = self.usable[kept], self._notices + notices
        rows = values.take(self.usable)
        if rows.n_rows < MIN_ROWS:
            raise UserError(f"A map needs at least {MIN_ROWS} rows, and only {rows.n_rows} have values.")
        self._gaps = gaps = gaps if len(gaps.by_row) == rows.n_rows else find_gaps(rows)
        self._notices += filling_notices(rows, gaps, _coded(self.choice))

        if gaps.lowest < 0 and choice.preparation == "counts":
            raise UserError(negative_counts(gaps.lowest))
        if spec.metric == "hellinger":
            refuse_negative(gaps.lowest)
        if _are_identical(rows, lambda block: block):
            raise UserError("All rows are identical, so there is nothing to map.")
        if spec.metric == "jaccard" and not _plan(choice) and _are_identical(rows, lambda block: block != 0):
            raise UserError(SAME_SETS)


def _coded(choice: Choice) -> list[int]:
    """The places of the features whose values are codes, so that no gap in them is filled with a median."""
    places = (choice.values.lookup.find(name) for name in [*choice.levels, *choice.contents])
    return [place for place in places if place is not None]


def _categories(choice: Choice) -> Mapping[int, int]:
    """The number of levels of each category, by its place among the features."""
    places = ((choice.values.lookup.find(name), len(levels)) for name, levels in choice.levels.items())
    return {place: count for place, count in places if place is not None}


def _plan(choice: Choice) -> list[Fit]:
    """The steps that follow the filling of gaps."""
    categories = _categories(choice)
    plans: dict[Hashable, list[Fit]] = {
        "table": [
            partial(Scaling.fit, categories=categories),
            partial(Encoding.fit, categories=categories, weigh=True),
            Dithering.fit,
        ],
        "sets": [partial(Indicators.fit, categories=categories)],
        "counts": [partial(CountComponents.fit, log_base=choice.log_base)],
        "direction": [UnitLength.fit],
        None: [partial(Encoding.fit, categories=categories, weigh=False)] if categories else [],
    }
    return plans[choice.preparation]


def _fit(
    choice: Choice,
    usable: Rows,
    gaps: Gaps | None,
    spec: Spec,
    frame: Frame,
    batches: Batches | None,
    encoders: Mapping[Hashable, Encoder],
) -> Work[Fitted]:
    rows = choice.values
    yield Progress("Reading the data", 0.0)
    try:
        if rows.is_sparse or rows.on_disk:  # a file is read once, and rows are slow to take from any format but CSR
            whole = rows.read(ALL, None)
            rows = array_features(whole.tocsr() if rows.is_sparse else whole, rows.names)
        rows = rows.take(usable)
        if gaps is None:
            gaps = find_gaps(rows)
            usable_rows(rows, gaps, "impute" if spec.missing == "impute" else "raise")
        steps: list[Step]
        if choice.contents:

            def fit_others(others: Features) -> Work[tuple[list[Step], Features]]:
                return _fit_steps(replace(choice, values=others), others, find_gaps(others))

            steps = [(yield from Contents.fit(rows, choice.contents, encoders, fit_others, as_is=not spec.prepare))]
            rows = steps[0].applied_to(rows)
        else:
            steps, rows = yield from _fit_steps(choice, rows, gaps)
        if batches is not None and rows.is_sparse:  # Moving a row fills all its columns.
            steps.append((yield from Reduction.fit(rows, _BATCH_COMPONENTS)))
            rows = steps[-1].applied_to(rows)
        matrix = (yield from _scores_as_matrix(rows)) if choice.preparation and not rows.is_sparse else as_matrix(rows)
    finally:
        # A cell may have edited the data meanwhile. That is then the cause of any other error too.
        choice.values.check()
    correction = None
    if batches is not None:
        values = matrix.decoded(ALL)
        codes = with_unknown_batches(values, batches.codes[usable], len(batches.combinations))
        correction, values = yield from BatchCorrection.fit(values, codes, len(batches.combinations))
        matrix = Matrix.from_array(values)
    notices = [*(notice for step in steps for notice in step.notices), *_duplicates(matrix)]
    notices += split_notices(frame, usable, matrix.values, batches.names if batches else ())
    is_weighted = choice.preparation == "table" or bool(choice.contents)
    return Fitted(replace(matrix, is_weighted=is_weighted), steps, notices, correction)


def _fit_steps(choice: Choice, rows: Features, gaps: Gaps) -> Work[tuple[list[Step], Features]]:
    """The steps for numbers and categories, and the rows as those leave them."""
    with_gaps = np.flatnonzero([] if gaps.by_column is None else gaps.by_column)
    fill = yield from FillGaps.fit(rows, _categories(choice), with_gaps)
    steps: list[Step] = [fill]
    rows = fill.applied_to(rows) if len(with_gaps) else rows
    for fit in _plan(choice):
        steps.append((yield from fit(rows)))
        rows = steps[-1].applied_to(rows)
    return steps, rows


def as_matrix(rows: Features) -> Matrix:
    """Values of any size and offset, which the matrix reads twice to fit them into float32."""
    if rows.is_sparse:
        return Matrix.from_array(rows.read(ALL, None))
    return Matrix.from_rows((rows.n_rows, len(rows.names)), lambda start, stop: rows.read(slice(start, stop), None))


def _scores_as_matrix(rows: Features) -> Work[Matrix]:
    """Prepared values fit into float32 as they are, so each is worked out only once."""
    values = np.empty((rows.n_rows, len(rows.names)), np.float32)
    for some in rows.blocks():
        yield Progress("Preparing rows", some.start / rows.n_rows)
        values[some] = rows.read(some, None)
    return Matrix.from_array(values)


def _are_identical(rows: Features, seen: Callable[[Any], Any]) -> bool:
    """Nearly all data shows in its first rows that they are not."""
    first = seen(rows.read(slice(0, 1), None))
    for some in [slice(0, 16), *rows.blocks()]:
        block = seen(rows.read(some, None).copy())
        differing = block != (first[np.zeros(block.shape[0], np.intp)] if rows.is_sparse else first)
        if differing.count_nonzero() if rows.is_sparse else differing.any():
            return False
    return True


def _duplicates(matrix: Matrix) -> list[str]:
    if matrix.is_blurred:  # rows that differ may be stored alike, and that has a notice of its own
        return []
    n_rows, width = matrix.values.shape
    # Rows that differ in a few columns differ, which settles most data at a fraction of the cost.
    for columns in (sample_rows(width, 16), slice(None)):
        repeats = n_rows - len(pd.unique(_row_hashes(matrix.values, columns)))
        if repeats < _DUPLICATE_SHARE * n_rows:
            return []
    return [
        f"{repeats:,} of {n_rows:,} rows are duplicates of another row in every feature, so they share a spot. "
        "If they are not copies, add a feature that tells them apart."
    ]


def _row_hashes(values: Any, columns: Any) -> Any:
    if hasattr(values, "indices"):
        weighted = values.astype(np.float64)
        weighted.data *= 2 + np.sin(values.indices)
        return weighted.sum(axis=1)
    weights = np.random.default_rng(0).integers(1 << 62, size=values.shape[1])[columns] | 1
    blocks = row_blocks(len(values), len(weights))
    return np.concatenate([values[rows][:, columns].view(np.uint32) @ weights for rows in blocks])
