"""The same elements under another shape or order of axes."""

from __future__ import annotations

import math
import numbers
from typing import Any

from minigraph.framework.conversion import convert
from minigraph.framework.operation import Operation
from minigraph.framework.scopes import name_scope
from minigraph.framework.shapes import TensorShape, unknown_shape
from minigraph.framework.tensor import Tensor
from minigraph.ir import Element, Size, Value, prim, sizes
from minigraph.ops import arrays, maths
from minigraph.ops.arrays.common import checked_axis, constant_int, derived_or, exact_quotient, leading_size
from minigraph.ops.core import constant_shape, constant_value, index_type, op, partial_value
from minigraph.ops.core.arguments import either

_TWO_WILDCARDS = "Only one input size may be -1"
_NOT_A_MULTIPLE = "Input to reshape is a tensor with {} values, but the requested shape requires a multiple of {}"


def _reshape_shape(op: Operation) -> TensorShape:
    tensor, shape = op.inputs
    shape.shape.with_rank_at_most(1)
    entries = partial_value(shape)
    if entries is None:
        return unknown_shape()
    wanted = list(entries.flat)
    if any(size is not None and size < -1 for size in wanted):
        raise ValueError(f"A size must be at least -1, but the requested shape is {wanted}")
    count = tensor.shape.num_elements()
    known = [size for size in wanted if size not in (None, -1)]
    rest, missing = math.prod(known), len(wanted) - len(known)
    if count is not None and missing == 0 and rest != count:
        raise ValueError(f"Cannot reshape a tensor with {count} elements to shape {wanted} ({rest} elements)")
    inferred = None
    if count is not None and missing == 1 and rest:
        inferred, left_over = divmod(count, rest)
        if left_over:
            raise ValueError(f"Dimension size must be evenly divisible by {rest} but is {count}")
    return TensorShape([inferred if size in (None, -1) else size for size in wanted])


def _requested_sizes(tensor: Value, shape: Value) -> list[Size]:
    """The sizes in `shape`. Each is either the integer -1, or required not to be negative."""
    builder = prim.current()
    entries = builder.contents.of(shape)
    if entries is not None and None not in entries.flat:
        is_wild = [builder.decide_equal(size, -1) for size in entries.flat]
        if None not in is_wild:
            for position, size in enumerate(entries.flat):
                prim.require_nonnegative(size + 1, "Size {} must be non-negative, not {}", position, size)
            return [-1 if wild else size for wild, size in zip(is_wild, entries.flat)]
    # Only the run can tell which size is -1, if any, so the run works it out.
    shape = prim.convert(prim.flatten(shape), Element.I64)
    wild = prim.eq(shape, -1)
    prim.check(prim.reduce("add", prim.convert(wild, Element.I64), [0]) <= 1, _TWO_WILDCARDS)
    rest = prim.reduce("mul", prim.select(wild, 1, shape), [0])
    return prim.shape_of(prim.select(wild, prim.as_value(tensor.size, Element.I64) / rest, shape))


@op("Reshape", types={"shape": index_type("Tshape")}, shape=_reshape_shape)
def reshape(tensor: Value, shape: Value) -> Value:
    """The same elements in row-major order, in another shape. One size may be -1, for whatever is left."""
    if shape.rank > 1:
        prim.fail("The shape must be a vector, but has shape {}", shape.shape)
    wanted = _requested_sizes(tensor, shape)
    if wanted.count(-1) > 1:
        prim.fail(_TWO_WILDCARDS)
    if -1 in wanted:
        # An empty axis on both sides says nothing about the missing size, so the other axes decide.
        ignored = (-1, 0) if 0 in wanted else (-1,)
        have, rest = (sizes.product(size for size in side if size not in ignored) for side in (tensor.shape, wanted))
        wanted[wanted.index(-1)] = exact_quotient(have, rest, _NOT_A_MULTIPLE)
    return prim.reshape(tensor, wanted)


def _expand_dims_shape(op: Operation) -> TensorShape:
    shape, axis = op.inputs[0].shape.sizes, constant_int(op.inputs[1])
    if shape is None or axis is None:
        return unknown_shape(None if shape is None else len(shape) + 1)
    axis = checked_axis(axis, len(shape) + 1)
    return TensorShape((*shape[:axis], 1, *shape[axis:]))


@op("ExpandDims", types={"dim": index_type("Tdim")}, shape=_expand_dims_shape)
def _expand_dims(input: Value, dim: Value) -> Value:
    return prim.expand_dims(input, prim.axis_index(prim.static_int(dim, "the axis"), input.rank + 1))


def expand_dims(input: Any, axis: Any = None, name: str | None = None, dim: Any = None) -> Tensor:
    """Adds an axis of size 1, which is `axis` of the result."""
    axis = either("axis", axis, "dim", dim)
    if axis is None:
        raise ValueError("Must specify an axis argument to tf.expand_dims()")
    return _expand_dims(input, axis, name)


def _squeeze_shape(op: Operation) -> TensorShape:
    shape = op.inputs[0].shape.sizes
    if shape is None or (None in shape and not op.attrs["squeeze_dims"]):
        return unknown_shape()
    axes = {checked_axis(axis, len(shape)) for axis in op.attrs["squeeze_dims"]}
    for axis in axes:
        if shape[axis] not in (None, 1):
            raise ValueError(f"Can not squeeze dim[{axis}], expected a dimension of 1, got {shape[axis]}")
    return TensorShape([size for axis, size in enumerate(shape) if (axis not in axes if axes else size != 1)])


def _is_plain_arithmetic(value: Value) -> bool:
    """Whether a value is computed from integer scalars and short vectors alone, as a fed batch size is."""
    seen, pending = {value}, [value]
    while pending:
        top = pending.pop()
        if not (top.element.is_integer and top.rank <= 1 and top.type.is_static):
            return False
        pending += set(top.operands) - seen
        seen.update(top.operands)
    return True


def _is_squeezed(size: Size, axis: int) -> bool:
    """Whether a squeeze that names no axes drops this one."""
    builder = prim.current()
    is_one = builder.decide_equal(size, 1)
    if is_one is not None:
        return is_one
    names = sizes.symbols_in([size])
    for key, symbol in reversed(builder.defined_sizes.items()):
        match key if sizes.symbol_name(symbol) in names else None:
            case (Value() as source, _, _) if _is_plain_arithmetic(source):
                raise prim.NotStaticError(source, "the axes to squeeze, which `axis` does not name,")
            case (prim.abbreviated, sizes.Polynomial() as formula):
                names += sizes.symbols_in([formula])
    # A rank cannot depend on data, and programs that write `squeeze(where(mask))` expect the count to stay.
    message = "The size of axis {} depends on data and is now 1, which would change the rank. Name the axes to squeeze."
    prim.require_nonnegative(sizes.maximum(size - 2, -size), message, axis, error="UnimplementedError")
    return False


@op("Squeeze", shape=_squeeze_shape)
def _squeeze(input: Value, *, squeeze_dims: tuple[int, ...] = ()) -> Value:
    axes = {prim.axis_index(axis, input.rank) for axis in squeeze_dims}
    for axis, size in enumerate(input.shape):
        if axis in axes:
            prim.require_equal(size, 1, "Can not squeeze dim[{}], expected a dimension of 1, got {}", axis, size)
        elif not squeeze_dims and _is_squeezed(size, axis):
            axes.add(axis)
    return prim.reshape(input, [size for axis, size in enumerate(input.shape) if axis not in axes])


def squeeze(input: Any, axis: Any = None, name: str | None = None, squeeze_dims: Any = None) -> Tensor:
    """Drops the given axes, which must have size 1, or else every axis of size 1."""
    axis = either("axis", axis, "squeeze_dims", squeeze_dims)
    return _squeeze(input, [axis] if isinstance(axis, numbers.Integral) else axis, name)


@reshape.gradient
@_expand_dims.gradient
@_squeeze.gradient
def _reshape_gradient(op: Operation, grad: Tensor) -> list[Tensor | None]:
    return [reshape(grad, arrays.shape(op.inputs[0])), *(None for _ in op.inputs[1:])]


def as_matrix(x: Any) -> Tensor:
    """Merges all axes but the last. Unlike a reshape with -1, it works where that one is empty."""
    shape = arrays.shape(x)
    return reshape(x, arrays.stack([maths.reduce_prod(shape[:-1]), shape[-1]]))


def _transpose_shape(op: Operation) -> TensorShape:
    perm = constant_value(op.inputs[1])
    shape = op.inputs[0].shape.with_rank(leading_size(op.inputs[1]))
    if perm is None or shape.sizes is None:
        return unknown_shape(shape.rank)
    return TensorShape([shape.sizes[checked_axis(axis, len(shape.sizes))] for axis in perm.tolist()])


@op("Transpose", types={"perm": index_type("Tperm")}, ranks={"perm": 1}, shape=_transpose_shape)
def _transpose(x: Value, perm: Value) -> Value:
    given = prim.static_ints(perm, "the permutation")
    axes = [prim.axis_index(axis, x.rank) for axis in given]
    if sorted(axes) != list(range(x.rank)):
        missing = [f": {axis} is missing" for axis in range(x.rank) if axis not in axes]
        prim.fail("{} is not a permutation of the axes of shape {}{}", given, x.shape, "".join(missing[:1]))
    return prim.transpose(x, axes)


@_transpose.gradient
def _transpose_gradient(op: Operation, grad: Tensor) -> tuple[Tensor, None]:
    perm = op.inputs[1]
    known = constant_value(perm)
    if known is None:
        return transpose(grad, arrays.invert_permutation(perm % arrays.size(perm, out_type=perm.dtype))), None
    return transpose(grad, (known % max(len(known), 1)).argsort()), None


def transpose(a: Any, perm: Any = None, name: str | None = "transpose", conjugate: bool = False) -> Tensor:
    """Axis `i` of the result is axis `perm[i]` of `a`. By default the axes are reversed."""
    with name_scope(name, "transpose", [a]) as scope:
        a = convert(a, name="a")
        if conjugate and a.dtype.is_complex:
            a = maths.conj(a)
        if perm is None:
            rank = a.shape.rank
            perm = maths.range(arrays.rank(a) - 1, -1, -1) if rank is None else list(reversed(range(rank)))
        return _transpose(a, perm, scope)


def swap_with_last(x: Tensor, axis: int) -> Tensor:
    """Exchanges one axis with the last."""
    if x.shape.rank is None:
        rank = arrays.rank(x)
        pair = arrays.stack([axis + rank if axis < 0 else axis, rank - 1])
        return transpose(x, arrays.tensor_scatter_nd_update(maths.range(rank), pair[:, None], pair[::-1]))
    perm = list(range(x.shape.rank))
    perm[axis], perm[-1] = perm[-1], perm[axis]
    return transpose(x, perm)


def matrix_transpose(a: Any, name: str | None = "matrix_transpose", conjugate: bool = False) -> Tensor:
    """Exchanges the last two axes."""
    with name_scope(name, "matrix_transpose", [a]):
        a = convert(a, name="a")
        if a.shape.rank in (0, 1):
            raise ValueError(f"Argument 'a' should be a (batch) matrix, with rank >= 2.  Found: {a.shape}")
        if conjugate and a.dtype.is_complex:
            a = maths.conj(a)
        return swap_with_last(a, -2)


@op(
    "BroadcastTo",
    types={"shape": index_type("Tidx")},
    ranks={"shape": 1},
    shape=derived_or(lambda op: constant_shape(op.inputs[1])),
)
def broadcast_to(input: Value, shape: Value) -> Value:
    """Repeats a tensor along new leading axes, and along its axes of size 1, to fill `shape`."""
    return prim.broadcast_to(input, prim.shape_of(shape))


@broadcast_to.gradient
def _broadcast_to_gradient(op: Operation, grad: Tensor) -> tuple[Tensor, None]:
    return sum_to_input(op, 0, grad), None


def sum_to_input(op: Operation, position: int, grad: Tensor) -> Tensor:
    """Sums a gradient in the shape of the op's output back to the shape of an input that was broadcast."""
    summed: Tensor = maths.unbroadcast(op.inputs[position], op.outputs[0], grad, None)[0]
    return summed
