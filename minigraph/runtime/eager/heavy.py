"""Compiles the large eager ops that NumPy is slow at: it would copy out every window, or make many passes."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

from minigraph.framework import Graph, Operation, constant, hooks
from minigraph.ir import Program
from minigraph.ir import primitives as p
from minigraph.ir.scalars import Array
from minigraph.ops import basic
from minigraph.runtime.eager.programs import Runner, is_native
from minigraph.runtime.session import Session

_FEWEST_ELEMENTS = 1 << 16
_MOST_STEPS = 256
_FUSIBLE = (p.Broadcast, p.Constant, p.Convert, p.Map, p.Reduce, p.Reshape)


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
    ends: Any = [*program.body.parameters, *program.body.results]
    if not all(x.type.is_static for x in ends) or sum(x.size for x in ends) < _FEWEST_ELEMENTS:
        return False
    return "Conv" in op.type or "Pool" in op.type or _takes_many_passes(program)


def _takes_many_passes(program: Program) -> bool:
    """Whether it is elementwise work, perhaps with reductions, that no one function of NumPy does."""
    nodes = program.body.nodes
    if not all(isinstance(node.primitive, _FUSIBLE) and node.result.type.is_static for node in nodes):
        return False
    large = [node for node in nodes if node.result.size >= _FEWEST_ELEMENTS // 2]  # type: ignore[operator]
    maps = [(node.primitive.function, node.operands[-1]) for node in large if isinstance(node.primitive, p.Map)]
    return len(maps) > 1 or any(not is_native(name, operand.element) for name, operand in maps)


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
