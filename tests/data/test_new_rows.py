import anndata
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import cdist
from support.tables import TABLE_KINDS, cells, clusters, counts, held, read_plain, survey

X = clusters()[0]
COUNTS = counts()[0]


def dense(values):
    return values.toarray() if sparse.issparse(values) else values


@pytest.mark.parametrize("make", TABLE_KINDS.values(), ids=TABLE_KINDS)
@pytest.mark.parametrize("options", [{"prepare": "table"}, {"missing": "impute"}, {"features": ["town", "weight"]}])
def test_the_tables_own_rows_land_on_themselves(make, options):
    frame = survey()
    frame.loc[3, "size"], frame.loc[4, "town"] = np.nan, None
    table = read_plain(make(frame), **{"missing": "impute", **options})
    assert_allclose(table.encode(make(frame.iloc[2:6, ::-1])), held(table)[2:6], rtol=1e-5, atol=1e-6)


def test_one_row_in_any_form():
    frame = survey().set_index("note")
    table = read_plain(frame, prepare="table")
    row = frame.iloc[7]
    for given in (row, row.to_dict(), [row.to_dict()], {**row, "town": row["town"].upper(), "size": str(row["size"])}):
        assert_allclose(table.encode(given), held(table)[[7]], atol=1e-6)
    assert table.labels_of(row).tolist() == table.labels_of(frame.iloc[[7]]).tolist() == [row.name]

    vectors = read_plain(pd.DataFrame({"vector": list(X), "text": "x"}))
    for given in (X[7], X[7].tolist(), X[[7]], {"vector": X[7], "text": "y"}, pd.DataFrame({"vector": [X[7]]})):
        assert_allclose(vectors.encode(given), X[[7]])
    assert_allclose(read_plain(X, features=[3, 1]).encode(X[7]), X[[7]][:, [3, 1]])
    pictures = clusters(width=16)[0].reshape(-1, 4, 4)
    assert_allclose(read_plain(pictures).encode(pictures[7]), pictures[7].reshape(1, -1))


@pytest.mark.parametrize("prepare", [None, "table", "counts"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_dense_and_sparse_rows_are_alike(prepare, form):
    table = read_plain(form(COUNTS), prepare=prepare)
    for given in (COUNTS[:3], sparse.coo_matrix(COUNTS[:3])):
        encoded = table.encode(given)
        assert sparse.issparse(encoded) == table.matrix.is_sparse
        assert_allclose(dense(encoded), held(table)[:3], atol=1e-4)


def test_genes_go_by_name():
    adata = anndata.AnnData(sparse.csr_matrix(COUNTS))
    table = read_plain(adata, prepare="counts")
    assert_allclose(table.encode(adata[5:9, ::-1]), held(table)[5:9], atol=1e-4)
    assert table.labels_of(adata[5:7]).tolist() == ["5", "6"]
    assert_allclose(read_plain(cells()).encode(cells()[:2]), cells().obsm["X_pca"][:2])
    with pytest.raises(ValueError, match=r"lack 61 genes.*'0'"):
        table.encode(adata[:, 61:])


def test_an_unseen_level_is_equally_far_from_all():
    table = read_plain(survey(), features=["town"])
    distances = cdist(table.encode({"town": "Paris"}), held(table))
    assert distances.min() == pytest.approx(distances.max())
    assert distances.min() > 0


@pytest.mark.parametrize(
    ("options", "rows", "message"),
    [
        ({}, survey().drop(columns="size"), "lack 1 column.*'size'"),
        ({}, survey().assign(size="big"), "'size' of the new rows must hold numbers"),
        ({}, [1.0, 2.0], "needs 3 values"),
        ({}, [np.nan] * 3, "no value in any feature"),
        ({}, survey()[:0], "no new rows"),
        ({"missing": "raise"}, survey().assign(size=np.nan), "missing or infinite in 'size'"),
        ({"prepare": "table"}, [1.0, 2.0, 3.0], "must be a table"),
    ],
)
def test_refusals(options, rows, message):
    with pytest.raises((ValueError, TypeError), match=message):
        read_plain(survey(), **options).encode(rows)
