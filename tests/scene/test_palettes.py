import numpy as np
import pytest
from support.vision import EYES, cielab, closest_pair, contrast

from embedding_widget._scene import palettes
from embedding_widget._scene.scales import MAX_CATEGORIES


@pytest.mark.parametrize("eye", EYES)
def test_the_first_colours_stay_apart_for_every_eye(eye):
    assert closest_pair(palettes.categorical(7), eye) > 16
    assert closest_pair(palettes.categorical(10), eye) > 10


def test_hundreds_of_categories_have_distinct_colours():
    colors = palettes.categorical(MAX_CATEGORIES)
    assert len({*colors, palettes.MISSING}) == MAX_CATEGORIES + 1
    assert colors[:300] == palettes.categorical(300)
    assert closest_pair([*colors[:30], palettes.MISSING]) > 12
    assert closest_pair([*colors[:300], palettes.MISSING]) > 2.3


@pytest.mark.parametrize("background", ["#ffffff", "#111111"])
def test_every_colour_shows_in_both_themes(background):
    assert contrast([*palettes.categorical(300), *palettes.continuous()], background).min() > 1.5


@pytest.mark.parametrize("eye", EYES)
def test_the_continuous_palette_rises_evenly_in_lightness(eye):
    steps = np.diff(cielab(palettes.continuous(), eye)[:, 0])
    assert steps.min() > 0.25 * steps.max()
