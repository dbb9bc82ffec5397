"""A step that is ready to run, and the engine that runs one on NumPy."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from minigraph.ir import Port, Program, evaluate
from minigraph.ir.core import Guard
from minigraph.ir.evaluator import exhausted
from minigraph.ir.primitives import Exchange
from minigraph.ir.scalars import Array
from minigraph.passes import StepGraph
from minigraph.runtime.host import Host, unboxed
from minigraph.runtime.storage import Claim, Storage

Quick: TypeAlias = Callable[..., list[Any] | None]
"""Takes a workspace and the fed values. Gives the list of results, or None to decline. Raises `StepFailure`."""


class Step:
    """One version of a step, for the shapes that its guards and parameters allow."""

    def __init__(
        self,
        graph: StepGraph,
        storage: Storage,
        inputs: Sequence[Port],
        outputs: Sequence[Port],
        guards: Sequence[Guard],
    ) -> None:
        self.graph, self.storage = graph, storage
        self.inputs, self.outputs, self.guards = inputs, outputs, guards
        self.has_exchanges = False
        self.writes = frozenset(port.name for port in outputs if port.kind != "fetch")
        self.uses = self.writes | {port.name for port in inputs if port.kind == "variable"}

    def argument(self, port: Port, feeds: Mapping[str, Array]) -> Array:
        if port.kind == "constant":
            value: Array = self.graph.find(port.name).attrs["value"]
            return value
        return (feeds if port.kind == "feed" else self.storage.arrays)[port.name]

    def run(self, feeds: Mapping[str, Array], claim: Claim) -> list[Any]:
        """Stores the new variables, and returns the fetched values. The caller holds `claim`."""
        raise NotImplementedError

    def quick(self, feed_names: Sequence[str], layout: Sequence[int | None]) -> Quick | None:
        """A way to run without Python, taking feeds in this order, and giving the fetches that `layout` numbers."""
        return None


def fetched(array: Array) -> Any:
    return array[()] if array.ndim == 0 else array


class EvaluatedStep(Step):
    def __init__(self, graph: StepGraph, storage: Storage, program: Program) -> None:
        super().__init__(graph, storage, program.inputs, program.outputs, program.guards)
        self._program = program
        if graph.placement.rank is not None:
            self.has_exchanges = any(isinstance(node.primitive, Exchange) for node in program.body.walk())

    def run(self, feeds: Mapping[str, Array], claim: Claim) -> list[Any]:
        arguments = [self.argument(port, feeds) for port in self.inputs]
        results = map(unboxed, evaluate(self._program, arguments, Host(self.graph, self.storage, claim)))
        # A result may be a view of a variable that is about to change.
        owners = {id(_owner(array)) for port, array in zip(self.inputs, arguments) if port.kind == "variable"}
        kept: list[Array] = []
        try:
            for port, result in zip(self.outputs, results):
                is_shared = port.kind == "fetch" or id(_owner(result)) in owners
                kept.append(np.array(result, order="C") if is_shared else result)
            for port, result in zip(self.outputs, kept):
                if port.kind != "fetch":
                    self.storage.put(port.name, result)
        except MemoryError as error:
            raise exhausted(error, (port.name.partition(":")[0],)) from None
        return [fetched(result) for port, result in zip(self.outputs, kept) if port.kind == "fetch"]


def _owner(array: Any) -> Any:
    while getattr(array, "base", None) is not None:
        array = array.base
    return array
