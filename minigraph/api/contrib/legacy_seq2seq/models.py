"""An encoder and a decoder, both unrolled. `feed_previous` may be a boolean tensor."""

from __future__ import annotations

import copy
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from minigraph.api.contrib.legacy_seq2seq import decoders
from minigraph.api.contrib.legacy_seq2seq.decoders import Decoded
from minigraph.api.contrib.rnn import EmbeddingWrapper, OutputProjectionWrapper
from minigraph.api.nn import static_rnn
from minigraph.framework import dtypes, is_tensor
from minigraph.ops import arrays, control, nn
from minigraph.ops.state import get_variable, get_variable_scope, variable_scope


def basic_rnn_seq2seq(
    encoder_inputs: Sequence[Any],
    decoder_inputs: Sequence[Any],
    cell: Any,
    dtype: Any = dtypes.float32,
    scope: Any = None,
) -> Decoded:
    """The encoder is a copy of the cell, with weights of its own."""
    with variable_scope(scope or "basic_rnn_seq2seq"):
        _, state = static_rnn(copy.deepcopy(cell), encoder_inputs, dtype=dtype)
        return decoders.rnn_decoder(decoder_inputs, state, cell)


def tied_rnn_seq2seq(
    encoder_inputs: Sequence[Any],
    decoder_inputs: Sequence[Any],
    cell: Any,
    loop_function: Any = None,
    dtype: Any = dtypes.float32,
    scope: Any = None,
) -> Decoded:
    """The encoder and the decoder share their weights."""
    with variable_scope("combined_tied_rnn_seq2seq") as combined:
        scope = scope or "tied_rnn_seq2seq"
        _, state = static_rnn(cell, encoder_inputs, dtype=dtype, scope=scope)
        combined.reuse_variables()
        return decoders.rnn_decoder(decoder_inputs, state, cell, loop_function, scope)


def _decode(feed_previous: Any, decode: Callable[..., Decoded]) -> Decoded:
    """A tensor chooses between two decoders with the same weights. What those feed back trains no embedding."""
    if not is_tensor(feed_previous):
        return decode(feed_previous=feed_previous, update_embedding_for_previous=True)

    def branch(feeds: bool) -> Decoded:
        with variable_scope(get_variable_scope(), reuse=None if feeds else True):
            return decode(feed_previous=feeds, update_embedding_for_previous=False)

    outputs, state = control.cond(feed_previous, lambda: branch(True), lambda: branch(False), strict=True)
    return outputs, state


def _encode(cell: Any, symbols: Sequence[Any], num_symbols: int, embedding_size: int) -> Any:
    return static_rnn(EmbeddingWrapper(cell, num_symbols, embedding_size), symbols, dtype=get_variable_scope().dtype)


def _projecting(cell: Any, num_symbols: int, output_projection: Any) -> Any:
    return OutputProjectionWrapper(cell, num_symbols) if output_projection is None else cell


def embedding_rnn_seq2seq(
    encoder_inputs: Sequence[Any],
    decoder_inputs: Sequence[Any],
    cell: Any,
    num_encoder_symbols: int,
    num_decoder_symbols: int,
    embedding_size: int,
    output_projection: Any = None,
    feed_previous: Any = False,
    dtype: Any = None,
    scope: Any = None,
) -> Decoded:
    """From symbols to logits, or to what the weights and biases in `output_projection` turn into logits."""
    with variable_scope(scope or "embedding_rnn_seq2seq", dtype=dtype):
        _, state = _encode(copy.deepcopy(cell), encoder_inputs, num_encoder_symbols, embedding_size)
        cell = _projecting(cell, num_decoder_symbols, output_projection)
        given = decoder_inputs, state, cell, num_decoder_symbols, embedding_size, output_projection
        return _decode(feed_previous, functools.partial(decoders.embedding_rnn_decoder, *given))


def embedding_tied_rnn_seq2seq(
    encoder_inputs: Sequence[Any],
    decoder_inputs: Sequence[Any],
    cell: Any,
    num_symbols: int,
    embedding_size: int,
    num_decoder_symbols: int | None = None,
    output_projection: Any = None,
    feed_previous: Any = False,
    dtype: Any = None,
    scope: Any = None,
) -> Decoded:
    """`embedding_rnn_seq2seq` with one embedding and one cell for both halves."""
    with variable_scope(scope or "embedding_tied_rnn_seq2seq", dtype=dtype) as own:
        decoders.check_projection(output_projection, num_symbols)
        embedding = get_variable("embedding", [num_symbols, embedding_size])
        inputs = [[nn.embedding_lookup(embedding, x) for x in half] for half in (encoder_inputs, decoder_inputs)]
        cell = _projecting(cell, num_decoder_symbols or num_symbols, output_projection)

        def decode(feed_previous: bool, update_embedding_for_previous: bool) -> Decoded:
            feedback = decoders.greedy_feedback(embedding, output_projection, update_embedding_for_previous)
            return tied_rnn_seq2seq(inputs[0], inputs[1], cell, feedback if feed_previous else None, own.dtype)

        return _decode(feed_previous, decode)


def embedding_attention_seq2seq(
    encoder_inputs: Sequence[Any],
    decoder_inputs: Sequence[Any],
    cell: Any,
    num_encoder_symbols: int,
    num_decoder_symbols: int,
    embedding_size: int,
    num_heads: int = 1,
    output_projection: Any = None,
    feed_previous: Any = False,
    dtype: Any = None,
    scope: Any = None,
    initial_state_attention: bool = False,
) -> Decoded:
    """`embedding_rnn_seq2seq` whose decoder attends to the encoder's outputs."""
    with variable_scope(scope or "embedding_attention_seq2seq", dtype=dtype):
        outputs, state = _encode(copy.deepcopy(cell), encoder_inputs, num_encoder_symbols, embedding_size)
        cell = _projecting(cell, num_decoder_symbols, output_projection)
        decode = functools.partial(
            decoders.embedding_attention_decoder,
            *(decoder_inputs, state, arrays.stack(outputs, 1), cell, num_decoder_symbols, embedding_size, num_heads),
            output_projection=output_projection,
            initial_state_attention=initial_state_attention,
        )
        return _decode(feed_previous, decode)


def one2many_rnn_seq2seq(
    encoder_inputs: Sequence[Any],
    decoder_inputs_dict: Mapping[Any, Sequence[Any]],
    enc_cell: Any,
    dec_cells_dict: Mapping[Any, Any],
    num_encoder_symbols: int,
    num_decoder_symbols_dict: Mapping[Any, int],
    embedding_size: int,
    feed_previous: Any = False,
    dtype: Any = None,
    scope: Any = None,
) -> tuple[dict[Any, Any], dict[Any, Any]]:
    """One encoder for several named decoders. Gives their outputs by name, and their states by name."""
    if set(dec_cells_dict) != set(decoder_inputs_dict):
        raise ValueError(f"There are cells for {[*dec_cells_dict]}, but inputs for {[*decoder_inputs_dict]}.")
    outputs, states = {}, {}
    with variable_scope(scope or "one2many_rnn_seq2seq", dtype=dtype):
        _, state = _encode(enc_cell, encoder_inputs, num_encoder_symbols, embedding_size)
        for name, inputs in decoder_inputs_dict.items():
            count = num_decoder_symbols_dict[name]
            with variable_scope(f"one2many_decoder_{name}"):
                given = inputs, state, OutputProjectionWrapper(dec_cells_dict[name], count), count, embedding_size
                decode = functools.partial(decoders.embedding_rnn_decoder, *given)
                outputs[name], states[name] = _decode(feed_previous, decode)
    return outputs, states
