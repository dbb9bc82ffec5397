"""`while_loop`, and the loops over rows."""

from collections import namedtuple

import numpy as np
import pytest

import minigraph as tf
from minigraph.ir import Element, Type, primitives, sizes
from support import assert_close, run, run_fed

ANY_LENGTH = tf.TensorShape([None])
SCALAR = tf.TensorShape([])


def lowered(fetches, feeds):
    """The program for feeds of these shapes, before any optimization."""
    graph = tf.passes.StepGraph.of(tf.get_default_graph(), fetches, feeds)
    for each in tf.passes.reference_pipeline():
        if isinstance(each, tf.passes.GraphPass):
            graph = each(graph)
    types = {tf.passes.Output.of(x): Type(Element.of(x.dtype.numpy_dtype), shape) for x, shape in feeds.items()}
    stored = {
        v.op.name: Type(Element.of(v.dtype.base_dtype.numpy_dtype), tuple(v.shape.as_list()))
        for v in tf.global_variables()
    }
    return tf.passes.Lower()(graph, tf.passes.StepSignature(types, stored, hints={"n": 3, "t": 4}))


def loops_of(program):
    return [node for node in program.body.walk() if isinstance(node.primitive, primitives.While)]


@pytest.mark.parametrize(("count", "expected"), [(0, (0, 1)), (1, (1, 1)), (10, (55, 89))])
def test_structures(count, expected):
    Pair = namedtuple("Pair", "a b")

    def fibonacci(n):
        return tf.while_loop(lambda i, _: i < n, lambda i, p: (i + 1, Pair(p.b, p.a + p.b)), (0, Pair(0, 1)))[1]

    assert run_fed(fibonacci, np.int32(count)) == Pair(*expected)


def test_one_variable_and_maximum_iterations():
    limit = tf.placeholder(tf.int64, [])
    lone = tf.while_loop(lambda i: True, lambda i: i + 2, [0], maximum_iterations=limit)
    kept = tf.while_loop(lambda i: i < 3, lambda i: [i + 1], [0], return_same_structure=True)
    assert lone.name == "while/Exit_1:0"
    assert tf.get_default_graph().get_operation_by_name("while/add").inputs[0].dtype is tf.int32
    assert run([lone, kept], {limit: 4}) == [8, [3]]


def test_nested_loops_and_branches():
    def collatz_steps(n):
        def step(n, steps):
            return tf.cond(tf.equal(n % 2, 0), lambda: n // 2, lambda: 3 * n + 1), steps + 1

        return tf.while_loop(lambda n, _: n > 1, step, (n, 0))[1]

    assert run_fed(lambda x: tf.map_fn(collatz_steps, x), np.int32([1, 6, 7])).tolist() == [0, 8, 16]


def test_tensors_that_grow_at_different_rates():
    def grow(n):
        def body(i, a, b, c):
            return i + 1, tf.concat([a, [i]], 0), tf.concat([b, b], 0), tf.concat([c, [1]], 0) * tf.concat([a, [1]], 0)

        one, spec = tf.constant([1]), tf.TensorSpec([None], tf.int32)
        return tf.while_loop(lambda i, *_: i < n, body, (2, one, one, one), (SCALAR, ANY_LENGTH, ANY_LENGTH, spec))[1:]

    assert [x.tolist() for x in run_fed(grow, np.int32(5))] == [[1, 2, 3, 4], [1] * 8, [1, 4, 3, 1]]


def test_sizes_that_change_together_share_a_symbol():
    def body(i, a, b, c):
        return i + 1, tf.concat([a, [i]], 0), tf.concat([b, [-i]], 0), tf.concat([c, [i, i]], 0)

    empty = tf.zeros([0], tf.int32)
    results = tf.while_loop(lambda i, *_: i < 5, body, (0, empty, empty, empty), (SCALAR, *[ANY_LENGTH] * 3))
    (loop,) = loops_of(lowered(results, {}))
    _, a, b, c = (result.shape for result in loop.results)
    assert a == b != c


@pytest.mark.parametrize("use_resource", [False, True])
def test_assignments_happen_once_per_execution(use_resource):
    in_body, in_condition, outside, dangling = variables = [tf.Variable(0, use_resource=use_resource) for _ in range(4)]
    once = outside.assign_add(1)

    def condition(i, _):
        with tf.control_dependencies([in_condition.assign_add(1)]):
            return i < 3

    def body(i, total):
        dangling.assign_add(1)
        with tf.control_dependencies([in_body.assign_add(once)]):
            return i + 1, total + in_body

    _, total = tf.while_loop(condition, body, (0, 0))
    with tf.control_dependencies([total]):
        assert run([total, [v.read_value() + 0 for v in variables]]) == [6, [3, 4, 1, 0]]


def test_unneeded_variables_are_dropped_but_not_outer_control_dependencies():
    v, w = tf.Variable(0), tf.Variable(0)
    start = tf.constant(0)
    with tf.control_dependencies([w.assign_add(1)]):
        i, _ = tf.while_loop(lambda i, _: i < 3, lambda i, x: (i + 1, x + v.assign_add(1)), (start, 0))
    assert run([i, v, w]) == [3, 0, 1]


def test_each_iteration_draws_anew():
    outside = tf.random_uniform([], seed=1)
    inner, outer = run(tf.map_fn(lambda _: (tf.random_uniform([], seed=2), outside), tf.range(5), (tf.float32,) * 2))
    assert (len(set(inner)), len(set(outer))) == (5, 1)


def test_a_certain_fault_fails_only_a_loop_that_runs():
    count, unset = tf.placeholder(tf.int32, []), tf.Variable(1, collections=[])
    result = tf.while_loop(lambda i: i < count, lambda i: i + unset, [0])
    assert run(result, {count: 0}) == 0
    with pytest.raises(tf.errors.FailedPreconditionError, match="uninitialized"):
        run(result, {count: 1})


def test_a_loop_may_initialize_a_variable():
    v = tf.Variable(1, collections=[])
    assert run([tf.while_loop(lambda i: i < 3, lambda i: v.assign(i + 1), [0]), v]) == [3, 3]


def test_first_iterations_may_change_a_rank():
    count, any_shape = tf.placeholder(tf.int32, []), (SCALAR, tf.TensorShape(None))
    _, total = tf.while_loop(lambda i, _: i < count, lambda i, x: (i + 1, tf.add(x, [1, 2])), (0, 0), any_shape)
    _, deeper = tf.while_loop(lambda i, _: i < count, lambda i, x: (i + 1, x[None]), (0, 0), any_shape)
    with tf.Session() as session:
        assert [session.run(total, {count: n}).tolist() for n in (30, 0, 1)] == [[30, 60], 0, [1, 2]]
        with pytest.raises(tf.errors.UnimplementedError, match="keep changing the rank"):
            session.run(deeper, {count: 30})


@pytest.mark.parametrize(
    ("error", "body", "options"),
    [
        (ValueError, lambda x: tf.concat([x, x], 0), {}),
        (ValueError, lambda x: tf.placeholder(tf.float32, [None]), {}),
        (ValueError, lambda x: x, {"shape_invariants": [tf.TensorShape([3])]}),
        (ValueError, lambda x: (x, x), {}),
        (TypeError, lambda x: tf.cast(x, tf.int32), {}),
        (TypeError, lambda x: x, {"parallel_iterations": 0}),
        (ValueError, lambda x: x, {"maximum_iterations": [1]}),
    ],
)
def test_bad_arguments(error, body, options):
    with pytest.raises(error):
        tf.while_loop(lambda x: False, body, [tf.ones([1])], **options)


@pytest.mark.parametrize("static", [True, False])
def test_loops_over_rows(static):
    def build(x):
        return [
            tf.map_fn(lambda pair: {"sum": pair[0] + pair[1]}, (x, 10 * x), {"sum": tf.int32})["sum"],
            tf.scan(lambda a, row: 2 * a + row, x),
            tf.scan(lambda a, row: (a[0] + row, a[0]), x, (10, 0), reverse=True)[1],
            tf.foldl(lambda a, row: 2 * a + row, x),
            tf.foldr(lambda a, row: 2 * a + row, x, 1),
        ]

    found = run_fed(build, np.int32([1, 2, 3]), static=static)
    assert [each.tolist() for each in found] == [[11, 22, 33], [1, 4, 11], [15, 13, 10], 11, 25]


def test_no_rows():
    x = tf.placeholder(tf.float32, [None, 2])
    mapped, folded = tf.map_fn(tf.square, x), tf.foldl(tf.add, x, tf.ones(2))
    assert mapped.shape.as_list() == [None, 2]
    found = run([mapped, folded, tf.gradients([mapped, folded], x)[0]], {x: np.zeros((0, 2))})
    assert [each.shape for each in found] == [(0, 2), (2,), (0, 2)]


def recurrent_model():
    x, w = tf.placeholder(tf.float32, [None, None, 2]), tf.placeholder(tf.float32, [2, 2])

    def body(t, h):
        return t + 1, tf.tanh(tf.matmul(h, tf.transpose(w) * 2) + tf.gather(x, t))

    _, h = tf.while_loop(lambda t, _: t < tf.shape(x)[0], body, (0, tf.zeros_like(x[0])))
    return h, tf.gradients(h, w)[0], {x: (sizes.symbol("t"), sizes.symbol("n"), 2), w: (2, 2)}


def test_inference_pays_nothing_for_a_gradient():
    h, _, feeds = recurrent_model()
    (loop,) = loops_of(lowered([h], feeds))
    assert [result.rank for result in loop.results] == [0, 2]


def test_a_gradient_extends_its_loop_with_presized_stacks_of_what_changes():
    h, gradient, feeds = recurrent_model()
    program = lowered([h, gradient], feeds)
    forward, backward = loops_of(program)
    stacks = [result for result in forward.results if result.rank > 2]
    assert {stack.shape for stack in stacks} == {(sizes.symbol("t"), sizes.symbol("n"), 2)}
    assert not forward.primitive.symbols
    assert not backward.primitive.symbols
    assert all(not guard.is_zero for guard in program.guards)


def test_arrays_and_their_gradients_are_buffers_of_a_fixed_size():
    x = tf.placeholder(tf.float32, [None, None])
    y = tf.scan(lambda a, row: tf.tanh(a * row), x, tf.ones_like(x[0]))
    loops = loops_of(lowered([y, *tf.gradients(y, x)], {x: (sizes.symbol("t"), sizes.symbol("n"))}))
    assert [loop.primitive.symbols for loop in loops] == [(), ()]
    inner = {node.primitive.name for loop in loops for node in loop.regions[0].walk()}
    assert "update_slice" in inner
    assert inner.isdisjoint({"concat", "pad", "host_call"})


@pytest.mark.parametrize("use_resource", [False, True])
@pytest.mark.parametrize("name", ["GradientDescent", "Adagrad", "Adadelta", "RMSProp", "Ftrl", "ProximalAdagrad"])
def test_rows_looked_up_in_a_loop_are_updated_without_touching_the_table(name, use_resource):
    table, ids = tf.Variable(tf.ones([77, 2]), use_resource=use_resource), tf.placeholder(tf.int32, [None])
    loss = tf.map_fn(lambda i: tf.gather(table, i) ** 2, ids, tf.float32)
    step = getattr(tf.train, f"{name}Optimizer")(0.1).minimize(loss)
    nodes = lowered([step], {ids: (sizes.symbol("n"),)}).body.walk()
    on_tables = {node.primitive.name for node in nodes if any(77 in x.shape for x in (*node.operands, *node.results))}
    assert on_tables == {"gather", "scatter"}


def test_new_sizes_give_right_answers():
    x = tf.placeholder(tf.float64, [None, None])
    (gradient,) = tf.gradients(tf.scan(tf.multiply, x)[-1], x)
    random = np.random.default_rng(0)
    with tf.Session() as session:
        for shape in [(2, 3), (4, 2), (1, 5), (5, 1), (3, 0), (3, 3)]:
            value = random.uniform(1, 2, shape)
            assert_close(session.run(gradient, {x: value}), value.prod(0) / value)
