"""How true the map on screen is, which the status line follows."""

import weakref

from .._analysis.sampled_scores import SampledScores, ScoreSample
from .._methods.dataset import space_key
from .._neighbors.index import NeighborIndex
from .._numeric.work import Work
from .background_result import Subject
from .state import State


class LiveScores:
    name = "scoring of the map"

    def __init__(self) -> None:
        self._samples: weakref.WeakKeyDictionary[NeighborIndex, ScoreSample] = weakref.WeakKeyDictionary()

    def subject(self, state: State) -> Subject:
        level = state.level
        return Subject((level.scope, level.run.number, space_key(level.settings)), level.run.report.snapshot.iteration)

    def work(self, state: State) -> Work[SampledScores | None]:
        """None for a given map without features, since there is nothing to hold it against."""
        level = state.level
        if level.scope.measured is None:
            return None
        rows, dataset = level.measured
        yield from dataset.ready()
        index = dataset.space(level.settings)
        if index not in self._samples:
            self._samples[index] = yield from ScoreSample.of(index)
        return (yield from self._samples[index].score(index, level.embedding()[rows.positions]))
