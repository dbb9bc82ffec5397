"""Faults that only the run can see are errors of the op, and not of Python or of memory."""

import numpy as np
import pytest

import minigraph as tf
from support import run_fed


def fractional_gradient(borders):
    return tf.raw_ops.FractionalAvgPoolGrad(
        orig_input_tensor_shape=[1, 2, 2, 1],
        out_backprop=tf.ones([1, 1, 1, 1]),
        row_pooling_sequence=borders,
        col_pooling_sequence=borders,
    )


@pytest.mark.parametrize(
    ("function", "operands", "message"),
    [
        (tf.linalg.tridiagonal_solve, [np.ones([2, 4]), np.ones([4, 1])], "3 rows, got 2"),
        (tf.linalg.tridiagonal_solve, [np.ones([4, 4]), np.ones([4, 1])], "3 rows, got 4"),
        (fractional_gradient, [np.int64([])], "must not be empty"),
        (lambda: tf.strings.unicode_transcode(b"\xff", "UTF-8", "UTF-8", replacement_char=0xD800), [], "codepoint"),
    ],
)
def test_malformed_operands(function, operands, message):
    with pytest.raises(tf.errors.InvalidArgumentError, match=message):
        run_fed(function, *operands, static=False)


@pytest.mark.parametrize(
    "call",
    [
        lambda: tf.string_to_number("1", input="2"),
        lambda: tf.decode_raw("1", tf.uint8, bytes="2"),
        lambda: tf.string_to_hash_bucket("1", 3, input="2"),
        lambda: tf.strings.split("1", source="2"),
    ],
)
def test_an_operand_under_both_of_its_names(call):
    with pytest.raises(ValueError, match="Cannot specify both"):
        call()
