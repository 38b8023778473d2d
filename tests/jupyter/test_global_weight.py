"""The widget's `global_weight`: on by default, named wherever a map is shown, and scored in the status line."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from scipy.spatial.distance import pdist
from scipy.stats import spearmanr
from support.waiting import until

from embedding_widget import score

LINE = np.random.default_rng(0).standard_normal((300, 6))
LINE[:, 0] += np.resize([0, 12, 72, 84, 144], 300)


def titles(figure):
    plt.close(figure)
    return list(filter(None, [figure.get_suptitle(), *(axes.get_title() for axes in figure.axes)]))


def test_figures_captions_pages_and_code_say_when_it_is_on(make, tmp_path):
    w = make(color="kind").wait()
    assert w.global_weight == 0.4
    assert titles(w.plot()) == ["t-SNE with global weight 0.4\nkind"]
    assert titles(w.plot(color=["kind", "a"]))[:3] == ["t-SNE with global weight 0.4", "kind", "a"]
    assert "global_weight=0.4," in w.comm.ask("code")["code"]
    captions = [pane["title"] for pane in w.compare(method=["umap", "pca"]).comm.traits["_panes"]]
    assert captions == ["UMAP, global weight 0.4", "PCA"]
    w.to_html(tmp_path / "on.html")
    w.global_weight = 0
    w.wait().to_html(tmp_path / "off.html")
    assert ['["Global"' in (tmp_path / name).read_text() for name in ("on.html", "off.html")] == [True, False]
    assert titles(w.plot()) == ["kind"]
    assert "global_weight=0.0," in w.comm.ask("code")["code"]


def test_it_works_in_a_drill_down_and_in_a_comparison(make):
    w = make(LINE, method="umap", prepare=None, init="random", selection=np.arange(300) % 5 > 0).wait()
    w.drill_down()
    rows = np.isfinite(w.wait().embedding[:, 0])
    plain, pulled = (each.embedding[rows] for each in w.compare(global_weight=[0, 1]).wait().maps)
    assert spearmanr(pdist(LINE[rows]), pdist(pulled))[0] > 0.9 > spearmanr(pdist(LINE[rows]), pdist(plain))[0]


@pytest.mark.parametrize("method", ["tsne", "pca"])
def test_a_view_gets_the_scores_of_the_map_that_it_shows(make, method):
    w = make(LINE, method=method, prepare=None)
    w.comm.tell({"type": "attach", "view": "tab"})
    for w.standardize in (False, True):
        scores = score(LINE / LINE.std(axis=0) if w.standardize else LINE, w.wait().embedding)
        expected = pytest.approx(
            {"neighbors": scores["knn_recall"], "distances": scores["distance_spearman"]}, abs=0.01
        )
        until(lambda expected=expected: w.comm.traits["_run"]["scores"] == expected)
