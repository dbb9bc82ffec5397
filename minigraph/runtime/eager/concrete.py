"""A function as traced for one signature, and its gradient."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from minigraph.framework import Operation, Tensor, TensorSpec, dtypes, hooks, nest
from minigraph.framework.conversion import convert
from minigraph.framework.eager import EagerTensor, eager_graph
from minigraph.framework.location import user_location
from minigraph.ops import basic
from minigraph.ops.autodiff import GradientTape
from minigraph.ops.autodiff.walker import Walker, carries_gradient
from minigraph.runtime.eager.callbacks import is_py_function
from minigraph.runtime.eager.ordering import ProgramOrder
from minigraph.runtime.eager.tracing import FunctionGraph, FunctionSession


def as_outputs(result: Any) -> Any:
    """What a function returned, with a tensor for each leaf but None and ops."""

    def leaf(value: Any) -> Any:
        try:
            return value if value is None or isinstance(value, Operation) else convert(value)
        except TypeError as error:
            raise TypeError(f"A function can return only tensors and what converts to them: {error}") from None

    return nest.map_structure(leaf, result, expand_composites=True)


class _Backward(NamedTuple):
    """The step that gives the gradients of some sources, from what the forward step kept."""

    kept: list[Tensor]
    weights: list[Tensor]
    gradients: list[Any]


class Trace:
    """The graph of one run of a Python function on placeholders. `body` takes one for each of `specs`."""

    def __init__(
        self, name: str, body: Callable[[list[Tensor]], Any], specs: Sequence[TensorSpec], values: Sequence[Any]
    ) -> None:
        self.graph = graph = FunctionGraph(name)
        order = ProgramOrder(graph)
        with graph.as_default(), hooks.observers.push(None), hooks.observers.push(order):
            self.inputs = [basic.placeholder(spec.dtype, spec.shape, spec.name or "argument") for spec in specs]
            graph.arguments = {x: value for x, value in zip(self.inputs, values) if isinstance(value, Tensor)}
            self.structured_outputs = as_outputs(body(self.inputs))
            self._leaves = nest.flatten(self.structured_outputs, expand_composites=True)
            self.outputs = [leaf for leaf in self._leaves if isinstance(leaf, Tensor)]
            self._effects = [*order.pending(None), *(leaf for leaf in self._leaves if isinstance(leaf, Operation))]
        graph.arguments = {}
        graph.finalize()
        self._fetches = [*self.outputs, *self._effects]
        # A step stores its variables only when it ends, so eager code in its middle could not share them.
        has_variables = any(outer.variable is not None for outer, _ in graph.captures)
        self._needs_python = has_variables and any(map(is_py_function, graph.get_operations()))
        self._session = FunctionSession(graph=graph)
        self._backward: dict[tuple[Tensor, ...], _Backward | None] = {}

    def _run(self, fetches: list[Any], feeds: Sequence[Tensor], values: Sequence[Any]) -> list[Tensor]:
        if not fetches:
            return []
        results = self._session.run(fetches, {feed: value.array for feed, value in zip(feeds, values)})
        return [
            EagerTensor(np.asarray(result, object if fetch.dtype is dtypes.string else None), fetch.dtype)
            for fetch, result in zip(fetches, results)
            if result is not None
        ]

    def _packed(self, outputs: list[Tensor]) -> Any:
        if isinstance(self.structured_outputs, Tensor):
            return outputs[0]
        remaining = iter(outputs)
        leaves = [next(remaining) if isinstance(leaf, Tensor) else None for leaf in self._leaves]
        return nest.pack_sequence_as(self.structured_outputs, leaves, expand_composites=True)

    def call(self, values: Sequence[Tensor], run_python: Callable[[], Any]) -> Any:
        """Runs the step. `run_python` is for when one step cannot do, as for tapes that need to see each op."""
        if self._needs_python:
            return run_python()
        if hooks.observers.entries and any(map(carries_gradient, self.outputs)):
            tapes = [each for each in hooks.active_observers() if isinstance(each, GradientTape)]
            pairs = [*zip(values, self.inputs), *self.graph.captures]
            watches = [own for tape in tapes if (own := [pair for pair in pairs if tape.follows(pair[0])])]
            if watches:
                outer, inner = zip(*watches[0])
                backward = self._backward_for(inner) if len(watches) == 1 else None
                return run_python() if backward is None else self._call_recorded(values, outer, backward)
        return self._packed(self._run(self._fetches, self.inputs, values))

    def _backward_for(self, sources: tuple[Tensor, ...]) -> _Backward | None:
        if sources not in self._backward:
            self.graph._finalized = False
            try:
                with self.graph.as_default(), hooks.observers.push(None):
                    self._backward[sources] = self._differentiate(sources)
            except LookupError:
                self._backward[sources] = None  # Only a tape that is asked for this gradient should complain.
            finally:
                self.graph.finalize()
        return self._backward[sources]

    def _differentiate(self, sources: Sequence[Tensor]) -> _Backward | None:
        forward = self.graph.get_operations()
        # What branches, loops and arrays keep for their gradients cannot leave a step.
        if any(op.regions or op.type.startswith("TensorArray") for op in forward):
            return None
        targets = [*filter(carries_gradient, self.outputs)]
        weights = [basic.placeholder(y.dtype, y.shape, "weight") for y in targets]
        gradients = Walker().backpropagate(list(zip(targets, weights)), sources)
        if any(op.regions for op in self.graph.get_operations()[len(forward) :]):
            return None
        used = [x for op in self.graph.get_operations()[len(forward) :] for x in op.inputs]
        used += [x for x in nest.flatten(gradients, expand_composites=True) if x is not None]
        kept = [x for x in dict.fromkeys(used) if x.op.id <= len(forward) and not _is_always_there(x)]
        return _Backward(kept, weights, gradients)

    def _call_recorded(self, values: Sequence[Tensor], sources: Sequence[Tensor], backward: _Backward) -> Any:
        results = self._run([*self.outputs, *backward.kept, *self._effects], self.inputs, values)
        outputs, kept = results[: len(self.outputs)], results[len(self.outputs) :]

        def gradient(op: Operation, *weights: Tensor) -> Any:
            leaves = nest.flatten(backward.gradients, expand_composites=True)
            fetches = [leaf for leaf in leaves if leaf is not None]
            found = self._run(fetches, [*backward.kept, *backward.weights], [*kept, *weights])
            # This has no gradient, so that asking a tape for one fails, and does not give a wrong one.
            _announce("GradientOfFunctionWithoutAnOuterTape", [*sources, *weights], found, None)
            remaining = iter(found)
            filled = [None if leaf is None else next(remaining) for leaf in leaves]
            return nest.pack_sequence_as(backward.gradients, filled, expand_composites=True)

        _announce("PartitionedCall", sources, [*filter(carries_gradient, outputs)], gradient)
        return self._packed(outputs)


def _is_always_there(tensor: Tensor) -> bool:
    return tensor.dtype is dtypes.resource or (tensor.op.type == "Const" and not tensor.op.control_inputs)


def _announce(op_type: str, inputs: Sequence[Tensor], outputs: list[Tensor], gradient: Any) -> None:
    op = Operation(eager_graph, op_type, op_type, inputs, (), {}, user_location())
    op.outputs, op.custom_gradient = outputs, gradient
    hooks.announce(op)
