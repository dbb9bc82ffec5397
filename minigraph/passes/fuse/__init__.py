"""The `fuse` pass: from primitives to kernel descriptions."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Mapping
from dataclasses import dataclass

from minigraph.ir import Block, Node, Program, Value
from minigraph.ir import primitives as p
from minigraph.passes.base import ProgramPass
from minigraph.passes.fuse.assembly import Assembler
from minigraph.passes.fuse.dependencies import link_needs, link_overwrites
from minigraph.passes.fuse.expressions import Expression
from minigraph.passes.fuse.inlining import Inliner
from minigraph.passes.fuse.merging import Merger
from minigraph.passes.fuse.refusals import Refusal
from minigraph.passes.fuse.tasks import FusedBlock, schedule


@dataclass(frozen=True)
class Fuse(ProgramPass):
    """Groups primitives into as few passes over memory as it can. Without `combine`, each gets a kernel of its own."""

    name = "fuse"
    combine: bool = True

    def __call__(self, program: Program) -> Program:
        fusion = _Fusion(self.combine)
        fused = fusion.block(program.body, ChainMap(), program.updated_parameters(), is_step=True)
        assembler = Assembler(fusion.bases, fusion.overwriting)
        return program.with_body(assembler.block(fused, [result.type for result in program.body.results]))

    def refusals(self, program: Program) -> list[Refusal]:
        """Why each kernel that this pass makes of `program` is not joined with those whose results it reads."""
        found: list[Refusal] = []
        _Fusion(self.combine, found).block(program.body, ChainMap(), program.updated_parameters(), is_step=True)
        return found


class _Fusion:
    def __init__(self, combines: bool, refusals: list[Refusal] | None = None) -> None:
        self.combines, self.refusals = combines, refusals
        self.bases: dict[Value, Value] = {}
        self.overwriting: set[Value] = set()

    def block(
        self, block: Block, outer: ChainMap[Value, Expression], updates: Mapping[int, int], is_step: bool
    ) -> FusedBlock:
        """`updates` gives, for each result that replaces a parameter, that parameter's position."""
        inliner = Inliner(block, updates, outer, self.combines, self._region)
        results, tasks, bases = inliner.run(), inliner.draft.tasks, inliner.draft.bases
        self.bases |= bases
        overwrites = {results[new]: block.parameters[old] for new, old in updates.items()}
        overwrites = {new: old for new, old in overwrites.items() if new is not old}
        self.overwriting.update(overwrites)
        link_needs(tasks)
        link_overwrites(tasks, overwrites | bases, overwrites.keys() if is_step else ())
        if self.combines:
            merger = Merger(tasks, overwrites, bases)
            tasks = merger.run()
            if self.refusals is not None:
                self.refusals += merger.refusals()
        return FusedBlock(block.parameters, schedule(tasks), results)

    def _region(self, node: Node, region: Block, outer: ChainMap[Value, Expression]) -> FusedBlock:
        carried = range(len(region.parameters)) if isinstance(node.primitive, p.While) else ()
        return self.block(region, outer, {position + 1: position for position in carried}, is_step=False)
