"""Builds the nodes of a graph, or of one call of a function, in order."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from minigraph.formats.graphs.nodes import ABSENT_MARK, CONTROL, Node, input_text
from minigraph.formats.graphs.raising import composites, operations
from minigraph.formats.graphs.raising.frames import Frame, Frames, kind_of
from minigraph.formats.graphs.raising.places import Places, Source, joint
from minigraph.framework import Operation, Tensor, dtypes
from minigraph.framework.regions import Region
from minigraph.passes.graph import Output

Rule = Callable[["Builder", Node, list[Source], Source], bool]
"""Builds a node, given its inputs and what its control inputs come to. False leaves it to be an ordinary op."""


@dataclass
class Import:
    """What all the builders of one import share."""

    places: Places
    rules: Mapping[str, Rule]
    build_loop: Callable[[Builder, Frame], None]
    functions: Mapping[str, Any]
    op_defs: Mapping[str, Any]
    array_writes: defaultdict[Tensor, list[Operation]] = field(default_factory=lambda: defaultdict(list))
    """By the handle of a tensor array, the ops that write to it."""


class _NodeError(ValueError):
    """An error that names its node already."""


class Builder:
    """`names` has the full names that are reserved for nodes. Others get a new name under `prefix`."""

    def __init__(self, shared: Import, nodes: Mapping[str, Node], prefix: str, start: Source) -> None:
        self.shared, self.places, self.graph = shared, shared.places, shared.places.graph
        self.frames, self.prefix = Frames(nodes), prefix
        self.start = start
        """What a node without inputs waits for."""
        self.region: Region | None = self.places.root
        self.names: dict[str, str] = {}
        self.sources: dict[Output, Source] = {}
        self.replacements: dict[Output, Source] = {}
        self.ops: dict[str, Operation] = {}

    @functools.cached_property
    def uses(self) -> dict[str, dict[int, Any]]:
        """The outputs of each node that others use, with the dtype that one of those expects."""
        found: dict[str, dict[int, Any]] = {name: {} for name in self.frames.nodes}
        for node in self.frames.nodes.values():
            for source, dtype in zip(node.inputs, operations.expected_dtypes(node)):
                used = found.setdefault(source.op, {})
                used[source.position] = used.get(source.position) or dtype
        return found

    def source(self, output: Output) -> Source:
        found = self.replacements.get(output) or self.sources.get(output)
        if found is None:
            raise ValueError(f"Unknown input node '{input_text(output)}'")
        return found

    def waiting(self, node: Node) -> Source:
        """What the node's control inputs come to."""
        controls = [self.source(Output(name, CONTROL)) for name in node.control]
        return joint(controls if node.inputs else [*controls, self.start])

    def define(self, node: Node, outputs: Sequence[Source], done: Source) -> bool:
        self.sources.update({Output(node.name, position): each for position, each in enumerate(outputs)})
        self.sources[Output(node.name, CONTROL)] = done._replace(value=None)
        return True

    def alias(self, node: Node, source: Source) -> bool:
        """Lets the node stand for `source`, with no op of its own."""
        made = (source.value.op,) if isinstance(source.value, Tensor) else ()
        return self.define(node, [source], source._replace(waits=source.waits + made))

    def full_name(self, node: Node) -> str:
        """Each call gives another name, since a loop may need a node in both its regions."""
        with self.graph.name_scope(None):
            return self.names.pop(node.name, None) or self.graph.unique_name(self.prefix + node.name)

    def build(self, items: Iterable[Node | Frame]) -> None:
        for item in items:
            scope = (self.prefix + item.name).rpartition("/")[0]
            try:
                with self.graph.name_scope(scope and scope + "/"):
                    if isinstance(item, Frame):
                        self.shared.build_loop(self, item)
                    else:
                        self._build_node(item)
            except _NodeError:
                raise
            # Shape rules expect the attributes that the API makes, and can fail in any way on those of a damaged file.
            except Exception as error:
                what = f"Node '{item.name}' ({item.type})" if isinstance(item, Node) else f"The loop '{item.name}'"
                cause = error if isinstance(error, ValueError | TypeError) else f"It is malformed: {error!r}"
                raise _NodeError(f"{what}: {cause}") from error

    def _build_node(self, node: Node) -> None:
        inputs, after = [*map(self.source, node.inputs)], self.waiting(node)
        rule = self.shared.rules.get(kind_of(node))
        if ABSENT_MARK in node.attrs:
            self.define(node, [joint([*inputs, after])] * 2, after)
        elif rule is None or not rule(self, node, inputs, after):
            self.add_op(node, inputs, after)

    def add_op(
        self,
        node: Node,
        inputs: Sequence[Source],
        after: Source,
        recipe: Callable[[list[Tensor]], operations.Recipe] | None = None,
    ) -> Operation:
        """Makes the node's own op, which is that of its type unless there is a `recipe`."""
        whole = joint([*inputs, after])
        region = self.places.region_for(self.region, whole.guard, [*inputs, after])
        tensors = [self.places.bring(x.value, region) for x in inputs if isinstance(x.value, Tensor)]
        made = recipe(tensors) if recipe else self._declared(node, tensors)
        controls = self.places.controls(whole.waits, region)
        with self.graph.inside(region), self.graph.device(node.device):
            name = self.full_name(node) + "/"
            if (
                isinstance(made, str)
                and len(tensors) == len(node.inputs)
                and (function := composites.find(node, tensors))
            ):
                with self.graph.name_scope(name), self.graph.control_dependencies(controls):
                    made = composites.build(function, node, tensors)
            if isinstance(made, str):
                made = operations.opaque(node, made, self.shared.op_defs.get(node.type), self.uses[node.name])
            op = self.graph.add_op(made.type, made.inputs or tensors, made.dtypes, made.attrs, name, made.infer_shapes)
        op.control_inputs = controls
        if isinstance(node.attrs.get("_gradient_op_type"), str):
            op.gradient_type = node.attrs["_gradient_op_type"]
        operations.refine(op.outputs, operations.stated_shapes(node))
        self.ops[node.name] = op
        self.define(node, [Source(x, whole.guard) for x in op.outputs], Source(None, whole.guard, (op,)))
        return op

    def _declared(self, node: Node, tensors: list[Tensor]) -> operations.Recipe | str:
        if len(tensors) != len(node.inputs):
            return f"{node.type}(in this form)"
        return operations.declared(node, tensors, self.shared.op_defs.get(node.type))

    def add_identity(self, node: Node, source: Source, after: Source) -> Operation:
        """Gives a value the node's name."""

        def recipe(tensors: list[Tensor]) -> operations.Recipe:
            dtype = tensors[0].dtype.base_dtype
            return operations.Recipe("Identity", [dtype], {"T": dtype}, lambda op: [op.inputs[0].shape])

        return self.add_op(node, [source], after, recipe)


def is_stand_in(source: Source) -> bool:
    """Whether it passes through identities, branches and calls as it is: only the importer needs to follow it."""
    return not isinstance(source.value, Tensor) or source.value.dtype is dtypes.resource
