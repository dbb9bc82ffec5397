"""LLVM for the scalar functions and conversions, on any number of lanes.

In registers a bool is an `i1`, and float16 and bfloat16 are a `float` that is already rounded. Unused lanes hold
arbitrary bits, so no operand may trap or be undefined behaviour.
"""

from __future__ import annotations

import math
import re
import struct
from collections.abc import Sequence

import numpy as np

from minigraph_kernels.cpu import maths, narrow_floats
from minigraph_kernels.cpu.llvm import Function, Reg, constant
from minigraph_kernels.cpu.maths_values import Value
from minigraph_kernels.cpu.target import Target
from minigraph_kernels.elements import Element

_PREDICATES = {
    # For floats, signed integers and all the rest.
    "eq": ("oeq", "eq", "eq"),
    "ne": ("une", "ne", "ne"),
    "lt": ("olt", "slt", "ult"),
    "le": ("ole", "sle", "ule"),
}
_FLOAT_INTRINSICS = {"abs": "fabs", "floor": "floor", "ceil": "ceil", "round": "rint", "sqrt": "sqrt"}
_NEVER_ROUNDED = frozenset({"neg", "abs", "floor", "ceil", "round", "max", "min"})
_FLOAT_CONSTANT = re.compile(r"(?:splat \(\w+ )?0x([0-9A-F]{16})\)?")


def register_type(element: Element) -> str:
    if element.is_float:
        return "double" if element is Element.F64 else "float"
    return "i1" if element is Element.BOOL else memory_type(element)


def memory_type(element: Element) -> str:
    if element.is_float and not element.is_narrow_float:
        return register_type(element)
    return f"i{8 * element.bytes}"


def from_memory(f: Function, target: Target, element: Element, raw: Reg) -> Reg:
    """Turns what was loaded as `memory_type` into `register_type`."""
    if element.is_narrow_float:
        return narrow_floats.widen(element, Value(f, target, raw)).reg
    return f.compare("ne", raw, 0) if element is Element.BOOL else raw


def to_memory(f: Function, target: Target, element: Element, value: Reg) -> Reg:
    """Turns `register_type` into `memory_type`. A float32 that is not yet rounded needs `convert` first."""
    if element.is_narrow_float:
        return narrow_floats.narrow(element, Value(f, target, value)).reg
    return f.convert("zext", value, "i8") if element is Element.BOOL else value


def literal(element: Element, value: complex, lanes: int) -> Reg:
    """A constant in `register_type`, from a number that the element can hold. An object is given by its handle."""
    if element in (Element.C64, Element.C128):
        value = int.from_bytes(np.array(value, element.numpy).tobytes(), "little")
    return constant(register_type(element), value, lanes)  # type: ignore[arg-type]


def apply(f: Function, target: Target, function: str, element: Element, operands: Sequence[Reg]) -> Reg:
    """Applies a scalar function to operands of type `element`; the first operand of `select` is a bool instead.

    Operands of one lane are repeated to match the others.
    """
    lanes = max(operand.lanes for operand in operands)
    values = [Value(f, target, f.splat(operand, lanes)) for operand in operands]
    if function == "select":
        return values[0].choose(*values[1:]).reg
    if function in _PREDICATES:
        predicate = _PREDICATES[function][0 if element.is_float else 1 if element.is_signed else 2]
        return values[0].compare(predicate, values[1]).reg
    if not element.is_float:
        return _apply_to_integers(function, element, values).reg
    result = _apply_to_floats(function, values)
    if element.is_narrow_float and function not in _NEVER_ROUNDED:
        result = narrow_floats.round_to(element, result)
    return result.reg


def convert(f: Function, target: Target, source: Element, element: Element, value: Reg) -> Reg:
    """Changes numbers or bools of type `source` to type `element`."""
    if source is element:
        return value
    x, scalar = Value(f, target, value), register_type(element)
    if element is Element.BOOL:
        return x.compare("une" if source.is_float else "ne", 0).reg
    if element.is_integer:
        if source.is_float:
            x = _truncate(x, element)
        return _resize_integer(x, scalar, source.is_signed).reg
    if not source.is_float:
        x = x.convert("sitofp" if source.is_signed else "uitofp", scalar)
    elif value.scalar != scalar:
        x = x.convert("fpext" if scalar == "double" else "fptrunc", scalar)
    return (narrow_floats.round_to(element, x) if element.is_narrow_float else x).reg


def _truncate(x: Value, element: Element) -> Value:
    """Rounds toward zero into an `i32` or an `i64`, whose least value stands for whatever does not fit."""
    bits = 64 if element.bytes == 8 or element is Element.U32 else 32
    if element is Element.U64:
        x = (x.compare("oge", 2.0**63) & (x < 2.0**64)).choose(x - 2.0**64, x)
    return (abs(x) < 2.0 ** (bits - 1)).choose(x.convert("fptosi", f"i{bits}"), -(1 << bits - 1))


def _resize_integer(x: Value, scalar: str, is_signed: bool) -> Value:
    if x.reg.scalar == scalar:
        return x
    is_narrowing = int(scalar[1:]) < int(x.reg.scalar[1:])
    return x.convert("trunc" if is_narrowing else "sext" if is_signed else "zext", scalar)


def _apply_to_floats(function: str, operands: Sequence[Value]) -> Value:
    match function, operands:
        case "neg", [x]:
            return -x
        case "add", [x, y]:
            return x + y
        case "sub", [x, y]:
            return x - y
        case "mul", [x, y]:
            return x * y
        case "div", [x, y]:
            return x / y
        case "max" | "min", [x, y]:
            return _float_extreme(function, x, y)
        case _, [x] if function in _FLOAT_INTRINSICS:
            return x.intrinsic(_FLOAT_INTRINSICS[function])
    return maths.VECTORISED[function](*operands)


def _is_never_nan(x: Value) -> bool:
    found = _FLOAT_CONSTANT.fullmatch(x.reg.text)
    return found is not None and not math.isnan(struct.unpack(">d", bytes.fromhex(found[1]))[0])


def _float_extreme(function: str, x: Value, y: Value) -> Value:
    if x.target.is_arm:
        return x.intrinsic("maximum" if function == "max" else "minimum", y)
    if _is_never_nan(x):
        x, y = y, x
    extreme = x.at_least(y) if function == "max" else x.at_most(y)
    return extreme if _is_never_nan(y) else y.is_nan().choose(y, extreme)


def _apply_to_integers(function: str, element: Element, operands: Sequence[Value]) -> Value:
    sign = "s" if element.is_signed else "u"
    match function, operands:
        case "neg", [x]:
            return 0 - x
        case "abs", [x]:
            return x.intrinsic("smax", 0 - x) if element.is_signed else x
        case "not", [x]:
            return x ^ -1
        case "max" | "min", [x, y]:
            return x.intrinsic(sign + function, y)
        case "add" | "sub" | "mul" | "and" | "or" | "xor", [x, y]:
            return x.wrap(x.f.binary(function, x.reg, y.reg))
        case "shl" | "shr", [x, y]:
            distance = _not_negative(element, y).intrinsic("umin", 8 * element.bytes - 1)
            opcode = "shl" if function == "shl" else "ashr" if element.is_signed else "lshr"
            return x.wrap(x.f.binary(opcode, x.reg, distance.reg))
        case "div" | "rem", [x, y]:
            # Zero traps as a divisor, and so does -1 under the least integer.
            traps = (y + 1).compare("ule", 1) if element.is_signed else y.equals(0)
            result = x.wrap(x.f.binary(sign + function, x.reg, traps.choose(1, y).reg))
            return y.equals(-1).choose(0 - x, result) if element.is_signed and function == "div" else result
        case "pow", [x, y]:
            return _integer_power(x, _not_negative(element, y), 8 * element.bytes)
    raise KeyError(f"There is no scalar function {function} of {len(operands)} operands of type {element}.")


def _not_negative(element: Element, x: Value) -> Value:
    return x.intrinsic("smax", 0) if element.is_signed else x


def _integer_power(base: Value, exponent: Value, bits: int) -> Value:
    """Squares and multiplies, once for each bit of the largest exponent."""
    f = base.f
    leading_zeros = exponent.reduce_or().intrinsic("ctlz", base.wrap(constant("i1", 0)))
    steps = _resize_integer(bits - leading_zeros, "i64", is_signed=False)
    with f.loop(0, steps.reg, carried=[base.constant(1).reg, base.reg, exponent.reg]) as loop:
        result, square, rest = map(base.wrap, loop.carried)
        result = (rest & 1).equals(0).choose(result, result * square)
        loop.carried = [result.reg, (square * square).reg, (rest >> 1).reg]
    return base.wrap(loop.carried[0])
