"""The places where the framework calls the layers above it, which fill them in.

Read a hook through the module at each use (`hooks.dispatch(...)`), since it may be replaced.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Protocol

from minigraph.framework.stacks import ThreadStack

if TYPE_CHECKING:
    from minigraph.framework.dtypes import DType
    from minigraph.framework.graph import Graph
    from minigraph.framework.operation import Operation
    from minigraph.framework.shapes import TensorShape
    from minigraph.framework.tensor import Tensor

InferShapes = Callable[["Operation"], Sequence["TensorShape"]]


class Dispatch(Protocol):
    """Carries out one op. The arguments are those of `Graph.add_op`."""

    def __call__(
        self,
        op_type: str,
        inputs: Sequence[Tensor],
        dtypes: Sequence[DType],
        attrs: dict[str, Any],
        name: str | None = None,
        infer_shapes: InferShapes | None = None,
    ) -> Operation: ...


class Executor(Protocol):
    """Runs the ops of eager execution."""

    def execute(self, op: Operation, infer_shapes: InferShapes | None) -> list[Tensor]:
        """The outputs of `op`, which has only their types."""

    def call(self, definition: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Does what calling an op's declaration does, but faster if a like call came before."""

    def evaluate(self, tensor: Tensor) -> Tensor:
        """The value of a tensor of a function that is being traced."""

    def restart_generators(self) -> None:
        """Makes seeded random ops start their numbers again."""


class Observer(Protocol):
    """Is told of each op that its thread makes or runs."""

    def observe(self, op: Operation) -> None: ...


class Session(Protocol):
    """What `Tensor.eval` and `Operation.run` need of a session."""

    @property
    def graph(self) -> Graph: ...

    def run(self, fetches: Any, feed_dict: Any = None) -> Any: ...


class Serialization(Protocol):
    """Turns parts of a graph into protocol buffers."""

    def graph_def(self, graph: Graph, from_version: int | None, add_shapes: bool) -> Any: ...

    def node_def(self, op: Operation) -> Any: ...

    def create_op(
        self, op_type: str, inputs: Sequence[Tensor], input_types: Any, name: str | None, attrs: dict[str, Any]
    ) -> Operation: ...

    def set_attr(self, op: Operation, name: str, value: Any) -> None: ...

    def shape_proto(self, shape: TensorShape) -> Any: ...

    def tensor_proto(self, array: Any) -> Any: ...

    def read_attribute(self, proto: Any) -> Any: ...

    def op_def(self, op: Operation) -> Any: ...

    def message(self, type_name: str, fields: dict[str, Any]) -> Any: ...


operators: dict[str, Callable[..., Tensor]] = {}
"""The functions behind Python's operators, by the method's name without underscores: "add", "lt", "getitem"."""

dispatch: Dispatch
"""Every op goes through this. `defaults` sets it to add the op to the default graph."""

executor: Executor

observers: ThreadStack[Observer | None] = ThreadStack()
"""Gradient tapes, and what keeps a function's effects in order. `None` hides those before it."""

variable_creators: ThreadStack[Callable[..., Any]] = ThreadStack()
"""The functions that intercept the making of a variable."""

default_sessions: ThreadStack[Session] = ThreadStack()

serialization: Serialization | None = None


def active_observers() -> list[Observer]:
    """Those that are not hidden, innermost first."""
    found = []
    for entry in reversed(observers.entries):
        if entry.item is None:
            break
        found.append(entry.item)
    return found


def announce(op: Operation) -> None:
    """Tells the observers of a new op."""
    if observers.entries:
        for observer in active_observers():
            observer.observe(op)


def get_serialization() -> Serialization:
    """Returns the serialization hook, which must have been filled."""
    if serialization is None:
        raise NotImplementedError("Converting graphs, ops and shapes to protocol buffers is not supported.")
    return serialization


def session_for(element: Tensor | Operation, session: Session | None) -> Session:
    """Returns the session in which to run `element`: the given one, or else the default."""
    if session is None:
        session = default_sessions.top()
    if session is None:
        raise ValueError(
            f"Cannot run {element.name}: No default session is registered. "
            "Use `with session.as_default()`, or pass `session=`."
        )
    if session.graph is not element.graph:
        raise ValueError(f"Cannot run {element.name} in this session: its graph is different from the session's graph.")
    return session
