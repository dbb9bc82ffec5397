"""Stops a group of threads together, and carries the first exception among them to whoever joins them."""

from __future__ import annotations

import contextlib
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from minigraph.api import logging
from minigraph.framework import errors

_POLL_SECS = 0.02


class Coordinator:
    """An exception of one of `clean_stop_exception_types`, by default `OutOfRangeError`, only stops the threads."""

    def __init__(self, clean_stop_exception_types: Iterable[type[BaseException]] | None = None) -> None:
        is_default = clean_stop_exception_types is None
        self._clean_types = (errors.OutOfRangeError,) if is_default else tuple(clean_stop_exception_types or ())
        self._lock = threading.RLock()
        self._stop = threading.Event()
        self._exception: BaseException | None = None
        self._joined = False
        self._registered_threads: set[threading.Thread] = set()

    def request_stop(self, ex: Any = None) -> None:
        """Asks all threads to stop. `ex` is an exception or an `exc_info()`; `join` raises the first request's."""
        exception = ex[1] if isinstance(ex, tuple) and len(ex) == 3 else ex
        if isinstance(exception, self._clean_types):
            exception = None
        if exception is not None and not isinstance(exception, BaseException):
            exception = sys.exception() or ValueError(f"ex must be an exception or sys.exc_info(), not {ex!r}")
        with self._lock:
            if self._joined and exception is not None:
                raise exception  # Nobody else would ever see it.
            if not self._stop.is_set():
                if exception is not None:
                    logging.info("Error reported to Coordinator: %s, %s", type(exception), exception)
                self._exception = exception
                self._stop.set()

    def clear_stop(self) -> None:
        """Forgets the request to stop, and its exception."""
        with self._lock:
            self._joined, self._exception = False, None
            self._stop.clear()

    def should_stop(self) -> bool:
        """Whether a stop was requested."""
        return self._stop.is_set()

    @contextlib.contextmanager
    def stop_on_exception(self) -> Iterator[None]:
        """A context that hands an exception to `request_stop` instead of raising it."""
        try:
            yield
        except BaseException as exception:
            self.request_stop(exception)

    def wait_for_stop(self, timeout: float | None = None) -> bool:
        """Waits for a request to stop. False if `timeout` seconds pass first."""
        return self._stop.wait(timeout)

    def register_thread(self, thread: threading.Thread) -> None:
        """Makes `join` wait for this thread."""
        with self._lock:
            self._registered_threads.add(thread)

    def join(
        self,
        threads: Iterable[threading.Thread] | None = None,
        stop_grace_period_secs: float = 120,
        ignore_live_threads: bool = False,
    ) -> None:
        """Waits for these threads and the registered ones, then raises the exception that stopped them, if any.

        Threads that outlive a request to stop by the grace period cause a `RuntimeError`.
        """
        with self._lock:
            awaited = self._registered_threads.union(threads or ())
        for thread in awaited:
            while thread.is_alive() and not self.should_stop():
                thread.join(_POLL_SECS)
        deadline = time.monotonic() + stop_grace_period_secs
        for thread in awaited:
            if thread.is_alive():
                thread.join(min(deadline - time.monotonic(), threading.TIMEOUT_MAX))
        with self._lock:
            self._joined, self._registered_threads = True, set()
        self.raise_requested_exception()
        if alive := " ".join(sorted(thread.name for thread in awaited if thread.is_alive())):
            if not ignore_live_threads:
                raise RuntimeError(f"Coordinator stopped with threads still running: {alive}")
            logging.info("Coordinator stopped with threads still running: %s", alive)

    @property
    def joined(self) -> bool:
        """Whether `join` has finished."""
        return self._joined

    def raise_requested_exception(self) -> None:
        """Raises the exception that was passed to `request_stop`, if any."""
        if (exception := self._exception) is not None:
            raise exception


class LooperThread(threading.Thread):
    """Calls `target`, or its own `run_loop`, every `timer_interval_secs` or without pause, until `coord` stops."""

    def __init__(
        self,
        coord: Coordinator,
        timer_interval_secs: float | None,
        target: Callable[..., Any] | None = None,
        args: Sequence[Any] | None = None,
        kwargs: Mapping[str, Any] | None = None,
    ) -> None:
        if not isinstance(coord, Coordinator):
            raise ValueError(f"'coord' argument must be a Coordinator: {coord}")
        if target is None and (args or kwargs):
            raise ValueError("'args' and 'kwargs' argument require that you also pass 'target'")
        super().__init__(daemon=True)
        self._coord, self._timer_interval_secs = coord, timer_interval_secs
        self._call = target, args or (), kwargs or {}
        coord.register_thread(self)

    @staticmethod
    def loop(
        coord: Coordinator,
        timer_interval_secs: float | None,
        target: Callable[..., Any],
        args: Sequence[Any] | None = None,
        kwargs: Mapping[str, Any] | None = None,
    ) -> LooperThread:
        """Makes such a thread and starts it."""
        thread = LooperThread(coord, timer_interval_secs, target, args, kwargs)
        thread.start()
        return thread

    def run(self) -> None:
        with self._coord.stop_on_exception():
            self.start_loop()
            due = time.monotonic()
            while not self._coord.wait_for_stop(due - time.monotonic()):
                due += self._timer_interval_secs or 0
                self.run_loop()
            self.stop_loop()

    def start_loop(self) -> None:
        """Called once, before the first round."""

    def stop_loop(self) -> None:
        """Called once, after the last round."""

    def run_loop(self) -> None:
        """One round."""
        target, args, kwargs = self._call
        if target is not None:
            target(*args, **kwargs)
