"""Image files, read and written by Pillow."""

from __future__ import annotations

import io
from typing import Any

import numpy as np

from minigraph.framework import DType, Operation, TensorShape, dtypes, errors
from minigraph.ir.scalars import Array
from minigraph.ops.core import host_op, scalar
from minigraph.ops.core.declaration import Options, ShapeRule
from minigraph.ops.core.hosting import invalid

_MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}
_GREY_WEIGHTS = np.array([9797, 19234, 3737])
_FORMATS = ("JPEG", "PNG", "GIF", "BMP")


def _pillow() -> Any:
    try:
        from PIL import Image
    except ImportError:
        message = "Reading and writing images needs Pillow: pip install 'minigraph[images]'"
        raise errors.UnimplementedError(None, None, message) from None
    return Image


def _opened(contents: Array, formats: tuple[str, ...] = _FORMATS) -> Any:
    pillow = _pillow()
    try:
        return pillow.open(io.BytesIO(contents.item()), formats=formats)
    except (OSError, ValueError, pillow.DecompressionBombError):
        raise invalid(f"Expected image ({', '.join(formats)}), got {contents.item()[:16]!r}...") from None


def _pixels(image: Any, channels: int, dtype: DType = dtypes.uint8) -> Array:
    if channels == 0:
        has_alpha = image.mode.endswith("A") or (image.format == "PNG" and "transparency" in image.info)
        channels = (1 if image.mode[0] in "1LI" else 3) + has_alpha
    if channels not in _MODES:
        raise invalid(f"channels must be 0, 1, 2, 3, or 4, got {channels}")
    if dtype is dtypes.uint16 and image.mode[0] != "I" and ";16" in str(image.tile):
        raise errors.UnimplementedError(None, None, "Pillow reads 16 bits for each channel only from grey images.")
    try:
        if image.mode[0] == "I":
            grey = np.asarray(image).astype(np.uint16)
            planes = [grey] * (1 if channels < 3 else 3) + [np.full_like(grey, 65535)] * (1 - channels % 2)
            return np.stack(planes, -1) if dtype is dtypes.uint16 else (np.stack(planes, -1) >> 8).astype(np.uint8)
        pixels = np.asarray(image.convert(_MODES[channels])).reshape(image.height, image.width, channels).copy()
        if image.format == "PNG" and channels < 3:
            # Pillow rounds a grey level, and TensorFlow's decoder truncates it.
            pixels[..., 0] = np.asarray(image.convert("RGB")) @ _GREY_WEIGHTS >> 15
    except (OSError, SyntaxError, ValueError) as error:
        raise invalid(f"Invalid {image.format} data: {error}") from None
    return pixels.astype(np.uint16) * 257 if dtype is dtypes.uint16 else pixels


def _frames(image: Any, dtype: DType = dtypes.uint8) -> Array:
    frames = []
    for position in range(image.n_frames):
        image.seek(position)
        frames.append(_pixels(image, 3, dtype))
    return np.stack(frames)


def _image_shape(op: Operation) -> TensorShape:
    if op.attrs["channels"] < 0:
        raise ValueError(f"channels must be non-negative, got {op.attrs['channels']}")
    return TensorShape([None, None, op.attrs["channels"] or None])


def _reading(shape: ShapeRule) -> Options:
    return {"types": {"contents": dtypes.string}, "ranks": {"contents": 0}, "shape": shape}


@host_op("DecodeJpeg", out=dtypes.uint8, **_reading(_image_shape))
def decode_jpeg(
    contents: Array,
    *,
    channels: int = 0,
    ratio: int = 1,
    fancy_upscaling: bool = True,
    try_recover_truncated: bool = False,
    acceptable_fraction: float = 1.0,
    dct_method: str = "",
) -> Array:
    """The pixels of a JPEG file, or of a PNG or GIF one, shrunk by `ratio`. `dct_method` is a hint."""
    if try_recover_truncated:
        raise errors.UnimplementedError(None, None, "Truncated JPEG files cannot be recovered.")
    if ratio not in (1, 2, 4, 8):
        raise invalid(f"ratio must be 1, 2, 4, or 8, got {ratio}")
    image = _opened(contents)
    if image.format == "JPEG":
        image.draft("L" if channels == 1 else None, tuple(max(size // ratio, 1) for size in image.size))
        image.decoderconfig = (image.decoderconfig[0], int(not fancy_upscaling))
    return _pixels(image, channels)


@host_op("DecodePng", out="dtype", **_reading(_image_shape))
def decode_png(contents: Array, *, channels: int = 0, dtype: DType = dtypes.uint8) -> Array:
    """The pixels of a PNG file, or of a JPEG or GIF one, as uint8 or uint16."""
    if dtype not in (dtypes.uint8, dtypes.uint16):
        raise invalid(f"A PNG file is decoded to uint8 or uint16, not {dtype.name}.")
    return _pixels(_opened(contents), channels, dtype)


@host_op("DecodeBmp", out=dtypes.uint8, **_reading(_image_shape))
def decode_bmp(contents: Array, *, channels: int = 0) -> Array:
    """The pixels of a BMP file."""
    return _pixels(_opened(contents, ("BMP",)), channels)


@host_op("DecodeGif", out=dtypes.uint8, **_reading(lambda op: TensorShape([None, None, None, 3])))
def decode_gif(contents: Array) -> Array:
    """The frames of a GIF file."""
    return _frames(_opened(contents, ("GIF",)))


def _any_shape(op: Operation) -> TensorShape:
    return TensorShape(None) if op.attrs["expand_animations"] else _image_shape(op)


@host_op("DecodeImage", out="dtype", **_reading(_any_shape))
def decode_any(
    contents: Array, *, channels: int = 0, dtype: DType = dtypes.uint8, expand_animations: bool = True
) -> Array:
    image = _opened(contents)
    if image.format == "GIF" and expand_animations:
        return _frames(image, dtype)
    return _pixels(image, channels, dtype)


@host_op("ExtractJpegShape", out="output_type", **_reading(lambda op: TensorShape([3])))
def extract_jpeg_shape(contents: Array, *, output_type: DType = dtypes.int32) -> Array:
    """The height, width and number of channels of a JPEG file, from its header."""
    image = _opened(contents, ("JPEG",))
    return np.array([image.height, image.width, len(image.getbands())], output_type.numpy_dtype)


@host_op("IsJpeg", out=dtypes.bool, **_reading(scalar))
def is_jpeg(contents: Array) -> Array:
    """Whether a file begins as a JPEG file does."""
    return np.array(contents.item().startswith(b"\xff\xd8\xff"))


def _saved(pixels: Array, format: str, **options: Any) -> Array:
    if pixels.size == 0 or pixels.shape[2] not in ((1, 3) if format == "JPEG" else _MODES):
        raise invalid(f"A {format} file cannot hold an image of shape {pixels.shape}.")
    if pixels.dtype == np.uint16 and pixels.shape[2] > 1:
        raise errors.UnimplementedError(None, None, "Pillow writes 16 bits for each channel only to grey images.")
    file = io.BytesIO()
    _pillow().fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels).save(file, format, **options)
    return np.array(file.getvalue(), object)


@host_op("EncodePng", dtypes=(dtypes.uint8, dtypes.uint16), out=dtypes.string, ranks={"image": 3}, shape=scalar)
def encode_png(image: Array, *, compression: int = -1) -> Array:
    """A PNG file of an image with one to four channels."""
    if not -1 <= compression <= 9:
        raise invalid(f"compression should be in [-1,9], got {compression}")
    return _saved(image, "PNG", compress_level=compression)


@host_op("EncodeJpeg", types={"image": dtypes.uint8}, out=dtypes.string, ranks={"image": 3}, shape=scalar)
def encode_jpeg(
    image: Array,
    *,
    format: str = "",
    quality: int = 95,
    progressive: bool = False,
    optimize_size: bool = False,
    chroma_downsampling: bool = True,
    density_unit: str = "in",
    x_density: int = 300,
    y_density: int = 300,
    xmp_metadata: str = "",
) -> Array:
    """A JPEG file of an image with one channel or three."""
    if format and {"grayscale": 1, "rgb": 3}.get(format) != image.shape[2]:
        raise invalid(f"The format {format!r} does not fit an image of shape {image.shape}.")
    if not 0 <= quality <= 100:
        raise invalid(f"quality must be in [0,100], got {quality}")
    dpi = [density * (2.54 if density_unit == "cm" else 1) for density in (x_density, y_density)]
    options = {"progressive": progressive, "optimize": optimize_size, "dpi": dpi, "xmp": xmp_metadata.encode()}
    subsampling = 2 * (chroma_downsampling and image.shape[2] == 3)
    return _saved(image, "JPEG", quality=max(quality, 1), subsampling=subsampling, **options)


@host_op(
    "EncodeJpegVariableQuality",
    types={"images": dtypes.uint8, "quality": dtypes.int32},
    out=dtypes.string,
    ranks={"images": 3, "quality": 0},
    shape=scalar,
)
def encode_jpeg_at(images: Array, quality: Array) -> Any:
    return encode_jpeg.body(images, quality=int(quality))
