"""Batches are taken out, judged by known types under a planted effect."""

import anndata
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors
from support.tables import held, noticed
from traitlets import TraitError

from embedding_widget._data.read import read_table
from embedding_widget._numeric.blas import exact_product


def cells(n=900, effect=1.0, seed=0):
    """Four types in 20 dimensions. Each of three donors moves each type in a way of its own, and all in one more."""
    rng = np.random.default_rng(seed)
    kind, donor = rng.integers(0, 4, n), rng.integers(0, 3, n)
    moves = effect * rng.normal(size=(3, 1, 20)) + 0.5 * rng.normal(size=(3, 4, 20))
    values = rng.normal(0, 3, (4, 20))[kind] + moves[donor, kind] + rng.normal(0, 0.6, (n, 20))
    return pd.DataFrame(values).add_prefix("PC").assign(kind=kind.astype(str), donor=np.array(list("xyz"))[donor])


def same_among_neighbors(values, labels):
    labels = np.asarray(labels)
    return np.mean(labels[NearestNeighbors(n_neighbors=10).fit(values).kneighbors()[1]] == labels[:, None])


def test_the_exact_product_is_the_product_in_any_order():
    rng = np.random.default_rng(0)
    left, right, order = rng.normal(size=(5, 9_000)), rng.normal(size=(9_000, 7)) * 1e6, rng.permutation(8_000)
    assert_allclose(exact_product(left, right), left @ right, atol=1e-4 * np.abs(left @ right).max())
    assert_array_equal(exact_product(left[:, order], right[order]), exact_product(left[:, :8_000], right[:8_000]))


@pytest.mark.parametrize("effect", [1, 30])
def test_batches_mix_and_types_stay_apart(effect):
    frame = cells(effect=effect)
    assert same_among_neighbors(held(read_table(frame)), frame.donor) > 0.99
    corrected = held(read_table(frame, batch="donor"))
    assert same_among_neighbors(corrected, frame.donor) < 0.45  # chance is a third
    assert same_among_neighbors(corrected, frame.kind) > 0.99


def test_batches_of_one_type_each_are_not_laid_over_each_other():
    frame = cells().query("kind < '2' and (donor == 'z' or (donor == 'x') == (kind == '0'))")
    assert same_among_neighbors(held(read_table(frame, batch="donor")), frame.kind) == 1


def test_several_columns_gaps_and_a_batch_of_three():
    frame = cells()
    written = frame.assign(site=frame.donor == "x", day=np.where(frame.donor == "y", 1, 2))
    written.loc[:2, "day"] = 3
    written = written.astype({"site": object, "day": float})
    written.loc[800:, ["site", "day"]] = None
    table = read_table(written, batch=["site", "day"])
    assert table.features == list(frame)[:20]
    for rows in (slice(None), slice(700, None)):
        assert same_among_neighbors(held(table)[rows], frame.donor[rows]) < 0.45
    assert KNeighborsClassifier(5).fit(held(table)[3:], frame.kind[3:]).score(held(table)[:3], frame.kind[:3]) == 1


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_arrays_take_their_batch_from_the_metadata(form):
    frame = cells()
    table = read_table(form(frame.iloc[:, :20].to_numpy()), metadata=frame[["donor"]], batch="donor")
    assert same_among_neighbors(held(table), frame.donor) < 0.45


def test_in_a_table_the_batch_is_never_a_feature():
    frame = cells().iloc[:, [0, 1, 2, 3, 4, 5, 21]].set_axis([*"abcdef", "donor"], axis=1)
    assert "donor" in read_table(frame).features
    for features in (None, list(frame)):
        table = read_table(frame, features=features, batch="donor")
        assert table.features == list("abcdef")
    assert same_among_neighbors(held(table), frame.donor) < 0.45


@pytest.mark.parametrize("effect", [1, 30])
def test_new_rows_of_a_known_batch_and_of_a_new_one(effect):
    frame = cells(effect=effect)
    known, new = frame[frame.donor != "z"], frame[frame.donor == "z"]
    table = read_table(known, batch="donor")
    assert_allclose(table.encode(known[5:9]), held(table)[5:9], atol=1e-3)
    search = NearestNeighbors(n_neighbors=1).fit(held(table))
    for rows in (new, new.drop(columns="donor")):
        distances, nearest = search.kneighbors(table.encode(rows))
        assert_array_equal(known.kind.to_numpy()[nearest[:, 0]], new.kind)
        assert np.median(distances) < 1.2 * np.median(search.kneighbors()[0])


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"batch": "PC3"}, "holds measurements"),
        ({"batch": "barcode"}, "over 300 values"),
        ({"batch": "lab"}, "a single value"),
        ({"batch": "donnor"}, "Did you mean 'donor'"),
        ({"batch": "donor", "metric": "hamming"}, "no meaning under the metric"),
    ],
)
def test_a_column_that_cannot_be_a_batch_is_refused_with_the_reason(make, changes, reason):
    w = make(cells().assign(barcode=[f"c{row}" for row in range(900)], lab="ours"), autostart=False)
    w.metric = changes.get("metric", "euclidean")
    with pytest.raises(TraitError, match=reason):
        w.batch = changes["batch"]
    assert w.batch is None


def test_a_batch_that_splits_the_map_is_pointed_out_and_taken_out_only_when_asked(make, tmp_path):
    frame = cells(600)
    adata = anndata.AnnData(
        obs=frame[["kind", "donor"]].rename(index=str), obsm={"X_pca": frame.to_numpy()[:, :20].astype(float)}
    )
    adata.obs["sample"] = np.arange(600) % 2
    w = make(adata, resolution=0.3).wait()
    assert noticed(w, "split by 'donor':", "batch='donor'")
    assert (len(w.cluster()), set(w.comm.traits["_colors"]["one_batch"])) == (12, {f"donor = {each}" for each in "xyz"})

    choices = {each["name"]: each["key"] for each in w.comm.ask("batches")}
    assert list(choices) == ["donor", "sample", "kind"]
    w.comm.ask("batch", key=choices["donor"])
    assert (w.batch, w.wait().notices, len(w.cluster())) == ("donor", [], 4)
    assert "one_batch" not in w.comm.traits["_colors"]
    assert "batch='donor'" in w.comm.ask("code")["code"]

    w.write_to(adata)
    assert_array_equal(adata.obsm["X_map_corrected"], w.prepared)
    assert adata.obs.map_cluster_name.tolist() == w.cluster().name[adata.obs.map_cluster.astype(int)].tolist()
    w.save(tmp_path / "map.npz")
    later = make(adata, autostart=False)
    later.restore(tmp_path / "map.npz")
    assert later.batch == "donor"
    assert_array_equal(later.prepared, w.prepared)
