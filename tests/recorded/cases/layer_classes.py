"""Uses of `Layer` and its subclasses, which run on minigraph and on TensorFlow alike."""

import copy

CASES = {}


def case(function):
    CASES[function.__name__.replace("_", " ")] = function
    return function


def names(items):
    return [item.name for item in items]


def scale_class(b, **weight_options):
    class MyScale2D(b.layers.Layer):
        def build(self, input_shape):
            self.w = self.add_weight("w", [input_shape[-1].value], **weight_options)

        def call(self, inputs):
            return inputs * self.w

    return MyScale2D


@case
def default_names(b):
    kind, x = scale_class(b), b.x(2, 3)
    first, second, named = kind(), kind(), kind(name="own")
    outputs = [second(x), first(x), first(x), named(x), named(x), b.layers.dense(x, 1), b.layers.dense(x, 1)]
    hidden = type("_Hidden", (b.layers.Layer,), {})()
    return {
        **b.graph_facts(outputs),
        "names": [[n.name, n.scope_name] for n in (first, second, named)],
        "h": hidden.name,
    }


@case
def scopes(b):
    tf, x, outputs = b.tf, b.x(2, 3), []
    for reuse in (None, True):
        with tf.variable_scope("a", reuse=reuse):
            outputs += [b.layers.dense(x, 1), b.layers.dense(x, 1), b.layers.dense(x, 1, name="d")]
            outputs += [b.layers.conv1d(x[:, None], 1, 1), b.layers.batch_normalization(x), b.layers.flatten(x)]
    with tf.name_scope("n"):
        layer = b.layers.Dense(1)
        outputs += [layer(x), b.layers.dense(x, 1, name="a/d", reuse=True)]
    with tf.variable_scope("other") as other:
        outputs += [layer(x), b.layers.dense(x, 1, name="e", reuse=tf.AUTO_REUSE)]
    outputs += [b.layers.dense(x, 1, name=other), b.layers.Dense(1)(x, scope="given")]
    outputs += [b.layers.Dense(1, _scope="early")(x), b.layers.Dense(1, _scope=other, _reuse=True).apply(x)]
    outputs += [b.layers.dense(x, 1, reuse=True), b.layers.dropout(x, name="p"), b.layers.dropout(x, name="p")]
    outputs += [b.layers.Dense(1, name="q")(x), b.layers.Dense(1, name="q")(x)]
    return b.graph_facts(outputs)


@case
def a_scope_that_turns_to_reuse(b):
    with b.tf.variable_scope("a") as scope:
        first = b.layers.dense(b.x(2, 3), 1, name="d")
        scope.reuse_variables()
        return b.graph_facts([first, b.layers.dense(b.x(2, 3), 1, name="d")])


@case
def variables_made_in_call(b):
    class Lazy(b.layers.Layer):
        def call(self, inputs, scope=None):
            self.seen = scope.name
            return inputs * b.tf.get_variable("v", []) + b.layers.dense(inputs, 3)

    layer, x = Lazy(), b.x(2, 3)
    return {**b.graph_facts([layer(x), layer(x)]), "weights": names(layer.weights), "seen": layer.seen}


@case
def weights_added_outside_a_call(b):
    layer = b.layers.Layer(name="mine", dtype=b.tf.float64)
    layer.add_variable("a", [2], initializer=b.tf.zeros_initializer(), regularizer=b.tf.reduce_sum)
    layer.add_variable("b", [], dtype="int32", trainable=False, initializer=b.tf.zeros_initializer())
    layer.add_weight("c", [], synchronization=b.tf.VariableSynchronization.ON_READ)
    lists = [layer.weights, layer.variables, layer.trainable_weights, layer.non_trainable_variables]
    facts = {**b.graph_facts(), "lists": [*map(names, lists)], "dtype": layer.dtype, "built": layer.built}
    layer.trainable = False
    return {**facts, "later": [names(layer.trainable_variables), names(layer.non_trainable_weights)]}


@case
def built_by_hand(b):
    layer = b.layers.Dense(2)
    layer.build(b.tf.TensorShape([None, 3]))
    return {**b.graph_facts(layer(b.x(2, 3))), "count": layer.count_params(), "dtype": layer.dtype}


@case
def nested(b):
    class Block(b.layers.Layer):
        def __init__(self):
            super().__init__()
            self.norm = b.layers.BatchNormalization()
            self.stack = [b.layers.Dense(2, kernel_regularizer=b.nn.l2_loss)]
            self.stack.append({"last": b.layers.Dense(1, trainable=False)})
            self.own = b.tf.Variable(1.0, name="own")

        def build(self, _):
            self.w = self.add_weight("w", [])

        def call(self, inputs, training=False):
            return self.stack[1]["last"](self.stack[0](self.norm(inputs, training=training))) * self.w

    layer = Block()
    facts = b.graph_facts(layer(b.x(2, 3), training=True))
    lists = [layer.trainable_weights, layer.non_trainable_weights, layer.weights, layer.updates, layer.losses]
    facts["lists"] = [*map(names, lists)]
    layer.trainable = False
    return {**facts, "later": [layer.norm.trainable, names(layer.weights), names(layer.updates)]}


@case
def losses_and_updates(b):
    tf = b.tf

    class Counting(b.layers.Layer):
        def build(self, _):
            self.count = self.add_weight("count", [], trainable=False)
            self.add_loss(tf.identity(self.count, "fixed"))
            self.add_update(tf.assign_add(self.count, 1.0, name="tick"))

        def call(self, inputs):
            self.add_loss([tf.reduce_sum(inputs)], inputs=True)
            self.add_update(tf.assign_add(self.count, tf.reduce_max(inputs)), inputs=inputs)
            return inputs + 1

    layer, x, y = Counting(), b.x(2), b.x(2)
    facts = b.graph_facts([layer(x), layer(y)])
    lists = [layer.losses, layer.updates, layer.get_losses_for(None), layer.get_losses_for([x])]
    return {**facts, "lists": [*map(names, [*lists, layer.get_updates_for(None), layer.get_updates_for(y)])]}


@case
def a_reused_weight_is_regularized_once(b):
    made = [b.layers.Dense(1, kernel_regularizer=b.nn.l2_loss, _scope="d", _reuse=each) for each in (None, True)]
    return {**b.graph_facts([layer(b.x(2, 3)) for layer in made]), "own": [len(layer.losses) for layer in made]}


@case
def defaults_of_the_scope(b):
    asked = []

    def doubling(getter, name, **options):
        asked.append([name, options["trainable"]])
        return getter(name, **options) * 2

    with b.tf.variable_scope("s", regularizer=b.nn.l2_loss, custom_getter=doubling, use_resource=True):
        layer = b.layers.Dense(2)
        return {**b.observe(layer(b.x(2, 3))), "asked": asked, "own": [len(layer.losses), len(layer.weights)]}


@case
def partitioned(b):
    with b.tf.variable_scope("s", partitioner=b.tf.fixed_size_partitioner(2)):
        layer = b.layers.Dense(2, kernel_regularizer=b.nn.l2_loss)
        return {**b.observe(layer(b.x(2, 3))), "weights": names(layer.weights)}


@case
def constrained(b):
    y = b.layers.dense(b.x(2, 3), 2, kernel_constraint=lambda w: w * 0 + 1, bias_constraint=b.tf.abs)
    with b.tf.control_dependencies([b.tf.train.GradientDescentOptimizer(1.0).minimize(y)]):
        reads = [v.read_value() for v in b.tf.global_variables()]
    return {"values": b.value(reads)}


@case
def templated(b):
    template = b.tf.make_template("t", lambda x: b.layers.dense(b.layers.dense(x, 2), 1))
    return b.graph_facts([template(b.x(2, 3)), template(b.x(2, 3))])


@case
def nested_inputs(b):
    class Pair(b.layers.Layer):
        def build(self, shapes):
            self.shapes = [shape.as_list() for shape in shapes]

        def call(self, inputs, factor):
            return inputs[0] * factor, inputs[1] + 1

    layer = Pair(activity_regularizer=b.tf.reduce_sum)
    facts = b.observe(layer([b.x(2, 3, dtype="float64"), b.x(4)], 2))
    return {**facts, "shapes": layer.shapes, "dtype": layer.dtype}


@case
def an_array_as_input(b):
    return b.layers.dense(b.feeds[b.x(2, 3)], 2)


@case
def weights_as_arrays(b):
    layer = b.layers.Dense(1)
    y = layer(b.x(2, 2))
    with b.session() as session, session.as_default():
        layer.set_weights([each * 0 + 2 for each in layer.get_weights()])
        return {"weights": [each.tolist() for each in layer.get_weights()], "y": y.eval(b.feeds).tolist()}


@case
def copied(b):
    layer = b.layers.Dense(1)
    twin = copy.deepcopy(layer)
    outputs = [layer(b.x(2, 2)), twin(b.x(2, 2))]
    return {**b.graph_facts(outputs), "spec": repr(layer.input_spec)}


def checked(b, x, **spec):
    layer = b.layers.Layer()
    layer.input_spec = b.layers.InputSpec(**spec)
    return b.graph_facts(layer(x))


def twice(layer, *inputs):
    return [layer(x) for x in inputs]


CASES.update(
    {
        "specs": lambda b: checked(b, b.x(2, 3), dtype="float32", shape=(5, None), max_ndim=2, axes={-1: 3, 0: 7}),
        "bad ndim": lambda b: checked(b, b.x(2, 3), ndim=3),
        "bad min_ndim": lambda b: checked(b, b.x(2, 3), min_ndim=3),
        "bad max_ndim": lambda b: checked(b, b.x(2, 3), max_ndim=1),
        "bad dtype": lambda b: checked(b, b.x(2, 3), dtype="int32"),
        "bad axes": lambda b: checked(b, b.x(2, 3), axes={1: 4}),
        "bad shape": lambda b: checked(b, b.x(2, 3), shape=(None, 4)),
        "bad count": lambda b: checked(b, [b.x(2), b.x(2)], ndim=1),
        "bad width": lambda b: twice(b.layers.Dense(1), b.x(2, 3), b.x(2, 4)),
        "bad keyword": lambda b: b.layers.Layer(colour=1),
        "bad duplicate": lambda b: [b.layers.dense(b.x(2, 3), 1, name="d") for _ in range(2)],
        "bad reuse": lambda b: b.layers.dense(b.x(2, 3), 1, reuse=True),
        "bad scope_name": lambda b: b.layers.Dense(1).scope_name,
        "bad count_params": lambda b: b.layers.Dense(1).count_params(),
        "bad output shape": lambda b: b.layers.Layer().compute_output_shape([1]),
        "bad result": lambda b: type("Empty", (b.layers.Layer,), {"call": lambda self, x: None})()(b.x(2)),
        "bad synchronization": lambda b: scale_class(
            b, trainable=True, synchronization=b.tf.VariableSynchronization.ON_READ
        )()(b.x(2, 3)),
    }
)
