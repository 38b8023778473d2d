"""Checks on the constructor's arguments that are not traits."""

import secrets
from collections.abc import Iterable
from difflib import get_close_matches

import numpy as np

from .._methods.settings import STARTS
from .._numeric.arrays import Floats
from .._table.table import Table
from .trait_types import BadValue, choice, whole_number

SEEDS = 2**32


def refuse_unknown(given: Iterable[str], known: Iterable[str]) -> None:
    names = list(known)
    for name in given:
        if name not in names:
            hint = "".join(f" Did you mean {close!r}?" for close in get_close_matches(name, names, n=1))
            raise TypeError(f"EmbeddingWidget() got an unexpected keyword argument {name!r}.{hint}")


def read_seed(random_state: object) -> int:
    return (
        secrets.randbelow(SEEDS) if random_state is None else whole_number("random_state", random_state, 0, SEEDS - 1)
    )


def read_jobs(n_jobs: object) -> int:
    jobs = 1 if n_jobs is None else whole_number("n_jobs", n_jobs, -1024, 1024)
    if jobs == 0:
        raise BadValue("n_jobs cannot be 0. Give a number of threads, or -1 for all cores.")
    return jobs


def read_init(init: object, table: Table) -> str | Floats:
    """A start by name, or the given positions of the rows that are on the map."""
    if isinstance(init, str) or init is None:
        return choice("init", init, STARTS)
    try:
        start = np.asarray(init, np.float32)
    except (TypeError, ValueError) as error:
        raise BadValue(f"init must be one of {STARTS} or an array of numbers: {error}") from None
    if start.shape != (table.n_rows, 2):
        raise BadValue(f"init must have the shape ({table.n_rows}, 2), an x and y for each row; got {start.shape}.")
    start = start[table.usable]
    if not np.isfinite(start).all():
        raise BadValue("init holds NaN or infinity for rows that are on the map.")
    return start
