"""The cells that are single ops in TensorFlow. Here every cell is compiled, so they differ only in their interface."""

from __future__ import annotations

from typing import Any

from minigraph.api.layers import Layer
from minigraph.api.layers.input_spec import InputSpec
from minigraph.api.nn.recurrent import as_lengths, dynamic_rnn, first_state, loop_over_time, reversed_in_time
from minigraph.api.nn.rnn_cell import GRUCell, LSTMCell, LSTMStateTuple
from minigraph.api.nn.unrolled import reversed_steps, static_rnn
from minigraph.ops import arrays, maths
from minigraph.ops.arrays.known_sizes import size_along
from minigraph.ops.basic import stop_gradient


class LSTMBlockCell(LSTMCell):
    """An `LSTMCell` without a projection. Gradients pass through its clipping as if there were none."""

    _PEEPHOLE_ORDER = "ifo"

    def __init__(
        self,
        num_units: int,
        forget_bias: float = 1.0,
        cell_clip: float | None = None,
        use_peephole: bool = False,
        dtype: Any = None,
        reuse: Any = None,
        name: str = "lstm_cell",
    ) -> None:
        cell_clip = cell_clip if cell_clip and cell_clip > 0 else None
        super().__init__(
            num_units, use_peephole, cell_clip, forget_bias=forget_bias, reuse=reuse, name=name, dtype=dtype
        )

    def _bounded(self, memory: Any) -> Any:
        if self._cell_clip is None:
            return memory
        return stop_gradient(super()._bounded(memory)) + (memory - stop_gradient(memory))


class GRUBlockCellV2(GRUCell):
    """A `GRUCell`. `cell_size` is the old name of `num_units`."""

    def __init__(
        self, num_units: int | None = None, cell_size: int | None = None, reuse: Any = None, name: str = "gru_cell"
    ) -> None:
        if (num_units is None) == (cell_size is None):
            raise ValueError("Exactly one of num_units or cell_size must be provided.")
        super().__init__(num_units or cell_size or 0, reuse=reuse, name=name)


class GRUBlockCell(GRUBlockCellV2):
    """A `GRUCell` with other names for its variables."""

    _GATE_NAMES = ("w_ru", "b_ru")
    _CANDIDATE_NAMES = ("w_c", "b_c")


class Step:
    """One step of a cell whose scope is open already."""

    def __init__(self, call: Any, output_size: int) -> None:
        self._call, self.output_size = call, output_size

    def __call__(self, inputs: Any, state: Any) -> Any:
        return self._call(inputs, state)


class LSTMBlockWrapper(Layer):
    """The base of LSTMs that run along a whole sequence, whose first axis is time.

    A subclass gives `num_units` and `_call_cell`. This class deals with lists, first states and lengths.
    """

    @property
    def num_units(self) -> int:
        raise NotImplementedError(f"{type(self).__name__} does not define num_units.")

    def _call_cell(
        self, inputs: Any, initial_cell_state: Any, initial_output: Any, dtype: Any, sequence_length: Any
    ) -> tuple[Any, Any]:
        """The memories and the outputs of all the steps."""
        raise NotImplementedError(f"{type(self).__name__} does not define _call_cell.")

    def call(self, inputs: Any, initial_state: Any = None, dtype: Any = None, sequence_length: Any = None) -> Any:
        is_list = isinstance(inputs, list)
        inputs = arrays.stack(inputs) if is_list else inputs
        inputs.shape.assert_has_rank(3)
        steps, batch_size = size_along(inputs, 0), size_along(inputs, 1)
        if initial_state is None:
            if dtype is None:
                raise ValueError("Either initial_state or dtype needs to be specified")
            initial_state = [arrays.zeros([batch_size, self.num_units], dtype)] * 2
        memory, output = initial_state
        lengths = None if sequence_length is None else as_lengths(sequence_length)
        memories, outputs = self._call_cell(inputs, memory, output, dtype or memory.dtype, lengths)
        if lengths is None:
            state = LSTMStateTuple(memories[-1], outputs[-1])
        else:
            outputs *= arrays.transpose(arrays.sequence_mask(lengths, steps, outputs.dtype))[..., None]
            ends = arrays.stack([lengths, maths.range(batch_size)], 1)
            histories = (arrays.concat([[first], rest], 0) for first, rest in ((memory, memories), (output, outputs)))
            state = LSTMStateTuple(*(arrays.gather_nd(history, ends) for history in histories))
        return arrays.unstack(outputs) if is_list else outputs, state


class LSTMBlockFusedCell(LSTMBlockCell, LSTMBlockWrapper):
    """Runs an `LSTMBlockCell` along inputs of the shape `[time, batch, width]`, or along a list of matrices."""

    def __init__(
        self,
        num_units: int,
        forget_bias: float = 1.0,
        cell_clip: float | None = None,
        use_peephole: bool = False,
        reuse: Any = None,
        dtype: Any = None,
        name: str = "lstm_fused_cell",
    ) -> None:
        super().__init__(num_units, forget_bias, cell_clip, use_peephole, dtype, reuse, name)
        self.input_spec = InputSpec(ndim=3)

    @property
    def num_units(self) -> int:
        return self._num_units

    def __call__(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        is_list = isinstance(inputs, list)
        outputs, state = Layer.__call__(self, arrays.stack(inputs) if is_list else inputs, *args, **kwargs)
        return arrays.unstack(outputs) if is_list else outputs, state

    def call(self, inputs: Any, initial_state: Any = None, dtype: Any = None, sequence_length: Any = None) -> Any:
        state = LSTMStateTuple(*first_state(self, initial_state, size_along(inputs, 1), dtype))
        lengths = None if sequence_length is None else as_lengths(sequence_length)
        return loop_over_time(Step(super().call, self._num_units), inputs, state, lengths, inputs.dtype)


class FusedRNNCell:
    """What runs along a whole sequence, whose first axis is time, and gives the outputs and the last state."""

    def __call__(
        self, inputs: Any, initial_state: Any = None, dtype: Any = None, sequence_length: Any = None, scope: Any = None
    ) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define __call__.")


class FusedRNNCellAdaptor(FusedRNNCell):
    """Runs any cell along a sequence."""

    def __init__(self, cell: Any, use_dynamic_rnn: bool = False) -> None:
        self._cell, self._use_dynamic_rnn = cell, use_dynamic_rnn

    def __call__(
        self, inputs: Any, initial_state: Any = None, dtype: Any = None, sequence_length: Any = None, scope: Any = None
    ) -> Any:
        is_list = isinstance(inputs, list)
        if self._use_dynamic_rnn:
            inputs = arrays.stack(inputs) if is_list else inputs
            outputs, state = dynamic_rnn(
                self._cell, inputs, sequence_length, initial_state, dtype, time_major=True, scope=scope
            )
            return arrays.unstack(outputs) if is_list else outputs, state
        steps, state = static_rnn(
            self._cell, inputs if is_list else arrays.unstack(inputs), initial_state, dtype, sequence_length, scope
        )
        return steps if is_list else arrays.stack(steps), state


class TimeReversedFusedRNN(FusedRNNCell):
    """Runs a fused cell from each example's end to its start."""

    def __init__(self, cell: Any) -> None:
        self._cell = cell

    def __call__(
        self, inputs: Any, initial_state: Any = None, dtype: Any = None, sequence_length: Any = None, scope: Any = None
    ) -> Any:
        def turned(x: Any) -> Any:
            return (
                reversed_steps(x, sequence_length) if isinstance(x, list) else reversed_in_time(x, sequence_length, 0)
            )

        outputs, state = self._cell(turned(inputs), initial_state, dtype, sequence_length, scope=scope)
        return turned(outputs), state
