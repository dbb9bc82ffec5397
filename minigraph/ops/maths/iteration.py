"""Loops inside a lowering."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from minigraph.ir import Block, Value, prim, primitives


def repeat(
    step: Callable[..., tuple[Value, Sequence[Value]]], initial: Sequence[Value], is_needed: Value
) -> Sequence[Value]:
    """Replaces values by what `step` makes of them, for as long as any of the flags that it returns first is true."""

    def anywhere(flags: Value) -> Value:
        return prim.reduce("or", flags, range(flags.rank))

    builder = prim.current()
    carried = tuple(Value(value.type) for value in initial)
    with builder.nested() as nodes:
        goes_on, following = step(*carried)
        results = (anywhere(goes_on), *following)
    loop = primitives.While(tuple(value.type for value in carried), ())
    return builder.add(loop, [anywhere(is_needed), *initial], [Block(carried, tuple(nodes), results)]).results
