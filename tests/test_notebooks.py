"""What the notebooks' prose says, held against what their code finds. nbmake runs them in a real kernel."""

import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from embedding_widget import score

NOTEBOOKS = Path(__file__).parent.parent / "notebooks"


class Reading:
    """A notebook that is run bit by bit. Its variables are attributes."""

    def __init__(self, name):
        cells = json.loads((NOTEBOOKS / f"{name}.ipynb").read_text(encoding="utf-8"))["cells"]
        self._cells = (cell for cell in cells if cell["cell_type"] == "code")

    def run_through(self, cell_id):
        for cell in self._cells:
            exec("".join(cell["source"]), vars(self))
            if cell["id"] == cell_id:
                return self
        raise LookupError(f"No further cell has the id {cell_id!r}.")


@pytest.fixture
def read():
    from matplotlib import pyplot

    opened = []
    yield lambda name: opened.append(Reading(name)) or opened[-1]
    pyplot.close("all")
    for value in (value for notebook in opened for value in vars(notebook).values()):
        if hasattr(value, "_exploration"):
            value.close()


def test_quickstart(read):
    n = read("quickstart").run_through("map")
    assert n.df.isna().any(axis=None)
    assert np.isfinite(n.w.wait().embedding).all()
    assert n.w.features == list(n.df)
    assert len(sliced := n.w.cluster()) > 4
    assert not sliced.separate.all()
    n.run_through("clusters")
    assert n.w.cluster().separate.all()
    assert adjusted_rand_score(n.kind, n.w.to_frame().map_cluster) == 1


def test_messy_table(read):
    n = read("messy_table").run_through("first-map")
    assert "'sample_id'" in " ".join(n.w.notices)
    assert set(n.df) - set(n.w.features) == {"sample_id", "cultivar"}
    assert score(n.w.prepared, n.w.wait().embedding, n.df.cultivar)["knn_accuracy"] > 0.93
    assert n.df.magnesium.isna().sum() == 8


def test_cells(read):
    n = read("cells").run_through("map")
    assert "'donor'" in " ".join(n.w.wait().notices)
    n.run_through("result")
    assert n.w.prepared.shape == (n.adata.n_obs, 50)
    assert [set(name.split(", ")) for name in n.clusters.name] == [set(n.markers[k : k + 3]) for k in range(0, 15, 3)]
    assert n.clusters.separate.all()
    obs, types = n.adata.obs, np.take(["T cell", "monocyte", "B cell", "NK cell", "platelet"], n.kind).tolist()
    assert (obs.map_group.tolist(), n.placed.label.tolist()) == (2 * types, types)
    assert (n.adata.obsm["X_map"].shape, len(n.adata.uns["map_group_colors"])) == ((len(obs), 2), 5)


def test_texts(read):
    n = read("texts").run_through("figure")
    assert n.labelled.map_cluster_name.tolist() == n.labelled.filed_as_corrected.tolist() == n.topic.tolist()
    for name, phrases in zip(n.clusters.name, n.topics.values(), strict=True):
        assert all(word in phrases for word in name.replace(",", "").split())
    assert n.placed.label[0] == "delivery"
    assert n.placed.novelty[0] < 0.9 < 0.98 < n.placed.novelty[1]


def test_pictures(read):
    n = read("pictures").run_through("figure")
    assert sorted(n.clusters.name) == ["kind = bar", "kind = cross", "kind = disc"]
    assert n.copies.loc[0, ["position", "other"]].tolist() == [0, 299]
    assert n.placed.label.tolist() == ["cross"]


def test_how_it_works(read):
    n = read("how_it_works").run_through("silhouettes")
    assert (n.X.shape, n.labels.value_counts().tolist()) == ((600, 10), [200] * 3)
    # test_playground.py has the clumps at a perplexity of 2.
    assert n.silhouettes[0] + 0.2 < n.silhouettes[1] < n.silhouettes[2] > 0.9

    n.run_through("attention")
    assert len(n.p) == 3 * 30
    assert np.exp(-np.sum(n.p * np.log(n.p))) == pytest.approx(30, rel=0.01)
    gaussian = np.exp(-(n.distances[0, n.near.position] ** 2) / (2 * n.near.attrs["sigma"] ** 2))
    assert n.p == pytest.approx(gaussian / gaussian.sum(), rel=1e-3)

    n.run_through("loss")
    assert n.P.sum() == pytest.approx(1)
    assert n.kl(n.Q) == pytest.approx(n.w.loss, rel=0.01)
    assert n.kl(n.q_of(n.moved)) == pytest.approx(n.w.loss, rel=0.03)
    assert n.kl(n.q_of(n.shuffled)) > 1.3 * n.w.loss

    n.run_through("umap-weights")
    assert (len(n.near), n.near.weight[0]) == (14, 1)
    assert n.near.weight.to_numpy() == pytest.approx(n.near.by_formula.to_numpy(), abs=1e-4)
    assert n.near.weight.sum() == pytest.approx(np.log2(15), rel=1e-3)
