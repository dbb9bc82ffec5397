"""The plain recurrent cell, the GRU and the LSTMs."""

from __future__ import annotations

from typing import Any

from minigraph.api.layers import named
from minigraph.api.layers.input_spec import InputSpec
from minigraph.api.nn.rnn_cell.base import LayerRNNCell, LSTMStateTuple
from minigraph.ops import arrays, maths, nn
from minigraph.ops.state import fixed_size_partitioner


def affine(inputs: Any, hidden: Any, kernel: Any, bias: Any) -> Any:
    return nn.bias_add(maths.matmul(arrays.concat([inputs, hidden], 1), kernel), bias)


def clipped(x: Any, bound: Any) -> Any:
    return x if bound is None else maths.clip_by_value(x, -bound, bound)


class UnitsCell(LayerRNNCell):
    """A cell of vectors, whose output and by default whose state have `num_units` elements."""

    def __init__(self, num_units: int, activation: Any, reuse: Any, name: Any, dtype: Any, **kwargs: Any) -> None:
        super().__init__(_reuse=reuse, name=name, dtype=dtype, **kwargs)
        if self.dtype is not None and "float" not in self.dtype:
            raise ValueError(f"The cell {self.name} needs a floating point type, not {self.dtype}.")
        self.input_spec = InputSpec(ndim=2)
        self._num_units = num_units
        self._activation = named.activation(activation or maths.tanh)

    @property
    def state_size(self) -> Any:
        return self.output_size

    @property
    def output_size(self) -> Any:
        return self._num_units

    def _add_affine(self, input_shape: Any, width: int, initializer: Any = None) -> None:
        self._kernel = self.add_weight(
            "kernel", [self._input_width(input_shape) + self._num_units, width], None, initializer
        )
        self._bias = self.add_weight("bias", [width], initializer=named.ZEROS)
        self.built = True


class BasicRNNCell(UnitsCell):
    """Its output and its next state are both `activation([inputs, state] @ kernel + bias)`."""

    def __init__(
        self,
        num_units: int,
        activation: Any = None,
        reuse: Any = None,
        name: Any = None,
        dtype: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(num_units, activation, reuse, name, dtype, **kwargs)

    def build(self, inputs_shape: Any) -> None:
        self._add_affine(inputs_shape, self._num_units)

    def call(self, inputs: Any, state: Any) -> Any:
        output = self._activation(affine(inputs, state, self._kernel, self._bias))
        return output, output


class GRUCell(UnitsCell):
    """The gated recurrent unit (Cho et al., 2014). The gates' biases start at 1, unless an initializer is given."""

    _GATE_NAMES = ("gates/kernel", "gates/bias")
    _CANDIDATE_NAMES = ("candidate/kernel", "candidate/bias")

    def __init__(
        self,
        num_units: int,
        activation: Any = None,
        reuse: Any = None,
        kernel_initializer: Any = None,
        bias_initializer: Any = None,
        name: Any = None,
        dtype: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(num_units, activation, reuse, name, dtype, **kwargs)
        self._kernel_initializer = named.initializer(kernel_initializer)
        self._bias_initializer = named.initializer(bias_initializer)

    def build(self, inputs_shape: Any) -> None:
        height = self._input_width(inputs_shape) + self._num_units

        def part(names: tuple[str, str], width: int, first_bias: Any) -> tuple[Any, Any]:
            kernel = self.add_weight(names[0], [height, width], initializer=self._kernel_initializer)
            return kernel, self.add_weight(names[1], [width], initializer=self._bias_initializer or first_bias)

        self._gate_kernel, self._gate_bias = part(self._GATE_NAMES, 2 * self._num_units, named.ONES)
        self._candidate_kernel, self._candidate_bias = part(self._CANDIDATE_NAMES, self._num_units, named.ZEROS)
        self.built = True

    def call(self, inputs: Any, state: Any) -> Any:
        reset, keep = arrays.split(maths.sigmoid(affine(inputs, state, self._gate_kernel, self._gate_bias)), 2, 1)
        candidate = self._activation(affine(inputs, reset * state, self._candidate_kernel, self._candidate_bias))
        output = keep * state + (1 - keep) * candidate
        return output, output


class _LSTM(UnitsCell):
    """The columns of the kernel are those of the input gate, the candidate, the forget gate and the output gate."""

    _state_is_tuple: bool

    @property
    def state_size(self) -> Any:
        sizes = LSTMStateTuple(self._num_units, self.output_size)
        return sizes if self._state_is_tuple else sum(sizes)

    def _unpacked(self, state: Any) -> Any:
        return state if self._state_is_tuple else arrays.split(state, [self._num_units, self.output_size], 1)

    def _packed(self, memory: Any, output: Any) -> Any:
        return LSTMStateTuple(memory, output) if self._state_is_tuple else arrays.concat([memory, output], 1)


class BasicLSTMCell(_LSTM):
    """The LSTM without peepholes, projection or clipping. `forget_bias` is added at each step, and is no weight."""

    def __init__(
        self,
        num_units: int,
        forget_bias: float = 1.0,
        state_is_tuple: bool = True,
        activation: Any = None,
        reuse: Any = None,
        name: Any = None,
        dtype: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(num_units, activation, reuse, name, dtype, **kwargs)
        self._forget_bias, self._state_is_tuple = forget_bias, state_is_tuple

    def build(self, inputs_shape: Any) -> None:
        self._add_affine(inputs_shape, 4 * self._num_units)

    def call(self, inputs: Any, state: Any) -> Any:
        memory, hidden = self._unpacked(state)
        write, candidate, keep, read = arrays.split(affine(inputs, hidden, self._kernel, self._bias), 4, 1)
        # Operators would name the results otherwise, and frozen graphs are fetched by these names.
        kept = maths.multiply(memory, maths.sigmoid(maths.add(keep, self._forget_bias)))
        memory = maths.add(kept, maths.multiply(maths.sigmoid(write), self._activation(candidate)))
        output = maths.multiply(self._activation(memory), maths.sigmoid(read))
        return output, self._packed(memory, output)


class LSTMCell(_LSTM):
    """The LSTM of Sak et al. (2014): its gates may see the memory, and its output may be projected to `num_proj`."""

    _PEEPHOLE_ORDER = "fio"

    def __init__(
        self,
        num_units: int,
        use_peepholes: bool = False,
        cell_clip: Any = None,
        initializer: Any = None,
        num_proj: int | None = None,
        proj_clip: Any = None,
        num_unit_shards: int | None = None,
        num_proj_shards: int | None = None,
        forget_bias: float = 1.0,
        state_is_tuple: bool = True,
        activation: Any = None,
        reuse: Any = None,
        name: Any = None,
        dtype: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(num_units, activation, reuse, name, dtype, **kwargs)
        self._use_peepholes, self._initializer = use_peepholes, named.initializer(initializer)
        self._cell_clip, self._num_proj, self._proj_clip = cell_clip, num_proj, proj_clip
        self._num_unit_shards, self._num_proj_shards = num_unit_shards, num_proj_shards
        self._forget_bias, self._state_is_tuple = forget_bias, state_is_tuple

    @property
    def output_size(self) -> Any:
        return self._num_proj or self._num_units

    def build(self, inputs_shape: Any) -> None:
        def weight(name: str, shape: list[int], shards: int | None = None) -> Any:
            partitioner = None if shards is None else fixed_size_partitioner(shards)
            return self.add_weight(name, shape, initializer=self._initializer, partitioner=partitioner)

        units, height = self._num_units, self._input_width(inputs_shape) + self.output_size
        self._kernel = weight("kernel", [height, 4 * units], self._num_unit_shards)
        self._bias = self.add_weight("bias", [4 * units], initializer=named.ZEROS)
        if self._use_peepholes:
            self._peepholes = {gate: weight(f"w_{gate}_diag", [units]) for gate in self._PEEPHOLE_ORDER}
        if self._num_proj:
            self._proj_kernel = weight("projection/kernel", [units, self._num_proj], self._num_proj_shards)
        self.built = True

    def call(self, inputs: Any, state: Any) -> Any:
        memory, hidden = self._unpacked(state)
        write, candidate, keep, read = arrays.split(affine(inputs, hidden, self._kernel, self._bias), 4, 1)
        keep += self._forget_bias
        if self._use_peepholes:
            keep, write = keep + self._peepholes["f"] * memory, write + self._peepholes["i"] * memory
        memory = maths.sigmoid(keep) * memory + maths.sigmoid(write) * self._activation(candidate)
        memory = self._bounded(memory)
        if self._use_peepholes:
            read += self._peepholes["o"] * memory
        output = maths.sigmoid(read) * self._activation(memory)
        if self._num_proj:
            output = clipped(maths.matmul(output, self._proj_kernel), self._proj_clip)
        return output, self._packed(memory, output)

    def _bounded(self, memory: Any) -> Any:
        return clipped(memory, self._cell_clip)
