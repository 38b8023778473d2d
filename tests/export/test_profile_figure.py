import anndata
import numpy as np
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose
from support.tables import counts, survey

from embedding_widget._analysis.profile import profile
from embedding_widget._data.read import read_table
from embedding_widget._export.profile_figure import plot_profile
from embedding_widget.errors import UserError


@pytest.fixture(autouse=True)
def _closed():
    yield
    pyplot.close("all")


def test_a_heat_table_shows_every_cell_and_no_text_overlaps_or_is_cut_off():
    names = ["$5 to $9", "a name that is a good deal longer than the others", "c"]
    found = profile(read_table(survey()), np.arange(120), np.arange(120) % 3, names, added=["town", "income"])
    figure = plot_profile(found)
    figure.draw_without_rendering()
    [axes] = figure.axes
    assert [label.get_text() for label in axes.get_yticklabels()] == names
    assert [text.get_text() for text in axes.texts] == ["40"] * 3 + [c for each in found.columns for c in each.cells]
    boxes = [text.get_window_extent() for text in (*axes.texts, *axes.get_xticklabels(), *axes.get_yticklabels())]
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())


def test_a_dot_has_the_area_of_its_share_on_any_axes():
    X, labels = counts()
    found = profile(read_table(anndata.AnnData(X)), np.arange(150), labels, list("abc"))
    figure, axes = pyplot.subplots(figsize=(2, 2))
    assert plot_profile(found, axes) is figure
    [dots], whole = axes.collections, axes.get_legend().get_lines()[-1].get_markersize()
    assert_allclose(dots.get_sizes() / whole**2, np.concatenate([column.expressed for column in found.columns]))
    assert whole * figure.dpi / 72 < axes.bbox.width / len(found.columns)


def test_too_many_rows_are_refused():
    found = profile(read_table(survey(300)), np.arange(300), np.arange(300), range(300), "size")
    with pytest.raises(UserError, match="holds 200 rows"):
        plot_profile(found)
