"""One, two and three replicas train a classifier on the same batches, and reach the same loss."""

import argparse

import numpy as np
from sklearn.datasets import load_digits

import minigraph as tf

BATCH_SIZE = 100


def train(replica_count, images, labels, steps):
    strategy = tf.distribute.MirroredStrategy([f"/cpu:{index}" for index in range(replica_count)])
    x, y = tf.placeholder(tf.float32, [BATCH_SIZE, 64]), tf.placeholder(tf.int64, [BATCH_SIZE])
    optimizer = tf.train.AdamOptimizer(0.01)

    def share(context):
        first = context.replica_id_in_sync_group
        return x[first::replica_count], y[first::replica_count]

    def replica(x, y):
        hidden = tf.layers.dense(x, 32, tf.tanh, kernel_initializer=tf.glorot_uniform_initializer(seed=1))
        logits = tf.layers.dense(hidden, 10, kernel_initializer=tf.glorot_uniform_initializer(seed=2))
        losses = tf.nn.sparse_softmax_cross_entropy_with_logits(labels=y, logits=logits)
        loss = tf.nn.compute_average_loss(losses, global_batch_size=BATCH_SIZE)
        return optimizer.minimize(loss), loss

    updates, losses = strategy.run(replica, strategy.experimental_distribute_values_from_function(share))
    step = [strategy.group(updates), strategy.reduce("SUM", losses)]
    random = np.random.default_rng(0)
    with tf.Session(config=strategy.update_config_proto(tf.ConfigProto())) as session:
        session.run(tf.global_variables_initializer())
        for _ in range(steps):
            batch = random.integers(len(images), size=BATCH_SIZE)
            _, loss = session.run(step, {x: images[batch], y: labels[batch]})
    return loss


def main(steps):
    digits = load_digits()
    for count in (1, 2, 3):
        with tf.Graph().as_default():
            print(f"replicas: {count}, loss {train(count, digits.data / 16, digits.target, steps):.5f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=200)
    main(**vars(parser.parse_args()))
