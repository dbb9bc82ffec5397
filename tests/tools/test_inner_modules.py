"""The private helpers of TensorFlow's inner modules. The expected values are those of TensorFlow 1.15."""

import functools
import unittest

import numpy as np
import pytest
from absl.testing import parameterized

import minigraph as tf
from minigraph.runtime import fetches
from minigraph.tools.alias import modules


def module(name):
    return modules.find_module(f"tensorflow.python.{name}")


@pytest.fixture
def session():
    with tf.Session(passes=tf.passes.reference_pipeline()) as opened:
        yield opened


def test_inner_files_are_found_after_their_public_namesakes():
    assert modules.find_module("tensorflow.layers").dense is module("layers").dense
    assert modules.find_module("tensorflow.keras.utils").normalize is module("keras.utils.np_utils").normalize
    assert module("layers").utils.convert_data_format("channels_first", 5) == "NCDHW"


def test_a_merge_runs_only_the_side_that_is_taken(session):
    flow, x, choice, total = (
        module("ops.control_flow_ops"),
        tf.constant(2.0),
        tf.placeholder(tf.int32),
        tf.Variable(0.0),
    )

    def variant(case):
        value = flow.switch(x, tf.equal(choice, case))[1]
        with tf.control_dependencies([total.assign_add(value * 10**case)]):
            return tf.cond(value > 0, lambda: value ** (case + 1), lambda: value)

    y, index = flow.merge([variant(case) for case in range(3)])
    results = [y, index, *tf.gradients(y, x)]
    session.run(total.initializer)
    assert [session.run(results, {choice: case}) for case in (2, 0)] == [[8, 2, 12], [2, 0, 1]]
    assert (session.run(total), y.shape) == (202, [])
    with pytest.raises(tf.errors.InvalidArgumentError, match="No input of this merge has a value"):
        session.run(y, {choice: 3})


def test_switches_nest(session):
    flow, (outer, inner) = module("ops.control_flow_ops"), (tf.placeholder(tf.bool, []) for _ in "ab")
    untouched, passed = flow.switch(10, outer)
    first, second = flow.switch(passed, inner)
    y = flow.merge([flow.merge([first + 1, second + 2]).output, untouched]).output
    assert [session.run(y, {outer: a, inner: b}) for a in (0, 1) for b in (0, 1)] == [10, 10, 11, 12]
    assert session.run(passed, {outer: True}) == 10
    with pytest.raises(tf.errors.InvalidArgumentError, match="does not have value"):
        session.run(passed, {outer: False})


def test_the_functions_of_version_2_rename_their_arguments(session):
    x = np.arange(9.0).reshape(1, 3, 3, 1)
    results = [
        module("ops.nn_ops").convolution_v2(x, filters=np.ones([2, 2, 1, 1]), dilations=[2, 2]),
        module("ops.nn_impl").moments_v2(x, [1, 2], keepdims=True)[0],
        module("ops.array_ops").pad_v2([1], [[1, 0]], "CONSTANT", 7),
        module("ops.nn_ops").in_top_k_v2([0], [[2.0, 1.0]], 1),
    ]
    assert [each.tolist() for each in session.run(results)] == [[[[[16]]]], [[[[4]]]], [7, 1], [True]]


def test_ops_without_a_public_name(session):
    results = [
        module("ops.math_ops")._bucketize([-5, 0, 3, 9], [0, 3, 8]),
        module("ops.gen_math_ops").bucketize(input=[2**24 + 3], boundaries=[2.0**24 + 4]),  # It rounds to float32.
        module("ops.nn_ops").data_format_dim_map([0, -1, 1, 2]),
        module("ops.nn_ops").data_format_vec_permute([7, 4, 9, 3]),
        module("ops.inplace_ops").inplace_add([[1], [2]], 1, [5]),
    ]
    assert [each.tolist() for each in session.run(results)] == [
        [0, 1, 2, 3],
        [1],
        [0, 1, 2, 3],
        [7, 3, 4, 9],
        [[1], [7]],
    ]


def test_lengths_of_convolutions():
    utils, paddings = module("layers.utils"), ("same", "valid", "full")
    functions = (utils.conv_output_length, utils.conv_input_length, utils.deconv_output_length)
    assert [f(7, 3, padding, 2) for f in functions for padding in paddings] == [4, 3, 5, 13, 15, 11, 14, 15, 11]


@pytest.mark.parametrize("mode", [tf.graph_mode, tf.eager_mode])
def test_the_gradient_checker_takes_functions(mode, session):
    checker = module("ops.gradient_checker_v2")
    with mode():
        derived, measured = checker.compute_gradient(lambda a, b: a * b * b, [np.array([1.0, 2]), np.array([3.0, 4])])
    assert [np.diag(each).tolist() for each in derived] == [[9, 16], [6, 16]]
    assert checker.max_error(derived, measured) < 1e-9


def test_scoped_meta_graphs_give_their_variables():
    with tf.name_scope("old"):
        tf.Variable(1.0, name="v")
    copied = module("framework.meta_graph").copy_scoped_meta_graph("old", "new")
    assert {key: each.name for key, each in copied.items()} == {"v:0": "new/v:0"}


def test_the_global_step_is_read_before_it_moves(session):
    util, step = module("training.training_util"), tf.train.get_or_create_global_step()
    both = [util._get_or_create_global_step_read(), util._increment_global_step(2)]
    session.run(step.initializer)
    assert [session.run(both), session.run(both)] == [[0, 2], [2, 4]]


def test_a_hessian_times_a_vector(session):
    x = tf.constant([1.0, 2.0])
    (product,) = module("ops.gradients_impl")._hessian_vector_product(tf.reduce_sum(x**3), [x], [x])
    assert session.run(product).tolist() == [6, 24]


def test_the_store_and_scopes_behind_get_variable():
    scopes = module("ops.variable_scope")
    store = scopes._get_default_variable_store()
    assert store.get_variable("v", [1]) is store.get_variable("v", [1]) is store._vars["v"]
    with scopes._pure_variable_scope("a"):
        assert (tf.get_variable("v", [1]).name, tf.constant(1).name) == ("a/v:0", "Const:0")
    assert scopes._get_unique_variable_scope("a") == "a_1"


def test_a_slot_may_live_apart():
    with tf.device("/job:a"):
        v = tf.Variable([1.0])
    with tf.device("/job:b"):
        assert module("training.slot_creator").create_zeros_slot(v, "z", colocate_with_primary=False).device == "/job:b"


def test_a_session_learns_a_class(session, monkeypatch):
    class Squared:
        def __init__(self, x):
            self.square = tf.square(x)

    monkeypatch.setattr(fetches, "_expansions", [])
    register = module("client.session").register_session_run_conversion_functions
    register(Squared, lambda each: ([each.square], sum), lambda each, value: [(each.square, value)])
    squared = Squared(3)
    assert (session.run({"a": squared}), session.run(squared.square * 2, {squared: 4})) == ({"a": 9}, 8)
    with pytest.raises(ValueError, match="already been registered"):
        register(Squared, None)


def test_attributes_are_messages_and_can_be_added():
    with tf.get_default_graph()._attr_scope({"_note": tf.AttrValue(i=3)}):
        x = tf.placeholder(tf.float32, [None, 2])
    y = x + 1.5
    y.op._set_attr("_note", tf.AttrValue(s=b"own"))
    assert [x.op.get_attr("_note"), y.op.get_attr("_note")] == [3, b"own"]
    assert [each.size for each in x.op.get_attr("shape").dim] == [-1, 2]
    assert y.op.inputs[1].op.get_attr("value").float_val == [1.5]
    assert [each.name for each in y.op.op_def.input_arg] == ["x", "y"]
    assert {y.experimental_ref(): 1}[y.experimental_ref()] == 1 and y.experimental_ref().deref() is y


def test_devices_merge():
    merge = module("framework.device").merge_device
    with tf.device(merge("/gpu:0")), tf.device(merge("/job:w")):
        assert tf.constant(1).device == "/job:w/device:GPU:0"


def test_whole_files(tmp_path):
    file_io, path = module("lib.io.file_io"), str(tmp_path / "a")
    file_io.write_string_to_file(path, "first")
    with pytest.raises(tf.errors.AlreadyExistsError):
        file_io.atomic_write_string_to_file(path, "second", overwrite=False)
    assert file_io.read_file_to_string(path) == "first"


def test_the_arguments_that_a_function_still_takes():
    assert module("util.function_utils").fn_args(functools.partial(lambda a, b, c: 0, 1, c=2)) == ("b",)


def test_a_wrapper_can_forward_a_tensors_operators(session):
    names = tf.Tensor.OVERLOADABLE_OPERATORS
    assert len(names) == 34
    forwarded = {name: lambda _, *args, name=name: getattr(tf.Tensor, name)(tf.range(3), *args) for name in names}
    wrapper = type("Wrapper", (), forwarded)()
    assert session.run(1 - wrapper).tolist() == [1, 0, -1]
    with pytest.raises(TypeError, match="as a Python `bool`"):
        tf.Tensor.__nonzero__(tf.constant(True))


def test_a_session_keeps_its_config():
    assert tf.Session(config=tf.ConfigProto(inter_op_parallelism_threads=3))._config.inter_op_parallelism_threads == 3


def test_a_test_gets_each_strategy_that_can_run():
    combinations, strategies, seen = module("distribute.combinations"), module("distribute.strategy_combinations"), []
    chosen = [strategies.mirrored_strategy_with_one_cpu, strategies.mirrored_strategy_with_two_gpus]

    @combinations.generate(combinations.combine(distribution=chosen, mode="graph"))
    class Case(parameterized.TestCase):
        def test_one(self, distribution):
            seen.append(type(distribution))

    result = unittest.defaultTestLoader.loadTestsFromTestCase(Case).run(unittest.TestResult())
    assert (seen, len(result.skipped), result.errors) == ([tf.distribute.MirroredStrategy], 1, [])


def test_hooks_run_around_a_bare_session(session):
    x = tf.placeholder(tf.int32)
    hooked = module("training.monitored_session")._HookedSession(session, [tf.train.FeedFnHook(lambda: {x: 2})])
    assert (hooked.run(x + 1), hooked.should_stop(), hooked.graph) == (3, False, session.graph)


def test_a_settled_convolution_and_its_fans(session):
    convolve = module("ops.nn_ops").Convolution([1, 4, 1], [2, 1, 3], "VALID", strides=[2])
    assert session.run(convolve(tf.ones([1, 4, 1]), tf.ones([2, 1, 3]))).tolist() == [[[2] * 3] * 2]
    assert module("ops.init_ops")._compute_fans([2, 1, 3]) == (2, 6)


def test_control_flow_on_functions(session):
    ops, on_floats = module("ops.functional_ops"), module("framework.function").Defun(tf.float32, tf.float32)
    branches = on_floats(lambda a, b: a + b), on_floats(lambda a, b: a - b)
    chosen = [ops.If(cond, [1.0, 2.0], *branches) for cond in (0.0, 2, "", "a", [0], np.zeros(0), True)]
    assert session.run(chosen) == [[-1], [3], [-1], [3], [3], [-1], [3]]
    summing = on_floats(lambda n, total: n), on_floats(lambda n, total: (n - 1, total + n))
    assert session.run(ops.While([3.0, 0.0], *summing)) == [0, 6]
    assert session.run(ops.For(5, 0, -2, [0.0], lambda i, total: total + tf.to_float(i))) == [9]


@pytest.mark.parametrize(
    ("x", "axis", "expected"),
    [
        ([[2, 0, 2], [1, 0, 2], [2, 0, 2]], [0], [[[2, 0, 2], [1, 0, 2]], [0, 1, 0], [2, 1]]),
        ([[1, 0, 1], [2, 0, 2], [1, 0, 1]], [-1], [[[1, 0], [2, 0], [1, 0]], [0, 1, 0], [2, 1]]),
        ([3, 1, 3], np.zeros(0, np.int32), [[3, 1], [0, 1, 0], [2, 1]]),
        (np.zeros((0, 2)), [0], [[], [], []]),
        (np.zeros((2, 0)), [0], [[[]], [0, 0], [2]]),
    ],
)
def test_the_distinct_slices_along_an_axis(session, x, axis, expected):
    ops = module("ops.gen_array_ops")
    found = session.run([*ops.unique_with_counts_v2(x, axis), *ops.unique_v2(x, axis)])
    assert [each.tolist() for each in found] == expected + expected[:2]


def test_the_files_of_contrib_layers_have_what_only_slim_makes_public():
    package = "tensorflow.contrib.layers.python.layers"
    assert modules.find_module(f"{package}.layers").pool is tf.contrib.slim.pool
    assert modules.find_module(f"{package}.optimizers").adaptive_clipping_fn is tf.contrib.slim.adaptive_clipping_fn
    assert modules.find_module(f"{package}.utils").last_dimension is tf.contrib.slim.utils.last_dimension


def test_networks_import_by_their_inner_paths():
    for path in ("nets.resnet_v2", "python.slim.nets.resnet_v2"):
        assert modules.find_module(f"tensorflow.contrib.slim.{path}").resnet_v2_101.__name__ == "resnet_v2_101"
