"""Contractions in which one factor has only a few columns or rows, such as a convolution to three colours.

As a matrix product, they would leave most of each vector empty, or transpose the larger factor for little use.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from minigraph.ir import Type, Value, sizes
from minigraph.ir.prim import replaced
from minigraph.passes.fuse.contraction import Factor, as_reduction
from minigraph.passes.fuse.tasks import Nest, Write
from minigraph_kernels.descriptions import Affine

_WIDEST = 6
_SHORTEST_RUN, _SHORTEST_SUM = 32, 128


class Narrow(NamedTuple):
    """`letter` is the short axis of `narrow`. The elements of `wide` are adjacent along `along`."""

    narrow: Factor
    wide: Factor
    result: str
    letter: str
    along: str

    @staticmethod
    def of(factors: Sequence[Factor], result: str) -> Narrow | None:
        for narrow, wide in (factors, factors[::-1]):
            own = [each for each in narrow.long_letters if each not in wide.letters]
            along = next((each for each in wide.long_letters if wide.stride(each) == 1), None)
            if len(own) == 1 and along and (found := Narrow(narrow, wide, result, own[0], along))._pays():
                return found
        return None

    @property
    def is_summed_along(self) -> bool:
        return self.along not in self.result

    def _pays(self) -> bool:
        wide, alike = (
            self.wide,
            [each for each in self.wide.long_letters if (each in self.result) != self.is_summed_along],
        )
        if self.narrow.extent(self.letter) not in range(2, _WIDEST + 1):
            return False
        # A few rows are no trouble beside adjacent columns, and a batch cannot become the columns.
        is_last = not set(self.result.partition(self.letter)[2]) & {*wide.long_letters, *self.narrow.long_letters}
        if not self.is_summed_along and (not is_last or self.along in self.narrow.letters):
            return False
        run = wide.extent(self.along)
        run *= next((wide.extent(each) for each in alike if wide.stride(each) == run), 1)
        depth = sizes.product(wide.extent(each) for each in wide.letters if each not in self.result)
        return sizes.estimate(run) >= _SHORTEST_RUN and sizes.estimate(depth) >= _SHORTEST_SUM

    @property
    def turned_result(self) -> str:
        """If `along` is kept: an order of the result's axes in which that gives the columns."""
        return self.letter + "".join(each for each in self.result if each not in (self.letter, self.along)) + self.along

    @property
    def narrow_in_order(self) -> Factor:
        """If `along` is summed: the narrow factor, with its summed axes last, as they are in the wide one's memory."""
        summed = [each for each in self.wide.letters if each not in self.result]
        summed.sort(key=lambda each: -abs(sizes.estimate(self.wide.stride(each))))
        order = "".join([*(each for each in self.result if each in self.narrow.letters), *summed])
        at = Affine(self.narrow.at.offset, tuple(map(self.narrow.stride, order)))
        return Factor(self.narrow.buffer, at, order, tuple(map(self.narrow.extent, order)))

    def dot_products(self, copy: Value, result: Type) -> Nest:
        """One pass over the wide factor, with a write for each index of `letter`. `copy` holds `narrow_in_order`."""
        order, shape = self.narrow_in_order[2:]
        strides, one = Affine.row_major(shape).strides, replaced(shape, order.index(self.letter), 1)
        count, writes = shape[order.index(self.letter)], []
        assert isinstance(count, int)
        for index in range(count):
            picked = Factor(copy, Affine(index * strides[order.index(self.letter)], strides).tidied(one), order, one)
            products, space, reduced = as_reduction(picked, self.wide, self.result)
            total = Value(result.with_shape(space[: result.rank]))
            at = Affine(0, Affine.row_major(total.shape).strides + (0,) * len(reduced))
            writes.append(Write(total, products, at, "add"))
        return Nest(space, tuple(writes), tuple(reduced))
