"""What can be known of a tensor while the graph is built. Both its shape and its value come from its op's lowering."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from minigraph.framework import dtypes
from minigraph.framework.operation import Operation
from minigraph.framework.shapes import TensorShape, unknown_shape
from minigraph.framework.tensor import Tensor
from minigraph.ir import Block, Builder, Type, Value, prim, primitives, sizes
from minigraph.ir.contents import LARGEST
from minigraph.ir.scalars import Array
from minigraph.ops.core.lowering import element_of, read
from minigraph.ops.core.registry import ON_STRINGS, OPS

_NOTHING = np.array(None, object)


def _is_small(tensor: Tensor) -> bool:
    shape = tensor.shape.sizes
    return shape is not None and None not in shape and math.prod(shape) <= LARGEST  # type: ignore[arg-type]


def _can_fold(tensor: Tensor) -> bool:
    definition = (tensor.dtype is dtypes.string and ON_STRINGS.get(tensor.op.type)) or OPS.get(tensor.op.type)
    return definition is not None and definition.is_foldable and _is_small(tensor) and tensor.dtype.is_numpy_compatible


def _lower_alone(op: Operation, builder: Builder, inputs: Sequence[Array | None]) -> list[Value] | None:
    """Lowers one op on stand-ins for its inputs. None if too little is known of them."""
    definition = OPS[op.type]
    specs = [
        spec
        for spec, group in zip(definition.signature.inputs, definition.signature.group(op.inputs, op.attrs))
        for _ in (group if spec.is_list else [group])
    ]
    operands = []
    for spec, tensor, entries in zip(specs, op.inputs, inputs):
        shape = tensor.shape.with_rank(definition.ranks.get(spec.name)).sizes
        if shape is None or spec.takes == "Slot" or not tensor.dtype.is_numpy_compatible:
            return None
        extents = tuple(sizes.symbol(builder.new_symbol()) if size is None else size for size in shape)
        operands.append(Value(Type(element_of(tensor.dtype), extents)))
        if entries is not None and entries is not _NOTHING:
            builder.contents.assume(operands[-1], entries)
    try:
        with builder.active():
            return [read(output) for output in definition.lower(operands, op.attrs)]
    except prim.NotStaticError:
        return None


def is_sure_to_fail(builder: Builder, if_reached: bool = False) -> bool:
    """Whether a check so far is known to fail, so that what was worked out after it means nothing.

    With `if_reached`, those in branches and loops count too.
    """
    nodes = Block((), tuple(builder.nodes), ()).walk() if if_reached else builder.nodes
    with builder.active():
        flags = [prim.known(node.operands[0]) for node in nodes if isinstance(node.primitive, primitives.Check)]
    return any(flag is not None and not flag for flag in flags)


def derived_shapes(op: Operation) -> list[TensorShape]:
    """The default shape rule."""
    # Only integers and flags can decide a shape, and asking for the rest would fold long chains of scalars for nothing.
    inputs = [partial_value(x) if x.dtype.is_integer or x.dtype.is_bool else None for x in op.inputs]
    builder = Builder()
    try:
        outputs = _lower_alone(op, builder, inputs)
        if is_sure_to_fail(builder):
            outputs = _lower_alone(op, Builder(), [None] * len(inputs))
    except prim.StepFailure as failure:
        raise ValueError(failure.message) from None
    if outputs is None:
        return [unknown_shape()] * len(op.outputs)
    return [TensorShape([size if isinstance(size, int) else None for size in output.shape]) for output in outputs]


def _fold(op: Operation) -> list[Array]:
    if op.type == "Const":
        return [op.attrs["value"].astype(object)]
    builder = Builder()
    try:
        outputs = _lower_alone(op, builder, [tensor.static_value_cache for tensor in op.inputs])
    except prim.StepFailure:
        outputs = None
    if outputs is None or is_sure_to_fail(builder):
        return [_NOTHING] * len(op.outputs)
    folded = [builder.contents.of(output) for output in outputs]
    is_symbolic = np.frompyfunc(lambda entry: isinstance(entry, sizes.Polynomial), 1, 1)
    return [_NOTHING if entries is None else np.where(is_symbolic(entries), _NOTHING, entries) for entries in folded]


def partial_value(tensor: Tensor) -> Array | None:
    """A small tensor's elements as an object array, with None for each one that only running can tell."""
    if not _is_small(tensor):
        return None
    pending = [tensor]
    while pending:
        top = pending[-1]
        if top.static_value_cache is not None or not _can_fold(top):
            pending.pop()
        elif missing := [x for x in top.op.inputs if x.static_value_cache is None and _can_fold(x)]:
            pending += missing
        else:
            for output, entries in zip(top.op.outputs, _fold(top.op)):
                output.static_value_cache = entries
    known = _NOTHING if tensor.static_value_cache is None else tensor.static_value_cache
    return np.broadcast_to(known, tensor.shape.as_list())


def constant_value(tensor: Tensor) -> Array | None:
    """The tensor's value, if the graph alone decides it."""
    if tensor.op.type == "Const":
        value: Array = tensor.op.attrs["value"]
        return value
    entries = partial_value(tensor)
    if entries is None or any(entry is None for entry in entries.flat):
        return None
    return entries.astype(tensor.dtype.base_dtype.numpy_dtype)


def constant_shape(tensor: Tensor) -> TensorShape:
    """What is known of the shape that an integer vector spells. A size of -1 is unknown."""
    entries = partial_value(tensor)
    if entries is None:
        return unknown_shape()
    return TensorShape([None if entry is None or entry == -1 else entry for entry in entries.flat])
