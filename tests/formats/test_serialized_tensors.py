import numpy as np
import pytest

import minigraph as tf


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (lambda: tf.constant(1.5), b'\x08\x01\x12\x00"\x04\x00\x00\xc0?'),
        (lambda: tf.constant([True, False]), b'\x08\n\x12\x04\x12\x02\x08\x02"\x02\x01\x00'),
        (lambda: tf.zeros([3], tf.int32), b'\x08\x03\x12\x04\x12\x02\x08\x03"\x0c' + bytes(12)),
        (lambda: tf.constant([1, 2], tf.float16), b'\x08\x13\x12\x04\x12\x02\x08\x02"\x04\x00<\x00@'),
        (lambda: tf.fill([2], "a"), b"\x08\x07\x12\x04\x12\x02\x08\x02B\x01aB\x01a"),
    ],
)
def test_a_serialized_tensor_has_tensorflows_bytes(make, expected):
    x = make()
    serialized = tf.io.serialize_tensor(x)
    content, parsed, value = tf.Session().run([serialized, tf.io.parse_tensor(serialized, x.dtype), x])
    assert content == expected
    np.testing.assert_array_equal(parsed, value, strict=True)
