"""Complex numbers. Their arithmetic is that of their real and imaginary parts.

A complex64 is joined and split as the halves of a uint64. No integer is as wide as a complex128, so the host does that.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from minigraph.framework import DType, Operation, Tensor, convert_to_tensor, dtypes, is_tensor, name_scope
from minigraph.ir import Element, Type, Value, prim
from minigraph.ir.scalars import Array
from minigraph.ops import arrays, maths
from minigraph.ops.basic import identity, stop_gradient
from minigraph.ops.core import OPS, OpDef, broadcasting, element_of, unchanged
from minigraph.ops.core.declaration import Attrs, HostOpDef, Options
from minigraph.ops.core.lowering import Lowered, read
from minigraph.ops.core.registry import ON_COMPLEX
from minigraph.ops.maths.broadcasts import unbroadcast
from minigraph.ops.maths.trigonometry import atan2, cos, cosh, sin, sinh

COMPLEX = (dtypes.complex64, dtypes.complex128)
_OF_PARTS = {dtypes.float32: dtypes.complex64, dtypes.float64: dtypes.complex128}
_PART = {whole: part for part, whole in _OF_PARTS.items()}
_Pair = tuple[Tensor, Tensor]


class _PairOp(HostOpDef[Tensor]):
    def lower(self, inputs: Sequence[Lowered], attrs: Attrs) -> Sequence[Lowered]:
        if {attrs["T"].base_dtype, attrs["Tout"]} != {dtypes.float32, dtypes.complex64}:
            return super().lower(inputs, attrs)
        values = [read(each) for each in inputs]
        if self.type == "Complex":
            low, high = (prim.convert(prim.bitcast(part, Element.U32), Element.U64) for part in values)
            return [prim.bitcast(high << 32 | low, Element.C64)]
        bits = prim.bitcast(values[0], Element.U64)
        return [prim.bitcast(prim.convert(bits if self.type == "Real" else bits >> 32, Element.U32), Element.F32)]


def _pair_op(op_type: str, options: Options) -> Callable[[Callable[..., Array]], _PairOp]:
    return lambda body: _PairOp(op_type, body, "Tout", {**options, "differentiable": True}, blocks=False)


@_pair_op("Complex", {"dtypes": tuple(_OF_PARTS), "shape": broadcasting})
def _joined(real: Array, imag: Array, *, Tout: DType = dtypes.complex64) -> Array:
    result = np.empty(np.broadcast_shapes(real.shape, imag.shape), Tout.numpy_dtype)
    result.real, result.imag = real, imag
    return result


@_joined.result_types
def _joined_type(real: Value, imag: Value, *, Tout: DType) -> list[Type]:
    return [Type(element_of(Tout), prim.broadcast(real, imag)[0].shape)]


@_joined.gradient
def _joined_gradient(op: Operation, grad: Tensor) -> Any:
    return unbroadcast(op.inputs[0], op.inputs[1], real(grad), imag(grad))


def _declare_part(op_type: str) -> OpDef[Tensor]:
    @_pair_op(op_type, {"dtypes": COMPLEX, "shape": unchanged})
    def part(input: Array, *, Tout: DType = dtypes.float32) -> Array:
        return np.array(getattr(input, op_type.lower()), Tout.numpy_dtype)

    part.result_types(lambda input, Tout: [Type(element_of(Tout), input.shape)])
    part.gradient(lambda op, grad: complex(grad, 0) if op_type == "Real" else complex(0, grad))
    return part


_real, _imag = _declare_part("Real"), _declare_part("Imag")


def alike(*operands: Any) -> list[Tensor]:
    dtype = next((x.dtype.base_dtype for x in operands if is_tensor(x)), None)
    first = convert_to_tensor(operands[0], None if is_tensor(operands[0]) else dtype)
    tensors = [first, *(convert_to_tensor(x, None if is_tensor(x) else first.dtype.base_dtype) for x in operands[1:])]
    if len({x.dtype.base_dtype for x in tensors}) > 1:
        raise TypeError(f"The operands must have one type, not {' and '.join(x.dtype.name for x in tensors)}.")
    return tensors


def complex(real: Any, imag: Any, name: str | None = None) -> Tensor:
    """The complex numbers with these parts."""
    with name_scope(name, "Complex", [real, imag]) as scope:
        real, imag = alike(real, imag)
        return _joined(real, imag, _OF_PARTS.get(real.dtype.base_dtype), scope)


def real(input: Any, name: str | None = None) -> Tensor:
    """The real parts."""
    x = convert_to_tensor(input)
    return _real(x, _PART[x.dtype.base_dtype], name) if x.dtype.is_complex else x


def imag(input: Any, name: str | None = None) -> Tensor:
    """The imaginary parts."""
    x = convert_to_tensor(input)
    return _imag(x, _PART[x.dtype.base_dtype], name) if x.dtype.is_complex else arrays.zeros_like(x, name=name)


def conj(x: Any, name: str | None = None) -> Tensor:
    """The complex conjugates."""
    x = convert_to_tensor(x)
    return complex(real(x), -imag(x), name or "Conj") if x.dtype.is_complex else x


def angle(input: Any, name: str | None = None) -> Tensor:
    """The angles from the positive real axis, in radians. As in TensorFlow 1.15, those of a real tensor are all 0."""
    x = convert_to_tensor(input)
    return atan2(imag(x), real(x), name or "Angle") if x.dtype.is_complex else imag(x, name)


def to_complex64(x: Any, name: str = "ToComplex64") -> Any:
    """Casts to complex64."""
    return maths.cast(x, dtypes.complex64, name)


def to_complex128(x: Any, name: str = "ToComplex128") -> Any:
    """Casts to complex128."""
    return maths.cast(x, dtypes.complex128, name)


def cast_parts(x: Tensor, target: DType, name: str) -> Any:
    """A cast to or from a complex type."""
    if not target.is_complex:
        return maths.cast(real(x), target, name)
    return complex(maths.cast(real(x), _PART[target]), maths.cast(imag(x), _PART[target]), name)


def _size(z: _Pair) -> Tensor:
    # Scaling keeps the squares in range. Zero stays out of the root, whose slope is infinite there.
    scale = stop_gradient(maths.maximum(abs(z[0]), abs(z[1])))
    is_plain = (scale > 0) & maths.is_finite(scale)
    x, y = (arrays.where_v2(is_plain, part / arrays.where_v2(is_plain, scale, 1), 1) for part in z)
    return scale * maths.sqrt(x * x + y * y)


def _product(a: _Pair, b: _Pair, times: Callable[..., Tensor] = lambda x, y: x * y) -> _Pair:
    return times(a[0], b[0]) - times(a[1], b[1]), times(a[0], b[1]) + times(a[1], b[0])


def _quotient(a: _Pair, b: _Pair) -> _Pair:
    size = _size(b)
    x, y = _product(a, (b[0] / size, -b[1] / size))
    return x / size, y / size


def _polar(size: Tensor, turn: Tensor) -> _Pair:
    return size * cos(turn), size * sin(turn)


def _log(z: _Pair) -> _Pair:
    return maths.log(_size(z)), atan2(z[1], z[0])


def _power(a: _Pair, b: _Pair) -> _Pair:
    is_zero = maths.equal(_size(a), 0)
    size, turn = _product(_log((arrays.where_v2(is_zero, 1, a[0]), a[1])), b)
    return _polar(arrays.where_v2(is_zero & (_size(b) > 0), 0, maths.exp(size)), turn)


def _matrix_product(op_type: str) -> Callable[..., _Pair]:
    def product(a: _Pair, b: _Pair, **flags: bool) -> _Pair:
        a, b = ((z[0], -z[1]) if flags.get(flag) else z for z, flag in ((a, "adj_x"), (b, "adj_y")))
        return _product(a, b, lambda x, y: OPS[op_type](x, y, **flags))

    return product


_FORMULAS: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(["Add", "AddV2"], lambda a, b: (a[0] + b[0], a[1] + b[1])),
    **dict.fromkeys(["Div", "RealDiv"], _quotient),
    **dict.fromkeys(["Inv", "Reciprocal"], lambda z: _quotient((arrays.ones_like(z[0]), arrays.zeros_like(z[0])), z)),
    **{op_type: _matrix_product(op_type) for op_type in ("MatMul", "BatchMatMul", "BatchMatMulV2")},
    "Sub": lambda a, b: (a[0] - b[0], a[1] - b[1]),
    "Mul": _product,
    "Pow": _power,
    "Square": lambda z: _product(z, z),
    "Abs": _size,
    "Sign": lambda z: tuple(maths.div_no_nan(part, _size(z)) for part in z),
    "Exp": lambda z: _polar(maths.exp(z[0]), z[1]),
    "Log": _log,
    "Sqrt": lambda z: _polar(maths.sqrt(_size(z)), atan2(z[1], z[0]) / 2),
    "Sin": lambda z: (sin(z[0]) * cosh(z[1]), cos(z[0]) * sinh(z[1])),
    "Cos": lambda z: (cos(z[0]) * cosh(z[1]), -sin(z[0]) * sinh(z[1])),
    "Equal": lambda a, b, **flags: maths.equal(a[0], b[0]) & maths.equal(a[1], b[1]),
    "NotEqual": lambda a, b, **flags: maths.not_equal(a[0], b[0]) | maths.not_equal(a[1], b[1]),
}
_LINEAR: tuple[str, ...] = ("AddN", "Cumsum", "Mean", "Neg", "SegmentSum", "Sum", "UnsortedSegmentSum")
_LINEAR += ("AccumulateNV2", "MirrorPadGrad", "SegmentMean")


def _by_formula(definition: OpDef[Any], name: str | None = None, **arguments: Any) -> Tensor:
    operands = [arguments.pop(each.name) for each in definition.signature.inputs]
    with name_scope(name, definition.type, operands) as scope:
        result = _FORMULAS[definition.type](*((real(z), imag(z)) for z in alike(*operands)), **arguments)
        return complex(*result, name=scope) if isinstance(result, tuple) else identity(result, scope)  # type: ignore[misc]


def _by_parts(definition: OpDef[Any], name: str | None = None, **arguments: Any) -> Tensor:
    key = definition.signature.inputs[0].name
    z = arguments.pop(key)
    with name_scope(name, definition.type) as scope:
        parts = [[*map(part, z)] if definition.signature.inputs[0].is_list else part(z) for part in (real, imag)]
        x, y = (definition(**{key: part}, **arguments) for part in parts)
        return complex(x, y, scope)


ON_COMPLEX.update({**dict.fromkeys(_FORMULAS, _by_formula), **dict.fromkeys(_LINEAR, _by_parts)})
