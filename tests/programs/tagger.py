"""A BiLSTM-CRF tagger with character embeddings, fed with bucketed batches of sentences from text files."""

import os

import numpy as np
import tensorflow as tf
from tensorflow.contrib import crf, rnn
from tensorflow.python.ops import lookup_ops

tf.flags.DEFINE_string("train_dir", "tagger", "Where data, checkpoints and summaries go.")
tf.flags.DEFINE_integer("steps", 8, "Updates.")
tf.flags.DEFINE_string("hparams", "", "Overrides, as name=value pairs.")
FLAGS = tf.flags.FLAGS
WORDS = ["the", "a", "cat", "river", "saw", "crossed", "Paris", "Nile", "in", "quickly"]
TAGS = 4


def write_corpus(folder):
    random = np.random.RandomState(0)
    sentences = [random.randint(len(WORDS), size=random.randint(2, 9)) for _ in range(40)]
    files = {
        "vocabulary": WORDS[:-2],
        "words": [" ".join(WORDS[word] for word in sentence) for sentence in sentences],
        "tags": [" ".join(str(word // 3) for word in sentence) for sentence in sentences],
    }
    for name, lines in files.items():
        with tf.gfile.GFile(os.path.join(folder, name), "w") as file:
            file.write("\n".join(lines) + "\n")


def read_batch(folder):
    vocabulary = lookup_ops.index_table_from_file(os.path.join(folder, "vocabulary"), num_oov_buckets=2)
    letters = tf.contrib.lookup.index_table_from_tensor(["<pad>", *sorted(set("".join(WORDS)))], default_value=0)

    def parse(sentence, tags):
        words = tf.string_split([sentence]).values
        characters = tf.sparse_tensor_to_dense(letters.lookup(tf.string_split(words, delimiter="")))
        tags = tf.string_to_number(tf.string_split([tags]).values, tf.int32)
        return {"words": vocabulary.lookup(words), "characters": characters, "tags": tags, "length": tf.size(words)}

    lines = tuple(tf.data.TextLineDataset(os.path.join(folder, name)) for name in ("words", "tags"))
    dataset = tf.data.Dataset.zip(lines).map(parse, num_parallel_calls=2).repeat()
    dataset = dataset.apply(tf.contrib.data.bucket_by_sequence_length(lambda x: x["length"], [4, 7], [6, 4, 3]))
    iterator = dataset.prefetch(1).make_initializable_iterator()
    tf.add_to_collection(tf.GraphKeys.TABLE_INITIALIZERS, iterator.initializer)
    return iterator.get_next()


def score_tags(batch, hparams):
    with tf.variable_scope("characters"):
        shape = tf.shape(batch["characters"])
        characters = tf.reshape(batch["characters"], [-1, shape[2]])
        embedded = tf.nn.embedding_lookup(tf.get_variable("embeddings", [30, 5]), characters)
        lengths = tf.count_nonzero(characters, axis=1, dtype=tf.int32)
        _, (forward, backward) = tf.nn.bidirectional_dynamic_rnn(
            rnn.LSTMCell(4), rnn.LSTMCell(4), embedded, sequence_length=lengths, dtype=tf.float32
        )
        spelling = tf.reshape(tf.concat([forward.h, backward.h], -1), [-1, shape[1], 8])
    with tf.variable_scope("words"):
        embedded = tf.nn.embedding_lookup(tf.get_variable("embeddings", [len(WORDS), 6]), batch["words"])
        inputs = tf.nn.dropout(tf.concat([embedded, spelling], -1), hparams.keep_prob, seed=2)
        inputs = tf.transpose(inputs, [1, 0, 2])
        cells = rnn.LSTMBlockFusedCell(hparams.units), rnn.TimeReversedFusedRNN(rnn.LSTMBlockFusedCell(hparams.units))
        outputs = [cell(inputs, dtype=tf.float32, sequence_length=batch["length"])[0] for cell in cells]
    return tf.layers.dense(tf.transpose(tf.concat(outputs, -1), [1, 0, 2]), TAGS)


def main(_):
    hparams = tf.contrib.training.HParams(units=8, keep_prob=0.8, learning_rate=0.05).parse(FLAGS.hparams)
    tf.gfile.MakeDirs(FLAGS.train_dir)
    write_corpus(FLAGS.train_dir)
    batch = read_batch(FLAGS.train_dir)
    with tf.variable_scope("tagger", initializer=tf.glorot_uniform_initializer(seed=1)):
        logits = score_tags(batch, hparams)
        likelihood, transitions = crf.crf_log_likelihood(logits, batch["tags"], batch["length"])
    loss = tf.reduce_mean(-likelihood)
    predicted, _ = crf.crf_decode(logits, transitions, batch["length"])
    _, accuracy = tf.metrics.accuracy(batch["tags"], predicted, tf.sequence_mask(batch["length"]))
    train = tf.contrib.layers.optimize_loss(
        loss, tf.train.get_or_create_global_step(), hparams.learning_rate, "Adam", clip_gradients=5.0
    )

    hooks = [tf.train.StopAtStepHook(last_step=FLAGS.steps), tf.train.NanTensorHook(loss)]
    with tf.train.MonitoredTrainingSession(checkpoint_dir=FLAGS.train_dir, hooks=hooks, save_summaries_steps=1) as sess:
        while not sess.should_stop():
            print("losses", *sess.run([train, accuracy]))


if __name__ == "__main__":
    tf.app.run()
