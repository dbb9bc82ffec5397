"""The `hoist` and `pack-operands` passes, which move work out of loops."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from minigraph.ir import Block, Node, Program, Type, Value, sizes
from minigraph.ir import primitives as p
from minigraph.ir.rewriting import Rewriter
from minigraph.passes.base import ProgramPass
from minigraph_kernels.descriptions import Affine, Gemm, Matrix, Pack

_FEWEST_ROWS_TO_PACK = 13
_FEWEST_BYTES_TO_PACK = 32 * 1024


@dataclass(frozen=True)
class Hoist(ProgramPass):
    """Computes before a loop what is the same in each of its iterations."""

    name = "hoist"

    def __call__(self, program: Program) -> Program:
        return _Hoister.apply(program)


@dataclass(frozen=True)
class PackOperands(ProgramPass):
    """Rearranges a matrix once, before a loop, for a product in the loop that would otherwise do so each time."""

    name = "pack-operands"

    def __call__(self, program: Program) -> Program:
        return _Packer.apply(program)


class _LoopRewriter(Rewriter):
    """Offers each node of a loop's body to `move`, innermost loops first, so that work can leave a whole nest."""

    @classmethod
    def apply(cls, program: Program) -> Program:
        has_loop = any(isinstance(node.primitive, p.While) for node in program.body.walk())
        return cls(program).run() if has_loop else program

    def place(self, node: Node) -> Sequence[Value]:
        if not isinstance(node.primitive, p.While):
            return super().place(node)
        (body,) = node.regions
        self._varying, self._unsettled = set(body.parameters), set(node.primitive.defines)
        kept: list[Node] = []
        renamed: dict[Value, Value] = {}
        for old in body.nodes:
            inner = _with_inputs(old, renamed)
            remaining = self.move(inner)
            renamed.update(zip(old.results, (remaining or inner).results) if (remaining or inner) is not old else ())
            if remaining:
                kept.append(remaining)
                self._varying.update(remaining.results)
                self._unsettled.update(old.primitive.defines)
                # What follows a requirement may rely on it, and it does not hold if the loop never gets there.
                self._unsettled.update(old.symbols() if isinstance(old.primitive, p.Require) else ())
        body = Block(body.parameters, tuple(kept), tuple(renamed.get(each, each) for each in body.results))
        return super().place(Node(node.primitive, node.operands, [body], node.origin))

    def is_invariant(self, values: Iterable[Value], symbols: Iterable[str]) -> bool:
        return self._varying.isdisjoint(values) and self._unsettled.isdisjoint(symbols)

    def move(self, node: Node) -> Node | None:
        """Adds to the block around the loop, and returns what stays in the loop."""
        raise NotImplementedError


def _with_inputs(node: Node, renamed: dict[Value, Value]) -> Node:
    if renamed.keys().isdisjoint(node.inputs):
        return node
    regions = []
    for region in node.regions:
        nodes = []
        for old in region.nodes:
            nodes.append(_with_inputs(old, renamed))
            renamed.update(zip(old.results, nodes[-1].results))
        regions.append(Block(region.parameters, tuple(nodes), tuple(renamed.get(x, x) for x in region.results)))
    return Node(node.primitive, [renamed.get(x, x) for x in node.operands], regions, node.origin)


class _Hoister(_LoopRewriter):
    def move(self, node: Node) -> Node | None:
        # An inner loop might never end, and a hoisted one would run even if the outer one did not.
        stays = node.has_effect or node.regions or node.primitive.defines or isinstance(node.primitive, p.Launch)
        if stays or not self.is_invariant(node.operands, node.symbols()):
            return node
        self.builder.nodes.append(node)
        return None


class _Packer(_LoopRewriter):
    def move(self, node: Node) -> Node:
        launch = node.primitive
        if not (isinstance(launch, p.Launch) and isinstance(gemm := launch.kernel, Gemm) and _would_pack(gemm)):
            return node
        number, pack = gemm.right.buffer, Pack.of(gemm)
        source = node.operands[number]
        if _has_other_use(launch, gemm) or not self.is_invariant([source], sizes.symbols_of((pack, source.type))):
            return node
        packed = Node(p.Launch((Type(gemm.element, (pack.size,)),), (), pack), [source], origin=node.origin)
        self.builder.nodes.append(packed)
        right = Matrix(number, Affine.row_major((*gemm.depth, gemm.columns)))
        launch = dataclasses.replace(launch, kernel=dataclasses.replace(gemm, right=right, is_packed=True))
        return Node(launch, [*node.operands[:number], packed.result, *node.operands[number + 1 :]], origin=node.origin)


def _has_other_use(launch: p.Launch, gemm: Gemm) -> bool:
    """Whether the epilogue reads the right operand too, or a result starts from it. Both need it as it is."""
    number = gemm.right.buffer
    return any(base == number for _, base in launch.bases) or bool(gemm.epilogue and gemm.epilogue.reads(number))


def _would_pack(gemm: Gemm) -> bool:
    if gemm.batch or gemm.is_packed:
        return False
    byte_count = sizes.estimate(sizes.product(gemm.depth) * gemm.columns) * gemm.element.bytes
    is_reused = sizes.estimate(sizes.product(gemm.rows)) >= _FEWEST_ROWS_TO_PACK and byte_count > _FEWEST_BYTES_TO_PACK
    return is_reused or gemm.right.at.strides[-1] != 1
