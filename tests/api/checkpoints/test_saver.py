import os
import shutil
import time
from pathlib import Path

import numpy as np
import pytest

import minigraph as tf
from checkpoint_support import DATA, cases, expected_array, initialized_session, prefixes, saved

both_kinds = pytest.mark.parametrize("use_resource", [False, True], ids=["ref", "resource"])


@both_kinds
@pytest.mark.parametrize(("folder", "case"), cases("tensors"))
def test_tensorflows_files_restore_and_save_again(folder, case, use_resource):
    expected = {
        name: expected_array(each, tf.as_dtype(each["dtype"]).numpy_dtype) for name, each in case["tensors"].items()
    }
    variables = {
        name: tf.Variable(tf.placeholder(tf.as_dtype(value.dtype), value.shape), use_resource=use_resource)
        for name, value in expected.items()
    }
    saver, session = tf.train.Saver(variables), tf.Session()
    saver.restore(session, folder / case["path"] if "path" in case else tf.train.latest_checkpoint(folder))
    reader = tf.train.load_checkpoint(saver.save(session, "copy"))
    for name, value in session.run(variables).items():
        assert np.asarray(value, expected[name].dtype).tolist() == expected[name].tolist()
        assert np.asarray(reader.get_tensor(name), expected[name].dtype).tolist() == expected[name].tolist()
        assert reader.get_variable_to_dtype_map()[name].name == case["tensors"][name]["dtype"]


@both_kinds
@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize(("folder", "case"), cases("restore_in_parts"))
def test_restoring_into_another_split(folder, case, axis, use_resource):
    wholes = {}
    for name, count in case["restore_in_parts"].items():
        shape = case["tensors"][name]["shape"]
        partitioner = tf.fixed_size_partitioner(min(count, shape[axis]), axis)
        wholes[name] = tf.get_variable(name, shape, partitioner=partitioner, use_resource=use_resource)
    saver, session = tf.train.Saver(), tf.Session()
    saver.restore(session, folder / case["path"])
    saver.save(session, "again")
    for name, whole in wholes.items():
        expected = expected_array(case["tensors"][name], np.dtype("float32"))
        np.testing.assert_array_equal(np.concatenate(session.run(list(whole)), axis), expected)
        np.testing.assert_array_equal(tf.train.load_variable("again", name), expected)


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("sharded", [False, True])
def test_formats_and_shards(version, sharded):
    for index in range(2):
        with tf.device(f"/cpu:{index}"):
            tf.Variable([index + 1.0], name=f"v{index}")
    saver = tf.train.Saver(sharded=sharded, write_version=version, max_to_keep=1)
    config = tf.ConfigProto(device_count={"CPU": 2})
    first, second = tf.Session(config=config), tf.Session(config=config)
    first.run(tf.global_variables_initializer())
    os.mkdir("run")
    saver.save(first, "run/m", 1)
    prefix = saver.save(first, "run/m", 2)
    assert prefix == tf.train.latest_checkpoint("run") == "run/m-2" + "-?????-of-00002" * (sharded and version == 1)
    saver.restore(second, prefix)
    assert second.run(tf.global_variables()) == [1, 2]
    assert first.compile_count == second.compile_count == 0
    data = {
        (1, False): [""],
        (1, True): ["-00000-of-00002", "-00001-of-00002"],
        (2, False): [".data-00000-of-00001", ".index"],
        (2, True): [".data-00000-of-00002", ".data-00001-of-00002", ".index"],
    }[version, sharded]
    assert sorted(os.listdir("run")) == ["checkpoint", *(f"m-2{end}" for end in [*data, ".meta"])]


@both_kinds
def test_steps_in_names(use_resource):
    step = tf.Variable(7, name="step", use_resource=use_resource)
    saver, padded, session = tf.train.Saver(), tf.train.Saver(pad_step_number=True), initialized_session()
    names = [
        saver.save(session, Path("m"), each)
        for each in (None, 0, np.int64(3), step, step.name, 5.0)[: 6 - 2 * use_resource]
    ]
    assert names == ["m", "m-0", "m-3", "m-7", "m-7", "m-5"][: len(names)]
    assert padded.save(session, "m", step) == "m-00000007"


@both_kinds
def test_reshape(use_resource):
    prefix = saved("m", v=np.arange(6, dtype=np.float32))
    v, wrong = (tf.Variable(tf.zeros(shape), use_resource=use_resource) for shape in ([2, 3], [5]))
    session = tf.Session()
    tf.train.Saver({"v": v}, reshape=True).restore(session, prefix)
    assert session.run(v).tolist() == [[0, 1, 2], [3, 4, 5]]
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"\[5\] in the graph, but \[6\]"):
        tf.train.Saver({"v": wrong}, reshape=True).restore(session, prefix)


def test_a_variable_of_unknown_shape_takes_the_stored_one():
    v, session = tf.Variable(0.0, name="v", validate_shape=False), tf.Session()
    tf.train.Saver().restore(session, saved("m", v=[[1.0, 2.0]]))
    assert session.run(v).tolist() == [[1, 2]]


def test_saving_and_restoring_add_no_ops():
    v = tf.Variable(1.0)
    saver, session = tf.train.Saver(), initialized_session()
    tf.get_default_graph().finalize()
    prefix = saver.save(session, "m")
    v.load(2.0, session)
    tf.train.Saver.from_proto(saver.to_proto()).restore(session, prefix)
    assert session.run(v) == 1


def test_refused_arguments():
    with pytest.raises(ValueError, match="No variables to save"):
        tf.train.Saver()
    assert tf.train.Saver(allow_empty=True).save(tf.Session(), "none", write_meta_graph=False) is None
    v, late = tf.Variable(1.0), tf.train.Saver(defer_build=True)
    with pytest.raises(RuntimeError, match="build"):
        late.save(tf.Session(), "m")
    with pytest.raises(ValueError, match="two names"):
        tf.train.Saver({"a": v, "b": v})
    with pytest.raises(TypeError, match="not a Variable"):
        tf.train.Saver([v + 1])
    late.build()
    with pytest.raises(TypeError, match="must be a Session"):
        late.save(None, "m")
    with pytest.raises(ValueError, match="collides"):
        late.save(initialized_session(), "checkpoint")
    with pytest.raises(tf.errors.FailedPreconditionError, match="uninitialized"):
        late.save(tf.Session(), "m")
    assert os.listdir() == []


@both_kinds
def test_a_checkpoint_that_does_not_fit_changes_nothing(use_resource):
    prefix = saved("m", good=1.0, dense__kernel=1.0, narrow=[1.0], whole=1)
    values = {"good": 0.0, "dense/kernal": 0.0, "narrow": [0.0, 0.0], "whole": 0.0}
    variables = {name: tf.Variable(value, use_resource=use_resource) for name, value in values.items()}
    session = initialized_session()
    with pytest.raises(tf.errors.NotFoundError) as caught:
        tf.train.Saver(variables).restore(session, prefix)
    for part in ("Key dense/kernal not found", "has 'dense/kernel'", "[2] in the graph, but [1]", "but int32"):
        assert part in caught.value.message
    for name in ("narrow", "whole"):
        with pytest.raises(tf.errors.InvalidArgumentError, match=name):
            tf.train.Saver({key: variables[key] for key in ("good", name)}).restore(session, prefix)
    assert session.run(variables["good"]) == 0


@pytest.mark.parametrize("sharded", [False, True])
@pytest.mark.parametrize("damage", [lambda data: data[:-1], lambda data: data[:-1] + b"!"], ids=["cut", "changed"])
def test_damage_in_the_last_tensor_changes_nothing(damage, sharded):
    prefix, path = saved("m", a=np.ones(1 << 15), z=1.0), Path("m.data-00000-of-00001")
    path.write_bytes(damage(path.read_bytes()))
    a = tf.Variable(np.zeros(1 << 15), name="a")
    with tf.device("/cpu:0"):
        tf.Variable(0.0, name="z")
    session = initialized_session()
    with pytest.raises(tf.errors.DataLossError, match="'z'"):
        tf.train.Saver(sharded=sharded).restore(session, prefix)
    assert not session.run(a).any()


@pytest.mark.parametrize(
    ("path", "error"),
    [
        ("run/m-1.data-00000-of-00001", tf.errors.DataLossError),
        ("run/m-1.meta", tf.errors.DataLossError),
        ("run", tf.errors.DataLossError),
        ("run/m-1.index", tf.errors.NotFoundError),
        ("run/m", ValueError),
    ],
)
def test_a_path_that_is_no_prefix_names_the_prefix(path, error):
    tf.Variable(1.0)
    saver, session = tf.train.Saver(), initialized_session()
    saver.save(session, "run/m", 1)
    with pytest.raises(error, match="Use the checkpoint's prefix: 'run/m-1'"):
        saver.restore(session, path)
    with pytest.raises(ValueError, match="None"):
        saver.restore(session, None)


@pytest.mark.parametrize("relative", [False, True])
def test_a_moved_folder_with_brackets(tmp_path, relative):
    v = tf.Variable(3.0)
    saver = tf.train.Saver(save_relative_paths=relative)
    saver.save(initialized_session(), tmp_path / "a[1]" / "m", 1)
    assert (str(tmp_path) in Path("a[1]/checkpoint").read_text()) != relative
    shutil.move("a[1]", "b[lr=0.1]")
    saver.restore(session := tf.Session(), tf.train.latest_checkpoint("b[lr=0.1]"))
    assert session.run(v) == 3


def listed():
    return list(tf.train.get_checkpoint_state("").all_model_checkpoint_paths)


def test_a_new_saver_deletes_only_its_own_checkpoints():
    tf.Variable(1.0)
    session = initialized_session()
    for steps in ([1, 2, 3], [4, 5, 6]):
        saver = tf.train.Saver(max_to_keep=2)
        for step in steps:
            saver.save(session, "m", step)
    assert (prefixes(), listed(), saver.last_checkpoints) == (["m-2", "m-3", "m-5", "m-6"], *[["m-5", "m-6"]] * 2)
    heir = tf.train.Saver(max_to_keep=2)
    heir.recover_last_checkpoints([*listed(), "gone"])
    heir.save(session, "m", 7)
    heir.save(session, "./m", 7)
    assert prefixes() == ["m-2", "m-3", "m-6", "m-7"]


@pytest.mark.parametrize("max_to_keep", [0, None])
def test_keeping_everything_lists_only_the_last(max_to_keep):
    tf.Variable(1.0)
    saver, session = tf.train.Saver(max_to_keep=max_to_keep), initialized_session()
    for step in range(3):
        saver.save(session, "m", step)
    assert (prefixes(), listed()) == (["m-0", "m-1", "m-2"], ["m-2"])


def test_keeping_one_for_every_hour(monkeypatch):
    tf.Variable(1.0)
    minutes = 0
    monkeypatch.setattr(time, "time", lambda: minutes * 60)
    saver, session = tf.train.Saver(max_to_keep=1, keep_checkpoint_every_n_hours=1), initialized_session()
    for minutes in (30, 70, 100, 130, 140, 150):
        saver.save(session, "m", minutes)
    assert prefixes() == ["m-130", "m-150", "m-70"]


def test_readers():
    assert tf.train.list_variables(DATA / "partitioned") == [("columns", [3, 5]), ("rows", [200, 2])]
    reader = tf.train.NewCheckpointReader(saved("m", a__b=[[1.0, 2.0]], c="text"))
    assert reader.debug_string() == b"a/b (DT_FLOAT) [1,2]\nc (DT_STRING) []\n"
    assert (reader.has_tensor(b"c"), reader.has_tensor("a"), tf.train.load_variable(".", "c:0")) == (
        True,
        False,
        b"text",
    )
    with pytest.raises(tf.errors.NotFoundError, match="has 'a/b'"):
        reader.get_tensor("b")
    assert list(tf.train.checkpoints_iterator("", timeout=0)) == ["m"]


def test_a_resumed_run_equals_an_uninterrupted_one():
    random = np.random.default_rng(0)
    batches = random.normal(size=(6, 8, 3)).astype(np.float32)
    x = tf.placeholder(tf.float32, [8, 3])
    loss = tf.reduce_mean(tf.sin(tf.layers.batch_normalization(tf.layers.dense(x, 4), training=True)))
    step = tf.train.get_or_create_global_step()
    with tf.control_dependencies(tf.get_collection(tf.GraphKeys.UPDATE_OPS)):
        update = tf.train.AdamOptimizer(tf.train.exponential_decay(0.1, step, 2, 0.5)).minimize(loss, step)
    with tf.control_dependencies([update]):
        train = tf.train.ExponentialMovingAverage(0.9, step).apply()
    saver, whole, resumed = tf.train.Saver(), initialized_session(), tf.Session()
    for index, batch in enumerate(batches):
        if index == 3:
            saver.save(whole, "m", step)
        whole.run(train, {x: batch})
    saver.restore(resumed, tf.train.latest_checkpoint("."))
    for batch in batches[resumed.run(step) :]:
        resumed.run(train, {x: batch})
    np.testing.assert_equal(resumed.run(tf.global_variables()), whole.run(tf.global_variables()))


def test_each_meta_graph_shows_the_graph_as_it_is_then():
    x = tf.placeholder(tf.float32) + tf.Variable(1.0)
    saver, session = tf.train.Saver(), initialized_session()

    def exported():
        return tf.MetaGraphDef.FromString(Path(saver.save(session, "m") + ".meta").read_bytes())

    for step in range(3):
        tf.get_default_graph().clear_collection("best")
        tf.add_to_collection("best", step + 0.5)
        assert exported().collection_def["best"].float_list.value == [step + 0.5]
    for edit in (lambda: x.set_shape([2]), lambda: x.op._set_device("/cpu:0")):
        before = exported()
        edit()
        assert exported() != before
