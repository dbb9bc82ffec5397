"""Uses of `contrib.layers`, `contrib.slim` and `contrib.framework`."""

CASES = {}


def case(function):
    CASES[function.__name__.replace("_", " ")] = function
    return function


def images(b):
    return b.x(2, 4, 5, 4)


def norm(b, *shape, **options):
    """The update ops and the output have other names than in TensorFlow."""
    facts = b.observe(b.renamed(b.slim.batch_norm(b.x(*shape), 0.8, **options)))
    if options.get("updates_collections", "") is None:
        with b.session() as session:
            session.run("result:0", b.feeds)
            facts["moved"] = [x.tolist() for x in session.run(b.tf.global_variables())]
    return {**facts, "updates": len(b.tf.get_collection("update_ops"))}


@case
def network(b):
    slim = b.slim
    options = {"normalizer_fn": slim.batch_norm, "weights_regularizer": slim.l2_regularizer(0.1)}
    with slim.arg_scope([slim.conv2d, slim.max_pool2d, slim.fully_connected, slim.flatten], outputs_collections="ends"):
        with slim.arg_scope([slim.conv2d], variables_collections={"weights": ["kernels"]}, **options):
            with slim.arg_scope([slim.batch_norm], decay=0.7, scale=True), b.tf.variable_scope("net"):
                y = slim.max_pool2d(slim.repeat(images(b), 2, slim.conv2d, 3, [3, 2], scope="conv1"), 2, scope="pool1")
                y = slim.repeat(y, 1, slim.conv2d, 2, 1, normalizer_fn=None, activation_fn=None)
                y = slim.stack(slim.flatten(y), slim.fully_connected, [4, (3, b.tf.tanh)])
                y = slim.softmax(slim.dropout(y, is_training=False), scope="Predictions")
    lists = [slim.get_model_variables(), b.tf.get_collection("kernels"), slim.get_variables_by_name("biases")]
    lists += [
        slim.get_variables_by_suffix("a", "net/conv1"),
        slim.get_variables_to_restore(["net"], ["net/conv1", "net/R"]),
    ]
    lists += [
        slim.filter_variables(lists[0], ["weights", "beta"], ["_2"]),
        [slim.get_unique_variable(lists[0][0].op.name)],
    ]
    facts = {
        "ends": list(slim.utils.convert_collection_to_dict("ends")),
        "lists": [[v.op.name for v in x] for x in lists],
    }
    return {**b.observe(y), **facts, "sizes": slim.model_analyzer.analyze_vars(lists[0])}


@case
def sharing(b):
    outputs = []
    for reuse in (None, True):
        with b.tf.variable_scope("model", reuse=reuse):
            y = b.slim.fully_connected(b.x(2, 3), 3, weights_regularizer=b.slim.l1_l2_regularizer(0.1, 0.2))
            outputs.append(b.slim.layer_norm(b.slim.linear(y, 4, biases_initializer=None)))
    outputs += [b.slim.conv2d(images(b), 2, 1, scope="c", reuse=b.tf.AUTO_REUSE, trainable=False) for _ in range(2)]
    return outputs


@case
def argument_scopes(b):
    framework = b.contrib.framework

    @framework.add_arg_scope
    def function(x, first=0, second=0):
        return [x, first, second]

    with framework.arg_scope([function], first=1, second=2), framework.arg_scope([function], second=3) as inner:
        calls = [function(0), function(0, first=4)]
    calls.append(function(0))
    with framework.arg_scope(inner):
        calls.append(function(5))
    return {
        "calls": calls,
        "has": [*map(framework.has_arg_scope, (function, len))],
        "left": framework.current_arg_scope(),
    }


@case
def first_values(b):
    slim, shapes = b.slim, [[3, 2, 4, 5], [6], []]
    makers = [
        slim.xavier_initializer(seed=1),
        slim.xavier_initializer(False, 2),
        slim.variance_scaling_initializer(seed=3),
    ]
    makers.append(slim.variance_scaling_initializer(3.0, "FAN_OUT", True, 4))
    return {"values": b.value([make(shape) for make in makers for shape in shapes])}


@case
def penalties(b):
    slim, weights = b.slim, [b.tf.get_variable(name, [2, 3]) for name in "ab"]
    both = slim.sum_regularizer(
        [slim.l1_regularizer(0.5), None, slim.l2_regularizer(0.0), slim.l2_regularizer(b.tf.constant(2.0))]
    )
    return [
        slim.apply_regularization(each, weights)
        for each in (both, slim.l1_regularizer(0.0), slim.l1_l2_regularizer(0.0))
    ]


@case
def old_losses(b):
    losses, x, y, weights = b.slim.losses, b.x(3, 4), b.tf.constant([[0.0, 1, 0, 0]] * 3), b.tf.constant([1.0, 0, 2])
    made = [getattr(losses, name)(x, y, weights) for name in ("absolute_difference", "mean_squared_error")]
    made += [function(x, y, weights, 0.1) for function in (losses.sigmoid_cross_entropy, losses.softmax_cross_entropy)]
    made += [losses.log_loss(b.tf.sigmoid(x), y), losses.hinge_loss(x, y), losses.cosine_distance(x, y, 1, weights)]
    made += [losses.sparse_softmax_cross_entropy(x, b.tf.constant([0, 3, 1]), weights[:, None])]
    return b.renamed([*made, losses.get_total_loss()])


@case
def old_metrics(b):
    metrics, guesses, labels = b.slim.metrics, b.fed([1, 1, 1, 0]), b.fed([1, 0, 0, 0])
    pairs = {
        name: getattr(metrics, f"streaming_{name}")(guesses, labels) for name in ("accuracy", "precision", "recall")
    }
    with b.session() as session:
        session.run(b.tf.local_variables_initializer())
        updates = metrics.aggregate_metric_map(pairs)[1]
        values = session.run({**updates, "batch": metrics.accuracy(guesses, labels, [1.0, 2, 3, 4])}, b.feeds)
    return {name: float(value) for name, value in values.items()}


def trained(b, make_step):
    y = b.slim.fully_connected(
        b.x(4, 3), 2, normalizer_fn=b.slim.batch_norm, weights_initializer=b.slim.xavier_initializer(seed=1)
    )
    step = make_step(b.tf.reduce_sum(b.tf.sin(y + 0.5)))
    with b.session() as session:
        losses = [float(session.run(step, b.feeds)) for _ in range(3)]
        values = {v.op.name: v.eval(session).astype(float).tolist() for v in b.tf.global_variables()}
    return {"losses": losses, "values": values, "summaries": [x.op.name for x in b.tf.get_collection("summaries")]}


@case
def optimized(b):
    step, multipliers = b.tf.train.get_or_create_global_step(), {"fully_connected/weights:0": 2.0}
    options = (
        0.1,
        "Momentum",
        None,
        multipliers,
        0.5,
        lambda rate, step: b.tf.train.exponential_decay(rate, step, 1, 0.5),
    )
    return trained(b, lambda loss: b.slim.optimize_loss(loss, step, *options))


@case
def train_op(b):
    optimizer, multipliers = b.tf.train.GradientDescentOptimizer(0.1), {"fully_connected/weights": 0.1}
    return trained(
        b,
        lambda loss: b.slim.learning.create_train_op(
            loss, optimizer, clip_gradient_norm=0.5, gradient_multipliers=multipliers
        ),
    )


@case
def nests(b):
    nest, deep = b.contrib.framework.nest, {"b": [(1, 2), 3], "a": b.cells.LSTMStateTuple(4, [5])}
    shallow = {"a": 0, "b": [0, 0]}
    found = [
        nest.flatten_up_to(shallow, deep),
        nest.map_structure_up_to(shallow, str, deep),
        list(nest.yield_flat_paths(deep)),
    ]
    found += [
        nest.flatten_with_joined_string_paths(deep),
        nest.map_structure_with_paths(lambda path, x: [path, x], deep),
    ]
    return {"found": found, "items": sorted(nest.flatten_dict_items({(1, (2, 3)): ("a", ("b", "c")), 4: "d"}).items())}


@case
def conveniences(b):
    framework, x = b.contrib.framework, b.x(2, 3)
    made = [framework.smart_cond(flag, lambda: x, lambda: -x) for flag in (True, b.tf.constant(False), b.flag(False))]
    made += [framework.smart_case([(b.tf.constant(False), lambda: x), (b.flag(True), lambda: x * 2)], lambda: -x)]
    made += [framework.reduce_sum_n([x, x[0]]), framework.with_shape([2, 3], x), framework.with_same_shape(x, x + 1)]
    return {"values": b.value(made), "device": [framework.VariableDeviceChooser(count)(None) for count in (0, 2)]}


CASES.update(
    {
        "dense": lambda b: [
            b.slim.fully_connected(b.x(2, 3, 4), 2, biases_regularizer=b.slim.l1_regularizer(0.1)),
            b.slim.relu6(b.x(2, 3), 2),
        ],
        "dense with activations": lambda b: [f(b.x(2, 3), 2) for f in (b.slim.relu, b.slim.elu)],
        "convolutions": lambda b: [
            b.slim.conv1d(b.x(2, 7, 2), 3, 2, rate=2),
            b.slim.conv2d(images(b), 2, 3, 2, "VALID"),
            b.slim.conv3d(b.x(1, 3, 3, 3, 2), 2, 2),
            b.slim.convolution(images(b), 2, 2, activation_fn=None),
            b.slim.conv2d_transpose(images(b), 2, 3, 2),
            b.slim.conv3d_transpose(b.x(1, 2, 2, 2, 2), 2, 2, 2, "VALID"),
            b.slim.conv2d_in_plane(images(b), 2),
            b.slim.bias_add(images(b), b.tf.tanh),
        ],
        "separable": lambda b: [
            b.slim.separable_conv2d(images(b), count, 3, 2, stride, rate=3 - stride, weights_regularizer=b.nn.l2_loss)
            for count in (3, None)
            for stride in (1, 2)
        ],
        "channels first": lambda b: b.graph_facts(
            [
                f(images(b), 2, 3, data_format="NCHW")
                for f in (b.slim.conv2d, b.slim.max_pool2d, b.slim.conv2d_transpose)
            ]
        ),
        "pools": lambda b: [
            b.slim.avg_pool2d(images(b), [2, 3], 1, "SAME"),
            b.slim.max_pool3d(b.x(1, 4, 4, 4, 2), 2),
            b.slim.avg_pool3d(b.x(1, 4, 4, 4, 2), 2),
        ],
        "others": lambda b: b.renamed(
            [
                b.slim.pool(images(b), 2, "AVG", stride=2),
                b.slim.unit_norm(images(b), 2),
                b.slim.maxout(images(b), 2),
                b.slim.one_hot_encoding(b.fed([1, 0]), 3),
                b.slim.scale_gradient(b.x(2, 3), b.tf.constant(3.0)),
                b.slim.dropout(b.x(4, 5), 0.6, seed=2),
                b.contrib.layers.spatial_softmax(images(b)),
            ]
        ),
        "embeddings": lambda b: b.renamed(
            [
                *(b.slim.embed_sequence(b.fed([[1, 1, 0], [3, 2, 1]]), 4, 2, unique) for unique in (False, True)),
                *(b.slim.bow_encoder(b.fed([[1, 1, 0], [3, 2, 1]]), 4, 2, sparse) for sparse in (False, True)),
            ]
        ),
        "layer norm": lambda b: [
            b.slim.layer_norm(images(b)),
            b.slim.layer_norm(images(b), False, begin_norm_axis=-1, begin_params_axis=2),
        ],
        "instance norm": lambda b: b.renamed(
            [b.contrib.layers.instance_norm(images(b), data_format=x) for x in ("NHWC", "NCHW")]
        ),
        "group norm": lambda b: b.renamed(
            [b.contrib.layers.group_norm(images(b), 2), b.contrib.layers.group_norm(images(b), 2, 1, (2, 3))]
        ),
        "batch norm matrix": lambda b: norm(b, 4, 3, scale=True, param_regularizers={"gamma": b.nn.l2_loss}),
        "batch norm matrix unfused": lambda b: norm(b, 4, 3, scale=True, fused=False),
        "batch norm images": lambda b: norm(b, 2, 2, 2, 3, is_training=b.flag(True)),
        "batch norm inference": lambda b: norm(b, 4, 3, is_training=False, center=False),
        "batch norm fed off": lambda b: norm(b, 4, 3, is_training=b.flag(False)),
        "batch norm in place": lambda b: norm(
            b, 2, 2, 2, 3, scale=True, updates_collections=None, is_training=b.flag(True)
        ),
        "batch norm in place unfused": lambda b: norm(b, 4, 3, 2, updates_collections=None, data_format="NCHW"),
        "batch norm frozen in place": lambda b: norm(b, 4, 3, updates_collections=None, trainable=False),
        "batch norm debiased": lambda b: norm(b, 4, 3, zero_debias_moving_mean=True),
        "batch norm weighted": lambda b: norm(b, 3, 2, 2, batch_weights=b.tf.constant([1.0, 0.5, 2.0])),
        "batch norm renorm": lambda b: norm(b, 4, 3, renorm=True, renorm_decay=0.5),
        "bad undecorated": lambda b: b.slim.arg_scope([len], x=1).__enter__(),
        "bad scope list": lambda b: b.slim.arg_scope(b.slim.conv2d, x=1).__enter__(),
        "bad scale": lambda b: b.slim.l2_regularizer(1),
        "bad mode": lambda b: b.slim.variance_scaling_initializer(mode="fan_in"),
        "bad outputs": lambda b: b.slim.fully_connected(b.x(2, 3), 2.0),
        "bad rank": lambda b: b.slim.conv2d(b.x(2, 3, 4), 2, 1),
        "bad format": lambda b: b.slim.conv2d(images(b), 2, 1, data_format="channels_last"),
        "bad groups": lambda b: b.contrib.layers.group_norm(images(b), 3),
        "bad shape": lambda b: b.contrib.framework.with_shape([3, 3], b.x(2, 3)),
        "bad optimizer": lambda b: b.slim.optimize_loss(b.x(), None, 0.1, "Nothing"),
        "bad shallow": lambda b: b.contrib.framework.nest.flatten_up_to([0, [0]], [1, 2]),
    }
)
