"""One training step, run op by op and then as a compiled function, fits a small network to a sine."""

import argparse
import time

import minigraph as tf


class Network(tf.Module):
    def __init__(self):
        super().__init__()
        self.layers = [tf.layers.Dense(32, tf.tanh), tf.layers.Dense(32, tf.tanh), tf.layers.Dense(1)]

    def __call__(self, x):
        for layer in self.layers:
            x = layer(x)
        return x


def main(steps):
    tf.enable_eager_execution()
    tf.set_random_seed(0)
    network, optimizer = Network(), tf.train.AdamOptimizer(0.01)
    x = tf.linspace(-3.0, 3.0, 64)[:, None]

    def train(x, y):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.square(network(x) - y))
        variables = network.trainable_variables
        optimizer.apply_gradients(zip(tape.gradient(loss, variables), variables))
        return loss

    y = tf.sin(x)
    for name, step in (("eager", train), ("function", tf.function(train))):
        step(x, y)  # The first call builds the layers, or compiles the function.
        start = time.perf_counter()
        for _ in range(steps):
            loss = step(x, y)
        print(f"{name}: loss {loss:.5f}, {(time.perf_counter() - start) / steps * 1e6:.0f} microseconds a step")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=200)
    main(**vars(parser.parse_args()))
