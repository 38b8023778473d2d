"""The state as the payloads that `protocol.py` declares."""

import math
from collections.abc import Callable, Collection, Hashable
from typing import cast

import numpy as np

from .._analysis.placing import Placed
from .._analysis.profile import Profile, ProfileColumn
from .._data.table import Table
from .._exploration.colorings import Colorings
from .._exploration.level import Level
from .._exploration.state import State
from .._methods.checks import Choice, Number
from .._methods.registry import GRAPH_METHODS, METHODS, Method
from .._methods.settings import PARAMETERS, Parameter
from .._numeric.work import Progress
from .._scene.formatting import label_text
from .._scene.scales import ColorScale
from . import protocol

CURVE_POINTS = 200
LABELLED_NEW_ROWS = 10_000
PROFILE_ROWS = 200
_WAITING = Progress("Waiting for the map", 0.0)


def describe_run(level: Level) -> protocol.Run:
    status, snapshot, error, progress = level.run.report
    points = snapshot.trace.points
    # Thinned from the end, so that the newest point is always there.
    curve = points[:: -math.ceil(len(points) / CURVE_POINTS) or -1][::-1]
    loss, variance = snapshot.trace.loss, snapshot.explained_variance
    return {
        "status": status,
        "iteration": int(snapshot.iteration),
        "loss": float(loss) if loss is not None and math.isfinite(loss) else None,
        "progress": _progress(progress),
        "error": None if error is None else f"{type(error).__name__}: {error}",
        "curve": [(int(iteration), round(float(loss), 5)) for iteration, loss in curve if math.isfinite(loss)],
        "marks": list(snapshot.trace.marks),
        "variance": None if variance is None else [float(share) for share in variance],
        "scores": None,
        "fidelity": None,
        "clusters": None,
        "coloring": None,
        "coloring_error": None,
    }


def describe_work(state: State, colorings: Colorings) -> protocol.Run:
    """Describe the run together with the colours that are worked out in the background."""
    run, clusters = describe_run(state.level), colorings.clusters.latest(state)
    run["clusters"] = None if clusters is None else len(clusters.names)
    if (background := colorings.background(state)) is None:
        return run
    fidelity = colorings.fidelity.latest(state) if background is colorings.fidelity else None
    return run | {
        "fidelity": None if fidelity is None else float(np.nanmean(fidelity)),
        "coloring": None if background.is_current(state) else _progress(background.progress or _WAITING),
        "coloring_error": str(failure)
        if background.is_current(state) and (failure := background.error(state))
        else None,
    }


def _progress(progress: Progress | None) -> protocol.Progress | None:
    return None if progress is None else {"label": progress.label, "fraction": float(progress.fraction)}


def describe_colors(state: State, colorings: Colorings, *, exact: bool = False) -> protocol.Colors:
    source = state.coloring.source
    about = {"is_feature": source.is_feature, "twin": source.twin, "gene_source": source.gene_source}
    about["named_by"] = state.coloring.names.computed
    return cast(
        protocol.Colors,
        {**colorings.scale(state, exact=exact).to_wire(), "computed": source.computed, **about},
    )


def describe_placed(state: State, placed: Placed | None) -> protocol.Placed | None:
    if placed is None or state.new_rows is None:
        return None
    return {
        "xy": placed.positions.astype("<f4").tobytes(),
        "novelty": placed.novelty.astype("<f4").tobytes(),
        "labels": [label_text(label) for label in state.new_rows.labels[:LABELLED_NEW_ROWS]],
    }


def describe_profile(
    profile: Profile, scale: ColorScale, key_of: Callable[[Hashable], str | None], added: Collection[Hashable] = ()
) -> protocol.Profile:
    """`scale` has the categories that the profile is of. Of very many, it lists the largest."""

    def cell(column: ProfileColumn, at: int) -> protocol.ProfileCell:
        heat, value = column.strength if column.scaled_mean is None else column.scaled_mean, float(column.values[at])
        return {
            "text": column.cells[at],
            "value": value if math.isfinite(value) else None,
            "heat": round(float(np.nan_to_num(heat[at])), 3),
            "share": None if column.expressed is None else round(float(np.nan_to_num(column.expressed[at])), 3),
        }

    sizes, codes = profile.table["size"].to_numpy(), profile.codes
    return {
        "by": "",
        "choices": [{"value": "", "label": scale.name}],
        "columns": [
            {"key": key_of(each.source), "name": each.header, "added": each.source in added} for each in profile.columns
        ],
        "rows": [
            {
                "name": scale.labels[codes[at]],
                "color": scale.palette[codes[at]],
                "size": int(sizes[at]),
                "cells": [cell(column, at) for column in profile.columns],
            }
            for at in np.sort(np.argsort(-sizes, kind="stable")[:PROFILE_ROWS])
        ],
        "total": len(sizes),
    }


def describe_scene(state: State, identity: str = "") -> protocol.Scene:
    table, level, camera = state.table, state.level, state.camera
    return {
        "id": identity,
        "rows": table.n_rows,
        "mapped": len(level.rows),
        "features": _feature_count(table),
        "no_features": level.scope.lack_of_features,
        "preparation": table.preparation,
        "summary": table.pipeline.summary if table.pipeline else "",
        "is_prepared": table.pipeline is None or table.pipeline.work.known is not None,
        "layers": table.source.layers,
        "gene_source": table.gene_source,
        "data": state.data_version,
        "notices": state.notices(),
        "outdated": None,
        "has_pictures": state.details.has_images,
        "verdicts": sum(map(len, state.corrections.labels.values())),
        "by_meaning": table.can_search_by_meaning,
        "camera": None if camera is None else {"map": camera.map, "x": camera.x, "y": camera.y, "zoom": camera.zoom},
        "methods": [
            {
                "key": key,
                "label": each.label,
                "loss": each.loss,
                "lens": each.recipe is not None,
                "runs": each.iterates,
                "given": each.is_given,
            }
            for key, each in _offered_methods(table).items()
        ],
        "controls": [
            cast(protocol.Control, _control(name, parameter, level)) for name, parameter in PARAMETERS.items()
        ],
        "disabled": _disabled(level),
        "trail": [len(each.rows) for each in state.levels],
        "groups": _groups(state),
        "history": {
            "undo": state.history.undos[-1].label if state.history.undos else None,
            "redo": state.history.redos[-1].label if state.history.redos else None,
        },
    }


def _offered_methods(table: Table) -> dict[str, Method]:
    return {key: each for key, each in METHODS.items() if table.coordinates is not None or not each.is_given}


def _control(name: str, parameter: Parameter, level: Level) -> dict[str, object]:
    control: dict[str, object] = {
        "name": name,
        "label": parameter.label,
        "methods": list(parameter.methods),
        "place": parameter.place,
    }
    rule, value = parameter.rule, getattr(level.settings, name)
    if isinstance(rule, Choice):
        # "precomputed" says what the data is, so the view can switch neither to it nor away from it.
        options = [each for each in rule.options if (each == "precomputed") == (value == "precomputed")]
        return control | {
            "kind": "choice",
            "options": [{"value": each, "label": each.capitalize()} for each in options],
        }
    if not isinstance(rule, Number) or (slider := parameter.slider) is None:
        # A prepared table has its scales already, so the switch is not offered there.
        if name == "standardize" and (level.table.preparation in ("table", "sets") or level.table.encoded_columns):
            control["methods"] = []
        return control | {"kind": "flag"}
    for recipe in (method.recipe for method in GRAPH_METHODS.values()):
        if recipe.parameter == name and (measured := level.scope.measured):
            slider = measured.dataset.limits.narrow(recipe, slider)
    most = rule.high if math.isfinite(rule.high) else None
    typed = {"whole": rule.whole, "least": rule.low, "most": most, "used": getattr(level.settings_in_force, name)}
    return control | {"kind": "slider", **slider._asdict(), **typed}


def _disabled(level: Level) -> dict[str, str]:
    offered = _offered_methods(level.table)
    disabled = {key: obstacle for key, method in offered.items() if (obstacle := level.obstacle(method))}
    if lack := level.scope.lack_of_features:
        disabled |= dict.fromkeys([*PARAMETERS, "prepare"], lack)
    elif level.settings.metric == "precomputed":
        disabled["metric"] = "The distances are precomputed."
        disabled["prepare"] = "Precomputed distances have no features to prepare."
        disabled["standardize"] = "Precomputed distances have no features to standardize."
    return disabled


def _feature_count(table: Table) -> int:
    """Count as the user would: a category is one feature, however many columns encode it."""
    return len(table.choice.values.names) if table.choice else 0


def _groups(state: State) -> list[protocol.Group]:
    groups = state.groups
    on_map = groups.counts_among(state.level.rows.positions) if groups.names else []
    return [
        {"name": name, "count": count, "off_map": count - shown} if shown < count else {"name": name, "count": count}
        for name, count, shown in zip(groups.names, groups.counts, on_map, strict=True)
    ]
