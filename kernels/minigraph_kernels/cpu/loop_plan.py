"""Decides how a loop runs on a CPU: which axis is vectorised and how widely, and in what order the axes nest."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass

from minigraph_kernels import sizes
from minigraph_kernels.cpu.context import CYCLE
from minigraph_kernels.cpu.llvm import padded
from minigraph_kernels.cpu.target import Target
from minigraph_kernels.descriptions import Affine, Apply, Load, Loop, Position
from minigraph_kernels.elements import Element
from minigraph_kernels.sizes import Size

# Instructions per vector, roughly. A function that is not listed takes one.
_WEIGHTS = {
    **dict.fromkeys(["div", "sqrt"], 8),
    **dict.fromkeys(["exp", "expm1", "log", "log1p", "logistic", "tanh"], 22),
    **dict.fromkeys(["rem", "asin", "acos", "atan", "sinh", "cosh"], 30),
    **dict.fromkeys(["erf", "erfc", "sin", "cos", "tan", "atan2", "atanh"], 40),
    **dict.fromkeys(["asinh", "acosh", "lgamma"], 70),
    "pow": 100,
}
_ACCESS_WEIGHT = 2
_INSTRUCTIONS_PER_CYCLE = 2


@dataclass(frozen=True)
class LoopPlan:
    loop: Loop
    """With no axis of size 1, and with neighbouring axes merged wherever every walk allows."""
    order: tuple[int, ...]
    vector_axis: int | None
    lanes: int
    in_registers: bool
    """Whether reductions are held in registers, with their axes innermost, or accumulate in their results."""
    tiled_axis: int | None
    """The innermost axis, if it is the one along which some loads are adjacent. They are transposed in registers."""
    work: Size

    def units(self, axis: int) -> Size:
        """How many pieces the axis can be shared out in."""
        size = self.loop.shape[axis]
        return sizes.maximum(size // self.lanes, 1) if axis == self.vector_axis else size

    def shared_axis(self, candidates: list[int], wanted: int) -> int | None:
        """The outermost of these axes that is long enough to share out evenly, or else the longest."""
        length = {axis: sizes.estimate(self.units(axis)) for axis in candidates}
        enough = [axis for axis in candidates if length[axis] >= wanted]
        return enough[0] if enough else max(candidates, key=length.__getitem__, default=None)


def _collapse(loop: Loop) -> Loop:
    walks = list(dict.fromkeys(loop.walks()))
    groups: list[list[int]] = []
    for axis, size in enumerate(loop.shape):
        if size == 1:
            continue
        outer = groups[-1][-1] if groups else None
        joins = (
            outer is not None
            and (outer in loop.reduced, outer in loop.ordered) == (axis in loop.reduced, axis in loop.ordered)
            and all(walk.strides[outer] == walk.strides[axis] * size for walk in walks)
        )
        if joins:
            groups[-1].append(axis)
        else:
            groups.append([axis])
    shape = [sizes.product(loop.shape[axis] for axis in group) for group in groups]
    merged = loop.remapped(shape, lambda at: Affine(at.offset, tuple(at.strides[group[-1]] for group in groups)))
    reduced = tuple(axis for axis, group in enumerate(groups) if group[0] in loop.reduced)
    if loop.reduced and not reduced:
        # A combining store must still overwrite, which takes a reduced axis.
        merged = merged.remapped([*shape, 1], lambda at: Affine(at.offset, (*at.strides, 0)))
        reduced = (len(shape),)
    ordered = tuple(axis for axis, group in enumerate(groups) if group[0] in loop.ordered)
    return dataclasses.replace(merged, reduced=reduced, ordered=ordered)


def varying_axes(loop: Loop) -> list[int]:
    """For each instruction, the set of axes that its value depends on, as bits."""
    masks: list[int] = []
    for each in loop.instructions:
        mask = 0
        if isinstance(each, Load | Position):
            mask = sum(1 << axis for axis, stride in enumerate(each.at.strides) if stride != 0)
        if isinstance(each, Load) and each.shift is not None:
            mask |= masks[each.shift]
        for operand in each.operands if isinstance(each, Apply) else ():
            mask |= masks[operand]
        masks.append(mask)
    return masks


def _vector_weight(loop: Loop, masks: list[int], axis: int, lanes: int) -> int:
    """Instructions for one vector of `lanes` elements along `axis`."""

    def access(at: Affine, shift: int | None) -> int:
        is_adjacent = at.strides[axis] in (0, 1, -1) and (shift is None or not masks[shift] >> axis & 1)
        return _ACCESS_WEIGHT * (1 if is_adjacent else lanes)

    weight = 2
    for each, mask in zip(loop.instructions, masks):
        if mask >> axis & 1:
            weight += access(each.at, each.shift) if isinstance(each, Load) else 1
            weight += _WEIGHTS.get(each.function, 0) if isinstance(each, Apply) else 0
    for store in loop.stores:
        is_reduction = store.combine and loop.reduced
        # A scattered store is dearer than a scattered load, and cannot be made up for by a transposition.
        weight += 1 if is_reduction else access(store.at, store.shift) * 3 // 2
    return weight


def _register_lanes(loop: Loop, target: Target) -> int:
    data = [each.element for each in loop.instructions if isinstance(each, Load) or each.element.is_float]
    floats = [element for element in data if element.is_float]
    widest = max((4 if element.is_narrow_float else element.bytes for element in floats or data), default=4)
    return max(target.vector_bytes // max(widest, 2), 1)


def _tiled_axis(loop: Loop, vector_axis: int) -> int | None:
    loads = [each for each in loop.instructions if isinstance(each, Load) and each.shift is None]
    for load in loads if not loop.reduced and not loop.ordered else ():
        if load.at.strides[vector_axis] not in (0, 1, -1) and 1 in load.at.strides:
            axis = load.at.strides.index(1)
            return axis if sizes.estimate(loop.shape[axis]) >= 4 else None
    return None


def tile_length(element: Element) -> int:
    """How many elements fill the 128 bits within which every target shuffles cheaply."""
    return 16 // element.bytes


def plan_loop(described: Loop, target: Target) -> LoopPlan:
    loop = _collapse(described)
    axes = range(len(loop.shape))
    masks = varying_axes(loop)
    register = _register_lanes(loop, target)
    reductions = sum(store.combine is not None for store in loop.stores) if loop.reduced else 0
    reduced_size = sizes.estimate(sizes.product(loop.shape[axis] for axis in loop.reduced))

    def per_element(axis: int) -> float:
        length = max(sizes.estimate(loop.shape[axis]), 1)
        vectors = -(-length // register)
        across = 4 * reductions / max(reduced_size, 1) * register.bit_length() if axis in loop.reduced else 0
        return _vector_weight(loop, masks, axis, min(length, register)) * vectors / length + across

    vector_axis = min((axis for axis in reversed(axes) if axis not in loop.ordered), key=per_element, default=None)
    if vector_axis is None:
        work = sizes.product(loop.shape) * (len(loop.instructions) + 2) * CYCLE
        return LoopPlan(loop, tuple(axes), None, 1, False, None, work)

    weight = _vector_weight(loop, masks, vector_axis, register)
    length = loop.shape[vector_axis]
    tiled_axis = _tiled_axis(loop, vector_axis)
    if reductions:
        # Each accumulator is a chain of dependent additions, so several are needed to keep the adders busy.
        unroll = 4 if reductions <= 2 and weight <= 24 else 2 if reductions <= 4 and weight <= 60 else 1
        if vector_axis not in loop.reduced and reductions == 1 and weight <= 12:
            unroll = 8
    else:
        unroll = 2 if weight <= 48 else 1
    lanes = register * unroll
    if isinstance(length, int) and length <= register * (4 if weight <= 48 and reductions <= 2 else 1):
        lanes = max(lanes, padded(length))
    # Walking down a few columns of a long and wide matrix at a time would defeat the prefetcher.
    is_wide = vector_axis not in loop.reduced and sizes.estimate(length) > 2 * lanes and reduced_size > 16
    in_registers = bool(reductions) and not is_wide
    if is_wide and reductions:
        lanes = register * min(unroll, 2)

    def depth(axis: int) -> int:
        if in_registers and axis in loop.reduced:
            return 2 if axis == vector_axis else 1
        return 2 if axis == tiled_axis else 1 if tiled_axis is not None and axis == vector_axis else 0

    work = sizes.product(loop.shape) * int(CYCLE * per_element(vector_axis) / _INSTRUCTIONS_PER_CYCLE)
    return LoopPlan(loop, tuple(sorted(axes, key=depth)), vector_axis, lanes, in_registers, tiled_axis, work)
