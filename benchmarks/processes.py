"""Run a measurement in a process of its own, so that it has its own imports, compiled code and peak of memory."""

import importlib
import inspect
import os
import pickle
import re
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any

BASELINE = "BENCHMARK_BASELINE"
US = "ours"


def in_own_process(module: str, function: str, *arguments: Any, **variables: str) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        letter = Path(folder, "letter")
        letter.write_bytes(pickle.dumps((module, function, arguments)))
        subprocess.run([sys.executable, __file__, letter], env=os.environ | variables, check=True)
        return pickle.loads(letter.read_bytes())


def checkouts() -> dict[str, dict[str, str]]:
    """The variables under which a process imports this checkout, and the baseline if there is one."""
    return {US: {}} | ({"baseline": {"PYTHONPATH": os.environ[BASELINE]}} if BASELINE in os.environ else {})


def as_published(maker: Any) -> dict[str, float]:
    """The arguments that leave a method as it was published, whichever commit `maker` is from."""
    return {"global_weight": 0} if "global_weight" in inspect.signature(maker.__init__).parameters else {}


def peak_megabytes() -> int:
    """Of this whole process, on Linux. `getrusage` would report the parent's peak if that was higher."""
    return round(int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e6)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    letter = Path(sys.argv[1])
    module, function, arguments = pickle.loads(letter.read_bytes())
    letter.write_bytes(pickle.dumps(getattr(importlib.import_module(module), function)(*arguments)))
