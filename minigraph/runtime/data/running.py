"""Runs the functions of a pipeline, each as a step of a private session."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from minigraph.framework import Graph, Operation, Tensor, errors
from minigraph.framework.errors import OpError
from minigraph.ir.prim import StepFailure
from minigraph.ir.scalars import Array
from minigraph.ops.core import OPS
from minigraph.ops.core.resources import Resource
from minigraph.passes import StepGraph
from minigraph.runtime.calls import Call, Request
from minigraph.runtime.data.origins import kept
from minigraph.runtime.data.preludes import Prelude, as_array
from minigraph.runtime.data.sources import Context, Element
from minigraph.runtime.data.tracing import VARIABLE_TYPES, ElementFunction
from minigraph.runtime.session import Session
from minigraph.runtime.storage import Storage


class _BareRequest(Request):
    """Unlike a user's, it may feed and fetch datasets and handles, and its values need no converting."""

    def __init__(self, fetches: Sequence[Tensor | Operation], feeds: Sequence[Tensor]) -> None:
        self.fetches, self.feed_names = list(fetches), [feed.name for feed in feeds]
        self._fed = tuple(feeds)

    def canonical(self) -> tuple[tuple[Tensor | Operation, ...], tuple[Tensor, ...]]:
        return tuple(dict.fromkeys(self.fetches)), self._fed


class Runner(Session):
    """One step of `graph`, which uses the variables and resources of `storage`."""

    def __init__(
        self,
        graph: Graph,
        storage: Storage,
        inputs: Sequence[Tensor],
        outputs: Sequence[Tensor],
        effects: Sequence[Operation] = (),
    ) -> None:
        self._outer, self._count = storage, len(outputs)
        self._has_variables = any(op.type in VARIABLE_TYPES for op in graph.get_operations())
        timeout = storage.resources.timeout_secs
        super().__init__(graph=graph)
        storage.resources.timeout_secs = timeout
        request = _BareRequest([*outputs, *effects], inputs)
        self._call = Call(request, self._plan(request, self._compiler), self._quick_calls.add)

    def _open_storage(self) -> Storage:
        if self._has_variables:
            return self._outer
        # With a storage of its own, the step need not take turns with the session's.
        storage = super()._open_storage()
        storage.resources = self._outer.resources
        return storage

    def _step_graph(self, request: Request) -> StepGraph:
        return super()._step_graph(request).replace(allow_soft_placement=True)

    def restart_generators(self) -> None:
        for op in self._call.plan.graph.every_op():
            declare = OPS[op.type].state if op.type in OPS else None
            if declare and (state := declare(op.name, op.attrs)).initial:
                self._storage.put(state.key, state.initial())

    def apply(self, arrays: Sequence[Array]) -> Element | OpError:
        call = self._call
        try:
            # Only the session that owns a storage is told when its variables move.
            results = None if self._has_variables else call.quick(self._workspace, *arrays)
            if results is None:
                results = call.run([np.require(array, requirements=["C", "A"]) for array in arrays])
        except StepFailure as failure:
            error = self._public_error(failure)
            assert isinstance(error, OpError)
            error.__cause__ = failure.__cause__
            return error
        return [*map(as_array, results[: self._count])]


class _Prepared:
    """A function that is ready to run. It does not refer to the `ElementFunction`, under which it is kept weakly."""

    def __init__(self, function: ElementFunction, storage: Storage) -> None:
        prelude, self.runner = Prelude(function), None
        if prelude.fetches or function.effects:
            self.runner = Runner(function.graph, storage, prelude.feeds, prelude.fetches, function.effects)
        self.apply = prelude.before(self.runner.apply if self.runner else None)


class _Functions(Resource):
    def __init__(self) -> None:
        self.prepared: weakref.WeakKeyDictionary[ElementFunction, _Prepared] = weakref.WeakKeyDictionary()


def _prepare(function: ElementFunction, context: Context) -> _Prepared:
    """As in TensorFlow, each iterator has its own random numbers, and seeded ones start again when it does."""
    if function not in context.memory:
        shared = context.storage.resources.find_or_make("", ":dataset functions", {}, _Functions)
        assert isinstance(shared, _Functions)
        prepared = context.lasting if function.graph._own_state else shared.prepared
        if function not in prepared:
            prepared[function] = _Prepared(function, context.storage)
        context.memory[function] = prepared[function]
        if runner := prepared[function].runner:
            runner.restart_generators()
    found: _Prepared = context.memory[function]
    return found


def _never_the_end(result: Element | OpError) -> Element | OpError:
    if not isinstance(result, errors.OutOfRangeError):
        return result
    message = f"Only the function of `map` may end a dataset by raising OutOfRangeError: {result.message}"
    return errors.InternalError(result.node_def, result.op, message)


class Closure:
    """A function with the values of the outer tensors that it uses."""

    def __init__(self, function: Any, captured: Sequence[Array]) -> None:
        if not isinstance(function, ElementFunction):
            raise errors.UnimplementedError(None, None, "The function of a dataset in a graph file cannot run.")
        self.function, self._captured = function, kept(captured)

    def bind(self, context: Context, may_end: bool = False) -> Callable[[Element], Element | OpError]:
        """Unless the function `may_end` the data, an `OutOfRangeError` in it must not look like that end."""
        apply, captured = _prepare(self.function, context).apply, self._captured
        call = (lambda element: apply([*element, *captured])) if captured else apply
        return call if may_end else lambda element: _never_the_end(call(element))
