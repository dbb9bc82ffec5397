"""Discrete Fourier transforms over the last one, two or three axes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from minigraph.framework import Operation, Tensor, convert_to_tensor, dtypes, name_scope
from minigraph.ir import Type, Value
from minigraph.ir.scalars import Array
from minigraph.ops import arrays, maths
from minigraph.ops.arrays.common import require_rank_at_least
from minigraph.ops.core import OPS, OpDef, TypeAttr, constant_shape, host_op
from minigraph.ops.maths.complexes import COMPLEX, complex, imag, real

__all__ = ["fft", "fft2d", "fft3d", "ifft", "ifft2d", "ifft3d"]


def _op_type(rank: int, is_inverse: bool) -> str:
    return "I" * is_inverse + "FFT" + f"{rank}D" * (rank > 1)


def _declare(rank: int, is_inverse: bool) -> OpDef[Tensor]:
    @host_op(
        _op_type(rank, is_inverse),
        types={"input": TypeAttr("Tcomplex", COMPLEX, dtypes.complex64)},
        out="Tcomplex",
        shape=lambda op: op.inputs[0].shape.with_rank_at_least(rank),
        differentiable=True,
    )
    def transform(input: Array) -> Array:
        """The Fourier transform, or its inverse, of complex numbers."""
        return (
            (np.fft.ifftn if is_inverse else np.fft.fftn)(input, axes=range(-rank, 0)) if input.size else input.copy()
        )

    @transform.result_types
    def same_type(input: Value) -> list[Type]:
        require_rank_at_least(input, rank, "The input")
        return [input.type]

    @transform.gradient
    def gradient(op: Operation, grad: Tensor) -> Tensor:
        count = maths.to_double(maths.reduce_prod(arrays.shape(grad)[-rank:]))
        return scaled(OPS[_op_type(rank, not is_inverse)](grad), 1 / count if is_inverse else count)

    return transform


def scaled(z: Tensor, factors: Any) -> Tensor:
    x = real(z)
    factors = maths.cast(factors, x.dtype)
    return complex(x * factors, imag(z) * factors)


fft, fft2d, fft3d, ifft, ifft2d, ifft3d = (_declare(rank, way) for way in (False, True) for rank in (1, 2, 3))


def fitted(x: Tensor, lengths: list[Any]) -> Tensor:
    """Cuts the last axes to these lengths, or pads them with zeros."""
    x = x[(..., *map(slice, lengths))]
    missing = arrays.stack(lengths) - arrays.shape(x)[-len(lengths) :]
    widths = arrays.concat([arrays.zeros([arrays.rank(x) - len(lengths)], dtypes.int32), missing], 0)
    padded = arrays.pad(x, arrays.stack([arrays.zeros_like(widths), widths], 1))
    if not padded.is_eager:
        padded.set_shape(x.shape[: -len(lengths)].concatenate(constant_shape(arrays.stack(lengths))))
    return padded


def _of_reals(rank: int) -> Callable[..., Tensor]:
    def transform(input_tensor: Any, fft_length: Any = None, name: str | None = None) -> Tensor:
        """The Fourier transform of real numbers, without the negative frequencies of the last axis."""
        with name_scope(name, "rfft", [input_tensor, fft_length]):
            x = convert_to_tensor(input_tensor, preferred_dtype=dtypes.float32)
            if fft_length is not None:
                x = fitted(x, arrays.unstack(maths.to_int32(fft_length), rank))
            whole: Tensor = OPS[_op_type(rank, False)](complex(x, 0))
            return whole[..., : arrays.shape(x)[-1] // 2 + 1]

    return transform


def _to_reals(rank: int) -> Callable[..., Tensor]:
    def transform(input_tensor: Any, fft_length: Any = None, name: str | None = None) -> Tensor:
        """The real numbers with these nonnegative frequencies. By default their last length is even."""
        with name_scope(name, "irfft", [input_tensor, fft_length]):
            z = convert_to_tensor(input_tensor, preferred_dtype=dtypes.complex64)
            lengths = arrays.unstack(
                arrays.shape(z)[-rank:] if fft_length is None else maths.to_int32(fft_length), rank
            )
            last = lengths[-1] = 2 * (lengths[-1] - 1) if fft_length is None else lengths[-1]
            # Each frequency stands for its missing mirror image too, unless it is its own.
            steps = maths.range(last)
            counts = maths.to_int32(2 * steps <= last) + maths.to_int32((steps > 0) & (2 * steps < last))
            return real(OPS[_op_type(rank, True)](scaled(fitted(z, lengths), counts)))

    return transform


rfft, rfft2d, rfft3d = map(_of_reals, (1, 2, 3))
irfft, irfft2d, irfft3d = map(_to_reals, (1, 2, 3))
