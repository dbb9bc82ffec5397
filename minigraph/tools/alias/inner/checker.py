"""`gradient_checker_v2`, which checks the gradient of a function, in a graph or eagerly."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import minigraph as tf
from minigraph.api.test.jacobians import jacobians
from minigraph.ir.scalars import Array

__all__ = ["compute_gradient", "max_error"]


def _on_arrays(function: Callable[..., Any], examples: Sequence[Array]) -> Callable[..., Array]:
    if tf.executing_eagerly():
        return lambda *arrays: np.asarray(function(*map(tf.constant, arrays)))
    inputs = [tf.placeholder(example.dtype, example.shape) for example in examples]
    output = tf.convert_to_tensor(function(*inputs))
    session = tf.get_default_session() or tf.Session()
    return lambda *arrays: np.asarray(session.run(output, dict(zip(inputs, arrays))))


def _as_array(value: Any) -> Array:
    tensor = tf.convert_to_tensor(value)
    return np.asarray(tensor if tf.executing_eagerly() else (tf.get_default_session() or tf.Session()).run(tensor))


def compute_gradient(f: Callable[..., Any], x: Sequence[Any], delta: float = 1e-3) -> tuple[tuple[Array, ...], ...]:
    """The Jacobians of `f(*x)` by each argument from its gradient, and then those from central differences."""
    if not isinstance(x, list | tuple):
        raise ValueError(f"`x` must be a list or tuple of values convertible to a Tensor, not a {type(x)}")
    points = [*map(_as_array, x)]
    forward = _on_arrays(f, points)
    result = forward(*points)

    def compare(position: int) -> tuple[Array, Array]:
        def pulled_back(seed: Any, *inputs: Any) -> Any:
            with tf.GradientTape() as tape:
                tape.watch(inputs[position])
                output = f(*inputs)
            return tf.convert_to_tensor(tape.gradient(output, inputs[position], seed, "zero"))

        backward = _on_arrays(pulled_back, [result, *points])
        return jacobians(
            lambda point: forward(*points[:position], point, *points[position + 1 :]),
            lambda seed: backward(seed, *points),
            points[position],
            np.zeros_like(result),
            delta,
        )

    return tuple(zip(*map(compare, range(len(points)))))


def max_error(grad1: Sequence[Array], grad2: Sequence[Array]) -> float:
    return float(np.max([np.abs(a - b).max(initial=0) for a, b in zip(grad1, grad2)], initial=0))
