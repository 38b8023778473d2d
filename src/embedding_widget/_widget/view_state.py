"""The exploration as the dictionaries that docs/wire.md describes."""

import math
from typing import Any

from .._runner.runner import State
from .exploration import Exploration
from .level import Level

CURVE_POINTS = 200


def describe_run(level: Level, state: State, fidelity: float | None) -> dict[str, Any]:
    snapshot = state.snapshot
    points = snapshot.trace.points
    # Thinned from the end, so that the newest point is always there.
    curve = points[:: -math.ceil(len(points) / CURVE_POINTS) or -1][::-1]
    loss, variance = snapshot.trace.loss, level.engine.explained_variance
    return {
        "status": state.status,
        "iteration": int(snapshot.iteration),
        "loss": float(loss) if loss is not None and math.isfinite(loss) else None,
        "progress": snapshot.progress
        and {"label": snapshot.progress.label, "fraction": float(snapshot.progress.fraction)},
        "error": state.error and f"{type(state.error).__name__}: {state.error}",
        "curve": [[int(iteration), round(float(loss), 5)] for iteration, loss in curve if math.isfinite(loss)],
        "marks": [list(mark) for mark in snapshot.trace.marks],
        "variance": variance and [float(share) for share in variance],
        "fidelity": fidelity,
    }


def describe_scene(exploration: Exploration, identity: str) -> dict[str, Any]:
    table, levels, groups = exploration.table, exploration.levels, exploration.groups
    disabled = {}
    if table.matrix.is_distances:
        disabled = {
            "pca": "PCA needs features, and this map was made from precomputed distances.",
            "metric": "The distances are precomputed.",
            "standardize": "Precomputed distances have no features to standardize.",
        }
    return {
        "id": identity,
        "rows": table.n_rows,
        "mapped": len(levels[-1].rows),
        "features": 0 if table.matrix.is_distances else table.matrix.shape[1],
        "data": exploration.data_version,
        "notices": exploration.notices(),
        "limits": {name: list(bounds) for name, bounds in levels[-1].engine.limits().items()},
        "disabled": disabled,
        "trail": [len(level.rows) for level in levels],
        "groups": [{"name": name, "count": count} for name, count in zip(groups.names, groups.counts, strict=True)],
    }
