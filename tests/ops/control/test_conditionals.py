"""`cond`, `case` and `switch_case`."""

import numpy as np
import pytest

import minigraph as tf
from support import assert_close, run


@pytest.fixture
def flag():
    return tf.placeholder(tf.bool, [])


def both_ways(fetches, flag, feeds=None):
    return [run(fetches, {flag: value, **(feeds or {})}) for value in (True, False)]


def test_structures_names_and_static_shapes(flag):
    x = tf.constant([1, 2, 3])
    result = tf.cond(flag, lambda: {"a": x + 1, "b": (1.0, "yes")}, lambda: {"a": x[:2], "b": (2.0, "no")})
    assert (result["a"].name, result["a"].shape.as_list()) == ("cond/Merge:0", [None])
    assert tf.get_default_graph().get_operation_by_name("cond/add").type == "AddV2"
    taken, other = both_ways(result, flag)
    assert (taken["a"].tolist(), taken["b"]) == ([2, 3, 4], (1, b"yes"))
    assert (other["a"].tolist(), other["b"]) == ([1, 2], (2, b"no"))


def test_one_result_is_unpacked_unless_strict(flag):
    assert isinstance(tf.cond(flag, lambda: [1], lambda: 2), tf.Tensor)
    assert isinstance(tf.cond(flag, lambda: [[1]], lambda: [[2]]), tf.Tensor)
    assert isinstance(tf.cond(flag, lambda: [1], lambda: [2], strict=True), list)


@pytest.mark.parametrize("use_resource", [False, True])
def test_which_assignments_happen(flag, use_resource):
    needed, dangling, outside, waited = variables = [tf.Variable(0, use_resource=use_resource) for _ in range(4)]
    made_outside = outside.assign_add(1)

    def taken():
        dangling.assign_add(1)
        with tf.control_dependencies([waited.assign_add(1)]):
            return needed.assign_add(1) + made_outside

    with tf.control_dependencies([tf.cond(flag, taken, lambda: 0)]):
        after = [v.read_value() + 0 for v in variables]
    assert both_ways(after, flag) == [[1, 0, 1, 1], [0, 0, 1, 0]]


def test_only_the_fetched_results_run(flag):
    v, unfed = tf.Variable(0), tf.placeholder(tf.int32, [])
    first, _ = tf.cond(flag, lambda: (1, v.assign_add(unfed)), lambda: (2, 0))
    assert both_ways([first, v], flag) == [[1, 0], [2, 0]]


def test_an_op_as_a_result(flag):
    v = tf.Variable(0)
    done = tf.cond(flag, lambda: tf.group(v.assign_add(5)), tf.no_op)
    assert both_ways([done, v], flag) == [[True, 5], [False, 0]]


def test_outer_control_dependencies_hold(flag):
    v = tf.Variable(0)
    with tf.control_dependencies([v.assign_add(1)]):
        result = tf.cond(flag, lambda: v * 10, lambda: -1)
    assert both_ways([result, v], flag) == [[10, 1], [-1, 1]]


def test_a_variable_made_inside_lives_outside(flag):
    result = tf.cond(
        flag, lambda: tf.get_variable("w", [2], initializer=tf.ones_initializer()) * 2, lambda: tf.zeros(2)
    )
    assert_close(both_ways(result, flag), [[2, 2], [0, 0]])
    with pytest.raises(ValueError, match="function as its initial value"):
        tf.cond(flag, lambda: tf.Variable(tf.zeros([]) + 1), lambda: 0.0)


def test_a_placeholder_made_inside_can_be_fed(flag):
    result = tf.cond(flag, lambda: tf.placeholder(tf.int32, [], "x") + 1, lambda: 0)
    assert both_ways(result, flag, {"cond/x:0": 2}) == [3, 0]


def test_inner_tensors_stay_inside(flag):
    inner = []
    tf.cond(flag, lambda: inner.append(tf.constant(1, name="secret")) or 1, lambda: 2)
    with pytest.raises(ValueError, match=r"(?s)Cannot use 'cond/secret'.*test_conditionals\.py"):
        inner[0] + 1
    with pytest.raises(ValueError, match="Cannot use 'cond/secret'"):
        tf.group(inner[0])
    with pytest.raises(ValueError, match="Cannot use 'cond/secret'"):
        tf.cond(flag, lambda: inner[0], lambda: 2)
    with pytest.raises(ValueError, match="not fetchable"):
        run(inner[0], {flag: True})


def test_a_certain_fault_fails_only_its_branch(flag):
    batch, unset = tf.placeholder(tf.float32, [None]), tf.Variable(1.0, collections=[])
    first = tf.cond(flag, lambda: batch[0], lambda: -1.0)
    read = tf.cond(flag, lambda: unset + 1, lambda: -2.0)
    assert run([first, read], {flag: False, batch: []}) == [-1, -2]
    with tf.Session() as session:
        with pytest.raises(tf.errors.InvalidArgumentError, match="cond/strided_slice"):
            session.run(first, {flag: True, batch: []})
        with pytest.raises(tf.errors.FailedPreconditionError, match="uninitialized"):
            session.run(read, {flag: True})


def test_branches_of_different_ranks(flag):
    result = tf.cond(flag, lambda: tf.constant(1), lambda: tf.constant([2, 3]))
    assert [each.tolist() for each in both_ways(result, flag)] == [1, [2, 3]]


def test_indexed_slices(flag):
    def slices(rows, dtype):
        return lambda: tf.IndexedSlices(tf.ones([len(rows)]), tf.constant(rows, dtype), tf.constant([3]))

    result = tf.cond(flag, slices([0, 0], tf.int32), slices([2], tf.int64))
    assert_close(both_ways(tf.convert_to_tensor(result), flag), [[2, 0, 0], [0, 0, 1]])


@pytest.mark.parametrize(
    ("error", "build"),
    [
        (TypeError, lambda flag: tf.cond(True, lambda: 1, lambda: 2)),
        (TypeError, lambda flag: tf.cond(1, lambda: 1, lambda: 2)),
        (ValueError, lambda flag: tf.cond([flag], lambda: 1, lambda: 2)),
        (TypeError, lambda flag: tf.cond(flag, lambda: 1)),
        (TypeError, lambda flag: tf.cond(flag, 1, 2)),
        (ValueError, lambda flag: tf.cond(flag, lambda: None, lambda: None)),
        (ValueError, lambda flag: tf.cond(flag, list, list)),
        (ValueError, lambda flag: tf.cond(flag, lambda: 1, lambda: 2.0)),
        (TypeError, lambda flag: tf.cond(flag, lambda: [1, 2], lambda: (1, 2))),
        (TypeError, lambda flag: tf.case([(True, lambda: 1)], lambda: 2)),
        (TypeError, lambda flag: tf.switch_case(0, [lambda: 1])),
        (ValueError, lambda flag: tf.switch_case(tf.constant(0), {0: lambda: 1, 2: lambda: 2})),
    ],
)
def test_bad_arguments(flag, error, build):
    with pytest.raises(error):
        build(flag)
    assert tf.get_default_graph().is_fetchable(tf.constant(1))


def test_a_switch_of_many_branches():
    index = tf.placeholder(tf.int32, [])
    result = tf.switch_case(index, [lambda k=k: k * k for k in range(400)])
    with tf.Session(passes=tf.passes.reference_pipeline()) as session:
        assert [session.run(result, {index: k}) for k in (0, 123, -1, 400)] == [0, 123**2, 399**2, 399**2]


def test_case_and_switch_case():
    x = tf.placeholder(tf.int32, [])
    pairs = [(x < 1, lambda: 10), (x < 2, lambda: 20)]
    functions = [lambda: 0, lambda: 100]
    results = [tf.case(pairs, lambda: 30), tf.switch_case(x, functions), tf.switch_case(x, functions, lambda: 7)]
    with tf.Session() as session:
        found = [session.run(results, {x: value}) for value in (-1, 0, 1, 2)]
        assert np.transpose(found).tolist() == [[10, 10, 20, 30], [100, 0, 100, 100], [7, 0, 100, 7]]
        exclusive = tf.case(pairs, exclusive=True)
        assert session.run(exclusive, {x: 1}) == 20
        with pytest.raises(tf.errors.InvalidArgumentError, match="more than 1"):
            session.run(exclusive, {x: 0})
        with pytest.raises(tf.errors.InvalidArgumentError, match="None of conditions"):
            session.run(exclusive, {x: 2})
