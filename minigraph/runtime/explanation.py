"""What the compiler makes of a step, for people to read."""

from __future__ import annotations

import functools
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from minigraph.framework.graph import Graph
from minigraph.ir import Node, Program, Size, sizes
from minigraph.ir import primitives as p
from minigraph.ir.printer import kernel_heading
from minigraph.ir.scalars import Array
from minigraph.passes import Fuse, Partition, PropagateShardings, StepGraph
from minigraph.passes.fuse.refusals import Refusal
from minigraph.runtime.compiler import Compiler
from minigraph.runtime.plan import Plan
from minigraph.runtime.timing import Timing, rehearse
from minigraph.runtime.traffic import shardings, transfers


class KernelSummary(NamedTuple):
    description: str
    ops: tuple[str, ...]
    seconds: float | None = None
    """For all its calls in one run, if the step was timed."""


class Activity(NamedTuple):
    """A kernel, a copy, a host call or a call of MPI."""

    node: Node
    timing: Timing | None


class Explanation:
    """What `Session.explain` returns. Printing it shows everything as text, and `save` writes it as a page."""

    def __init__(
        self,
        graph: Graph,
        graph_stages: Sequence[tuple[str, StepGraph]],
        compiler: Compiler,
        plan: Plan,
        feeds: Mapping[str, Array],
        timed: bool,
    ) -> None:
        self.is_compiled = plan.is_compiled
        """False for a step that runs on NumPy, such as one that only initializes variables."""
        self.compilations = tuple(plan.compilations()) if self.is_compiled else ()
        """Each time that the session has compiled this step, and why."""
        timings: Sequence[Timing] = ()
        if timed and self.is_compiled:
            plan, timings = rehearse(compiler, plan, feeds)
        self.graph, self.step = graph, plan.graph
        """Internal."""
        self._pipeline = compiler.pipeline
        self._graph_stages, self._program_stages = graph_stages, plan.program_stages(feeds)
        self._sizes = plan.signature(feeds).hints
        last, emit = self._program_stages[-1][1], compiler.emit if self.is_compiled else None
        self.planned = emit.planned(last) if emit else last
        """Internal. The program that is emitted."""
        self.arena_bytes = emit(self.planned)[0].arena_bytes if emit else 0
        """The scratch memory of static size. Values whose size changes between runs come on top."""
        nodes = [
            node
            for node in self.planned.body.walk()
            if isinstance(node.primitive, p.Launch | p.Copy | p.HostCall | p.Exchange)
        ]
        self.activities = [*map(Activity, nodes, timings if len(timings) == len(nodes) else [None] * len(nodes))]
        """Internal."""
        self.kernels = tuple(
            KernelSummary(kernel_heading(node.primitive.kernel), node.origin, timing and timing.nanoseconds / 1e9)
            for node, timing in self.activities
            if isinstance(node.primitive, p.Launch)
        )
        self.host_calls = tuple(node.primitive.target for node in nodes if isinstance(node.primitive, p.HostCall))
        """The ops that run in Python."""
        meshed = {name: program for name, program in self._program_stages if program.mesh}
        self.shardings = shardings(meshed[PropagateShardings.name]) if PropagateShardings.name in meshed else {}
        """For a partitioned step, the type of each op's result, such as `f32[8@m0, 4]` for rows split along `m0`."""
        self.collectives = transfers(meshed[Partition.name]) if Partition.name in meshed else ()
        """Those between the devices of a mesh."""
        self.exchanges = transfers(self.planned)
        """The calls of MPI, each of which may carry a bucket of collectives."""
        self.needs_all_ranks = bool(self.exchanges) or any(op.type == "_SaveParts" for op in self.step.ops.values())
        """Whether every rank of the job must run this step."""

    @functools.cached_property
    def programs(self) -> Mapping[str, str]:
        """The step's text after each pass, by the name of the pass. A second run of a pass has `#2` after its name."""
        stages: list[tuple[str, StepGraph | Program]] = [*self._graph_stages, *self._program_stages]
        programs: dict[str, str] = {}
        names: list[str] = []
        for name, stage in stages:
            names.append(name)
            programs[name if name not in programs else f"{name}#{names.count(name)}"] = str(stage)
        return programs

    @functools.cached_property
    def refused_fusions(self) -> tuple[Refusal, ...]:
        """Each pair of kernels of which one reads what the other writes, and why they are not one."""
        fuse = next((each for each in self._pipeline if isinstance(each, Fuse)), None)
        names = [name for name, _ in self._program_stages]
        if fuse is None or fuse.name not in names:
            return ()
        return tuple(dict.fromkeys(fuse.refusals(self._program_stages[names.index(fuse.name) - 1][1])))

    def size_now(self, size: Size) -> int:
        """Internal. For the sizes of these feeds, and a typical value of each size that depends on data."""
        return sizes.estimate(sizes.substitute(size, self._sizes))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes one HTML page, which needs no other file and no network."""
        from minigraph.runtime.page import render

        Path(path).write_text(render(self), encoding="utf-8")

    def summary(self) -> str:
        lines = [f"kernels: {len(self.kernels)}" if self.is_compiled else "not compiled: it runs on NumPy"]
        for description, ops, seconds in self.kernels:
            lines.append(f"  {description} from {', '.join(ops)}" + (f" in {seconds * 1e6:.1f} us" if seconds else ""))
        lines += [f"host calls: {len(self.host_calls) or 'none'}", *(f"  {name}" for name in self.host_calls)]
        split = [f"{name}: {type}" for name, type in self.shardings.items() if "@" in type]
        for title, items in ("split values", split), ("collectives", self.collectives), ("MPI calls", self.exchanges):
            lines += [f"{title}: {len(items)}", *(f"  {item}" for item in items)] if items else []
        lines.append(f"arena: {self.arena_bytes} bytes")
        return "\n".join([*lines, *(f"compiled again: {each.reason}" for each in self.compilations[1:])])

    def __repr__(self) -> str:
        return "\n\n".join([*(f"// after {name}\n{text}" for name, text in self.programs.items()), self.summary()])
