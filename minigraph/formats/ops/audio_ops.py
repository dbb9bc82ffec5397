"""The ops that decode and encode WAV files."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from minigraph.formats import wav
from minigraph.formats.encoding import MalformedError
from minigraph.framework import Operation, Tensor, TensorShape, dtypes
from minigraph.ir.scalars import Array
from minigraph.ops.core import host_op, scalar
from minigraph.ops.core.hosting import boxed, invalid, require


def _decoded_shapes(op: Operation) -> list[TensorShape]:
    sizes = [op.attrs["desired_samples"], op.attrs["desired_channels"]]
    if min(sizes) < -1:
        raise ValueError(f"desired_samples and desired_channels must be -1 or not negative, but are {sizes}.")
    return [TensorShape([None if size == -1 else size for size in sizes]), TensorShape([])]


@host_op(
    "DecodeWav",
    types={"contents": dtypes.string},
    out=[dtypes.float32, dtypes.int32],
    ranks={"contents": 0},
    shape=_decoded_shapes,
)
def _decode_wav(contents: Array, *, desired_channels: int = -1, desired_samples: int = -1) -> list[Array]:
    require(contents.ndim == 0, f"contents must be a scalar, but has the shape {contents.shape}")
    try:
        samples, rate = wav.decode(contents.item())
    except MalformedError as error:
        raise invalid(str(error)) from None
    require(rate < 2**31, f"The sample rate {rate} is out of range.")
    count, channels = samples.shape
    length, depth = (
        own if wanted == -1 else wanted for own, wanted in ((count, desired_samples), (channels, desired_channels))
    )
    audio = np.zeros([length, depth], np.float32)
    audio[:count] = samples[:length, np.minimum(np.arange(depth), channels - 1)]
    return [audio, np.array(rate, np.int32)]


class DecodeWav(NamedTuple):
    audio: Tensor
    sample_rate: Tensor


def decode_wav(
    contents: Any, desired_channels: int = -1, desired_samples: int = -1, name: str | None = None
) -> DecodeWav:
    """`[samples, channels]` in [-1, 1), and the rate. Missing samples are 0, and missing channels repeat the last."""
    return DecodeWav(*_decode_wav(contents, desired_channels, desired_samples, name))


@host_op(
    "EncodeWav",
    types={"audio": dtypes.float32, "sample_rate": dtypes.int32},
    out=dtypes.string,
    ranks={"audio": 2, "sample_rate": 0},
    shape=scalar,
)
def encode_wav(audio: Array, sample_rate: Array) -> Array:
    """The file for `[samples, channels]`, which are clipped to [-1, 1]."""
    require(
        audio.ndim == 2 and sample_rate.ndim == 0,
        f"Expected a matrix and one rate, not {audio.shape} and {sample_rate.shape}",
    )
    channels, rate = audio.shape[1], int(sample_rate)
    require(0 < channels < 2**15, f"A WAV file cannot have {channels} channels.")
    require(0 < rate * channels < 2**31, f"A WAV file cannot have the sample rate {rate}.")
    require(audio.size < 2**31 - 22, "A WAV file cannot exceed 4 GiB.")
    return boxed(wav.encode(audio, rate))
