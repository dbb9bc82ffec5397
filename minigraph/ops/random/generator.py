"""The state of a random op, and the ways in which its bits become numbers.

The layout of the bits and the pace of the counter are TensorFlow's, so that a seed gives the same numbers in both.
"""

from __future__ import annotations

import contextlib
import math
import secrets
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from typing import Any

import numpy as np

from minigraph.ir import Element, Size, Value, prim, sizes
from minigraph.ir.scalars import Array
from minigraph.ops.core import State, lowering

BLOCKS_PER_NUMBER = 256
"""How far a run moves the counter for each number it draws, used or not."""
_MANTISSA_BITS = {Element.F16: 10, Element.BF16: 7, Element.F32: 23, Element.F64: 52}
_UNSIGNED = {2: Element.U16, 4: Element.U32, 8: Element.U64}
_seeder: ContextVar[Callable[[str], int] | None] = ContextVar("seeder", default=None)


@contextlib.contextmanager
def seeded_by(seeder: Callable[[str], int] | None) -> Iterator[None]:
    """Within it, an op without a seed gets its 64 bits from `seeder(name)`, so that ranks can draw alike."""
    token = _seeder.set(seeder)
    try:
        yield
    finally:
        _seeder.reset(token)


def generator_state(name: str, attrs: Mapping[str, Any]) -> State:
    """The `state=` of an op with the attributes `seed` and `seed2`. `_generator` names another op's to share."""

    def initial() -> Array:
        seeds = attrs["seed"], attrs["seed2"]
        draw = _seeder.get() or (lambda _: secrets.randbits(64))
        key, high = (seed % 2**64 if any(seeds) else draw(name) for seed in seeds)
        return np.array([key, 0, high], np.uint64)

    # No variable can have a colon in its name.
    return State(f"{attrs.get('_generator', name)}:generator", initial)


def skip(state: Value, blocks: Size) -> Value:
    return state + prim.constant([0, 1, 0], Element.U64) * blocks


def reserve(count: Size) -> Value:
    """The state from which this run of the op being lowered draws `count` numbers. The next run starts beyond them."""
    return reserve_blocks(count * BLOCKS_PER_NUMBER)


def reserve_blocks(blocks: Size) -> Value:
    """As `reserve`, for an op that moves the counter by just the blocks of four words that it uses."""
    slot = lowering().state()
    state = slot.read()
    slot.write(skip(state, blocks))
    return state


def _per_block(element: Element) -> int:
    return 2 if element.bytes == 8 else 4


def _blocks(state: Value, shape: Sequence[Size], element: Element) -> Value:
    return prim.random_bits(state, sizes.ceildiv(sizes.product(shape), _per_block(element)))


def _leading(numbers: Value, shape: Sequence[Size]) -> Value:
    return prim.reshape(prim.slice_axis(prim.flatten(numbers), 0, 0, sizes.product(shape)), shape)


def _alternate(x: Value) -> list[Value]:
    """The even and the odd elements, flat."""
    pairs = prim.reshape(x, [x.size // 2, 2])
    return [prim.take(pairs, 1, side) for side in (0, 1)]


def _join(high: Value, low: Value) -> Value:
    return prim.convert(high, Element.U64) << 32 | prim.convert(low, Element.U64)


def fractions(words: Value, element: Element) -> Value:
    """Numbers in [0, 1): random bits under the exponent of 1, less 1."""
    unsigned = _UNSIGNED[element.bytes]
    bits = _join(*_alternate(words)) if element is Element.F64 else prim.convert(words, unsigned)
    mantissa = (1 << _MANTISSA_BITS[element]) - 1
    one = int(np.ones((), element.numpy).view(unsigned.numpy))
    return prim.bitcast(bits & mantissa | one, element) - 1


def normals(words: Value, element: Element) -> Value:
    """The Box-Muller transform, in float32 at least."""
    size, turn = _alternate(fractions(words, Element.F64 if element is Element.F64 else Element.F32))
    radius = prim.sqrt(-2 * prim.log(prim.max(size, 1e-7)))
    angle = prim.convert(prim.convert(turn, Element.F64) * math.tau, turn.element)
    return prim.stack([radius * prim.sin(angle), radius * prim.cos(angle)], 1)


def uniform(state: Value, shape: Sequence[Size], element: Element) -> Value:
    """Floats in [0, 1)."""
    return _leading(fractions(_blocks(state, shape, element), element), shape)


def own_blocks(state: Value, count: Size) -> Value:
    """A block of four words for each of `count` numbers, from the stretch of the counter that is reserved for it."""
    return prim.random_bits(state, count, BLOCKS_PER_NUMBER)


def unsigned_integers(state: Value, shape: Sequence[Size], element: Element) -> Value:
    """Any uint32 or uint64, whichever is as wide as `element`."""
    words = _blocks(state, shape, element)
    return _leading(_join(*reversed(_alternate(words))) if element.bytes == 8 else words, shape)


def normal(state: Value, shape: Sequence[Size], element: Element) -> Value:
    return prim.convert(_leading(normals(_blocks(state, shape, element), element), shape), element)


def truncated_normal(state: Value, shape: Sequence[Size], element: Element) -> Value:
    """Each group of numbers takes the first normal draws within (-2, 2) from a stretch of the counter of its own.

    The draws are limited. A few groups in a billion run out of them, and are filled with zeros.
    """
    width = _per_block(element)
    groups = sizes.ceildiv(sizes.product(shape), width)
    tries = 4 if width == 2 else 3
    stride = width * BLOCKS_PER_NUMBER // 4
    words = prim.stack([prim.random_bits(skip(state, block), groups, stride) for block in range(tries)], 0)
    draws = prim.reshape(normals(words, element), [tries, groups, width])
    kept = [prim.zeros([groups], draws.element)] * width
    # From the last draw to the first, each one in range goes to the front and pushes the others back.
    for block in reversed(range(tries)):
        row = prim.take(draws, 0, block)
        for lane in reversed(range(width)):
            draw = prim.take(row, 1, lane)
            fits = abs(draw) < 2
            kept = [prim.select(fits, moved, still) for moved, still in zip([draw, *kept], kept)]
    return prim.convert(_leading(prim.stack(kept, 1), shape), element)
