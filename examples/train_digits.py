"""Trains a small network on handwritten digits, and scores its averaged weights from a checkpoint."""

import tempfile

import numpy as np
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from tqdm import trange

import minigraph as tf

EPOCHS, BATCH = 150, 64


def network(images, keep_probability):
    x = images
    for index, width in enumerate([256, 128, 10]):
        with tf.variable_scope(f"layer{index}"):
            weights = tf.get_variable("weights", [x.shape[1], width])
            x = tf.matmul(x, weights) + tf.get_variable("bias", [width], initializer=tf.zeros_initializer())
        if index < 2:
            x = tf.nn.dropout(tf.nn.relu(x), rate=1 - keep_probability)
    return x


def train(images, labels, folder):
    tf.set_random_seed(0)
    x, y = tf.placeholder(tf.float32, [None, 64]), tf.placeholder(tf.int64, [None])
    loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels=y, logits=network(x, 0.8)))
    step = tf.train.get_or_create_global_step()
    with tf.control_dependencies([tf.train.AdamOptimizer(2e-3).minimize(loss, step)]):
        update = tf.train.ExponentialMovingAverage(0.99, step).apply(tf.trainable_variables())
    saver, random = tf.train.Saver(), np.random.default_rng(0)

    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        for epoch in (progress := trange(EPOCHS, desc="training", unit="epoch")):
            batches = np.split(random.permutation(len(images)), range(BATCH, len(images), BATCH))
            losses = [session.run([loss, update], {x: images[rows], y: labels[rows]})[0] for rows in batches]
            progress.set_postfix(loss=f"{np.mean(losses):.4f}", refresh=False)
            if (epoch + 1) % 50 == 0:
                saver.save(session, f"{folder}/digits", step)
        print(f"{session.run(step)} steps, {session.compile_count} compilations")


def accuracy(images, labels, folder):
    predictions = tf.argmax(network(tf.constant(images), 1.0), 1)
    averages = tf.train.ExponentialMovingAverage(0.99).variables_to_restore()
    with tf.Session() as session:
        tf.train.Saver(averages).restore(session, tf.train.latest_checkpoint(folder))
        return np.mean(session.run(predictions) == labels)


def main():
    images, labels = load_digits(return_X_y=True)
    images = (images / 16).astype(np.float32)
    train_images, test_images, train_labels, test_labels = train_test_split(images, labels, random_state=0)
    with tempfile.TemporaryDirectory() as folder:
        with tf.Graph().as_default():
            train(train_images, train_labels, folder)
        with tf.Graph().as_default():
            print(f"held-out accuracy of the averaged weights: {accuracy(test_images, test_labels, folder):.1%}")


if __name__ == "__main__":
    main()
