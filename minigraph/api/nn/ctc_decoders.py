"""Reads the likeliest labels off the outputs of a network that was trained with `ctc_loss`."""

from __future__ import annotations

import functools
import heapq
import itertools
from collections import defaultdict
from typing import Any

import numpy as np

from minigraph.api.nn.ctc import TOO_LONG
from minigraph.api.nn.recurrent import swap_time_and_batch
from minigraph.framework import Tensor, convert_to_tensor, dtypes, name_scope
from minigraph.framework.sparse_tensor import SparseTensor
from minigraph.ops import arrays, maths, nn
from minigraph.ops.debugging import py_func
from minigraph.ops.debugging.requiring import required

Decoded = tuple[list[SparseTensor], Tensor]
Labels = tuple[int, ...]


def _packed(labels: Any, is_kept: Any) -> SparseTensor:
    """The kept labels of each row, moved to its start."""
    counts = maths.reduce_sum(maths.cast(is_kept, "int64"), 1)
    slots = arrays.sequence_mask(counts)
    return SparseTensor(
        arrays.where(slots), arrays.boolean_mask(labels, is_kept), arrays.shape(slots, out_type="int64")
    )


def ctc_greedy_decoder(inputs: Any, sequence_length: Any, merge_repeated: bool = True) -> Decoded:
    """The best class of each frame of `[time, batch, classes]` logits, without blanks, and minus their logits' sum."""
    with name_scope("CTCGreedyDecoder", values=[inputs]):
        logits = swap_time_and_batch(convert_to_tensor(inputs))
        _, steps, classes = arrays.unstack(arrays.shape(logits, out_type="int64"), 3)
        lengths = maths.cast(sequence_length, "int64")
        lengths = required(lengths, lengths <= steps, TOO_LONG)
        best, is_frame = maths.argmax(logits, 2), arrays.sequence_mask(lengths, steps)
        is_kept = is_frame & (best < classes - 1)
        if merge_repeated:
            is_kept &= maths.not_equal(best, arrays.pad(best, [[0, 0], [1, 0]], constant_values=-1)[:, :-1])
        highest = maths.reduce_max(logits, 2)
        cost = -maths.reduce_sum(arrays.where(is_frame, highest, arrays.zeros_like(highest)), 1, keepdims=True)
        return [_packed(best, is_kept)], cost


def _best_prefixes(frames: Any, width: int) -> list[tuple[Labels, float]]:
    """Keeps, for each prefix, the log-probabilities of its paths that end in a blank, and of those that do not."""
    beam: dict[Labels, list[float]] = {(): [0.0, -np.inf]}
    for frame in frames.astype(np.float64):
        grown: defaultdict[Labels, list[float]] = defaultdict(lambda: [-np.inf, -np.inf])
        totals = np.array([np.logaddexp.reduce(ends) for ends in beam.values()])
        extended = totals[:, None] + frame[:-1]
        rows = {prefix: row for row, prefix in enumerate(beam)}
        for prefix, row in rows.items():
            if prefix:
                extended[row, prefix[-1]] = beam[prefix][0] + frame[prefix[-1]]
        for prefix, row in rows.items():
            grown[prefix] = [totals[row] + frame[-1], beam[prefix][1] + frame[prefix[-1]] if prefix else -np.inf]
            if prefix and (parent := rows.get(prefix[:-1])) is not None:
                grown[prefix][1] = np.logaddexp(grown[prefix][1], extended[parent, prefix[-1]])
                extended[parent, prefix[-1]] = -np.inf
        prefixes = list(beam)
        for row, label in zip(*np.unravel_index(np.argsort(-extended, None, "stable")[:width], extended.shape)):
            if extended[row, label] > -np.inf:
                grown[(*prefixes[row], int(label))][1] = extended[row, label]
        beam = dict(heapq.nlargest(width, grown.items(), lambda item: np.logaddexp.reduce(item[1])))
    return [(prefix, np.logaddexp.reduce(ends)) for prefix, ends in beam.items()]


def _search(width: int, count: int, merges: bool, frames: Any, lengths: Any) -> tuple[Any, Any]:
    """The labels of each path and example, padded with -1, and the log-probabilities of each example's paths."""
    steps, batch, _ = frames.shape
    if lengths.shape != (batch,) or not all(0 <= length <= steps for length in lengths):
        raise ValueError(f"sequence_length must have {batch} numbers from 0 to {steps}, but is {lengths}.")
    labels, scores = np.full([count, batch, steps], -1, np.int64), np.zeros([batch, count], frames.dtype)
    for example, length in enumerate(lengths):
        paths = _best_prefixes(frames[:length, example], width)[:count]
        if len(paths) < count:
            raise ValueError(f"top_paths is {count}, but the beam has only {len(paths)} paths.")
        for rank, (path, score) in enumerate(paths):
            shown = [label for label, _ in itertools.groupby(path)] if merges else path
            labels[rank, example, : len(shown)], scores[example, rank] = shown, score
    return labels, scores


def ctc_beam_search_decoder(
    inputs: Any, sequence_length: Any, beam_width: int = 100, top_paths: int = 1, merge_repeated: bool = True
) -> Decoded:
    """The `top_paths` likeliest rows of labels, and their log-probabilities. The search runs in Python.

    `merge_repeated` merges like labels in the results even where a blank parted them.
    """
    with name_scope("CTCBeamSearchDecoder", values=[inputs]):
        frames, search = nn.log_softmax(inputs), functools.partial(_search, beam_width, top_paths, merge_repeated)
        labels, scores = py_func(search, [frames, sequence_length], [dtypes.int64, frames.dtype], stateful=False)
        labels.set_shape([top_paths, None, None])
        scores.set_shape(frames.shape.with_rank(3)[1:2].concatenate([top_paths]))
        return [_packed(each, each >= 0) for each in arrays.unstack(labels)], scores


def ctc_beam_search_decoder_v2(inputs: Any, sequence_length: Any, beam_width: int = 100, top_paths: int = 1) -> Decoded:
    """`ctc_beam_search_decoder` without the merging."""
    return ctc_beam_search_decoder(inputs, sequence_length, beam_width, top_paths, False)
