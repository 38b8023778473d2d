"""Fit a map from scratch for each value of one parameter, and score it."""

from collections.abc import Sequence
from typing import Any

from .._methods.dataset import Dataset
from .._methods.registry import METHODS
from .._methods.settings import Settings
from ..errors import UserError
from .scores import score_map

# Larger values of these need wider neighbour lists, which then serve the smaller ones.
WIDEST_FIRST = ("perplexity", "n_neighbors")


def sweep(dataset: Dataset, name: str, trials: Sequence[tuple[Any, Settings]]) -> list[dict[str, Any]]:
    """Return a result for each value, in their order. This reuses `dataset`'s lists and changes none."""
    from tqdm.auto import tqdm

    if not trials:
        raise UserError(f"sweep() needs at least one value of {name}.")
    distinct, results, notices, dataset = dict(trials), {}, [], dataset.lend()
    order = sorted(distinct, reverse=True) if name in WIDEST_FIRST else list(distinct)
    with tqdm(total=len(order), desc=name, unit="map", miniters=0) as bar:
        for value in order:
            trial = distinct[value]
            method = METHODS[trial.method]
            solver = method.solver(dataset, trial, borrow=True)
            while not solver.converged:
                solver.step(solver.run_length)
                doing = solver.progress.label if solver.progress else f"iteration {solver.iteration}"
                bar.set_postfix_str(f"{value}: {doing}", refresh=False)
                bar.update(0)
            positions = solver.positions()
            assert positions is not None
            scores = score_map(dataset.matrix, positions, trial)
            notices += [*method.check(dataset, trial), *solver.notices]
            results[value] = {name: value, **scores, "loss": solver.loss(), "embedding": positions}
            bar.update()
        bar.set_postfix_str("")
    # Written beside a live bar, each would leave a copy of the bar behind.
    for notice in dict.fromkeys(notices):
        tqdm.write(notice)
    return [results[value] for value, _ in trials]
