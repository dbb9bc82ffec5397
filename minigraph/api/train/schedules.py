"""Learning rates that follow the global step. Each is computed in the type of `learning_rate`."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, ParamSpec

from minigraph.framework import Tensor, convert_to_tensor, dtypes, executing_eagerly, name_scope
from minigraph.ops import arrays, maths, random

Arguments = ParamSpec("Arguments")


def _deferred_when_eager(schedule: Callable[Arguments, Tensor]) -> Callable[Arguments, Any]:
    """Eagerly, a schedule gives a function, which an optimizer calls at each step."""

    @functools.wraps(schedule)
    def deferred(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Any:
        return functools.partial(schedule, *args, **kwargs) if executing_eagerly() else schedule(*args, **kwargs)

    return deferred


@contextmanager
def _schedule(
    name: str | None, default_name: str, learning_rate: Any, global_step: Any, *settings: Any
) -> Iterator[tuple[str, list[Tensor]]]:
    """Opens the schedule's scope, and gives its name and all the arguments as tensors of one type."""
    if global_step is None:
        raise ValueError(f"global_step is required for {default_name}.")
    with name_scope(name, default_name, [learning_rate, global_step, *settings]) as scope:
        rate = convert_to_tensor(learning_rate, name="initial_learning_rate")
        dtype = rate.dtype.base_dtype
        if not dtype.is_floating:
            raise TypeError(f"The learning rate of {default_name} must be a float, but has type {dtype.name}.")
        yield scope, [rate, *(maths.cast(each, dtype) for each in (global_step, *settings))]


def _periods(step: Tensor, length: Tensor, staircase: bool) -> Tensor:
    return maths.floor(step / length) if staircase else step / length


def _cosine(half_turns: Tensor) -> Tensor:
    """Falls from 1 to 0 as `half_turns` goes from 0 to 1."""
    return 0.5 * (1.0 + maths.cos(math.pi * half_turns))


@_deferred_when_eager
def exponential_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    decay_rate: Any,
    staircase: bool = False,
    name: str | None = None,
) -> Tensor:
    """`learning_rate * decay_rate ** (global_step / decay_steps)`. With `staircase`, the exponent is rounded down."""
    with _schedule(name, "ExponentialDecay", learning_rate, global_step, decay_steps, decay_rate) as (scope, values):
        rate, step, length, factor = values
        return maths.multiply(rate, maths.pow(factor, _periods(step, length, staircase)), name=scope)


@_deferred_when_eager
def natural_exp_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    decay_rate: Any,
    staircase: bool = False,
    name: str | None = None,
) -> Tensor:
    """`learning_rate * exp(-decay_rate * global_step / decay_steps)`. With `staircase`, the ratio is rounded down."""
    factor = maths.exp(maths.negative(decay_rate))
    rate = exponential_decay(learning_rate, global_step, decay_steps, factor, staircase, name)
    return convert_to_tensor(rate() if callable(rate) else rate)


@_deferred_when_eager
def inverse_time_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    decay_rate: Any,
    staircase: bool = False,
    name: str | None = None,
) -> Tensor:
    """`learning_rate / (1 + decay_rate * global_step / decay_steps)`. With `staircase`, the ratio is rounded down."""
    with _schedule(name, "InverseTimeDecay", learning_rate, global_step, decay_steps, decay_rate) as (scope, values):
        rate, step, length, slope = values
        return maths.realdiv(rate, 1.0 + slope * _periods(step, length, staircase), name=scope)


@_deferred_when_eager
def polynomial_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    end_learning_rate: Any = 0.0001,
    power: Any = 1.0,
    cycle: bool = False,
    name: str | None = None,
) -> Tensor:
    """Falls to `end_learning_rate` as the share of `decay_steps` that is left, to the `power`.

    It then stays there, or with `cycle` aims at the next multiple of `decay_steps`.
    """
    settings = decay_steps, end_learning_rate, power
    with _schedule(name, "PolynomialDecay", learning_rate, global_step, *settings) as (scope, values):
        rate, step, length, end, exponent = values
        if cycle:
            length = length * maths.maximum(maths.ceil(step / length), 1.0)
        else:
            step = maths.minimum(step, length)
        return maths.add((rate - end) * maths.pow(1.0 - step / length, exponent), end, name=scope)


@_deferred_when_eager
def cosine_decay(
    learning_rate: Any, global_step: Any, decay_steps: Any, alpha: Any = 0.0, name: str | None = None
) -> Tensor:
    """Falls along half a cosine to `alpha * learning_rate` over `decay_steps`, and stays there."""
    with _schedule(name, "CosineDecay", learning_rate, global_step, decay_steps, alpha) as (_, values):
        rate, step, length, floor = values
        return maths.multiply(rate, (1.0 - floor) * _cosine(maths.minimum(step, length) / length) + floor)


@_deferred_when_eager
def cosine_decay_restarts(
    learning_rate: Any,
    global_step: Any,
    first_decay_steps: Any,
    t_mul: Any = 2.0,
    m_mul: Any = 1.0,
    alpha: Any = 0.0,
    name: str | None = None,
) -> Tensor:
    """Cosine decays one after another, each `t_mul` times as long and `m_mul` times as high as the one before."""
    settings = first_decay_steps, t_mul, m_mul, alpha
    with _schedule(name, "SGDRDecay", learning_rate, global_step, *settings) as (scope, values):
        rate, step, length, stretch, shrink, floor = values
        elapsed = step / length
        # The periods' lengths are a geometric series, whose formula does not hold for a ratio of one.
        is_even = maths.equal(stretch, 1.0)
        uneven_restarts = maths.log(1.0 - elapsed * (1.0 - stretch)) / maths.log(stretch)
        restarts = maths.floor(arrays.where_v2(is_even, elapsed, uneven_restarts))
        period = stretch**restarts
        start = arrays.where_v2(is_even, restarts, (1.0 - period) / (1.0 - stretch))
        height = shrink**restarts * _cosine((elapsed - start) / period)
        return maths.multiply(rate, (1.0 - floor) * height + floor, name=scope)


def _linear_cosine(scope: str, values: Sequence[Tensor]) -> Tensor:
    """With two more values than the plain schedule has, they are the noise's variance and its decay."""
    rate, step, length, periods, alpha, beta, *noise = values
    step = maths.minimum(step, length)
    linear = (length - step) / length
    if noise:
        deviation = maths.sqrt(noise[0] / maths.pow(1.0 + step, noise[1]))
        linear += random.random_normal(linear.shape, stddev=deviation, dtype=linear.dtype)
    return maths.multiply(rate, (alpha + linear) * _cosine(2.0 * periods * (step / length)) + beta, name=scope)


@_deferred_when_eager
def linear_cosine_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    num_periods: Any = 0.5,
    alpha: Any = 0.0,
    beta: Any = 0.001,
    name: str | None = None,
) -> Tensor:
    """`learning_rate * ((alpha + linear) * cosine + beta)`, where `linear` falls from 1 to 0 over `decay_steps`."""
    settings = decay_steps, num_periods, alpha, beta
    with _schedule(name, "LinearCosineDecay", learning_rate, global_step, *settings) as (scope, values):
        return _linear_cosine(scope, values)


@_deferred_when_eager
def noisy_linear_cosine_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    initial_variance: Any = 1.0,
    variance_decay: Any = 0.55,
    num_periods: Any = 0.5,
    alpha: Any = 0.0,
    beta: Any = 0.001,
    name: str | None = None,
) -> Tensor:
    """`linear_cosine_decay` with normal noise on `linear`, of variance `initial_variance / (1 + step) ** decay`."""
    settings = decay_steps, num_periods, alpha, beta, initial_variance, variance_decay
    with _schedule(name, "NoisyLinearCosineDecay", learning_rate, global_step, *settings) as (scope, values):
        return _linear_cosine(scope, values)


@_deferred_when_eager
def piecewise_constant(x: Any, boundaries: Sequence[Any], values: Sequence[Any], name: str | None = None) -> Tensor:
    """The value for the first of the rising `boundaries` that `x` does not exceed, or else the last value."""
    if len(boundaries) != len(values) - 1:
        raise ValueError("The length of boundaries should be 1 less than the length of values")
    with name_scope(name, "PiecewiseConstant", [x, *boundaries, *values]):
        x = convert_to_tensor(x)
        *choices, result = (convert_to_tensor(value) for value in values)
        for boundary, choice in reversed(list(zip(boundaries, choices))):
            boundary = convert_to_tensor(boundary)
            if (boundary.dtype.base_dtype, x.dtype.base_dtype) == (dtypes.int32, dtypes.int64):
                boundary = maths.cast(boundary, dtypes.int64)
            if boundary.dtype.base_dtype != x.dtype.base_dtype:
                raise ValueError(f"Boundaries ({boundary.dtype.name}) must have the same dtype as x ({x.dtype.name}).")
            if choice.dtype.base_dtype != result.dtype.base_dtype:
                raise ValueError(f"Values must all have the same dtype ({choice.dtype.name} vs {result.dtype.name}).")
            result = arrays.where_v2(x <= boundary, choice, result)
        return result


piecewise_constant_decay = piecewise_constant
