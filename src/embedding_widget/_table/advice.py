"""Signs that the map is not what the user wants, and the settings that mend each."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._numeric.encoding import row_blocks, sample_rows
from .._numeric.matrix import Matrix
from .mapped import Mapped
from .words import quoted

# These read the values as sets or proportions, which a preparation would spoil.
RAW_METRICS = ("jaccard", "hamming", "hellinger")
DROPPED_SHARE = 0.05
DUPLICATE_SHARE = 0.1


class Advice(NamedTuple):
    key: str
    text: str
    button: str
    changes: dict[str, Any]  # of the widget's traits


def advise(mapped: Mapped, standardize: bool, metric: str) -> Advice | None:
    if metric not in RAW_METRICS and _has_raw_counts(mapped):
        text = "These values look like raw counts, so the map mostly shows each row's total."
        return Advice("counts", text, "Prepare as counts", {"prepare": "counts"})
    if metric not in RAW_METRICS and not standardize and (drowning := _drowning(mapped)):
        return Advice("dominant", f"{drowning}.", "Weigh columns alike", {"prepare": "table"})
    if mapped.dropped > DROPPED_SHARE * mapped.numbers.n_rows:
        text = f"{mapped.dropped:,} of {mapped.numbers.n_rows:,} rows are not on the map, for their missing values."
        return Advice("dropped", text, "Fill the gaps", {"missing": "impute"})
    return None


def scale_notices(mapped: Mapped, standardize: bool, metric: str) -> list[str]:
    if metric in RAW_METRICS:
        return []
    if _has_raw_counts(mapped):
        return ['The features look like raw counts; pass prepare="counts" to normalise them.']
    if not standardize and (drowning := _drowning(mapped)):
        return [f'{drowning}; pass prepare="table", or turn on Standardize (standardize=True), to weigh all alike.']
    return []


def _has_own_units(mapped: Mapped) -> bool:
    whole_vector = mapped.choice.source is not None and not mapped.choice.are_genes
    return mapped.prepared is None and not whole_vector and len(mapped.numbers.names) > 0


def _has_raw_counts(mapped: Mapped) -> bool:
    return _has_own_units(mapped) and not mapped.recipe.categories and mapped.looks.like_counts


def _drowning(mapped: Mapped) -> str | None:
    if not _has_own_units(mapped) or (place := mapped.looks.dominant_among(len(mapped.recipe.categories))) is None:
        return None
    name = mapped.numbers.names[place]
    share = mapped.shares(False)[name]
    # An outlier in another column may hold most of the variance, and yet shape little of the map.
    amount = "over 99%" if share > 0.99 else f"{share:.0%}" if share > 0.8 else "nearly all"
    return f"Column {quoted(name)} holds {amount} of the variance, so the map shows little else"


def duplicate_notices(matrix: Matrix) -> list[str]:
    if matrix.is_blurred:  # rows that differ may be stored alike, and that has a notice of its own
        return []
    n_rows, width = matrix.shape
    # Rows that differ in a few columns differ, which settles most data at a fraction of the cost.
    for columns in (sample_rows(width, 16), slice(None)):
        repeats = n_rows - len(pd.unique(_row_hashes(matrix, columns)))
        if repeats < DUPLICATE_SHARE * n_rows:
            return []
    return [f"{repeats:,} of {n_rows:,} rows are duplicates of another row in every feature, so they share a spot."]


def _row_hashes(matrix: Matrix, columns: Any) -> Any:
    random = np.random.default_rng(0)
    if matrix.is_sparse:
        return matrix.values @ random.random(matrix.shape[1])
    weights = random.integers(1 << 62, size=matrix.shape[1])[columns] | 1
    blocks = row_blocks(matrix.shape[0], len(weights))
    return np.concatenate([matrix.values[rows][:, columns].view(np.uint32) @ weights for rows in blocks])
