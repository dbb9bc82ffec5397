"""Norms, and clipping by them."""

from __future__ import annotations

import math
import numbers
from collections.abc import Sequence
from typing import Any

from minigraph.framework import (
    IndexedSlices,
    Tensor,
    colocate_with,
    constant,
    convert_to_tensor,
    convert_to_tensor_or_indexed_slices,
    is_tensor,
    name_scope,
)
from minigraph.ops import arrays
from minigraph.ops.basic import identity
from minigraph.ops.core.arguments import either
from minigraph.ops.maths.arithmetic import add_n, maximum, minimum, multiply, square
from minigraph.ops.maths.casting import cast
from minigraph.ops.maths.comparisons import is_finite
from minigraph.ops.maths.exponentials import rsqrt, sqrt
from minigraph.ops.maths.statistics import reduce_max, reduce_sum


def _norm_axes(ord: Any, axis: Any) -> tuple[int, ...] | None:
    if isinstance(axis, tuple | list) and len(axis) == 2:
        if not all(isinstance(each, numbers.Integral) for each in axis) or axis[0] == axis[1]:
            raise ValueError("'axis' must be None, an integer, or a tuple of 2 unique integers")
        if ord not in ("euclidean", "fro", 1, 2, math.inf):
            raise ValueError(f"'ord' must be a supported matrix norm: 'euclidean', 'fro', 1, 2 or inf, got {ord}")
        return tuple(axis)
    if not (axis is None or isinstance(axis, numbers.Integral)):
        raise ValueError("'axis' must be None, an integer, or a tuple of 2 unique integers")
    if ord != "euclidean" and not (isinstance(ord, numbers.Real) and float(ord) > 0):
        raise ValueError(f"'ord' must be a supported vector norm, got {ord}")
    return None if axis is None else (int(axis),)


def _greatest_singular_value(x: Tensor, axes: tuple[int, ...]) -> Tensor:
    """Of the matrices along two axes, which stay with a size of 1."""
    from minigraph.ops import linalg  # It is built on this family.

    rank = x.shape.rank
    if rank is None or not all(-rank <= axis < rank for axis in axes):
        raise ValueError(f"The matrix norm of order 2 needs a known rank with the axes {axes}, got shape {x.shape}")
    last = sorted(axis % rank for axis in axes)
    matrices = arrays.transpose(x, [*(axis for axis in range(rank) if axis not in last), *last])
    greatest = reduce_max(linalg.svd(matrices, compute_uv=False), -1)
    return arrays.expand_dims(arrays.expand_dims(greatest, last[0]), last[1])


def norm(
    tensor: Any,
    ord: Any = "euclidean",
    axis: Any = None,
    keepdims: bool | None = None,
    name: str | None = None,
    keep_dims: bool | None = None,
) -> Tensor:
    """The norm of all elements as one vector, of the vectors along one axis, or of the matrices along two."""
    keepdims = either("keepdims", keepdims, "keep_dims", keep_dims)
    axes = _norm_axes(ord, axis)
    with name_scope(name, "norm", [tensor]):
        x = convert_to_tensor(tensor)
        is_spectral = ord == 2 and axes and len(axes) == 2
        if x.dtype.is_complex and not is_spectral:
            size = norm(abs(x), ord, axis, keepdims)
            # As in TensorFlow, only the Euclidean norm keeps the complex type.
            return cast(size, x.dtype.base_dtype) if ord in ("euclidean", "fro", 2) else size
        if is_spectral and axes:
            result = _greatest_singular_value(x, axes)
        elif ord in ("euclidean", "fro", 2):
            result = sqrt(reduce_sum(square(x), axes, keepdims=True))
        elif axes and len(axes) == 2:
            summed, compared = axes if ord == 1 else axes[::-1]
            result = reduce_max(reduce_sum(abs(x), summed, keepdims=True), compared, keepdims=True)
        elif ord in (1, math.inf):
            result = (reduce_sum if ord == 1 else reduce_max)(abs(x), axes, keepdims=True)
        else:
            result = reduce_sum(abs(x) ** ord, axes, keepdims=True) ** (1 / ord)
        return result if keepdims else arrays.squeeze(result, axes)


def normalize(tensor: Any, ord: Any = "euclidean", axis: Any = None, name: str | None = None) -> tuple[Tensor, Tensor]:
    """Returns the tensor divided by its `norm`, and that norm."""
    with name_scope(name, "normalize", [tensor]):
        x = convert_to_tensor(tensor)
        length = norm(x, ord, axis, keepdims=True)
        return x / length, length


def l2_normalize(x: Any, axis: Any = None, epsilon: Any = 1e-12, name: str | None = None, dim: Any = None) -> Tensor:
    """Divides by the Euclidean norm along `axis`, or by `sqrt(epsilon)` if that is greater."""
    axis = either("axis", axis, "dim", dim)
    with name_scope(name, "l2_normalize", [x]) as scope:
        x = convert_to_tensor(x, name="x")
        return multiply(x, rsqrt(maximum(reduce_sum(square(x), axis, keepdims=True), epsilon)), scope)


def _values(t: Any, name: str) -> Tensor:
    t = convert_to_tensor_or_indexed_slices(t, name=name)
    values: Tensor = t.values if isinstance(t, IndexedSlices) else t
    return values


def _with_values(t: Any, values: Tensor) -> Any:
    return IndexedSlices(values, t.indices, t.dense_shape) if isinstance(t, IndexedSlices) else values


def clip_by_value(t: Any, clip_value_min: Any, clip_value_max: Any, name: str | None = None) -> Any:
    """Moves each element of a tensor, or of `IndexedSlices`, into a range whose ends broadcast to its shape."""
    with name_scope(name, "clip_by_value", [t, clip_value_min, clip_value_max]) as scope:
        values = _values(t, "t")
        clipped = maximum(minimum(values, clip_value_max), clip_value_min, scope)
        values.shape.assert_is_compatible_with(clipped.shape)
        return _with_values(t, clipped)


def clip_by_norm(t: Any, clip_norm: Any, axes: Any = None, name: str | None = None) -> Any:
    """Scales a tensor, or `IndexedSlices`, down so that its Euclidean norm along `axes` is at most `clip_norm`."""
    with name_scope(name, "clip_by_norm", [t, clip_norm]) as scope:
        values = _values(t, "t")
        squares = reduce_sum(square(values), axes, keepdims=True)
        # The root has no slope at zero, so it never sees one.
        is_positive = squares > 0
        length = arrays.where_v2(is_positive, sqrt(arrays.where_v2(is_positive, squares, 1)), squares)
        scaled = values * clip_norm
        values.shape.assert_is_compatible_with(scaled.shape)
        return _with_values(t, identity(scaled / maximum(length, clip_norm), scope))


def clip_by_average_norm(t: Any, clip_norm: Any, name: str | None = None) -> Tensor:
    """Scales a tensor down so that its Euclidean norm over its number of elements is at most `clip_norm`."""
    with name_scope(name, "clip_by_average_norm", [t, clip_norm]) as scope:
        x = convert_to_tensor(t, name="t")
        inverse = rsqrt(reduce_sum(square(x))) * cast(arrays.size(x), x.dtype)
        return identity(x * minimum(inverse * clip_norm, 1), scope)


def _listed(t_list: Sequence[Any]) -> list[Any]:
    if not isinstance(t_list, Sequence) or isinstance(t_list, str | bytes):
        raise TypeError("t_list should be a sequence")
    return list(t_list)


def global_norm(t_list: Sequence[Any], name: str | None = None) -> Tensor:
    """The Euclidean norm of all the elements of several tensors and `IndexedSlices`. A None is passed over."""
    tensors = _listed(t_list)
    with name_scope(name, "global_norm", tensors):
        squares = []
        for values in [_values(t, f"t_{i}") for i, t in enumerate(tensors) if t is not None]:
            with colocate_with(values):
                squares.append(reduce_sum(square(values)))
        return sqrt(add_n(squares) if squares else constant(0.0), "global_norm")


def clip_by_global_norm(
    t_list: Sequence[Any], clip_norm: Any, use_norm: Any = None, name: str | None = None
) -> tuple[list[Any], Tensor]:
    """Scales tensors by one factor so that their `global_norm` is at most `clip_norm`; returns them and that norm.

    If the norm is not finite, every element becomes NaN. A negative `clip_norm` clips nothing.
    """
    tensors = _listed(t_list)
    if use_norm is None:
        use_norm = global_norm(tensors, name)
    with name_scope(name, "clip_by_global_norm", [*tensors, clip_norm]):
        dtype = next((t.dtype.base_dtype for t in tensors if is_tensor(t)), None)
        length = convert_to_tensor(use_norm, dtype_hint=dtype)
        limit = convert_to_tensor(clip_norm, length.dtype.base_dtype)
        scale = arrays.where_v2(limit > 0, limit / maximum(length, limit), cast(limit < 0, limit.dtype))
        scale = arrays.where_v2(is_finite(length), scale, math.nan)
        clipped = []
        for i, t in enumerate(tensors):
            if t is not None:
                values = _values(t, f"t_{i}")
                with colocate_with(values):
                    t = _with_values(t, identity(values * scale, f"{name or 'clip_by_global_norm'}/_{i}"))
            clipped.append(t)
        return clipped, use_norm
