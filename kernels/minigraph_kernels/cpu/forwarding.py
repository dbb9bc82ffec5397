"""Keeps a loop's scalars in registers. Memory is still written, but no iteration waits to read it back."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, TypeGuard

from minigraph_kernels import sizes
from minigraph_kernels.cpu import scalars
from minigraph_kernels.cpu.context import Context
from minigraph_kernels.cpu.frame import Frame
from minigraph_kernels.cpu.llvm import Reg
from minigraph_kernels.cpu.loop_body import Body
from minigraph_kernels.cpu.loop_plan import plan_loop
from minigraph_kernels.cpu.target import Target
from minigraph_kernels.descriptions import Load, Loop
from minigraph_kernels.elements import Element
from minigraph_kernels.schedule import Action, FailUnless, LoadSize, Move, Place, Reserve, Run, SetSizes


class Scalar(NamedTuple):
    place: Place
    offset: sizes.Size
    element: Element


def is_scalar_run(action: Action) -> TypeGuard[Run]:
    """Whether it runs a kernel on one element, at fixed addresses."""
    if not (isinstance(action, Run) and isinstance(loop := action.kernel, Loop)):
        return False
    return (
        all(size == 1 for size in loop.shape)
        and not sizes.symbols_of(loop)
        and not any(store.combine or store.shift is not None for store in loop.stores)
        and not any(isinstance(each, Load) and each.shift is not None for each in loop.instructions)
    )


def _loads(run: Run) -> dict[int, Scalar]:
    assert isinstance(run.kernel, Loop)
    return {
        number: Scalar(run.buffers[each.buffer], each.at.offset, each.element)
        for number, each in enumerate(run.kernel.instructions)
        if isinstance(each, Load)
    }


def _stores(run: Run) -> dict[Scalar, int]:
    loop = run.kernel
    assert isinstance(loop, Loop)
    return {
        Scalar(run.buffers[store.buffer], store.at.offset, loop.instructions[store.value].element): store.value
        for store in loop.stores
    }


def _survives(scalar: Scalar, action: Action) -> bool:
    if isinstance(action, Run | Move):
        return scalar.place not in (action.buffers if isinstance(action, Run) else [action.destination])
    return isinstance(action, FailUnless | LoadSize | SetSizes | Reserve)


def carried_scalars(actions: Sequence[Action]) -> list[Scalar]:
    """Those that an iteration reads before anything else, and leaves in a register for the next."""
    first_read: dict[Scalar, None] = {}
    held: set[Scalar] = set()
    for position, action in enumerate(actions):
        if not is_scalar_run(action):
            held = {scalar for scalar in held if _survives(scalar, action)}
            continue
        earlier = [each for each in actions[:position] if not is_scalar_run(each)]
        first_read.update((x, None) for x in _loads(action).values() if all(_survives(x, each) for each in earlier))
        written = {scalar.place for scalar in _stores(action)}
        held = {scalar for scalar in held if scalar.place not in written} | _stores(action).keys()
    # They are loaded before the loop, when a cell, or anything past the start of an array, may not exist yet.
    return [each for each in first_read if each in held and each.place.space != "cell" and each.offset == 0]


class Registers:
    """The scalars that are known at one point of a loop's body."""

    def __init__(self, frame: Frame, target: Target) -> None:
        self.frame, self.target = frame, target
        self.known: dict[Scalar, Reg] = {}

    def load(self, scalar: Scalar) -> Reg:
        f, element = self.frame.f, scalar.element
        raw = f.load(self.frame.address(scalar.place), scalars.memory_type(element), self.frame.size(scalar.offset))
        return scalars.from_memory(f, self.target, element, raw)

    def pass_over(self, action: Action) -> None:
        self.known = {scalar: value for scalar, value in self.known.items() if _survives(scalar, action)}

    def run(self, run: Run) -> None:
        assert isinstance(run.kernel, Loop)
        context = Context(self.frame.f, self.target, [self.frame.address(place) for place in run.buffers], {})
        body = Body(context, plan_loop(run.kernel, self.target))
        body.values.update({number: self.known[x] for number, x in _loads(run).items() if x in self.known})
        body.compute()
        for store in body.loop.stores:
            body.write(store, body.values[store.value])
        written = {scalar.place for scalar in _stores(run)}
        self.known = {scalar: value for scalar, value in self.known.items() if scalar.place not in written}
        self.known.update({scalar: body.values[number] for scalar, number in _stores(run).items()})
