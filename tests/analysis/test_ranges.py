import numpy as np
import pytest

from embedding_widget._analysis.ranges import robust_range


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (range(100), (0, 99)),
        ([*range(100), 1e9, -1e9, np.inf, np.nan], (0, 99)),
        ([*range(95), *[1e6] * 5], (0, 94)),
        ([1, 2, 3, 4, 5, 1e6], (1, 5)),
        ([0] * 5000 + list(range(1, 21)) + [9999], (0, 20)),
        ([0] * 99 + [7], (0, 7)),
        ([0, 1] * 10, (0, 1)),
        ([3, 3], (3, 3)),
        ([np.nan], None),
    ],
)
def test_outliers_do_not_stretch_the_range(values, expected):
    assert robust_range(np.array(values, dtype=float)) == expected
