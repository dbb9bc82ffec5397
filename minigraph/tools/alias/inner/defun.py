"""`function.Defun`."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

import minigraph as tf
from minigraph.framework import Tensor
from minigraph.framework.conversion import convert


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
            with tf.name_scope(name, function.__name__.strip("<>"), args):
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
