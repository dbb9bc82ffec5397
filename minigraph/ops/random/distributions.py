"""Tensors of random numbers."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from minigraph.framework import dtypes
from minigraph.framework.conversion import convert
from minigraph.framework.dtypes import DType, as_dtype
from minigraph.framework.modes import executing_eagerly
from minigraph.framework.operation import Operation
from minigraph.framework.scopes import name_scope
from minigraph.framework.seeds import get_seed
from minigraph.framework.shapes import TensorShape
from minigraph.framework.tensor import Tensor
from minigraph.ir import Element, Size, Value, prim, sizes
from minigraph.ops import maths
from minigraph.ops.core import FLOATING, INDEX, OpDef, TypeAttr, constant_shape, element_of, index_type, op
from minigraph.ops.random import generator


def _drawn_shape(op: Operation) -> TensorShape:
    return constant_shape(op.inputs[0])


def _declare_floats(op_type: str, draw: Callable[[Value, list[Size], Element], Value]) -> OpDef[Tensor]:
    @op(
        op_type,
        types={"shape": index_type("T")},
        out="dtype",
        ranks={"shape": 1},
        shape=_drawn_shape,
        state=generator.generator_state,
        differentiable=False,
    )
    def floats(shape: Value, *, dtype: DType, seed: int = 0, seed2: int = 0) -> Value:
        if dtype not in FLOATING:
            prim.fail("{} makes floating-point numbers, not {}", op_type, dtype.name)
        extents = prim.shape_of(shape)
        return draw(generator.reserve(sizes.product(extents)), extents, element_of(dtype))

    return floats


_uniform = _declare_floats("RandomUniform", generator.uniform)
_standard_normal = _declare_floats("RandomStandardNormal", generator.normal)
_truncated_normal = _declare_floats("TruncatedNormal", generator.truncated_normal)


@op(
    "RandomUniformInt",
    types={"shape": index_type("T"), "minval": TypeAttr("Tout", INDEX), "maxval": TypeAttr("Tout", INDEX)},
    out="Tout",
    ranks={"shape": 1, "minval": 0, "maxval": 0},
    shape=_drawn_shape,
    state=generator.generator_state,
    differentiable=False,
)
def _uniform_int(shape: Value, minval: Value, maxval: Value, *, seed: int = 0, seed2: int = 0) -> Value:
    return integers_between(generator.reserve, shape, minval, maxval)


def integers_between(reserve: Callable[[Size], Value], shape: Value, minval: Value, maxval: Value) -> Value:
    extents = prim.shape_of(shape)
    count = sizes.product(extents)
    is_empty = prim.eq(prim.as_value(count, Element.I64), 0)
    prim.check((minval < maxval) | is_empty, "Need minval < maxval, got {} >= {}", minval, maxval)
    bits = generator.unsigned_integers(reserve(count), extents, minval.element)
    # The width of the range may fit only the unsigned type.
    low, high = (prim.bitcast(end, bits.element) for end in (minval, maxval))
    return prim.bitcast(low + prim.rem(bits, high - low), minval.element)


def shape_tensor(shape: Any) -> Tensor:
    return convert(shape, dtypes.int32 if isinstance(shape, list | tuple) and not shape else None, "shape")


def random_uniform(
    shape: Any,
    minval: Any = 0,
    maxval: Any = None,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """Numbers drawn evenly from `[minval, maxval)`. For floats, `maxval` defaults to 1."""
    dtype = as_dtype(dtype).base_dtype
    if dtype not in (*FLOATING, *INDEX):
        raise ValueError(f"Invalid dtype {dtype!r}: random_uniform makes floats, int32 or int64.")
    if maxval is None and dtype.is_integer:
        raise ValueError(f"Must specify maxval for integer dtype {dtype!r}")
    with name_scope(name, "random_uniform", [shape, minval, maxval]) as scope:
        shape = shape_tensor(shape)
        if maxval is None and minval.__class__ is int and minval == 0 and executing_eagerly():
            return _uniform(shape, dtype, *get_seed(seed))  # A graph must have the ops that scale it, for their names.
        low, high = convert(minval, dtype, "min"), convert(1 if maxval is None else maxval, dtype, "max")
        if dtype.is_integer:
            return _uniform_int(shape, low, high, *get_seed(seed), scope)
        return maths.add(_uniform(shape, dtype, *get_seed(seed)) * (high - low), low, scope)


def _scaled(
    draw: OpDef[Tensor], shape: Any, mean: Any, stddev: Any, dtype: Any, seed: int | None, scope: str
) -> Tensor:
    dtype = as_dtype(dtype).base_dtype
    if dtype not in FLOATING:
        raise TypeError(f"{draw.type} makes floating-point numbers, not {dtype.name}.")
    shape, mean, stddev = shape_tensor(shape), convert(mean, dtype, "mean"), convert(stddev, dtype, "stddev")
    return maths.add(draw(shape, dtype, *get_seed(seed)) * stddev, mean, scope)


def random_normal(
    shape: Any,
    mean: Any = 0.0,
    stddev: Any = 1.0,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """Numbers drawn from a normal distribution."""
    with name_scope(name, "random_normal", [shape, mean, stddev]) as scope:
        return _scaled(_standard_normal, shape, mean, stddev, dtype, seed, scope)


def truncated_normal(
    shape: Any,
    mean: Any = 0.0,
    stddev: Any = 1.0,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """As `random_normal`, but a number more than two `stddev` from the mean is drawn again."""
    with name_scope(name, "truncated_normal", [shape, mean, stddev]) as scope:
        return _scaled(_truncated_normal, shape, mean, stddev, dtype, seed, scope)
