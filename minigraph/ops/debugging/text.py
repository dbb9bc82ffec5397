"""Tensors as text, in the two styles that TensorFlow's messages use."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from minigraph.ir.scalars import Array

_ESCAPES = [chr(byte) if 32 <= byte < 127 else f"\\{byte:03o}" for byte in range(256)]
for _character, _letter in zip("\n\r\t\"'\\", "nrt\"'\\"):
    _ESCAPES[ord(_character)] = "\\" + _letter


def _element(item: Any) -> str:
    """A float gets a few digits if those identify it, and otherwise all that it could need."""
    if isinstance(item, bytes):
        return "".join(_ESCAPES[byte] for byte in item)
    if isinstance(item, np.integer | np.bool_):
        return str(int(item))
    if isinstance(item, np.complexfloating):
        return f"({_element(item.real)},{_element(item.imag)})"
    kind, few, many = (np.float64, 15, 17) if isinstance(item, np.float64) else (np.float32, 6, 9)
    short = f"{float(item):.{few}g}"
    with np.errstate(over="ignore"):
        return short if kind(short) == kind(item) else f"{float(item):.{many}g}"


def shown_count(size: int, limit: int) -> int:
    return size if limit < 0 else min(size, limit)


def arrange(texts: Sequence[str], shape: Sequence[int]) -> str:
    """Brackets the first elements of a tensor of this shape, and marks where the rest is left out."""

    def inner(part: Sequence[str], axis: int) -> str:
        if axis >= len(shape) - 1:
            return " ".join(part) + ("..." if axis and len(part) < shape[axis] else "")
        stride = math.prod(shape[axis + 1 :]) or 1
        return "".join(f"[{inner(part[start : start + stride], axis + 1)}]" for start in range(0, len(part), stride))

    return f"[{inner(texts, 0)}{'...' if len(texts) < math.prod(shape) else ''}]"


def leading(array: Array, limit: int) -> str:
    """The first `limit` elements on one line; all of them for a negative limit."""
    return arrange([_element(item) for item in array.flat[: shown_count(array.size, limit)]], array.shape)


def edges(array: Any, limit: int, depth: int = 0) -> str:
    """The first and last `limit` entries of each axis, a row to a line; all of them for a negative limit."""
    if isinstance(array, bytes):
        return f'"{_element(array)}"'
    if array.ndim == 0:
        return edges(array[()], limit) if array.dtype == object else _element(array[()])
    is_cut = 0 <= 2 * limit < len(array)
    parts = [edges(part, limit, depth + 1) for part in (array[:limit] if is_cut else array)]
    if is_cut:
        parts += ["...", *(edges(part, limit, depth + 1) for part in array[len(array) - limit :])]
    separator = " " if array.ndim == 1 else "\n" * (array.ndim - 1) + " " * (depth + 1)
    return f"[{separator.join(parts)}]"
