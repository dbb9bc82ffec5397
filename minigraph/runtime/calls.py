"""One way of calling `Session.run`: certain fetches and feed keys, in a certain order."""

from __future__ import annotations

import contextlib
import weakref
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from minigraph.framework.graph import Graph
from minigraph.framework.operation import Operation
from minigraph.framework.tensor import Tensor
from minigraph.runtime.feeds import Feed
from minigraph.runtime.fetches import resolve_fetch
from minigraph.runtime.handles import keep
from minigraph.runtime.plan import Plan
from minigraph.runtime.steps import Quick, Step


def decline(*_: Any) -> None:
    return None


class Request:
    """The tensors and ops that a call's fetches and keys stand for."""

    def __init__(self, graph: Graph, fetches: Iterable[Any], keys: Iterable[Any]) -> None:
        self.fetches = [resolve_fetch(graph, fetch) for fetch in fetches]
        self.feeds = [Feed(graph, key) for key in keys]
        self.feed_names = [feed.tensor.name for feed in self.feeds]
        self.handles = [i for i, x in enumerate(self.fetches) if isinstance(x, Tensor) and x.op.type == keep.type]
        """The positions of the fetches that are handles."""

    def canonical(self) -> tuple[tuple[Tensor | Operation, ...], tuple[Tensor, ...]]:
        """The same for every order of the same fetches and feeds, which can then share their compiled steps."""
        fetches = sorted(set(self.fetches), key=lambda fetch: fetch.name)
        return tuple(fetches), tuple(sorted({feed.tensor for feed in self.feeds}, key=lambda tensor: tensor.name))

    def layout(self) -> list[int | None]:
        """For each fetch, which of the step's results it is."""
        tensors = [fetch for fetch in self.canonical()[0] if isinstance(fetch, Tensor)]
        positions: dict[object, int] = {tensor: position for position, tensor in enumerate(tensors)}
        return [positions.get(fetch) for fetch in self.fetches]

    def convert(self, values: Iterable[Any]) -> list[Any]:
        return [feed.convert(value) for feed, value in zip(self.feeds, values)]


class Call:
    def __init__(self, request: Request, plan: Plan, on_quick: Callable[[Call], None]) -> None:
        self.request, self.plan = request, plan
        self.quick: Quick = decline
        """Runs the step that was last needed, if the values suit it."""
        self.step: Step | None = None
        self._on_quick = on_quick
        self._layout = request.layout()

    def forget_step(self) -> None:
        self.quick, self.step = decline, None

    def run(self, arrays: Sequence[Any]) -> list[Any]:
        step, results = self.plan.run(dict(zip(self.request.feed_names, arrays)))
        if step is not self.step and self.plan.takes_any_values:
            self._on_quick(self)
            self.step, self.quick = step, step.quick(self.request.feed_names, self._layout) or decline
        return [None if position is None else results[position] for position in self._layout]


def forgetter(calls: weakref.WeakSet[Call]) -> Callable[[], None]:
    """A function that makes these calls let go of the addresses of variables."""

    def forget_addresses() -> None:
        while calls:
            with contextlib.suppress(KeyError):
                calls.pop().forget_step()

    return forget_addresses
