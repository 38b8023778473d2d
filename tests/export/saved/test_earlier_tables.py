"""Files of version 2, saved by that release from data that is read otherwise today."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support.earlier_data import SAMPLES, people

FILES = Path(__file__).parent


def mapped(widget):
    return np.flatnonzero(np.isfinite(widget.embedding[:, 0]))


@pytest.mark.parametrize("name", SAMPLES)
def test_it_shows_the_saved_map_and_goes_on_and_is_saved_again(make, name, tmp_path):
    data, _, reading = SAMPLES[name]
    stored = np.load(FILES / f"version-2-{name}.npz")
    w, again = make(data(), autostart=False), make(data(), autostart=False)
    w.restore(FILES / f"version-2-{name}.npz")
    w.save(tmp_path / "map.npz")
    again.restore(tmp_path / "map.npz")
    for each in (w, again):
        assert (each.status, each.prepare, each._level.table.spec.missing) == ("converged", *reading)
        assert_array_equal(mapped(each), stored["rows_0"])
        assert_array_equal(each.embedding[stored["rows_0"]], stored["positions_0"])
        assert ("earlier recipe" in " ".join(each.notices)) == (name == "auto-table")
    w.method = "tsne"
    assert_array_equal(mapped(w.wait()), stored["rows_0"])


def test_new_features_end_the_earlier_recipe(make):
    w = make(people(), autostart=False)
    w.restore(FILES / "version-2-auto-table.npz")
    w.features = None
    assert "earlier recipe" not in " ".join(w.notices)
    assert_array_equal(w.prepared, make(people(), autostart=False).prepared)


@pytest.mark.parametrize("name", ["auto-table", "plain", "named-category"])
def test_other_values_are_refused(make, name):
    table = people()
    table.loc[3, "height"] += 1
    with pytest.raises(ValueError, match="other values"):
        make(table, autostart=False).restore(FILES / f"version-2-{name}.npz")
