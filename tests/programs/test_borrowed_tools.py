"""Small tools that programs take from the corners of TensorFlow. The expected values are TensorFlow 1.15's."""

import numpy as np

import minigraph as tf
from minigraph.tools.alias.modules import find_module

DOCUMENTS = ["It's a well-known fact, NASA sent 3 HTMLParser camelCase b a", "a b b c_d é A. z z"]


def test_a_vocabulary_numbers_words_as_they_come(tmp_path):
    preprocessing = find_module("tensorflow.contrib.learn").preprocessing
    processor = preprocessing.VocabularyProcessor(10)
    rows = [row.tolist() for row in processor.fit_transform(DOCUMENTS)]
    assert rows == [[1, 2, 3, 4, 5, 6, 7, 8, 9, 10], [2, 11, 11, 12, 13, 14, 15, 15, 0, 0]]
    processor.save(tmp_path / "words")
    restored = preprocessing.VocabularyProcessor.restore(tmp_path / "words")
    assert list(restored.reverse(restored.transform(["HTML unseen a"]))) == ["HTML <UNK> a" + " <UNK>" * 7]


def test_a_vocabulary_drops_rare_words():
    processor = find_module("tensorflow.contrib.learn").preprocessing.VocabularyProcessor(4, min_frequency=1)
    assert processor.fit(DOCUMENTS).vocabulary_._mapping == {"<UNK>": 0, "a": 1, "b": 2, "z": 3}


def test_the_projector_is_configured_in_the_writers_folder(tmp_path):
    projector = find_module("tensorflow.contrib.tensorboard.plugins.projector")
    config = projector.ProjectorConfig()
    config.embeddings.add().tensor_name = "a"
    with tf.summary.FileWriter(str(tmp_path)) as writer:
        projector.visualize_embeddings(writer, config)
    assert (tmp_path / "projector_config.pbtxt").read_text() == 'embeddings {\n  tensor_name: "a"\n}\n'


def test_a_checkpoint_is_printed(tmp_path, capsys):
    tf.Variable([1.0, 2.0], name="w"), tf.Variable(3, name="u")
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        path = tf.train.Saver().save(session, str(tmp_path / "model"))
    show = find_module("tensorflow.python.tools.inspect_checkpoint").print_tensors_in_checkpoint_file
    for arguments, text in [
        (("", False), "u (DT_INT32) []\nw (DT_FLOAT) [2]\n\n"),
        (("w", False), "tensor_name:  w\n[1. 2.]\n"),
        (("", True), "tensor_name:  u\n3\ntensor_name:  w\n[1. 2.]\n"),
        (("", False, True), "tensor_name:  u\ntensor_name:  w\n"),
    ]:
        show(path, *arguments)
        assert capsys.readouterr().out == text + "# Total number of params: 3\n"


def test_a_prefetch_queue_keeps_the_names_of_its_tensors():
    batch = tf.contrib.slim.prefetch_queue.prefetch_queue({"b": tf.range(2), "a": tf.constant(0.5)}).dequeue()
    with tf.train.MonitoredSession() as session:
        np.testing.assert_equal(session.run(batch), {"a": 0.5, "b": [0, 1]})


def test_keras_has_its_old_home():
    assert tf.contrib.keras.initializers is tf.keras.initializers
