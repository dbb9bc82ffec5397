"""Cells that rewire the gates of the GRU and the LSTM."""

from __future__ import annotations

import math
from typing import Any

from minigraph.api.contrib.layers.utils import last_dimension
from minigraph.api.contrib.rnn.cells import MemoryCell, linear
from minigraph.api.layers.named import ZEROS
from minigraph.api.nn.rnn_cell.base import LSTMStateTuple, RNNCell
from minigraph.api.nn.rnn_cell.cells import UnitsCell
from minigraph.ops import arrays, basic, maths, nn, random
from minigraph.ops.arrays.known_sizes import size_along
from minigraph.ops.maths import sigmoid, tanh
from minigraph.ops.random import initializers
from minigraph.ops.state import get_variable, get_variable_scope, variable_scope


def best_effort_input_batch_size(flat_input: Any) -> Any:
    """The size of the inputs' second axis: a number if the graph knows it of any, and otherwise a tensor."""
    known = (x.shape.with_rank_at_least(2).as_list()[1] for x in flat_input if x.shape.rank is not None)
    found = next((size for size in known if size is not None), None)
    return size_along(flat_input[0], 1) if found is None else found


class _IndependentCell(UnitsCell):
    """Each unit's gates see all the inputs, but only that unit's own output."""

    _kernel_initializer: Any
    _bias_initializer: Any

    def _add_gates(self, prefix: str, inputs_shape: Any, count: int, default_bias: Any, suffix: str = "_w") -> Any:
        width = count * self._num_units
        kernel_shape = [self._input_width(inputs_shape), width]
        kernel = self.add_weight(f"{prefix}kernel{suffix}", kernel_shape, initializer=self._kernel_initializer)
        own = self.add_weight(f"{prefix}kernel_u", [1, width], initializer=initializers.RandomUniform(-1, 1))
        bias = self.add_weight(f"{prefix}bias", [width], initializer=self._bias_initializer or default_bias)
        return lambda x, hidden: nn.bias_add(maths.matmul(x, kernel) + arrays.tile(hidden, [1, count]) * own, bias)


class IndyGRUCell(_IndependentCell):
    """A GRU in which each unit sees only its own state."""

    def __init__(
        self,
        num_units: int,
        activation: Any = None,
        reuse: Any = None,
        kernel_initializer: Any = None,
        bias_initializer: Any = None,
        name: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(num_units, activation, reuse, name, dtype)
        self._kernel_initializer, self._bias_initializer = kernel_initializer, bias_initializer

    def build(self, inputs_shape: Any) -> None:
        self._gates = self._add_gates("gates/", inputs_shape, 2, initializers.Ones())
        self._candidate = self._add_gates("candidate/", inputs_shape, 1, ZEROS, suffix="")
        self.built = True

    def call(self, inputs: Any, state: Any) -> Any:
        read, keep = arrays.split(sigmoid(self._gates(inputs, state)), 2, 1)
        output = keep * state + (1 - keep) * self._activation(self._candidate(inputs, read * state))
        return output, output


class IndyLSTMCell(_IndependentCell):
    """An LSTM in which each unit sees only its own state (Gonnet and Deselaers, 2019)."""

    def __init__(
        self,
        num_units: int,
        forget_bias: float = 1.0,
        activation: Any = None,
        reuse: Any = None,
        kernel_initializer: Any = None,
        bias_initializer: Any = None,
        name: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(num_units, activation, reuse, name, dtype)
        self._kernel_initializer, self._bias_initializer = kernel_initializer, bias_initializer
        self._forget_bias = forget_bias

    @property
    def state_size(self) -> Any:
        return LSTMStateTuple(self._num_units, self._num_units)

    def build(self, inputs_shape: Any) -> None:
        self._gates = self._add_gates("", inputs_shape, 4, ZEROS)
        self.built = True

    def call(self, inputs: Any, state: Any) -> Any:
        write, candidate, keep, read = arrays.split(self._gates(inputs, state[1]), 4, 1)
        memory = sigmoid(keep + self._forget_bias) * state[0] + sigmoid(write) * self._activation(candidate)
        output = sigmoid(read) * self._activation(memory)
        return output, LSTMStateTuple(memory, output)


def _scoped_linear(scope: str, args: Any, width: int, bias: bool) -> Any:
    with variable_scope(scope):
        return linear(args, width, bias)


class GLSTMCell(MemoryCell):
    """An LSTM whose inputs and units are split into groups, each with a kernel of its own (Kuchaiev et al., 2017)."""

    def __init__(
        self,
        num_units: int,
        initializer: Any = None,
        num_proj: int | None = None,
        number_of_groups: int = 1,
        forget_bias: float = 1.0,
        activation: Any = tanh,
        reuse: Any = None,
    ) -> None:
        super().__init__(num_units, num_proj, reuse)
        if num_units % number_of_groups or self.output_size % number_of_groups:
            raise ValueError(f"num_units and num_proj must be divisible by number_of_groups, {number_of_groups}.")
        self._initializer, self._groups = initializer, number_of_groups
        self._forget_bias, self._activation = forget_bias, activation

    def call(self, inputs: Any, state: Any) -> Any:
        (memory, hidden), units = state, self._num_units
        if (width := last_dimension(inputs.shape)) % self._groups:
            raise ValueError(f"The input size, {width}, must be divisible by number_of_groups, {self._groups}.")
        with variable_scope(get_variable_scope(), initializer=self._initializer, auxiliary_name_scope=False):
            groups = enumerate(zip(arrays.split(inputs, self._groups, 1), arrays.split(hidden, self._groups, 1)))
            products = [_scoped_linear(f"group{i}", list(x), 4 * units // self._groups, False) for i, x in groups]
            gates = [
                nn.bias_add(arrays.concat(list(parts), 1), get_variable(f"bias_{gate}", [units], inputs.dtype, ZEROS))
                for gate, parts in zip("ijfo", zip(*(arrays.split(product, 4, 1) for product in products)))
            ]
        # As in TensorFlow, `activation` is applied to the memory only, and never to the candidate.
        write, candidate, keep, read = gates
        memory = sigmoid(keep + self._forget_bias) * memory + sigmoid(write) * tanh(candidate)
        output = sigmoid(read) * self._activation(memory)
        if self._num_proj:
            output = _scoped_linear("projection", output, self._num_proj, False)
        return output, LSTMStateTuple(memory, output)


class IntersectionRNNCell(RNNCell):
    """Has one gate along time and one along depth (Collins et al., 2017).

    Inputs of another width than `num_units` are projected, if `num_in_proj` is given.
    """

    def __init__(
        self,
        num_units: int,
        num_in_proj: int | None = None,
        initializer: Any = None,
        forget_bias: float = 1.0,
        y_activation: Any = nn.relu,
        reuse: Any = None,
    ) -> None:
        super().__init__(_reuse=reuse)
        self._num_units, self._projects, self._initializer = num_units, bool(num_in_proj), initializer
        self._forget_bias, self._y_activation = forget_bias, y_activation

    @property
    def state_size(self) -> Any:
        return self._num_units

    @property
    def output_size(self) -> Any:
        return self._num_units

    def call(self, inputs: Any, state: Any) -> Any:
        with variable_scope(get_variable_scope(), initializer=self._initializer, auxiliary_name_scope=False):
            if (width := last_dimension(inputs.shape)) != self._num_units:
                if not self._projects:
                    raise ValueError(f"Inputs of width {width} for {self._num_units} units need num_in_proj.")
                inputs = _scoped_linear("in_projection", inputs, self._num_units, True)
            keep, candidate, carry, fresh = arrays.split(linear([inputs, state], 4 * self._num_units, True), 4, 1)
        keep, carry = sigmoid(keep + self._forget_bias), sigmoid(carry + self._forget_bias)
        return carry * inputs + (1 - carry) * self._y_activation(fresh), keep * state + (1 - keep) * tanh(candidate)


class PhasedLSTMCell(MemoryCell):
    """An LSTM whose units each change during only a part of their own period (Neil et al., 2016).

    Its inputs are a pair: a column of times, and the features.
    """

    def __init__(
        self,
        num_units: int,
        use_peepholes: bool = False,
        leak: float = 0.001,
        ratio_on: float = 0.1,
        trainable_ratio_on: bool = True,
        period_init_min: float = 1.0,
        period_init_max: float = 1000.0,
        reuse: Any = None,
    ) -> None:
        super().__init__(num_units, None, reuse)
        self._use_peepholes, self._leak = use_peepholes, leak
        self._ratio_on, self._trainable_ratio_on = ratio_on, trainable_ratio_on
        self._log_periods = math.log(period_init_min), math.log(period_init_max)

    def _first_periods(self, shape: Any, dtype: Any, partition_info: Any = None) -> Any:
        return maths.exp(random.random_uniform(shape, *self._log_periods, dtype))

    def _openness(self, time: Any, dtype: Any) -> Any:
        shape = [self._num_units]
        period = get_variable("period", shape, dtype, self._first_periods)
        phase = get_variable("phase", shape, dtype, initializers.RandomUniform(0.0, period.initial_value))
        share = get_variable(
            "ratio_on", shape, dtype, initializers.Constant(self._ratio_on), None, self._trainable_ratio_on
        )
        # The times may be of a wider type than the weights.
        elapsed, length = time - maths.cast(phase, time.dtype), maths.cast(period, time.dtype)
        within = elapsed + basic.stop_gradient(maths.floormod(elapsed, length) - elapsed)
        place = maths.cast(within / length, dtype)
        rising = 2 * place / share
        return arrays.where(place < share / 2, rising, arrays.where(place < share, 2 - rising, self._leak * place))

    def call(self, inputs: Any, state: Any) -> Any:
        (time, x), (memory, hidden), units = inputs, state, self._num_units
        gates = _scoped_linear("mask_gates", [x, hidden, *[memory] * self._use_peepholes], 2 * units, True)
        write, keep = arrays.split(sigmoid(gates), 2, 1)
        fresh = keep * memory + write * tanh(_scoped_linear("new_input", [x, hidden], units, True))
        read = sigmoid(_scoped_linear("output_gate", [x, hidden, *[fresh] * self._use_peepholes], units, True))
        openness = self._openness(time, x.dtype)
        output = openness * tanh(fresh) * read + (1 - openness) * hidden
        return output, LSTMStateTuple(openness * fresh + (1 - openness) * memory, output)
