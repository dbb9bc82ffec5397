"""`Checkpoint`: the root of the objects to save and restore."""

from __future__ import annotations

import contextlib
import functools
import inspect
import os
from collections.abc import Callable, Sequence
from typing import Any

from minigraph.api.train.objects.status import RestoreStatus
from minigraph.api.train.objects.transfer import Transfer, session_or_default, value_of, working_in
from minigraph.api.train.objects.walking import ObjectGraph, children_of, is_trackable
from minigraph.formats import checkpoint
from minigraph.formats.checkpoint.background import BackgroundWriter
from minigraph.formats.checkpoint.saving import postponed_writes
from minigraph.formats.files import Path, local_path
from minigraph.framework import dtypes, errors, init_scope
from minigraph.ops import state
from minigraph.ops.state.tracking import AutoTrackable


class CheckpointOptions:
    """With `experimental_enable_async_checkpoint` or `enable_async`, a save copies the values and returns.

    Each of `experimental_write_callbacks` is called once the files are written, with their prefix if it takes an
    argument. `experimental_io_device` has no effect.
    """

    def __init__(
        self,
        experimental_io_device: str | None = None,
        experimental_enable_async_checkpoint: bool = False,
        experimental_write_callbacks: Sequence[Callable[..., Any]] | None = None,
        enable_async: bool = False,
        experimental_skip_slot_variables: bool = False,
    ) -> None:
        if not all(map(callable, experimental_write_callbacks or ())):
            raise TypeError(f"experimental_write_callbacks must be functions: {experimental_write_callbacks!r}")
        self.experimental_io_device = experimental_io_device
        self.experimental_enable_async_checkpoint = experimental_enable_async_checkpoint or enable_async
        self.enable_async = self.experimental_enable_async_checkpoint
        self.experimental_write_callbacks = experimental_write_callbacks
        self.experimental_skip_slot_variables = experimental_skip_slot_variables


class Checkpoint(AutoTrackable):
    """Saves and restores its attributes: variables, layers, optimizers, templates, other `Checkpoint`s, and lists,
    tuples and dictionaries of those. The children of `root` count as its own.
    """

    def __init__(self, root: Any = None, **kwargs: Any) -> None:
        self._transfer, self._writer = Transfer(), BackgroundWriter()
        for name, item in sorted((kwargs if root is None else {"root": root, **kwargs}).items()):
            if not is_trackable(item):
                raise ValueError(
                    "`Checkpoint` was expecting a trackable object (a variable, layer, optimizer, template, or a "
                    f"container of those) as `{name}`, got {item!r}."
                )
            setattr(self, name, item)
        self._has_root = root is not None
        if hasattr(root, "_watchers"):
            root._watchers().append(self._announce_child)

    def _tracked_children(self) -> dict[str, Any]:
        own = super()._tracked_children()
        return children_of(own["root"]) | own if own.get("_has_root") else own

    @property
    def save_counter(self) -> Any:
        """A variable that counts the calls of `save`."""
        if "save_counter" not in (children := self._tracked_children()):
            with init_scope():
                counter = state.Variable(0, False, name="save_counter", dtype=dtypes.int64, use_resource=True)
            return self._track_trackable(counter, "save_counter")
        return children["save_counter"]

    def write(self, file_prefix: Path, session: Any = None, options: CheckpointOptions | None = None) -> str:
        """Writes a checkpoint with exactly this prefix, which it returns. No state file lists it."""
        return self.write_and_publish(local_path(file_prefix), session, options, None)

    def save(self, file_prefix: Path, session: Any = None, options: CheckpointOptions | None = None) -> str:
        """Writes the checkpoint `FILE_PREFIX-COUNT`, which it returns, and makes it the latest of its directory."""
        prefix = f"{local_path(file_prefix)}-{self.count_save(session)}"
        directory, name = os.path.split(os.path.abspath(prefix))
        listing = checkpoint.generate_checkpoint_state_proto(directory, name)
        publish = functools.partial(checkpoint.write_checkpoint_state, directory, listing)
        return self.write_and_publish(prefix, session, options, publish)

    def count_save(self, session: Any) -> int:
        """Internal. Adds one to `save_counter`, which need not be initialized, and returns it."""
        self.sync()
        session, count = session_or_default(session), 1
        with working_in(session):
            counter = self.save_counter
        with contextlib.suppress(errors.FailedPreconditionError):
            count += int(value_of(counter, session))
        if session is None:
            counter.assign(count)
        else:
            counter.load(count, session)
        return count

    def write_and_publish(
        self, prefix: str, session: Any, options: CheckpointOptions | None, publish: Callable[[], None] | None
    ) -> str:
        """Internal. Calls `publish` once the files are on the disk, and not at all if they do not get there."""
        self.sync()
        session, options = session_or_default(session), options or CheckpointOptions()
        is_async = options.enable_async or options.experimental_enable_async_checkpoint
        with working_in(session), contextlib.ExitStack() as scopes:
            writes = scopes.enter_context(postponed_writes()) if is_async else []
            graph = ObjectGraph(self, with_slots=not options.experimental_skip_slot_variables)
            self._transfer.save(session, prefix, graph.values, graph.serialized())
        stages = writes if publish is None else [*writes, publish]
        for callback in options.experimental_write_callbacks or ():
            stages.append(functools.partial(callback, prefix) if inspect.signature(callback).parameters else callback)
        if is_async:
            self._writer.start(stages)
        else:
            for stage in stages:
                stage()
        return prefix

    def sync(self) -> None:
        """Waits for an asynchronous save, and raises its failure."""
        self._writer.finish()

    def read(self, save_path: Path | None, options: CheckpointOptions | None = None) -> RestoreStatus:
        """As `restore`, but makes no `save_counter`: the counterpart of `write`."""
        return RestoreStatus(self, self._open(save_path), self._transfer)

    def restore(self, save_path: Path | None, options: CheckpointOptions | None = None) -> RestoreStatus:
        """Matches the objects with a checkpoint's, now and as they appear. `options` has no effect.

        Eagerly, each variable is set as soon as it is matched. In a graph, call `run_restore_ops` or
        `initialize_or_restore` on the result.
        """
        reader = self._open(save_path)
        if reader is not None:
            _ = self.save_counter
        return RestoreStatus(self, reader, self._transfer)

    def _open(self, save_path: Path | None) -> checkpoint.Reader | None:
        self.sync()
        return None if save_path is None else checkpoint.open_again(local_path(save_path))
