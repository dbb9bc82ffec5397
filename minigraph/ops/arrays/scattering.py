"""New tensors with values written at positions that a tensor gives."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from minigraph.framework import dtypes
from minigraph.framework.operation import Operation
from minigraph.framework.shapes import TensorShape
from minigraph.framework.tensor import Tensor
from minigraph.ir import Element, Value, prim
from minigraph.ir.scalars import NUMBERS
from minigraph.ops import arrays, maths
from minigraph.ops.arrays.common import INDICES, derived_or, require_rank_at_least
from minigraph.ops.arrays.gathering import indexed_by_rows
from minigraph.ops.core import NUMERIC, constant_shape, constant_value, op, unchanged

_TYPES = {"indices": INDICES, "shape": INDICES}


def scatter_rows(function: str, x: Value, indices: Value, updates: Value) -> Value:
    """The lowering of a scatter whose indices hold coordinates in their last axis, with its checks."""
    require_rank_at_least(x, 1, "The output")
    if indices.rank == 1 and indices.size == 0:
        indices = prim.expand_dims(indices, 1)
    target, columns = indexed_by_rows(x, indices, "shape")
    wanted = columns[0].shape + target.shape[len(columns) :]
    message = "updates must have shape {} for indices {} and an output of shape {}, but have shape {}"
    updates = prim.conform(updates, wanted, message, wanted, indices.shape, x.shape, updates.shape)
    return prim.reshape(prim.scatter(function, target, columns, updates), x.shape)


@op("ScatterNd", types=_TYPES, ranks={"shape": 1}, shape=derived_or(lambda op: constant_shape(op.inputs[2])))
def scatter_nd(indices: Value, updates: Value, shape: Value) -> Value:
    """Adds `updates` to zeros of this shape, at the coordinates in the last axis of `indices`."""
    blank = prim.zeros(prim.shape_of(shape), updates.element)
    if updates.element in NUMBERS or updates.element is Element.BOOL:
        return scatter_rows("add" if updates.element in NUMBERS else "or", blank, indices, updates)
    hits = scatter_rows("add", prim.zeros(blank.shape, Element.I32), indices, prim.full(updates.shape, 1, Element.I32))
    prim.check(
        hits <= 1, "Strings and complex numbers at a repeated index cannot be added.", error="UnimplementedError"
    )
    return scatter_rows("replace", blank, indices, updates)


@scatter_nd.gradient
def _scatter_nd_gradient(op: Operation, grad: Tensor) -> tuple[None, Tensor, None]:
    return None, arrays.gather_nd(grad, op.inputs[0]), None


@op("TensorScatterUpdate", types=_TYPES, shape=derived_or(unchanged))
def tensor_scatter_nd_update(tensor: Value, indices: Value, updates: Value) -> Value:
    """A copy of `tensor` with `updates` at the coordinates in the last axis of `indices`. The last update wins."""
    return scatter_rows("replace", tensor, indices, updates)


@tensor_scatter_nd_update.gradient
def _tensor_scatter_update_gradient(op: Operation, grad: Tensor) -> tuple[Tensor, None, Tensor]:
    _, indices, updates = op.inputs
    return tensor_scatter_nd_update(grad, indices, arrays.zeros_like(updates)), None, arrays.gather_nd(grad, indices)


@op("TensorScatterAdd", dtypes=NUMERIC, types=_TYPES, shape=derived_or(unchanged))
def tensor_scatter_nd_add(tensor: Value, indices: Value, updates: Value) -> Value:
    """A copy of `tensor` with `updates` added at the coordinates in the last axis of `indices`."""
    return scatter_rows("add", tensor, indices, updates)


@tensor_scatter_nd_add.gradient
def _tensor_scatter_add_gradient(op: Operation, grad: Tensor) -> tuple[Tensor, None, Tensor]:
    return grad, None, arrays.gather_nd(grad, op.inputs[1])


@op("TensorScatterSub", dtypes=NUMERIC, types=_TYPES, shape=derived_or(unchanged))
def tensor_scatter_nd_sub(tensor: Value, indices: Value, updates: Value) -> Value:
    """A copy of `tensor` with `updates` subtracted at the coordinates in the last axis of `indices`."""
    return scatter_rows("add", tensor, indices, -updates)


@tensor_scatter_nd_sub.gradient
def _tensor_scatter_sub_gradient(op: Operation, grad: Tensor) -> tuple[Tensor, None, Tensor]:
    return grad, None, -arrays.gather_nd(grad, op.inputs[1])


def _require_prefix(data: Value, indices: Value, what: str) -> Value:
    message = "data.shape must start with {}.shape, got data.shape = {}, {}.shape = {}"
    return prim.conform(indices, data.shape[: indices.rank], message, what, data.shape, what, indices.shape)


def _as_rows(data: Value, indices: Value) -> Value:
    return prim.reshape(data, (indices.size, *data.shape[indices.rank :]))


@op("DynamicPartition", types={"partitions": dtypes.int32}, out=lambda attrs: [attrs["T"]] * attrs["num_partitions"])
def dynamic_partition(data: Value, partitions: Value, *, num_partitions: int) -> list[Value]:
    """For each number below `num_partitions`, the slices of `data` where `partitions` has that number, in order."""
    partitions = _require_prefix(data, partitions, "partitions")
    prim.check_indices(partitions, num_partitions, "partitions")
    rows = _as_rows(data, partitions)
    return [prim.gather(rows, [prim.nonzero(prim.eq(partitions, number))]) for number in range(num_partitions)]


@dynamic_partition.gradient
def _dynamic_partition_gradient(op: Operation, *grads: Tensor) -> tuple[Tensor, None]:
    data, partitions = op.inputs
    sources = dynamic_partition(maths.range(arrays.size(partitions)), arrays.reshape(partitions, [-1]), len(grads))
    return arrays.reshape(dynamic_stitch(sources, grads), arrays.shape(data)), None


def _stitched_rows(op: Operation) -> TensorShape:
    count = op.attrs["N"]
    for indices, data in zip(op.inputs[:count], op.inputs[count:]):
        if indices.shape.rank is not None and data.shape.rank is not None:
            return TensorShape([None]).concatenate(data.shape[indices.shape.rank :])
    return TensorShape(None)


def _stitched_shape(op: Operation) -> TensorShape:
    shape = derived_or(_stitched_rows)(op)[0]
    known = [rows for rows in map(constant_value, op.inputs[: op.attrs["N"]]) if rows is not None]
    if len(known) < op.attrs["N"]:
        return shape
    return TensorShape([max(int(rows.max(initial=-1)) for rows in known) + 1]).concatenate(shape[1:])


@op("DynamicStitch", types={"indices": dtypes.int32}, shape=_stitched_shape)
def _dynamic_stitch(indices: list[Value], data: list[Value]) -> Value:
    indices = [_require_prefix(values, rows, "indices") for rows, values in zip(indices, data)]
    targets = prim.concat([prim.flatten(rows) for rows in indices], 0)
    updates = prim.concat([_as_rows(values, rows) for rows, values in zip(indices, data)], 0)
    count = prim.size_of(prim.convert(prim.max(prim.reduce("max", targets, [0]), -1), Element.I64) + 1)
    prim.check_indices(targets, count)
    return prim.scatter("replace", prim.zeros((count, *updates.shape[1:]), updates.element), [targets], updates)


@_dynamic_stitch.gradient
def _dynamic_stitch_gradient(op: Operation, grad: Tensor) -> list[Tensor | None]:
    indices = op.inputs[: op.attrs["N"]]
    return [*(None for _ in indices), *(arrays.gather(grad, rows) for rows in indices)]


def dynamic_stitch(indices: Sequence[Any], data: Sequence[Any], name: str | None = None) -> Tensor:
    """The tensor whose row `indices[m][i]` is `data[m][i]`. The last of repeated indices wins."""
    if isinstance(indices, list | tuple) and isinstance(data, list | tuple) and len(indices) != len(data):
        raise ValueError(f"There are {len(indices)} tensors of indices, but {len(data)} of data.")
    return _dynamic_stitch(indices, data, name)
