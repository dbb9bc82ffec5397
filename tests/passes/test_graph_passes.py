"""FileCheck tests of the passes on named ops, and of `lower`."""

import dataclasses

import numpy as np
import pytest

import minigraph as tf
from minigraph.passes import GraphPass, Name, ProgramPass, Prune, StepGraph, default_pipeline, splice


def after(name, fetches, feeds=None, **config):
    with tf.Session(config=tf.ConfigProto(**config)) as session:
        session.run(tf.global_variables_initializer())
        return session.explain(fetches, feeds).programs[name]


def test_prune_keeps_what_is_needed_and_stops_at_feeds(filecheck):
    fed = tf.exp(tf.constant(1.0, name="hidden"), name="fed")
    tf.log(fed, name="unused")
    with tf.control_dependencies([tf.no_op("first")]):
        y = tf.negative(fed, name="y")
    filecheck(
        after("prune", y, {fed: 1}),
        """
        CHECK:      feed fed:0
        CHECK-NEXT: first = NoOp()
        CHECK-NEXT: y = Neg(fed:0, ^first)
        CHECK-NEXT: fetch y:0
        """,
    )


def test_place_gives_a_colocation_group_one_device(filecheck):
    with tf.device("/cpu:1"):
        a = tf.constant(1.0, name="a")
    with tf.colocate_with(a):
        b = tf.exp(a, name="b")
    filecheck(
        after("place", tf.log(b, name="c"), device_count={"CPU": 2}),
        "CHECK: b = Exp{{.*}}/device:CPU:1 beside a\nCHECK-NEXT: c = Log{{.*}}/device:CPU:0",
    )


def test_place_refuses_a_missing_device_unless_placement_is_soft(filecheck):
    with tf.device("/gpu:0"):
        a = tf.constant(1.0, name="a")
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"operation a: .*GPU:0"):
        after("place", a)
    filecheck(after("place", a, allow_soft_placement=True), "CHECK: a = Const{{.*}}/device:CPU:0")


def test_place_names_the_ops_in_a_conflict():
    with tf.device("/cpu:0"):
        a = tf.constant(1.0, name="a")
    with tf.device("/cpu:1"):
        b = tf.constant(1.0, name="b")
    with tf.colocate_with(a), tf.colocate_with(b):
        c = a + b
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"'b' on /device:CPU:1, 'a' on /device:CPU:0"):
        after("place", c, device_count={"CPU": 2})


@dataclasses.dataclass(frozen=True)
class DoubleFetches(GraphPass):
    name = "double-fetches"

    def __call__(self, graph):
        (fetch,) = graph.fetches
        ops, (doubled,) = splice(graph, graph.ops[fetch.op], [fetch], lambda x: [tf.add(x, x, name="twice")])
        return graph.with_ops([*graph.ops.values(), *ops]).replace(fetches=(doubled,))


def test_name_avoids_the_users_names_and_records_origins(filecheck):
    x = tf.constant(1.0, name="x")
    with tf.name_scope("x/"):
        tf.no_op("twice")
    graph = Name()(DoubleFetches()(Prune()(StepGraph.of(x.graph, [x]))))
    filecheck(graph, "CHECK: x/twice_1 = Add(x:0, x:0){{.*}} from x\nCHECK-NEXT: fetch x/twice_1:0")


def test_order_puts_a_write_after_everything_else_that_is_ready(filecheck):
    v = tf.Variable(1.0, name="v")
    write = tf.assign(v, 2.0, name="write")
    filecheck(after("order", [write, tf.exp(v, name="use")]), "CHECK: use = Exp\nCHECK: write = Assign")


def test_lower_makes_variables_inputs_and_outputs_and_folds_shape_arithmetic(filecheck):
    v, x = tf.Variable(np.zeros(6, np.float32), name="v"), tf.placeholder(tf.float32, [None, 3], "x")
    update = tf.assign_add(v, tf.reshape(x, [tf.shape(x)[0] * 3]))
    filecheck(
        after("lower", update.op, {x: np.ones((2, 3))}),
        """
        CHECK:     func @step(%v: f32[6] as variable v, %x: f32[2, 3] as feed "x:0")
        CHECK-NOT: define_size
        CHECK:     reshape [6] %x
        CHECK:     return {{.*}} as update v
        """,
    )


@pytest.mark.parametrize(("devices", "threads", "side"), [(2, 2, 99), (3, 2, 99), (2, 5, 99), (4, 3, 3)])
def test_overlap_devices_launches_the_kernels_of_replicas_as_one(filecheck, devices, threads, side):
    random, feeds, results = np.random.default_rng(0), {}, []
    for device in range(devices):
        with tf.device(f"/cpu:{device}"):
            x = tf.placeholder(tf.float64, [side, side])
            feeds[x] = random.normal(size=(side, side)) / side
            results.append(tf.reduce_sum(tf.matmul(tf.tanh(tf.matmul(x, x)), x), 0))
    config = {"device_count": {"CPU": devices}, "intra_op_parallelism_threads": threads}
    printed = after("overlap-devices", results, feeds, **config)
    filecheck(printed, f"CHECK: together {devices} 2 1 gemm\nCHECK: tanh\nCHECK: together {devices} 2 1 gemm")
    expected = [(np.tanh(x @ x) @ x).sum(0) for x in feeds.values()]
    np.testing.assert_allclose(tf.Session(config=tf.ConfigProto(**config)).run(results, feeds), expected, 1e-9)
    program = tf.ir.parse(printed)
    np.testing.assert_allclose(tf.ir.evaluate(program, list(feeds.values())), expected, 1e-9)


def test_a_session_takes_a_changed_pipeline_and_leaves_the_graph_alone():
    class ExpToLog(ProgramPass):
        name = "exp-to-log"

        def __call__(self, program):
            exp = tf.ir.primitives.Map("exp")
            return tf.ir.rewrite(
                program, lambda node: tf.ir.prim.log(*node.operands) if node.primitive == exp else None
            )

    x = tf.placeholder(tf.float32, [])
    y, version = tf.exp(x), tf.get_default_graph().version
    passes = default_pipeline().insert_after("prune", DoubleFetches()).insert_after("lower", ExpToLog())
    assert tf.Session().run(y, {x: 4}) == pytest.approx(np.exp(4))
    assert tf.Session(passes=passes).run(y, {x: 4}) == pytest.approx(2 * np.log(4))
    assert tf.get_default_graph().version == version


def test_a_pipeline_that_would_mean_something_else_is_refused():
    with pytest.raises(ValueError, match="without: order"):
        default_pipeline().without("order")
    with pytest.raises(ValueError, match="cannot come after 'lower'"):
        default_pipeline().insert_after("lower", DoubleFetches())
    with pytest.raises(ValueError, match="has no pass 'fuze'"):
        default_pipeline().without("fuze")
