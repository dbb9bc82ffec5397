import copy
import gc
import pickle
import threading
import weakref

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import minigraph as tf
from minigraph.runtime.eager import heavy, state


@pytest.fixture(autouse=True)
def eager(fresh_graph):
    with tf.eager_mode():
        yield
        tf.set_random_seed(None)


def test_modes_nest_and_belong_to_a_thread():
    seen = []
    thread = threading.Thread(target=lambda: seen.append(tf.executing_eagerly()))
    thread.start()
    thread.join()
    assert tf.executing_eagerly() and seen == [False]
    with tf.Graph().as_default():
        assert not tf.executing_eagerly()
    with tf.graph_mode():
        tf.reset_default_graph()
        assert tf.Session().run(tf.constant(2) + 3) == 5


def test_enabling_is_for_all_threads_and_comes_before_any_graph():
    def probe():
        tf.enable_eager_execution()
        seen.append(int(tf.constant(1) + 1))
        tf.disable_eager_execution()
        tf.constant(1)
        with pytest.raises(ValueError, match="startup"):
            tf.enable_eager_execution()
        seen.append(tf.executing_eagerly())

    seen = []
    thread = threading.Thread(target=probe)
    thread.start()
    thread.join()
    assert seen == [2, False]


def test_tensors_follow_pythons_protocols():
    x = tf.constant([[1.0, 2.0], [3.0, 4.0]])
    assert len(x) == 2 and [row.numpy().tolist() for row in x] == [[1, 2], [3, 4]]
    assert float(x[1, 0]) == 3 and int(x[0, 1]) == 2 and "abc"[tf.constant(1)] == "b"
    assert x[0, 0] < 2 and not x[1, 1] < 2 and f"{x[0, 0]:.1f}" == "1.0"
    assert_array_equal(np.ones(2, np.float32) + x, [[2, 3], [4, 5]])
    assert np.sum(x) == 10 and tf.constant("a").numpy() == b"a"
    assert str(x[0]) == "tf.Tensor([1. 2.], shape=(2,), dtype=float32)"
    assert_array_equal(pickle.loads(pickle.dumps(x)), x)
    assert_array_equal(tf.constant(x), tf.stack([x[0], [3.0, x[1, 1]]]))
    x.numpy()[:] = 0
    np.asarray(x)[:] = 0
    assert np.sum(x) == 10
    with pytest.raises(TypeError):
        len(x[0, 0])
    with pytest.raises(ValueError, match="ambiguous"):
        bool(x)


def test_a_repeated_call_tells_apart_all_that_matters():
    x, m = tf.constant([1.0, 2.0]), tf.reshape(tf.range(6.0), [2, 3])
    for _ in range(2):
        assert_array_equal(1 / (x * 0.0), [np.inf] * 2)
        assert_array_equal(1 / (x * -0.0), [-np.inf] * 2)
        assert_array_equal([x - x, x - 2 * x, 1 - x, x - 1], [[0, 0], [-1, -2], [0, -1], [0, 1]])
        for axis in range(2):
            assert_array_equal(tf.reduce_sum(m, tf.constant(axis)), np.sum(m.numpy(), axis))
            assert_array_equal(tf.concat([m, -m], axis), np.concatenate([m, -m.numpy()], axis))
            assert tf.zeros(tf.constant([axis, 2])).shape == (axis, 2)
            assert_array_equal(tf.boolean_mask(x, x > axis), [1, 2][axis:])


def many_ops(x, images, ids):
    kernel = tf.reshape(tf.range(8.0), [2, 2, 1, 2])
    pooled = tf.nn.max_pool(tf.nn.conv2d(images, kernel, [1, 1, 1, 1], "SAME"), [1, 2, 2, 1], [1, 2, 2, 1], "VALID")
    return [
        pooled,
        tf.matmul(x, x, transpose_a=True),
        tf.matmul(x, x, transpose_b=True),
        tf.einsum("ij,kj->ki", x, 2 * x + 1),
        tf.nn.sparse_softmax_cross_entropy_with_logits(labels=ids, logits=x),
        tf.nn.top_k(x, 2).values,
        tf.gather(x, ids),
        tf.pad(x, [[1, 0], [0, 2]], "REFLECT")[::-1, 1::2],
        tf.cast(tf.cast(x, tf.float16) * 3, tf.float32),
        tf.unsorted_segment_sum(x, ids, 4),
        tf.cumsum(tf.sigmoid(x), 1),
        tf.nn.moments(x, [0])[1],
        tf.map_fn(lambda row: row * row, x),
        tf.scan(tf.multiply, x),
        tf.cond(x[0, 0] > 0, lambda: x * 2, lambda: x * 3),
        tf.while_loop(lambda i, y: i < 3, lambda i, y: (i + 1, tf.tanh(y)), (0, x))[1],
        tf.case([(x[0, 0] > 9, lambda: x)], lambda: -x),
    ]


def test_values_and_gradients_equal_those_of_a_graph():
    rng = np.random.default_rng(0)
    arrays = [rng.normal(size=(3, 4)).astype("f"), rng.normal(size=(1, 4, 4, 1)).astype("f"), np.int32([2, 0, 2])]
    with tf.Graph().as_default(), tf.Session(passes=tf.passes.reference_pipeline()) as session:
        inputs = [*map(tf.constant, arrays)]
        values = many_ops(*inputs)
        expected = session.run([*values, *map(tf.convert_to_tensor, tf.gradients([y**2 for y in values], inputs[:2]))])
    for _ in range(2):
        inputs = [*map(tf.constant, arrays)]
        with tf.GradientTape() as tape:
            tape.watch(inputs[:2])
            values = many_ops(*inputs)
            squares = [y**2 for y in values]
        for found, wanted in zip(values + tape.gradient(squares, inputs[:2]), expected, strict=True):
            assert_allclose(tf.convert_to_tensor(found), wanted, rtol=1e-5, atol=1e-6)


def test_bad_input_names_the_cause_and_the_line():
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"(?s)Incompatible shapes.*test_eager\.py"):
        tf.ones([2]) + tf.ones([3])
    assert tf.gather([1, 2], 1).numpy() == 2
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"test_eager\.py"):
        tf.gather([1, 2], 5)
    with pytest.raises(tf.errors.InvalidArgumentError, match="too small"):
        tf.Assert(tf.constant(1) > 2, ["too small"])
    with pytest.raises(RuntimeError, match="placeholder"):
        tf.placeholder(tf.float32)
    with pytest.raises(RuntimeError, match="GradientTape"):
        tf.gradients(tf.constant(1.0), tf.constant(1.0))
    variable = tf.Variable(1.0)
    with tf.Graph().as_default(), pytest.raises(RuntimeError, match="made eagerly"):
        variable + 1


def test_variables_change_and_their_reads_do_not():
    v = tf.Variable([1.0, 2.0, 3.0])
    before, other = v.read_value(), tf.Variable(v)
    v.assign_add([1, 1, 1]).assign_sub([0, 0, 2])
    v[0].assign(7.0)
    tf.scatter_add(v, [1, 1], [1.0, 1.0])
    assert [each.numpy().tolist() for each in (before, other, v)] == [[1, 2, 3], [1, 2, 3], [7, 5, 2]]
    assert v.name == other.name == "Variable:0" and not tf.global_variables()
    twin = copy.deepcopy(v)
    twin.assign(tf.zeros([3]))
    assert_array_equal(v, [7, 5, 2])
    with pytest.raises((ValueError, tf.errors.InvalidArgumentError), match="hape"):
        v.assign([1.0])


def test_a_variable_is_freed_with_its_last_reference():
    key = tf.get_variable("w", [2]).handle.key
    gc.collect()
    assert key not in state.storage.arrays


def test_templates_share_their_variables():
    scale = tf.make_template("t", lambda x: x * tf.get_variable("w", initializer=2.0))
    scale(1.0)
    scale.variables[0].assign(5.0)
    assert float(scale(2.0)) == 10 and len(scale.trainable_variables) == 1


def test_seeds_give_tensorflows_numbers():
    for _ in range(2):
        tf.set_random_seed(1234)
        drawn = [tf.random_uniform([1], seed=seed)[0] for seed in (None, None, 1, 1)]
        assert_allclose(drawn, [0.5380393, 0.3253647, 0.1689806, 0.7539084], rtol=1e-6)


def test_tapes_nest_and_persist():
    x = tf.constant(3.0)
    with tf.GradientTape() as outer, tf.GradientTape(persistent=True) as inner:
        outer.watch(x)
        inner.watch(x)
        y = x * x
        z = y * y
        slope = inner.gradient(z, x)
    assert [float(each) for each in (slope, inner.gradient(z, y), outer.gradient(slope, x))] == [108, 18, 108]
    with pytest.raises(RuntimeError, match="once"):
        outer.gradient(slope, x)


def test_a_tape_follows_only_what_it_watches():
    v, frozen, x = tf.Variable(2.0), tf.Variable(3.0, trainable=False), tf.constant(4.0)
    with tf.GradientTape(persistent=True) as tape:
        y = v * frozen * x
        with tape.stop_recording():
            unseen = v * v
        y += unseen + tf.stop_gradient(v)
    assert tape.watched_variables() == (v,)
    found = tape.gradient(y, {"v": v, "rest": [frozen, x]})
    assert float(found["v"]) == 12 and found["rest"] == [None, None]
    assert float(tape.gradient(y, x, unconnected_gradients="zero")) == 0
    assert float(tape.gradient(y, v, output_gradients=tf.constant(2.0))) == 24
    with tf.GradientTape(watch_accessed_variables=False) as tape:
        y = v * v
    assert tape.gradient(y, v) is None
    with tf.GradientTape() as tape:
        y = v * v
        tape.reset()
        y += 5 * v
    assert float(tape.gradient(y, v)) == 5


def test_a_result_does_not_keep_its_history():
    v = tf.Variable(2.0)
    with tf.GradientTape() as tape:
        middle = v * v
        y = middle * v
    reference = weakref.ref(middle)
    tape.gradient(y, v)
    del middle
    gc.collect()
    assert reference() is None


def test_the_gradient_of_a_lookup_is_sparse():
    table = tf.Variable(tf.ones([5, 2]))
    with tf.GradientTape() as tape:
        y = tf.nn.embedding_lookup(table, [3, 1])
    assert tape.gradient(y, table).indices.numpy().tolist() == [3, 1]


@pytest.mark.parametrize("in_graph", [False, True])
def test_jacobians(in_graph):
    def jacobians():
        x = tf.constant([[1.0, 2.0], [3.0, 4.0]])
        with tf.GradientTape(persistent=True) as tape:
            tape.watch(x)
            y = x * x[:, ::-1] + x
        return tape.jacobian(y, x), tape.batch_jacobian(y, x)

    whole, batched = (tf.function(jacobians) if in_graph else jacobians)()
    assert_array_equal(batched, [[[3, 1], [2, 2]], [[5, 3], [4, 4]]])
    assert_array_equal(whole, np.einsum("bij,bc->bicj", batched, np.eye(2)))


def test_custom_gradients_with_variables():
    w = tf.Variable(3.0)

    @tf.custom_gradient
    def scaled(x):
        return x * w, lambda dy, variables: (dy * 10, [dy * 20])

    for call in (scaled, tf.function(scaled)):
        x = tf.constant(2.0)
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = call(x)
        assert [float(y), *map(float, tape.gradient(y, [x, w]))] == [6, 10, 20]


def test_py_function_runs_once_and_has_a_gradient():
    calls = []

    def cube(x):
        calls.append(x.numpy())
        return x**3

    assert float(tf.py_function(cube, [2.0], tf.float32)) == 8
    with tf.Graph().as_default(), tf.Session() as session:
        x = tf.constant(2.0)
        y = tf.py_function(cube, [x], tf.float32)
        assert session.run([y, *tf.gradients(y, x)]) == [8, 12]
    assert calls == [2, 2]


OPTIMIZERS = {
    "adam": tf.train.AdamOptimizer,
    "momentum": lambda rate: tf.train.MomentumOptimizer(rate, 0.9),
    "rmsprop": tf.train.RMSPropOptimizer,
}


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_training_is_the_same_in_a_graph_eagerly_and_in_a_function(name):
    x = np.random.default_rng(0).normal(size=(6, 3)).astype("f")

    def build():
        dense = tf.layers.Dense(
            2, kernel_initializer=tf.constant_initializer(x[0:2].T), kernel_regularizer=tf.nn.l2_loss, use_bias=False
        )
        norm, step = tf.layers.BatchNormalization(momentum=0.5), tf.Variable(0, trainable=False)
        optimizer, ema = (
            OPTIMIZERS[name](tf.train.exponential_decay(0.1, step, 2, 0.5)),
            tf.train.ExponentialMovingAverage(0.5),
        )
        dense(x)
        ema.apply(dense.variables)  # An eager average starts at the value of the moment.

        def loss():
            return tf.reduce_mean(tf.sin(norm(dense(x), training=True))) + tf.add_n(dense.losses)

        def train():
            with tf.control_dependencies([optimizer.minimize(loss, step)]):
                return tf.group(ema.apply(dense.variables), norm.updates)

        return train, lambda: [*dense.variables, *norm.variables, ema.average(dense.kernel), step]

    with tf.Graph().as_default(), tf.Session(passes=tf.passes.reference_pipeline()) as session:
        train, results = build()
        update = train()
        session.run(tf.global_variables_initializer())
        for _ in range(3):
            session.run(update)
        expected = session.run(results())
    train, results = build()
    for step in (train, tf.function(train), train):
        step()
    for found, wanted in zip(results(), expected, strict=True):
        assert_allclose(found, wanted, rtol=1e-4, atol=1e-6)


def test_debiased_averages_count_their_updates():
    average = tf.Variable(0.0)
    tf.train.assign_moving_average(average, 10.0, 0.5)
    tf.train.assign_moving_average(average, 4.0, 0.5)
    assert_allclose(average, 6)


def test_modules_list_and_save_their_variables(tmp_path):
    class TwoParts(tf.Module):
        def __init__(self, inner=None):
            super().__init__()
            with self.name_scope:
                self.parts = {"w": tf.Variable(1.0, name="w"), "count": tf.Variable(0, False, name="count")}
            self.inner = inner

    layer = tf.layers.Dense(1)
    layer(tf.ones([1, 1]))
    module = TwoParts(TwoParts(layer))
    assert [each.name for each in module.variables[:2]] == ["two_parts/count:0", "two_parts/w:0"]
    assert (len(module.variables), len(module.trainable_variables), module.submodules) == (6, 4, (module.inner, layer))
    module.inner.parts["w"].assign(5.0)
    path = tf.train.Checkpoint(module=module).save(tmp_path / "model")
    fresh = TwoParts(TwoParts())
    tf.train.Checkpoint(module=fresh).restore(path).expect_partial()
    assert float(fresh.inner.parts["w"]) == 5


def test_the_gradient_functions_of_contrib():
    tfe = tf.contrib.eager
    slope = tfe.gradients_function(lambda x, y: x * x * y, params=["x"])
    assert float(slope(3.0, 2.0)[0]) == 12
    assert float(tfe.gradients_function(lambda x: slope(x, 2.0)[0])(3.0)[0]) == 4
    w = tfe.Variable(2.0)
    ((gradient, variable),) = tfe.implicit_gradients(lambda x: w * x)(5.0)
    assert float(gradient) == 5 and variable is w
    store = tfe.EagerVariableStore()
    with store.as_default():
        assert tf.get_variable("v", []) is tf.get_variable("v", []) is store.variables()[0]


@pytest.mark.parametrize("size", [1, 7, 512, 513])
def test_few_and_many_random_numbers_are_those_of_a_graph(size):
    def draws():
        tf.set_random_seed(5)
        return [draw([size], seed=3) for draw in (tf.random_uniform, tf.truncated_normal)]

    with tf.Graph().as_default(), tf.Session(passes=tf.passes.reference_pipeline()) as session:
        wanted = session.run(draws())
    try:
        assert_array_equal(draws(), wanted)
    finally:
        tf.set_random_seed(None)


def test_large_convolutions_and_their_gradients_are_those_of_the_evaluator():
    rng = np.random.default_rng(0)
    images, kernel = rng.normal(size=(4, 64, 64, 4)).astype("f"), rng.normal(size=(3, 3, 4, 4)).astype("f")

    def results():
        inputs = [tf.constant(images), tf.constant(kernel)]
        with tf.GradientTape() as tape:
            tape.watch(inputs)
            y = tf.nn.avg_pool(tf.nn.conv2d(*inputs, [1, 1, 1, 1], "SAME"), 2, 2, "VALID")
        return [y, *tape.gradient(y, inputs)]

    with tf.Graph().as_default(), tf.Session(passes=tf.passes.reference_pipeline()) as session:
        wanted = session.run(results())
    for found, each in zip(results(), wanted):
        assert_allclose(found, each, atol=1e-4 * np.abs(each).max())


def test_a_restored_tensor_does_not_change_with_a_variable_that_is_assigned_it(tmp_path):
    v, prefix = tf.Variable(tf.ones([1 << 15])), str(tmp_path / "m")
    tf.train.Saver({"v": v}).save(None, prefix)
    [restored] = tf.raw_ops.RestoreV2(prefix=prefix, tensor_names=["v"], shape_and_slices=[""], dtypes=[tf.float32])
    v.assign(restored)
    v.assign_add(restored)
    assert_array_equal([restored, v], [np.full(1 << 15, 1), np.full(1 << 15, 2)])


@pytest.mark.parametrize("dtype", [None, tf.int32, tf.float32])
@pytest.mark.parametrize(
    "value", [0, -3, 2**31 - 1, 2**31, -(2**31), 2**24 + 1, [1, 2], (3,), [1, 2.5], [True], 1.5, []]
)
def test_eager_constants_are_those_of_a_graph(value, dtype):
    def made(read):
        try:
            array = read(tf.constant(value, dtype))
        except TypeError:
            return TypeError
        return array.dtype, array.tolist()

    with tf.Graph().as_default():
        wanted = made(lambda x: x.op.attrs["value"])
    assert made(np.asarray) == wanted


@pytest.mark.parametrize(("size", "is_compiled"), [(64, False), (1 << 16, True)])
def test_large_ops_of_several_passes_are_compiled(size, is_compiled, monkeypatch):
    monkeypatch.setattr(heavy, "_steps", {})
    x = np.linspace(-5, 5, size + 3, dtype=np.float32)
    with tf.eager_mode():
        np.testing.assert_allclose(tf.nn.softplus(x) + x, np.logaddexp(x, 0) + x, rtol=1e-6, atol=1e-6)
    assert [key[0] for key in heavy._steps] == ["Softplus"] * is_compiled
