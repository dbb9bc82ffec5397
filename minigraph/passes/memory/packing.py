"""Gives scratch buffers their places: those of static size in one arena, the others in cells that grow to fit."""

from __future__ import annotations

import bisect
import heapq
from collections.abc import Iterable

from minigraph.ir import Size
from minigraph.passes.memory.buffers import Buffer
from minigraph_kernels.schedule import Place

_CACHE_LINE = 64
_PAGE = 4096


def _footprint(byte_count: int) -> int:
    # Buffers a whole number of pages apart compete for the same cache sets when a kernel streams them together.
    stagger = 5 * _CACHE_LINE if byte_count % _PAGE == 0 and byte_count else 0
    return max(byte_count + -byte_count % _CACHE_LINE, _CACHE_LINE) + stagger


class _Arena:
    def __init__(self) -> None:
        self._holes: list[tuple[int, int]] = []
        self._end = 0

    def take(self, length: int) -> int:
        """The smallest hole that fits, or else the end."""
        fitting = [(stop - start, start, stop) for start, stop in self._holes if stop - start >= length]
        if not fitting:
            start = self._holes.pop()[0] if self._holes and self._holes[-1][1] == self._end else self._end
            self._end = start + length
            return start
        _, start, stop = min(fitting)
        position = self._holes.index((start, stop))
        self._holes[position : position + 1] = [(start + length, stop)] if start + length < stop else []
        return start

    def give_back(self, start: int, stop: int) -> None:
        position = bisect.bisect(self._holes, (start, stop))
        if position < len(self._holes) and self._holes[position][0] == stop:
            stop = self._holes.pop(position)[1]
        if position and self._holes[position - 1][1] == start:
            position -= 1
            start = self._holes.pop(position)[0]
        self._holes.insert(position, (start, stop))


def place_scratch(buffers: Iterable[Buffer], reuses: bool) -> dict[Buffer, Place]:
    arena, cell_count = _Arena(), 0
    free_cells: list[tuple[Size, int]] = []
    live: list[tuple[int, int, Buffer]] = []
    places: dict[Buffer, Place] = {}
    for serial, buffer in enumerate(sorted(buffers, key=lambda each: each.first)):
        while reuses and live and live[0][0] < buffer.first:
            dead = heapq.heappop(live)[-1]
            position = places[dead].position
            if isinstance(dead.bytes, int):
                arena.give_back(position, position + _footprint(dead.bytes))
            else:
                free_cells.append((dead.bytes, position))
        if isinstance(buffer.bytes, int):
            places[buffer] = Place("arena", arena.take(_footprint(buffer.bytes)))
        elif free_cells:
            # A cell grows to the largest size it ever holds, so one of the same size wastes least.
            chosen = next((cell for cell in reversed(free_cells) if cell[0] == buffer.bytes), free_cells[-1])
            free_cells.remove(chosen)
            places[buffer] = Place("cell", chosen[1])
        else:
            places[buffer], cell_count = Place("cell", cell_count), cell_count + 1
        heapq.heappush(live, (buffer.last, serial, buffer))
    return places
