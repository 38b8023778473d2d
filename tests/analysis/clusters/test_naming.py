import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from embedding_widget._analysis.clusters import ClusterNamer, columns_in_names
from embedding_widget._data.read import read_table
from embedding_widget._numeric.work import finish

CODES = np.arange(300) % 3
VECTORS = np.random.default_rng(0).normal(size=(300, 32))


def named(table, codes=CODES):
    return finish(ClusterNamer(table, np.arange(300)).names(codes))


def passengers():
    rng = np.random.default_rng(0)
    sex = np.where(CODES == 2, "male", "female")
    fare = np.choose(CODES, [100, 0, rng.choice([0, 100], 300)]) + rng.random(300)
    return pd.DataFrame({"answer": CODES.astype(str), "sex": sex, "man": sex == "male", "fare": fare})


def test_a_table_is_named_by_its_features_without_repeats_or_the_held_out_label():
    names = named(read_table(passengers(), features=["sex", "man", "fare"], prepare="table"))
    assert [set(name.split(", ")) for name in names] == [
        {"sex = female", "high fare"},
        {"sex = female", "low fare"},
        {"sex = male"},
    ]


def test_untidy_cells_give_the_names_of_tidy_ones():
    frame = passengers()[["sex", "fare"]]
    untidy = frame.assign(
        sex=frame["sex"].mask(frame.index > 150, frame["sex"].str.upper()), fare=frame["fare"].map(str)
    )
    assert named(read_table(untidy, prepare="table")) == named(read_table(frame, prepare="table"))


def test_texts_are_named_by_their_telling_words_and_phrases():
    topics = [
        ["How do I top up my account?", "My top up failed", "Can I top up the account"],
        ["The exchange rate of my account", "Which exchange rate is it?", "a bad exchange rate"],
        ["Verify my account", "Why the verification", "I can't verify it"],
    ]
    texts = [f"{topics[code][row // 3 % 3]} ref{row}" for row, code in enumerate(CODES)]
    frame = pd.DataFrame({"intent": CODES.astype(str), "text": texts, "vector": list(VECTORS)})
    assert named(read_table(frame)) == ["top up, failed", "exchange rate, bad", "verify"]


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_cells_are_named_by_their_markers_whatever_their_depth(form):
    rng = np.random.default_rng(0)
    rates = np.ones((3, 60))
    rates[[0, 1, 2], [7, 8, 9]] = 15
    counts = rng.poisson(rates[CODES] * np.array([1, 1, 8])[CODES, None]).astype(np.float32)
    adata = anndata.AnnData(form(counts), var=pd.DataFrame(index=[f"G{gene}" for gene in range(60)]))
    assert [name.split(", ")[0] for name in named(read_table(adata, prepare="counts"))] == ["G7", "G8", "G9"]


def test_vectors_alone_get_plain_numbers():
    table = read_table(VECTORS + CODES[:, None], metadata=passengers())
    assert named(table) == ["Cluster 0", "Cluster 1", "Cluster 2"]


def test_names_differ_even_where_the_clusters_do_not():
    table = read_table(passengers(), features=["sex", "fare"], prepare="table")
    assert len(set(named(table, np.arange(300) % 12))) == 12
    assert named(table, CODES * 0) == ["Cluster 0"]


def test_codes_speak_of_the_given_rows_and_dropped_work_does_no_harm():
    table, rows = read_table(passengers(), features=["sex", "fare"], prepare="table"), np.flatnonzero(CODES < 2)[::-1]
    namer = ClusterNamer(table, rows)
    next(namer.names(CODES[rows]))
    assert finish(namer.names(CODES[rows])) == ["high fare", "low fare"]
    assert finish(namer.names(1 - CODES[rows])) == ["low fare", "high fare"]


def test_every_kind_of_term_gives_away_its_column():
    long = "a column whose name is far too long for the name of a cluster"
    rng = np.random.default_rng(0)
    codes = np.repeat(np.arange(6), 60)
    columns = {
        "day": pd.Timestamp("2020") + pd.to_timedelta(rng.integers(30, size=360) + 900 * (codes == 0), "D"),
        long: rng.normal(size=360) + 20 * (codes == 1),
        "member": codes != 2,
        "plan": np.where(codes == 3, "gold", "free"),
        "cost ($)": rng.normal(size=360) - 20 * (codes == 4),
        "noise": rng.normal(size=360),
    }
    table = read_table(pd.DataFrame(columns), features=list(columns), prepare="table")
    names = finish(ClusterNamer(table, np.arange(360)).names(codes))
    assert [columns_in_names(table, [name]) for name in names[:5]] == [[title] for title in list(columns)[:5]]
