"""Threads that fill a queue with values from Python."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from minigraph.api.train.queue_runner import QueueRunner
from minigraph.framework import errors


class FeedingQueueRunner(QueueRunner):
    """Each run of an enqueue op is fed the dictionary that its function in `feed_fns` returns.

    A function ends its thread by raising `OutOfRangeError`.
    """

    def __init__(
        self,
        queue: Any = None,
        enqueue_ops: Sequence[Any] | None = None,
        close_op: Any = None,
        cancel_op: Any = None,
        feed_fns: Sequence[Callable[[], Any] | None] | None = None,
        queue_closed_exception_types: Any = None,
    ) -> None:
        if queue_closed_exception_types is None:
            queue_closed_exception_types = errors.OutOfRangeError, errors.CancelledError
        super().__init__(queue, enqueue_ops, close_op, cancel_op, queue_closed_exception_types)
        self._feed_fns = [None] * len(self.enqueue_ops) if feed_fns is None else list(feed_fns)
        if len(self._feed_fns) != len(self.enqueue_ops):
            raise ValueError("If feed_fns is not None, it must have the same length as enqueue_ops.")

    def _enqueue(self, sess: Any, position: int) -> None:
        feeds = self._feed_fns[position]
        sess.run(self.enqueue_ops[position], feed_dict=None if feeds is None else feeds())

    def to_proto(self, export_scope: str | None = None) -> NoReturn:
        """Raises `NotImplementedError`: a graph file cannot hold the functions."""
        raise NotImplementedError("A FeedingQueueRunner does not support serialization to proto.")
