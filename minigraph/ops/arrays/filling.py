"""Tensors that repeat one value."""

from __future__ import annotations

import math
from typing import Any

from minigraph.framework import dtypes
from minigraph.framework.arrays import to_array
from minigraph.framework.conversion import constant, convert
from minigraph.framework.dtypes import DType, as_dtype
from minigraph.framework.operation import Operation
from minigraph.framework.scopes import name_scope
from minigraph.framework.shapes import TensorShape
from minigraph.framework.tensor import Tensor
from minigraph.ir import Value, prim
from minigraph.ops import arrays, maths
from minigraph.ops.arrays.packing import first_tensor
from minigraph.ops.core import BOOL, NUMERIC, index_type, op, unchanged

_LARGEST_CONSTANT = 999
"""Larger ones are made by `Fill`, which keeps a graph's file small."""


@op("Fill", types={"dims": index_type("index_type")}, ranks={"dims": 1, "value": 0})
def fill(dims: Value, value: Value) -> Value:
    """A tensor of shape `dims` in which every element is the scalar `value`."""
    return prim.broadcast_to(value, prim.shape_of(dims))


@fill.gradient
def _fill_gradient(op: Operation, grad: Tensor) -> tuple[None, Tensor]:
    return None, maths.reduce_sum(grad)


def _filled(shape: Any, value: Any, dtype: DType, name: str) -> Tensor:
    if first_tensor([shape]) is None:
        if shape is None:
            raise ValueError("A shape is needed, but it is None.")
        static = TensorShape(shape)
        if not static.is_fully_defined():
            error = ValueError if isinstance(shape, TensorShape) else TypeError
            raise error(f"Cannot fill the partially known shape {static}: take the missing sizes from tf.shape.")
        if math.prod(static.as_list()) <= _LARGEST_CONSTANT:
            return constant(value, dtype, static.as_list(), name)
        shape = static
    dims = convert(shape)
    return fill(dims if dims.shape.rank else arrays.reshape(dims, [-1]), constant(value, dtype), name)


def zero_of(dtype: DType) -> Any:
    return b"" if dtype is dtypes.string else False


def zeros(shape: Any, dtype: Any = dtypes.float32, name: str | None = None) -> Tensor:
    """A tensor of zeros, or of empty strings."""
    dtype = as_dtype(dtype).base_dtype
    with name_scope(name, "zeros", [shape]) as scope:
        return _filled(shape, zero_of(dtype), dtype, scope)


def ones(shape: Any, dtype: Any = dtypes.float32, name: str | None = None) -> Tensor:
    """A tensor of ones."""
    with name_scope(name, "ones", [shape]) as scope:
        return _filled(shape, True, as_dtype(dtype).base_dtype, scope)


@op("ZerosLike", shape=unchanged, differentiable=False)
def _zeros_like(x: Value) -> Value:
    return prim.zeros(x.shape, x.element)


@op("OnesLike", dtypes=(*NUMERIC, *BOOL, dtypes.complex64, dtypes.complex128), shape=unchanged, differentiable=False)
def _ones_like(x: Value) -> Value:
    return prim.full(x.shape, 1, x.element)


def _shape_of(tensor: Tensor, optimize: bool) -> Tensor:
    return arrays.shape(tensor) if optimize else arrays.shape_n([tensor])[0]


def zeros_like(tensor: Any, dtype: Any = None, name: str | None = None, optimize: bool = True) -> Tensor:
    """Zeros in the shape of `tensor`. With `optimize`, a static shape is used, so `tensor` need not be computed."""
    with name_scope(name, "zeros_like", [tensor]) as scope:
        tensor = convert(tensor, name="tensor")
        dtype = as_dtype(tensor.dtype if dtype is None else dtype).base_dtype
        if optimize and tensor.shape.is_fully_defined() and dtype.is_numpy_compatible:
            return zeros(tensor.shape, dtype, scope)
        if dtype is tensor.dtype.base_dtype:
            return _zeros_like(tensor, scope)
        return zeros(_shape_of(tensor, optimize), dtype, scope)


def ones_like(tensor: Any, dtype: Any = None, name: str | None = None, optimize: bool = True) -> Tensor:
    """Ones in the shape of `tensor`. With `optimize`, a static shape is used, so `tensor` need not be computed."""
    with name_scope(name, "ones_like", [tensor]) as scope:
        tensor = convert(tensor, name="tensor")
        return ones(_shape_of(tensor, optimize), tensor.dtype if dtype is None else dtype, scope)


def eye(
    num_rows: Any,
    num_columns: Any = None,
    batch_shape: Any = None,
    dtype: Any = dtypes.float32,
    name: str | None = None,
) -> Tensor:
    """An identity matrix, or a batch of them."""
    with name_scope(name, "eye", [num_rows, num_columns, batch_shape]):
        counts = [num_rows, num_rows if num_columns is None else num_columns]
        if first_tensor(counts) is not None:
            shorter: Any = num_rows if num_columns is None else maths.minimum(*counts)
        elif to_array(counts).dtype.kind in "iu":
            shorter = min(map(int, counts))
        else:
            raise TypeError("num_rows and num_columns must be positive integer values.")

        def batched(sizes: list[Any]) -> Any:
            if first_tensor([batch_shape]) is None:
                return [*(() if batch_shape is None else batch_shape), *sizes]
            return arrays.concat([batch_shape, sizes], 0)

        diagonal = ones(batched([shorter]), dtype)
        if num_columns is None:
            return arrays.matrix_diag(diagonal)
        return arrays.matrix_set_diag(zeros(batched(counts), dtype), diagonal)
