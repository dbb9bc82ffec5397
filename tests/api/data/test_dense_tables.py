"""Tables whose keys are vectors."""

import minigraph as tf


def test_a_table_of_vectors_works_in_a_dataset():
    table = tf.lookup.experimental.DenseHashTable(tf.int32, tf.int32, -1, [0, 0], [-1, -1], 4)
    found = tf.data.Dataset.from_tensors([[1, 2], [2, 1]]).map(table.lookup).make_initializable_iterator()
    with tf.Session() as session:
        session.run([table.insert([[2, 1]], [7]), found.initializer])
        assert session.run(found.get_next()).tolist() == [-1, 7]


def test_a_table_of_vectors_works_eagerly():
    with tf.eager_mode():
        table = tf.contrib.lookup.MutableDenseHashTable(tf.int64, tf.float32, 0.0, [0, 0], [-1, -1])
        table.insert([[1, 2]], [3.0])
        assert table.lookup([[1, 2], [2, 1]]).numpy().tolist() == [3, 0]
