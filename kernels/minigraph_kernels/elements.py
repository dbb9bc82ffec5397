"""The types that an element of a tensor can have."""

from __future__ import annotations

import enum
from functools import cached_property
from typing import Any

import numpy as np


class Element(enum.StrEnum):
    BOOL = "bool"
    I8 = "i8"
    I16 = "i16"
    I32 = "i32"
    I64 = "i64"
    U8 = "u8"
    U16 = "u16"
    U32 = "u32"
    U64 = "u64"
    F16 = "f16"
    BF16 = "bf16"
    F32 = "f32"
    F64 = "f64"
    # Complex numbers are moved and stored, but take no part in arithmetic.
    C64 = "c64"
    C128 = "c128"
    # A Python object, such as a string. Native code sees a 64-bit handle, and equal strings have equal handles.
    OBJECT = "object"

    @staticmethod
    def of(dtype: np.dtype[Any]) -> Element:
        return _BY_NUMPY.get(dtype) or {"bfloat16": Element.BF16}[dtype.name]

    @cached_property
    def numpy(self) -> np.dtype[Any]:
        if self is Element.BF16:
            # Importing it can take most of a second, and few programs use the type.
            import ml_dtypes

            dtype: np.dtype[Any] = np.dtype(ml_dtypes.bfloat16)
        elif self in (Element.BOOL, Element.OBJECT):
            dtype = np.dtype(self.value)
        else:
            dtype = np.dtype(f"{self.value[0]}{int(self.value[1:]) // 8}")
        return dtype

    @cached_property
    def stored(self) -> np.dtype[Any]:
        """The type that native code sees."""
        return np.dtype(np.int64) if self is Element.OBJECT else self.numpy

    @cached_property
    def bytes(self) -> int:
        return 2 if self is Element.BF16 else self.numpy.itemsize

    @cached_property
    def is_float(self) -> bool:
        return self in (Element.F16, Element.BF16, Element.F32, Element.F64)

    @cached_property
    def is_narrow_float(self) -> bool:
        """Whether arithmetic happens in float32, and rounds to this type after each operation."""
        return self in (Element.F16, Element.BF16)

    @cached_property
    def is_integer(self) -> bool:
        return self.value[0] in "iu"

    @cached_property
    def is_signed(self) -> bool:
        return self.value[0] == "i"

    @cached_property
    def float_info(self) -> Any:
        """As `numpy.finfo` gives it."""
        if self is not Element.BF16:
            return np.finfo(self.numpy)
        import ml_dtypes

        return ml_dtypes.finfo(self.numpy)  # type: ignore[no-untyped-call]

    @cached_property
    def limits(self) -> tuple[float, float]:
        """The least and the greatest value, infinities included."""
        if self.is_float:
            return -np.inf, np.inf
        if self is Element.BOOL:
            return False, True
        info = np.iinfo(self.numpy)
        return int(info.min), int(info.max)

    def identity(self, combine: str) -> float:
        """The value that the scalar function `combine` ignores: what a reduction over nothing gives."""
        lowest, highest = self.limits
        return {"add": 0, "mul": 1, "max": lowest, "min": highest, "and": highest, "or": 0}[combine]


_BY_NUMPY = {element.numpy: element for element in Element if element is not Element.BF16}
