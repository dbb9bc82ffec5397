"""Writes handwritten digits to record files, and trains a classifier on a pipeline that reads them back."""

import os
import tempfile

import numpy as np
from sklearn.datasets import load_digits

import minigraph as tf

FEATURES = {"pixels": tf.FixedLenFeature([], tf.string), "label": tf.FixedLenFeature([], tf.int64)}


def write_records(path, images, labels):
    with tf.io.TFRecordWriter(path) as writer:
        for image, label in zip(images, labels):
            features = {
                "pixels": tf.train.Feature(bytes_list=tf.train.BytesList(value=[image.astype(np.uint8).tobytes()])),
                "label": tf.train.Feature(int64_list=tf.train.Int64List(value=[label])),
            }
            writer.write(tf.train.Example(features=tf.train.Features(feature=features)).SerializeToString())


def parse(records):
    features = tf.parse_example(records, FEATURES)
    pixels = tf.reshape(tf.decode_raw(features["pixels"], tf.uint8), [-1, 64])
    return tf.cast(pixels, tf.float32) / 16, features["label"]


def add_noise(images, labels):
    return images + tf.random_normal(tf.shape(images), stddev=0.05), labels


def main(epochs=20):
    tf.set_random_seed(0)
    images, labels = load_digits(return_X_y=True)
    with tempfile.TemporaryDirectory() as folder:
        paths = [os.path.join(folder, f"digits-{shard}.tfrecord") for shard in range(5)]
        for shard, path in enumerate(paths):
            write_records(path, images[shard::5], labels[shard::5])

        # Parsing a whole batch costs less than parsing its records one by one.
        training = tf.data.TFRecordDataset(paths[1:], num_parallel_reads=4).shuffle(1000).repeat(epochs)
        training = training.batch(32).map(parse).map(add_noise).prefetch(2)
        testing = tf.data.TFRecordDataset(paths[0]).batch(1000).map(parse)

        iterator = tf.data.Iterator.from_structure(training.output_types, training.output_shapes)
        x, y = iterator.get_next()
        logits = tf.layers.dense(tf.layers.dense(x, 128, tf.nn.relu), 10)
        train = tf.train.AdamOptimizer(0.01).minimize(tf.losses.sparse_softmax_cross_entropy(y, logits))
        accuracy = tf.reduce_mean(tf.cast(tf.equal(tf.argmax(logits, 1), y), tf.float32))

        with tf.Session() as session:
            session.run([tf.global_variables_initializer(), iterator.make_initializer(training)])
            try:
                while True:
                    session.run(train)
            except tf.errors.OutOfRangeError:
                session.run(iterator.make_initializer(testing))
                return session.run(accuracy)


if __name__ == "__main__":
    print(f"accuracy on held-out digits: {main():.3f}")
