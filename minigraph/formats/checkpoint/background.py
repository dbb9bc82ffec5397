"""Finishes asynchronous saves in a thread."""

from __future__ import annotations

import atexit
import logging
import os
import threading
from collections.abc import Callable, Sequence
from contextvars import ContextVar

# Writers stay here from the start of a save until somebody has seen how it ended. The oldest comes first.
_unfinished: dict[BackgroundWriter, None] = {}
_running: ContextVar[BackgroundWriter | None] = ContextVar("running", default=None)


class BackgroundWriter:
    """Runs the saves of one checkpoint, one at a time, so that at most one snapshot is in memory."""

    def __init__(self) -> None:
        self._thread: threading.Thread | None = None
        self._failure: BaseException | None = None

    def start(self, stages: Sequence[Callable[[], None]]) -> None:
        """Runs the stages in order until one fails. Call `finish` first."""
        # The interpreter waits for a thread that is no daemon before it exits.
        thread = threading.Thread(target=self._run, args=[list(stages)], name="minigraph-save", daemon=False)
        _unfinished[self] = None
        if threading.main_thread().is_alive():
            thread.start()
            self._thread = thread
        else:
            # The interpreter is exiting, and may be past its wait for threads.
            thread.run()
            self.finish()

    def _run(self, stages: list[Callable[[], None]]) -> None:
        token = _running.set(self)
        try:
            while stages:
                stages.pop(0)()
        except BaseException as failure:
            self._failure = failure
        else:
            _unfinished.pop(self, None)
        finally:
            _running.reset(token)

    def wait(self) -> None:
        """Waits for the save in progress."""
        thread = self._thread
        if thread is not None and thread is not threading.current_thread():
            thread.join()

    def finish(self) -> None:
        """Waits, and raises the failure of the last save, once."""
        self.wait()
        failure, self._failure = self._failure, None
        if failure is not None:
            _unfinished.pop(self, None)
            raise failure


def wait_for_saves() -> None:
    """Waits for all saves in progress. A failure is left for the checkpoint that it belongs to.

    The callback of a save waits only for earlier saves, or two of them could wait for each other.
    """
    for writer in list(_unfinished):
        if writer is _running.get():
            return
        writer.wait()


@atexit.register
def _report_unseen_failures() -> None:
    for writer in list(_unfinished):
        try:
            writer.finish()
        except Exception as failure:
            logging.getLogger("minigraph").error("An asynchronous save failed: %s", failure)


os.register_at_fork(after_in_child=_unfinished.clear)
