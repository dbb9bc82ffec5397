"""Where each buffer of a step is, and for how long."""

from __future__ import annotations

import dataclasses
import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from minigraph.ir import Block, Value
from minigraph.ir import primitives as p
from minigraph_kernels.schedule import Place

if TYPE_CHECKING:
    from minigraph.runtime.explanation import Explanation


@dataclass
class _Buffer:
    """It is in use from the kernel numbered `first` to that numbered `last`, and holds `values` in turn."""

    first: int
    last: int
    bytes: int
    type: str
    op: str
    values: int = 1


class _Lifetimes:
    def __init__(self, explanation: Explanation) -> None:
        self._explanation = explanation
        self._numbers = {node: number for number, (node, _) in enumerate(explanation.activities)}
        self._now = 0
        self._buffers: dict[Value, _Buffer] = {}
        self._walk(explanation.planned.body)

    def _use(self, values: Iterable[Value], since: int) -> None:
        for value in values:
            if value.place and value.place.space in ("arena", "cell"):
                if value not in self._buffers:
                    op = value.node.origin[-1] if value.node and value.node.origin else ""
                    size = self._explanation.size_now(value.type.bytes)
                    self._buffers[value] = _Buffer(since, since, size, str(value.type), op)
                self._buffers[value].last = self._now

    def _walk(self, block: Block) -> None:
        for node in block.nodes:
            began = self._now = self._numbers.get(node, self._now)
            for region in node.regions:
                self._walk(region)
            if isinstance(node.primitive, p.Reshape) and node.operands[0] in self._buffers:
                self._buffers[node.result] = self._buffers[node.operands[0]]
            else:
                # What a loop uses from outside has to last through all of it.
                self._use((*node.inputs, *node.results), began)
        self._use(block.results, self._now)

    def by_place(self) -> dict[Place, list[_Buffer]]:
        """A value that is written over another continues its buffer."""
        places: defaultdict[Place, list[_Buffer]] = defaultdict(list)
        distinct = {id(buffer): (value.place, buffer) for value, buffer in self._buffers.items() if value.place}
        for place, buffer in sorted(distinct.values(), key=lambda each: each[1].first):
            held = places[place]
            if held and buffer.first <= held[-1].last:
                held[-1].last, held[-1].bytes = max(held[-1].last, buffer.last), max(held[-1].bytes, buffer.bytes)
                held[-1].values += 1
            else:
                held.append(buffer)
        return places


def describe_memory(explanation: Explanation) -> dict[str, Any]:
    """Buffers whose size varies have memory of their own, which is shown above the arena, at this run's size."""
    program, places = explanation.planned, _Lifetimes(explanation).by_place()
    cells = {place: max(each.bytes for each in held) for place, held in places.items() if place.space == "cell"}
    offsets = dict(zip(cells, itertools.accumulate(cells.values(), initial=explanation.arena_bytes)))
    outside: Counter[str] = Counter()
    for port, value in zip((*program.inputs, *program.outputs), (*program.body.parameters, *program.body.results)):
        outside[port.kind] += explanation.size_now(value.type.bytes)
    return {
        "arena": explanation.arena_bytes,
        "varying": sum(cells.values()),
        "outside": outside,
        "buffers": [
            {**dataclasses.asdict(buffer), "offset": offsets.get(place, place.position), "varies": place in cells}
            for place, held in places.items()
            for buffer in held
        ],
    }
