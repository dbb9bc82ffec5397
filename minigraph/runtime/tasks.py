"""The tasks that this process serves, and the state that the sessions on them share. Addresses are only names."""

from __future__ import annotations

import itertools
import math
import threading
import time
import weakref
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from minigraph.framework import errors
from minigraph.ops.core import OPS
from minigraph.ops.core.resources import Resource, Resources
from minigraph.passes import GraphOp, StepGraph
from minigraph.runtime.calls import Call, forgetter
from minigraph.runtime.storage import Claim, Storage

_START_SECS = 1.0
"""How long a step waits for a task, which another thread may be about to start."""
_POLL_SECS = 0.05

quick_calls: weakref.WeakSet[Call] = weakref.WeakSet()
_storage = Storage(forgetter(quick_calls))
_tasks: dict[str, Task] = {}
"""By address and by target."""
_started = threading.Condition()
_session_numbers = itertools.count()


@dataclass(eq=False)
class Task:
    name: str
    """Such as `/job:ps/replica:0/task:0`."""
    cluster: Mapping[str, str]
    """The address of each task, by name."""
    config: Any
    variables: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """The keys in each container."""
    sessions: weakref.WeakSet[SharedStorage] = field(default_factory=weakref.WeakSet)

    @property
    def target(self) -> str:
        return f"grpc://localhost:{self.cluster[self.name].rpartition(':')[2]}"

    def own(self, name: str) -> str:
        """Tasks may each have a variable or a queue of one name."""
        return f"{name} at {self.cluster[self.name]}"

    def start(self) -> None:
        with _started:
            if _tasks.setdefault(self.target, self) is not self:
                raise errors.UnknownError(None, None, f"Could not start the server: {self.target} is in use.")
            _tasks[f"grpc://{self.cluster[self.name]}"] = self
            _started.notify_all()

    def peer(self, name: str) -> Task | None:
        found = _tasks.get(f"grpc://{self.cluster[name]}")
        return found if found and found.name == name else None

    def reset(self, containers: Collection[str]) -> None:
        """Empties these containers in the whole cluster, and ends the sessions on this task."""
        for session in list(self.sessions):
            session.is_aborted = True
            session.clear()
        for task in filter(None, map(self.peer, self.cluster)):
            keys = frozenset(key for container in containers for key in task.variables.pop(container, ()))
            claim = Claim(keys, keys)
            try:
                _storage.acquire(claim)
                _storage.discard(keys)
            finally:
                _storage.release(claim)
            _storage.resources.discard(containers, task.own(""))


def task_at(target: str) -> Task:
    if target not in _tasks:
        message = f"Sessions run in this process only, and none of its servers has the target {target!r}."
        raise errors.NotFoundError(None, None, message)
    return _tasks[target]


class _SessionResources(Resources):
    """Those without a shared name stay the session's own."""

    def find_or_make(
        self, container: str, name: str, settings: dict[str, Any], make: Callable[[], Resource]
    ) -> Resource:
        if settings.get("shared_name") and not self._is_released:
            return _storage.resources.find_or_make(container, name, settings, make)
        return super().find_or_make(container, name, settings, make)

    def wait(self, wait: Callable[[float | None], bool], seconds: float | None) -> bool:
        # A shared queue outlives the session, so nothing wakes the steps that wait there when the session closes.
        deadline = time.monotonic() + (math.inf if seconds is None else seconds)
        while not wait(max(min(deadline - time.monotonic(), _POLL_SECS), 0)):
            if self._is_released:
                raise errors.CancelledError(None, None, "Session has been closed.")
            if time.monotonic() >= deadline:
                return False
        return True


class SharedStorage(Storage):
    """One session's view of the storage of all tasks."""

    def __init__(self, task: Task, cpu_count: int) -> None:
        self.resources = _SessionResources()
        self.is_aborted = False
        # An op that asks for no device goes to the first, which is then the same for the sessions of every task.
        self.devices = tuple(f"{name}/device:CPU:{i}" for name in sorted(task.cluster) for i in range(cpu_count))
        self._task, self._number = task, next(_session_numbers)
        task.sessions.add(self)

    def __getattr__(self, name: str) -> Any:
        return getattr(_storage, name)

    def _moved(self) -> None:
        _storage._moved()

    def clear(self) -> None:
        self.resources.release()
        forgetter(quick_calls)()

    def check_usable(self) -> None:
        if self.is_aborted:
            raise errors.AbortedError(None, None, f"The session was ended by a reset of {self._task.target}.")

    def adopt(self, graph: StepGraph) -> StepGraph:
        for op in graph.ops.values():
            if op.name in graph.user_ops and graph.user_ops[op.name].device:
                self._task_of(op)
        return graph.with_ops(map(self._with_own_state, graph.ops.values()))

    def _task_of(self, op: GraphOp) -> Task:
        name = (op.device or self.devices[0]).partition("/device:")[0]
        with _started:
            found = _started.wait_for(lambda: self._task.peer(name), _START_SECS)
        if found is None:
            message = (
                f"The op '{op.name}' needs {name} at {self._task.cluster[name]}, for which this process has started "
                "no server. A cluster cannot span processes."
            )
            raise errors.UnimplementedError(None, None, message)
        return found

    def _with_own_state(self, op: GraphOp) -> GraphOp:
        attrs, declare = op.attrs, OPS[op.type].state if op.type in OPS else None
        if "shared_name" not in attrs:
            if declare is None:
                return op
            return op.replace(attrs={**attrs, "_generator": f"{self._number}:{attrs.get('_generator', op.name)}"})
        if not (declare or attrs["shared_name"] or attrs.get("use_node_name_sharing")):
            return op
        task = self._task_of(op)
        attrs = {**attrs, "shared_name": task.own(attrs["shared_name"] or op.name)}
        if declare:
            task.variables[attrs["container"]].add(declare(op.name, attrs).key)
        return op.replace(attrs=attrs)
