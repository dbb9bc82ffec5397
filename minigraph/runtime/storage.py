"""Where a session keeps its variables, and how overlapping calls take turns with them."""

from __future__ import annotations

import os
import threading
import weakref
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from minigraph.formats.buffers import aligned_copy, take_over
from minigraph.ir.scalars import Array
from minigraph.ops.core.resources import Resources
from minigraph.passes import StepGraph


@dataclass(frozen=True, eq=False, slots=True)
class Claim:
    """The variables that one call uses, and those of them that it writes."""

    uses: frozenset[str]
    writes: frozenset[str]
    afterwards: list[Callable[[], object]] = field(default_factory=list, init=False)
    """Host calls to make once the call has stored its variables and let go of them."""

    def conflicts_with(self, other: Claim) -> bool:
        return not (self.writes.isdisjoint(other.uses) and self.uses.isdisjoint(other.writes))


class Storage:
    """Arrays by key. An array stays where it is until it is restored or reshaped, so steps can hold its address."""

    devices: tuple[str, ...] = ()
    """Those of the cluster, if the storage is a cluster's."""

    def __init__(self, on_move: Callable[[], None]) -> None:
        self.arrays: dict[str, Array] = {}
        self.splits: dict[str, object] = {}
        """In a job, how each variable is split among the ranks. The array is then this rank's part."""
        self.is_compared = False
        """Whether the ranks have checked that they start from the same values."""
        self.resources = Resources()
        self.layout = 0
        """Grows whenever an array appears or moves."""
        self.busy = np.zeros(1, np.int64)
        """Nonzero while there are claims. A step that holds the GIL throughout needs no claim if this is zero."""
        self.bindings: weakref.WeakKeyDictionary[object, Callable[..., Any]] = weakref.WeakKeyDictionary()
        """For each step, a function that holds the addresses of arrays. They all go when an array moves."""
        self._on_move = on_move
        self._reset_claims()
        _ALL.add(self)

    def _reset_claims(self) -> None:
        self._claims: list[Claim] = []
        self._lock = threading.Lock()
        self._changed = threading.Condition(self._lock)
        self.busy[0] = 0

    def put(self, key: str, value: Array) -> None:
        old = self.arrays.get(key)
        if take_over(value):
            self.arrays[key] = value
            self._moved()
        elif old is not None and (old.shape, old.dtype) == (value.shape, value.dtype):
            old[...] = value
        else:
            self.arrays[key] = aligned_copy(value)
            self._moved()

    def adopt(self, graph: StepGraph) -> StepGraph:
        """A placed step, with its state named as this storage keeps it."""
        return graph

    def check_usable(self) -> None:
        """Raises if the session may run no more steps."""

    def discard(self, keys: Iterable[str]) -> None:
        for key in keys:
            self.arrays.pop(key, None)
        self._moved()

    def clear(self) -> None:
        self.resources.release()
        self.arrays = {}
        self._moved()

    def _moved(self) -> None:
        self.layout += 1
        self.bindings = weakref.WeakKeyDictionary()
        self._on_move()

    def acquire(self, claim: Claim) -> None:
        """Waits for each earlier claim that conflicts, so nobody starves. Call `release` even if this raises."""
        with self._lock:
            self._claims.append(claim)
            self.busy[0] = 1
            while self._claims[0] is not claim and any(
                map(claim.conflicts_with, self._claims[: self._claims.index(claim)])
            ):
                self._changed.wait()

    def release(self, claim: Claim) -> None:
        with self._lock:
            if claim in self._claims:
                self._claims.remove(claim)
            if self._claims:
                self._changed.notify_all()
            else:
                self.busy[0] = 0


_ALL: weakref.WeakSet[Storage] = weakref.WeakSet()


def _forget_other_threads() -> None:
    for storage in _ALL:
        storage._reset_claims()


os.register_at_fork(after_in_child=_forget_other_threads)
