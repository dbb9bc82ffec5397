"""The rest of complex arithmetic: elementary functions in terms of simpler ones, products, and sums that scatter."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from minigraph.framework import Tensor, convert_to_tensor, dtypes, name_scope
from minigraph.ops import arrays, maths
from minigraph.ops.basic import identity
from minigraph.ops.core import OPS, OpDef
from minigraph.ops.core.registry import ON_COMPLEX
from minigraph.ops.maths.complexes import alike, angle, complex, conj, imag, real


def _times_i(z: Tensor) -> Tensor:
    return complex(-imag(z), real(z))


def _tanh(z: Tensor) -> Tensor:
    # Unlike a quotient of sinh and cosh, this does not overflow.
    along, across = maths.tanh(real(z)), maths.tan(imag(z))
    return complex(along, across) / complex(arrays.ones_like(along), along * across)


def _expm1(z: Tensor) -> Tensor:
    x, y = real(z), imag(z)
    return complex(maths.expm1(x) * maths.cos(y) - 2 * maths.square(maths.sin(y / 2)), maths.exp(x) * maths.sin(y))


def _log1p(z: Tensor) -> Tensor:
    is_small = abs(z) < 0.5
    x, y = (arrays.where_v2(is_small, part(z), 0) for part in (real, imag))
    size = arrays.where_v2(is_small, maths.log1p(x * (2 + x) + y * y) / 2, maths.log(abs(1 + z)))
    return complex(size, angle(1 + z))


def _asinh(z: Tensor) -> Tensor:
    # The function is odd, and its terms do not cancel on the right of the imaginary axis.
    is_left = real(z) < 0
    z = arrays.where_v2(is_left, -z, z)
    square = z * z
    result = _log1p(z + square / (1 + maths.sqrt(square + 1)))
    return arrays.where_v2(is_left, -result, result)


def _zero_if_zero(position: int, function: Callable[[Tensor, Tensor], Tensor]) -> Callable[[Tensor, Tensor], Tensor]:
    def guarded(x: Tensor, y: Tensor) -> Tensor:
        is_zero = maths.equal((x, y)[position], 0)
        return arrays.where_v2(is_zero, 0, function(arrays.where_v2(is_zero, 1, x), arrays.where_v2(is_zero, 1, y)))

    return guarded


_FUNCTIONS: dict[str, Callable[..., Tensor]] = {
    "Acosh": lambda z: maths.log(z + maths.sqrt(z + 1) * maths.sqrt(z - 1)),
    "Asinh": _asinh,
    "Atanh": lambda z: (_log1p(z) - _log1p(-z)) / 2,
    "Cosh": lambda z: maths.cos(_times_i(z)),
    "DivNoNan": _zero_if_zero(1, lambda x, y: x / y),
    "Expm1": _expm1,
    "Log1p": _log1p,
    "MulNoNan": _zero_if_zero(1, lambda x, y: x * y),
    "Rsqrt": lambda z: maths.reciprocal(maths.sqrt(z)),
    "Sigmoid": lambda z: (1 + _tanh(z / 2)) / 2,
    "Sinh": lambda z: -_times_i(maths.sin(_times_i(z))),
    "SquaredDifference": lambda x, y: conj(x - y) * (x - y),
    "Tan": lambda z: -_times_i(_tanh(_times_i(z))),
    "Tanh": _tanh,
    "Where": lambda z: arrays.where(maths.not_equal(z, 0)),
    "Xdivy": _zero_if_zero(0, lambda x, y: x / y),
    "Xlogy": _zero_if_zero(0, lambda x, y: x * maths.log(y)),
}


def _by_function(definition: OpDef[Any], name: str | None = None, **arguments: Any) -> Tensor:
    operands = [arguments[each.name] for each in definition.signature.inputs]
    with name_scope(name, definition.type, operands) as scope:
        return identity(_FUNCTIONS[definition.type](*alike(*operands)), scope)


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


def _einsum(definition: OpDef[Any], inputs: list[Any], equation: str, name: str | None = None) -> Tensor:
    with name_scope(name, definition.type, inputs) as scope:
        first, *others = alike(*inputs)

        def times(*rest: Tensor) -> Tensor:
            return complex(*(definition([part(first), *rest], equation) for part in (real, imag)))

        return identity(times(real(others[0])) + _times_i(times(imag(others[0]))) if others else times(), scope)


def _sparse_product(definition: OpDef[Any], a_values: Any, b: Any, name: str | None = None, **arguments: Any) -> Tensor:
    with name_scope(name, definition.type, [a_values, b]) as scope:
        flags = arguments.get("adjoint_a"), arguments.get("adjoint_b")
        a, b = (conj(z) if is_adjoint else z for z, is_adjoint in zip(alike(a_values, b), flags))

        def times(dense: Tensor) -> Tensor:
            return complex(*(definition(a_values=part(a), b=dense, **arguments) for part in (real, imag)))

        return identity(times(real(b)) + _times_i(times(imag(b))), scope)


_LINEAR_IN = {
    "BiasAdd": ("value", "bias"),
    "BiasAddGrad": ("out_backprop",),
    "BiasAddV1": ("value", "bias"),
    "ScatterNd": ("updates",),
    "TensorScatterAdd": ("tensor", "updates"),
    "TensorScatterSub": ("tensor", "updates"),
}


def _by_parts(definition: OpDef[Any], name: str | None = None, **arguments: Any) -> Tensor:
    keys = _LINEAR_IN[definition.type]
    operands = [arguments.pop(key) for key in keys]
    with name_scope(name, definition.type, operands) as scope:
        tensors = dict(zip(keys, alike(*operands)))
        x, y = (definition(**{key: part(z) for key, z in tensors.items()}, **arguments) for part in (real, imag))
        return complex(x, y, scope)


ON_COMPLEX.update(dict.fromkeys(_FUNCTIONS, _by_function))
ON_COMPLEX.update(dict.fromkeys(_SUM_OF, _product))
ON_COMPLEX.update(dict.fromkeys(_LINEAR_IN, _by_parts))
ON_COMPLEX.update(EuclideanNorm=_euclidean_norm, Einsum=_einsum, SparseTensorDenseMatMul=_sparse_product)
