"""Joining real and imaginary parts into complex numbers, and splitting those again.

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
from minigraph.ops.core import OpDef, broadcasting, element_of, unchanged
from minigraph.ops.core.declaration import Attrs, HostOpDef, Options
from minigraph.ops.core.lowering import Lowered, read
from minigraph.ops.maths.broadcasts import unbroadcast
from minigraph.ops.maths.trigonometry import atan2

COMPLEX = (dtypes.complex64, dtypes.complex128)
_OF_PARTS = {dtypes.float32: dtypes.complex64, dtypes.float64: dtypes.complex128}
_PART = {whole: part for part, whole in _OF_PARTS.items()}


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
    """Tensors of one type, which plain numbers take from the tensors beside them."""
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
