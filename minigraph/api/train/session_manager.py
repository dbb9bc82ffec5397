"""`SessionManager`: makes a session whose variables are restored, or else initialized."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from minigraph.api import logging
from minigraph.formats.checkpoint import get_checkpoint_state
from minigraph.formats.files import Path
from minigraph.framework import Graph, errors, get_default_graph
from minigraph.runtime import Session

_LONGEST_PAUSE_SECS = 0.1
"""Asking a server of this process costs so little that a worker need not wait long to ask again."""


def why_not_ready(ready_op: Any, session: Session) -> str | None:
    """Why the model is not ready, or None if it is."""
    if ready_op is None:
        return None
    try:
        missing = session.run(ready_op)
    except errors.FailedPreconditionError as error:
        if "uninitialized" not in str(error):
            raise
        return str(error)
    # `assert_variables_initialized` gives numbers, and `report_uninitialized_variables` names.
    names = [os.fsdecode(name) for name in np.ravel(np.array(missing, object)) if isinstance(name, bytes)]
    return f"Variables not initialized: {', '.join(names)}" if names else None


class SessionManager:
    """`ready_op` gives the names of the variables that lack a value, and `ready_for_local_init_op` those of them
    that `local_init_op` needs."""

    def __init__(
        self,
        local_init_op: Any = None,
        ready_op: Any = None,
        ready_for_local_init_op: Any = None,
        graph: Graph | None = None,
        recovery_wait_secs: float = 30,
        local_init_run_options: Any = None,
    ) -> None:
        if ready_for_local_init_op is not None and local_init_op is None:
            raise ValueError("If you pass a ready_for_local_init_op you must also pass a local_init_op.")
        self._local_init_op, self._local_init_run_options = local_init_op, local_init_run_options
        self._ready_op, self._ready_for_local_init_op = ready_op, ready_for_local_init_op
        self._graph = graph or get_default_graph()
        self._recovery_wait_secs = recovery_wait_secs

    def _restore(
        self, session: Session, saver: Any, directory: Path | None, prefix: Path | None, patience: float
    ) -> bool:
        if directory and prefix:
            raise ValueError("Can not provide both checkpoint_dir and checkpoint_filename_with_path.")
        if saver and prefix:
            saver.restore(session, prefix)
            return True
        if not (saver and directory):
            return False
        while not ((state := get_checkpoint_state(directory)) and state.model_checkpoint_path):
            if patience <= 0:
                return False
            logging.info("Waiting for checkpoint to be available.")
            time.sleep(self._recovery_wait_secs)
            patience -= self._recovery_wait_secs
        logging.info("Restoring parameters from %s", state.model_checkpoint_path)
        saver.restore(session, state.model_checkpoint_path)
        saver.recover_last_checkpoints(state.all_model_checkpoint_paths)
        return True

    def _init_locals(self, session: Session) -> str | None:
        """Gives the reason if it cannot."""
        if self._local_init_op is None:
            return None
        if not (complaint := why_not_ready(self._ready_for_local_init_op, session)):
            session.run(self._local_init_op, options=self._local_init_run_options)
        return complaint

    def prepare_session(
        self,
        master: str,
        init_op: Any = None,
        saver: Any = None,
        checkpoint_dir: Path | None = None,
        checkpoint_filename_with_path: Path | None = None,
        wait_for_checkpoint: bool = False,
        max_wait_secs: float = 7200,
        config: Any = None,
        init_feed_dict: Any = None,
        init_fn: Callable[[Session], Any] | None = None,
    ) -> Session:
        """Restores the latest checkpoint, or else runs `init_op` and `init_fn`. `RuntimeError` if that falls short."""
        session = Session(master, self._graph, config)
        patience = max_wait_secs if wait_for_checkpoint else 0
        if not self._restore(session, saver, checkpoint_dir, checkpoint_filename_with_path, patience):
            if init_op is None and not init_fn and self._local_init_op is None:
                raise RuntimeError("Model is not initialized and no init_op or init_fn or local_init_op was given")
            if init_op is not None:
                session.run(init_op, init_feed_dict)
            if init_fn:
                init_fn(session)
        tried = f"Init op: {getattr(init_op, 'name', init_op)}, init fn: {init_fn}"
        if complaint := self._init_locals(session):
            raise RuntimeError(f"Init operations did not make model ready for local_init.  {tried}, error: {complaint}")
        if complaint := why_not_ready(self._ready_op, session):
            raise RuntimeError(f"Init operations did not make model ready.  {tried}, error: {complaint}")
        return session

    def recover_session(
        self,
        master: str,
        saver: Any = None,
        checkpoint_dir: Path | None = None,
        checkpoint_filename_with_path: Path | None = None,
        wait_for_checkpoint: bool = False,
        max_wait_secs: float = 7200,
        config: Any = None,
    ) -> tuple[Session, bool]:
        """A new session, and whether a checkpoint made it ready."""
        session = Session(master, self._graph, config)
        patience = max_wait_secs if wait_for_checkpoint else 0
        is_restored = self._restore(session, saver, checkpoint_dir, checkpoint_filename_with_path, patience)
        complaint = self._init_locals(session)
        return session, is_restored and not (complaint or why_not_ready(self._ready_op, session))

    def wait_for_session(self, master: str, config: Any = None, max_wait_secs: float | None = math.inf) -> Session:
        """A session on a server, once the chief has made the model ready there.

        Without a server nobody could, so `DeadlineExceededError` then comes at once.
        """
        deadline = time.monotonic() + (math.inf if max_wait_secs is None else max_wait_secs)
        session = Session(master, self._graph, config)
        is_alone = session.sess_str in ("", "local")
        while complaint := self._init_locals(session) or why_not_ready(self._ready_op, session):
            if is_alone or time.monotonic() >= deadline:
                session.close()
                reason = ", and without a server no chief can initialize it for a worker" * is_alone
                message = f"Session was not ready after waiting{reason}. {complaint}"
                raise errors.DeadlineExceededError(None, None, message)
            time.sleep(min(self._recovery_wait_secs, _LONGEST_PAUSE_SECS))
        return session
