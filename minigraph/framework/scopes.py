"""The scopes of the default graph."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from minigraph.framework import hooks
from minigraph.framework.conversion import convert
from minigraph.framework.defaults import get_default_graph, graph_of
from minigraph.framework.devices import DeviceSpec
from minigraph.framework.graph import Graph
from minigraph.framework.op_scopes import DeviceFunction
from minigraph.framework.operation import Operation
from minigraph.framework.tensor import TensorLike


class name_scope:
    """Prefixes the names of new ops with `name`, or else `default_name`, and makes the graph of `values` the default.

    Entering gives the prefix, which ends in a slash and can be passed as a name to enter the same scope again.
    """

    def __init__(self, name: str | None, default_name: str | None = None, values: Iterable[Any] | None = None) -> None:
        if default_name is not None and not isinstance(default_name, str):
            raise TypeError(f"default_name must be a string, not {default_name!r}. Was it meant as `values=`?")
        self._name = default_name if name is None else name
        self._values = values
        self._entered: list[tuple[Graph, str, AbstractContextManager[Graph] | None]] = []

    @property
    def name(self) -> str | None:
        return self._name

    def __enter__(self) -> str:
        if self._values is None:
            graph = get_default_graph()
        elif self._name is None:
            raise ValueError("At least one of name and default_name must be provided.")
        else:
            graph = graph_of(self._values)
        outer = graph.get_name_scope()
        prefix = graph._open_scope(self._name)
        as_default = None
        if not (graph.executes_eagerly and graph is get_default_graph()):
            as_default = graph.as_default()
            as_default.__enter__()
        self._entered.append((graph, outer, as_default))
        return prefix

    def __exit__(self, *exception: object) -> None:
        graph, outer, as_default = self._entered.pop()
        graph._scope.name = outer
        if as_default is not None:
            as_default.__exit__(None, None, None)


def device(device_name_or_function: str | DeviceSpec | DeviceFunction | None) -> AbstractContextManager[None]:
    """Places new ops: see `Graph.device`."""
    return get_default_graph().device(device_name_or_function)


def colocate_with(op: Any, ignore_existing: bool = False) -> AbstractContextManager[None]:
    """Puts new ops on the device of `op`: see `Graph.colocate_with`."""
    if op is not None and not isinstance(op, Operation | TensorLike) and not hasattr(op, "_as_graph_element"):
        op = convert(op, as_ref=True)
    return get_default_graph().colocate_with(op, ignore_existing)


def control_dependencies(control_inputs: Iterable[Any] | None) -> AbstractContextManager[None]:
    """Makes new ops run after `control_inputs`. `None` hides the outer scopes."""
    return get_default_graph().control_dependencies(control_inputs)


def container(container_name: str) -> AbstractContextManager[str]:
    """Names the container of new stateful ops."""
    return get_default_graph().container(container_name)


@contextmanager
def init_scope() -> Iterator[None]:
    """Frees new ops of surrounding control dependencies, branches, loops, functions and tapes. Names stay."""
    graph = get_default_graph()
    outer, scope = graph.outermost, graph.get_name_scope()
    with outer.as_default(), outer.name_scope(scope and scope + "/"), control_dependencies(None):
        with hooks.observers.push(None):
            yield


def op_scope(values: Iterable[Any] | None, name: str | None, default_name: str | None = None) -> name_scope:
    """`name_scope`, with the arguments in their old order."""
    return name_scope(name, default_name, values)
