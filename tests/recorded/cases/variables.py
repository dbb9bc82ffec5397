"""Small programs about variables and their scopes. Each runs compiled, and must agree exactly."""

import functools
import operator

import numpy as np

CASES = {}
TOLERANCES = {"": 0}


def case(function, name=None):
    CASES[name or function.__name__] = lambda b: {"result": plain(function(b.tf))}


def for_both_kinds(function):
    for kind in ("ref", "resource"):
        case(functools.partial(in_kind, function, kind == "resource"), f"{function.__name__}[{kind}]")


def in_kind(function, use_resource, tf):
    tf.get_variable_scope().set_use_resource(use_resource)
    return function(tf)


def plain(value):
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    return value if value is None or type(value) in (bool, int, float, str) else repr(value)


def attempts(*functions):
    """What each function returns, or the class of its error."""
    results = []
    for function in functions:
        try:
            results.append(function())
        except Exception as error:
            results.append("TypeError" if isinstance(error, TypeError) else type(error).__name__)
    return results


def started(tf):
    session = tf.Session()
    session.run([v.initializer for v in tf.global_variables()])
    return session


def ops(tf):
    return [f"{op.name} {op.type}" for op in tf.get_default_graph().get_operations()]


def names(items):
    return [item.name for item in items]


def inside(context, function):
    with context as entered:
        return function(entered)


@for_both_kinds
def op_names(tf):
    v = tf.Variable([1.0, 2.0], name="v")
    tf.Variable(lambda: tf.constant(1), caching_device="/cpu:0")
    made = [v, v.op, v.initializer, v.initial_value, v.value(), v.read_value(), tf.identity(v), v.assign([1, 2])]
    made += [v.assign_add([1, 2], name="q"), v.assign_sub([1, 2], read_value=False), tf.assign(v, [1, 2]).op]
    made += [tf.is_variable_initialized(v), tf.Variable(1).count_up_to(3), tf.global_variables_initializer()]
    return made, ops(tf)


@for_both_kinds
def bad_arguments(tf):
    new, v = tf.Variable, tf.Variable([1.0, 2.0])
    return attempts(
        new,
        lambda: new(1, collections="a"),
        lambda: new(1, constraint=1),
        lambda: new(1, aggregation="x"),
        lambda: new(1, synchronization="x"),
        lambda: new(1.5, dtype=tf.int32),
        lambda: new(tf.constant(1), dtype=tf.float32),
        lambda: new(tf.placeholder(tf.float32, [None])).shape,
        lambda: new([1.0], validate_shape=False).shape,
        lambda: new([1.0], shape=[None]).shape,
        lambda: new([1.0], shape=tf.TensorShape(None)).shape,
        lambda: new([1.0], shape=[2]).shape,
        lambda: new(1, synchronization=tf.VariableSynchronization.ON_READ).trainable,
        lambda: new(1, trainable=True, synchronization=tf.VariableSynchronization.ON_READ).trainable,
        lambda: v.assign([1.0]),
        lambda: v.assign_add([1.0, 2.0, 3.0]),
        lambda: v.assign(tf.constant([1, 2])),
        lambda: v.scatter_add([1.0]),
        lambda: tf.assign(tf.constant(1), 2),
        lambda: tf.convert_to_tensor(v, tf.int32),
        lambda: list(v),
        lambda: bool(v),
        lambda: operator.iadd(v, 1.0).shape,
        lambda: v.eval(),
        lambda: v.experimental_ref() == v.experimental_ref() and v.experimental_ref().deref() is v,
    )


@for_both_kinds
def collections_and_placement(tf):
    with tf.control_dependencies([tf.no_op()]), tf.device("/job:ps"), tf.container("box"):
        v = tf.get_variable("v", [], initializer=lambda shape, dtype, partition_info: tf.constant(1.0))
    tf.Variable(1, False, ["local_variables"], name="local")
    tf.Variable(1, collections=["mine"], name="mine")
    listed = [tf.global_variables(), tf.trainable_variables(), tf.trainable_variables("m"), tf.local_variables()]
    placed = [v.device, v.initializer.device, v.value().device, v.initial_value.op.colocation_groups()]
    return [names(each) for each in listed], placed, v.initializer.control_inputs, v.op.get_attr("container")


@for_both_kinds
def assignments(tf):
    v, counter = tf.Variable([1.0, 2.0]), tf.Variable(0)
    text, fed = tf.Variable("a"), tf.placeholder(tf.float32)
    session = tf.Session()
    before = attempts(lambda: session.run(v), lambda: session.run(v + 1))
    before += [session.run(tf.is_variable_initialized(v)), session.run(v.assign([5, 6]))]
    before += [session.run(tf.report_uninitialized_variables())]
    before += attempts(lambda: session.run(tf.assert_variables_initialized()))
    session, count = started(tf), counter.count_up_to(2)
    steps = [v.assign_add([1, 1]), tf.assign_sub(v, [3, 1]), v.assign(v * 2), text.assign("b"), count, count, count]
    after = attempts(*[functools.partial(session.run, step) for step in [*steps, counter]])
    v.load([7, 8], session)
    return before, after, v.eval(session), attempts(lambda: session.run(v.assign_add(fed), {fed: [1.0]}))


@case
def assignments_that_change_the_shape(tf):
    v, fed = tf.Variable([1.0], validate_shape=False), tf.placeholder(tf.float32)
    free = tf.Variable([1.0], shape=tf.TensorShape(None), use_resource=True)
    session = started(tf)
    steps = [tf.assign(v, fed), tf.assign(v, fed, validate_shape=False), v, free.assign(fed), free]
    return attempts(*[functools.partial(session.run, step, {fed: [[1.0, 2.0]]}) for step in steps])


@for_both_kinds
def reads_around_a_write(tf):
    v = tf.Variable(0)
    before = tf.identity(v)
    with tf.control_dependencies([before]):
        write = v.assign_add(1)
    with tf.control_dependencies([write]):
        after = v.read_value()
    return started(tf).run([before, after])


@for_both_kinds
def scatters(tf):
    results = []
    for dtype in (np.float32, np.int32):
        start = np.array([[64, -32], [16, 8], [-7, 9]], dtype)
        variables = [tf.Variable(start) for _ in range(7)]
        for v, kind in zip(variables, ["update", "add", "sub", "mul", "div", "min", "max"]):
            results.append(getattr(tf, f"scatter_{kind}")(v, [[2, 0, 2]], [[[2, 4], [-8, 1], [2, 2]]]))
            results.append(getattr(tf.Variable(start), f"scatter_{kind}")(tf.IndexedSlices(2, [1, 1])))
        for function in (tf.scatter_nd_update, tf.scatter_nd_add, tf.scatter_nd_sub):
            results.append(function(tf.Variable(start), [[0, 1], [2, 0], [0, 1]], [1, 2, 3]))
            results.append(function(tf.Variable(start), [[1]], [[1, 2]]))
        results.append(tf.batch_scatter_update(tf.Variable(start), [[1], [0], [1]], [[1], [2], [3]]))
        results.append(tf.scatter_add(tf.Variable(start), np.zeros(0, np.int64), np.zeros((0, 2), dtype)))
    results.append(tf.scatter_update(tf.Variable([True, False]), 1, True))
    results.append(tf.scatter_update(tf.Variable(["a", "b"]), [0], ["c"]))
    return started(tf).run(results), names(results[:14])


@for_both_kinds
def bad_scatters(tf):
    v, at, new = tf.Variable([[1.0], [2.0]]), tf.placeholder(tf.int32), tf.placeholder(tf.float32)
    session, rows, points = started(tf), tf.scatter_add(v, at, new), tf.scatter_nd_add(v, at, new)
    feeds = [(rows, [2], [[1]]), (rows, [-1], [[1]]), (rows, [0, 1], [[1]]), (points, [[0, 1]], [1])]
    feeds += [(points, [[0, 0, 0]], [1]), (points, [[0]], [[1], [1]])]
    failures = attempts(*[functools.partial(session.run, step, {at: i, new: x}) for step, i, x in feeds])
    return failures, attempts(lambda: tf.scatter_nd_add(v, [[0]], [[1.0, 2.0]]), lambda: tf.scatter_add(v, [0.5], 1.0))


@for_both_kinds
def sliced_assignment(tf):
    def assigned(key, value):
        return tf.Variable(np.arange(12).reshape(3, 4))[key].assign(value)

    at, fed = tf.placeholder(tf.int32, []), tf.placeholder(tf.int64)
    results = [assigned(1, [0] * 4), assigned((..., -1), [7, 8, 9]), assigned((at, at), 50)]
    results += [assigned(np.s_[::-2, None, 1:3], [[[20, 21]], [[22, 23]]]), assigned(np.s_[2:1], np.zeros((0, 4), int))]
    results += [assigned(np.s_[at:, 0], fed)]
    session = started(tf)
    wrong = attempts(lambda: session.run(results[-1], {at: 0, fed: [1, 2]}))
    return session.run(results, {at: 1, fed: [30, 31]}), names(results), wrong


@case
def resource_gathers(tf):
    v = tf.Variable(np.arange(6.0).reshape(3, 2), use_resource=True)
    reads = [v.sparse_read([[2, 0, 2]]), v.gather_nd([[1, 1]]), v.gather_nd([[1]]), v * v]
    reads.append(tf.raw_ops.ResourceGather(resource=v.handle, indices=[[1], [0], [1]], dtype=v.dtype, batch_dims=1))
    gradients = [tf.gradients(read, v)[0] for read in reads[:4]]
    session = started(tf)
    values = session.run(reads + [tf.convert_to_tensor(gradient) for gradient in gradients])
    kinds = [type(gradient).__name__ for gradient in gradients]
    return values, kinds, [read.shape for read in reads], attempts(lambda: session.run(v.sparse_read([3])))


@for_both_kinds
def initialized_values(tf):
    w = tf.Variable(3.0)
    double = tf.Variable(w.initialized_value() * 2)
    session = tf.Session()
    session.run(double.initializer)
    first = session.run(double)
    session.run(w.assign(5.0))
    session.run(double.initializer)
    return first, session.run(double)


@case
def shared_names(tf):
    def make(container):
        return tf.raw_ops.VariableV2(shape=[], dtype=tf.float32, shared_name="s", container=container)

    first, second, other = make(""), make(""), make("c")
    session = tf.Session()
    session.run(tf.assign(first, 2.0))
    legacy = tf.raw_ops.Variable(shape=[], dtype=tf.float32)
    return attempts(lambda: session.run(second), lambda: session.run(other), lambda: tf.raw_ops.Identity(1)), legacy


@case
def creators(tf):
    log = []

    def creator(label, next_creator, **arguments):
        log.append([label, sorted(arguments), arguments["trainable"]])
        return next_creator(**{**arguments, "name": label})

    with tf.variable_creator_scope(functools.partial(creator, "outer")):
        with tf.variable_creator_scope(functools.partial(creator, "inner")):
            made = [tf.Variable(1), tf.get_variable("w", [])]
    tf.enable_resource_variables()
    try:
        made += [tf.Variable(1), tf.Variable(1, use_resource=False)]
    finally:
        tf.disable_resource_variables()
    return log, made, [isinstance(v, tf.Variable) for v in made]


def describe(tf, scope):
    return [scope.name, scope.original_name_scope, scope.reuse, tf.no_op("y").name]


@case
def scope_names(tf):
    log = []
    for _ in range(2):
        with tf.name_scope("n"), tf.variable_scope("a", reuse=tf.AUTO_REUSE) as a:
            log += [describe(tf, a), tf.get_variable("w", []).name, tf.Variable(1, name="z").name]
            for name in ("b", "b/", "", "c/d"):
                with tf.variable_scope(name) as inner:
                    log += [describe(tf, inner), tf.get_variable("w", []).name]
    root = tf.get_variable_scope()
    for auxiliary in (True, False):
        for target in (a, inner, root, "e", "", None):
            log.append(
                inside(tf.variable_scope(target, "d", auxiliary_name_scope=auxiliary), lambda s: describe(tf, s))
            )
            with tf.variable_scope("outer"), tf.variable_scope(target, "d", auxiliary_name_scope=auxiliary) as scope:
                log.append(describe(tf, scope))
    return log


@case
def default_names(tf):
    def layer():
        return inside(tf.variable_scope(None, "layer"), lambda scope: describe(tf, scope))

    log = [layer(), layer()]
    for _ in range(2):
        with tf.variable_scope("a") as a:
            log += [layer(), layer()]
    with tf.variable_scope("b") as b:
        log.append(layer())
        for target in (a, a, b, b):
            log += [inside(tf.variable_scope(target), lambda _: layer())]
        log += [layer(), inside(tf.variable_scope("layer_2"), lambda s: s.name), layer()]
    for target in (None, "kept", a):
        kept = tf.variable_scope(target, "kept_by_default")
        log += [inside(kept, lambda scope: [describe(tf, scope), layer()]) for _ in range(2)]
    return log, inside(tf.variable_op_scope([], None, "layer"), lambda scope: scope.name)


@case
def reuse_is_inherited(tf):
    log = []
    for outer in (None, False, True, tf.AUTO_REUSE):
        with tf.variable_scope("plain") as earlier:
            pass
        with tf.variable_scope("a", reuse=outer):
            for inner in (None, False, True, tf.AUTO_REUSE):
                log.append([inside(tf.variable_scope(to, reuse=inner), lambda s: s.reuse) for to in ("b", earlier)])
    with tf.variable_scope(earlier) as again:
        again.reuse_variables()
    return log, earlier.reuse, tf.get_variable_scope().reuse


@case
def scope_errors(tf):
    get, w = tf.get_variable, tf.get_variable("w", [2])
    get("i", [], tf.int32)
    root = tf.get_variable_scope()

    def reusing(*args, **kwargs):
        return inside(tf.variable_scope(root, reuse=True), lambda _: get(*args, **kwargs))

    def enter(*args, **kwargs):
        return inside(tf.variable_scope(*args, **kwargs), lambda scope: scope.name)

    return attempts(
        lambda: get("w", [2]),
        lambda: reusing("w") is w,
        lambda: reusing("w", [None]) is w,
        lambda: reusing("w", [3]),
        lambda: reusing("i"),
        lambda: reusing("missing", [1]),
        lambda: get("a"),
        lambda: get("b", [None]),
        lambda: get("c", [1], initializer=[1.0]),
        lambda: get("d", dtype=tf.float32, initializer=[1]),
        lambda: get("e", initializer=[1]),
        lambda: get("f", initializer=lambda: tf.constant(1)),
        lambda: get("g", 3),
        lambda: get("h", [], tf.string),
        lambda: get("j", [], tf.complex64),
        lambda: get("k", [], custom_getter=1),
        lambda: get("l", initializer=tf.zeros_initializer()),
        lambda: get("m", initializer=np.zeros(2)),
        lambda: get("n", [1], np.float64),
        lambda: get("o", initializer=w),
        lambda: get("p", initializer=tf.placeholder(tf.float32), validate_shape=False),
        lambda: get("q", initializer=lambda: tf.constant(1.0)),
        lambda: get("bad name", []),
        lambda: enter(None),
        lambda: enter(None, "d", reuse=True),
        lambda: enter(None, "d", reuse=tf.AUTO_REUSE),
        lambda: enter(3),
        lambda: enter("a", reuse="yes"),
        lambda: enter("a", auxiliary_name_scope=None),
        lambda: enter("a b"),
        lambda: tf.get_variable_scope().name,
    )


@for_both_kinds
def scope_defaults(tf):
    settings = {"initializer": tf.ones_initializer, "dtype": tf.float64, "caching_device": "/cpu:0"}
    with tf.variable_scope("a", regularizer=lambda v: tf.identity(v, "loss"), **settings) as a, tf.variable_scope("b"):
        made = [tf.get_variable("w", [1]), tf.get_variable("x", [], regularizer=tf.no_regularizer)]
        tf.get_local_variable("local", [], trainable=True)
    made += [tf.get_variable("ab", [2], tf.bool), tf.get_variable("i", [], tf.uint8)]
    listed = [
        a.global_variables(),
        a.trainable_variables(),
        a.local_variables(),
        a.get_collection("regularization_losses"),
    ]
    listed.append(tf.get_variable_scope().global_variables())
    return made, started(tf).run(made), [names(each) for each in listed], made[0].value().device


@case
def custom_getters(tf):
    log = []

    def getter_for(label):
        def custom(getter, name, *args, **kwargs):
            log.append([label, name, sorted(kwargs.items())])
            return getter(f"{name}_{label}", *args, **kwargs)

        return custom

    with tf.variable_scope("a", custom_getter=getter_for("outer")) as a:
        with tf.variable_scope("b", custom_getter=getter_for("inner")):
            made = [tf.get_variable("w", [1]), tf.get_variable("x", [], custom_getter=getter_for("own"))]
    with tf.variable_scope(a, custom_getter=getter_for("again")):
        made.append(tf.get_variable("w", []))
    made.append(tf.get_variable("z", custom_getter=lambda getter, name, **_: getter(name, [2], tf.int32)))
    return log, made


@for_both_kinds
def partitioned_variables(tf):
    seen = []

    def initializer(shape, dtype, partition_info):
        seen.append([shape, partition_info.full_shape, partition_info.var_offset, partition_info.single_offset(shape)])
        return tf.zeros(shape, dtype)

    with tf.variable_scope("s", partitioner=tf.fixed_size_partitioner(2)) as s:
        p = tf.get_variable("p", [5, 2], initializer=np.arange(10, dtype=np.float32).reshape(5, 2))
        q = tf.get_variable("q", [1, 4], initializer=initializer, partitioner=tf.fixed_size_partitioner(3, 1))
        made = [tf.get_variable("scalar", []), list(tf.get_variable("one", [1]))]
    with tf.name_scope("n"):
        made += tf.create_partitioned_variables([2, 2], [1, 2], tf.ones([2, 2]))

    def again(scope, reuse, *args, **kwargs):
        return inside(tf.variable_scope(scope, reuse=reuse), lambda _: tf.get_variable(*args, **kwargs).name)

    shared = attempts(
        lambda: again(s, True, "p"),
        lambda: again(s, True, "p", [5, 2]),
        lambda: again("s", True, "p"),
        lambda: again("s", tf.AUTO_REUSE, "p"),
        lambda: again("s", None, "p", [5, 2]),
        lambda: again(s, None, "p", [5, 2]),
        lambda: again(s, True, "p", [4, 2]),
        lambda: again(s, True, "q", [1, 4]),
        lambda: again(s, True, "scalar", [2]),
        lambda: again(s, None, "r", [2, 2], partitioner=lambda **_: [2, 2]),
        lambda: again(s, None, "t", [2, 2], partitioner=lambda **_: [2]),
        lambda: again(s, None, "u", [None]),
    )
    session, whole = started(tf), tf.convert_to_tensor(p)
    values = [session.run(whole), session.run(q.assign_add(np.ones((1, 4), np.float32))), session.run(q.as_tensor())]
    specs = [[part._save_slice_info.full_name, part._save_slice_info.spec] for part in p]
    return list(p), len(q), p.shape, p.dtype, whole, made, seen, shared, values, specs


@case
def partitioners(tf):
    made = [tf.fixed_size_partitioner(count, axis) for count in (1, 5, 50) for axis in (0, 1)]
    made += [tf.variable_axis_size_partitioner(size, 1, 8, most) for size in (1, 300, 10**6) for most in (None, 3)]
    made += [tf.min_max_variable_partitioner(most, 0, size) for size in (1, 300, 10**6) for most in (1, 4, 100)]
    return [[each(shape=tf.TensorShape([10, 30]), dtype=dtype) for dtype in (tf.float32, tf.string)] for each in made]


@case
def templates(tf):
    def body(size=1):
        tf.get_variable("frozen", [], trainable=False)
        return [tf.get_variable("w", [size]), tf.no_op("y").name]

    first, second = tf.make_template("t", body, size=2), tf.make_template("t", body)
    with tf.variable_scope("made"):
        now = tf.make_template("t", body, create_scope_now_=True)
    log = [first.variables, first.variable_scope_name, now.variable_scope_name]
    with tf.variable_scope("called"):
        log += [first(), second(), now()]
    log += [first(), now(), first.name, first.variable_scope_name, first.variable_scope.reuse]
    log += [names(each) for each in (first.variables, first.trainable_weights, first.non_trainable_variables)]
    unique = [tf.make_template("t", body, unique_name_="u") for _ in range(2)]
    careless = tf.make_template("c", lambda: tf.Variable(1.0).name)
    return log, attempts(*unique, careless, careless, lambda: tf.make_template(None, body))
