"""Compares gradients with finite differences."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from minigraph.framework import Tensor, convert_to_tensor, hooks
from minigraph.ir.scalars import Array
from minigraph.ops import arrays, autodiff, basic


def _as_reals(array: Any) -> Array:
    """A flat view of a contiguous array, in which a complex element is two."""
    flat: Array = np.reshape(array, -1)
    return flat.view(flat.real.dtype) if flat.dtype.kind == "c" else flat


def jacobians(
    forward: Callable[[Array], Any], backward: Callable[[Array], Any], point: Array, zeros: Array, delta: float
) -> tuple[Array, Array]:
    """The Jacobian at `point` by `backward`, which takes a gradient like `zeros`, and the one by differences."""
    rows, columns = _as_reals(point).size, _as_reals(zeros).size
    derived, measured = np.zeros((2, rows, columns), np.promote_types(_as_reals(point).dtype, np.float32))
    for column in range(columns):
        unit = zeros.copy()
        _as_reals(unit)[column] = 1
        derived[:, column] = _as_reals(backward(unit))
    if not columns and np.any(backward(zeros)):
        raise ValueError("Empty tensor with nonzero gradients")
    for row in range(rows):
        ahead, behind = point.copy(), point.copy()
        _as_reals(ahead)[row] += delta
        _as_reals(behind)[row] -= delta
        high, low = (_as_reals(forward(end)).astype(measured.dtype) for end in (ahead, behind))
        measured[row] = (high - low) / (2 * delta)
    return derived, measured


def compute_gradient(
    x: Any,
    x_shape: Any,
    y: Tensor,
    y_shape: Any,
    x_init_value: Any = None,
    delta: float = 1e-3,
    init_targets: Sequence[Any] | None = None,
    extra_feed_dict: Mapping[Any, Any] | None = None,
) -> Any:
    """The Jacobian of `y` by `x` from `gradients`, and the one from central differences, in the default session.

    Each has a row for every element of `x`, and a column for every one of `y`; a complex element has two.
    A list as `x` gives a list of pairs.
    """
    if isinstance(x, list):
        return [
            compute_gradient(each, shape, y, y_shape, value, delta, init_targets, extra_feed_dict)
            for each, shape, value in zip(x, x_shape, x_init_value or [None] * len(x), strict=True)
        ]
    if not all(each.dtype.is_floating or each.dtype.is_complex for each in (x, y)):
        raise TypeError(f"x and y must hold floats or complex numbers, but are {x.dtype.name} and {y.dtype.name}.")
    x_shape, y_shape = [*map(int, x_shape)], [*map(int, y_shape)]
    point = np.random.random_sample(x_shape) if x_init_value is None else np.asarray(x_init_value)
    if x_init_value is None and x.dtype.is_complex:
        point = point + 1j * np.random.random_sample(x_shape)
    if point.size != math.prod(x_shape):
        raise ValueError(f"x_shape is {x_shape}, but x_init_value has the shape {point.shape}.")
    with y.graph.as_default():
        seed = basic.placeholder(y.dtype.base_dtype, y_shape)
        (gradient,) = autodiff.gradients(y, [x], [seed])
        gradient = arrays.zeros_like(x) if gradient is None else convert_to_tensor(gradient)
    for target in init_targets or ():
        target.run()
    session, feeds = hooks.session_for(y, None), extra_feed_dict or {}
    point = np.array(point, x.dtype.as_numpy_dtype, order="C").reshape(x_shape)
    return jacobians(
        lambda moved: session.run(y, {**feeds, x: moved}),
        lambda unit: session.run(gradient, {**feeds, x: point, seed: unit}),
        point,
        np.zeros(y_shape, y.dtype.as_numpy_dtype),
        delta,
    )


def compute_gradient_error(
    x: Any,
    x_shape: Any,
    y: Tensor,
    y_shape: Any,
    x_init_value: Any = None,
    delta: float = 1e-3,
    init_targets: Sequence[Any] | None = None,
    extra_feed_dict: Mapping[Any, Any] | None = None,
) -> float:
    """The largest difference between the two Jacobians of `compute_gradient`."""
    found = compute_gradient(x, x_shape, y, y_shape, x_init_value, delta, init_targets, extra_feed_dict)
    return float(np.max([np.abs(a - b).max(initial=0) for a, b in (found if isinstance(x, list) else [found])]))
