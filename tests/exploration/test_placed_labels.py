import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits
from sklearn.neighbors import KNeighborsClassifier


def test_new_rows_get_the_label_and_cluster_that_their_neighbours_vote_for(plain):
    X, y = load_digits(return_X_y=True)
    X = X[:500] + np.random.default_rng(0).normal(0, 3, (500, 64))
    X[7] = np.nan
    known = np.delete(np.arange(400), 7)
    w = plain(X[:400], metadata=pd.DataFrame({"digit": y[:400]}), method="pca")
    placed = w.place(X[400:], label="digit")
    peer = KNeighborsClassifier(10, weights="distance").fit(X[known], y[known])
    assert placed.label.tolist() == peer.predict(X[400:]).tolist()
    assert placed.confidence.to_numpy() == pytest.approx(peer.predict_proba(X[400:]).max(axis=1), abs=1e-4)
    names = w.cluster().name
    peer.fit(X[known], w.to_frame().map_cluster[known].astype(int))
    assert placed.cluster.tolist() == peer.predict(X[400:]).tolist()
    assert placed.cluster_name.tolist() == names[placed.cluster].tolist()
    assert "label" not in w.place(X[400:])


def test_a_row_gets_no_label_where_none_applies(plain, frame):
    w = plain(frame, method="pca", groups={"first": np.flatnonzero(frame.kind == "ash")})
    new = frame.iloc[:3]
    placed = w.place(new, label="map_group")
    assert (placed.label.iloc[0], placed.label.isna().tolist()) == ("first", [False, True, True])
    w.selection = frame.kind != "cedar"
    w.drill_down()
    placed = w.place(new, label="kind")
    assert placed.label.iloc[:2].tolist() == ["ash", "birch"]
    assert placed.iloc[2][["cluster", "cluster_name", "label", "confidence"]].isna().all()
    with pytest.raises(ValueError, match="Did you mean 'kind'"):
        w.place(new, label="knid")
