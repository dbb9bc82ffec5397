"""Makes elements on another thread, ahead of the step that needs them."""

from __future__ import annotations

import atexit
import threading
import weakref
from collections import deque

from minigraph.framework import errors
from minigraph.framework.errors import OpError
from minigraph.ops.core.hosting import require
from minigraph.ops.core.resources import wait_for
from minigraph.runtime.data.sources import AUTOTUNE, Context, Cursor, Element, Source, dataset_op

_AUTOMATIC_SIZE = 4
_IDLE_SECONDS = 1.0
"""A thread that has had nothing to do for this long ends, so that it cannot keep a dropped session alive."""


class _Prefetcher:
    def __init__(self, cursor: Cursor, size: int) -> None:
        self._cursor, self._size = cursor, size
        self._ready: deque[Element | OpError] = deque()
        self._changed = threading.Condition(threading.Lock())
        self._has_ended = self._is_stopped = False
        self._crash: BaseException | None = None
        self.thread: threading.Thread | None = None
        _ALL.add(self)

    def _work(self) -> None:
        while True:
            with self._changed:
                has_room = self._changed.wait_for(
                    lambda: len(self._ready) < self._size or self._is_stopped, _IDLE_SECONDS
                )
                if self._is_stopped or self._has_ended or not has_room:
                    self.thread = None
                    return
            try:
                item = next(self._cursor, None)
            except BaseException as error:
                item, self._crash = None, error
            with self._changed:
                if item is None:
                    self._has_ended = True
                else:
                    self._ready.append(item)
                self._changed.notify_all()

    def _keep_working(self) -> None:
        if self.thread is None and not (self._has_ended or self._is_stopped):
            self.thread = threading.Thread(target=self._work, name="prefetch", daemon=True)
            self.thread.start()

    def _has_news(self) -> bool:
        return bool(self._ready) or self._has_ended or self._is_stopped

    def __iter__(self) -> _Prefetcher:
        return self

    def __next__(self) -> Element | OpError:
        with self._changed:
            self._keep_working()
            if not self._has_news():
                try:
                    wait_for(lambda seconds: self._changed.wait_for(self._has_news, seconds), "the next element")
                except errors.DeadlineExceededError as error:
                    return error
            if self._is_stopped:
                raise errors.CancelledError(None, None, "The iterator was closed, or initialized again.")
            if not self._ready:
                raise self._crash or StopIteration
            self._changed.notify_all()
            return self._ready.popleft()

    def stop(self) -> None:
        with self._changed:
            self._is_stopped = True
            self._changed.notify_all()


_ALL: weakref.WeakSet[_Prefetcher] = weakref.WeakSet()


@atexit.register
def _stop_all() -> None:
    """No thread may be in compiled code when the interpreter frees that code."""
    threads = [each.thread for each in _ALL]
    for each in list(_ALL):
        each.stop()
    for thread in filter(None, threads):
        thread.join(_IDLE_SECONDS)


@dataset_op("PrefetchDataset")
def prefetch(input_dataset: Source, buffer_size: int) -> Source:
    require(buffer_size >= AUTOTUNE, "buffer_size must be >= 0 or AUTOTUNE")

    def elements(context: Context) -> Cursor:
        size = _AUTOMATIC_SIZE if buffer_size == AUTOTUNE else buffer_size
        prefetcher = _Prefetcher(input_dataset.open(context), size)
        context.workers.add(prefetcher)
        return prefetcher

    return Source(elements, input_dataset.cardinality) if buffer_size else input_dataset
