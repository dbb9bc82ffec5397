"""Conditionals, loops, tensor arrays and ways to take gradients."""

# ruff: noqa: E501


def doubled_slope(b):
    return b.tf.custom_gradient(lambda x: (b.tf.sin(x), lambda grad: 2 * grad * x))


def with_resources(b):
    def call(make):
        with b.tf.variable_scope("s", use_resource=True):
            return make()

    return call


def taped(b):
    def derivative(method, function, x):
        with b.tf.GradientTape() as tape:
            tape.watch(x)
            y = function(x)
        return getattr(tape, method)(y, x)

    return derivative


def weighted(b):
    def derivative(differentiate):
        w, x = b.tf.Variable([1.0, -2.0], use_resource=True), b.x(2)
        return differentiate(lambda: b.tf.reduce_sum(b.tf.sin(w * x)))()

    return derivative


NAMES = {
    "weighted": weighted,
    "known": lambda b: lambda *shape: b.x(*shape, unknown=0),
    "on": lambda b: lambda function, *shapes: function(*(b.x(*shape) for shape in shapes)),
    "flag": lambda b: b.flag,
    "array": lambda b: lambda size, **options: b.tf.TensorArray(b.tf.float32, size, **options),
    "doubled_slope": doubled_slope,
    "taped": taped,
    "with_resources": with_resources,
}

EXPRESSIONS = """
    on(lambda a, b: [tf.cond(flag(v), lambda: (a * b, a), lambda: (tf.exp(b), b[:1])) for v in (0, 1)], [3], [3])
    on(lambda a: tf.cond(flag(1), lambda: tf.cond(a[0] > 9, lambda: tf.log(-a * a), lambda: a * a), lambda: a), [2])
    on(lambda a: [tf.case([(flag(u), lambda: a * 2), (flag(v), lambda: a * a)], lambda: -a) for u, v in ((1, 1), (0, 1), (0, 0))], [2])
    bad tf.case([(flag(1), lambda: tf.ones(1)), (flag(1), lambda: tf.zeros(1))], lambda: tf.ones(1), exclusive=True)
    on(lambda a: [tf.switch_case(fed(i), [lambda: a * 2, lambda: a * a], lambda: -a) for i in (-1, 1, 2)], [2])
    on(lambda a: [tf.switch_case(fed(i), {1: lambda: a * a, 0: lambda: -a}) for i in (0, 7)], [2])
    on(lambda a, w: [tf.while_loop(lambda i, y: i < n, lambda i, y: (i + 1, tf.tanh(y * w)), (0, a)) for n in (fed(0), fed(3))], [2], [2])
    on(lambda a: tf.while_loop(lambda y: True, lambda y: tf.concat([y, y * y], 0), [a], maximum_iterations=2), [2])
    on(lambda a: a * tf.while_loop(lambda y: y < 9, lambda y: y * 2, [a * a + 1], back_prop=False), [])
    bad tf.while_loop(lambda y: True, lambda y: tf.concat([y, y], 0), [known(2)], maximum_iterations=1)
    tf.map_fn(tf.sin, x(3, 2)), tf.map_fn(lambda row: (row[0] * row[1], tf.size(row[0])), (x(3, 2), x(3)), (tf.float32, tf.int32))
    tf.scan(lambda a, b: a * b + 1, x(4, 2)), tf.scan(lambda a, b: (a[1], a[0] - b), x(3), (x(), x()), reverse=True)
    [f(lambda a, b: a * a - b, x(3, 2), *start) for f in (tf.foldl, tf.foldr) for start in ([], [x(2)])]
    array(2).write(1, x(3)).write(0, x(3)).stack(), array(3).unstack(x(3, 2)).gather([2, 0]), array(2).scatter([1, 0], x(2, 2)).read(1)
    array(2, infer_shape=False).split(x(5, 2), [2, 3]).concat(), array(0, dynamic_size=True).write(2, x(2)).size()
    bad array(1).write(fed(1), x(2)).stack()
    on(lambda a, b: tf.gradients([a * b, tf.sin(a)], [a, b], [x(3), None]), [3], [3])
    on(lambda a: (lambda b: tf.gradients(a * b, [a, b], stop_gradients=[b]))(a * a), [3])
    on(lambda a: [tf.gradients(f(a), a) for f in (tf.tanh, tf.sigmoid, tf.nn.softplus, tf.nn.elu, tf.erf, tf.reduce_prod, tf.norm)], [3])
    on(lambda a: [tf.gradients(f(a * a + 1), a) for f in (tf.sqrt, tf.rsqrt, tf.reciprocal, tf.log, tf.reduce_logsumexp, tf.lgamma)], [3])
    no gradient on(lambda a: tf.hessians(tf.reduce_sum(tf.sin(a @ a)), a), [2, 2])
    doubled_slope(x(3)), with_resources(lambda: [tf.grad_pass_through(tf.round)(x(3) * 3), tf.recompute_grad(tf.sin)(x(3))])
    taped("gradient", tf.sin, x(3)), taped("jacobian", lambda a: a * a[0], known(3)), taped("batch_jacobian", tf.nn.softmax, known(2, 3))
    tf.contrib.eager.gradients_function(lambda a, b: a * tf.sin(b))(x(3), x(3)), tf.contrib.eager.value_and_gradients_function(lambda a: a * a)(x(2))
    [g for g, _ in weighted(tf.contrib.eager.implicit_gradients)], weighted(tf.contrib.eager.implicit_value_and_gradients)[0]
    no gradient tf.py_func(np.cumsum, [x(3)], tf.float32), tf.numpy_function(lambda a: np.modf(a), [x(3) * 3], [tf.float32] * 2)
    tf.py_function(lambda a: a * tf.sin(a), [x(3)], tf.float32)
"""
