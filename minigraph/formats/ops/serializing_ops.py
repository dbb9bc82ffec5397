"""Tensors as strings, which is how sparse ones pass through a queue. Each part is a serialized `TensorProto`."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from minigraph.formats import protos
from minigraph.formats.ops.file_ops import single_string
from minigraph.framework import DType, SparseTensor, Tensor, TensorShape, dtypes
from minigraph.framework.shapes import unknown_shape
from minigraph.ir.scalars import Array
from minigraph.ops.core import host_op, scalar, unknown
from minigraph.ops.core.hosting import invalid

__all__ = ["deserialize_many_sparse", "parse_tensor", "serialize_many_sparse", "serialize_sparse", "serialize_tensor"]

_TYPES = {
    **dict.fromkeys(["sparse_indices", "sparse_shape"], dtypes.int64),
    **dict.fromkeys(["serialized", "serialized_sparse"], dtypes.string),
}


def _encoded(array: Array) -> Any:
    """TensorFlow's bytes: unlike a constant in a graph, it lists every element, and numbers always as raw content."""
    from minigraph.formats.graphs.tensors import shape_proto

    dtype, shape = dtypes.as_dtype(array.dtype), shape_proto(TensorShape(array.shape))
    content = {"string_val": array.ravel()} if dtype is dtypes.string else {"tensor_content": array.tobytes()}
    proto = protos.TensorProto(dtype=dtype.as_datatype_enum, tensor_shape=shape, **content)
    return proto.SerializeToString()


def _decoded(content: bytes, dtype: DType) -> Array:
    from google.protobuf.message import DecodeError

    from minigraph.formats.graphs.tensors import read_tensor

    try:
        array = read_tensor(protos.TensorProto.FromString(content))
    except (DecodeError, TypeError, ValueError) as error:
        raise invalid(f"Could not parse a TensorProto: {error}") from None
    if array.dtype != dtype.numpy_dtype:
        raise invalid(f"Type mismatch between parsed tensor ({array.dtype}) and dtype ({dtype.name})")
    return array


@host_op("SerializeTensor", out=dtypes.string, shape=scalar)
def serialize_tensor(tensor: Array) -> Any:
    """A tensor as one string."""
    return _encoded(tensor)


@host_op("ParseTensor", out="out_type", types=_TYPES, shape=unknown)
def parse_tensor(serialized: Array, *, out_type: DType) -> Array:
    """The inverse of `serialize_tensor`."""
    return _decoded(single_string(serialized, "serialized tensor"), out_type)


def _check_parts(indices: Array, values: Array, shape: Array) -> None:
    if (values.ndim, shape.ndim) != (1, 1) or indices.shape != (len(values), len(shape)):
        sizes = f"indices {indices.shape}, values {values.shape} and shape {shape.shape}"
        raise invalid(f"The parts of a sparse tensor do not fit together: {sizes}.")


def _strings(parts: Sequence[Array], out_type: DType) -> list[bytes]:
    if out_type is not dtypes.string:
        raise invalid(f"out_type must be string, not {out_type.name}.")
    return [*map(_encoded, parts)]


@host_op("SerializeSparse", out=dtypes.string, types=_TYPES, shape=lambda op: TensorShape([3]))
def _serialize_sparse(
    sparse_indices: Array, sparse_values: Array, sparse_shape: Array, *, out_type: DType = dtypes.string
) -> Array:
    _check_parts(sparse_indices, sparse_values, sparse_shape)
    return np.array(_strings([sparse_indices, sparse_values, sparse_shape], out_type), object)


@host_op("SerializeManySparse", out=dtypes.string, types=_TYPES, shape=lambda op: TensorShape([None, 3]))
def _serialize_many_sparse(
    sparse_indices: Array, sparse_values: Array, sparse_shape: Array, *, out_type: DType = dtypes.string
) -> Array:
    _check_parts(sparse_indices, sparse_values, sparse_shape)
    if len(sparse_shape) < 2:
        raise invalid(f"Rank of input SparseTensor should be > 1, but saw rank: {len(sparse_shape)}")
    rows, count = sparse_indices[:, 0], sparse_shape[0]
    if count < 0 or ((rows < 0) | (rows >= count)).any():
        raise invalid(f"A sparse tensor has an index outside its {count} rows.")
    order = np.argsort(rows, kind="stable")
    ends = np.searchsorted(rows[order], np.arange(count + 1))
    groups = (order[start:end] for start, end in itertools.pairwise(ends))
    strings = [_strings([sparse_indices[each, 1:], sparse_values[each], sparse_shape[1:]], out_type) for each in groups]
    return np.array(strings, object).reshape(-1, 3)


@host_op(
    "DeserializeManySparse",
    out=[dtypes.int64, "dtype", dtypes.int64],
    types=_TYPES,
    shape=lambda op: [*map(unknown_shape, (2, 1, 1))],
)
def _deserialize_many_sparse(serialized_sparse: Array, *, dtype: DType) -> list[Array]:
    if serialized_sparse.shape[1:] != (3,) or not len(serialized_sparse):
        raise invalid(f"Serialized sparse tensors must be rows of 3 strings, not of shape {serialized_sparse.shape}.")
    rows = [[*map(_decoded, row, [dtypes.int64, dtype, dtypes.int64])] for row in serialized_sparse]
    for row in rows:
        _check_parts(*row)
    indices, values, shapes = zip(*rows)
    if len(ranks := {len(shape) for shape in shapes}) > 1:
        raise invalid(f"Inconsistent rank across SparseTensors: {sorted(ranks)}")
    placed = [np.insert(each, 0, number, axis=1) for number, each in enumerate(indices)]
    return [np.concatenate(placed), np.concatenate(values), np.array([len(rows), *np.max(shapes, 0)], np.int64)]


def _parts(sp_input: Any) -> list[Tensor]:
    sparse = sp_input if isinstance(sp_input, SparseTensor) else SparseTensor.from_value(sp_input)
    return [sparse.indices, sparse.values, sparse.dense_shape]


def serialize_sparse(sp_input: Any, name: str | None = None, out_type: DType = dtypes.string) -> Tensor:
    """A sparse tensor as three strings."""
    return _serialize_sparse(*_parts(sp_input), out_type, name)


def serialize_many_sparse(sp_input: Any, name: str | None = None, out_type: DType = dtypes.string) -> Tensor:
    """Three strings for each row of a sparse tensor."""
    return _serialize_many_sparse(*_parts(sp_input), out_type, name)


def deserialize_many_sparse(
    serialized_sparse: Any, dtype: DType, rank: int | None = None, name: str | None = None
) -> SparseTensor:
    """Stacks serialized sparse tensors into one of rank `rank`, which is as large as the largest on each axis."""
    indices, values, shape = _deserialize_many_sparse(serialized_sparse, dtype, name)
    indices.set_shape([None, rank])
    shape.set_shape([rank])
    return SparseTensor(indices, values, shape)
