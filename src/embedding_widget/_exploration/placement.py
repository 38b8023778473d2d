"""New rows on the map, which are placed again in the background whenever it moves."""

import numpy as np

from .._analysis.placing import Placed, place_rows
from .._data.words import counted
from .._numeric.arrays import Mask
from .._numeric.work import Work
from ..errors import UserError
from .analyses import moment_of_map
from .background_result import BackgroundResult, Subject
from .cache import Cache
from .level import Level
from .state import NewRows, State


class Placement:
    name = "placing of new rows"

    def __init__(self) -> None:
        self._outside: Cache[Mask] = Cache()

    def subject(self, state: State) -> Subject:
        return Subject((state.new_rows, state.level.scope, state.level.run.number), moment_of_map(state.level))

    def work(self, state: State) -> Work[Placed]:
        """Mapped rows are given as positions in the data. New rows outside a drill-down get no place and no vote."""
        new_rows, whole, level = state.new_rows, state.levels[0], state.level
        assert new_rows is not None
        rows, dataset = level.measured
        yield from dataset.ready()
        encoded = yield from level.table.encoding(new_rows.data)
        placed = yield from place_rows(dataset, level.settings, level.embedding()[rows.positions], encoded)
        if level is not whole:
            yield from whole.scope.require_features().dataset.ready()
            inputs = new_rows, whole.scope, level.scope
            outside = self._outside.get(inputs, lambda: _lie_outside(new_rows, whole, level))
            placed.positions[outside], placed.votes[outside] = np.nan, 0
        nearest = np.where(placed.nearest < 0, -1, rows.positions[placed.nearest])
        return placed._replace(nearest=nearest, voters=rows.positions[placed.voters])


def _lie_outside(new_rows: NewRows, whole: Level, part: Level) -> Mask:
    """A new row belongs to a drill-down if the row that is nearest to it on the whole map does."""
    rows, dataset = whole.scope.require_features()
    try:
        encoded = whole.table.encode(new_rows.data)
    except UserError:  # The rows were made for the drill-down's own features.
        return np.zeros(len(new_rows.labels), bool)
    nearest, _ = dataset.space(whole.settings).query(encoded, 1)
    return np.asarray(~part.scope.rows.mask[rows.positions[nearest[:, 0]]])


def placement_notices(state: State, placement: BackgroundResult[Placed]) -> list[str]:
    """Say why new rows are not on the map."""
    if state.new_rows is None:
        return []
    if error := placement.error(state):
        return [f"The new rows are not on this map. {error}"]
    if (placed := placement.latest(state)) is None or len(state.levels) == 1:
        return []
    outside = int((np.isnan(placed.positions[:, 0]) & (placed.nearest >= 0)).sum())
    return [f"This drill-down leaves out {counted(outside, 'new row')}, nearer to other rows."] if outside else []
