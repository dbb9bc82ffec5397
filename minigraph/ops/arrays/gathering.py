"""Reading at positions that a tensor gives."""

from __future__ import annotations

from typing import Any

from minigraph.framework import dtypes
from minigraph.framework.conversion import convert
from minigraph.framework.indexed_slices import IndexedSlices
from minigraph.framework.operation import Operation
from minigraph.framework.scopes import name_scope
from minigraph.framework.shapes import TensorShape, unknown_shape
from minigraph.framework.tensor import Tensor
from minigraph.ir import Element, Value, prim
from minigraph.ops import arrays, maths
from minigraph.ops.arrays.common import (
    INDICES,
    checked_axis,
    constant_int,
    coordinates,
    position_along,
    require_rank_at_least,
)
from minigraph.ops.core import INDEX, TypeAttr, op

_TYPES = {"params": TypeAttr("Tparams"), "indices": INDICES, "axis": TypeAttr("Taxis", INDEX)}


def _axis_of(op: Operation) -> int | None:
    return constant_int(op.inputs[2]) if op.type == "GatherV2" else 0


def _gather_shape(op: Operation) -> TensorShape:
    params, indices = op.inputs[0].shape.with_rank_at_least(1).sizes, op.inputs[1].shape.sizes
    axis, batch_dims = _axis_of(op), op.attrs.get("batch_dims", 0)
    if params is not None and axis is not None:
        axis = checked_axis(axis, len(params))
    if params is None or indices is None:
        return unknown_shape()
    if axis is None:
        return unknown_shape(len(params) - 1 + len(indices[batch_dims:]))
    return TensorShape(params[:axis] + indices[batch_dims:] + params[axis + 1 :])


def gather_along(params: Value, indices: Value, axis: int = 0, batch_dims: int = 0) -> Value:
    """The lowering of a gather, with its checks."""
    require_rank_at_least(params, 1, "params")
    axis = prim.axis_index(axis, params.rank)
    batch = batch_dims + indices.rank if batch_dims < 0 else batch_dims
    if not 0 <= batch <= min(axis, indices.rank):
        prim.fail(
            "batch_dims ({}) must be at most axis ({}) and the rank of indices ({})", batch_dims, axis, indices.rank
        )
    own = indices.shape[batch:]
    message = "The first {} sizes of params {} and indices {} must be equal"
    indices = prim.conform(indices, params.shape[:batch] + own, message, batch, params.shape, indices.shape)
    prim.check_indices(indices, params.shape[axis])
    outer = [position_along(params.shape[:axis] + own, each) for each in range(axis)]
    return prim.gather(params, [*outer, prim.expand_dims(indices, *range(batch, axis))])


@op("GatherV2", types=_TYPES, out="Tparams", ranks={"axis": 0}, shape=_gather_shape)
def _gather_v2(params: Value, indices: Value, axis: Value, *, batch_dims: int = 0) -> Value:
    return gather_along(params, indices, prim.static_int(axis, "the axis"), batch_dims)


@op("Gather", types=_TYPES, out="Tparams", shape=_gather_shape)
def _gather(params: Value, indices: Value, *, validate_indices: bool = True) -> Value:
    return gather_along(params, indices)


def gathered_rows(grad: Tensor, indices: Tensor, dense_shape: Tensor) -> IndexedSlices:
    """The gradient of a gather along the first axis of a tensor of shape `dense_shape`."""
    count = arrays.expand_dims(arrays.size(indices, out_type=dense_shape.dtype), 0)
    values = arrays.reshape(grad, arrays.concat([count, dense_shape[1:]], 0))
    return IndexedSlices(values, arrays.reshape(indices, count), dense_shape)


def _dense_gather_gradient(op: Operation, grad: Tensor) -> Tensor:
    params, indices, axis = op.inputs
    shape, batch_dims = arrays.shape(params), op.attrs["batch_dims"]
    axis = maths.cast(axis, dtypes.int32) % arrays.rank(params)
    if batch_dims < 0:
        batch_dims += arrays.rank(indices)
    # Whatever the ranks, params are [batch, outer, size, inner], and the gradient is [batch, outer, count, inner].
    parts = shape[:batch_dims], shape[batch_dims:axis], shape[axis + 1 :], arrays.shape(indices)[batch_dims:]
    batch, outer, inner, count = map(maths.reduce_prod, parts)
    size = shape[axis]
    rows = arrays.transpose(arrays.reshape(grad, [batch, outer, count, inner]), [0, 2, 1, 3])
    first_rows = maths.cast(maths.range(batch) * size, indices.dtype.base_dtype)
    targets = arrays.reshape(indices, [batch, count]) + first_rows[:, None]
    summed = arrays.reshape(maths.unsorted_segment_sum(rows, targets, batch * size), [batch, size, outer, inner])
    return arrays.reshape(arrays.transpose(summed, [0, 2, 1, 3]), shape)


@_gather.gradient
@_gather_v2.gradient
def _gather_gradient(op: Operation, grad: Tensor) -> list[Tensor | IndexedSlices | None]:
    params, indices = op.inputs[:2]
    found = (
        gathered_rows(grad, indices, arrays.shape(params)) if _axis_of(op) == 0 else _dense_gather_gradient(op, grad)
    )
    return [found, *(None for _ in op.inputs[1:])]


def gather(
    params: Any,
    indices: Any,
    validate_indices: Any = None,
    name: str | None = None,
    axis: Any = None,
    batch_dims: int = 0,
) -> Tensor:
    """The slices of `params` along `axis` that `indices` name. The two share their first `batch_dims` axes.

    Indices are always checked, so `validate_indices` has no effect.
    """
    axis = batch_dims if axis is None else axis
    if axis == 0 and batch_dims == 0 and hasattr(params, "sparse_read"):
        rows: Tensor = params.sparse_read(indices, name=name)
        return rows
    return _gather_v2(params, indices, axis, batch_dims, name)


def batch_gather(params: Any, indices: Any, name: str | None = None) -> Tensor:
    """A gather in which all axes of `indices` but the last are shared with `params`."""
    with name_scope(name, "BatchGather", [params, indices]):
        indices = convert(indices, name="indices")
        if not indices.shape.rank:
            raise ValueError("batch_gather needs indices of known rank, with at least one axis.")
        return gather(convert(params, name="params"), indices, batch_dims=indices.shape.rank - 1)


def indexed_by_rows(x: Value, indices: Value, what: str) -> tuple[Value, list[Value]]:
    """Checks indices whose last axis holds coordinates in `x`, and gives the operands for a gather or a scatter."""
    require_rank_at_least(indices, 1, "indices")
    depth, outer = prim.settle(indices.shape[-1], indices, "the last size of the indices"), indices.shape[:-1]
    if depth > x.rank:
        prim.fail("The last size of indices {} must be <= the rank of {} {}", indices.shape, what, x.shape)
    if depth == 0:
        return prim.expand_dims(x, 0), [prim.zeros(outer, Element.I64)]
    columns = [prim.convert(prim.take(indices, len(outer), axis), Element.I64) for axis in range(depth)]
    flat = [prim.flatten(column) for column in columns]
    is_valid = prim.full(flat[0].shape, True, Element.BOOL)
    for column, size in zip(flat, x.shape):
        is_valid = is_valid & (column >= 0) & (column < size)
    rows = prim.iota(is_valid.shape)
    first = prim.reduce("min", prim.select(is_valid, Element.I64.identity("min"), rows), [0])
    culprit = [prim.reduce("add", prim.select(prim.eq(rows, first), column, 0), [0]) for column in flat]
    message = f"indices{{}} = [{', '.join(['{}'] * depth)}] does not index into {what} {{}}"
    prim.check(is_valid, message, coordinates(first, outer) or "", *culprit, x.shape)
    return x, columns


@op("GatherNd", types=_TYPES, out="Tparams")
def _gather_nd(params: Value, indices: Value) -> Value:
    require_rank_at_least(params, 1, "params")
    return prim.gather(*indexed_by_rows(params, indices, "param shape"))


def gathered_points(grad: Tensor, indices: Tensor, dense_shape: Tensor) -> Tensor | IndexedSlices:
    """The gradient of a `gather_nd` from a tensor of shape `dense_shape`. It is sparse if whole rows were read."""
    if indices.shape.rank == 2 and indices.shape.as_list()[1] == 1:
        return IndexedSlices(grad, arrays.squeeze(indices, -1), dense_shape)
    return arrays.scatter_nd(indices, grad, dense_shape)


@_gather_nd.gradient
def _gather_nd_gradient(op: Operation, grad: Tensor) -> tuple[Tensor | IndexedSlices, None]:
    params, indices = op.inputs
    return gathered_points(grad, indices, arrays.shape(params, out_type=indices.dtype.base_dtype)), None


def gather_nd(params: Any, indices: Any, name: str | None = None, batch_dims: int = 0) -> Tensor:
    """The slices of `params` at the coordinates in the last axis of `indices`, after `batch_dims` shared axes."""
    if batch_dims == 0:
        return _gather_nd(params, indices, name)
    with name_scope(name, "BatchGatherND", [params, indices]):
        params, indices = convert(params, name="params"), convert(indices, name="indices")
        if not isinstance(batch_dims, int):
            raise TypeError(f"batch_dims must be an int; got {batch_dims!r}")
        if batch_dims < 0 or any(x.shape.rank is not None and x.shape.rank <= batch_dims for x in (params, indices)):
            raise ValueError(f"batch_dims = {batch_dims} must be in [0, rank) for {params.shape} and {indices.shape}")
        shape = arrays.shape(indices)
        column_shape = arrays.concat([arrays.shape(params)[:batch_dims], shape[batch_dims:-1], [1]], 0)
        columns = []
        for axis in range(batch_dims):
            positions = maths.cast(maths.range(column_shape[axis]), indices.dtype.base_dtype)
            along = arrays.concat([[-1], arrays.ones_like(shape[axis + 1 :])], 0)
            columns.append(arrays.broadcast_to(arrays.reshape(positions, along), column_shape))
        return _gather_nd(params, arrays.concat([*columns, indices], -1))
