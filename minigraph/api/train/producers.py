"""Queues that a runner fills with the rows of a tensor, epoch after epoch."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from minigraph.api.train.queue_runner import QueueRunner, add_queue_runner
from minigraph.formats.ops.file_ops import matching_files
from minigraph.framework import GraphKeys, Tensor, constant, control_dependencies, convert_to_tensor, dtypes, name_scope
from minigraph.ops import arrays, basic, debugging, maths, random, state
from minigraph.ops.queues import FIFOQueue, QueueBase


def _local_variable(value: Any, name: str, **options: Any) -> Any:
    return state.Variable(value, trainable=False, collections=[GraphKeys.LOCAL_VARIABLES], name=name, **options)


def summarize_fullness(tag: str, size: Tensor, capacity: int) -> None:
    from minigraph.api.summary import scalar

    scalar(tag, maths.cast(size, dtypes.float32) * (1 / capacity))


def match_filenames_once(pattern: Any, name: str | None = None) -> Any:
    """A local variable with the paths that match `pattern` when it is initialized."""
    with name_scope(name, "matching_filenames", [pattern]) as scope:
        return _local_variable(matching_files(pattern), scope, validate_shape=False)


def limit_epochs(tensor: Any, num_epochs: int | None = None, name: str | None = None) -> Any:
    """`tensor` for `num_epochs` steps, and then an `OutOfRangeError`. The count is a local variable."""
    if num_epochs is None:
        return tensor
    if num_epochs <= 0:
        raise ValueError(f"num_epochs must be > 0 not {num_epochs}.")
    with name_scope(name, "limit_epochs", [tensor]) as scope:
        epochs = _local_variable(constant(0, dtypes.int64), "epochs")
        with control_dependencies([epochs.count_up_to(num_epochs)]):
            return basic.identity(tensor, scope)


def input_producer(
    input_tensor: Any,
    element_shape: Any = None,
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
    shared_name: str | None = None,
    summary_name: str | None = None,
    name: str | None = None,
    cancel_op: Any = None,
) -> QueueBase:
    """A queue of the rows of `input_tensor`, shuffled anew in each epoch. It closes after `num_epochs`."""
    with name_scope(name, "input_producer", [input_tensor]) as scope:
        rows = convert_to_tensor(input_tensor, name="input_tensor")
        shape = rows.shape[1:].merge_with(element_shape)
        if not shape.is_fully_defined():
            raise ValueError("Either `input_tensor` must have a fully defined shape or `element_shape` must be given.")
        rows = limit_epochs(random.random_shuffle(rows, seed) if shuffle else rows, num_epochs)
        queue = FIFOQueue(capacity, [rows.dtype], [shape], shared_name=shared_name, name=scope)
        add_queue_runner(QueueRunner(queue, [queue.enqueue_many([rows])], cancel_op=cancel_op))
        if summary_name is not None:
            summarize_fullness(summary_name, queue.size(), capacity)
        return queue


def string_input_producer(
    string_tensor: Any,
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
    shared_name: str | None = None,
    name: str | None = None,
    cancel_op: Any = None,
) -> QueueBase:
    """A queue of strings, such as file names for a reader. See `input_producer`."""
    complaint = "string_input_producer requires a non-null input tensor"
    if isinstance(string_tensor, list | tuple) and not string_tensor:
        raise ValueError(complaint)
    with name_scope(name, "input_producer", [string_tensor]) as scope:
        strings = convert_to_tensor(string_tensor, dtypes.string)
        with control_dependencies([debugging.Assert(maths.greater(arrays.size(strings), 0), [complaint])]):
            strings = basic.identity(strings)
        summary_name = f"fraction_of_{capacity}_full"
        return input_producer(
            strings, [], num_epochs, shuffle, seed, capacity, shared_name, summary_name, scope, cancel_op
        )


def range_input_producer(
    limit: Any,
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
    shared_name: str | None = None,
    name: str | None = None,
) -> QueueBase:
    """A queue of the integers below `limit`. See `input_producer`."""
    with name_scope(name, "input_producer", [limit]) as scope:
        summary_name = f"fraction_of_{capacity}_full"
        return input_producer(
            maths.range(limit), [], num_epochs, shuffle, seed, capacity, shared_name, summary_name, scope
        )


def slice_input_producer(
    tensor_list: Sequence[Any],
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
    shared_name: str | None = None,
    name: str | None = None,
) -> list[Tensor]:
    """In each step, the next row of every tensor, the same for all. See `input_producer`."""
    with name_scope(name, "input_producer", tensor_list):
        tensors = [convert_to_tensor(tensor) for tensor in tensor_list]
        if not tensors:
            raise ValueError("Expected at least one tensor in slice_input_producer().")
        count = arrays.shape(tensors[0])[0]
        row = range_input_producer(count, num_epochs, shuffle, seed, capacity, shared_name).dequeue()
        return [arrays.gather(tensor, row) for tensor in tensors]
