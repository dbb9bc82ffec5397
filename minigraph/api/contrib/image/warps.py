"""Warps that move each pixel in its own way. Points and movements are `(y, x)`."""

from __future__ import annotations

from typing import Any

import minigraph as tf

_LEAST_SQUARED_DISTANCE = 1e-10


def _grid(rows: Any, columns: Any) -> Any:
    return tf.stack(tf.meshgrid(rows, columns, indexing="ij"), -1)


def _pixel_places(image: Any, dtype: Any) -> Any:
    return tf.cast(_grid(tf.range(tf.shape(image)[1]), tf.range(tf.shape(image)[2])), dtype)


def dense_image_warp(image: Any, flow: Any, name: str = "dense_image_warp") -> Any:
    """Each pixel shows the place `flow` before it, interpolated, or else the nearest place on the border."""
    with tf.name_scope(name):
        image, flow = tf.convert_to_tensor(image, name="image"), tf.convert_to_tensor(flow, name="flow")
        flow.shape.assert_is_compatible_with(image.shape.with_rank(4)[:3].concatenate([2]))
        count, height, width, depth = tf.unstack(tf.shape(image), 4)
        with tf.control_dependencies(
            [tf.assert_greater(tf.minimum(height, width), 1, message="The image must be at least 2 x 2.")]
        ):
            pixels = tf.reshape(image, [-1, depth])
        places = _pixel_places(image, flow.dtype) - flow
        corners = tf.clip_by_value(tf.floor(places), 0, tf.cast(tf.stack([height, width]) - 2, flow.dtype))
        # With zero first, a place that is exactly on a pixel gets no gradient, as in TensorFlow.
        shares = tf.minimum(tf.maximum(tf.zeros([], image.dtype), tf.cast(places - corners, image.dtype)), 1)
        top, left = tf.unstack(tf.cast(corners, tf.int32), 2, -1)
        first = (tf.range(count)[:, None, None] * height + top) * width + left

        def between(start: Any, end: Any, share: Any) -> Any:
            return start + share * (end - start)

        upper, lower = (
            between(tf.gather(pixels, row), tf.gather(pixels, row + 1), shares[..., 1:])
            for row in (first, first + width)
        )
        warped = between(upper, lower, shares[..., :1])
        warped.set_shape(image.shape)
        return warped


def _basis(points: Any, centres: Any, order: int) -> Any:
    """For each point, its radial function about each centre, its coordinates, and 1."""
    squares = tf.reduce_sum(tf.squared_difference(points[:, :, None], centres[:, None]), -1)
    safe = tf.maximum(squares, _LEAST_SQUARED_DISTANCE)
    radial = safe ** (order / 2) if order % 2 else 0.5 * safe ** (order // 2) * tf.log(safe)
    return tf.concat([radial, points, tf.ones_like(points[..., :1])], -1)


def interpolate_spline(
    train_points: Any,
    train_values: Any,
    query_points: Any,
    order: int,
    regularization_weight: float = 0.0,
    name: str = "interpolate_spline",
) -> Any:
    """The polyharmonic spline through `[batch, n, d]` points with `[batch, n, k]` values, at `[batch, m, d]` others."""
    with tf.name_scope(name):
        centres, values, queries = map(tf.convert_to_tensor, (train_points, train_values, query_points))
        for each in (centres, values, queries):
            each.shape.assert_has_rank(3)
        count, extra = tf.shape(centres)[1], tf.shape(centres)[2] + 1
        rows = _basis(centres, centres, order)
        # The further equations leave to the linear part all that it can explain.
        moments = tf.pad(tf.matrix_transpose(rows[..., count:]), [[0, 0], [0, 0], [0, extra]])
        if regularization_weight > 0:
            rows += regularization_weight * tf.eye(count, count + extra, dtype=rows.dtype)
        weights = tf.matrix_solve(tf.concat([rows, moments], 1), tf.pad(values, [[0, 0], [0, extra], [0, 0]]))
        result = tf.matmul(_basis(queries, centres, order), weights)
        result.set_shape(queries.shape[:2].concatenate(values.shape[2:]))
        return result


def _border_points(image: Any, per_edge: int, dtype: Any) -> Any:
    steps = _grid(*[tf.range(per_edge + 1)] * 2)
    on_border = tf.boolean_mask(steps, tf.reduce_any(tf.equal(steps % per_edge, 0), -1))
    return tf.cast(on_border * (tf.shape(image)[1:3] - 1) / per_edge, dtype)


def sparse_image_warp(
    image: Any,
    source_control_point_locations: Any,
    dest_control_point_locations: Any,
    interpolation_order: int = 2,
    regularization_weight: float = 0.0,
    num_boundary_points: int = 0,
    name: str = "sparse_image_warp",
) -> tuple[Any, Any]:
    """Moves a few points, and the pixels between them by a spline. Gives the warped image and the flow.

    `num_boundary_points` of 1 pins the corners, 2 also the middle of each edge, and so on.
    """
    with tf.name_scope(name):
        image, targets = tf.convert_to_tensor(image), tf.convert_to_tensor(dest_control_point_locations)
        moves, copies = targets - source_control_point_locations, [tf.shape(image)[0], 1, 1]
        if num_boundary_points > 0:
            pins = tf.tile(_border_points(image, num_boundary_points, targets.dtype)[None], copies)
            targets, moves = tf.concat([targets, pins], 1), tf.concat([moves, tf.zeros_like(pins)], 1)
        pixels = tf.tile(tf.reshape(_pixel_places(image, targets.dtype), [1, -1, 2]), copies)
        flat = interpolate_spline(targets, moves, pixels, interpolation_order, regularization_weight)
        flow = tf.reshape(flat, tf.concat([tf.shape(image)[:3], [2]], 0))
        return dense_image_warp(image, flow), flow
