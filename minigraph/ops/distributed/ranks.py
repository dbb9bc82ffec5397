"""Ops that combine a tensor with its namesakes on the other ranks of a job. Every rank must run them."""

from __future__ import annotations

from minigraph.framework import dtypes
from minigraph.framework.operation import Operation
from minigraph.framework.shapes import TensorShape
from minigraph.framework.tensor import Tensor
from minigraph.ir import Element, Value, prim
from minigraph.ir import primitives as p
from minigraph.ir.builder import emit
from minigraph.ir.primitives.collectives import SUMMABLE
from minigraph.ops import arrays, maths
from minigraph.ops.core import NUMERIC, op, unchanged

_SENDABLE = {*NUMERIC, dtypes.bool}


def _exchange(kind: str, x: Value, group_size: int, label: str) -> Value:
    return emit(p.Exchange(kind, (tuple(range(group_size)),), label), x)


@op("SumAcrossRanks", dtypes=NUMERIC, shape=unchanged, foldable=False)
def sum_across_ranks(input: Value, *, group_size: int, label: str) -> Value:
    """The ranks tell by `label` that they have come for the same thing."""
    wide = prim.widen(input)
    if wide.element in SUMMABLE:
        return prim.convert(_exchange("sum", wide, group_size, label), input.element)
    return prim.reduce("add", _exchange("gather", input, group_size, label), [0])


@sum_across_ranks.gradient
def _sum_gradient(op: Operation, grad: Tensor) -> Tensor:
    return sum_across_ranks(grad, op.attrs["group_size"], f"the gradient of {op.attrs['label']}")


@op(
    "StackAcrossRanks",
    dtypes=_SENDABLE,
    shape=lambda op: TensorShape([op.attrs["group_size"]]).concatenate(op.inputs[0].shape),
    foldable=False,
)
def stack_across_ranks(input: Value, *, group_size: int, rank: int, label: str) -> Value:
    return _exchange("gather", input, group_size, label)


@stack_across_ranks.gradient
def _stack_gradient(op: Operation, grad: Tensor) -> Tensor:
    total = sum_across_ranks(grad, op.attrs["group_size"], f"the gradient of {op.attrs['label']}")
    return arrays.gather(total, op.attrs["rank"])


@op("FromFirstRank", dtypes=_SENDABLE, shape=unchanged, foldable=False, differentiable=False)
def from_first_rank(input: Value, *, group_size: int, rank: int, label: str) -> Value:
    """A sum of the bits, to which the other ranks add nothing, needs no room for a copy from each."""
    if input.element not in SUMMABLE:
        return prim.take(_exchange("gather", input, group_size, label), 0, 0)
    bits = prim.bitcast(input, Element.I32 if input.element.bytes == 4 else Element.I64)
    offered = prim.zeros(bits.shape, bits.element) if rank else bits
    return prim.bitcast(_exchange("sum", offered, group_size, label), input.element)


def concat_across_ranks(x: Tensor, group_size: int, rank: int, label: str) -> Tensor:
    """Joins along the first axis, whose length may differ between the ranks."""
    shape = arrays.shape(x)
    lengths = stack_across_ranks(shape[0], group_size, rank, f"the length of {label}")
    longest = maths.reduce_max(lengths)
    filler = arrays.zeros(arrays.concat([[longest - shape[0]], shape[1:]], 0), x.dtype)
    stacked = stack_across_ranks(arrays.concat([x, filler], 0), group_size, rank, label)
    joined: Tensor = arrays.boolean_mask(stacked, arrays.sequence_mask(lengths, longest))
    joined.set_shape(TensorShape([None]).concatenate(x.shape[1:]))
    return joined
