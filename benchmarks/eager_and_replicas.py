"""Times eager ops against TensorFlow 2's, a function against `Session.run`, and two replicas against one."""

import argparse
import functools
import json
import subprocess
import sys
import time

import numpy as np

from sizes import SIZES


def best_times(calls, repeats, clock):
    """Seconds for one call of each. They take turns, so that a busy machine slows all alike."""
    best = dict.fromkeys(calls, np.inf)
    for _ in range(25):
        for name, call in calls.items():
            call()
            start = clock()
            for _ in range(repeats):
                call()
            best[name] = min(best[name], (clock() - start) / repeats)
    return best


def eager_ops(tf):
    x, v = tf.constant([[1.0, 2.0], [3.0, 4.0]]), tf.Variable([1.0, 2.0])
    calls = {
        "x + x": lambda: x + x,
        "x * 2": lambda: x * 2.0,
        "matmul": lambda: tf.matmul(x, x),
        "relu": lambda: tf.nn.relu(x),
        "reduce_sum": lambda: tf.reduce_sum(x),
        "x[0]": lambda: x[0],
        "v * v": lambda: v * v,
        "random.uniform": lambda: tf.random.uniform([2]),
    }
    return best_times(calls, 200, time.process_time)


def cross_entropy(tf, layers, x, labels, batch_size):
    logits = functools.reduce(lambda value, layer: layer(value), layers, x)
    return tf.reduce_sum(tf.nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits)) / batch_size


def function_against_session(tf):
    x, labels = np.random.default_rng(0).random((128, 784), np.float32), np.arange(128) % 10

    def make_step():
        layers = [tf.layers.Dense(256, tf.nn.relu), tf.layers.Dense(128, tf.nn.relu), tf.layers.Dense(10)]
        optimizer = tf.train.AdamOptimizer(1e-6)
        return lambda x, labels: optimizer.minimize(lambda: cross_entropy(tf, layers, x, labels, 128))

    with tf.Graph().as_default():
        inputs = tf.placeholder(tf.float32, x.shape), tf.placeholder(tf.int64, labels.shape)
        update, session = make_step()(*inputs), tf.Session()
        session.run(tf.global_variables_initializer())
    feeds = dict(zip(inputs, (x, labels)))
    with tf.eager_mode():
        function = functools.partial(tf.function(make_step()), tf.constant(x), tf.constant(labels))
        times = best_times({"function": function, "session": lambda: session.run(update, feeds)}, 50, time.perf_counter)
    return times["function"], times["session"]


def replicated_step(tf, count):
    """The model of the `cnn` workload, on its batch."""
    size = SIZES["cnn"]["standard"]
    images = np.random.default_rng(0).random((size.batch, size.image, size.image, 3), np.float32)
    labels, share = np.arange(size.batch) % size.classes, size.batch // count
    with tf.Graph().as_default():
        strategy = tf.distribute.MirroredStrategy([f"/cpu:{index}" for index in range(count)])
        x, optimizer, layers = tf.placeholder(tf.float32, images.shape), tf.train.MomentumOptimizer(1e-3, 0.9), []
        for kernel, stride, channels in size.convs:
            layers.append(tf.layers.Conv2D(channels, kernel, stride, "same", use_bias=False))
            layers += [functools.partial(tf.layers.BatchNormalization(), training=True), tf.nn.relu]
            layers.append(tf.layers.MaxPooling2D(2, 2))
        layers += [tf.layers.Flatten(), tf.layers.Dense(size.classes)]
        shares = strategy.experimental_distribute_values_from_function(
            lambda context: [each[context.replica_id_in_sync_group * share :][:share] for each in (x, labels)]
        )
        train = strategy.run(lambda *own: optimizer.minimize(cross_entropy(tf, layers, *own, size.batch)), shares)
        update = tf.group(strategy.group(train), tf.get_collection(tf.GraphKeys.UPDATE_OPS))
        session = tf.Session(config=strategy.update_config_proto(tf.ConfigProto(intra_op_parallelism_threads=2)))
        session.run(tf.global_variables_initializer())
    return lambda: session.run(update, {x: images})


def report(name, ours, other, what):
    print(f"{name:16} {ours * 1e6:9.1f} us   {ours / other:5.2f}x {what}")


def main(tensorflow, as_peer):
    if as_peer:
        import tensorflow as peer

        print(json.dumps(eager_ops(peer)))
        return
    import minigraph as tf

    if tensorflow:
        done = subprocess.run([tensorflow, __file__, "--as-peer"], capture_output=True, text=True, check=True)
        theirs = json.loads(done.stdout.splitlines()[-1])
        with tf.eager_mode():
            for name, seconds in eager_ops(tf).items():
                report(name, seconds, theirs[name], "TensorFlow")
    else:
        print("Pass --tensorflow to time eager ops.", file=sys.stderr)
    report("function", *function_against_session(tf), "Session.run")
    times = best_times({count: replicated_step(tf, count) for count in (1, 2)}, 5, time.perf_counter)
    report("two replicas", times[2], times[1], "one")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tensorflow", metavar="PYTHON", help="an interpreter that has TensorFlow 2")
    parser.add_argument("--as-peer", action="store_true", help=argparse.SUPPRESS)
    main(**vars(parser.parse_args()))
