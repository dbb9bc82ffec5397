"""Checkpoints of what is not a variable."""

import minigraph as tf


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


def test_python_state_is_restored_at_once_eagerly(tmp_path):
    with tf.eager_mode():
        note, fresh = Note(), Note()
        note.text = b"x"
        tf.train.Checkpoint(n=fresh).restore(tf.contrib.eager.Checkpoint(n=note).save(str(tmp_path / "c")))
    assert fresh.text == b"x"
