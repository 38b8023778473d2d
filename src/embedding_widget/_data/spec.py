"""All that decides how the data is read, and the choice of features that comes of it."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import Any, Literal, TypeAlias

import numpy as np

from .._numeric.arrays import Rows
from .._numeric.matrix import Matrix
from ..errors import UserError, WrongType
from .columns.content import Content
from .features import Features
from .words import listed, quoted

PREPARATIONS = ("auto", "table", "counts")
POLICIES = ("drop", "impute", "raise")
# These are the arguments of the widget, and the rest of a spec comes from elsewhere.
ARGUMENTS = ("features", "prepare", "missing", "layer", "coordinates", "batch", "encoder")

# "direction" scales vectors to unit length, and "sets" is a table as yes-or-no columns.
Preparation: TypeAlias = Literal["table", "sets", "counts", "direction"] | None


@dataclass(frozen=True, eq=False)
class Spec:
    """Values as the user gave them. Equal specs give equal matrices, in whatever order their values were set."""

    features: Any = None
    prepare: str | None = "auto"
    missing: str = "impute"
    layer: str | None = None
    coordinates: Any = None
    batch: Any = None
    encoder: Any = "auto"
    metric: str = "euclidean"
    label: Hashable | None = None  # a column that is held out of the default features, with its twins
    # A saved map keeps its rows, even where today's rules would put others on the map.
    saved_rows: Rows | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.missing, str) or self.missing not in POLICIES:
            raise UserError(f"missing must be one of {listed(POLICIES)}, not {quoted(self.missing)}.")
        if self.prepare is not None and (not isinstance(self.prepare, str) or self.prepare not in PREPARATIONS):
            raise UserError(f"prepare must be None or one of {listed(PREPARATIONS)}, not {quoted(self.prepare)}.")
        if not callable(self.encoder) and not isinstance(self.encoder, str | PathLike):
            raise WrongType(
                'encoder must be "auto", "builtin", a model\'s name or folder, or a function from a list of texts or '
                f"pictures to an array, not {quoted(self.encoder)}."
            )
        if self.metric == "precomputed" and self.prepare not in (None, "auto"):
            raise UserError('With metric="precomputed" the data is the distances, so there is nothing to prepare.')
        if self.prepare is not None and (self.prepare, self.reads) in _CLASHES:
            raise UserError(
                f"prepare={self.prepare!r} gives scores around zero, which the metric {self.metric!r} cannot read. "
                'Choose another metric, or prepare="auto".'
            )
        if self.batch is not None and self.reads != "coordinates":
            raise UserError(
                f"Batches are taken out by moving rows, which has no meaning under the metric {self.metric!r}. "
                "Choose another metric, or leave batch out."
            )
        # A spec is read again later, so copy a list that the user may change and an iterator that would run out.
        for name in ("features", "coordinates", "batch"):
            if isinstance(value := getattr(self, name), list | Iterator):
                object.__setattr__(self, name, list(value))

    @property
    def reads(self) -> str:
        """What the metric takes the values for. Only this part of it bears on the preparation."""
        return self.metric if self.metric in ("jaccard", "hamming", "hellinger", "precomputed") else "coordinates"

    @property
    def names_encoder(self) -> bool:
        return not isinstance(self.encoder, str) or self.encoder != "auto"

    @property
    def table(self) -> Preparation:
        """The preparation that a table gets under this metric."""
        return "sets" if self.reads in ("jaccard", "hamming") else "table"


_CLASHES = {("table", "hellinger"), ("counts", "hellinger"), ("counts", "jaccard"), ("counts", "hamming")}


@dataclass(frozen=True, eq=False)
class Choice:
    """What a source makes of a spec: explicit features, and how to prepare them."""

    values: Features  # a column for each feature. That of a category holds each row's place among its `levels`
    preparation: Preparation = None
    key: Hashable | None = None  # the one column, layer or obsm key that holds them all
    levels: Mapping[Hashable, list[str]] = field(default_factory=dict)  # of the categories that have no order
    contents: Mapping[Hashable, Content] = field(default_factory=dict)  # of the texts and pictures among them
    are_genes: bool = False
    log_base: float | None = None  # of counts that were normalised and logged already
    total_rows: Rows = field(default_factory=lambda: np.empty(0, np.intp))  # they sum the others
    left_out: Mapping[Hashable, str] = field(default_factory=dict)  # why each other column is no default feature
    notices: Sequence[str] = ()
    distances: Matrix | None = None  # in place of any values

    @property
    def features(self) -> Sequence[Hashable]:
        """As the `features` argument would take them."""
        return self.values.names if self.key is None else [self.key]
