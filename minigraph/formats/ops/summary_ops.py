"""The ops that give a serialized `Summary`. Only the encoding runs in Python; their inputs are compiled as ever."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from minigraph.formats import protos, summary_values, wav
from minigraph.formats.ops.file_ops import single_string
from minigraph.framework import dtypes
from minigraph.ir.scalars import Array
from minigraph.ops.core import ALL, NUMERIC, host_op, scalar
from minigraph.ops.core.declaration import HostOpDef
from minigraph.ops.core.hosting import invalid

_RED = np.array([255, 0, 0, 255], np.uint8)
_STRINGS = dict.fromkeys(["tag", "tags", "inputs", "serialized_summary_metadata"], dtypes.string)
_FASTEST_RATE = 2**24


def _summary_op(op_type: str, allowed: Any = ALL, **types: Any) -> Callable[[Any], HostOpDef[Any]]:
    return host_op(op_type, out=dtypes.string, shape=scalar, dtypes=allowed, types=_STRINGS | types)


def _shape_text(array: Array) -> str:
    return f"[{','.join(map(str, array.shape))}]"


def _text(tag: bytes) -> str:
    return tag.decode(errors="replace")


def _serialized(values: list[dict[str, Any]]) -> Any:
    return protos.Summary(value=values).SerializeToString()


def _parsed(kind: Any, content: bytes, what: str) -> Any:
    from google.protobuf.message import DecodeError

    try:
        return kind.FromString(content)
    except (DecodeError, UnicodeDecodeError):
        raise invalid(f"Could not parse {what}") from None


def _numbered(tag: Array, kind: str, most: int, items: list[dict[str, Any]]) -> Any:
    name = f"{_text(single_string(tag, 'tag'))}/{kind}"
    return _serialized([{"tag": f"{name}/{i}" if most > 1 else name, kind: item} for i, item in enumerate(items)])


@_summary_op("ScalarSummary", NUMERIC)
def scalar_summary(tags: Array, values: Array) -> Any:
    """One number for each tag."""
    if tags.shape != values.shape:
        which = f" (tag '{_text(tags.flat[0])}')" if tags.size == 1 else ""
        raise invalid(f"tags and values not the same shape: {_shape_text(tags)} != {_shape_text(values)}{which}")
    return _serialized([{"tag": _text(tag), "simple_value": float(x)} for tag, x in zip(tags.flat, values.flat)])


@_summary_op("HistogramSummary", NUMERIC)
def histogram_summary(tag: Array, values: Array) -> Any:
    """A histogram of values that must be finite."""
    name, numbers = _text(single_string(tag, "tag")), values.astype(np.float64).reshape(-1)
    if not (is_finite := np.isfinite(numbers)).all():
        raise invalid(f"{'Nan' if np.isnan(numbers[~is_finite][0]) else 'Infinity'} in summary histogram for: {name}")
    return _serialized([{"tag": name, "histo": summary_values.histogram(numbers)}])


@_summary_op("ImageSummary", (dtypes.uint8, dtypes.float16, dtypes.float32, dtypes.float64))
def image_summary(tag: Array, tensor: Array, *, max_images: int = 3, bad_color: Any = _RED) -> Any:
    """The first images of a batch. Pixels that are not finite get `bad_color`."""
    if tensor.ndim != 4 or tensor.shape[3] not in (1, 3, 4):
        raise invalid(f"Tensor must be 4-D with last dim 1, 3, or 4, not {_shape_text(tensor)}")
    if not tensor.size:
        raise invalid(f"input tensor must have non-zero dims. Found: {list(tensor.shape)}.")
    bad_colour = np.asarray(bad_color, np.uint8).reshape(-1)
    if len(bad_colour) < tensor.shape[3]:
        raise invalid(f"bad_color has {len(bad_colour)} channels, but the images have {tensor.shape[3]}.")
    images = [x if x.dtype == np.uint8 else summary_values.scaled_pixels(x, bad_colour) for x in tensor[:max_images]]
    sizes = dict(zip(["height", "width", "colorspace"], tensor.shape[1:]))
    items = [{**sizes, "encoded_image_string": summary_values.png(image)} for image in images]
    return _numbered(tag, "image", max_images, items)


@_summary_op("AudioSummaryV2", tensor=dtypes.float32, sample_rate=dtypes.float32)
def audio_summary(tag: Array, tensor: Array, sample_rate: Array, *, max_outputs: int = 3) -> Any:
    """The first sounds of a batch, of the shape [batch, frames] or [batch, frames, channels]."""
    if tensor.ndim not in (2, 3) or not all(0 < channels < 2**7 for channels in tensor.shape[2:]):
        raise invalid(f"Tensor must be 3-D with 1 to 127 channels, or 2-D, got: {_shape_text(tensor)}")
    if sample_rate.ndim or not 0 < sample_rate < _FASTEST_RATE:
        raise invalid(f"sample_rate must be > 0, below {_FASTEST_RATE} and a scalar, but is {sample_rate}.")
    sounds, rate = np.atleast_3d(tensor)[:max_outputs], float(sample_rate)
    facts = {"sample_rate": rate, "length_frames": sounds.shape[1], "num_channels": sounds.shape[2]}
    items = [
        {**facts, "content_type": "audio/wav", "encoded_audio_string": wav.encode(x, max(round(rate), 1))}
        for x in sounds
    ]
    return _numbered(tag, "audio", max_outputs, items)


@_summary_op("TensorSummaryV2")
def tensor_summary(tag: Array, tensor: Array, serialized_summary_metadata: Array) -> Any:
    """A whole tensor, for the TensorBoard plugin that the metadata names."""
    from minigraph.formats.graphs.tensors import write_tensor

    metadata = _parsed(protos.SummaryMetadata, single_string(serialized_summary_metadata, "metadata"), "the metadata")
    summary = protos.Summary(value=[{"tag": _text(single_string(tag, "tag")), "metadata": metadata}])
    write_tensor(summary.value[0].tensor, tensor)
    return summary.SerializeToString()


@_summary_op("MergeSummary")
def merge_summary(inputs: list[Array]) -> Any:
    """All the values of several summaries, whose tags must differ."""
    parts, tags = [part for strings in inputs for part in strings.flat], set()
    for part in parts:
        for value in _parsed(protos.Summary, part, "one of the summary inputs").value:
            if value.tag and value.tag in tags:
                raise invalid(f"Duplicate tag {value.tag} found in summary inputs")
            tags.add(value.tag)
    return b"".join(parts)
