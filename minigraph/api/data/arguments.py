"""Turns the arguments of `Dataset`'s methods into the inputs of ops."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from minigraph.api.data import structure
from minigraph.framework import Tensor, TensorShape, TensorSpec, constant, dtypes, get_seed, name_scope
from minigraph.framework.arrays import to_array
from minigraph.framework.conversion import convert
from minigraph.ir.scalars import Array
from minigraph.ops import arrays, maths
from minigraph.ops.core import constant_shape, constant_value


def int64(value: Any, name: str, default: int | None = None) -> Tensor:
    return convert(default if value is None else value, dtypes.int64, name)


def seeds(seed: Any) -> tuple[Tensor, Tensor]:
    """The two seeds of a dataset. Two zeros mean none, so given seeds must not both be zero."""
    is_computed = isinstance(seed, Tensor)
    first, second = get_seed(1 if is_computed else seed)
    first_tensor = constant(first or 0, dtypes.int64, name="seed")
    if second is None:
        return first_tensor, constant(0, dtypes.int64, name="seed2")
    with name_scope("seed2") as scope:
        given = convert(seed, dtypes.int64) % (2**31 - 1) if is_computed else convert(second, dtypes.int64)
        both_zero = maths.logical_and(maths.equal(first_tensor, 0), maths.equal(given, 0))
        return first_tensor, arrays.where(both_zero, constant(2**31 - 1, dtypes.int64), given, scope)


def batch_axis(size: Tensor, drop_remainder: Tensor) -> TensorShape:
    """What is known of the first axis of a batch."""
    known = constant_value(size) if constant_value(drop_remainder) else None
    return TensorShape([None if known is None or known.ndim or known < 0 else int(known)])


def padded_shape(given: Any, spec: TensorSpec) -> tuple[Tensor, TensorShape]:
    """A shape with -1 for each size that is as large as it needs to be: as a tensor, and as far as it is known."""
    if isinstance(given, list | tuple) and any(isinstance(size, Tensor) for size in given):
        given = convert([-1 if size is None else size for size in given], dtypes.int64)
    if isinstance(given, Tensor):
        if given.shape.rank not in (None, 1):
            raise ValueError(f"Padded shape {given} must be a 1-D tensor of tf.int64 values.")
        tensor = convert(given, dtypes.int64)
    else:
        sizes = [None if size == -1 else size for size in given] if isinstance(given, list | tuple) else given
        tensor = constant(np.array([-1 if x is None else x for x in TensorShape(sizes).as_list()], np.int64))
    shape = constant_shape(tensor)
    if shape.sizes is not None and spec.shape.sizes is not None:
        pairs = zip(shape.sizes, spec.shape.sizes)
        if shape.rank != spec.shape.rank or any(a is not None and b is not None and a < b for a, b in pairs):
            raise ValueError(f"The padded shape {shape} is not compatible with the component's shape {spec.shape}.")
    return tensor, shape


def padding_value(given: Any, spec: TensorSpec) -> Tensor:
    if given is None:
        given = b"" if spec.dtype is dtypes.string else np.zeros((), spec.dtype.numpy_dtype)
    value = convert(given, name="padding_value")
    if not value.shape.is_compatible_with(()):
        raise ValueError(f"Padding value should be a scalar, but is not: {value}")
    if value.dtype.base_dtype is not spec.dtype:
        raise TypeError(f"Padding value tensor ({value}) does not match output type: {spec.dtype}")
    return value


def generated_element(element_spec: Any) -> Callable[[Any], list[Array]]:
    """A function that checks what a generator yields, and copies it, since the generator may change it later."""
    specs = structure.flatten(element_spec)

    def component(value: Any, spec: TensorSpec) -> Array:
        try:
            is_text = spec.dtype is dtypes.string
            array = to_array(value, spec.dtype) if is_text else np.array(value, spec.dtype.numpy_dtype, order="C")
        except (TypeError, ValueError, OverflowError):
            raise TypeError(
                "`generator` yielded an element that could not be converted to the expected type. "
                f"The expected type was {spec.dtype.name}, but the yielded element was {value}."
            ) from None
        if array.shape != spec.shape.sizes and not spec.shape.is_compatible_with(array.shape):
            raise ValueError(
                f"`generator` yielded an element of shape {array.shape} where an element of shape {spec.shape} "
                "was expected."
            )
        return array

    def element(value: Any) -> list[Array]:
        try:
            parts = structure.flatten_up_to(element_spec, value)
        except (TypeError, ValueError):
            raise TypeError(
                "`generator` yielded an element that did not match the expected structure. "
                f"The expected structure was {element_spec}, but the yielded element was {value}."
            ) from None
        return [*map(component, parts, specs)]

    return element
