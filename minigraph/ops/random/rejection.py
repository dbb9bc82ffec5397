"""Gamma and Poisson numbers, which are drawn until one is accepted.

As in TensorFlow, each number has its own stretch of the counter, and takes the draws of a block from last to first.
Every round of a loop here reads the next block of all the stretches at once.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from minigraph.framework import DType, Operation, Tensor, TensorShape, as_dtype, convert_to_tensor, dtypes, name_scope
from minigraph.framework.seeds import get_seed
from minigraph.ir import Element, Value, prim, sizes
from minigraph.ops import arrays, maths
from minigraph.ops.core import FLOATING, NUMERIC, TypeAttr, constant_shape, element_of, index_type, op
from minigraph.ops.maths.incomplete import igamma_grad_a
from minigraph.ops.random import generator
from minigraph.ops.random.distributions import shape_tensor

_FEW_EVENTS = 10
"""The mean below which Poisson events are counted one by one."""


def _by_parameter(shape: Value, parameter: Value, draw: Callable[[Value, Value], Value]) -> Value:
    """What `draw(state, parameters)` makes of a flat list in which the samples of one parameter are adjacent."""
    extents = prim.shape_of(shape)
    table = (parameter.size, sizes.product(extents))
    spread = prim.flatten(prim.broadcast_to(prim.reshape(parameter, [parameter.size, 1]), table))
    drawn = prim.reshape(draw(generator.reserve(spread.size), spread), table)
    return prim.reshape(prim.transpose(drawn, [1, 0]), (*extents, *parameter.shape))


def _in_turn(pairs: Value) -> list[Value]:
    """The two draws of each block, in the order of their use."""
    rows = prim.reshape(pairs, [pairs.size // 2, 2])
    return [prim.take(rows, 1, 1), prim.take(rows, 1, 0)]


def _uniforms(state: Value, like: Value) -> list[Value]:
    return _in_turn(generator.fractions(generator.own_blocks(state, like.size), Element.F64))


def _is_there(x: Value) -> Value:
    return prim.eq(x, x)


def _marsaglia_tsang(state: Value, alpha: Value) -> Value:
    """Marsaglia and Tsang (2000). A block gives two normal or two uniform draws, whichever have run out.

    NaN stands for a draw that is used up, and for a result that is not yet there.
    """
    d = alpha + prim.select(alpha < 1, prim.constant(2 / 3), -1 / 3)
    slope, is_exponential = 1 / 3 / prim.sqrt(d), abs(alpha - 1) < np.finfo(np.float64).eps
    nothing = prim.full(alpha.shape, np.nan, Element.F64)

    def step(state: Value, x: Value, next_x: Value, u: Value, found: Value, last: Value) -> tuple[Value, list[Value]]:
        words = generator.own_blocks(state, alpha.size)
        normals = _in_turn(generator.normals(words, Element.F64))
        first, second = (prim.select(1 + slope * each > 0, each, np.nan) for each in normals)
        takes_normals = ~_is_there(x) & ~_is_there(found)
        x = prim.select(takes_normals, prim.select(_is_there(first), first, second), x)
        next_x = prim.select(takes_normals & _is_there(first), second, next_x)
        fresh = _in_turn(generator.fractions(words, Element.F64))
        u, next_u = prim.select(takes_normals, u, fresh[0]), prim.select(takes_normals, np.nan, fresh[1])
        for _ in range(2):
            last = prim.select(_is_there(found) & ~_is_there(last), u, last)
            is_tried = ~_is_there(found) & _is_there(x) & _is_there(u)
            root = 1 + slope * x
            v = root * root * root
            is_accepted = is_tried & (prim.log(u) < 0.5 * x * x + d * (1 - v + prim.log(v)))
            found = prim.select(is_accepted, d * v, found)
            last = prim.select(is_accepted & (alpha >= 1), 1, last)
            x, next_x = prim.select(is_tried, next_x, x), prim.select(is_tried, np.nan, next_x)
            u, next_u = prim.select(is_tried, next_u, u), prim.select(is_tried, np.nan, next_u)
        return ~_is_there(last), [generator.skip(state, 1), x, next_x, u, found, last]

    # An alpha below 1 needs a `last` uniform draw to scale what is `found`. The exponential needs only that draw.
    is_plain = (alpha > 0) & (alpha < np.inf)
    found, last = prim.select(is_plain & ~is_exponential, nothing, 0), prim.select(is_plain, nothing, 1)
    *_, found, last = prim.repeat(step, [state, nothing, nothing, nothing, found, last], is_plain)
    drawn = prim.select(is_exponential, -prim.log(1 - last), found * prim.exp(prim.log(last) / alpha))
    return prim.select(is_plain, drawn, prim.select(alpha >= 0, alpha, np.nan))


def _knuth(state: Value, mean: Value, is_needed: Value) -> Value:
    """How many uniform draws can be multiplied before the product falls to `exp(-mean)`."""
    limit = prim.exp(-mean)

    def step(state: Value, product: Value, count: Value) -> tuple[Value, list[Value]]:
        for u in _uniforms(state, mean):
            product = product * u
            count = count + prim.convert(product > limit, mean.element)
        return is_needed & (product > limit), [generator.skip(state, 1), product, count]

    zeros = prim.zeros(mean.shape, mean.element)
    return prim.repeat(step, [state, zeros + 1, zeros], is_needed)[2]


def _hoermann(state: Value, mean: Value, is_needed: Value) -> Value:
    """The transformed rejection of Hoermann (1993)."""
    b = 0.931 + 2.53 * prim.sqrt(mean)
    a = 0.02483 * b - 0.059

    def step(state: Value, found: Value) -> tuple[Value, list[Value]]:
        fraction, v = _uniforms(state, mean)
        u = fraction - 0.5
        edge = 0.5 - abs(u)
        k = prim.floor((2 * a / edge + b) * u + mean + 0.43)
        is_sure = (edge >= 0.07) & (v <= 0.9277 - 3.6224 / (b - 2))
        height = prim.log(v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (edge * edge) + b))
        is_below = (k >= 0) & (height <= k * prim.log(mean) - mean - prim.lgamma(k + 1))
        found = prim.select((found < 0) & (is_sure | is_below), k, found)
        return found < 0, [generator.skip(state, 1), found]

    return prim.repeat(step, [state, prim.select(is_needed, -1, mean)], is_needed)[1]


def _poisson_draws(state: Value, mean: Value) -> Value:
    is_small, is_large = mean < _FEW_EVENTS, (mean >= _FEW_EVENTS) & (mean < np.inf)
    many = _hoermann(state, prim.select(is_large, mean, _FEW_EVENTS), is_large)
    return prim.select(is_small, _knuth(state, mean, is_small), prim.select(is_large, many, mean))


def _drawn_shape(op: Operation) -> TensorShape:
    return constant_shape(op.inputs[0]).concatenate(op.inputs[1].shape)


@op(
    "RandomGamma",
    dtypes=FLOATING,
    types={"shape": index_type("S")},
    ranks={"shape": 1},
    shape=_drawn_shape,
    state=generator.generator_state,
)
def _gamma(shape: Value, alpha: Value, *, seed: int = 0, seed2: int = 0) -> Value:
    return prim.convert(_by_parameter(shape, prim.convert(alpha, Element.F64), _marsaglia_tsang), alpha.element)


@_gamma.gradient
def _gamma_gradient(op: Operation, grad: Tensor) -> tuple[None, Tensor]:
    # A draw moves with alpha so as to keep its quantile (Figurnov et al., 2018).
    alpha, x = maths.to_double(op.inputs[1]), maths.to_double(op.outputs[0])
    log_density = (alpha - 1) * maths.log(x) - x - maths.lgamma(alpha)
    slopes = arrays.where_v2(x > 0, -igamma_grad_a(alpha, x) * maths.exp(-log_density), 0)
    return None, maths.reduce_sum(grad * maths.cast(slopes, grad.dtype), maths.range(arrays.size(op.inputs[0])))


def random_gamma(
    shape: Any,
    alpha: Any,
    beta: Any = None,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """`shape` draws from each gamma distribution of concentration `alpha` and rate `beta`."""
    with name_scope(name, "random_gamma", [shape, alpha, beta]):
        alpha, beta = convert_to_tensor(alpha, dtype, "alpha"), convert_to_tensor(1 if beta is None else beta, dtype)
        drawn = _gamma(shape_tensor(shape), alpha + arrays.zeros_like(beta), *get_seed(seed))
        return maths.maximum(drawn / beta, np.finfo(as_dtype(dtype).numpy_dtype).tiny)


@op(
    "RandomPoissonV2",
    types={"shape": index_type("S"), "rate": TypeAttr("R", NUMERIC)},
    out="dtype",
    ranks={"shape": 1},
    shape=_drawn_shape,
    state=generator.generator_state,
    differentiable=False,
)
def _poisson(shape: Value, rate: Value, *, seed: int = 0, seed2: int = 0, dtype: DType = dtypes.int64) -> Value:
    return prim.convert(_by_parameter(shape, prim.convert(rate, Element.F64), _poisson_draws), element_of(dtype))


def random_poisson(
    lam: Any, shape: Any, dtype: Any = dtypes.float32, seed: int | None = None, name: str | None = None
) -> Tensor:
    """`shape` draws from each Poisson distribution of mean `lam`."""
    with name_scope(name, "random_poisson", [lam, shape]):
        return _poisson(shape_tensor(shape), lam, *get_seed(seed), dtype)
