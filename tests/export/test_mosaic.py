import io

import numpy as np
import pytest
from matplotlib import pyplot
from PIL import Image
from scipy.spatial.distance import cdist, pdist

from embedding_widget._export.drawing.mosaic import typical_rows
from embedding_widget._export.drawing.panels import Panel
from embedding_widget._export.figure import draw_panels
from embedding_widget._export.picture import draw_picture
from embedding_widget._scene.scales import group_scale
from embedding_widget._scene.style import Look

POSITIONS = np.random.default_rng(0).normal(size=(5000, 2)).astype(np.float32)
PANEL = Panel(POSITIONS, group_scale(POSITIONS[:, 0] > 0, ["left", "right"]), np.zeros(5000, bool))


def test_pictures_fill_the_map_without_overlap_from_its_densest_place_or_the_selection():
    rows = typical_rows(PANEL, 0.5)
    assert pdist(POSITIONS[rows], "chebyshev").min() >= 0.5
    assert cdist(POSITIONS, POSITIONS[rows], "chebyshev").min(axis=1).max() < 0.5 * 1.25
    assert np.hypot(*POSITIONS[rows[0]]) < 0.6
    assert typical_rows(PANEL._replace(selection=np.arange(5000) == 77), 0.5)[0] == 77


def figure_png(panel, look):
    file = io.BytesIO()
    draw_panels([panel], look).savefig(file, format="png")
    pyplot.close("all")
    return file.getvalue()


@pytest.mark.parametrize("draw", [figure_png, lambda panel, look: draw_picture([panel], look).png])
def test_only_the_pictures_that_show_are_read_and_each_stands_at_its_row(draw):
    asked = []

    def thumbnails(rows, side):
        asked.extend(rows)
        colors = ["#00ff00" if POSITIONS[row, 1] > 0 else "#ff00ff" for row in rows]
        return [
            None if row % 10 == 0 else Image.new("RGB", (side, side // 2), c)
            for row, c in zip(rows, colors, strict=True)
        ]

    pixels = np.asarray(Image.open(io.BytesIO(draw(PANEL._replace(thumbnails=thumbnails), Look()))).convert("RGB"))
    upper, lower = (np.argwhere((pixels == color).all(axis=2))[:, 0] for color in ((0, 255, 0), (255, 0, 255)))
    assert min(len(upper), len(lower)) > 5000
    assert np.quantile(upper, 0.95) < np.quantile(lower, 0.05)
    assert 30 < len(asked) < 300
