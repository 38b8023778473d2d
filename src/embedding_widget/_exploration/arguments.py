"""What users pass or tick, as settings and as lists of features."""

import secrets
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from .._methods.checks import Choice, Refusal, count, optional, threads
from .._methods.settings import SEEDS, STARTS, Settings
from .._numeric.arrays import Floats
from .._table.table import Table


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


def _read_init(init: object, table: Table) -> str | Floats:
    """A start by name, or the given positions of the rows that are on the map."""
    if isinstance(init, str) or init is None:
        return Choice(STARTS)("init", init)
    try:
        start = np.asarray(init, np.float32)
    except (TypeError, ValueError) as error:
        raise Refusal(f"init must be one of {STARTS} or an array of numbers: {error}") from None
    if start.shape != (table.n_rows, 2):
        raise Refusal(f"init must have the shape ({table.n_rows}, 2), an x and y for each row; got {start.shape}.")
    start = start[table.usable]
    if not np.isfinite(start).all():
        raise Refusal("init holds NaN or infinity for rows that are on the map.")
    return start


def toggled(table: Table, name: Hashable, used: bool) -> list[Hashable]:
    """The features with one ticked or unticked. A whole matrix or a column of vectors goes with no other."""
    choices = table.feature_choices(standardize=False)
    alone = {choice.name for choice in choices if choice.alone}
    if not used:
        features = [choice.name for choice in choices if choice.used and choice.name != name]
        if not features and table.coordinates is None:
            raise Refusal("A map needs at least one feature. Tick another first.")
        return features
    if name in alone:
        return [name]
    return [choice.name for choice in choices if choice.name == name or (choice.used and choice.name not in alone)]
