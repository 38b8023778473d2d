"""The leading eigenvectors of a symmetric operator, in a bounded number of steps.

This is LOBPCG (Knyazev, 2001). scipy's solvers run to their end in one call, so they could be neither paused nor shown.
"""

from collections.abc import Callable

import numpy as np

from .arrays import Doubles
from .blas import single_threaded_blas
from .work import Progress, Work

# A direction with a smaller share of its block than this is round-off.
_NEGLIGIBLE = 1e-12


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

    `apply(vectors, progress)` multiplies by the operator, and yields that progress between its pieces.
    It ends once each residual is below `tolerance` times its eigenvalue, or with the best so far.
    """
    with single_threaded_blas():
        vectors = np.linalg.qr(guess)[0]
    block = vectors.shape[1]
    basis, images = vectors, (yield from apply(vectors, Progress(label, 0.0)))
    for step in range(max_steps + 1):
        with single_threaded_blas():
            values, rotation = np.linalg.eigh(basis.T @ images)
            values, rotation = values[::-1][:block], np.ascontiguousarray(rotation[:, ::-1][:, :block])
            momentum = basis[:, block:] @ rotation[block:]
            vectors, images = basis @ rotation, images @ rotation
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
    with single_threaded_blas():
        for _ in range(2):
            lengths = np.linalg.norm(candidates, axis=0)
            candidates = candidates / np.where(lengths > 0, lengths, 1.0)
            candidates -= known @ (known.T @ candidates)
            strengths, rotation = np.linalg.eigh(candidates.T @ candidates)
            real = strengths > _NEGLIGIBLE
            candidates = candidates @ (rotation[:, real] / np.sqrt(strengths[real]))
    return candidates
