"""`tf.debugging`: assertions and tests of values."""

from minigraph.ops.debugging import (
    Assert,
    assert_equal,
    assert_greater,
    assert_greater_equal,
    assert_integer,
    assert_less,
    assert_less_equal,
    assert_near,
    assert_negative,
    assert_non_negative,
    assert_non_positive,
    assert_none_equal,
    assert_positive,
    assert_proper_iterable,
    assert_rank,
    assert_rank_at_least,
    assert_rank_in,
    assert_same_float_dtype,
    assert_scalar,
    assert_shapes,
    assert_type,
    check_numerics,
    is_numeric_tensor,
)
from minigraph.ops.debugging import verify_tensor_all_finite as assert_all_finite
from minigraph.ops.debugging.first_fault import disable_check_numerics, enable_check_numerics
from minigraph.ops.maths import is_finite, is_inf, is_nan, is_non_decreasing, is_strictly_increasing
from minigraph.runtime.config import process_settings as _settings

__all__ = [
    "Assert",
    "assert_all_finite",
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
    "assert_shapes",
    "assert_type",
    "check_numerics",
    "disable_check_numerics",
    "enable_check_numerics",
    "get_log_device_placement",
    "is_finite",
    "is_inf",
    "is_nan",
    "is_non_decreasing",
    "is_numeric_tensor",
    "is_strictly_increasing",
    "set_log_device_placement",
]


def get_log_device_placement() -> bool:
    return _settings.log_device_placement


def set_log_device_placement(enabled: bool) -> None:
    """Makes sessions that have no config print the device of each op."""
    _settings.log_device_placement = enabled
