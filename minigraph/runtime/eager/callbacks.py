"""`py_function`: eager code in the middle of a step."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from minigraph.framework import DType, Operation, Tensor, as_dtype, eager_mode, executing_eagerly, hooks, name_scope
from minigraph.framework.conversion import convert
from minigraph.framework.eager import EagerHandle
from minigraph.ops.autodiff import GradientTape
from minigraph.ops.debugging.callbacks import py_func
from minigraph.ops.state.assignments import assign_resource
from minigraph.ops.state.storage import handle_type, read_variable
from minigraph.runtime.eager import state


def _results(func: Callable[..., Any], inputs: Sequence[Tensor], types: Sequence[DType]) -> list[Tensor]:
    returned = func(*inputs)
    values = returned if isinstance(returned, list | tuple) else [] if returned is None else [returned]
    if len(values) != len(types):
        raise ValueError(f"The function returns {len(values)} values, but Tout has {len(types)} types.")
    return [convert(value, dtype) for value, dtype in zip(values, types)]


class _Callback:
    """Keeps the tape of its last call, so that the gradient sees the same random numbers and repeats no effect."""

    def __init__(self, func: Callable[..., Any], types: Sequence[DType]) -> None:
        self._func, self._types = func, types
        self._last: tuple[GradientTape, list[Tensor], list[Tensor]] | None = None

    def _record(self, arrays: Sequence[Any]) -> tuple[GradientTape, list[Tensor], list[Tensor]]:
        with GradientTape(persistent=True, watch_accessed_variables=False) as tape:
            inputs = [convert(array) for array in arrays]
            tape.watch(inputs)
            last = self._last = tape, inputs, _results(self._func, inputs, self._types)
        return last

    def forward(self, *arrays: Any) -> list[Any]:
        with eager_mode(), hooks.observers.push(None):
            return [np.asarray(output) for output in self._record(arrays)[2]]

    def backward(self, arrays: Sequence[Any], weights: Sequence[Any]) -> list[Any]:
        with eager_mode(), hooks.observers.push(None):
            last = self._last
            # A loop calls many times before it asks for any gradient.
            if last is None or not all(map(np.array_equal, last[1], arrays)):
                last = self._record(arrays)
            tape, inputs, outputs = last
            found = tape.gradient(_floating(outputs), _floating(inputs), list(weights), "zero")
            return [np.asarray(convert(gradient)) for gradient in found]


def is_py_function(op: Operation) -> bool:
    return isinstance(getattr(op.attrs.get("func"), "__self__", None), _Callback)


def sharing_variables(handles: Sequence[EagerHandle], op: Operation, inputs: list[Tensor]) -> Operation | None:
    """If `op` is a `py_function`, one like it whose Python sees and changes the step's values of these variables."""
    if not is_py_function(op):
        return None
    func, count = op.attrs["func"], len(inputs)

    def call(*arrays: Any) -> list[Any]:
        values = {handle.key: array for handle, array in zip(handles, arrays[count:])}
        with state.standing_in(values):
            results = func(*arrays[:count])
        return [*results, *values.values()]

    before = [read_variable(handle, handle_type(handle)[0]) for handle in handles]
    models = [*op.outputs, *before]
    outputs: list[Tensor] = py_func(call, [*inputs, *before], [x.dtype for x in models], name=op.name)
    for output, model in zip(outputs, models):
        output.set_shape(model.shape)
    for handle, value in zip(handles, outputs[len(op.outputs) :]):
        assign_resource(handle, value)
    return outputs[0].op


def _floating(tensors: Sequence[Any]) -> list[Any]:
    return [x for x in tensors if x is not None and x.dtype.is_floating]


def py_function(func: Callable[..., Any], inp: Sequence[Any], Tout: Any, name: str | None = None) -> Any:
    """As `py_func`, but `func` takes and returns eager tensors, and so has a gradient."""
    is_list = isinstance(Tout, list | tuple)
    types = [as_dtype(each) for each in (Tout if is_list else [Tout])]
    with name_scope(name, "EagerPyFunc", inp) as scope:
        inputs = [convert(x) for x in inp]
        if executing_eagerly():
            outputs = _results(func, inputs, types)
            return outputs if is_list else outputs[0]
        callback = _Callback(func, types)
        outputs = py_func(callback.forward, inputs, types, name=scope)

    def backward(*arrays: Any) -> list[Any]:
        return callback.backward(arrays[: len(inputs)], arrays[len(inputs) + 1 :])

    def gradient(op: Any, *incoming: Any) -> list[Tensor | None]:
        # The first output is there to make the gradient wait for the call.
        operands = [*op.inputs, op.outputs[0], *_floating(incoming)]
        found = iter(py_func(backward, operands, [x.dtype.base_dtype for x in _floating(op.inputs)]))
        return [next(found) if x.dtype.is_floating else None for x in op.inputs]

    if types:
        outputs[0].op.custom_gradient, outputs[0].op.gradient_type = gradient, "EagerPyFunc"
    return outputs if is_list else outputs[0]
