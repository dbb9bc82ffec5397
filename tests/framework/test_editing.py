"""Changing ops after they are made."""

import pytest

import minigraph as tf


def test_ops_can_be_made_to_depend_on_later_ones():
    count = tf.Variable(0.0)
    total = tf.constant(1.0) + 2.0
    looped = tf.while_loop(lambda x: x < 50, lambda x: x * total, [total])
    total.op._update_input(0, tf.placeholder_with_default(3.0, []))
    total.op._add_control_input(count.assign_add(1.0).op)
    with pytest.raises(ValueError, match="cycle"):
        total.op._add_control_input(looped.op)
    with pytest.raises(ValueError, match="cannot stand for"):
        total.op._update_input(1, tf.constant(1))
    with tf.Session() as session:
        session.run(count.initializer)
        assert session.run([looped, count]) == [125, 1]


def test_an_attribute_can_be_set_if_the_outputs_keep_their_shapes():
    x = tf.placeholder(tf.float32, [2, 2])
    y, wide = tf.matmul(x, x), tf.matmul(tf.tile(x, [2, 1]), tf.tile(x, [1, 2]))
    feeds, yes = {x: [[1, 2], [0, 0]]}, tf.AttrValue(b=True)
    assert tf.Session().run(y, feeds).tolist() == [[1, 2], [0, 0]]
    y.op._set_attr("transpose_b", yes)
    y.op._set_attr("_XlaCompile", yes)
    assert tf.Session().run(y, feeds).tolist() == [[5, 0], [0, 0]]
    assert y.op.get_attr("_XlaCompile") is True
    for op, name in (wide.op, "transpose_a"), (y.op, "twist"), (tf.constant(1).op, "value"):
        with pytest.raises(ValueError, match=op.name + "|Dimensions"):
            op._set_attr(name, yes)
    assert wide.op.get_attr("transpose_a") is False
