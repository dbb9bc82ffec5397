"""LSTMs that also recur along frequency, over windows of each step's features (Sainath and Li, 2016)."""

from __future__ import annotations

import collections
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from minigraph.api.contrib.layers.utils import last_dimension
from minigraph.api.contrib.rnn.cells import sharded
from minigraph.api.layers.named import ZEROS
from minigraph.api.nn.rnn_cell.base import RNNCell
from minigraph.api.nn.rnn_cell.cells import clipped
from minigraph.ops import arrays, maths, nn
from minigraph.ops.arrays.known_sizes import size_along
from minigraph.ops.maths import sigmoid, tanh
from minigraph.ops.state import get_variable, get_variable_scope, variable_scope

_Peepholes = dict[str, list[Any]]


def _peeped(gate: Any, weights: Sequence[Any], *memories: Any) -> Any:
    return sigmoid(sum((weight * memory for weight, memory in zip(weights, memories)), gate))


class _FrequencyCell(RNNCell):
    def __init__(
        self,
        num_units: int,
        use_peepholes: bool = False,
        cell_clip: Any = None,
        initializer: Any = None,
        num_unit_shards: int = 1,
        forget_bias: float = 1.0,
        feature_size: int | None = None,
        frequency_skip: int | None = 1,
        reuse: Any = None,
    ) -> None:
        super().__init__(_reuse=reuse)
        self._num_units, self._use_peepholes, self._cell_clip = num_units, use_peepholes, cell_clip
        self._initializer, self._shards, self._forget_bias = initializer, num_unit_shards, forget_bias
        self._feature_size, self._frequency_skip = feature_size, frequency_skip

    def _windows(self, inputs: Any, start: int, end: int) -> list[Any]:
        size, skip = self._feature_size, self._frequency_skip
        if not size or not skip or not size <= end - start or end > last_dimension(inputs.shape):
            raise ValueError(
                f"The features {start} to {end} of inputs of shape {inputs.shape} have no windows with "
                f"feature_size={size} and frequency_skip={skip}."
            )
        return [inputs[:, first : first + size] for first in range(start, end - size + 1, skip)]

    def _weights_scope(self) -> variable_scope:
        return variable_scope(get_variable_scope(), initializer=self._initializer, auxiliary_name_scope=False)

    def _gates(self, suffix: str, count: int, window: Any) -> Callable[..., Any]:
        """A function from a window and two earlier outputs to the inputs of `count` gates."""
        height, width = last_dimension(window.shape) + 2 * self._num_units, count * self._num_units
        kernel = sharded(f"W{suffix}", height, width, window.dtype, self._shards)
        bias = get_variable(f"B{suffix}", [width], window.dtype, ZEROS)
        return lambda *parts: arrays.split(nn.bias_add(maths.matmul(arrays.concat(parts, 1), kernel), bias), count, 1)

    def _peepholes(self, gates: str, suffixes: Sequence[str], dtype: Any) -> _Peepholes:
        used = suffixes if self._use_peepholes else ()
        return {
            gate: [get_variable(f"W_{gate}_diag{suffix}", [self._num_units], dtype) for suffix in used]
            for gate in gates
        }

    def _next_memory(self, gates: Sequence[Any], peepholes: _Peepholes, own: Any, *seen: Any) -> Any:
        write = _peeped(gates[0], peepholes["I"], *seen)
        keep = _peeped(gates[2] + self._forget_bias, peepholes["F"], *seen) if "F" in peepholes else 1 - write
        return clipped(keep * own + write * tanh(gates[1]), self._cell_clip)

    def _zeros_for(self, window: Any) -> Any:
        return arrays.zeros([size_along(window, 0), self._num_units], window.dtype)

    def _pairs_in(self, state: Any, count: int) -> Iterator[tuple[Any, Any]]:
        units = self._num_units
        for start in range(0, 2 * units * count, 2 * units):
            yield arrays.slice(state, [0, start], [-1, units]), arrays.slice(state, [0, start + units], [-1, units])


class TimeFreqLSTMCell(_FrequencyCell):
    """An LSTM for each window, which also sees the output for the window before.

    `state_size` and `output_size` are those of one window. The state and the output hold all of them side by side.
    """

    @property
    def state_size(self) -> Any:
        return 2 * self._num_units

    @property
    def output_size(self) -> Any:
        return self._num_units

    def call(self, inputs: Any, state: Any) -> Any:
        windows = self._windows(inputs, 0, last_dimension(inputs.shape))
        with self._weights_scope():
            gates_of, peepholes = self._gates("", 4, windows[0]), self._peepholes("FIO", [""], inputs.dtype)
        output, following = self._zeros_for(inputs), []
        for window, (memory, hidden) in zip(windows, self._pairs_in(state, len(windows))):
            gates = gates_of(window, hidden, output)
            fresh = self._next_memory(gates, peepholes, memory, memory)
            output = _peeped(gates[-1], peepholes["O"], fresh) * tanh(fresh)
            following += [fresh, output]
        return arrays.concat(following[1::2], 1), arrays.concat(following, 1)


class GridLSTMCell(_FrequencyCell):
    """Has one memory along time and one along frequency (Kalchbrenner et al., 2015).

    The features form blocks, each with weights of its own and with its number of windows in `num_frequency_blocks`.
    """

    _STATE_PREFIXES: Sequence[str] = ("state",)
    _STATE_NAME = "GridLSTMStateTuple"

    def __init__(
        self,
        num_units: int,
        use_peepholes: bool = False,
        share_time_frequency_weights: bool = False,
        cell_clip: Any = None,
        initializer: Any = None,
        num_unit_shards: int = 1,
        forget_bias: float = 1.0,
        feature_size: int | None = None,
        frequency_skip: int | None = None,
        num_frequency_blocks: Sequence[int] | None = None,
        start_freqindex_list: Sequence[int] | None = None,
        end_freqindex_list: Sequence[int] | None = None,
        couple_input_forget_gates: bool = False,
        state_is_tuple: bool = True,
        reuse: Any = None,
    ) -> None:
        settings = cell_clip, initializer, num_unit_shards, forget_bias, feature_size, frequency_skip, reuse
        super().__init__(num_units, use_peepholes, *settings)
        if num_frequency_blocks is None:
            raise ValueError("Must specify num_frequency_blocks")
        self._counts, self._starts, self._ends = num_frequency_blocks, start_freqindex_list, end_freqindex_list
        self._shares_weights, self._is_coupled = share_time_frequency_weights, couple_input_forget_gates
        fields = [
            f"{prefix}_f{window:02}_b{block:02}_{part}"
            for prefix in self._STATE_PREFIXES
            for block, count in enumerate(self._counts)
            for window in range(count)
            for part in "cm"
        ]
        self._part_count = len(fields)
        self._state_type: Any = collections.namedtuple(self._STATE_NAME, fields) if state_is_tuple else None

    @property
    def state_tuple_type(self) -> Any:
        return self._state_type

    @property
    def state_size(self) -> Any:
        return self._state_type(*[self._num_units] * self._part_count) if self._state_type else self.output_size

    @property
    def output_size(self) -> Any:
        return self._num_units * self._part_count

    def _blocks(self, inputs: Any, offset: int = 0) -> list[list[Any]]:
        """The windows of each block, moved up by `offset` features. Beyond the inputs they hold zeros."""
        width = last_dimension(inputs.shape)
        starts, ends = (self._starts, self._ends or ()) if self._starts else ([0], [width])
        if offset:
            inputs = arrays.pad(inputs, [[0, 0], [max(-offset, 0), max(offset, 0)]])[:, max(offset, 0) :]
        blocks = [self._windows(inputs, start, end) for start, end in zip(starts, ends)]
        if len(starts) != len(ends) or [*map(len, blocks)] != list(self._counts):
            raise ValueError(
                f"num_frequency_blocks is {self._counts}, but the blocks that start at {starts} and end at {ends} "
                f"have {[*map(len, blocks)]} windows."
            )
        return blocks

    def _sweep(self, block: int, windows: Sequence[Any], pairs: Iterator[Any]) -> tuple[list[Any], list[Any]]:
        """The outputs and the next state of one block."""
        axes, names = ["freq"] if self._shares_weights else ["freq", "time"], "IO" if self._is_coupled else "FIO"
        with self._weights_scope():
            products = [self._gates(f"_{axis[0]}_{block}", len(names) + 1, windows[0]) for axis in axes]
            peepholes = [
                self._peepholes(names, [f"_{axis}{seen}_{block}" for seen in "ft"], windows[0].dtype) for axis in axes
            ]
        outputs, following = [], []
        freq_memory = freq_output = self._zeros_for(windows[0])
        for window, (time_memory, time_output) in zip(windows, pairs):
            gates = [product(window, time_output, freq_output) for product in products]
            sides, old = [(gates[0], peepholes[0]), (gates[-1], peepholes[-1])], (freq_memory, time_memory)
            new = [self._next_memory(*side, own, *old) for side, own in zip(sides, old)]
            shown = [_peeped(each[-1], peeps["O"], *new) * tanh(own) for (each, peeps), own in zip(sides, new)]
            freq_memory, freq_output = new[0], shown[0]
            outputs += shown[::-1]
            following += [new[1], shown[1]]
        return outputs, following

    def _sweeps(self, inputs: Any, state: Any) -> list[tuple[list[Any], list[Any]]]:
        pairs = zip(state[::2], state[1::2]) if self._state_type else None
        # As in TensorFlow, every block reads a state that is one matrix from its first column on.
        return [
            self._sweep(block, windows, pairs or self._pairs_in(state, len(windows)))
            for block, windows in enumerate(self._blocks(inputs))
        ]

    def call(self, inputs: Any, state: Any) -> Any:
        outputs, following = ([x for part in parts for x in part] for parts in zip(*self._sweeps(inputs, state)))
        state = self._state_type(*following) if self._state_type else arrays.concat(following, 1)
        return arrays.concat(outputs, 1), state


class BidirectionalGridLSTMCell(GridLSTMCell):
    """A `GridLSTMCell` that goes up the frequencies, beside one that goes down."""

    _STATE_PREFIXES = ("fwd_state", "bwd_state")
    _STATE_NAME = "BidirectionalGridLSTMStateTuple"

    def __init__(
        self,
        num_units: int,
        use_peepholes: bool = False,
        share_time_frequency_weights: bool = False,
        cell_clip: Any = None,
        initializer: Any = None,
        num_unit_shards: int = 1,
        forget_bias: float = 1.0,
        feature_size: int | None = None,
        frequency_skip: int | None = None,
        num_frequency_blocks: Sequence[int] | None = None,
        start_freqindex_list: Sequence[int] | None = None,
        end_freqindex_list: Sequence[int] | None = None,
        couple_input_forget_gates: bool = False,
        backward_slice_offset: int = 0,
        reuse: Any = None,
    ) -> None:
        weights = use_peepholes, share_time_frequency_weights, cell_clip, initializer, num_unit_shards, forget_bias
        windows = feature_size, frequency_skip, num_frequency_blocks, start_freqindex_list, end_freqindex_list
        super().__init__(num_units, *weights, *windows, couple_input_forget_gates, True, reuse)
        self._backward_offset = int(backward_slice_offset)

    def _sweeps(self, inputs: Any, state: Any) -> list[tuple[list[Any], list[Any]]]:
        pairs, sweeps = zip(state[::2], state[1::2]), []
        for scope, offset, step in ("fwd", 0, 1), ("bwd", self._backward_offset, -1):
            with variable_scope(scope):
                sweeps += [self._sweep(i, each[::step], pairs) for i, each in enumerate(self._blocks(inputs, offset))]
        return sweeps
