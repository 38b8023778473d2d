"""The teaching figure: the real engine, on data whose truth is known."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import traitlets
from scipy.spatial.distance import cdist

from ._methods.checks import Choice, Number
from ._numeric.arrays import Doubles, Floats, Rows
from ._table.read import read_table
from ._widget.trait_types import Checked, Derived
from ._widget.widget import EmbeddingWidget

N_ROWS, N_FEATURES, MOST_CLUSTERS = 600, 10, 10
# In standard deviations of a cluster along its own axis: clearly apart, yet near enough for a large perplexity to feel.
GAP = 7.0


def _gaussians(noise: Doubles, labels: Rows) -> Doubles:
    return noise + GAP * np.eye(N_FEATURES)[labels]


def _spreads(noise: Doubles, labels: Rows) -> Doubles:
    spread = np.geomspace(0.15, 1.5, labels.max() + 1)
    return noise * spread[labels, None] + 1.5 * GAP * np.eye(N_FEATURES)[labels]


def _gaps(noise: Doubles, labels: Rows) -> Doubles:
    gaps = np.resize([1.5 * GAP, 9 * GAP], MOST_CLUSTERS)
    along = np.cumsum(gaps) - gaps
    points = noise.copy()
    points[:, 0] += along[labels]
    return points


def _rings(noise: Doubles, labels: Rows) -> Doubles:
    """A chain: each ring passes through the next, in a plane at right angles to it."""
    angle = np.arctan2(noise[:, -1], noise[:, -2])
    points = 0.02 * noise
    points[:, 0] += np.cos(angle) + 1.3 * labels
    points[np.arange(len(labels)), 1 + labels % 2] += np.sin(angle)
    return points


class Case(NamedTuple):
    label: str
    lesson: str
    make: Callable[[Doubles, Rows], Doubles]


CASES = {
    "gaussians": Case(
        "Gaussian clusters",
        "A low perplexity breaks real clusters into clumps. One above a cluster's size starts to blur them.",
        _gaussians,
    ),
    "spreads": Case(
        "Unequal spreads",
        "The widest cluster is ten times as wide as the narrowest. The map evens that out: its sizes mean little.",
        _spreads,
    ),
    "gaps": Case(
        "Unequal gaps",
        "The clusters lie on a line, and every second gap is six times as wide. The map's gaps mean little.",
        _gaps,
    ),
    "noise": Case(
        "Pure noise",
        "This is one cloud, and the colours are arbitrary. Any clumps at a low perplexity are not in the data.",
        lambda noise, _labels: noise,
    ),
    "rings": Case(
        "Linked rings",
        "The rings are linked like a chain, which no flat picture can show. The map unlinks them or tears them.",
        _rings,
    ),
}


def generate(case: str, clusters: int) -> pd.DataFrame:
    """Every setting uses the same noise, so that a slider changes only what it names."""
    noise = np.random.default_rng(0).standard_normal((N_ROWS, N_FEATURES))
    labels = np.arange(N_ROWS) * clusters // N_ROWS
    frame = pd.DataFrame(CASES[case].make(noise, labels), columns=[f"x{axis + 1}" for axis in range(N_FEATURES)])
    return frame.assign(cluster=pd.Categorical.from_codes(labels, [f"Cluster {i + 1}" for i in range(clusters)]))


def silhouette(points: Doubles | Floats, labels: Rows) -> float | None:
    """None for a single cluster, where it has no meaning."""
    from sklearn.metrics import silhouette_score

    if len(np.unique(labels)) not in range(2, len(labels)):
        return None
    return float(silhouette_score(cdist(points, points), labels, metric="precomputed"))


class Playground(EmbeddingWidget):
    """A live map of generated data. `clusters` and `case` choose the data."""

    clusters = Checked(3, Number(1, MOST_CLUSTERS, whole=True), help="How many clusters the data has.")
    case = Checked("gaussians", Choice(tuple(CASES)), help="The kind of data.")
    _playground = Derived(lambda self: self._describe()).tag(sync=True)

    def __init__(self) -> None:
        self._described: tuple[object, dict[str, Any] | None] = (None, None)
        super().__init__(generate(self.case, self.clusters), color="cluster", height=600)
        self._publisher.also_publish("_playground", self._describe)

    @traitlets.observe("clusters", "case")
    def _regenerate(self, _change: traitlets.Bunch) -> None:
        self._exploration.start_over(read_table(generate(self.case, self.clusters), color="cluster"))

    def _describe(self) -> dict[str, Any] | None:
        level = self._level
        positions = level.run.report.snapshot.positions
        if positions is None or positions is not self._described[0]:
            data = level.table.rows(level.rows.positions)
            labels, points = data["cluster"].cat.codes.to_numpy(np.intp), data.drop(columns="cluster").to_numpy()
            description = {
                "cases": [{"key": key, "label": case.label, "lesson": case.lesson} for key, case in CASES.items()],
                "focus": int(level.rows.positions[0]),
                "map_silhouette": None if positions is None else silhouette(positions, labels),
                "data_silhouette": silhouette(points, labels),
            }
            self._described = (positions, description)
        return self._described[1]


def playground() -> EmbeddingWidget:
    """A widget that shows what perplexity does, on generated data.

    Drag "Perplexity" and "Clusters in data". The map, one point's neighbourhood and the separation of the clusters
    (their silhouette on the map, beside that in the data) all follow. A picker offers cases that mislead.
    From Python, set ``perplexity``, ``clusters`` (1 to 10) and ``case``: "gaussians", "spreads", "gaps", "noise"
    or "rings".
    """
    return Playground()
