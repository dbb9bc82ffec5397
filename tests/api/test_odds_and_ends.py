"""SciPy's optimizers, Jacobians, edits of graphs, settings, and the state that Keras's backend keeps."""

import numpy as np
import pytest

import minigraph as tf
from minigraph.ops.control import vectorizing
from minigraph.runtime.config import process_settings


def reference_session():
    session = tf.Session(passes=tf.passes.reference_pipeline())
    session.run(tf.global_variables_initializer())
    return session


@pytest.mark.parametrize("use_resource", [False, True])
def test_scipy_fits_a_line_within_bounds(use_resource):
    w, b, unused = (tf.Variable(start, use_resource=use_resource) for start in ([[0.0], [0.0]], 0.0, [7.0]))
    x, points = tf.placeholder(tf.float32, [None, 2]), np.array([[1, 0], [-1, 0], [0, 1], [0, -1]])
    loss = tf.reduce_sum(tf.square(x @ w + b - (x @ [[2.0], [-3.0]] + 5)))
    optimizer = tf.contrib.opt.ScipyOptimizerInterface(loss, var_to_bounds={w: (-1, [[9], [9]])})
    losses, steps = [], []
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        optimizer.minimize(None, {x: points}, [loss], steps.append, losses.append)
        found = np.concatenate([np.ravel(each) for each in session.run([w, b, unused])])
    np.testing.assert_allclose(found, [2, -1, 5, 7], atol=1e-3)
    np.testing.assert_allclose([losses[0], losses[-1]], [126, 8], atol=1e-3)
    np.testing.assert_allclose(steps[-1], found, atol=1e-6)


def test_scipy_keeps_constraints():
    v = tf.Variable([7.0, 7.0], dtype=tf.float64)
    make = tf.contrib.opt.ScipyOptimizerInterface
    optimizer = make(tf.reduce_sum(v**2), equalities=[v[0] + v[1] - 3], inequalities=[v[0] - 2], method="SLSQP")
    refused = make(tf.reduce_sum(v), bounds=[(0, 1)] * 2)
    with reference_session() as session:
        optimizer.minimize(session)
        np.testing.assert_allclose(session.run(v), [2, 1], atol=1e-6)
        with pytest.raises(ValueError, match="Use var_to_bounds"):
            refused.minimize(session)


def test_jacobians_and_mapped_layers():
    x, w = tf.placeholder(tf.float32, [None, 2]), np.float32([[1, 2, 3], [4, 5, 6]])
    whole, nothing = vectorizing.jacobian(x @ w, [x, tf.constant(1.0)])
    by_row = vectorizing.batch_jacobian(x @ w, x)
    mapped = tf.vectorized_map(lambda row: tf.layers.dense(row[None], 1, kernel_initializer="ones")[0, 0], x)
    assert (nothing, by_row.shape.as_list(), len(tf.global_variables())) == (None, [None, 3, 2], 2)
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        found = session.run([whole, by_row, mapped], {x: [[1, 2], [3, 4]]})
    np.testing.assert_array_equal(found[0], np.einsum("ab,ij->ajbi", np.eye(2), w))
    np.testing.assert_array_equal(found[1], [w.T, w.T])
    np.testing.assert_array_equal(found[2], [3, 7])
    with tf.eager_mode():
        assert tf.vectorized_map(tf.argmax, w).numpy().tolist() == [2, 2]


def test_a_gradient_passes_through():
    x = tf.constant([0.4, 1.6])
    y = tf.grad_pass_through(tf.round)(x)
    np.testing.assert_array_equal(reference_session().run([y, *tf.gradients(y * y, x)]), [[0, 2], [0, 4]])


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


def test_settings_reach_sessions_without_a_config(monkeypatch):
    monkeypatch.setattr(process_settings, "allow_soft_placement", False)
    x = tf.identity(1)
    x.op._set_device("/gpu:0")
    with pytest.raises(tf.errors.InvalidArgumentError):
        reference_session().run(x)
    tf.config.set_soft_device_placement(True)
    assert reference_session().run(x) == 1


def test_the_backend_keeps_a_session_and_a_phase():
    K = tf.keras.backend
    total, x = K.variable(1.0), K.placeholder(ndim=1)
    with reference_session():
        step = K.function([x, K.learning_phase()], [K.in_train_phase(x * 2, x)], [(total, total + K.sum(x))])
        assert [step([[3], phase])[0].tolist() for phase in (1, 0)] == [[6], [3]]
        late = K.variable(2.0)
        assert K.batch_get_value([total, late]) == [7, 2]
        K.set_value(total, 0)
        assert K.eval(total) == 0
    with K.learning_phase_scope(1):
        assert K.in_train_phase("train", "test") == "train"
    assert [K.get_uid("a"), K.get_uid("a")] == [1, 2]
    K.clear_session()
    assert (K.get_uid("a"), K.eval(K.variable(3.0))) == (1, 3)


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


def test_waiting_for_a_checkpoint_sleeps_as_told(tmp_path, monkeypatch):
    pauses = []

    def sleep(seconds):
        pauses.append(seconds)
        tf.train.Checkpoint().save(str(tmp_path / "c"), tf.Session())

    monkeypatch.setattr("time.sleep", sleep)
    assert tf.contrib.training.wait_for_new_checkpoint(str(tmp_path), seconds_to_sleep=0.25).endswith("c-1")
    assert pauses == [0.25]


class Note(tf.train.experimental.PythonState):
    text = b""

    def serialize(self):
        return self.text

    def deserialize(self, string_value):
        self.text = string_value


def test_python_state_and_dense_tables_are_checkpointed(tmp_path):
    note, table = Note(), tf.lookup.experimental.DenseHashTable(tf.string, tf.int64, -1, "", "$", 4)
    checkpoint = tf.train.Checkpoint(note=note, table=table)
    with tf.Session() as session:
        session.run(table.insert(list("abcde"), [1, 2, 3, 4, 5]))
        note.text = b"kept\0"
        path = checkpoint.save(str(tmp_path / "c"))
    note.text = b""
    with tf.Session() as session:
        checkpoint.restore(path).assert_consumed().run_restore_ops()
        assert (note.text, session.run(table.lookup(["e", "z"])).tolist()) == (b"kept\0", [5, -1])


def test_eager_savers_tables_sections_and_loss_scales(tmp_path):
    with tf.eager_mode():
        v, note = tf.Variable(1.0, name="v"), Note()
        saver, note.text = tf.contrib.eager.Saver([v]), b"x"
        path, other = saver.save(str(tmp_path / "s")), tf.contrib.eager.Checkpoint(n=note).save(str(tmp_path / "c"))
        optimizer = tf.train.experimental.enable_mixed_precision_graph_rewrite(tf.train.GradientDescentOptimizer(0.25))
        for factor in 1, np.inf:
            tf.CriticalSection().execute(lambda: optimizer.minimize(lambda: v * v * factor))  # noqa: B023
        assert [float(each) for each in (v, *tf.contrib.eager.get_optimizer_variables(optimizer))] == [0.5, 2**14, 0]
        saver.restore(path)
        tf.train.Checkpoint(n=(fresh := Note())).restore(other)
        table = tf.contrib.lookup.MutableDenseHashTable(tf.int64, tf.float32, 0.0, [0, 0], [-1, -1])
        table.insert([[1, 2]], [3.0])
        assert (float(v), fresh.text, table.lookup([[1, 2], [2, 1]]).numpy().tolist()) == (1, b"x", [3, 0])


def test_a_table_of_vectors_works_in_a_dataset():
    table = tf.lookup.experimental.DenseHashTable(tf.int32, tf.int32, -1, [0, 0], [-1, -1], 4)
    found = tf.data.Dataset.from_tensors([[1, 2], [2, 1]]).map(table.lookup).make_initializable_iterator()
    with tf.Session() as session:
        session.run([table.insert([[2, 1]], [7]), found.initializer])
        assert session.run(found.get_next()).tolist() == [-1, 7]


def test_a_critical_section_refuses_what_would_let_other_steps_in():
    section, queue = tf.CriticalSection(), tf.FIFOQueue(1, tf.int32)
    with pytest.raises(NotImplementedError, match="Dequeue"):
        section.execute(queue.dequeue)
    with pytest.raises(ValueError, match="in which it runs"):
        section.execute(lambda: section.execute(tf.no_op))


@pytest.mark.parametrize("initial", [[0.8, 0.2], None])
def test_rejection_resampling_reaches_the_target(initial):
    labels = (np.random.RandomState(0).rand(1500) < 0.2).astype(np.int64)
    resample = tf.data.experimental.rejection_resample(lambda x: x, [0.5, 0.5], initial, seed=1)
    batch = tf.data.Dataset.from_tensor_slices(labels).apply(resample).batch(700).make_one_shot_iterator().get_next()
    classes, elements = tf.Session().run(batch)
    assert (classes == elements).all()
    assert classes.mean() == pytest.approx(0.5, abs=0.06)


def test_a_failing_query_names_its_cause_and_creates_no_database(tmp_path):
    rows = tf.data.experimental.SqlDataset("sqlite", tmp_path / "none.db", "SELECT 1", (tf.int32,))
    with pytest.raises(tf.errors.InvalidArgumentError, match="unable to open"):
        tf.Session().run(rows.make_one_shot_iterator().get_next())
    assert not list(tmp_path.iterdir())


def test_the_profiler_prints_its_tree_and_refuses_times(capsys):
    tf.layers.dense(tf.zeros([1, 1000]), 2)
    assert tf.profiler.profile().total_parameters == 2002
    assert "    dense/kernel (2,000/2,000 params)\n" in capsys.readouterr().out
    with pytest.raises(NotImplementedError, match="micros"):
        tf.profiler.profile(options=tf.profiler.ProfileOptionBuilder().build())


def test_small_utilities():
    tf.constant(1) + 1
    assert tf.contrib.util.ops_used_by_graph_def(tf.get_default_graph().as_graph_def()) == ["AddV2", "Const"]
    assert tf.resource_loader.load_resource("py.typed") == b""
    assert tf.resource_loader.get_root_dir_with_all_resources() == tf.resource_loader.get_data_files_path()
    with pytest.raises(tf.errors.NotFoundError), tf.errors.raise_exception_on_not_ok_status():
        tf.gfile.Remove("missing")
