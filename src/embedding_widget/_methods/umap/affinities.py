"""v(j|i): full membership up to the nearest distinct neighbour, then an exponential decay."""

import math

import numpy as np

from ..._numeric.arrays import Doubles, Floats
from ..._numeric.jit.compiler import leaf
from ..._numeric.jit.simd import WIDTH, exp2, first, larger, load, minimum, smaller, splat, store, total
from ..graph.bandwidth import MAX_ROUNDS, SLOWEST, calibrate_rows, next_guess
from ..settings import Settings

_LN2 = math.log(2)
_TOLERANCE = 1e-5
_NARROWEST = 1e-5  # σ as a share of the mean distance: below it, round-off would tell tied neighbours apart


@leaf("i8, i8, f4[:, ::1], f8, f4[:, ::1], f8[::1], f4[::1], f4[::1], f8")
def calibrate(
    start: int,
    stop: int,
    distances: Floats,
    n_neighbors: float,
    weights: Floats,
    sigmas: Doubles,
    gaps: Floats,
    terms: Floats,
    connectivity: float,
) -> None:
    k = weights.shape[1]
    target = math.log(n_neighbors) / _LN2
    for i in range(start, stop):
        count, rho, longest, summed, unmet = 0, 0.0, 1e-37, 1e-37, connectivity
        while count < k and distances[i, count] < np.inf:
            distance = np.float64(distances[i, count])
            if distance > 0 and unmet > 0:  # A fraction of a neighbour takes ρ that much of the way to it.
                rho, unmet = rho + smaller(unmet, 1.0) * (distance - rho), unmet - 1
            longest = larger(longest, distance)
            summed += distance
            count += 1
        for rank in range(count):
            gaps[rank] = larger(distances[i, rank] - rho, 0.0) / longest

        low, high = SLOWEST, math.log(longest * (count + 1) / (_NARROWEST * summed * _LN2)) / _LN2
        guess, rate = 4.0, 1.0
        for _ in range(MAX_ROUNDS):
            rate = math.exp(guess * _LN2)
            masses = firsts = splat(0)
            for at in range(0, count, WIDTH):
                exponent = minimum(first(load(gaps, at), count - at) * rate, 60.0)
                term = first(exp2(0.0 - exponent), count - at)
                store(terms, at, term)
                masses += term
                firsts += term * exponent
            excess = total(masses) - target
            if abs(excess) < _TOLERANCE * target:
                break
            guess, low, high = next_guess(guess, excess, -total(firsts) * _LN2**2, low, high)

        for rank in range(k):
            weights[i, rank] = terms[rank] if rank < count else 0.0
        sigmas[i] = longest / (_LN2 * rate)


def memberships(distances: Floats, k: int, settings: Settings) -> tuple[Floats, Doubles]:
    connectivity = float(settings.local_connectivity)
    return calibrate_rows(calibrate, distances, k, settings.n_neighbors, settings.n_jobs, connectivity)
