"""Small data with known answers, in each kind of table."""

import anndata
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from scipy import sparse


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
