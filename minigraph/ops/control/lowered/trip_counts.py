"""Recognizes loops that count up to a limit, so that their residuals can have their final size from the start."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from minigraph.ir import Element, Value, prim, primitives, sizes
from minigraph.ops.control.lowered.regions import Hoister, are_equal
from minigraph.ops.core import Lowered


def is_increment(following: Value, parameter: Value) -> bool:
    """Whether `following` is the signed integer `parameter` plus one."""
    if parameter.rank or parameter.element not in (Element.I32, Element.I64):
        return False
    match following:
        case Value(primitives.Map("add"), (x, y)) if parameter in (x, y):
            return bool(prim.known(y if x is parameter else x) == 1)
    return False


def _steps(comparison: str, start: Value, limit: Value) -> Value:
    """For how many numbers from `start` on the comparison with `limit` holds."""
    span = prim.convert(limit, Element.I64) - prim.convert(start, Element.I64)
    span = span + 1 if comparison == "le" else span
    if (comparison == "lt" and limit.element is Element.I32) or _is_symbolic_size(span):
        return prim.max(span, 0)
    # The span may have overflowed, and no counter ever passes the greatest number of its type.
    is_endless = span <= 0
    if comparison == "le":
        is_endless |= prim.eq(limit, limit.element.limits[1])
    return prim.select(prim.apply(comparison, start, limit), prim.select(is_endless, sizes.LIMIT, span), 0)


def _is_symbolic_size(x: Value) -> bool:
    entries = prim.current().contents.of(x)
    return entries is not None and isinstance(entries.item(), sizes.Polynomial)


def _count(flag: Value, counters: Mapping[Value, Value], outside: Callable[[Value], Lowered | None]) -> Value | None:
    match flag:
        case Value(primitives.Map("and"), operands):
            first, second = (_count(operand, counters, outside) for operand in operands)
            return first and second and prim.min(first, second)
        case Value(primitives.Map("lt" | "le" as comparison), (counter, inner_limit)) if counter in counters:
            limit = outside(inner_limit)
            if isinstance(limit, Value):
                return _steps(comparison, counters[counter], limit)
    return None


def trip_count(enters: Value, again: Value, counters: Mapping[Value, Value], hoist: Hoister) -> Value | None:
    """How often a loop runs whose body ends with the flag `again`, if every part of that compares a counter.

    `counters` maps the next value of each variable that goes up by one to its initial value.
    """
    count = _count(again, counters, hoist)
    if count is None:
        return None
    if are_equal(count, _count(enters, {start: start for start in counters.values()}, lambda limit: limit)):
        return count
    # A limit that is a loop variable may have another value before the first iteration than after each.
    return prim.select(enters, prim.max(count, 1), 0)
