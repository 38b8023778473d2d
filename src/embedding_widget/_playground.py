"""The teaching figure: the real engine, on data whose truth is known."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
import traitlets
from scipy.spatial.distance import cdist

from ._analysis.clusters import cluster_graph, separations
from ._data.read import read_table
from ._exploration.background_result import BackgroundResult, Subject
from ._exploration.cache import Cache
from ._exploration.level import Level
from ._exploration.state import State
from ._jupyter.trait_types import Checked, Published
from ._jupyter.widget import EmbeddingWidget
from ._methods.checks import Choice, Number, flag
from ._methods.dataset import space_key
from ._numeric.arrays import Doubles, Rows
from ._numeric.work import Work
from ._view import protocol

N_ROWS, N_FEATURES, MOST_CLUSTERS = 600, 10, 10
# In standard deviations of a cluster, along its own axis.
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


def _cloud(noise: Doubles, _labels: Rows | None = None) -> Doubles:
    """Wide in three directions. Were it wide in all ten, its pieces would mingle on the map and fool nobody."""
    return noise * np.where(np.arange(N_FEATURES) < 3, 1.0, 0.2)


def _in_turn(noise: Doubles, clusters: int) -> Rows:
    return np.arange(len(noise)) * clusters // len(noise)


def _cut_by_k_means(noise: Doubles, clusters: int) -> Rows:
    from scipy.cluster.vq import kmeans2

    cloud = _cloud(noise)
    return np.asarray(kmeans2(cloud, cloud[:clusters], iter=30, minit="matrix")[1], np.intp)


class Case(NamedTuple):
    label: str
    lesson: str
    make: Callable[[Doubles, Rows], Doubles]
    fewest_clusters: int = 2  # for the lesson to hold
    assign: Callable[[Doubles, int], Rows] = _in_turn
    has_separation: bool = True
    offers_global: bool = False

    def caption(self, clusters: int) -> str:
        if clusters >= self.fewest_clusters:
            return self.lesson
        return f"This case needs {self.fewest_clusters} clusters or more."


# tests/test_playground.py holds each sentence against the engine.
CASES = {
    "gaussians": Case(
        "Gaussian clusters",
        "A very low perplexity breaks real clusters into clumps. From 30 up they look further apart than they are: "
        "compare the silhouettes.",
        _gaussians,
    ),
    "spreads": Case(
        "Unequal spreads",
        "The widest cluster is ten times as wide as the narrowest. PCA shows that. UMAP evens it out, and so does "
        "t-SNE at a perplexity well below a cluster's size.",
        _spreads,
    ),
    "gaps": Case(
        "Unequal gaps",
        "The clusters lie on a line, and every second gap is six times as wide. PCA shows that. UMAP loses it, and so "
        "does t-SNE at a perplexity well below a cluster's size. Raise Global to bring the gaps back.",
        _gaps,
        offers_global=True,
        fewest_clusters=3,
    ),
    "noise": Case(
        "Pure noise",
        "This is one cloud, cut up by k-means. The pieces form patches on the map, and a very low perplexity "
        "adds clumps, but the separation finds no gaps.",
        _cloud,
        assign=_cut_by_k_means,
    ),
    "rings": Case(
        "Linked rings",
        "The rings are linked like a chain, which no flat picture can show. As the perplexity rises, t-SNE tears them, "
        "then unlinks them, then lets them cross.",
        _rings,
        has_separation=False,  # it looks along straight lines, and misses the gaps between thin rings
    ),
}


def generate(case: str, clusters: int) -> pd.DataFrame:
    """Every setting uses the same noise, so that a slider changes only what it names."""
    noise = np.random.default_rng(0).standard_normal((N_ROWS, N_FEATURES))
    labels = CASES[case].assign(noise, clusters)
    frame = pd.DataFrame(CASES[case].make(noise, labels), columns=[f"x{axis + 1}" for axis in range(N_FEATURES)])
    return frame.assign(cluster=pd.Categorical.from_codes(labels, [f"Cluster {i + 1}" for i in range(clusters)]))


def silhouette(distances: Doubles, labels: Rows) -> float | None:
    """Return None for a single cluster, where the silhouette has no meaning."""
    from sklearn.metrics import silhouette_score

    if len(np.unique(labels)) not in range(2, len(labels)):
        return None
    return float(silhouette_score(distances, labels, metric="precomputed"))


def _labels(level: Level) -> Rows:
    """Return the cluster of each row on the map, with the clusters among them numbered from 0."""
    return np.unique(level.table.rows(level.rows.positions)["cluster"].cat.codes, return_inverse=True)[1]


class _InData(NamedTuple):
    silhouette: float | None = None
    separation: float | None = None  # This is the mean of what `cluster()` would report for the true clusters.


class _Measures:
    """Both are taken in the distances that the map is made from, so they follow the features and the metric."""

    name = "measuring of the data"

    def subject(self, state: State) -> Subject:
        return Subject((state.level.scope, space_key(state.level.settings)), None)

    def work(self, state: State) -> Work[_InData]:
        level = state.level
        if not (labels := _labels(level)).any():
            return _InData()
        dataset = level.measured.dataset
        graph = yield from cluster_graph(dataset, level.settings)
        depths, _ = yield from separations(graph, labels)
        space, distances = dataset.space(level.settings), np.zeros((len(labels), len(labels)))
        for row, to_others in enumerate(distances):
            others, lengths = space.nearest_to(row, len(labels) - 1)
            to_others[others] = lengths
        return _InData(silhouette(distances, labels), float(depths.mean()))


class Playground(EmbeddingWidget):
    """A live map of generated data. `clusters` and `case` choose the data."""

    clusters = Checked(3, Number(1, MOST_CLUSTERS, whole=True), help="How many clusters the data has.")
    case = Checked("gaussians", Choice(tuple(CASES)), help="The kind of data.")
    _names = Checked(False, flag, help="Whether names are drawn on the map. Here they would only hide its shapes.")
    _playground = Published(lambda self: self._describe())

    def __init__(self, case: str, clusters: int) -> None:
        self.case, self.clusters = case, clusters
        self._on_map: Cache[float | None] = Cache()
        self._in_data = BackgroundResult(_Measures(), lambda: self._exploration.state, lambda: self._updater.request())
        super().__init__(generate(self.case, self.clusters), prepare=None, color="cluster", global_weight=0, height=600)
        self.observe(self._regenerate, ["clusters", "case"])

    def close(self) -> None:
        self._in_data.close()
        super().close()

    def _regenerate(self, change: traitlets.Bunch) -> None:
        if change.name == "case":  # Each lesson speaks of the published methods.
            self.global_weight = 0
        self._exploration.start_over(read_table(generate(self.case, self.clusters), color="cluster", prepare=None))

    def _describe_scene(self) -> protocol.Scene:
        """Global is offered where the lesson calls for it, and wherever Python has turned it on."""
        scene = super()._describe_scene()
        for control in scene["controls"]:
            if control["name"] == "global_weight" and not (CASES[self.case].offers_global or self.global_weight):
                control["methods"] = []
        return scene

    def _flush(self) -> None:
        super()._flush()
        self._in_data.refresh()

    def _describe(self) -> protocol.Playground:
        state = self._exploration.state
        level, in_data = state.level, self._in_data.latest(state) or _InData()
        positions = level.run.report.snapshot.positions

        def on_map() -> float | None:
            return None if positions is None else silhouette(cdist(positions, positions), _labels(level))

        return {
            "cases": [{"key": key, "label": c.label, "lesson": c.caption(self.clusters)} for key, c in CASES.items()],
            "focus": int(level.rows.positions[0]),
            "map_silhouette": self._on_map.get(positions, on_map),
            "data_silhouette": in_data.silhouette,
            "separation": in_data.separation if CASES[self.case].has_separation else None,
        }


def playground(*, case: str = "gaussians", clusters: int = 3) -> EmbeddingWidget:
    """A widget that shows what perplexity does, on generated data.

    Drag "Perplexity" and "Clusters in data". The map, one point's neighbourhood and the clusters' silhouette on the
    map all follow. Beside it are their silhouette and their separation in the data.

    Parameters
    ----------
    case : "gaussians", "spreads", "gaps", "noise" or "rings"
        The kind of data. All but the first show a way in which maps mislead.
    clusters : int, 1 to 10

    Both are traits too. Changing either makes new data, which drops the selection and the groups.
    """
    return Playground(case, clusters)
