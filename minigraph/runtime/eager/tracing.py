"""The graph that is the body of a function, and the session that runs it on the variables of eager execution."""

from __future__ import annotations

import weakref
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import numpy as np

from minigraph.framework import dtypes, hooks
from minigraph.framework.collections import GraphKeys
from minigraph.framework.defaults import get_default_graph
from minigraph.framework.dtypes import DType
from minigraph.framework.eager import EagerTensor
from minigraph.framework.graph import Graph
from minigraph.framework.operation import Operation
from minigraph.framework.regions import Region
from minigraph.framework.tensor import Tensor
from minigraph.ir.scalars import Array
from minigraph.ops import basic
from minigraph.ops.core import OPS, State
from minigraph.ops.core.resources import ResourceOpDef
from minigraph.ops.state.storage import REF_VARIABLE_TYPES, aliased
from minigraph.passes import StepGraph
from minigraph.runtime.calls import Request
from minigraph.runtime.eager import state
from minigraph.runtime.session import Session
from minigraph.runtime.storage import Storage

_VARIABLE_TYPES = ("VarHandleOp", *REF_VARIABLE_TYPES)
SHARED_COLLECTIONS: Sequence[Hashable] = (
    GraphKeys.GLOBAL_STEP,
    GraphKeys.GLOBAL_VARIABLES,
    GraphKeys.LOCAL_VARIABLES,
    GraphKeys.TRAINABLE_VARIABLES,
    ("__varscope",),
    ("__variable_store",),
    ("__layer_names",),
)


class FunctionGraph(Graph):
    """It may use the tensors of the graphs around it. Its variables, their scopes and its seed are the outermost's."""

    captures_graphs = True

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name
        self._outer = outer = get_default_graph()
        self.seed = outer.seed
        self.arguments: dict[Tensor, Tensor] = {}
        """While it is traced for a call, that call's value for each placeholder."""
        self.outer_controls: list[Operation] = []
        """Ops around it that some of its own must wait for."""
        self.callees: list[FunctionGraph] = []
        """The functions that it has copies of, and whose generators it therefore needs."""
        self._collections = {key: [*items] for key, items in outer._collections.items()}
        self._collections |= {key: outer.get_collection_ref(key) for key in SHARED_COLLECTIONS}
        self._state: list[State] = []
        self._own_state: list[str] = []
        weakref.finalize(self, state.forget, self._own_state)

    @property
    def outermost(self) -> Graph:
        return self._outer.outermost

    @staticmethod
    def nesting(graph: Graph) -> list[Graph]:
        """The graph and those around it."""
        return [graph, *FunctionGraph.nesting(graph._outer)] if isinstance(graph, FunctionGraph) else [graph]

    @property
    def captures(self) -> list[tuple[Tensor, Tensor]]:
        """Each tensor or handle from outside that the function uses, with the tensor that stands for it here."""
        return list(self._captures.items())

    def capture(self, tensor: Tensor) -> Tensor:
        if tensor.is_eager:
            return super().capture(tensor)
        if tensor.graph is self:
            return tensor
        if tensor not in self._captures:
            with self.as_default(), self.inside(None), self.name_scope(None), hooks.observers.push(None):
                self._captures[tensor] = self._stand_in(tensor)
        return self._captures[tensor]

    def _stand_in(self, tensor: Tensor) -> Tensor:
        """A constant or a variable must still look like one, for the sake of static shapes and of program order."""
        source = tensor.op
        if source.type == "Identity" and aliased(tensor).op.type in _VARIABLE_TYPES:
            return basic.identity(self.capture(aliased(tensor)), "captured")
        if source.type not in ("Const", *_VARIABLE_TYPES):
            return basic.placeholder(tensor.dtype.base_dtype, tensor.shape, "captured")
        [copy] = self.add_op(
            source.type, (), [tensor.dtype], source.attrs, "captured", lambda _: [tensor.shape]
        ).outputs
        copy.variable = tensor.variable
        return copy

    @contextmanager
    def reopened(self) -> Iterator[None]:
        """A context for adding the ops of a gradient, unobserved."""
        was_finalized, self._finalized = self._finalized, False
        try:
            with self.as_default(), hooks.observers.push(None):
                yield
        finally:
            self._finalized = was_finalized

    def state_keys(self) -> list[str]:
        """Those of its variables and generators. A generator that has not run yet is started."""
        for each in self._state:
            if each.initial and each.key not in state.storage.arrays:
                state.storage.put(each.key, each.initial())
        return [each.key for each in self._state]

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
        definition = OPS.get(op_type)
        declare = definition.state if definition else None
        is_own = op_type not in _VARIABLE_TYPES and "_generator" not in attrs
        if is_own and (declare or isinstance(definition, ResourceOpDef)):
            # State is kept under its op's name, and all functions keep theirs in one place.
            name = state.unique((name or op_type).removesuffix("/")) + "/"
        inputs = [self.capture(x) if isinstance(x, Tensor) else x for x in inputs]
        op = super().add_op(op_type, inputs, dtypes, attrs, name, infer_shapes, regions)
        if declare:
            self._state.append(declare(op.name, op.attrs))
            self._own_state += [self._state[-1].key] * is_own
        return op

    def _owner(self, element: Any) -> Graph:
        op = None if getattr(element, "is_eager", False) else getattr(element, "op", element)
        return op.graph if isinstance(op, Operation) else self

    def control_dependencies(self, control_inputs: Iterable[Any] | None) -> AbstractContextManager[None]:
        """Code that is written for eager execution may list None, which an update gives there."""
        if control_inputs is None:
            return super().control_dependencies(None)
        listed = [each for each in control_inputs if each is not None]
        self.outer_controls += [getattr(each, "op", each) for each in listed if self._owner(each) is not self]
        return super().control_dependencies([each for each in listed if self._owner(each) is self])

    def colocate_with(self, op: Any, ignore_existing: bool = False) -> Any:
        if self._owner(getattr(op, "storage", op)) is self:
            return super().colocate_with(op, ignore_existing)
        return self.device(op.device)

    def _check_not_finalized(self) -> None:
        if self._finalized:
            raise TypeError(
                f"A tensor of the function {self.name!r} is used outside it, where it has no value. Return it instead."
            )

    def evaluate(self, tensor: Tensor) -> Tensor:
        """Makes the ops that the value of `tensor` comes from again, outside all functions. Eagerly, they run now."""
        given = {**self.arguments, **{inner: outer for outer, inner in self.captures}}
        values, needed, pending = {}, {}, [tensor]
        while pending:
            top = pending.pop()
            if top in given:
                outer = given[top].graph
                values[top] = outer.evaluate(given[top]) if isinstance(outer, FunctionGraph) else given[top]
            elif top.op.id not in needed:
                needed[top.op.id] = top.op
                pending += top.op.inputs
        graph = self.outermost
        with graph.as_default(), graph.inside(None), hooks.observers.push(None):
            for _, op in sorted(needed.items()):
                if op.regions or op.region or op.type == "Placeholder":
                    raise ValueError(
                        "The initial value of a variable is needed before the function runs, so it cannot depend on "
                        f"{op.describe()}\nGive a function as the initial value, or create the variable outside."
                    )
                inputs, types = [values[x] for x in op.inputs], [y.dtype for y in op.outputs]
                attrs = {name: value for name, value in op.attrs.items() if name != "_generator"}
                made = graph.add_op(op.type, inputs, types, attrs)
                for output, twin in zip(op.outputs, made.outputs):
                    twin.set_shape(output.shape)
                    values[output] = twin
        return values[tensor]


class SoftSession(Session):
    """Takes and gives eager tensors. Like eager execution, it has every device."""

    def _step_graph(self, request: Request) -> StepGraph:
        return super()._step_graph(request).replace(allow_soft_placement=True)

    def load(self, values: Mapping[str, Array]) -> None:
        """Sets variables and generators."""
        for key, value in values.items():
            self._storage.put(key, value)

    def call(self, fetches: list[Any], feeds: Mapping[Tensor, Any]) -> list[Tensor]:
        """The values of the tensors among `fetches`."""
        if not fetches:
            return []
        results = self.run(fetches, {feed: value.array for feed, value in feeds.items()})
        return [
            EagerTensor(np.asarray(result, object if fetch.dtype is dtypes.string else None), fetch.dtype)
            for fetch, result in zip(fetches, results)
            if result is not None
        ]


class FunctionSession(SoftSession):
    def _open_storage(self) -> Storage:
        self._quick_calls = state.quick_calls
        return state.storage
