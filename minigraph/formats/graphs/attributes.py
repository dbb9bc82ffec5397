"""An op's attributes as `AttrValue`s, and back."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from minigraph.formats.graphs.tensors import read_shape, read_tensor, shape_proto, write_tensor
from minigraph.framework import DType, TensorShape, as_dtype


@dataclass(frozen=True)
class Verbatim:
    """An attribute that only passes through, such as a function or a quantized type, as its `AttrValue`."""

    proto: Any


_FIELDS: tuple[tuple[Any, str, Callable[[Any], Any]], ...] = (
    (bool | np.bool_, "b", bool),
    (int | np.integer, "i", int),
    (float | np.floating, "f", float),
    (str, "s", lambda text: text.encode(errors="surrogateescape")),
    (bytes, "s", bytes),
    (DType, "type", lambda dtype: dtype.as_datatype_enum),
    (TensorShape, "shape", shape_proto),
)


def _encoded(value: Any) -> tuple[str, Any]:
    for kind, field, encode in _FIELDS:
        if isinstance(value, kind):
            return field, encode(value)
    # A Python object, such as the function of a `py_func`, leaves only its name.
    return "s", str(getattr(value, "__name__", type(value).__name__)).encode()


def write_attribute(proto: Any, value: Any) -> None:
    """Fills an `AttrValue`."""
    if isinstance(value, Verbatim):
        proto.CopyFrom(value.proto)
    elif isinstance(value, np.ndarray):
        write_tensor(proto.tensor, value)
    elif isinstance(value, list | tuple):
        proto.list.SetInParent()
        for field, item in map(_encoded, value):
            getattr(proto.list, field).append(item)
    elif isinstance(value, TensorShape):
        proto.shape.CopyFrom(shape_proto(value))
    else:
        setattr(proto, *_encoded(value))


_READERS: dict[str, Callable[[Any], Any]] = {
    "b": bool,
    "i": int,
    "f": float,
    "s": lambda data: data.decode(errors="surrogateescape"),
    "type": as_dtype,
    "shape": read_shape,
    "tensor": read_tensor,
}


def read_attribute(proto: Any) -> Any:
    """The value of an `AttrValue`, as ops hold it: lists are tuples. What has no such value is `Verbatim`."""
    field = proto.WhichOneof("value")
    try:
        if field == "list":
            return tuple(_READERS[kind.name](item) for kind, items in proto.list.ListFields() for item in items)
        return _READERS[field](getattr(proto, field))
    except (KeyError, TypeError):
        copy = type(proto)()
        copy.CopyFrom(proto)
        return Verbatim(copy)
