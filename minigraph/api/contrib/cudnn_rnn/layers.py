"""Stacks of recurrent layers with cuDNN's formulas and layout of parameters."""

from __future__ import annotations

import functools
from typing import Any

from minigraph.api.contrib.cudnn_rnn import parameters
from minigraph.api.contrib.cudnn_rnn.parameters import LINEAR_INPUT, UNIDIRECTIONAL, Converter, Weights
from minigraph.api.contrib.layers.utils import last_dimension
from minigraph.api.contrib.rnn.blocks import Step
from minigraph.api.layers import Layer, dropout
from minigraph.api.layers.input_spec import InputSpec
from minigraph.api.layers.named import ZEROS
from minigraph.api.nn.recurrent import as_lengths, loop_over_time, reversed_in_time, swap_time_and_batch
from minigraph.framework import (
    GraphKeys,
    TensorShape,
    add_to_collection,
    convert_to_tensor,
    dtypes,
    get_collection,
    init_scope,
)
from minigraph.ops import arrays, maths, nn, random
from minigraph.ops.arrays.known_sizes import size_along
from minigraph.ops.maths import sigmoid, tanh


class _CudnnRNN(Layer):
    """`num_layers` layers, with `dropout` between them. All their parameters are the variable `opaque_kernel`."""

    _MODE: str
    _SAVEABLE: type[parameters.Saveable]
    _STATE_COUNT = 1

    def __init__(
        self,
        num_layers: int,
        num_units: int,
        input_mode: str = LINEAR_INPUT,
        direction: str = UNIDIRECTIONAL,
        dropout: float = 0.0,
        seed: int | None = None,
        dtype: Any = dtypes.float32,
        kernel_initializer: Any = None,
        bias_initializer: Any = None,
        name: Any = None,
    ) -> None:
        super().__init__(name=name, dtype=dtype)
        parameters.check_input_mode(input_mode)
        if self.dtype not in ("float16", "float32", "float64"):
            raise ValueError(f"The type must be float16, float32 or float64, not {dtype}.")
        self.num_layers, self.num_units, self.num_dirs = num_layers, num_units, parameters.direction_count(direction)
        self.input_mode, self.direction, self.rnn_mode = input_mode, direction, self._MODE
        self._dropout, self._seed = dropout, seed
        self._kernel_initializer = kernel_initializer or random.glorot_uniform_initializer(seed)
        self._bias_initializer = bias_initializer or ZEROS
        self.input_size: int | None = None
        self.saveable: parameters.Saveable | None = None
        self.input_spec = InputSpec(ndim=3)

    def _converter(self) -> Converter:
        if self.input_size is None:
            raise RuntimeError(f"The layer {self.name} does not know its input size before it is built.")
        sizes = self.num_layers, self.num_units, self.input_size
        return self._SAVEABLE._CONVERTER(*sizes, None, self.input_mode, self.direction)

    @property
    def canonical_weight_shapes(self) -> list[tuple[int, int]]:
        """The shape of each gate's matrix, in the order in which they are stored."""
        return self._converter()._gate_shapes()

    @property
    def canonical_bias_shapes(self) -> list[list[int]]:
        count = 2 * self._SAVEABLE._CONVERTER._GATE_COUNT * self.num_dirs * self.num_layers
        return [[self.num_units] for _ in range(count)]

    def state_shape(self, batch_size: Any) -> tuple[list[Any], ...]:
        """The shape of `h`, and for an LSTM also of `c`."""
        return tuple([self.num_layers * self.num_dirs, batch_size, self.num_units] for _ in range(self._STATE_COUNT))

    def _first_value(self, shape: Any, dtype: Any, partition_info: Any = None) -> Any:
        kernels = [self._kernel_initializer(each, dtype=dtype) for each in self.canonical_weight_shapes]
        biases = [self._bias_initializer(each, dtype=dtype) for each in self.canonical_bias_shapes]
        return parameters.flattened(kernels + biases)

    def build(self, input_shape: Any) -> None:
        if self.built:
            return
        self.input_size = width = last_dimension(TensorShape(input_shape).with_rank(3))
        self.input_spec = InputSpec(ndim=3, axes={-1: width})
        size = sum(rows * (columns + 1) for rows, columns in self.canonical_weight_shapes)
        self.kernel = self.add_weight("opaque_kernel", [size], initializer=self._first_value)
        self.built = True
        if self.kernel.is_eager:
            return
        name = f"{self.kernel.op.name}_saveable"
        self.saveable = next((each for each in get_collection(GraphKeys.SAVEABLE_OBJECTS) if each.name == name), None)
        if self.saveable is None:
            with init_scope():
                settings = self.num_layers, self.num_units, width, self.input_mode, self.direction
                self.saveable = self._SAVEABLE(self.kernel, *settings, self.scope_name, name)
            add_to_collection(GraphKeys.SAVEABLE_OBJECTS, self.saveable)

    def _next_state(self, seen: Any, recalled: Any, state: tuple[Any, ...]) -> tuple[Any, ...]:
        """One step, from the projections of the input and of `h`."""
        raise NotImplementedError

    def _step(self, kernel: Any, bias: Any, seen: Any, state: tuple[Any, ...]) -> Any:
        state = self._next_state(seen, nn.bias_add(maths.matmul(state[0], kernel), bias), state)
        return state[0], state

    def _sweep(self, inputs: Any, weights: Weights, state: tuple[Any, ...], lengths: Any, is_backward: bool) -> Any:
        inputs = reversed_in_time(inputs, lengths, 0) if is_backward else inputs
        # One product for all the steps is much faster than one in each.
        seen = nn.bias_add(maths.tensordot(inputs, weights.input_kernel, [[2], [1]]), weights.input_bias)
        step = functools.partial(self._step, arrays.transpose(weights.state_kernel), weights.state_bias)
        outputs, state = loop_over_time(Step(step, self.num_units), seen, state, lengths, inputs.dtype)
        return reversed_in_time(outputs, lengths, 0) if is_backward else outputs, state

    def _first_states(self, initial_state: Any, inputs: Any) -> list[tuple[Any, ...]]:
        if initial_state is None:
            initial_state = tuple(arrays.zeros(shape, self.dtype) for shape in self.state_shape(size_along(inputs, 1)))
        if not isinstance(initial_state, tuple):
            raise TypeError(f"initial_state must be a tuple, not a {type(initial_state).__name__}.")
        if len(initial_state) != self._STATE_COUNT:
            raise ValueError(f"initial_state must hold {self._STATE_COUNT} tensors, not {len(initial_state)}.")
        parts = [convert_to_tensor(each, self.dtype) for each in initial_state]
        for part, shape in zip(parts, self.state_shape(inputs.shape[1])):
            part.set_shape(shape)
        return [*zip(*map(arrays.unstack, parts))]

    def call(
        self,
        inputs: Any,
        initial_state: Any = None,
        sequence_lengths: Any = None,
        time_major: bool = True,
        training: Any = True,
    ) -> Any:
        """The last layer's outputs, and a tuple of states. Without `time_major`, states are batch first too."""
        net = convert_to_tensor(inputs, self.dtype)
        if not time_major:
            net = swap_time_and_batch(net)
            if isinstance(initial_state, tuple):
                initial_state = tuple(swap_time_and_batch(convert_to_tensor(x, self.dtype)) for x in initial_state)
        lengths = None if sequence_lengths is None else as_lengths(sequence_lengths)
        sides = zip(self._converter()._unpacked(self.kernel), self._first_states(initial_state, net))
        last_states: list[Any] = []
        for layer in range(self.num_layers):
            if layer and self._dropout:
                seed = None if self._seed is None else self._seed + layer
                net = dropout(net, self._dropout, seed=seed, training=training)
            outputs, states = zip(*(self._sweep(net, *next(sides), lengths, i == 1) for i in range(self.num_dirs)))
            net = arrays.concat(outputs, 2)
            last_states += states
        stacked = tuple(arrays.stack(parts, 0 if time_major else 1) for parts in zip(*last_states))
        return net if time_major else swap_time_and_batch(net), stacked


class CudnnLSTM(_CudnnRNN):
    """Layers of `CudnnCompatibleLSTMCell`. The state is `(h, c)`."""

    _MODE, _SAVEABLE, _STATE_COUNT = "lstm", parameters.CudnnLSTMSaveable, 2

    def _next_state(self, seen: Any, recalled: Any, state: tuple[Any, ...]) -> tuple[Any, ...]:
        write, keep, candidate, read = arrays.split(seen + recalled, 4, 1)
        memory = sigmoid(keep) * state[1] + sigmoid(write) * tanh(candidate)
        return sigmoid(read) * tanh(memory), memory


class CudnnGRU(_CudnnRNN):
    """Layers of `CudnnCompatibleGRUCell`."""

    _MODE, _SAVEABLE = "gru", parameters.CudnnGRUSaveable

    def _next_state(self, seen: Any, recalled: Any, state: tuple[Any, ...]) -> tuple[Any, ...]:
        new, old = arrays.split(seen, 3, 1), arrays.split(recalled, 3, 1)
        reset, keep = sigmoid(new[0] + old[0]), sigmoid(new[1] + old[1])
        return (keep * state[0] + (1 - keep) * tanh(new[2] + reset * old[2]),)


class CudnnRNNTanh(_CudnnRNN):
    """Layers of `BasicRNNCell`."""

    _MODE, _SAVEABLE = "rnn_tanh", parameters.CudnnRNNTanhSaveable

    def _next_state(self, seen: Any, recalled: Any, state: tuple[Any, ...]) -> tuple[Any, ...]:
        return (tanh(seen + recalled),)


class CudnnRNNRelu(_CudnnRNN):
    """Layers of `BasicRNNCell` with a ReLU."""

    _MODE, _SAVEABLE = "rnn_relu", parameters.CudnnRNNReluSaveable

    def _next_state(self, seen: Any, recalled: Any, state: tuple[Any, ...]) -> tuple[Any, ...]:
        return (nn.relu(seen + recalled),)
