import os

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from support.searching import clusters

from embedding_widget import PCA, TSNE, UMAP

DATA = clusters(700, 6)[0]
FITTED, NEW = DATA[:300], DATA[300:]
FRAME = pd.DataFrame(DATA, index=np.arange(700) * 3).add_prefix("x")
ALL = pytest.mark.parametrize("kind", [TSNE, UMAP, PCA])


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 2, "processes": True, "host": "127.0.0.1"}
    with LocalCluster(**options, dashboard_address=None) as cluster, Client(cluster, set_as_default=False) as client:
        yield client


def unreadable(shape):
    def fail(block):
        raise AssertionError("the collection was computed")

    return da.zeros(shape, chunks=100).map_blocks(fail, meta=np.empty((0, 0)))


@ALL
def test_an_array_gives_the_local_result_for_any_chunking(kind, client):
    model = kind(n_components=2).fit(FITTED)
    local = model.transform(NEW)
    for chunks in [(400, 6), (37, 4), ((1, 0, 64, 335), (6,))]:
        lazy = model.transform(da.from_array(NEW, chunks))
        assert (lazy.shape, lazy.dtype) == ((400, 2), np.float32)
        np.testing.assert_array_equal(lazy.compute(scheduler=client), local)


@ALL
def test_a_frame_gives_a_frame_with_its_index(kind, client):
    model = kind().set_output(transform="pandas").fit(FRAME[:300])
    frame = dd.from_pandas(FRAME, npartitions=7)
    lazy = model.transform(frame[frame.index.to_series() >= 900])  # the first partitions are empty
    assert isinstance(lazy, dd.DataFrame)
    pd.testing.assert_frame_equal(lazy.compute(scheduler=client), model.transform(FRAME[300:]), check_exact=True)


@pytest.mark.parametrize("as_frame", [False, True])
def test_each_worker_gets_the_model_once(client, as_frame):
    class Telltale(PCA):
        def _place(self, rows):
            """The process, and a mark that is drawn once for each copy of the model."""
            mark = self.__dict__.setdefault("mark", np.random.default_rng().random())
            return np.tile(np.float32([os.getpid(), mark]), (len(rows), 1))

    model, array = (
        Telltale(2).fit(FRAME if as_frame else DATA),
        da.random.default_rng(0).random((4000, 6), chunks=(20, 6)),
    )
    lazy = model.transform(dd.from_dask_array(array, columns=list(FRAME)) if as_frame else array)
    copies = np.unique(np.asarray(lazy.compute(scheduler=client)), axis=0)
    assert len(copies) == len(set(copies[:, 0])) == 2


@pytest.mark.parametrize("model", [PCA(3), TSNE(3, max_iter=50), UMAP(n_components=5, n_epochs=20)])
def test_rows_of_unknown_number_on_a_map_of_more_dimensions(model):
    model, array = model.fit(FITTED), da.from_array(NEW, 50)
    lazy = model.transform(array[array[:, 0] > 0])
    np.testing.assert_array_equal(lazy.compute(), model.transform(NEW[NEW[:, 0] > 0]))


def test_a_later_fit_does_not_change_a_lazy_result():
    model = PCA(2).fit(FITTED)
    local, lazy = model.transform(NEW), model.transform(da.from_array(NEW, 50))
    model.fit(NEW * 2)
    np.testing.assert_array_equal(lazy.compute(), local)


@ALL
def test_nothing_is_loaded_by_fit_or_transform(kind):
    with pytest.raises(TypeError, match="sample first"):
        kind().fit_transform(unreadable((1000, 6)))
    model = kind().set_output(transform="pandas").fit(FITTED)
    assert isinstance(model.transform(unreadable((1000, 6))), da.Array)
    with pytest.raises(ValueError, match="expecting 6"):
        model.transform(unreadable((1000, 5)))
    with pytest.raises(TypeError, match="2-D"):
        model.transform(unreadable((1000,)))


def test_wrong_column_names_are_refused_at_once_and_nan_when_it_is_met():
    model = PCA(2).fit(FRAME)
    with pytest.raises(ValueError, match="same order"):
        model.transform(dd.from_pandas(FRAME.iloc[:, ::-1], npartitions=2))
    with pytest.raises(ValueError, match="NaN"):
        model.transform(dd.from_pandas(FRAME.mask(FRAME > 5), npartitions=2)).compute()
