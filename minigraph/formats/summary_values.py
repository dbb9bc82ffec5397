"""Turns arrays into what a summary holds: histograms and PNG images."""

from __future__ import annotations

import functools
import struct
import sys
import zlib
from typing import Any

import numpy as np

from minigraph.formats import protos
from minigraph.ir.scalars import Array

_PNG_COLOUR_TYPES = {1: 0, 3: 2, 4: 6}
_FAINTEST = 1e-6


@functools.cache
def _bucket_limits() -> Array:
    """Each is a tenth beyond the last. They come from repeated products, since TensorBoard's have that rounding."""
    positive = [1e-12]
    while (limit := positive[-1] * 1.1) < 1e20:
        positive.append(limit)
    positive.append(sys.float_info.max)
    return np.array([*(-limit for limit in reversed(positive)), 0.0, *positive])


def histogram(values: Array) -> Any:
    """The `HistogramProto` of a vector of finite doubles."""
    limits, ordered = _bucket_limits(), np.sort(values)
    below = np.searchsorted(ordered, limits)
    below[-1] = len(ordered)
    counts = np.diff(below, prepend=0)
    # A run of empty buckets is stored as its last one.
    is_kept = (counts > 0) | np.append(counts[1:] > 0, True)
    with np.errstate(over="ignore"):
        total, squares = values.sum(), np.square(values).sum()
    return protos.HistogramProto(
        min=ordered[0] if len(ordered) else sys.float_info.max,
        max=ordered[-1] if len(ordered) else -sys.float_info.max,
        num=len(ordered),
        sum=total,
        sum_squares=squares,
        bucket_limit=limits[is_kept].tolist(),
        bucket=counts[is_kept].tolist(),
    )


def scaled_pixels(image: Array, bad_colour: Array) -> Array:
    """Stretches floats over the bytes. Zero is black, or grey if any value is negative."""
    image = image.astype(np.float32)
    is_finite = np.isfinite(image).all(axis=-1, keepdims=True)
    image = np.where(is_finite, image, 0)
    reach, offset = (127, 128) if image.min() < 0 else (255, 0)
    largest = np.abs(image).max()
    scale = np.float32(reach) / largest if largest >= _FAINTEST else 0
    return np.where(is_finite, (image * scale + offset).astype(np.uint8), bad_colour[: image.shape[-1]])


def png(pixels: Array) -> bytes:
    """Encodes bytes of the shape [height, width, 1, 3 or 4]."""

    def chunk(content: bytes) -> bytes:
        return struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))

    height, width, channels = pixels.shape
    header = struct.pack(">IIBBBBB", width, height, 8, _PNG_COLOUR_TYPES[channels], 0, 0, 0)
    rows = np.pad(pixels.reshape(height, -1), [(0, 0), (1, 0)])  # Each starts with its filter, which is none.
    chunks = [b"IHDR" + header, b"IDAT" + zlib.compress(rows.tobytes()), b"IEND"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks))
