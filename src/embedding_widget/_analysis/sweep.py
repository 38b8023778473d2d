"""Fresh fits over the values of one parameter, with their scores."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from .._methods.engine import Engine
from .._methods.settings import Settings
from .._numeric.matrix import Matrix
from .scores import score_map

# Larger values of these need wider neighbour lists, which then serve the smaller ones.
WIDEST_FIRST = ("perplexity", "n_neighbors")


def sweep(engine: Engine, matrix: Matrix, settings: Settings, name: str, values: Sequence[Any]) -> list[dict[str, Any]]:
    """One result for each value, in their order. `engine` lends its neighbour lists and is left alone."""
    from tqdm import tqdm

    if not values:
        raise ValueError(f"sweep() needs at least one value of {name}.")
    distinct = list(dict.fromkeys(values))
    results = {}
    with tqdm(sorted(distinct, reverse=True) if name in WIDEST_FIRST else distinct, desc=name, unit="map") as bar:
        for value in bar:
            trial = replace(settings, **{name: value})
            engine = engine.fork(trial)
            while not engine.converged:
                engine.step()
                doing = engine.progress.label if engine.progress else f"iteration {engine.iteration // 50 * 50}"
                if bar.postfix != f"{value}: {doing}":
                    bar.set_postfix_str(f"{value}: {doing}")
            positions = engine.positions()
            assert positions is not None
            scores = score_map(matrix, positions, trial)
            notices = [*engine.check(trial), *engine.notices]
            results[value] = {name: value, **scores, "loss": engine.loss(), "embedding": positions}
            for notice in notices:
                bar.write(notice)
        bar.set_postfix_str("")
    return [results[value] for value in values]
