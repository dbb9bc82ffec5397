"""Pairs the objects of a program with the values of a checkpoint, as the objects appear."""

from __future__ import annotations

import collections
import functools
from collections.abc import Callable, Iterable
from typing import Any

from minigraph.api.train.objects.walking import VARIABLE_TYPES, ObjectGraph, Value, attributes_of, children_of
from minigraph.api.train.objects.watching import container_watchers
from minigraph.api.train.optimizer import Optimizer
from minigraph.api.train.saveables import variable_name
from minigraph.formats.checkpoint import Reader, object_graph
from minigraph.framework import init_scope, name_scope, replicas
from minigraph.ops import arrays, state
from minigraph.ops.state.tracking import Trackable


class Matching:
    """With `apply`, each new match is passed to it at once, and objects that lack children are watched for them."""

    def __init__(self, root: Any, reader: Reader, apply: Callable[[list[Value]], None] | None) -> None:
        self.root, self.reader, self._apply = root, reader, apply
        self.values: dict[tuple[int, str], Value] = {}
        """The matches so far, by the id of their object and their attribute."""
        self.unused: dict[str, None] = {}
        """The keys that have found no object."""
        self.conflicts: list[str] = []
        self.has_found_children = False
        self._fresh: list[Value] = []
        self._new_slots: list[tuple[Optimizer, state.Variable, str, Any]] = []
        self._is_busy = self.is_abandoned = False

    def update(self, *changed: int) -> None:
        """Looks for new matches: under the objects that have these numbers, or else everywhere."""
        if self._is_busy or self.is_abandoned:
            return
        self._is_busy = True
        try:
            self._search(changed)
            if self._apply is not None:
                self._apply(self._fresh)
            # An optimizer gets a slot only once that has its value.
            for optimizer, variable, name, slot in self._new_slots:
                optimizer._slot_made_by(variable, name, lambda: slot)  # noqa: B023
        except BaseException:
            for each in self._fresh:
                del self.values[id(each.owner), each.attribute]
            raise
        finally:
            self._fresh, self._new_slots, self._is_busy = [], [], False

    def _search(self, changed: Iterable[int]) -> None:
        raise NotImplementedError

    def _match(self, key: str, owner: Any, attribute: str) -> None:
        if (id(owner), attribute) not in self.values:
            self.values[id(owner), attribute] = value = Value(key, owner, attribute)
            self._fresh.append(value)
            self.unused.pop(key, None)

    def unmatched(self) -> list[Value]:
        """The program's values for which the checkpoint has nothing."""
        return [each for each in ObjectGraph(self.root).values if (id(each.owner), each.attribute) not in self.values]


class NameMatching(Matching):
    """For a checkpoint that a `Saver` wrote, whose keys are the names of variables."""

    def __init__(self, root: Any, reader: Reader, apply: Callable[[list[Value]], None] | None) -> None:
        super().__init__(root, reader, apply)
        self.unused = dict.fromkeys(reader.names())

    def _search(self, changed: Iterable[int]) -> None:
        for item in ObjectGraph(self.root).objects:
            if isinstance(item, VARIABLE_TYPES):
                if variable_name(item) in self.reader:
                    self._match(variable_name(item), item, object_graph.VARIABLE_VALUE)
            elif self._apply is not None and isinstance(item, Trackable) and self.update not in item._watchers():
                item._watchers().append(self.update)


class GraphMatching(Matching):
    """Walks the program's objects and the checkpoint's side by side, so that any path to a variable finds it."""

    def __init__(self, root: Any, reader: Reader, apply: Callable[[list[Value]], None] | None) -> None:
        super().__init__(root, reader, apply)
        self._nodes = object_graph.read_nodes(reader)
        stored = (each for node in self._nodes for each in node.attributes)
        self.unused = dict.fromkeys(each.checkpoint_key for each in stored if not each.optional_restore)
        self._objects: dict[int, Any] = {}
        self._missing: dict[int, dict[str, int]] = {}
        """For each object that has been found, the numbers of the children that have not."""
        self._slots: list[tuple[Optimizer, Any]] = []
        self._bind(0, root, None, "")

    def _search(self, changed: Iterable[int]) -> None:
        pending = collections.deque(changed or self._missing)
        while pending:
            number = pending.popleft()
            parent, missing = self._objects[number], self._missing[number]
            children = children_of(parent) if missing else {}
            for name in [name for name in missing if name in children]:
                if self._bind(child := missing.pop(name), children[name], parent, name):
                    pending.append(child)
                    self.has_found_children |= name != "save_counter"
        self._slots = [each for each in self._slots if not self._bind_slot(*each)]

    def _bind(self, number: int, item: Any, parent: Any, name: str) -> bool:
        """Returns whether the checkpoint's object is found for the first time."""
        node = self._nodes[number]
        if number in self._objects:
            if self._objects[number] is not item and node.attributes:
                key = node.attributes[0].checkpoint_key
                self.conflicts.append(f"{key} was one object, but the program has another for it as {name!r}")
            return False
        self._objects[number] = item
        self._missing[number] = {child.local_name: child.node_id for child in node.children}
        for stored in node.attributes:
            if stored.name in attributes_of(item):
                self._match(stored.checkpoint_key, item, stored.name)
        if isinstance(item, Optimizer):
            self._slots += [(item, slot) for slot in node.slot_variables]
        if self._apply is not None and (node.slot_variables or self._missing[number].keys() - children_of(item).keys()):
            if isinstance(item, Trackable):
                item._watchers().append(functools.partial(self.update, number))
            elif isinstance(item, list | dict):
                container_watchers(parent, name).append(functools.partial(self.update, number))
        return True

    def _bind_slot(self, optimizer: Optimizer, stored: Any) -> bool:
        variable = self._objects.get(stored.original_variable_node_id)
        if not isinstance(variable, state.Variable):
            return False
        slot, node = optimizer.get_slot(variable, stored.slot_name), self._nodes[stored.slot_variable_node_id]
        if slot is None and self._apply is not None and node.attributes:
            # Made now, so that a save before the optimizer's first step does not lose it.
            key = node.attributes[0].checkpoint_key
            if key in self.reader and variable.shape.is_compatible_with(self.reader.shape(key)):
                slot = self._make_slot(optimizer, variable, stored.slot_name, key)
        if slot is not None:
            self._bind(stored.slot_variable_node_id, slot, optimizer, stored.slot_name)
        return slot is not None

    def _make_slot(self, optimizer: Optimizer, variable: state.Variable, name: str, key: str) -> Any:
        """This may run in the middle of a layer or a template, so it keeps out of the current variable scope."""
        count = sum(each[0] is optimizer and each[1] is variable for each in self._new_slots)
        with init_scope(), name_scope(variable_name(variable) + "/"), replicas.copied_like(variable):
            zeros = arrays.zeros(self.reader.shape(key), self.reader.dtype(key))
            slot = state.Variable(zeros, False, name=optimizer.get_name() + f"_{count}" * bool(count))
        self._new_slots.append((optimizer, variable, name, slot))
        return slot
