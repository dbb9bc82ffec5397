"""Further cells made of other cells."""

from __future__ import annotations

import math
from typing import Any

from minigraph.api.contrib.layers.utils import last_dimension
from minigraph.api.contrib.rnn.cells import linear
from minigraph.api.layers import named
from minigraph.api.nn.rnn_cell.base import RNNCell
from minigraph.api.nn.rnn_cell.wrappers import Wrapper
from minigraph.framework import nest
from minigraph.ops import arrays, maths, nn
from minigraph.ops.random import initializers
from minigraph.ops.state import get_variable, get_variable_scope, variable_scope


def _positive(name: str, value: int) -> int:
    if value < 1:
        raise ValueError(f"{name} must be positive, but is {value}.")
    return value


class OutputProjectionWrapper(Wrapper):
    """Puts a dense layer after a cell."""

    def __init__(self, cell: Any, output_size: int, activation: Any = None, reuse: Any = None) -> None:
        super().__init__(cell, _reuse=reuse)
        self._output_size, self._activation = _positive("output_size", output_size), named.activation(activation)

    @property
    def output_size(self) -> int:
        return self._output_size

    def call(self, inputs: Any, state: Any) -> Any:
        output, state = self.cell(inputs, state)
        return self._activation(linear(output, self._output_size, True)), state


class InputProjectionWrapper(Wrapper):
    """Puts a dense layer before a cell. `input_size` has no effect."""

    def __init__(
        self, cell: Any, num_proj: int, activation: Any = None, input_size: Any = None, reuse: Any = None
    ) -> None:
        super().__init__(cell, _reuse=reuse)
        self._num_proj, self._activation = num_proj, named.activation(activation)

    def call(self, inputs: Any, state: Any) -> Any:
        return self.cell(self._activation(linear(inputs, self._num_proj, True)), state)


class EmbeddingWrapper(Wrapper):
    """Takes ids, and gives a cell their rows of the variable `embedding`."""

    def __init__(
        self, cell: Any, embedding_classes: int, embedding_size: int, initializer: Any = None, reuse: Any = None
    ) -> None:
        super().__init__(cell, _reuse=reuse)
        self._shape = [_positive("embedding_classes", embedding_classes), _positive("embedding_size", embedding_size)]
        self._initializer = initializer

    def call(self, inputs: Any, state: Any) -> Any:
        of_unit_variance = initializers.RandomUniform(-math.sqrt(3), math.sqrt(3))
        initializer = self._initializer or get_variable_scope().initializer or of_unit_variance
        table = get_variable("embedding", self._shape, nest.flatten(state)[0].dtype, initializer)
        return self.cell(nn.embedding_lookup(table, arrays.reshape(inputs, [-1])), state)


class HighwayWrapper(Wrapper):
    """Mixes a cell's inputs and outputs through learned gates (Srivastava et al., 2015)."""

    def __init__(self, cell: Any, couple_carry_transform_gates: bool = True, carry_bias_init: float = 1.0) -> None:
        super().__init__(cell)
        self._is_coupled, self._carry_bias = couple_carry_transform_gates, carry_bias_init

    def _mixed(self, inputs: Any, outputs: Any) -> Any:
        inputs.shape.assert_is_compatible_with(outputs.shape)
        width = last_dimension(inputs.shape)

        def gate(name: str, first_bias: float) -> Any:
            weights = get_variable(f"{name}_w", [width, width])
            bias = get_variable(f"{name}_b", [width], initializer=initializers.Constant(first_bias))
            return maths.sigmoid(nn.xw_plus_b(inputs, weights, bias))

        carry = gate("carry", self._carry_bias)
        return inputs * carry + outputs * (1 - carry if self._is_coupled else gate("transform", -self._carry_bias))

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Any:
        outputs, state = self.cell(inputs, state, scope=scope)
        return nest.map_structure(self._mixed, inputs, outputs), state


class CompiledWrapper(Wrapper):
    """The cell as it is: every step is compiled here, with or without `compile_stateful`."""

    def __init__(self, cell: Any, compile_stateful: bool = False) -> None:
        super().__init__(cell)

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Any:
        return self.cell(inputs, state, scope=scope)


class AttentionCellWrapper(Wrapper):
    """Lets a cell attend to its own last `attn_length` outputs (Cheng et al., 2016)."""

    def __init__(
        self,
        cell: Any,
        attn_length: int,
        attn_size: int | None = None,
        attn_vec_size: int | None = None,
        input_size: int | None = None,
        state_is_tuple: bool = True,
        reuse: Any = None,
    ) -> None:
        super().__init__(cell, _reuse=reuse)
        if nest.is_nested(cell.state_size) and not state_is_tuple:
            raise ValueError("The cell has a tuple of states, which needs state_is_tuple=True.")
        self._length, self._width = _positive("attn_length", attn_length), attn_size or cell.output_size
        self._key_width, self._input_size, self._state_is_tuple = (
            attn_vec_size or self._width,
            input_size,
            state_is_tuple,
        )

    @property
    def _sizes(self) -> tuple[Any, int, int]:
        return self.cell.state_size, self._width, self._width * self._length

    @property
    def state_size(self) -> Any:
        return self._sizes if self._state_is_tuple else sum(self._sizes)

    @property
    def output_size(self) -> Any:
        return self._width

    def zero_state(self, batch_size: Any, dtype: Any) -> Any:
        return RNNCell.zero_state(self, batch_size, dtype)

    def _attend(self, state: Any, window: Any) -> Any:
        with variable_scope("attention"):
            kernel = get_variable("attn_w", [1, 1, self._width, self._key_width], window.dtype)
            scorer = get_variable("attn_v", [self._key_width], window.dtype)
            query = arrays.expand_dims(linear(state, self._key_width, True), 1)
            scores = maths.reduce_sum(scorer * maths.tanh(maths.tensordot(window, kernel[0, 0], 1) + query), 2)
            return maths.reduce_sum(arrays.expand_dims(nn.softmax(scores), 2) * window, 1)

    def call(self, inputs: Any, state: Any) -> Any:
        inner, context, past = state if self._state_is_tuple else arrays.split(state, list(self._sizes), 1)
        output, inner = self.cell(
            linear([inputs, context], self._input_size or last_dimension(inputs.shape), True), inner
        )
        context = self._attend(inner, arrays.reshape(past, [-1, self._length, self._width]))
        with variable_scope("attn_output_projection"):
            output = linear([output, context], self._width, True)
        state = (inner, context, arrays.concat([past[:, self._width :], output], 1))
        return output, state if self._state_is_tuple else arrays.concat(state, 1)
