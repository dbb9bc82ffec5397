"""Connectionist temporal classification (Graves et al., 2006), which needs no alignment of labels to frames."""

from __future__ import annotations

from typing import Any

import numpy as np

from minigraph.api.nn.recurrent import swap_time_and_batch
from minigraph.framework import Tensor, convert_to_tensor, name_scope
from minigraph.framework.sparse_tensor import SparseTensor
from minigraph.ops import arrays, maths, nn
from minigraph.ops.control import foldl
from minigraph.ops.core.arguments import either
from minigraph.ops.debugging.requiring import required

TOO_LONG = "A sequence_length exceeds the number of time steps."
_IMPOSSIBLE = -1e30
"""Stands for the log of zero, whose gradients would be NaN."""


def _shifted(rows: Any, count: int, filler: Any) -> Any:
    return arrays.pad(rows, [[0, 0], [count, 0]], constant_values=filler)[:, :-count]


def _loss(labels: Any, label_lengths: Any, logits: Any, lengths: Any, blank: Any, merges: bool = True) -> Any:
    """Sums over the paths through each row of labels with a blank before, between and after them."""
    steps, batch, classes = arrays.unstack(arrays.shape(logits), 3)
    labels = arrays.where_v2(arrays.sequence_mask(label_lengths, arrays.shape(labels)[1]), labels, blank)
    places = maths.range(2 * arrays.shape(labels)[1] + 1)
    is_blank = maths.equal(places % 2, 0)
    spread = arrays.gather(arrays.pad(labels, [[0, 0], [0, 1]]), places // 2, axis=1)
    symbols = arrays.where_v2(is_blank, blank, spread)
    may_skip = ~is_blank & (maths.not_equal(symbols, _shifted(symbols, 2, -1)) | (not merges))
    by_class = arrays.reshape(nn.log_softmax(logits), [steps, batch * classes])
    emissions = arrays.gather(by_class, symbols + classes * maths.range(batch)[:, None], axis=1)
    never = convert_to_tensor(_IMPOSSIBLE, logits.dtype.base_dtype)

    def advance(reached: Any, now: Any) -> Any:
        staying = reached if merges else arrays.where_v2(is_blank, reached, never)
        ways = [staying, _shifted(reached, 1, never), arrays.where_v2(may_skip, _shifted(reached, 2, never), never)]
        following = arrays.where(now[0] < lengths, maths.reduce_logsumexp(arrays.stack(ways), 0) + now[1], reached)
        return arrays.reshape(following, arrays.shape(reached))

    start = arrays.zeros_like(symbols, never.dtype) + maths.cast(places > 0, never.dtype) * never
    reached = foldl(advance, (maths.range(steps), emissions), start)
    from_end = 2 * label_lengths[:, None] - places
    total = maths.reduce_logsumexp(arrays.where_v2((from_end >= 0) & (from_end < 2), reached, never), 1)
    return arrays.where_v2(total > never / 2, -total, np.inf)


def collapse_repeated(labels: Any, seq_length: Any, name: str | None = None) -> tuple[Tensor, Tensor]:
    """Rows of labels with each run of one label cut to its first, padded with zeros, and their new lengths."""
    with name_scope(name, "collapse_repeated_labels", [labels, seq_length]):
        labels, seq_length = convert_to_tensor(labels), convert_to_tensor(seq_length)
        width = arrays.shape(labels)[1]
        is_first = maths.not_equal(labels, _shifted(labels, 1, 0)) | (maths.range(width) < 1)
        is_kept = is_first & arrays.sequence_mask(seq_length, width)
        counts = maths.reduce_sum(maths.cast(is_kept, "int32"), 1)
        slots = arrays.sequence_mask(counts)
        kept = arrays.boolean_mask(labels, is_kept)
        collapsed = arrays.scatter_nd(arrays.where(slots), kept, arrays.shape(slots, out_type="int64"))
        return collapsed, maths.cast(counts, seq_length.dtype)


def ctc_loss(
    labels: Any,
    inputs: Any = None,
    sequence_length: Any = None,
    preprocess_collapse_repeated: bool = False,
    ctc_merge_repeated: bool = True,
    ignore_longer_outputs_than_inputs: bool = False,
    time_major: bool = True,
    logits: Any = None,
) -> Tensor:
    """For each example, minus the log-probability of its row of the sparse `labels`. The last class is the blank.

    The loss is infinite, with a gradient of zero, if repeated labels leave no room for the blanks between them.
    """
    if not isinstance(labels, SparseTensor):
        raise TypeError("Expected labels (first argument) to be a SparseTensor")
    with name_scope("CTCLoss") as scope:
        logits, lengths = (
            convert_to_tensor(either("logits", logits, "inputs", inputs)),
            maths.cast(sequence_length, "int32"),
        )
        logits = logits if time_major else swap_time_and_batch(logits)
        steps, batch, classes = arrays.unstack(arrays.shape(logits), 3)
        values, indices = maths.cast(labels.values, "int32"), maths.cast(labels.indices, "int32")
        dense = arrays.scatter_nd(indices, values, [batch, maths.cast(labels.dense_shape[1], "int32")])
        counts = maths.unsorted_segment_sum(arrays.ones_like(values), indices[:, 0], batch)
        if preprocess_collapse_repeated:
            dense, counts = collapse_repeated(dense, counts)
        is_scored = (lengths > 0) & (counts <= lengths)
        is_label = (values >= 0) & (values < classes - 1)
        dense = required(dense, is_label, "All labels must be at least 0, and below num_classes - 1.")
        dense = required(dense, lengths <= steps, TOO_LONG)
        if not ignore_longer_outputs_than_inputs:
            dense = required(dense, is_scored | (lengths < 1), "Not enough time for target transition sequence.")
        loss = _loss(dense, counts, logits, lengths, classes - 1, ctc_merge_repeated)
        return arrays.where(is_scored, loss, arrays.zeros_like(loss), scope)


def ctc_loss_v2(
    labels: Any,
    logits: Any,
    label_length: Any,
    logit_length: Any,
    logits_time_major: bool = True,
    unique: Any = None,
    blank_index: int | None = None,
    name: str | None = None,
) -> Tensor:
    """As `ctc_loss`, where labels may be dense, and the blank then defaults to 0. `unique` is a hint without effect."""
    with name_scope(name, "ctc_loss_dense", [logits]):
        logits = convert_to_tensor(logits) if logits_time_major else swap_time_and_batch(convert_to_tensor(logits))
        classes = arrays.shape(logits)[2]
        blank = (blank_index or 0) % classes
        if not isinstance(labels, SparseTensor):
            labels, counts, lengths = (maths.cast(each, "int32") for each in (labels, label_length, logit_length))
            is_padding = ~arrays.sequence_mask(counts, arrays.shape(labels)[1])
            is_label = is_padding | ((labels >= 0) & (labels < classes))
            labels = required(labels, is_label, "All labels must be at least 0, and below num_classes.")
            return convert_to_tensor(_loss(labels, counts, logits, lengths, blank))
        if blank_index is None:
            raise ValueError("blank_index must be given when using SparseTensor labels.")
        logits = arrays.concat([logits[:, :, :blank], logits[:, :, blank + 1 :], logits[:, :, blank, None]], 2)
        values = maths.cast(labels.values, "int32")
        renumbered = SparseTensor(labels.indices, values - maths.cast(values > blank, "int32"), labels.dense_shape)
        return ctc_loss(renumbered, logits, logit_length)


def ctc_unique_labels(labels: Any, name: str | None = None) -> tuple[Tensor, Tensor]:
    """Each row's distinct labels in order of appearance, padded with zeros, and each label's place among those."""
    with name_scope(name, "ctc_unique_labels", [labels]):
        labels = maths.cast(labels, "int64")
        width = arrays.shape(labels)[1]
        firsts = maths.argmax(maths.cast(maths.equal(labels[:, :, None], labels[:, None]), "int32"), 2)
        is_first = maths.cast(maths.equal(firsts, maths.cast(maths.range(width), "int64")), "int64")
        places = arrays.batch_gather(maths.cumsum(is_first, 1) - 1, firsts)
        distinct = maths.reduce_sum(arrays.one_hot(places, width, dtype="int64") * (labels * is_first)[:, :, None], 1)
        distinct.set_shape(labels.shape)
        return distinct, maths.cast(places, "int32")
