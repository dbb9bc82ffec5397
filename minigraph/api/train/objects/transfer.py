"""Moves the values of objects to and from a checkpoint: through a session, or at once when ops run eagerly."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator, Sequence
from typing import Any

from minigraph.api.train import saver_graph
from minigraph.api.train.objects.walking import Value
from minigraph.api.train.restore_step import RestoreStep, restore_eagerly
from minigraph.api.train.saveables import SaveableObject, SaveSpec, saveables_for_attribute
from minigraph.formats.checkpoint import Reader, object_graph
from minigraph.framework import constant, device, get_default_graph, get_default_session, init_scope, modes, name_scope


def session_or_default(session: Any) -> Any:
    """The session to use, which is None when ops run eagerly."""
    if session is not None and not hasattr(session, "run"):
        raise TypeError(f"`session` must be a Session, not {session!r}. Pass options as `options=`.")
    if session is None and not modes.executing_eagerly() and (session := get_default_session()) is None:
        raise ValueError("The variables' values are in a session. Pass `session=`, or use `with session.as_default()`.")
    return session


@contextlib.contextmanager
def working_in(session: Any) -> Iterator[None]:
    """A context for making the ops that `session` is to run."""
    with contextlib.nullcontext() if session is None else session.graph.as_default(), init_scope():
        yield


def value_of(tensor: Any, session: Any) -> Any:
    """The value of a variable, a tensor or a number."""
    if hasattr(tensor, "graph") and session is not None:
        return session.run(tensor)
    return tensor.numpy() if hasattr(tensor, "numpy") else tensor


def _saveables(values: Sequence[Value]) -> list[SaveableObject]:
    return [each for value in values for each in saveables_for_attribute(*value)]


class Transfer:
    """Keeps the ops that it makes, so that saving or restoring the same objects again leaves the graph as it is."""

    def __init__(self) -> None:
        self._saves: dict[Any, Any] = {}
        self._restores: dict[Any, tuple[Sequence[Value], RestoreStep]] = {}

    @staticmethod
    def _identity(values: Sequence[Value]) -> Any:
        # Each entry holds its values, so that no other object can get one of these ids.
        return get_default_graph(), *((key, id(owner), attribute) for key, owner, attribute in values)

    def save(self, session: Any, prefix: str, values: Sequence[Value], description: bytes) -> None:
        """Writes the values, and the serialized object graph `description`."""
        if session is None:
            saver_graph.add_save(constant(os.fsencode(prefix)), _with_description(values, constant(description)))
            return
        identity = self._identity(values)
        if identity not in self._saves:
            with name_scope("save"), device("/cpu:0"):
                filename, described = saver_graph.filename_tensor("model"), constant("", name="object_graph")
                saved = saver_graph.add_save(filename, _with_description(values, described))
            self._saves[identity] = values, filename, described, saved
        _, filename, described, saved = self._saves[identity]
        session.run(saved, {filename: os.fsencode(prefix), described: description})

    def restore_step(self, values: Sequence[Value]) -> RestoreStep:
        """The ops that set these values."""
        identity = self._identity(values)
        if identity not in self._restores:
            with init_scope(), name_scope("save"):
                filename = saver_graph.filename_tensor("model")
                step = RestoreStep(filename, [saver_graph.add_restore(filename, _saveables(values))])
            self._restores[identity] = values, step
        return self._restores[identity][1]

    def restore(self, session: Any, reader: Reader, values: Sequence[Value]) -> None:
        """Sets all the values or none."""
        if values and session is None:
            restore_eagerly(reader, _saveables(values))
        elif values:
            self.restore_step(values).run(session, reader)


def _with_description(values: Sequence[Value], description: Any) -> list[SaveableObject]:
    key = object_graph.KEY
    return [*_saveables(values), SaveableObject(None, [SaveSpec(description, "", key)], key)]
