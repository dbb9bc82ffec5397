"""Projective transforms of images.

A transform is eight numbers, a 3 x 3 matrix without its last entry, which is 1. It takes the `(x, y, 1)` of a pixel of
the result to the place in the input that the pixel shows.
"""

from __future__ import annotations

import functools
from typing import Any

import minigraph as tf
from minigraph.ops.core.static import constant_shape

# What an image of each rank lacks of `[batch, height, width, channels]`.
_MISSING_AXES = {2: [0, 3], 3: [0], 4: []}


def _batched(values: Any, rank: int, name: str) -> Any:
    values = tf.convert_to_tensor(values, tf.float32, name)
    if values.shape.ndims not in (rank - 1, rank):
        raise TypeError(f"`{name}` must have rank {rank - 1} or {rank}, but its shape is {values.shape}.")
    return values if values.shape.ndims == rank else values[None]


def _as_batch(images: Any) -> Any:
    if images.shape.ndims not in _MISSING_AXES:
        raise TypeError(f"Images must have rank 2, 3 or 4, but their shape is {images.shape}.")
    return functools.reduce(tf.expand_dims, _MISSING_AXES[images.shape.ndims], images)


def angles_to_projective_transforms(angles: Any, image_height: Any, image_width: Any, name: str | None = None) -> Any:
    """Turns about the centre, counterclockwise and in radians."""
    with tf.name_scope(name, "angles_to_projective_transforms"):
        angles = _batched(angles, 1, "angles")
        cos, sin, zeros = tf.cos(angles), tf.sin(angles), tf.zeros_like(angles)
        right, bottom = image_width - 1, image_height - 1
        shift_x, shift_y = (right - (cos * right - sin * bottom)) / 2, (bottom - (sin * right + cos * bottom)) / 2
        return tf.stack([cos, -sin, shift_x, sin, cos, shift_y, zeros, zeros], 1)


def translations_to_projective_transforms(translations: Any, name: str | None = None) -> Any:
    """Moves by `[dx, dy]`."""
    with tf.name_scope(name, "translations_to_projective_transforms"):
        moves = -_batched(translations, 2, "translations")
        ones, zeros = tf.ones_like(moves[:, 0]), tf.zeros_like(moves[:, 0])
        return tf.stack([ones, zeros, moves[:, 0], zeros, ones, moves[:, 1], zeros, zeros], 1)


def flat_transforms_to_matrices(transforms: Any) -> Any:
    """Gives `[count, 3, 3]`."""
    with tf.name_scope("flat_transforms_to_matrices"):
        if tf.convert_to_tensor(transforms).shape.ndims not in (1, 2):
            raise ValueError(f"Transforms must have rank 1 or 2: {transforms}")
        return tf.reshape(tf.pad(tf.reshape(transforms, [-1, 8]), [[0, 0], [0, 1]], constant_values=1), [-1, 3, 3])


def matrices_to_flat_transforms(transform_matrices: Any) -> Any:
    """Gives `[count, 8]`."""
    with tf.name_scope("matrices_to_flat_transforms"):
        if tf.convert_to_tensor(transform_matrices).shape.ndims not in (2, 3):
            raise ValueError(f"Matrices must have rank 2 or 3: {transform_matrices}")
        rows = tf.reshape(transform_matrices, [-1, 9])
        return rows[:, :8] / rows[:, 8:]


def compose_transforms(*transforms: Any) -> Any:
    """The transform that has the effect on an image of all of these, in order."""
    if not transforms:
        raise ValueError("compose_transforms needs at least one transform.")
    with tf.name_scope("compose_transforms"):
        return matrices_to_flat_transforms(functools.reduce(tf.matmul, map(flat_transforms_to_matrices, transforms)))


def _pixels(images: Any, y: Any, x: Any) -> Any:
    """The pixels at whole coordinates, which are zero outside the image."""
    count, height, width = tf.unstack(tf.shape(images)[:3])
    is_inside = (y >= 0) & (y < tf.cast(height, y.dtype)) & (x >= 0) & (x < tf.cast(width, x.dtype))
    row, column = (tf.cast(tf.where_v2(is_inside, each, 0.0), tf.int32) for each in (y, x))
    places = (tf.range(count)[:, None, None] * height + row) * width + column
    found = tf.gather(tf.reshape(images, [-1, tf.shape(images)[3]]), places)
    return tf.where_v2(is_inside[..., None], found, tf.zeros([], images.dtype))


def _resampled(images: Any, transforms: Any, size: Any, interpolation: str) -> Any:
    rows, columns = tf.cast(tf.range(size[0]), tf.float32)[:, None], tf.cast(tf.range(size[1]), tf.float32)
    a, b, c, d, e, f, g, h = tf.unstack(transforms[:, :, None, None], 8, axis=1)
    depth = g * columns + h * rows + 1
    x, y = (a * columns + b * rows + c) / depth, (d * columns + e * rows + f) / depth
    if interpolation == "NEAREST":
        return _pixels(images, *(tf.sign(each) * tf.floor(tf.abs(each) + 0.5) for each in (y, x)))
    x, y = (tf.where_v2(tf.equal(depth, 0), -1.0, each) for each in (x, y))
    top, left, values = tf.floor(y), tf.floor(x), tf.cast(images, tf.float32)
    down, across = (y - top)[..., None], (x - left)[..., None]
    upper, lower = (
        (1 - across) * _pixels(values, row, left) + across * _pixels(values, row, left + 1) for row in (top, top + 1)
    )
    return tf.cast((1 - down) * upper + down * lower, images.dtype)


def transform(
    images: Any, transforms: Any, interpolation: str = "NEAREST", output_shape: Any = None, name: str | None = None
) -> Any:
    """Applies one transform to all images, or one to each. The gradient applies the inverse transform."""
    interpolation = interpolation.upper()
    if interpolation not in ("NEAREST", "BILINEAR"):
        raise ValueError(f"`interpolation` must be 'NEAREST' or 'BILINEAR', not {interpolation!r}.")
    with tf.name_scope(name, "transform"):
        images = tf.convert_to_tensor(images, name="images")
        batch, transforms = _as_batch(images), _batched(transforms, 2, "transforms")
        own_size = tf.shape(batch)[1:3]
        size = own_size if output_shape is None else tf.convert_to_tensor(output_shape, tf.int32, "output_shape")
        if not size.shape.is_compatible_with([2]):
            raise ValueError(f"`output_shape` must be a height and a width, but its shape is {size.shape}.")

        def transformed(batch: Any, transforms: Any) -> Any:
            def gradient(grad: Any) -> Any:
                inverse = matrices_to_flat_transforms(tf.matrix_inverse(flat_transforms_to_matrices(transforms)))
                return _resampled(grad, inverse, own_size, interpolation), None

            return _resampled(batch, transforms, size, interpolation), gradient

        result = tf.custom_gradient(transformed)(batch, transforms)
        known = batch.shape[1:3] if output_shape is None else constant_shape(size)
        result.set_shape(batch.shape[:1].concatenate(known).concatenate(batch.shape[3:]))
        missing = _MISSING_AXES[len(images.shape)]
        return tf.squeeze(result, missing) if missing else result


def rotate(images: Any, angles: Any, interpolation: str = "NEAREST", name: str | None = None) -> Any:
    """Turns images about their centres, counterclockwise and in radians."""
    with tf.name_scope(name, "rotate"):
        size = tf.cast(tf.shape(_as_batch(tf.convert_to_tensor(images))), tf.float32)
        return transform(images, angles_to_projective_transforms(angles, size[1], size[2]), interpolation)


def translate(images: Any, translations: Any, interpolation: str = "NEAREST", name: str | None = None) -> Any:
    """Moves images by `[dx, dy]`."""
    with tf.name_scope(name, "translate"):
        return transform(images, translations_to_projective_transforms(translations), interpolation)
