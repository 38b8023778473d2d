"""Genes as they are shown and compared: under their symbols, and normalised where they are raw counts."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from .._numeric.arrays import Doubles, Rows
from .._numeric.encoding import canonical_csr
from .features import ALL, Features, Take, array_features
from .prepare.counts import TOTAL
from .words import distinct_names

DEPTHS = ("total_counts", "genes_detected")
_SYMBOL_COLUMN = re.compile(r"(?i)(feature|gene|hgnc|mgi|external.gene)?[\W_]?(symbol|name)s?|gene.short.name|gene")
_GENE_ID = re.compile(r"ENS[A-Z]*G\d+(\.\d+)?|FBgn\d+|WBGene\d+|AT\dG\d+|\d+")
# These follow a cell's health and depth more than its type: ribosomal, mitochondrial and other ever-present genes.
_HOUSEKEEPING = re.compile(
    r"(?i)M?RP[LS]P?\d+[A-Z]?\d?|RPSA|MT[-.].*|MTRNR2L\d+|MALAT1|NEAT1|ACT(B|G1)|B2M|GAPDH|EEF[12]\w*|TMSB(4X|10)|FT(L1?|H1)"
    r"|TPT1|UB[BC]|UBA52|FAU|PTMA|NACA|H3F3[AB]|H3-3[AB]|HSP(90A[AB]1|A8|A1[AB])"
)


def is_housekeeping(name: str) -> bool:
    return bool(_HOUSEKEEPING.fullmatch(name))


def symbols_in(var: pd.DataFrame) -> list[Hashable] | None:
    """The genes' symbols, if their names are ids and a column has those. A gene with none keeps its id."""
    names = var.index.astype(str)
    if np.mean([bool(_GENE_ID.fullmatch(name)) for name in names[:200]]) < 0.5:
        return None
    column = next((name for name in var.columns if _SYMBOL_COLUMN.fullmatch(str(name))), None)
    if column is None:
        return None
    symbols = var[column].astype(object).where(var[column].notna(), "").astype(str).str.strip()
    return distinct_names(np.where(symbols.isin(["", "nan"]), names, symbols).tolist())


def under_symbols(genes: Features) -> Features:
    return genes if genes.aliases is None else replace(genes, names=genes.aliases, aliases=genes.names)


def normalised(counts: Features) -> tuple[Features, Features]:
    """Return each count as log1p of its share of the row's total; and the rows' totals and numbers of genes.

    Otherwise a deeply sequenced cell is higher in every gene, and the others seem to lack their own markers.
    """

    @cache
    def depths() -> Doubles:
        counts.check()
        whole = array_features(counts.read(ALL, None).tocsr()) if counts.is_sparse and not counts.on_disk else counts
        return np.concatenate([_depths(whole.read(rows, None)) for rows in whole.blocks()])

    def read(rows: Take, columns: Rows | None) -> Any:
        totals, block = depths()[rows, 0], counts.read(rows, columns)
        factors = TOTAL / np.where(totals > 0, totals, np.inf)
        if not counts.is_sparse:
            return np.log1p(np.maximum(block, 0) * factors[:, None]).astype(np.float32)
        block = canonical_csr(block)
        block.data = np.log1p(np.maximum(block.data, 0) * np.repeat(factors, np.diff(block.indptr))).astype(np.float32)
        return block

    def read_depths(rows: Take, columns: Rows | None) -> Any:
        return depths()[rows][:, ALL if columns is None else columns]

    names: Sequence[Hashable] = DEPTHS
    return replace(counts, read=read, is_normalised=True), Features(names, counts.n_rows, read_depths)


def _depths(block: Any) -> Doubles:
    if isinstance(block, np.ndarray):
        return np.column_stack([np.nansum(block, axis=1, dtype=np.float64), np.count_nonzero(block > 0, axis=1)])
    rows = canonical_csr(block)
    np.nan_to_num(rows.data, copy=False, posinf=0)
    return np.column_stack([rows.sum(axis=1), np.diff(rows.indptr)])
