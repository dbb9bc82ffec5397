"""A graph convolutional network that labels the nodes of a graph, with sparse feeds and sparse dropout."""

import os

import numpy as np
import tensorflow as tf

flags = tf.app.flags
flags.DEFINE_string("train_dir", "gcn", "Where checkpoints and summaries go.")
flags.DEFINE_integer("epochs", 8, "Passes over the graph.")
flags.DEFINE_float("dropout", 0.3, "The share of inputs that is dropped.")
flags.DEFINE_float("weight_decay", 5e-3, "Weight of the L2 loss.")
FLAGS = flags.FLAGS
NODES, FEATURES, CLASSES = 40, 20, 3


def as_tuple(matrix):
    indices = np.argwhere(matrix)
    return indices, matrix[tuple(indices.T)], matrix.shape


def load_graph():
    random = np.random.RandomState(0)
    classes = np.arange(NODES) % CLASSES
    edges = random.rand(NODES, NODES) < np.where(classes[:, None] == classes, 0.2, 0.02)
    adjacency = (edges | edges.T).astype(float) + np.eye(NODES)
    scale = adjacency.sum(1) ** -0.5
    features = random.rand(NODES, FEATURES) < np.where(classes[:, None] == np.arange(FEATURES) % CLASSES, 0.4, 0.1)
    return as_tuple(scale[:, None] * adjacency * scale), as_tuple(features.astype(float)), np.eye(CLASSES)[classes]


def sparse_dropout(x, keep_prob, noise_shape):
    mask = tf.cast(tf.floor(keep_prob + tf.random_uniform(noise_shape, seed=2)), dtype=tf.bool)
    return tf.sparse_retain(x, mask) * (1.0 / keep_prob)


def convolve(x, shape, placeholders, name):
    with tf.variable_scope(name + "_vars"):
        limit = np.sqrt(6.0 / sum(shape))
        weights = tf.Variable(tf.random_uniform(shape, -limit, limit, seed=1), name="weights")
        bias = tf.Variable(tf.zeros(shape[1:]), name="bias")
    tf.add_to_collection(tf.GraphKeys.WEIGHTS, weights)
    with tf.name_scope(name):
        keep_prob = 1 - placeholders["dropout"]
        if isinstance(x, tf.SparseTensor):
            x = tf.sparse_tensor_dense_matmul(sparse_dropout(x, keep_prob, placeholders["nonzero"]), weights)
        else:
            x = tf.matmul(tf.nn.dropout(x, keep_prob, seed=3), weights)
        outputs = tf.sparse_tensor_dense_matmul(placeholders["support"], x) + bias
        tf.summary.histogram("outputs", outputs)
        return outputs


def main(_):
    support, features, labels = load_graph()
    placeholders = {
        "support": tf.sparse_placeholder(tf.float32),
        "features": tf.sparse_placeholder(tf.float32, shape=tf.constant(features[2], dtype=tf.int64)),
        "labels": tf.placeholder(tf.float32, shape=(None, CLASSES)),
        "mask": tf.placeholder(tf.int32),
        "dropout": tf.placeholder_with_default(0.0, shape=()),
        "nonzero": tf.placeholder(tf.int32),
    }
    hidden = tf.nn.relu(convolve(placeholders["features"], [FEATURES, 8], placeholders, "first"))
    logits = convolve(hidden, [8, CLASSES], placeholders, "second")
    mask = tf.cast(placeholders["mask"], tf.float32)
    mask /= tf.reduce_mean(mask)
    loss = tf.reduce_mean(mask * tf.nn.softmax_cross_entropy_with_logits(logits=logits, labels=placeholders["labels"]))
    loss += tf.contrib.layers.apply_regularization(tf.contrib.layers.l2_regularizer(FLAGS.weight_decay))
    correct = tf.equal(tf.argmax(logits, 1), tf.argmax(placeholders["labels"], 1))
    accuracy = tf.reduce_mean(mask * tf.cast(correct, tf.float32))
    train = tf.train.AdamOptimizer(learning_rate=0.05).minimize(loss)
    summaries = tf.summary.merge_all()

    def feeds(mask, **others):
        values = dict(support=support, features=features, labels=labels, mask=mask, nonzero=features[1].shape, **others)
        return {placeholders[name]: value for name, value in values.items()}

    known = np.arange(NODES) < NODES // 2
    saver = tf.train.Saver()
    with tf.Session() as sess:
        writer = tf.summary.FileWriter(FLAGS.train_dir, sess.graph)
        sess.run(tf.global_variables_initializer())
        for epoch in range(FLAGS.epochs):
            _, value, summary = sess.run([train, loss, summaries], feeds(known, dropout=FLAGS.dropout))
            writer.add_summary(summary, epoch)
            print("losses", value)
        saver.save(sess, os.path.join(FLAGS.train_dir, "gcn.ckpt"))
        writer.close()
    with tf.Session() as sess:
        saver.restore(sess, tf.train.latest_checkpoint(FLAGS.train_dir))
        print("losses", *sess.run([loss, accuracy], feeds(~known)))


if __name__ == "__main__":
    tf.app.run()
