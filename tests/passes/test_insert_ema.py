"""FileCheck tests of `insert-ema`, on the printed graph."""

import pytest

import minigraph as tf
from minigraph.passes import InsertEma, Lower, Name, Order, Prune, StepGraph, StepSignature


@pytest.fixture
def check(filecheck):
    def check(target, expected):
        graph = Order()(Name()(InsertEma()(Prune()(StepGraph.of(target.graph, [target])))))
        filecheck(graph, expected)

    return check


def test_the_marker_becomes_updates_behind_a_no_op_of_its_name(check):
    a, b = tf.Variable(1.0, name="a"), tf.Variable(1.0, name="b")
    check(
        tf.train.ExponentialMovingAverage(0.9, name="E").apply([a, b]),
        """
        CHECK-NOT:  _UpdateMovingAverages
        CHECK:      E/AssignMovingAvg/sub = Sub(a/E:0, a:0)
        CHECK:      E/AssignMovingAvg = AssignSub(a/E:0, {{.*}} beside a/E from E
        CHECK-NEXT: E/AssignMovingAvg_1 = AssignSub(b/E:0, {{.*}} beside b/E from E
        CHECK-NEXT: E = NoOp(^E/AssignMovingAvg, ^E/AssignMovingAvg_1)
        CHECK-NEXT: run E
        """,
    )


def test_every_read_and_update_waits_for_the_control_inputs(check):
    w = tf.Variable(1.0, name="w", use_resource=True)
    with tf.control_dependencies([w.assign(2.0, name="train")]):
        update = tf.train.ExponentialMovingAverage(0.9, name="E").apply([w])
    check(
        update,
        """
        CHECK: train = AssignVariableOp(w:0,
        CHECK: = ReadVariableOp(w/E:0, ^train)
        CHECK: = ReadVariableOp(w:0, ^train)
        CHECK: = AssignSubVariableOp(w/E:0, {{.*}}, ^train)
        CHECK: E = NoOp(^train, ^E/AssignMovingAvg)
        """,
    )


def test_a_debiased_average_is_set_from_its_two_updated_variables(check):
    check(
        tf.train.ExponentialMovingAverage(0.9, zero_debias=True, name="E").apply([tf.constant(1.0, name="t")]),
        """
        CHECK: [[BIASED:[^ ]+]] = AssignSub(t/E/biased:0,
        CHECK: [[STEPS:[^ ]+]] = AssignAdd(t/E/local_step:0,
        CHECK: = Pow({{.*}}, [[STEPS]]:0)
        CHECK: [[CORRECTED:[^ ]+]] = RealDiv([[BIASED]]:0,
        CHECK: = Assign(t/E:0, [[CORRECTED]]:0)
        """,
    )


def test_the_users_graph_does_not_change():
    update = tf.train.ExponentialMovingAverage(0.9).apply([tf.Variable(1.0)])
    graph = StepGraph.of(update.graph, [update])
    before = str(graph)
    assert str(InsertEma()(Prune()(graph))) != str(Prune()(graph))
    assert str(graph) == before


def test_a_marker_cannot_be_lowered():
    update = tf.train.ExponentialMovingAverage(0.9).apply([tf.Variable(1.0)])
    with pytest.raises(tf.ir.prim.StepFailure, match="insert-ema"):
        Lower()(Prune()(StepGraph.of(update.graph, [update])), StepSignature())
