"""Markers and colours of genes, against values that are normalised by hand."""

import anndata
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics import roc_auc_score

from embedding_widget._export.drawing.painting import describe_points
from embedding_widget._export.drawing.panels import Panel
from embedding_widget._scene.style import UNEXPRESSED

RANDOM = np.random.default_rng(0)
KIND = np.arange(240) % 3
MARKERS = [["CD3D", "CD3E", "IL7R"], ["MS4A1", "CD79A", "RPS27"], ["LYZ", "CD14", "MT-CO1"]]
SYMBOLS = [*np.ravel(MARKERS).tolist(), *(f"G{number}" for number in range(9, 60))]
IDS = [f"ENSG{number:011}" for number in range(60)]
# The first type is sequenced four times as deeply.
RATES = RANDOM.lognormal(0, 0.7, 60) * np.where(np.arange(60) // 3 == np.arange(3)[:, None], 8, 1)
COUNTS = RANDOM.poisson(RATES[KIND] * np.where(KIND == 0, 4, 1)[:, None] * 0.6)
LOGGED = np.log1p(1e4 * COUNTS / COUNTS.sum(axis=1, keepdims=True))


def as_anndata():
    var = pd.DataFrame({"feature_name": pd.Categorical(SYMBOLS)}, IDS)
    return anndata.AnnData(sparse.csr_matrix(COUNTS), var=var, obsm={"X_pca": LOGGED[:, :9]})


CASES = {
    "components": (as_anndata, {}),
    "genes": (as_anndata, {"features": "X"}),
    "as they are": (as_anndata, {"features": "X", "prepare": None}),
    "a table": (lambda: pd.DataFrame(COUNTS, columns=SYMBOLS), {}),
}


@pytest.mark.parametrize(("data", "arguments"), CASES.values(), ids=CASES)
def test_each_type_has_its_own_markers_however_the_map_was_prepared(make, data, arguments):
    w = make(data(), method="pca", **arguments).wait()
    w.selection = inside = KIND == 1
    found = w.explain(5)
    assert set(found.feature[:3]) == set(MARKERS[1])
    assert (found.auc > 0.5).all()
    assert [each["name"] for each in w.comm.ask("explain")["features"]][:5] == found.feature.tolist()
    for row in found.itertuples():
        values = LOGGED[:, SYMBOLS.index(row.feature)]
        assert row.auc == pytest.approx(roc_auc_score(inside, values), abs=1e-3)
        assert (row.share_selected, row.share_rest) == pytest.approx(
            (np.mean(values[inside] > 0), np.mean(values[~inside] > 0))
        )
        fold = np.expm1(values[inside].mean()) / np.expm1(values[~inside].mean())
        assert row.log2_fold_change == pytest.approx(np.log2(fold), rel=1e-4)
    each = w.explain(3, by=KIND).groupby("group").feature.agg(set)
    assert each.tolist() == list(map(set, MARKERS))


def test_names_use_symbols_and_no_housekeeping_genes(make):
    names = make(as_anndata(), method="pca", resolution=0.2).cluster().name
    genes = {gene for name in names for gene in name.split(", ")}
    assert {"CD3D", "MS4A1", "LYZ"} <= genes
    assert not genes & {"RPS27", "MT-CO1", *IDS}


def test_a_gene_goes_by_its_symbol_or_its_id(make):
    w = make(as_anndata(), features=["CD3D", IDS[3]], prepare=None, method="pca")
    assert_array_equal(w.prepared.toarray(), COUNTS[:, [0, 3]])
    for w.color in ("CD14", IDS[7]):
        assert w.comm.traits["_colors"]["name"] == "CD14"
    by_symbol = anndata.AnnData(COUNTS[:5, ::-1], var=pd.DataFrame(index=SYMBOLS[::-1]))
    assert make(as_anndata(), features="X", method="pca").wait().place(by_symbol).nearest.tolist() == list(range(5))


def test_colours_are_normalised_with_zeros_in_grey_behind(make):
    w = make(as_anndata(), color="CD14", method="pca").wait()
    scale = w._exploration.colorings.scale(w._exploration.state)
    assert_allclose(scale.values, LOGGED[:, 7], rtol=1e-6)
    everywhere = np.ones(240, bool)
    drawn = describe_points(Panel(w.embedding, scale, ~everywhere)).colors
    is_grey = (drawn == list(bytes.fromhex(UNEXPRESSED[1:]))).all(axis=1)
    assert_array_equal(is_grey, np.arange(240) < np.count_nonzero(COUNTS[:, 7] == 0))

    offered = [each["name"] for each in w.comm.ask("columns", query="_")["columns"]]
    assert {"total_counts", "genes_detected"} <= set(offered)
    for w.color, expected in (("total_counts", COUNTS.sum(axis=1)), ("genes_detected", (COUNTS > 0).sum(axis=1))):
        assert_array_equal(w._exploration.colorings.scale(w._exploration.state).values, expected)


def test_a_flag_that_is_always_true_takes_the_stored_colour_of_true(make):
    adata = as_anndata()
    adata.obs["passed"], adata.uns["passed_colors"] = True, ["#ff0000", "#00ff00"]
    assert make(adata, color="passed", autostart=False).comm.traits["_colors"]["palette"] == ["#00ff00"]
