"""The state of one running step: an array of words on the stack, which each part of the schedule is handed."""

from __future__ import annotations

import enum
from collections.abc import Sequence

from minigraph_kernels.cpu.abi import BindingWord
from minigraph_kernels.cpu.context import size_value
from minigraph_kernels.cpu.llvm import Function, Index, Reg
from minigraph_kernels.schedule import FailUnless, Place, Schedule, every_action
from minigraph_kernels.sizes import Size

SUCCESS, PYTHON_ERROR, FAILURE = 0, 1, 2
"""What a part of the schedule returns. After a failure, the frame's record says which."""

_EXCHANGE_DETAILS = 2


class FrameWord(enum.IntEnum):
    WORKSPACE = 0
    BINDING = 1
    CELLS = 2
    ARENA = 3
    FLOAT_MODE = 4
    """The caller's, which Python must get back whenever it runs."""
    WORK_SINCE_POLL = 5
    CLOCK = 6


class FrameLayout:
    def __init__(self, schedule: Schedule) -> None:
        self.schedule = schedule
        self.first_symbol = len(FrameWord)
        names: list[str | Place] = [
            *schedule.symbols,
            *(Place("input", argument.position) for argument in schedule.arguments),
            *(Place("output", result.position) for result in schedule.results),
        ]
        self.words = {name: word for word, name in enumerate(names, self.first_symbol)}
        self.record = self.first_symbol + len(names)
        details = (len(action.details) for action in every_action(schedule.actions) if isinstance(action, FailUnless))
        self.record_length = 1 + max([_EXCHANGE_DETAILS, *details])
        self.length = self.record + self.record_length


class Frame:
    """A frame as one function sees it."""

    def __init__(self, f: Function, layout: FrameLayout, pointer: Reg) -> None:
        self.f, self.layout, self.pointer = f, layout, pointer

    def get(self, word: int, scalar: str = "ptr") -> Reg:
        return self.f.load(self.pointer, scalar, word)

    def set(self, word: int, value: Index) -> None:
        self.f.store(value, self.pointer, word)

    def symbol(self, name: str) -> Reg:
        return self.get(self.layout.words[name], "i64")

    def size(self, size: Size) -> Index:
        return size_value(self.f, size, self.symbol)

    def cell(self, number: int) -> Reg:
        """The address of a cell's pointer and capacity. The arena is cell -1."""
        return self.f.offset(self.get(FrameWord.CELLS), "i64", 2 * (number + 1))

    def address(self, place: Place) -> Reg:
        f = self.f
        if place in self.layout.words:
            return self.get(self.layout.words[place])
        if place.space == "input":
            return f.load(self.get(FrameWord.BINDING), "ptr", len(BindingWord) + place.position)
        if place.space == "constant":
            return f.module.data(self.layout.schedule.constants[place.position])
        if place.space == "cell":
            return f.load(self.cell(place.position), "ptr")
        return f.offset(self.get(FrameWord.ARENA), "i8", place.position)

    def record_failure(self, failure: int, details: Sequence[Index] = ()) -> None:
        for position, word in enumerate([failure, *details]):
            self.set(self.layout.record + position, word)
