"""A function as traced for one signature."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

from minigraph.framework import Graph, Operation, Tensor, TensorSpec, get_default_graph, hooks, name_scope, nest
from minigraph.framework.conversion import convert
from minigraph.framework.eager import EagerHandle
from minigraph.framework.scopes import control_dependencies
from minigraph.ops import basic
from minigraph.runtime.eager import state
from minigraph.runtime.eager.callbacks import is_py_function, sharing_variables
from minigraph.runtime.eager.inlining import Copy, Rewrite
from minigraph.runtime.eager.ordering import ProgramOrder
from minigraph.runtime.eager.taping import Taping
from minigraph.runtime.eager.tracing import FunctionGraph, FunctionSession


def as_outputs(result: Any) -> Any:
    """What a function returned, with a tensor for each leaf but None and ops."""

    def leaf(value: Any) -> Any:
        try:
            return value if value is None or isinstance(value, Operation) else convert(value)
        except TypeError as error:
            raise TypeError(f"A function can return only tensors and what converts to them: {error}") from None

    return nest.map_structure(leaf, result, expand_composites=True)


def after_effects(outputs: Any, effects: Sequence[Operation]) -> Any:
    """In a graph, fetching any result of a call runs all its effects. A call without results gives an op."""

    def waiting(leaf: Any) -> Any:
        if isinstance(leaf, Operation):
            return basic.group(leaf, effects)
        return leaf if leaf is None else basic.identity(leaf)

    with control_dependencies(effects):
        return basic.no_op() if outputs is None else nest.map_structure(waiting, outputs, expand_composites=True)


class Trace:
    """The graph of one run of a Python function on placeholders. `body` takes one for each of `specs`.

    If it `is_wrapped`, only control edges order its ops, and those that no result needs do not run.
    """

    def __init__(
        self,
        name: str,
        body: Callable[[list[Tensor]], Any],
        specs: Sequence[TensorSpec],
        values: Sequence[Any],
        is_wrapped: bool = False,
    ) -> None:
        self.graph = graph = FunctionGraph(name)
        graph.is_wrapped = is_wrapped
        order = ProgramOrder(graph)
        with graph.as_default(), hooks.observers.push(None), hooks.observers.push(None if is_wrapped else order):
            self.inputs = [basic.placeholder(x.dtype.base_dtype, x.shape, x.name or "argument") for x in specs]
            graph.arguments = {x: value for x, value in zip(self.inputs, values) if isinstance(value, Tensor)}
            self.structured_outputs = as_outputs(body(self.inputs))
            self._leaves = nest.flatten(self.structured_outputs, expand_composites=True)
            self.outputs = [leaf for leaf in self._leaves if isinstance(leaf, Tensor)]
            targets = [leaf for leaf in self._leaves if isinstance(leaf, Operation) and leaf.graph is graph]
            self._effects = [*order.pending(None), *targets]
        graph.arguments = {}
        graph.finalize()
        self._fetches = [*self.outputs, *self._effects]
        self._ops = [op for op in graph.get_operations() if op.region is None]
        self._borrowed = [outer for outer, _ in graph.captures if not outer.is_eager]

    def suits(self, graph: Graph) -> bool:
        """False if it uses a tensor of a function that `graph` is not part of."""
        if not self._borrowed:
            return True
        return all(x.graph in FunctionGraph.nesting(graph) for x in self._borrowed if x.graph.building_function)

    def inline(self, values: Sequence[Tensor], rewrite: Rewrite | None = None) -> Any:
        """Adds a copy of the ops to the default graph, and gives the results."""
        graph = get_default_graph()
        if isinstance(graph, FunctionGraph):
            graph.callees.append(self.graph)
        with name_scope("PartitionedCall"), control_dependencies(self.graph.outer_controls):
            # One tensor may be given twice, and its shape must not take on what the function says of it.
            copy = Copy(self.graph, {x: basic.identity(value) for x, value in zip(self.inputs, values)}, rewrite)
            copy.add(self._ops)
            leaves = [
                copy.tensor(x) if isinstance(x, Tensor) else copy.op(x) if x in self._effects else x
                for x in self._leaves
            ]
            outputs = nest.pack_sequence_as(self.structured_outputs, leaves, expand_composites=True)
            return outputs if graph.building_function else after_effects(outputs, [*map(copy.op, self._effects)])

    @functools.cached_property
    def _session(self) -> FunctionSession:
        if self._borrowed:
            raise TypeError(
                f"The function {self.graph.name!r} uses {self._borrowed[0]!r}, which belongs to a graph or to another "
                "function, and is used outside it, where it has no value."
            )
        return FunctionSession(graph=self.graph)

    @functools.cached_property
    def _taping(self) -> Taping:
        return Taping(self._session, self.outputs, self._effects)

    @functools.cached_property
    def _sharing(self) -> Trace | None:
        """A step stores its variables only when it ends, so it must hand them to any eager code in its middle."""
        handles = [outer for outer, _ in self.graph.captures if isinstance(outer, EagerHandle)]
        if not (handles and any(map(is_py_function, self.graph.get_operations()))):
            return None
        rewrite, specs = functools.partial(sharing_variables, handles), [*map(TensorSpec.from_tensor, self.inputs)]
        return Trace(self.graph.name, lambda inputs: self.inline(inputs, rewrite), specs, ())

    def call(self, values: Sequence[Tensor]) -> Any:
        """Runs the step."""
        if self._sharing is None:
            return self._run(values)
        with state.lending:
            return self._sharing._run(values)

    def _run(self, values: Sequence[Tensor]) -> Any:
        feeds = dict(zip(self.inputs, values))
        outputs = self._taping.call(feeds) if hooks.observers.entries else None
        if outputs is None:
            outputs = self._session.call(self._fetches, feeds)
        if isinstance(self.structured_outputs, Tensor):
            return outputs[0]
        if self.structured_outputs is None:
            return None
        remaining = iter(outputs)
        leaves = [next(remaining) if isinstance(leaf, Tensor) else None for leaf in self._leaves]
        return nest.pack_sequence_as(self.structured_outputs, leaves, expand_composites=True)
