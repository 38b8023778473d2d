"""Fresh fits over the values of one parameter, with their scores."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from .._methods.dataset import Dataset
from .._methods.registry import METHODS
from .._methods.settings import Settings
from .scores import score_map

# Larger values of these need wider neighbour lists, which then serve the smaller ones.
WIDEST_FIRST = ("perplexity", "n_neighbors")


def sweep(dataset: Dataset, settings: Settings, name: str, values: Sequence[Any]) -> list[dict[str, Any]]:
    """One result for each value, in their order. `dataset` lends its neighbour lists and is left alone."""
    from tqdm import tqdm

    if not values:
        raise ValueError(f"sweep() needs at least one value of {name}.")
    distinct = list(dict.fromkeys(values))
    results, dataset = {}, dataset.lend()
    with tqdm(sorted(distinct, reverse=True) if name in WIDEST_FIRST else distinct, desc=name, unit="map") as bar:
        for value in bar:
            trial = replace(settings, **{name: value})
            method = METHODS[trial.method]
            solver = method.solver(dataset, trial, borrow=True)
            while not solver.converged:
                solver.step(solver.run_length)
                doing = solver.progress.label if solver.progress else f"iteration {solver.iteration // 50 * 50}"
                if bar.postfix != f"{value}: {doing}":
                    bar.set_postfix_str(f"{value}: {doing}")
            positions = solver.positions()
            assert positions is not None
            scores = score_map(dataset.matrix, positions, trial)
            notices = [*method.check(dataset, trial), *solver.notices]
            results[value] = {name: value, **scores, "loss": solver.loss(), "embedding": positions}
            for notice in notices:
                bar.write(notice)
        bar.set_postfix_str("")
    return [results[value] for value in values]
