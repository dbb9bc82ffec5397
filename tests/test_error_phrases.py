"""Programs and tests match errors by their text, so these have the classes and the key phrases of TensorFlow 1.15."""

import numpy as np
import pytest

import minigraph as tf

BUILT = [
    ("len(tf.ones([2]))", TypeError, "len is not well defined"),
    ("bool(tf.ones([]))", TypeError, "using a `tf.Tensor` as a Python `bool`"),
    ("list(tf.Variable([1]))", TypeError, "not iterable"),
    ("tf.convert_to_tensor(tf.no_op())", TypeError, "Can't convert Operation"),
    ("tf.convert_to_tensor({})", TypeError, "Failed to convert object of type"),
    ("tf.ones([2, 3]).set_shape([2, 4])", ValueError, "Dimension 1 in both shapes must be equal, but are 3 and 4"),
    ("tf.ones([2, 3]).set_shape([2])", ValueError, "Shapes must be equal rank, but are 2 and 1"),
    ("tf.ones([2]) + tf.ones([3])", ValueError, r"2 and 3 for 'add' \(op: 'AddV2'\) with input shapes: \[2\], \[3\]"),
    ("tf.concat([[[1]], [[1], [2]]], 1)", ValueError, "Dimension 0 in both shapes must be equal, but are 1 and 2"),
    ("tf.gather([1], [0], axis=1)", ValueError, "Shape must be at least rank 2 but is rank 1"),
    ("tf.split(tf.ones([5]), 2)", ValueError, "evenly divisible by 2 but is 5"),
    (
        "tf.layers.dense(tf.placeholder(tf.float32, [2, None]), 2)",
        ValueError,
        "last dimension of the inputs to `Dense`",
    ),
    ("tf.nn.top_k([1], 3)", ValueError, "must have last dimension >= k = 3"),
    ("tf.Variable([1], use_resource=True).assign([1, 2])", ValueError, "Shapes.*and.*are incompatible"),
    ("tf.switch_case(tf.constant(0), {0: 1})", TypeError, "fn for key 0 must be callable"),
    ("tf.map_fn(abs, tf.SparseTensor([[0]], [1], [2]))", TypeError, "To perform a map on the values of a sparse"),
]
RUN = [
    ("tf.placeholder(tf.float32, [2, None])", r"with dtype float and shape \[2,\?\]"),
    ("tf.split(vague([1, 2, 3]), 2)", "Number of ways to split should evenly divide"),
    ("tf.transpose(vague([[1]]), [0, 0])", "1 is missing"),
    ("tf.nn.top_k([1], vague(-1))", "Need k >= 0, got -1"),
    ("tf.py_func(lambda: np.float64(1), [], tf.float32)", "is double, but expects float"),
    ("tf.TensorArray(tf.float32, 1).write(0, 'a').flow", "dtype is float but Op is trying to write dtype string"),
    ("tf.TensorArray(tf.float32, 2).split([1.0], [1]).flow", "not marked as dynamically resizeable"),
]
EAGER = [
    ("tf.ones([2]) + tf.ones([3])", tf.errors.InvalidArgumentError, r"Incompatible shapes: \[2\] vs. \[3\]"),
    ("tf.reshape(tf.ones([6]), [4])", tf.errors.InvalidArgumentError, "Input to reshape is a tensor with 6 values"),
    ("tf.Variable([1]).assign([1, 2])", ValueError, "are incompatible"),
    ("tf.TensorArray(tf.int32, 1).read(-1)", tf.errors.OutOfRangeError, "Reading from negative indices"),
    ("tf.TensorArray(tf.int32, 1).unstack([1, 2])", ValueError, "Cannot unstack 2 tensors"),
    ("tf.TensorArray(tf.int32, 1).split([1, 2], [1])", tf.errors.InvalidArgumentError, "Expected sum of lengths"),
    ("tf.TensorArray(tf.int32, 1).write(0, 1).concat()", tf.errors.InvalidArgumentError, "Concat saw a scalar"),
]
NAMES = {"tf": tf, "np": np, "vague": lambda value: tf.placeholder_with_default(value, None)}


@pytest.mark.parametrize(("expression", "error", "phrase"), BUILT)
def test_while_building(expression, error, phrase):
    with pytest.raises(error, match=phrase):
        eval(expression, NAMES)


@pytest.mark.parametrize(("expression", "phrase"), RUN)
def test_while_running(expression, phrase):
    fetches = eval(expression, NAMES)
    with pytest.raises(tf.errors.InvalidArgumentError, match=phrase) as caught:
        tf.Session(passes=tf.passes.reference_pipeline()).run(fetches)
    assert caught.value.node_def.name == caught.value.op.name


@pytest.mark.parametrize(("expression", "error", "phrase"), EAGER)
def test_eagerly(expression, error, phrase):
    with tf.eager_mode(), pytest.raises(error, match=phrase):
        eval(expression, NAMES)
