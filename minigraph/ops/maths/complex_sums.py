"""Sums and products of many complex numbers, as the same ops on real ones."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from minigraph.framework import Tensor, convert_to_tensor, dtypes, name_scope
from minigraph.ops import arrays, maths
from minigraph.ops.basic import identity
from minigraph.ops.core import OPS, OpDef
from minigraph.ops.core.registry import ON_COMPLEX
from minigraph.ops.maths.complex_functions import pair_product
from minigraph.ops.maths.complexes import alike, angle, complex, conj, imag, real

_LINEAR_IN = {
    **dict.fromkeys(["AccumulateNV2", "AddN"], ("inputs",)),
    **dict.fromkeys(["Cumsum", "Neg"], ("x",)),
    **dict.fromkeys(["Mean", "MirrorPadGrad", "Sum"], ("input",)),
    **dict.fromkeys(["SegmentMean", "SegmentSum", "UnsortedSegmentSum"], ("data",)),
    **dict.fromkeys(["TensorScatterAdd", "TensorScatterSub"], ("tensor", "updates")),
    **dict.fromkeys(["BiasAdd", "BiasAddV1"], ("value", "bias")),
    "BiasAddGrad": ("out_backprop",),
    "ScatterNd": ("updates",),
}


def _linear(definition: OpDef[Any], name: str | None = None, **arguments: Any) -> Tensor:
    """Applies the op to the real parts, and to the imaginary ones."""
    keys, is_list = _LINEAR_IN[definition.type], definition.signature.inputs[0].is_list
    operands = arguments.pop(keys[0]) if is_list else [arguments.pop(key) for key in keys]
    with name_scope(name, definition.type, operands) as scope:
        tensors = alike(*operands)
        sides = ([*map(part, tensors)] for part in (real, imag))
        x, y = (definition(**dict(zip(keys, [side] if is_list else side)), **arguments) for side in sides)
        return complex(x, y, scope)


def _bilinear(times: Callable[[Tensor, Tensor], Tensor], a: Tensor, b: Tensor, name: str) -> Tensor:
    x, y = pair_product((real(a), imag(a)), (real(b), imag(b)), times)
    return complex(x, y, name)


_FACTORS = {
    "MatMul": {"a": "", "b": ""},
    **{op_type: {"x": "adj_x", "y": "adj_y"} for op_type in ("BatchMatMul", "BatchMatMulV2")},
    "SparseTensorDenseMatMul": {"a_values": "adjoint_a", "b": "adjoint_b"},
}
"""The two inputs of each product of matrices, each with the attribute, if any, that conjugates it."""


def _matrix_product(definition: OpDef[Any], name: str | None = None, **arguments: Any) -> Tensor:
    factors = _FACTORS[definition.type]
    operands = [arguments.pop(key) for key in factors]
    with name_scope(name, definition.type, operands) as scope:
        a, b = (conj(z) if arguments.get(flag) else z for z, flag in zip(alike(*operands), factors.values()))
        return _bilinear(lambda x, y: definition(**dict(zip(factors, (x, y))), **arguments), a, b, scope)


def _einsum(definition: OpDef[Any], inputs: list[Any], equation: str, name: str | None = None) -> Tensor:
    with name_scope(name, definition.type, inputs) as scope:
        tensors = alike(*inputs)
        if len(tensors) != 2:
            x, y = (definition([*map(part, tensors)], equation) for part in (real, imag))
            return complex(x, y, scope)
        return _bilinear(lambda x, y: definition([x, y], equation), tensors[0], tensors[1], scope)


_SUM_OF = {"Prod": "Sum", "Cumprod": "Cumsum", "SegmentProd": "SegmentSum", "UnsortedSegmentProd": "UnsortedSegmentSum"}


def _product(definition: OpDef[Any], name: str | None = None, **arguments: Any) -> Tensor:
    """Multiplies the sizes and adds the angles, in double precision."""
    key = definition.signature.inputs[0].name
    given = convert_to_tensor(arguments.pop(key))

    def total(terms: Tensor) -> Tensor:
        result: Tensor = OPS[_SUM_OF[definition.type]](**{key: terms}, **arguments)
        return result

    with name_scope(name, definition.type, [given]) as scope:
        z = maths.cast(given, dtypes.complex128)
        is_zero = maths.equal(z, 0)
        factors = arrays.where_v2(is_zero, 1, z)
        size, turn = definition(**{key: abs(factors)}, **arguments), total(angle(factors))
        # Zero has no angle. A lone one stays a factor, so that it gets its gradient.
        count = total(maths.cast(is_zero, dtypes.int32))
        lone = arrays.where_v2(maths.equal(count, 1), total(arrays.where_v2(is_zero, z, 0)), 0)
        result = complex(size * maths.cos(turn), size * maths.sin(turn)) * arrays.where_v2(count > 0, lone, 1)
        return identity(maths.cast(result, given.dtype.base_dtype), scope)


def _euclidean_norm(definition: OpDef[Any], input: Any, name: str | None = None, **arguments: Any) -> Tensor:
    z = convert_to_tensor(input)
    return complex(definition(abs(z), **arguments), 0, name or definition.type)


ON_COMPLEX.update(dict.fromkeys(_LINEAR_IN, _linear))
ON_COMPLEX.update(dict.fromkeys(_FACTORS, _matrix_product))
ON_COMPLEX.update(dict.fromkeys(_SUM_OF, _product))
ON_COMPLEX.update(EuclideanNorm=_euclidean_norm, Einsum=_einsum)
