import numpy as np
import pytest

import minigraph as tf
from minigraph import sharding

MESH = np.arange(4).reshape(2, 2)


def matrix():
    return tf.placeholder(tf.float32, [4, 6])


def session_with(devices, **options):
    return tf.Session(config=tf.ConfigProto(device_count={"CPU": devices}, **options))


# As TensorFlow 2's xla_sharding writes them.
@pytest.mark.parametrize(
    ("annotate", "expected"),
    [
        (lambda x: sharding.split(x, -1, 2), b'\x08\x03\x1a\x02\x01\x02"\x02\x00\x01'),
        (sharding.replicate, b""),
        (lambda x: sharding.mesh_split(x, MESH, [1, 0]), b'\x08\x03\x1a\x02\x02\x02"\x04\x00\x02\x01\x03'),
        (lambda x: sharding.mesh_split(x, MESH, [1, -1]), b'\x08\x03\x1a\x03\x02\x01\x02"\x04\x00\x02\x01\x030\x01'),
        (lambda x: sharding.mesh_split(x, MESH, [-1, -1]), b'\x08\x03\x1a\x03\x01\x01\x04"\x04\x00\x01\x02\x030\x01'),
        (lambda x: sharding.tile(x, np.array([[1], [0]]), True), b'\x08\x02*\n\x08\x03\x1a\x02\x02\x01"\x02\x01\x00'),
        (lambda x: sharding.split(tf.split(x, 2)[1], 0, 2), b'\x08\x02*\x00*\n\x08\x03\x1a\x02\x02\x01"\x02\x00\x01'),
    ],
)
def test_annotations_have_tensorflows_encoding_and_leave_values_alone(annotate, expected):
    x = matrix()
    y = annotate(x)
    assert sharding.get_tensor_sharding(y) == y.op.get_attr("_XlaSharding") == expected
    with session_with(4) as session:
        assert session.run(tf.reduce_mean(y), {x: np.full((4, 6), 3)}) == 3


def test_the_sharding_op_leaves_its_input_alone_and_marks_its_gradient():
    x = matrix()
    y = sharding.split(x, 0, 2, use_sharding_op=True)
    (gradient,) = tf.gradients(y, x)
    assert (y.op.type, sharding.get_tensor_sharding(x)) == ("XlaSharding", None)
    assert sharding.get_tensor_sharding(gradient) == sharding.get_tensor_sharding(y) is not None
    assert sharding.get_tensor_sharding(sharding.copy_sharding(y, matrix())) == sharding.get_tensor_sharding(y)
    assert sharding.get_tensor_sharding(sharding.copy_sharding(x, matrix())) is None


@pytest.mark.parametrize("use_resource", [False, True])
def test_slots_and_averages_take_their_variables_sharding(use_resource):
    w = sharding.split(tf.Variable(tf.ones([4, 6]), use_resource=use_resource), 1, 2)
    optimizer, ema = tf.train.AdamOptimizer(), tf.train.ExponentialMovingAverage(0.9)
    optimizer.minimize(tf.reduce_sum(w))
    ema.apply([w])
    followers = [optimizer.get_slot(w, "m"), optimizer.get_slot(w, "v"), ema.average(w)]
    assert {*map(sharding.get_tensor_sharding, followers)} == {sharding.get_tensor_sharding(w)}


def test_annotations_survive_a_meta_graph(tmp_path):
    w = sharding.split(tf.Variable(tf.ones([6, 2]), name="w"), 0, 2)
    x = sharding.split(tf.ones([4, 6]) + tf.reduce_max(w), 1, 2, use_sharding_op=True)
    many = sharding.split(tf.zeros([200], name="many"), 0, 200, use_sharding_op=True)
    tf.matmul(x, w, name="y")
    expected = {each.name: sharding.get_tensor_sharding(each) for each in (w, x, many)}
    tf.train.export_meta_graph(tmp_path / "model.meta")
    with tf.Graph().as_default() as graph, session_with(2) as session:
        tf.train.import_meta_graph(tmp_path / "model.meta")
        assert {name: sharding.get_tensor_sharding(graph.get_tensor_by_name(name)) for name in expected} == expected
        session.run(tf.global_variables_initializer())
        assert (session.run("y:0") == 12).all()
        assert [each.kind for each in session.explain("y:0").collectives] == ["all_reduce"] * 2


@pytest.mark.parametrize(
    ("annotate", "error", "complaint"),
    [
        (lambda x: sharding.split(x, 0, 5), ValueError, "among 5 devices"),
        (lambda x: sharding.split(x, 2, 2), ValueError, "dimension 2"),
        (lambda x: sharding.mesh_split(x, MESH, [0]), ValueError, "rank 1"),
        (lambda x: sharding.mesh_split(x, MESH, [0, 0]), ValueError, "another axis of the mesh"),
        (lambda x: sharding.mesh_split(x, MESH, [0, 2]), ValueError, "another axis of the mesh"),
        (lambda x: sharding.mesh_split(x, [0, 0], [0, -1]), ValueError, "distinct"),
        (lambda x: sharding.mesh_split(x, MESH, [0, 1], unspecified_dims=[0]), ValueError, "use_sharding_op"),
        (lambda x: sharding.mesh_split(x, MESH, [0, 1], manual_mesh_dims=[0]), NotImplementedError, "manual"),
        (lambda x: sharding.tile(x, [["cpu"]]), TypeError, "device numbers"),
        (lambda x: sharding.assign_device(x, -1), ValueError, "from 0"),
    ],
)
def test_a_mesh_that_does_not_fit_the_tensor_is_refused(annotate, error, complaint):
    with pytest.raises(error, match=complaint):
        annotate(matrix())


@pytest.mark.parametrize("annotate", [lambda x: sharding.split(x, 0, 4), lambda x: sharding.assign_device(x, 3)])
def test_a_mesh_with_too_many_devices_needs_soft_placement(annotate):
    x = annotate(matrix())
    total, feeds = tf.reduce_sum(x), {x: np.ones((4, 6))}
    with session_with(2, allow_soft_placement=True) as session:
        assert session.run(total, feeds) == 24
        assert not session.explain(total, feeds).collectives
    with session_with(2) as session, pytest.raises(tf.errors.InvalidArgumentError, match="needs 4 devices") as caught:
        session.run(total, feeds)
    assert caught.value.op is x.op


def test_meshes_of_different_sizes_must_fit_together():
    w = tf.Variable(np.arange(12.0))
    total = tf.reduce_sum(sharding.split(w * 2, 0, 2) * sharding.split(w + 1, 0, 3))
    with session_with(3) as session, pytest.raises(tf.errors.InvalidArgumentError, match="cannot hold both"):
        session.run(total)
    with session_with(6) as session:
        session.run(w.initializer)
        assert session.run(total) == 1144


def test_a_rank_that_only_the_feed_reveals_is_checked():
    x = sharding.mesh_split(tf.placeholder(tf.float32), [0, 1], [0, -1])
    with session_with(2) as session, pytest.raises(tf.errors.InvalidArgumentError, match="for rank 2"):
        session.run(x * 2, {x: [1.0]})


def test_the_cache_tells_annotations_of_feeds_apart():
    kernels = []
    for axis in (0, 1):
        with tf.Graph().as_default(), session_with(2) as session:
            x = sharding.split(matrix(), axis, 2)
            metadata = tf.RunMetadata()
            options = tf.RunOptions(trace_level=tf.RunOptions.FULL_TRACE)
            session.run(tf.reduce_sum(tf.exp(x), 0), {x: np.ones((4, 6))}, options, metadata)
            kernels.append([node.timeline_label for node in metadata.step_stats.dev_stats[0].node_stats])
    assert kernels[0] != kernels[1]


def test_a_bad_index_is_reported_as_without_sharding():
    rows = sharding.split(tf.placeholder(tf.int32, [5]), 0, 2)
    with session_with(2) as session, pytest.raises(tf.errors.InvalidArgumentError, match=r"indices\[3\] = 9 is not"):
        session.run(tf.gather(tf.range(4.0), rows), {rows: [0, 1, 2, 9, 8]})
