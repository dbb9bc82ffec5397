import contextlib
import threading
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import minigraph as tf

AGGREGATION, ON_READ = tf.VariableAggregation, tf.VariableSynchronization.ON_READ
RNG = np.random.default_rng(0)
X, IDS = RNG.normal(size=(7, 3)).astype("f"), np.int32([0, 3, 3, 1, 0, 3, 2])


def cpus(count):
    return [f"/cpu:{index}" for index in range(count)]


STRATEGIES = {
    "default": tf.distribute.get_strategy,
    "one": lambda: tf.distribute.OneDeviceStrategy("/cpu:1"),
    "mirrored2": lambda: tf.distribute.MirroredStrategy(cpus(2)),
    "mirrored3": lambda: tf.distribute.MirroredStrategy(cpus(3)),
    "central": lambda: tf.distribute.experimental.CentralStorageStrategy(cpus(2)),
}


@contextlib.contextmanager
def world(mode, compiled=False):
    """Gives the function that turns what was built into values, after initializing new variables."""
    if mode == "eager":
        with tf.eager_mode():
            yield lambda fetches: tf.nest.map_structure(lambda x: x if x is None else x.numpy(), fetches)
        return
    config, passes = tf.ConfigProto(device_count={"CPU": 3}), None if compiled else tf.passes.reference_pipeline()
    with tf.Graph().as_default(), tf.Session(config=config, passes=passes) as session:
        known = set()

        def evaluate(fetches):
            fresh = [each for each in tf.global_variables() + tf.local_variables() if each not in known]
            known.update(fresh)
            session.run([each.initializer for each in fresh])
            return session.run(fetches)

        yield evaluate


@pytest.fixture(params=["graph", "eager"])
def evaluate(request):
    with world(request.param) as function:
        yield function


@pytest.fixture
def mirrored():
    return STRATEGIES["mirrored2"]()


def one_and_three():
    return 1 + 2 * tf.cast(tf.distribute.get_replica_context().replica_id_in_sync_group, tf.float32)


def test_contexts(mirrored):
    def where():
        return tf.distribute.has_strategy(), tf.distribute.in_cross_replica_context()

    def replica():
        context = tf.distribute.get_replica_context()
        return where(), context.merge_call(lambda _: where()), tf.constant(0.0, name="c")

    assert where() == (False, False) and replica()[:2] == ((False, False), (False, True))
    with mirrored.scope(), tf.name_scope("outer"):
        assert where() == (True, True)
        inside, merged, constants = mirrored.run(replica)
        with pytest.raises(RuntimeError, match="Mixing"), STRATEGIES["one"]().scope():
            pass
    assert (inside, merged) == ((True, False), (True, True))
    assert [(each.name, each.device[-5:]) for each in mirrored.experimental_local_results(constants)] == [
        ("outer/c:0", "CPU:0"),
        ("outer/replica_1/c:0", "CPU:1"),
    ]
    assert tf.constant(0).device == ""


def test_a_failing_replica_stops_the_others(mirrored):
    def uneven(fails):
        context = tf.distribute.get_replica_context()
        if context.devices[0].endswith("0"):
            context.merge_call(lambda _: None)
        elif fails:
            raise KeyError("second")

    with pytest.raises(KeyError, match="second"):
        mirrored.run(uneven, [True])
    with pytest.raises(RuntimeError, match="different number"):
        mirrored.run(uneven, [False])
    for thread in threading.enumerate():
        if type(thread).__name__ == "_Replica":
            thread.join(5)
            assert not thread.is_alive()


def test_replicas_share_the_variables_that_they_make(mirrored):
    def model():
        return tf.layers.dense(tf.ones([1, 2]), 1, use_bias=False), tf.Variable(1.0, name="z")

    with world("graph") as evaluate:
        outputs, z = mirrored.run(model)
        assert [each.name for each in tf.trainable_variables()] == ["dense/kernel:0", "z:0"]
        assert [each.name for each in mirrored.experimental_local_results(z)] == ["z:0", "z/replica_1:0"]
        assert_array_equal(*evaluate(mirrored.experimental_local_results(outputs)))


@pytest.mark.parametrize("name", ["mirrored2", "central"])
def test_updates_in_replicas_are_aggregated(name, evaluate):
    strategy = STRATEGIES[name]()
    with strategy.scope():
        variables = [tf.Variable(0.0, aggregation=how) for how in list(AGGREGATION)[1:]]
        plain, average = tf.Variable(0.0), tf.Variable(0.0)
    evaluate(strategy.group(strategy.run(lambda: [each.assign_add(one_and_three()) for each in variables])))
    evaluate(strategy.run(lambda: tf.train.assign_moving_average(average, one_and_three(), 0.9, zero_debias=False)))
    copies = evaluate([strategy.experimental_local_results(each) for each in (*variables, average)])
    assert_allclose(np.transpose(copies), [[4, 2, 1, 0.2]] * len(copies[0]), rtol=1e-6)
    with pytest.raises(ValueError, match="aggregation"):
        strategy.run(lambda: plain.assign_add(one_and_three()))


def test_an_average_can_be_built_and_applied_in_a_replica(mirrored, evaluate):
    with mirrored.scope():
        v = tf.Variable(10.0)

    def replica():
        ema = tf.train.ExponentialMovingAverage(0.5)
        ema.apply([v])
        with tf.control_dependencies([tf.distribute.get_replica_context().merge_call(lambda _: v.assign(20.0))]):
            return ema.apply([v]), ema.average(v)

    update, average = mirrored.run(replica)
    evaluate(update)
    assert evaluate(mirrored.experimental_local_results(average)) == (15, 15)


def test_an_average_of_tensors_follows_their_mean(mirrored):
    def replica():
        ema, value = tf.train.ExponentialMovingAverage(0.5), one_and_three()
        return ema.apply([value]), ema.average(value)

    with world("graph") as evaluate:
        update, average = mirrored.run(replica)
        evaluate(update)
        assert evaluate(average) == 1


def test_updates_across_replicas_reach_every_copy(mirrored, evaluate):
    with mirrored.scope():
        v = tf.Variable([1.0, 2.0])
    evaluate(v.assign_add([1.0, 1.0]))
    evaluate(tf.scatter_add(v, [1], [10.0]))
    evaluate(v[0].assign(5.0))
    total = mirrored.extended.reduce_to("SUM", mirrored.run(lambda: one_and_three() * [1, 1]), v)
    evaluate(mirrored.extended.update(v, lambda copy, delta: copy.assign_sub(delta), (total,)))
    assert_array_equal(evaluate(mirrored.experimental_local_results(v)), [[1, 9]] * 2)


def test_variables_that_are_synchronized_on_read(mirrored, evaluate):
    with mirrored.scope():
        variables = [tf.Variable(0.0, synchronization=ON_READ, aggregation=how) for how in list(AGGREGATION)[1:]]
        with pytest.raises(ValueError, match="synchronization"):
            tf.Variable(0.0, synchronization=tf.VariableSynchronization.NONE)
    evaluate(mirrored.group(mirrored.run(lambda: [each.assign_add(one_and_three()) for each in variables])))
    assert evaluate([variables, mirrored.experimental_local_results(variables[0])]) == [[4, 2, 1], (1, 3)]
    assert evaluate([each.assign(6.0) for each in variables]) == [6, 6, 6]


def test_reductions(mirrored, evaluate):
    rows = mirrored.experimental_distribute_values_from_function(
        lambda context: tf.constant([[1.0, 2.0, 3.0], [10.0]][context.replica_id_in_sync_group])
    )
    assert evaluate([mirrored.reduce(how, rows, axis=0) for how in ("SUM", "MEAN")]) == [16, 4]

    def replica():
        x = one_and_three()
        with tf.GradientTape() as tape:
            tape.watch(x)
            total = tf.distribute.get_replica_context().all_reduce("SUM", x * x)
            y = total * one_and_three()
        return total, tape.gradient(y, x)

    assert evaluate([*map(mirrored.experimental_local_results, mirrored.run(replica))]) == [(10, 10), (8, 24)]


def test_a_tape_around_the_replicas_sees_them_all(mirrored):
    with world("eager"):
        x = tf.constant(2.0)
        with tf.GradientTape() as tape:
            tape.watch(x)
            total = mirrored.reduce("SUM", mirrored.run(lambda: x * one_and_three()))
        assert float(tape.gradient(total, x)) == 4


def test_a_gradient_across_replicas_covers_every_copy(mirrored, evaluate):
    with mirrored.scope():
        w = tf.Variable(0.0)

        def loss():
            return mirrored.reduce("SUM", mirrored.run(lambda: w * one_and_three()))

        evaluate(tf.train.GradientDescentOptimizer(1.0).minimize(loss))
    assert evaluate(mirrored.experimental_local_results(w)) == (-4, -4)


def build_training(strategy):
    """The whole batch of seven is split unevenly. The model has a sparse gradient, slots and an average."""
    with strategy.scope():
        table, step = tf.Variable(X[:4] / 2, name="table"), tf.train.get_or_create_global_step()
        dense = tf.layers.Dense(2, kernel_initializer=tf.constant_initializer(X[:2].T))
        optimizer, ema = tf.train.AdamOptimizer(0.1), tf.train.ExponentialMovingAverage(0.5)
        dense(X)
        ema.apply([table])
    count = strategy.num_replicas_in_sync
    shares = strategy.experimental_distribute_values_from_function(
        lambda context: [np.array_split(each, count)[context.replica_id_in_sync_group] for each in (X, IDS)]
    )

    def replica(x, ids):
        def loss():
            return tf.nn.compute_average_loss(tf.sin(dense(x * tf.gather(table, ids))), global_batch_size=len(X))

        with tf.control_dependencies([optimizer.minimize(loss, step)]):
            return ema.apply([table])

    def variables():
        return [table, *dense.variables, ema.average(table), step, *optimizer.variables()]

    return replica, shares, variables


def trained(name, mode):
    with world("graph" if mode == "graph" else "eager", compiled=True) as evaluate:
        tf.get_default_graph().clear_collection("global_step")
        strategy = STRATEGIES[name]()
        replica, shares, variables = build_training(strategy)
        if mode == "graph":
            update = strategy.group(strategy.run(replica, shares))
        replica = tf.function(replica) if mode == "function" else replica
        for _ in range(3):
            evaluate(update) if mode == "graph" else strategy.run(replica, shares)
        return evaluate([strategy.experimental_local_results(each) for each in variables()])


@pytest.fixture(scope="module")
def on_one_device():
    return trained("default", "eager")


@pytest.mark.parametrize(
    ("name", "mode"),
    [("mirrored2", "graph"), ("mirrored3", "graph"), ("central", "graph"), ("mirrored2", "function")]
    + [(name, "eager") for name in ("one", "mirrored2", "mirrored3", "central")],
)
def test_replicas_train_as_one_device_does_on_the_whole_batch(name, mode, on_one_device):
    for copies, (wanted,) in zip(trained(name, mode), on_one_device, strict=True):
        for found in copies:
            assert_allclose(found, wanted, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("kind", ["saver", "objects", "eager"])
def test_checkpoints_move_between_strategies(kind, tmp_path):
    path, big = None, np.arange(70000, dtype="f")
    for turn, make in enumerate([*STRATEGIES.values(), STRATEGIES["mirrored2"]]):
        with world("eager" if kind == "eager" else "graph") as evaluate, (strategy := make()).scope():
            w = tf.Variable(big, name="w")
            count = tf.Variable(7, name="count", synchronization=ON_READ, aggregation=AGGREGATION.SUM)
            saver, objects, session = (
                tf.train.Saver([w, count]),
                tf.train.Checkpoint(w=w, n=count),
                tf.get_default_session(),
            )
            evaluate([w, count])
            if path and kind == "saver":
                saver.restore(session, path)
            elif path:
                objects.restore(path).assert_consumed().run_restore_ops()
            evaluate([w.assign_add(tf.ones_like(w)), count.assign_add(1)])
            assert evaluate(count) == 8 + turn
            for found in evaluate(strategy.experimental_local_results(w)):
                assert_array_equal(found, big + turn + 1)
            prefix = str(tmp_path / str(turn))
            path = saver.save(session, prefix) if kind == "saver" else objects.save(prefix)
    assert not any("replica" in name for name, _ in tf.train.list_variables(path))


@pytest.mark.parametrize("name", ["mirrored2", "central"])
def test_batch_normalization_averages_the_replicas_statistics(name, evaluate):
    strategy, layer = STRATEGIES[name](), tf.layers.BatchNormalization(momentum=0.9)
    strategy.run(lambda: layer(one_and_three() * [[0.0], [2.0]], training=True))
    evaluate(layer.updates)
    assert_allclose(evaluate([layer.moving_mean, layer.moving_variance]), [[0.2], [1.4]], rtol=1e-6)


@pytest.mark.parametrize("name", ["mirrored2", "central"])
def test_metrics_cover_all_the_replicas(name):
    def replica():
        x = one_and_three()
        return tf.metrics.mean(x, weights=x), tf.metrics.root_mean_squared_error(x, 0.0)

    with world("graph") as evaluate:
        strategy = STRATEGIES[name]()
        (mean, first), (error, second) = strategy.run(replica)
        with strategy.scope():
            whole, third = tf.metrics.mean([1.0, 2.0])
        evaluate(strategy.group([first, second, third]))
        values = evaluate([strategy.experimental_local_results(each)[0] for each in (mean, error, whole)])
        assert_allclose(values, [2.5, 5**0.5, 1.5], rtol=1e-6)


def test_batches_are_split_and_the_last_may_be_uneven(evaluate):
    strategy = STRATEGIES["mirrored3"]()
    iterator = strategy.make_dataset_iterator(tf.data.Dataset.range(8).batch(6))
    evaluate(iterator.initialize())

    def take():
        return [each.tolist() for each in evaluate(strategy.experimental_local_results(iterator.get_next()))]

    assert [take(), take()] == [[[0, 1], [2, 3], [4, 5]], [[6], [7], []]]
    with pytest.raises(tf.errors.OutOfRangeError):
        take()


def test_a_last_round_of_batches_need_not_reach_every_replica(evaluate):
    strategy = STRATEGIES["mirrored3"]()
    iterator = strategy.make_input_fn_iterator(lambda _: tf.data.Dataset.range(7).map(lambda x: {"x": x}).batch(2))
    evaluate(iterator.initialize())

    def take():
        return [each.tolist() for each in evaluate(iterator.get_next()["x"].values)]

    assert [take(), take()] == [[[0, 1], [2, 3], [4, 5]], [[6], [], []]]
    with pytest.raises(tf.errors.OutOfRangeError):
        take()


@pytest.mark.parametrize("mode", ["graph", "eager", "function"])
def test_training_on_a_distributed_dataset_with_an_uneven_last_batch(mode):
    def train(name):
        with world("graph" if mode == "graph" else "eager") as evaluate:
            tf.get_default_graph().clear_collection("global_step")
            strategy = STRATEGIES[name]()
            replica, _, variables = build_training(strategy)
            iterator = strategy.make_dataset_iterator(tf.data.Dataset.from_tensor_slices((X, IDS)).batch(5))
            evaluate(iterator.initialize())

            def step():
                return strategy.run(replica, iterator.get_next())

            update = tf.function(step) if mode == "function" and name != "default" else step
            for _ in range(2):
                evaluate(strategy.group(step())) if mode == "graph" else update()
            return evaluate([strategy.experimental_local_results(each)[-1] for each in variables()])

    for found, wanted in zip(train("mirrored3"), train("default"), strict=True):
        assert_allclose(found, wanted, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize(
    ("aggregation", "wanted"), [("SUM", [1, 3, 4]), ("MEAN", [0.5, 1.5, 2]), ("ONLY_FIRST_REPLICA", [1, 0, 1])]
)
def test_replicas_scatter_into_a_mirrored_variable(aggregation, wanted, mirrored, evaluate):
    with mirrored.scope():
        v = tf.Variable([0.0, 0.0, 0.0], aggregation=AGGREGATION[aggregation])

    def scatter(function):
        return function(v, [[tf.distribute.get_replica_context().replica_id_in_sync_group, 2]], one_and_three())

    evaluate(mirrored.group(mirrored.run(scatter, (tf.scatter_add,))))
    assert_array_equal(evaluate(v.values), [wanted, wanted])
    if aggregation != "ONLY_FIRST_REPLICA":
        with pytest.raises(NotImplementedError, match="scatter_add"):
            mirrored.run(scatter, (tf.scatter_update,))


def test_a_replica_may_call_functions(mirrored, evaluate):
    with mirrored.scope():
        own = tf.Variable(0.0, synchronization=ON_READ, aggregation=AGGREGATION.SUM)
    runs = []
    add = tf.function(lambda x: runs.append(tf.executing_eagerly()) or own.assign_add(x))
    total = tf.function(lambda x: tf.distribute.get_replica_context().all_reduce("SUM", add(x)))
    for function, wanted in ((add, (1, 3)), (add, (2, 6)), (tf.function(lambda x: total(x)), (12, 12))):
        assert evaluate(mirrored.run(lambda f=function: f(one_and_three())).values) == wanted
    assert runs == [False, False]


@pytest.mark.parametrize("iterations", [1, 2])
def test_a_monitor_steps_until_the_input_ends(iterations, mirrored, evaluate):
    with mirrored.scope():
        w = tf.Variable(0.0)
        step = tf.distribute.StandardSingleLossStep(
            lambda: tf.data.Dataset.from_tensor_slices([1.0, 2.0, 4.0, 8.0]).batch(1),
            lambda _, x: -w * x[0],
            tf.train.GradientDescentOptimizer(1.0),
            mirrored,
            iterations,
        )
        evaluate(w)
        tf.distribute.Monitor(step, tf.get_default_session()).run_steps()
    assert evaluate(w) == 15


def test_a_graph_for_parameter_servers_builds_and_runs_here():
    cluster = tf.train.ClusterSpec({"ps": ["a:1", "b:1"], "worker": ["c:1"]})
    with tf.device(tf.train.replica_device_setter(cluster=cluster)):
        first, second, third = (tf.Variable(float(value)) for value in range(3))
        with tf.device("/cpu:0"):
            total = first + second + third
    assert [each.device for each in (first, second, third, first.initializer, total)] == [
        *["/job:ps/task:0", "/job:ps/task:1", "/job:ps/task:0", "/job:ps/task:0"],
        "/job:worker/device:CPU:0",
    ]
    assert tf.train.replica_device_setter() is None
    with tf.Session(config=tf.ConfigProto(allow_soft_placement=True)) as session:
        session.run(tf.global_variables_initializer())
        assert session.run(total) == 3


def test_a_list_is_loaded_in_shares(mirrored):
    with tf.Graph().as_default(), tf.Session(config=mirrored.update_config_proto(tf.ConfigProto())) as session:
        with mirrored.scope():
            v = tf.Variable([0.0, 0.0], synchronization=ON_READ, aggregation=AGGREGATION.SUM)
        v.load([2.0, 4.0])
        assert_array_equal(session.run([v, *v.values]), [[2, 4], [1, 2], [1, 2]])


def test_replicas_may_return_objects_of_attrs_classes(mirrored, evaluate):
    class Result:
        __attrs_attrs__ = (SimpleNamespace(name="value"),)

        def __init__(self, value):
            self.value = value

    assert evaluate(mirrored.reduce("SUM", mirrored.run(lambda: Result(one_and_three())).value)) == 4


def test_the_lower_level_that_optimizers_use(mirrored, evaluate):
    extended = mirrored.extended
    with mirrored.scope():
        v = tf.Variable(1.0)
        with extended.colocate_vars_with(v):
            count = tf.Variable(0.0)
    parts = mirrored.run(one_and_three)
    total, again = extended.batch_reduce_to("SUM", [(parts, v), (parts, count)])
    evaluate(extended.update_non_slot(extended.non_slot_devices([v]), count.assign_add, (total,)))
    assert evaluate([count.values, again.values, extended.read_var(count)]) == [(4, 4), (4, 4), 4]
    assert extended.value_container(v.values[1]) is v and extended.variable_created_in_scope(count)


def test_the_old_name_of_the_strategy_for_several_workers():
    strategy = tf.contrib.distribute.CollectiveAllReduceStrategy()
    with strategy.scope():
        v = tf.Variable(3.0)
    total = strategy.reduce("SUM", strategy.run(lambda: v * 2), axis=None)
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        assert session.run(total) == 6
    with pytest.raises(NotImplementedError, match="one replica, not 2"):
        tf.contrib.distribute.CollectiveAllReduceStrategy(num_gpus_per_worker=2)
