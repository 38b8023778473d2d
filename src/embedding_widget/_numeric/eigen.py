"""Eigenvectors of symmetric matrices and operators."""

from collections.abc import Callable

import numpy as np

from .arrays import Doubles
from .blas import steady_inner, steady_product
from .work import Progress, Work

# A direction with a smaller share of its block than this is round-off.
_NEGLIGIBLE = 1e-12
# An eigenvalue below this share of the largest has lost half its digits.
_BLURRED = 1e-8


def all_eigenvectors(matrix: Doubles) -> tuple[Doubles, Doubles]:
    """The eigenvalues of a matrix of products, falling, and their vectors as columns.

    LAPACK's error is a share of the largest eigenvalue, which swamps columns of a far smaller scale. So the small ones
    are solved again among themselves.
    """
    values, vectors = np.linalg.eigh(matrix)
    small = int((values < _BLURRED * values[-1]).sum())
    values, vectors = values[::-1].copy(), vectors[:, ::-1].copy()
    if 0 < small < len(values):
        rest = vectors[:, -small:].copy()
        values[-small:], rotation = all_eigenvectors(rest.T @ matrix @ rest)
        vectors[:, -small:] = rest @ rotation
    return values, vectors


def leading_eigenvectors(
    apply: Callable[[Doubles, Progress], Work[Doubles]],
    guess: Doubles,
    *,
    wanted: int,
    tolerance: float,
    max_steps: int,
    label: str,
) -> Work[tuple[Doubles, Doubles]]:
    """The `wanted` largest eigenvalues and their vectors, as columns. Spare columns in `guess` speed them up.

    This is LOBPCG (Knyazev, 2001). scipy's solvers run to their end in one call, and could not be paused or shown.

    `apply(vectors, progress)` multiplies by the operator, and yields that progress between its pieces.
    It ends once each residual is below `tolerance` times its eigenvalue, or with the best so far.
    """
    vectors = _new_directions(guess, guess[:, :0])
    block = vectors.shape[1]
    basis, images = vectors, (yield from apply(vectors, Progress(label, 0.0)))
    for step in range(max_steps + 1):
        values, rotation = np.linalg.eigh(steady_inner(basis, images))
        values, rotation = values[::-1][:block], np.ascontiguousarray(rotation[:, ::-1][:, :block])
        momentum = steady_product(basis[:, block:], rotation[block:])
        vectors, images = steady_product(basis, rotation), steady_product(images, rotation)
        residuals = images - vectors * values
        allowed = tolerance * np.maximum(np.abs(values), 1e-6 * abs(values[0]))
        if step == max_steps or (np.linalg.norm(residuals, axis=0) <= allowed)[:wanted].all():
            break
        progress = Progress(label, (step + 1) / (max_steps + 1))
        yield progress
        directions = _new_directions(np.hstack([residuals, momentum]), vectors)
        if directions.shape[1] == 0:
            break
        basis = np.hstack([vectors, directions])
        images = np.hstack([images, (yield from apply(directions, progress))])
    return values[:wanted], vectors[:, :wanted]


def _new_directions(candidates: Doubles, known: Doubles) -> Doubles:
    """An orthonormal basis for what the candidates add to the known vectors. The second pass removes round-off."""
    for _ in range(2):
        lengths = np.linalg.norm(candidates, axis=0)
        candidates = candidates / np.where(lengths > 0, lengths, 1.0)
        candidates -= steady_product(known, steady_inner(known, candidates))
        strengths, rotation = np.linalg.eigh(steady_inner(candidates, candidates))
        real = strengths > _NEGLIGIBLE
        candidates = steady_product(candidates, rotation[:, real] / np.sqrt(strengths[real]))
    return candidates
