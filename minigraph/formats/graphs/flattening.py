"""Spells regions as `Switch` and `Merge`, the only control flow in which TensorFlow takes ref variables."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from minigraph.formats.graphs.nodes import ABSENT_MARK, Node
from minigraph.framework import DType, TensorShape, as_dtype, dtypes
from minigraph.ops.control.lowered import PARAMETER
from minigraph.ops.distributed import tilings
from minigraph.passes.graph import GraphOp, GraphRegion, Output

Expansion = Callable[["Flattener", GraphOp], None]


def plain_node(op: GraphOp) -> Node:
    # A Python object stays behind, and so does what an import added to the type of an op that cannot run.
    attrs = {name: x for name, x in op.attrs.items() if not (name.startswith("_") or x is None or callable(x))}
    attrs |= tilings.annotation_in(op.attrs)
    if op.colocated_with:
        attrs["_class"] = [f"loc:@{name}" for name in op.colocated_with]
    return Node(op.name, op.type.partition("(")[0], list(op.inputs), list(op.control), attrs, op.device)


class Flattener:
    """Makes the nodes of a graph. `mirrors` gives, for the body of a backward loop, that of the forward one."""

    def __init__(
        self, ops: Mapping[str, GraphOp], mirrors: Mapping[str, str], expansions: Mapping[str, Expansion]
    ) -> None:
        self.ops, self._mirrors, self._expansions = ops, mirrors, expansions
        self.owners = {region.name: op for op in ops.values() for region in op.regions}
        results = (x for op in ops.values() for region in op.regions for x in region.results.values())
        self.used = {*results, *(source for op in ops.values() for source in op.inputs)}
        self._members: defaultdict[str, list[GraphOp]] = defaultdict(list)
        for op in ops.values():
            self._members[op.region].append(op)
        self._nodes: list[tuple[Node, GraphOp]] = []
        self._names: dict[tuple[str, str], str] = {}
        self._taken = set(ops)
        self._crossings: dict[tuple[str, Output], Output] = {}
        self._pushes: defaultdict[str, list[str]] = defaultdict(list)
        self._invariant: set[str] = set()

    def flattened(self) -> list[tuple[Node, GraphOp]]:
        """Each node, with the op that it is, or is a part of."""
        self._add_region("")
        for node, _ in self._nodes:
            node.control += self._pushes.get(node.name, [])
        return self._nodes

    def part(self, anchor: GraphOp, role: str) -> str:
        """The name of the one node that has this role for `anchor`."""
        if (anchor.name, role) not in self._names:
            self._names[anchor.name, role] = self.new_name(anchor, role)
        return self._names[anchor.name, role]

    def new_name(self, anchor: GraphOp, role: str) -> str:
        wanted = f"{anchor.name}/{role}"
        numbered = (f"{wanted}_{number}" for number in itertools.count(len(self._nodes)))
        name = next(each for each in itertools.chain([wanted], numbered) if each not in self._taken)
        self._taken.add(name)
        return name

    def add(
        self,
        anchor: GraphOp,
        op_type: str,
        inputs: Sequence[Output],
        region: str | None,
        name: str | None = None,
        control: Iterable[str] = (),
        **attrs: Any,
    ) -> Output:
        """Adds a node that runs when `region` does. With None for that, its inputs alone decide."""
        node = Node(name or self.new_name(anchor, op_type), op_type, list(inputs), list(control), attrs, anchor.device)
        return self._place(node, anchor, region)

    def _place(self, node: Node, anchor: GraphOp, region: str | None) -> Output:
        if region and all(source.op in self._invariant for source in node.inputs):
            node.control.append(self._pivot(region))
        self._nodes.append((node, anchor))
        return Output(node.name)

    def constant(self, anchor: GraphOp, value: Any, region: str, name: str | None = None, **attrs: Any) -> Output:
        array = np.asarray(value)
        return self.add(anchor, "Const", [], region, name, value=array, dtype=as_dtype(array.dtype), **attrs)

    def dtype(self, source: Output) -> DType:
        return self.ops[source.op].outputs[source.position][0]

    def _side(self, region: str) -> int:
        return [each.name for each in self.owners[region].regions].index(region)

    def _pivot(self, region: str) -> str:
        """The node that runs exactly when the region does."""
        owner = self.owners[region]
        return self.part(
            owner, (("switch_t", "switch_f"), ("pivot", "running"))[owner.type == "While"][self._side(region)]
        )

    def _outward(self, region: str) -> Iterator[str]:
        yield region
        while region:
            yield (region := self.owners[region].region)

    def _captured(self, source: Output, dtype: DType, home: str, region: str) -> Output:
        """`source`, a node's output in `home`, as the region `region` within that sees it."""
        if home == region:
            return source
        owner = self.owners[region]
        if (owner.name, source) not in self._crossings:
            outer, kind = self._captured(source, dtype, home, owner.region), "Ref" * dtype.is_ref
            if owner.type == "If":
                inputs = [outer, Output(self.part(owner, "pred_id"))]
                crossing = self.add(owner, f"{kind}Switch", inputs, owner.region, T=dtype.base_dtype)
            else:
                crossing = self._enter(owner, outer, dtype, is_constant=True)
                self._invariant.add(crossing.op)
            self._crossings[owner.name, source] = crossing
        crossing = self._crossings[owner.name, source]
        return Output(crossing.op, 1 - self._side(region)) if owner.type == "If" else crossing

    def _enter(self, loop: GraphOp, source: Output, dtype: DType, is_constant: bool) -> Output:
        # One iteration at a time keeps reads and writes, and pushes and pops, in the order that they have here.
        frame = {"frame_name": loop.name, "is_constant": is_constant, "parallel_iterations": 1, "T": dtype.base_dtype}
        control = [] if is_constant else self.waits(loop)
        return self.add(
            loop, "Ref" * (dtype.is_ref and is_constant) + "Enter", [source], loop.region, None, control, **frame
        )

    def value(self, source: Output, region: str) -> Output:
        """The node's output that stands for an op's output in `region`."""
        op, dtype = self.ops[source.op], self.dtype(source)
        found, home = Output(self.part(op, f"output_{source.position}")) if op.regions else source, op.region
        while home not in self._outward(region):
            owner = self.owners[home]
            if owner.type == "If":
                found, home = self._merge(owner, {home: found}, dtype, TensorShape(None), None), owner.region
            else:
                backward = next(each for each in self._outward(region) if self._mirrors.get(each) == home)
                found, home = self.saved(op, found, dtype, home, backward), backward
        return self._captured(found, dtype, home, region)

    def inputs(self, op: GraphOp) -> list[Output]:
        return [self.value(source, op.region) for source in op.inputs]

    def waits(self, op: GraphOp) -> list[str]:
        """The op's control inputs. None may cross into a loop, so a constant that waits for it does."""
        found = []
        for name in op.control:
            home = self.ops[name].region
            between = itertools.takewhile(home.__ne__, self._outward(op.region))
            if any(self.owners[region].type == "While" for region in between):
                token = self.constant(op, True, home, control=[name])
                name = self._captured(token, dtypes.bool, home, op.region).op
            found.append(name)
        return found

    def saved(self, anchor: GraphOp, source: Output, dtype: DType, body: str, region: str, **pop: Any) -> Output:
        """Pushes `source` in each iteration of `body`, and pops it in `region`."""
        dtype, size = dtype.base_dtype, self.constant(anchor, np.int32(-1), "")
        stack = self.add(anchor, "StackV2", [size], "", elem_type=dtype, stack_name="")
        pushed = [self._captured(stack, dtypes.resource, "", body), source]
        push = self.add(anchor, "StackPushV2", pushed, body, T=dtype, swap_memory=False)
        # Only a gradient needs the count of iterations, and so the pushes that it waits for.
        self._pushes[self.part(self.owners[body], "NextIteration_0")].append(push.op)
        handle = self._captured(stack, dtypes.resource, "", region)
        return self.add(anchor, "StackPopV2", [handle], region, elem_type=dtype, **pop)

    def _add_region(self, region: str) -> None:
        for op in self._members[region]:
            if op.regions:
                (self._add_if if op.type == "If" else self._add_while)(op)
            elif op.type in self._expansions:
                self._expansions[op.type](self, op)
            elif op.type != PARAMETER:
                node = plain_node(op)
                node.inputs, node.control = self.inputs(op), self.waits(op)
                self._place(node, op, region)

    def _name_results(self, owner: GraphOp, count: int) -> None:
        outputs = [Output(self.part(owner, f"output_{position}")) for position in range(count)]
        types: dict[str, Any] = {"T": [dtype for dtype, _ in owner.outputs[:count]]} if count else {}
        self.add(owner, "IdentityN" if count else "NoOp", outputs, owner.region, owner.name, **types)

    def _filler(self, owner: GraphOp, dtype: DType, shape: TensorShape, region: str) -> Output:
        mark: dict[str, Any] = {ABSENT_MARK: True}
        if dtype is dtypes.resource:
            size = self.constant(owner, np.int32(0), region)
            return self.add(owner, "TensorArrayV3", [size], region, dtype=dtypes.float32, **mark)
        zero = np.array(b"" if dtype is dtypes.string else 0, dtype.numpy_dtype)
        return self.constant(owner, np.broadcast_to(zero, [size or 0 for size in shape.sizes or ()]), region, **mark)

    def _merge(
        self, owner: GraphOp, sides: Mapping[str, Output], dtype: DType, shape: TensorShape, name: str | None
    ) -> Output:
        inputs = [sides.get(x.name) or self._filler(owner, dtype.base_dtype, shape, x.name) for x in owner.regions]
        return self.add(owner, "Merge", inputs[::-1], None, name, T=dtype.base_dtype, N=2)

    def _add_if(self, op: GraphOp) -> None:
        flag = self.add(
            op, "Identity", self.inputs(op), op.region, self.part(op, "pred_id"), self.waits(op), T=dtypes.bool
        )
        switch = self.add(op, "Switch", [flag, flag], None, T=dtypes.bool)
        for position, region in zip((1, 0), op.regions):
            self.add(op, "Identity", [Output(switch.op, position)], None, self._pivot(region.name), T=dtypes.bool)
            self._add_region(region.name)
        for position, (dtype, shape) in enumerate(op.outputs):
            sides = {x.name: self.value(x.results[position], x.name) for x in op.regions if position in x.results}
            self._merge(op, sides, dtype, shape, self.part(op, f"output_{position}"))
        shared = itertools.takewhile(lambda i: all(i in x.results for x in op.regions), range(len(op.outputs)))
        self._name_results(op, len(list(shared)))

    def carry(
        self,
        loop: GraphOp,
        role: str,
        initial: Output,
        described: tuple[DType, TensorShape],
        names: tuple[str | None, str | None, str | None],
    ) -> Callable[[Callable[[Output], Output]], Output]:
        """Starts a loop variable. `names` are those that it has in the condition, in the body and at the end.

        The result takes a function from the variable to its next value, and gives its last value.
        """
        (dtype, shape), body = described, loop.regions[1].name
        following = self.part(loop, f"NextIteration_{role}")
        inputs = [self._enter(loop, initial, dtype, is_constant=False), Output(following)]
        merge = self.add(loop, "Merge", inputs, None, names[0], T=dtype, N=2, _output_shapes=[shape, TensorShape(())])
        switch = self.add(loop, "Switch", [merge, Output(self.part(loop, "LoopCond"))], None, T=dtype)
        variable = self.add(loop, "Identity", [Output(switch.op, 1)], None, names[1], T=dtype)

        def finish(step: Callable[[Output], Output]) -> Output:
            self.add(loop, "NextIteration", [step(variable)], body, following, T=dtype)
            return self.add(loop, "Exit", [switch], None, names[2], T=dtype)

        return finish

    def _add_while(self, op: GraphOp) -> None:
        condition, body = op.regions
        # A variable of its own tells the ops without inputs when to run, so that no step needs another for that.
        pivots = self._pivot(condition.name), self._pivot(body.name), None
        self.carry(op, "pivot", self.constant(op, True, op.region), (dtypes.bool, TensorShape(())), pivots)(lambda x: x)
        finishers = [
            self.carry(
                op, str(i), initial, op.outputs[i], (condition.parameters[i], name, self.part(op, f"output_{i}"))
            )
            for (i, name), initial in zip(body.parameters.items(), self.inputs(op))
        ]
        self._add_region(condition.name)
        again, name = self._result(condition, 0), self.part(op, "LoopCond")
        self.add(op, "LoopCond", [again], condition.name, name, _back_prop=bool(op.attrs["back_prop"]))
        self._add_region(body.name)
        for position, finish in enumerate(finishers):
            result = self._result(body, position)
            finish(lambda _, result=result: result)  # type: ignore[misc]
        for position in range(len(finishers), len(op.outputs)):
            # What the loop saves goes onto stacks, so these only stand for that.
            self.constant(op, np.float32(0), op.region, self.part(op, f"output_{position}"))
        self._name_results(op, len(finishers))

    def _result(self, region: GraphRegion, position: int) -> Output:
        return self.value(region.results[position], region.name)
