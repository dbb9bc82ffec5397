"""A transformer whose attention heads and hidden units are split among devices learns to reverse sequences.

    python examples/tensor_parallel.py               # on two logical devices of one process
    mpiexec -n 2 python examples/tensor_parallel.py  # on two ranks, each of which stores half of those weights

Only the weights are annotated. The compiler splits the activations, the gradients and Adam's slots to match.
"""

import argparse
import collections
import os

import numpy as np

import minigraph as tf

VOCABULARY, LENGTH, WIDTH, HEADS, DEPTH, BATCH = 16, 8, 48, 4, 12, 32


def weight(name, shape, devices=1, axis=0):
    variable = tf.get_variable(name, shape, initializer=tf.random_normal_initializer(stddev=WIDTH**-0.5))
    return variable if devices == 1 else tf.sharding.split(variable, axis, devices)


def normalized(x):
    mean, variance = tf.nn.moments(x, [-1], keepdims=True)
    return (x - mean) * tf.rsqrt(variance + 1e-5)


def attention(x, devices):
    """Each device has whole heads, so only the sum over the heads needs the others."""
    query, key, value = (
        tf.einsum("bsw,whd->bhsd", x, weight(name, [WIDTH, HEADS, DEPTH], devices, axis=1))
        for name in ("query", "key", "value")
    )
    mixed = tf.nn.softmax(tf.matmul(query, key, transpose_b=True) * DEPTH**-0.5) @ value
    return tf.einsum("bhsd,hdw->bsw", mixed, weight("merge", [HEADS, DEPTH, WIDTH], devices, axis=0))


def feed_forward(x, devices):
    """Columns and then rows: the hidden units never leave their device."""
    hidden = tf.nn.relu(tf.einsum("bsw,wu->bsu", x, weight("up", [WIDTH, 4 * WIDTH], devices, axis=1)))
    return tf.einsum("bsu,uw->bsw", hidden, weight("down", [4 * WIDTH, WIDTH], devices, axis=0))


def transformer(tokens, layers, devices):
    x = tf.gather(weight("tokens", [VOCABULARY, WIDTH]), tokens) + weight("positions", [LENGTH, WIDTH])
    for layer in range(layers):
        with tf.variable_scope(f"layer{layer}"):
            x += attention(normalized(x), devices)
            x += feed_forward(normalized(x), devices)
    return tf.einsum("bsw,wv->bsv", normalized(x), weight("head", [WIDTH, VOCABULARY]))


def place():
    """This process's rank, and the number of ranks."""
    if not {"PMI_RANK", "PMIX_RANK"} & os.environ.keys():
        return 0, 1
    from mpi4py import MPI

    return MPI.COMM_WORLD.rank, MPI.COMM_WORLD.size


def main(steps=200, layers=2, devices=2):
    rank, ranks = place()
    tf.set_random_seed(0)
    tokens = tf.placeholder(tf.int64, [BATCH, LENGTH])
    logits, labels = transformer(tokens, layers, devices if ranks == 1 else ranks), tf.reverse(tokens, [1])
    loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits))
    accuracy = tf.reduce_mean(tf.cast(tf.equal(tf.argmax(logits, -1), labels), tf.float32))
    train = tf.train.AdamOptimizer(3e-3).minimize(loss)
    # Every rank is fed the same batches.
    batches = np.random.default_rng(0).integers(VOCABULARY, size=(steps, BATCH, LENGTH))
    with tf.Session(config=tf.ConfigProto(device_count={"CPU": devices if ranks == 1 else 1})) as session:
        session.run(tf.global_variables_initializer())
        collectives = session.explain(train, {tokens: batches[0]}).collectives
        for (kind, size), count in collections.Counter((each.kind, each.bytes) for each in collectives).items():
            if rank == 0:
                print(f"each step has {count} x {kind} of {size} bytes")
        for step, batch in enumerate(batches, 1):
            _, *scores = session.run([train, loss, accuracy], {tokens: batch})
            if rank == 0 and (step % 25 == 0 or step == steps):
                print("step {}: loss {:.4f}, accuracy {:.3f}".format(step, *scores))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for option, default in {"steps": 200, "layers": 2, "devices": 2}.items():
        parser.add_argument(f"--{option}", type=int, default=default)
    main(**vars(parser.parse_args()))
