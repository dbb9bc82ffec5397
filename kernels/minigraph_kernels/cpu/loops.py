"""Emits a loop description as a nest of explicitly vectorised loops."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Sequence

import numpy as np

from minigraph_kernels import sizes
from minigraph_kernels.cpu import scalars
from minigraph_kernels.cpu.context import WHOLE, Context, Effort, Share, known_divisor
from minigraph_kernels.cpu.llvm import Index, Reg, i64, padded
from minigraph_kernels.cpu.loop_body import Body
from minigraph_kernels.cpu.loop_plan import LoopPlan, plan_loop, tile_length
from minigraph_kernels.descriptions import Affine, Literal, Loop, Store
from minigraph_kernels.elements import Element

_EVEN_SHARES = 16
_LONGEST_TILED_BODY = 8


def emit_loop(context: Context, loop: Loop, task: Share) -> Effort:
    """Emits one task's share of the loop."""
    f, plan = context.f, plan_loop(loop, context.target)
    loop = plan.loop
    kept = [axis for axis in plan.order if axis not in loop.reduced]
    context.return_if_empty([loop.shape[axis] for axis in kept])
    if loop.parts == 1:
        axis = plan.shared_axis([axis for axis in kept if axis not in loop.ordered], _EVEN_SHARES)
        effort = Effort(plan.work, 1 if axis is None else plan.units(axis))
        _emit_share(context, plan, axis, task if effort.may_fork else WHOLE)
        return effort
    effort = Effort(plan.work, loop.parts)
    shift = sizes.symbol("_part") * loop.kept_size
    stores = [
        dataclasses.replace(store, at=Affine(store.at.offset + shift, store.at.strides)) if store.combine else store
        for store in loop.stores
    ]
    plan = dataclasses.replace(plan, loop=dataclasses.replace(loop, stores=tuple(stores)))
    axis = plan.shared_axis(list(loop.reduced), 4 * loop.parts)
    with f.loop(*(task if effort.may_fork else WHOLE).of(f, loop.parts)) as part:
        _emit_share(context.within(_part=part.index), plan, axis, Share(part.index, loop.parts))
    return effort


def emit_whole_loop(context: Context, loop: Loop) -> None:
    """Emits a loop, none of whose axes is empty, in the middle of another kernel."""
    _emit_share(context, plan_loop(loop, context.target), None, WHOLE)


def _emit_share(context: Context, plan: LoopPlan, axis: int | None, share: Share) -> None:
    if plan.loop.reduced and not plan.in_registers:
        _Nest(context, _clearing(plan), None if axis in plan.loop.reduced else axis, share).emit()
    _Nest(context, plan, axis, share).emit()


def _clearing(plan: LoopPlan) -> LoopPlan:
    """A loop that gives each reduction's result its starting value."""
    loop = plan.loop
    combining = [store for store in loop.stores if store.combine]
    literals = [_identity(loop.instructions[store.value].element, str(store.combine)) for store in combining]
    stores = [Store(store.buffer, store.at, number) for number, store in enumerate(combining)]
    shape = tuple(1 if axis in loop.reduced else size for axis, size in enumerate(loop.shape))
    return dataclasses.replace(plan, loop=Loop(shape, tuple(literals), tuple(stores)))


def _identity(element: Element, combine: str) -> Literal:
    return Literal.of(np.array(element.identity(combine), element.numpy))


class _Nest:
    def __init__(self, context: Context, plan: LoopPlan, shared_axis: int | None, share: Share) -> None:
        self.context, self.plan, self.f, self.loop = context, plan, context.f, plan.loop
        self.shared_axis, self.share = shared_axis, share
        self.reductions = [store for store in self.loop.stores if store.combine] if plan.in_registers else []
        self.first_reduced = len(plan.order) - len(self.loop.reduced) if plan.in_registers else None

    def emit(self) -> None:
        self._level(Body(self.context, self.plan), 0, [])

    def _share(self, axis: int) -> Share:
        return self.share if axis == self.shared_axis else WHOLE

    def _level(self, body: Body, depth: int, totals: list[Reg]) -> list[Reg]:
        body.compute()
        if depth == self.first_reduced:
            self._reduce(body, depth)
            return []
        return self._descend(body, depth, totals)

    def _descend(self, body: Body, depth: int, totals: list[Reg]) -> list[Reg]:
        if depth == len(self.plan.order):
            return self._finish(body, totals)
        axis = self.plan.order[depth]

        def run(start: Index, stop: Index, active: int | None, totals: list[Reg]) -> list[Reg]:
            if isinstance(start, int) and isinstance(stop, int) and start >= stop:
                return totals
            if active:
                body.prepare_splats(padded(active))
            with self.f.loop(start, stop, active or 1, totals) as loop:
                loop.carried = self._level(body.at(axis, loop.index, active), depth + 1, loop.carried)
            return loop.carried

        if axis == self.plan.vector_axis:
            return self._vector_loops(axis, run, totals)
        start, stop = self._share(axis).of(self.f, self.context.size(self.loop.shape[axis]))
        if axis == self.plan.tiled_axis:
            start = self._tiles(body, axis, start, stop)
        return run(start, stop, None, totals)

    def _vector_loops(
        self, axis: int, run: Callable[[Index, Index, int, list[Reg]], list[Reg]], totals: list[Reg]
    ) -> list[Reg]:
        """Whole vectors, and then the rest: in one go if its length is static, else in ever narrower vectors."""
        f, lanes, share = self.f, self.plan.lanes, self._share(axis)
        length = self.loop.shape[axis]
        end = self.context.size(length)
        vectors, rest = f.divmod(end, lanes)
        if vectors != 0:
            first, last = share.of(f, vectors)
            totals = run(f.mul(first, lanes), f.mul(last, lanes), lanes, totals)
        if rest == 0 or known_divisor(length, lanes) == lanes:
            return totals
        start = f.mul(vectors, lanes)
        if share != WHOLE:
            end = f.select(f.compare("eq", i64(f.add(share.number, 1)), share.among), i64(end), start)
        if isinstance(rest, int):
            return run(start, end, rest, totals)
        narrowest = known_divisor(length, lanes)
        if narrowest < 4 < lanes:
            middle = f.mul(f.divmod(end, 4)[0], 4)
            totals, start = run(start, middle, 4, totals), middle
        return run(start, end, narrowest, totals)

    def _tiles(self, body: Body, axis: int, start: Index, stop: Index) -> Index:
        """Covers as much of the range as whole tiles can, and returns where they end."""
        f, loads = self.f, body.transposable_loads(axis)
        if not loads or body.active == 1 or len(self.loop.instructions) > _LONGEST_TILED_BODY:
            return start
        length = tile_length(next(iter(loads.values())).element)
        end = f.sub(stop, f.divmod(f.sub(stop, start), length)[1])
        with f.loop(start, end, length) as loop:
            corner = body.at(axis, loop.index)
            tiles = {number: corner.load_tile(load) for number, load in loads.items()}
            for step in range(length):
                inner = body.at(axis, f.add(loop.index, step))
                inner.values.update({number: tile[step] for number, tile in tiles.items()})
                inner.compute()
                self._finish(inner, [])
        return end

    def _element(self, store: Store) -> Element:
        return self.loop.instructions[store.value].element

    def _neutral(self, store: Store, lanes: int) -> Reg:
        return scalars.literal(self._element(store), self._element(store).identity(str(store.combine)), lanes)

    def _combine(self, store: Store, operands: Sequence[Reg]) -> Reg:
        return scalars.apply(self.f, self.context.target, str(store.combine), self._element(store), operands)

    def _reduce(self, body: Body, depth: int) -> None:
        f, axis = self.f, self.plan.vector_axis
        across_lanes = axis in self.loop.reduced
        lanes = padded(body.active)
        if across_lanes and axis is not None:
            length = self.loop.shape[axis]
            lanes = min(self.plan.lanes, padded(max(length, 1))) if isinstance(length, int) else self.plan.lanes
        totals = self._descend(body, depth, [self._neutral(store, lanes) for store in self.reductions])
        for store, total in zip(self.reductions, totals):
            while across_lanes and total.lanes > 1:
                half = total.lanes // 2
                upper = f.lane(total, 1) if half == 1 else f.shuffle(total, range(half, total.lanes))
                total = self._combine(store, [f.resize(total, half), upper])
            body.write(store, total)

    def _finish(self, body: Body, totals: list[Reg]) -> list[Reg]:
        for store in self.loop.stores:
            if store not in self.reductions:
                body.write(store, body.vector(store.value), store.combine)
        return [
            self._combine(store, [total, self._contribution(body, store, total.lanes)])
            for store, total in zip(self.reductions, totals)
        ]

    def _contribution(self, body: Body, store: Store, lanes: int) -> Reg:
        """The value to reduce, with the identity in each lane that holds no element."""
        value = body.vector(store.value)
        if body.active == lanes or self.plan.vector_axis not in self.loop.reduced:
            return value
        chosen = [lane if lane < body.active else lanes + lane for lane in range(lanes)]
        return self.f.shuffle(self.f.resize(value, lanes), chosen, self._neutral(store, lanes))
