import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from support.tables import cells, held, read_plain

from embedding_widget._data.write import write_map


def test_which_matrix_is_mapped():
    adata = cells()
    genes = adata.X.toarray()
    adata.obsm["X_other"], adata.layers["doubled"] = genes[:, :2], 2 * genes
    expected = {None: adata.obsm["X_pca"], "X": genes, "X_other": genes[:, :2], "doubled": 2 * genes}
    for features, values in (expected | {("G3", "G0"): genes[:, [3, 0]]}).items():
        assert_array_equal(held(read_plain(adata, features=features)), values)
    del adata.obsm["X_pca"]
    assert read_plain(adata).matrix.is_sparse
    with pytest.raises(ValueError, match="Did you mean 'X_other'"):
        read_plain(adata, features="X_others")


def test_a_gene_comes_from_raw_only_if_it_is_only_there():
    adata = cells()
    adata.X = adata.X * 2
    table = read_plain(adata)
    assert_array_equal(table.column("G1").values, adata.X.toarray()[:, 1])
    assert_array_equal(table.column("G5").values, adata.raw.X.toarray()[:, 5])


def test_a_view_stays_a_view():
    view = cells()[10:40]
    table = read_plain(view, features="X")
    assert table.rows(np.array([0])).index.tolist() == ["c10"]
    assert table.with_columns({"map_x": np.zeros(30)}).columns.tolist() == ["type", "map_x"]
    assert view.is_view


def test_distances_come_from_obsp():
    adata = cells()
    with pytest.raises(ValueError, match="no 'distances'"):
        read_plain(adata, metric="precomputed")
    adata.obsp["distances"] = squareform(pdist(adata.obsm["X_pca"]))
    assert read_plain(adata, metric="precomputed").matrix.shape == (90, 90)


def test_similarities_in_obsp_are_refused():
    adata = cells()
    adata.obsp["connectivities"] = sparse.csr_matrix(np.ones((90, 90)))
    with pytest.raises(ValueError, match="features='distances'"):
        read_plain(adata, metric="precomputed", features="connectivities")


def test_layer_says_where_genes_are_read():
    adata = cells()
    genes = adata.X.toarray()
    adata.X, adata.layers["counts"] = genes - 5, 3 * genes
    table = read_plain(adata)
    assert table.source.layers == ["raw", "counts"]
    for layer, source, values in [(None, "X", genes - 5), ("raw", "raw", genes), ("counts", "layer counts", 3 * genes)]:
        again = table.reread(layer=layer)
        assert (again.gene_source, again.matrix) == (source, table.matrix)
        assert_array_equal(again.column("G1").values, values[:, 1])
        assert_array_equal(again.measures[0].column(1), values[:, 1])
    with pytest.raises(ValueError, match="Did you mean 'counts'"):
        table.reread(layer="count")


def test_a_finished_map_is_shown_as_coordinates_and_noticed_as_features():
    adata = cells()
    adata.obsm["X_umap"] = adata.obsm["X_pca"][:, 1:]
    assert_array_equal(read_plain(adata, coordinates="X_umap").coordinates, adata.obsm["X_umap"])
    assert "coordinates='X_umap'" in read_plain(adata, features="X_umap").notices[0]


@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.csc_matrix, lambda values: values.toarray()])
def test_a_backed_file_and_its_views(form, tmp_path, monkeypatch):
    monkeypatch.setattr("embedding_widget._data.sources.on_disk._READ_VALUES", 40)
    adata = cells()
    genes, raw = adata.X.toarray(), adata.raw.X.toarray()
    adata.X = form(adata.X)
    adata.write_h5ad(tmp_path / "cells.h5ad")
    backed = anndata.read_h5ad(tmp_path / "cells.h5ad", backed="r")
    some = np.array([80, 3, 41, 4, 5])
    for data, rows in [(backed, slice(None)), (backed[some], some), (backed[10:40, 1:], slice(10, 40))]:
        table = read_plain(data)
        assert_array_equal(table.column("G2").values, genes[rows, 2])
        assert_array_equal(table.column("G5", np.array([2, 0])).values, raw[rows, 5][[2, 0]])
        assert_array_equal(held(table.reread(features="X")), genes[rows, -data.n_vars :])

    monkeypatch.setattr("embedding_widget._data.sources.on_disk.MAX_LOADED_VALUES", 100)
    assert_array_equal(held(read_plain(backed, features=["G1"])), genes[:, [1]])
    monkeypatch.setattr(h5py.Dataset, "__getitem__", lambda *_: pytest.fail("The file was read."))
    assert_array_equal(held(read_plain(backed[some])), adata.obsm["X_pca"][some])
    with pytest.raises(ValueError, match="limit is 100"):
        read_plain(backed, features="X")


def test_a_backed_file_that_to_memory_has_closed_still_gives_the_genes_of_x(tmp_path):
    adata = cells()
    adata.X = adata.X * 2
    adata.write_h5ad(tmp_path / "cells.h5ad")
    backed = anndata.read_h5ad(tmp_path / "cells.h5ad", backed="r")
    table = read_plain(backed)
    for _ in range(2):
        backed[:5].to_memory()
        assert_array_equal(table.column("G1").values, adata.X.toarray()[:, 1])
        backed[:5].to_memory()
        table = read_plain(backed, features="X")
        assert (table.gene_source, held(table).tolist()) == ("X", adata.X.toarray().tolist())


def test_a_table_in_obsm_keeps_its_names():
    adata = cells()
    adata.obsm["protein"] = pd.DataFrame(adata.obsm["X_pca"], adata.obs_names, ["CD3", "CD19", "CD56"])
    assert_array_equal(read_plain(adata, features="protein").column("CD19").values, adata.obsm["X_pca"][:, 1])


def test_a_map_is_written_where_scanpy_looks_or_not_at_all(tmp_path):
    adata = cells()
    table, positions = read_plain(adata), adata.obsm["X_pca"][:, :2]
    labelings = {"cluster": (pd.Categorical(np.arange(90) % 2), ["#112233", "#445566"])}
    for other in (adata[::-1].copy(), adata[:50].copy()):
        with pytest.raises(ValueError, match="rows"):
            write_map(other, table, "map", positions, labelings)
        assert (list(other.obsm), list(other.obs)) == (["X_pca"], ["type"])
    write_map(adata, table, "map", positions, labelings)
    adata.write_h5ad(tmp_path / "cells.h5ad")
    saved = anndata.read_h5ad(tmp_path / "cells.h5ad")
    assert_array_equal(saved.obsm["X_map"], positions)
    assert saved.obs["map_cluster"].tolist() == ["0", "1"] * 45
    assert list(saved.uns["map_cluster_colors"]) == ["#112233", "#445566"]
