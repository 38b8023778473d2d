import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.spatial.distance import pdist, squareform
from support.tables import cells, held

from embedding_widget._table.read import read_table


def test_which_matrix_is_mapped():
    adata = cells()
    genes = adata.X.toarray()
    adata.obsm["X_other"], adata.layers["doubled"] = genes[:, :2], 2 * genes
    expected = {None: adata.obsm["X_pca"], "X": genes, "X_other": genes[:, :2], "doubled": 2 * genes}
    for features, values in (expected | {("G3", "G0"): genes[:, [3, 0]]}).items():
        assert_array_equal(held(read_table(adata, features=features)), values)
    del adata.obsm["X_pca"]
    assert read_table(adata).matrix.is_sparse
    with pytest.raises(ValueError, match="Did you mean 'X_other'"):
        read_table(adata, features="X_others")


def test_a_gene_comes_from_raw_only_if_it_is_only_there():
    adata = cells()
    adata.X = adata.X * 2
    table = read_table(adata)
    assert_array_equal(table.column("G1").values, adata.X.toarray()[:, 1])
    assert_array_equal(table.column("G5").values, adata.raw.X.toarray()[:, 5])


def test_a_view_stays_a_view():
    view = cells()[10:40]
    table = read_table(view, features="X")
    assert table.rows(np.array([0])).index.tolist() == ["c10"]
    assert table.with_columns({"map_x": np.zeros(30)}).columns.tolist() == ["type", "map_x"]
    assert view.is_view


def test_distances_come_from_obsp():
    adata = cells()
    with pytest.raises(ValueError, match="no 'distances'"):
        read_table(adata, metric="precomputed")
    adata.obsp["distances"] = squareform(pdist(adata.obsm["X_pca"]))
    assert read_table(adata, metric="precomputed").matrix.shape == (90, 90)
