"""The variables and generators of eager execution, which all its ops and functions share."""

from __future__ import annotations

import itertools
import weakref
from collections.abc import Iterable

from minigraph.framework.eager import EagerHandle
from minigraph.framework.operation import Operation
from minigraph.ir.scalars import Array
from minigraph.runtime.calls import Call
from minigraph.runtime.session import _forgetter
from minigraph.runtime.storage import Storage

quick_calls: weakref.WeakSet[Call] = weakref.WeakSet()
storage = Storage(_forgetter(quick_calls))
generators: dict[str, Array] = {}
"""The states of random ops that run on their own. Those of a function's ops are in `storage`."""

_serials = itertools.count()


def unique(name: str) -> str:
    """A name under which nothing else is kept."""
    return f"{name}_{next(_serials)}"


def open_variable(op: Operation) -> EagerHandle:
    """The handle of a new variable without a value. Two variables are never the same, whatever their names."""
    key = unique(op.name)
    op.attrs = {**op.attrs, "container": "", "shared_name": key}
    handle = EagerHandle(op, key)
    weakref.finalize(handle, forget, [key])
    return handle


def forget(keys: Iterable[str]) -> None:
    """Frees state that nothing can reach any more."""
    for key in keys:
        storage.arrays.pop(key, None)


def restart_generators() -> None:
    generators.clear()
    if stale := [key for key in list(storage.arrays) if key.endswith(":generator")]:
        forget(stale)
        storage._moved()
