import anndata
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.linalg import subspace_angles
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA
from support.tables import counts, held, noticed, shares

from embedding_widget._data.read import read_table

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning:embedding_widget", "ignore:Transforming to str index")

COUNTS, TYPES = counts()
RANDOM = np.random.default_rng(0)
FORMS = [np.asarray, sparse.csc_array, pd.DataFrame, anndata.AnnData]


def logged(values, total=1e4):
    return np.log1p(total * values / values.sum(axis=1, keepdims=True))


@pytest.mark.parametrize("form", FORMS)
def test_counts_become_the_components_of_their_logged_shares(form):
    table = read_table(form(COUNTS))
    assert table.preparation == "counts"
    assert_allclose(pdist(held(table)), pdist(PCA(50, svd_solver="full").fit_transform(logged(COUNTS))), rtol=1e-4)
    assert_allclose(table.column(table.features[3]).values, logged(COUNTS)[:, 3], rtol=1e-6)


def test_many_genes_give_scikit_learns_leading_components():
    values = counts(1_000, 1_500)[0]
    ours, exact = held(read_table(sparse.csr_array(values))), PCA(50, svd_solver="full").fit_transform(logged(values))
    assert subspace_angles(ours[:, :3], exact[:, :3]).max() < 0.01
    assert ours.var(axis=0).sum() == pytest.approx(exact.var(axis=0).sum(), rel=0.005)


def test_the_most_variable_genes_are_kept(monkeypatch):
    monkeypatch.setattr("embedding_widget._data.prepare.counts.VARIABLE_COLUMNS", 60)
    random = np.random.default_rng(0)
    rates = np.tile(random.uniform(3, 30, 400), (300, 1))
    rates[:, :20] *= np.where(np.arange(300) % 2, 0.1, 1.9)[:, None]
    found = np.array(list(shares(read_table(random.poisson(rates), prepare="counts")).values()))
    assert (found[:20] > 0).all()
    assert (np.count_nonzero(found), found.sum()) == (60, pytest.approx(1))


FRACTIONS = {
    "halves": COUNTS + 0.5 * (RANDOM.random(COUNTS.shape) < 0.02) * (COUNTS > 0),
    "each scaled": COUNTS * RANDOM.uniform(0.9, 1, COUNTS.shape),
    "rows scaled": COUNTS * RANDOM.uniform(0.9, 1, (len(COUNTS), 1)),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("values", FRACTIONS.values(), ids=FRACTIONS)
def test_counts_need_not_be_whole(form, values):
    assert read_table(form(values)).preparation == "counts"


def test_a_measure_of_quality_beside_counts_is_left_out():
    frame = pd.DataFrame(COUNTS).add_prefix("gene ").assign(quality=RANDOM.random(150), donor=["x", "y"] * 75)
    for table in (read_table(frame), read_table(frame.iloc[:, :-1].to_numpy())):
        assert_array_equal(held(table), held(read_table(COUNTS)))
        assert noticed(table, "unlike the")


def test_small_whole_numbers_beside_a_year_and_a_price_are_a_table():
    frame = pd.DataFrame(RANDOM.poisson(0.8, (400, 32))).add_prefix("rooms ")
    frame = frame.assign(
        year=RANDOM.integers(1900, 2020, 400), price=RANDOM.integers(50, 900, 400) * 1000, town=["x", "y"] * 200
    )
    table = read_table(frame)
    assert (table.preparation, table.features) == ("table", list(frame))


@pytest.mark.parametrize("prepare", ["auto", "counts"])
@pytest.mark.parametrize("base", [None, 2])
def test_a_logged_x_is_logged_once_and_comes_before_the_layers_of_velocity(prepare, base):
    layers = {name: RANDOM.binomial(COUNTS, 0.3) for name in ("ambiguous", "spliced", "unspliced")}
    adata = anndata.AnnData(logged(COUNTS, 500) / np.log(base or np.e), layers=layers, uns={"log1p": {"base": base}})
    assert_allclose(pdist(held(read_table(adata, prepare=prepare))), pdist(held(read_table(COUNTS))), rtol=1e-4)
    adata.X = COUNTS  # scanpy's record stays when the counts are put back
    assert_allclose(held(read_table(adata, prepare=prepare)), held(read_table(COUNTS)), atol=1e-5)


def test_counts_are_found_in_a_layer_and_refused_when_negative():
    adata = anndata.AnnData(np.log1p(COUNTS) - 1.0, layers={"umi": sparse.csr_matrix(COUNTS)}, obsm={"X_pca": COUNTS})
    table = read_table(adata, prepare="counts")
    assert table.features == ["umi"]
    assert_array_equal(held(table), held(read_table(COUNTS, prepare="counts")))
    with pytest.raises(ValueError, match="negative"):
        table.reread(features="X")
