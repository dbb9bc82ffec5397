"""Everything that takes a path treats a URL in the same way."""

import os

import pytest

import minigraph as tf
from checkpoint_support import initialized_session


def saver(folder):
    tf.Variable(1.0)
    saving = tf.train.Saver()
    saving.save(initialized_session(), f"{folder}/m")
    saving.restore(tf.Session(), f"{folder}/m")
    assert tf.train.checkpoint_exists(f"{folder}/m") and tf.train.latest_checkpoint(folder).endswith("/m")
    assert tf.train.load_variable(folder, "Variable") == 1
    with tf.Graph().as_default():
        assert tf.train.import_meta_graph(f"{folder}/m.meta")


def objects(folder):
    with tf.eager_mode():
        root = tf.train.Checkpoint(v=tf.Variable(1.0))
        root.save(f"{folder}/first")
        tf.train.CheckpointManager(root, folder, 1).save()
        root.restore(f"{folder}/ckpt-2").assert_consumed()


def saved_model(folder):
    x = tf.Variable(1.0) + 1
    tf.saved_model.simple_save(initialized_session(), folder, {"x": x}, {"x": x})
    with tf.Session(graph=tf.Graph()) as session:
        tf.saved_model.load(session, ["serve"], folder)
        assert session.run(x.name) == 2


def graph(folder):
    assert tf.gfile.Exists(tf.io.write_graph(tf.get_default_graph(), folder, "g"))


def records(folder):
    with tf.io.TFRecordWriter(f"{folder}/r") as writer:
        writer.write(b"x")
    assert list(tf.io.tf_record_iterator(f"{folder}/r")) == [b"x"]
    dataset = tf.data.TFRecordDataset(f"{folder}/r").cache(f"{folder}/c")
    assert tf.Session().run(tf.data.experimental.get_single_element(dataset)) == b"x"


@pytest.mark.parametrize("use", [saver, objects, saved_model, graph, records])
def test_a_url_is_a_local_file_or_is_refused(use, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.mkdir("meant")
    with pytest.raises(tf.errors.UnimplementedError, match="scheme"):
        use("scheme://folder")
    tf.reset_default_graph()
    use(f"file://{tmp_path}/meant")
    assert os.listdir() == ["meant"] and os.listdir("meant")
