"""Hashed features, orthogonal kernels, resampling, and the larger functions of Keras's backend."""

# ruff: noqa: E501


def stepper(b):
    def step(x, states):
        output = b.tf.tanh(x + states[0] * states[-1])
        return output * 2, [output]

    return step


def remade(b):
    def doubled(x):
        with b.tf.variable_scope("layer", use_resource=True):
            weight = b.tf.get_variable("weight", initializer=[0.5, 2.0])
        return b.tf.sin(x * weight)

    return doubled


NAMES = {
    "K": lambda b: b.tf.keras.backend,
    "F": lambda b: b.contrib.framework,
    "step": stepper,
    "layer": remade,
    "slim": lambda b: b.slim,
    "first": lambda b: "channels_first",
}
COMPILED = ("K.rnn(step, x(2, 3, 2), [x(2, 2)], True",)

EXPRESSIONS = """
in full slim.bucketize(tf.constant([[-5, 0, 2.5], [3, 99, nan]]), [0, 3, 8]), slim.bucketize(fed([1, 2, 3]), [1.5, 3])
slim.sparse_feature_cross([tf.constant([["a", "b"], ["c", "d"]]), sparse(2, 3, dtype="int64")])
in full slim.sparse_feature_cross([tf.constant([["a", "b"], ["c", "d"]]), fed([[1, -2], [3, 4]]), tf.constant([["x"], ["y"]])], True, 1000)
tf.as_string(slim.sparse_feature_cross([tf.constant([["a", "b", "c", "d"]]), tf.constant([["e", "f"]])], True).values)
in full slim.sparse_feature_cross([tf.constant([["a", "b"]]), fed([[1, 2]])], True, 99, None, slim.SPARSE_FEATURE_CROSS_DEFAULT_HASH_KEY)
slim.scattered_embedding_lookup(x(11, unknown=0), tf.constant([["a", "b"], ["c", "a"]]), 3)
slim.scattered_embedding_lookup([x(4, unknown=0), x(3, unknown=0)], fed([5, 7], "int64"), 2, hash_key=5)
bad slim.scattered_embedding_lookup(x(11, unknown=0), ["a"], 0)
slim.scattered_embedding_lookup_sparse(x(11, unknown=0), tf.SparseTensor([[0, 0], [0, 1], [2, 0]], ["a", "b", "a"], [4, 2]), 3)
slim.scattered_embedding_lookup_sparse(x(11, unknown=0), sparse(4, 3, dtype="int64"), 2, "sqrtn", 7, hash_key=9)
slim.scattered_embedding_lookup_sparse(x(11, unknown=0), tf.SparseTensor([[1, 0]], tf.constant([3], "int64"), [2, 2]), 4, "sum")
slim.embedding_lookup_sparse_with_distributed_aggregation([x(3, 2), x(2, 2)], tf.SparseTensor([[0, 0], [0, 1], [1, 0]], tf.constant([4, 1, 2], "int64"), [2, 2]), tf.SparseTensor([[0, 0], [0, 1], [1, 0]], p(3), [2, 2]), combiner="sqrtn")
tf.contrib.layers.legacy_fully_connected(x(2, 3, 4), 2, tf.tanh, tf.ones_initializer(), tf.ones_initializer())
tf.contrib.layers.legacy_linear(x(2, 4), 2, weight_init=tf.constant_initializer(0.3), bias_init=None)
tf.contrib.layers.recompute_grad(layer)(x(3, 2))
tf.nn.fractional_avg_pool(x(1, 6, 5, 2, unknown=0), [1, 1.5, 1.3, 1], False, True, True, 1, 2)[0]
tf.nn.fractional_max_pool(x(1, 6, 5, 2, unknown=0), [1, 1.5, 1.3, 1], True, False, True, 1, 2)[0]
tf.contrib.losses.mean_pairwise_squared_error(x(2, 3), x(2, 3)), tf.losses.get_losses()
tf.contrib.losses.mean_pairwise_squared_error(x(3, 2, 2, unknown=0), x(3, 2, 2, unknown=0), tf.constant([2.0, 0.0, 0.5]))
F.convolutional_orthogonal_1d(2.0, 1)([3, 2, 4]), F.convolutional_orthogonal_1d(seed=5)([1, 2, 2])
F.convolutional_orthogonal_2d(0.5, 2)([3, 3, 3, 4])
F.convolutional_orthogonal_3d(1.0, 3)([2, 2, 2, 3, 5])
bad F.convolutional_orthogonal_2d()([3, 2, 2, 2])
bad F.convolutional_orthogonal_1d()([3, 4, 2])
[rows[:2] for rows in tf.contrib.training.resample_at_rate([x(3, 2), fed([4, 5, 6])], tf.constant([0.0, 50.0, 1.5]), seed=3)]
K.rnn(step, x(2, 3, 2), [x(2, 2)], constants=[x(2, 2)])
K.rnn(step, x(2, 3, 2), [x(2, 2)], True, fed([[1, 0, 1], [1, 1, 0]]))
K.rnn(step, x(3, 2, 2), [x(2, 2)], mask=fed([[1, 0], [1, 1], [0, 1]]), time_major=True, zero_output_for_mask=True)
K.rnn(step, x(2, 3, 2), [x(2, 2)], True, fed([[1, 0, 1], [1, 1, 0]]), unroll=True)
K.rnn(step, x(2, 3, 2), [x(2, 2)], mask=fed([[1, 0, 1], [1, 1, 0]]), unroll=True, zero_output_for_mask=True)
K.rnn(step, x(2, 3, 2), [x(2, 2)], input_length=3)
bad K.rnn(step, x(2, 3, 2, unknown=2), [x(2, 2)], unroll=True)
K.ctc_batch_cost(fed([[0, 1, 1], [2, 0, 0]]), p(2, 5, 4), fed([[5], [3]]), fed([[3], [1]]))
K.ctc_label_dense_to_sparse(fed([[0, 1, 1], [2, 0, 0]]), fed([2, 1]))
no gradient K.ctc_decode(p(2, 5, 3), fed([5, 3])), K.ctc_decode(p(2, 5, 3), fed([5, 3]), False, 4, 2)
K.conv2d_transpose(x(2, 3, 2, 2), x(2, 3, 1, 2, unknown=0), (2, 6, 4, 1), (2, 2), "same")
K.conv2d_transpose(x(2, 2, 3, 2, unknown=0), x(2, 2, 1, 2, unknown=0), (2, 1, 5, 4), data_format=first, dilation_rate=(2, 2))
K.separable_conv2d(x(2, 5, 4, 2), x(2, 2, 2, 2, unknown=0), x(1, 1, 4, 3, unknown=0), (2, 2), "same")
K.separable_conv2d(x(2, 2, 5, 4), x(2, 2, 2, 1, unknown=0), x(1, 1, 2, 3, unknown=0), data_format=first, dilation_rate=(2, 2))
K.local_conv1d(x(2, 6, 3), x(3, 6, 2, unknown=0), (2,), (2,)), K.local_conv1d(x(2, 3, 4), x(3, 6, 2, unknown=0), (2,), (1,), first)
K.local_conv2d(x(2, 4, 5, 2), x(6, 12, 3, unknown=0), (2, 3), (1, 2), (3, 2))
K.local_conv2d(x(2, 2, 4, 5), x(6, 12, 3, unknown=0), (2, 3), (1, 2), (3, 2), first)
K.normalize_batch_in_training(x(4, 3), x(3), x(3), [0]), K.normalize_batch_in_training(x(2, 3, 2, 2), x(3), None, [0, 2, 3])
no gradient K.normalize_batch_in_training(x(2, 3, 2, 2), None, x(2), [0, 1, 2], 0.1)
K.resize_images(x(2, 2, 3, 1), 2, 3, "channels_last"), K.resize_images(x(2, 1, 2, 3), 2, 2, first, "bilinear")
K.resize_volumes(x(1, 2, 2, 1, 2), 2, 1, 3, "channels_last"), K.resize_volumes(x(1, 2, 2, 1, 2), 1, 2, 2, first)
K.print_tensor(x(2), "seen")
"""
