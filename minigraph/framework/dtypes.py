"""The element types of tensors."""

from __future__ import annotations

import builtins
from typing import Any

import numpy as np

from minigraph_kernels.elements import Element

__all__ = [
    "DType",
    "as_dtype",
    "bfloat16",
    "bool",
    "complex64",
    "complex128",
    "double",
    "float16",
    "float32",
    "float64",
    "half",
    "int8",
    "int16",
    "int32",
    "int64",
    "resource",
    "string",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "variant",
]

_REF_OFFSET = 100
_BY_NUMBER: dict[int, DType] = {}
_BY_NAME: dict[str, DType] = {}
_BY_NUMPY: dict[np.dtype[Any], DType] = {}


class DType:
    """The type of a tensor's elements. There is one instance per type, so `is` compares them."""

    __slots__ = ("_base", "_kind", "_name", "_number", "_numpy")
    _base: DType
    _kind: str
    _name: str
    _number: int
    _numpy: np.dtype[Any] | None
    """None for bfloat16, whose NumPy type is loaded only if it is used."""

    def __new__(cls, type_enum: int) -> DType:
        try:
            return _BY_NUMBER[int(type_enum)]
        except KeyError:
            raise TypeError(f"{type_enum} is not the number of a data type.") from None

    @property
    def name(self) -> str:
        return self._name

    @property
    def as_datatype_enum(self) -> int:
        """The number that stands for this type in files."""
        return self._number

    @property
    def base_dtype(self) -> DType:
        """This type without `_ref`."""
        return self._base

    @property
    def is_ref(self) -> builtins.bool:
        """Internal. Whether this is the type of a reference to a variable."""
        return self._base is not self

    @property
    def as_ref(self) -> DType:
        """Internal. This type with `_ref`."""
        return _BY_NUMBER[self._base._number + _REF_OFFSET]

    @property
    def real_dtype(self) -> DType:
        """The type of the real part."""
        if self._kind == "complex":
            return float32 if self._base is complex64 else float64
        return self

    @property
    def is_numpy_compatible(self) -> builtins.bool:
        return self._kind != "handle"

    @property
    def as_numpy_dtype(self) -> Any:
        """The NumPy scalar type of the elements; `object` for strings."""
        if self._kind == "handle":
            raise TypeError(f"NumPy has no type for {self._name}.")
        return object if self._kind == "string" else self.numpy_dtype.type

    @property
    def numpy_dtype(self) -> np.dtype[Any]:
        """Internal. The dtype of arrays that hold these elements; `object` for strings, resources and variants."""
        return Element.BF16.numpy if self._numpy is None else self._numpy

    @property
    def is_bool(self) -> builtins.bool:
        return self._kind == "bool"

    @property
    def is_integer(self) -> builtins.bool:
        return self._kind in ("signed", "unsigned")

    @property
    def is_unsigned(self) -> builtins.bool:
        return self._kind == "unsigned"

    @property
    def is_floating(self) -> builtins.bool:
        return self._kind == "floating"

    @property
    def is_complex(self) -> builtins.bool:
        return self._kind == "complex"

    @property
    def is_quantized(self) -> builtins.bool:
        """False: there are no quantized types."""
        return False

    @property
    def min(self) -> Any:
        """The lowest finite value."""
        return self._range("minimum").min

    @property
    def max(self) -> Any:
        """The highest finite value."""
        return self._range("maximum").max

    def _range(self, wanted: str) -> Any:
        if self.is_integer:
            return np.iinfo(self.numpy_dtype)
        if self.is_floating:
            return Element.of(self.numpy_dtype).float_info
        raise TypeError(f"Cannot find {wanted} value of {self}.")

    @property
    def limits(self) -> tuple[Any, Any]:
        """The range of an image's intensities in this type, without the negative ones."""
        if self.is_bool:
            return 0, True
        return 0, 1 if self.is_floating else self.max

    @property
    def size(self) -> int:
        """The bytes in one element."""
        return 1 if self._kind == "handle" else self.numpy_dtype.itemsize

    def is_compatible_with(self, other: Any) -> builtins.bool:
        """Whether a tensor of type `other` can stand where this type is needed: `T_ref` can for `T`."""
        dtype = as_dtype(other)
        return self is dtype or self is dtype._base

    def __eq__(self, other: object) -> builtins.bool:
        if isinstance(other, DType):
            return self is other
        try:
            return other is not None and self is as_dtype(other)
        except TypeError:
            return False

    def __hash__(self) -> int:
        return self._number

    def __reduce__(self) -> tuple[Any, ...]:
        return as_dtype, (self._name,)

    def __str__(self) -> str:
        return f"<dtype: {self._name!r}>"

    def __repr__(self) -> str:
        return f"tf.{self._name}"


def _define(name: str, number: int, kind: str, numpy_type: Any) -> tuple[DType, DType]:
    base, ref = object.__new__(DType), object.__new__(DType)
    for dtype, suffix, offset in ((base, "", 0), (ref, "_ref", _REF_OFFSET)):
        dtype._base, dtype._kind, dtype._numpy = base, kind, numpy_type and np.dtype(numpy_type)
        dtype._name, dtype._number = name + suffix, number + offset
        _BY_NAME[dtype._name] = _BY_NUMBER[dtype._number] = dtype
    if kind != "handle" and numpy_type:
        _BY_NUMPY[base.numpy_dtype] = base
    return base, ref


float32, float32_ref = _define("float32", 1, "floating", np.float32)
float64, float64_ref = _define("float64", 2, "floating", np.float64)
int32, int32_ref = _define("int32", 3, "signed", np.int32)
uint8, uint8_ref = _define("uint8", 4, "unsigned", np.uint8)
int16, int16_ref = _define("int16", 5, "signed", np.int16)
int8, int8_ref = _define("int8", 6, "signed", np.int8)
string, string_ref = _define("string", 7, "string", object)
complex64, complex64_ref = _define("complex64", 8, "complex", np.complex64)
int64, int64_ref = _define("int64", 9, "signed", np.int64)
bool, bool_ref = _define("bool", 10, "bool", np.bool_)
bfloat16, bfloat16_ref = _define("bfloat16", 14, "floating", None)
uint16, uint16_ref = _define("uint16", 17, "unsigned", np.uint16)
complex128, complex128_ref = _define("complex128", 18, "complex", np.complex128)
float16, float16_ref = _define("float16", 19, "floating", np.float16)
resource, resource_ref = _define("resource", 20, "handle", object)
variant, variant_ref = _define("variant", 21, "handle", object)
uint32, uint32_ref = _define("uint32", 22, "unsigned", np.uint32)
uint64, uint64_ref = _define("uint64", 23, "unsigned", np.uint64)
half, half_ref = float16, float16_ref
double, double_ref = float64, float64_ref

_BY_NAME.update(
    half=half, half_ref=half_ref, float=float32, float_ref=float32_ref, double=double, double_ref=double_ref
)
_BY_PYTHON_TYPE: dict[type, DType] = {float: float32, builtins.bool: bool, object: string}


def message_name(dtype: DType) -> str:
    """The name of a type in the errors of a step, where programs match it: `float` for float32."""
    return {float16: "half", float32: "float", float64: "double"}.get(dtype, dtype.name)


def as_dtype(type_value: Any) -> DType:
    """Returns the `DType` for a `DType`, a type's name or number, or a NumPy type."""
    if isinstance(type_value, DType):
        return type_value
    found = None
    if isinstance(type_value, np.dtype):
        found = _from_numpy(type_value)
    elif isinstance(type_value, str):
        found = _BY_NAME.get(type_value)
    elif isinstance(type_value, int | np.integer):
        found = _BY_NUMBER.get(int(type_value))
    elif isinstance(type_value, type):
        found = _BY_PYTHON_TYPE.get(type_value)
        if found is None and issubclass(type_value, np.generic):
            found = _from_numpy(np.dtype(type_value))
    if found is None:
        raise TypeError(f"Cannot convert value {type_value!r} to a DType.")
    return found


def _from_numpy(dtype: np.dtype[Any]) -> DType | None:
    if dtype.kind in "SUT":
        return string
    found = _BY_NUMPY.get(dtype if dtype.isnative else dtype.newbyteorder())
    return bfloat16 if found is None and dtype.name == "bfloat16" else found
