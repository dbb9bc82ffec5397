"""Sessions that start from the latest checkpoint, run hooks and queue runners, and close in good order."""

from __future__ import annotations

import contextlib
import inspect
from collections.abc import Callable, Iterable
from typing import Any, NoReturn, Self

from minigraph.api import logging
from minigraph.api.train.coordinator import Coordinator
from minigraph.api.train.queue_runner import start_queue_runners
from minigraph.api.train.run_hooks import HookRunner, SessionRunHook
from minigraph.api.train.scaffold import Scaffold
from minigraph.api.train.session_creators import ChiefSessionCreator, SessionCreator
from minigraph.formats.files import Path
from minigraph.framework import Graph, errors, get_default_graph

_PREEMPTIONS = (errors.AbortedError, errors.UnavailableError)
_ENDS_OF_INPUT = (errors.OutOfRangeError, StopIteration)


class _Attempt:
    """One session, with its threads and its hooks. A recovery starts another."""

    def __init__(self, creator: SessionCreator, hooks: list[SessionRunHook], grace_secs: float) -> None:
        self.session = creator.create_session()
        self.coord = Coordinator(clean_stop_exception_types=[])
        self._runner, self._grace_secs = HookRunner(hooks), grace_secs
        try:
            start_queue_runners(self.session, self.coord)
            for hook in hooks:
                hook.after_create_session(self.session, self.coord)
        except BaseException:
            with contextlib.suppress(Exception):
                self.close()
            raise

    def should_stop(self) -> bool:
        if self.coord.should_stop():
            self.coord.raise_requested_exception()
            return True
        return self._runner.stop_requested

    def run(self, fetches: Any, feed_dict: Any = None, options: Any = None, run_metadata: Any = None) -> Any:
        if self._runner.stop_requested:
            raise RuntimeError("Run called even after should_stop requested.")
        try:
            return self._runner.run(self.session, fetches, feed_dict, options, run_metadata)
        except _PREEMPTIONS:
            raise
        except Exception:
            # A thread that fails closes its queue, so the step's own error would hide the cause.
            self.coord.raise_requested_exception()
            raise

    def close(self) -> None:
        self.coord.request_stop()
        try:
            with contextlib.suppress(*_PREEMPTIONS):
                self.coord.join(stop_grace_period_secs=self._grace_secs, ignore_live_threads=True)
        finally:
            self.session.close()


class _Monitored:
    class StepContext:
        """What the function given to `run_step_fn` gets. Its `session` runs steps without the hooks."""

        def __init__(self, session: Any, run_with_hooks_fn: Callable[..., Any]) -> None:
            self.session, self._run_with_hooks_fn = session, run_with_hooks_fn

        def run_with_hooks(self, *args: Any, **kwargs: Any) -> Any:
            """Runs a step as the monitored session does."""
            return self._run_with_hooks_fn(*args, **kwargs)

        def request_stop(self) -> NoReturn:
            """Leaves the `with` block of the session."""
            raise StopIteration("step_fn has requested the iterations to stop.")

    def __init__(
        self, creator: SessionCreator, hooks: Iterable[SessionRunHook] | None, recovers: bool, grace_secs: float
    ) -> None:
        self._creator, self._hooks, self._grace_secs = creator, list(hooks or ()), grace_secs
        self._recoverable = _PREEMPTIONS if recovers else ()
        self._graph, self._was_finalized = get_default_graph(), get_default_graph().finalized
        self._attempt: _Attempt | None = None
        for hook in self._hooks:
            hook.begin()
        self._start()

    def _start(self) -> None:
        while self._attempt is None:
            try:
                self._attempt = _Attempt(self._creator, self._hooks, self._grace_secs)
            except self._recoverable as error:
                logging.warning("Creating the session failed, and is tried again: %s", error)

    def _stop(self) -> None:
        attempt, self._attempt = self._attempt, None
        if attempt:
            attempt.close()

    def _recover(self, error: Exception) -> None:
        logging.warning("The session is closed and created anew after this error: %s", error)
        self._stop()
        self._start()

    def _current(self) -> _Attempt:
        if self._attempt is None:
            raise RuntimeError("Session is already closed.")
        return self._attempt

    def _tf_sess(self) -> Any:
        # Programs reach the plain session by these two names.
        return self._attempt and self._attempt.session

    _sess = property(_tf_sess)

    @property
    def graph(self) -> Graph | None:
        """The session's graph, or None once it is closed."""
        return None if self._attempt is None else self._attempt.session.graph

    def run(self, fetches: Any, feed_dict: Any = None, options: Any = None, run_metadata: Any = None) -> Any:
        """Runs a step as `Session.run` does, together with what the hooks ask for."""
        while True:
            try:
                return self._current().run(fetches, feed_dict, options, run_metadata)
            except self._recoverable as error:
                self._recover(error)

    def run_step_fn(self, step_fn: Callable[[Any], Any]) -> Any:
        """Returns `step_fn(step_context)`. After a recovery, the whole function runs again."""
        if (names := tuple(inspect.signature(step_fn).parameters)) != ("step_context",):
            raise ValueError(f"`step_fn` may either have one `step_context` argument, or `self` and that. Got {names}.")
        while True:
            attempt = self._current()
            try:
                return step_fn(self.StepContext(attempt.session, attempt.run))
            except self._recoverable as error:
                self._recover(error)

    def should_stop(self) -> bool:
        """Whether a hook or a thread has asked to stop, or the session is closed. Raises the error of a thread."""
        try:
            return self._attempt is None or self._attempt.should_stop()
        except self._recoverable as error:
            self._recover(error)
            return False

    def close(self) -> None:
        """Ends the hooks, stops the threads and closes the session."""
        self._close(ends_hooks=True)

    def _close(self, ends_hooks: bool) -> None:
        session = self._current().session
        try:
            for hook in self._hooks if ends_hooks else ():
                hook.end(session)
        finally:
            try:
                self._stop()
            finally:
                if not self._was_finalized:
                    self._graph._unsafe_unfinalize()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *rest: object) -> bool:
        is_clean = kind is None or issubclass(kind, _ENDS_OF_INPUT)
        self._close(ends_hooks=is_clean)
        return is_clean


class MonitoredSession(_Monitored):
    """A session with hooks. After an `AbortedError` or an `UnavailableError` it starts anew, and runs the step again.

    As a context, it swallows the `OutOfRangeError` or `StopIteration` that marks the end of the input.
    """

    def __init__(
        self,
        session_creator: SessionCreator | None = None,
        hooks: Iterable[SessionRunHook] | None = None,
        stop_grace_period_secs: float = 120,
    ) -> None:
        super().__init__(session_creator or ChiefSessionCreator(), hooks, True, stop_grace_period_secs)


class SingularMonitoredSession(_Monitored):
    """Like a `MonitoredSession` for the chief, but it never recovers, and so can hand out its session."""

    def __init__(
        self,
        hooks: Iterable[SessionRunHook] | None = None,
        scaffold: Scaffold | None = None,
        master: str = "",
        config: Any = None,
        checkpoint_dir: Path | None = None,
        stop_grace_period_secs: float = 120,
        checkpoint_filename_with_path: Path | None = None,
    ) -> None:
        creator = ChiefSessionCreator(scaffold, master, config, checkpoint_dir, checkpoint_filename_with_path)
        super().__init__(creator, hooks, False, stop_grace_period_secs)

    def raw_session(self) -> Any:
        """The `Session` underneath, which runs no hooks."""
        return self._tf_sess()
