import pytest

import minigraph as tf
from minigraph.passes.fuse.refusals import Obstacle


def refusals(build):
    x = tf.placeholder(tf.float32, [32, 32])
    text = tf.Session().explain(build(x), {x: [[0] * 32] * 32}).programs["simplify"]
    return tf.passes.Fuse().refusals(tf.ir.parse(text))


def test_a_product_with_its_epilogue_refuses_nothing():
    assert refusals(lambda x: tf.tanh(x @ x + x)) == []


@pytest.mark.parametrize(
    ("build", "writer", "reader", "reason"),
    [
        (lambda x: tf.matmul(tf.exp(x), x), "Exp", "MatMul", Obstacle.WHOLE_OPERAND),
        (lambda x: tf.reduce_sum(tf.matmul(x, x)), "MatMul", "Sum", Obstacle.REDUCING_EPILOGUE),
        (lambda x: tf.tanh(tf.transpose(tf.matmul(x, x))), "MatMul", "Tanh", Obstacle.PRODUCT_ORDER),
        (lambda x: tf.subtract(x, tf.reduce_max(x, 0)), "Max", "Sub", Obstacle.UNFINISHED_REDUCTION),
        (lambda x: tf.exp(tf.reduce_max(x, 0)), "Max", "Exp", Obstacle.SIZES),
        (lambda x: tf.add(y := tf.exp(x), tf.transpose(y)), "Exp", "Add", Obstacle.OTHER_ELEMENTS),
        (lambda x: tf.exp(tf.cumsum(x)), "Cumsum", "Exp", Obstacle.IN_ORDER),
    ],
)
def test_each_refusal_has_its_reason(build, writer, reader, reason):
    assert [each.reason for each in refusals(build) if writer in each.writer and reader in each.reader] == [reason]
