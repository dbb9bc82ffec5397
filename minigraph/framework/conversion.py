"""Constants, and the conversion of any value to a tensor."""

from __future__ import annotations

import bisect
import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from minigraph.framework import dtypes, hooks
from minigraph.framework.arrays import to_array
from minigraph.framework.defaults import get_default_graph
from minigraph.framework.dtypes import DType, as_dtype
from minigraph.framework.eager import EagerTensor
from minigraph.framework.indexed_slices import IndexedSlices
from minigraph.framework.operation import Operation
from minigraph.framework.shapes import Dimension, TensorShape
from minigraph.framework.tensor import Tensor

ConversionFunction = Callable[..., Any]

_LARGE = 1e38
"""Smaller floats convert to float32 without any question of overflow."""
_ALWAYS_CONSTANT = (int, float, np.generic, np.ndarray)


def constant(
    value: Any, dtype: Any = None, shape: Any = None, name: str | None = "Const", verify_shape: bool = False
) -> Tensor:
    """Makes a tensor that holds a copy of `value`.

    With `shape`, the values are laid out in it and the last one repeats to fill it, unless `verify_shape` demands
    that they have that shape already.
    """
    if shape is None and get_default_graph().executes_eagerly and (quick := _plain_dtype(value, dtype)) is not None:
        return EagerTensor(np.array(value, quick.numpy_dtype), quick)
    array = to_array(value, None if dtype is None else as_dtype(dtype))
    if shape is not None:
        array = _fill(array, shape, verify_shape)
    array.flags.writeable = False
    dtype = as_dtype(array.dtype)
    if get_default_graph().executes_eagerly:
        return EagerTensor(array, dtype)
    return hooks.dispatch("Const", (), (dtype,), {"value": array, "dtype": dtype}, name, _constant_shape).outputs[0]


def _plain_dtype(value: Any, wanted: Any) -> DType | None:
    """The type of a number or a shape that NumPy converts as the general rules do, in a fraction of their time."""
    kind = value.__class__
    if kind is float:
        return dtypes.float32 if (wanted is None or wanted is dtypes.float32) and abs(value) < _LARGE else None
    items = (value,) if kind is int else value if (kind is list or kind is tuple) and 0 < len(value) < 9 else (None,)
    for item in items:
        if item.__class__ is not int or abs(item) >> 31:
            return None
    return dtypes.int32 if wanted is None or wanted is dtypes.int32 else wanted if wanted is dtypes.float32 else None


def _constant_shape(op: Operation) -> tuple[TensorShape]:
    return (TensorShape(op.attrs["value"].shape),)


def _fill(array: NDArray[Any], shape: Any, verify_shape: bool) -> NDArray[Any]:
    sizes = tuple(int(size) for size in shape)
    if any(size < 0 for size in sizes):
        raise ValueError(f"The shape of a constant cannot have a negative size: {sizes}.")
    if verify_shape and array.shape != sizes:
        raise TypeError(f"Expected Tensor's shape: {sizes}, got {array.shape}.")
    count = math.prod(sizes)
    if array.size == count:
        return array.reshape(sizes)
    if array.size == 0:
        array = np.array(b"" if array.dtype == object else 0, dtype=array.dtype)
    if array.size == 1:
        return np.broadcast_to(array.reshape(()), sizes)
    if count == 0:
        return np.empty(sizes, array.dtype)
    if array.size > count:
        raise ValueError(f"Too many elements provided. Needed at most {count}, but received {array.size}")
    return np.pad(array.ravel(), (0, count - array.size), mode="edge").reshape(sizes)


class _Registration(NamedTuple):
    priority: int
    base_type: type | tuple[type, ...]
    function: ConversionFunction


_registrations: list[_Registration] = []


def register_tensor_conversion_function(
    base_type: type | tuple[type, ...], conversion_func: ConversionFunction, priority: int = 100
) -> None:
    """Teaches `convert_to_tensor` a type.

    `conversion_func(value, dtype=None, name=None, as_ref=False)` returns a tensor, or `NotImplemented` to pass the
    value on. Lower priorities go first, and equal ones in the order of registration.
    """
    types = base_type if isinstance(base_type, tuple) else (base_type,)
    if not all(isinstance(each, type) for each in types):
        raise TypeError("base_type must be a type or a tuple of types.")
    if any(issubclass(each, _ALWAYS_CONSTANT) for each in types):
        raise TypeError("Cannot register conversions for Python numeric types and NumPy scalars and arrays.")
    if not callable(conversion_func):
        raise TypeError("conversion_func must be callable.")
    bisect.insort(_registrations, _Registration(priority, base_type, conversion_func), key=lambda each: each.priority)
    _functions_for.cache_clear()


@functools.lru_cache(maxsize=256)
def _functions_for(value_type: type) -> list[ConversionFunction]:
    if issubclass(value_type, _ALWAYS_CONSTANT):
        return []
    return [each.function for each in _registrations if issubclass(value_type, each.base_type)]


def convert(
    value: Any, dtype: Any = None, name: str | None = None, preferred_dtype: Any = None, as_ref: bool = False
) -> Tensor:
    """Does the work of `convert_to_tensor`. With `as_ref`, a variable gives its reference, not its value."""
    if dtype is not None:
        dtype = as_dtype(dtype)
    if isinstance(value, Tensor):
        _check_dtype(value, dtype)
        graph = get_default_graph()
        return graph.capture(value) if value.is_eager or graph.captures_graphs else value
    if dtype is None and preferred_dtype is not None:
        preferred_dtype = as_dtype(preferred_dtype)
        try:
            return _convert_by_type(value, preferred_dtype, name, as_ref)
        except (TypeError, ValueError):
            pass
    return _convert_by_type(value, dtype, name, as_ref)


def _convert_by_type(value: Any, dtype: DType | None, name: str | None, as_ref: bool) -> Tensor:
    value_type: type = type(value)
    for function in _functions_for(value_type):
        tensor = function(value, dtype=dtype, name=name, as_ref=as_ref)
        if tensor is NotImplemented:
            continue
        if not isinstance(tensor, Tensor):
            raise RuntimeError(f"Conversion function {function!r} for {value_type} returned non-Tensor: {tensor!r}")
        if dtype is not None and dtype.base_dtype is not tensor.dtype.base_dtype:
            raise RuntimeError(
                f"Conversion function {function!r} for {value_type} returned incompatible dtype: "
                f"requested = {dtype.name}, actual = {tensor.dtype.name}"
            )
        return tensor
    if isinstance(value, Operation):
        raise TypeError(f"Can't convert Operation '{value.name}' to Tensor: use one of its outputs.")
    return constant(value, dtype, name=name)


def _check_dtype(value: Tensor | IndexedSlices, dtype: DType | None) -> None:
    if dtype is not None and not dtype.is_compatible_with(value.dtype):
        raise ValueError(
            f"Tensor conversion requested dtype {dtype.name} for Tensor with dtype {value.dtype.name}: {value}"
        )


def convert_to_tensor(
    value: Any, dtype: Any = None, name: str | None = None, preferred_dtype: Any = None, dtype_hint: Any = None
) -> Tensor:
    """Returns `value` as a tensor of type `dtype`.

    Without `dtype`, `preferred_dtype` (or its other name, `dtype_hint`) is used if the value converts to it.
    """
    if dtype_hint is not None and preferred_dtype is not None:
        raise ValueError("Cannot specify both 'preferred_dtype' and 'dtype_hint'")
    return convert(value, dtype, name, preferred_dtype if dtype_hint is None else dtype_hint)


def convert_to_tensor_or_indexed_slices(
    value: Any, dtype: Any = None, name: str | None = None
) -> Tensor | IndexedSlices:
    """Returns `IndexedSlices` as they are, and anything else as a tensor."""
    if isinstance(value, IndexedSlices):
        _check_dtype(value, None if dtype is None else as_dtype(dtype))
        return value
    return convert(value, dtype, name)


def _convert_sizes(
    value: TensorShape | Dimension, dtype: DType | None = None, name: str | None = None, as_ref: bool = False
) -> Tensor:
    shape = TensorShape(value)
    if not shape.is_fully_defined():
        what = "a partially known TensorShape" if isinstance(value, TensorShape) else "an unknown Dimension"
        raise ValueError(f"Cannot convert {what} to a Tensor: {value}")
    sizes = shape.as_list()
    needs_int64 = any(size >= 2**31 for size in sizes)
    if dtype is None:
        dtype = dtypes.int64 if needs_int64 else dtypes.int32
    if dtype is not dtypes.int32 and dtype is not dtypes.int64:
        raise TypeError(f"Cannot convert a {type(value).__name__} to dtype {dtype.name}.")
    if needs_int64 and dtype is dtypes.int32:
        raise ValueError(f"Cannot convert {value!r} to dtype int32: a size is too large.")
    return constant(sizes if isinstance(value, TensorShape) else sizes[0], dtype, name=name or "shape_as_tensor")


register_tensor_conversion_function((TensorShape, Dimension), _convert_sizes)
