"""Arrays and shapes as protocol buffers, and back."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from minigraph.formats import protos
from minigraph.formats.encoding import MalformedError
from minigraph.formats.tensor_values import set_typed_values, typed_values
from minigraph.framework import DType, TensorShape, as_dtype, dtypes
from minigraph.framework.arrays import to_array

MAX_RANK = 64
MAX_ELEMENTS = 2**40
MAX_PADDING = 2**24
"""How many elements a tensor that lists several values may leave to repeats of its last one."""


def shape_proto(shape: TensorShape) -> Any:
    """The `TensorShapeProto` of a shape."""
    if shape.sizes is None:
        return protos.TensorShapeProto(unknown_rank=True)
    return protos.TensorShapeProto(dim=[{"size": -1 if size is None else size} for size in shape.sizes])


def read_shape(proto: Any) -> TensorShape:
    """The shape that a `TensorShapeProto` holds. Raises `ValueError` for an absurd one."""
    if len(proto.dim) > MAX_RANK or math.prod(max(dim.size, 1) for dim in proto.dim) > MAX_ELEMENTS:
        raise ValueError(f"A shape may have at most {MAX_RANK} axes and {MAX_ELEMENTS} elements.")
    return TensorShape(proto)


def write_tensor(proto: Any, array: NDArray[Any]) -> None:
    """Fills a `TensorProto`. An array that is one value broadcast stores only that."""
    proto.dtype = as_dtype(array.dtype).as_datatype_enum
    proto.tensor_shape.CopyFrom(shape_proto(TensorShape(array.shape)))
    if array.size == 1 or (array.size and not any(array.strides)):
        set_typed_values(proto, array.flat[:1])
    elif array.dtype.kind in "Obc" or array.dtype in (np.float16, dtypes.bfloat16.numpy_dtype):
        set_typed_values(proto, array.reshape(-1))
    else:
        proto.tensor_content = array.tobytes()


def read_tensor(proto: Any) -> NDArray[Any]:
    """The read-only array that a `TensorProto` holds. One repeated value takes no memory."""
    dtype, shape = as_dtype(proto.dtype).base_dtype, read_shape(proto.tensor_shape)
    if not dtype.is_numpy_compatible:
        raise TypeError(f"Unsupported tensor type: {dtype.name}")
    if not shape.is_fully_defined():
        raise ValueError(f"A tensor's shape must be fully defined, but is {shape}.")
    sizes, element = shape.as_list(), dtype.numpy_dtype
    count = math.prod(sizes)
    if content := proto.tensor_content:
        if dtype is dtypes.string or len(content) != count * element.itemsize:
            raise ValueError(f"{len(content)} bytes cannot hold a {dtype.name} tensor of shape {shape}.")
        values = np.frombuffer(content, np.uint8) != 0 if dtype.is_bool else np.frombuffer(content, element)
    else:
        try:
            values = typed_values(proto, element)
        except MalformedError as error:
            raise ValueError(f"A tensor is malformed: {error}.") from None
        if not values.size:
            values = np.full(1, b"" if dtype is dtypes.string else 0, element)
        if values.size == 1:
            return np.broadcast_to(values.reshape(()), sizes)
        if not 0 <= count - values.size <= MAX_PADDING:
            raise ValueError(f"{values.size} values cannot fill a tensor of shape {shape}.")
        values = np.concatenate([values, np.repeat(values[-1:], count - values.size)])
    values.flags.writeable = False
    return values.reshape(sizes)


def make_tensor_proto(
    values: Any, dtype: Any = None, shape: Any = None, verify_shape: bool = False, allow_broadcast: bool = False
) -> Any:
    """A `TensorProto` of `values`. If `shape` has more elements than they do, the last one fills the rest."""
    if allow_broadcast and verify_shape:
        raise ValueError("allow_broadcast and verify_shape are not both allowed.")
    if isinstance(values, protos.TensorProto):
        return values
    wanted: DType | None = None if dtype is None else as_dtype(dtype)
    array, proto = to_array(values, wanted), protos.TensorProto()
    sizes = array.shape if shape is None else tuple(int(size) for size in shape)
    count = math.prod(sizes)
    if (verify_shape and sizes != array.shape) or (allow_broadcast and array.size not in (1, count)):
        raise TypeError(f"Expected Tensor's shape: {sizes}, got {array.shape}.")
    if count == 0:
        array = array.reshape(-1)[:0]
    if array.size > count:
        raise ValueError(f"Too many elements provided. Needed at most {count}, but received {array.size}")
    if array.size == count:
        write_tensor(proto, array.reshape(sizes))
    else:
        proto.dtype = as_dtype(array.dtype).as_datatype_enum
        proto.tensor_shape.CopyFrom(shape_proto(TensorShape(sizes)))
        set_typed_values(proto, array.reshape(-1))
    return proto


def make_ndarray(tensor: Any) -> NDArray[Any]:
    """A new array with the shape and values of a `TensorProto`."""
    return read_tensor(tensor).copy()
