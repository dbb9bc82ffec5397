"""Decoders, and the loop that runs one."""

from __future__ import annotations

import abc
import contextlib
from typing import Any, NamedTuple

from minigraph.api.contrib.seq2seq.helpers import Helper, of_rank
from minigraph.api.layers.base import Layer
from minigraph.api.nn.recurrent import swap_time_and_batch, unless_finished
from minigraph.api.nn.rnn_cell.base import check_cell
from minigraph.framework import TensorShape, convert_to_tensor, dtypes, is_tensor, name_scope, nest
from minigraph.ops import arrays, maths
from minigraph.ops.control import TensorArray, while_loop
from minigraph.ops.core import constant_value
from minigraph.ops.state import variable_scope


class Decoder(abc.ABC):
    """What `dynamic_decode` runs."""

    @property
    def batch_size(self) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define batch_size.")

    @property
    def output_size(self) -> Any:
        """Numbers or shapes, without the batch's axis, nested as a step's outputs are."""
        raise NotImplementedError(f"{type(self).__name__} does not define output_size.")

    @property
    def output_dtype(self) -> Any:
        """Types, nested as a step's outputs are."""
        raise NotImplementedError(f"{type(self).__name__} does not define output_dtype.")

    @property
    def tracks_own_finished(self) -> bool:
        """If not, an example that has finished once stays finished, whatever later steps say."""
        return False

    @abc.abstractmethod
    def initialize(self, name: str | None = None) -> Any:
        """Which examples have finished already, the first inputs, and the first state."""

    @abc.abstractmethod
    def step(self, time: Any, inputs: Any, state: Any, name: str | None = None) -> Any:
        """The outputs, the next state, the next inputs, and which examples have finished."""

    def finalize(self, outputs: Any, final_state: Any, sequence_lengths: Any) -> Any:
        """The outputs of all the steps, time first, and the last state, as the caller should get them."""
        return outputs, final_state


class CellDecoder(Decoder):
    """A decoder whose logits come from a cell, and then perhaps a layer."""

    def __init__(self, cell: Any, output_layer: Any) -> None:
        check_cell(cell)
        if output_layer is not None and not isinstance(output_layer, Layer):
            raise TypeError(f"output_layer must be a Layer, received: {type(output_layer).__name__}")
        self._cell, self._output_layer = cell, output_layer

    def _logits(self, outputs: Any) -> Any:
        return outputs if self._output_layer is None else self._output_layer(outputs)


class BasicDecoderOutput(NamedTuple):
    rnn_output: Any
    sample_id: Any


class BasicDecoder(CellDecoder):
    """Runs a cell on the inputs that a helper chooses."""

    def __init__(self, cell: Any, helper: Helper, initial_state: Any, output_layer: Any = None) -> None:
        super().__init__(cell, output_layer)
        if not isinstance(helper, Helper):
            raise TypeError(f"helper must be a Helper, received: {type(helper).__name__}")
        self._helper, self._initial_state = helper, initial_state

    @property
    def batch_size(self) -> Any:
        return self._helper.batch_size

    def _rnn_output_size(self) -> Any:
        if self._output_layer is None:
            return self._cell.output_size
        batched = nest.map_structure(lambda size: TensorShape([None]).concatenate(size), self._cell.output_size)
        return nest.map_structure(lambda shape: shape[1:], self._output_layer.compute_output_shape(batched))

    @property
    def output_size(self) -> Any:
        return BasicDecoderOutput(self._rnn_output_size(), self._helper.sample_ids_shape)

    @property
    def output_dtype(self) -> Any:
        dtype = nest.flatten(self._initial_state)[0].dtype
        return BasicDecoderOutput(
            nest.map_structure(lambda _: dtype, self._rnn_output_size()), self._helper.sample_ids_dtype
        )

    def initialize(self, name: str | None = None) -> Any:
        return *self._helper.initialize(), self._initial_state

    def step(self, time: Any, inputs: Any, state: Any, name: str | None = None) -> Any:
        with name_scope(name, "BasicDecoderStep"):
            outputs, state = self._cell(inputs, state)
            known = {"time": time, "outputs": self._logits(outputs), "state": state}
            samples = self._helper.sample(**known)
            finished, inputs, state = self._helper.next_inputs(**known, sample_ids=samples)
            return BasicDecoderOutput(known["outputs"], samples), state, inputs, finished


def _output_arrays(decoder: Decoder) -> list[TensorArray]:
    batch_size = constant_value(convert_to_tensor(decoder.batch_size))
    batch = TensorShape([None if batch_size is None else int(batch_size)])
    shapes = [batch.concatenate(None if is_tensor(size) else size) for size in nest.flatten(decoder.output_size)]
    return [
        TensorArray(dtype, 0, dynamic_size=True, element_shape=shape)
        for dtype, shape in zip(nest.flatten(decoder.output_dtype), shapes, strict=True)
    ]


def dynamic_decode(
    decoder: Decoder,
    output_time_major: bool = False,
    impute_finished: bool = False,
    maximum_iterations: Any = None,
    parallel_iterations: int = 32,
    swap_memory: bool = False,
    scope: Any = None,
) -> tuple[Any, Any, Any]:
    """Steps a decoder until every example has finished. Gives the outputs, the last state, and the lengths.

    With `impute_finished`, an example that has finished keeps its state and puts out zeros.
    """
    if not isinstance(decoder, Decoder):
        raise TypeError(f"Expected decoder to be type Decoder, but saw: {type(decoder).__name__}")

    def advance(time: Any, written: Any, state: Any, inputs: Any, finished: Any, lengths: Any) -> Any:
        outputs, following, next_inputs, ends = decoder.step(time, inputs, state)
        for old, new in (decoder.output_size, outputs), (state, following), (inputs, next_inputs):
            nest.assert_same_structure(old, new)
        if impute_finished:
            outputs = unless_finished(finished, nest.map_structure(arrays.zeros_like, outputs), outputs)
            following = unless_finished(finished, state, following)
        written = [array.write(time, y) for array, y in zip(written, nest.flatten(outputs))]
        ends = ends if decoder.tracks_own_finished else maths.logical_or(finished, ends)
        next_lengths = arrays.where_v2(finished, lengths, time + 1)
        ends.set_shape(finished.shape)
        return time + 1, written, following, next_inputs, ends, next_lengths

    with variable_scope(scope, "decoder"):
        if maximum_iterations is not None:
            maximum_iterations = of_rank(maximum_iterations, "maximum_iterations", 0, dtype=dtypes.int32)
        finished, inputs, state = decoder.initialize()
        _, written, state, _, _, lengths = while_loop(
            lambda *values: maths.logical_not(maths.reduce_all(values[4])),
            advance,
            (0, _output_arrays(decoder), state, inputs, finished, arrays.zeros_like(finished, dtypes.int32)),
            parallel_iterations=parallel_iterations,
            swap_memory=swap_memory,
            maximum_iterations=maximum_iterations,
        )
        outputs = nest.pack_sequence_as(decoder.output_size, [array.stack() for array in written])
        with contextlib.suppress(NotImplementedError):
            outputs, state = decoder.finalize(outputs, state, lengths)
        return outputs if output_time_major else nest.map_structure(swap_time_and_batch, outputs), state, lengths
