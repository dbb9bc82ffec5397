"""Arrays for variables. A restore fills one and hands it over to a session, which keeps it instead of a copy."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

_ALIGNMENT = 64
# Taking over a buffer moves a variable, which compiled steps must be told. Below this, a copy costs less.
_SMALLEST = 1 << 16


class _Buffer(np.ndarray[Any, np.dtype[np.uint8]]):
    is_taken = False


def _aligned(shape: tuple[int, ...], dtype: np.dtype[Any], kind: type[NDArray[Any]]) -> NDArray[Any]:
    """It starts on a cache line, so that no vector access straddles two. Its memory belongs to an array of `kind`."""
    buffer = kind(math.prod(shape) * dtype.itemsize + _ALIGNMENT, np.uint8)
    return np.ndarray(shape, dtype, buffer, -buffer.ctypes.data % _ALIGNMENT)


def aligned_copy(array: NDArray[Any]) -> NDArray[Any]:
    """A contiguous copy that starts on a cache line."""
    if array.dtype.hasobject:
        return array.copy()
    copy = _aligned(array.shape, array.dtype, np.ndarray)
    copy[...] = array
    return copy


def transferable(shape: tuple[int, ...], dtype: np.dtype[Any]) -> NDArray[Any]:
    """An uninitialized array whose maker will not use it again once it has passed it on."""
    if dtype.hasobject or math.prod(shape) * dtype.itemsize < _SMALLEST:
        return np.empty(shape, dtype)
    return _aligned(shape, dtype, _Buffer)


def take_over(array: NDArray[Any]) -> bool:
    """True, once, for the whole of a `transferable` array, which starts on a cache line. It is then the caller's."""
    buffer: Any = array
    while isinstance(buffer.base, np.ndarray):
        buffer = buffer.base
    if not isinstance(buffer, _Buffer) or buffer.is_taken:
        return False
    buffer.is_taken = array.flags.carray and array.nbytes + _ALIGNMENT == buffer.nbytes
    return buffer.is_taken
