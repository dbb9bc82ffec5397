"""Primitives for programs that run on several devices.

`shard` is a request. `partition` turns requests into a program that every device runs on its own parts, with the
collectives between them. `map-devices` turns those into ordinary primitives, or into exchanges between ranks.
"""

from __future__ import annotations

import math
import zlib
from dataclasses import dataclass

import numpy as np

from minigraph.framework import job
from minigraph.ir.core import Primitive, Type, expect
from minigraph.ir.primitives.arithmetic import CONTRACTIBLE, expect_combiner
from minigraph.ir.primitives.views import static
from minigraph.ir.scalars import Array
from minigraph.ir.sharding import (
    Axes,
    Groups,
    MeshAxis,
    Sharding,
    are_independent,
    axes_of,
    device_groups,
    local_shape,
)
from minigraph_kernels import sizes
from minigraph_kernels.elements import Element
from minigraph_kernels.sizes import Shape, Size


def expect_sharding(x: Type, sharding: Sharding) -> None:
    expect(len(sharding) == x.rank, "it needs one entry for each axis")
    expect(are_independent(axes_of(sharding)), "its mesh axes must be independent")


@dataclass(frozen=True)
class Shard(Primitive):
    """The operand, split in this way. Propagation may split the axes in `unspecified` as well."""

    name = "shard"
    sharding: Sharding
    unspecified: tuple[int, ...]

    def infer(self, x: Type) -> Type:
        expect_sharding(x, self.sharding)
        return x

    def evaluate(self, x: Array) -> Array:
        return x


@dataclass(frozen=True)
class PartIndex(Primitive):
    """Which part along a mesh axis this device holds, as an int64 scalar."""

    name = "part_index"
    axis: MeshAxis

    def infer(self) -> Type:
        return Type(Element.I64)


@dataclass(frozen=True)
class OwnPart(Primitive):
    """This device's part of axes that it holds whole. Nothing travels."""

    name = "own_part"
    sharding: Sharding

    def infer(self, x: Type) -> Type:
        expect_sharding(x, self.sharding)
        return x.with_shape(local_shape(x.shape, self.sharding))


@dataclass(frozen=True)
class Assemble(Primitive):
    """The variable of which each device stores the part that it gives here. Nothing travels."""

    name = "assemble"
    sharding: Sharding
    shape: Shape

    def infer(self, x: Type) -> Type:
        expect(OwnPart(self.sharding).infer(x.with_shape(self.shape)) == x, "the operand must be a part of the result")
        return x.with_shape(self.shape)


@dataclass(frozen=True, kw_only=True)
class Collective(Primitive):
    """Joins the devices that differ along `over`. `within` is every other axis along which the operand differs."""

    over: Axes = ()
    within: Axes = ()

    @property
    def count(self) -> int:
        return math.prod(axis.size for axis in self.over)

    @property
    def groups(self) -> Groups:
        return device_groups(self.over, self.within)

    def infer(self, x: Type) -> Type:
        expect(bool(self.over) and are_independent(self.over + self.within), "it needs independent mesh axes")
        return self._result(x)

    def _result(self, x: Type) -> Type:
        raise NotImplementedError

    def _cut(self, x: Type, axis: int) -> Type:
        expect(0 <= axis < x.rank, "there is no such axis")
        return x.with_shape([*x.shape[:axis], sizes.ceildiv(x.shape[axis], self.count), *x.shape[axis + 1 :]])

    def _joined(self, x: Type, axis: int, size: Size) -> Type:
        whole = x.with_shape([*x.shape[:axis], size, *x.shape[axis + 1 :]])
        expect(self._cut(whole, axis) == x, "the operand must be a part of the result")
        return whole


@dataclass(frozen=True)
class AllReduce(Collective):
    name = "all_reduce"
    function: str

    def _result(self, x: Type) -> Type:
        expect_combiner(self.function, x.element)
        return x


@dataclass(frozen=True)
class ReduceScatter(Collective):
    """As `all_reduce`, but each device gets only its part along `axis`."""

    name = "reduce_scatter"
    function: str
    axis: int

    def _result(self, x: Type) -> Type:
        expect_combiner(self.function, x.element)
        return self._cut(x, self.axis)


@dataclass(frozen=True)
class AllGather(Collective):
    """Makes `axis` whole again, with `size` elements."""

    name = "all_gather"
    axis: int
    size: Size

    def _result(self, x: Type) -> Type:
        return self._joined(x, self.axis, self.size)


@dataclass(frozen=True)
class AllToAll(Collective):
    """As `all_gather`, but each device gets only its part along the axis `cut`."""

    name = "all_to_all"
    axis: int
    size: Size
    cut: int

    def _result(self, x: Type) -> Type:
        expect(self.axis != self.cut, "the two axes must differ")
        return self._cut(self._joined(x, self.axis, self.size), self.cut)


SUMMABLE = CONTRACTIBLE
"""MPI is left only sums of these. Its maxima lose NaNs, and it has no narrow floats."""


@dataclass(frozen=True)
class Exchange(Primitive):
    """One call of MPI, by each of `groups` of ranks. All ranks must reach one with the same `label` together.

    `sum` adds the operands, and `gather` stacks them. For `sum_scatter` and `swap`, row `i` of each operand goes to
    member `i`, which adds or stacks what it gets.
    """

    name = "exchange"
    has_effect = True
    kind: str
    groups: Groups
    label: str

    @property
    def tag(self) -> int:
        return zlib.crc32(repr(self).encode())

    def infer(self, x: Type) -> Type:
        expect(self.kind in job.FUNCTIONS and len(set(map(len, self.groups))) == 1, "it needs a kind and equal groups")
        expect(x.element in SUMMABLE if "sum" in self.kind else x.element is not Element.OBJECT, "MPI lacks this type")
        count = len(self.groups[0])
        expect(self.kind in ("sum", "gather") or x.shape[:1] == (count,), "it needs a row for each member")
        return x.with_shape({"gather": (count, *x.shape), "sum_scatter": x.shape[1:]}.get(self.kind, x.shape))

    def share(self, x: Type) -> Type:
        """What one member has for another."""
        return x if self.kind in ("sum", "gather") else x.with_shape(x.shape[1:])

    def evaluate(self, x: Array) -> Array:
        type, ranks = Type(Element.of(x.dtype), x.shape), job.join()
        result = np.empty(static(self.infer(type).shape), x.dtype)
        with ranks.lock:
            communicator = ranks.communicator(self.groups, self.label)
            ranks.meet(self.label, self.tag, sizes.evaluate(self.share(type).bytes, {}))
            getattr(communicator, job.FUNCTIONS[self.kind])(*map(job.as_buffer, (x, result)))
        return result
