"""Turns numbers into strings, and strings into numbers and other strings."""

from __future__ import annotations

import base64
import re
import zlib
from typing import Any

import numpy as np

from minigraph.framework import DType, Operation, Tensor, TensorShape, dtypes, errors
from minigraph.ir.scalars import Array
from minigraph.ops.core import BOOL, SIGNED, host_op, unchanged
from minigraph.ops.core.arguments import either
from minigraph.ops.core.hosting import invalid, require
from minigraph.ops.maths.complexes import COMPLEX
from minigraph.ops.strings.common import each, strings

NUMBER_TYPES = (dtypes.float32, dtypes.float64, dtypes.int32, dtypes.int64)


@host_op("AsString", out=dtypes.string, dtypes=(*SIGNED, *BOOL, *COMPLEX), shape=unchanged)
def as_string(
    input: Array,
    *,
    precision: int = -1,
    scientific: bool = False,
    shortest: bool = False,
    width: int = -1,
    fill: str = "",
) -> Array:
    """Each number as C's `printf` would write it. `fill` pads it to `width`."""
    is_exact = input.dtype.kind in "ib"
    require(
        not (is_exact and (scientific or shortest)), f"scientific and shortest format not supported for {input.dtype}"
    )
    require(not is_exact or precision < 0, f"precision not supported for datatype {input.dtype}")
    require(not (scientific and shortest), "Cannot select both scientific and shortest notation")
    require(fill in ("", " ", "0", "+", "-", "#"), f"Fill must be empty, a space or one of 0+-#, not {fill!r}")
    kind = "d" if is_exact else "e" if scientific else "g" if shortest else "f"
    form = f"%{f'{fill}{width}' * (width > -1)}{f'.{precision}' * (precision > -1)}{kind}".encode()
    if input.dtype.kind == "b":
        return each(lambda flag: b"true" if flag else b"false", input)
    if input.dtype.kind == "c":
        return each(lambda number: b"(%s,%s)" % (form % number.real, form % number.imag), input)
    return each(form.__mod__, input)


def parse_number(data: bytes, dtype: DType) -> int | float | None:
    """None if it is not a number of this type."""
    try:
        if b"_" in data:
            return None
        if dtype.is_floating:
            return float.fromhex(data.decode()) if b"x" in data.lower() else float(data)
        number = int(data)
    except (ValueError, OverflowError):
        return None
    return number if dtype.min <= number <= dtype.max and b"+" not in data else None


@host_op("StringToNumber", out="out_type", types=strings("string_tensor"), shape=unchanged)
def _to_number(string_tensor: Array, *, out_type: DType = dtypes.float32) -> Array:
    def number(data: bytes) -> int | float:
        if (found := parse_number(data, out_type)) is None:
            raise invalid(f"StringToNumberOp could not correctly convert string: {data.decode(errors='replace')}")
        return found

    with np.errstate(over="ignore"):
        return each(number, string_tensor, out_type.numpy_dtype)


def string_to_number(
    string_tensor: Any = None, out_type: Any = dtypes.float32, name: str | None = None, input: Any = None
) -> Tensor:
    """The number that each string spells."""
    if dtypes.as_dtype(out_type) not in NUMBER_TYPES:
        raise TypeError(f"out_type must be float32, float64, int32 or int64, not {dtypes.as_dtype(out_type).name}.")
    return _to_number(either("input", input, "string_tensor", string_tensor), out_type, name)


def _raw_shape(op: Operation) -> TensorShape:
    if op.attrs["out_type"].numpy_dtype.hasobject:
        raise TypeError(f"Bytes cannot be decoded as {op.attrs['out_type'].name}.")
    return op.inputs[0].shape.concatenate([None])


@host_op("DecodeRaw", out="out_type", types=strings("bytes"), shape=_raw_shape)
def _decode_raw(bytes: Array, *, out_type: DType, little_endian: bool = True) -> Array:
    sizes = {len(data) for data in bytes.flat} or {0}
    require(len(sizes) == 1, f"DecodeRaw requires input strings to all be the same size, but they have {sorted(sizes)}")
    [size] = sizes
    require(
        size % out_type.size == 0,
        f"Input to DecodeRaw has length {size} that is not a multiple of {out_type.size}, the size of {out_type.name}",
    )
    numbers = np.frombuffer(b"".join(bytes.flat), np.uint8 if out_type.is_bool else out_type.numpy_dtype)
    numbers = numbers != 0 if out_type.is_bool else numbers if little_endian else numbers.byteswap()
    return numbers.reshape(*bytes.shape, size // out_type.size)


def decode_raw(
    input_bytes: Any = None,
    out_type: Any = None,
    little_endian: bool = True,
    name: str | None = None,
    bytes: Any = None,
) -> Tensor:
    """The bytes of each string as a vector of numbers. All the strings must have one length."""
    if out_type is None:
        raise ValueError("decode_raw() missing 1 positional argument: 'out_type'")
    return _decode_raw(either("input_bytes", input_bytes, "bytes", bytes), out_type, little_endian, name)


@host_op("EncodeBase64", out=dtypes.string, types=strings("input"), shape=unchanged)
def encode_base64(input: Array, *, pad: bool = False) -> Array:
    """Each string in web-safe base64."""
    return each(lambda data: base64.urlsafe_b64encode(data).rstrip(b"" if pad else b"="), input)


@host_op("DecodeBase64", out=dtypes.string, types=strings("input"), shape=unchanged)
def decode_base64(input: Array) -> Array:
    """Decodes web-safe base64, with or without padding."""

    def decode(data: bytes) -> bytes:
        digits = re.sub(rb"==?\Z", b"", data) if len(data) % 4 == 0 else data
        require(bool(re.fullmatch(rb"[\w-]*", digits)), "Invalid character found in base64.")
        require(len(digits) % 4 != 1, "Base64 string length cannot be 1 modulo 4.")
        return base64.urlsafe_b64decode(digits + b"=" * (-len(digits) % 4))

    return each(decode, input)


@host_op("DecodeCompressed", out=dtypes.string, types=strings("bytes"), shape=unchanged)
def decode_compressed(bytes: Array, *, compression_type: str = "") -> Array:
    """Each string uncompressed. `compression_type` is "ZLIB", "GZIP" or empty."""
    require(compression_type in ("", "ZLIB", "GZIP"), "Only ZLIB, GZIP or NONE are supported compressions")
    bits = zlib.MAX_WBITS + 16 * (compression_type == "GZIP")
    try:
        return each(lambda data: zlib.decompress(data, bits), bytes) if compression_type else bytes
    except zlib.error as error:
        raise errors.DataLossError(None, None, f"Cannot uncompress a string: {error}") from None
