"""Keeps the next cell from running while a background thread is halfway through importing numba.

Python would let that cell import a part of the unfinished package, as in `from numba.typed import List`. Both imports
can then fail, and leave numba unusable until the kernel restarts. Within the widget's own cell, or in a script, such an
import has to come before the first widget.
"""

from importlib import import_module
from typing import Any


def import_engine_after_cell(shell: Any) -> None:
    """By then the view is on its way, so the first picture does not wait for numba."""

    def finish_import(_result: object) -> None:
        shell.events.unregister("post_run_cell", finish_import)
        import_module(".._numeric.jit.compiler", __package__)

    shell.events.register("post_run_cell", finish_import)
