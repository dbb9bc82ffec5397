"""The `plan-memory` pass."""

from __future__ import annotations

from dataclasses import dataclass

from minigraph.ir import Program
from minigraph.ir import primitives as p
from minigraph.passes.base import ProgramPass
from minigraph.passes.fuse import Fuse
from minigraph.passes.memory.buffers import BufferAssigner
from minigraph.passes.memory.packing import place_scratch

_WITHOUT_KERNEL = (
    p.Launch,
    p.Reshape,
    p.Constant,
    p.Check,
    p.Require,
    p.DefineSize,
    p.If,
    p.While,
    p.HostCall,
    p.Exchange,
    p.Copy,
)


@dataclass(frozen=True)
class PlanMemory(ProgramPass):
    """Gives each value a place, in its old buffer where that is safe, and adds the copies that remain necessary.

    Without `reuse`, each value has memory of its own, and variables change only at the end of the step.
    """

    name = "plan-memory"
    reuse: bool = True

    def __call__(self, program: Program) -> Program:
        if not all(isinstance(node.primitive, _WITHOUT_KERNEL) for node in program.body.walk()):
            program = Fuse(combine=False)(program)
        assigner = BufferAssigner(self.reuse)
        body = assigner.assign(program)
        scratch = place_scratch(
            [each for each in dict.fromkeys(assigner.buffers.values()) if not each.place], self.reuse
        )
        for value, buffer in assigner.buffers.items():
            value.place = buffer.place or scratch[buffer]
        return program.with_body(body)
