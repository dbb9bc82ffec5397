"""Beam search. Its tensors are `[batch, beam, ...]`, but the cell sees those two axes as one."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from minigraph.api.contrib.seq2seq.attending import AttentionWrapperState
from minigraph.api.contrib.seq2seq.decoding import CellDecoder
from minigraph.api.contrib.seq2seq.helpers import as_embedding_function, of_rank
from minigraph.framework import TensorShape, convert_to_tensor, dtypes, name_scope, nest
from minigraph.ops import arrays, basic, control, maths, nn
from minigraph.ops.arrays.known_sizes import size_along
from minigraph.ops.control import TensorArray
from minigraph.ops.core import constant_value


class BeamSearchDecoderState(NamedTuple):
    cell_state: Any
    log_probs: Any
    finished: Any
    lengths: Any
    accumulated_attention_probs: Any


class BeamSearchDecoderOutput(NamedTuple):
    scores: Any
    predicted_ids: Any
    parent_ids: Any


class FinalBeamSearchDecoderOutput(NamedTuple):
    """`predicted_ids` holds whole sequences, the best first along its last axis."""

    predicted_ids: Any
    beam_search_decoder_output: Any


def _sizes(x: Any) -> list[Any]:
    if x.shape.rank is None:
        raise ValueError(f"Beam search needs to know the rank of {x.name}.")
    return [size_along(x, axis) for axis in range(x.shape.rank)]


def _of_beams(x: Any, beams: Any) -> Any:
    """For each example, the named ones of its beams."""
    return arrays.gather(x, beams, axis=len(beams.shape) - 1, batch_dims=len(beams.shape) - 1)


def tile_batch(t: Any, multiplier: Any, name: str | None = None) -> Any:
    """Repeats each example of each tensor in a structure, with the copies side by side."""

    def tile(x: Any) -> Any:
        x = convert_to_tensor(x, name="t")
        if not x.shape.rank:
            raise ValueError(f"tile_batch needs a known rank of 1 or more, but {x.name} has the shape {x.shape}.")
        batch, *rest = _sizes(x)
        return arrays.reshape(arrays.tile(x[:, None], [1, multiplier, *[1] * len(rest)]), [batch * multiplier, *rest])

    with name_scope(name, "tile_batch", [*nest.flatten(t), multiplier]):
        return nest.map_structure(tile, t)


def _own_beams(parent_ids: Any) -> Any:
    return arrays.zeros_like(parent_ids) + maths.range(size_along(parent_ids, -1))


def _ancestors(parent_ids: Any, lengths: Any) -> tuple[Any, Any]:
    """The beam that each final beam was at each time, and whether that time is within its example's length."""
    times = maths.range(size_along(parent_ids, 0))[:, None, None]
    is_inside = times < lengths[:, None]
    # Step t holds the parents of step t + 1. Past an example's end, each beam is its own parent.
    parents = arrays.where_v2(is_inside, parent_ids, _own_beams(parent_ids))
    last = _own_beams(arrays.zeros(_sizes(parent_ids)[1:], dtypes.int32))
    later = arrays.concat([parents, last[None]], 0)[1:]
    later.set_shape(parent_ids.shape)
    return control.scan(lambda beams, row: _of_beams(row, beams), later, last, reverse=True), is_inside


def gather_tree(step_ids: Any, parent_ids: Any, max_sequence_lengths: Any, end_token: Any, name: Any = None) -> Any:
    """Traces `[time, batch, beam]` tokens back through their parents. After a sequence's end all are `end_token`."""
    with name_scope(name, "GatherTree", [step_ids, parent_ids, max_sequence_lengths, end_token]) as scope:
        step_ids, parent_ids, lengths, end_token = (
            convert_to_tensor(x, dtypes.int32) for x in (step_ids, parent_ids, max_sequence_lengths, end_token)
        )
        shape = step_ids.shape.with_rank(3).merge_with(parent_ids.shape)
        step_ids, parent_ids = arrays.ensure_shape(step_ids, shape), arrays.ensure_shape(parent_ids, shape)
        beams, is_inside = _ancestors(parent_ids, arrays.ensure_shape(lengths, shape[1:2]))
        tokens = arrays.where_v2(is_inside, _of_beams(step_ids, beams), end_token)
        has_ended = maths.cumsum(maths.cast(maths.equal(tokens, end_token), dtypes.int32)) > 0
        return basic.identity(arrays.ensure_shape(arrays.where_v2(has_ended, end_token, tokens), shape), scope)


def _has_rows(x: Any) -> bool:
    return not isinstance(x, TensorArray) and bool(_sizes(x))


def _mean_alignments(state: Any) -> Any:
    parts = state if isinstance(state, tuple) and not isinstance(state, AttentionWrapperState) else [state]
    found = [nest.flatten(each.alignments) for each in parts if isinstance(each, AttentionWrapperState)]
    if not found:
        raise ValueError("coverage_penalty_weight must be 0.0 if the cell has no AttentionWrapper.")
    return maths.add_n([maths.add_n(each) / len(each) for each in found]) / len(found)


class BeamSearchDecoder(CellDecoder):
    """Keeps each example's `beam_width` best sequences. Pass the state, and any memory, through `tile_batch`.

    The penalties are those of Wu et al., 2016. With `reorder_tensor_arrays`, a tensor array in the last state, such as
    a history of alignments, comes back as a tensor whose rows follow the final beams.
    """

    def __init__(
        self,
        cell: Any,
        embedding: Any,
        start_tokens: Any,
        end_token: Any,
        initial_state: Any,
        beam_width: Any,
        output_layer: Any = None,
        length_penalty_weight: Any = 0.0,
        coverage_penalty_weight: float = 0.0,
        reorder_tensor_arrays: bool = True,
    ) -> None:
        super().__init__(cell, output_layer)
        self._embedding_fn, self._beam_width = as_embedding_function(embedding), beam_width
        self._length_penalty_weight, self._coverage_penalty_weight = length_penalty_weight, coverage_penalty_weight
        self._reorder_tensor_arrays = reorder_tensor_arrays
        start_tokens = of_rank(start_tokens, "start_tokens", 1, dtype=dtypes.int32)
        self._end_token = of_rank(end_token, "end_token", 0, dtype=dtypes.int32)
        self._batch_size = arrays.size(start_tokens)
        self._initial_cell_state = self._split(initial_state)
        self._start_tokens = arrays.tile(start_tokens[:, None], [1, beam_width])
        self._start_inputs = self._embedding_fn(self._start_tokens)

    @property
    def batch_size(self) -> Any:
        return self._batch_size

    @property
    def tracks_own_finished(self) -> bool:
        """True, since beams change places."""
        return True

    @property
    def output_size(self) -> BeamSearchDecoderOutput:
        width = constant_value(convert_to_tensor(self._beam_width))
        return BeamSearchDecoderOutput(*[TensorShape([None if width is None else int(width)])] * 3)

    @property
    def output_dtype(self) -> BeamSearchDecoderOutput:
        return BeamSearchDecoderOutput(nest.flatten(self._initial_cell_state)[0].dtype, dtypes.int32, dtypes.int32)

    def _reshaped(self, structure: Any, old_axes: int, new_sizes: list[Any]) -> Any:
        return nest.map_structure(
            lambda x: arrays.reshape(x, new_sizes + _sizes(x)[old_axes:]) if _has_rows(x) else x, structure
        )

    def _split(self, structure: Any) -> Any:
        return self._reshaped(structure, 1, [self._batch_size, self._beam_width])

    def _merged(self, structure: Any) -> Any:
        return self._reshaped(structure, 2, [self._batch_size * self._beam_width])

    def initialize(self, name: str | None = None) -> Any:
        # All beams start alike, so only the first may have descendants.
        finished, dtype = _own_beams(self._start_tokens) > 0, self.output_dtype.scores
        log_probs = arrays.where_v2(finished, convert_to_tensor(-np.inf, dtype), arrays.zeros_like(finished, dtype))
        covered = arrays.zeros_like(_mean_alignments(self._initial_cell_state)) if self._coverage_penalty_weight else ()
        lengths = arrays.zeros_like(finished, dtypes.int64)
        state = BeamSearchDecoderState(self._initial_cell_state, log_probs, finished, lengths, covered)
        return finished, self._start_inputs, state

    def _scores(self, log_probs: Any, state: BeamSearchDecoderState, is_end: Any, covered: Any) -> Any:
        scores, dtype = log_probs, log_probs.dtype
        weight = convert_to_tensor(self._length_penalty_weight, dtype)
        if constant_value(weight) != 0:
            grows = maths.logical_not(maths.logical_or(state.finished[..., None], is_end))
            lengths = maths.cast(state.lengths, dtype)[..., None] + maths.cast(grows, dtype)
            scores /= (5 + lengths) ** weight / 6**weight
        if self._coverage_penalty_weight:
            # A place that got no attention at all is padding.
            shares = arrays.where(maths.equal(covered, 0), arrays.ones_like(covered), maths.minimum(covered, 1))
            penalty = maths.reduce_sum(maths.log(shares), 2) * maths.cast(state.finished, dtype)
            scores += self._coverage_penalty_weight * penalty[..., None]
        return scores

    def step(self, time: Any, inputs: Any, state: Any, name: str | None = None) -> Any:
        with name_scope(name, "BeamSearchDecoderStep"):
            outputs, inner = self._split(self._cell(self._merged(inputs), self._merged(state.cell_state)))
            logits = self._logits(outputs)
            classes, dtype = size_along(logits, -1), logits.dtype
            is_end = maths.equal(maths.range(classes), self._end_token)
            only_end = arrays.one_hot(self._end_token, classes, 0.0, dtype.min, dtype=dtype)
            of_step = arrays.where_v2(state.finished[..., None], only_end, nn.log_softmax(logits))
            log_probs, covered = state.log_probs[..., None] + of_step, state.accumulated_attention_probs
            if self._coverage_penalty_weight:
                covered += _mean_alignments(inner) * maths.cast(~state.finished, dtype)[..., None]

            flat = [self._batch_size, self._beam_width * classes]
            candidates = arrays.reshape(self._scores(log_probs, state, is_end, covered), flat)
            scores, best = arrays.top_k(candidates, self._beam_width)
            tokens, parents = best % classes, best // classes
            inner, had_finished, lengths, covered = nest.map_structure(
                lambda x: _of_beams(x, parents) if _has_rows(x) else x, (inner, state.finished, state.lengths, covered)
            )
            finished = maths.logical_or(had_finished, maths.equal(tokens, self._end_token))
            log_probs = _of_beams(arrays.reshape(log_probs, flat), best)
            lengths += maths.cast(~had_finished, dtypes.int64)
            following = BeamSearchDecoderState(inner, log_probs, finished, lengths, covered)
            inputs = control.cond(
                maths.reduce_all(finished), lambda: self._start_inputs, lambda: self._embedding_fn(tokens)
            )
            return BeamSearchDecoderOutput(scores, tokens, parents), following, inputs, finished

    def finalize(self, outputs: Any, final_state: Any, sequence_lengths: Any) -> Any:
        lengths = maths.cast(final_state.lengths, dtypes.int32)
        longest, parents = maths.reduce_max(lengths, 1), outputs.parent_ids

        def reorder(history: Any) -> Any:
            if not isinstance(history, TensorArray) or not history.element_shape.rank:
                return history
            beams, stacked = _ancestors(parents, longest)[0], history.stack()
            is_inside = maths.range(size_along(parents, 0))[:, None, None] < lengths
            rows = arrays.reshape(stacked, [*_sizes(parents), -1])
            ordered = _of_beams(rows, arrays.where(is_inside, beams, _own_beams(parents)))
            return arrays.reshape(ordered, _sizes(stacked))

        if self._reorder_tensor_arrays:
            final_state = final_state._replace(cell_state=nest.map_structure(reorder, final_state.cell_state))
        tokens = gather_tree(outputs.predicted_ids, parents, longest, self._end_token)
        return FinalBeamSearchDecoderOutput(tokens, outputs), final_state
