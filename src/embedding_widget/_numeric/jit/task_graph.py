"""Many iterations of many kernels on many threads, in one call that never takes the GIL.

A thread that wants the GIL back from running Python code waits 5 ms, which is longer than most iterations. So an
iteration is written down as a list of tasks, and each thread takes the next task whose inputs are ready. No thread is
ever waited for unless it is inside a task, so one that comes late, or never, only costs its share of the speed.

Tasks are called by address. Called by name, each would be optimised and compiled again inside the caller.
"""

import ctypes
import sys
from collections.abc import Iterable, Sequence
from functools import cache, partial
from typing import Any, NamedTuple, TypeAlias

import numba
import numpy as np

from ..work import Work, finish
from .atomics import call, increment, increment_from, peek
from .compiler import Signatures, compiling_for, inline, leaf
from .numba_internals import compiled_address
from .thread_pool import invite

# A stage is a kernel that does one step of an iteration. Its task tells it to do `block` of `blocks`, in which `mode`.
TaskRecord: TypeAlias = Any
_TASK = np.dtype([(name, np.int64) for name in ("address", "waits_for", "block", "blocks", "mode")])

_TAKEN, _DONE = 0, 16  # two counters, a cache line apart
# A thread spins for some tens of microseconds. A longer wait means that another thread has lost its core in the middle
# of a task, so this one sleeps to free a core for it.
_SPINS = 50_000
if sys.platform == "win32":
    _nap = ctypes.windll.kernel32.Sleep
else:
    _nap = ctypes.CDLL(None).usleep
_NAP = ctypes.cast(_nap, ctypes.c_void_p).value or 0


class Task(NamedTuple):
    """One block of a stage's work."""

    stage: Any
    block: int = 0
    blocks: int = 1
    mode: int = 0


def split(stage: Any, blocks: int, mode: int = 0) -> list[Task]:
    return [Task(stage, block, blocks, mode) for block in range(blocks)]


@inline
def share(task: TaskRecord, n: int) -> tuple[int, int]:
    """Return the start and stop of a task's block of range(n)."""
    return n * task.block // task.blocks, n * (task.block + 1) // task.blocks


@leaf
def _take_tasks(tasks: Any, counters: Any, turns: int, nap: int, leads: bool, state: Any) -> None:
    """Run tasks until none is left. The thread that `leads` also waits for the others to finish theirs."""
    last, waited = turns * len(tasks), 0
    while peek(counters, _DONE if leads else _TAKEN) < last:
        ticket = peek(counters, _TAKEN)
        turn = ticket // len(tasks)
        task = tasks[ticket - turn * len(tasks)]
        ready = ticket < last and peek(counters, _DONE) >= turn * len(tasks) + task.waits_for
        if ready and increment_from(counters, _TAKEN, ticket):
            call(task.address, task, turn, state)
            increment(counters, _DONE)
            waited = 0
        elif waited < _SPINS:
            waited += 1
        else:
            call(nap, np.int32(0))


_address = cache(compiled_address)


class TaskGraph:
    """Groups of tasks that share one state. A group's tasks may run side by side, once all earlier groups are done."""

    def __init__(self, groups: Iterable[Sequence[Task]], state: Any) -> None:
        self._groups = list(groups)
        self._state_type = numba.typeof(state)
        self._tasks: Any = None

    def signatures(self) -> Signatures:
        """Return the kernels that are not ready yet."""
        taking = numba.from_dtype(_TASK)[::1], numba.i8[::1], numba.i8, numba.i8, numba.boolean, self._state_type
        needed = {_take_tasks: taking, **self._stages()}
        return [(each, types) for each, types in needed.items() if types not in each.overloads]

    def _stages(self) -> dict[Any, tuple[Any, ...]]:
        types = numba.from_dtype(_TASK), numba.i8, self._state_type
        return {each.stage: types for group in self._groups for each in group}

    def compiling(self) -> Work[None]:
        """Compile the stages, or load them from the cache. Ready ones yield no progress."""
        yield from compiling_for(self.signatures())
        addresses = {each: _address(each, types) for each, types in self._stages().items()}
        records: list[tuple[int, ...]] = []
        for group in self._groups:
            records += [(addresses[each.stage], len(records), *each[1:]) for each in group]
        self._tasks = np.array(records, _TASK)

    def run(self, state: Any, turns: int = 1, threads: int = 1) -> None:
        """Go through all the groups `turns` times."""
        if self._tasks is None:
            finish(self.compiling())
        take = partial(_take_tasks, self._tasks, np.zeros(2 * _DONE, np.int64), turns, _NAP)
        invite(partial(take, False, state), threads - 1)
        take(True, state)
