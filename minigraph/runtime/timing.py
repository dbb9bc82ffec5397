"""Times a step's kernels without changing the session's variables."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from minigraph.ir.scalars import Array
from minigraph.runtime.compiler import Compiler
from minigraph.runtime.native import NativeStep, Workspaces
from minigraph.runtime.plan import Plan
from minigraph.runtime.storage import Claim, Storage

_MOST_RUNS = 9
_ENOUGH_NANOSECONDS = 300_000_000


class Timing(NamedTuple):
    """The totals of a kernel, a copy or a host call over one run of the step."""

    calls: int
    nanoseconds: int
    flops: int
    bytes: int


def _copy_state(storage: Storage, scratch: Storage, keys: frozenset[str]) -> None:
    claim = Claim(keys, frozenset())
    try:
        storage.acquire(claim)
        for key in keys & storage.arrays.keys():
            scratch.put(key, storage.arrays[key].copy())
    finally:
        storage.release(claim)


def rehearse(compiler: Compiler, plan: Plan, feeds: Mapping[str, Array]) -> tuple[Plan, list[Timing]]:
    """Runs the step on copies of its variables: once if it has host calls, since their effects are real.

    Gives a plan that knows what the runs found out, and the quickest timing of each thing that a traced step times.
    """
    plan.signature(feeds)  # It creates the counters of random ops, which are copied like the variables.
    scratch = Storage(lambda: None)
    scratch.resources = compiler.storage.resources
    traced = Compiler(compiler.tracing.pipeline, scratch, Workspaces(scratch, compiler.workspaces.threads))
    rehearsal = plan.for_compiler(traced)
    runs: list[Array] = []
    while len(runs) < _MOST_RUNS and sum(run[:, 2].sum() for run in runs) < _ENOUGH_NANOSECONDS:
        _copy_state(compiler.storage, scratch, plan.state_keys)
        step, results = rehearsal.run(feeds)
        assert isinstance(step, NativeStep)
        runs.append(results[-1])
        # A variable that this run initialized would make the next one another step.
        if step.interface.host_sites or scratch.arrays.keys() - compiler.storage.arrays:
            break
    quickest = np.min(runs, axis=0).tolist()
    return rehearsal.for_compiler(compiler), [Timing(calls, *rest) for calls, _, *rest in quickest]
