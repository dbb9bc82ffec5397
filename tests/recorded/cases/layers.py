"""Uses of the built-in layers, which run on minigraph and on TensorFlow alike."""

FIRST = {"data_format": "channels_first"}
ACTIVATIONS = [
    "elu",
    "exponential",
    "hard_sigmoid",
    "linear",
    "relu",
    "selu",
    "sigmoid",
    "softplus",
    "softsign",
    "tanh",
]
CLIPPING = {"rmin": 0.8, "rmax": 1.1, "dmax": 0.1}


def norm(b, *shape, dtype="float32", **options):
    return b.layers.batch_normalization(b.x(*shape, dtype=dtype), **{"momentum": 0.7, **options})


def adjustment(b):
    return lambda shape: (b.tf.cast(b.tf.range(shape[-1]), "float32") + 1, b.tf.ones(shape[-1:]))


def first_values(b):
    with b.tf.variable_scope("s", initializer=b.tf.constant_initializer(3)):
        b.layers.dense(b.x(2, 3), 2)
        b.layers.dense(b.x(2, 3), 2, kernel_initializer="ones", bias_initializer=None)
        b.layers.separable_conv1d(b.x(2, 3, 2), 2, 2)
        b.layers.conv2d_transpose(b.x(2, 3, 3, 2), 2, 2, bias_initializer="Ones")
        b.layers.dense(b.x(2, 3), 3, kernel_initializer="identity", bias_initializer=b.tf.ones_initializer)
        norm(b, 2, 3)
        norm(
            b,
            2,
            3,
            renorm=True,
            moving_mean_initializer="ones",
            moving_variance_initializer=b.tf.initializers.constant(4),
        )
    return {"values": b.value(b.tf.global_variables())}


def output_shapes(b):
    layers = b.layers
    asked = [
        (layers.Dense(2), [None, 4, 3]),
        (layers.Conv1D(2, 3, 2, "causal"), [None, 9, 3]),
        (layers.Conv2D(2, 3, dilation_rate=2, **FIRST), [5, 3, None, 9]),
        (layers.Conv3DTranspose(2, 3, 2), [None, 4, 5, 6, 3]),
        (layers.Conv2DTranspose(2, 3, 2, "same", **FIRST), [None, 3, 4, None]),
        (layers.SeparableConv2D(2, 3, 2, "same"), [1, 7, 8, 3]),
        (layers.MaxPooling2D(3, 2), [1, None, 8, 3]),
        (layers.AveragePooling1D(3, 2, "same", **FIRST), [1, 3, 7]),
        (layers.Flatten(), [None, 3, 7]),
        (layers.Flatten(), [2, None, 7]),
        (layers.Dropout(), [2, None]),
        (layers.BatchNormalization(), [2, None, 3]),
    ]
    return {"shapes": [layer.compute_output_shape(b.tf.TensorShape(shape)).as_list() for layer, shape in asked]}


def norm_attributes(b):
    made = [b.layers.BatchNormalization(**each) for each in ({}, {"axis": 2}, {"axis": 1}, {"scale": False})]
    for layer in made:
        layer(b.x(2, 3, 4, 5), training=True)
    return {"facts": [[list(n.axis), n.fused, n.gamma is None, len(n.updates), len(n.trainable_weights)] for n in made]}


def norm_twice(b):
    layer = b.layers.BatchNormalization(momentum=0.5)
    return [layer(b.x(4, 3), training=True), layer.apply(b.x(4, 3), training=False)]


def resource_norm(b, *shape, **options):
    with b.tf.variable_scope("s", use_resource=True):
        return norm(b, *shape, **options)


def partitioned_norm(b):
    with b.tf.variable_scope("s", partitioner=b.tf.fixed_size_partitioner(2)):
        return norm(b, 4, 4, training=True)


CASES = {
    "dense": lambda b: b.layers.dense(b.x(2, 3), 4, b.nn.relu),
    "dense rank 3": lambda b: b.layers.dense(b.x(2, 4, 3, unknown=2), 2, "softmax"),
    "dense double": lambda b: b.layers.dense(b.x(2, 3, dtype="float64"), 2.0, "softmax", False),
    "dense activations": lambda b: [b.layers.dense(b.x(2, 3), 2, name) for name in ACTIVATIONS],
    "dense regularized": lambda b: b.layers.dense(
        b.x(2, 3), 2, kernel_regularizer="l2", bias_regularizer="l1_l2", activity_regularizer=b.nn.l2_loss
    ),
    "dense frozen": lambda b: b.layers.dense(b.x(2, 3), 2, trainable=False, kernel_regularizer="l1"),
    "conv1d": lambda b: b.layers.conv1d(b.x(2, 7, 3, unknown=2), 2, 3, 2, "SAME", activation="tanh"),
    "conv1d causal": lambda b: b.layers.conv1d(b.x(2, 7, 3), 2, 3, padding="causal", dilation_rate=2),
    "conv2d": lambda b: b.layers.conv2d(b.x(2, 6, 7, 3), 2, [3, 2], (1, 2), use_bias=False),
    "conv2d dilated": lambda b: b.layers.conv2d(b.x(2, 6, 7, 3, unknown=3), 2, 2, padding="same", dilation_rate=2),
    "conv3d": lambda b: b.layers.conv3d(b.x(1, 4, 5, 4, 2), 2, 2, 2, "same"),
    "conv2d_transpose": lambda b: b.layers.conv2d_transpose(b.x(2, 3, 4, 3), 2, (3, 1), 2),
    "conv2d_transpose same": lambda b: b.layers.conv2d_transpose(b.x(2, 3, 4, 3, unknown=2), 2, 3, 2, "same"),
    "conv3d_transpose": lambda b: b.layers.conv3d_transpose(b.x(1, 2, 3, 2, 3), 2, 2, (1, 2, 2), use_bias=False),
    "separable_conv1d": lambda b: b.layers.separable_conv1d(b.x(2, 7, 3), 2, 3, 2, depth_multiplier=2),
    "separable_conv1d causal": lambda b: b.layers.separable_conv1d(b.x(2, 7, 3), 2, 3, 1, "causal", dilation_rate=2),
    "separable_conv2d": lambda b: b.layers.separable_conv2d(b.x(2, 5, 6, 3), 2, 3, padding="same", dilation_rate=2),
    "max_pooling": lambda b: [
        b.layers.max_pooling1d(b.x(2, 7, 3), 3, 2),
        b.layers.max_pooling2d(b.x(2, 5, 6, 3), [2, 3], 2, "same"),
        b.layers.max_pooling3d(b.x(1, 4, 5, 4, 2), 2, 2),
    ],
    "average_pooling": lambda b: [
        b.layers.average_pooling1d(b.x(2, 7, 3), 3, 2, "same"),
        b.layers.average_pooling2d(b.x(2, 5, 6, 3), 2, 1),
        b.layers.average_pooling3d(b.x(1, 4, 5, 4, 2), 2, 2, "same"),
    ],
    "classes": lambda b: [
        b.layers.AveragePooling2D(2, 2, "same")(b.x(2, 5, 4, 2)),
        b.layers.AveragePooling3D(2, 1)(b.x(1, 3, 3, 2, 2)),
        b.layers.MaxPooling1D(3, 2, "same")(b.x(2, 6, 2)),
        b.layers.MaxPooling3D(2, 1)(b.x(1, 3, 3, 2, 2)),
        b.layers.Conv3D(2, 2, activation="tanh")(b.x(1, 3, 3, 2, 2)),
        b.layers.SeparableConv1D(2, 3, 2, "same", depth_multiplier=2)(b.x(2, 6, 2)),
    ],
    "channels first": lambda b: b.graph_facts(
        [
            b.layers.conv1d(b.x(2, 3, 7), 2, 3, **FIRST),
            b.layers.conv2d(b.x(2, 3, 7, 6), 2, 3, **FIRST),
            b.layers.conv3d(b.x(2, 3, 7, 6, 5), 2, 3, **FIRST),
            b.layers.conv2d_transpose(b.x(2, 3, 7, 6), 2, 3, **FIRST),
            b.layers.separable_conv1d(b.x(2, 3, 7), 2, 3, **FIRST),
            b.layers.separable_conv2d(b.x(2, 3, 7, 6), 2, 3, **FIRST),
            b.layers.max_pooling1d(b.x(2, 3, 7), 2, 3, **FIRST),
            b.layers.max_pooling2d(b.x(2, 3, 7, 6), 2, 3, **FIRST),
            b.layers.average_pooling3d(b.x(2, 3, 7, 6, 5), 2, 3, **FIRST),
        ]
    ),
    "flatten": lambda b: [
        b.layers.flatten(b.x(2, 3, 4)),
        b.layers.flatten(b.x(2, 3, 4, unknown=0)),
        b.layers.flatten(b.x(2, 3, 4, unknown=2)),
        b.layers.flatten(b.x(2, 3, 4, 2), **FIRST),
        b.layers.flatten(b.x(2)),
    ],
    "dropout off": lambda b: [b.layers.dropout(b.x(2, 3)), b.layers.dropout(b.x(2, 3), training=b.flag(False))],
    "dropout on": lambda b: b.graph_facts(b.layers.dropout(b.x(2, 3), training=True)),
    "norm": lambda b: norm(b, 4, 3, training=True),
    "norm inference": lambda b: norm(b, 4, 3, epsilon=0.1),
    "norm fed on": lambda b: norm(b, 4, 3, training=b.flag(True)),
    "norm fed off": lambda b: norm(b, 4, 3, training=b.flag(False)),
    "norm constant flag": lambda b: [norm(b, 4, 3, training=b.tf.constant(True)), norm(b, 4, 3, training=1)],
    "norm frozen": lambda b: norm(b, 4, 3, training=True, trainable=False),
    "norm bare": lambda b: norm(b, 4, 3, 2, axis=1, center=False, scale=False, training=True),
    "norm axes": lambda b: norm(b, 4, 3, 2, 2, axis=[1, -1], training=b.flag(True)),
    "norm double": lambda b: norm(b, 4, 2, 2, 3, dtype="float64", fused=False, training=True),
    "norm half": lambda b: b.graph_facts([norm(b, *s, dtype="float16", training=True) for s in ([4, 3], [4, 2, 2, 3])]),
    "norm regularized": lambda b: norm(b, 4, 3, beta_regularizer=b.nn.l2_loss, gamma_regularizer="l1"),
    "norm rank 5": lambda b: norm(b, 2, 2, 3, 2, 3, training=True, fused=True),
    "norm fed momentum": lambda b: norm(b, 4, 3, training=True, momentum=b.fed(0.6, "float32")),
    "norm twice": norm_twice,
    "norm attributes": norm_attributes,
    "norm resource": lambda b: resource_norm(b, 4, 3, training=True),
    "norm resource fed": lambda b: resource_norm(b, 4, 3, training=b.flag(True)),
    "norm partitioned": partitioned_norm,
    "fused": lambda b: norm(b, 2, 2, 3, 3, training=True),
    "fused inference": lambda b: norm(b, 2, 2, 3, 3, scale=False),
    "fused fed on": lambda b: norm(b, 2, 2, 3, 3, center=False, training=b.flag(True)),
    "fused fed off": lambda b: norm(b, 2, 2, 3, 3, training=b.flag(False)),
    "fused frozen": lambda b: norm(b, 2, 2, 3, 3, training=b.flag(True), trainable=False),
    "fused resource": lambda b: resource_norm(b, 2, 2, 3, 3, training=b.flag(True)),
    "fused channels first": lambda b: b.graph_facts(norm(b, 2, 2, 3, 3, axis=1, training=True)),
    "renorm": lambda b: norm(b, 4, 3, training=True, renorm=True, renorm_momentum=0.6, epsilon=0.1),
    "renorm clipped": lambda b: norm(b, 4, 2, 2, 3, training=b.flag(True), renorm=True, renorm_clipping=CLIPPING),
    "renorm fed off": lambda b: norm(b, 4, 3, training=b.flag(False), renorm=True),
    "renorm inference": lambda b: norm(b, 4, 3, renorm=True),
    "renorm inner axis": lambda b: norm(b, 4, 3, 2, axis=1, training=True, renorm=True, scale=False),
    "virtual": lambda b: norm(b, 6, 3, training=True, virtual_batch_size=2),
    "virtual images": lambda b: norm(b, 6, 2, 2, 3, axis=1, training=b.flag(True), virtual_batch_size=3),
    "virtual inference": lambda b: norm(b, 6, 3, virtual_batch_size=2),
    "virtual renorm": lambda b: norm(b, 6, 3, training=True, virtual_batch_size=6, renorm=True),
    "adjusted": lambda b: norm(b, 4, 2, 2, 3, training=True, adjustment=adjustment(b), renorm=True),
    "adjusted fed off": lambda b: norm(b, 4, 3, training=b.flag(False), adjustment=adjustment(b)),
    "first values": first_values,
    "output shapes": output_shapes,
    "bad dense rank": lambda b: b.layers.dense(b.x(3), 2),
    "bad dense width": lambda b: b.layers.dense(b.x(2, 3, unknown=2), 2),
    "bad dense unknown rank": lambda b: b.layers.dense(b.tf.placeholder("float32"), 2),
    "bad dense dtype": lambda b: b.layers.dense(b.fed([[1]]), 2),
    "bad activation": lambda b: b.layers.Dense(2, "nothing"),
    "bad activation type": lambda b: b.layers.Dense(2, 3),
    "bad initializer": lambda b: b.layers.Dense(2, kernel_initializer="nothing"),
    "bad conv rank": lambda b: b.layers.conv2d(b.x(2, 3, 4), 2, 1),
    "bad conv channels": lambda b: b.layers.conv1d(b.x(2, 3, 4, unknown=3), 2, 1),
    "bad conv size": lambda b: b.layers.conv1d(b.x(2, 3, 4), 2, 5),
    "bad kernel_size": lambda b: b.layers.Conv2D(2, (1, 2, 3)),
    "bad strides": lambda b: b.layers.Conv2D(2, 1, None),
    "bad padding": lambda b: b.layers.Conv2D(2, 1, padding="causal"),
    "bad data_format": lambda b: b.layers.Conv2D(2, 1, data_format="NHWC"),
    "bad strided dilation": lambda b: b.layers.conv1d(b.x(2, 9, 4), 2, 2, 2, dilation_rate=2),
    "bad pool strides": lambda b: b.layers.MaxPooling2D(2, None),
    "bad pool rank": lambda b: b.layers.max_pooling1d(b.x(2, 3), 2, 1),
    "bad norm axis": lambda b: norm(b, 2, 3, axis=2),
    "bad norm axis twice": lambda b: norm(b, 2, 3, axis=[1, -1]),
    "bad norm axis type": lambda b: norm(b, 2, 3, axis="1"),
    "bad norm size": lambda b: norm(b, 2, 3, axis=0),
    "bad norm flag": lambda b: norm(b, 2, 3, training="yes"),
    "bad clipping": lambda b: norm(b, 2, 3, renorm=True, renorm_clipping={"max": 1}),
    "bad virtual size": lambda b: norm(b, 2, 3, virtual_batch_size=0),
    "bad virtual adjustment": lambda b: norm(b, 2, 3, virtual_batch_size=2, adjustment=adjustment(b)),
    "bad virtual batch": lambda b: norm(b, 3, 3, virtual_batch_size=2, training=True),
}
COMPILED = ("fused fed on", "renorm clipped")
