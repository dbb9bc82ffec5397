import collections
import gc
import random
import time
from pathlib import Path

import numpy as np
import pytest

import minigraph as tf
from checkpoint_support import DATA, cases, expected_array, initialized_session, mutate, prefixes, saved
from minigraph.formats.checkpoint import object_graph, open_checkpoint, write_bundle

VALUE = "/.ATTRIBUTES/VARIABLE_VALUE"
Checkpoint = tf.train.Checkpoint


def keys(prefix):
    return {name.removesuffix(VALUE) for name, _ in tf.train.list_variables(prefix)} - {object_graph.KEY}


@pytest.mark.parametrize(("folder", "case"), cases("tree"))
def test_tensorflows_objects_are_found_by_any_path(folder, case):
    expected = {}

    def build(tree):
        if isinstance(tree, dict):
            return Checkpoint(**{name: build(each) for name, each in tree.items()})
        if isinstance(tree, list):
            return [build(each) for each in tree]
        value = expected_array(case["tensors"][tree], np.dtype(case["tensors"][tree]["dtype"]))
        expected[variable := tf.Variable(np.zeros_like(value))] = value
        return variable

    status, session = build(case["tree"]).restore(folder / case["path"]).expect_partial(), tf.Session()
    status.assert_existing_objects_matched().assert_nontrivial_match().run_restore_ops(session)
    np.testing.assert_equal(session.run(list(expected)), list(expected.values()))
    with pytest.raises(AssertionError, match=r"net/table/a\.Sb\.\.c"):
        status.assert_consumed()


def test_the_same_objects_give_tensorflows_keys_and_values():
    kernel, bias = tf.Variable(tf.zeros([2, 3])), tf.Variable(tf.zeros([3]))
    layers, optimizer = [Checkpoint(kernel=kernel), Checkpoint(bias=bias)], tf.train.MomentumOptimizer(0.1, 0.9)
    net = Checkpoint(layers=layers, table={"a/b.c": tf.Variable(0.0)}, tied=kernel)
    root = Checkpoint(net=net, optimizer=optimizer, step=tf.Variable(0, dtype=tf.int64))
    status = root.restore(original := DATA / "object_based/ckpt-1")
    optimizer.apply_gradients([(tf.ones([2, 3]), kernel)])
    status.assert_consumed().run_restore_ops(session := tf.Session())
    assert keys(root.write("copy", session)) == keys(original)
    for key in keys(original):
        np.testing.assert_array_equal(*(tf.train.load_variable(each, key + VALUE) for each in ("copy", original)))


def test_the_keys_of_layers_cells_templates_and_containers():
    def body():
        tf.Variable(1.0, trainable=False)
        return tf.get_variable("in/a", []) * tf.make_template("inner", lambda: tf.get_variable("q", []))()

    x, dense, template = tf.ones([2, 3]), tf.layers.Dense(2), tf.make_template("tm", body)
    cell = tf.nn.rnn_cell.MultiRNNCell([tf.nn.rnn_cell.DropoutWrapper(tf.nn.rnn_cell.BasicRNNCell(2))])
    cell(x, cell.zero_state(2, tf.float32))
    optimizer = tf.train.AdamOptimizer()
    optimizer.minimize(tf.reduce_sum(dense(x)) * template(), var_list=[dense.bias])
    root = Checkpoint(d=dense, tm=template, o=optimizer, cell=cell)
    root.pair = collections.namedtuple("Pair", "p q")(tf.Variable(1.0), 2)
    root.mixed, root.number, root.words = [3, (tf.Variable(1.0),), root], 4, {1: "one", 2: ["two"]}
    root.mixed.append(root.mixed)
    root.split = tf.get_variable("split", [4], partitioner=tf.fixed_size_partitioner(2))
    assert keys(root.save("c", initialized_session())) == {
        *("d/kernel", "d/bias", "o/beta1_power", "o/beta2_power", "tm/in.Sa", "tm/inner/q", "save_counter"),
        *("d/bias/.OPTIMIZER_SLOT/o/m", "d/bias/.OPTIMIZER_SLOT/o/v", "cell/cell-0/cell/kernel"),
        *("cell/cell-0/cell/bias", "pair/p", "mixed/1/0", "split"),
    }
    root.restore("c-1").assert_consumed().initialize_or_restore(tf.Session())


def test_refusals():
    with pytest.raises(ValueError, match="trackable object"):
        Checkpoint(a=3)
    v = tf.Variable(1.0)
    with pytest.raises(ValueError, match="1 must be a string"):
        Checkpoint(a={1: [v]}).write("c", initialized_session())
    with pytest.raises(ValueError, match="session="):
        Checkpoint(v=v).save("c")
    with pytest.raises(tf.errors.NotFoundError):
        Checkpoint(v=v).restore("absent")


def test_the_count_of_saves_goes_on_after_a_restore_in_a_finalized_graph():
    root = Checkpoint(v=tf.Variable(1.0))
    first, second = initialized_session(), tf.Session()
    root.restore(root.save("run/c", first))
    tf.get_default_graph().finalize()
    root.restore(root.save("run/c", first)).assert_consumed().run_restore_ops(second)
    assert root.save("run/c", second) == tf.train.latest_checkpoint("run") == "run/c-3"


def test_statuses():
    root = Checkpoint(a=tf.Variable(1.0), b=tf.Variable(2.0))
    prefix = root.save("c", initialized_session())
    other, session = Checkpoint(a=tf.Variable(0.0), c=tf.Variable(3.0)), tf.Session()
    status = other.restore(prefix).expect_partial().assert_nontrivial_match()
    with pytest.raises(AssertionError, match="not bound to checkpointed values:\n  c/"):
        status.assert_existing_objects_matched()
    other.b = tf.Variable(0.0)
    status.initialize_or_restore(session)
    assert session.run([other.a, other.b, other.c]) == [1, 2, 3]
    with pytest.raises(AssertionError, match="Nothing except the root"):
        Checkpoint(z=other.c).restore(prefix).expect_partial().assert_nontrivial_match()
    nothing = other.restore(None)
    for method in (nothing.assert_consumed, nothing.assert_nontrivial_match, lambda: nothing.run_restore_ops(session)):
        with pytest.raises(AssertionError, match="No checkpoint specified"):
            method()
    nothing.expect_partial().initialize_or_restore(session)
    assert session.run(other.a) == 0


def test_one_stored_variable_cannot_match_two():
    v = tf.Variable(1.0)
    prefix = Checkpoint(a=v, b=v).write("c", initialized_session())
    with pytest.raises(AssertionError, match="was one object"):
        Checkpoint(a=v, b=tf.Variable(2.0)).read(prefix).assert_consumed()


def test_a_root_lends_its_children():
    model = Checkpoint(w=tf.Variable(1.0))
    assert keys(Checkpoint(model, step=tf.Variable(2)).write("c", initialized_session())) == {"w", "step"}


def test_unused_values_are_logged_unless_expected(caplog):
    prefix = Checkpoint(forgotten=tf.Variable(1.0)).write("c", initialized_session())
    gc.collect()
    caplog.clear()
    Checkpoint().read(prefix).expect_partial()
    gc.collect()
    assert not caplog.text
    Checkpoint().read(prefix)
    gc.collect()
    assert "forgotten" in caplog.text


def test_a_wrong_shape_changes_nothing():
    prefix = Checkpoint(a=tf.Variable(1.0), b=tf.Variable(1.0)).write("c", initialized_session())
    root = Checkpoint(a=tf.Variable(0.0), b=tf.Variable([0.0], use_resource=True))
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"\[1\] in the graph"):
        root.read(prefix).run_restore_ops(session := initialized_session())
    assert session.run(root.a) == 0


def test_savers_and_objects_read_each_others_files():
    v, session = tf.Variable(1.0, name="scope/v"), tf.Session()
    root = Checkpoint(any_name=v)
    root.restore(saved("named", scope__v=5.0, extra=1.0)).assert_consumed().initialize_or_restore(session)
    tf.train.Saver([v]).restore(later := tf.Session(), root.save("objects", session))
    assert later.run(v) == 5
    root.lost = tf.Variable(1.0, name="lost")
    with pytest.raises(tf.errors.NotFoundError, match="lost"):
        root.restore("named").run_restore_ops(session)


def test_a_manager_takes_over_and_keeps_one_for_every_hour(monkeypatch):
    root, minutes = Checkpoint(v=tf.Variable(1.0)), 10
    monkeypatch.setattr(time, "time", lambda: minutes * 60)
    with initialized_session().as_default():
        for minutes in (10, 40, 80, 100, 120, 150, 160, 170):  # noqa: B007
            manager = tf.train.CheckpointManager(root, "run", 2, keep_checkpoint_every_n_hours=1)
            last = manager.save()
        assert prefixes("run") == ["ckpt-3", "ckpt-6", "ckpt-7", "ckpt-8"]
        assert manager.checkpoints == ["run/ckpt-7", "run/ckpt-8"]
        assert last == manager.latest_checkpoint == tf.train.latest_checkpoint("run")
        assert manager.save(checkpoint_number=7) == "run/ckpt-7"
    assert manager.checkpoints == ["run/ckpt-8", "run/ckpt-7"]
    assert Path("run/checkpoint").read_text().startswith('model_checkpoint_path: "ckpt-7"')


def test_a_manager_spares_a_savers_checkpoint_and_waits_for_its_interval():
    saved("run/named", v=1.0)
    step = tf.Variable(0)
    root, calls = Checkpoint(step=step), []
    manager = tf.train.CheckpointManager(root, "run", 1, step_counter=step, checkpoint_interval=10)
    with initialized_session().as_default():
        for value in (0, 5, 10, 10, 12):
            step.load(value)
            calls.append(manager.save(step))
        assert calls == ["run/ckpt-0", None, "run/ckpt-10", None, None]
        assert (manager.restore_or_initialize(), step.eval()) == ("run/ckpt-10", 10)
        assert tf.train.CheckpointManager(root, "new", 1, init_fn=calls.clear).restore_or_initialize() is None
    assert (prefixes("run"), calls) == (["ckpt-10", "named"], [])
    with pytest.raises(ValueError, match="positive integer"):
        tf.train.CheckpointManager(root, "run", 0)


def test_a_mutated_object_graph_gives_only_our_errors():
    reader, generator = open_checkpoint(DATA / "object_based/ckpt-1"), random.Random(0)
    tensors = {name: reader.read(name) for name in reader.names()}
    kernel, optimizer = tf.Variable(tf.zeros([2, 3])), tf.train.MomentumOptimizer(0.1, 0.9)
    optimizer.apply_gradients([(tf.ones([2, 3]), kernel)])
    root = Checkpoint(net=Checkpoint(layers=[Checkpoint(kernel=kernel)], tied=kernel), optimizer=optimizer)
    session, outcomes = tf.Session(), collections.Counter()
    for _ in range(150):
        description = mutate(tensors[object_graph.KEY].item(), generator)
        write_bundle("c", tensors | {object_graph.KEY: np.array(description, object)})
        try:
            root.restore("c").expect_partial().assert_existing_objects_matched().run_restore_ops(session)
            outcomes["restored"] += 1
        except (tf.errors.DataLossError, tf.errors.NotFoundError, tf.errors.InvalidArgumentError, AssertionError):
            outcomes["refused"] += 1
    assert min(outcomes["restored"], outcomes["refused"]) > 10


def test_a_mutated_state_file_gives_only_our_errors():
    original, generator, refused = (DATA / "object_based/checkpoint").read_bytes(), random.Random(0), 0
    for _ in range(400):
        Path("checkpoint").write_bytes(mutate(original, generator))
        try:
            refused += tf.train.CheckpointManager(Checkpoint(), ".", 1).latest_checkpoint is None
            assert tf.train.latest_checkpoint(".") is None
        except ValueError as error:
            assert "Invalid checkpoint state" in str(error)
    assert refused > 100
