"""What the two calibrations share: each looks, row by row, for the rate at which its weights decay."""

from collections.abc import Callable

import numpy as np

from ..._numeric.arrays import Doubles, Floats
from ..._numeric.jit.compiler import inline
from ..._numeric.jit.simd import WIDTH, larger, smaller
from ..._numeric.jit.thread_pool import run_blocks

# The search is over log₂ of the rate, with distances as shares of the row's longest. A row whose nearest distances
# tie, or that has too few neighbours, cannot reach its target and ends at one of these bounds.
SLOWEST, FASTEST = -20.0, 100.0
MAX_ROUNDS = 60
_LONGEST_STEP = 4.0
_PAIRS_PER_BLOCK = 1_000_000  # Each block ends by taking the GIL.


@inline
def next_guess(guess: float, excess: float, slope: float, low: float, high: float) -> tuple[float, float, float]:
    """Take a Newton step towards the zero of a falling function, or bisect where that would leave the bracket."""
    if excess > 0:
        low = guess
    else:
        high = guess
    guess += larger(-_LONGEST_STEP, smaller(_LONGEST_STEP, excess / larger(-slope, 1e-12)))
    return (guess if low < guess < high else (low + high) / 2), low, high


def calibrate_rows(
    calibrate: Callable[..., None], distances: Floats, k: int, target: float, n_jobs: int, *options: float
) -> tuple[Floats, Doubles]:
    """Return weights for each row's first k distances, and each row's σ."""
    weights, sigmas = np.empty((len(distances), k), np.float32), np.empty(len(distances))
    distances = np.ascontiguousarray(distances, np.float32)

    def calibrate_block(start: int, stop: int) -> None:
        gaps, terms = np.empty((2, k + WIDTH), np.float32)
        calibrate(start, stop, distances, float(target), weights, sigmas, gaps, terms, *options)

    run_blocks(calibrate_block, len(distances), block=max(1, _PAIRS_PER_BLOCK // k), n_jobs=n_jobs)
    return weights, sigmas
