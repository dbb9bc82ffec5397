"""How a step's values are split among devices, and what travels between them, for people to read."""

from __future__ import annotations

from typing import NamedTuple

from minigraph.ir import Program, Size
from minigraph.ir import primitives as p
from minigraph.ir.printer import format_scope, sharded_type


class Transfer(NamedTuple):
    """A collective, or a call of MPI. `bytes` is the size of what one device puts in."""

    kind: str
    description: str
    bytes: Size
    ops: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.kind} {self.description}: {self.bytes} bytes from {', '.join(self.ops)}"


def transfers(program: Program) -> tuple[Transfer, ...]:
    found = []
    for node in program.body.walk():
        if isinstance(primitive := node.primitive, p.Collective):
            kind, scope = primitive.name, format_scope(primitive)
        elif isinstance(primitive, p.Exchange):
            kind, scope = primitive.kind, f"among {len(primitive.groups[0])} ranks"
        else:
            continue
        type = node.operands[0].type
        found.append(Transfer(kind, f"{type} {scope}", type.bytes, node.origin))
    return tuple(found)


def shardings(program: Program) -> dict[str, str]:
    """An op's result is the last value that came from it."""
    named = {port.name: value for port, value in zip(program.inputs, program.body.parameters)}
    named |= {node.origin[0]: node.results[0] for node in program.body.walk() if node.origin and node.results}
    return {name: sharded_type(value) for name, value in named.items()}
