"""The distinct slices of a tensor along an axis."""

from __future__ import annotations

from typing import Any

import minigraph as tf
from minigraph.framework.conversion import convert
from minigraph.ops.arrays.sets import Unique, UniqueWithCounts, unique_with_counts
from minigraph.ops.core import constant_value


def unique_with_counts_v2(x: Any, axis: Any, out_idx: Any = tf.int32, name: str | None = None) -> UniqueWithCounts:
    """`axis` is a constant vector of one axis. For a vector `x` it may be empty."""
    with tf.name_scope(name, "UniqueWithCountsV2"):
        x, axes = convert(x), constant_value(convert(axis))
        if axes is None or axes.shape not in ((0,), (1,)):
            raise ValueError(f"axis must be a constant vector of at most one axis, not {axis!r}.")
        if not axes.size:
            return unique_with_counts(x, out_idx)
        along = int(axes[0])
        if not -len(x.shape) <= along < len(x.shape):
            raise ValueError(f"The axis {along} is out of range for the shape {x.shape}.")
        along %= len(x.shape)
        moved = tf.transpose(x, [*(each for each in range(len(x.shape)) if each != along), along])
        count = tf.shape(x, out_type=tf.int64)[along]
        numbers = tf.unique(tf.reshape(moved, [-1]), tf.int64).idx
        size = tf.size(numbers, out_type=tf.int64)
        places = tf.reshape(numbers, [size // tf.maximum(count, 1), count])

        def refine(place: Any, groups: Any) -> Any:
            """Splits the groups of slices that are equal so far by their elements at one more place."""
            return place + 1, tf.unique(groups * size + places[place], tf.int64).idx

        start = 0, tf.zeros([count], tf.int64)
        shapes = tf.TensorShape([]), tf.TensorShape([None])
        _, groups = tf.while_loop(lambda place, _: place < tf.shape(places)[0], refine, start, shapes)
        _, idx, counts = unique_with_counts(groups, out_idx)
        first = tf.unsorted_segment_min(tf.range(count), idx, tf.size(counts))
        return UniqueWithCounts(tf.gather(x, first, axis=along), idx, counts)


def unique_v2(x: Any, axis: Any, out_idx: Any = tf.int32, name: str | None = None) -> Unique:
    return Unique(*unique_with_counts_v2(x, axis, out_idx, name or "UniqueV2")[:2])
