"""Drops what no result and no effect needs, down to single loop variables and branch results."""

from __future__ import annotations

from collections.abc import Sequence

from minigraph.ir import Block, Node, Value, sizes
from minigraph.ir import primitives as p
from minigraph.ir.core import Program
from minigraph.ir.rewriting import Rewriter


class _Liveness:
    def __init__(self, tracks_symbols: bool) -> None:
        self.tracks_symbols = tracks_symbols
        self.values: set[Value] = set()
        self.symbols: set[str] = set()
        self.nodes: set[Node] = set()

    def mark(self, values: Sequence[Value], *data: object) -> None:
        self.values.update(values)
        if self.tracks_symbols:
            self.symbols.update(sizes.symbols_of((*data, *(value.type for value in values))))

    def block(self, block: Block) -> None:
        for node in reversed(block.nodes):
            if (
                node.has_effect
                or not self.values.isdisjoint(node.results)
                or not self.symbols.isdisjoint(node.primitive.defines)
            ):
                self.nodes.add(node)
                if isinstance(node.primitive, p.If | p.While):
                    self._regions(node)
                else:
                    self.mark([*node.operands, *node.results] if self.tracks_symbols else node.operands, node.primitive)

    def _regions(self, node: Node) -> None:
        """A loop variable is live if the body needs it, which can make more of them live, so this repeats."""
        is_loop = isinstance(node.primitive, p.While)
        self.mark([node.operands[0], *node.regions[0].results[:is_loop]])
        count = None
        while count != (len(self.values), len(self.symbols)):
            count = len(self.values), len(self.symbols)
            for position, result in enumerate(node.results):
                carried = [node.operands[position + 1], node.regions[0].parameters[position]] if is_loop else []
                own = [name for size in result.shape if (name := sizes.symbol_name(size)) in node.primitive.defines]
                covered = {
                    sizes.symbol_name(size) for each in node.results if each in self.values for size in each.shape
                }
                gives_size = any(name in self.symbols and name not in covered for name in own)
                if result in self.values or not self.values.isdisjoint(carried[1:]) or gives_size:
                    self.mark([result, *carried, *(region.results[position + is_loop] for region in node.regions)])
            for region in node.regions:
                self.block(region)


class _Sweeper(Rewriter):
    def __init__(self, program: Program, live: _Liveness) -> None:
        super().__init__(program)
        self.live = live

    def inline(self, block: Block, arguments: Sequence[Value]) -> tuple[Value, ...]:
        nodes = tuple(node for node in block.nodes if node in self.live.nodes)
        return super().inline(Block(block.parameters, nodes, block.results), arguments)

    def node(self, old: Node) -> Sequence[Value]:
        primitive = old.primitive
        if not isinstance(primitive, p.If | p.While):
            return super().node(old)
        kept = [position for position, result in enumerate(old.results) if result in self.live.values]

        def pick(values: Sequence[Value]) -> tuple[Value, ...]:
            flags = len(values) - len(old.results)
            return (*values[:flags], *(values[flags + position] for position in kept)) if flags >= 0 else tuple(values)

        types = tuple(primitive.types[position] for position in kept)
        remaining = sizes.symbols_of(types)
        narrowed = type(primitive)(types, tuple(name for name in primitive.symbols if name in remaining))
        regions = [Block(pick(region.parameters), region.nodes, pick(region.results)) for region in old.regions]
        operands = pick(old.operands) if isinstance(primitive, p.While) else old.operands
        results = dict(zip(kept, super().node(Node(narrowed, operands, regions, old.origin))))
        return [results.get(position, result) for position, result in enumerate(old.results)]


def remove_dead_code(program: Program) -> Program:
    live = _Liveness(any(node.primitive.defines for node in program.body.walk()))
    live.mark(program.body.results)
    live.block(program.body)
    return _Sweeper(program, live).run()
