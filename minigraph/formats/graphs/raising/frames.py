"""Finds the loops among a file's nodes: an `Enter` leads into a frame, and an `Exit` out of it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from minigraph.formats.graphs.nodes import MAX_NESTING, Node, in_order

FRAME_TYPES = ("Enter", "Exit", "NextIteration", "LoopCond")
_REF_FORMS = ("RefEnter", "RefExit", "RefMerge", "RefNextIteration", "RefSwitch", "RefIdentity")


def kind_of(node: Node) -> str:
    return node.type.removeprefix("Ref") if node.type in _REF_FORMS else node.type


@dataclass(eq=False)
class Frame:
    """A loop, or all that is outside any. Its `items` are its own nodes and the loops directly within it."""

    name: str = ""
    parent: Frame | None = None
    depth: int = 0
    items: dict[Node | Frame, None] = field(default_factory=dict)

    def nodes(self, kind: str) -> list[Node]:
        return [item for item in self.items if isinstance(item, Node) and kind_of(item) == kind]


class Frames:
    """The frames of a graph or a function. An input that is not among `nodes` comes from outside."""

    def __init__(self, nodes: Mapping[str, Node]) -> None:
        self.nodes, self.root = nodes, Frame()
        self._frames: dict[Node, Frame] = {}
        children: dict[tuple[Frame, str], Frame] = {}
        for node in in_order(nodes.values(), self._earlier):
            frame, *others = {self._frame_of_outputs(each) for each in self._earlier(node)} or {self.root}
            if others or (frame is self.root and kind_of(node) in ("Exit", "NextIteration", "LoopCond")):
                raise ValueError(f"Node '{node.name}' has inputs from different frames, or lacks a frame.")
            if kind_of(node) == "Enter":
                name = str(node.attrs.get("frame_name"))
                frame = children.setdefault((frame, name), Frame(name, frame, frame.depth + 1))
                if frame.depth > MAX_NESTING:
                    raise ValueError(f"Loops may nest at most {MAX_NESTING} deep.")
            self._frames[node] = frame
        for node in nodes.values():
            item: Node | Frame = node
            holder: Frame | None = self._frames[node]
            while holder is not None and item not in holder.items:
                holder.items[item] = None
                item, holder = holder, holder.parent

    def _earlier(self, node: Node) -> list[Node]:
        """The nodes that it needs from the same iteration."""
        found = [self.nodes[source.op] for source in node.sources() if source.op in self.nodes]
        return [each for each in found if kind_of(each) != "NextIteration"] if kind_of(node) == "Merge" else found

    def _frame_of_outputs(self, node: Node) -> Frame:
        frame = self._frames[node]
        return frame.parent or frame if kind_of(node) == "Exit" else frame

    def needs(self, item: Node | Frame) -> Iterator[Node | Frame]:
        """The items of its own frame that an item needs."""
        if isinstance(item, Node) and kind_of(item) == "Enter":
            return
        for node in item.nodes("Enter") if isinstance(item, Frame) else [item]:
            for each in self._earlier(node):
                yield self._frames[each] if kind_of(each) == "Exit" else each

    def next_iteration(self, node: Node) -> Node | None:
        """What feeds a `Merge` in later iterations, if it is that of a loop variable."""
        found = (self.nodes.get(source.op) for source in node.inputs if kind_of(node) == "Merge")
        return next((each for each in found if each is not None and kind_of(each) == "NextIteration"), None)
