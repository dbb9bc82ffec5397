"""Tells why a step needs an op."""

from __future__ import annotations

from collections import deque

from minigraph.passes import StepGraph

_SHOWN_AT_EACH_END = 6


def explain_need(graph: StepGraph, name: str) -> str:
    """A line with the shortest chain of ops from a fetch to this one, or nothing if it is fetched itself."""
    needed_by: dict[str, str | None] = dict.fromkeys([*(fetch.op for fetch in graph.fetches), *graph.targets])
    pending = deque(needed_by)
    while pending and name not in needed_by:
        if (user := pending.popleft()) in graph.ops:
            fresh = {other: user for other in graph.dependencies(graph.ops[user]) if other not in needed_by}
            needed_by.update(fresh)
            pending.extend(fresh)
    route = [name]
    while (earlier := needed_by.get(route[0])) is not None:
        route.insert(0, earlier)
    if len(route) > 2 * _SHOWN_AT_EACH_END + 1:
        route[_SHOWN_AT_EACH_END:-_SHOWN_AT_EACH_END] = ["..."]
    return f"\n  needed by way of {' -> '.join(route)}" if route[1:] else ""
