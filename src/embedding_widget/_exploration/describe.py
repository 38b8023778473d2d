"""The state as the dictionaries and bytes that docs/wire.md describes."""

import math
from typing import Any

import numpy as np

from .._methods.checks import Choice, Number
from .._methods.registry import METHODS
from .._methods.settings import PARAMETERS, Parameter
from .colorings import Colorings
from .level import Level
from .state import State

CURVE_POINTS = 200


def describe_run(state: State, colorings: Colorings) -> dict[str, Any]:
    status, snapshot, error, progress = state.level.run.report
    points = snapshot.trace.points
    # Thinned from the end, so that the newest point is always there.
    curve = points[:: -math.ceil(len(points) / CURVE_POINTS) or -1][::-1]
    loss, variance = snapshot.trace.loss, snapshot.explained_variance
    follower = colorings.follower(state)
    fidelity = colorings.fidelity.latest(state) if follower is colorings.fidelity else None
    error = error or (follower.error(state) if follower else None)
    return {
        "status": status,
        "iteration": int(snapshot.iteration),
        "loss": float(loss) if loss is not None and math.isfinite(loss) else None,
        "progress": progress and {"label": progress.label, "fraction": float(progress.fraction)},
        "error": error and f"{type(error).__name__}: {error}",
        "curve": [[int(iteration), round(float(loss), 5)] for iteration, loss in curve if math.isfinite(loss)],
        "marks": [list(mark) for mark in snapshot.trace.marks],
        "variance": variance and [float(share) for share in variance],
        "fidelity": None if fidelity is None else float(np.nanmean(fidelity)),
    }


def describe_scene(state: State) -> dict[str, Any]:
    table, level = state.table, state.level
    return {
        "rows": table.n_rows,
        "mapped": len(level.rows),
        "features": 0 if table.matrix.is_distances else table.matrix.shape[1],
        "data": state.data_version,
        "notices": state.notices(),
        "methods": [
            {"key": key, "label": each.label, "loss": each.loss, "lens": each.recipe is not None, "runs": each.iterates}
            for key, each in METHODS.items()
        ],
        "controls": [_control(name, parameter, level) for name, parameter in PARAMETERS.items()],
        "disabled": _disabled(level),
        "trail": [len(each.rows) for each in state.levels],
        "groups": _groups(state),
        "history": {
            "undo": state.undos[-1].label if state.undos else None,
            "redo": state.redos[-1].label if state.redos else None,
        },
    }


def _control(name: str, parameter: Parameter, level: Level) -> dict[str, Any]:
    control = {
        "name": name,
        "label": parameter.label,
        "methods": list(parameter.methods),
        "place": "bar" if parameter.in_bar else "settings",
    }
    rule, value = parameter.rule, getattr(level.settings, name)
    if isinstance(rule, Choice):
        # "precomputed" is a fact about the data, so it is neither offered nor left.
        options = [each for each in rule.options if (each == "precomputed") == (value == "precomputed")]
        return control | {
            "kind": "choice",
            "options": [{"value": each, "label": each.capitalize()} for each in options],
        }
    if not isinstance(rule, Number) or (slider := parameter.slider) is None:
        return control | {"kind": "flag"}
    for method in METHODS.values():
        if method.recipe is not None and method.recipe.parameter == name:
            slider = level.dataset.limits.narrow(method.recipe, slider)
            value = getattr(level.dataset.limits.clamp(method.recipe, level.settings), name)
    most = rule.high if math.isfinite(rule.high) else None
    typed = {"whole": rule.whole, "least": rule.low, "most": most, "used": value}
    return control | {"kind": "slider", **slider._asdict(), **typed}


def _disabled(level: Level) -> dict[str, str]:
    disabled = {key: obstacle for key, method in METHODS.items() if (obstacle := method.obstacle(level.dataset))}
    if level.table.matrix.is_distances:
        disabled["metric"] = "The distances are precomputed."
        disabled["standardize"] = "Precomputed distances have no features to standardize."
    return disabled


def _groups(state: State) -> list[dict[str, Any]]:
    groups = state.groups
    on_map = groups.counts_among(state.level.rows.positions) if groups.names else []
    return [
        {"name": name, "count": count} | ({"off_map": count - shown} if shown < count else {})
        for name, count, shown in zip(groups.names, groups.counts, on_map, strict=True)
    ]
