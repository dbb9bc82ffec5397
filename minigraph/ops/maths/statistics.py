"""The public reductions. Without an `axis` they reduce all axes, and with `keepdims` a reduced axis stays as size 1."""

from __future__ import annotations

from typing import Any

import numpy as np

from minigraph.framework import Tensor, constant, convert_to_tensor, dtypes, name_scope
from minigraph.framework.defaults import graph_of
from minigraph.framework.tensor import Operand
from minigraph.ops import arrays, maths
from minigraph.ops.basic import stop_gradient
from minigraph.ops.core import OpDef
from minigraph.ops.core.arguments import either
from minigraph.ops.maths import reductions, sequences
from minigraph.ops.maths.arithmetic import add, square
from minigraph.ops.maths.casting import cast
from minigraph.ops.maths.comparisons import is_finite, less, less_equal, not_equal
from minigraph.ops.maths.exponentials import exp, log, sqrt


def _all_axes(x: Any) -> Tensor:
    with graph_of([x]).as_default():
        rank = x.shape.rank if isinstance(x, Operand) else None  # type: ignore[attr-defined]
        return sequences.range(0, arrays.rank(x)) if rank is None else constant(np.arange(rank, dtype=np.int32))


def _reduce(
    op: OpDef[Tensor],
    x: Any,
    axis: Any,
    keepdims: bool | None,
    name: str | None,
    reduction_indices: Any = None,
    keep_dims: bool | None = None,
) -> Tensor:
    axis = either("axis", axis, "reduction_indices", reduction_indices)
    keepdims = bool(either("keepdims", keepdims, "keep_dims", keep_dims))
    result = op(x, _all_axes(x) if axis is None else axis, keepdims, name)
    if axis is None and not keepdims:
        result.set_shape(())
    return result


def reduce_sum(
    input_tensor: Any,
    axis: Any = None,
    keepdims: bool | None = None,
    name: str | None = None,
    reduction_indices: Any = None,
    keep_dims: bool | None = None,
) -> Tensor:
    """The sum along axes."""
    return _reduce(reductions.sum_op, input_tensor, axis, keepdims, name, reduction_indices, keep_dims)


def reduce_mean(
    input_tensor: Any,
    axis: Any = None,
    keepdims: bool | None = None,
    name: str | None = None,
    reduction_indices: Any = None,
    keep_dims: bool | None = None,
) -> Tensor:
    """The mean along axes. That of integers is rounded toward zero."""
    return _reduce(reductions.mean_op, input_tensor, axis, keepdims, name, reduction_indices, keep_dims)


def reduce_prod(
    input_tensor: Any,
    axis: Any = None,
    keepdims: bool | None = None,
    name: str | None = None,
    reduction_indices: Any = None,
    keep_dims: bool | None = None,
) -> Tensor:
    """The product along axes."""
    return _reduce(reductions.prod_op, input_tensor, axis, keepdims, name, reduction_indices, keep_dims)


def reduce_max(
    input_tensor: Any,
    axis: Any = None,
    keepdims: bool | None = None,
    name: str | None = None,
    reduction_indices: Any = None,
    keep_dims: bool | None = None,
) -> Tensor:
    """The greatest element along axes. Ties share the gradient."""
    return _reduce(reductions.max_op, input_tensor, axis, keepdims, name, reduction_indices, keep_dims)


def reduce_min(
    input_tensor: Any,
    axis: Any = None,
    keepdims: bool | None = None,
    name: str | None = None,
    reduction_indices: Any = None,
    keep_dims: bool | None = None,
) -> Tensor:
    """The least element along axes. Ties share the gradient."""
    return _reduce(reductions.min_op, input_tensor, axis, keepdims, name, reduction_indices, keep_dims)


def reduce_all(
    input_tensor: Any,
    axis: Any = None,
    keepdims: bool | None = None,
    name: str | None = None,
    reduction_indices: Any = None,
    keep_dims: bool | None = None,
) -> Tensor:
    """Whether every element along axes is true."""
    return _reduce(reductions.all_op, input_tensor, axis, keepdims, name, reduction_indices, keep_dims)


def reduce_any(
    input_tensor: Any,
    axis: Any = None,
    keepdims: bool | None = None,
    name: str | None = None,
    reduction_indices: Any = None,
    keep_dims: bool | None = None,
) -> Tensor:
    """Whether any element along axes is true."""
    return _reduce(reductions.any_op, input_tensor, axis, keepdims, name, reduction_indices, keep_dims)


def reduce_logsumexp(
    input_tensor: Any,
    axis: Any = None,
    keepdims: bool | None = None,
    name: str | None = None,
    reduction_indices: Any = None,
    keep_dims: bool | None = None,
) -> Tensor:
    """Computes `log(sum(exp(input_tensor)))` along axes without overflow."""
    axis = either("axis", axis, "reduction_indices", reduction_indices)
    keepdims = either("keepdims", keepdims, "keep_dims", keep_dims)
    with name_scope(name, "ReduceLogSumExp", [input_tensor]):
        x = convert_to_tensor(input_tensor)
        peak = reduce_max(x, axis, keepdims=True)
        shift = stop_gradient(arrays.where_v2(is_finite(peak), peak, 0))
        result = log(reduce_sum(exp(x - shift), axis, keepdims))
        return add(result, shift if keepdims else arrays.reshape(shift, arrays.shape(result)))


def reduce_euclidean_norm(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    """The root of the sum of squares along axes."""
    return _reduce(reductions.euclidean_norm_op, input_tensor, axis, keepdims, name)


def reduce_variance(input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None) -> Tensor:
    """The mean squared distance from the mean along axes."""
    with name_scope(name, "reduce_variance", [input_tensor]):
        x = convert_to_tensor(input_tensor)
        mean = reduce_mean(x, axis, keepdims=True)
        return reduce_mean(
            maths.squared_difference(x, mean) if x.dtype.is_complex else square(x - mean), axis, keepdims
        )


def reduce_std(input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None) -> Tensor:
    """The root of `reduce_variance`."""
    with name_scope(name, "reduce_std", [input_tensor]):
        return sqrt(reduce_variance(input_tensor, axis, keepdims))


def count_nonzero(
    input_tensor: Any = None,
    axis: Any = None,
    keepdims: bool | None = None,
    dtype: Any = dtypes.int64,
    name: str | None = None,
    reduction_indices: Any = None,
    keep_dims: bool | None = None,
    input: Any = None,
) -> Tensor:
    """How many elements along axes are not zero, false or the empty string."""
    x = either("input", input, "input_tensor", input_tensor)
    with name_scope(name, "count_nonzero", [x]):
        x = convert_to_tensor(x, name="input_tensor")
        ones = cast(not_equal(x, arrays.zeros([], x.dtype.base_dtype)), dtypes.int64)
        count: Tensor = cast(reduce_sum(ones, axis, keepdims, None, reduction_indices, keep_dims), dtype)
        return count


def argmax(
    input: Any, axis: Any = None, name: str | None = None, dimension: Any = None, output_type: Any = dtypes.int64
) -> Tensor:
    """The first position of the greatest element along `axis`, which is 0 by default."""
    axis = either("axis", axis, "dimension", dimension)
    return reductions.arg_max(input, 0 if axis is None else axis, output_type, name)


def argmin(
    input: Any, axis: Any = None, name: str | None = None, dimension: Any = None, output_type: Any = dtypes.int64
) -> Tensor:
    """The first position of the least element along `axis`, which is 0 by default."""
    axis = either("axis", axis, "dimension", dimension)
    return reductions.arg_min(input, 0 if axis is None else axis, output_type, name)


def _is_ordered(compare: OpDef[Tensor], x: Any, name: str) -> Tensor:
    with name_scope(name, values=[x]):
        flat = arrays.reshape(x, [-1])
        return reduce_all(compare(flat[:-1], flat[1:]))


def is_non_decreasing(x: Any, name: str | None = None) -> Tensor:
    """Whether no element, in row-major order, is less than the one before."""
    return _is_ordered(less_equal, x, name or "is_non_decreasing")


def is_strictly_increasing(x: Any, name: str | None = None) -> Tensor:
    """Whether each element, in row-major order, is greater than the one before."""
    return _is_ordered(less, x, name or "is_strictly_increasing")
