"""`contrib.crf`: linear-chain conditional random fields.

Scores are `[batch, time, tags]`, and `transition_params[i, j]` is the score of tag `j` after tag `i`.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from minigraph.api.nn.recurrent import as_lengths, swap_time_and_batch, unless_finished
from minigraph.api.nn.rnn_cell.base import RNNCell
from minigraph.framework import convert_to_tensor, dtypes
from minigraph.ops import arrays, maths
from minigraph.ops.arrays.known_sizes import size_along
from minigraph.ops.control import TensorArray, while_loop
from minigraph.ops.state import get_variable

__all__ = [
    "CrfDecodeBackwardRnnCell",
    "CrfDecodeForwardRnnCell",
    "CrfForwardRnnCell",
    "crf_binary_score",
    "crf_decode",
    "crf_log_likelihood",
    "crf_log_norm",
    "crf_multitag_sequence_score",
    "crf_sequence_score",
    "crf_unary_score",
    "viterbi_decode",
]


class _TransitionCell(RNNCell):
    def __init__(self, transition_params: Any) -> None:
        super().__init__()
        self._transitions = convert_to_tensor(transition_params)

    @property
    def state_size(self) -> Any:
        return size_along(self._transitions, 0)

    @property
    def output_size(self) -> Any:
        return self.state_size


class CrfForwardRnnCell(_TransitionCell):
    """One step of the forward algorithm. Its output and its state are the log-sum of the paths to each tag."""

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Any:
        totals = inputs + maths.reduce_logsumexp(arrays.expand_dims(state, 2) + self._transitions, 1)
        return totals, totals


class CrfDecodeForwardRnnCell(_TransitionCell):
    """One step of Viterbi's algorithm. Its output is each tag's best predecessor, and its state the best scores."""

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Any:
        paths = arrays.expand_dims(state, 2) + self._transitions
        return maths.argmax(paths, 1, output_type=dtypes.int32), inputs + maths.reduce_max(paths, 1)


class CrfDecodeBackwardRnnCell(RNNCell):
    """Follows one step's predecessors back from a `[batch, 1]` state of tags."""

    def __init__(self, num_tags: Any) -> None:
        super().__init__()

    @property
    def state_size(self) -> int:
        return 1

    @property
    def output_size(self) -> int:
        return 1

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Any:
        tags = arrays.gather(inputs, state, axis=1, batch_dims=1)
        return tags, tags


def _masked_tags(tag_indices: Any, sequence_lengths: Any) -> tuple[Any, Any]:
    tags = convert_to_tensor(tag_indices)
    is_inside = arrays.sequence_mask(sequence_lengths, size_along(tags, 1))
    return arrays.where(is_inside, tags, arrays.zeros_like(tags)), is_inside


def crf_unary_score(tag_indices: Any, sequence_lengths: Any, inputs: Any) -> Any:
    """The sum of each sequence's scores for its tags."""
    tags, is_inside = _masked_tags(tag_indices, sequence_lengths)
    scores = arrays.gather(inputs, tags[..., None], axis=2, batch_dims=2)[..., 0]
    return maths.reduce_sum(scores * maths.cast(is_inside, scores.dtype), 1)


def crf_binary_score(tag_indices: Any, sequence_lengths: Any, transition_params: Any) -> Any:
    """The sum of each sequence's scores for going from tag to tag."""
    tags, is_inside = _masked_tags(tag_indices, sequence_lengths)
    scores = arrays.gather_nd(convert_to_tensor(transition_params), arrays.stack([tags[:, :-1], tags[:, 1:]], 2))
    return maths.reduce_sum(scores * maths.cast(is_inside[:, 1:], scores.dtype), 1)


def crf_sequence_score(inputs: Any, tag_indices: Any, sequence_lengths: Any, transition_params: Any) -> Any:
    """The unnormalized score of each sequence of tags."""
    unary = crf_unary_score(tag_indices, sequence_lengths, inputs)
    return unary + crf_binary_score(tag_indices, sequence_lengths, transition_params)


def _sweep(step: Callable[..., Any], inputs: Any, lengths: Any, kept: Any = ()) -> tuple[Any, Any, Any]:
    """Runs `step(time, row, scores, kept)` from the second row on. Gives the end time, the scores, and what is kept."""
    by_time = swap_time_and_batch(inputs)
    steps = size_along(by_time, 0)
    rows = TensorArray(inputs.dtype, steps, element_shape=by_time.shape[1:]).unstack(by_time)
    end = maths.minimum(steps, maths.reduce_max(lengths))

    def advance(time: Any, scores: Any, kept: Any) -> Any:
        following, kept = step(time, rows.read(time), scores, kept)
        following.set_shape(scores.shape)
        return time + 1, unless_finished(time >= lengths, scores, following), kept

    time, scores, kept = while_loop(lambda time, *_: time < end, advance, (1, inputs[:, 0], kept))
    return time, scores, kept


def crf_log_norm(inputs: Any, sequence_lengths: Any, transition_params: Any) -> Any:
    """The log-sum of the scores of all sequences of tags, or 0 for an empty sequence."""
    cell, lengths = CrfForwardRnnCell(transition_params), as_lengths(sequence_lengths)
    _, scores, _ = _sweep(lambda _, row, scores, kept: (cell(row, scores)[1], kept), convert_to_tensor(inputs), lengths)
    totals = maths.reduce_logsumexp(scores, 1)
    return arrays.where(lengths > 0, totals, arrays.zeros_like(totals))


def crf_multitag_sequence_score(inputs: Any, tag_bitmap: Any, sequence_lengths: Any, transition_params: Any) -> Any:
    """The log-sum of the scores of the sequences whose tags are all marked in `tag_bitmap`."""
    inputs = convert_to_tensor(inputs)
    allowed = arrays.where_v2(tag_bitmap, inputs, convert_to_tensor(-np.inf, inputs.dtype))
    return crf_log_norm(allowed, sequence_lengths, transition_params)


def crf_log_likelihood(inputs: Any, tag_indices: Any, sequence_lengths: Any, transition_params: Any = None) -> Any:
    """Each sequence's log-likelihood, and the transitions, which by default are the variable `transitions`."""
    inputs = convert_to_tensor(inputs)
    if transition_params is None:
        transition_params = get_variable("transitions", [inputs.shape.as_list()[2]] * 2)
    score = crf_sequence_score(inputs, tag_indices, sequence_lengths, transition_params)
    return score - crf_log_norm(inputs, sequence_lengths, transition_params), transition_params


def crf_decode(potentials: Any, transition_params: Any, sequence_length: Any) -> tuple[Any, Any]:
    """The best `[batch, time]` tags, padded with zeros, and their scores."""
    potentials, lengths = convert_to_tensor(potentials), as_lengths(sequence_length)
    forward, steps = CrfDecodeForwardRnnCell(transition_params), size_along(potentials, 1)

    def step(time: Any, row: Any, scores: Any, pointers: TensorArray) -> Any:
        predecessors, scores = forward(row, scores)
        return scores, pointers.write(time, predecessors)

    def step_back(time: Any, tags: Any, path: TensorArray) -> Any:
        before = arrays.gather(pointers.read(time), tags[:, None], axis=1, batch_dims=1)[:, 0]
        before.set_shape(tags.shape)
        return time - 1, unless_finished(time >= lengths, tags, before), path.write(time, tags)

    no_pointers = TensorArray(dtypes.int32, steps, element_shape=potentials[:, 0].shape)
    end, scores, pointers = _sweep(step, potentials, lengths, no_pointers)
    last = maths.argmax(scores, 1, output_type=dtypes.int32)
    start = end - 1, last, TensorArray(dtypes.int32, end, element_shape=last.shape)
    _, first, path = while_loop(lambda time, *_: time > 0, step_back, start)
    tags = arrays.pad(arrays.transpose(path.write(0, first).stack()), [[0, 0], [0, steps - end]])
    # Even an empty sequence gets a first tag.
    tags *= arrays.sequence_mask(maths.maximum(lengths, 1), steps, dtypes.int32)
    tags.set_shape(potentials.shape[:2])
    return tags, maths.reduce_max(scores, 1)


def viterbi_decode(score: Any, transition_params: Any) -> tuple[list[Any], Any]:
    """The best tags for one `[time, tags]` NumPy array, and their score. It adds nothing to the graph."""
    best, pointers = np.asarray(score[0]), []
    for row in score[1:]:
        paths = best[:, None] + transition_params
        pointers.append(paths.argmax(0).astype(np.int32))
        best = (row + paths.max(0)).astype(best.dtype)
    tags = [best.argmax()]
    for predecessors in reversed(pointers):
        tags.append(predecessors[tags[-1]])
    return tags[::-1], best.max()
