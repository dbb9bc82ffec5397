"""Runs the parsing and decoding that a function starts with directly, since a host call from a step costs far more."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from minigraph.framework import Operation, Tensor, dtypes
from minigraph.framework.errors import OpError
from minigraph.ir.scalars import Array
from minigraph.ops.core import OPS, constant_value
from minigraph.ops.core.declaration import HostOpDef
from minigraph.ops.core.hosting import boxed, invalid
from minigraph.runtime.data.sources import Element
from minigraph.runtime.data.tracing import ElementFunction, is_pure_host_op


def as_array(result: Any) -> Array:
    return np.asarray(result) if isinstance(result, np.ndarray | np.generic) else boxed(result)


def _needed(fetches: Iterable[Tensor | Operation], given: Iterable[Tensor]) -> set[Tensor | Operation]:
    """The tensors and ops that the fetches depend on, up to the given tensors."""
    seen: set[Tensor | Operation] = set()
    pending, ends = list(fetches), set(given)
    while pending:
        top = pending.pop()
        if top not in seen and isinstance(top, Operation):
            pending += [*top.inputs, *top.control_inputs, *(op for region in top.regions for op in region.ops)]
            pending += [result for region in top.regions for result in region.results.values()]
        elif top not in seen and isinstance(top, Tensor) and top not in ends:
            pending.append(top.op)
        seen.add(top)
    return seen


def _can_run_alone(op: Operation) -> bool:
    is_free = op.region is None and not op.control_inputs and all(y.dtype is not dtypes.resource for y in op.outputs)
    return is_free and is_pure_host_op(op) and type(OPS[op.type]).lower is HostOpDef.lower


class Prelude:
    """Splits a function into the host ops that need only its arguments, and a step from `feeds` to `fetches`."""

    def __init__(self, function: ElementFunction) -> None:
        self._inputs, self._outputs = function.inputs, function.outputs
        self._constants: dict[Tensor, Array] = {}
        self._ops: list[Operation] = []
        known, needed = dict.fromkeys(self._inputs), _needed([*self._outputs, *function.effects], self._inputs)
        for op in function.graph.get_operations():
            if op in needed and _can_run_alone(op):
                constants = {x: constant_value(x) for x in op.inputs if x not in known}
                if all(value is not None for value in constants.values()):
                    self._constants.update({x: as_array(value) for x, value in constants.items()})
                    self._ops.append(op)
                    known.update(dict.fromkeys(op.outputs))
        self.fetches = [y for y in dict.fromkeys(self._outputs) if y not in known]
        needed = _needed([*self.fetches, *function.effects], known)
        self.feeds = [x for x in known if x in needed]

    def before(self, step: Callable[[Element], Element | OpError] | None) -> Callable[[Element], Element | OpError]:
        """The whole function."""
        if step and not self._ops and (self.feeds, self.fetches) == (self._inputs, self._outputs):
            return step

        def apply(arrays: Element) -> Element | OpError:
            values = dict(zip(self._inputs, arrays))
            values.update(self._constants)
            for op in self._ops:
                try:
                    values.update(zip(op.outputs, _run(op, [values[x] for x in op.inputs])))
                except OpError as error:
                    return type(error)(None, op, error.message)  # type: ignore[call-arg]
            if step:
                if isinstance(results := step([values[x] for x in self.feeds]), OpError):
                    return results
                values.update(zip(self.fetches, results))
            return [values[y] for y in self._outputs]

        return apply


def _run(op: Operation, operands: Sequence[Array]) -> list[Array]:
    definition: Any = OPS[op.type]
    results = [*map(as_array, definition.run(operands, op.attrs))]
    for output, result in zip(op.outputs, results):
        sizes = output.shape.sizes
        if sizes is None or sizes == result.shape:
            continue
        if len(sizes) != result.ndim or any(a not in (None, b) for a, b in zip(sizes, result.shape)):
            raise invalid(f"{op.type} returned a value of shape {result.shape}, but the graph says {output.shape}.")
    return results
