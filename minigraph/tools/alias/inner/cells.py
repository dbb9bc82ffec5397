"""The private helpers on which people built their own recurrent cells."""

from __future__ import annotations

from typing import Any

from minigraph.api.nn.rnn_cell.base import batched_shape, check_cell
from minigraph.framework import TensorShape, constant, is_tensor, nest
from minigraph.ops import arrays, maths, nn, random, state
from minigraph.ops.core.static import constant_value

__all__ = ["_BIAS_VARIABLE_NAME", "_WEIGHTS_VARIABLE_NAME", "_concat", "assert_like_rnncell"]

_BIAS_VARIABLE_NAME = "bias"
_WEIGHTS_VARIABLE_NAME = "kernel"


def assert_like_rnncell(cell_name: str, cell: Any) -> None:
    check_cell(cell, cell_name)


def _concat(prefix: Any, suffix: Any, static: bool = False) -> Any:
    """Joins two shapes, each of which may be one size: into a list if `static`, and otherwise into a tensor."""
    if static:
        known = [constant_value(part) if is_tensor(part) else part for part in (prefix, suffix)]
        shape = TensorShape(known[0]).concatenate(TensorShape(known[1]))
        return None if shape.rank is None else shape.as_list()
    parts = (each if is_tensor(each) else constant(TensorShape(each).as_list(), "int32") for each in (prefix, suffix))
    return batched_shape(*parts)


class _Linear:
    """`concat(args, 1) @ kernel + bias`, with variables that it gets from the current scope."""

    def __init__(
        self,
        args: Any,
        output_size: int,
        build_bias: bool,
        bias_initializer: Any = None,
        kernel_initializer: Any = None,
    ) -> None:
        inputs = nest.flatten(args)
        if args is None or not inputs:
            raise ValueError("`args` must be specified")
        shapes = [x.shape for x in inputs]
        if any(shape.rank != 2 or shape.as_list()[1] is None for shape in shapes):
            raise ValueError(f"linear is expecting 2D arguments of known width: {shapes}")
        width, dtype = sum(shape.as_list()[1] for shape in shapes), inputs[0].dtype.base_dtype
        self._weights = state.get_variable("kernel", [width, output_size], dtype, kernel_initializer)
        self._biases = None
        if build_bias:
            with state.variable_scope(state.get_variable_scope()) as scope:
                scope.set_partitioner(None)
                initializer = random.zeros_initializer() if bias_initializer is None else bias_initializer
                self._biases = state.get_variable("bias", [output_size], dtype, initializer)

    def __call__(self, args: Any) -> Any:
        inputs = nest.flatten(args)
        product = maths.matmul(inputs[0] if len(inputs) == 1 else arrays.concat(inputs, 1), self._weights)
        return product if self._biases is None else nn.bias_add(product, self._biases)


def _linear(
    args: Any, output_size: int, bias: bool, bias_initializer: Any = None, kernel_initializer: Any = None
) -> Any:
    return _Linear(args, output_size, bias, bias_initializer, kernel_initializer)(args)
