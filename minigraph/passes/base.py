"""What a pass is."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

from minigraph.ir import Program
from minigraph.passes.graph import StepGraph


@dataclass(frozen=True)
class Pass:
    """A pure step of the pipeline. Its fields are its options."""

    name: ClassVar[str]
    is_required: ClassVar[bool] = False
    """Whether a step would mean something else without it."""


@dataclass(frozen=True)
class GraphPass(Pass):
    """Runs before lowering, on named ops."""

    def __call__(self, graph: StepGraph) -> StepGraph:
        raise NotImplementedError


@dataclass(frozen=True)
class ProgramPass(Pass):
    """Runs after lowering, on primitives."""

    def __call__(self, program: Program) -> Program:
        raise NotImplementedError
