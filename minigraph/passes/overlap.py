"""The `overlap-devices` pass."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

from minigraph.ir import Block, Node, Program, Value
from minigraph.ir import primitives as p
from minigraph.passes.base import ProgramPass
from minigraph.passes.fuse.dependencies import link_needs, link_overwrites
from minigraph.passes.fuse.tasks import Task, absorb, may_lead_to, schedule
from minigraph_kernels.descriptions import Together


@dataclass(frozen=True)
class OverlapDevices(ProgramPass):
    """Launches as one the equal kernels of different devices, such as replicas have, so that they run side by side."""

    name = "overlap-devices"

    def __call__(self, program: Program) -> Program:
        if not program.devices:
            return program
        return program.with_body(_Overlapper(program.devices).block(program.body, program.updated_parameters()))


class _Overlapper:
    def __init__(self, devices: Mapping[str, int]) -> None:
        self._devices = devices
        self._renamed: dict[Value, Value] = {}

    def block(self, block: Block, updates: Mapping[int, int]) -> Block:
        tasks = [
            Task(node.origin, node=node, results=node.results, reads=dict.fromkeys(node.inputs)) for node in block.nodes
        ]
        link_needs(tasks)
        replaced = {block.results[new]: block.parameters[old] for new, old in updates.items()}
        started = {node.results[new]: node.operands[old] for node in block.nodes for new, old in _bases(node)}
        link_overwrites(tasks, replaced | started, replaced.keys())
        groups = self._group(tasks)
        nodes = [self._rebuilt(groups[task]) for task in schedule(groups)]
        return Block(block.parameters, tuple(nodes), tuple(self._renamed.get(each, each) for each in block.results))

    def _group(self, tasks: Sequence[Task]) -> dict[Task, list[Node]]:
        """Pairs the first use of a kernel on one device with its first use on each other, and so on."""
        groups: dict[Task, list[Node]] = defaultdict(list)
        leaders: dict[Hashable, Task] = {}
        uses: Counter[Hashable] = Counter()
        for task in tasks:
            node, leader = task.node, task
            assert node
            if isinstance(node.primitive, p.Launch) and node.origin:
                kind = (node.primitive, len(node.operands))
                device = max(self._devices.get(name, 0) for name in node.origin)
                uses[kind, device] += 1
                twin = leaders.setdefault((kind, uses[kind, device]), task)
                if twin is not task and not (may_lead_to(twin, [task]) or may_lead_to(task, [twin])):
                    absorb(leader := twin, task)
            groups[leader].append(node)
        return groups

    def _rebuilt(self, group: Sequence[Node]) -> Node:
        first = group[0]
        primitive, operands = first.primitive, [self._renamed.get(x, x) for node in group for x in node.operands]
        if isinstance(primitive, p.Launch) and len(group) > 1:
            width, height = len(first.operands), len(first.results)
            bases = [(i * height + new, i * width + old) for i in range(len(group)) for new, old in primitive.bases]
            kernel = Together(len(group), width, height, primitive.kernel)
            primitive = p.Launch(primitive.types * len(group), tuple(bases), kernel)
        carried = {i + 1: i for i in range(len(first.results))} if isinstance(primitive, p.While) else {}
        regions = [self.block(region, carried) for region in first.regions]
        merged = Node(
            primitive, operands, regions, tuple(dict.fromkeys(name for node in group for name in node.origin))
        )
        self._renamed.update(zip((result for node in group for result in node.results), merged.results))
        return merged


def _bases(node: Node) -> Sequence[tuple[int, int]]:
    return node.primitive.bases if isinstance(node.primitive, p.Launch) else ()
