"""WAV files of 16-bit samples."""

from __future__ import annotations

import io
import struct

import numpy as np

from minigraph.formats.encoding import MalformedError
from minigraph.ir.scalars import Array

_FULL_SCALE = 2**15


def encode(frames: Array, sample_rate: int) -> bytes:
    """The file for samples of the shape [frames, channels], which are clipped to [-1, 1]."""
    import wave

    scaled = np.nan_to_num(frames.clip(-1, 1)).astype(np.float64) * _FULL_SCALE
    samples = np.trunc(scaled + np.copysign(0.5, scaled)).clip(max=_FULL_SCALE - 1).astype(np.int16)
    with wave.open(content := io.BytesIO(), "wb") as file:
        file.setparams((frames.shape[1], 2, sample_rate, len(frames), "NONE", ""))
        file.writeframes(samples.tobytes())
    return content.getvalue()


def decode(content: bytes) -> tuple[Array, int]:
    """Samples in [-1, 1) of the shape [frames, channels], and their rate."""
    import wave

    try:
        with wave.open(io.BytesIO(content)) as file:
            channels, width, rate, count, *_ = file.getparams()
            data = file.readframes(count)
    except (wave.Error, EOFError, RuntimeError, struct.error) as error:
        raise MalformedError(f"Not a WAV file of integer samples: {str(error) or 'it ends too early'}") from None
    if width != 2:
        raise MalformedError(f"Can only read 16-bit WAV files, but received {8 * width}")
    if len(data) != count * channels * width:
        raise MalformedError("The WAV file ends before its samples do.")
    return np.frombuffer(data, np.int16).reshape(count, channels) / np.float32(_FULL_SCALE), rate
