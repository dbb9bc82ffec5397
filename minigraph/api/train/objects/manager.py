"""`CheckpointManager`: numbers the checkpoints of a directory, and deletes the old ones."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from typing import Any

from minigraph.api.train.objects.checkpoint import Checkpoint, CheckpointOptions
from minigraph.api.train.objects.transfer import session_or_default, value_of
from minigraph.formats.checkpoint import (
    generate_checkpoint_state_proto,
    get_checkpoint_state,
    naming,
    remove_expired,
    write_checkpoint_state,
)
from minigraph.formats.checkpoint.background import wait_for_saves
from minigraph.formats.files import Path, local_path


class CheckpointManager:
    """Keeps the last `max_to_keep` checkpoints, or with None all, and one for every `keep_checkpoint_every_n_hours`.

    It takes over from an earlier manager of the directory. With `checkpoint_interval`, `save` does nothing until
    `step_counter` has grown by that much. In a graph it uses the default session.
    """

    def __init__(
        self,
        checkpoint: Checkpoint,
        directory: Path,
        max_to_keep: int | None,
        keep_checkpoint_every_n_hours: float | None = None,
        checkpoint_name: str = "ckpt",
        step_counter: Any = None,
        checkpoint_interval: int | None = None,
        init_fn: Callable[[], Any] | None = None,
        last_checkpoint_step: int | None = None,
    ) -> None:
        if max_to_keep is not None and max_to_keep <= 0:
            raise ValueError(f"Expected a positive integer or `None` for `max_to_keep`, got {max_to_keep}.")
        if checkpoint_interval is not None and step_counter is None:
            raise ValueError("`step_counter` should be passed if `checkpoint_interval` is not None.")
        self.checkpoint, self.directory = checkpoint, local_path(directory)
        self.checkpoint_interval = checkpoint_interval
        self._prefix = os.path.join(self.directory, checkpoint_name)
        self._max_to_keep, self._hours = max_to_keep, keep_checkpoint_every_n_hours
        self._step_counter, self._last_step, self._init_fn = step_counter, last_checkpoint_step, init_fn
        self._latest: str | None = None
        self._times: dict[str, float] = {}
        """When each of the checkpoints that may yet be deleted was written, oldest first."""
        now = time.time()
        self._last_preserved = now - 1
        if (state := get_checkpoint_state(self.directory)) is not None:
            self._latest = state.model_checkpoint_path
            # The clock may have been set back. A `Saver` records no times, so its checkpoints are never deleted.
            self._last_preserved = min(state.last_preserved_timestamp, now)
            listed = zip(state.all_model_checkpoint_paths, state.all_model_checkpoint_timestamps)
            self._times = {path: min(when, now) for path, when in listed if min(when, now) > self._last_preserved}

    @property
    def latest_checkpoint(self) -> str | None:
        """The prefix of the newest checkpoint, or None."""
        wait_for_saves()
        return self._latest

    @property
    def checkpoints(self) -> list[str]:
        """The prefixes, oldest first, without those that are kept for good."""
        wait_for_saves()
        return list(self._times)

    def sync(self) -> None:
        """Waits for an asynchronous save, and raises its failure."""
        self.checkpoint.sync()

    def save(
        self, checkpoint_number: Any = None, check_interval: bool = True, options: CheckpointOptions | None = None
    ) -> str | None:
        """Writes a checkpoint, numbered by default by `save_counter`. Returns its prefix, or None if none is due."""
        self.sync()
        session = session_or_default(None)
        step = None if self.checkpoint_interval is None else int(value_of(self._step_counter, session))
        if step is not None and self._last_step is not None:
            is_early = check_interval and step < self._last_step + (self.checkpoint_interval or 0)
            if is_early or step == self._last_step:
                return None
        count = self.checkpoint.count_save(session)
        prefix = f"{self._prefix}-{count if checkpoint_number is None else int(value_of(checkpoint_number, session))}"
        return self.checkpoint.write_and_publish(prefix, session, options, self._publisher(prefix, step))

    def _publisher(self, prefix: str, step: int | None) -> Callable[[], None]:
        """Paths are made absolute here, since the working directory may be another when the result is called."""
        times = {path: when for path, when in self._times.items() if not naming.is_same_prefix(path, prefix)}
        times[prefix] = time.time()
        last_preserved, expired = self._last_preserved, []
        for path in list(times)[: -self._max_to_keep] if self._max_to_keep else ():
            when = times.pop(path)
            if self._hours and when - self._hours * 3600 >= last_preserved:
                last_preserved = when
            else:
                expired.append(os.path.abspath(path))
        directory, paths = os.path.abspath(self.directory), [os.path.abspath(path) for path in times]
        state = generate_checkpoint_state_proto(directory, paths[-1], paths, list(times.values()), last_preserved)

        def publish() -> None:
            write_checkpoint_state(directory, state, save_relative_paths=True)
            self._latest, self._times, self._last_preserved, self._last_step = prefix, times, last_preserved, step
            for path in expired:
                remove_expired(path)

        return publish

    def restore_or_initialize(self) -> str | None:
        """Restores the latest checkpoint and returns its prefix, or else calls `init_fn` and returns None."""
        self.sync()
        if self._latest is None:
            if self._init_fn is not None:
                self._init_fn()
            return None
        self.checkpoint.restore(self._latest).run_restore_ops()
        if self.checkpoint_interval is not None:
            self._last_step = int(value_of(self._step_counter, session_or_default(None)))
        return self._latest
