"""Keras's defaults, its learning phase and its session."""

from __future__ import annotations

import contextlib
import weakref
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from minigraph import framework
from minigraph.ops import basic, state
from minigraph.runtime import Session

__all__ = [
    "backend",
    "cast_to_floatx",
    "clear_session",
    "epsilon",
    "floatx",
    "get_session",
    "get_uid",
    "image_data_format",
    "learning_phase",
    "learning_phase_scope",
    "manual_variable_initialization",
    "reset_uids",
    "set_epsilon",
    "set_floatx",
    "set_image_data_format",
    "set_learning_phase",
    "set_session",
]


@dataclass
class _Settings:
    epsilon: float = 1e-7
    floatx: str = "float32"
    image_data_format: str = "channels_last"
    initializes_variables: bool = True
    session: Session | None = None


@dataclass(eq=False)
class GraphState:
    phase: Any = None
    uids: Counter[str] = field(default_factory=Counter)
    uninitialized: list[Any] = field(default_factory=list)


_settings = _Settings()
_states: weakref.WeakSet[GraphState] = weakref.WeakSet()


def graph_state(graph: framework.Graph | None = None) -> GraphState:
    """The graph holds it, since it holds the graph's tensors. Functions share that of their callers."""
    holder: list[GraphState] = (graph or framework.get_default_graph()).outermost.get_collection_ref(("__keras",))
    if not holder or holder[0] not in _states:
        holder[:] = [GraphState()]
        _states.add(holder[0])
    return holder[0]


def backend() -> str:
    return "tensorflow"


def epsilon() -> float:
    return _settings.epsilon


def set_epsilon(value: float) -> None:
    _settings.epsilon = value


def floatx() -> str:
    return _settings.floatx


def set_floatx(value: str) -> None:
    if value not in ("float16", "float32", "float64"):
        raise ValueError(f"Unknown floatx type: {value}")
    _settings.floatx = value


def cast_to_floatx(x: Any) -> Any:
    return np.asarray(x, floatx())


def image_data_format() -> str:
    return _settings.image_data_format


def checked_format(data_format: str | None) -> str:
    if data_format not in (None, "channels_first", "channels_last"):
        raise ValueError(f"Unknown data_format: {data_format}")
    return data_format or image_data_format()


def set_image_data_format(data_format: str) -> None:
    _settings.image_data_format = checked_format(data_format)


def get_uid(prefix: str = "") -> int:
    """Counts, from 1, the calls with this prefix in this graph."""
    graph_state().uids[prefix] += 1
    return graph_state().uids[prefix]


def reset_uids() -> None:
    for each in _states:
        each.uids.clear()


def learning_phase() -> Any:
    """1 for training or 0 for testing if one was set, and otherwise a placeholder that is false by default."""
    own = graph_state()
    if own.phase is None:
        if framework.executing_eagerly_outside_functions():
            return 0
        with framework.init_scope(), framework.name_scope(""):
            own.phase = basic.placeholder_with_default(False, (), "keras_learning_phase")
    return own.phase


def set_learning_phase(value: int) -> None:
    if value not in (0, 1):
        raise ValueError("Expected learning phase to be 0 or 1.")
    graph_state().phase = value


@contextlib.contextmanager
def learning_phase_scope(value: int) -> Iterator[None]:
    own, earlier = graph_state(), graph_state().phase
    set_learning_phase(value)
    try:
        yield
    finally:
        own.phase = earlier


def manual_variable_initialization(value: bool) -> None:
    """Whether `get_session` leaves the variables alone."""
    _settings.initializes_variables = not value


def set_session(session: Session) -> None:
    _settings.session = session


def get_session(op_input_list: Any = ()) -> Any:
    """The default session or else Keras's own, in which the variables that the backend made have values."""
    session: Any = framework.get_default_session()
    if session is None:
        graph = next((x.graph for x in op_input_list if hasattr(x, "graph")), framework.get_default_graph())
        if _settings.session is None or _settings.session.graph is not graph:
            _settings.session = Session(graph=graph)
        session = _settings.session
    if _settings.initializes_variables and (pending := graph_state(session.graph).uninitialized):
        with session.graph.as_default():
            have_values = session.run([state.is_variable_initialized(variable) for variable in pending])
        session.run([variable.initializer for variable, has_value in zip(pending, have_values) if not has_value])
        pending.clear()
    return session


def clear_session() -> None:
    """Starts afresh with a new default graph."""
    framework.reset_default_graph()
    _states.clear()
    _settings.session = None
