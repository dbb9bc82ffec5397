"""Arrays that a restore fills and then hands over to a session, which keeps them instead of making copies."""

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


def transferable(shape: tuple[int, ...], dtype: np.dtype[Any]) -> NDArray[Any]:
    """An uninitialized array whose maker will not use it again once it has passed it on."""
    size = math.prod(shape) * dtype.itemsize
    if dtype.hasobject or size < _SMALLEST:
        return np.empty(shape, dtype)
    buffer = _Buffer(size + _ALIGNMENT, np.uint8)
    return np.ndarray(shape, dtype, buffer, -buffer.ctypes.data % _ALIGNMENT)


def take_over(array: NDArray[Any]) -> bool:
    """True, once, for the whole of a `transferable` array, which starts on a cache line. It is then the caller's."""
    buffer: Any = array
    while isinstance(buffer.base, np.ndarray):
        buffer = buffer.base
    if not isinstance(buffer, _Buffer) or buffer.is_taken:
        return False
    buffer.is_taken = array.flags.carray and array.nbytes + _ALIGNMENT == buffer.nbytes
    return buffer.is_taken
