"""Functions that make and constrain the parameters of distributions."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from minigraph.framework import convert_to_tensor, name_scope
from minigraph.ops import arrays, maths
from minigraph.ops.basic import stop_gradient


def triangle_side(count: Any) -> Any:
    """The `n` for which `n * (n + 1) / 2` is `count`, a number or a tensor."""
    if not isinstance(count, int):
        return maths.to_int32(maths.sqrt(2 * maths.to_double(count)))
    if (n := math.isqrt(2 * count)) * (n + 1) != 2 * count:
        raise ValueError(f"Input right-most shape ({count}) does not correspond to a triangular matrix.")
    return n


def fill_triangular(x: Any, upper: bool = False, name: str | None = None) -> Any:
    """Lays the last axis, of `n * (n + 1) / 2` numbers, in a spiral over a triangle of a matrix."""
    x = convert_to_tensor(x)
    n = triangle_side(x.shape[-1].value or arrays.shape(x)[-1])
    halves = [x, x[..., n:][..., ::-1]] if upper else [x[..., n:], x[..., ::-1]]
    square = arrays.reshape(arrays.concat(halves, -1), arrays.concat([arrays.shape(x)[:-1], [n, n]], 0))
    return arrays.matrix_band_part(square, *((0, -1) if upper else (-1, 0)), name=name)


def fill_triangular_inverse(x: Any, upper: bool = False, name: str | None = None) -> Any:
    """The vector that `fill_triangular` makes this triangular matrix of."""
    with name_scope(name, "fill_triangular_inverse", [x]):
        x = convert_to_tensor(x)
        n = x.shape.with_rank_at_least(2)[-1].value or arrays.shape(x)[-1]
        x = x if upper else x[..., ::-1, ::-1]
        # Below the first row, the triangle and its half turn fit together into a rectangle.
        rest = x[..., 1:, :] + x[..., 1:, :][..., ::-1, ::-1]
        flat = arrays.reshape(rest, arrays.concat([arrays.shape(x)[:-2], [n * (n - 1)]], 0))
        return arrays.concat([x[..., 0, :], flat[..., : n * (n - 1) // 2]], -1)


def matrix_diag_transform(matrix: Any, transform: Callable[[Any], Any] | None = None, name: str | None = None) -> Any:
    """The matrices, with `transform` applied to their diagonals."""
    with name_scope(name, "matrix_diag_transform", [matrix]):
        matrix = convert_to_tensor(matrix, name="matrix")
        return arrays.matrix_set_diag(matrix, transform(arrays.matrix_diag_part(matrix))) if transform else matrix


def tridiag(below: Any = None, diag: Any = None, above: Any = None, name: str | None = None) -> Any:
    """The matrices with these three diagonals. A missing one is zero."""

    def placed(values: Any, step: int) -> Any:
        values = convert_to_tensor(values)
        if not step:
            return arrays.matrix_diag(values)
        padded = arrays.concat([values, arrays.zeros_like(maths.reduce_sum(values, -1, True))], -1)
        return arrays.roll(arrays.matrix_diag(padded), 1, -1 if step > 0 else -2)

    with name_scope(name, "tridiag", [below, diag, above]):
        parts = [placed(values, step) for values, step in ((below, -1), (diag, 0), (above, 1)) if values is not None]
        if not parts:
            raise ValueError("Must specify at least one of `below`, `diag`, `above`.")
        return sum(parts[1:], parts[0])


def softplus_inverse(x: Any, name: str | None = None) -> Any:
    """`log(exp(x) - 1)`, without overflow."""
    with name_scope(name, "softplus_inverse", [x]):
        x = convert_to_tensor(x, name="x")
        return x + maths.log(-maths.expm1(-x))


def reduce_weighted_logsumexp(
    logx: Any,
    w: Any = None,
    axis: Any = None,
    keep_dims: bool = False,
    return_sign: bool = False,
    name: str | None = None,
) -> Any:
    """`log(abs(sum(w * exp(logx))))` without overflow, and with `return_sign` also the sign of the sum."""
    with name_scope(name, "reduce_weighted_logsumexp", [logx, w]):
        logx = convert_to_tensor(logx, name="logx")
        w = convert_to_tensor(1 if w is None else w, logx.dtype.base_dtype, "w")
        logs = logx + maths.log(abs(w))
        highest = stop_gradient(maths.reduce_max(logs, axis, True))
        highest = arrays.where_v2(maths.is_inf(highest), 0, highest)
        total = maths.reduce_sum(maths.sign(w) * maths.exp(logs - highest), axis, keep_dims)
        result = maths.reduce_sum(highest, axis, keep_dims) + maths.log(abs(total))
        return (result, maths.sign(total)) if return_sign else result
