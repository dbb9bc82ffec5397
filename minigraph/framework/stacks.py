"""Per-thread stacks of the things that `with` blocks make current."""

from __future__ import annotations

import threading
from contextlib import ContextDecorator
from typing import Generic, TypeVar

T = TypeVar("T")


class ThreadStack(threading.local, Generic[T]):
    """A stack that each thread has its own copy of."""

    def __init__(self) -> None:
        self.entries: list[StackEntry[T]] = []

    def top(self) -> T | None:
        """Returns the innermost item, if there is one."""
        entries = self.entries
        return entries[-1].item if entries else None

    def items(self) -> list[T]:
        """Returns the items, outermost first."""
        return [entry.item for entry in self.entries]

    def push(self, item: T) -> StackEntry[T]:
        """Returns a context manager that holds `item` on the stack."""
        return StackEntry(self, item)


class StackEntry(ContextDecorator, Generic[T]):
    """Holds an item on a stack. It may leave out of nesting order, and from another thread."""

    def __init__(self, stack: ThreadStack[T], item: T) -> None:
        self._stack = stack
        self.item = item

    def _recreate_cm(self) -> StackEntry[T]:
        # Each call of a decorated function needs its own entry, since calls may come from several threads.
        return StackEntry(self._stack, self.item)

    def __enter__(self) -> T:
        self._entries = self._stack.entries
        self._entries.append(self)
        return self.item

    def __exit__(self, *exception: object) -> None:
        if self._entries[-1] is self:
            self._entries.pop()
        else:
            self._entries.remove(self)
