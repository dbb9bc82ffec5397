"""One script runs in both libraries. Each continues from the checkpoints of the other."""

import contextlib
import io
import json

import numpy as np
import pytest

import minigraph as tf

pytestmark = pytest.mark.tensorflow

SCRIPT = """
import json

def network(x):
    dense, norm = tf.layers.Dense(4), tf.layers.BatchNormalization()
    scale = tf.make_template("scale", lambda: tf.get_variable("inner/s", [4]))
    return dense, norm, scale, tf.reduce_mean(tf.sin(norm(dense(x), training=True) * scale()))

def main(action, folder):
    results = {}
    for kind in ("plain", "sharded", "v1", "objects"):
        with tf.Graph().as_default(), tf.Session(config=tf.ConfigProto(device_count={"CPU": 2})) as session:
            x = tf.constant(np.sin(np.arange(15, dtype=np.float32)).reshape(5, 3))
            dense, norm, scale, loss = network(x)
            with tf.device("/cpu:1"):
                words = tf.Variable([b"a", b"", b"b\\0c"], trainable=False, name="words")
            if kind != "objects":
                split = tf.fixed_size_partitioner(2 if action == "save" else 3)
                loss += tf.reduce_sum(tf.square(tf.get_variable("table", [7, 2], partitioner=split)))
            optimizer = tf.train.AdamOptimizer(0.1)
            train = [optimizer.minimize(loss), tf.get_collection(tf.GraphKeys.UPDATE_OPS)]
            path = folder + "/" + kind
            if kind == "objects":
                root = tf.train.Checkpoint(optimizer=optimizer, scale=scale)
                root.layers, root.extra = [dense, norm], {"a/b.c": words}
                manager = tf.train.CheckpointManager(root, path, max_to_keep=2)
            else:
                saver = tf.train.Saver(sharded=kind == "sharded", write_version=1 if kind == "v1" else 2)
            if action == "save":
                __import__("os").makedirs(path)
                session.run(tf.global_variables_initializer())
                for step in range(3):
                    session.run(train)
                    manager.save() if kind == "objects" else saver.save(session, path + "/m", step)
            elif kind == "objects":
                assert [each[-1] for each in manager.checkpoints] == ["2", "3"]
                root.restore(manager.latest_checkpoint).assert_consumed().run_restore_ops()
            else:
                saver.restore(session, tf.train.latest_checkpoint(path))
            session.run(train)
            assert session.run(words).tolist() == [b"a", b"", b"b\\0c"]
            results[kind] = [float(session.run(loss))] + session.run(norm.moving_variance).tolist()
    print(json.dumps(results))
"""


def ours(*arguments):
    exec(SCRIPT, namespace := {"tf": tf, "np": np})
    with contextlib.redirect_stdout(io.StringIO()) as output:
        namespace["main"](*arguments)
    return output.getvalue()


@pytest.mark.parametrize("we_write", [True, False])
def test_training_goes_on_in_the_other_library(tensorflow, tmp_path, we_write):
    def theirs(*arguments):
        return tensorflow(SCRIPT + "main(*sys.argv[1:])", *arguments)

    writer, reader = (ours, theirs) if we_write else (theirs, ours)
    expected, actual = json.loads(writer("save", str(tmp_path))), json.loads(reader("restore", str(tmp_path)))
    for kind, values in expected.items():
        np.testing.assert_allclose(actual[kind], values, rtol=1e-4, atol=1e-5, err_msg=kind)
