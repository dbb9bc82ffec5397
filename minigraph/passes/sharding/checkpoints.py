"""Lets each rank save and restore only its own parts of the variables that are split among the ranks."""

from __future__ import annotations

from collections import defaultdict

from minigraph.framework.shapes import TensorShape
from minigraph.ir.primitives import Assemble, OwnPart
from minigraph.ir.primitives.views import static
from minigraph.ir.sharding import local_shape
from minigraph.ops.core import OPS
from minigraph.ops.state.storage import REF_VARIABLE_TYPES
from minigraph.passes.graph import GraphOp, Layout, Output, StepGraph

_FIRST_TENSOR = 3
"""The inputs of a save op before it are the path, the names and the slices."""


def with_partial_checkpoints(graph: StepGraph) -> StepGraph:
    """The new ops have a `parts` attribute. For each tensor it is None, or what `_describe` gives."""
    placement, ops = graph.placement, dict(graph.ops)
    rank = placement.rank or 0
    taken: dict[tuple[str, int], OwnPart] = {}
    given: dict[Output, Assemble] = {}
    saves = {op: [_layout(graph, x) for x in op.inputs[_FIRST_TENSOR:]] for op in ops.values() if op.type == "SaveV2"}
    if any(map(any, saves.values())):
        for op, layouts in saves.items():
            ops[op.name] = op.replace(type="_SaveParts", attrs={**op.attrs, "parts": _describe(layouts, rank)})
            taken |= {(op.name, i): OwnPart(x.sharding) for i, x in enumerate(layouts, _FIRST_TENSOR) if x}
        ops |= {op.name: op.replace(type="_MergeParts") for op in ops.values() if op.type == "MergeV2Checkpoints"}
    for name, targets in _restored_layouts(graph).items():
        op = ops[name]
        layouts = [targets.get(position) for position in range(len(op.outputs))]
        outputs = tuple(
            (dtype, TensorShape(static(local_shape(x.shape, x.sharding))) if x else shape)
            for (dtype, shape), x in zip(op.outputs, layouts)
        )
        ops[name] = op.replace(
            type="_RestoreParts", attrs={**op.attrs, "parts": _describe(layouts, rank)}, outputs=outputs
        )
        given |= {Output(name, position): Assemble(*layout) for position, layout in targets.items()}
    return graph.replace(ops=ops, placement=placement._replace(parts_taken=taken, parts_given=given))


def _source(graph: StepGraph, tensor: Output) -> tuple[GraphOp | None, int]:
    """The op behind any identities and reads, unless a feed stands in for it."""
    while tensor not in graph.feeds:
        op = graph.ops[tensor.op]
        if op.type not in ("Identity", "ReadVariableOp"):
            return op, tensor.position
        tensor = op.inputs[0]
    return None, 0


def _layout(graph: StepGraph, tensor: Output) -> Layout | None:
    op, _ = _source(graph, tensor)
    declare = op and op.type in (*REF_VARIABLE_TYPES, "VarHandleOp") and OPS[op.type].state
    return graph.placement.variables.get(declare(op.name, op.attrs).key) if op and declare else None


def _restored_layouts(graph: StepGraph) -> dict[str, dict[int, Layout]]:
    found: defaultdict[str, dict[int, Layout]] = defaultdict(dict)
    for op in graph.ops.values():
        if op.type in ("Assign", "AssignVariableOp") and (layout := _layout(graph, op.inputs[0])):
            read, position = _source(graph, op.inputs[1])
            if read and read.type == "RestoreV2":
                found[read.name][position] = layout
    return found


def _describe(layouts: list[Layout | None], rank: int) -> tuple[object, ...]:
    """A variable's shape, where this rank's part starts, its padded shape, and whether no earlier rank has it too."""

    def part(layout: Layout) -> object:
        padded = static(local_shape(layout.shape, layout.sharding))
        tiles = [[axis.parts[device] if axis else 0 for axis in layout.sharding] for device in range(rank + 1)]
        start = tuple(min(tile * length, size) for tile, length, size in zip(tiles[rank], padded, layout.shape))
        return layout.shape, start, padded, tiles[rank] not in tiles[:rank]

    return tuple(layout and part(layout) for layout in layouts)
