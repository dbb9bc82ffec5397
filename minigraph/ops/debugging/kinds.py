"""Assertions on types, which are all decided while the graph is built."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from minigraph.framework import DType, Operation, Tensor, as_dtype, convert_to_tensor, dtypes, name_scope
from minigraph.ops.basic import no_op


def assert_integer(x: Any, message: str | None = None, name: str | None = None) -> Operation:
    """Raises `TypeError` unless `x` has an integer type. Returns an op that does nothing."""
    with name_scope(name, "assert_integer", [x]):
        x = convert_to_tensor(x, name="x")
        if not x.dtype.is_integer:
            raise TypeError(f'{message or ""}  Expected "x" to be integer type.  Found: {x.name} of dtype {x.dtype}')
        return no_op("statically_determined_was_integer")


def assert_type(tensor: Any, tf_type: Any, message: str | None = None, name: str | None = None) -> Operation:
    """Raises `TypeError` unless `tensor` has this type. Returns an op that does nothing."""
    with name_scope(name, "assert_type", [tensor]):
        tensor = convert_to_tensor(tensor, name="tensor")
        if tensor.dtype != tf_type:
            raise TypeError(f"{message or ''}  {tensor.name} must be of type {as_dtype(tf_type)}")
        return no_op("statically_determined_correct_type")


def assert_same_float_dtype(tensors: Iterable[Any] | None = None, dtype: Any = None) -> DType:
    """The floating type that `dtype` and all tensors other than None share, by default float32, or `ValueError`."""
    shared, source = None if dtype is None else as_dtype(dtype), ""
    for tensor in tensors or ():
        if tensor is None:
            continue
        label, found = getattr(tensor, "name", tensor), as_dtype(tensor.dtype).base_dtype
        if shared is None:
            shared, source = found, f" as {label}"
        elif found != shared:
            raise ValueError(f"{label}, type={found}, must be of the same type ({shared}){source}.")
    if shared is not None and not shared.is_floating:
        raise ValueError(f"Expected floating point type, got {shared}.")
    return dtypes.float32 if shared is None else shared


def assert_proper_iterable(values: Any) -> None:
    """Raises `TypeError` unless `values` is an iterable other than a tensor, an array or a string."""
    if isinstance(values, Tensor | np.ndarray | str | bytes):
        raise TypeError(f'Expected argument "values" to be a "proper" iterable.  Found: {type(values)}')
    if not isinstance(values, Iterable):
        raise TypeError(f'Expected argument "values" to be iterable.  Found: {type(values)}')


def is_numeric_tensor(tensor: Any) -> bool:
    """Whether the argument is a `Tensor` of numbers."""
    return isinstance(tensor, Tensor) and (
        tensor.dtype.is_floating or tensor.dtype.is_integer or tensor.dtype.is_complex
    )
