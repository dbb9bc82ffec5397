"""`slim.prefetch_queue`: threads that keep whole batches ready."""

from __future__ import annotations

from typing import Any

import minigraph as tf

__all__ = ["prefetch_queue"]


def prefetch_queue(
    tensors: Any,
    capacity: int = 8,
    num_threads: int = 1,
    dynamic_pad: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    """A queue that a queue runner fills with values of `tensors`, a list or a dictionary."""
    names = sorted(tensors) if isinstance(tensors, dict) else None
    listed = list(tensors) if names is None else [tensors[key] for key in names]
    with tf.name_scope(name, "prefetch_queue", listed):
        kind = tf.PaddingFIFOQueue if dynamic_pad else tf.FIFOQueue
        queue = kind(capacity, [x.dtype for x in listed], [x.shape for x in listed], names, shared_name)
        tf.train.add_queue_runner(tf.train.QueueRunner(queue, [queue.enqueue(tensors)] * num_threads))
        tf.summary.scalar(f"fraction_of_{capacity}_full", tf.cast(queue.size(), tf.float32) / capacity)
        return queue
