"""The kernels, copies and host calls of a step, with their code."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from minigraph.ir import primitives as p
from minigraph.ir.printer import format_kernel, kernel_heading
from minigraph_kernels.cpu.actions import kernel_llvm
from minigraph_kernels.descriptions import Kernel

if TYPE_CHECKING:
    from minigraph.runtime.explanation import Explanation


def describe_kernels(explanation: Explanation) -> dict[str, Any]:
    """Equal kernels share their code, here as in the step."""
    codes: dict[tuple[Kernel, int], int] = {}
    described = []
    for node, timing in explanation.activities:
        entry: dict[str, Any] = {
            "heading": node.primitive.name.replace("_", " "),
            "ops": node.origin,
            "reads": [str(value.type) for value in node.operands],
            "writes": [str(value.type) for value in node.results],
            "timing": timing and timing._asdict(),
        }
        if isinstance(node.primitive, p.Launch):
            key = node.primitive.kernel, len(node.operands) + len(node.results)
            entry |= {"heading": kernel_heading(key[0]), "code": codes.setdefault(key, len(codes))}
        described.append(entry)
    return {
        "kernels": described,
        "codes": [
            {"description": format_kernel(kernel), "llvm": kernel_llvm(kernel, count)} for kernel, count in codes
        ],
    }
