"""The ops that parse serialized `Example`s and `SequenceExample`s."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from minigraph.formats import protos
from minigraph.framework import DType, Operation, TensorShape, dtypes
from minigraph.ir.scalars import Array
from minigraph.ops.core import TypeList, host_op, unchanged
from minigraph.ops.core.declaration import Attrs, HostOpDef
from minigraph.ops.core.hosting import invalid, require
from minigraph.ops.strings.common import array_of, each, sparse_positions, to_text

FEATURE_KINDS = {dtypes.string: "bytes_list", dtypes.float32: "float_list", dtypes.int64: "int64_list"}


def _parsed(kind: Any, serialized: Array) -> list[Any]:
    from google.protobuf.message import DecodeError

    messages = []
    for data in serialized.flat:
        try:
            messages.append(kind.FromString(data))
        except DecodeError:
            raise invalid(f"Could not parse example input, value: {data[:100]!r}") from None
    return messages


def _values(feature: Any, key: str, dtype: DType) -> Array | None:
    """None if the feature is absent, or is of no kind."""
    kind = None if feature is None else feature.WhichOneof("kind")
    if kind is None:
        return None
    require(
        kind == FEATURE_KINDS[dtype], f"Key: {key}.  Data types don't match. Expected {dtype.name}, but got {kind}."
    )
    values = getattr(feature, kind).value
    return np.fromiter(values, dtype.numpy_dtype, len(values))


def _sparse(rows: Sequence[Array | None], dtype: DType) -> list[Array]:
    indices, shape = sparse_positions([0 if row is None else len(row) for row in rows])
    return [indices, np.concatenate([np.empty(0, dtype.numpy_dtype), *(row for row in rows if row is not None)]), shape]


def _fixed(rows: Sequence[Array | None], key: str, shape: list[int], default: Array) -> Array:
    result = np.empty((len(rows), math.prod(shape)), default.dtype)
    for number, row in enumerate(rows):
        if row is None:
            require(default.size > 0, f"Feature: {key} is required but could not be found in example {number}.")
            row = default.ravel()
        if len(row) != result.shape[1]:
            raise invalid(f"Key: {key}, Index: {number}.  Number of values != expected: {len(row)} for shape {shape}.")
        result[number] = row
    return result.reshape(len(rows), *shape)


def _padded(rows: Sequence[Array | None], key: str, shape: list[int], filler: Array) -> Array:
    stride, counts = math.prod(shape), [0 if row is None else len(row) for row in rows]
    require(filler.size == 1, f"Key: {key}.  The value to pad with must be a scalar.")
    result = np.full((len(rows), max(counts, default=0)), filler.reshape(()))
    for number, (row, count) in enumerate(zip(rows, counts)):
        if count and (not stride or count % stride):
            raise invalid(
                f"Key: {key}, Index: {number}.  The number of values, {count}, is not a multiple of {stride}."
            )
        result[number, :count] = () if row is None else row
    return result.reshape(len(rows), result.shape[1] // (stride or 1), *shape)


def _features(serialized: Array, keys: Sequence[str], defaults: Sequence[Array], attrs: Attrs) -> list[list[Array]]:
    """The indices, values and shapes of the sparse features, which `keys` lists first, and the dense features."""
    examples = [example.features.feature for example in _parsed(protos.Example, serialized)]

    def column(key: str, dtype: DType) -> list[Array | None]:
        return [_values(features.get(key), key, dtype) for features in examples]

    sparse = [_sparse(column(key, dtype), dtype) for key, dtype in zip(keys, attrs["sparse_types"])]
    dense = []
    for key, shape, default in zip(keys[len(sparse) :], attrs["dense_shapes"], defaults):
        rows, sizes = column(key, dtypes.as_dtype(default.dtype)), shape.as_list()
        dense.append(_padded(rows, key, sizes[1:], default) if None in sizes else _fixed(rows, key, sizes, default))
    return [*([parts[i] for parts in sparse] for i in range(3)), dense]


def _output_types(attrs: Attrs) -> list[DType]:
    indices = [dtypes.int64] * len(attrs["sparse_types"])
    return [*indices, *attrs["sparse_types"], *indices, *attrs["Tdense"]]


def _output_shapes(op: Operation, batch: TensorShape, sparse_rank: int) -> list[TensorShape]:
    sparse = [
        TensorShape(shape) for shape in ([None, sparse_rank], [None], [sparse_rank]) for _ in op.attrs["sparse_types"]
    ]
    return [*sparse, *map(batch.concatenate, op.attrs["dense_shapes"])]


def _parse_batch(
    serialized: Array,
    names: Array,
    keys_and_defaults: list[Array],
    *,
    Nsparse: int,
    Ndense: int,
    sparse_types: tuple[DType, ...],
    Tdense: tuple[DType, ...],
    dense_shapes: tuple[TensorShape, ...],
) -> list[Array]:
    require(serialized.ndim == 1, f"Expected serialized to be a vector, got shape: {list(serialized.shape)}")
    keys = [to_text(key.item()) for key in keys_and_defaults[: Nsparse + Ndense]]
    attrs = {"sparse_types": sparse_types, "dense_shapes": dense_shapes}
    return [x for group in _features(serialized, keys, keys_and_defaults[len(keys) :], attrs) for x in group]


def _input_types(attrs: Attrs) -> list[DType]:
    defaults = attrs.get("Tdense", ())
    return [*[dtypes.string] * (len(attrs.get("sparse_types", ())) + len(defaults)), *defaults]


class _ParseExample(HostOpDef[Any]):
    """TensorFlow's op has three lists of inputs, which are one here. Its graph files do not give that one's length."""

    def run(self, arrays: Sequence[Array], attrs: Attrs) -> Sequence[Any]:
        return _parse_batch(arrays[0], arrays[1], list(arrays[2:]), **self._own(attrs))


parse_batch = _ParseExample(
    "ParseExample",
    _parse_batch,
    _output_types,
    {
        "types": {
            "serialized": dtypes.string,
            "names": dtypes.string,
            "keys_and_defaults": TypeList("_Tinputs", _input_types),
        },
        "shape": lambda op: _output_shapes(op, op.inputs[0].shape.with_rank(1), 2),
    },
    blocks=False,
)


@host_op(
    "ParseSingleExample",
    out=_output_types,
    types={"serialized": dtypes.string, "dense_defaults": TypeList("Tdense")},
    shape=lambda op: _output_shapes(op, op.inputs[0].shape.with_rank(0), 1),
)
def parse_one(
    serialized: Array,
    dense_defaults: list[Array],
    *,
    num_sparse: int,
    sparse_keys: tuple[str, ...],
    dense_keys: tuple[str, ...],
    sparse_types: tuple[DType, ...],
    dense_shapes: tuple[TensorShape, ...],
) -> list[Array]:
    require(serialized.ndim == 0, f"Expected serialized to be a scalar, got shape: {list(serialized.shape)}")
    attrs = {"sparse_types": sparse_types, "dense_shapes": dense_shapes}
    indices, values, shapes, dense = _features(serialized, [*sparse_keys, *dense_keys], dense_defaults, attrs)
    return [*(x[:, 1:] for x in indices), *values, *(x[1:] for x in shapes), *(x[0, ...] for x in dense)]


def _sparse_steps(steps: list[list[Array | None]], dtype: DType) -> list[Array]:
    places, (count, longest) = sparse_positions([*map(len, steps)])
    indices, values, (_, widest) = _sparse([step for own in steps for step in own], dtype)
    return [np.hstack([places[indices[:, 0]], indices[:, 1:]]), values, np.array([count, longest, widest], np.int64)]


def _dense_steps(steps: list[list[Array | None]], key: str, dtype: DType, shape: list[int]) -> Array:
    filler = np.array(b"" if dtype is dtypes.string else 0, dtype.numpy_dtype)
    result = np.full((len(steps), max(map(len, steps), default=0), *shape), filler)
    for row, own in zip(result, steps):
        row[: len(own)] = _fixed(own, key, shape, np.empty(0, dtype.numpy_dtype))
    return result


def _lists_shapes(op: Operation) -> list[TensorShape]:
    batch = op.inputs[0].shape.with_rank(int(op.attrs["is_batch"]))
    dense = _output_shapes(op, batch.concatenate([None]), 2 + op.attrs["is_batch"])
    return [*dense, *[batch] * len(op.attrs["Tdense"])]


@host_op(
    "ParseFeatureLists",
    out=lambda attrs: [*_output_types(attrs), *[dtypes.int64] * len(attrs["Tdense"])],
    types={"serialized": dtypes.string},
    shape=_lists_shapes,
)
def parse_feature_lists(
    serialized: Array,
    *,
    is_batch: bool,
    keys: tuple[str, ...],
    required: tuple[str, ...],
    sparse_types: tuple[DType, ...],
    Tdense: tuple[DType, ...],
    dense_shapes: tuple[TensorShape, ...],
) -> list[Array]:
    """Gives the number of steps of each dense feature too. The sparse ones come first in `keys`."""
    require(serialized.ndim == is_batch, f"Expected serialized to have rank {int(is_batch)}, not {serialized.ndim}.")
    examples = [each.feature_lists.feature_list for each in _parsed(protos.SequenceExample, serialized)]
    for key in required:
        complaint = f"Feature list '{key}' is required but could not be found. Did you mean allow_missing=True?"
        require(all(key in lists for lists in examples), complaint)
    columns = [
        [[_values(step, key, dtype) for step in lists[key].feature] if key in lists else [] for lists in examples]
        for key, dtype in zip(keys, (*sparse_types, *Tdense))
    ]
    sparse = [*map(_sparse_steps, columns, sparse_types)]
    indices, values, shapes = ([parts[i] for parts in sparse] for i in range(3))
    columns, sizes = columns[len(sparse) :], [shape.as_list() for shape in dense_shapes]
    dense = [*map(_dense_steps, columns, keys[len(sparse) :], Tdense, sizes)]
    dense += [array_of(map(len, column), dtype=np.int64) for column in columns]
    if is_batch:
        return [*indices, *values, *shapes, *dense]
    return [*(x[:, 1:] for x in indices), *values, *(x[1:] for x in shapes), *(x[0, ...] for x in dense)]


@host_op("DecodeJSONExample", out=dtypes.string, types={"json_examples": dtypes.string}, shape=unchanged)
def decode_json_example(json_examples: Array) -> Array:
    """Each `Example` in JSON, serialized."""
    from google.protobuf import json_format

    try:
        return each(lambda data: json_format.Parse(to_text(data), protos.Example()).SerializeToString(), json_examples)
    except json_format.ParseError as error:
        raise invalid(f"Error while parsing JSON: {error}") from None
