"""The types, brightness and colours of pixels."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from minigraph.framework import Tensor, as_dtype, convert_to_tensor, dtypes, is_tensor, name_scope
from minigraph.ops import arrays, maths
from minigraph.ops.basic import identity
from minigraph.ops.debugging.requiring import required
from minigraph.ops.image import codecs
from minigraph.ops.random import random_uniform


def convert_image_dtype(image: Any, dtype: Any, saturate: bool = False, name: str | None = None) -> Tensor:
    """Casts, and scales so that white stays white: 1 for floats, and the greatest number for integers."""
    x = convert_to_tensor(image, name="image")
    source, target = x.dtype.base_dtype, as_dtype(dtype)
    if not (target.is_floating or target.is_integer):
        raise AttributeError("dtype must be either floating point or integer")
    if source is target:
        return identity(x, name)
    cast: Callable[..., Tensor] = maths.saturate_cast if saturate else maths.cast
    with name_scope(name, "convert_image", [x]) as scope:
        if target.is_floating:
            wide = maths.cast(x, target, None if source.is_integer else scope)
            return maths.multiply(wide, 1 / source.max, scope) if source.is_integer else convert_to_tensor(wide)
        if source.is_floating:
            return cast(x * (target.max + 0.5), target, scope)
        have, want = int(source.max) + 1, int(target.max) + 1
        if have > want:
            return cast(x // (have // want), target, scope)
        return maths.multiply(cast(x, target), want // have, scope)


def _in_floats(image: Any, name: str | None, default_name: str, change: Callable[[Tensor], Tensor]) -> Tensor:
    with name_scope(name, default_name, [image]) as scope:
        x = convert_to_tensor(image, name="image")
        dtype = x.dtype.base_dtype
        floats = x if dtype in (dtypes.float16, dtypes.float32) else convert_image_dtype(x, dtypes.float32)
        return convert_image_dtype(change(floats), dtype, True, scope)


def _area_axes(x: Tensor) -> list[int]:
    if x.shape.rank is not None and x.shape.rank < 3:
        raise ValueError(f"'image' must be at least three-dimensional, but has shape {x.shape}.")
    return [-3, -2]


def per_image_standardization(image: Any) -> Tensor:
    """Gives each image the mean 0 and the variance 1. Integers become integers again, so cast them first."""

    def standardized(x: Tensor) -> Tensor:
        axes = [*_area_axes(x), -1]
        least = maths.rsqrt(maths.cast(maths.reduce_prod(arrays.shape(x)[-3:]), x.dtype))
        centered = x - maths.reduce_mean(x, axes, True)
        return centered / maths.maximum(maths.sqrt(maths.reduce_mean(maths.square(centered), axes, True)), least)

    return _in_floats(image, None, "per_image_standardization", standardized)


def adjust_brightness(image: Any, delta: Any) -> Tensor:
    """Adds `delta`, on the scale where white is 1."""
    return _in_floats(image, None, "adjust_brightness", lambda x: x + maths.cast(delta, x.dtype))


def adjust_contrast(images: Any, contrast_factor: Any) -> Tensor:
    """Multiplies each pixel's distance from the mean of its channel."""

    def adjusted(x: Tensor) -> Tensor:
        mean = maths.reduce_mean(x, _area_axes(x), True)
        return (x - mean) * convert_to_tensor(maths.cast(contrast_factor, x.dtype)) + mean

    return _in_floats(images, None, "adjust_contrast", adjusted)


def adjust_gamma(image: Any, gamma: Any = 1, gain: Any = 1) -> Tensor:
    """Computes `gain * image ** gamma`, on the scale where white is 1."""
    message = "Gamma should be a non-negative real number."
    if is_tensor(gamma):
        gamma = required(gamma, gamma >= 0, message)
    elif gamma < 0:
        raise ValueError(message)
    return _in_floats(image, None, "adjust_gamma", lambda x: x**gamma * gain)


def _channels(images: Any) -> list[Tensor]:
    return arrays.unstack(images, 3, -1)


def _hue_and_range(images: Any) -> tuple[Tensor, Tensor, Tensor]:
    """The hue in [0, 1), the greatest channel, and how far below it the least one is."""
    red, green, blue = _channels(images)
    top = maths.maximum(maths.maximum(red, green), blue)
    spread = top - maths.minimum(maths.minimum(red, green), blue)
    sixths = arrays.where_v2(maths.equal(green, top), blue - red + 2 * spread, red - green + 4 * spread)
    hue = maths.div_no_nan(arrays.where_v2(maths.equal(red, top), green - blue, sixths), 6 * spread)
    return arrays.where_v2(hue < 0, hue + 1, hue), top, spread


def _from_hue(hue: Tensor, top: Tensor, spread: Tensor) -> Tensor:
    sixths = hue * 6
    ramps = abs(sixths - 3) - 1, 2 - abs(sixths - 2), 2 - abs(sixths - 4)
    return arrays.stack([top - spread * (1 - maths.clip_by_value(ramp, 0, 1)) for ramp in ramps], -1)


def _saturation(top: Tensor, spread: Tensor) -> Tensor:
    return maths.div_no_nan(spread, maths.maximum(top, 0))


def rgb_to_hsv(images: Any, name: str | None = None) -> Tensor:
    """Hue, saturation and value, each in [0, 1]."""
    with name_scope(name, "RGBToHSV", [images]) as scope:
        hue, top, spread = _hue_and_range(convert_to_tensor(images))
        return arrays.stack([hue, _saturation(top, spread), top], -1, scope)


def hsv_to_rgb(images: Any, name: str | None = None) -> Tensor:
    """The inverse of `rgb_to_hsv`."""
    with name_scope(name, "HSVToRGB", [images]) as scope:
        hue, saturation, top = _channels(convert_to_tensor(images))
        return identity(_from_hue(hue, top, saturation * top), scope)


def adjust_hue(image: Any, delta: Any, name: str | None = None) -> Tensor:
    """Turns each hue by this fraction of the colour circle."""

    def adjusted(x: Tensor) -> Tensor:
        hue, top, spread = _hue_and_range(x)
        return _from_hue((hue + maths.cast(delta, x.dtype)) % 1, top, spread)

    return _in_floats(image, name, "adjust_hue", adjusted)


def adjust_saturation(image: Any, saturation_factor: Any, name: str | None = None) -> Tensor:
    """Multiplies each saturation, up to 1."""

    def adjusted(x: Tensor) -> Tensor:
        hue, top, spread = _hue_and_range(x)
        saturation = _saturation(top, spread) * maths.cast(saturation_factor, x.dtype)
        return _from_hue(hue, top, maths.clip_by_value(saturation, 0, 1) * top)

    return _in_floats(image, name, "adjust_saturation", adjusted)


def adjust_jpeg_quality(image: Any, jpeg_quality: Any, name: str | None = None) -> Tensor:
    """What is left of an image after a JPEG file of this quality has held it."""
    with name_scope(name, "adjust_jpeg_quality", [image]):
        x = convert_to_tensor(image, name="image")
        file = codecs.encode_jpeg_at(convert_image_dtype(x, dtypes.uint8), jpeg_quality)
        return convert_image_dtype(codecs.decode_jpeg(file), x.dtype.base_dtype)


def _factor(lower: float, upper: float, seed: int | None) -> Tensor:
    if upper <= lower:
        raise ValueError("upper must be > lower.")
    if lower < 0:
        raise ValueError("lower must be non-negative.")
    return random_uniform([], lower, upper, seed=seed)


def random_brightness(image: Any, max_delta: float, seed: int | None = None) -> Tensor:
    """`adjust_brightness` by a number in `[-max_delta, max_delta)`."""
    if max_delta < 0:
        raise ValueError("max_delta must be non-negative.")
    return adjust_brightness(image, random_uniform([], -max_delta, max_delta, seed=seed))


def random_contrast(image: Any, lower: float, upper: float, seed: int | None = None) -> Tensor:
    """`adjust_contrast` by a factor in `[lower, upper)`."""
    return adjust_contrast(image, _factor(lower, upper, seed))


def random_saturation(image: Any, lower: float, upper: float, seed: int | None = None) -> Tensor:
    """`adjust_saturation` by a factor in `[lower, upper)`."""
    return adjust_saturation(image, _factor(lower, upper, seed))


def random_hue(image: Any, max_delta: float, seed: int | None = None) -> Tensor:
    """`adjust_hue` by a number in `[-max_delta, max_delta)`."""
    if not 0 <= max_delta <= 0.5:
        raise ValueError("max_delta must be in [0, 0.5].")
    return adjust_hue(image, random_uniform([], -max_delta, max_delta, seed=seed))


def random_jpeg_quality(image: Any, min_jpeg_quality: int, max_jpeg_quality: int, seed: int | None = None) -> Tensor:
    """`adjust_jpeg_quality` to a quality in `[min_jpeg_quality, max_jpeg_quality)`."""
    if not 0 <= min_jpeg_quality < max_jpeg_quality <= 100:
        raise ValueError("The qualities must lie in [0, 100], with min_jpeg_quality below max_jpeg_quality.")
    return adjust_jpeg_quality(image, random_uniform([], min_jpeg_quality, max_jpeg_quality, dtypes.int32, seed))


def rgb_to_grayscale(images: Any, name: str | None = None) -> Tensor:
    """One channel of luminance."""
    with name_scope(name, "rgb_to_grayscale", [images]) as scope:
        x = convert_to_tensor(images, name="images")
        red, green, blue = _channels(convert_image_dtype(x, dtypes.float32))
        grey = arrays.expand_dims(red * 0.2989 + green * 0.587 + blue * 0.114, -1)
        return convert_image_dtype(grey, x.dtype.base_dtype, name=scope)


def grayscale_to_rgb(images: Any, name: str | None = None) -> Tensor:
    """Repeats the one channel three times."""
    with name_scope(name, "grayscale_to_rgb", [images]) as scope:
        return arrays.stack(arrays.unstack(convert_to_tensor(images, name="images"), 1, -1) * 3, -1, scope)


_LUMA = [0.299, 0.587, 0.114]
_TO_YIQ = np.array([_LUMA, [0.59590059, -0.27455667, -0.32134392], [0.21153661, -0.52273617, 0.31119955]]).T
_TO_YUV = np.array([_LUMA, [-0.14714119, -0.28886916, 0.43601035], [0.61497538, -0.51496512, -0.10001026]]).T


def _mixed(images: Any, matrix: Any) -> Tensor:
    x = convert_to_tensor(images, name="images")
    return maths.tensordot(x, convert_to_tensor(matrix, x.dtype.base_dtype), 1)


def rgb_to_yiq(images: Any) -> Tensor:
    """Luminance, and the two chrominances of NTSC."""
    return _mixed(images, _TO_YIQ)


def yiq_to_rgb(images: Any) -> Tensor:
    """The inverse of `rgb_to_yiq`."""
    return _mixed(images, np.linalg.inv(_TO_YIQ))


def rgb_to_yuv(images: Any) -> Tensor:
    """Luminance, and the two chrominances of PAL."""
    return _mixed(images, _TO_YUV)


def yuv_to_rgb(images: Any) -> Tensor:
    """The inverse of `rgb_to_yuv`."""
    return _mixed(images, np.linalg.inv(_TO_YUV))
