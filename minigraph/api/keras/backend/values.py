"""Makes tensors and variables, and reads and writes their values."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

import minigraph as tf
from minigraph.api.keras.backend.settings import floatx, get_session, graph_state
from minigraph.runtime.described_calls import run_connected

__all__ = [
    "arange",
    "batch_get_value",
    "batch_set_value",
    "constant",
    "count_params",
    "dtype",
    "eval",
    "eye",
    "function",
    "get_value",
    "gradients",
    "int_shape",
    "is_sparse",
    "moving_average_update",
    "ndim",
    "ones",
    "ones_like",
    "placeholder",
    "print_tensor",
    "random_binomial",
    "random_normal",
    "random_normal_variable",
    "random_uniform",
    "random_uniform_variable",
    "set_value",
    "shape",
    "stop_gradient",
    "to_dense",
    "truncated_normal",
    "update",
    "update_add",
    "update_sub",
    "variable",
    "zeros",
    "zeros_like",
]


def variable(value: Any, dtype: Any = None, name: str | None = None, constraint: Any = None) -> Any:
    """A resource variable, which `get_session` initializes."""
    made = tf.Variable(value, name=name, dtype=dtype or floatx(), constraint=constraint, use_resource=True)
    if not tf.executing_eagerly_outside_functions():
        graph_state(made.graph).uninitialized.append(made)
    return made


def constant(value: Any, dtype: Any = None, shape: Any = None, name: str | None = None) -> Any:
    return tf.constant(value, dtype or floatx(), shape, name or "Const")


def placeholder(
    shape: Any = None, ndim: int | None = None, dtype: Any = None, sparse: bool = False, name: str | None = None
) -> Any:
    shape = [None] * ndim if ndim and not shape else shape
    return (tf.sparse_placeholder if sparse else tf.placeholder)(dtype or floatx(), shape, name)


def _variable_if_sized(value: Any, name: str | None) -> Any:
    return variable(value, value.dtype, name) if value.shape.is_fully_defined() else value


def zeros(shape: Any, dtype: Any = None, name: str | None = None) -> Any:
    return _variable_if_sized(tf.zeros(shape, dtype or floatx(), name), name)


def ones(shape: Any, dtype: Any = None, name: str | None = None) -> Any:
    return _variable_if_sized(tf.ones(shape, dtype or floatx(), name), name)


def eye(size: int, dtype: Any = None, name: str | None = None) -> Any:
    return variable(np.eye(size), dtype, name)


def zeros_like(x: Any, dtype: Any = None, name: str | None = None) -> Any:
    return tf.zeros_like(x, dtype, name)


def ones_like(x: Any, dtype: Any = None, name: str | None = None) -> Any:
    return tf.ones_like(x, dtype, name)


def arange(start: Any, stop: Any = None, step: Any = 1, dtype: Any = "int32") -> Any:
    return tf.cast(tf.range(tf.maximum(start, 0) if stop is None else start, stop, step, name="arange"), dtype)


def chosen_seed(seed: int | None) -> int:
    """NumPy's generator decides, so that seeding it makes a program repeatable."""
    return int(np.random.randint(10_000_000)) if seed is None else seed


def random_normal(shape: Any, mean: Any = 0.0, stddev: Any = 1.0, dtype: Any = None, seed: int | None = None) -> Any:
    return tf.random_normal(shape, mean, stddev, dtype or floatx(), chosen_seed(seed))


def truncated_normal(shape: Any, mean: Any = 0.0, stddev: Any = 1.0, dtype: Any = None, seed: int | None = None) -> Any:
    return tf.truncated_normal(shape, mean, stddev, dtype or floatx(), chosen_seed(seed))


def random_uniform(shape: Any, minval: Any = 0.0, maxval: Any = 1.0, dtype: Any = None, seed: int | None = None) -> Any:
    return tf.random_uniform(shape, minval, maxval, dtype or floatx(), chosen_seed(seed))


def random_binomial(shape: Any, p: Any = 0.0, dtype: Any = None, seed: int | None = None) -> Any:
    return tf.cast(random_uniform(shape, dtype=dtype, seed=seed) <= p, dtype or floatx())


def random_normal_variable(
    shape: Any, mean: Any, scale: Any, dtype: Any = None, name: str | None = None, seed: int | None = None
) -> Any:
    return variable(random_normal(shape, mean, scale, dtype, seed), dtype, name)


def random_uniform_variable(
    shape: Any, low: Any, high: Any, dtype: Any = None, name: str | None = None, seed: int | None = None
) -> Any:
    return variable(random_uniform(shape, low, high, dtype, seed), dtype, name)


def shape(x: Any) -> Any:
    return tf.shape(x)


def int_shape(x: Any) -> tuple[int | None, ...] | None:
    found = tf.TensorShape(x.shape)
    return None if found.rank is None else tuple(found.as_list())


def ndim(x: Any) -> int | None:
    return tf.TensorShape(x.shape).rank


def dtype(x: Any) -> str:
    return tf.as_dtype(x.dtype).base_dtype.name


def count_params(x: Any) -> int:
    return int(math.prod(x.shape.as_list()))


def is_sparse(tensor: Any) -> bool:
    return isinstance(tensor, tf.SparseTensor)


def to_dense(tensor: Any) -> Any:
    return tf.sparse_tensor_to_dense(tensor) if is_sparse(tensor) else tensor


def batch_get_value(tensors: Sequence[Any]) -> Any:
    if tf.executing_eagerly():
        return [x.numpy() for x in tensors]
    return get_session(tensors).run(list(tensors)) if tensors else []


def get_value(x: Any) -> Any:
    return batch_get_value([x])[0] if tf.is_tensor(x) else x


def eval(x: Any) -> Any:
    return get_value(to_dense(x))


def batch_set_value(tuples: Iterable[tuple[Any, Any]]) -> None:
    for target, value in tuples:
        if tf.executing_eagerly_outside_functions():
            target.assign(np.asarray(value, dtype(target)))
        else:
            target.load(value, get_session([target]))


def set_value(x: Any, value: Any) -> None:
    batch_set_value([(x, value)])


def update(x: Any, new_x: Any) -> Any:
    return tf.assign(x, new_x)


def update_add(x: Any, increment: Any) -> Any:
    return tf.assign_add(x, increment)


def update_sub(x: Any, decrement: Any) -> Any:
    return tf.assign_sub(x, decrement)


def moving_average_update(x: Any, value: Any, momentum: Any) -> Any:
    return tf.train.assign_moving_average(x, value, momentum, zero_debias=True)


def gradients(loss: Any, variables: Any) -> Any:
    return tf.gradients(loss, variables, colocate_gradients_with_ops=True)


def stop_gradient(variables: Any) -> Any:
    return tf.nest.map_structure(tf.stop_gradient, variables)


def function(inputs: Any, outputs: Any, updates: Any = None, name: str | None = None) -> Callable[[Any], Any]:
    """Maps the values of `inputs` to those of `outputs`, and then runs `updates`: ops, or pairs to assign."""
    sources = tf.nest.flatten(inputs)
    with tf.control_dependencies(tf.nest.flatten(outputs)[:1]):
        step = tf.group(*(tf.assign(*each) if isinstance(each, tuple) else each for each in updates or ()))

    def call(values: Any) -> Any:
        # A value may itself be a list of numbers.
        flat = values if inputs == sources and isinstance(values, list | tuple) else tf.nest.flatten(values)
        feeds = {x: value for x, value in zip(sources, flat) if value is not None}
        connected = {x: feeds.pop(x) for x in list(feeds) if isinstance(feeds[x], tf.Tensor | tf.Variable)}
        if connected:
            return run_connected(get_session(sources), [outputs, step], feeds, connected)[0]
        return get_session(sources).run([outputs, step], feeds)[0]

    return call


def print_tensor(x: Any, message: str = "") -> Any:
    """`x`, which is printed after the message whenever the result is computed."""
    with tf.control_dependencies([tf.print(message, x, output_stream=sys.stdout)]):
        return tf.identity(x)
