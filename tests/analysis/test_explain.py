import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn.metrics import roc_auc_score
from support.tables import TABLE_KINDS, cells, clusters

from embedding_widget._analysis import explain
from embedding_widget._analysis.explain import explain_selection
from embedding_widget._table.read import read_table

RNG = np.random.default_rng(0)
CHOSEN = RNG.random(400) < 0.3
# Few distinct values, half of them zero, of both signs: nearly every pair ties.
X = (RNG.integers(-2, 3, (400, 40)) + CHOSEN[:, None] * RNG.integers(-2, 3, 40)) * (RNG.random((400, 40)) < 0.5)


def explained(data, chosen, top, **options):
    return explain_selection(read_table(data, **options), np.flatnonzero(chosen), np.flatnonzero(~chosen), top)


@pytest.mark.parametrize(
    "form",
    [np.asarray, np.float16, sparse.csr_array, sparse.csc_matrix, pd.DataFrame, lambda values: values + 10**12],
)
@pytest.mark.parametrize("chosen", [CHOSEN, ~CHOSEN, np.arange(400) == 7], ids=["few", "most", "one"])
def test_figures_equal_scikit_learn_with_ties(form, chosen):
    data = form(X)
    values = data.toarray() if sparse.issparse(data) else np.asarray(data, dtype=float)
    aucs = np.array([roc_auc_score(chosen, column) for column in values.T])
    found = explained(data, chosen, 5)
    assert [abs(each.auc - 0.5) for each in found] == pytest.approx(np.sort(abs(aucs - 0.5))[::-1][:5], abs=1e-12)
    for each in found:
        column = values[:, each.feature]
        assert each.auc == pytest.approx(aucs[each.feature], abs=1e-12)
        assert (each.mean_selected, each.mean_rest) == pytest.approx((column[chosen].mean(), column[~chosen].mean()))
        assert (each.selected_histogram.sum(), each.rest_histogram.sum()) == pytest.approx((1, 1))


def test_a_sample_picks_candidates_but_the_figures_are_exact(monkeypatch):
    exact = explained(X, CHOSEN, 3)
    monkeypatch.setattr(explain, "SAMPLE_ROWS", 100)
    assert [each[:5] for each in explained(X, CHOSEN, 3)] == [each[:5] for each in exact]


@pytest.mark.parametrize("make", TABLE_KINDS.values(), ids=TABLE_KINDS)
def test_gaps_are_left_out_not_imputed(make):
    frame = pd.DataFrame({"a": np.where(np.arange(400) % 4, X[:, 0], np.nan), "b": np.where(CHOSEN, np.nan, X[:, 1])})
    [found] = explained(make(frame), CHOSEN, 5, missing="impute")
    known = frame["a"].notna().to_numpy()
    assert (found.feature, found.auc) == ("a", pytest.approx(roc_auc_score(CHOSEN[known], X[known, 0])))


def test_genes_explain_a_map_of_principal_components():
    adata = cells()
    chosen = (adata.obs["type"] == "NK").to_numpy()
    [found] = explained(adata, chosen, 1)
    assert (found.feature, found.auc) == ("G2", 1)
    assert found.mean_selected == pytest.approx(adata.X[chosen, 2].mean())


def test_metadata_explains_precomputed_distances():
    values, labels = clusters()
    with pytest.raises(ValueError, match="metadata"):
        explained(pdist(values), labels == 1, 1, metric="precomputed")
    metadata = pd.DataFrame({"noise": np.arange(90) % 2, "low": labels != 1})
    [found] = explained(pdist(values), labels == 1, 1, metric="precomputed", metadata=metadata)
    assert (found.feature, found.auc) == ("low", 0)


def test_histograms_show_a_small_far_selection_but_not_a_stray_outlier():
    ours, theirs = explain.histograms(np.array([99.0, 100]), np.append(np.linspace(0, 49, 999), 1e9))
    assert ours[-1] == 1
    assert theirs[:12].sum() == pytest.approx(0.999)
    assert theirs.max() < 0.1
