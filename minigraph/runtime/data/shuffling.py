"""Shuffles, which give TensorFlow's order for a seed."""

from __future__ import annotations

import secrets
from collections import deque
from collections.abc import Callable, Iterator

import numpy as np

from minigraph.framework.errors import OpError
from minigraph.ir.scalars import Array
from minigraph.ops.core.hosting import require
from minigraph.runtime.data import rows
from minigraph.runtime.data.sources import INFINITE, Context, Cursor, Element, Source, dataset_op
from minigraph.runtime.data.transforms import epochs, repeated_cardinality
from minigraph_kernels import philox

_FEWEST_BLOCKS = 256


class RandomWords:
    """A stream of 32-bit numbers. Two zeros for seeds mean fresh ones."""

    def __init__(self, seed: int, seed2: int) -> None:
        key, high = (each % 2**64 if seed or seed2 else secrets.randbits(64) for each in (seed, seed2))
        self._state = np.array([key, 0, high], np.uint64)
        self._ready = np.empty(0, np.int64)
        self._listed: list[int] = []

    def take(self, count: int) -> Array:
        if count > len(self._ready):
            blocks = count // 4 + _FEWEST_BLOCKS
            self._ready = np.concatenate([self._ready, philox.blocks(self._state, blocks, 1).reshape(-1)])
            self._state[1] += np.uint64(blocks)
        taken, self._ready = self._ready[:count], self._ready[count:]
        return taken

    def one(self) -> int:
        """A stream that is read with this must not be read with `take` too."""
        if not self._listed:
            self._listed = self.take(_FEWEST_BLOCKS)[::-1].tolist()
        return self._listed.pop()


def _shuffled_elements(cursor: Cursor, size: int, words: RandomWords) -> Cursor:
    """Each step swaps the oldest element of the buffer with a random one, and gives that."""
    buffer: list[Element | None] = []
    oldest = 0

    def draw() -> Element:
        nonlocal oldest
        place = oldest + words.one() % (len(buffer) - oldest)
        chosen, buffer[place] = buffer[place], buffer[oldest]
        buffer[oldest] = None
        oldest += 1
        if oldest >= size:
            del buffer[:oldest]
            oldest = 0
        assert chosen is not None
        return chosen

    for item in cursor:
        if isinstance(item, OpError):
            yield item
            continue
        buffer.append(item)
        if len(buffer) - oldest == size:
            yield draw()
    while len(buffer) > oldest:
        yield draw()


def _swapped(entries: Array, partners: Array) -> Array:
    """What swapping `entries[i]` with `entries[partners[i]]`, for each `i` in turn, leaves, if none is before `i`."""
    steps = np.arange(len(partners))
    by_partner = np.argsort(partners, kind="stable")
    places = partners[by_partner]
    follows = places[1:] == places[:-1]
    is_last = np.append(~follows, True)
    # A step leaves at its partner's place whatever had come to its own. Follow that back to where it started.
    origin = np.arange(len(entries))
    origin[places[is_last]] = by_partner[is_last]
    while not np.array_equal(further := origin[origin], origin):
        origin = further
    # A step takes what the previous step with the same partner left there. So the origin of a place that is its own
    # partner, which is wrong above, is never asked for.
    taken = partners.copy()
    taken[by_partner[1:][follows]] = origin[by_partner[:-1][follows]]
    origin[steps] = taken
    moved: Array = entries[origin]
    return moved


def _shuffled_numbers(vectors: Iterator[Array], size: int, words: RandomWords) -> Iterator[Array]:
    """The order of `_shuffled_elements`, many steps at a time."""
    pending: deque[Array] = deque()
    count, has_ended = 0, False
    while not has_ended:
        while not has_ended and count < size + max(size, rows.ROWS_AT_ONCE // 16):
            vector = next(vectors, None)
            has_ended = vector is None
            if vector is not None:
                pending.append(vector)
                count += len(vector)
        if count:
            steps = np.arange(count if has_ended else count - size)
            partners = steps + words.take(len(steps)) % np.minimum(count - steps, min(size, count))
            entries = _swapped(np.concatenate(pending), partners)
            pending, count = deque([entries[len(steps) :]]), count - len(steps)
            yield entries[: len(steps)]


def _shuffle(source: Source, size: int, count: int, words_for: Callable[[Context], RandomWords]) -> Source:
    """`count` epochs that draw from one stream."""
    require(size > 0, "buffer_size must be greater than zero.")
    cardinality, picked = repeated_cardinality(source.cardinality, count), source.rows

    def elements(context: Context) -> Cursor:
        words = words_for(context)
        return epochs(lambda: _shuffled_elements(source.open(context), size, words), count)

    def order(context: Context) -> Iterator[Array]:
        assert picked
        words = words_for(context)
        return epochs(lambda: _shuffled_numbers(picked.order(context), size, words), count)

    return rows.reordered(picked, order, cardinality) if picked else Source(elements, cardinality)


@dataset_op("ShuffleAndRepeatDataset")
def shuffle_and_repeat(input_dataset: Source, buffer_size: int, seed: int, seed2: int, count: int) -> Source:
    return _shuffle(input_dataset, buffer_size, count, lambda _: RandomWords(seed, seed2))


@dataset_op("ShuffleDataset")
def shuffle(
    input_dataset: Source, buffer_size: int, seed: int, seed2: int, *, reshuffle_each_iteration: bool = True
) -> Source:
    if not reshuffle_each_iteration:
        seeds = (seed, seed2) if seed or seed2 else (secrets.randbits(63), 1)
        return _shuffle(input_dataset, buffer_size, 1, lambda _: RandomWords(*seeds))

    def next_words(context: Context) -> RandomWords:
        if next_words not in context.memory:
            context.memory[next_words] = RandomWords(seed, seed2)
        return RandomWords(*context.memory[next_words].take(2).tolist())

    source = _shuffle(input_dataset, buffer_size, 1, next_words)
    source.repeated = lambda count: shuffle_and_repeat.body(input_dataset, buffer_size, seed, seed2, count)
    return source


@dataset_op("RandomDataset")
def random_numbers(seed: int, seed2: int) -> Source:
    def elements(context: Context) -> Cursor:
        words = RandomWords(seed, seed2)
        while True:
            yield from rows.each_row([words.take(_FEWEST_BLOCKS)])

    return Source(elements, INFINITE)
