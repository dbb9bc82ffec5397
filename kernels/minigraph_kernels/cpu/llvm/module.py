"""A set of functions and their data, as one text or as several that compile apart."""

from __future__ import annotations

from typing import NamedTuple

from minigraph_kernels.cpu.llvm.function import Function
from minigraph_kernels.cpu.llvm.values import Reg

# Without the two widths, AVX-512 targets split 512-bit vectors in half. A frame of many pages must touch each in turn,
# or it could step over the guard page into other memory.
_ATTRIBUTES = (
    'attributes #0 = { nounwind "min-legal-vector-width"="512" "prefer-vector-width"="512" "probe-stack"="inline-asm" }'
)


class _Definition(NamedTuple):
    name: str
    function: Function
    is_exported: bool


class Module:
    def __init__(self) -> None:
        self._declarations: dict[str, None] = {}
        self._definitions: list[_Definition] = []
        self._names: dict[str | bytes, str] = {}

    @property
    def length(self) -> int:
        return sum(each.function.length for each in self._definitions)

    @property
    def largest_frame(self) -> int:
        """The most bytes that one function asks of the stack."""
        return max((each.function.stack_bytes for each in self._definitions), default=0)

    def declare(self, line: str) -> None:
        self._declarations[line] = None

    def export(self, name: str, function: Function) -> None:
        self._definitions.append(_Definition(name, function, True))

    def add(self, prefix: str, function: Function) -> str:
        """Returns the name of a private function with this body."""
        body = function.text("", "")
        if body not in self._names:
            self._names[body] = f"{prefix}{len(self._names)}"
            self._definitions.append(_Definition(self._names[body], function, False))
        return self._names[body]

    def data(self, content: bytes) -> Reg:
        """A pointer to read-only bytes."""
        if content not in self._names:
            self._names[content] = name = f"data{len(self._names)}"
            escaped = "\\" + content.hex("\\") if content else ""
            self.declare(f'@{name} = private constant [{len(content)} x i8] c"{escaped}", align 64')
        return Reg("ptr", 1, f"@{self._names[content]}")

    def text(self) -> str:
        linked = [
            each.function.text(each.name, "dso_local" if each.is_exported else "internal") for each in self._definitions
        ]
        return "\n".join([*self._declarations, *linked, _ATTRIBUTES])

    def pieces(self, count: int) -> list[str]:
        """That many texts of about equal length, to be compiled apart and linked together. Each has its own data."""
        if count == 1:
            return [self.text()]
        lines, lengths = [list(self._declarations) for _ in range(count)], [0] * count
        for name, function, _ in sorted(self._definitions, key=lambda each: -each.function.length):
            shortest = lengths.index(min(lengths))
            lengths[shortest] += function.length
            for number, own in enumerate(lines):
                own.append(function.text(name, "dso_local") if number == shortest else function.declaration(name))
        return ["\n".join([*own, _ATTRIBUTES]) for own in lines]
