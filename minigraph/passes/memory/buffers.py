"""Decides which values share a buffer: results written in place, loop variables, branch results and reshapes."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from minigraph.ir import Block, Node, Program, Size, Type, Value, sizes
from minigraph.ir import primitives as p
from minigraph_kernels.descriptions import may_overwrite
from minigraph_kernels.schedule import Place

_UNUSED = -1


@dataclass(eq=False)
class Buffer:
    """Memory that holds one value at a time. Without a `place`, it is scratch, in use from `first` to `last`."""

    bytes: Size
    place: Place | None = None
    first: int = 0
    last: int = 0

    @property
    def can_grow(self) -> bool:
        return self.place is None and not isinstance(self.bytes, int)

    def fits(self, type: Type) -> bool:
        return self.can_grow or self.bytes == type.bytes


class BufferAssigner:
    def __init__(self, reuses: bool) -> None:
        self.reuses = reuses
        self.buffers: dict[Value, Buffer] = {}
        """For each value of the new program."""
        self.renamed: dict[Value, Value] = {}
        self.roots: dict[Value, Value] = {}
        """For a reshape in the old program, the value whose memory it is."""
        self.clock = 0
        self.constant_count = 0

    def assign(self, program: Program) -> Block:
        body = program.body
        self.roots = _roots(body)
        inputs = [Buffer(value.type.bytes, Place("input", position)) for position, value in enumerate(body.parameters)]
        fed = set(sizes.symbols_of(tuple(value.type for value in body.parameters)))
        updates = program.updated_parameters()
        # An array whose size depends on data cannot be made before the step, so it is copied out afterwards.
        homes = [
            inputs[updates[position]]
            if position in updates
            else Buffer(value.type.bytes, Place("output", position))
            if fed.issuperset(sizes.symbols_in(value.shape))
            else Buffer(sizes.symbol("late"))
            for position, value in enumerate(body.results)
        ]
        block = _BlockAssigner(self, body, homes, variables=[inputs[position] for position in updates.values()]).run(
            inputs
        )
        for home in homes:
            self.touch(home)
        return block

    def root(self, value: Value) -> Value:
        return self.roots.get(value, value)

    def buffer_of(self, old: Value) -> Buffer:
        return self.buffers[self.renamed[old]]

    def touch(self, buffer: Buffer) -> None:
        buffer.first, buffer.last = buffer.first or self.clock, self.clock


def _roots(block: Block) -> dict[Value, Value]:
    roots: dict[Value, Value] = {}
    for node in block.walk():
        if isinstance(node.primitive, p.Reshape):
            roots[node.result] = roots.get(node.operands[0], node.operands[0])
    return roots


class _BlockAssigner:
    """Puts a block's results in `homes`, and each value there directly if the old contents are dead by then.

    `inherited` are values from outside whose buffers this block may overwrite once it is done with them.
    """

    def __init__(
        self,
        assigner: BufferAssigner,
        block: Block,
        homes: Sequence[Buffer],
        inherited: Collection[Value] = (),
        variables: Collection[Buffer] = (),
    ) -> None:
        self.assigner, self.block, self.homes, self.variables = assigner, block, homes, set(variables)
        self.home_set = set(homes)
        self.nodes: list[Node] = []
        self.position = 0
        root = assigner.root
        self.last_use = {root(value): position for position, node in enumerate(block.nodes) for value in node.inputs}
        self.last_use |= {root(result): len(block.nodes) for result in block.results}
        self.last_failure = max(
            (position for position, node in enumerate(block.nodes) if node.has_effect), default=_UNUSED
        )
        self.tenants: dict[Buffer, Value | None] = dict.fromkeys(homes)
        """The buffers that this block may write, and the old program's value that each now holds."""
        self.tenants |= {assigner.buffer_of(value): value for value in inherited}
        self.wishes = self._wishes() if assigner.reuses else {}

    def _wishes(self) -> dict[Value, Buffer]:
        """Where each value should be for a result to reach its home without a copy."""
        root = self.assigner.root
        wishes = {root(result): home for result, home in zip(self.block.results[::-1], self.homes[::-1])}
        for position in reversed(range(len(self.block.nodes))):
            node = self.block.nodes[position]
            for result, start in _starts(node).items():
                if result in wishes and self.last_use[root(start)] == position:
                    wishes.setdefault(root(start), wishes[result])
        return wishes

    def run(self, parameter_buffers: Sequence[Buffer]) -> Block:
        assigner = self.assigner
        parameters = tuple(Value(each.type, name=each.name) for each in self.block.parameters)
        for old, new, buffer in zip(self.block.parameters, parameters, parameter_buffers):
            assigner.renamed[old], assigner.buffers[new] = new, buffer
            if buffer in self.tenants:
                self.tenants[buffer] = old
        for position, node in enumerate(self.block.nodes):
            self.position = position
            self._node(node)
        results = self._bring_home([assigner.renamed[result] for result in self.block.results])
        return Block(parameters, tuple(self.nodes), results)

    def _add(self, node: Node, buffers: Sequence[Buffer]) -> Node:
        assigner = self.assigner
        assigner.clock += 1
        assigner.buffers.update(zip(node.results, buffers))
        for value in (*node.inputs, *node.results):
            assigner.touch(assigner.buffers[value])
        self.nodes.append(node)
        return node

    def _copy(self, value: Value, buffer: Buffer) -> Value:
        if self.assigner.buffers[value] is buffer:
            return value
        return self._add(Node(p.Copy(), [value], origin=value.node.origin if value.node else ()), [buffer]).result

    def _bring_home(self, results: list[Value]) -> tuple[Value, ...]:
        buffers = self.assigner.buffers
        changing = {home for value, home in zip(results, self.homes) if buffers[value] is not home}
        # As when two variables swap, a result may sit where another is about to be written.
        safe = [
            self._copy(value, Buffer(value.type.bytes))
            if buffers[value] is not home and buffers[value] in changing
            else value
            for value, home in zip(results, self.homes)
        ]
        return tuple(self._copy(value, home) for value, home in zip(safe, self.homes))

    def _expires(self, buffer: Buffer) -> int | None:
        """The last node that needs what the buffer holds, or None if this block must not write it."""
        if buffer not in self.tenants:
            return None
        tenant = self.tenants[buffer]
        return _UNUSED if tenant is None else self.last_use.get(tenant, _UNUSED)

    def _choose(
        self, result: Value, overwritable: Sequence[Buffer], taken: Collection[Buffer], updates_in_part: bool
    ) -> Buffer:
        """A buffer for a result of the current node, which can write over those in `overwritable` as it reads them."""
        wish = self.wishes.get(result)
        # A variable keeps its value until nothing can fail any more, unless that would mean copying all of it.
        if wish in self.variables and self.position < self.last_failure and not updates_in_part:
            wish = None
        reusable = [
            buffer
            for buffer in overwritable
            if (updates_in_part and buffer not in self.variables) or not (buffer.place or buffer in self.home_set)
        ]
        for buffer in [*([wish] if wish else []), *(reusable if self.assigner.reuses else [])]:
            expires = self._expires(buffer)
            is_free = expires is not None and (
                expires < self.position or (expires == self.position and buffer in overwritable)
            )
            if is_free and buffer not in taken and buffer.fits(result.type):
                break
        else:
            buffer = Buffer(result.type.bytes)
        self.tenants[buffer] = result
        return buffer

    def _node(self, node: Node) -> None:
        assigner = self.assigner
        operands = [assigner.renamed[operand] for operand in node.operands]
        regions: Sequence[Block] = ()
        match primitive := node.primitive:
            case p.Reshape():
                buffers = [assigner.buffers[operands[0]]]
            case p.Constant():
                buffers = [Buffer(node.result.type.bytes, Place("constant", assigner.constant_count))]
                assigner.constant_count += 1
            case p.Launch():
                buffers = self._launch(node, primitive, operands)
            case p.If():
                buffers, regions = self._branch(node)
            case p.While():
                buffers, regions = self._loop(node, operands)
            case _:
                buffers = []
                for result in node.results:
                    buffers.append(self._choose(result, (), buffers, updates_in_part=False))
        added = self._add(Node(primitive, operands, regions, node.origin), buffers)
        assigner.renamed.update(zip(node.results, added.results))

    def _launch(self, node: Node, launch: p.Launch, operands: list[Value]) -> list[Buffer]:
        held = [self.assigner.buffers[operand] for operand in operands]
        bases = dict(launch.bases)
        buffers: list[Buffer] = []
        for number, result in enumerate(node.results):

            def can_share(buffer: Buffer, number: int = number, result: Value = result) -> bool:
                """Whether the kernel is right with this result in the memory of all the operands that are there."""
                return all(
                    operands[other].element.bytes == result.element.bytes
                    and may_overwrite(launch.kernel, other, len(operands) + number)
                    and all(base != other or owner == number for owner, base in bases.items())
                    for other in range(len(held))
                    if held[other] is buffer
                )

            candidates = (
                [held[bases[number]]]
                if number in bases
                else [b for b, x in zip(held, operands) if x.size == result.size]
            )
            buffers.append(self._choose(result, list(filter(can_share, candidates)), buffers, number in bases))
        return buffers

    def _dying(self, node: Node) -> list[Value]:
        """The node's inputs that nothing later needs, in buffers that this block may write."""
        roots = dict.fromkeys(map(self.assigner.root, node.inputs))
        return [root for root in roots if self._expires(self.assigner.buffer_of(root)) == self.position]

    def _branch(self, node: Node) -> tuple[list[Buffer], list[Block]]:
        assigner = self.assigner
        dying = self._dying(node)
        buffers: list[Buffer] = []
        for position, result in enumerate(node.results):
            passed = [assigner.root(region.results[position]) for region in node.regions]
            # A variable that both branches assign is read by neither result, but is still where the result belongs.
            spare = [
                assigner.buffer_of(root)
                for root in dying
                if root in passed or assigner.buffer_of(root) is self.wishes.get(result)
            ]
            buffers.append(self._choose(result, spare, buffers, any(root in dying for root in passed)))
        inherited = [
            root for root in dying if assigner.buffer_of(root) in buffers or assigner.buffer_of(root).place is None
        ]
        assigner.clock += 1
        for buffer in buffers:
            assigner.touch(buffer)
        return buffers, [_BlockAssigner(assigner, region, buffers, inherited).run([]) for region in node.regions]

    def _loop(self, node: Node, operands: list[Value]) -> tuple[list[Buffer], list[Block]]:
        """Replaces `operands` with copies of them in the buffers that the loop carries."""
        assigner = self.assigner
        roots = [assigner.root(value) for value in node.inputs]
        dying = self._dying(node)
        carried = [Buffer(1)]
        for result, start in zip(node.results, roots[1:]):
            is_spare = start in dying and roots.count(start) == 1
            carried.append(
                self._choose(result, [assigner.buffer_of(start)] if is_spare else [], carried, updates_in_part=True)
            )
        operands[:] = [self._copy(operand, buffer) for operand, buffer in zip(operands, carried)]
        assigner.clock += 1
        for buffer in carried:
            assigner.touch(buffer)
        return carried[1:], [_BlockAssigner(assigner, node.regions[0], carried).run(carried[1:])]


def _starts(node: Node) -> Mapping[Value, Value]:
    """The results that begin as one of the operands, and that operand."""
    if isinstance(node.primitive, p.Launch):
        return {node.results[result]: node.operands[operand] for result, operand in node.primitive.bases}
    return dict(zip(node.results, node.operands[1:])) if isinstance(node.primitive, p.While) else {}
