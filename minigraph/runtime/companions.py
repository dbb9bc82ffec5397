"""Ops that should run along with another, though nothing makes them, and a warning for a step that omits them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from minigraph.framework import Graph, GraphKeys, Operation, Tensor
from minigraph.framework.location import warn_at_user_line
from minigraph.ops.core import OPS
from minigraph.ops.core.static import constant_value
from minigraph.passes import StepGraph

_KEY = ("__companions",)
"""A key that is no string keeps a collection out of exported graphs."""


class _Expectation(NamedTuple):
    op: Operation
    companions: Sequence[Operation]
    purpose: str
    condition: Any
    message: str


def expect_companions(
    op: Operation, companions: Sequence[Operation], purpose: str, condition: Any, message: str
) -> None:
    """Says that a step that runs `op` should run `companions` too, when `condition` (True, or a tensor) holds.

    Companions with the same `purpose` stand in for each other.
    """
    op.graph.add_to_collection(_KEY, _Expectation(op, companions, purpose, condition, message))


class CompanionWatch:
    """Warns at most once in a session, and never about a purpose that one of its steps has served.

    A step that trains is suspect unless the condition is known not to hold. Any other step may only be taking a look,
    so it is suspect if the condition is known to hold and nothing in the graph waits for the companions.
    """

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._served: set[str] = set()
        self._awaited: set[str] = set()
        self._ops_searched = 0
        self._has_warned = False

    def check(self, step: StepGraph, feeds: Mapping[Any, Any]) -> None:
        """Looks at a step before its first run."""
        expected: list[_Expectation] = [] if self._has_warned else self._graph.get_collection(_KEY)
        self._served.update(each.purpose for each in expected if any(op.name in step.ops for op in each.companions))
        unmet = [each for each in expected if each.op.name in step.ops and each.purpose not in self._served]
        if not unmet:
            return
        trains = self._trains(step)
        fed = {self._graph.as_graph_element(key): value for key, value in feeds.items()}
        for each in unmet:
            holds = self._truth(each.condition, fed)
            if holds is not False and (trains or (holds and not self._is_awaited(each.purpose, expected))):
                self._has_warned = True
                warn_at_user_line(f"{each.message}\n  in {each.op.describe()}")
                return

    def _trains(self, step: StepGraph) -> bool:
        trainable = {variable.op.name for variable in self._graph.get_collection(GraphKeys.TRAINABLE_VARIABLES)}
        writers = (op for op in step.ops.values() if op.type in OPS and OPS[op.type].writes and op.inputs)
        return any(op.inputs[0].op in trainable for op in writers)

    def _truth(self, condition: Any, fed: Mapping[Tensor | Operation, Any]) -> bool | None:
        """None if only running can tell."""
        if isinstance(condition, bool):
            return condition
        flag: Any = self._graph.as_graph_element(condition)
        while flag not in fed and flag.op.type in ("Identity", "PlaceholderWithDefault"):
            flag = flag.op.inputs[0]
        value = fed[flag] if flag in fed else constant_value(flag)
        return bool(value) if isinstance(value, int | np.generic | np.ndarray) and np.size(value) == 1 else None

    def _is_awaited(self, purpose: str, expected: Sequence[_Expectation]) -> bool:
        purposes = {op: each.purpose for each in expected for op in each.companions}
        if self._ops_searched < self._graph.version:
            fresh = self._graph.get_operations()[self._ops_searched :]
            self._awaited.update(purposes[other] for op in fresh for other in op.control_inputs if other in purposes)
            self._ops_searched += len(fresh)
        return purpose in self._awaited
