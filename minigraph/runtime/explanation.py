"""What the compiler makes of a step, for people to read."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from minigraph.ir import Program
from minigraph.ir import primitives as p
from minigraph.ir.printer import kernel_heading
from minigraph.passes import Emit, StepGraph


class KernelSummary(NamedTuple):
    description: str
    ops: tuple[str, ...]


@dataclass(frozen=True, repr=False)
class Explanation:
    """What `Session.explain` returns. Printing it shows everything."""

    programs: Mapping[str, str]
    """The step's text after each pass, by the name of the pass. A second run of a pass has `#2` after its name."""
    kernels: tuple[KernelSummary, ...]
    host_calls: tuple[str, ...]
    """The ops that run in Python."""
    arena_bytes: int
    """The scratch memory of static size. Values whose size changes between runs come on top."""
    is_compiled: bool
    """False for a step that runs on NumPy, such as one that only initializes variables."""

    @staticmethod
    def of(stages: Iterable[tuple[str, StepGraph | Program]], emit: Emit | None) -> Explanation:
        programs: dict[str, str] = {}
        names: list[str] = []
        for name, last in stages:
            names.append(name)
            programs[name if name not in programs else f"{name}#{names.count(name)}"] = str(last)
        assert isinstance(last, Program)
        nodes = list((emit.planned(last) if emit else last).body.walk())
        kernels = tuple(
            KernelSummary(kernel_heading(node.primitive.kernel), node.origin)
            for node in nodes
            if isinstance(node.primitive, p.Launch)
        )
        host_calls = tuple(node.primitive.target for node in nodes if isinstance(node.primitive, p.HostCall))
        return Explanation(programs, kernels, host_calls, emit(last)[0].arena_bytes if emit else 0, emit is not None)

    def summary(self) -> str:
        lines = [f"kernels: {len(self.kernels)}" if self.is_compiled else "not compiled: it runs on NumPy"]
        lines += (f"  {kernel.description} from {', '.join(kernel.ops)}" for kernel in self.kernels)
        lines += [f"host calls: {len(self.host_calls) or 'none'}", *(f"  {name}" for name in self.host_calls)]
        return "\n".join([*lines, f"arena: {self.arena_bytes} bytes"])

    def __repr__(self) -> str:
        return "\n\n".join([*(f"// after {name}\n{text}" for name, text in self.programs.items()), self.summary()])
