"""p(j|i): a Gaussian around each point, as wide as the perplexity asks."""

import math

import numpy as np

from ..._numeric.arrays import Doubles, Floats
from ..._numeric.jit.compiler import leaf
from ..._numeric.jit.simd import WIDTH, exp2, first, larger, load, minimum, splat, store, total
from ..graph.bandwidth import FASTEST, MAX_ROUNDS, SLOWEST, next_guess

_LN2 = math.log(2)
_TOLERANCE = 2e-5  # bits of entropy


@leaf("i8, i8, f4[:, ::1], f8, f4[:, ::1], f8[::1], f4[::1], f4[::1]")
def calibrate(
    start: int,
    stop: int,
    distances: Floats,
    perplexity: float,
    weights: Floats,
    sigmas: Doubles,
    gaps: Floats,
    terms: Floats,
) -> None:
    k = weights.shape[1]
    for i in range(start, stop):
        count = k
        while count > 0 and distances[i, count - 1] == np.inf:
            count -= 1
        longest = larger(float(distances[i, larger(count, 1) - 1]), 1e-37)
        nearest = np.float64(distances[i, 0])
        for rank in range(count):
            # Less the smallest, so that the nearest neighbour's term is 1 and the sum cannot underflow.
            gaps[rank] = (distances[i, rank] - nearest) / longest * ((distances[i, rank] + nearest) / longest)

        guess, low, high = 3.0, SLOWEST, FASTEST
        rate = mass = 1.0
        for _ in range(MAX_ROUNDS if count else 0):
            rate = math.exp(guess * _LN2)
            masses = firsts = seconds = splat(0)
            for at in range(0, count, WIDTH):
                exponent = minimum(first(load(gaps, at), count - at) * rate, 60.0)
                term = first(exp2(0.0 - exponent), count - at)
                store(terms, at, term)
                masses += term
                firsts += term * exponent
                seconds += term * exponent * exponent
            mass = float(total(masses))
            mean = total(firsts) / mass
            excess = math.log(mass / perplexity) / _LN2 + mean
            if abs(excess) < _TOLERANCE:
                break
            guess, low, high = next_guess(guess, excess, (mean * mean - total(seconds) / mass) * _LN2**2, low, high)

        for rank in range(k):
            weights[i, rank] = terms[rank] / mass if rank < count else 0.0
        sigmas[i] = longest / math.sqrt(2 * _LN2 * rate) if count else 0.0
