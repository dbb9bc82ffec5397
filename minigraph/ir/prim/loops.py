"""Loops inside a lowering."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from minigraph.ir import primitives as p
from minigraph.ir.builder import current
from minigraph.ir.core import Block, Type, Value
from minigraph.ir.prim.reductions import reduce


def repeat(
    step: Callable[..., tuple[Value, Sequence[Value]]],
    initial: Sequence[Value],
    is_needed: Value,
    types: Sequence[Type] = (),
    symbols: Sequence[str] = (),
) -> Sequence[Value]:
    """Replaces values by what `step` makes of them, for as long as any of the flags that it returns first is true.

    Values that change shape need `types`, in which `symbols` stand for the sizes that change.
    """

    def anywhere(flags: Value) -> Value:
        return reduce("or", flags, range(flags.rank)) if flags.rank else flags

    builder = current()
    carried = tuple(map(Value, types or [value.type for value in initial]))
    with builder.nested() as nodes:
        goes_on, following = step(*carried)
        results = (anywhere(goes_on), *following)
    loop = p.While(tuple(value.type for value in carried), tuple(symbols))
    return builder.add(loop, [anywhere(is_needed), *initial], [Block(carried, tuple(nodes), results)]).results
