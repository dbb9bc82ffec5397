"""Static shapes, names and errors, as TensorFlow 1.15 has them."""

import numpy as np
import pytest

import minigraph as tf
from minigraph.ops import arrays
from support import run_fed


def test_static_shapes():
    x, unranked, n = tf.placeholder(tf.float32, [None, 3, 4]), tf.placeholder(tf.float32), tf.placeholder(tf.int32)
    shape = tf.shape(x)
    for tensor, expected in [
        (tf.reshape(x, tf.stack([shape[0], shape[1] * shape[2]])), [None, 12]),
        (tf.zeros(tf.concat([shape[:-1], [5]], 0)), [None, 3, 5]),
        (tf.reshape(unranked, [n, 6]), [None, 6]),
        (tf.reshape(tf.zeros([24]), [n, 6]), [4, 6]),
        (tf.shape(unranked), [None]),
        (tf.transpose(unranked, [1, 0]), [None, None]),
        (tf.concat([x, unranked], 1), [None, None, 4]),
        (tf.stack([unranked, x], 1), [None, 2, 3, 4]),
        (tf.split(x, [1, -1], 2)[1], [None, 3, 3]),
        (tf.split(x, 2, n)[0], [None, None, None]),
        (tf.slice(unranked, [0, 0], [2, -1]), [2, None]),
        (tf.pad(x, [[0, 0], [1, 2], [n, 0]]), [None, 6, None]),
        (tf.tile(x, [2, 2, 0]), [None, 6, 0]),
        (tf.repeat(x, [1, 0, 4], 1), [None, 5, 4]),
        (tf.squeeze(x), None),
        (x[1:, None, ..., ::-3], [None, 1, 3, 2]),
        (tf.gather(x, [[0, 1]], axis=1), [None, 1, 2, 4]),
        (tf.boolean_mask(x, x[:, :, 0] > 0), [None, 4]),
        (tf.one_hot(shape, 7), [3, 7]),
        (tf.where(x > 0), [None, 3]),
        (tf.sort(x, 1), [None, 3, 4]),
    ]:
        assert tensor.shape == tf.TensorShape(expected), tensor.name
    assert tf.broadcast_static_shape(x.shape, tf.TensorShape([2, 1, 1])) == [2, 3, 4]


def test_names_and_op_types():
    x = tf.placeholder(tf.float32, [None, 3], "x")
    for tensor, name, op_type in [
        (tf.shape(x), "Shape", "Shape"),
        (tf.zeros([2]), "zeros", "Const"),
        (tf.zeros([2000]), "zeros_1", "Fill"),
        (tf.zeros_like(x), "zeros_like", "ZerosLike"),
        (tf.eye(2), "eye/diag", "MatrixDiag"),
        (tf.matrix_transpose(x), "matrix_transpose/transpose", "Transpose"),
        (tf.concat([x], 0), "concat/concat", "Identity"),
        (tf.split(x, [1, 2], 1)[0], "split", "SplitV"),
        (tf.stack([1, 2]), "stack", "Const"),
        (tf.convert_to_tensor([x, x]), "packed", "Pack"),
        (x[0], "strided_slice", "StridedSlice"),
        (tf.gather(x, 0), "GatherV2", "GatherV2"),
        (tf.one_hot([0], 2), "one_hot", "OneHot"),
        (tf.where(x > 0, x, x), "Select", "Select"),
        (arrays.top_k(x).values, "TopKV2", "TopKV2"),
    ]:
        assert (tensor.op.name, tensor.op.type) == (name, op_type)


@pytest.mark.parametrize(
    ("build", "error", "message"),
    [
        (lambda x: tf.reshape(x, [5, -1]), ValueError, "evenly divisible by 5"),
        (lambda x: tf.zeros([None, 3]), TypeError, "partially known"),
        (lambda x: tf.squeeze(x, [1]), ValueError, "Can not squeeze"),
        (lambda x: tf.expand_dims(x, 0, dim=0), ValueError, "both"),
        (lambda x: tf.concat([x, x[:, :1]], 0), ValueError, "must be equal"),
        (lambda x: tf.split(x, [1, 1], 1), ValueError, "add up to 4"),
        (lambda x: tf.split(x, 3, 1), ValueError, "evenly divisible"),
        (lambda x: tf.stack([x, x[0]]), ValueError, "must be equal"),
        (lambda x: tf.convert_to_tensor([x[0, 0], tf.size(x)]), TypeError, "int32"),
        (lambda x: tf.pad(x, [[-1, 0], [0, 0]]), ValueError, "non-negative"),
        (lambda x: x[3], ValueError, "slice index 3 of dimension 0 out of bounds"),
        (lambda x: x[0, 0, 0], ValueError, "only 2 dims"),
        (lambda x: x[1.0], TypeError, "valid indices"),
        (lambda x: x[0].assign(x[1]), ValueError, "only supported for variables"),
        (lambda x: tf.where(x[0] > 0, x, x), ValueError, "not compatible"),
        (lambda x: tf.one_hot([0], 2, 1.0, 0), TypeError, "must agree"),
        (lambda x: arrays.top_k(x, 5), ValueError, "at least k columns"),
    ],
)
def test_errors_while_building(build, error, message):
    with pytest.raises(error, match=message):
        build(tf.zeros([3, 4]))


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda x, n: tf.gather(x, [0, n]), r"indices\[1\] = 3 is not in \[0, 3\)"),
        (lambda x, n: tf.gather_nd(x, [[0, 0], [n, 1]]), r"indices\[1\] = \[3, 1\] does not index into param shape"),
        (lambda x, n: tf.scatter_nd([[-n]], x[:1], [2, 4]), r"indices\[0\] = \[-3\] does not index into shape \[2,4\]"),
        (lambda x, n: tf.dynamic_partition(x, [0, 1, n], 2), r"partitions\[2\] = 3 is not in \[0, 2\)"),
        (lambda x, n: x[n], "slice index 3 of dimension 0 out of bounds"),
        (lambda x, n: tf.slice(x, [n, 0], [1, 1]), r"Expected size\[0\] in \[0, 0\], but got 1"),
        (lambda x, n: tf.reshape(x, [n, 5]), "12 values"),
        (lambda x, n: tf.reshape(x, [2 - n, -1]), "Only one"),
        (lambda x, n: tf.pad(x, [[n, 0], [0, 0]], "REFLECT"), "less than the dimension size"),
        (lambda x, n: tf.fill([-n], 0), "must be >= 0"),
        (lambda x, n: tf.ensure_shape(x, [None, 5]), "not compatible"),
        (lambda x, n: tf.reverse_sequence(x, [0, 1, n + 2], 1), r"seq_lengths\[2\] = 5"),
        (lambda x, n: tf.invert_permutation([0, n - 3]), "duplicated"),
    ],
)
def test_errors_while_running(build, message):
    with pytest.raises(tf.errors.InvalidArgumentError, match=message):
        run_fed(build, np.zeros((3, 4)), np.int32(3), static=False)
