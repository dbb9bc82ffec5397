"""Assertions, printing, and calls of Python functions."""

from minigraph.ops.debugging.assertion import Assert
from minigraph.ops.debugging.callbacks import numpy_function, py_func
from minigraph.ops.debugging.comparisons import (
    assert_equal,
    assert_greater,
    assert_greater_equal,
    assert_less,
    assert_less_equal,
    assert_near,
    assert_negative,
    assert_non_negative,
    assert_non_positive,
    assert_none_equal,
    assert_positive,
)
from minigraph.ops.debugging.confusion import confusion_matrix
from minigraph.ops.debugging.kinds import (
    assert_integer,
    assert_proper_iterable,
    assert_same_float_dtype,
    assert_type,
    is_numeric_tensor,
)
from minigraph.ops.debugging.numerics import add_check_numerics_ops, check_numerics, verify_tensor_all_finite
from minigraph.ops.debugging.printing import Print, print
from minigraph.ops.debugging.printing import string_format as string_format
from minigraph.ops.debugging.shapes import assert_rank, assert_rank_at_least, assert_rank_in, assert_scalar
from minigraph.ops.debugging.shapes import assert_shapes as assert_shapes

__all__ = [
    "Assert",
    "Print",
    "add_check_numerics_ops",
    "assert_equal",
    "assert_greater",
    "assert_greater_equal",
    "assert_integer",
    "assert_less",
    "assert_less_equal",
    "assert_near",
    "assert_negative",
    "assert_non_negative",
    "assert_non_positive",
    "assert_none_equal",
    "assert_positive",
    "assert_proper_iterable",
    "assert_rank",
    "assert_rank_at_least",
    "assert_rank_in",
    "assert_same_float_dtype",
    "assert_scalar",
    "assert_type",
    "check_numerics",
    "confusion_matrix",
    "is_numeric_tensor",
    "numpy_function",
    "print",
    "py_func",
    "verify_tensor_all_finite",
]
