"""The nodes of a graph file as plain data, and the limits that a file must keep to."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from minigraph.formats.graphs.attributes import read_attribute, write_attribute
from minigraph.passes.graph import Output

MAX_OUTPUTS = 2**16
MAX_NESTING = 32
"""Of loops and function calls."""
MAX_BRANCH_NESTING = 128
MAX_INLINED_NODES = 2**20

CONTROL = -1
"""The position that stands for a node's having run."""

ABSENT_MARK = "_absent"
"""The attribute of a filler: what a branch hands out where only the other branch has a value."""
UNEXPORTED_MARK = "_unexported"
"""The attribute of a placeholder that stands for an op which TensorFlow has no form of. It holds that op's type."""

Item = TypeVar("Item", bound=Hashable)


def parse_input(text: str) -> Output:
    """Reads `node`, `node:1` or `^node`."""
    if text.startswith("^"):
        return Output(text[1:], CONTROL)
    name, colon, position = text.partition(":")
    if colon and not (position.isdecimal() and len(position) < 9 and int(position) < MAX_OUTPUTS):
        raise ValueError(f"Cannot convert {text!r} to a tensor name.")
    return Output(name, int(position or 0))


def input_text(source: Output) -> str:
    return f"^{source.op}" if source.position == CONTROL else str(source) if source.position else source.op


@dataclass(eq=False)
class Node:
    """A `NodeDef`. An attribute whose name starts with an underscore is an annotation, which any op may have."""

    name: str
    type: str
    inputs: list[Output] = field(default_factory=list)
    control: list[str] = field(default_factory=list)
    attrs: dict[str, Any] = field(default_factory=dict)
    device: str = ""

    @staticmethod
    def read(proto: Any, parse: Callable[[str], Output] = parse_input) -> Node:
        try:
            sources = [parse(text) for text in proto.input]
            attrs = {name: read_attribute(proto.attr[name]) for name in sorted(proto.attr)}
        except ValueError as error:
            raise ValueError(f"Node '{proto.name}': {error}") from None
        inputs = [source for source in sources if source.position != CONTROL]
        control = [source.op for source in sources if source.position == CONTROL]
        return Node(proto.name, proto.op, inputs, control, attrs, proto.device)

    def write(self, proto: Any) -> None:
        proto.name, proto.op, proto.device = self.name, self.type, self.device
        proto.input.extend([*map(input_text, self.inputs), *(f"^{name}" for name in sorted(set(self.control)))])
        for name, value in self.attrs.items():
            write_attribute(proto.attr[name], value)

    def sources(self) -> list[Output]:
        return [*self.inputs, *(Output(name, CONTROL) for name in self.control)]


def by_name(nodes: Iterable[Node]) -> dict[str, Node]:
    found: dict[str, Node] = {}
    for node in nodes:
        if found.setdefault(node.name, node) is not node:
            raise ValueError(f"Node '{node.name}' is not unique")
    return found


def in_order(items: Iterable[Item], needs: Callable[[Item], Iterable[Item]]) -> list[Item]:
    """The items and all that they need, each after its needs, and otherwise in the order given."""
    is_done: dict[Item, bool] = {}
    ordered = []
    for first in items:
        path = [] if first in is_done else [(first, iter(needs(first)))]
        is_done.setdefault(first, False)
        while path:
            item, remaining = path[-1]
            need = next((each for each in remaining if not is_done.get(each)), None)
            if need is None:
                is_done[path.pop()[0]] = True
                ordered.append(item)
            elif need in is_done:
                raise ValueError(f"The graph has a cycle through '{getattr(need, 'name', need)}'.")
            else:
                is_done[need] = False
                path.append((need, iter(needs(need))))
    return ordered
