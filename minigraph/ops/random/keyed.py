"""The random ops that are given a key and a counter: by a `Generator`, or in the graph files of TensorFlow 2."""

from __future__ import annotations

from collections.abc import Callable

from minigraph.framework import DType, Tensor, TensorShape, dtypes
from minigraph.ir import Element, Size, Value, prim
from minigraph.ops.core import FLOATING, OpDef, constant_shape, element_of, index_type, op
from minigraph.ops.random import generator

_SCRAMBLING_KEY = 0x02461E293EC8F720
_PHILOX = (1, 3)
"""The numbers of that algorithm, and of leaving the choice to the device."""


@op(
    "StatelessRandomGetKeyCounter",
    types={"seed": index_type("Tseed")},
    out=[dtypes.uint64, dtypes.uint64],
    ranks={"seed": 1},
    shape=lambda op: [TensorShape([1]), TensorShape([2])],
    differentiable=False,
    foldable=False,
)
def key_and_counter(seed: Value) -> list[Value]:
    seed = prim.conform(seed, [2], "seed must have shape [2], not {}", seed.shape)
    counter = prim.bitcast(prim.convert(seed, Element.I64), Element.U64)
    state = prim.concat([prim.constant([_SCRAMBLING_KEY], Element.U64), counter], 0)
    mixed = generator.unsigned_integers(state, [2], Element.U64)
    return [prim.slice_axis(mixed, 0, 0, 1), mixed * prim.constant([0, 1], Element.U64)]


def _state(key: Value, counter: Value, alg: Value) -> Value:
    if prim.static_int(alg, "the algorithm") not in _PHILOX:
        prim.fail("Philox is the only algorithm for random numbers.")
    return prim.conform(prim.concat([key, counter], 0), [3], "Expected one key and a counter of two numbers.")


def _declare(op_type: str, draw: Callable[[Value, list[Size], Element], Value]) -> OpDef[Tensor]:
    @op(
        op_type,
        types={"shape": index_type("Tshape"), "key": dtypes.uint64, "counter": dtypes.uint64, "alg": dtypes.int32},
        out="dtype",
        ranks={"shape": 1, "key": 1, "counter": 1, "alg": 0},
        shape=lambda op: constant_shape(op.inputs[0]),
        differentiable=False,
        foldable=False,
    )
    def floats(shape: Value, key: Value, counter: Value, alg: Value, *, dtype: DType = dtypes.float32) -> Value:
        if dtype not in FLOATING:
            prim.fail("{} makes floating-point numbers, not {}", op_type, dtype.name)
        return draw(_state(key, counter, alg), prim.shape_of(shape), element_of(dtype))

    return floats


uniform = _declare("StatelessRandomUniformV2", generator.uniform)
normal = _declare("StatelessRandomNormalV2", generator.normal)
truncated_normal = _declare("StatelessTruncatedNormalV2", generator.truncated_normal)


@op(
    "StatelessRandomUniformFullIntV2",
    types={"shape": index_type("Tshape"), "key": dtypes.uint64, "counter": dtypes.uint64, "alg": dtypes.int32},
    out="dtype",
    ranks={"shape": 1, "key": 1, "counter": 1, "alg": 0},
    shape=lambda op: constant_shape(op.inputs[0]),
    differentiable=False,
    foldable=False,
)
def full_integers(shape: Value, key: Value, counter: Value, alg: Value, *, dtype: DType = dtypes.uint64) -> Value:
    if not (dtype.is_integer and dtype.size >= 4):
        prim.fail("Random integers have 32 or 64 bits, and are not {}.", dtype.name)
    bits = generator.unsigned_integers(_state(key, counter, alg), prim.shape_of(shape), element_of(dtype))
    return prim.bitcast(bits, element_of(dtype))
