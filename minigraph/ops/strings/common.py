"""What the ops on strings share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from minigraph.framework import dtypes
from minigraph.ir.scalars import Array
from minigraph.ops.core.signature import InputType


def strings(*names: str) -> dict[str, InputType]:
    return dict.fromkeys(names, dtypes.string)


def array_of(items: Iterable[Any], shape: Sequence[int] = (-1,), dtype: Any = object) -> Array:
    return np.fromiter(items, dtype).reshape(shape)


def each(function: Callable[[Any], Any], array: Array, dtype: Any = object) -> Array:
    return array_of(map(function, array.ravel().tolist()), array.shape, dtype)


def to_text(data: bytes) -> str:
    """Bytes that are not UTF-8 survive the way back."""
    return data.decode(errors="surrogateescape")


def to_bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def is_code_point(code: int) -> bool:
    """Surrogates do not count, since no encoding can write one alone."""
    return 0 <= code <= 0x10FFFF and not 0xD800 <= code <= 0xDFFF


def sparse_positions(counts: Sequence[int]) -> tuple[Array, Array]:
    """The indices and dense shape of a sparse matrix whose rows start with so many values."""
    sizes = np.array(counts, np.int64)
    rows = np.repeat(np.arange(len(sizes)), sizes)
    columns = np.arange(len(rows)) - (np.cumsum(sizes) - sizes)[rows]
    return np.stack([rows, columns], 1), np.array([len(sizes), sizes.max(initial=0)], np.int64)
