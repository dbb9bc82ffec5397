"""`tf.signal`: Fourier transforms, frames, windows and spectrograms."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from minigraph.framework import Tensor, convert_to_tensor, dtypes, name_scope
from minigraph.ops import arrays, maths
from minigraph.ops.core import constant_value
from minigraph.ops.fourier import (
    fft,
    fft2d,
    fft3d,
    fitted,
    ifft,
    ifft2d,
    ifft3d,
    irfft,
    irfft2d,
    irfft3d,
    rfft,
    rfft2d,
    rfft3d,
)

__all__ = [
    "dct",
    "fft",
    "fft2d",
    "fft3d",
    "fftshift",
    "frame",
    "hamming_window",
    "hann_window",
    "idct",
    "ifft",
    "ifft2d",
    "ifft3d",
    "ifftshift",
    "inverse_stft",
    "inverse_stft_window_fn",
    "irfft",
    "irfft2d",
    "irfft3d",
    "linear_to_mel_weight_matrix",
    "mfccs_from_log_mel_spectrograms",
    "overlap_and_add",
    "rfft",
    "rfft2d",
    "rfft3d",
    "stft",
]


def _half_rolled(x: Any, axes: Any, way: int) -> Tensor:
    axes = maths.range(arrays.rank(x)) if axes is None else arrays.reshape(axes, [-1])
    return arrays.roll(x, way * (arrays.gather(arrays.shape(x), axes % arrays.rank(x)) // 2), axes)


def fftshift(x: Any, axes: Any = None, name: str | None = None) -> Tensor:
    """Moves the zero frequency to the middle."""
    with name_scope(name, "fftshift", [x]):
        return _half_rolled(x, axes, 1)


def ifftshift(x: Any, axes: Any = None, name: str | None = None) -> Tensor:
    """The inverse of `fftshift`."""
    with name_scope(name, "ifftshift", [x]):
        return _half_rolled(x, axes, -1)


def _raised_cosine(length: Any, periodic: bool, dtype: Any, level: float) -> Tensor:
    if not dtypes.as_dtype(dtype).is_floating:
        raise ValueError(f"dtype must be a floating point type. Found {dtype}")
    length = convert_to_tensor(length, dtypes.int32)
    # As in TensorFlow, a window of odd length is symmetric even if it is asked to be periodic.
    period = maths.cast(length - 1 + maths.to_int32(periodic) * (1 - length % 2), dtype)
    wave = maths.cos(math.tau * maths.cast(maths.range(length), dtype) / period)
    return arrays.where_v2(length > 1, level - (1 - level) * wave, 1)


def hann_window(
    window_length: Any, periodic: bool = True, dtype: Any = dtypes.float32, name: str | None = None
) -> Tensor:
    """A raised cosine from 0 to 1."""
    with name_scope(name, "hann_window", [window_length]):
        return _raised_cosine(window_length, periodic, dtype, 0.5)


def hamming_window(
    window_length: Any, periodic: bool = True, dtype: Any = dtypes.float32, name: str | None = None
) -> Tensor:
    """A raised cosine from 0.08 to 1."""
    with name_scope(name, "hamming_window", [window_length]):
        return _raised_cosine(window_length, periodic, dtype, 0.54)


def _frame_places(count: Any, length: Any, step: Any) -> Tensor:
    return maths.add(maths.range(count)[:, None] * step, maths.range(length))


def frame(
    signal: Any,
    frame_length: Any,
    frame_step: Any,
    pad_end: bool = False,
    pad_value: Any = 0,
    axis: Any = -1,
    name: str | None = None,
) -> Tensor:
    """Replaces an axis by two: the frames that start every `frame_step`, and their `frame_length` samples."""
    with name_scope(name, "frame", [signal]):
        x = convert_to_tensor(signal, name="signal")
        size = arrays.shape(x)[axis]
        count = -(-size // frame_step) if pad_end else maths.maximum((size - frame_length) // frame_step + 1, 0)
        places = _frame_places(count, frame_length, frame_step)
        if pad_end:
            widths = arrays.one_hot(axis % arrays.rank(x), arrays.rank(x), dtype=dtypes.int32)[:, None] * [0, 1]
            x, places = arrays.pad(x, widths, constant_values=pad_value), maths.minimum(places, size)
        return arrays.gather(x, places, axis=axis)


def overlap_and_add(signal: Any, frame_step: Any, name: str | None = None) -> Tensor:
    """Adds up the frames on the last two axes, each `frame_step` after the one before."""
    with name_scope(name, "overlap_and_add", [signal]):
        x = convert_to_tensor(signal, name="signal")
        shape = arrays.shape(x)
        count, length, total = shape[-2], shape[-1], (shape[-2] - 1) * frame_step + shape[-1]
        columns = arrays.transpose(arrays.reshape(x, [maths.reduce_prod(shape[:-2]), count, length]), [1, 2, 0])
        sums = maths.unsorted_segment_sum(columns, _frame_places(count, length, frame_step), total)
        return arrays.reshape(arrays.transpose(sums), arrays.concat([shape[:-2], [total]], 0))


def _fft_length(frame_length: Any, fft_length: Any) -> Any:
    """By default, the first power of two that holds a frame."""
    if fft_length is not None:
        return fft_length
    if (known := constant_value(convert_to_tensor(frame_length))) is not None:
        return 1 << (int(known) - 1).bit_length()
    return maths.to_int32(2 ** maths.ceil(maths.log(maths.to_double(frame_length) - 0.5) / math.log(2)))


_Window = Callable[..., Tensor]


def stft(
    signals: Any,
    frame_length: Any,
    frame_step: Any,
    fft_length: Any = None,
    window_fn: _Window | None = hann_window,
    pad_end: bool = False,
    name: str | None = None,
) -> Tensor:
    """The short-time Fourier transform of the last axis."""
    with name_scope(name, "stft", [signals]):
        frames = frame(signals, frame_length, frame_step, pad_end)
        if window_fn is not None:
            frames *= window_fn(frame_length, dtype=frames.dtype)
        return rfft(frames, [_fft_length(frame_length, fft_length)])


def inverse_stft(
    stfts: Any,
    frame_length: Any,
    frame_step: Any,
    fft_length: Any = None,
    window_fn: _Window | None = hann_window,
    name: str | None = None,
) -> Tensor:
    """Undoes `stft`, if `window_fn` comes from `inverse_stft_window_fn`."""
    with name_scope(name, "inverse_stft", [stfts]):
        frames = fitted(irfft(stfts, [_fft_length(frame_length, fft_length)]), [frame_length])
        if window_fn is not None:
            frames *= window_fn(frame_length, dtype=frames.dtype)
        return overlap_and_add(frames, frame_step)


def inverse_stft_window_fn(
    frame_step: Any, forward_window_fn: _Window = hann_window, name: str | None = None
) -> _Window:
    """The window function with which `inverse_stft` undoes `forward_window_fn`."""

    def window(frame_length: Any, dtype: Any) -> Tensor:
        with name_scope(name, "inverse_stft_window_fn"):
            forward, phases = forward_window_fn(frame_length, dtype=dtype), maths.range(frame_length) % frame_step
            return forward / arrays.gather(maths.unsorted_segment_sum(forward * forward, phases, frame_step), phases)

    return window


def dct(
    input: Any, type: int = 2, n: int | None = None, axis: int = -1, norm: str | None = None, name: str | None = None
) -> Tensor:
    """The discrete cosine transform of type 1, 2 or 3 along the last axis, scaled as SciPy's is."""
    if axis != -1:
        raise NotImplementedError(f"axis must be -1. Got: {axis}")
    if type not in (1, 2, 3) or norm not in (None, "ortho") or (type == 1 and norm) or (n is not None and n < 1):
        raise ValueError(f"There is no cosine transform of type {type} with n={n} and norm={norm!r}.")
    with name_scope(name, "dct", [input]):
        x = convert_to_tensor(input, preferred_dtype=dtypes.float32)
        x = x if n is None else fitted(x, [n])
        if type == 1:
            return maths.real(rfft(arrays.concat([x, x[..., -2:0:-1]], -1)))
        size = arrays.shape(x)[-1]
        steps, count = maths.cast(maths.range(size), x.dtype), maths.cast(size, x.dtype)
        turns = maths.exp(maths.complex(0, -math.pi * steps / (2 * count)))
        weights = maths.sqrt(arrays.where_v2(steps > 0, 2 / count, 1 / count))
        if type == 2:
            return maths.real(rfft(x, [2 * size])[..., :size] * turns) * (weights if norm else 2)
        x *= weights if norm else 1 + maths.sign(steps)
        return maths.real(fft(fitted(maths.complex(x, 0) * turns, [2 * size])))[..., :size]


def idct(
    input: Any, type: int = 2, n: int | None = None, axis: int = -1, norm: str | None = None, name: str | None = None
) -> Tensor:
    """The inverse of `dct`, but for a factor unless `norm` is "ortho"."""
    return dct(input, {2: 3, 3: 2}.get(type, type), n, axis, norm, name)


def mfccs_from_log_mel_spectrograms(log_mel_spectrograms: Any, name: str | None = None) -> Tensor:
    """The cepstral coefficients, scaled as HTK's are."""
    with name_scope(name, "mfccs_from_log_mel_spectrograms", [log_mel_spectrograms]):
        coefficients = dct(log_mel_spectrograms)
        return coefficients * maths.rsqrt(2 * maths.cast(arrays.shape(coefficients)[-1], coefficients.dtype))


def linear_to_mel_weight_matrix(
    num_mel_bins: Any = 20,
    num_spectrogram_bins: Any = 129,
    sample_rate: Any = 8000,
    lower_edge_hertz: float = 125.0,
    upper_edge_hertz: float = 3800.0,
    dtype: Any = dtypes.float32,
    name: str | None = None,
) -> Tensor:
    """The matrix that takes the bins of a spectrogram to triangular bands, evenly spaced on the mel scale."""
    if num_mel_bins <= 0 or not 0 <= lower_edge_hertz < upper_edge_hertz <= sample_rate / 2:
        raise ValueError("There must be mel bins, with edges in order between 0 and half of the sample rate.")

    def mels(hertz: Any) -> Tensor:
        return maths.log1p(convert_to_tensor(hertz, dtypes.float64) / 700)

    with name_scope(name, "linear_to_mel_weight_matrix"):
        bins = mels(maths.linspace(maths.to_double(0), sample_rate / 2, num_spectrogram_bins))[:, None]
        edges = maths.linspace(mels(lower_edge_hertz), mels(upper_edge_hertz), num_mel_bins + 2)
        weights = maths.maximum(1 - abs(bins - edges[1:-1]) / (edges[1] - edges[0]), 0)
        return convert_to_tensor(maths.cast(weights, dtype))
