"""Python objects that a session keeps for its host ops: queues, readers, iterators, tables.

A `resource_op` gives its object as a scalar of the type `resource`. The handle travels like any other value, and a
`host_op` that takes it gets the object back with `resolve`.
"""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextvars import ContextVar
from typing import Any, NamedTuple, TypeVar

from minigraph.framework import dtypes, errors
from minigraph.framework.tensor import Tensor
from minigraph.ir.scalars import Array
from minigraph.ops.core.declaration import Attrs, Body, HostOpDef
from minigraph.ops.core.hosting import boxed, invalid
from minigraph.ops.core.shape_rules import scalar


class Resource:
    """Steps on several threads may use one resource at once, so it does its own locking."""

    def release(self) -> None:
        """Called when the session closes. It must wake every thread that waits here."""


class _Entry(NamedTuple):
    resource: Resource
    settings: dict[str, Any]


class Resources:
    """The resources of one session, by container and name."""

    def __init__(self) -> None:
        self._entries: dict[tuple[str, str], _Entry] = {}
        self._lock = threading.RLock()
        self._is_released = False
        self.timeout_secs: float | None = None
        """How long an op may wait, unless its run says otherwise."""

    def find_or_make(
        self, container: str, name: str, settings: dict[str, Any], make: Callable[[], Resource]
    ) -> Resource:
        """Ops that share a resource must agree on its `settings`."""
        with self._lock:
            if self._is_released:
                raise errors.CancelledError(None, None, "Session has been closed.")
            if (container, name) not in self._entries:
                self._entries[container, name] = _Entry(make(), settings)
            found = self._entries[container, name]
        for key, wanted in settings.items() if found.settings != settings else ():
            if repr(held := found.settings.get(key)) != repr(wanted):
                message = f"Shared resource '{name}' has {key} {held}, but the requested {key} was {wanted}."
                raise invalid(message)
        return found.resource

    def wait(self, wait: Callable[[float | None], bool], seconds: float | None) -> bool:
        return wait(seconds)

    def discard(self, containers: Collection[str], suffix: str) -> None:
        """Releases the resources of these containers whose names end in `suffix`."""
        with self._lock:
            for key in [key for key in self._entries if key[0] in containers and key[1].endswith(suffix)]:
                self._entries.pop(key).resource.release()

    def release(self) -> None:
        with self._lock:
            entries, self._entries, self._is_released = self._entries, {}, True
        for entry in entries.values():
            entry.resource.release()


class HostContext(NamedTuple):
    """What the body of a host op can reach besides its operands."""

    op_name: str
    resources: Resources
    let_go: Callable[[], None]
    """Called by `wait_for`: other steps may then use this step's variables, until the body returns."""
    variables: Any = None
    """The session's storage, for an op that runs steps of its own."""


# Outside a session nothing is held, and only resources with a shared name are kept.
_NO_SESSION = HostContext("", Resources(), lambda: None)
host_context: ContextVar[HostContext] = ContextVar("host_context", default=_NO_SESSION)

_deadline: ContextVar[float | None] = ContextVar("deadline", default=None)
"""When the waits of the current run must end, on the monotonic clock."""


@contextlib.contextmanager
def waiting_at_most(seconds: float) -> Iterator[None]:
    token = _deadline.set(time.monotonic() + seconds)
    try:
        yield
    finally:
        _deadline.reset(token)


def wait_for(wait: Callable[[float | None], bool], what: str) -> None:
    """The way for a host op to wait. `wait(seconds)`, like `Event.wait`, tells whether it ended in time."""
    context, deadline = host_context.get(), _deadline.get()
    context.let_go()
    seconds = context.resources.timeout_secs if deadline is None else max(deadline - time.monotonic(), 0)
    if not context.resources.wait(wait, seconds):
        raise errors.DeadlineExceededError(None, None, f"Timed out waiting for {what}.")


Kind = TypeVar("Kind", bound=Resource)


def handle_of(resource: Resource) -> Array:
    return boxed(resource)


def resolve(handle: Array, kind: type[Kind]) -> Kind:
    """The object behind the value of a handle."""
    found = handle[()]
    if not isinstance(found, kind):
        message = f"This op needs the handle of a {kind.__name__}, but got that of a {type(found).__name__}."
        raise invalid(message)
    return found


class ResourceOpDef(HostOpDef[Tensor]):
    def run(self, arrays: Sequence[Array], attrs: Attrs) -> Sequence[Any]:
        context, own = host_context.get(), self._own(attrs)
        name = own["shared_name"] or context.op_name
        if not name:
            return [handle_of(self.body(*arrays, **own))]
        settings = {"type": self.type, **own}
        return [
            handle_of(
                context.resources.find_or_make(own["container"], name, settings, lambda: self.body(*arrays, **own))
            )
        ]


def resource_op(op_type: str) -> Callable[[Body], HostOpDef[Tensor]]:
    """Declares an op without inputs, whose body makes a `Resource` from its attributes, once in each session.

    The attributes include `container` and `shared_name`. Ops with the same non-empty `shared_name` share one resource.
    """
    return lambda body: ResourceOpDef(op_type, body, dtypes.resource, {"shape": scalar}, blocks=False)
