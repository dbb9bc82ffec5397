"""`contrib`'s ways to save and to wait for a checkpoint."""

import minigraph as tf


def test_waiting_for_a_checkpoint_sleeps_as_told(tmp_path, monkeypatch):
    pauses = []

    def sleep(seconds):
        pauses.append(seconds)
        tf.train.Checkpoint().save(str(tmp_path / "c"), tf.Session())

    monkeypatch.setattr("time.sleep", sleep)
    assert tf.contrib.training.wait_for_new_checkpoint(str(tmp_path), seconds_to_sleep=0.25).endswith("c-1")
    assert pauses == [0.25]


def test_the_eager_saver_restores_by_name(tmp_path):
    with tf.eager_mode():
        v = tf.Variable(1.0, name="v")
        saver = tf.contrib.eager.Saver([v])
        path = saver.save(str(tmp_path / "s"))
        v.assign(2.0)
        saver.restore(path)
        assert float(v) == 1
