"""Everything that could be a feature, with what it counts for, as the Data popover lists it."""

from collections.abc import Callable, Hashable
from typing import NamedTuple

from .._numeric.matrix import Matrix
from ..errors import UserError
from .columns.batches import batch_obstacle, likely_batches
from .columns.kinds import WORDS, Kind
from .columns.names import is_map_column
from .table import Table


class FeatureChoice(NamedTuple):
    name: Hashable  # as `features` takes it
    title: str
    used: bool
    share: float | None  # of the squared distances, once the features are prepared
    obstacle: str | None  # why it cannot be used
    note: str | None  # why it is no default feature
    alone: bool  # a whole matrix or a column of vectors, which must be the only feature


def checklist(
    table: Table, prepared: Callable[[], Matrix | None] = lambda: None, standardize: bool = False
) -> list[FeatureChoice]:
    """`prepared` gives the rows that the shares are about, if they are known. In a drill-down they are not all."""
    options, choice = table.source.options(table.spec, table.choice), table.choice
    shares: dict[Hashable, float | None] = {}
    if options and choice is not None:
        is_all_of_x = choice.are_genes and choice.key is None and all(each.alone for each in options)
        if choice.key is not None or is_all_of_x:
            shares = {choice.key or "X": 1.0}
        elif (matrix := prepared()) is None:
            shares = dict.fromkeys(choice.features)
        else:
            shares = dict(
                zip(choice.features, table.require_pipeline().shares(matrix, standardize).tolist(), strict=True)
            )
    notes = choice.left_out if choice else {}
    return [
        FeatureChoice(name, title, name in shares, shares.get(name), obstacle, notes.get(name), alone)
        for name, title, obstacle, alone in options
    ]


def batch_choices(table: Table) -> list[Hashable]:
    """The columns of labels. Numbers are offered only under the name of a batch, since a table may have thousands."""
    if table.pipeline is None or table.spec.reads != "coordinates":
        return []
    now = table.source.live.now()
    frame = now if table.source.live.lines_up(now, table.feature_columns) else table.frame
    likely = likely_batches(frame, ())
    labels = [at for at, kind in enumerate(frame.stored_kinds) if kind in (*WORDS, Kind.BOOL)]
    others = [frame.names[at] for at in labels if not is_map_column(frame.names[at]) and not batch_obstacle(frame, at)]
    return list(dict.fromkeys([*likely, *others]))


def toggled(table: Table, name: Hashable, used: bool) -> list[Hashable]:
    """The features with one ticked or unticked. A whole matrix or a column of vectors goes with no other."""
    choices = checklist(table)
    if not used:
        features = [choice.name for choice in choices if choice.used and choice.name != name]
        if not features and table.coordinates is None:
            raise UserError("A map needs at least one feature. Tick another first.")
        return features
    if any(choice.alone and choice.name == name for choice in choices):
        return [name]
    return [choice.name for choice in choices if choice.name == name or (choice.used and not choice.alone)]
