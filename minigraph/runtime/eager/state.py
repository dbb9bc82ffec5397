"""The variables and generators of eager execution, which all its ops and functions share."""

from __future__ import annotations

import contextlib
import itertools
import threading
import weakref
from collections.abc import Hashable, Iterable, Iterator
from typing import Any

import numpy as np

from minigraph.formats.buffers import aligned_copy
from minigraph.framework.eager import EagerHandle
from minigraph.framework.operation import Operation
from minigraph.ir.scalars import Array
from minigraph.runtime.calls import Call, forgetter
from minigraph.runtime.storage import Claim, Storage

quick_calls: weakref.WeakSet[Call] = weakref.WeakSet()
storage = Storage(forgetter(quick_calls))
generators: dict[Hashable, Array] = {}
"""The states of random ops that run on their own. Those of a function's ops are in `storage`."""

lending = threading.RLock()
"""Held throughout a step that uses `standing_in`, since two of those must not overlap."""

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


def snapshot(keys: Iterable[str]) -> dict[str, Array]:
    """Copies of those of the variables and generators that have a value."""
    claim = Claim(frozenset(keys), frozenset())
    try:
        storage.acquire(claim)
        return {key: storage.arrays[key].copy() for key in claim.uses if key in storage.arrays}
    finally:
        storage.release(claim)


@contextlib.contextmanager
def standing_in(values: dict[str, Any]) -> Iterator[None]:
    """Gives variables these values, away from the buffers that a step is using. Afterwards `values` has their last."""
    own = {key: storage.arrays[key] for key in values}
    storage.arrays.update({key: aligned_copy(np.asarray(value, own[key].dtype)) for key, value in values.items()})
    storage._moved()
    try:
        yield
    finally:
        values.update({key: storage.arrays[key] for key in own})
        storage.arrays.update(own)
        storage._moved()


def restart_generators() -> None:
    generators.clear()
    if stale := [key for key in list(storage.arrays) if key.endswith(":generator")]:
        forget(stale)
        storage._moved()
