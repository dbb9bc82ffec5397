"""Recognizes loops that count up to a limit, so that their residuals can have their final size from the start."""

from __future__ import annotations

from collections.abc import Mapping

from minigraph.ir import Element, Value, prim, primitives
from minigraph.ops.control.lowered.regions import Hoister


def is_increment(following: Value, parameter: Value) -> bool:
    """Whether `following` is the signed integer `parameter` plus one."""
    if parameter.rank or parameter.element not in (Element.I32, Element.I64):
        return False
    match following:
        case Value(primitives.Map("add"), (x, y)) if parameter in (x, y):
            return bool(prim.known(y if x is parameter else x) == 1)
    return False


def trip_count(again: Value, counters: Mapping[Value, Value], hoist: Hoister) -> Value | None:
    """How often a loop runs whose body ends with the flag `again`, if every part of that compares a counter.

    `counters` maps the next value of each variable that goes up by one to its initial value.
    """
    match again:
        case Value(primitives.Map("and"), operands):
            first, second = (trip_count(operand, counters, hoist) for operand in operands)
            return first and second and prim.min(first, second)
        case Value(primitives.Map("lt" | "le" as comparison), (counter, inner_limit)) if counter in counters:
            limit = hoist(inner_limit)
            if isinstance(limit, Value):
                span = prim.convert(limit, Element.I64) - prim.convert(counters[counter], Element.I64)
                return prim.max(span + 1 if comparison == "le" else span, 0)
    return None
