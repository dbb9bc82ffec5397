"""Batches whose examples are alike, gathered by queue runners."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Mapping, Sequence
from typing import Any

from minigraph.api.train.queue_runner import QueueRunner, add_queue_runner
from minigraph.framework import TensorShape, convert_to_tensor, dtypes, errors, name_scope, nest
from minigraph.ops import basic, control, maths
from minigraph.ops.core import constant_value
from minigraph.ops.queues import FIFOQueue, PaddingFIFOQueue


def _for_each_bucket(given: Any, count: int, name: str) -> list[Any]:
    if not isinstance(given, list | tuple):
        return [given] * count
    if len(given) != count:
        raise ValueError(f"{name} must have one item for each of the {count} buckets, but has {len(given)}.")
    return list(given)


def bucket(
    tensors: Any,
    which_bucket: Any,
    batch_size: Any,
    num_buckets: int,
    num_threads: int = 1,
    capacity: int = 32,
    bucket_capacities: Any = None,
    shapes: Any = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    keep_input: Any = True,
    shared_name: str | None = None,
    name: str | None = None,
) -> tuple[Any, Any]:
    """Sorts examples into queues by `which_bucket`. Gives the number of one that had a batch ready, and the batch."""
    sizes = _for_each_bucket(batch_size, num_buckets, "batch_size")
    capacities = _for_each_bucket(bucket_capacities or capacity, num_buckets, "bucket_capacities")
    with name_scope(name, "bucket", nest.flatten(tensors)):
        listed = [tensors[key] for key in sorted(tensors)] if isinstance(tensors, Mapping) else tensors
        example = [convert_to_tensor(x) for x in listed]
        types = [x.dtype.base_dtype for x in example]
        shapes = [x.shape for x in example] if shapes is None else [*map(TensorShape, shapes)]
        kind = PaddingFIFOQueue if dynamic_pad else FIFOQueue
        queues = [
            kind(room, types, shapes, shared_name=shared_name and f"{shared_name}_{i}", name=f"bucket_queue_{i}")
            for i, room in enumerate(capacities)
        ]
        is_fixed = not allow_smaller_final_batch and not isinstance(batch_size, list | tuple)
        size = constant_value(convert_to_tensor(batch_size)) if is_fixed else None
        batched = [TensorShape([None if size is None else int(size)]).concatenate(shape) for shape in shapes]
        ready = PaddingFIFOQueue(capacity, [dtypes.int32, *types], [[], *batched], None, shared_name, "top_queue")

        def enqueue(number: int) -> Any:
            is_chosen = maths.logical_and(keep_input, maths.equal(maths.cast(which_bucket, dtypes.int32), number))
            return control.cond(is_chosen, functools.partial(queues[number].enqueue, example), basic.no_op)

        def forward(number: int) -> Any:
            take = queues[number].dequeue_up_to if allow_smaller_final_batch else queues[number].dequeue_many
            return ready.enqueue([number, *nest.flatten(take(sizes[number]))])

        ends = errors.OutOfRangeError, errors.CancelledError
        sorting = basic.group(*map(enqueue, range(num_buckets)))
        close, cancel = (basic.group(*(queue.close(cancels) for queue in queues)) for cancels in (False, True))
        add_queue_runner(QueueRunner(queues[0], [sorting] * num_threads, close, cancel, ends))
        add_queue_runner(QueueRunner(ready, [*map(forward, range(num_buckets))], queue_closed_exception_types=ends))
        number, *batch = ready.dequeue()
    return number, dict(zip(sorted(tensors), batch)) if isinstance(tensors, Mapping) else batch


def bucket_by_sequence_length(
    input_length: Any,
    tensors: Any,
    batch_size: Any,
    bucket_boundaries: Sequence[int],
    num_threads: int = 1,
    capacity: int = 32,
    bucket_capacities: Any = None,
    shapes: Any = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    keep_input: Any = True,
    shared_name: str | None = None,
    name: str | None = None,
) -> tuple[Any, Any]:
    """`bucket` by how many of the boundaries a length has reached. Gives a batch's lengths, and the batch."""
    if not isinstance(bucket_boundaries, list | tuple):
        raise TypeError(f"bucket_boundaries must be a list or a tuple, but is {bucket_boundaries!r}.")
    if not bucket_boundaries or any(low >= high for low, high in itertools.pairwise(bucket_boundaries)):
        raise ValueError(f"bucket_boundaries must increase, and not be empty, but is {bucket_boundaries}.")
    keys = sorted(tensors) if isinstance(tensors, Mapping) else None
    with name_scope(name, "bucket_by_sequence_length", [input_length]):
        length = convert_to_tensor(input_length, dtypes.int32, name="input_length")
        _, (lengths, *batch) = bucket(
            [length, *(tensors if keys is None else [tensors[key] for key in keys])],
            maths.count_nonzero(length >= list(bucket_boundaries)),
            *(batch_size, len(bucket_boundaries) + 1, num_threads, capacity, bucket_capacities),
            None if shapes is None else [[], *shapes],
            *(dynamic_pad, allow_smaller_final_batch, keep_input, shared_name),
        )
    return lengths, batch if keys is None else dict(zip(keys, batch))
