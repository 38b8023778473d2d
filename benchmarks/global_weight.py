"""What `global_weight` gains and costs, beside the peers that are known for their global structure."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import arrays
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from quality import Yardstick

from embedding_widget import TSNE, UMAP
from embedding_widget._methods.settings import WIDGET_GLOBAL_WEIGHT

METHODS = {"t-SNE": (TSNE, "#0072B2"), "UMAP": (UMAP, "#D55E00")}
PEERS = {"PaCMAP": "s", "LocalMAP": "D", "openTSNE": "^", "umap-learn": "v"}
TRIALS = {
    "mammoth": None,
    "COIL-20": None,
    "zeisel-50": None,
    "MNIST-50": None,
    "Fashion-50": 20_000,
    "banking77": None,
}
FIGURE = Path(__file__).parents[1] / "docs" / "images" / "global-weight.png"
WEIGHTS = (0, 0.2, WIDGET_GLOBAL_WEIGHT, 0.6, 0.8, 1)
SEEDS, TIMED_ROUNDS = 3, 6


@arrays.cached
def fit_peer(name: str, X: np.ndarray) -> np.ndarray:
    if name == "openTSNE":
        import openTSNE

        return np.asarray(openTSNE.TSNE(random_state=0).fit(X))
    if name == "umap-learn":
        import umap

        return umap.UMAP(random_state=0).fit_transform(X)
    import pacmap

    return getattr(pacmap, name)(random_state=0).fit_transform(X)


class Trial:
    def __init__(self, data: Path, name: str) -> None:
        self.name, (self.X, labels) = name, arrays.load(data, name, TRIALS[name])
        self._yardstick = Yardstick(self.X, labels)

    def ours(self, method: str, weight: float, seed: int = 0) -> dict[str, object]:
        Y = METHODS[method][0](global_weight=weight, random_state=seed).fit_transform(self.X)
        return {"data": self.name, "method": method, "weight": weight, **self._scores(Y)}

    def peer(self, name: str) -> dict[str, object]:
        return {"data": self.name, "method": name, **self._scores(fit_peer(name, self.X))}

    def _scores(self, Y: np.ndarray) -> dict[str, float]:
        return self._yardstick.scores(Y) | {"Torn": self._yardstick.torn(Y)}


def default(data: Path) -> Iterator[dict[str, Any]]:
    """The scores at 0 and their change at the widget's default, as means over seeds."""
    trials = [Trial(data, name) for name in TRIALS]
    for method in METHODS:
        for trial in trials:
            plain, pulled = (
                pd.DataFrame([trial.ours(method, weight, seed) for seed in range(SEEDS)]).iloc[:, 3:].mean()
                for weight in (0, WIDGET_GLOBAL_WEIGHT)
            )
            changes = {name: f"{plain[name]:.3f} {pulled[name] - plain[name]:+.3f}" for name in plain.index}
            yield {"Method": method, "Data": trial.name} | changes


def peers(data: Path) -> Iterator[dict[str, Any]]:
    """A setting of ours that beats each peer on both recall and rank correlation. It also draws the figure."""
    trials = [Trial(data, name) for name in TRIALS]
    ours = pd.DataFrame([trial.ours(method, weight) for trial in trials for method in METHODS for weight in WEIGHTS])
    theirs = pd.DataFrame([trial.peer(name) for trial in trials for name in PEERS])
    draw(ours, theirs).savefig(FIGURE, dpi=110)

    def better_than(peer: Any) -> str:
        better = ours[(ours.data == peer.data) & (ours.Recall > peer.Recall) & (ours.Rank > peer.Rank)]
        if better.empty:
            return "**none**"
        nearest = better.loc[(better.weight - WIDGET_GLOBAL_WEIGHT).abs().idxmin()]
        return f"{nearest.method} at {nearest.weight:g}"

    for name, found in theirs.groupby("data", sort=False):
        yield {"Data": name} | {peer.method: better_than(peer) for peer in found.itertuples()}


def draw(ours: pd.DataFrame, theirs: pd.DataFrame) -> Figure:
    count = ours.data.nunique()
    columns = min(count, 3)
    figure = Figure(figsize=(3.2 * columns, 2.7 * -(-count // columns) + 0.6), layout="constrained")
    for place, (name, runs) in enumerate(ours.groupby("data", sort=False), 1):
        axes = figure.add_subplot(-(-count // columns), columns, place, title=name)
        for method, curve in runs.groupby("method", sort=False):
            color, usual = METHODS[method][1], curve[curve.weight == WIDGET_GLOBAL_WEIGHT]
            axes.plot(curve.Rank, curve.Recall, ".-", color=color, label=f"our {method}, 0 to 1")
            axes.plot(usual.Rank, usual.Recall, "o", ms=10, mfc="none", color=color)
        axes.plot([], "o", ms=10, mfc="none", color="0.3", label="the default")
        for peer in theirs.itertuples():
            if peer.data == name:
                axes.plot(peer.Rank, peer.Recall, PEERS[peer.method], color="0.3", label=peer.method)
        axes.spines[["top", "right"]].set_visible(False)
        axes.margins(0.1)
        axes.grid(alpha=0.25)
    figure.supxlabel("rank correlation of distances", size="medium")
    figure.supylabel("recall of the 10 nearest", size="medium")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=7, frameon=False, fontsize=8)
    return figure


def cost(data: Path) -> Iterator[dict[str, Any]]:
    """The best of some fits of Fashion-50 at 0 and at the default, taken in turn."""
    X, _ = arrays.load(data, "Fashion-50")
    for method, (estimator, _) in METHODS.items():
        seconds = np.empty((TIMED_ROUNDS, 2))
        for turn, side in np.ndindex(seconds.shape):
            began = time.perf_counter()
            estimator(global_weight=side * WIDGET_GLOBAL_WEIGHT).fit(X)
            seconds[turn, side] = time.perf_counter() - began
        plain, pulled = seconds.min(axis=0)
        yield {"Fashion-50": method, "Seconds at 0": plain, "At the default": pulled, "×": pulled / plain}


TABLES = {"global-default": default, "global-peers": peers, "global-cost": cost}
