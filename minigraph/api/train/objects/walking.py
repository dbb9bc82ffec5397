"""Finds the state that an object leads to, and describes it as a checkpoint's object graph does."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from minigraph.api.train.objects.watching import unwatched
from minigraph.api.train.optimizer import Optimizer
from minigraph.api.train.saveables import own_saveables, variable_name
from minigraph.formats import protos
from minigraph.formats.checkpoint import object_graph
from minigraph.ops import state
from minigraph.ops.state.tracking import Trackable

VARIABLE_TYPES = state.Variable | state.PartitionedVariable


class Value(NamedTuple):
    """What one object stores under one key."""

    key: str
    owner: Any
    attribute: str


def is_trackable(item: Any) -> bool:
    """Whether `item` is an object of the graph. A tuple is one only if it holds some other."""
    if isinstance(item, tuple):
        return any(map(is_trackable, item))
    return isinstance(item, Trackable | VARIABLE_TYPES | list | dict) or bool(own_saveables(item))


def attributes_of(item: Any) -> list[str]:
    """The names of the values that an object stores itself."""
    return list(own_saveables(item) or [object_graph.VARIABLE_VALUE] * isinstance(item, VARIABLE_TYPES))


def children_of(item: Any) -> dict[str, Any]:
    """The objects that `item` holds, by name."""
    named: Mapping[Any, Any] = {}
    if isinstance(item, Trackable):
        named = item._tracked_children()
    elif isinstance(item, dict):
        named = item
    elif isinstance(item, list | tuple):
        named = dict(zip(getattr(item, "_fields", ()), item)) | {str(index): each for index, each in enumerate(item)}
    children = {name: unwatched(child) for name, child in named.items() if is_trackable(child)}
    for name in [name for name in children if not isinstance(name, str)]:
        if _holds_state(children.pop(name), set()):
            raise ValueError(f"A checkpoint names what a dictionary holds by its keys, so {name!r} must be a string.")
    return children


def _holds_state(item: Any, seen: set[int]) -> bool:
    if not isinstance(item, list | tuple | dict):
        return is_trackable(item)
    if id(item) in seen:
        return False
    seen.add(id(item))
    return any(_holds_state(each, seen) for each in (item.values() if isinstance(item, dict) else item))


class ObjectGraph:
    """The objects that `root` leads to, each under its shortest path, and then the slots of their optimizers."""

    def __init__(self, root: Any, with_slots: bool = True) -> None:
        self.objects, self.paths = [root], [""]
        self._numbers = {id(root): 0}
        self._nodes: list[dict[str, list[Any]]] = []
        # The list grows during the loop, which makes the search breadth-first.
        for item, path in zip(self.objects, self.paths):
            children = [
                {
                    "local_name": name,
                    "node_id": self._number(child, f"{path}/" * bool(path) + object_graph.escape(name)),
                }
                for name, child in children_of(item).items()
            ]
            self._nodes.append({"children": children})
        count = len(self.objects)
        for number, item in enumerate(self.objects[:count]):
            if with_slots and isinstance(item, Optimizer):
                self._nodes[number]["slot_variables"] = list(self._slots(item, self.paths[number], count))
        self._nodes += [{} for _ in self.objects[count:]]
        self.values = [
            Value(object_graph.attribute_key(path, attribute), item, attribute)
            for item, path in zip(self.objects, self.paths)
            for attribute in attributes_of(item)
        ]

    def _number(self, item: Any, path: str) -> int:
        if id(item) not in self._numbers:
            self._numbers[id(item)] = len(self.objects)
            self.objects.append(item)
            self.paths.append(path)
        return self._numbers[id(item)]

    def _slots(self, optimizer: Optimizer, path: str, count: int) -> Iterator[dict[str, Any]]:
        for name in optimizer.get_slot_names():
            for number, item in enumerate(self.objects[:count]):
                if isinstance(item, state.Variable) and (slot := optimizer.get_slot(item, name)) is not None:
                    slot_number = self._number(slot, object_graph.slot_path(self.paths[number], path, name))
                    yield {"slot_name": name, "original_variable_node_id": number, "slot_variable_node_id": slot_number}

    def serialized(self) -> bytes:
        """The `TrackableObjectGraph`."""
        graph = protos.TrackableObjectGraph(nodes=self._nodes)
        for key, owner, attribute in self.values:
            name = variable_name(owner) if isinstance(owner, VARIABLE_TYPES) else ""
            graph.nodes[self._numbers[id(owner)]].attributes.add(name=attribute, full_name=name, checkpoint_key=key)
        return bytes(graph.SerializeToString())
