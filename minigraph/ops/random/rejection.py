"""Gamma and Poisson numbers, which are drawn until one is accepted."""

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

_Draw = Callable[..., Value]


def _until_accepted(state: Value, needed: Value, attempt: Callable[[_Draw], tuple[Value, Value]]) -> Value:
    """`attempt(draw)` gives candidates and which are accepted. Each `draw(kind)` gives fresh float64 numbers."""

    def step(state: Value, needed: Value, last: Value) -> tuple[Value, list[Value]]:
        def draw(kind: _Draw = generator.uniform) -> Value:
            nonlocal state
            numbers = kind(state, needed.shape, Element.F64)
            state = generator.skip(state, sizes.ceildiv(needed.size, 2))
            return numbers

        values, is_final = attempt(draw)
        return needed & ~is_final, [state, needed & ~is_final, prim.select(needed, values, last)]

    return prim.repeat(step, [state, needed, prim.zeros(needed.shape, Element.F64)], needed)[2]


def _spread(shape: Value, parameter: Value) -> Value:
    return prim.broadcast_to(prim.convert(parameter, Element.F64), (*prim.shape_of(shape), *parameter.shape))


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
    a = _spread(shape, alpha)
    d = prim.select(a < 1, a + 1, a) - 1 / 3

    def attempt(draw: _Draw) -> tuple[Value, Value]:
        # Marsaglia and Tsang (2000).
        x = draw(generator.normal)
        root = 1 + x / prim.sqrt(9 * d)
        v = root * root * root
        is_rejected = (v <= 0) | (prim.log(draw()) >= 0.5 * x * x + d * (1 - v + prim.log(v)))
        return d * v * prim.select(a < 1, prim.pow(draw(), 1 / a), 1), ~is_rejected

    drawn = _until_accepted(generator.reserve(a.size), a > 0, attempt)
    return prim.convert(prim.select(a >= 0, drawn, np.nan), alpha.element)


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
    mean = _spread(shape, rate)
    state, is_small = generator.reserve(mean.size), mean < 10
    quantile = generator.uniform(generator.reserve(mean.size), mean.shape, Element.F64)

    def count_up(k: Value, mass: Value, total: Value) -> tuple[Value, list[Value]]:
        goes_on = is_small & (total <= quantile) & (mass > 1e-20)
        k = k + prim.convert(goes_on, Element.F64)
        mass = prim.select(goes_on, mass * mean / k, 0)
        return goes_on, [k, mass, total + mass]

    def attempt(draw: _Draw) -> tuple[Value, Value]:
        # The transformed rejection of Hoermann (1993).
        b = 0.931 + 2.53 * prim.sqrt(mean)
        a, u, v = 0.02483 * b - 0.059, draw() - 0.5, draw()
        edge = 0.5 - abs(u)
        k = prim.floor((2 * a / edge + b) * u + mean + 0.43)
        height = prim.log(v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (edge * edge) + b))
        is_sure = (edge >= 0.07) & (v <= 0.9277 - 3.6224 / (b - 2))
        return k, is_sure | ((k >= 0) & (height <= k * prim.log(mean) - mean - prim.lgamma(k + 1)))

    few = prim.repeat(count_up, [prim.zeros(mean.shape, Element.F64), prim.exp(-mean), prim.exp(-mean)], is_small)[0]
    is_large = (mean >= 10) & (mean < np.inf)
    many = prim.select(is_large, _until_accepted(state, is_large, attempt), mean)
    return prim.convert(prim.select(is_small, few, many), element_of(dtype))


def random_poisson(
    lam: Any, shape: Any, dtype: Any = dtypes.float32, seed: int | None = None, name: str | None = None
) -> Tensor:
    """`shape` draws from each Poisson distribution of mean `lam`."""
    with name_scope(name, "random_poisson", [lam, shape]):
        return _poisson(shape_tensor(shape), lam, *get_seed(seed), dtype)
