"""Emits a loop's instructions and stores at one index, each as far out in the nest as it can be."""

from __future__ import annotations

import copy

from minigraph_kernels.cpu import scalars
from minigraph_kernels.cpu.context import Context
from minigraph_kernels.cpu.llvm import Index, Reg, i64, padded
from minigraph_kernels.cpu.loop_plan import LoopPlan, tile_length, varying_axes
from minigraph_kernels.descriptions import Affine, Apply, Instruction, Literal, Load, Position, Store
from minigraph_kernels.elements import Element


class Body:
    """The values known once some of the axes have a coordinate. A value that is the same in all lanes is a scalar."""

    def __init__(self, context: Context, plan: LoopPlan) -> None:
        self.context, self.plan, self.f = context, plan, context.f
        self.loop = plan.loop
        self.coordinates: list[Index] = [0] * len(self.loop.shape)
        self.active = 1
        """How many lanes along the vector axis hold real elements."""
        self.values: dict[int, Reg] = {}
        self._masks = varying_axes(self.loop)
        self._unbound = (1 << len(self.loop.shape)) - 1
        self._addresses: dict[Affine, Index] = {}
        self._splats: dict[tuple[Reg, int], Reg] = {}

    def at(self, axis: int, coordinate: Index, active: int | None = None) -> Body:
        inner = copy.copy(self)
        inner.coordinates = [*self.coordinates[:axis], coordinate, *self.coordinates[axis + 1 :]]
        inner.active = active or self.active
        inner.values, inner._splats, inner._addresses = dict(self.values), dict(self._splats), {}
        inner._unbound = self._unbound & ~(1 << axis)
        return inner

    def compute(self) -> None:
        """Emits every instruction that can be emitted here and has not been."""
        for number, each in enumerate(self.loop.instructions):
            if number in self.values or self._masks[number] & self._unbound:
                continue
            if isinstance(each, Apply) and not all(operand in self.values for operand in each.operands):
                continue
            # An indirect address is valid only at a real index, and the loops still to come may have none.
            if not (isinstance(each, Load) and each.shift is not None and self._unbound):
                self.values[number] = self._emit(each)

    def prepare_splats(self, lanes: int) -> None:
        """Spreads the scalars that the vector loop about to start will need."""
        for number, each in enumerate(self.loop.instructions):
            if isinstance(each, Apply) and number not in self.values and self._varies(number):
                for operand in each.operands:
                    if operand in self.values:
                        self._spread(self.values[operand], lanes)

    def _varies(self, number: int) -> bool:
        return self.plan.vector_axis is not None and bool(self._masks[number] >> self.plan.vector_axis & 1)

    def _spread(self, value: Reg, lanes: int) -> Reg:
        if (value, lanes) not in self._splats:
            self._splats[value, lanes] = self.f.splat(value, lanes)
        return self._splats[value, lanes]

    def vector(self, number: int) -> Reg:
        return self._spread(self.values[number], padded(self.active))

    def _emit(self, instruction: Instruction) -> Reg:
        f, target = self.f, self.context.target
        match instruction:
            case Literal(element):
                return scalars.literal(element, instruction.array.item(), 1)
            case Position(at):
                start, stride = i64(self._address(at)), self._lane_stride(at)
                if stride == 0:
                    return start
                lanes = padded(self.active)
                steps = f.binary("mul", f.lane_numbers("i64", lanes), f.splat(i64(stride), lanes))
                return f.binary("add", f.splat(start, lanes), steps)
            case Load(element, buffer, at, shift):
                return self._load(element, buffer, at, shift)
        operands = [self.values[operand] for operand in instruction.operands]
        lanes = max(operand.lanes for operand in operands)
        operands = [self._spread(operand, lanes) for operand in operands]
        source = self.loop.instructions[instruction.operands[-1]].element
        if instruction.function == "convert":
            return scalars.convert(f, target, source, instruction.element, operands[0])
        if instruction.function == "bitcast":
            raw = scalars.to_memory(f, target, source, operands[0])
            raw = f.convert("bitcast", raw, scalars.memory_type(instruction.element))
            return scalars.from_memory(f, target, instruction.element, raw)
        return scalars.apply(f, target, instruction.function, source, operands)

    def _address(self, at: Affine) -> Index:
        if at not in self._addresses:
            self._addresses[at] = self.f.add(
                self.context.dot(self.coordinates, at.strides), self.context.size(at.offset)
            )
        return self._addresses[at]

    def _lane_stride(self, at: Affine) -> Index:
        axis = self.plan.vector_axis
        return 0 if axis is None or self.active == 1 else self.context.size(at.strides[axis])

    def _locate(self, at: Affine, shift: int | None) -> tuple[Index, Index, Reg | None]:
        """The first lane's address, the step between lanes, and a further distance for each lane if those differ."""
        start, stride = self._address(at), self._lane_stride(at)
        if shift is None:
            return start, stride, None
        distance = self.values[shift]
        return (self.f.add(start, distance), stride, None) if distance.lanes == 1 else (start, stride, distance)

    def _lane_addresses(self, start: Index, stride: Index, distances: Reg | None) -> list[Index]:
        f = self.f
        return [
            f.add(start, f.mul(stride, lane), f.lane(distances, lane) if distances else 0)
            for lane in range(self.active)
        ]

    def _load(self, element: Element, buffer: int, at: Affine, shift: int | None) -> Reg:
        f, pointer, scalar = self.f, self.context.buffers[buffer], scalars.memory_type(element)
        start, stride, distances = self._locate(at, shift)
        if distances is None and stride == 0:
            return scalars.from_memory(f, self.context.target, element, f.load(pointer, scalar, start))
        if distances is None and stride == 1:
            raw = f.load(pointer, scalar, start, self.active)
        elif distances is None and stride == -1:
            raw = f.shuffle(
                f.load(pointer, scalar, f.add(start, 1 - self.active), self.active), range(self.active)[::-1]
            )
        else:
            raw = f.from_lanes(
                [f.load(pointer, scalar, each) for each in self._lane_addresses(start, stride, distances)]
            )
        return scalars.from_memory(f, self.context.target, element, f.resize(raw, padded(self.active)))

    def write(self, store: Store, value: Reg, combine: str | None = None) -> None:
        f, target, pointer = self.f, self.context.target, self.context.buffers[store.buffer]
        element = self.loop.instructions[store.value].element
        if combine:
            value = scalars.apply(
                f, target, combine, element, [self._load(element, store.buffer, store.at, store.shift), value]
            )
        raw = scalars.to_memory(f, target, element, value)
        start, stride, distances = self._locate(store.at, store.shift)
        if distances is None and (stride == 1 or self.active == 1):
            f.store(f.resize(raw, self.active), pointer, start)
        else:
            for lane, address in enumerate(self._lane_addresses(start, stride, distances)):
                f.store(f.lane(raw, lane), pointer, address)

    def transposable_loads(self, axis: int) -> dict[int, Load]:
        """The loads that are adjacent along `axis` and far apart along the vector axis, all of one element size."""
        found = {
            number: each
            for number, each in enumerate(self.loop.instructions)
            if isinstance(each, Load) and each.shift is None and each.at.strides[axis] == 1 and self._varies(number)
        }
        width = next((each.element.bytes for each in found.values()), 0)
        return {number: each for number, each in found.items() if each.element.bytes == width and width in (4, 8)}

    def load_tile(self, load: Load) -> list[Reg]:
        """The load's vectors at this and the next few coordinates of the tiled axis."""
        f, scalar, length = self.f, scalars.memory_type(load.element), tile_length(load.element)
        lanes = max(padded(self.active), length)
        addresses = self._lane_addresses(self._address(load.at), self._lane_stride(load.at), None)
        pieces = [f.load(self.context.buffers[load.buffer], scalar, address, length) for address in addresses]
        pieces += pieces[-1:] * (lanes - len(pieces))
        rows = []
        for first in range(length):
            row = pieces[first::length]
            while len(row) > 1:
                row = [f.shuffle(low, range(2 * low.lanes), high) for low, high in zip(row[::2], row[1::2])]
            rows += row
        # Interleaving the two halves of the list, as often as the length has bits, transposes each 128-bit square.
        for _ in range(length.bit_length() - 1):
            rows = [
                f.shuffle(rows[i], _interleaving(lanes, length, half), rows[i + length // 2])
                for i in range(length // 2)
                for half in (0, 1)
            ]
        return [
            scalars.from_memory(f, self.context.target, load.element, f.resize(row, padded(self.active)))
            for row in rows
        ]


def _interleaving(lanes: int, length: int, half: int) -> list[int]:
    return [lane - lane % length + half * length // 2 + lane % length // 2 + lane % 2 * lanes for lane in range(lanes)]
