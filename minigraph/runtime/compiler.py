"""Runs a session's pipeline."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Iterator

from minigraph.ir import Program, verify
from minigraph.ops.debugging.first_fault import is_checking_numerics
from minigraph.passes import CheckNumerics, Emit, GraphPass, Lower, Pipeline, ProgramPass, StepGraph, StepSignature
from minigraph.passes.sharding import AssignMesh, MapDevices, Partition, PropagateShardings
from minigraph.runtime.compilations import announced_if_slow
from minigraph.runtime.native import NativeStep, Workspaces
from minigraph.runtime.step_cache import CacheEntry, CompiledStep
from minigraph.runtime.steps import EvaluatedStep, Step
from minigraph.runtime.storage import Storage


class Compiler:
    def __init__(self, pipeline: Pipeline, storage: Storage, workspaces: Workspaces) -> None:
        self.pipeline, self.storage, self.workspaces = pipeline, storage, workspaces
        self.emit = next((each for each in pipeline if isinstance(each, Emit)), None)
        self.count = 0

    @functools.cached_property
    def tracing(self) -> Compiler:
        """A compiler of the same steps with clocks in them."""
        passes = (dataclasses.replace(each, traced=True) if isinstance(each, Emit) else each for each in self.pipeline)
        return Compiler(Pipeline(passes), self.storage, self.workspaces)

    def graph_stages(self, graph: StepGraph) -> Iterator[tuple[str, StepGraph]]:
        can_partition = {Partition.name, MapDevices.name} <= {*self.pipeline.names}
        is_missing = is_checking_numerics() and CheckNumerics.name not in self.pipeline.names
        for each in (*self.pipeline, *[CheckNumerics()] * is_missing):
            if isinstance(each, GraphPass) and (can_partition or not isinstance(each, AssignMesh)):
                graph = each(graph)
                yield each.name, graph

    def program_stages(
        self, graph: StepGraph, signature: StepSignature, compiled: bool
    ) -> Iterator[tuple[str, Program]]:
        """A step that is not worth compiling is not worth optimizing either, but a rank has only its own parts."""
        lower = next(each for each in self.pipeline if isinstance(each, Lower))
        program = lower(graph, signature)
        yield lower.name, program
        needed = () if graph.placement.rank is None else (PropagateShardings, Partition, MapDevices)
        for each in self.pipeline:
            if isinstance(each, ProgramPass) and (compiled or self.emit is None or isinstance(each, needed)):
                program = each(program)
                # Native code trusts the program, so a mistake in somebody's pass must not get that far.
                if not type(each).__module__.startswith("minigraph."):
                    verify(program)
                yield each.name, program

    def _program(self, graph: StepGraph, signature: StepSignature, compiled: bool) -> Program:
        for _, program in self.program_stages(graph, signature, compiled):
            last = program
        return last

    def build(self, graph: StepGraph, signature: StepSignature, compiled: bool) -> Step:
        if not compiled:
            return EvaluatedStep(graph, self.storage, self._program(graph, signature, compiled))
        entry = CacheEntry(graph, signature, self.pipeline)
        step = entry.load()
        if step is None:
            with announced_if_slow(graph):
                step = self._compile(self._program(graph, signature, compiled))
            entry.store(step)
        self.count += 1
        return NativeStep(graph, self.storage, self.workspaces, *step)

    def _compile(self, program: Program) -> CompiledStep:
        from minigraph_kernels.cpu.entry import compile_step

        assert self.emit
        schedule, interface = self.emit(program)
        return CompiledStep(interface, compile_step(schedule))
