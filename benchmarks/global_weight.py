"""What `global_weight` gains and costs, beside whichever peers are installed (the `bench` extra).

    python benchmarks/global_weight.py default peers --data mammoth.npz mnist.npz:10000:50 zeisel.h5ad::50
    python benchmarks/global_weight.py time --data /usr/share/datasets/fashion-mnist

`path:rows:components` takes a data set's first rows, and their first principal components. The counts of an .h5ad
are first scaled to their median total, and logged. Peers' maps are kept in --out, so each is fitted once.
"""

import argparse
import time
from collections.abc import Callable
from importlib.metadata import distributions
from pathlib import Path

import datasets
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from quality import Yardstick

from embedding_widget import TSNE, UMAP
from embedding_widget._methods.settings import WIDGET_GLOBAL_WEIGHT

METHODS = {"t-SNE": (TSNE, "#0072B2"), "UMAP": (UMAP, "#D55E00")}
PEERS = {
    "PaCMAP": ("pacmap", "s"),
    "LocalMAP": ("pacmap", "D"),
    "openTSNE": ("openTSNE", "^"),
    "umap-learn": ("umap-learn", "v"),
}
WEIGHTS = (0, 0.2, WIDGET_GLOBAL_WEIGHT, 0.6, 0.8, 1)
SEEDS, TIMED_ROUNDS = 3, 6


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
    def __init__(self, spec: str, out: Path) -> None:
        self.name, self.X, labels = datasets.load_reduced(spec, out / "cache")
        self._yardstick, self._maps = Yardstick(self.X, labels, "euclidean", out / "cache"), out / "maps"

    def ours(self, method: str, weight: float, seed: int = 0) -> dict[str, object]:
        Y = METHODS[method][0](global_weight=weight, random_state=seed).fit_transform(self.X)
        return {"data": self.name, "method": method, "weight": weight, **self._scores(Y)}

    def peer(self, name: str) -> dict[str, object] | None:
        path = self._maps / f"{self.name}-{name}.npy"
        if not path.exists():
            if PEERS[name][0] not in {each.name for each in distributions()}:
                return None
            self._maps.mkdir(parents=True, exist_ok=True)
            np.save(path, fit_peer(name, self.X))
        return {"data": self.name, "method": name, **self._scores(np.load(path))}

    def _scores(self, Y: np.ndarray) -> dict[str, float]:
        return self._yardstick.scores(Y) | {"torn": self._yardstick.torn(Y)}


def default(trials: list[Trial], _out: Path) -> None:
    """The widget's default beside 0, as means over seeds."""
    runs = [
        (method, weight, seed) for method in METHODS for weight in (0, WIDGET_GLOBAL_WEIGHT) for seed in range(SEEDS)
    ]
    results = pd.DataFrame([trial.ours(*run) for trial in trials for run in runs])
    means = results.groupby(["weight", "method", "data"], sort=False).mean()
    change = means.loc[WIDGET_GLOBAL_WEIGHT] - means.loc[0]
    print(
        pd.concat({"at 0": means.loc[0], "change": change}, axis=1).sort_index(level=0, sort_remaining=False).round(4)
    )
    print("\nMean change", change.groupby("method").mean().round(4), sep="\n")


def peers(trials: list[Trial], out: Path) -> None:
    """Recall against rank correlation: our slider as a curve, and each peer as a point."""
    ours = pd.DataFrame([trial.ours(method, weight) for trial in trials for method in METHODS for weight in WEIGHTS])
    theirs = pd.DataFrame([found for trial in trials for name in PEERS if (found := trial.peer(name))])
    print(ours.pivot_table(["recall", "spearman"], ["method", "data"], "weight").round(3).to_string())
    for peer in theirs.itertuples():
        better = ours[(ours.data == peer.data) & (ours.recall > peer.recall) & (ours.spearman > peer.spearman)]
        beaten_by = "; ".join(f"{name} at {list(rows.weight)}" for name, rows in better.groupby("method"))
        print(f"{peer.data}, {peer.method} ({peer.recall:.3f}, {peer.spearman:.3f}): {beaten_by or 'NO SETTING'}")
    draw(ours, theirs).savefig(out / "global-weight.png", dpi=110)


def draw(ours: pd.DataFrame, theirs: pd.DataFrame) -> Figure:
    count = ours.data.nunique()
    columns = min(count, 3)
    figure = Figure(figsize=(3.2 * columns, 2.7 * -(-count // columns) + 0.6), layout="constrained")
    for place, (name, runs) in enumerate(ours.groupby("data", sort=False), 1):
        axes = figure.add_subplot(-(-count // columns), columns, place, title=name)
        for method, curve in runs.groupby("method", sort=False):
            color, usual = METHODS[method][1], curve[curve.weight == WIDGET_GLOBAL_WEIGHT]
            axes.plot(curve.spearman, curve.recall, ".-", color=color, label=f"our {method}, 0 to 1")
            axes.plot(usual.spearman, usual.recall, "o", ms=10, mfc="none", color=color)
        axes.plot([], "o", ms=10, mfc="none", color="0.3", label="the default")
        for peer in theirs.itertuples():
            if peer.data == name:
                axes.plot(peer.spearman, peer.recall, PEERS[peer.method][1], color="0.3", label=peer.method)
        axes.spines[["top", "right"]].set_visible(False)
        axes.margins(0.1)
        axes.grid(alpha=0.25)
    figure.supxlabel("rank correlation of distances", size="medium")
    figure.supylabel("recall of the 10 nearest", size="medium")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=7, frameon=False, fontsize=8)
    return figure


def timing(trials: list[Trial], _out: Path) -> None:
    """The best of some fits at 0 and at the default, taken in turn."""
    for trial in trials:
        for method, (estimator, _) in METHODS.items():
            seconds = np.empty((TIMED_ROUNDS, 2))
            for turn, side in np.ndindex(seconds.shape):
                began = time.perf_counter()
                estimator(global_weight=side * WIDGET_GLOBAL_WEIGHT).fit(trial.X)
                seconds[turn, side] = time.perf_counter() - began
            plain, pulled = seconds.min(axis=0)
            print(
                f"{trial.name}, {method}: {plain:.2f} s at 0, {pulled:.2f} s at the default, {pulled / plain - 1:+.0%}"
            )


def main() -> None:
    parts: dict[str, Callable[[list[Trial], Path], None]] = {"default": default, "peers": peers, "time": timing}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--data", nargs="+", required=True, help=datasets.HELP)
    parser.add_argument("--out", type=Path, default=Path(__file__).with_name("output"))
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    trials = [Trial(spec, options.out) for spec in options.data]
    with pd.option_context("display.width", 200, "display.max_columns", None):
        for part in options.parts:
            parts[part](trials, options.out)


if __name__ == "__main__":
    main()
