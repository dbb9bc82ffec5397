"""Further recurrent cells."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from minigraph.api.contrib.layers.normalizers import layer_norm
from minigraph.api.contrib.layers.utils import last_dimension
from minigraph.api.layers.named import ZEROS
from minigraph.api.nn.rnn_cell.base import LSTMStateTuple, RNNCell
from minigraph.api.nn.rnn_cell.cells import UnitsCell, affine, clipped
from minigraph.framework import TensorShape, nest
from minigraph.ops import arrays, maths, nn
from minigraph.ops.maths import sigmoid, tanh
from minigraph.ops.random import initializers
from minigraph.ops.state import get_variable, get_variable_scope, variable_scope


def linear(
    args: Any, output_size: int, bias: bool, bias_initializer: Any = None, kernel_initializer: Any = None
) -> Any:
    """One or more matrices, side by side, times the variable `kernel` of the current scope, plus its `bias`."""
    parts = nest.flatten(args)
    if not parts or any(x.shape.rank != 2 or x.shape.as_list()[1] is None for x in parts):
        raise ValueError(f"linear needs matrices of known width, but has the shapes {[str(x.shape) for x in parts]}.")
    joined, dtype = parts[0] if len(parts) == 1 else arrays.concat(parts, 1), parts[0].dtype.base_dtype
    product = maths.matmul(joined, get_variable("kernel", [joined.shape[1], output_size], dtype, kernel_initializer))
    return (
        nn.bias_add(product, get_variable("bias", [output_size], dtype, bias_initializer or ZEROS)) if bias else product
    )


class MemoryCell(RNNCell):
    """Has an LSTM's state, and makes its variables while it is called."""

    def __init__(self, num_units: int, num_proj: int | None, reuse: Any, **kwargs: Any) -> None:
        super().__init__(_reuse=reuse, **kwargs)
        self._num_units, self._num_proj = num_units, num_proj

    @property
    def state_size(self) -> Any:
        return LSTMStateTuple(self._num_units, self.output_size)

    @property
    def output_size(self) -> Any:
        return self._num_proj or self._num_units


def _normalized(x: Any, scope: str, first_values: Sequence[float] | None) -> Any:
    if first_values is None:
        return x
    with variable_scope(scope):
        for name, value in zip(("gamma", "beta"), first_values):
            get_variable(name, x.shape[-1:], x.dtype, initializers.Constant(value))
    return layer_norm(x, reuse=True, scope=scope)


class LayerNormBasicLSTMCell(MemoryCell):
    """An LSTM that normalizes its gates and memory (Ba et al., 2016), and may drop from its candidate.

    `input_size` has no effect.
    """

    def __init__(
        self,
        num_units: int,
        forget_bias: float = 1.0,
        input_size: Any = None,
        activation: Any = tanh,
        layer_norm: bool = True,
        norm_gain: float = 1.0,
        norm_shift: float = 0.0,
        dropout_keep_prob: Any = 1.0,
        dropout_prob_seed: int | None = None,
        reuse: Any = None,
    ) -> None:
        super().__init__(num_units, None, reuse)
        self._forget_bias, self._activation = forget_bias, activation
        self._norm = (norm_gain, norm_shift) if layer_norm else None
        self._keep_prob, self._seed = dropout_keep_prob, dropout_prob_seed

    def call(self, inputs: Any, state: Any) -> Any:
        memory, hidden = state
        # Without normalization the bias takes the scope's initializer, as the kernel does.
        gates = linear([inputs, hidden], 4 * self._num_units, False)
        if self._norm is None:
            gates = nn.bias_add(gates, get_variable("bias", gates.shape[1:], gates.dtype))
        named = zip(arrays.split(gates, 4, 1), ("input", "transform", "forget", "output"))
        write, candidate, keep, read = (_normalized(gate, scope, self._norm) for gate, scope in named)
        candidate = nn.dropout(self._activation(candidate), self._keep_prob, seed=self._seed)
        memory = _normalized(
            memory * sigmoid(keep + self._forget_bias) + sigmoid(write) * candidate, "state", self._norm
        )
        output = self._activation(memory) * sigmoid(read)
        return output, LSTMStateTuple(memory, output)


def sharded(name: str, rows: int, columns: int, dtype: Any, count: int) -> Any:
    if count > rows:
        raise ValueError(f"Too many shards: {count} for {rows} rows.")
    shards = [get_variable(f"{name}_{i}", [rows // count + (i < rows % count), columns], dtype) for i in range(count)]
    return shards[0] if count == 1 else arrays.concat(shards, 0)


class CoupledInputForgetGateLSTMCell(MemoryCell):
    """An LSTM that writes as much as it forgets (Greff et al., 2015)."""

    def __init__(
        self,
        num_units: int,
        use_peepholes: bool = False,
        initializer: Any = None,
        num_proj: int | None = None,
        proj_clip: Any = None,
        num_unit_shards: int = 1,
        num_proj_shards: int = 1,
        forget_bias: float = 1.0,
        state_is_tuple: bool = True,
        activation: Any = tanh,
        reuse: Any = None,
        layer_norm: bool = False,
        norm_gain: float = 1.0,
        norm_shift: float = 0.0,
    ) -> None:
        super().__init__(num_units, num_proj, reuse)
        self._use_peepholes, self._initializer, self._proj_clip = use_peepholes, initializer, proj_clip
        self._shards, self._forget_bias, self._activation = (num_unit_shards, num_proj_shards), forget_bias, activation
        self._state_is_tuple, self._norm = state_is_tuple, (norm_gain, norm_shift) if layer_norm else None

    @property
    def state_size(self) -> Any:
        return super().state_size if self._state_is_tuple else sum(super().state_size)

    def call(self, inputs: Any, state: Any) -> Any:
        units, dtype = self._num_units, inputs.dtype
        memory, hidden = state if self._state_is_tuple else arrays.split(state, [units, self.output_size], 1)
        joined = arrays.concat([inputs, hidden], 1)
        with variable_scope(get_variable_scope(), initializer=self._initializer, auxiliary_name_scope=False):
            gates = maths.matmul(joined, sharded("W", last_dimension(joined.shape), 3 * units, dtype, self._shards[0]))
            bias = get_variable("B", [3 * units], dtype, ZEROS)
            parts = arrays.split(gates if self._norm else nn.bias_add(gates, bias), 3, 1)
            candidate, keep, read = (
                _normalized(*pair, self._norm) for pair in zip(parts, ("transform", "forget", "output"))
            )
            peepholes = [get_variable(f"W_{gate}_diag", [units], dtype) for gate in "FO" if self._use_peepholes]
            keep = sigmoid(keep + self._forget_bias + (peepholes[0] * memory if peepholes else 0))
            memory = _normalized(keep * memory + (1 - keep) * self._activation(candidate), "state", self._norm)
            output = sigmoid(read + peepholes[1] * memory if peepholes else read) * self._activation(memory)
            if self._num_proj:
                projection = sharded("W_P", units, self._num_proj, dtype, self._shards[1])
                output = clipped(maths.matmul(output, projection), self._proj_clip)
        return output, LSTMStateTuple(memory, output) if self._state_is_tuple else arrays.concat([memory, output], 1)


class NASCell(MemoryCell):
    """The cell that the architecture search of Zoph and Le (2017) found."""

    def __init__(
        self, num_units: int, num_proj: int | None = None, use_bias: bool = False, reuse: Any = None, **kwargs: Any
    ) -> None:
        super().__init__(num_units, num_proj, reuse, **kwargs)
        self._use_bias = use_bias

    def call(self, inputs: Any, state: Any) -> Any:
        (memory, hidden), width, dtype = state, 8 * self._num_units, inputs.dtype
        recurrent = maths.matmul(hidden, get_variable("recurrent_kernel", [self.output_size, width], dtype))
        fresh = linear(inputs, width, False)
        if self._use_bias:
            recurrent += get_variable("bias", [width], dtype, ZEROS)
        activations = (sigmoid, nn.relu, sigmoid, nn.relu, tanh, sigmoid, tanh, sigmoid)
        pairs = enumerate(zip(activations, arrays.split(fresh, 8, 1), arrays.split(recurrent, 8, 1)))
        leaves = [activate(x * h if index == 3 else x + h) for index, (activate, x, h) in pairs]
        memory = tanh(tanh(leaves[0] * leaves[1]) + memory) * tanh(leaves[2] + leaves[3])
        output = tanh(memory * tanh(tanh(leaves[4] * leaves[5]) + sigmoid(leaves[6] + leaves[7])))
        if self._num_proj:
            output = maths.matmul(output, get_variable("projection_weights", [self._num_units, self._num_proj], dtype))
        return output, LSTMStateTuple(memory, output)


class UGRNNCell(UnitsCell):
    """A plain cell with one gate, between its state and its candidate (Collins et al., 2017)."""

    def __init__(
        self,
        num_units: int,
        initializer: Any = None,
        forget_bias: float = 1.0,
        activation: Any = tanh,
        reuse: Any = None,
    ) -> None:
        super().__init__(num_units, activation, reuse, None, None)
        self._initializer, self._forget_bias = initializer, forget_bias

    def build(self, inputs_shape: Any) -> None:
        self._add_affine(inputs_shape, 2 * self._num_units, self._initializer)

    def call(self, inputs: Any, state: Any) -> Any:
        keep, candidate = arrays.split(affine(inputs, state, self._kernel, self._bias), 2, 1)
        keep = sigmoid(keep + self._forget_bias)
        output = keep * state + (1 - keep) * self._activation(candidate)
        return output, output


class SRUCell(UnitsCell):
    """The simple recurrent unit (Lei et al., 2017), whose gates see only the inputs."""

    def __init__(
        self, num_units: int, activation: Any = None, reuse: Any = None, name: Any = None, **kwargs: Any
    ) -> None:
        super().__init__(num_units, activation, reuse, name, kwargs.pop("dtype", None), **kwargs)

    def build(self, inputs_shape: Any) -> None:
        self._kernel = self.add_weight("kernel", [self._input_width(inputs_shape), 4 * self._num_units])
        self._bias = self.add_weight("bias", [2 * self._num_units], initializer=ZEROS)

    def call(self, inputs: Any, state: Any) -> Any:
        sizes = [self._num_units * count for count in (1, 2, 1)]
        candidate, gates, skipped = arrays.split(maths.matmul(inputs, self._kernel), sizes, 1)
        keep, read = arrays.split(sigmoid(nn.bias_add(gates, self._bias)), 2, 1)
        memory = keep * state + (1 - keep) * candidate
        return read * self._activation(memory) + (1 - read) * skipped, memory


class IndRNNCell(UnitsCell):
    """A plain cell in which each unit sees only its own state (Li et al., 2018)."""

    def __init__(
        self, num_units: int, activation: Any = None, reuse: Any = None, name: Any = None, dtype: Any = None
    ) -> None:
        super().__init__(num_units, activation, reuse, name, dtype)

    def build(self, inputs_shape: Any) -> None:
        self._kernel = self.add_weight("kernel_w", [self._input_width(inputs_shape), self._num_units])
        self._decay = self.add_weight("kernel_u", [1, self._num_units], initializer=initializers.RandomUniform(-1, 1))
        self._bias = self.add_weight("bias", [self._num_units], initializer=ZEROS)

    def call(self, inputs: Any, state: Any) -> Any:
        output = self._activation(nn.bias_add(maths.matmul(inputs, self._kernel) + state * self._decay, self._bias))
        return output, output


class ConvLSTMCell(RNNCell):
    """An LSTM of sequences, images or volumes, whose products are convolutions (Shi et al., 2015).

    `initializers` has no effect, as in TensorFlow.
    """

    def __init__(
        self,
        conv_ndims: int,
        input_shape: Sequence[int],
        output_channels: int,
        kernel_shape: Sequence[int],
        use_bias: bool = True,
        skip_connection: bool = False,
        forget_bias: float = 1.0,
        initializers: Any = None,
        name: str = "conv_lstm_cell",
    ) -> None:
        super().__init__(name=name)
        if conv_ndims != len(input_shape) - 1:
            raise ValueError(f"Invalid input_shape {input_shape} for conv_ndims={conv_ndims}.")
        self._input_shape, self._channels, self._kernel_shape = list(input_shape), output_channels, kernel_shape
        self._use_bias, self._skip_connection, self._forget_bias = use_bias, skip_connection, forget_bias

    @property
    def state_size(self) -> Any:
        return LSTMStateTuple(TensorShape([*self._input_shape[:-1], self._channels]), self.output_size)

    @property
    def output_size(self) -> Any:
        return TensorShape([*self._input_shape[:-1], self._channels + self._input_shape[-1] * self._skip_connection])

    def call(self, inputs: Any, state: Any) -> Any:
        (memory, hidden), width = state, 4 * self._channels
        joined = arrays.concat([inputs, hidden], -1)
        kernel = get_variable("kernel", [*self._kernel_shape, last_dimension(joined.shape), width], joined.dtype)
        gates = nn.convolution(joined, kernel, "SAME")
        if self._use_bias:
            gates += get_variable("biases", [width], joined.dtype, ZEROS)
        write, candidate, keep, read = arrays.split(gates, 4, -1)
        memory = sigmoid(keep + self._forget_bias) * memory + sigmoid(write) * tanh(candidate)
        output = tanh(memory) * sigmoid(read)
        if self._skip_connection:
            output = arrays.concat([output, inputs], -1)
        return output, LSTMStateTuple(memory, output)


class Conv1DLSTMCell(ConvLSTMCell):
    """A `ConvLSTMCell` of sequences."""

    def __init__(self, name: str = "conv_1d_lstm_cell", **kwargs: Any) -> None:
        super().__init__(1, name=name, **kwargs)


class Conv2DLSTMCell(ConvLSTMCell):
    """A `ConvLSTMCell` of images."""

    def __init__(self, name: str = "conv_2d_lstm_cell", **kwargs: Any) -> None:
        super().__init__(2, name=name, **kwargs)


class Conv3DLSTMCell(ConvLSTMCell):
    """A `ConvLSTMCell` of volumes."""

    def __init__(self, name: str = "conv_3d_lstm_cell", **kwargs: Any) -> None:
        super().__init__(3, name=name, **kwargs)
