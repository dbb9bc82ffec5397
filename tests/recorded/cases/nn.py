"""Random ops, initializers and `nn`: values, gradients, static shapes and errors.

In an expression, `x(2, 3)` is a seeded input of that shape, and `given(...)` one with those values.
"""

import types

import numpy as np

GROUPS = {
    "uniform": """
        tf.random_uniform([7], seed=3)
        tf.random_uniform([3, 3], -2, 5, tf.float64, seed=3)
        tf.random_uniform([7], dtype=tf.float16, seed=3)
        tf.cast(tf.random_uniform([7], dtype=tf.bfloat16, seed=3), tf.float32)
        tf.random_uniform([7], -5, 100, tf.int32, seed=3)
        tf.random_uniform([7], -2**31, 2**31 - 1, tf.int32, seed=0)
        tf.random_uniform([5], -2**62, 2**63 - 1, tf.int64, seed=-8)
        tf.random_uniform([], seed=1)
        tf.random_uniform([0, 2], 3, 3, tf.int32, seed=1)
        tf.random_uniform(given([2, 3], tf.int64), x(3), 4, seed=1)
        tf.random_uniform([5000], seed=4)
    """,
    "normal": """
        tf.random_normal([7], seed=3)
        tf.random.normal([5], 1, 2, tf.float64, seed=3)
        tf.random_normal([7], dtype=tf.float16, seed=3)
        tf.random_normal([2, 3], x(3), x(), seed=2)
        tf.truncated_normal([1001], seed=3)
        tf.truncated_normal([1001], 1, 2, tf.float64, seed=3)
        tf.truncated_normal([7], dtype=tf.float16, seed=3)
        tf.truncated_normal([0], seed=3)
    """,
    "choices": """
        tf.multinomial(x(2, 5), 3, seed=3)
        tf.random.categorical(x(1, 8, dtype=np.float64), 9, tf.int32, seed=3)
        tf.multinomial(given([[-inf, -inf], [inf, 0], [0, -inf]]), 2, seed=1)
        tf.multinomial(x(2, 1), 2, seed=1)
        tf.multinomial(x(2, 3), 0, seed=1)
        tf.random_crop(x(5, 6, 2), [2, 3, 2], seed=4)
    """,
    "initializers": """
        init.zeros()([2]), init.ones(tf.int32)([2]), init.constant([1, 2])([2, 2]), init.identity(2.0)([2, 3])
        init.random_uniform(-1, 2, seed=1)([3]), init.random_normal(1, 2, seed=1)([3], tf.float64)
        init.truncated_normal(1, 2, seed=1)([3]), init.uniform_unit_scaling(2.0, seed=1)([2, 3, 2])
        init.glorot_uniform(1)([2, 2, 3, 4]), init.glorot_normal(1)([3]), init.glorot_uniform(1)([])
        init.he_normal(1)([3, 2]), init.he_uniform(1)([3, 2])
        init.lecun_normal(1)([3, 2]), init.lecun_uniform(1)(tf.TensorShape([3, 2]))
        init.variance_scaling(3.0, "fan_out", "untruncated_normal", 1)([3, 2])
        init.variance_scaling(distribution="normal", seed=1)([3, 2], partition_info=part)
        init.uniform_unit_scaling(seed=1)([3, 2], partition_info=part)
        init.orthogonal(2.0, 1)([2, 2, 3]), init.orthogonal(seed=1)([2, 5]), init.orthogonal(seed=1)([3, 3])
    """,
    "activations": """
        nn.relu(given(kinks)), nn.relu6(given(kinks)), nn.elu(given(kinks)), nn.selu(given(kinks))
        nn.leaky_relu(given(kinks)), nn.leaky_relu(given(kinks), 2.0), nn.leaky_relu([-1, 2])
        nn.softplus(given(kinks)), nn.softsign(given(kinks)), nn.swish(x(4)), nn.crelu(x(2, 2), axis=0)
        nn.relu(given([-1, 2], tf.int64)), nn.softplus(x(4, dtype=np.float16)), nn.elu(x(0))
        nn.bias_add(x(2, 3), x(3)), nn.bias_add(x(2, 3, 2), x(3), "NCW"), nn.bias_add(x(2, 3, 1, 2), x(3), "NCHW")
        nn.xw_plus_b(x(2, 3), x(3, 2), x(2)), nn.relu_layer(x(2, 3), x(3, 2), x(2))
        nn.dropout(x(4, 5), 0.6, seed=1), nn.dropout(x(4, 5), rate=given(0.3), noise_shape=[None, 1], seed=2)
        nn.lrn(x(1, 2, 1, 7)), nn.lrn(x(1, 2, 1, 7), 2, 2.0, 0.3, 0.75), nn.lrn(x(1, 1, 1, 4), 1, beta=0.6)
    """,
    "probabilities": """
        nn.softmax(x(2, 3)), nn.softmax(x(2, 3, 4), 0), nn.log_softmax(x(3)), nn.log_softmax(x(2, 3, 2), dim=-2)
        nn.softmax(x(2, 0)), nn.softmax(given([[inf, 1], [-inf, 1], [1e30, 0]])), nn.softmax(x(3, dtype=np.float16))
        nn.softmax_cross_entropy_with_logits(labels=x(2, 3), logits=x(2, 3))
        nn.softmax_cross_entropy_with_logits_v2(x(2, 3, 4), x(2, 3, 4), axis=1)
        nn.softmax_cross_entropy_with_logits_v2(x(3), x(3)), nn.softmax_cross_entropy_with_logits_v2(x(0, 3), x(0, 3))
        nn.softmax_cross_entropy_with_logits_v2([[0, 1]], unranked(x(1, 2)))
        nn.sparse_softmax_cross_entropy_with_logits(labels=[2, 0], logits=x(2, 3))
        nn.sparse_softmax_cross_entropy_with_logits(labels=given([[2], [1]], tf.int64), logits=x(2, 1, 3))
        nn.sparse_softmax_cross_entropy_with_logits(labels=1, logits=unranked(x(3)))
        nn.sparse_softmax_cross_entropy_with_logits(labels=[0, 1], logits=given([[1, -inf], [1, -inf]]))
        nn.sparse_softmax_cross_entropy_with_logits(labels=given([], tf.int32), logits=x(0, 3))
        nn.sigmoid_cross_entropy_with_logits(labels=x(5), logits=given([-200, -1, 0, 2, 200]))
        nn.weighted_cross_entropy_with_logits(x(2, 2), given([[-200, -1], [2, 200]]), x(2))
        nn.log_poisson_loss(x(3), x(3)), nn.log_poisson_loss(given([0.5, 1, 2]), x(3), True), nn.l2_loss(x(2, 3))
    """,
    "statistics": """
        nn.moments(x(2, 3, 4), [0, 2]), nn.moments(x(2, 3), [-1], keep_dims=True), nn.moments(x(4, 2), 0)
        nn.moments(x(3, 2, dtype=np.float16), [0]), nn.weighted_moments(x(3, 2), [0], x(3, 1) ** 2)
        nn.sufficient_statistics(x(2, 3), [0], x(3)), nn.sufficient_statistics(x(2, 3), [0, 1], keepdims=True)[:3]
        nn.normalize_moments(4.0, x(2), x(2), x(2)), nn.normalize_moments(4.0, x(2), x(2), None)
        nn.batch_normalization(x(2, 3), x(3), x(3) ** 2, x(3), x(3), 0.1)
        nn.batch_normalization(x(2, 3), x(3), x(3) ** 2, None, None, 0.1)
        nn.zero_fraction(given([0, 1, 0])), nn.zero_fraction(x(0)), nn.zero_fraction([True, False])
        nn.fused_batch_norm(x(2, 2, 2, 3), x(3), x(3))
        nn.fused_batch_norm(x(2, 2, 2, 3, dtype=np.float16), x(3), x(3))
        nn.fused_batch_norm(x(2, 2, 2, 3), x(3), x(3), x(3), x(3) ** 2, is_training=False)[0]
        nn.fused_batch_norm(given([[[[1], [2], [3], [4]]]]), [1.0], [0.0], epsilon=0.0)
        nn.fused_batch_norm(x(1, 1, 1, 1), [1.0], [0.0]), nn.fused_batch_norm(x(0, 1, 1, 1), [1.0], [0.0])
    """,
    "embeddings": """
        nn.embedding_lookup(x(4, 2), [[3, 0], [3, 1]]), nn.embedding_lookup([x(4, 2)], [1, 2], max_norm=0.8)
        nn.embedding_lookup([x(3, 2), x(2, 2), x(2, 2)], [[6, 0, 4], [2, 3, 6]])
        nn.embedding_lookup([x(3, 2), x(2, 2), x(2, 2)], given(range(7), tf.int64), "div", max_norm=1.0)
        nn.embedding_lookup([x(2, 2), x(1, 2)], 2, "div"), nn.embedding_lookup(x(3), [0, 2], max_norm=0.1)
    """,
    "convolutions": """
        nn.conv2d(x(2, 5, 6, 2), x(3, 2, 2, 3), 1, "SAME"), nn.conv2d(x(1, 7, 6, 2), x(3, 3, 2, 1), [2, 3], "VALID")
        nn.conv2d(x(1, 6, 7, 2), filters=x(4, 1, 2, 2), strides=[1, 3, 2, 1], padding="SAME")
        nn.conv2d(x(1, 4, 4, 1), x(2, 2, 1, 2), 2, [[0, 0], [1, 3], [0, 1], [0, 0]])
        nn.conv2d(x(0, 3, 3, 1), x(2, 2, 1, 2), 1, "SAME"), nn.conv2d(unranked(x(1, 3, 3, 1)), x(2, 2, 1, 2), 1, "SAME")
        nn.conv1d(x(2, 7, 2), x(3, 2, 2), 2, "SAME"), nn.conv3d(x(1, 4, 3, 4, 2), x(2, 2, 3, 2, 2), [1] * 5, "SAME")
        nn.convolution(x(1, 5, 4, 5, 1), x(2, 2, 2, 1, 2), "VALID", [2, 1, 3])
        nn.convolution(x(1, 9, 2), x(3, 2, 1), "VALID", dilation_rate=[3])
        nn.atrous_conv2d(x(1, 6, 5, 2), x(2, 3, 2, 1), 3, "SAME")
        nn.conv2d_transpose(x(1, 3, 3, 2), x(3, 4, 1, 2), [1, 5, 6, 1], 2)
        nn.conv1d_transpose(x(1, 3, 2), x(3, 1, 2), [1, 8, 1], 2, "VALID")
        nn.conv3d_transpose(x(1, 2, 2, 2, 1), x(2, 2, 2, 2, 1), [1, 4, 3, 2, 2], [2, 2, 1])
        nn.conv_transpose(x(1, 2, 2, 1), x(2, 2, 2, 1), tf.constant([1, 4, 3, 2]), 2)
        nn.atrous_conv2d_transpose(x(1, 4, 4, 1), x(2, 3, 2, 1), [1, 4, 4, 2], 2, "SAME")
        nn.conv2d_backprop_filter(x(1, 4, 4, 1), [2, 2, 1, 2], x(1, 2, 2, 2), [1, 2, 2, 1], "SAME")
        nn.depthwise_conv2d(x(2, 5, 4, 2), x(3, 2, 2, 3), [1, 2, 2, 1], "SAME")
        nn.depthwise_conv2d(x(1, 5, 6, 2), x(2, 3, 2, 1), [1] * 4, "SAME", [3, 2])
        nn.separable_conv2d(x(1, 4, 4, 2), x(2, 2, 2, 2), x(1, 1, 4, 3), [1] * 4, "VALID")
    """,
    "lower level": """
        nn.conv2d_backprop_input([1, 4, 5, 1], x(2, 3, 1, 2), x(1, 2, 3, 2), [1, 2, 2, 1], "SAME")
        nn.conv3d_backprop_filter_v2(x(1, 3, 3, 3, 1), [2, 2, 2, 1, 2], x(1, 2, 2, 2, 2), [1] * 5, "VALID")
        nn.depthwise_conv2d_native(x(1, 4, 5, 2), x(2, 3, 2, 2), [1, 2, 2, 1], "SAME")
        nn.depthwise_conv2d_backprop_input([1, 3, 3, 2], x(2, 2, 2, 2), x(1, 2, 2, 4), [1] * 4, "VALID")
        nn.depthwise_conv2d_backprop_filter(x(1, 3, 3, 2), [2, 2, 2, 2], x(1, 2, 2, 4), [1] * 4, "VALID")
        nn.with_space_to_batch(x(1, 7, 1), [2], "VALID", lambda y, _, padding: nn.max_pool1d(y, 2, 1, padding))
        nn.batch_norm_with_global_normalization(x(1, 2, 2, 3), x(3), x(3) ** 2, x(3), x(3), 0.1, True)
        nn.max_pool2d(x(1, 4, 5, 2), [2, 3], 2, "SAME"), nn.avg_pool2d(x(1, 4, 5, 2), [2, 3], 2, "SAME")
    """,
    "pooling": """
        nn.max_pool(x(2, 5, 4, 2), 2, 2, "SAME"), nn.max_pool(x(1, 5, 6, 1), [3, 2], [2, 1], "VALID")
        nn.max_pool(tf.round(x(1, 5, 5, 2)), 3, 2, "SAME"), nn.max_pool(x(0, 2, 2, 1), 2, 2, "SAME")
        nn.avg_pool(x(2, 5, 4, 2), 3, 2, "SAME"), nn.avg_pool(x(1, 5, 6, 1), [1, 2, 2, 1], [1, 3, 1, 1], "VALID")
        nn.max_pool1d(x(1, 5, 2), 3, 1, "SAME"), nn.avg_pool1d(x(1, 5, 2), 4, 2, "SAME")
        nn.max_pool3d(x(1, 3, 4, 3, 2), 2, 2, "SAME"), nn.avg_pool3d(x(1, 3, 4, 3, 2), [2, 3, 1], 2, "SAME")
        nn.max_pool_v2(x(1, 4, 1), 2, 2, "VALID"), nn.avg_pool_v2(x(1, 2, 2, 1), 2, 1, "SAME")
        nn.pool(x(1, 7, 6, 1), [2, 2], "MAX", "VALID", [3, 2]), nn.pool(x(1, 5, 1), [3], "AVG", "SAME", strides=[2])
        nn.max_pool_with_argmax(x(2, 3, 3, 2), [1, 2, 2, 1], [1, 2, 2, 1], "SAME")
        nn.max_pool_with_argmax(x(2, 3, 3, 2), [1, 3, 3, 1], [1] * 4, "SAME", include_batch_in_index=True)
        tf.stop_gradient(nn.max_pool(x(1, 1, 2, 4), [1, 1, 1, 2], [1, 1, 1, 2], "VALID"))
    """,
}
ERRORS = """
    tf.random_uniform([2], dtype=tf.int32)
    tf.random_uniform([2], 3, given(3, tf.int32), tf.int32)
    tf.random_uniform([2], dtype=tf.bool)
    tf.random_uniform(given([-1], tf.int32))
    tf.random_uniform(3)
    tf.random_normal([2], dtype=tf.int32)
    tf.random_normal([None, 2])
    tf.multinomial(x(2, 0), 1)
    tf.multinomial(x(2), 1)
    tf.multinomial(x(2, 2), given(-1, tf.int32))
    tf.random_crop(unranked(x(2)), [3])
    init.constant([1, 2, 3])([2])
    init.constant([1, 2], verify_shape=True)([1, 2])
    init.constant(x(2))
    init.orthogonal()([3])
    init.identity()([3])
    init.variance_scaling(mode="FAN_IN")
    init.random_normal(dtype=tf.int32)
    nn.bias_add(x(2), x(2))
    nn.bias_add(x(2, 3), x(1))
    nn.bias_add(x(2, 3), unranked(x(1)))
    nn.softmax(x())
    nn.softmax(x(2, 3), 5)
    nn.softmax_cross_entropy_with_logits(x(2, 3), x(2, 3))
    nn.softmax_cross_entropy_with_logits_v2(unranked(x(2, 4)), x(2, 3))
    nn.sparse_softmax_cross_entropy_with_logits(labels=[0, 3], logits=x(2, 3))
    nn.sparse_softmax_cross_entropy_with_logits(labels=given([-1, 0], tf.int32), logits=x(2, 3))
    nn.sparse_softmax_cross_entropy_with_logits(labels=[[0], [1]], logits=x(2, 3))
    nn.sparse_softmax_cross_entropy_with_logits(labels=unranked([[0, 1]]), logits=x(2, 1, 3))
    nn.sparse_softmax_cross_entropy_with_logits(labels=[0], logits=x(1, 0))
    nn.sigmoid_cross_entropy_with_logits(labels=x(2), logits=x(2, 1))
    nn.dropout(x(2), 0.0)
    nn.dropout(x(2), 0.5, rate=0.5)
    nn.dropout(x(2), [0.5])
    nn.dropout(x(2), rate=x(2))
    nn.embedding_lookup([x(2, 1), x(1, 1)], [3])
    nn.embedding_lookup([x(2, 1), x(1, 1)], given([3], tf.int32), "div")
    nn.embedding_lookup([x(2, 1), x(1, 1)], given([-1], tf.int32), "div")
    nn.embedding_lookup([], [0])
    nn.conv2d(x(1, 1, 1, 1), x(2, 2, 1, 1), 1, "VALID")
    nn.conv2d(unranked(x(1, 1, 1, 1)), x(3, 3, 1, 1), 1, "VALID")
    nn.conv2d(x(1, 1, 1, 3), x(1, 1, 2, 1), 1, "VALID")
    nn.conv2d(unranked(x(1, 1, 1, 3)), x(1, 1, 2, 1), 1, "VALID")
    nn.conv2d(x(1, 1, 1, 4), x(1, 1, 2, 2), 1, "VALID")
    nn.conv2d(x(1, 1, 1, 1), x(1, 1, 1, 1), 1, "same")
    nn.conv2d(x(1, 1, 1, 1), x(1, 1, 1, 1), 0, "SAME")
    nn.conv2d(x(2, 1, 1, 1), x(1, 1, 1, 1), [2, 1, 1, 1], "SAME")
    nn.conv2d(x(1, 1, 1, 1), x(1, 1, 1, 1), 1, [[1, 0], [0, 0], [0, 0], [0, 0]])
    nn.conv2d(x(1, 1, 1), x(1, 1, 1, 1), 1, "SAME")
    nn.conv2d_transpose(x(1, 1, 1, 1), x(1, 1, 1, 1), [1, 3, 3, 1], 1)
    nn.convolution(x(1, 5, 1), x(2, 1, 1), "SAME", [2], [2])
    nn.depthwise_conv2d(x(1, 1, 1, 4), x(1, 1, 2, 2), [1] * 4, "VALID")
    nn.max_pool(x(2, 1, 1, 1), [2, 1, 1, 1], 1, "VALID")
    nn.max_pool(x(1, 1, 1, 4), [1, 1, 1, 3], [1, 1, 1, 3], "SAME")
    nn.max_pool(x(1, 2, 2, 1), 3, 1, "VALID")
    nn.avg_pool(x(1, 1, 1, 2), [1, 1, 1, 2], [1, 1, 1, 2], "VALID")
    nn.pool(x(1, 4, 1), [2], "AVG", "SAME", [2])
    nn.fused_batch_norm(x(1, 1, 1, 2), x(2), x(2), x(2), x(2))
    nn.fused_batch_norm(x(1, 1, 1, 2), x(3), x(3))
"""


def lines(text):
    return [line.strip() for line in text.strip().splitlines()]


def evaluate(tf, expression, feeds):
    """The expression's tensors and its inputs, whose values are added to `feeds`."""
    random, inputs = np.random.RandomState(0), []

    def given(value, dtype=tf.float32):
        value = np.array(value, dtype.as_numpy_dtype)
        inputs.append(tf.placeholder(dtype, value.shape))
        feeds[inputs[-1]] = value
        return inputs[-1]

    names = {
        "tf": tf,
        "np": np,
        "nn": tf.nn,
        "init": tf.initializers,
        "inf": np.inf,
        "kinks": [np.nan, -np.inf, -100, -1, 0, 0.5, 6, 100, np.inf],
        "part": types.SimpleNamespace(full_shape=[6, 2], var_offset=[3, 0]),
        "given": given,
        "x": lambda *shape, dtype=np.float32: given(random.normal(size=shape), tf.as_dtype(dtype)),
        "unranked": lambda value: tf.placeholder_with_default(value, None),
    }
    return tf.nest.flatten(eval(expression, names)), inputs


def with_gradients(tf, expression, feeds):
    outputs, inputs = evaluate(tf, expression, feeds)
    total = 0
    for y in outputs:
        if y.dtype.is_floating:
            flat = tf.cast(tf.reshape(y, [-1]), tf.float32)
            total += tf.reduce_sum(flat * tf.cos(tf.cast(tf.range(tf.size(flat)), tf.float32)))
    gradients = tf.gradients(total, inputs) if inputs and tf.is_tensor(total) else []
    return outputs, [None if each is None else tf.convert_to_tensor(each) for each in gradients]


def digest(value):
    """A long array is recorded as its first elements and a mean in which every element has its own weight."""
    flat = np.ravel(value)
    if flat.dtype.kind == "i":
        return flat.tolist()
    if len(flat) > 10:
        flat = [*flat[:4], np.sum(flat * np.sin(np.arange(1, len(flat) + 1))) / len(flat) ** 0.5]
    return [float(format(number, ".8g")) for number in flat]


def answers(tf, group, make_session):
    """For each expression: the static shape and the values in two runs of each output, then its gradients."""
    feeds = {}
    built = {expression: with_gradients(tf, expression, feeds) for expression in lines(GROUPS[group])}
    fetches = {key: [y for y in outputs + gradients if y is not None] for key, (outputs, gradients) in built.items()}
    with make_session() as session:
        first, second = session.run(fetches, feeds), session.run(fetches, feeds)
    return {
        key: {
            "types": [f"{y.dtype.name}{None if y.shape.ndims is None else y.shape.as_list()}" for y in outputs],
            "has_gradient": [each is not None for each in gradients],
            "values": [digest(value) for value in first[key] + (second[key] if "seed" in key else [])],
        }
        for key, (outputs, gradients) in built.items()
    }


def failing(expression):
    def case(b):
        config = b.tf.ConfigProto()
        config.graph_options.rewrite_options.disable_meta_optimizer = True  # TensorFlow's aborts on some bad inputs.
        with b.tf.Session(config=config) as session:
            session.run(evaluate(b.tf, expression, b.feeds)[0], b.feeds)
        raise AssertionError(f"No error from {expression}")

    return case


CASES = {group: lambda b, group=group: answers(b.tf, group, b.bare_session) for group in GROUPS}
CASES.update({f"bad {expression}": failing(expression) for expression in lines(ERRORS)})
COMPILED = tuple(GROUPS)
TOLERANCES = {"": 2e-5, ".float16": 4e-3}
