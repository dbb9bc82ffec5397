"""The typed value fields of a `TensorProto`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from minigraph.formats.encoding import MalformedError

# For each NumPy type: its field, and the type that the field's numbers are narrowed to before their bits are reused.
_FIELDS = {
    "float16": ("half_val", "uint16"),
    "bfloat16": ("half_val", "uint16"),
    "float32": ("float_val", "float32"),
    "float64": ("double_val", "float64"),
    "complex64": ("scomplex_val", "float32"),
    "complex128": ("dcomplex_val", "float64"),
    "bool": ("bool_val", "bool"),
    **{name: ("int_val", name) for name in ("int8", "int16", "int32", "uint8", "uint16")},
    **{name: (f"{name}_val", name) for name in ("int64", "uint32", "uint64")},
}


def typed_values(tensor: Any, dtype: np.dtype[Any]) -> NDArray[Any]:
    """Returns, as a flat array, the values in the field that a `TensorProto` uses for `dtype`."""
    if dtype.kind == "O":
        return np.array(list(tensor.string_val), object)
    field, narrow = _FIELDS[dtype.name]
    numbers = getattr(tensor, field)
    values = np.fromiter(numbers, np.int32 if field in ("int_val", "half_val") else narrow, len(numbers))
    if dtype.kind == "c" and values.size % 2:
        raise MalformedError("a complex number lacks its imaginary part")
    return values.astype(narrow, copy=False).view(dtype)


def set_typed_values(tensor: Any, values: NDArray[Any]) -> None:
    """Puts a flat array in the field that a `TensorProto` uses for its type."""
    if values.dtype.kind == "O":
        tensor.string_val.extend(values)
    else:
        field, narrow = _FIELDS[values.dtype.name]
        getattr(tensor, field).extend(np.ascontiguousarray(values).view(narrow).tolist())
