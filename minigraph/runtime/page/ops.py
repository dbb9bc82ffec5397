"""The step's ops, as the graph passes left them."""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING, Any

from minigraph.passes.graph import GraphOp, attribute_text

if TYPE_CHECKING:
    from minigraph.runtime.explanation import Explanation

_LONGEST_ATTRIBUTE = 200
_ALIASES = ("Identity", "ReadVariableOp", "StopGradient")


def _shardings(explanation: Explanation, ops: list[GraphOp]) -> dict[str, str]:
    """An alias leaves nothing in the program, so it is split as its input is."""
    found = {name.removesuffix(":0"): type for name, type in explanation.shardings.items()}
    for op in ops:
        if op.type in _ALIASES and op.inputs and op.inputs[0].op in found:
            found.setdefault(op.name, found[op.inputs[0].op])
    return found


def describe_ops(explanation: Explanation) -> list[dict[str, Any]]:
    """In the order in which they run, after the ops that feeds stand in for. They refer to each other by position."""
    step = explanation.step
    fed = {feed.op for feed in step.feeds}
    fetched = {*(fetch.op for fetch in step.fetches), *step.targets}
    absent = [step.user_ops[name].replace(inputs=(), control=(), regions=()) for name in sorted(fed - step.ops.keys())]
    ops = [*absent, *step.ops.values()]
    positions = {op.name: position for position, op in enumerate(ops)}
    shardings = _shardings(explanation, ops)
    described = []
    for op in ops:
        origin, line = (op.origin or (op.name,))[0], ""
        with contextlib.suppress(KeyError):
            line = str(explanation.graph.get_operation_by_name(origin).location)
        sources = [*op.inputs, *(result for region in op.regions for result in region.results.values())]
        described.append(
            {
                "name": op.name,
                "type": op.type,
                "inputs": [(positions[source.op], source.position) for source in sources],
                "control": [positions[name] for name in op.control],
                "outputs": [dtype.name + attribute_text(shape) for dtype, shape in op.outputs],
                "attrs": [(name, attribute_text(value)[:_LONGEST_ATTRIBUTE]) for name, value in op.attrs.items()],
                "device": op.device.rpartition("device:")[2],
                "sharding": shardings.get(op.name, ""),
                "role": "fed" if op.name in fed else "fetched" if op.name in fetched else "",
                "origin": origin,
                "line": line,
            }
        )
    return described
