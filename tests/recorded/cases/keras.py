"""Keras's functions, and small top-level ones that belong to no family."""

# ruff: noqa: E501

NAMES = {
    "K": lambda b: b.tf.keras.backend,
    "A": lambda b: b.tf.keras.activations,
    "L": lambda b: b.tf.keras.losses,
    "R": lambda b: b.tf.keras.regularizers,
    "C": lambda b: b.tf.keras.constraints,
    "I": lambda b: b.tf.keras.initializers,
    "S": lambda b: b.tf.keras.optimizers.schedules,
}

EXPRESSIONS = """
[A.get(name)(x(2, 3) * 4) for name in "elu exponential hard_sigmoid linear relu selu sigmoid softmax softplus".split()]
A.softmax(x(2, 3, 4), 1), A.elu(x(2, 3), 0.3), A.get(None)(x(2)), A.softsign(x(2)), A.tanh(x(2))
A.relu(x(9), 0.2), A.relu(x(9), 0.2, 0.5), A.relu(x(9), 0.1, None, 0.3), A.relu(x(9), max_value=0.4, threshold=0.1)
[A.serialize(A.get(name)) for name in ("relu", "tanh", "selu")][0] == "relu" and x(1)
bad A.softmax(x(3))
bad A.get("swish")
R.l1(0.1)(x(2, 3)), R.l2()(x(2, 3)), R.get("l1_l2")(x(3)), R.L1L2()(x(2)), R.get(R.serialize(R.l2(0.3)))(x(2))
C.max_norm(0.5)(x(3, 2)), C.get("non_neg")(x(5)), C.UnitNorm(1)(x(2, 3)), C.MinMaxNorm(0.9, 1.0, 0.5)(x(3, 4))
I.uniform(seed=1)([2, 3]), I.normal(seed=2)([3]), I.TruncatedNormal(seed=3)([3]), I.get("ones")([2])
I.get(I.serialize(I.glorot_uniform(4)))([2, 3]), I.get({"class_name": "Constant", "config": {"value": 2}})([2])
[f(x(2, 3), x(2, 3)) for f in (L.mse, L.mae, L.mape, L.hinge, L.squared_hinge, L.categorical_hinge, L.logcosh)]
[f(p(2, 3), p(2, 3)) for f in (L.msle, L.poisson, L.kld, L.cosine, L.binary_crossentropy, L.categorical_crossentropy)]
L.hinge([[0, 1]], x(1, 2)), L.binary_crossentropy(p(2, 3), x(2, 3), True, 0.2)
L.categorical_crossentropy(p(2, 3), tf.nn.softmax(x(2, 3) * 30), False, 0.1)
L.binary_crossentropy(p(2, 3), tf.sigmoid(x(2, 3) * 30))
L.sparse_categorical_crossentropy([[1], [2]], p(2, 3)), L.sparse_categorical_crossentropy([[1, 0]], x(1, 2, 3), True)
K.sparse_categorical_crossentropy([[1, 2]], x(1, 3, 2), True, 1)
L.MeanAbsoluteError()(x(2, 3), x(2, 3), p(2)), L.MeanAbsolutePercentageError("sum")(x(2, 3), x(2, 3), p(2, 1))
L.Huber(0.5, "none")(x(2, 3), x(2, 3), p(2)), L.CosineSimilarity()(x(2, 3), x(2, 3), 2.0)
L.MeanSquaredError()(x(2, 3, dtype="float64"), x(2, 3, dtype="float64"))
L.BinaryCrossentropy(True)(p(2, 3), x(2, 3)), L.SparseCategoricalCrossentropy(from_logits=True)([1, 0], x(2, 3))
bad L.Hinge("mean")
S.ExponentialDecay(0.1, 10, 0.5, True)(25), S.InverseTimeDecay(0.1, 10, 0.5)(25), S.PolynomialDecay(0.1, 40, 0.01, 2)(25)
S.deserialize(S.serialize(S.PiecewiseConstantDecay([10, 30], [1.0, 0.5, 0.1])))(25)
[f(x(2, 3), 1, True) for f in (K.max, K.min, K.sum, K.prod, K.mean, K.var, K.std, K.any, K.all)]
K.mean(x(2, 3) > 0), K.argmax(x(2, 3)), K.argmin(x(2, 3)), K.cumsum(x(2, 3)), K.cumprod(x(2, 3), 1), K.pow(x(3), 2)
K.clip(x(6), -0.2, 0.3), K.clip(x(6), 0.3, 0.1), K.sqrt(p(3)), K.abs(x(3)), K.cast(x(3) * 4, "int32")
K.dot(x(2, 3), x(3, 4, unknown=0)), K.dot(x(2, 5, 3), x(3, 4, unknown=0)), K.dot(x(2, 3), x(5, 3, 4, unknown=0))
K.batch_dot(x(2, 3), x(2, 3), 1), K.batch_dot(x(2, 3, 4), x(2, 4, 5)), K.batch_dot(x(2, 3, 4), x(2, 5, 4), [2, 2])
K.batch_dot(x(2, 3), x(2, 3, 4), [1, 1]), K.batch_dot(x(2, 3, 4), x(2, 4), [2, 1]), K.batch_dot(x(2, 3, 4), x(2, 3, 5), 1)
K.batch_dot(x(2, 3, 4, 5), x(2, 3, 5, 2)), K.batch_dot(x(2, 3, 4, 5), x(2, 3, 2, 5), [3, 3])
K.concatenate([x(2, 3), x(2, 1)]), K.stack([x(2), x(2)], 1), K.expand_dims(x(2)), K.squeeze(x(2, 1), 1)
K.flatten(x(2, 3)), K.batch_flatten(x(2, 3, 2)), K.reverse(x(2, 3), 1), K.tile(x(2), 2), K.repeat(x(2, 3), 2)
K.repeat_elements(x(2, 3), 2, 1), K.repeat_elements(x(2, 3), 3, 0), K.one_hot([1, 2], 4), K.arange(4), K.arange(1, 7, 2)
K.temporal_padding(x(1, 2, 2)), K.spatial_2d_padding(x(1, 2, 2, 1), ((0, 1), (2, 0)), "channels_first")
K.conv1d(x(1, 6, 2), x(3, 2, 2, unknown=0), 1, "causal", None, 2), K.conv2d(x(1, 5, 5, 2), x(2, 2, 2, 3, unknown=0), (2, 1))
K.pool2d(x(1, 2, 5, 5), (2, 2), (2, 2), "same", "channels_first", "avg"), K.pool3d(x(1, 3, 3, 3, 1), (2, 2, 2))
K.bias_add(x(2, 3, 4), x(3, unknown=0), "channels_first"), K.l2_normalize(x(2, 3)), K.dropout(x(9), 0.3, seed=1)
K.batch_normalization(x(2, 3), x(3), p(3), None, x(3))
K.switch(x(3) > 0, x(3, 2), lambda: x(3, 2)), K.in_train_phase(x(2), x(2)), K.in_test_phase(x(2), x(2), 0)
K.random_normal([3], 1.0, 2.0, seed=1), K.random_binomial([9], 0.5, seed=1), K.truncated_normal([3], seed=4)
tf.constant(K.eval(K.variable([[1, 2]]) * 2 + K.eye(2) + K.ones([2])))
tf.constant(tf.keras.utils.to_categorical([[1], [3]])), tf.constant(tf.keras.utils.normalize([[3.0, 4.0], [0, 0]]))
tf.vectorized_map(lambda row: (tf.tanh(row[0]) * row[1], {"k": tf.size(row[0])}), (x(3, 2), x(3)))
(lambda w: tf.vectorized_map(lambda v: tf.gradients(tf.reduce_sum(tf.sin(v * w)), w)[0], x(4, 3)))(x(3, unknown=0))
tf.histogram_fixed_width(tf.stop_gradient(x(5, 9)), [-0.5, 0.8], 5), tf.histogram_fixed_width([1, 2, 9], [0, 6], 3)
no gradient tf.histogram_fixed_width_bins(x(2, 9), [-0.5, 0.8], 5)
bad tf.histogram_fixed_width([1.0], fed([2.0, 1.0], "float32", 0))
tf.unravel_index(fed([2, 5, 7]), [3, 3]), tf.unravel_index(17, [2, 3, 4])
tf.guarantee_const(tf.constant(2.0)), tf.manip.roll(x(4), 1, 0)
tf.fake_quant_with_min_max_args(x(40), -0.52, 0.7, 4), tf.fake_quant_with_min_max_args(x(40), 0.1, 0.7, 3, True)
tf.quantization.fake_quant_with_min_max_vars(x(4, 9), p() - 1.2, p(), 5), tf.fake_quant_with_min_max_vars(x(4), 0.0, 0.0)
tf.fake_quant_with_min_max_vars_per_channel(x(9, 3), -p(3), p(3), 3)
[f(x(2, 3) * 4) for f in (A.exponential, A.hard_sigmoid, A.linear, A.selu, A.sigmoid, A.softplus, K.hard_sigmoid, K.softmax)]
[f(x(5) * 3) for f in (K.sin, K.cos, K.exp, K.round, K.sign, K.square, K.tanh, K.sigmoid, K.softplus, K.softsign, K.elu)]
K.relu(x(9), 0.1, 0.5), K.log(p(3)), K.stop_gradient(x(2)), K.maximum(x(3), x(3)), K.minimum(x(3), 0.0), K.transpose(x(2, 3))
[f(fed([1, 2, 3]), 2) for f in (K.equal, K.not_equal, K.less, K.less_equal, K.greater, K.greater_equal)]
K.zeros_like(x(2)), K.ones_like(x(2), "int32"), K.constant(2, shape=[2]), K.shape(x(2, 3)), K.reshape(x(2, 3), [-1, 2])
K.permute_dimensions(x(2, 3, 4), [2, 0, 1]), K.gather(x(3, 2), [2, 2]), K.in_top_k(x(3, 4), [0, 1, 2], 2), K.to_dense(sparse(2, 3))
K.spatial_3d_padding(x(1, 1, 2, 1, 2)), K.conv3d(x(1, 3, 3, 3, 1), x(2, 2, 2, 1, 2, unknown=0), (1, 2, 1), "same")
K.binary_crossentropy(p(2, 3), p(2, 3)), K.categorical_crossentropy(p(2, 3), p(2, 3), axis=0), K.random_uniform([3], -1, 2, seed=1)
K.map_fn(K.sin, x(3, 2)), K.foldl(lambda a, b: a * a - b, x(3)), K.foldr(lambda a, b: a * a - b, x(3))
(lambda a: K.gradients(K.sum(a * a * a), [a]))(x(3))
no gradient [tf.convert_to_tensor(f(tf.Variable([1.0, 2.0]), x(2))) for f in (K.update, K.update_add, K.update_sub)]
no gradient tf.convert_to_tensor(K.moving_average_update(tf.Variable([1.0, 2.0]), x(2), 0.9))
tf.constant(K.eval(K.random_normal_variable([3], 1, 2, seed=1) + K.random_uniform_variable([3], 1, 2, seed=2) + K.zeros([3])))
[f()(p(2, 3), p(2, 3), p(2)) for f in (L.CategoricalCrossentropy, L.KLDivergence, L.MeanSquaredLogarithmicError, L.Poisson)]
[f()(x(2, 3), x(2, 3), p(2)) for f in (L.CategoricalHinge, L.Hinge, L.SquaredHinge, L.LogCosh)]
[f(5)([2, 3]) for f in (I.he_normal, I.he_uniform, I.lecun_normal, I.lecun_uniform)], C.NonNeg()(x(5)), R.l1_l2(0.1, 0.2)(x(3))
"""
