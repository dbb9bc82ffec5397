"""The ways in which a monitored session gets its `Session`."""

from __future__ import annotations

import abc
from typing import Any

from minigraph.api.train.scaffold import Scaffold
from minigraph.api.train.session_manager import SessionManager
from minigraph.formats.files import Path
from minigraph.runtime import Session


class SessionCreator(abc.ABC):
    """Makes sessions that are ready to use."""

    @abc.abstractmethod
    def create_session(self) -> Session:
        """Called at the start, and again after an `AbortedError` or an `UnavailableError`."""


def _manager(scaffold: Scaffold) -> SessionManager:
    scaffold.finalize()
    return SessionManager(scaffold.local_init_op, scaffold.ready_op, scaffold.ready_for_local_init_op)


class ChiefSessionCreator(SessionCreator):
    """Restores the model from a checkpoint if there is one, and otherwise initializes it."""

    def __init__(
        self,
        scaffold: Scaffold | None = None,
        master: str = "",
        config: Any = None,
        checkpoint_dir: Path | None = None,
        checkpoint_filename_with_path: Path | None = None,
    ) -> None:
        self._scaffold, self._master, self._config = scaffold or Scaffold(), master, config
        self._checkpoint_dir, self._checkpoint_filename_with_path = checkpoint_dir, checkpoint_filename_with_path
        self._manager: SessionManager | None = None

    def create_session(self) -> Session:
        scaffold = self._scaffold
        self._manager = self._manager or _manager(scaffold)
        return self._manager.prepare_session(
            self._master,
            scaffold.init_op,
            scaffold.saver,
            self._checkpoint_dir,
            self._checkpoint_filename_with_path,
            config=self._config,
            init_feed_dict=scaffold.init_feed_dict,
            init_fn=scaffold.init_fn,
        )


class WorkerSessionCreator(SessionCreator):
    """Runs only the local initializers: see `SessionManager.wait_for_session`."""

    def __init__(
        self, scaffold: Scaffold | None = None, master: str = "", config: Any = None, max_wait_secs: float = 1800
    ) -> None:
        self._scaffold, self._master, self._config = scaffold or Scaffold(), master, config
        self._max_wait_secs = max_wait_secs
        self._manager: SessionManager | None = None

    def create_session(self) -> Session:
        self._manager = self._manager or _manager(self._scaffold)
        return self._manager.wait_for_session(self._master, self._config, self._max_wait_secs)
