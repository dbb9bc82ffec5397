"""The interface of optimizers. Their numbers are in recorded/cases/training.py."""

import numpy as np
import pytest

import minigraph as tf
from support import assert_close

train = tf.train
kinds = pytest.mark.parametrize("use_resource", [False, True])


def after(step, fetches, feed_dict=None, times=1):
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        for _ in range(times):
            session.run(step, feed_dict)
        return session.run(fetches)


def names(variables):
    return [variable.op.name for variable in variables]


def rows(values, indices):
    return tf.IndexedSlices(tf.constant(values), tf.constant(indices))


@kinds
def test_ops_have_tensorflows_names_and_types(use_resource):
    w, table = (tf.Variable([1.0], name=name, use_resource=use_resource) for name in ("w", "table"))
    step = tf.Variable(0, use_resource=use_resource)
    counted = train.AdamOptimizer().apply_gradients([([1.0], w)], step)
    plain = train.AdagradOptimizer(0.1).apply_gradients([(rows([1.0], [0]), table)], name="train")
    assert (counted.name, counted.type) == ("Adam", "AssignAddVariableOp" if use_resource else "AssignAdd")
    assert (plain.name, plain.type) == ("train", "NoOp")
    assert tf.get_collection(tf.GraphKeys.TRAIN_OP) == [counted, plain]
    kind, find = "Resource" * use_resource, tf.get_default_graph().get_operation_by_name
    assert find(f"Adam/update_w/{kind}ApplyAdam").get_attr("use_nesterov") is False
    assert find(f"train/update_table/{kind}SparseApplyAdagrad").colocation_groups() == [b"loc:@table"]


@kinds
def test_slots_live_with_their_variable(use_resource):
    with tf.device("/job:ps"):
        w = tf.Variable([1.0], name="w", use_resource=use_resource)
    other = tf.Variable(1.0)
    optimizer = train.AdamOptimizer()
    with tf.device("/job:worker"), tf.control_dependencies([tf.no_op()]):
        optimizer.minimize(w)
        optimizer.minimize(w)
    assert names(optimizer.variables()) == ["beta1_power", "beta2_power", "w/Adam", "w/Adam_1"]
    assert optimizer.get_slot_names() == ["m", "v"]
    assert optimizer.get_slot(w, "v").op.name == "w/Adam_1"
    assert optimizer.get_slot(other, "m") is optimizer.get_slot(w, "unknown") is None
    for variable in optimizer.variables():
        assert (variable.device, variable.op.colocation_groups()) == ("/job:ps", [b"loc:@w"])
        assert (variable.op.type, variable.trainable, variable.initializer.control_inputs) == (w.op.type, False, [])


def test_one_optimizer_serves_several_graphs():
    optimizer = train.AdamOptimizer(0.5)
    for _ in range(2):
        with tf.Graph().as_default():
            w = tf.Variable(1.0)
            assert_close(after(optimizer.minimize(w), w), 0.5)
            assert len(optimizer.variables()) == 4


def test_every_optimizer_of_train_derives_directly_from_the_base():
    names = [name for name in dir(train) if name.endswith("Optimizer") and name != "Optimizer"]
    assert {getattr(train, name).__base__ for name in names} == {train.Optimizer}


@kinds
@pytest.mark.parametrize("form", ["dense", "sparse"])
def test_a_subclass_is_told_which_update_it_lacks(use_resource, form):
    w = tf.Variable([1.0], use_resource=use_resource)
    method = f"_resource_apply_{form}" if use_resource else f"_apply_{form}"
    with pytest.raises(NotImplementedError, match=f"Optimizer does not define {method}"):
        train.Optimizer(False, "Bare").minimize(w * 2 if form == "dense" else tf.gather(w, [0]))


@kinds
def test_the_keys_of_slots_sort_by_name(use_resource):
    b, a = (tf.Variable(1.0, name=name, use_resource=use_resource) for name in "ba")
    optimizer = train.MomentumOptimizer(0.1, 0.9)
    optimizer.minimize(a * b)
    assert sorted(optimizer._slots["momentum"]) == [(a.graph, "a"), (a.graph, "b")]


def test_a_second_optimizer_gets_its_own_slots():
    w = tf.Variable([1.0], name="w")
    with tf.variable_scope("s", reuse=tf.AUTO_REUSE):
        train.MomentumOptimizer(0.1, 0.9).minimize(w)
        train.MomentumOptimizer(0.1, 0.9).minimize(w)
    assert names(tf.global_variables()) == ["w", "s/w/Momentum", "s/w/Momentum_1"]


def test_slots_of_a_partitioned_variable_have_tensorflows_checkpoint_keys():
    with tf.variable_scope("s", partitioner=tf.fixed_size_partitioner(2)):
        loss = tf.reduce_sum(tf.get_variable("w", [5, 2]))
        train.AdagradOptimizer(0.1).minimize(loss)
    train.MomentumOptimizer(0.1, 0.9).minimize(loss)
    assert [(v.op.name, v._save_slice_info.full_name, v._save_slice_info.spec) for v in tf.global_variables()[2:]] == [
        ("s/s/w/part_0/Adagrad", "s/w/0/Adagrad", "5 2 0,3:0,2"),
        ("s/s/w/part_1/Adagrad", "s/w/1/Adagrad", "5 2 3,2:0,2"),
        ("s/w/part_0/Momentum", "s/w/Momentum", "5 2 0,3:0,2"),
        ("s/w/part_1/Momentum", "s/w/Momentum", "5 2 3,2:0,2"),
    ]


def test_a_variable_of_unknown_shape_gets_slots_of_its_real_shape():
    w = tf.Variable(tf.placeholder_with_default([1.0, 2.0], None), validate_shape=False)
    assert_close(after(train.AdagradOptimizer(1.0, 3.0).minimize(tf.reduce_sum(w)), w), [0.5, 1.5])


@kinds
@pytest.mark.parametrize("gate", [train.Optimizer.GATE_NONE, train.Optimizer.GATE_OP, train.Optimizer.GATE_GRAPH])
def test_all_gradients_use_the_old_values(gate, use_resource):
    a, b = tf.Variable(2.0, use_resource=use_resource), tf.Variable(3.0, use_resource=use_resource)
    step = train.GradientDescentOptimizer(1.0).minimize(a * b * a, gate_gradients=gate)
    assert after(step, [a, b]) == [-10.0, -1.0]


@kinds
def test_a_constraint_follows_the_update(use_resource):
    w = tf.Variable([1.0, 5.0], constraint=lambda x: tf.maximum(x, 0.0), use_resource=use_resource)
    optimizer = train.GradientDescentOptimizer(2.0)
    assert_close(after(optimizer.minimize(w), w), [0.0, 3.0])
    with pytest.raises(RuntimeError, match="sparse"):
        optimizer.minimize(tf.gather(w, [0]))


def test_compute_gradients_takes_nested_lists_tensors_functions_and_a_seed():
    w, unused, x = tf.Variable(2.0), tf.Variable(1.0), tf.constant(3.0)
    pairs = train.GradientDescentOptimizer(1.0).compute_gradients(
        lambda: w * x, [[w, unused], x], grad_loss=tf.constant(10.0)
    )
    assert [var for _, var in pairs] == [w, unused, x]
    assert pairs[1][0] is None
    assert after([], [pairs[0][0], pairs[2][0]]) == [30.0, 20.0]


@pytest.mark.parametrize("dtype", [tf.float16, tf.bfloat16, tf.float64])
def test_settings_take_the_type_of_each_variable(dtype):
    w, table = tf.Variable([1.0], dtype=dtype), tf.Variable([1.0, 1.0], dtype=dtype)
    rate = tf.placeholder(tf.float32)
    step = train.AdamOptimizer(rate, 0.5, 0.75, 0.0001).minimize(w + tf.gather(table, [1]))
    assert_close(np.concatenate(after(step, [w, table], {rate: 0.25}, times=2)), [0.5, 1.0, 0.5], 2e-2)


@kinds
def test_a_subclass_gets_summed_rows_and_its_own_slots(use_resource):
    class Counting(train.Optimizer):
        def _create_slots(self, var_list):
            for var in var_list:
                self._get_or_make_slot(var, tf.constant([10.0, 10.0]), "squares", self._name)
                self._get_or_make_slot_with_initializer(var, tf.ones_initializer(), [], tf.int32, "one", "One")

        def _resource_apply_sparse(self, grad, var, indices):
            return tf.scatter_add(self.get_slot(var, "squares"), indices, grad * grad)

        def _apply_sparse(self, grad, var):
            return self._resource_apply_sparse(grad.values, var, grad.indices)

    w, optimizer = tf.Variable([0.0, 0.0], name="w", use_resource=use_resource), Counting(False, "Counting")
    step = optimizer.apply_gradients([(rows([1.0, 2.0], [1, 1]), w)])
    assert names(optimizer.variables()) == ["w/Counting", "w/One"]
    squares, one = after(step, optimizer.variables())
    assert (list(squares), one) == ([10.0, 19.0], 1)
    with pytest.raises(NotImplementedError, match="apply_dense"):
        optimizer.minimize(w)


@pytest.mark.parametrize(
    ("error", "message", "call"),
    [
        (ValueError, "No variables to optimize", lambda o: o.minimize(tf.constant(1.0))),
        (ValueError, "No gradients", lambda o: o.minimize(tf.constant(1.0), var_list=[tf.Variable(1.0)])),
        (ValueError, "No gradients", lambda o: o.apply_gradients([(None, tf.Variable(1.0))])),
        (ValueError, "No variables provided", lambda o: o.apply_gradients([])),
        (ValueError, "Invalid type", lambda o: o.minimize(tf.Variable(1))),
        (ValueError, "gate_gradients", lambda o: o.minimize(tf.Variable(1.0), gate_gradients=5)),
        (ValueError, "ApplyGradientDescent", lambda o: o.apply_gradients([([1.0, 2.0], tf.Variable([1.0]))])),
        (TypeError, "convertible", lambda o: o.apply_gradients([(object(), tf.Variable(1.0))])),
        (NotImplementedError, "variables", lambda o: o.apply_gradients([(1.0, tf.constant(1.0))])),
        (ValueError, "rank 0", lambda _: train.AdagradOptimizer([0.1]).minimize(tf.Variable([1.0]))),
        (ValueError, "name", lambda _: train.AdamOptimizer(name="")),
        (ValueError, "positive", lambda _: train.AdagradOptimizer(0.1, 0.0)),
        (ValueError, "positive", lambda _: train.AdagradDAOptimizer(0.1, 0, 0.0)),
        (ValueError, "negative or zero", lambda _: train.FtrlOptimizer(0.1, 1.0)),
        (ValueError, "l1", lambda _: train.FtrlOptimizer(0.1, l1_regularization_strength=-1.0)),
    ],
)
def test_bad_arguments(error, message, call):
    with pytest.raises(error, match=message):
        call(train.GradientDescentOptimizer(0.1))


def test_ftrl_leaves_a_weight_that_never_had_a_gradient_at_zero():
    dense, table = tf.Variable([1.0]), tf.Variable([1.0])
    optimizer = train.FtrlOptimizer(0.5, initial_accumulator_value=0.0)
    step = optimizer.apply_gradients([([0.0], dense), (rows([0.0], [0]), table)])
    assert_close(after(step, [dense, table]), [[0.0], [0.0]])


def test_a_step_on_bad_input_changes_nothing():
    table = tf.Variable([[1.0], [2.0]])
    rate, values, indices = tf.placeholder(tf.float32), tf.placeholder(tf.float32), tf.placeholder(tf.int64)
    step = train.ProximalAdagradOptimizer(rate).apply_gradients([(tf.IndexedSlices(values, indices), table)])
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        for bad, message in [
            ({indices: [0, 2]}, r"= 2 is not in \[0, 2\)"),
            ({rate: 0.0}, "lr is not a positive"),
            ({rate: [0.1]}, "rank 0"),
            ({values: [[1.0, 1.0], [1.0, 1.0]]}, "one row of var"),
        ]:
            with pytest.raises(tf.errors.InvalidArgumentError, match=message):
                session.run(step, {rate: 0.1, values: [[1.0], [1.0]], indices: [0, 1], **bad})
        assert_close(session.run(tf.global_variables()), [[[1.0], [2.0]], [[0.1], [0.1]]])
