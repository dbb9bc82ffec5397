"""Threads that keep a queue filled."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Sequence
from typing import Any

from minigraph.api import logging
from minigraph.api.train.coordinator import Coordinator
from minigraph.formats import protos
from minigraph.framework import GraphKeys, add_to_collection, errors, get_default_graph, get_default_session
from minigraph.ops.state.options import with_scope, without_scope

__all__ = ["QueueRunner", "add_queue_runner", "start_queue_runners"]


class QueueRunner:
    """Runs each of `enqueue_ops` over and over, in a thread of its own.

    A thread ends at one of `queue_closed_exception_types`, by default `OutOfRangeError`, and the last closes the queue.
    """

    def __init__(
        self,
        queue: Any = None,
        enqueue_ops: Sequence[Any] | None = None,
        close_op: Any = None,
        cancel_op: Any = None,
        queue_closed_exception_types: Any = None,
        queue_runner_def: Any = None,
        import_scope: str | None = None,
    ) -> None:
        kinds = queue_closed_exception_types
        if (proto := queue_runner_def) is not None:
            if queue or enqueue_ops:
                raise ValueError("queue_runner_def and queue are mutually exclusive.")
            names = [proto.queue_name, proto.close_op_name, proto.cancel_op_name, *proto.enqueue_op_name]
            found = [get_default_graph().as_graph_element(with_scope(name, import_scope)) for name in names]
            queue, close_op, cancel_op, *enqueue_ops = found
            kinds = tuple(map(errors.exception_type_from_error_code, proto.queue_closed_exception_types)) or None
        if queue is None or not enqueue_ops:
            raise ValueError("Must provide queue and enqueue_ops.")
        if kinds is not None and not (
            isinstance(kinds, tuple) and kinds and all(issubclass(kind, errors.OpError) for kind in kinds)
        ):
            raise TypeError(f"queue_closed_exception_types must be a tuple of tf.error types, but saw: {kinds}")
        self.queue, self.enqueue_ops = queue, enqueue_ops
        self.close_op = queue.close() if close_op is None else close_op
        self.cancel_op = queue.close(cancel_pending_enqueues=True) if cancel_op is None else cancel_op
        self.queue_closed_exception_types = kinds or (errors.OutOfRangeError,)
        self.exceptions_raised: list[Exception] = []
        """What ended the threads that had no coordinator."""
        self._lock = threading.Lock()
        self._runs_per_session: weakref.WeakKeyDictionary[Any, int] = weakref.WeakKeyDictionary()

    @property
    def name(self) -> str:
        """The name of the queue."""
        return str(self.queue.name)

    def create_threads(
        self, sess: Any, coord: Coordinator | None = None, daemon: bool = False, start: bool = False
    ) -> list[threading.Thread]:
        """The threads for this session, or none while earlier ones run. With `coord`, one more cancels the queue."""
        with self._lock:
            if self._runs_per_session.get(sess):
                return []
            self._runs_per_session[sess], self.exceptions_raised = len(self.enqueue_ops), []
        jobs: list[tuple[str, Any, tuple[Any, ...]]] = [
            (getattr(op, "name", "enqueue"), self._fill, (sess, position, coord))
            for position, op in enumerate(self.enqueue_ops)
        ]
        if coord:
            jobs.append(("close_on_stop", self._cancel_on_stop, (sess, coord)))
        threads = [
            threading.Thread(None, target, f"QueueRunnerThread-{self.name}-{name}", args, daemon=daemon or None)
            for name, target, args in jobs
        ]
        for thread in threads:
            if coord:
                coord.register_thread(thread)
            if start:
                thread.start()
        return threads

    def _enqueue(self, sess: Any, position: int) -> None:
        sess.run(self.enqueue_ops[position])

    def _fill(self, sess: Any, position: int, coord: Coordinator | None) -> None:
        has_ended = False
        try:
            while not (coord and coord.should_stop()):
                self._enqueue(sess, position)
        except self.queue_closed_exception_types:
            has_ended = True
        except Exception as exception:
            if getattr(sess, "_closed", False):
                return
            if coord:
                coord.request_stop(exception)
                return
            logging.error("Exception in QueueRunner: %s", exception)
            self.exceptions_raised.append(exception)
            raise
        finally:
            with self._lock:
                self._runs_per_session[sess] -= 1
                is_last = not self._runs_per_session[sess]
            if has_ended and is_last:
                _close(sess, self.close_op)

    def _cancel_on_stop(self, sess: Any, coord: Coordinator) -> None:
        coord.wait_for_stop()
        _close(sess, self.cancel_op)

    def to_proto(self, export_scope: str | None = None) -> Any:
        """The `QueueRunnerDef`, or None if the queue is outside `export_scope`."""
        if export_scope is not None and not self.name.startswith(export_scope):
            return None
        parts = [self.queue, self.close_op, self.cancel_op, *self.enqueue_ops]
        queue, close, cancel, *enqueues = (without_scope(part.name, export_scope) for part in parts)
        return protos.QueueRunnerDef(
            queue_name=queue,
            enqueue_op_name=enqueues,
            close_op_name=close,
            cancel_op_name=cancel,
            queue_closed_exception_types=map(errors.error_code_from_exception_type, self.queue_closed_exception_types),
        )

    @staticmethod
    def from_proto(queue_runner_def: Any, import_scope: str | None = None) -> QueueRunner:
        """The runner whose ops `queue_runner_def` names."""
        return QueueRunner(queue_runner_def=queue_runner_def, import_scope=import_scope)


def _close(sess: Any, op: Any) -> None:
    try:
        sess.run(op)
    except Exception as exception:  # The queue or the session may be closed already.
        logging.debug("Could not close a queue: %s", exception)


def add_queue_runner(qr: QueueRunner, collection: str = GraphKeys.QUEUE_RUNNERS) -> None:
    """Adds a runner to those that `start_queue_runners` starts."""
    add_to_collection(collection, qr)


def start_queue_runners(
    sess: Any = None,
    coord: Coordinator | None = None,
    daemon: bool = True,
    start: bool = True,
    collection: str = GraphKeys.QUEUE_RUNNERS,
) -> list[threading.Thread]:
    """Starts the threads of every runner in the graph of `sess`, by default the default session, and returns them."""
    sess = get_default_session() if sess is None else sess
    if sess is None:
        raise ValueError("Cannot start queue runners: No default session is registered. Pass one as `sess`.")
    if hasattr(sess, "run_step_fn"):
        return []  # A monitored session has started them itself.
    if not (hasattr(sess, "run") and hasattr(sess, "graph")):
        raise TypeError(f"sess must be a `tf.Session` object. Given class: {type(sess)}")
    runners = sess.graph.get_collection(collection)
    return [thread for runner in runners for thread in runner.create_threads(sess, coord, daemon, start)]
