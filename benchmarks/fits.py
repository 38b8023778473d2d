"""Whole fits: ours beside the peers at their default settings, and on large and wide data."""

import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import arrays
import numpy as np
from processes import US, checkouts, in_own_process, peak_megabytes

# The best of some fits counts, since a first one may still compile what the warm-up did not reach.
_REPEATS, _REPEAT_SECONDS = 3, 20
Fit = Callable[[np.ndarray, bool], np.ndarray]  # The flag asks for a brief fit, as a warm-up.


def _our_tsne(X, brief):
    from embedding_widget import TSNE

    return TSNE().fit_transform(X)


def _our_umap(dimensions, X, brief):
    from embedding_widget import UMAP

    return UMAP(n_components=dimensions).fit_transform(X)


def _opentsne(X, brief):
    from openTSNE import TSNE

    return TSNE(n_jobs=-1, random_state=0, **({"early_exaggeration_iter": 5, "n_iter": 5} if brief else {})).fit(X)


def _intelex(X, brief):
    from sklearnex.manifold import TSNE

    return TSNE(n_jobs=-1, random_state=0).fit_transform(X)


def _manifolds_tsne(X, brief):
    from manifolds_rs import TSNE

    # This is its faster mode, with as many iterations as openTSNE makes.
    return TSNE(approx="fft", n_epochs=20 if brief else 750).fit_transform(X)


def _umap_learn(options, X, brief):
    from umap import UMAP

    # With a seed, umap-learn would keep to a single thread.
    return UMAP(n_epochs=20 if brief else None, **options).fit_transform(X)


def _manifolds_umap(X, brief):
    from manifolds_rs import UMAP

    # These are umap-learn's min_dist and epochs, and ours too.
    return UMAP(min_dist=0.1, n_epochs=500 if len(X) <= 10_000 else 200).fit_transform(X)


# Each has its fit, and enough rows for a warm-up to reach every kernel that it compiles on first use.
CONTENDERS: dict[str, dict[str, tuple[Fit, int]]] = {
    "t-SNE": {
        US: (_our_tsne, 40_000),
        "manifolds-rs": (_manifolds_tsne, 500),
        "scikit-learn-intelex": (_intelex, 500),
        "openTSNE": (_opentsne, 1500),
    },
    "UMAP": {
        US: (partial(_our_umap, 2), 40_000),
        "umap-learn, new layout": (partial(_umap_learn, {"compatibility_layout": False}), 70_000),
        "manifolds-rs": (_manifolds_umap, 500),
        "umap-learn": (partial(_umap_learn, {}), 5000),
    },
    "UMAP to 5": {
        US: (partial(_our_umap, 5), 40_000),
        "umap-learn, new layout": (partial(_umap_learn, {"compatibility_layout": False, "n_components": 5}), 70_000),
    },
}


def timed_fit(method: str, who: str, path: Path) -> tuple[float, int, np.ndarray]:
    (fit, warm_up_rows), X, seconds, peaks = CONTENDERS[method][who], np.load(path), [], []
    fit(X[:warm_up_rows], True)
    while len(seconds) < _REPEATS and sum(seconds) < _REPEAT_SECONDS:
        began = time.perf_counter()
        Y = np.array(fit(X, False))
        seconds.append(time.perf_counter() - began)
        peaks.append(peak_megabytes())
    return min(seconds), peaks[0], Y


def _contest(X: np.ndarray, labels: np.ndarray, method: str, with_peers: bool) -> Iterator[dict[str, Any]]:
    from quality import Yardstick

    entries = [(name, US, variables) for name, variables in checkouts().items()]
    entries += [(name, name, {}) for name in CONTENDERS[method] if with_peers and name != US]
    yardstick, ours = Yardstick(X, labels), None
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder, "X.npy"), X)
        for name, who, variables in entries:
            seconds, megabytes, Y = in_own_process("fits", "timed_fit", method, who, path, **variables)
            row = {"Method": method} | ({"Package": name, "×": ours and seconds / ours} if len(entries) > 1 else {})
            row |= {"Seconds": seconds, "MB": megabytes} | yardstick.scores(Y)
            yield row | ({"KL": yardstick.kl(Y)} if with_peers and method == "t-SNE" else {})
            ours = ours or seconds


def peers(data: Path) -> Iterator[dict[str, Any]]:
    for method in CONTENDERS:
        yield from _contest(*arrays.load(data, "Fashion-50"), method, with_peers=True)


def _alone(sets: list[tuple[str, int | None]], data: Path) -> Iterator[dict[str, Any]]:
    for name, rows in sets:
        X, labels = arrays.load(data, name, rows)
        for method in ("t-SNE", "UMAP"):
            title = {"Data": "{}, {:,} × {:,}".format(name, *X.shape)}
            yield from (title | row for row in _contest(X, labels, method, with_peers=False))


TABLES = {
    "peers": peers,
    "small": partial(_alone, [(name, None) for name in ("COIL-20", "zeisel-50", "mammoth", "banking77")]),
    "wide": partial(_alone, [(name, None) for name in ("MNIST", "WordNet", "WordNet-1024")]),
    "million": partial(_alone, [("Fashion-50", 1_000_000)]),
}
