import copy

import numpy as np
import pytest

import minigraph as tf
from checkpoint_support import DATA, prefixes, saved
from minigraph.framework import modes

Checkpoint = tf.train.Checkpoint


@pytest.fixture(autouse=True)
def eagerly():
    with modes.eager_mode():
        yield


@pytest.mark.parametrize("sharded", [False, True])
def test_a_saver_needs_no_session(sharded):
    v, step = tf.Variable([1.0, 2.0], name="v"), tf.Variable(3, name="step")
    with pytest.raises(RuntimeError, match="var_list"):
        tf.train.Saver()
    saver = tf.train.Saver([v, step], sharded=sharded, max_to_keep=1)
    assert [saver.save(None, "m", each) for each in (1, step)] == ["m-1", "m-3"]
    v.assign([0.0, 0.0])
    saver.restore(None, "m-3")
    assert (v.numpy().tolist(), prefixes()) == ([1, 2], ["m-3"])
    row = tf.Variable([[0.0, 0.0]])
    with pytest.raises(tf.errors.InvalidArgumentError, match="shape"):
        tf.train.Saver({"v": row}).restore(None, "m-3")
    tf.train.Saver({"v": row}, reshape=True).restore(None, "m-3")
    assert row.numpy().tolist() == [[1, 2]]
    tf.train.init_from_checkpoint(saved("other", w=[5.0, 6.0]), {"w": v})
    assert v.numpy().tolist() == [5, 6]


def make_model():
    inner = tf.make_template("inner", lambda: tf.get_variable("w", [2]))
    template = tf.make_template("t", lambda: inner())
    return Checkpoint(dense=tf.layers.Dense(2), template=template, optimizer=tf.train.AdamOptimizer(0.1))


def train(model):
    with tf.GradientTape() as tape:
        w = model.template()
        loss = tf.reduce_sum(tf.sin(model.dense(tf.ones([1, 3])) * w))
    variables = [w, *model.dense.weights]
    model.optimizer.apply_gradients(zip(tape.gradient(loss, variables), variables))
    return [each.numpy() for each in variables]


@pytest.mark.parametrize("is_async", [False, True])
def test_a_model_that_is_built_after_its_restore_trains_on(is_async):
    first, second = make_model(), make_model()
    train(first)
    manager = tf.train.CheckpointManager(first, "run", 1)
    manager.save(options=tf.train.CheckpointOptions(enable_async=is_async))
    expected = [train(first) for _ in range(2)]
    status = second.restore(manager.latest_checkpoint)
    with pytest.raises(AssertionError, match="Unresolved"):
        status.assert_consumed()
    np.testing.assert_equal([train(second) for _ in range(2)], expected)
    status.assert_consumed()
    assert second.save("run/ckpt") == "run/ckpt-2"


def test_slots_are_restored_before_the_first_step():
    kernel, optimizer = tf.Variable(tf.zeros([2, 3])), tf.train.MomentumOptimizer(0.1, 0.9)
    prefix = DATA / "object_based/ckpt-1"
    Checkpoint(net=Checkpoint(tied=kernel), optimizer=optimizer).restore(prefix).expect_partial()
    stored = tf.train.load_variable(prefix, "net/tied/.OPTIMIZER_SLOT/optimizer/momentum/.ATTRIBUTES/VARIABLE_VALUE")
    np.testing.assert_array_equal(optimizer.get_slot(kernel, "momentum").numpy(), stored)


def test_attributes_and_items_are_restored_as_they_appear():
    prefix = Checkpoint(a=tf.Variable(1), items=[tf.Variable(2), {"k": tf.Variable(3)}]).save("c")
    items = []
    root = Checkpoint(items=items)
    root.restore(prefix)
    root.a = a = tf.Variable(0)
    root.items += [b := tf.Variable(0), {}]
    root.items[1]["k"] = c = tf.Variable(0)
    assert [each.numpy() for each in (a, b, c)] == [1, 2, 3]
    assert isinstance(root.items, list) and root.items == items and len(items) == 2
    assert tf.train.list_variables(root.save("c")) == tf.train.list_variables(prefix)


def test_a_waiting_restore_does_not_undo_a_later_one():
    old, new = (Checkpoint(v=tf.Variable(value)).write(f"c{value}") for value in (1, 2))
    waiting, v = Checkpoint(), tf.Variable(0)
    waiting.read(old)
    Checkpoint(v=v).read(new)
    waiting.v = v
    assert v.numpy() == 2


def test_a_savers_checkpoint_is_matched_by_names():
    root = Checkpoint(first=tf.Variable(0.0, name="a"))
    status = root.restore(saved("m", a=1.0, b=2.0))
    root.second = tf.Variable(0.0, name="b")
    assert (root.first.numpy(), root.second.numpy()) == (1, 2)
    status.assert_consumed()


def test_a_failed_restore_leaves_no_trace():
    kernel, optimizer = tf.Variable(tf.zeros([2, 3])), tf.train.MomentumOptimizer(0.1, 0.9)
    root = Checkpoint(net=Checkpoint(tied=kernel), optimizer=optimizer, step=tf.Variable([0]))
    with pytest.raises(tf.errors.InvalidArgumentError, match="step"):
        root.restore(DATA / "object_based/ckpt-1")
    root.net.table = {"a/b.c": tf.Variable(0.0)}
    assert not (kernel.numpy().any() or optimizer.get_slot_names() or root.net.table["a/b.c"].numpy())


def test_a_module_lists_and_copies_what_was_restored_into_its_containers():
    prefix = Checkpoint(model=Checkpoint(parts=[tf.Variable(1.0)], named={"k": tf.Variable(2.0)})).write("c")
    model = tf.Module()
    model.parts, model.named = [], {}
    status = Checkpoint(model=model).read(prefix)
    model.parts.append(tf.Variable(0.0))
    model.named.update(k=tf.Variable(0.0))
    status.assert_consumed()
    assert [each.numpy() for each in copy.deepcopy(model).variables] == [2, 1]
    assert tf.nest.map_structure(float, [model.parts, model.named]) == [[1], {"k": 2}]
    assert tf.stack(model.parts).numpy().tolist() == [1]


def test_a_variable_that_a_function_makes_is_restored_once():
    prefix, model = Checkpoint(v=tf.Variable(5.0)).write("c"), Checkpoint()
    model.read(prefix)

    @tf.function
    def count():
        if not hasattr(model, "v"):
            model.v = tf.Variable(0.0)
        return model.v.assign_add(1.0)

    assert [count().numpy() for _ in range(2)] == [6, 7]
