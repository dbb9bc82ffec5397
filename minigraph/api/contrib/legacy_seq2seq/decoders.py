"""Decoders that are unrolled over a list of inputs. Each gives a list of outputs, and its last state.

A `loop_function(previous_output, index)` replaces every input but the first.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from minigraph.api.contrib.rnn.cells import linear
from minigraph.api.nn.rnn_cell.base import batched_zeros
from minigraph.framework import convert_to_tensor, nest
from minigraph.ops import basic, maths, nn
from minigraph.ops.arrays.known_sizes import size_along
from minigraph.ops.state import get_variable, get_variable_scope, variable_scope

Decoded = tuple[list[Any], Any]


def _input_at(index: int, given: Any, outputs: list[Any], loop_function: Any) -> Any:
    """From the second step on, it also makes the current scope reuse its variables."""
    if index:
        get_variable_scope().reuse_variables()
    if not index or loop_function is None:
        return given
    with variable_scope("loop_function", reuse=True):
        return loop_function(outputs[-1], index)


def rnn_decoder(
    decoder_inputs: Sequence[Any], initial_state: Any, cell: Any, loop_function: Any = None, scope: Any = None
) -> Decoded:
    """Runs a cell along the inputs."""
    outputs: list[Any] = []
    state = initial_state
    with variable_scope(scope or "rnn_decoder"):
        for index, given in enumerate(decoder_inputs):
            output, state = cell(_input_at(index, given, outputs, loop_function), state)
            outputs.append(output)
    return outputs, state


def _attention_head(number: int, memory: Any) -> Any:
    width = memory.shape.as_list()[2]
    keys = maths.tensordot(memory, get_variable(f"AttnW_{number}", [1, 1, width, width])[0, 0], 1)
    direction = get_variable(f"AttnV_{number}", [width])

    def read(state: Any) -> Any:
        with variable_scope(f"Attention_{number}"):
            query = linear(nest.flatten(state), width, True)
        weights = nn.softmax(maths.reduce_sum(direction * maths.tanh(keys + query[:, None]), 2))
        return maths.reduce_sum(weights[..., None] * memory, 1)

    return read


def attention_decoder(
    decoder_inputs: Sequence[Any],
    initial_state: Any,
    attention_states: Any,
    cell: Any,
    output_size: int | None = None,
    num_heads: int = 1,
    loop_function: Any = None,
    dtype: Any = None,
    scope: Any = None,
    initial_state_attention: bool = False,
) -> Decoded:
    """Mixes what it reads from `[batch, time, width]` states into the cell's inputs and outputs (Vinyals et al., 2014).

    The first input sees zeros, or with `initial_state_attention` what the initial state reads.
    """
    memory = convert_to_tensor(attention_states)
    if not decoder_inputs or num_heads < 1 or (output_size is not None and output_size < 1):
        raise ValueError("An attention decoder needs one input or more, and positive num_heads and output_size.")
    if (width := memory.shape.with_rank(3).as_list()[2]) is None:
        raise ValueError(f"The last size of attention_states must be known, but the shape is {memory.shape}.")
    outputs: list[Any] = []
    state = initial_state
    with variable_scope(scope or "attention_decoder", dtype=dtype) as own:
        heads = [_attention_head(number, memory) for number in range(num_heads)]
        if initial_state_attention:
            read = [head(state) for head in heads]
        else:
            read = [batched_zeros(width, size_along(decoder_inputs[0], 0), own.dtype)] * num_heads
        for index, given in enumerate(decoder_inputs):
            x = _input_at(index, given, outputs, loop_function)
            output, state = cell(linear([x, *read], x.shape.with_rank(2).as_list()[1], True), state)
            with variable_scope(get_variable_scope(), reuse=initial_state_attention or None):
                read = [head(state) for head in heads]
            with variable_scope("AttnOutputProjection"):
                outputs.append(linear([output, *read], output_size or cell.output_size, True))
    return outputs, state


def greedy_feedback(embedding: Any, output_projection: Any, trains_embedding: bool) -> Any:
    """A loop function that gives the embedding of the likeliest symbol."""

    def feed(output: Any, _: int) -> Any:
        logits = output if output_projection is None else nn.xw_plus_b(output, *output_projection)
        embedded = nn.embedding_lookup(embedding, maths.argmax(logits, 1))
        return embedded if trains_embedding else basic.stop_gradient(embedded)

    return feed


def check_projection(output_projection: Any, num_symbols: int) -> None:
    if output_projection is not None:
        weights, biases = map(convert_to_tensor, output_projection)
        weights.shape.assert_is_compatible_with([None, num_symbols])
        biases.shape.assert_is_compatible_with([num_symbols])


def _embedded(
    symbols: Sequence[Any], shape: list[int], projection: Any, feed_previous: bool, trains_embedding: bool
) -> tuple[list[Any], Any]:
    """The inputs, and the loop function."""
    check_projection(projection, shape[0])
    embedding = get_variable("embedding", shape)
    feedback = greedy_feedback(embedding, projection, trains_embedding) if feed_previous else None
    return [nn.embedding_lookup(embedding, each) for each in symbols], feedback


def embedding_rnn_decoder(
    decoder_inputs: Sequence[Any],
    initial_state: Any,
    cell: Any,
    num_symbols: int,
    embedding_size: int,
    output_projection: Any = None,
    feed_previous: bool = False,
    update_embedding_for_previous: bool = True,
    scope: Any = None,
) -> Decoded:
    """`rnn_decoder` for symbols. With `feed_previous` it reads only the first, and then its own likeliest ones."""
    with variable_scope(scope or "embedding_rnn_decoder"):
        options = output_projection, feed_previous, update_embedding_for_previous
        inputs, feedback = _embedded(decoder_inputs, [num_symbols, embedding_size], *options)
        return rnn_decoder(inputs, initial_state, cell, feedback)


def embedding_attention_decoder(
    decoder_inputs: Sequence[Any],
    initial_state: Any,
    attention_states: Any,
    cell: Any,
    num_symbols: int,
    embedding_size: int,
    num_heads: int = 1,
    output_size: int | None = None,
    output_projection: Any = None,
    feed_previous: bool = False,
    update_embedding_for_previous: bool = True,
    dtype: Any = None,
    scope: Any = None,
    initial_state_attention: bool = False,
) -> Decoded:
    """`attention_decoder` for symbols, which it treats as `embedding_rnn_decoder` does."""
    with variable_scope(scope or "embedding_attention_decoder", dtype=dtype):
        options = output_projection, feed_previous, update_embedding_for_previous
        inputs, feedback = _embedded(decoder_inputs, [num_symbols, embedding_size], *options)
        given = inputs, initial_state, attention_states, cell, output_size, num_heads, feedback
        return attention_decoder(*given, initial_state_attention=initial_state_attention)
