"""`CriticalSection`."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any

from minigraph.framework import Operation, constant, executing_eagerly, get_default_graph, name_scope, nest
from minigraph.ops import arrays, control
from minigraph.ops.control.structures import as_leaf, parts, rebuilt
from minigraph.ops.core import OPS

_WAITING = ("QueueEnqueue", "QueueDequeue", "ReaderRead", "AccumulatorTake")


def _may_wait(op: Operation) -> bool:
    return getattr(OPS.get(op.type), "blocks", False) or any(word in op.type for word in _WAITING)


class CriticalSection:
    """Runs each function that it is given as a whole, within a step and across threads.

    It needs no lock in a graph: a branch is ordered as one op, and steps that write one variable take turns.
    """

    def __init__(
        self,
        name: str | None = None,
        shared_name: str | None = None,
        critical_section_def: Any = None,
        import_scope: str | None = None,
    ) -> None:
        if critical_section_def is not None:
            raise ValueError("critical_section_def is not supported.")
        with name_scope(name, "CriticalSection") as scope:
            self.name = f"{scope}MutexV2"
        self._lock, self._owner = threading.Lock(), 0

    def execute(self, fn: Callable[[], Any], exclusive_resource_access: bool = True, name: str | None = None) -> Any:
        """The result of `fn()`. Every section has its variables to itself, so the flag is a hint without effect."""
        if self._owner == threading.get_ident():
            raise ValueError("The function attempts to directly access the CriticalSection in which it runs.")
        with self._lock, name_scope(name, "critical_section_execute"):
            self._owner = threading.get_ident()
            try:
                return fn() if executing_eagerly() else _as_one_op(fn)
            finally:
                self._owner = 0


def _as_one_op(fn: Callable[[], Any]) -> Any:
    graph = get_default_graph()
    returned: list[Any] = []
    leaves: list[Any] = []

    def body() -> list[Any]:
        version = graph.version
        returned.append(fn())
        for op in filter(_may_wait, graph.get_operations()[version:]):
            raise NotImplementedError(f"A critical section cannot hold {op.describe()}, which lets other steps run.")
        given = [leaf for leaf in nest.flatten(returned[0]) if leaf is not None]
        leaves.extend(x if isinstance(x, Operation) else as_leaf(x) for x in given)
        return [*leaves, constant(True)]

    def stand_in(leaf: Any) -> Any:
        if isinstance(leaf, Operation):
            return constant(False)
        return rebuilt(leaf, (arrays.zeros([size or 0 for size in x.shape.sizes or ()], x.dtype) for x in parts(leaf)))

    results = control.cond(constant(True), body, lambda: [*map(stand_in, leaves), constant(False)], strict=True)
    outputs = (result.op if isinstance(leaf, Operation) else result for leaf, result in zip(leaves, results))
    return nest.map_structure(lambda leaf: None if leaf is None else next(outputs), returned[0])
