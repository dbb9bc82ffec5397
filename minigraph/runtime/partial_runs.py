"""One step that is fed and fetched in several calls. Each call is a step of its own, fed what earlier ones kept."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np

from minigraph.framework import Graph, Operation, Tensor, dtypes, errors
from minigraph.ops.core import OPS
from minigraph.ops.core.declaration import HostOpDef
from minigraph.ops.state.storage import REF_VARIABLE_TYPES, aliased
from minigraph.runtime.calls import Request

Fetch: TypeAlias = Tensor | Operation


def _has_effect(op: Operation) -> bool:
    """Whether running it again could change something, or give another result."""
    if op.regions:
        return any(_has_effect(inner) for region in op.regions for inner in region.ops)
    if op.type not in OPS or op.type in REF_VARIABLE_TYPES or any(y.dtype is dtypes.resource for y in op.outputs):
        return False
    definition = OPS[op.type]
    return bool(definition.writes or definition.state) or isinstance(definition, HostOpDef)


def _reach(fetches: Iterable[Fetch], is_given: Callable[[Tensor], bool]) -> tuple[set[Operation], list[Tensor]]:
    """The ops that the fetches need, and the given tensors at which the search stopped."""
    ops: set[Operation] = set()
    given: dict[Tensor, None] = {}
    pending = list(fetches)
    while pending:
        need = pending.pop()
        if isinstance(need, Tensor):
            if is_given(need):
                given[need] = None
            else:
                pending.append(need.op)
        elif need not in ops:
            ops.add(need)
            inner = [each for region in need.regions for op in region.ops for each in op.control_inputs]
            pending += [*need.inputs, *need.control_inputs, *(op for op in inner if op.region is None)]
    return ops, list(given)


def _refuse(message: str) -> Exception:
    return errors.InvalidArgumentError(None, None, message)


class PartialRun:
    """What is yet to be fed and fetched, and the values that later calls need."""

    def __init__(self, graph: Graph, request: Request) -> None:
        self._graph = graph
        self._feeds, self._fetches = {feed.tensor for feed in request.feeds}, set(request.fetches)
        self._unfed, self._unfetched = set(self._feeds), set(self._fetches)
        self._values: dict[Tensor, Any] = {}
        self._done: set[Operation] = set()
        self._has_arrays = any(op.type.startswith("TensorArray") for op in graph.get_operations())

    @property
    def is_finished(self) -> bool:
        return not (self._unfed or self._unfetched)

    def advance(self, request: Request, values: Iterable[Any], run: Callable[..., Any]) -> list[Any]:
        """The values of the request's fetches. `run` runs one step."""
        fed = {feed.tensor: np.array(array) for feed, array in zip(request.feeds, request.convert(values))}
        _check_named("feed", "fed", list(fed), self._feeds, self._unfed)
        _check_named("fetch", "fetched", request.fetches, self._fetches, self._unfetched)
        known = self._values | fed
        wanted = [fetch for fetch in dict.fromkeys(request.fetches) if fetch not in self._done]
        ops, inputs = _reach(wanted, lambda x: x in known or x in self._feeds)
        for tensor in inputs:
            if tensor not in known:
                raise _refuse(f"The fetches can't be computed from the feeds so far: they need {tensor.name}.")
        for op in filter(_has_effect, ops & self._done):
            message = "This partial run would have to run an op twice. Fetch all that depends on it in one call."
            raise errors.UnimplementedError(None, op, message)
        later = self._unfetched.difference(request.fetches)
        _, ends = _reach(later, lambda x: x in known or x in self._feeds or (x.op in ops and self._can_keep(x)))
        kept = [tensor for tensor in ends if tensor not in known and tensor not in self._feeds]
        results, saved = run((wanted, kept), {tensor: known[tensor] for tensor in inputs})
        self._values = {tensor: known[tensor] for tensor in ends if tensor in known}
        self._values |= {tensor: np.array(value, tensor.dtype.numpy_dtype) for tensor, value in zip(kept, saved)}
        self._unfed.difference_update(fed)
        self._unfetched = later
        self._done |= ops
        found = dict(zip(wanted, results))
        return [found.get(fetch) for fetch in request.fetches]

    def _can_keep(self, tensor: Tensor) -> bool:
        """Integers and constants are cheap to compute again, and compile to better code than feeds do."""
        op = tensor.op
        if not (tensor.dtype.is_numpy_compatible and self._graph.is_feedable(tensor) and self._graph.is_fetchable(op)):
            return False
        may_be_flow = op.regions or op.type.startswith("TensorArray") or op.type in ("Identity", "AddN")
        if self._has_arrays and may_be_flow and tensor.dtype is dtypes.float32 and tensor.shape.is_compatible_with([]):
            return False
        if any(tensor is residual for region in op.regions for residual in region.residuals.values()):
            return False
        if op.type == "Const" or aliased(tensor).op.type in REF_VARIABLE_TYPES:
            return False
        return tensor.dtype.is_floating or op.type == "ReadVariableOp" or _has_effect(op)


def _check_named(kind: str, verb: str, items: Sequence[Fetch], listed: Container[Any], left: Container[Any]) -> None:
    for item in items:
        if item not in listed:
            raise _refuse(f"The {kind} {item.name} was not specified in partial_run_setup.")
        if item not in left:
            raise _refuse(f"The {kind} {item.name} has already been {verb}.")
