"""Runs the ops of a step that are written in Python."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import numpy as np

from minigraph.framework import dtypes, errors
from minigraph.framework.arrays import to_array
from minigraph.framework.dtypes import DType
from minigraph.ir import Type
from minigraph.ir.prim import StepFailure
from minigraph.ir.primitives import HostCall
from minigraph.ir.scalars import Array
from minigraph.ops.core import OPS
from minigraph.ops.core.declaration import HostOpDef
from minigraph.ops.core.lowering import BOX
from minigraph.ops.core.registry import ON_STRINGS
from minigraph.ops.core.resources import HostContext, host_context
from minigraph.passes import GraphOp, StepGraph
from minigraph.runtime.guessing import GuessingClaim, Replay
from minigraph.runtime.storage import Claim, Storage


@dataclass(eq=False)
class Box:
    """The one element of a value that stands for an array of unknown rank."""

    array: Array


def unboxed(array: Array) -> Array:
    if array.shape == () and array.dtype == object and isinstance(box := array[()], Box):
        return box.array
    return array


class HostLog(Replay):
    """The results of a run's host calls, so that another step of the same graph can have them without the calls."""

    def continued(self) -> HostLog:
        """A log for another run, which starts with all that this one has."""
        log = HostLog()
        log._results.update((name, [*results]) for name, results in self._results.items())
        return log

    @contextlib.contextmanager
    def in_use(self, is_wanted: bool = True) -> Iterator[None]:
        token = _log.set(self if is_wanted else None)
        try:
            yield
        finally:
            _log.reset(token)

    def call(self, name: str, compute: Callable[[], Sequence[Any]]) -> Sequence[Any]:
        def copies() -> Sequence[Any]:
            with self.in_use(False):
                return [each.copy() if isinstance(each, np.ndarray) else each for each in compute()]

        return self._next_results(name, copies)


_log: ContextVar[HostLog | None] = ContextVar("host_log", default=None)


class Host:
    """Serves the host calls of one run of a step."""

    def __init__(self, graph: StepGraph, storage: Storage, claim: Claim) -> None:
        self._graph, self._storage, self._claim = graph, storage, claim
        self._holds_claim = True

    def __call__(self, call: HostCall, operands: Sequence[Array]) -> list[Array]:
        op = self._graph.find(call.target)
        if self._claim.writes and self._hands_off_last(op):
            # A thread that waits to enqueue must first have stored its counters and generators, or others repeat them.
            copies = [unboxed(operand).copy() for operand in operands]
            self._claim.afterwards.append(lambda: self._call_body(op, copies, lambda: None))
            return []
        if isinstance(self._claim, GuessingClaim):
            results = self._claim.journal.call(op, lambda: self._run(op, operands))
        else:
            results = self._run(op, operands)
        return [_checked(op, position, result, call.types[position]) for position, result in enumerate(results)]

    def _hands_off_last(self, op: GraphOp) -> bool:
        """Whether `op` and every op after it only hand values to a resource."""
        for later in () if op.outputs or op.region else reversed([*self._graph.ops.values()]):
            if later.type != "NoOp" and (later.outputs or not self._takes_resource(later)):
                break
            if later.name == op.name:
                return True
        return False

    def _takes_resource(self, op: GraphOp) -> bool:
        is_host_op = isinstance(OPS.get(op.type), HostOpDef)
        return is_host_op and bool(op.inputs) and self._graph.describe(op.inputs[0])[0] is dtypes.resource

    def _let_go(self) -> None:
        self._holds_claim = False
        self._storage.release(self._claim)

    def _run(self, op: GraphOp, operands: Sequence[Array]) -> Sequence[Any]:
        try:
            return self._call_body(op, [unboxed(operand) for operand in operands], self._let_go)
        finally:
            if not self._holds_claim:
                self._holds_claim = True
                self._storage.acquire(self._claim)

    def _call_body(self, op: GraphOp, arrays: Sequence[Array], let_go: Callable[[], None]) -> Sequence[Any]:
        definition = ON_STRINGS.get(op.type) or OPS[op.type]
        assert isinstance(definition, HostOpDef)
        if definition.blocks:
            arrays = [array.copy() for array in arrays]
            let_go()
        token = host_context.set(HostContext(op.name, self._storage.resources, let_go, self._storage))
        try:
            log, run = _log.get(), definition.run
            results = run(arrays, op.attrs) if log is None else log.call(op.name, lambda: run(arrays, op.attrs))
        except errors.OpError as error:
            if error.op is not None:
                raise
            raise StepFailure(
                errors.exception_type_from_error_code(error.error_code).__name__, error.message, op.origin or (op.name,)
            ) from error.__cause__
        finally:
            host_context.reset(token)
        if len(results) != len(op.outputs):
            raise _mismatch(op, f"{op.type} returned {len(results)} values, but {len(op.outputs)} were expected.")
        return results

    def wrong_shape(self, call: HostCall, position: int, shape: Sequence[int], expected: Sequence[int]) -> StepFailure:
        op = self._graph.find(call.target)
        return _mismatch(op, f"Value {position} returned by {op.type} has shape {shape}, but must have {expected}.")


def _mismatch(op: GraphOp, message: str) -> StepFailure:
    return StepFailure("InvalidArgumentError", message, op.origin or (op.name,))


def _as_array(result: Any, dtype: DType) -> Array:
    array = np.asarray(result, object if dtype is dtypes.string and isinstance(result, str | bytes) else None)
    return to_array(array, dtypes.string) if array.dtype.kind in "OSU" and dtype.is_numpy_compatible else array


def _checked(op: GraphOp, position: int, result: Any, type: Type) -> Array:
    """Native code trusts a result's type, so nothing else may get through."""
    dtype, shape = op.outputs[position]
    what = f"Value {position} returned by {op.type}"
    try:
        array = _as_array(result, dtype)
    except (TypeError, ValueError) as error:
        raise _mismatch(op, f"{what} is not a tensor: {error}") from None
    if array.dtype != dtype.numpy_dtype:
        raise _mismatch(op, f"{what} is {array.dtype}, but {dtype.name} was expected.")
    # A scalar object is its own box, so a lowering that knows it for a scalar gets it bare.
    if shape.rank is None and type == BOX and (array.ndim or array.dtype != object):
        box = np.empty((), object)
        box[()] = Box(array)
        return box
    if array.ndim != type.rank or any(isinstance(a, int) and a != b for a, b in zip(type.shape, array.shape)):
        raise _mismatch(op, f"{what} has shape {array.shape}, but the graph says {shape}.")
    return array
