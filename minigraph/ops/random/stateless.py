"""Random numbers that follow from a seed of two integers, and so are the same in every run."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from minigraph.framework import DType, Tensor, as_dtype, convert_to_tensor, dtypes, name_scope
from minigraph.ir import Element, Size, Value, prim
from minigraph.ops import maths
from minigraph.ops.core import FLOATING, INDEX, NUMERIC, OpDef, TypeAttr, constant_shape, element_of, index_type, op
from minigraph.ops.random import generator
from minigraph.ops.random.choices import classes_drawn, samples_shape
from minigraph.ops.random.distributions import integers_between, shape_tensor
from minigraph.ops.random.keyed import key_and_counter

_SEED = index_type("Tseed")


def _state(seed: Value) -> Value:
    return prim.concat(key_and_counter.body(seed), 0)


def _declare(op_type: str, draw: Callable[[Value, list[Size], Element], Value]) -> OpDef[Tensor]:
    @op(
        op_type,
        types={"shape": index_type("T"), "seed": _SEED},
        out="dtype",
        ranks={"shape": 1, "seed": 1},
        shape=lambda op: constant_shape(op.inputs[0]),
        differentiable=False,
        foldable=False,
    )
    def seeded(shape: Value, seed: Value, *, dtype: DType = dtypes.float32) -> Value:
        if dtype not in FLOATING:
            prim.fail("{} makes floating-point numbers, not {}", op_type, dtype.name)
        return draw(_state(seed), prim.shape_of(shape), element_of(dtype))

    return seeded


_uniform = _declare("StatelessRandomUniform", generator.uniform)
_normal = _declare("StatelessRandomNormal", generator.normal)
_truncated_normal = _declare("StatelessTruncatedNormal", generator.truncated_normal)


@op(
    "StatelessRandomUniformInt",
    types={"shape": index_type("T"), "seed": _SEED, **dict.fromkeys(["minval", "maxval"], TypeAttr("dtype", INDEX))},
    out="dtype",
    ranks={"shape": 1, "seed": 1, "minval": 0, "maxval": 0},
    shape=lambda op: constant_shape(op.inputs[0]),
    differentiable=False,
    foldable=False,
)
def _uniform_int(shape: Value, seed: Value, minval: Value, maxval: Value) -> Value:
    return integers_between(lambda _: _state(seed), shape, minval, maxval)


@op(
    "StatelessMultinomial",
    dtypes=NUMERIC,
    types={"num_samples": dtypes.int32, "seed": _SEED},
    out="output_dtype",
    ranks={"logits": 2, "num_samples": 0, "seed": 1},
    shape=samples_shape,
    differentiable=False,
    foldable=False,
)
def stateless_multinomial(
    logits: Value, num_samples: Value, seed: Value, *, output_dtype: DType = dtypes.int64
) -> Value:
    """The older spelling of `stateless_categorical`."""
    return classes_drawn(lambda _: _state(seed), logits, num_samples, output_dtype)


def stateless_categorical(
    logits: Any, num_samples: Any, seed: Any, dtype: Any = dtypes.int64, name: str | None = None
) -> Tensor:
    """As `categorical`, from a seed."""
    return stateless_multinomial(logits, num_samples, seed, dtype, name)


def stateless_uniform(
    shape: Any, seed: Any, minval: Any = 0, maxval: Any = None, dtype: Any = dtypes.float32, name: str | None = None
) -> Tensor:
    """As `uniform`, from a seed."""
    dtype = as_dtype(dtype)
    if maxval is None and dtype.is_integer:
        raise ValueError(f"Must specify maxval for integer dtype {dtype!r}")
    with name_scope(name, "stateless_random_uniform", [shape, seed, minval, maxval]) as scope:
        low, high = convert_to_tensor(minval, dtype), convert_to_tensor(1 if maxval is None else maxval, dtype)
        if dtype.is_integer:
            return _uniform_int(shape_tensor(shape), seed, low, high, scope)
        return maths.add(_uniform(shape_tensor(shape), seed, dtype) * (high - low), low, scope)


def stateless_normal(
    shape: Any, seed: Any, mean: Any = 0.0, stddev: Any = 1.0, dtype: Any = dtypes.float32, name: str | None = None
) -> Tensor:
    """As `normal`, from a seed."""
    with name_scope(name, "stateless_random_normal", [shape, seed, mean, stddev]) as scope:
        return maths.add(_normal(shape_tensor(shape), seed, dtype) * stddev, mean, scope)


def stateless_truncated_normal(
    shape: Any, seed: Any, mean: Any = 0.0, stddev: Any = 1.0, dtype: Any = dtypes.float32, name: str | None = None
) -> Tensor:
    """As `truncated_normal`, from a seed."""
    with name_scope(name, "stateless_truncated_normal", [shape, seed, mean, stddev]) as scope:
        return maths.add(_truncated_normal(shape_tensor(shape), seed, dtype) * stddev, mean, scope)
