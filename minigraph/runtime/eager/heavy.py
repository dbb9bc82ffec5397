"""Compiles the large convolutions and poolings of eager execution, for which NumPy would copy out every window."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

from minigraph.framework import Graph, Operation, constant, hooks
from minigraph.ir import Program
from minigraph.ir.scalars import Array
from minigraph.ops import basic
from minigraph.runtime.eager.programs import Runner
from minigraph.runtime.session import Session

_FEWEST_ELEMENTS = 1 << 16
_MOST_STEPS = 256


class _Step:
    """One op in a session of its own, which stops compiling for a size once that has varied."""

    def __init__(self, op: Operation, fixed: Sequence[int]) -> None:
        given: Any = op.inputs
        with Graph().as_default() as graph, hooks.observers.push(None):
            self.inputs = [
                constant(x.array) if i in fixed else basic.placeholder(x.dtype, [None] * x.ndim)
                for i, x in enumerate(given)
            ]
            self.outputs = graph.add_op(op.type, self.inputs, [y.dtype for y in op.outputs], op.attrs).outputs
        self.session = Session(graph=graph)


_steps: dict[Hashable, _Step] = {}


def is_heavy(op: Operation, program: Program) -> bool:
    """The op and its shapes alone decide, so that a program gives the same bits on every run."""
    if "Conv" not in op.type and "Pool" not in op.type:
        return False
    ends: Any = [*program.body.parameters, *program.body.results]
    return all(x.type.is_static for x in ends) and sum(x.size for x in ends) >= _FEWEST_ELEMENTS


def compiled_runner(op: Operation, fixed: Sequence[int], sources: Sequence[int]) -> Runner:
    """Takes the inputs at the positions `sources`. Those at the positions `fixed` are compiled in."""
    given: Any = op.inputs
    kinds = [(x.dtype, x.ndim, x.array.tobytes() if i in fixed else None) for i, x in enumerate(given)]
    key = (op.type, repr(op.attrs), *kinds)
    if len(_steps) >= _MOST_STEPS:
        _steps.clear()
    step = _steps.get(key) or _steps.setdefault(key, _Step(op, fixed))
    feeds = [step.inputs[position] for position in sources]

    def run(arrays: Sequence[Array]) -> Sequence[Array]:
        results: list[Array] = step.session.run(step.outputs, dict(zip(feeds, arrays)))
        return results

    return run
