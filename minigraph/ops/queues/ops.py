"""The ops of queues."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from minigraph.framework import dtypes
from minigraph.framework.dtypes import DType
from minigraph.framework.operation import Operation
from minigraph.framework.shapes import TensorShape, unknown_shape
from minigraph.framework.tensor import Tensor
from minigraph.ir.scalars import Array
from minigraph.ops.core import TypeList, constant_value, host_op, scalar
from minigraph.ops.core.declaration import Body, HostOpDef, ShapeRule
from minigraph.ops.core.hosting import require
from minigraph.ops.core.resources import resolve, resource_op
from minigraph.ops.core.signature import InputType
from minigraph.ops.queues.orders import FirstInFirstOut, LowestFirst, Shuffled
from minigraph.ops.queues.resource import Queue

_TYPES: dict[str, InputType] = {"handle": dtypes.resource, "components": TypeList("Tcomponents"), "n": dtypes.int32}


def _fully_defined(shapes: Sequence[TensorShape]) -> Sequence[TensorShape]:
    require(all(shape.is_fully_defined() for shape in shapes), f"All shapes must be fully defined: {shapes}")
    return shapes


@resource_op("FIFOQueueV2")
def fifo_queue(
    *,
    component_types: tuple[DType, ...],
    shapes: tuple[TensorShape, ...] = (),
    capacity: int = -1,
    container: str = "",
    shared_name: str = "",
) -> Queue:
    return Queue("FIFOQueue", FirstInFirstOut(), capacity, component_types, _fully_defined(shapes))


@resource_op("PaddingFIFOQueueV2")
def padding_fifo_queue(
    *,
    component_types: tuple[DType, ...],
    shapes: tuple[TensorShape, ...] = (),
    capacity: int = -1,
    container: str = "",
    shared_name: str = "",
) -> Queue:
    require(all(shape.rank is not None for shape in shapes), f"All shapes must have a known rank: {shapes}")
    return Queue("PaddingFIFOQueue", FirstInFirstOut(), capacity, component_types, shapes)


@resource_op("RandomShuffleQueueV2")
def random_shuffle_queue(
    *,
    component_types: tuple[DType, ...],
    shapes: tuple[TensorShape, ...] = (),
    capacity: int = -1,
    min_after_dequeue: int = 0,
    seed: int = 0,
    seed2: int = 0,
    container: str = "",
    shared_name: str = "",
) -> Queue:
    require(min_after_dequeue >= 0, f"min_after_dequeue {min_after_dequeue} must be >= 0")
    require(
        capacity < 0 or min_after_dequeue < capacity,
        f"min_after_dequeue {min_after_dequeue} must be < capacity {capacity}",
    )
    order = Shuffled(min_after_dequeue, seed, seed2)
    return Queue("RandomShuffleQueue", order, capacity, component_types, _fully_defined(shapes))


@resource_op("PriorityQueueV2")
def priority_queue(
    *,
    component_types: tuple[DType, ...] = (),
    shapes: tuple[TensorShape, ...] = (),
    capacity: int = -1,
    container: str = "",
    shared_name: str = "",
) -> Queue:
    """The attributes leave out the first component, which is the priority."""
    require(len(shapes) == len(component_types), "A PriorityQueue needs the shape of each component.")
    all_shapes = [TensorShape(()), *_fully_defined(shapes)]
    return Queue("PriorityQueue", LowestFirst(), capacity, [dtypes.int64, *component_types], all_shapes)


def _queue(handle: Array, types: Sequence[DType], timeout_ms: int) -> Queue:
    require(timeout_ms == -1, "An op cannot have a timeout of its own. Use RunOptions.timeout_in_ms.")
    queue = resolve(handle, Queue)
    queue.check_types(types)
    return queue


def _types_of(components: Sequence[Array]) -> list[DType]:
    return [dtypes.as_dtype(component.dtype) for component in components]


@host_op("QueueEnqueueV2", out=None, types=_TYPES)
def enqueue(handle: Array, components: list[Array], *, timeout_ms: int = -1) -> None:
    _queue(handle, _types_of(components), timeout_ms).enqueue(components)


@host_op("QueueEnqueueManyV2", out=None, types=_TYPES)
def enqueue_many(handle: Array, components: list[Array], *, timeout_ms: int = -1) -> None:
    _queue(handle, _types_of(components), timeout_ms).enqueue_many(components)


def _element_shapes(op: Operation) -> list[TensorShape]:
    source = op.inputs[0].op
    shapes = [TensorShape(())] * (source.type == "PriorityQueueV2") + list(source.attrs.get("shapes", ()))
    return shapes if len(shapes) == len(op.outputs) else [unknown_shape()] * len(op.outputs)


def _batch_shapes(op: Operation) -> list[TensorShape]:
    count = constant_value(op.inputs[1])
    if count is not None and (count.ndim or count < 0):
        raise ValueError(f"Input 'n' must be >= 0 and a scalar, but is {count}")
    rows = TensorShape([None if count is None or op.type == "QueueDequeueUpToV2" else int(count)])
    return [rows.concatenate(shape) for shape in _element_shapes(op)]


def _dequeue_op(op_type: str, shape: ShapeRule, **ranks: int) -> Callable[[Body], HostOpDef[list[Tensor]]]:
    return host_op(op_type, out=lambda attrs: attrs["component_types"], types=_TYPES, shape=shape, ranks=ranks)


@_dequeue_op("QueueDequeueV2", _element_shapes)
def dequeue(handle: Array, *, component_types: tuple[DType, ...], timeout_ms: int = -1) -> Sequence[Array]:
    return _queue(handle, component_types, timeout_ms).dequeue()


@_dequeue_op("QueueDequeueManyV2", _batch_shapes, n=0)
def dequeue_many(
    handle: Array, n: Array, *, component_types: tuple[DType, ...], timeout_ms: int = -1
) -> Sequence[Array]:
    return _queue(handle, component_types, timeout_ms).dequeue_many(as_count(n), takes_fewer=False)


@_dequeue_op("QueueDequeueUpToV2", _batch_shapes, n=0)
def dequeue_up_to(
    handle: Array, n: Array, *, component_types: tuple[DType, ...], timeout_ms: int = -1
) -> Sequence[Array]:
    return _queue(handle, component_types, timeout_ms).dequeue_many(as_count(n), takes_fewer=True)


def as_count(number: Array) -> int:
    require(not number.ndim, f"The number of elements must be a scalar, but has shape {number.shape}.")
    return int(number)


@host_op("QueueCloseV2", out=None, types=_TYPES)
def close(handle: Array, *, cancel_pending_enqueues: bool = False) -> None:
    resolve(handle, Queue).close(cancel_pending_enqueues)


@host_op("QueueIsClosedV2", out=dtypes.bool, types=_TYPES, shape=scalar)
def is_closed(handle: Array) -> bool:
    return resolve(handle, Queue).is_closed()


@host_op("QueueSizeV2", out=dtypes.int32, types=_TYPES, shape=scalar)
def size(handle: Array) -> np.int32:
    return np.int32(resolve(handle, Queue).size())
