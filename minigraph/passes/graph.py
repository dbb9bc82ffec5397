"""The graph as passes see it: an immutable picture of the user's ops, with one step's feeds and fetches."""

from __future__ import annotations

import dataclasses
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from minigraph.framework.dtypes import DType
from minigraph.framework.graph import Graph
from minigraph.framework.operation import Operation
from minigraph.framework.regions import Region
from minigraph.framework.shapes import TensorShape
from minigraph.framework.tensor import Tensor
from minigraph.ir.primitives import Assemble, OwnPart, Shard
from minigraph.ir.sharding import Axes, Sharding

PROVISIONAL = "#"
"""Marks the name of an op that a pass made. No user's op has it, and the `name` pass removes it and what follows."""


class Output(NamedTuple):
    """A tensor, by the name of its op."""

    op: str
    position: int = 0

    @staticmethod
    def of(tensor: Tensor) -> Output:
        return Output(tensor.op.name, tensor.value_index)

    def renamed(self, names: Mapping[str, str]) -> Output:
        return Output(names.get(self.op, self.op), self.position)

    def __str__(self) -> str:
        return f"{self.op}:{self.position}"


class GraphRegion(NamedTuple):
    """A branch, or a loop's condition or body. Its ops are those that give `name` as their `region`.

    The keys are positions of the owner's outputs. The inputs of a loop start its `parameters`, in that order.
    """

    name: str
    parameters: Mapping[int, str]
    results: Mapping[int, Output]

    @staticmethod
    def of(region: Region) -> GraphRegion:
        parameters = {position: tensor.op.name for position, tensor in enumerate(region.parameters)}
        return GraphRegion(region.name, parameters, {i: Output.of(tensor) for i, tensor in region.results.items()})

    def renamed(self, names: Mapping[str, str]) -> GraphRegion:
        return self._replace(results={i: result.renamed(names) for i, result in self.results.items()})

    def __str__(self) -> str:
        results = ", ".join(f"{position}: {result}" for position, result in self.results.items())
        return f"{self.name}({', '.join(self.parameters.values())}) {{{results}}}"


@dataclass(frozen=True, slots=True, eq=False)
class GraphOp:
    """One op. `serial` orders ops by creation, and `origin` names the user's ops that this one stands for.

    An op in a region uses outer tensors directly, so they are not among the `inputs` of the op that owns the region.
    """

    name: str
    type: str
    inputs: tuple[Output, ...] = ()
    control: tuple[str, ...] = ()
    attrs: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    outputs: tuple[tuple[DType, TensorShape], ...] = ()
    device: str = ""
    colocated_with: tuple[str, ...] = ()
    serial: int = 0
    origin: tuple[str, ...] = ()
    region: str = ""
    regions: tuple[GraphRegion, ...] = ()

    @staticmethod
    def of(op: Operation) -> GraphOp:
        return GraphOp(
            op.name,
            op.type,
            tuple(map(Output.of, op.inputs[: op.attrs["N"]] if op.regions else op.inputs)),
            tuple(control.name for control in op.control_inputs),
            op.attrs,
            tuple((tensor.dtype, tensor.shape) for tensor in op.outputs),
            op.device,
            op.colocated_with,
            op.id,
            region=op.region.name if op.region else "",
            regions=tuple(map(GraphRegion.of, op.regions)),
        )

    def replace(self, **changes: Any) -> GraphOp:
        return dataclasses.replace(self, **changes)

    def renamed(self, names: Mapping[str, str]) -> GraphOp:
        """With its own name, and those of the ops it refers to, changed where `names` has them."""
        return self.replace(
            name=names.get(self.name, self.name),
            inputs=tuple(source.renamed(names) for source in self.inputs),
            regions=tuple(region.renamed(names) for region in self.regions),
            control=tuple(names.get(name, name) for name in self.control),
            colocated_with=tuple(names.get(name, name) for name in self.colocated_with),
        )

    def __str__(self) -> str:
        arguments = ", ".join([*map(str, self.inputs), *(f"^{name}" for name in self.control)])
        attrs = ", ".join(f"{name}={attribute_text(value)}" for name, value in sorted(self.attrs.items()))
        results = ", ".join(f"{dtype.name}{attribute_text(shape)}" for dtype, shape in self.outputs)
        return "".join(
            [
                f"{self.name} = {self.type}({arguments})",
                attrs and f" {{{attrs}}}",
                *(f" {region}" for region in self.regions),
                results and f" -> {results}",
                self.region and f" in {self.region}",
                self.device and f" on {self.device}",
                f" beside {', '.join(self.colocated_with)}" if self.colocated_with else "",
                f" from {', '.join(self.origin)}" if self.origin not in ((), (self.name,)) else "",
            ]
        )


def attribute_text(value: Any) -> str:
    if isinstance(value, DType):
        return value.name
    if isinstance(value, TensorShape):
        return "[*]" if value.sizes is None else str(list(value.sizes)).replace("None", "?")
    if isinstance(value, np.ndarray):
        return str(value.tolist()) if value.size <= 8 else f"<{value.size} elements>"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(attribute_text, value))}]"
    return "<function>" if callable(value) else repr(value)


class UserOps(Mapping[str, GraphOp]):
    """A user's graph, pictured one op at a time, so that a step costs only as much as the ops it needs."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph

    def __getitem__(self, name: str) -> GraphOp:
        return GraphOp.of(self._graph.get_operation_by_name(name))

    def __iter__(self) -> Iterator[str]:
        return (op.name for op in self._graph.get_operations())

    def __len__(self) -> int:
        return self._graph.version


class Layout(NamedTuple):
    """How a variable of this shape is split."""

    sharding: Sharding
    shape: tuple[int, ...]


class Placement(NamedTuple):
    """What a step's annotations ask for, in terms of one mesh. An empty sharding is whole at any rank."""

    mesh: Axes = ()
    tensors: Mapping[Output, Shard] = {}
    variables: Mapping[str, Layout] = {}
    rank: int | None = None
    """Which device this process is, if the devices are the ranks of a job."""
    parts_taken: Mapping[tuple[str, int], OwnPart] = {}
    """The inputs, by op and position, of which an op takes only this rank's part."""
    parts_given: Mapping[Output, Assemble] = {}


@dataclass(frozen=True, eq=False)
class StepGraph:
    """What graph passes take and give. `ops` is in order, and need not hold the op of a fed tensor."""

    ops: Mapping[str, GraphOp]
    user_ops: Mapping[str, GraphOp]
    """The user's whole graph, whatever the passes have done."""
    feeds: tuple[Output, ...] = ()
    fetches: tuple[Output, ...] = ()
    targets: tuple[str, ...] = ()
    """Ops that are run for their effects."""
    devices: tuple[str, ...] = ("/job:localhost/replica:0/task:0/device:CPU:0",)
    allow_soft_placement: bool = False
    placement: Placement = dataclasses.field(default_factory=Placement)

    @staticmethod
    def of(graph: Graph, fetches: Iterable[Tensor | Operation], feeds: Iterable[Tensor] = ()) -> StepGraph:
        wanted = list(dict.fromkeys(fetches))
        ops = UserOps(graph)
        tensors = tuple(Output.of(fetch) for fetch in wanted if isinstance(fetch, Tensor))
        targets = tuple(fetch.name for fetch in wanted if isinstance(fetch, Operation))
        return StepGraph(ops, ops, tuple(map(Output.of, feeds)), tensors, targets)

    def replace(self, **changes: Any) -> StepGraph:
        return dataclasses.replace(self, **changes)

    def with_ops(self, ops: Iterable[GraphOp]) -> StepGraph:
        return self.replace(ops={op.name: op for op in ops})

    def describe(self, output: Output) -> tuple[DType, TensorShape]:
        """The dtype and static shape of a tensor."""
        return (self.ops if output.op in self.ops else self.user_ops)[output.op].outputs[output.position]

    def every_op(self) -> Iterator[GraphOp]:
        return iter(self.ops.values())

    def find(self, name: str) -> GraphOp:
        """One of `every_op`."""
        return self.ops[name]

    def dependencies(self, op: GraphOp) -> list[str]:
        """The ops that must have run for `op` to finish."""
        sources = [*op.inputs, *(result for region in op.regions for result in region.results.values())]
        parameters = [name for region in op.regions for name in region.parameters.values()]
        return [*(source.op for source in sources if source not in self.feeds), *op.control, *parameters]

    def by_region(self) -> dict[str, list[GraphOp]]:
        """The ops directly in each region, in order. Those in none are under the empty name."""
        members: defaultdict[str, list[GraphOp]] = defaultdict(list)
        for op in self.ops.values():
            members[op.region].append(op)
        return members

    def __str__(self) -> str:
        lines = [f"feed {feed}" for feed in self.feeds]
        lines += map(str, self.ops.values())
        lines += [f"fetch {fetch}" for fetch in self.fetches] + [f"run {target}" for target in self.targets]
        return "\n".join(["graph {", *(f"  {line}" for line in lines), "}"])


def splice(
    graph: StepGraph,
    anchor: GraphOp,
    inputs: Sequence[Output],
    build: Callable[..., Sequence[Tensor | Operation]],
    control: Sequence[str] = (),
) -> tuple[list[GraphOp], list[Output]]:
    """Lets a pass make ops with the ordinary API: `build` gets a tensor for each of `inputs`.

    Returns the new ops, which are named under `anchor`, take its region and its place in the order of creation, and
    wait for `control`; and what `build` returned, as outputs. Splice once for each anchor.
    """
    scratch = Graph()
    stand_ins = {}
    with scratch.as_default():
        for source in inputs:
            dtype, shape = graph.describe(source)
            stand_in = scratch.add_op("Placeholder", (), (dtype,), {"dtype": dtype, "shape": shape}, "input")
            stand_in.outputs[0].set_shape(shape)
            stand_ins[stand_in.name] = source
        results = build(*(scratch.get_operation_by_name(name).outputs[0] for name in stand_ins))
    made = [GraphOp.of(op) for op in scratch.get_operations() if op.name not in stand_ins]
    names = {op.name: f"{anchor.name.partition(PROVISIONAL)[0]}/{op.name}{PROVISIONAL}{anchor.name}" for op in made}
    names |= {name: source.op for name, source in stand_ins.items()}

    def outside(output: Output) -> Output:
        return stand_ins.get(output.op) or Output(names[output.op], output.position)

    ops = [
        op.renamed(names).replace(
            inputs=tuple(map(outside, op.inputs)),
            control=(*(names[name] for name in op.control), *control),
            serial=anchor.serial,
            region=anchor.region,
            origin=anchor.origin or (anchor.name,),
        )
        for op in made
    ]
    return ops, [outside(Output.of(each) if isinstance(each, Tensor) else Output(each.name)) for each in results]
