"""What users pass or tick, as settings and as lists of features."""

import secrets
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from .._data.table import Table
from .._methods.checks import Choice, Number, count, optional, threads
from .._methods.registry import LIVE_RULES
from .._methods.settings import PARAMETERS, SEEDS, STARTS, Settings
from .._numeric.arrays import Floats
from .._scene.scales import MAX_CATEGORIES
from ..errors import UserError
from .level import Level

# These settings can change while the map is shown.
SETTING_RULES = LIVE_RULES | {"n_clusters": optional(Number(1, MAX_CATEGORIES, whole=True))}
# What `sweep` and `compare` can vary, and the setting that each stands for.
VARIED = {
    "method": "method",
    **{name: name for name, each in PARAMETERS.items() if each.methods},
    "random_state": "seed",
}


def read_settings(
    table: Table, live: Mapping[str, Any], pca_components: object, init: object, random_state: object, n_jobs: object
) -> Settings:
    return Settings(
        **live,
        pca_components=optional(count)("pca_components", pca_components),
        init=_read_init(init, table),
        seed=read_seed("random_state", random_state),
        n_jobs=threads("n_jobs", n_jobs),
    )


def read_seed(name: str, value: object) -> int:
    return secrets.randbelow(SEEDS) if value is None else count(name, value, 0, SEEDS - 1)


def listed_values(function: str, one: Mapping[str, Any]) -> tuple[str, list[Any]]:
    """Return the one keyword of `sweep` or `compare`, and its values."""
    if len(one) != 1:
        given = " and ".join(one) or "none"
        raise TypeError(f"{function}() takes one parameter, as in {function}(perplexity=[5, 30, 100]); got {given}.")
    [(name, values)] = one.items()
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise TypeError(f"{function}() takes a list of values, as in {function}({name}=[{values!r}]).")
    return name, list(values)


def varied_settings(function: str, level: Level, name: str, values: Iterable[Any]) -> list[Settings]:
    """Return the level's settings with each value, all checked before any is used."""
    settings = level.settings
    options = ("method", *settings.live_values(), *(["random_state"] if level.method.iterates else []))
    Choice(options)(f"With method={settings.method!r}, the parameter to {function}", name)
    rule = LIVE_RULES.get(name, read_seed)
    varied = [replace(settings, **{VARIED[name]: rule(name, value)}) for value in values]
    for each in varied:
        replace(level, settings=each).check()
    return varied


def _read_init(init: object, table: Table) -> str | Floats:
    """Return a start by name, or the given positions of the rows that are on the map."""
    if isinstance(init, str) or init is None:
        return Choice(STARTS)("init", init)
    try:
        start = np.asarray(init, np.float32)
    except (TypeError, ValueError) as error:
        raise UserError(f"init must be one of {STARTS} or an array of numbers: {error}") from None
    if start.shape != (table.n_rows, 2):
        raise UserError(f"init must have the shape ({table.n_rows}, 2), an x and y for each row; got {start.shape}.")
    start = start[table.usable]
    if not np.isfinite(start).all():
        raise UserError("init holds NaN or infinity for rows that are on the map.")
    return start
