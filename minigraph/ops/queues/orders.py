"""The orders in which a queue gives out its elements."""

from __future__ import annotations

import heapq
import itertools
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np

from minigraph.ir.scalars import Array
from minigraph.ops.random.generator import generator_state
from minigraph_kernels import philox

Element: TypeAlias = Sequence[Array]
_BLOCKS_AT_ONCE = 256


class FirstInFirstOut:
    def __init__(self) -> None:
        self.items: Any = deque()

    def put(self, element: Element) -> None:
        self.items.append(element)

    def put_back(self, element: Element) -> None:
        """Undoes `take`."""
        self.items.appendleft(element)

    def take(self) -> Element:
        element: Element = self.items.popleft()
        return element

    def available(self, wanted: int) -> int:
        """How many elements an open queue may give now to a step that still wants this many."""
        return min(wanted, len(self.items))


class Shuffled(FirstInFirstOut):
    """A seed gives the order that it gives in TensorFlow."""

    def __init__(self, reserve: int, seed: int, seed2: int) -> None:
        self.items, self._reserve = [], reserve
        initial = generator_state("", {"seed": seed, "seed2": seed2}).initial
        assert initial
        self._numbers = _random_numbers(initial())

    def put_back(self, element: Element) -> None:
        self.put(element)

    def take(self) -> Element:
        place = next(self._numbers) % len(self.items)
        self.items[place], self.items[-1] = self.items[-1], self.items[place]
        element: Element = self.items.pop()
        return element

    def available(self, wanted: int) -> int:
        return min(wanted, len(self.items) - self._reserve)


def _random_numbers(state: Array) -> Iterator[int]:
    while True:
        yield from philox.blocks(state, _BLOCKS_AT_ONCE, 1).reshape(-1).tolist()
        state = state + np.array([0, _BLOCKS_AT_ONCE, 0], np.uint64)


class LowestFirst(FirstInFirstOut):
    """By the first component, and then by arrival."""

    def __init__(self) -> None:
        self.items, self._arrivals = [], itertools.count()

    def put(self, element: Element) -> None:
        heapq.heappush(self.items, (int(element[0]), next(self._arrivals), element))

    def put_back(self, element: Element) -> None:
        self.put(element)

    def take(self) -> Element:
        element: Element = heapq.heappop(self.items)[-1]
        return element

    def available(self, wanted: int) -> int:
        # A batch that was filled bit by bit would not be sorted.
        return wanted if wanted <= len(self.items) else 0
