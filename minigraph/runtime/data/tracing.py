"""Traces the function that a dataset applies to its elements."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from minigraph.framework import DType, Graph, Operation, Tensor, TensorSpec, dtypes, get_default_graph, hooks
from minigraph.framework.eager import EagerHandle
from minigraph.framework.regions import Region
from minigraph.ops import basic
from minigraph.ops.core import OPS
from minigraph.ops.core.declaration import HostOpDef
from minigraph.ops.state.storage import REF_VARIABLE_TYPES, aliased
from minigraph.runtime.eager.ordering import ProgramOrder
from minigraph.runtime.eager.tracing import FunctionGraph

VARIABLE_TYPES = ("VarHandleOp", *REF_VARIABLE_TYPES)


class ElementGraph(FunctionGraph):
    """The body of a function inside any other graph, whose seed, collections and variables it shares."""

    captures_graphs = True

    def __init__(self, name: str, outer: Graph) -> None:
        super().__init__(name)
        self._outer, self.seed, self._collections = outer, outer.seed, outer._collections
        self.passed: dict[Tensor, Tensor] = {}
        """The outer tensors whose values must be passed in, each with its placeholder."""

    @property
    def outermost(self) -> Graph:
        return self._outer.outermost

    def capture(self, tensor: Tensor) -> Tensor:
        if tensor.graph is self:
            return tensor
        if tensor not in self._captures:
            with self.as_default(), self.inside(None), self.name_scope(None), hooks.observers.push(None):
                self._captures[tensor] = self._stand_in(tensor)
        return self._captures[tensor]

    def _stand_in(self, tensor: Tensor) -> Tensor:
        start = tensor if tensor.is_eager else aliased(tensor)
        source, attrs = start.op, start.op.attrs
        if source.type in VARIABLE_TYPES and (isinstance(start, EagerHandle) or not start.is_eager):
            if start is not tensor:
                return basic.identity(self.capture(start))
            # The function reads the variable itself, and so sees its later values.
            attrs = {**attrs, "shared_name": attrs["shared_name"] or source.name}
        elif tensor.op.type != "Const" or not tensor.dtype.is_numpy_compatible or tensor.dtype is dtypes.string:
            self.passed[tensor] = basic.placeholder(tensor.dtype.base_dtype, tensor.shape, "captured")
            return self.passed[tensor]
        elif not tensor.is_eager:
            tensor.graph.prevent_feeding(tensor)
        [copy] = Graph.add_op(
            self, source.type, (), [tensor.dtype], attrs, "captured", lambda _: [tensor.shape]
        ).outputs
        copy.variable = tensor.variable
        return copy

    def add_op(
        self,
        op_type: str,
        inputs: Sequence[Tensor],
        dtypes: Sequence[DType],
        attrs: dict[str, Any],
        name: str | None = None,
        infer_shapes: hooks.InferShapes | None = None,
        regions: Sequence[Region] = (),
    ) -> Operation:
        self._check_not_finalized()
        return super().add_op(op_type, [*map(self.capture, inputs)], dtypes, attrs, name, infer_shapes, regions)

    def control_dependencies(self, control_inputs: Iterable[Any] | None) -> AbstractContextManager[None]:
        """An outer op runs, if at all, before any element is made."""
        own = control_inputs and [each for each in control_inputs if getattr(each, "graph", self) is self]
        return super().control_dependencies(own)

    def colocate_with(self, op: Any, ignore_existing: bool = False) -> Any:
        return nullcontext()


def is_pure_host_op(op: Operation) -> bool:
    definition = OPS.get(op.type)
    if not isinstance(definition, HostOpDef) or definition.blocks or not op.outputs:
        return False
    return all(x.dtype is not dtypes.resource for x in op.inputs)


class _Order(ProgramOrder):
    """Lets a function skip the parsing and decoding whose results it does not use."""

    def observe(self, op: Operation) -> None:
        if not is_pure_host_op(op):
            super().observe(op)


class ElementFunction:
    """The graph of one run of `body` on a placeholder for each of `specs`. The body gives a list of tensors."""

    def __init__(self, name: str, body: Callable[[list[Tensor]], list[Tensor]], specs: Sequence[TensorSpec]) -> None:
        self.__name__ = name
        self.graph = graph = ElementGraph(name, get_default_graph())
        order = _Order(graph)
        with graph.as_default(), hooks.observers.push(None), hooks.observers.push(order):
            arguments = [basic.placeholder(spec.dtype, spec.shape, f"args_{i}") for i, spec in enumerate(specs)]
            self.outputs = [*map(graph.capture, body(arguments))]
            self.effects = order.pending(None)
        graph.finalize()
        self.captured = list(graph.passed)
        self.inputs = [*arguments, *graph.passed.values()]
