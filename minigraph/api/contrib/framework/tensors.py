"""Checks of the shapes of tensors, and their total."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from minigraph.framework import (
    Tensor,
    TensorShape,
    control_dependencies,
    convert_to_tensor,
    is_tensor,
)
from minigraph.ops import arrays, maths
from minigraph.ops.basic import identity
from minigraph.ops.debugging import Assert
from minigraph.ops.debugging.alignment import match_ranks


def reduce_sum_n(tensors: Sequence[Any], name: str | None = None) -> Tensor:
    """The sum of all the elements of all the tensors."""
    return maths.add_n([maths.reduce_sum(each) for each in tensors], name=name or "reduce_sum_n")


def remove_squeezable_dimensions(predictions: Any, labels: Any, name: str | None = None) -> tuple[Tensor, Tensor]:
    """Drops a last axis of size 1 from whichever has one axis more."""
    labels, predictions = match_ranks(labels, predictions)
    return predictions, labels


def assert_scalar_int(tensor: Any, name: str | None = None) -> Tensor:
    """The tensor, which must be an integer scalar."""
    tensor = convert_to_tensor(tensor, name=name)
    if not tensor.dtype.is_integer or tensor.shape.rank != 0:
        raise ValueError(f"Expected an integer scalar, but {tensor.name} is {tensor.dtype.name}{tensor.shape}.")
    return convert_to_tensor(tensor)


def with_shape(expected_shape: Any, tensor: Any) -> Any:
    """The tensor, checked to have this shape: now if the graph knows both, and otherwise in each step."""
    if not is_tensor(expected_shape):
        tensor.shape.assert_is_compatible_with(expected_shape := TensorShape(expected_shape).as_list())
        if tensor.shape.is_fully_defined():
            return tensor
    expected, found = convert_to_tensor(expected_shape, preferred_dtype="int32"), arrays.shape(tensor)
    message = [f"Wrong shape for {tensor.name} [expected] [actual].", expected, found]
    with control_dependencies([Assert(maths.equal(arrays.size(expected), arrays.size(found)), message)]):
        with control_dependencies([Assert(maths.reduce_all(maths.equal(expected, found)), message)]):
            checked = identity(tensor)
    checked.set_shape(None if is_tensor(expected_shape) else expected_shape)
    return checked


def with_same_shape(expected_tensor: Any, tensor: Any) -> Any:
    """The tensor, checked to have the other's shape."""
    shape = expected_tensor.shape
    return with_shape(shape if shape.is_fully_defined() else arrays.shape(expected_tensor), tensor)
