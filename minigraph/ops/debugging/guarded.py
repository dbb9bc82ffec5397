"""Host calls that a step makes only when a flag says so, and that cost no Python otherwise."""

from __future__ import annotations

from collections.abc import Sequence

from minigraph.ir import Block, Type, Value, prim, primitives
from minigraph.ops.core import Boxed, lowering


def call_host_if(flag: Value, operands: Sequence[Value | Boxed], types: Sequence[Type] = ()) -> None:
    """Runs the body of the op being lowered for its effect alone, if `flag` is true."""
    builder = prim.current()
    with builder.nested() as nodes:
        lowering().host_call(operands, types)
    builder.add(primitives.If((), ()), [flag], [Block((), tuple(nodes), ()), Block((), (), ())])
