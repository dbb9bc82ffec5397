"""The primitives that `fuse` and `plan-memory` leave: kernel launches and copies."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from minigraph.ir.core import Primitive, Type, expect
from minigraph.ir.interpreter import run_kernel
from minigraph.ir.scalars import Array
from minigraph_kernels.descriptions import Kernel


@dataclass(frozen=True)
class Launch(Primitive):
    """Runs a kernel on the operands' and the results' buffers.

    Each pair in `bases` is a result and an operand: the result starts with that operand's elements, flat, and the
    kernel writes only some. A concatenation is a chain of such launches, each of which fills a part.
    """

    name = "launch"
    types: tuple[Type, ...]
    bases: tuple[tuple[int, int], ...]
    kernel: Kernel

    def infer(self, *operands: Type) -> Sequence[Type]:
        for result, operand in self.bases:
            expect(result < len(self.types) and operand < len(operands), "a base must pair a result with an operand")
            expect(
                self.types[result].element == operands[operand].element, "a base must have its result's element type"
            )
        return self.types

    def evaluate(self, *operands: Array) -> Sequence[Array]:
        return run_kernel(self.kernel, operands, self.types, self.bases)


@dataclass(frozen=True)
class Copy(Primitive):
    """The same value in another buffer."""

    name = "copy"

    def infer(self, x: Type) -> Type:
        return x

    def evaluate(self, x: Array) -> Array:
        return x
