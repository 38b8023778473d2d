"""How files of versions 1 and 2 know their data.

Their fingerprint covers the features as they were read then, in the rows that were on the map. They hold neither those
rows nor what "auto" stood for, so both are found here, by trying what those versions could have done.
"""

import hashlib
import unicodedata
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..._data.columns.features import frame_features
from ..._data.columns.frame import Frame
from ..._data.columns.kinds import NUMERIC, Kind
from ..._data.features import ALL, BLOCK_CELLS, Features
from ..._data.fingerprint import plain_doubles
from ..._data.prepare.gaps import FillGaps, find_gaps
from ..._data.prepare.pipeline import as_matrix
from ..._data.prepare.profile import Profile
from ..._data.spec import Spec
from ..._data.table import Table
from ..._numeric.arrays import Rows
from ..._numeric.encoding import canonical_csr, row_blocks
from ...errors import UserError

_FILLERS = frozenset({"", "na", "n/a", "#n/a", "n.a.", "nan", "null", "?", "-", "--", "–", "—", "."})


class EarlierReading(NamedTuple):
    preparation: str | None
    missing: str
    usable: Rows


class _Category(NamedTuple):
    names: list[str]
    codes: Rows


def recognize(table: Table, features: list[str], fingerprint: str, saved: Mapping[str, Any]) -> EarlierReading | None:
    """Return how the table was read to give this fingerprint, or None if it is other data."""
    prepare, missing = saved["prepare"], saved.get("missing", table.spec.missing)
    try:
        numbers, categories, are_genes = _as_read_then(table, features, parse=prepare in ("auto", "table"))
        complete = np.flatnonzero(find_gaps(numbers).by_row == 0)
        for usable in _row_sets(table, complete):
            rows = numbers.take(usable)
            policy = "impute" if len(usable) > len(complete) else "drop" if len(usable) < table.n_rows else missing
            may_be_plain = not categories and prepare in (None, "auto")
            if may_be_plain and as_matrix(FillGaps(numbers, ()).applied_to(rows)).fingerprint() == fingerprint:
                return EarlierReading(None, policy, usable)
            if (categories or prepare) and _digest(numbers, usable, categories) == fingerprint:
                if prepare == "auto":
                    profile = None if categories else Profile(numbers, are_genes=are_genes)
                    prepare = "counts" if profile and profile.are_whole and profile.have_shape_of_counts else "table"
                # A table's gaps were filled even under "drop".
                return EarlierReading(prepare, "impute" if (prepare, missing) == ("table", "drop") else missing, usable)
    except UserError:
        pass
    return None


def _as_read_then(table: Table, features: list[str], *, parse: bool) -> tuple[Features, list[_Category], bool]:
    frame = table.frame
    places = frame.lookup.find_all(features) if table.source.has_feature_columns else []
    if not places or frame.stored_kinds[places[0]] is Kind.VECTOR:
        choice = table.source.choose(Spec(features=features, prepare=None), ())
        choice.values.check()
        return choice.values, [], choice.are_genes
    texts = {place: frame.stored(place) for place in places if frame.stored_kinds[place] not in NUMERIC}
    parsed = {
        place: numbers
        for place, cells in texts.items()
        if parse and frame.stored_kinds[place] is Kind.TEXT and (numbers := _plain_numbers(cells)) is not None
    }
    categories = [_category(cells) for place, cells in texts.items() if place not in parsed]
    return frame_features(frame, [at for at in places if at in parsed or at not in texts], parsed), categories, False


def _plain_numbers(cells: pd.Series) -> Any:
    codes, distinct = pd.factorize(cells)
    texts = pd.Series([str(each) for each in distinct], dtype=object).str.strip().str.replace("−", "-")
    numbers = pd.to_numeric(texts, errors="coerce").to_numpy(np.float64)
    are_plain = texts[np.isnan(numbers)].str.casefold().isin(_FILLERS).all() and not texts.str.match(r"0\d").any()
    return np.append(numbers, np.nan)[codes] if are_plain and np.isfinite(numbers).any() else None


def _category(cells: pd.Series) -> _Category:
    codes, distinct = pd.factorize(cells)
    tidy = [" ".join(unicodedata.normalize("NFKC", str(each)).split()).casefold() for each in distinct]
    names = sorted(set(tidy) - {""})
    return _Category(names, np.append(pd.Index(names, dtype=object).get_indexer(tidy), -1)[codes])


def _row_sets(table: Table, complete: Rows) -> Iterator[Rows]:
    """Yield the rows with no gap in a number, then all rows, and then all but the blank ones."""
    every = np.arange(table.n_rows)
    if len(complete) >= 3:
        yield complete
    if len(complete) < len(every):
        yield every
    if table.source.has_feature_columns and len(blank := _blank_rows(table.frame)):
        yield np.delete(every, blank)


def _blank_rows(frame: Frame) -> Rows:
    rows = np.arange(len(frame.index))
    for place in range(len(frame.names)):
        cells = frame.stored(place, rows)
        spaces = np.array([isinstance(cell, str) and not cell.strip() for cell in cells], bool)
        if len(rows := rows[cells.isna().to_numpy() | spaces]) == 0:
            break
    return rows


def _digest(numbers: Features, usable: Rows, categories: list[_Category]) -> str:
    digest = hashlib.sha256(repr((len(usable), len(numbers.names), [each.names for each in categories])).encode())
    if numbers.is_sparse:
        whole = numbers.read(ALL, None).tocsr()
        for rows in row_blocks(len(usable), whole.nnz // whole.shape[0], BLOCK_CELLS):
            block = canonical_csr(whole[usable[rows]]).tocoo()
            digest.update(plain_doubles(np.column_stack([block.row + rows.start, block.col, block.data])).data)
    else:
        for rows in row_blocks(len(usable), len(numbers.names), BLOCK_CELLS):
            digest.update(plain_doubles(numbers.read(usable[rows], None)).data)
    for category in categories:
        digest.update(plain_doubles(category.codes[usable]).data)
    return digest.hexdigest()
