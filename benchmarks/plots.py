"""The two pictures of a comparison: time against n, and quality against time."""

from pathlib import Path

import pandas as pd
from contenders import US
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

TITLES = {"tsne": "t-SNE", "umap": "UMAP"}
PEER_STYLES = [("#E69F00", "s"), ("#009E73", "^"), ("#CC79A7", "D")]


def _panels(results: pd.DataFrame, path: Path, x: str, y: str, labels: tuple[str, str], title: str) -> None:
    methods = results.groupby("method")
    figure = Figure(figsize=(5 * len(methods), 3.8), layout="constrained")
    for axes, (method, rows) in zip(figure.subplots(1, len(methods), squeeze=False)[0], methods, strict=True):
        styles = iter(PEER_STYLES)
        for name, runs in rows.sort_values(x).groupby("name"):
            color, marker = ("#0072B2", "o") if name == US else next(styles)
            axes.plot(runs[x], runs[y], color=color, marker=marker, label=name, linestyle="-" if x == "rows" else "")
        axes.set(xscale="log", xlabel=labels[0], ylabel=labels[1], title=f"{TITLES[method]}, {title}")
        if y == "seconds":
            axes.set_yscale("log")
            axes.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        else:
            axes.set_ylim(0, 1.2 * rows[y].max())
            axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
        axes.xaxis.set_minor_formatter(NullFormatter())
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
        axes.legend(frameon=False, loc="lower right")
    figure.savefig(path, dpi=130)


def draw(results: pd.DataFrame, folder: Path, name: str) -> None:
    """Quality is drawn at the largest size that the most contenders have run."""
    _panels(results, folder / f"{name}-time.png", "rows", "seconds", ("rows", "seconds"), name)
    counts = results.groupby("rows").size()
    size = counts[counts == counts.max()].index.max()
    labels = "seconds", "recall of the 10 nearest"
    _panels(
        results[results.rows == size], folder / f"{name}-quality.png", "seconds", "recall", labels, f"{size:,} rows"
    )
