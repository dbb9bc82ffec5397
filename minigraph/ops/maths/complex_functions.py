"""Elementwise functions of complex numbers: the simplest in terms of their parts, and the rest in terms of those."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from minigraph.framework import Tensor, name_scope
from minigraph.ops import arrays, maths
from minigraph.ops.basic import identity, stop_gradient
from minigraph.ops.core import OPS, OpDef
from minigraph.ops.core.registry import ON_COMPLEX
from minigraph.ops.maths.arithmetic import Pair
from minigraph.ops.maths.complexes import alike, angle, complex, conj, imag, real
from minigraph.ops.maths.trigonometry import atan2, cos, cosh, sin, sinh


def _size(z: Pair) -> Tensor:
    # Scaling keeps the squares in range. Zero stays out of the root, whose slope is infinite there.
    scale = stop_gradient(maths.maximum(abs(z[0]), abs(z[1])))
    is_plain = (scale > 0) & maths.is_finite(scale)
    x, y = (arrays.where_v2(is_plain, part / arrays.where_v2(is_plain, scale, 1), 1) for part in z)
    return scale * maths.sqrt(x * x + y * y)


def pair_product(a: Pair, b: Pair, times: Callable[..., Tensor] = lambda x, y: x * y) -> Pair:
    return times(a[0], b[0]) - times(a[1], b[1]), times(a[0], b[1]) + times(a[1], b[0])


def _quotient(a: Pair, b: Pair) -> Pair:
    size = _size(b)
    x, y = pair_product(a, (b[0] / size, -b[1] / size))
    return x / size, y / size


def _polar(size: Tensor, turn: Tensor) -> Pair:
    return size * cos(turn), size * sin(turn)


def _log(z: Pair) -> Pair:
    return maths.log(_size(z)), atan2(z[1], z[0])


def _power(a: Pair, b: Pair) -> Pair:
    is_zero = maths.equal(_size(a), 0)
    size, turn = pair_product(_log((arrays.where_v2(is_zero, 1, a[0]), a[1])), b)
    return _polar(arrays.where_v2(is_zero & (_size(b) > 0), 0, maths.exp(size)), turn)


_FORMULAS: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(["Add", "AddV2"], lambda a, b: (a[0] + b[0], a[1] + b[1])),
    **dict.fromkeys(["Div", "RealDiv"], _quotient),
    **dict.fromkeys(["Inv", "Reciprocal"], lambda z: _quotient((arrays.ones_like(z[0]), arrays.zeros_like(z[0])), z)),
    "Sub": lambda a, b: (a[0] - b[0], a[1] - b[1]),
    "Mul": pair_product,
    "Pow": _power,
    "Square": lambda z: pair_product(z, z),
    "Abs": _size,
    "Sign": lambda z: tuple(maths.div_no_nan(part, _size(z)) for part in z),
    "Exp": lambda z: _polar(maths.exp(z[0]), z[1]),
    "Log": _log,
    "Sqrt": lambda z: _polar(maths.sqrt(_size(z)), atan2(z[1], z[0]) / 2),
    "Sin": lambda z: (sin(z[0]) * cosh(z[1]), cos(z[0]) * sinh(z[1])),
    "Cos": lambda z: (cos(z[0]) * cosh(z[1]), -sin(z[0]) * sinh(z[1])),
    "Equal": lambda a, b, **flags: OPS["Equal"](a[0], b[0], **flags) & OPS["Equal"](a[1], b[1], **flags),
    "NotEqual": lambda a, b, **flags: OPS["NotEqual"](a[0], b[0], **flags) | OPS["NotEqual"](a[1], b[1], **flags),
}
"""Each takes the parts of its operands, and gives those of its result, or a result that is not complex."""


def _by_formula(definition: OpDef[Any], name: str | None = None, **arguments: Any) -> Tensor:
    operands = [arguments.pop(each.name) for each in definition.signature.inputs]
    with name_scope(name, definition.type, operands) as scope:
        result = _FORMULAS[definition.type](*((real(z), imag(z)) for z in alike(*operands)), **arguments)
        return complex(*result, name=scope) if isinstance(result, tuple) else identity(result, scope)  # type: ignore[misc]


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


ON_COMPLEX.update(dict.fromkeys(_FORMULAS, _by_formula))
ON_COMPLEX.update(dict.fromkeys(_FUNCTIONS, _by_function))
