"""Batches that threads gather in a queue.

`tensors` is one example, as a list or a dictionary, or with `enqueue_many`, one in each row. The `join` forms give
each of several such a thread of its own. The `maybe` forms drop the examples for which `keep_input` is false.
A `SparseTensor` gives a sparse batch, however its shape varies.
"""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from minigraph.api.train.producers import summarize_fullness
from minigraph.api.train.queue_runner import QueueRunner, add_queue_runner
from minigraph.formats.ops import serializing_ops
from minigraph.framework import Operation, SparseTensor, Tensor, TensorShape, convert_to_tensor, dtypes, name_scope
from minigraph.ops import arrays, maths
from minigraph.ops.core import constant_value
from minigraph.ops.queues import FIFOQueue, PaddingFIFOQueue, QueueBase, RandomShuffleQueue


class _InOrder(NamedTuple):
    capacity: int
    dynamic_pad: bool
    shared_name: str | None

    def queue(self, types: list[Any], shapes: Any) -> QueueBase:
        kind = PaddingFIFOQueue if self.dynamic_pad else FIFOQueue
        return kind(self.capacity, types, shapes, shared_name=self.shared_name)

    def summarize(self, size: Tensor) -> None:
        summarize_fullness(f"fraction_of_{self.capacity}_full", size, self.capacity)


class _Shuffled(NamedTuple):
    capacity: int
    reserve: int
    seed: int | None
    shared_name: str | None

    def queue(self, types: list[Any], shapes: Any) -> QueueBase:
        if self.capacity <= self.reserve:
            raise ValueError(f"capacity {self.capacity} must be bigger than min_after_dequeue {self.reserve}.")
        return RandomShuffleQueue(self.capacity, self.reserve, types, shapes, None, self.seed, self.shared_name)

    def summarize(self, size: Tensor) -> None:
        room = self.capacity - self.reserve
        summarize_fullness(f"fraction_over_{self.reserve}_of_{room}_full", maths.maximum(0, size - self.reserve), room)


def _keys(example: Any) -> list[Any] | None:
    return sorted(example, key=str) if isinstance(example, Mapping) else None


def _storable(tensor: Any, enqueue_many: bool) -> Tensor:
    if not isinstance(tensor, SparseTensor):
        return convert_to_tensor(tensor)
    return (serializing_ops.serialize_many_sparse if enqueue_many else serializing_ops.serialize_sparse)(tensor)


def _restored(stored: Tensor, given: Any, enqueue_many: bool) -> Any:
    if not isinstance(given, SparseTensor):
        return stored
    rank = given.shape.rank
    return serializing_ops.deserialize_many_sparse(
        stored, given.dtype, rank if enqueue_many or rank is None else rank + 1
    )


def _shapes(sources: list[list[Tensor]], enqueue_many: bool) -> list[TensorShape]:
    def of_example(tensor: Tensor) -> TensorShape:
        return tensor.shape.with_rank_at_least(1)[1:] if enqueue_many else tensor.shape

    return [functools.reduce(TensorShape.merge_with, map(of_example, alike)) for alike in zip(*sources)]


def _enqueue(queue: QueueBase, tensors: list[Tensor], keep: Tensor, enqueue_many: bool) -> Operation:
    if keep.shape.rank == 0 and constant_value(keep):
        return queue.enqueue_many(tensors) if enqueue_many else queue.enqueue(tensors)
    batches = tensors if enqueue_many else [arrays.expand_dims(tensor, 0) for tensor in tensors]
    flags = keep if keep.shape.rank else arrays.fill(arrays.shape(batches[0])[:1], keep)
    kept = arrays.reshape(arrays.where(flags), [-1])
    return queue.enqueue_many([arrays.gather(each, kept) for each in batches])


def _condition(keep_input: Any, enqueue_many: bool) -> Tensor:
    keep = convert_to_tensor(keep_input, dtypes.bool)
    if keep.shape.rank is None:
        raise ValueError("`keep_input` dimensions must be known at graph construction.")
    if keep.shape.rank > 1:
        raise ValueError("`keep_input` must be 0 or 1 dimensions.")
    if keep.shape.rank and not enqueue_many:
        raise ValueError("`keep_input` cannot be a vector when `enqueue_many=False`.")
    return keep


def _batches(
    order: _InOrder | _Shuffled,
    examples: Sequence[Any],
    threads: int,
    keep_input: Any,
    batch_size: Any,
    enqueue_many: bool,
    shapes: Any,
    takes_fewer: bool,
    name: str,
) -> Any:
    keys = _keys(examples[0]) if examples else None
    if any(_keys(example) != keys for example in examples):
        raise ValueError("All dictionaries in tensors_list must have the same keys.")
    listed = [example if keys is None else [example[key] for key in keys] for example in examples]
    with name_scope(name, values=[tensor for example in listed for tensor in example]) as scope:
        sources = [[_storable(tensor, enqueue_many) for tensor in example] for example in listed]
        if not (sources and sources[0]):
            raise ValueError("Expected at least one tensor to make batches of.")
        types = [[tensor.dtype.base_dtype for tensor in source] for source in sources]
        if any(each != types[0] for each in types):
            raise TypeError(f"Expected types to be consistent: {types}")
        keep = _condition(keep_input, enqueue_many)
        if shapes is None:
            shapes = _shapes(sources, enqueue_many)
        elif any(isinstance(given, SparseTensor) for given in listed[0]):
            shapes = [(3,) if isinstance(given, SparseTensor) else shape for given, shape in zip(listed[0], shapes)]
        queue = order.queue(types[0], shapes)
        add_queue_runner(QueueRunner(queue, [_enqueue(queue, each, keep, enqueue_many) for each in sources] * threads))
        order.summarize(queue.size())
        taken = (queue.dequeue_up_to if takes_fewer else queue.dequeue_many)(batch_size, scope)
        stored = taken if isinstance(taken, list) else [taken]
        batches = [_restored(each, given, enqueue_many) for each, given in zip(stored, listed[0])]
    if keys is not None:
        return dict(zip(keys, batches))
    return batches if len(batches) > 1 else batches[0]


def batch(
    tensors: Any,
    batch_size: Any,
    num_threads: int = 1,
    capacity: int = 32,
    enqueue_many: bool = False,
    shapes: Any = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    """Batches in the order of arrival. `dynamic_pad` pads the unknown sizes to the longest in each batch."""
    order = _InOrder(capacity, dynamic_pad, shared_name)
    return _batches(
        order,
        [tensors],
        num_threads,
        True,
        batch_size,
        enqueue_many,
        shapes,
        allow_smaller_final_batch,
        name or "batch",
    )


def maybe_batch(
    tensors: Any,
    keep_input: Any,
    batch_size: Any,
    num_threads: int = 1,
    capacity: int = 32,
    enqueue_many: bool = False,
    shapes: Any = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    """Like `batch`, for the examples that `keep_input` keeps."""
    order = _InOrder(capacity, dynamic_pad, shared_name)
    return _batches(
        order,
        [tensors],
        num_threads,
        keep_input,
        batch_size,
        enqueue_many,
        shapes,
        allow_smaller_final_batch,
        name or "maybe_batch",
    )


def batch_join(
    tensors_list: Sequence[Any],
    batch_size: Any,
    capacity: int = 32,
    enqueue_many: bool = False,
    shapes: Any = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    """Like `batch`, with one thread for each member of `tensors_list`."""
    order = _InOrder(capacity, dynamic_pad, shared_name)
    return _batches(
        order, tensors_list, 1, True, batch_size, enqueue_many, shapes, allow_smaller_final_batch, name or "batch_join"
    )


def maybe_batch_join(
    tensors_list: Sequence[Any],
    keep_input: Any,
    batch_size: Any,
    capacity: int = 32,
    enqueue_many: bool = False,
    shapes: Any = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    """Like `batch_join`, for the examples that `keep_input` keeps."""
    order = _InOrder(capacity, dynamic_pad, shared_name)
    return _batches(
        order,
        tensors_list,
        1,
        keep_input,
        batch_size,
        enqueue_many,
        shapes,
        allow_smaller_final_batch,
        name or "maybe_batch_join",
    )


def shuffle_batch(
    tensors: Any,
    batch_size: Any,
    capacity: int,
    min_after_dequeue: int,
    num_threads: int = 1,
    seed: int | None = None,
    enqueue_many: bool = False,
    shapes: Any = None,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    """Batches drawn at random from more than `min_after_dequeue` waiting examples."""
    order = _Shuffled(capacity, min_after_dequeue, seed, shared_name)
    return _batches(
        order,
        [tensors],
        num_threads,
        True,
        batch_size,
        enqueue_many,
        shapes,
        allow_smaller_final_batch,
        name or "shuffle_batch",
    )


def maybe_shuffle_batch(
    tensors: Any,
    batch_size: Any,
    capacity: int,
    min_after_dequeue: int,
    keep_input: Any,
    num_threads: int = 1,
    seed: int | None = None,
    enqueue_many: bool = False,
    shapes: Any = None,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    """Like `shuffle_batch`, for the examples that `keep_input` keeps."""
    order = _Shuffled(capacity, min_after_dequeue, seed, shared_name)
    return _batches(
        order,
        [tensors],
        num_threads,
        keep_input,
        batch_size,
        enqueue_many,
        shapes,
        allow_smaller_final_batch,
        name or "maybe_shuffle_batch",
    )


def shuffle_batch_join(
    tensors_list: Sequence[Any],
    batch_size: Any,
    capacity: int,
    min_after_dequeue: int,
    seed: int | None = None,
    enqueue_many: bool = False,
    shapes: Any = None,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    """Like `shuffle_batch`, with one thread for each member of `tensors_list`."""
    order = _Shuffled(capacity, min_after_dequeue, seed, shared_name)
    return _batches(
        order,
        tensors_list,
        1,
        True,
        batch_size,
        enqueue_many,
        shapes,
        allow_smaller_final_batch,
        name or "shuffle_batch_join",
    )


def maybe_shuffle_batch_join(
    tensors_list: Sequence[Any],
    batch_size: Any,
    capacity: int,
    min_after_dequeue: int,
    keep_input: Any,
    seed: int | None = None,
    enqueue_many: bool = False,
    shapes: Any = None,
    allow_smaller_final_batch: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    """Like `shuffle_batch_join`, for the examples that `keep_input` keeps."""
    order = _Shuffled(capacity, min_after_dequeue, seed, shared_name)
    return _batches(
        order,
        tensors_list,
        1,
        keep_input,
        batch_size,
        enqueue_many,
        shapes,
        allow_smaller_final_batch,
        name or "maybe_shuffle_batch_join",
    )
