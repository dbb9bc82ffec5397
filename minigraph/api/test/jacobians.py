"""Compares gradients with finite differences."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from minigraph.framework import Tensor, convert_to_tensor, hooks
from minigraph.ir.scalars import Array
from minigraph.ops import arrays, autodiff, basic


def _jacobians(
    x: Tensor, gradient: Any, y: Tensor, seed: Tensor, feeds: dict[Any, Any], delta: float
) -> tuple[Array, Array]:
    session, point = hooks.session_for(y, None), feeds[x]
    zeros = np.zeros_like(feeds[seed])
    derived, measured = np.zeros((2, point.size, zeros.size), np.promote_types(point.dtype, np.float32))
    for column in range(zeros.size):
        unit = zeros.copy()
        unit.flat[column] = 1
        derived[:, column] = np.ravel(session.run(gradient, {**feeds, seed: unit}))
    for row in range(point.size):
        ahead, behind = point.copy(), point.copy()
        ahead.flat[row] += delta
        behind.flat[row] -= delta
        high, low = (np.ravel(session.run(y, {**feeds, x: end})).astype(measured.dtype) for end in (ahead, behind))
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

    Each has a row for every element of `x`, and a column for every one of `y`. A list as `x` gives a list of pairs.
    """
    if isinstance(x, list):
        return [
            compute_gradient(each, shape, y, y_shape, value, delta, init_targets, extra_feed_dict)
            for each, shape, value in zip(x, x_shape, x_init_value or [None] * len(x), strict=True)
        ]
    if not (x.dtype.base_dtype.is_floating and y.dtype.base_dtype.is_floating):
        raise TypeError(f"x and y must hold real floats, but are {x.dtype.name} and {y.dtype.name}.")
    x_shape, y_shape = [*map(int, x_shape)], [*map(int, y_shape)]
    point = np.random.random_sample(x_shape) if x_init_value is None else np.asarray(x_init_value)
    if point.size != math.prod(x_shape):
        raise ValueError(f"x_shape is {x_shape}, but x_init_value has the shape {point.shape}.")
    with y.graph.as_default():
        seed = basic.placeholder(y.dtype.base_dtype, y_shape)
        (gradient,) = autodiff.gradients(y, [x], [seed])
        gradient = arrays.zeros_like(x) if gradient is None else convert_to_tensor(gradient)
    for target in init_targets or ():
        target.run()
    feeds = {**(extra_feed_dict or {}), seed: np.zeros(y_shape, y.dtype.as_numpy_dtype)}
    return _jacobians(x, gradient, y, seed, {**feeds, x: point.astype(x.dtype.as_numpy_dtype).reshape(x_shape)}, delta)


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
