"""Candidate samplers, which draw a few classes to stand in for all."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from minigraph.framework import DType, Operation, Tensor, TensorShape, convert_to_tensor, dtypes, name_scope
from minigraph.framework.seeds import get_seed
from minigraph.ir import Element, Value, prim
from minigraph.ops import arrays, maths
from minigraph.ops.core import State, lowering, op
from minigraph.ops.core.hosting import invalid
from minigraph.ops.random import generator
from minigraph.ops.random.choices import search

Sample = tuple[Tensor, Tensor, Tensor]
Lowered = tuple[Value, Value, Value]
_Draw = Callable[[Value, int], Value]
_DRAWS_PER_BLOCK = 2
_BLOCKS_PER_SAMPLE = 512
_MOST_COUNTED = 2**31 - 1


def _shapes(op: Operation) -> list[TensorShape]:
    if op.attrs["num_true"] < 1 or op.attrs["num_sampled"] < 1 or op.attrs.get("range_max", 1) < 1:
        raise ValueError("num_true, num_sampled and range_max must be at least 1.")
    sampled = TensorShape([op.attrs["num_sampled"]])
    return [sampled, op.inputs[0].shape.with_rank(2)[:1].concatenate([op.attrs["num_true"]]), sampled]


def _sampler(
    op_type: str, state: Callable[[str, Mapping[str, Any]], State] = generator.generator_state
) -> Callable[[Callable[..., Lowered]], Callable[..., Any]]:
    out: list[DType | str] = [dtypes.int64, dtypes.float32, dtypes.float32]
    return op(op_type, types={"true_classes": dtypes.int64}, out=out, shape=_shapes, state=state, differentiable=False)


def _distinct(state: Value, draw: _Draw, count: int, per_block: int) -> tuple[Value, Value]:
    """The first `count` different classes that are drawn, and how many draws that takes. -1 is no draw."""
    slots = prim.iota([count])

    def try_block(block: Value, chosen: Value, found: Value, tries: Value) -> tuple[Value, list[Value]]:
        classes = draw(block, per_block)
        for lane in range(per_block):
            drawn = prim.take(classes, 0, lane)
            is_wanted = (found < count) & (drawn >= 0)
            is_new = is_wanted & ~prim.reduce("or", prim.eq(chosen, drawn), [0])
            chosen = prim.select(is_new & prim.eq(slots, found), drawn, chosen)
            found, tries = found + prim.convert(is_new, Element.I64), tries + prim.convert(is_wanted, Element.I64)
        return found < count, [block + prim.constant([0, 1, 0], Element.U64), chosen, found, tries]

    zero = prim.zeros([], Element.I64)
    _, chosen, _, tries = prim.repeat(
        try_block, [state, prim.zeros([count], Element.I64) - 1, zero, zero], zero < count
    )
    return chosen, tries


def _hits(state: Value, draw: _Draw, count: int) -> Value:
    """The first `count` draws that are not -1. At most a third are, so the spare ones all but surely suffice."""
    classes = draw(state, 2 * count + 128)
    places = prim.scan("add", prim.convert(classes >= 0, Element.I64), 0) - 1
    kept = prim.scatter("max", prim.zeros([count + 1], Element.I64), [places], classes)
    return prim.slice_axis(kept, 0, 0, count)


def _sample(
    state: Value,
    true_classes: Value,
    draw: _Draw,
    probability: Callable[[Value], Value],
    attrs: tuple[int, int, bool, int],
    per_block: int = _DRAWS_PER_BLOCK,
    may_miss: bool = False,
) -> Lowered:
    num_true, count, unique, possible = attrs
    prim.check(
        prim.eq(prim.zeros([], Element.I64) + true_classes.shape[1], num_true),
        "true_classes must have num_true columns",
    )
    if not unique:
        sampled = _hits(state, draw, count) if may_miss else draw(state, count)
        of_true, of_sampled = (prim.convert(probability(x), Element.F32) * count for x in (true_classes, sampled))
        return sampled, of_true, of_sampled
    if count > possible:
        prim.fail("Cannot draw {} different classes, since only {} are possible.", count, possible)
    sampled, tries = _distinct(state, draw, count, per_block)

    def expected(classes: Value) -> Value:
        p = prim.convert(probability(classes), Element.F32)
        return prim.select(
            prim.eq(tries, count), p * count, -prim.expm1(prim.convert(tries, Element.F32) * prim.log1p(-p))
        )

    return sampled, expected(true_classes), expected(sampled)


def _reserve(count: int) -> Value:
    return generator.reserve(2 * count)


@_sampler("UniformCandidateSampler")
def _uniform(
    true_classes: Value, *, num_true: int, num_sampled: int, unique: bool, range_max: int, seed: int = 0, seed2: int = 0
) -> Lowered:
    def draw(state: Value, count: int) -> Value:
        words = generator.unsigned_integers(state, [count], Element.I64)
        return prim.convert(prim.rem(words, range_max), Element.I64)

    def probability(classes: Value) -> Value:
        return prim.zeros(classes.shape, Element.F64) + 1 / range_max

    return _sample(_reserve(num_sampled), true_classes, draw, probability, (num_true, num_sampled, unique, range_max))


@_sampler("LogUniformCandidateSampler")
def _log_uniform(
    true_classes: Value, *, num_true: int, num_sampled: int, unique: bool, range_max: int, seed: int = 0, seed2: int = 0
) -> Lowered:
    span = math.log1p(range_max)

    def draw(state: Value, count: int) -> Value:
        ranks = prim.exp(generator.uniform(state, [count], Element.F64) * span)
        return prim.rem(prim.convert(ranks, Element.I64) - 1, range_max)

    def probability(classes: Value) -> Value:
        return prim.log1p(1 / (prim.convert(classes, Element.F64) + 1)) / span

    return _sample(_reserve(num_sampled), true_classes, draw, probability, (num_true, num_sampled, unique, range_max))


def _share(weights: Value, total: Value) -> Callable[[Value], Value]:
    def probability(classes: Value) -> Value:
        shares = prim.convert(prim.gather(weights, [classes]), Element.F64) / prim.convert(total, Element.F64)
        return prim.select((classes >= 0) & (classes < weights.shape[0]), shares, 0)

    return probability


def _alias_table(weights: Sequence[float]) -> tuple[Value, Value]:
    """Vose's (1991) table: a class that is picked evenly stays with some chance, or else gives way to its alias."""
    total, aliases = math.fsum(weights), list(range(len(weights)))
    chances = [weight * len(weights) / total for weight in weights]
    rare, common = ([i for i, chance in enumerate(chances) if (chance < 1) == side] for side in (True, False))
    while rare and common:
        filled, donor = rare.pop(), common.pop()
        aliases[filled] = donor
        chances[donor] -= 1 - chances[filled]
        (rare if chances[donor] < 1 else common).append(donor)
    return prim.constant(chances, Element.F32), prim.constant(aliases, Element.I64)


@_sampler("FixedUnigramCandidateSampler")
def _fixed_unigram(
    true_classes: Value,
    *,
    num_true: int,
    num_sampled: int,
    unique: bool,
    range_max: int,
    unigrams: Sequence[float] = (),
    seed: int = 0,
    seed2: int = 0,
) -> Lowered:
    if len(unigrams) != range_max:
        prim.fail("range_max is {}, but there are {} classes, the reserved ones included.", range_max, len(unigrams))
    chances, aliases = _alias_table(unigrams)

    def draw(state: Value, count: int) -> Value:
        words = generator.unsigned_integers(state, [count, 2], Element.U32)
        picked = prim.convert(prim.rem(prim.take(words, 1, 1), range_max), Element.I64)
        stays = generator.fractions(prim.take(words, 1, 0), Element.F32) < prim.gather(chances, [picked])
        return prim.select(stays, picked, prim.gather(aliases, [picked]))

    probability = _share(prim.constant(unigrams, Element.F64), prim.constant(math.fsum(unigrams)))
    attrs = num_true, num_sampled, unique, int(np.count_nonzero(unigrams))
    return _sample(_reserve(num_sampled), true_classes, draw, probability, attrs)


def _generator_and_counts(name: str, attrs: Mapping[str, Any]) -> State:
    plain = generator.generator_state(name, attrs)
    seeded = plain.initial
    assert seeded is not None
    return State(plain.key, lambda: np.concatenate([seeded(), np.ones(attrs["range_max"], np.uint64)]))


@_sampler("LearnedUnigramCandidateSampler", _generator_and_counts)
def _learned_unigram(
    true_classes: Value, *, num_true: int, num_sampled: int, unique: bool, range_max: int, seed: int = 0, seed2: int = 0
) -> Lowered:
    prim.check_indices(true_classes, range_max, "true_classes")
    slot = lowering().state()
    both = slot.read()
    state, counts = prim.slice_axis(both, 0, 0, 3), prim.slice_axis(both, 0, 3, range_max)
    following = state + prim.constant([0, _BLOCKS_PER_SAMPLE * num_sampled, 0], Element.U64)
    totals = prim.scan("add", prim.convert(counts, Element.I64), 0)
    total, seen = prim.take(totals, 0, range_max - 1), prim.flatten(true_classes)
    is_counted = prim.convert(prim.iota(seen.shape) + total < _MOST_COUNTED, Element.U64)
    slot.write(prim.concat([following, prim.scatter("add", counts, [seen], is_counted)], 0))

    def draw(state: Value, count: int) -> Value:
        words = prim.convert(generator.unsigned_integers(state, [1, count], Element.U32), Element.I64)
        classes = search(prim.reshape(totals, [1, range_max]), prim.rem(words, total))
        # The least words are left out, so that each remainder has equally many.
        return prim.flatten(prim.select(words < prim.rem(2**32, total), -1, classes))

    attrs = num_true, num_sampled, unique, range_max
    return _sample(state, true_classes, draw, _share(counts, total), attrs, per_block=4, may_miss=True)


def uniform_candidate_sampler(
    true_classes: Any,
    num_true: int,
    num_sampled: int,
    unique: bool,
    range_max: int,
    seed: int | None = None,
    name: str | None = None,
) -> Sample:
    """Classes drawn evenly from `[0, range_max)`, and how often each true and each drawn class is expected."""
    return tuple(_uniform(true_classes, num_true, num_sampled, unique, range_max, *get_seed(seed), name))


def log_uniform_candidate_sampler(
    true_classes: Any,
    num_true: int,
    num_sampled: int,
    unique: bool,
    range_max: int,
    seed: int | None = None,
    name: str | None = None,
) -> Sample:
    """As `uniform_candidate_sampler`, by Zipf's law: it suits classes that are sorted from common to rare."""
    return tuple(_log_uniform(true_classes, num_true, num_sampled, unique, range_max, *get_seed(seed), name))


def learned_unigram_candidate_sampler(
    true_classes: Any,
    num_true: int,
    num_sampled: int,
    unique: bool,
    range_max: int,
    seed: int | None = None,
    name: str | None = None,
) -> Sample:
    """As `uniform_candidate_sampler`, in proportion to one more than how often earlier runs saw each class."""
    return tuple(_learned_unigram(true_classes, num_true, num_sampled, unique, range_max, *get_seed(seed), name))


def fixed_unigram_candidate_sampler(
    true_classes: Any,
    num_true: int,
    num_sampled: int,
    unique: bool,
    range_max: int,
    vocab_file: str = "",
    distortion: float = 1.0,
    num_reserved_ids: int = 0,
    num_shards: int = 1,
    shard: int = 0,
    unigrams: Any = (),
    seed: int | None = None,
    name: str | None = None,
) -> Sample:
    """As `uniform_candidate_sampler`, in proportion to `count ** distortion`.

    The counts are `unigrams`, or the last column of the CSV `vocab_file`, after `num_reserved_ids` classes that are
    never drawn. Only the classes that leave the remainder `shard` of `num_shards` are drawn.
    """
    if bool(vocab_file) == bool(len(unigrams)):
        raise invalid("Give either vocab_file or unigrams.")
    if vocab_file:
        unigrams = [float(line.rpartition(",")[2]) for line in Path(vocab_file).read_text().splitlines() if line]
    weights = np.concatenate([np.zeros(num_reserved_ids), np.asarray(unigrams, np.float64) ** distortion])
    weights = weights.astype(np.float32)
    weights[np.arange(len(weights)) % num_shards != shard] = 0
    if not (np.isfinite(weights).all() and (weights >= 0).all() and weights.any()):
        raise ValueError("The counts must be finite and not negative, and some in this shard must be positive.")
    sizes = (num_true, num_sampled, unique, range_max)
    return tuple(_fixed_unigram(true_classes, *sizes, weights.tolist(), *get_seed(seed), name))


def all_candidate_sampler(
    true_classes: Any, num_true: int, num_sampled: int, unique: bool, seed: int | None = None, name: str | None = None
) -> Sample:
    """Every class below `num_sampled`, each expected once. Nothing is drawn, so `unique` and `seed` change nothing."""
    with name_scope(name, "AllCandidateSampler", [true_classes]):
        true_counts = arrays.ones_like(convert_to_tensor(true_classes, dtypes.int64), dtypes.float32)
        true_counts.set_shape([None, num_true])
        return maths.range(num_sampled, dtype=dtypes.int64), true_counts, arrays.ones([num_sampled])


def hit_positions(true_classes: Any, sampled: Any) -> Any:
    """For each true class, its last place among the sampled ones, or -1."""
    is_hit = maths.equal(arrays.expand_dims(true_classes, -1), sampled)
    places = maths.range(1, arrays.size(sampled, out_type=dtypes.int64) + 1)
    return maths.reduce_max(maths.cast(is_hit, dtypes.int64) * places, -1) - 1


def compute_accidental_hits(
    true_classes: Any, sampled_candidates: Any, num_true: int, seed: int | None = None, name: str | None = None
) -> Sample:
    """The examples whose true class was sampled, its places in the sample, and logits that rule it out there."""
    with name_scope(name, "ComputeAccidentalHits", [true_classes, sampled_candidates]):
        true_classes = convert_to_tensor(true_classes, dtypes.int64)
        true_classes.shape.assert_is_compatible_with([None, num_true])
        positions = hit_positions(true_classes, convert_to_tensor(sampled_candidates, dtypes.int64))
        hits = arrays.where(positions >= 0)
        rows = maths.cast(hits[:, 0], dtypes.int32)
        return rows, arrays.gather_nd(positions, hits), arrays.fill(arrays.shape(rows), np.finfo(np.float32).min)
