"""A physics-informed network solves Burgers' equation, and its solution is plotted against the exact one.

The equation is u_t + u u_x = v u_xx on [-1, 1], with u(x, 0) = -sin(pi x) and u = 0 at both ends.
"""

import argparse

import numpy as np
from matplotlib.figure import Figure
from tqdm import trange

import minigraph as tf

VISCOSITY, POINTS = 0.05, 1000


def exact(x, t):
    """The Cole-Hopf integral, by Gauss-Hermite quadrature."""
    nodes, weights = np.polynomial.hermite.hermgauss(100)
    sources = np.pi * (x - 2 * np.sqrt(VISCOSITY * t) * nodes)
    weights = weights * np.exp(-np.cos(sources) / (2 * np.pi * VISCOSITY))
    return -np.sum(np.sin(sources) * weights, 1, keepdims=True) / np.sum(weights, 1, keepdims=True)


def solution(x, t):
    """Meets the initial and the boundary conditions whatever the weights are."""
    hidden = tf.concat([x, t], 1)
    for _ in range(4):
        hidden = tf.layers.dense(hidden, 24, tf.tanh)
    return -tf.sin(np.pi * x) + t * (1 - x * x) * tf.layers.dense(hidden, 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=8000)
    parser.add_argument("--output", default="burgers.png")
    arguments = parser.parse_args()

    tf.set_random_seed(0)
    x, t = tf.random_uniform([POINTS, 1], -1, 1), tf.random_uniform([POINTS, 1])
    u = solution(x, t)
    u_x, u_t = tf.gradients(u, [x, t])
    (u_xx,) = tf.gradients(u_x, x)
    loss = tf.reduce_mean(tf.square(u_t + u * u_x - VISCOSITY * u_xx))
    step = tf.train.get_or_create_global_step()
    train = tf.train.AdamOptimizer(tf.train.cosine_decay(1e-2, step, arguments.steps)).minimize(loss, step)

    figure, grid, errors = Figure(figsize=(7, 4.5), layout="constrained"), np.linspace(-1, 1, POINTS)[:, None], []
    axes = figure.subplots()
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        for _ in trange(arguments.steps, desc="training", unit="step"):
            session.run(train)
        for time in (0.1, 0.4, 0.7, 1.0):
            found, wanted = session.run(u, {x: grid, t: np.full_like(grid, time)}), exact(grid, time)
            errors.append(np.linalg.norm(found - wanted) / np.linalg.norm(wanted))
            axes.plot(grid, wanted, linewidth=4, alpha=0.4, label=f"exact, t = {time}")
            axes.plot(grid, found, "k--", linewidth=1, label="network" if time == 1 else None)
    axes.set(xlabel="x", ylabel="u", title="Burgers' equation")
    axes.legend()
    figure.savefig(arguments.output, dpi=120)
    print(f"relative error: {max(errors):.2%}; plot saved to {arguments.output}")


if __name__ == "__main__":
    main()
