"""Python and NumPy values as the arrays that constants hold."""

from __future__ import annotations

import numbers
import reprlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from minigraph.framework import dtypes
from minigraph.framework.dtypes import DType
from minigraph.framework.shapes import Dimension
from minigraph.framework.tensor import TensorLike

# Each kind of number converts to those after it.
_BOOL, _INTEGER, _REAL, _COMPLEX = range(4)
_RANK_BY_NUMPY_KIND = {"b": _BOOL, "i": _INTEGER, "u": _INTEGER, "f": _REAL, "c": _COMPLEX}
_MAX_RANK = 64
_INT32_RANGE = range(-(2**31), 2**31)


def to_array(value: Any, dtype: DType | None = None) -> NDArray[Any]:
    """Returns a fresh C-ordered array of `value`, by the rules of `constant`.

    A NumPy value keeps its type, or is cast to `dtype`. Python floats become float32 and integers int32 (int64 if
    they need it); they convert to `dtype` only if it is of the same or a wider kind. Strings become `bytes` objects.
    """
    if value is None:
        raise ValueError("None values not supported.")
    if isinstance(value, TensorLike) and not value.is_eager:
        raise TypeError(f"Expected a Python or NumPy value, got {value!r}, which has none until the graph runs.")
    if dtype is not None:
        dtype = dtype.base_dtype
        if not dtype.is_numpy_compatible:
            raise TypeError(f"Cannot convert {reprlib.repr(value)} to a tensor of type {dtype.name}.")
    if isinstance(value, str | bytes):
        return _from_objects(np.array(value, dtype=object), dtype)
    if hasattr(value, "__array__") or hasattr(value, "__array_interface__"):
        return _from_numpy(np.asarray(value), dtype)
    return _from_python(value, dtype)


def _from_numpy(array: NDArray[Any], dtype: DType | None) -> NDArray[Any]:
    if dtype is None:
        dtype = dtypes.as_dtype(array.dtype)
    if dtype is dtypes.string:
        return _from_objects(array.astype(object), dtype)
    return _cast(array, dtype)


def _from_python(value: Any, dtype: DType | None) -> NDArray[Any]:
    try:
        # Under the alias, `np.array` would accept tensors.
        array = np.asarray(value, dtype=object if _starts_with_string(value) else None, copy=True)
    except NotImplementedError:
        raise TypeError(f"Expected Python or NumPy values, got tensors in {reprlib.repr(value)}.") from None
    except ValueError as error:
        raise ValueError(
            f"Argument must be a dense tensor, not a non-rectangular {reprlib.repr(value)}: {error}"
        ) from None
    if array.size == 0 and dtype is not None:
        return np.empty(array.shape, dtype.numpy_dtype)
    rank = _numpy_rank(array.dtype)
    if rank is None or (dtype is not None and not _accepts(dtype, rank)):
        # NumPy's own reading drops a string's trailing NULs, and hides which element is the wrong one.
        return _from_objects(np.array(value, dtype=object), dtype)
    return _cast(array, _default_dtype(array) if dtype is None else dtype)


def _starts_with_string(value: Any) -> bool:
    # NumPy would pad all strings to the longest, and decode bytes that stand beside text.
    for _ in range(_MAX_RANK):
        if not isinstance(value, list | tuple) or not value:
            break
        value = value[0]
    return isinstance(value, str | bytes)


def _from_objects(objects: NDArray[Any], dtype: DType | None) -> NDArray[Any]:
    items = [item[()] if isinstance(item, np.ndarray) else item for item in objects.flat]
    if any(isinstance(item, list | tuple | np.ndarray) for item in items):
        raise ValueError(f"Argument must be a dense tensor, but its rows differ in length: {reprlib.repr(items)}")
    if dtype is dtypes.string or (dtype is None and any(isinstance(item, str | bytes) for item in items)):
        return np.fromiter(map(_as_bytes, items), dtype=object, count=len(items)).reshape(objects.shape)
    items = [int(item) if isinstance(item, Dimension) else item for item in items]
    for item in items:
        rank = _item_rank(item)
        if rank is None and dtype is None:
            raise TypeError(f"Failed to convert object of type {type(item)} to Tensor: {reprlib.repr(item)}")
        if dtype is not None and (rank is None or not _accepts(dtype, rank)):
            raise _mismatch(dtype.name, item)
    if dtype is not None and dtype.is_integer:
        if not all(-(2**63) <= item < 2**64 for item in items):
            raise OverflowError(f"An integer in {reprlib.repr(items)} does not fit in {dtype.name}.")
        array = np.array([int(item) % 2**64 for item in items], dtype=np.uint64)
    else:
        array = np.array(items)
    if dtype is None:
        if array.dtype == object:
            raise TypeError(f"No tensor type holds {reprlib.repr(items)}: give a floating-point dtype.")
        dtype = _default_dtype(array)
    return _cast(array.reshape(objects.shape), dtype)


def _as_bytes(item: Any) -> bytes:
    if isinstance(item, str):
        return item.encode()
    if isinstance(item, bytes):
        return bytes(item)
    raise _mismatch("string", item)


def _mismatch(expected: str, item: Any) -> TypeError:
    return TypeError(f"Expected {expected}, got {reprlib.repr(item)} of type '{type(item).__name__}' instead.")


def _numpy_rank(dtype: np.dtype[Any]) -> int | None:
    rank = _RANK_BY_NUMPY_KIND.get(dtype.kind)
    return _REAL if rank is None and dtype == dtypes.bfloat16.numpy_dtype else rank


def _item_rank(item: Any) -> int | None:
    if isinstance(item, np.generic):
        return _numpy_rank(item.dtype)
    for rank, kind in enumerate((bool, numbers.Integral, numbers.Real, numbers.Complex)):
        if isinstance(item, kind):
            return rank
    return None


def _accepts(dtype: DType, rank: int) -> bool:
    widest = _numpy_rank(dtype.numpy_dtype)
    return widest is not None and rank <= widest


def _default_dtype(array: NDArray[Any]) -> DType:
    dtype = dtypes.as_dtype(array.dtype)
    if dtype is dtypes.float64:
        return dtypes.float32
    if dtype is dtypes.int64:
        extremes = array.ravel().tolist() if array.size <= 16 else (int(array.min()), int(array.max()))
        if all(number in _INT32_RANGE for number in extremes):
            return dtypes.int32
    return dtype


def _cast(array: NDArray[Any], dtype: DType) -> NDArray[Any]:
    if array.dtype == dtype.numpy_dtype:
        return array.copy()
    with np.errstate(over="ignore", invalid="ignore"):
        return array.astype(dtype.numpy_dtype, order="C")
