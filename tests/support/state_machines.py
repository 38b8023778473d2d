"""How the state machines are run: the same few cases every time, unless a seed is asked for."""

import os
import secrets

from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis.stateful import run_state_machine_as_test


def run_machine(machine, examples):
    """EMBEDDING_WIDGET_SEED is a number, or "fresh" for a new one. A failure prints it, so that it can be repeated."""
    asked = os.environ.get("EMBEDDING_WIDGET_SEED", "0")
    number = secrets.randbits(32) if asked == "fresh" else int(asked)
    print(f"EMBEDDING_WIDGET_SEED={number}")
    quick = settings(
        max_examples=examples,
        phases=[Phase.generate],  # Threads make a failure hard to repeat, and so to shrink.
        stateful_step_count=30,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(number)(lambda: machine()), settings=quick)
