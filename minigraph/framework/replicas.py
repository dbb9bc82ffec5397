"""What the libraries need to know of distribution: which replica is being built, and which copy is being updated."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, NamedTuple

from minigraph.framework.stacks import ThreadStack


class Place(NamedTuple):
    """Where a thread is within a strategy."""

    strategy: Any
    replica: Any = None
    """The `ReplicaContext`, or None across replicas."""


places: ThreadStack[Place] = ThreadStack()

updated_copies: ThreadStack[int] = ThreadStack()
"""While one copy of a variable is updated, every distributed variable stands for its copy of that number."""

variable_models: ThreadStack[Any] = ThreadStack()
"""New variables get as many copies as this one has, on the same devices."""


def current_replica() -> Any:
    """The context of the strategy's replica whose ops are being made, or None."""
    place = places.top()
    return None if place is None else place.replica


def copy_contexts(variable: Any) -> list[AbstractContextManager[Any]]:
    """For each copy of `variable`, a context in which it stands for that copy."""
    copies = getattr(variable, "values", None)
    return [nullcontext()] if copies is None else [updated_copies.push(index) for index in range(len(copies))]


@contextmanager
def copied_like(variable: Any) -> Iterator[None]:
    """A context in which new variables are distributed as `variable` is, which may be not at all."""
    with getattr(variable, "creating_alike", nullcontext)(), variable_models.push(variable):
        yield
