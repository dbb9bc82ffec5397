"""A cell that attends to a memory."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from minigraph.api.contrib.seq2seq.mechanisms import AttentionMechanism
from minigraph.api.layers import Dense
from minigraph.api.nn.rnn_cell.base import RNNCell, batched_zeros, check_cell
from minigraph.framework import Tensor, TensorShape, control_dependencies, dtypes, name_scope, nest
from minigraph.ops import arrays, basic, debugging, maths
from minigraph.ops.arrays.known_sizes import size_along
from minigraph.ops.control import TensorArray


class AttentionWrapperState(NamedTuple):
    """With several mechanisms, each of the last three fields is a tuple."""

    cell_state: Any
    attention: Any
    time: Any
    alignments: Any
    alignment_history: Any
    attention_state: Any

    def clone(self, **kwargs: Any) -> AttentionWrapperState:
        """A copy with other values for some fields. Their shapes must fit those of the old values."""

        def like(old: Any, new: Any) -> Any:
            if isinstance(old, Tensor) and isinstance(new, Tensor):
                new.set_shape(old.shape)
            return new

        copy: AttentionWrapperState = nest.map_structure(like, self, self._replace(**kwargs))
        return copy


def _compute_attention(
    attention_mechanism: Any, cell_output: Any, attention_state: Any, attention_layer: Any
) -> tuple[Any, Any, Any]:
    """The default `attention_fn`. Gives the attention, the alignments, and the mechanism's next state."""
    alignments, following = attention_mechanism(cell_output, state=attention_state)
    context = maths.matmul(alignments[:, None], attention_mechanism.values)[:, 0]
    if attention_layer is not None:
        context = attention_layer(arrays.concat([cell_output, context], 1))
    return context, alignments, following


def _as_tuple(given: Any) -> tuple[Any, ...]:
    return tuple(given) if isinstance(given, list | tuple) else (given,)


class AttentionWrapper(RNNCell):
    """Gives a cell the last step's attention beside its inputs, and queries the mechanisms with its output."""

    def __init__(
        self,
        cell: Any,
        attention_mechanism: Any,
        attention_layer_size: Any = None,
        alignment_history: bool = False,
        cell_input_fn: Any = None,
        output_attention: bool = True,
        initial_cell_state: Any = None,
        name: str | None = None,
        attention_layer: Any = None,
        attention_fn: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(name=name, dtype=dtype)
        check_cell(cell)
        self._is_multi = isinstance(attention_mechanism, list | tuple)
        self._attention_mechanisms = mechanisms = _as_tuple(attention_mechanism)
        for each in mechanisms:
            if not isinstance(each, AttentionMechanism):
                raise TypeError(f"attention_mechanism must be made of AttentionMechanisms, not {type(each).__name__}.")
        if cell_input_fn is not None and not callable(cell_input_fn):
            raise TypeError(f"cell_input_fn must be callable, saw type: {type(cell_input_fn).__name__}")
        self._cell, self._output_attention, self._alignment_history = cell, output_attention, alignment_history
        self._cell_input_fn = cell_input_fn or (lambda inputs, attention: arrays.concat([inputs, attention], -1))
        self._attention_fn = attention_fn or _compute_attention
        self._attention_layers = self._layers_from(attention_layer_size, attention_layer)
        self._attention_layer_size = sum(map(self._attention_width, mechanisms, self._attention_layers))
        self._initial_cell_state = initial_cell_state

    def _layers_from(self, sizes: Any, layers: Any) -> tuple[Any, ...]:
        mechanisms = self._attention_mechanisms
        if sizes is None and layers is None:
            return (None,) * len(mechanisms)
        if sizes is not None and layers is not None:
            raise ValueError("Only one of attention_layer_size and attention_layer should be set")
        given = _as_tuple(sizes if layers is None else layers)
        if len(given) != len(mechanisms):
            raise ValueError(f"There are {len(mechanisms)} attention mechanisms, but {len(given)} attention layers.")
        if layers is not None:
            return given
        return tuple(Dense(size, name="attention_layer", use_bias=False, dtype=mechanisms[0].dtype) for size in given)

    def _attention_width(self, mechanism: Any, layer: Any) -> Any:
        width = mechanism.values.shape.as_list()[-1]
        if layer is None:
            return width
        if isinstance(layer, Dense):
            return layer.units
        return TensorShape(layer.compute_output_shape([None, self._cell.output_size + width])).as_list()[-1]

    def _item_or_tuple(self, items: Iterable[Any]) -> Any:
        return tuple(items) if self._is_multi else next(iter(items))

    def _with_checked_batch(self, values: Any, batch_size: Any) -> Any:
        message = (
            f"The batch of {self._base_name} differs in size from that of its memory. With a BeamSearchDecoder, "
            "pass the memory through tile_batch, and give zero_state the size batch_size * beam_width."
        )
        checks = [
            debugging.assert_equal(batch_size, each.batch_size, message=message) for each in self._attention_mechanisms
        ]
        with control_dependencies(checks):
            return nest.map_structure(basic.identity, values)

    @property
    def output_size(self) -> Any:
        return self._attention_layer_size if self._output_attention else self._cell.output_size

    @property
    def state_size(self) -> AttentionWrapperState:
        mechanisms = self._attention_mechanisms
        return AttentionWrapperState(
            self._cell.state_size,
            self._attention_layer_size,
            TensorShape([]),
            self._item_or_tuple(each.alignments_size for each in mechanisms),
            self._item_or_tuple(each.alignments_size if self._alignment_history else () for each in mechanisms),
            self._item_or_tuple(each.state_size for each in mechanisms),
        )

    def zero_state(self, batch_size: Any, dtype: Any) -> AttentionWrapperState:
        """Zeros, but for an `initial_cell_state`, and what the mechanisms start from."""
        with name_scope(f"{type(self).__name__}ZeroState", values=[batch_size]):
            inner = self._initial_cell_state
            inner = self._cell.zero_state(batch_size, dtype) if inner is None else inner
            alignments = [each.initial_alignments(batch_size, dtype) for each in self._attention_mechanisms]
            return AttentionWrapperState(
                self._with_checked_batch(inner, batch_size),
                batched_zeros(self._attention_layer_size, batch_size, dtype),
                arrays.zeros([], dtypes.int32),
                self._item_or_tuple(alignments),
                self._item_or_tuple(
                    TensorArray(dtype, 0, dynamic_size=True, element_shape=x.shape) if self._alignment_history else ()
                    for x in alignments
                ),
                self._item_or_tuple(each.initial_state(batch_size, dtype) for each in self._attention_mechanisms),
            )

    def call(self, inputs: Any, state: Any) -> Any:
        if not isinstance(state, AttentionWrapperState):
            raise TypeError(f"The state must be an AttentionWrapperState, from zero_state, not {type(state).__name__}.")
        output, inner = self._cell(self._cell_input_fn(inputs, state.attention), state.cell_state)
        output = self._with_checked_batch(output, size_along(output, 0))
        previous, histories = (x if self._is_multi else [x] for x in (state.attention_state, state.alignment_history))
        parts = zip(self._attention_mechanisms, previous, self._attention_layers)
        attentions, alignments, following = zip(*(self._attention_fn(each, output, *rest) for each, *rest in parts))
        if self._alignment_history:
            histories = [history.write(state.time, x) for history, x in zip(histories, alignments)]
        attention = arrays.concat(attentions, 1)
        of_mechanisms = map(self._item_or_tuple, (alignments, histories, following))
        next_state = AttentionWrapperState(inner, attention, state.time + 1, *of_mechanisms)
        return attention if self._output_attention else output, next_state
