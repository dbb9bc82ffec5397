"""Reversing, rotating and permuting elements."""

from __future__ import annotations

from typing import Any

from minigraph.framework import dtypes
from minigraph.framework.operation import Operation
from minigraph.framework.tensor import Tensor
from minigraph.ir import Element, Size, Value, prim, sizes
from minigraph.ops.arrays.common import derived_or, position_along
from minigraph.ops.core import INDEX, TypeAttr, index_type, op, unchanged
from minigraph.ops.core.arguments import either


@op("ReverseV2", types={"axis": index_type("Tidx")}, ranks={"axis": 1}, shape=derived_or(unchanged))
def reverse(tensor: Value, axis: Value) -> Value:
    """Reverses the order along each axis in the vector `axis`."""
    axes = [prim.axis_index(each, tensor.rank) for each in prim.static_ints(axis, "the axes")]
    if len(set(axes)) < len(axes):
        prim.fail("An axis is specified more than once in {}", axes)
    return prim.reverse(tensor, axes)


@reverse.gradient
def _reverse_gradient(op: Operation, grad: Tensor) -> tuple[Tensor, None]:
    return reverse(grad, op.inputs[1]), None


@op("Reverse", types={"dims": dtypes.bool}, ranks={"dims": 1}, shape=derived_or(unchanged))
def _reverse_flagged(tensor: Value, dims: Value) -> Value:
    flags = prim.static_ints(dims, "the axes")
    if len(flags) != tensor.rank:
        prim.fail("'dims' must have one flag for each axis of shape {}, but has {}", tensor.shape, len(flags))
    return prim.reverse(tensor, [axis for axis, flag in enumerate(flags) if flag])


@_reverse_flagged.gradient
def _reverse_flagged_gradient(op: Operation, grad: Tensor) -> tuple[Tensor, None]:
    return _reverse_flagged(grad, op.inputs[1]), None


@op(
    "ReverseSequence",
    types={"seq_lengths": TypeAttr("Tlen", INDEX, dtypes.int64)},
    ranks={"seq_lengths": 1},
    shape=derived_or(unchanged),
)
def _reverse_sequence(input: Value, seq_lengths: Value, *, seq_dim: int, batch_dim: int = 0) -> Value:
    for name, axis in (("seq_dim", seq_dim), ("batch_dim", batch_dim)):
        if not 0 <= axis < input.rank:
            prim.fail("{} must be < input rank: {} vs. {}", name, axis, input.rank)
    if seq_dim == batch_dim:
        prim.fail("batch_dim == seq_dim == {}", seq_dim)
    (batch,) = prim.common_shape([(input.shape[batch_dim],), seq_lengths.shape])
    problem = ("len(seq_lens) != input.dims({}), ({} vs. {})", batch_dim, seq_lengths.size, input.shape[batch_dim])
    input = prim.conform(input, prim.replaced(input.shape, batch_dim, batch), *problem)
    lengths = prim.convert(prim.conform(seq_lengths, [batch], *problem), Element.I64)
    prim.check_indices(lengths, input.shape[seq_dim] + 1, "seq_lengths")
    outer = input.shape[: max(seq_dim, batch_dim) + 1]
    index = [position_along(outer, axis) for axis in range(len(outer))]
    lengths = prim.reshape(lengths, index[batch_dim].shape)
    index[seq_dim] = prim.select(index[seq_dim] < lengths, lengths - 1 - index[seq_dim], index[seq_dim])
    return prim.gather(input, index)


@_reverse_sequence.gradient
def _reverse_sequence_gradient(op: Operation, grad: Tensor) -> tuple[Tensor, None]:
    return _reverse_sequence(grad, op.inputs[1], op.attrs["seq_dim"], op.attrs["batch_dim"]), None


def reverse_sequence(
    input: Any,
    seq_lengths: Any,
    seq_axis: int | None = None,
    batch_axis: int | None = None,
    name: str | None = None,
    seq_dim: int | None = None,
    batch_dim: int | None = None,
) -> Tensor:
    """Reverses the first `seq_lengths[i]` steps along `seq_axis` of example `i` along `batch_axis`."""
    axes = either("seq_axis", seq_axis, "seq_dim", seq_dim), either("batch_axis", batch_axis, "batch_dim", batch_dim)
    return _reverse_sequence(input, seq_lengths, *axes, name)


@op("Roll", types={"shift": TypeAttr("Tshift", INDEX), "axis": TypeAttr("Taxis", INDEX)}, shape=unchanged)
def roll(input: Value, shift: Value, axis: Value) -> Value:
    """Moves the elements `shift` places along `axis`, wrapping around. Both may be vectors."""
    if shift.rank > 1 or axis.rank > 1:
        prim.fail("shift and axis must be scalars or vectors, but have shapes {} and {}", shift.shape, axis.shape)
    axes = [prim.axis_index(each, input.rank) for each in prim.static_ints(axis, "the axes")]
    shift = prim.conform(prim.flatten(shift), [len(axes)], "shift and axis must have the same size")
    if shift.element is Element.I64:
        # It may be beyond what a size can hold.
        shift = prim.mod(shift, prim.from_sizes([sizes.maximum(input.shape[each], 1) for each in axes]))
    totals: dict[int, Size] = {}
    for each, distance in zip(axes, prim.sizes_of(shift, "the shifts")):
        totals[each] = totals.get(each, 0) + distance
    for each, distance in totals.items():
        size = input.shape[each]
        moved = distance % sizes.maximum(size, 1)
        tail, head = prim.slice_axis(input, each, size - moved, moved), prim.slice_axis(input, each, 0, size - moved)
        input = prim.concat([tail, head], each)
    return input


@roll.gradient
def _roll_gradient(op: Operation, grad: Tensor) -> tuple[Tensor, None, None]:
    return roll(grad, -op.inputs[1], op.inputs[2]), None, None


@op("InvertPermutation", types={"x": index_type("T")}, ranks={"x": 1}, differentiable=False)
def invert_permutation(x: Value) -> Value:
    """The vector `y` for which `y[x[i]] == i`."""
    prim.check_indices(x, x.size, "x")
    inverse = prim.scatter("replace", prim.full(x.shape, -1, x.element), [x], prim.iota(x.shape, 0, x.element))
    prim.check(inverse >= 0, "A number is duplicated in the input, which must be a permutation.")
    return inverse
