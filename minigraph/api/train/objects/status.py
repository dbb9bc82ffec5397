"""What `Checkpoint.restore` returns: the means to run a restore in a session, and to check how much it found."""

from __future__ import annotations

import functools
import itertools
import logging
import weakref
from collections.abc import Iterable
from typing import Any, Self

from minigraph.api.train.objects.matching import GraphMatching, Matching, NameMatching
from minigraph.api.train.objects.transfer import Transfer, session_or_default, working_in
from minigraph.api.train.objects.walking import VARIABLE_TYPES, ObjectGraph, Value
from minigraph.api.train.saveables import variable_name
from minigraph.formats.checkpoint import Reader, object_graph, restoring
from minigraph.framework import init_scope, modes
from minigraph.ops import state

_COUNTER_KEY = object_graph.attribute_key("save_counter", object_graph.VARIABLE_VALUE)
_restore_numbers = itertools.count(1)


class RestoreStatus:
    """The state of one restore, which goes on as the program makes more of the checkpoint's objects.

    Without a `reader` there is no checkpoint: every assertion fails, and `initialize_or_restore` initializes.
    """

    def __init__(self, root: Any, reader: Reader | None, transfer: Transfer) -> None:
        self._root, self._transfer, self._is_eager = root, transfer, modes.executing_eagerly()
        self._matching: Matching | None = None
        self._report: Any = None
        if reader is None:
            return
        kind = GraphMatching if object_graph.KEY in reader else NameMatching
        apply = functools.partial(_apply_eagerly, transfer, reader, next(_restore_numbers))
        self._matching = matching = kind(root, reader, apply if self._is_eager else None)
        try:
            matching.update()
        except BaseException:
            matching.is_abandoned = True
            raise
        if matching.values and not self._is_eager:
            # The graph may be finalized before the ops are run.
            transfer.restore_step(list(matching.values.values()))
        if kind is GraphMatching:
            self._report = weakref.finalize(matching, _report_unused, reader.prefix, matching.unused)

    def _current(self) -> Matching:
        if self._matching is None:
            raise AssertionError("No checkpoint specified (save_path=None); nothing is being restored.")
        self._matching.update()
        return self._matching

    def _unmatched(self) -> list[Value]:
        # A restore makes the counter, and only `save` stores it.
        return [each for each in self._current().unmatched() if each.key != _COUNTER_KEY]

    def assert_consumed(self) -> Self:
        """Raises `AssertionError` unless every value of the checkpoint has an object, and every object a value."""
        matching = self.assert_existing_objects_matched()._current()
        if matching.unused and isinstance(matching, GraphMatching):
            raise AssertionError(f"Unresolved object in checkpoint {matching.reader.prefix}:{_lines(matching.unused)}")
        return self

    def assert_existing_objects_matched(self) -> Self:
        """Raises `AssertionError` unless the checkpoint has a value for every variable that exists so far."""
        if problems := [f"{each.key}: {each.owner!r}" for each in self._unmatched()] + self._current().conflicts:
            raise AssertionError(f"Some Python objects were not bound to checkpointed values:{_lines(problems)}")
        return self

    def assert_nontrivial_match(self) -> Self:
        """Raises `AssertionError` if nothing but the root and its counter of saves has been found."""
        matching = self._current()
        if all(each.key == _COUNTER_KEY for each in matching.values.values()) and not matching.has_found_children:
            raise AssertionError(
                f"Nothing except the root object matched a checkpointed value. {matching.reader.prefix} has:"
                + _lines(matching.unused)
            )
        return self

    def expect_partial(self) -> Self:
        """Turns off the warning about values of the checkpoint that never find an object."""
        if self._report is not None:
            self._report.detach()
        return self

    def run_restore_ops(self, session: Any = None) -> None:
        """Sets the variables that have been found, all or none. An eager restore has done so already."""
        if self._is_eager:
            self._current()
            return
        session = session_or_default(session)
        with working_in(session):
            matching = self._current()
            if isinstance(matching, NameMatching):
                named = [each.owner for each in self._unmatched() if isinstance(each.owner, VARIABLE_TYPES)]
                restoring.check_fit(matching.reader, [restoring.Wanted(variable_name(v), "", v.dtype) for v in named])
            self._transfer.restore(session, matching.reader, list(matching.values.values()))

    def initialize_or_restore(self, session: Any = None) -> None:
        """Restores what the checkpoint has, and initializes the other variables that the root leads to."""
        if self._is_eager:
            return
        session = session_or_default(session)
        with working_in(session):
            if self._matching is None:
                others = ObjectGraph(self._root).values
            else:
                # This comes first so that a failure changes nothing.
                self.run_restore_ops(session)
                others = self._matching.unmatched()
            owners = [each.owner for each in others]
            parts = [part for each in owners if isinstance(each, state.PartitionedVariable) for part in each]
            session.run([each.initializer for each in owners + parts if hasattr(each, "initializer")])


def _apply_eagerly(transfer: Transfer, reader: Reader, number: int, values: list[Value]) -> None:
    """A restore that has waited for a variable does not undo a later one."""
    values = [each for each in values if getattr(each.owner, "_last_restore", 0) <= number]
    # The variable may have been made while a function is traced or a tape records.
    with init_scope():
        transfer.restore(None, reader, values)
    for each in values:
        each.owner._last_restore = number


def _lines(items: Iterable[str]) -> str:
    return "".join(f"\n  {item}" for item in items)


def _report_unused(prefix: str, unused: Iterable[str]) -> None:
    if listed := _lines(unused):
        message = "These values of %s were never restored. If that is meant, call expect_partial() on the status.%s"
        logging.getLogger("minigraph").warning(message, prefix, listed)
