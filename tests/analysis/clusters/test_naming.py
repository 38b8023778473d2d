import re

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.datasets import load_wine
from support.contents import COLORS, WORDS, discs, messages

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
        {"sex = female", "fare over 100"},
        {"sex = female", "fare under 100"},
        {"sex = male"},
    ]


def rows_that_meet(frame, condition):
    """Read a condition as a person would."""
    column, rest = condition.split(" ", 1)
    if rest.startswith("= "):
        return frame[column].astype(str).isin(rest[2:].split(" or "))
    if rest.startswith(("under ", "over ")):
        word, number = rest.split()
        return frame[column] < float(number) if word == "under" else frame[column] > float(number)
    return frame[column].between(*map(float, re.split("–| to ", rest)))


def test_every_condition_is_true_of_most_of_its_cluster_and_tells_it_from_the_others():
    frame = load_wine(as_frame=True).data.assign(cellar=np.arange(178) // 20).astype({"cellar": "category"})
    frame = frame.assign(hue=frame["hue"] - 1).mask(np.random.default_rng(0).random(frame.shape) < 0.02)
    table = read_table(frame.assign(cellar=frame["cellar"].cat.rename_categories(list("abcdefghi"))))
    frame = table.rows(np.arange(178))
    for count in (2, 5, 12):
        codes = KMeans(count, random_state=0).fit_predict(table.matrix.values)
        names = finish(ClusterNamer(table, np.arange(178)).names(codes))
        assert len(set(names)) == count
        for code, name in enumerate(names):
            holds = np.array([rows_that_meet(frame, condition) for condition in name.split(", ")])
            inside, outside = holds[:, codes == code].mean(axis=1), holds[:, codes != code].mean(axis=1)
            assert (inside >= 0.8).all()
            assert (inside - outside >= 0.15).all()
            assert holds.all(axis=0)[codes == code].mean() >= 0.6


LEVELS = np.choose(CODES, [1, 4, 8]) + np.random.default_rng(0).random(300)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (
            [f"${1000 * level:,.2f}" for level in LEVELS],
            r"x under \$[2-4],000; x \$[2-4],000–\$[5-8],000; x over \$[5-8],000",
        ),
        ([f"{10 * level:.1f} %" for level in LEVELS], r"x under [2-4]0 %; x [2-4]0–[5-8]0 %; x over [5-8]0 %"),
        (-LEVELS, r"x over -[2-4]; x -[5-8] to -[2-4]; x under -[5-8]"),
        (pd.to_timedelta(LEVELS, "h"), r"x under [2-4] hours; x [2-4]–[5-8] hours; x over [5-8] hours"),
        (
            pd.Timestamp("2020", tz="Asia/Tokyo") + pd.to_timedelta(365 * LEVELS, "D"),
            r"x before \w{3} 202[2-4]; x \w{3} 202[2-4] to \w{3} 202[4-7]; x after \w{3} 202[4-7]",
        ),
        (np.where(CODES == 1, np.nan, CODES), "x = 0; x missing; x = 2"),
    ],
    ids=["money", "percent", "negative", "durations", "dates", "gaps"],
)
def test_numbers_are_round_and_in_the_users_units(cells, expected):
    frame = pd.DataFrame({"x": cells, "noise": VECTORS[:, 0]})
    assert re.fullmatch(expected, "; ".join(named(read_table(frame, features=list(frame), prepare="table"))))


def test_untidy_cells_give_the_names_of_tidy_ones():
    frame = passengers()[["sex", "fare"]]
    untidy = frame.assign(
        sex=frame["sex"].mask(frame.index > 150, frame["sex"].str.upper()), fare=frame["fare"].map(str)
    )
    assert named(read_table(untidy, prepare="table")) == named(read_table(frame, prepare="table"))


@pytest.mark.parametrize(
    ("topics", "expected"),
    [
        (
            [
                ["My card is about to expire", "Help, my card is about to expire!", "What if it will expire?"],
                ["The app is not working", "Why is it not working?", "Still not working, sadly"],
                ["How do I change my PIN?", "Change my PIN", "I have to change my PIN, please"],
            ],
            ["card is about to expire", "not working", "change my PIN"],
        ),
        (
            [
                ["今天的天气怎么样", "告诉我天气", "北京天气好吗"],
                ["取消我的闹钟", "闹钟响了吗", "把闹钟设在七点"],
                ["播放一首歌", "请播放音乐", "我想播放爵士"],
            ],
            ["天气", "闹钟", "播放"],
        ),
        (
            [
                ["मेरा कार्ड कहाँ है", "कार्ड खो गया है", "यह कार्ड है"],
                ["आज मौसम क्या है", "मौसम कैसा है", "कल का मौसम है"],
                ["एक गाना बजाओ", "यह गाना क्या है", "मेरा गाना है"],
            ],
            ["कार्ड", "मौसम", "गाना"],
        ),
        # There is no list of Finnish words, and "on" and "minun" are common only by their spread.
        (
            [
                ["missä on minun kortti", "minun kortti on poissa", "kortti on minun"],
                ["mikä on minun saldo", "minun saldo on väärin", "saldo on minun"],
                ["kuka on minun pankki", "minun pankki on kiinni", "pankki on minun"],
            ],
            ["kortti", "saldo", "pankki"],
        ),
    ],
    ids=["English", "Chinese", "Hindi", "Finnish"],
)
def test_texts_are_named_by_phrases_that_were_written(topics, expected):
    texts = [f"{topics[code][row // 3 % 3]}. ref{row}" for row, code in enumerate(CODES)]
    names = named(read_table(pd.DataFrame({"intent": CODES.astype(str), "text": texts, "vector": list(VECTORS)})))
    for name, topic, wanted in zip(names, topics, expected, strict=True):
        terms = name.split(", ")
        assert wanted in terms[0]
        assert all(term.lower() in "\n".join(topic).lower() for term in terms)
        assert not {"the", "my", "is", "है", "मेरा", "minun", "的", "我"} & {
            term.split()[at] for term in terms for at in (0, -1)
        }


def test_broad_clusters_have_names_of_their_own_unless_they_hold_one_cluster():
    def broad_names(table):
        namer = ClusterNamer(table, np.arange(300))
        return finish(namer.broad_names(CODES, ["a", "b", "c"], np.array([0, 0, 1])))

    assert broad_names(read_table(passengers(), features=["sex", "fare"], prepare="table")) == ["sex = female", "c"]
    assert broad_names(read_table(VECTORS)) == ["Clusters 0, 1", "c"]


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
    names = named(table, np.arange(300) % 12)
    assert len(set(names)) == 12
    assert "(" not in "".join(names)
    assert named(table, CODES * 0) == ["Cluster 0"]


def test_codes_speak_of_the_given_rows_and_dropped_work_does_no_harm():
    table, rows = read_table(passengers(), features=["sex", "fare"], prepare="table"), np.flatnonzero(CODES < 2)[::-1]
    namer = ClusterNamer(table, rows)
    next(namer.names(CODES[rows]))
    assert finish(namer.names(CODES[rows])) == ["fare over 100", "fare under 100"]
    assert finish(namer.names(1 - CODES[rows])) == ["fare under 100", "fare over 100"]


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


def test_a_map_of_raw_texts_is_named_from_those_and_not_from_longer_ones():
    frame = messages(300).assign(
        answer="Thank you for writing to us, we are looking into your " + messages(300)["topic"]
    )
    table = read_table(frame, features=["text"], encoder="builtin")
    names = named(table)
    assert all(
        set(re.split(",? ", name)) <= set(words.split()) for name, words in zip(names, WORDS.values(), strict=True)
    )
    assert columns_in_names(table, names) == ["text"]


def test_pictures_are_named_by_other_columns_or_their_files_but_never_by_the_label(tmp_path):
    pictures, colors = discs(60)
    paths = [
        tmp_path / f"{color}_disc" / f"{['ruby', 'jade', 'opal'][row % 3]}{row}.png" for row, color in enumerate(colors)
    ]
    for picture, path in zip(pictures, paths, strict=True):
        path.parent.mkdir(exist_ok=True)
        picture.save(path)

    def names_of(data, **options):
        table = read_table(data, encoder="builtin", **options)
        names = finish(ClusterNamer(table, np.arange(60)).names(CODES[:60]))
        return names, columns_in_names(table, names)

    frame = pd.DataFrame({"file": paths, "color": colors, "twin": CODES[:60]})
    assert names_of(frame[["file", "color"]]) == ([f"color = {color}" for color in COLORS], ["color"])
    assert names_of(frame, color="color") == (["ruby", "jade", "opal"], ["file"])
    assert names_of(pictures) == (["Cluster 0", "Cluster 1", "Cluster 2"], [])
