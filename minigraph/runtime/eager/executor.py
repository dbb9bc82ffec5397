"""Runs each op as it is called."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from minigraph.framework import dtypes, errors, hooks
from minigraph.framework.dtypes import DType
from minigraph.framework.eager import EagerHandle, EagerTensor, eager_graph
from minigraph.framework.location import user_location
from minigraph.framework.operation import Operation
from minigraph.framework.shapes import TensorShape
from minigraph.framework.tensor import Tensor
from minigraph.ir.prim import StepFailure
from minigraph.ops.core import OPS, OpDef
from minigraph.ops.state.eager_variable import EagerVariable
from minigraph.runtime.eager import kernels, state
from minigraph.runtime.eager.kernels import Family, kind_of

_EXACT = frozenset({str, bytes, type(None), DType})
_LONGEST_LIST = 16


class _Shortcut(NamedTuple):
    """What checking and converting the arguments of a call came to."""

    family: Family
    attrs: dict[str, Any]
    inputs: Sequence[Tensor | None] | None
    """The constants that Python values became, with None for each tensor that was given. None if there are none."""


class _Unusual(Exception):
    """An argument has no cheap key."""


def _describe(value: Any, tensors: list[Tensor]) -> Hashable:
    kind = value.__class__
    if kind is EagerTensor:
        tensors.append(value)
        return value.dtype, value.array.shape
    if kind in _EXACT:
        return value  # type: ignore[no-any-return]
    if kind is int or kind is bool or kind is float:
        return kind, value or repr(value)  # The two zeros are equal, but not the same.
    if kind is TensorShape:
        return kind, value.sizes
    if kind is EagerHandle:
        tensors.append(value)
        return kind_of(value)
    if (kind is list or kind is tuple) and len(value) <= _LONGEST_LIST:
        return (list, *[_describe(item, tensors) for item in value])
    raise _Unusual


def _public_error(failure: StepFailure, op: Operation) -> Exception:
    error: Exception = getattr(errors, failure.error)(None, op, failure.message)
    return error


def _check_can_run(op: Operation) -> None:
    if op.type == "Placeholder":
        raise RuntimeError("tf.placeholder() is not compatible with eager execution.")
    for x in op.inputs:
        if not x.is_eager:
            raise TypeError(f"{x!r} belongs to a graph, so it has no value for eager execution.\n  in {op.describe()}")
    if op.type not in OPS or any(y.dtype.is_ref or y.dtype is dtypes.resource for y in op.outputs):
        raise RuntimeError(f"{op.type} does not support eager execution.\n  in {op.describe()}")


class Executor:
    def __init__(self) -> None:
        self._shortcuts: dict[Hashable, _Shortcut] = {}

    def execute(self, op: Operation, infer_shapes: hooks.InferShapes | None) -> list[Tensor]:
        if op.type == "Const":
            return [EagerTensor(op.attrs["value"], op.attrs["dtype"])]
        if op.type == "VarHandleOp":
            return [state.open_variable(op)]
        if op.type == "Identity" and isinstance(op.inputs[0], EagerHandle):
            return [op.inputs[0]]
        _check_can_run(op)
        try:
            return kernels.family_for(op, infer_shapes).kernel_for(op).run(op.inputs, op.attrs)
        except StepFailure as failure:
            raise _public_error(failure, op) from failure.__cause__

    def call(self, definition: OpDef[Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        tensors: list[Tensor] = []
        if EagerVariable in map(type, args):
            args = _with_variables_read(definition, args)
        try:
            key = self._key(definition, args, kwargs, tensors)
        except _Unusual:
            return definition.result(definition.make(args, kwargs).outputs)
        shortcut = self._shortcuts.get(key)
        if shortcut is not None:
            family, attrs, template = shortcut
            inputs = tensors
            if template is not None:
                given = iter(tensors)
                inputs = [next(given) if each is None else each for each in template]
            if (kernel := family.find(inputs)) is not None:
                try:
                    outputs = kernel.run(inputs, attrs)
                except StepFailure as failure:
                    raise _public_error(failure, _record(definition, inputs, attrs, [])) from failure.__cause__
                if hooks.observers.entries:
                    hooks.announce(_record(definition, inputs, attrs, outputs))
                return definition.result(outputs)
        op = definition.make(args, kwargs)
        self._learn(key, op, tensors)
        return definition.result(op.outputs)

    @staticmethod
    def _key(definition: OpDef[Any], args: tuple[Any, ...], kwargs: dict[str, Any], tensors: list[Tensor]) -> Hashable:
        key: list[Hashable] = [definition]
        # A name, which comes last, changes nothing.
        for value in args[: len(definition.signature.names) - 1]:
            key.append(_describe(value, tensors))
        if len(args) >= len(definition.signature.names):
            key.append(len(args))
        count = len(tensors)
        for name, value in kwargs.items():
            key.append(name if name == "name" else (name, _describe(value, tensors)))
        if len(tensors) > count:
            raise _Unusual
        return tuple(key)

    def _learn(self, key: Hashable, op: Operation, tensors: list[Tensor]) -> None:
        given = set(tensors)
        passed = [x for x in op.inputs if x in given]
        # Tensors that were packed into one, or taken as attributes, do not reach the op as they are.
        if passed != tensors or op.type in ("Const", "VarHandleOp") or kernels.has_drawn_seed(op.attrs):
            return
        if (family := kernels.cached_family(op)) is not None and not any(_is_unsettled(x, op) for x in tensors):
            if len(self._shortcuts) >= kernels.MOST_CACHED:
                self._shortcuts.clear()
            template = None if len(passed) == len(op.inputs) else [None if x in given else x for x in op.inputs]
            self._shortcuts[key] = _Shortcut(family, op.attrs, template)

    def evaluate(self, tensor: Tensor) -> Tensor:
        value: Tensor = tensor.graph.evaluate(tensor)  # type: ignore[attr-defined]
        return value

    def restart_generators(self) -> None:
        state.restart_generators()


def _is_unsettled(x: Tensor, op: Operation) -> bool:
    """Whether the op may have given the variable another shape than the call was keyed on."""
    return isinstance(x, EagerHandle) and op.type == "AssignVariableOp"


def _record(definition: OpDef[Any], inputs: list[Tensor], attrs: dict[str, Any], outputs: list[Tensor]) -> Operation:
    op = Operation(eager_graph, definition.type, definition.type, inputs, (), attrs, user_location())
    op.outputs = outputs
    return op


def _with_variables_read(definition: OpDef[Any], args: tuple[Any, ...]) -> tuple[Any, ...]:
    read = [
        value._as_tensor(None, spec.takes == "Slot") if isinstance(value, EagerVariable) else value
        for spec, value in zip(definition.signature.inputs, args)
    ]
    return (*read, *args[len(read) :])


hooks.executor = Executor()
