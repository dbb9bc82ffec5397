"""Calls a function once for each replica, so that all of them can stop at a `merge_call`.

Each has a thread, but only one runs at a time, and always in the same order: the ops are the same on every run.
"""

from __future__ import annotations

import collections
import copy
import re
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

from minigraph.api.distribute.contexts import ReplicaContext
from minigraph.api.distribute.values import regroup, select
from minigraph.framework import Operation, control_dependencies, device, get_default_graph, hooks, name_scope, replicas
from minigraph.framework.graph import default_graphs
from minigraph.framework.stacks import ThreadStack
from minigraph.ops import state
from minigraph.ops.state.store import chosen_stores
from minigraph.runtime.eager.function import MeetsOtherReplicas
from minigraph.runtime.eager.tracing import FunctionGraph

_INHERITED: Sequence[ThreadStack[Any]] = (
    default_graphs,
    hooks.default_sessions,
    hooks.variable_creators,
    hooks.observers,
    replicas.places,
    chosen_stores,
)


class _Cancelled(BaseException):
    """Unwinds a replica after another has failed."""


class _Request(NamedTuple):
    """A replica's call of `merge_call`, and the scopes that it was in."""

    function: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    name_scope: str
    variable_scope: state.VariableScope
    controls: list[Operation]


class _SharedVariables:
    """Gives the other replicas, when they ask for a variable, the one that the first made at that point."""

    def __init__(self) -> None:
        self._made: collections.defaultdict[str, list[Any]] = collections.defaultdict(list)

    def creator(self, index: int) -> Callable[..., Any]:
        taken: collections.Counter[str] = collections.Counter()

        def create_or_find(create: Callable[..., Any], **arguments: Any) -> Any:
            # Names that were made unique differ between the replicas.
            name = re.sub(r"_\d+(?=/|$)", "", arguments.get("name") or "Variable")
            if index == 0:
                self._made[name].append(create(**arguments))
            elif taken[name] >= len(self._made[name]):
                raise RuntimeError(f"Replica {index} tried to create the variable {name!r}, which the first did not.")
            taken[name] += 1
            return self._made[name][taken[name] - 1]

        return create_or_find


class _Replica(threading.Thread):
    def __init__(self, strategy: Any, index: int, call: Callable[[], Any], variables: _SharedVariables) -> None:
        super().__init__(daemon=True)
        self._strategy, self._index, self._call, self._variables = strategy, index, call, variables
        self._graph = get_default_graph()
        self._inherited = [list(stack.entries) for stack in _INHERITED]
        self._op_scopes, self._name_scope = copy.copy(self._graph._stacks()), self._graph.get_name_scope()
        self._variable_scope, self._region = state.get_variable_scope(), self._graph.current_region
        self._may_run, self._has_stopped = threading.Semaphore(0), threading.Semaphore(0)
        self._reply: Any = None
        self.request: _Request | None = None
        self.result: Any = None
        self.error: BaseException | None = None
        self.is_done = False

    def advance(self, reply: Any = None) -> None:
        """Lets the replica run up to its next `merge_call`, or its end."""
        self._reply, self.request = reply, None
        own = self._graph._stacks()
        if self.ident is None:
            self.start()
        else:
            self._may_run.release()
        try:
            self._has_stopped.acquire()
        finally:
            self._graph._exchange_stacks(own)

    def run(self) -> None:
        for stack, entries in zip(_INHERITED, self._inherited):
            stack.entries = entries
        self._graph._exchange_stacks(self._op_scopes)
        try:
            with ExitStack() as scopes:
                self._enter_scopes(scopes)
                self.result = self._call()
        except BaseException as error:
            self.error = error
        self.is_done = True
        self._has_stopped.release()

    def _enter_scopes(self, scopes: ExitStack) -> None:
        index, context = self._index, ReplicaContext(self._strategy, self._index, self._merge)
        scopes.enter_context(replicas.places.push(replicas.Place(self._strategy, context)))
        scopes.enter_context(device(context.devices[0]))
        scopes.enter_context(name_scope(self._name_scope and self._name_scope + "/"))
        if index:
            scopes.enter_context(name_scope(f"replica_{index}"))
        scopes.enter_context(state.variable_scope(self._variable_scope, reuse=index > 0, auxiliary_name_scope=False))
        scopes.enter_context(state.variable_creator_scope(self._variables.creator(index)))

    def _merge(self, function: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        graph, inner = self._graph, get_default_graph()
        if inner is not graph and type(inner) is FunctionGraph and graph in inner.nesting(inner):
            raise MeetsOtherReplicas
        if get_default_graph() is not graph or graph.current_region is not self._region:
            raise RuntimeError(
                "`merge_call` was called in a branch, a loop or a graph that belongs to one replica, where the others "
                "cannot meet it. Optimizers and updates of mirrored variables call it. Move the cond or while_loop "
                "around Strategy.run, or the update out of it."
            )
        scopes = graph.get_name_scope(), state.get_variable_scope(), graph.current_control_inputs()
        self.request = _Request(function, tuple(args), dict(kwargs), *scopes)
        self._has_stopped.release()
        self._may_run.acquire()
        graph._exchange_stacks(self._op_scopes)
        if self._reply is _Cancelled:
            raise _Cancelled
        return self._reply


def _merged(strategy: Any, requests: Sequence[_Request]) -> Any:
    first = requests[0]
    args, kwargs = regroup([each.args for each in requests]), regroup([each.kwargs for each in requests])
    with (
        name_scope(first.name_scope and first.name_scope + "/"),
        state.variable_scope(first.variable_scope, auxiliary_name_scope=False),
        control_dependencies([op for each in requests for op in each.controls]),
    ):
        return first.function(strategy, *args, **kwargs)


def call_in_turns(strategy: Any, fn: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    variables = _SharedVariables()

    def replica(index: int) -> _Replica:
        return _Replica(strategy, index, lambda: fn(*select(index, args), **select(index, kwargs)), variables)

    threads, merged = [*map(replica, range(strategy.num_replicas_in_sync))], None
    try:
        while True:
            for index, thread in enumerate(threads):
                thread.advance(select(index, merged))
                if thread.error is not None:
                    raise thread.error
            requests = [thread.request for thread in threads if thread.request is not None]
            if not requests:
                return regroup([thread.result for thread in threads])
            if len(requests) < len(threads):
                raise RuntimeError("Some replicas made a different number of replica_context().merge_call() calls.")
            merged = _merged(strategy, requests)
    finally:
        for thread in threads:
            while thread.request is not None:
                thread.advance(_Cancelled)
