"""Runs a traced function so that tapes can differentiate it, with one compiled step for each order of derivative."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from minigraph.framework import Operation, Tensor, dtypes, hooks, nest
from minigraph.framework.conversion import convert
from minigraph.framework.eager import EagerHandle, eager_graph
from minigraph.framework.location import user_location
from minigraph.ops import basic
from minigraph.ops.autodiff import GradientTape
from minigraph.ops.autodiff.walker import Walker, carries_gradient
from minigraph.runtime.eager import state
from minigraph.runtime.eager.tracing import FunctionGraph, FunctionSession, SoftSession
from minigraph.runtime.host import HostLog

Values = Mapping[Tensor, Tensor]
"""For tensors of the function, the eager ones that they stand for."""


class _Derivative(NamedTuple):
    """Tensors that were added to the function's graph."""

    weights: list[Tensor]
    gradients: list[Any]
    kept: list[Tensor] | None
    """The earlier tensors that the gradients need, if they can all leave a step."""

    @property
    def fetches(self) -> list[Tensor]:
        return [x for x in nest.flatten(self.gradients, expand_composites=True) if x is not None]

    def packed(self, found: Sequence[Tensor]) -> Any:
        remaining = iter(found)
        leaves = [x if x is None else next(remaining) for x in nest.flatten(self.gradients, expand_composites=True)]
        return nest.pack_sequence_as(self.gradients, leaves, expand_composites=True)


class _Past(NamedTuple):
    """All that it takes to repeat a call without its effects."""

    feeds: Values
    stored: Mapping[str, Any]
    log: HostLog


def _tapes() -> list[GradientTape]:
    return [each for each in hooks.active_observers() if isinstance(each, GradientTape)]


def _is_always_there(tensor: Tensor) -> bool:
    return tensor.dtype is dtypes.resource or (tensor.op.type == "Const" and not tensor.op.control_inputs)


def _can_keep(ops: Sequence[Operation]) -> bool:
    """What branches, loops and arrays keep for their gradients cannot leave a step."""
    return not any(op.regions or op.type.startswith(("TensorArray", "TensorList")) for op in ops)


def _announce(op_type: str, inputs: Sequence[Tensor], outputs: Sequence[Tensor], gradient: Any) -> None:
    op = Operation(eager_graph, op_type, op_type, inputs, (), {}, user_location())
    op.outputs, op.custom_gradient = [*filter(carries_gradient, outputs)], gradient
    hooks.announce(op)


class Taping:
    """The derivatives of one trace.

    If it can, the forward step hands out what the backward step needs. Otherwise the backward step repeats the forward
    one, on a copy of the variables and generators as they were, and with the results that the host gave then.
    """

    def __init__(self, session: FunctionSession, outputs: list[Tensor], effects: list[Operation]) -> None:
        graph: Any = session.graph
        self._graph: FunctionGraph = graph
        self._session, self._outputs, self._effects = session, outputs, effects
        self._is_plain = _can_keep(graph.get_operations())
        self._derivatives: dict[tuple[Any, ...], _Derivative] = {}
        self._replayer = SoftSession(graph=graph)
        self._lock = threading.RLock()

    def call(self, feeds: Values) -> list[Tensor] | None:
        """The outputs, or None, with nothing run, if no tape follows an input."""
        candidates = {**feeds, **{inner: outer for outer, inner in self._graph.captures}}
        followed = {tape: [x for x, value in candidates.items() if tape.follows(value)] for tape in _tapes()}
        tapes = [tape for tape, own in followed.items() if own]
        if not tapes or not any(map(carries_gradient, self._outputs)):
            return None
        sources = {x: candidates[x] for tape in tapes for x in followed[tape]}
        derivative = None
        if self._is_plain:
            try:
                derivative = self._derivative(self._outputs, sources)
            except LookupError:
                derivative = None  # Only a tape that is asked for this gradient should complain.
        kept = None if derivative is None else derivative.kept
        needs_past = kept is None or len(tapes) > 1 or tapes[0].is_persistent
        past = _Past(feeds, state.snapshot(self._graph.state_keys()) if needs_past else {}, HostLog())
        with past.log.in_use(needs_past):
            results = self._session.call([*self._outputs, *(kept or ()), *self._effects], feeds)
        outputs = results[: len(self._outputs)]
        known = None if kept is None else dict(zip(kept, results[len(outputs) :]))
        gradient = self._gradient(self._outputs, sources, known, past if needs_past else None)
        _announce("PartitionedCall", [*sources.values()], outputs, gradient)
        return outputs

    def _gradient(
        self, targets: list[Tensor], sources: Values, known: Values | None, past: _Past | None
    ) -> Callable[..., Any]:
        def gradient(op: Operation, *given: Tensor) -> Any:
            derivative = self._derivative(targets, sources)
            weights = dict(zip(derivative.weights, given))
            inputs = {**sources, **weights}
            is_followed = any(tape.follows(x) for tape in _tapes() for x in inputs.values())
            now = past and _Past({**past.feeds, **weights}, past.stored, past.log.continued())
            if known is not None and not (now and is_followed):
                found = self._session.call(derivative.fetches, {**known, **weights})
            else:
                assert now is not None
                found = self._replay(derivative.fetches, now)
            if is_followed and now is not None:
                _announce(
                    "PartitionedCall", [*inputs.values()], found, self._gradient(derivative.fetches, inputs, None, now)
                )
            elif is_followed:
                # This has no gradient, so that asking a tape for one fails, and does not give a wrong one.
                _announce("GradientOfFunctionWithoutAnOuterTape", [*inputs.values()], found, None)
            return derivative.packed(found)

        return gradient

    def _replay(self, fetches: list[Tensor], past: _Past) -> list[Tensor]:
        with self._lock, past.log.in_use():
            # A custom gradient may read variables that the call did not.
            later = [x.key for x, _ in self._graph.captures if isinstance(x, EagerHandle) and x.key not in past.stored]
            self._replayer.load({**state.snapshot(later), **past.stored})
            return self._replayer.call(fetches, past.feeds)

    def _derivative(self, outputs: list[Tensor], sources: Values) -> _Derivative:
        key = (*outputs, None, *sources)
        with self._lock:
            if key not in self._derivatives:
                with self._graph.reopened():
                    self._derivatives[key] = self._differentiate([*filter(carries_gradient, outputs)], [*sources])
            return self._derivatives[key]

    def _differentiate(self, targets: list[Tensor], sources: list[Tensor]) -> _Derivative:
        version = self._graph.version
        weights = [basic.placeholder(y.dtype, y.shape, "weight") for y in targets]
        found = Walker().backpropagate(list(zip(targets, weights)), sources)
        gradients = nest.map_structure(lambda x: x if x is None else convert(x), found, expand_composites=True)
        derivative, added = _Derivative(weights, gradients, None), self._graph.get_operations()[version:]
        if not (self._is_plain and _can_keep(added)):
            return derivative
        used = dict.fromkeys([*(x for op in added if op.region is None for x in op.inputs), *derivative.fetches])
        return derivative._replace(kept=[x for x in used if x.op.id <= version and not _is_always_there(x)])
