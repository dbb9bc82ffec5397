"""The ops that every graph has: constants, placeholders, identities and groups."""

from __future__ import annotations

import itertools
from typing import Any

from minigraph.framework import nest
from minigraph.framework.dtypes import DType, message_name
from minigraph.framework.indexed_slices import IndexedSlices
from minigraph.framework.modes import executing_eagerly_outside_functions
from minigraph.framework.operation import Operation
from minigraph.framework.scopes import control_dependencies, device, name_scope
from minigraph.framework.shapes import TensorShape, bracketed, unknown_shape
from minigraph.framework.sparse_tensor import SparseTensor
from minigraph.framework.tensor import Tensor, is_tensor
from minigraph.ir import Element, Port, Type, Value, prim
from minigraph.ir.contents import LARGEST
from minigraph.ir.scalars import Array
from minigraph.ops.core import Lowered, TypeAttr, TypeList, constant_value, lowering, op, partial_value, unchanged
from minigraph.ops.core.gradient_registry import accepts_slices

__all__ = [
    "get_static_value",
    "group",
    "guarantee_const",
    "identity",
    "identity_n",
    "no_op",
    "placeholder",
    "placeholder_with_default",
    "stop_gradient",
]

_ANY_SHAPE = unknown_shape()


def is_bound_late(value: Array) -> bool:
    """Whether a constant is passed to the step, and so is neither hashed, folded nor stored with its code."""
    return value.size > LARGEST and any(value.strides)


@op("Const", out="dtype", shape=lambda op: TensorShape(op.attrs["value"].shape), differentiable=False)
def const(*, value: Array, dtype: DType) -> Value:
    if is_bound_late(value):
        return lowering().parameter(Port("constant", lowering().op_name), Type(Element.of(value.dtype), value.shape))
    return prim.constant(value)


@op("Placeholder", out="dtype", shape=lambda op: op.attrs["shape"], differentiable=False, foldable=False)
def placeholder(*, dtype: DType, shape: TensorShape = _ANY_SHAPE) -> Value:
    """A tensor that must be fed to any step that needs it."""
    described = f"dtype {message_name(dtype)}" + (f" and shape {bracketed(shape)}" if shape.rank else "")
    prim.fail("You must feed a value for placeholder tensor '{}' with {}", lowering().op_name, described)


def _default_shape(op: Operation) -> TensorShape:
    shape: TensorShape = op.attrs["shape"]
    op.inputs[0].shape.assert_is_compatible_with(shape)
    return shape


@op("PlaceholderWithDefault", types={"input": TypeAttr("dtype")}, out="dtype", shape=_default_shape, foldable=False)
def placeholder_with_default(input: Value, *, shape: TensorShape) -> Value:
    """A tensor of this shape that is `input` unless it is fed."""
    return input


@op("Identity", shape=unchanged)
def _identity(input: Lowered) -> Lowered:
    # A reference passes through unread: the identity of a ref variable is an alias.
    return input


@_identity.gradient
@placeholder_with_default.gradient
@accepts_slices
def _identity_gradient(op: Operation, grad: Tensor) -> Tensor:
    return grad


def identity(input: Any, name: str | None = None) -> Tensor:
    """The same value as a new tensor, which takes on the current device and control dependencies."""
    if isinstance(input, SparseTensor):
        return SparseTensor(*map(_identity, input._parts()))  # type: ignore[return-value]
    return _identity(input, name)


@op(
    "IdentityN",
    types={"input": TypeList("T")},
    out=lambda attrs: attrs["T"],
    shape=lambda op: [x.shape for x in op.inputs],
)
def identity_n(input: list[Lowered]) -> list[Lowered]:
    """The same values as new tensors, of one op."""
    return input


@identity_n.gradient
@accepts_slices
def _identity_n_gradient(op: Operation, *grads: Tensor) -> tuple[Tensor, ...]:
    return grads


@op("StopGradient", shape=unchanged, differentiable=False)
def stop_gradient(input: Value) -> Value:
    """The same value, through which no gradient flows."""
    return input


@op("PreventGradient", shape=unchanged)
def _prevent_gradient(input: Value, *, message: str = "") -> Value:
    return input


@_prevent_gradient.gradient
def _prevented_gradient(op: Operation, grad: Tensor) -> Tensor:
    raise LookupError(f"Gradient explicitly disabled. Reason: {op.attrs['message']}\n  in {op.describe()}")


@op("Snapshot", shape=unchanged)
def _snapshot(input: Value) -> Value:
    return input


_snapshot.gradient(_identity_gradient)


@op("NoOp", out=None, differentiable=False)
def no_op() -> None:
    """An op that does nothing but wait for its control inputs."""


def group(*inputs: Any, name: str | None = None) -> Operation:
    """An op that finishes when all the ops, tensors and variables in `inputs` have."""
    # What ran eagerly is done, and left None or a value.
    is_eager = executing_eagerly_outside_functions()
    members = [x for x in nest.flatten(inputs) if not (is_eager and (x is None or getattr(x, "is_eager", False)))]
    for member in members:
        if not (is_tensor(member) or isinstance(member, Operation)):
            raise TypeError(f"Expected tf.group() to get ops or tensors, not {member!r}.")
    members = [member.values if isinstance(member, IndexedSlices | SparseTensor) else member for member in members]
    with name_scope(name, "group_deps", members) as scope:
        by_device = itertools.groupby(sorted(members, key=lambda member: member.device), lambda member: member.device)
        groups = [(where, list(placed)) for where, placed in by_device]
        if len(groups) == 1:
            return _wait_for(*groups[0], scope)
        return _wait_for("", [_wait_for(where, placed, None) for where, placed in groups], scope)


def _wait_for(where: str, members: list[Any], name: str | None) -> Operation:
    with device(where), control_dependencies(members):
        return no_op(name)


def get_static_value(tensor: Any, partial: bool = False) -> Any:
    """The value of a tensor if the graph alone decides it, and otherwise None. The tensor can then not be fed.

    With `partial`, an array in which each element that is not known is None.
    """
    if not is_tensor(tensor):
        return tensor
    if not isinstance(tensor, Tensor):
        return None
    value = constant_value(tensor)
    if value is None and partial:
        value = partial_value(tensor)
        value = None if value is None or all(entry is None for entry in value.flat) else value
    if value is None:
        return None
    if not tensor.is_eager:
        tensor.graph.prevent_feeding(tensor)
    return value.copy()


def guarantee_const(input: Any, name: str | None = None) -> Tensor:
    """`input`. The promise that it never changes is a hint without effect."""
    return identity(input, name=name or "GuaranteeConst")
