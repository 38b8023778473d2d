import gc
import weakref

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn.metrics import roc_auc_score
from support.contents import messages
from support.tables import TABLE_KINDS, cells, clusters

from embedding_widget._analysis.clusters import cluster_graph, find_clusters
from embedding_widget._analysis.explain import (
    descriptive_columns,
    differences,
    explain,
    explain_each,
    explain_for_panel,
)
from embedding_widget._data.read import read_table
from embedding_widget._methods.dataset import Dataset
from embedding_widget._methods.settings import Settings
from embedding_widget._numeric.work import finish

RNG = np.random.default_rng(0)
CHOSEN = RNG.random(400) < 0.3
# Few distinct values, half of them zero, of both signs: nearly every pair ties.
X = (RNG.integers(-2, 3, (400, 40)) + CHOSEN[:, None] * RNG.integers(-2, 3, 40)) * (RNG.random((400, 40)) < 0.5)


def explained(data, chosen, top, **options):
    return explain(read_table(data, **options), np.flatnonzero(chosen), np.flatnonzero(~chosen), top, "features")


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
    monkeypatch.setattr(differences, "SAMPLE_ROWS", 100)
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
    ours, theirs = differences.histograms(np.array([99.0, 100]), np.append(np.linspace(0, 49, 999), 1e9))
    assert ours[-1] == 1
    assert theirs[:12].sum() == pytest.approx(0.999)
    assert theirs.max() < 0.1


ROWS = np.arange(400)
SIDES = ROWS[CHOSEN], ROWS[~CHOSEN]
CODES = np.where(CHOSEN, 0, RNG.integers(-1, 3, 400))


def voyages():
    """The chosen rows sail from Cobh, mostly write of a lost card, and pay a little more."""
    rng = np.random.default_rng(1)
    topics = np.where(CHOSEN & (rng.random(400) < 0.8), "I LOST my card, my card!", "Why is the rate so high?")
    return pd.DataFrame(
        {
            "fare": rng.normal(size=400) + CHOSEN,
            "age": rng.normal(size=400),
            "town": np.where(CHOSEN, "Cobh", rng.choice(["Cherbourg", "Southampton", None], 400)),
            "alone": rng.random(400) < 0.4 + 0.3 * CHOSEN,
            "ticket": [f"T{row}" for row in ROWS],
            "note": [f"{topic} From cabin c{row}" if row else None for row, topic in enumerate(topics)],
        }
    )


@pytest.mark.parametrize("make", TABLE_KINDS.values(), ids=TABLE_KINDS)
def test_categories_are_shares_with_the_raised_first(make):
    frame = voyages()
    found = explain(read_table(make(frame)), *SIDES, 10, "categories")
    assert [(each.feature, each.value) for each in found[:2]] == [("town", "Cobh"), ("alone", True)]
    assert [each.auc > 0.5 for each in found] == [True, True, False, False, False]
    for each in found:
        holds = (frame[each.feature] == each.value).to_numpy()
        expected = roc_auc_score(CHOSEN, holds), holds[CHOSEN].mean(), holds[~CHOSEN].mean()
        assert each[2:5] == pytest.approx(expected)
        assert each.kind == "categories"


@pytest.mark.parametrize("make", TABLE_KINDS.values(), ids=TABLE_KINDS)
def test_words_count_once_for_each_text_in_any_case(make):
    frame = voyages()
    found = explain(read_table(make(frame)), *SIDES, 1000, "words")
    assert [(each.feature, each.value) for each in found[:2]] == [("note", "card"), ("note", "lost")]
    assert not {"my", "the", "why"} & {each.value for each in found}
    for each in found[:2] + found[-3:]:
        holds = frame["note"].fillna("").str.contains(rf"\b{each.value}\b", case=False).to_numpy()
        assert (each.mean_selected, each.mean_rest) == pytest.approx((holds[CHOSEN].mean(), holds[~CHOSEN].mean()))


def test_too_many_texts_are_sampled_but_a_small_selection_is_read_whole(monkeypatch):
    monkeypatch.setattr(descriptive_columns, "MOST_CHARACTERS", 40 * 4000)
    texts = np.where(np.arange(20_000) % 4, "the rate is high", "where is my card")
    texts[:5] = "a rare zebra"
    table = read_table(pd.DataFrame({"x": np.arange(20_000.0) % 7, "text": texts}))
    found = {each.value: each for each in explain(table, np.arange(5), np.arange(5, 20_000), 10, "words")}
    assert found["zebra"][2:5] == (1, 1, 0)
    assert found["rate"].mean_rest == pytest.approx(0.75, abs=0.08)


@pytest.mark.parametrize(
    ("kind", "cause"), [("words", "no column of texts"), ("categories", "no column of categories"), ("x", "kind must")]
)
def test_a_kind_with_nothing_to_work_on_says_so(kind, cause):
    for data in (X, voyages()[["fare", "age", "ticket"]]):
        with pytest.raises(ValueError, match=cause):
            explain(read_table(data), *SIDES, 3, kind)


@pytest.mark.parametrize(
    ("data", "kind"),
    [
        (X, "features"),
        (sparse.csr_array(X), "features"),
        (np.where(RNG.random(X.shape) < 0.1, np.nan, X), "features"),
        (voyages(), "categories"),
        (voyages(), "words"),
    ],
    ids=["dense", "sparse", "gaps", "categories", "words"],
)
def test_each_code_is_explained_as_if_it_were_selected(data, kind):
    table, rows, codes = read_table(data, missing="impute"), ROWS[50:], CODES[50:]
    found = explain_each(table, rows, codes, 4, kind)
    assert len(found) == 3
    for code, ours in enumerate(found):
        alone = explain(table, rows[codes == code], rows[codes != code], 4, kind)
        assert [(each.feature, each.value) for each in ours] == [(each.feature, each.value) for each in alone]
        assert np.array([each[2:5] for each in ours]) == pytest.approx(np.array([each[2:5] for each in alone]))


@pytest.mark.parametrize("kind", ["features", "categories", "words"])
def test_a_code_with_no_rows_or_no_rest_has_no_differences(kind):
    assert explain_each(read_table(voyages(), features=["fare", "age"]), ROWS, np.ones(400, int), 3, kind) == [[], []]


def test_the_column_that_gave_the_codes_can_be_left_out():
    [found] = explain_each(read_table(voyages()), ROWS, CHOSEN - 1, 1, "categories", leave_out=["town"])
    assert found[0].feature == "alone"


def test_kinds_are_mixed_and_parts_of_a_vector_show_only_if_there_is_nothing_else():
    vectors = RNG.normal(size=(400, 30)) + 9 * CHOSEN[:, None]
    tables = [
        read_table(voyages().assign(vector=list(vectors))),
        read_table(vectors, metadata=voyages()),
        read_table(voyages().join(pd.DataFrame(vectors).add_prefix("e"))),
        read_table(voyages().assign(PC1=vectors[:, 0], PC2=vectors[:, 1], map_x=vectors[:, 2])),
    ]
    for table in tables:
        found = explain(table, *SIDES, 50)
        assert [(each.kind, each.feature, each.value) for each in found[:4]] == [
            ("categories", "town", "Cobh"),
            ("words", "note", "card"),
            ("words", "note", "lost"),
            ("features", "fare", None),
        ]
        assert {each.feature for each in found} <= set(voyages())
        assert found[3].selected_histogram.sum() == pytest.approx(1)
    assert [each.auc for each in explain(read_table(vectors), *SIDES, 3)] == [1, 1, 1]
    assert explain_for_panel(read_table(vectors[:, :3]), *SIDES, 1)[0].title == "feature 0"


def test_the_panel_leads_with_raised_genes_and_their_share_of_cells():
    adata = cells()
    adata.X.data[::7] = 0
    codes = adata.obs["type"].cat.codes.to_numpy()
    table, expressed = read_table(adata), adata.X[:, 2].toarray().ravel() > 0
    found = explain_for_panel(table, np.flatnonzero(codes == 2), np.flatnonzero(codes != 2), 6)
    assert (found[0].feature, {each.kind for each in found}) == ("G2", {"features"})
    shares = pytest.approx((expressed[codes == 2].mean(), expressed[codes != 2].mean()))
    assert found[0].expressed == shares
    assert {each.feature: each.expressed for each in explain_each(table, np.arange(90), codes, 5)[2]}["G2"] == shares


def reviews():
    """Each of three topics has a dozen words of its own, so that one side of a comparison could fill the list."""
    rng = np.random.default_rng(0)
    topics = ROWS % 3
    shares = [0.99, 0.87, 0.6]
    texts = [" ".join(f"w{topic}x{word}" for word in range(12) if rng.random() < shares[topic]) for topic in topics]
    vectors = np.eye(3, 30)[topics] * 6 + rng.normal(size=(400, 30))
    return pd.DataFrame({"text": texts, "stars": rng.normal(size=400) + topics / 2, "vector": list(vectors)})


@pytest.mark.parametrize("kind", [None, "words"])
def test_versus_lists_both_sides(kind):
    table, sides = read_table(reviews()), (ROWS[ROWS % 3 == 0], ROWS[ROWS % 3 == 1])
    assert all(each.auc > 0.5 for each in explain(table, *sides, 8, kind) if each.kind == "words")
    found = [each for each in explain(table, *sides, 8, kind, versus=True) if each.kind == "words"]
    assert {each.value[:2] for each in found} == {"w0", "w1"}
    assert (found[-1].mean_selected, found[-1].mean_rest) == pytest.approx((0, 0.9), abs=0.05)


def test_versus_lists_the_genes_of_both_sides():
    adata = cells()
    codes = adata.obs["type"].cat.codes.to_numpy()
    found = explain(read_table(adata), np.flatnonzero(codes == 2), np.flatnonzero(codes == 1), 2, versus=True)
    assert {(each.feature, each.auc > 0.5) for each in found} == {("G2", True), ("G1", False)}


@pytest.mark.parametrize(
    ("make_data", "options"),
    [
        (voyages, {"features": ["fare", "age", "town"]}),
        (messages, {"encoder": "builtin"}),
        (reviews, {}),
        (cells, {}),
        (X.copy, {}),
    ],
    ids=["table", "texts", "vectors", "cells", "array"],
)
def test_the_panel_and_the_tables_agree_for_every_cluster_of_a_run(make_data, options):
    table = read_table(make_data(), **options)
    graph = finish(cluster_graph(Dataset(table.matrix), Settings()))
    rows, codes = table.usable, finish(find_clusters(graph, 1, 0))

    def listed(found):
        return [(each.feature, each.value, pytest.approx(each.auc)) for each in found]

    for code, together in enumerate(explain_each(table, rows, codes, 10)):
        sides = rows[codes == code], rows[codes != code]
        panel, alone = explain_for_panel(table, *sides, 8), explain(table, *sides, 10)
        assert panel
        assert listed(alone) == listed(together)
        assert listed(panel) == listed(alone[: len(panel)]) == listed(explain(table, *sides, len(panel)))


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        ("मेरा कार्ड खो गया है", "मुझे पैसे चाहिए", {"कार्ड", "खो"}),
        ("Ich habe meine Karte in der Bahn verloren", "Wie ist das Wetter", {"karte", "bahn", "verloren"}),
        ("They die in the war", "What a day it is", {"die", "war"}),
    ],
)
def test_words_keep_their_marks_and_lose_the_common_words_of_their_own_language(ours, theirs, expected):
    table = read_table(X, metadata=pd.DataFrame({"text": np.where(CHOSEN, ours, theirs)}))
    assert {each.value for each in explain(table, *SIDES, 20, "words") if each.auc > 0.5} == expected


def test_scaled_genes_claim_no_share_of_cells():
    adata = cells()
    adata.X = adata.X.toarray() - 20
    assert explain(read_table(adata), np.arange(30), np.arange(30, 90), 1)[0].expressed is None


def test_what_is_cached_does_not_keep_a_table_alive():
    table = read_table(voyages())
    explain_for_panel(table, *SIDES, 3)
    watched = weakref.ref(table)
    del table
    gc.collect()
    assert watched() is None
