"""Flipping, turning, cropping, padding and resizing an image, or a batch of them."""

from __future__ import annotations

from typing import Any

from minigraph.framework import Tensor, TensorShape, convert_to_tensor, dtypes, is_tensor, name_scope
from minigraph.ops import arrays, control, maths, random
from minigraph.ops.arrays.known_sizes import size_along
from minigraph.ops.core import constant_shape, constant_value
from minigraph.ops.debugging.requiring import required
from minigraph.ops.image import resizing


def as_images(image: Any) -> Tensor:
    """One image or a batch. One of unknown rank is taken for a single image."""
    x = convert_to_tensor(image, name="image")
    if x.shape.rank is None:
        return arrays.ensure_shape(x, [None] * 3)
    if x.shape.rank not in (3, 4):
        raise ValueError(f"'image' must have either 3 or 4 dimensions, but has shape {x.shape}.")
    return x


def _area(x: Tensor) -> tuple[Any, Any]:
    return size_along(x, -3), size_along(x, -2)


def _on_area(x: Tensor, rows: Any, columns: Any, others: Any) -> list[Any]:
    return [others] * (len(x.shape) - 3) + [rows, columns, others]


def _demand(x: Tensor, condition: Any, message: str) -> Tensor:
    if isinstance(condition, Tensor):
        return required(x, condition, message)
    if not condition:
        raise ValueError(message)
    return x


def _with_area(x: Tensor, like: Tensor, *area: Any) -> Tensor:
    known = [constant_value(convert_to_tensor(size)) if is_tensor(size) else size for size in area]
    shape = like.shape.as_list()
    x.set_shape([*shape[:-3], *(None if size is None else int(size) for size in known), shape[-1]])
    return x


def flip_left_right(image: Any) -> Tensor:
    """Reverses the columns."""
    with name_scope(None, "flip_left_right", [image]):
        return arrays.reverse(as_images(image), [-2])


def flip_up_down(image: Any) -> Tensor:
    """Reverses the rows."""
    with name_scope(None, "flip_up_down", [image]):
        return arrays.reverse(as_images(image), [-3])


def _random_flip(image: Any, axis: int, seed: int | None) -> Tensor:
    x = as_images(image)
    if x.shape.rank == 3:
        flips = random.random_uniform([], seed=seed) < 0.5
    else:
        flips = random.random_uniform([size_along(x, 0), 1, 1, 1], seed=seed) > 0.5
    return arrays.where_v2(flips, arrays.reverse(x, [axis]), x)


def random_flip_left_right(image: Any, seed: int | None = None) -> Tensor:
    """Reverses the columns of each image with a chance of one half."""
    with name_scope(None, "random_flip_left_right", [image]):
        return _random_flip(image, -2, seed)


def random_flip_up_down(image: Any, seed: int | None = None) -> Tensor:
    """Reverses the rows of each image with a chance of one half."""
    with name_scope(None, "random_flip_up_down", [image]):
        return _random_flip(image, -3, seed)


def transpose(image: Any, name: str | None = None) -> Tensor:
    """Swaps rows and columns."""
    with name_scope(name, "transpose", [image]):
        x = as_images(image)
        return arrays.transpose(x, [1, 0, 2] if x.shape.rank == 3 else [0, 2, 1, 3])


def rot90(image: Any, k: Any = 1, name: str | None = None) -> Tensor:
    """Turns counter-clockwise by `k` right angles."""
    with name_scope(name, "rot90", [image, k]):
        x, k = as_images(image), convert_to_tensor(k, dtypes.int32, "k") % 4
        k.shape.assert_has_rank(0)
        turns = [
            lambda: x,
            lambda: transpose(flip_left_right(x)),
            lambda: arrays.reverse(x, [-3, -2]),
            lambda: flip_left_right(transpose(x)),
        ]
        known = constant_value(k)
        return convert_to_tensor(control.switch_case(k, turns) if known is None else turns[int(known)]())


def crop_to_bounding_box(
    image: Any, offset_height: Any, offset_width: Any, target_height: Any, target_width: Any
) -> Tensor:
    """The rectangle of the target size whose top left corner is at the offsets."""
    with name_scope(None, "crop_to_bounding_box", [image]):
        x = as_images(image)
        boxes = zip(("height", "width"), _area(x), (offset_height, offset_width), (target_height, target_width))
        for what, size, offset, target in boxes:
            x = _demand(x, offset >= 0, f"offset_{what} must be >= 0.")
            x = _demand(x, target > 0, f"target_{what} must be > 0.")
            x = _demand(x, size >= target + offset, f"{what} must be >= target + offset.")
        start, extent = _on_area(x, offset_height, offset_width, 0), _on_area(x, target_height, target_width, -1)
        return _with_area(arrays.slice(x, start, extent), x, target_height, target_width)


def pad_to_bounding_box(
    image: Any, offset_height: Any, offset_width: Any, target_height: Any, target_width: Any
) -> Tensor:
    """Zeros of the target size, with the image's top left corner at the offsets."""
    with name_scope(None, "pad_to_bounding_box", [image]):
        x, margins = as_images(image), []
        boxes = zip(("height", "width"), _area(x), (offset_height, offset_width), (target_height, target_width))
        for what, size, offset, target in boxes:
            margins.append([offset, target - offset - size])
            x = _demand(x, offset >= 0, f"offset_{what} must be >= 0")
            x = _demand(x, margins[-1][1] >= 0, f"{what} must be <= target - offset")
        return _with_area(arrays.pad(x, _on_area(x, margins[0], margins[1], [0, 0])), x, target_height, target_width)


def central_crop(image: Any, central_fraction: float) -> Tensor:
    """The middle, with this fraction of the height and of the width."""
    with name_scope(None, "central_crop", [image]):
        if not 0 < central_fraction <= 1:
            raise ValueError("central_fraction must be within (0, 1]")
        x = as_images(image)
        height, width = _area(x)
        top, left = (
            maths.to_int32((size - size * central_fraction) / 2) for size in map(maths.to_double, (height, width))
        )
        return crop_to_bounding_box(x, top, left, height - 2 * top, width - 2 * left)


def _at_least_zero(size: Any) -> Any:
    return maths.maximum(size, 0) if isinstance(size, Tensor) else max(size, 0)


def resize_with_crop_or_pad(image: Any, target_height: Any, target_width: Any) -> Tensor:
    """Crops the middle, or pads evenly with zeros, to the target size."""
    with name_scope(None, "resize_image_with_crop_or_pad", [image]):
        x = as_images(image)
        rows, columns = target_height - size_along(x, -3), target_width - size_along(x, -2)
        kept = target_height - _at_least_zero(rows), target_width - _at_least_zero(columns)
        x = crop_to_bounding_box(x, _at_least_zero(-rows // 2), _at_least_zero(-columns // 2), *kept)
        top, left = _at_least_zero(rows // 2), _at_least_zero(columns // 2)
        return pad_to_bounding_box(x, top, left, target_height, target_width)


class ResizeMethod:
    """The ways in which `resize_images` interpolates."""

    BILINEAR = 0
    NEAREST_NEIGHBOR = 1
    BICUBIC = 2
    AREA = 3


def resize_bilinear(
    images: Any, size: Any, align_corners: bool = False, name: str | None = None, half_pixel_centers: bool = False
) -> Tensor:
    """Resizes a batch to float32, from two pixels on each axis."""
    return resizing.bilinear(images, size, align_corners, half_pixel_centers, name)


def resize_bicubic(
    images: Any, size: Any, align_corners: bool = False, name: str | None = None, half_pixel_centers: bool = False
) -> Tensor:
    """Resizes a batch to float32, from four pixels on each axis."""
    return resizing.bicubic(images, size, align_corners, half_pixel_centers, name)


def resize_nearest_neighbor(
    images: Any, size: Any, align_corners: bool = False, name: str | None = None, half_pixel_centers: bool = False
) -> Tensor:
    """Resizes a batch by repeating or skipping pixels."""
    return resizing.nearest(images, size, align_corners, half_pixel_centers, name)


_METHODS = {0: resizing.bilinear, 1: resizing.nearest, 2: resizing.bicubic, 3: resizing.resize_area}


def resize_images(
    images: Any,
    size: Any,
    method: int = ResizeMethod.BILINEAR,
    align_corners: bool = False,
    preserve_aspect_ratio: bool = False,
    name: str | None = None,
) -> Tensor:
    """Resizes to `size`, or to fit within it. What is known to have that size already keeps its type."""
    with name_scope(name, "resize", [images, size]):
        if convert_to_tensor(images).shape.rank is None:
            raise ValueError("'images' contains no shape.")
        if method not in _METHODS:
            raise ValueError(f"Resize method {method!r} is not implemented.")
        x = as_images(images)
        try:
            size = convert_to_tensor(size, dtypes.int32, "size")
        except (TypeError, ValueError):
            raise ValueError("'size' must be a 1-D int32 Tensor") from None
        if not size.shape.is_compatible_with([2]):
            raise ValueError("'size' must be a 1-D Tensor of 2 elements: new_height, new_width")
        if preserve_aspect_ratio:
            area = maths.to_float(arrays.stack(_area(x)))
            size = maths.to_int32(maths.round(maths.reduce_min(maths.to_float(size) / area) * area))
        wanted = constant_shape(size)
        if wanted.is_fully_defined() and wanted.sizes == TensorShape(x.shape[-3:-1]).sizes:
            return x
        if x.shape.rank == 4:
            return _METHODS[method](x, size, align_corners)
        return arrays.squeeze(_METHODS[method](arrays.expand_dims(x, 0), size, align_corners), [0])


def resize_image_with_pad(
    image: Any, target_height: Any, target_width: Any, method: int = ResizeMethod.BILINEAR, align_corners: bool = False
) -> Tensor:
    """Resizes to fit within the target size without distortion, and pads evenly with zeros."""
    with name_scope(None, "resize_image_with_pad", [image]):
        x = _demand(as_images(image), (target_height > 0) & (target_width > 0), "The target size must be > 0.")
        area, target = (maths.to_float(arrays.stack(pair)) for pair in (_area(x), (target_height, target_width)))
        fitted = area / maths.reduce_max(area / target)
        top, left = arrays.unstack(maths.maximum(maths.to_int32(maths.floor((target - fitted) / 2)), 0))
        resized = resize_images(x, maths.to_int32(maths.floor(fitted)), method, align_corners)
        return pad_to_bounding_box(resized, top, left, target_height, target_width)
