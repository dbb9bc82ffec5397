"""Random choices among given things: an order of rows, a class, a place to crop."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from minigraph.framework import dtypes
from minigraph.framework.conversion import convert
from minigraph.framework.dtypes import DType, as_dtype
from minigraph.framework.operation import Operation
from minigraph.framework.scopes import name_scope
from minigraph.framework.seeds import get_seed
from minigraph.framework.shapes import TensorShape
from minigraph.framework.tensor import Tensor
from minigraph.ir import Element, Size, Value, prim, sizes
from minigraph.ops import arrays, maths
from minigraph.ops.core import INDEX, NUMERIC, constant_value, element_of, op, unchanged
from minigraph.ops.random import generator
from minigraph.ops.random.distributions import random_uniform


def shuffled_order(state: Value, count: Size) -> Value:
    """The order left by swapping each place `i` in turn with `i + word % (count - i)`, worked out for all at once."""
    places = prim.iota([count])
    words = prim.convert(generator.unsigned_integers(state, [count], Element.U32), Element.I64)
    partners = places + prim.rem(words, prim.as_value(count, Element.I64) - places)

    def follow(sources: Value) -> tuple[Value, list[Value]]:
        further = prim.gather(sources, [sources])
        return prim.ne(further, sources), [further]

    # What a place sends away came from the last earlier swap with it, and so on back. Each round halves those chains.
    senders = prim.scatter("replace", places, [partners], places)
    (sent,) = prim.repeat(follow, [senders], prim.ne(senders, places))
    # A place receives what the previous swap with the same partner sent there, or else the partner's own.
    turns = prim.argsort(partners)
    previous = prim.gather(turns, [places - 1])
    partner = prim.gather(partners, [turns])
    is_revisit = (places > 0) & prim.eq(prim.gather(partners, [previous]), partner)
    return prim.scatter("replace", places, [turns], prim.select(is_revisit, prim.gather(sent, [previous]), partner))


@op("RandomShuffle", shape=unchanged, state=generator.generator_state)
def _shuffle(value: Value, *, seed: int = 0, seed2: int = 0) -> Value:
    if value.rank == 0 or value.size == 0:
        return value
    count = value.shape[0]
    # The last place has no choice, so its word is left for the next run.
    return prim.gather(value, [shuffled_order(generator.reserve_blocks((count + 2) // 4), count)])


def random_shuffle(value: Any, seed: int | None = None, name: str | None = None) -> Tensor:
    """The rows of `value` in a random order."""
    return _shuffle(value, *get_seed(seed), name)


def samples_shape(op: Operation) -> TensorShape:
    count = constant_value(op.inputs[1])
    return op.inputs[0].shape.with_rank(2)[:1].concatenate([None if count is None else int(count)])


def search(totals: Value, targets: Value) -> Value:
    """For each target, the first place in its row of ascending `totals` that exceeds it. The last one does."""
    length = totals.shape[1]
    rows = prim.iota(targets.shape)
    found = prim.zeros(targets.shape, Element.I64)
    for bit in reversed(range((length - 1).bit_length() if isinstance(length, int) else 31)):
        found = prim.select(prim.gather(totals, [rows, found + (2**bit - 1)]) <= targets, found + 2**bit, found)
    return found


@op(
    "Multinomial",
    dtypes=NUMERIC,
    types={"num_samples": dtypes.int32},
    out="output_dtype",
    ranks={"logits": 2, "num_samples": 0},
    shape=samples_shape,
    state=generator.generator_state,
    differentiable=False,
)
def _multinomial(
    logits: Value, num_samples: Value, *, seed: int = 0, seed2: int = 0, output_dtype: DType = dtypes.int64
) -> Value:
    return classes_drawn(generator.reserve, logits, num_samples, output_dtype)


def classes_drawn(reserve: Callable[[Size], Value], logits: Value, num_samples: Value, output_dtype: DType) -> Value:
    batch, classes = logits.shape
    (count,) = prim.shape_of(num_samples, "num_samples")
    prim.require_nonnegative(classes - 1, "num_classes should be positive, got {}", classes)
    state = reserve(batch * sizes.ceildiv(count, 4) * 8)
    wide = prim.convert(logits, Element.F64)
    is_finite = abs(wide) < np.inf
    highest = prim.reduce("max", prim.select(is_finite, wide, -np.inf), [1], keepdims=True)
    totals = prim.scan("add", prim.select(is_finite, prim.exp(wide - highest), 0), 1)
    targets = generator.uniform(state, [batch, count], Element.F64) * prim.slice_axis(totals, 1, classes - 1, 1)
    # A row without a finite logit gives `classes`, as in TensorFlow.
    chosen = prim.select(highest > -np.inf, search(totals, targets), classes)
    return prim.convert(chosen, element_of(output_dtype))


def _sample_classes(logits: Any, num_samples: Any, dtype: Any, seed: int | None) -> Tensor:
    if dtype is not None and as_dtype(dtype) not in INDEX:
        raise TypeError(f"Sampled classes are int32 or int64, not {as_dtype(dtype).name}.")
    return _multinomial(convert(logits, name="logits"), num_samples, *get_seed(seed), dtype)


def multinomial(
    logits: Any, num_samples: Any, seed: int | None = None, name: str | None = None, output_dtype: Any = None
) -> Tensor:
    """The older spelling of `random.categorical`."""
    with name_scope(name, "multinomial", [logits]):
        return _sample_classes(logits, num_samples, output_dtype, seed)


def categorical(
    logits: Any, num_samples: Any, dtype: Any = None, seed: int | None = None, name: str | None = None
) -> Tensor:
    """For each row of unnormalized log-probabilities, `num_samples` classes drawn independently."""
    with name_scope(name, "categorical", [logits]):
        return _sample_classes(logits, num_samples, dtype, seed)


def random_crop(value: Any, size: Any, seed: int | None = None, name: str | None = None) -> Tensor:
    """A slice of shape `size`, at an evenly drawn offset."""
    with name_scope(name, "random_crop", [value, size]) as scope:
        value, size = convert(value, name="value"), convert(size, dtypes.int32, "size")
        shape = arrays.shape(value)
        draws = random_uniform(arrays.shape(shape), maxval=dtypes.int32.max, dtype=dtypes.int32, seed=seed)
        # A size that does not fit leaves the offset at 0, for the slice to reject.
        return arrays.slice(value, draws % maths.maximum(shape - size + 1, 1), size, scope)
