"""Makes a partitioned program an ordinary one, in which a value that differs between devices has an axis for them.

That axis comes first, so the device is the outermost index of each kernel, and a collective is a kernel like any other.
"""

from __future__ import annotations

import dataclasses
import string
from collections.abc import Sequence

import numpy as np

from minigraph.ir import parts, prim
from minigraph.ir import primitives as p
from minigraph.ir.builder import emit
from minigraph.ir.core import Block, InvalidProgramError, Node, Primitive, Program, Type, Value, expect
from minigraph.ir.rewriting import Rewriter
from minigraph.ir.sharding import MeshAxis, Sharding, axes_of
from minigraph_kernels.elements import Element


def stack_devices(program: Program) -> Program:
    return dataclasses.replace(_Stacker(program).run(), mesh=(), layouts={}, rank=None)


def _mark_varying(block: Block, varying: set[Value]) -> None:
    for node in block.nodes:
        match node.primitive:
            case p.If():
                for region in node.regions:
                    _mark_varying(region, varying)
                    varying.update(outer for outer, inner in zip(node.results, region.results) if inner in varying)
            case p.While():
                (body,), count = node.regions, -1
                while count != len(varying):
                    count = len(varying)
                    for carried in zip(node.operands[1:], body.results[1:], body.parameters, node.results):
                        varying.update(() if varying.isdisjoint(carried) else carried[2:])
                    _mark_varying(body, varying)
            case p.Assemble() | p.AllReduce(within=()) | p.AllGather(within=()):
                pass
            case primitive:
                if isinstance(primitive, p.OwnPart | p.PartIndex | p.Collective) or varying & {*node.operands}:
                    varying.update(node.results)


def _rows(x: Value, numbers: Sequence[int]) -> Value:
    if list(numbers) == list(range(len(numbers))):
        return prim.slice_axis(x, 0, 0, len(numbers))
    return emit(p.Gather(), x, prim.constant(numbers, Element.I64))


def _merge_leading(x: Value) -> Value:
    return prim.reshape(x, (x.shape[0] * x.shape[1], *x.shape[2:]))


def _tiles(sharding: Sharding) -> list[int]:
    """For each device, the row-major number of the tile that it holds."""
    axes = axes_of(sharding)
    return [int(tile) for tile in np.ravel_multi_index([axis.parts for axis in axes], [axis.size for axis in axes])]


def _split_axes(sharding: Sharding) -> list[tuple[int, MeshAxis]]:
    return [(position, axis) for position, axis in enumerate(sharding) if axis]


class _Stacker(Rewriter):
    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self.count = len(program.mesh[0].parts)
        self.varying: set[Value] = set()
        _mark_varying(program.body, self.varying)
        expect(self.varying.isdisjoint(program.body.results), "a result differs between devices")

    def _stacked(self, old: Value) -> Value:
        new = self.replaced[old]
        return new if old in self.varying else prim.broadcast_to(prim.expand_dims(new, 0), (self.count, *new.shape))

    def _like(self, olds: Sequence[Value], models: Sequence[Value]) -> list[Value]:
        """The last of `olds` get an axis for the devices where their models have one."""
        wanted = [False] * (len(olds) - len(models)) + [model in self.varying for model in models]
        return [self._stacked(old) if is_stacked else self.replaced[old] for old, is_stacked in zip(olds, wanted)]

    def _type(self, old: Value) -> Type:
        return old.type.with_shape((self.count, *old.shape)) if old in self.varying else old.type

    def _region(self, region: Block, models: Sequence[Value]) -> Block:
        parameters = tuple(Value(self._type(each)) for each in region.parameters)
        with self.builder.nested() as nodes:
            self.inline(region, parameters)
            results = self._like(region.results, models)
        return Block(parameters, tuple(nodes), tuple(results))

    def node(self, old: Node) -> Sequence[Value]:
        self.builder.origin = old.origin
        match primitive := old.primitive:
            case p.Shard():
                return [self.replaced[old.operands[0]]]
            case p.If() | p.While():
                operands = self._like(old.operands, old.results if isinstance(primitive, p.While) else ())
                regions = [self._region(region, old.results) for region in old.regions]
                stacked = dataclasses.replace(primitive, types=tuple(map(self._type, old.results)))
                return self.place(Node(stacked, operands, regions, old.origin))
            case p.PartIndex(axis):
                return [prim.constant(axis.parts, Element.I64)]
            case p.OwnPart(sharding):
                return [self._own_parts(old.operands[0], sharding)]
            case p.Assemble():
                return [self._assembled(primitive, self._stacked(old.operands[0]))]
            case p.Collective():
                return [self._collective(primitive, self._stacked(old.operands[0]))]
        if self.varying.isdisjoint(old.operands):
            return super().node(old)
        return [self._on_each_device(old)]

    def _own_parts(self, old: Value, sharding: Sharding) -> Value:
        x = self.replaced[old] if old in self.varying else prim.expand_dims(self.replaced[old], 0)
        for position, axis in _split_axes(sharding):
            x = _merge_leading(parts.cut(x, position + 1, axis.size, 1))
        tiles = _tiles(sharding)
        step = max(tiles) + 1 if old in self.varying else 0
        return _rows(x, [device * step + tile for device, tile in enumerate(tiles)])

    @staticmethod
    def _assembled(assemble: p.Assemble, x: Value) -> Value:
        tiles = _tiles(assemble.sharding)
        x = _rows(x, [tiles.index(tile) for tile in range(max(tiles) + 1)])
        for position, axis in reversed(_split_axes(assemble.sharding)):
            x = prim.reshape(x, (x.shape[0] // axis.size, axis.size, *x.shape[1:]))
            x = parts.join(x, position + 1, assemble.shape[position], 1)
        return prim.reshape(x, assemble.shape)

    def _collective(self, collective: p.Collective, x: Value) -> Value:
        # Groups that hold the same values need the work only once.
        groups = collective.groups
        distinct = groups if collective.within else groups[:1]
        x = _rows(x, [device for group in distinct for device in group])
        x = prim.reshape(x, (len(distinct), collective.count, *x.shape[1:]))
        match collective:
            case p.AllReduce(function) | p.ReduceScatter(function):
                x = prim.reduce(function, x, [1])
            case p.AllGather(axis, size) | p.AllToAll(axis, size):
                x = parts.join(x, axis + 1, size, 1)
        seats = sorted(
            (device, n % len(distinct), i) for n, group in enumerate(groups) for i, device in enumerate(group)
        )
        match collective:
            case p.ReduceScatter(axis=axis) | p.AllToAll(cut=axis):
                x = _merge_leading(parts.cut(x, axis + 1, collective.count, 1))
                return _rows(x, [group * collective.count + member for _, group, member in seats])
        return _rows(x, [group for _, group, _ in seats]) if collective.within else prim.take(x, 0, 0)

    def _on_each_device(self, old: Node) -> Value:
        operands = [self.replaced[operand] for operand in old.operands]
        match primitive := old.primitive:
            case p.Contract():
                letter = next(each for each in string.ascii_letters if each not in primitive.equation)
                left, right = (letter * (x in self.varying) + term for x, term in zip(old.operands, primitive.terms))
                return emit(p.Contract(f"{left},{right}->{letter}{primitive.terms[2]}"), *operands)
            case p.Pad(low, high):
                return emit(p.Pad((0, *low), (0, *high)), self._stacked(old.operands[0]), operands[1])
            case p.RandomBits():
                return prim.stack([emit(primitive, prim.take(operands[0], 0, i)) for i in range(self.count)], 0)
            case p.Gather() if old.operands[0] not in self.varying:
                return emit(primitive, operands[0], *map(self._stacked, old.operands[1:]))
        stacked = [self._stacked(operand) for operand in old.operands]
        if isinstance(primitive, p.Gather | p.Scatter):
            stacked.insert(1 + isinstance(primitive, p.Scatter), prim.iota(stacked[-1].shape))
        return emit(self._shifted(primitive), *stacked)

    def _shifted(self, primitive: Primitive) -> Primitive:
        """The same primitive on operands with one more axis in front."""
        match primitive:
            case p.Map() | p.Convert() | p.Bitcast() | p.Sort() | p.Gather() | p.Scatter():
                return primitive
            case p.Transpose(perm):
                return p.Transpose((0, *(axis + 1 for axis in perm)))
            case p.Broadcast(shape) | p.Reshape(shape):
                return type(primitive)((self.count, *shape))
            case p.Slice(start, shape, step):
                return p.Slice((0, *start), (self.count, *shape), (1, *step))
            case p.UpdateSlice(start, step):
                return p.UpdateSlice((0, *start), (1, *step))
            case p.Reduce() | p.Window():
                return dataclasses.replace(primitive, axes=tuple(axis + 1 for axis in primitive.axes))
            case p.Scan() | p.Concat():
                return dataclasses.replace(primitive, axis=primitive.axis + 1)
            case p.OverlapAdd(shape, axes):
                return dataclasses.replace(primitive, shape=(self.count, *shape), axes=tuple(a + 1 for a in axes))
        raise InvalidProgramError(f"the operands of {primitive.name} must be the same on every device")
