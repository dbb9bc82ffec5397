"""The graph that is the body of a function, and the session that runs it on the variables of eager execution."""

from __future__ import annotations

import weakref
from collections.abc import Hashable, Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any

from minigraph.framework import hooks
from minigraph.framework.collections import GraphKeys
from minigraph.framework.dtypes import DType
from minigraph.framework.eager import eager_graph
from minigraph.framework.graph import Graph
from minigraph.framework.operation import Operation
from minigraph.framework.regions import Region
from minigraph.framework.tensor import Tensor
from minigraph.ops.core import OPS
from minigraph.passes import StepGraph
from minigraph.runtime.calls import Request
from minigraph.runtime.eager import state
from minigraph.runtime.session import Session
from minigraph.runtime.storage import Storage

_SHARED_COLLECTIONS: Sequence[Hashable] = (
    GraphKeys.GLOBAL_STEP,
    ("__varscope",),
    ("__variable_store",),
    ("__layer_names",),
)


class FunctionGraph(Graph):
    """Its variables are eager ones, and it takes its seed and its variable scopes from eager execution."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name
        self.seed = eager_graph.seed
        self.arguments: dict[Tensor, Tensor] = {}
        """While it is traced for a call, that call's value for each placeholder."""
        self._collections = {key: eager_graph.get_collection_ref(key) for key in _SHARED_COLLECTIONS}
        self._own_state: list[str] = []
        weakref.finalize(self, state.forget, self._own_state)

    @property
    def outermost(self) -> Graph:
        return eager_graph

    @property
    def captures(self) -> list[tuple[Tensor, Tensor]]:
        """Each eager tensor or handle that the function uses, with the tensor that stands for it here."""
        return list(self._captures.items())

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
        declare = OPS[op_type].state if op_type in OPS and op_type != "VarHandleOp" else None
        if declare:
            # State is kept under its op's name, and all functions keep theirs in one place.
            name = state.unique((name or op_type).removesuffix("/")) + "/"
        op = super().add_op(op_type, inputs, dtypes, attrs, name, infer_shapes, regions)
        if declare:
            self._own_state.append(declare(op.name, op.attrs).key)
        return op

    def control_dependencies(self, control_inputs: Iterable[Any] | None) -> AbstractContextManager[None]:
        """Code that is written for eager execution may list None, which an update gives there."""
        listed = None if control_inputs is None else [each for each in control_inputs if each is not None]
        return super().control_dependencies(listed)

    def _check_not_finalized(self) -> None:
        if self._finalized:
            raise TypeError(
                f"A tensor of the function {self.name!r} is used outside it, where it has no value. Return it instead."
            )

    def evaluate(self, tensor: Tensor) -> Tensor:
        """Runs, eagerly and now, the ops that the value of `tensor` comes from."""
        values = {**self.arguments, **{inner: outer for outer, inner in self.captures}}
        needed, pending = {}, [tensor]
        while pending:
            top = pending.pop()
            if top not in values and top.op.id not in needed:
                needed[top.op.id] = top.op
                pending += top.op.inputs
        with eager_graph.as_default(), hooks.observers.push(None):
            for _, op in sorted(needed.items()):
                if op.regions or op.region or op.type == "Placeholder":
                    raise ValueError(
                        "The initial value of a variable is needed before the function runs, so it cannot depend on "
                        f"{op.describe()}\nGive a function as the initial value, or create the variable outside."
                    )
                types = [output.dtype for output in op.outputs]
                done = eager_graph.add_op(op.type, [values[x] for x in op.inputs], types, op.attrs)
                values.update(zip(op.outputs, done.outputs))
        return values[tensor]


class FunctionSession(Session):
    def _open_storage(self) -> Storage:
        self._quick_calls = state.quick_calls
        return state.storage

    def _step_graph(self, request: Request) -> StepGraph:
        return super()._step_graph(request).replace(allow_soft_placement=True)
