"""The commonest kind of graph pass: other ops in the stead of each op of one type."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import TypeAlias

from minigraph.framework.tensor import Tensor
from minigraph.passes.graph import GraphOp, StepGraph, splice

Replacement: TypeAlias = Callable[..., Tensor | Sequence[Tensor] | None]


def replace_ops(graph: StepGraph, op_type: str, build: Replacement) -> StepGraph:
    """Calls `build(op, *inputs)` for each op of this type. It makes the outputs with the ordinary API, or gives None.

    An identity keeps the op's name, so fetches and consumers need not change. Use it before the `place` pass.
    """
    return graph.with_ops(
        new for op in graph.ops.values() for new in (_replaced(graph, op, build) if op.type == op_type else [op])
    )


def _outputs(op: GraphOp, build: Replacement, *inputs: Tensor) -> Sequence[Tensor]:
    made = build(op, *inputs)
    if made is None:
        return []
    tensors = list(made) if isinstance(made, Sequence) else [made]
    fits = len(tensors) == len(op.outputs) and all(
        isinstance(tensor, Tensor) and tensor.dtype.base_dtype is dtype and shape.is_compatible_with(tensor.shape)
        for tensor, (dtype, shape) in zip(tensors, op.outputs)
    )
    if not (fits and tensors):
        raise ValueError(f"A replacement must have the dtypes and shapes of `{op}`, but got {made!r}.")
    return tensors


def _replaced(graph: StepGraph, op: GraphOp, build: Replacement) -> list[GraphOp]:
    ops, outputs = splice(graph, op, op.inputs, functools.partial(_outputs, op, build), op.control)
    if not outputs:
        return [op]
    identity = op.replace(type="IdentityN", inputs=tuple(outputs), attrs={"T": tuple(each for each, _ in op.outputs)})
    return [*(each.replace(device=each.device or op.device) for each in ops), identity]
