import copy
import inspect
import threading
import types

import numpy as np
import pytest

import minigraph as tf
from minigraph.framework import hooks
from minigraph.ops import state
from support import assert_close, run


@pytest.fixture(params=["ref", "resource"])
def either_kind(request, fresh_graph):
    tf.get_variable_scope().set_use_resource(request.param == "resource")


@pytest.mark.tensorflow
def test_parameters_are_tensorflows(tensorflow):
    names = [name for name in state.__all__ if inspect.isfunction(getattr(tf, name))]
    script = "import inspect\nfor name in sys.argv[1:]: print(*inspect.signature(getattr(tf, name)).parameters)"
    ours = [" ".join(inspect.signature(getattr(tf, name)).parameters) for name in names]
    assert tensorflow(script, *names).splitlines() == ours


def test_dependent_variables_initialize_in_one_run(either_kind):
    w = tf.Variable(tf.random_normal([3]))
    double = tf.Variable(w * 2)
    made = [double, tf.Variable(double), tf.Variable(lambda: tf.gather(double, [2, 0]) + tf.gather_nd(w, [1]))]
    with tf.Session() as session:
        for _ in range(2):
            session.run(tf.global_variables_initializer())
            value, found = session.run([w, made])
            for actual, expected in zip(found, [value * 2, value * 2, value[[2, 0]] * 2 + value[1]]):
                assert_close(actual, expected)


def test_a_dependent_variable_initialized_alone_reads_the_current_value(either_kind):
    w = tf.Variable(1.0)
    double = tf.Variable(w * 2)
    with tf.Session() as session:
        w.load(5.0)
        double.initializer.run()
        assert session.run(double) == 10


def test_a_long_initial_value_needs_no_recursion():
    x = tf.Variable(0)
    for _ in range(1500):
        x = tf.identity(-x)
    assert tf.Variable(x).initializer.inputs[1] is not x


def test_an_initial_value_that_follows_a_write_sees_it(either_kind):
    w = tf.Variable(1.0)
    with tf.control_dependencies([w.assign(4.0)]):
        value = w * 2
    later = tf.Variable(value)
    with tf.Session() as session:
        session.run(later.initializer)
        assert session.run(later) == 8


def test_a_new_initializer_reaches_only_later_dependents(either_kind):
    w = tf.Variable(1.0)
    earlier, seven = tf.Variable(w), tf.constant(7.0)
    w.set_initializer(w.assign(seven, read_value=False), seven)
    assert run([w, earlier, tf.Variable(w)]) == [7, 1, 7]


def test_updates_of_an_update_come_after_it(either_kind):
    v = tf.Variable([1.0, 2.0])
    assert_close(run(tf.scatter_mul(tf.assign_add(tf.assign(v, [3, 4]), [1, 1]), [0], 10.0)), [40, 5])


def test_a_resource_variable_keeps_its_shape():
    v, fed = tf.Variable([1.0, 2.0], use_resource=True), tf.placeholder(tf.float32)
    with tf.Session() as session:
        session.run(v.initializer)
        with pytest.raises(tf.errors.InvalidArgumentError, match=r"lhs shape= \[2\] rhs shape= \[3\]"):
            session.run(v.assign(fed), {fed: [1, 2, 3]})
        assert_close(v.eval(), [1, 2])


def test_a_handle_used_with_another_dtype_is_refused():
    v = tf.Variable(1.0, use_resource=True, name="v")
    with pytest.raises(ValueError, match="wrong dtype"):
        tf.raw_ops.ReadVariableOp(resource=v.handle, dtype=tf.int32)
    twin = tf.raw_ops.VarHandleOp(dtype=tf.int32, shape=[], shared_name="v")
    with pytest.raises(tf.errors.InvalidArgumentError, match="wrong dtype"):
        run(tf.raw_ops.ReadVariableOp(resource=twin, dtype=tf.int32))


def test_scatter_div_does_not_overflow_on_repeated_indices():
    whole = tf.scatter_div(tf.Variable([1000, -7]), [0] * 64 + [1], 2)
    tiny = tf.scatter_div(tf.Variable([1e38]), [0, 0], 1e30)
    found = run([whole, tiny])
    assert found[0].tolist() == [0, -3]
    assert_close(found[1] * np.float32(1e22), [1])
    with pytest.raises(tf.errors.InvalidArgumentError, match="division by zero"):
        run(tf.scatter_div(tf.Variable([1]), [0], [0]))


def test_a_failed_scatter_names_the_index_and_changes_nothing(either_kind):
    v, at = tf.Variable([1.0, 2.0]), tf.placeholder(tf.int32, [None])
    step = tf.scatter_add(v, at, 1.0)
    with tf.Session() as session:
        session.run(v.initializer)
        for count in (0, 1, 3):
            session.run(step, {at: [1] * count})
        with pytest.raises(tf.errors.InvalidArgumentError, match=r"indices\[1\] = 2 is not in \[0, 2\)"):
            session.run(step, {at: [0, 2]})
        assert_close(v.eval(), [1, 6])


def test_gradients_of_a_batched_gather_and_of_a_variable_of_unknown_shape():
    v = tf.Variable(np.ones((2, 2)), shape=[None, 2], use_resource=True)
    batched = tf.raw_ops.ResourceGather(resource=v.handle, indices=[[1, 1], [0, 1]], dtype=v.dtype, batch_dims=1)
    reads = (batched, v.sparse_read([1, 1]), v.initialized_value())
    found = run([tf.convert_to_tensor(tf.gradients(read, v)[0]) for read in reads])
    assert_close(found, [[[0, 2], [1, 1]], [[0, 0], [2, 2]], [[1, 1], [1, 1]]])


def test_a_scope_passes_on_its_constraint():
    with tf.variable_scope("a", constraint=abs), tf.variable_scope("b"):
        assert tf.get_variable("w", []).constraint is abs


def test_each_thread_has_its_own_variable_scope():
    seen = []
    with tf.variable_scope("a"):
        thread = threading.Thread(target=lambda: seen.append(tf.get_variable("w", []).name))
        thread.start()
        thread.join()
    assert seen == ["w:0"]


def test_a_name_clash_says_where_the_first_variable_was_made():
    tf.get_variable("w", [])
    with pytest.raises(ValueError, match=r"Variable w already exists.*test_variables\.py"):
        tf.get_variable("w", [])


def test_a_variable_is_rebuilt_from_its_description(either_kind, monkeypatch):
    def message(type_name, fields):
        return types.SimpleNamespace(**fields, HasField=fields.__contains__)

    monkeypatch.setattr(hooks, "serialization", types.SimpleNamespace(message=message))
    with tf.name_scope("s"):
        v = tf.Variable(3.0, trainable=False, aggregation=tf.VariableAggregation.SUM, caching_device="/cpu:0")
    assert v.to_proto("other") is None
    twins = [tf.Variable.from_proto(v.to_proto("s"), "s"), tf.Variable(variable_def=v.to_proto()), copy.copy(v)]
    for twin in twins:
        assert (type(twin), twin.storage, twin.trainable, twin.aggregation) == (
            type(v),
            v.storage,
            False,
            v.aggregation,
        )
    wrapped = type(v).from_ops(v.storage, v.value(), v.initializer)
    assert tf.global_variables() == [v]
    assert run([*twins, wrapped + 1]) == [3, 3, 3, 4]


def test_raw_ops_take_keywords_and_cover_the_declared_ops():
    assert run(tf.raw_ops.AddV2(x=1, y=2)) == 3
    assert "ScatterNdSub" in dir(tf.raw_ops)
    assert not hasattr(tf.raw_ops, "NoSuchOp")
    assert not hasattr(tf.raw_ops, "_Residual")
    assert str(inspect.signature(tf.raw_ops.CountUpTo)) == "(*, ref, limit, name=None)"
    with pytest.raises(TypeError, match="only takes keyword args"):
        tf.raw_ops.AddV2(1, 2)


def test_an_alias_keeps_the_old_value_when_the_variable_changes_size():
    v, new = tf.Variable([1.0, 2.0], validate_shape=False), tf.placeholder(tf.float32, [None])
    with tf.control_dependencies([v.value()]):
        assigned = tf.assign(v, new, validate_shape=False)
    with tf.control_dependencies([assigned]):
        seen = v.value() + 0
    with tf.Session() as session:
        session.run(v.initializer)
        found = [session.run(seen, {new: each}).tolist() for each in ([3, 4, 5], [6, 7, 8], [9], [10], [11, 12])]
    assert found == [[1, 2], [6, 7, 8], [6, 7, 8], [10], [10]]


def test_a_variable_that_grows_in_a_branch_carries_its_contents_over():
    array, used = tf.Variable(tf.zeros([0]), validate_shape=False), tf.Variable(0)
    new = tf.placeholder(tf.float32, [None])
    needed = used + tf.size(new)

    def grow():
        with tf.control_dependencies([tf.assign(array, tf.zeros([2 * needed]), validate_shape=False)]):
            return tf.group(array[:used].assign(array.value()[:used]))

    with tf.control_dependencies([tf.cond(needed > tf.size(array), grow, tf.no_op)]):
        appended = array[used:needed].assign(new)
    with tf.control_dependencies([appended]):
        step = used.assign(needed)
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        for values in np.split(np.arange(12), [3, 6, 7, 8, 10]):
            session.run(step, {new: values})
        assert session.run(array[:used]).tolist() == list(range(12))
