"""Finding what belongs together: pixels of one region, and pairs of near things."""

from __future__ import annotations

import math
from typing import Any

import minigraph as tf

_NEIGHBOURS = [(-2, 1), (-2, -1), (-1, 1), (-1, -1)]


def _first_pixels(images: Any) -> Any:
    """For each pixel, the flat place of the first one that a path of equal neighbours leads to."""
    count = tf.size(images)
    places = tf.range(count)
    numbered = tf.reshape(places, tf.shape(images))
    links = []
    for axis, step in _NEIGHBOURS:
        other = tf.roll(numbered, step, axis)
        is_joined = tf.equal(tf.roll(images, step, axis), images) & ((numbered - other) * step > 0)
        links.append(tf.reshape(tf.where_v2(is_joined, other, numbered), [-1]))

    def merge(labels: Any, _: Any) -> Any:
        least = tf.reduce_min([tf.gather(labels, link) for link in links], 0)
        # Telling a pixel's label too, and following labels to theirs, keeps a long thin region from taking long.
        merged = tf.minimum(tf.minimum(least, labels), tf.unsorted_segment_min(least, labels, count))
        for _ in range(2):
            merged = tf.gather(merged, merged)
        return tf.reshape(merged, tf.shape(labels)), tf.reduce_any(tf.not_equal(merged, labels))

    return tf.while_loop(lambda _, has_changed: has_changed, merge, (places, True), back_prop=False)[0]


def connected_components(images: Any) -> Any:
    """Numbers the regions of equal pixels that share edges, from 1 and through the whole batch. Zeros stay 0."""
    with tf.name_scope("connected_components"):
        images = tf.convert_to_tensor(images, name="images")
        if images.shape.ndims not in (2, 3):
            raise TypeError(f"images must have rank 2 (HW) or 3 (NHW), but their shape is {images.shape}.")
        labels, is_set = _first_pixels(images), tf.reshape(tf.not_equal(images, tf.zeros_like(images)), [-1])
        numbers = tf.cumsum(tf.cast(is_set & tf.equal(labels, tf.range(tf.size(images))), tf.int32))
        return tf.reshape(tf.where_v2(is_set, tf.gather(numbers, labels), 0), tf.shape(images))


def bipartite_match(distance_mat: Any, num_valid_rows: Any, top_k: int = -1, name: str = "bipartite_match") -> Any:
    """Pairs the nearest free row and column, `top_k` times at most. Gives the partner of each row and column, or -1.

    Only the first `num_valid_rows` rows take part. A negative `num_valid_rows` or `top_k` sets no limit.
    """
    with tf.name_scope(name):
        distances = tf.convert_to_tensor(distance_mat, tf.float32, "distance_mat")
        distances.shape.assert_has_rank(2)
        rows, columns = tf.unstack(tf.shape(distances), 2)
        valid = tf.cast(tf.reshape(num_valid_rows, []), tf.int32)
        with tf.control_dependencies([tf.assert_less_equal(valid, rows, message="There are too few rows.")]):
            valid = tf.where_v2(valid < 0, rows, valid)
        pairs = tf.minimum(tf.minimum(valid, columns), top_k if top_k > 0 else columns)
        # An infinite distance must still come before a pair that is taken.
        finite = tf.where_v2(distances < math.inf, distances, tf.float32.max)

        def match(done: Any, of_rows: Any, of_columns: Any) -> Any:
            is_free = ((of_rows < 0) & (tf.range(rows) < valid))[:, None] & (of_columns < 0)
            # The spare entry lets the loop compile for an empty matrix, where it never runs.
            candidates = tf.concat([tf.reshape(tf.where_v2(is_free, finite, math.inf), [-1]), [math.inf]], 0)
            best, width = tf.argmin(candidates, output_type=tf.int32), tf.maximum(columns, 1)
            row, column = best // width, best % width
            return (
                done + 1,
                tf.where_v2(tf.equal(tf.range(rows), row), column, of_rows),
                tf.where_v2(tf.equal(tf.range(columns), column), row, of_columns),
            )

        unmatched = (0, tf.fill([rows], -1), tf.fill([columns], -1))
        return tuple(tf.while_loop(lambda done, *_: done < pairs, match, unmatched, back_prop=False)[1:])
