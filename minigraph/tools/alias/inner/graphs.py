"""Helpers for code that builds graphs."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext as NullContextmanager
from typing import Any, NamedTuple

import minigraph as tf
from minigraph.framework import IndexedSlices, Operation, Tensor
from minigraph.framework.conversion import convert
from minigraph.framework.devices import canonical_name, merge_names
from minigraph.framework.graph import default_graphs
from minigraph.ops.core import GRADIENTS

__all__ = [
    "NullContextmanager",
    "convert_n_to_tensor",
    "convert_n_to_tensor_or_indexed_slices",
    "convert_to_tensor_v2",
    "get_all_collection_keys",
    "get_gradient_function",
    "has_default_graph",
    "inside_function",
    "internal_convert_n_to_tensor",
    "internal_convert_to_tensor",
    "name_from_scope_name",
    "uid",
]

uid = itertools.count().__next__


def internal_convert_to_tensor(
    value: Any, dtype: Any = None, name: str | None = None, as_ref: bool = False, preferred_dtype: Any = None
) -> Tensor:
    """`convert_to_tensor`, which with `as_ref` gives a ref variable's own tensor."""
    return convert(value, dtype, name, as_ref=as_ref, preferred_dtype=preferred_dtype)


def convert_to_tensor_v2(value: Any, dtype: Any = None, dtype_hint: Any = None, name: str | None = None) -> Tensor:
    return tf.convert_to_tensor(value, dtype, name, dtype_hint)


def _numbered(values: Sequence[Any], name: str | None) -> list[tuple[Any, str | None]]:
    if not isinstance(values, Sequence):
        raise TypeError(f"values must be a sequence, but got {values!r}.")
    return [(value, name and f"{name}_{index}") for index, value in enumerate(values)]


def internal_convert_n_to_tensor(
    values: Sequence[Any], dtype: Any = None, name: str | None = None, as_ref: bool = False, preferred_dtype: Any = None
) -> list[Tensor]:
    return [internal_convert_to_tensor(x, dtype, own, as_ref, preferred_dtype) for x, own in _numbered(values, name)]


def convert_n_to_tensor(
    values: Sequence[Any], dtype: Any = None, name: str | None = None, preferred_dtype: Any = None
) -> list[Tensor]:
    return internal_convert_n_to_tensor(values, dtype, name, False, preferred_dtype)


def convert_n_to_tensor_or_indexed_slices(values: Sequence[Any], dtype: Any = None, name: str | None = None) -> Any:
    pairs = _numbered(values, name)
    return [None if x is None else tf.convert_to_tensor_or_indexed_slices(x, dtype, own) for x, own in pairs]


def get_all_collection_keys() -> list[str]:
    return tf.get_default_graph().get_all_collection_keys()


def get_gradient_function(op: Operation) -> Callable[..., Any] | None:
    """None for an op without inputs, or one that is declared to have no gradient."""
    if not op.inputs:
        return None
    if op.gradient_type not in GRADIENTS:
        raise LookupError(f"gradient registry has no entry for: {op.gradient_type}")
    return GRADIENTS[op.gradient_type]


def colocate_with_for_gradient(op: Any, gradient_uid: Any, ignore_existing: bool = False) -> Any:
    return tf.colocate_with(op, ignore_existing)


def merge_device(spec: Any) -> Callable[[Operation], str]:
    """A device function that fills in, from `spec`, what an op's device leaves open."""
    outer = canonical_name(spec)
    return lambda op: merge_names(outer, op.device or "")


def has_default_graph() -> bool:
    """Whether this thread is inside `Graph.as_default()`."""
    return bool(default_graphs.items())


def inside_function() -> bool:
    return tf.get_default_graph().building_function


def name_from_scope_name(name: str) -> str:
    return name and name.removesuffix("/")


def is_constant(tensor_or_op: Tensor | Operation) -> bool:
    return (tensor_or_op.op if isinstance(tensor_or_op, Tensor) else tensor_or_op).type == "Const"


def with_dependencies(dependencies: Iterable[Any], output_tensor: Any, name: str | None = None) -> Any:
    """`output_tensor`, once `dependencies` have run."""
    if tf.executing_eagerly():
        return output_tensor
    dependencies = list(dependencies)
    with tf.name_scope(name, "control_dependency", [*dependencies, output_tensor]) as scope:
        with tf.colocate_with(output_tensor), tf.control_dependencies(dependencies):
            value = tf.convert_to_tensor_or_indexed_slices(output_tensor)
            if isinstance(value, IndexedSlices):
                return IndexedSlices(tf.identity(value.values, name=scope), value.indices, value.dense_shape)
            return tf.identity(value, name=scope)


class Defun:
    """Decorates a function of tensors, whose ops then join the graph at each call.

    `python_grad_func(op, *dy)` or `grad_func(*x, *dy)` replaces its gradient, and `shape_func(op)` gives the shapes of
    its results. The other keywords are hints about inlining and naming.
    """

    def __init__(
        self, *input_types: Any, grad_func: Any = None, python_grad_func: Any = None, shape_func: Any = None, **_: Any
    ) -> None:
        self._input_types, self._shape_func = input_types, shape_func
        self._gradient = python_grad_func or (grad_func and (lambda op, *dy: grad_func(*op.inputs, *dy)))

    def __call__(self, function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def call(*args: Any, name: str | None = None) -> Any:
            if self._input_types and len(args) != len(self._input_types):
                raise ValueError(f"Expected number of arguments: {len(self._input_types)}, received: {len(args)}")
            with tf.name_scope(name, function.__name__, args):
                inputs = [convert(x, dtype) for x, dtype in itertools.zip_longest(args, self._input_types)]
                result = function(*inputs)
                outputs = [convert(y) for y in tf.nest.flatten(result) if y is not None]
                outputs = self._finished(inputs, outputs) if outputs else []
            return outputs[0] if len(outputs) == 1 else tuple(outputs)

        return call

    def _finished(self, inputs: list[Tensor], results: list[Tensor]) -> list[Tensor]:
        marker = tf.identity_n.make(([*results, *inputs],), {})
        outputs: list[Tensor] = marker.outputs[: len(results)]
        call = _Call(inputs, outputs, marker.name)
        if self._gradient:
            marker.custom_gradient = lambda _, *dy: [
                *[None] * len(outputs),
                *tf.nest.flatten(self._gradient(call, *dy[: len(outputs)])),
            ]
        for output, shape in zip(outputs, self._shape_func(call) if self._shape_func else ()):
            output.set_shape(shape)
        return outputs


class _Call(NamedTuple):
    """Stands for the one op that a call would be in TensorFlow."""

    inputs: list[Tensor]
    outputs: list[Tensor]
    name: str
