import numpy as np
import pytest

from embedding_widget._scene.formatting import cell_text


@pytest.mark.parametrize("typed", ["123456.78", "47.6062095", "-0.000123456789", "1700000000.123", "250000", "1e-07"])
def test_a_number_that_was_typed_keeps_all_its_digits(typed):
    assert cell_text(float(typed)) == typed


@pytest.mark.parametrize(
    ("number", "text"),
    [(0.1 + 0.2, "0.3"), (np.pi, "3.14159"), (1e6 / 3, "333333.33"), (np.float32(0.1), "0.1"), (1e14, "1" + "0" * 14)],
)
def test_a_computed_number_is_short(number, text):
    assert cell_text(number) == text
