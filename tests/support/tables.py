"""Small data with known answers, in each kind of table."""

import anndata
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from scipy import sparse

from embedding_widget._data.checklist import checklist
from embedding_widget._data.read import read_table


def clusters(n=90, width=4, seed=0):
    """Three far-apart groups of whole numbers from 0 to about 60, which every dtype holds exactly; and their labels."""
    rng = np.random.default_rng(seed)
    labels = np.arange(n) % 3
    centres = 10 + 40 * (np.arange(width) % 3 == np.arange(3)[:, None])
    return (centres[labels] + rng.integers(-9, 10, (n, width))).astype(np.float32), labels


def flowers(n=90):
    X, labels = clusters(n)
    return pd.DataFrame(X.astype(float), columns=list("abcd")).assign(kind=np.array(["rose", "iris", "lily"])[labels])


TABLE_KINDS = {
    "pandas": lambda frame: frame,
    "nullable": lambda frame: frame.convert_dtypes(),
    "arrow dtypes": lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
    "polars": pl.from_pandas,
    "pyarrow": lambda frame: pa.Table.from_pandas(frame, preserve_index=False),
}


def as_pandas(table):
    return table if isinstance(table, pd.DataFrame) else table.to_pandas()


def held(table):
    """The values of a Table's matrix, in the user's units."""
    values = table.matrix.values
    return table.matrix.encoding.decode(values.toarray() if sparse.issparse(values) else values)


def cells(n=90):
    """An AnnData with five genes in X, one more in raw, principal components and stored colours."""
    X, labels = clusters(n, 6)
    obs = pd.DataFrame({"type": pd.Categorical.from_codes(labels, ["T", "B", "NK"])}, index=[f"c{i}" for i in range(n)])
    everything = anndata.AnnData(sparse.csr_matrix(X * (X > 12)), obs, pd.DataFrame(index=[f"G{i}" for i in range(6)]))
    adata = everything[:, :5].copy()
    adata.raw = everything
    adata.obsm["X_pca"] = clusters(n, 3, seed=1)[0]
    adata.uns["type_colors"] = np.array(["#112233", "red", "#445566ff"])
    return adata


def survey(n=120, seed=0):
    """Columns of unlike units and kinds. `size` and `weight` tell the three groups apart; `income` is loud noise."""
    rng = np.random.default_rng(seed)
    group = np.arange(n) % 3
    return pd.DataFrame(
        {
            "size": rng.normal(group * 0.6, 0.1),
            "town": np.array(["Oslo", "New York", "Lima"])[rng.integers(0, 3, n)],
            "weight": rng.normal((group == 1) * 6.0, 1),
            "income": rng.normal(40_000, 9_000, n).round(),
            "note": [f"free text number {row}" for row in range(n)],
            "group": np.array(["a", "b", "c"])[group],
        }
    )


def counts(n=150, width=120, seed=0):
    """Raw counts of three cell types, at depths that differ far more than the types do; and the types."""
    rng = np.random.default_rng(seed)
    labels = np.arange(n) % 3
    rates = rng.lognormal(-1, 1, width) * np.where(np.arange(width) % 6 == np.arange(3)[:, None], 5, 1)
    return rng.poisson(rates[labels] * rng.lognormal(0.5, 0.7, (n, 1))), labels


def customers(n=1_500, seed=0):
    """Five segments that differ in five quantities, beside three categories and a postcode that relate to nothing."""
    rng = np.random.default_rng(seed)
    segment = rng.choice(5, n, p=[0.35, 0.25, 0.15, 0.15, 0.1])

    def by_segment(*values):
        return np.array(values)[segment]

    today, orders = pd.Timestamp("2025-12-31"), 1 + rng.poisson(by_segment(8, 8, 0.3, 14, 30))
    return pd.DataFrame(
        {
            "signup": today
            - pd.to_timedelta(
                rng.normal(by_segment(800, 1600, 30, 750, 1300), by_segment(150, 200, 8, 150, 200)).round(), "D"
            ),
            "last_order": today - pd.to_timedelta(rng.gamma(9, by_segment(5, 50, 1, 5, 2)).round(), "D"),
            "orders": orders,
            "spend": (orders * rng.lognormal(np.log(by_segment(50, 50, 40, 15, 120)), 0.2)).round(2),
            "discount": rng.normal(by_segment(6, 6, 6, 35, 6), 3).round().clip(0),
            "zip": rng.integers(10_000, 99_999, n),
            "region": rng.choice(["north", "south", "east", "west"], n),
            "channel": rng.choice(["web", "app", "store"], n),
            "newsletter": rng.random(n) < 0.5,
            "segment": by_segment("regular", "lapsed", "new", "bargain", "top"),
        }
    )


def read_plain(data, **arguments):
    """The table with its numbers as they are, and without the rows that have gaps."""
    return read_table(data, **{"prepare": None, "missing": "drop", **arguments})


def shares(table):
    """Each feature's share of the squared distances."""
    return {each.name: each.share for each in checklist(table, lambda: table.matrix) if each.used}


def noticed(holder, *words):
    return any(all(word in notice for word in words) for notice in holder.notices)
