"""Decoding that takes more than one op."""

from __future__ import annotations

from typing import Any

from minigraph.api.image.colour import convert_image_dtype
from minigraph.api.image.geometry import crop_to_bounding_box
from minigraph.framework import Tensor, as_dtype, convert_to_tensor, dtypes, name_scope
from minigraph.ops import arrays
from minigraph.ops.image import codecs


def decode_image(
    contents: Any,
    channels: int | None = None,
    dtype: Any = dtypes.uint8,
    name: str | None = None,
    expand_animations: bool = True,
) -> Tensor:
    """The pixels of a JPEG, PNG, BMP or GIF file. With `expand_animations`, a GIF file has an axis of frames."""
    if channels not in (None, 0, 1, 3, 4):
        raise ValueError("channels must be in (None, 0, 1, 3, 4)")
    with name_scope(name, "decode_image"):
        stored = dtypes.uint16 if as_dtype(dtype) is dtypes.uint16 else dtypes.uint8
        pixels = codecs.decode_any(contents, channels, stored, expand_animations)
        return pixels if as_dtype(dtype) is stored else convert_image_dtype(pixels, dtype)


def decode_and_crop_jpeg(
    contents: Any,
    crop_window: Any,
    channels: int = 0,
    ratio: int = 1,
    fancy_upscaling: bool = True,
    try_recover_truncated: bool = False,
    acceptable_fraction: float = 1,
    dct_method: str = "",
    name: str | None = None,
) -> Tensor:
    """The rectangle `[top, left, height, width]` of what `decode_jpeg` gives."""
    with name_scope(name, "DecodeAndCropJpeg", [contents, crop_window]):
        options = channels, ratio, fancy_upscaling, try_recover_truncated, acceptable_fraction, dct_method
        window = arrays.unstack(convert_to_tensor(crop_window, dtypes.int32), 4)
        return crop_to_bounding_box(codecs.decode_jpeg(contents, *options), *window)
