"""A convolutional network with batch normalization learns to read scikit-learn's 8x8 digits."""

import argparse

import numpy as np
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

import minigraph as tf


def block(images, filters, training):
    images = tf.layers.conv2d(images, filters, 3, padding="same", use_bias=False)
    images = tf.layers.batch_normalization(images, momentum=0.9, training=training)
    return tf.layers.max_pooling2d(tf.nn.relu(images), 2, 2)


def network(images, training):
    features = tf.layers.flatten(block(block(images, 16, training), 32, training))
    return tf.layers.dense(tf.layers.dropout(features, 0.2, training=training), 10)


def main(steps, batch_size):
    digits = load_digits()
    train_x, test_x, train_y, test_y = train_test_split(digits.images[..., None] / 16, digits.target, random_state=0)

    tf.set_random_seed(0)
    images = tf.placeholder(tf.float32, [None, 8, 8, 1])
    labels = tf.placeholder(tf.int64, [None])
    training = tf.placeholder_with_default(False, [])
    logits = network(images, training)
    loss = tf.losses.sparse_softmax_cross_entropy(labels, logits)
    accuracy = tf.reduce_mean(tf.cast(tf.equal(tf.argmax(logits, 1), labels), tf.float32))
    # The moving averages, which inference uses, move only if the training step asks for it.
    with tf.control_dependencies(tf.get_collection(tf.GraphKeys.UPDATE_OPS)):
        train = tf.train.AdamOptimizer(0.005).minimize(loss)

    random = np.random.default_rng(0)
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        for step in range(1, steps + 1):
            batch = random.integers(len(train_x), size=batch_size)
            _, value = session.run([train, loss], {images: train_x[batch], labels: train_y[batch], training: True})
            if step % 100 == 0:
                print(f"step {step}: loss {value:.4f}")
        print(f"test accuracy: {session.run(accuracy, {images: test_x, labels: test_y}):.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=600)
    parser.add_argument("--batch-size", type=int, default=64)
    main(**vars(parser.parse_args()))
