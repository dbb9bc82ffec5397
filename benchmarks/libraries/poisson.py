"""deepxde solves -u'' = pi^2 sin(pi x) with u(-1) = u(1) = 0, by Adam and then L-BFGS-B.

Usage: poisson.py ADAM_STEPS [float64]
"""

import json
import sys

import deepxde as dde
import numpy as np
import tensorflow as tf


def residual(x, u):
    slope = tf.gradients(u, x)[0]
    return -tf.gradients(slope, x)[0] - np.pi**2 * tf.sin(np.pi * x)


def solution(x):
    return np.sin(np.pi * x)


if "float64" in sys.argv[2:]:
    dde.config.real.set_float64()
np.random.seed(0)
tf.set_random_seed(0)
interval = dde.geometry.Interval(-1, 1)
ends = dde.DirichletBC(interval, solution, lambda _, on_boundary: on_boundary)
data = dde.data.PDE(interval, residual, ends, 64, 2, solution=solution, num_test=100)
model = dde.Model(data, dde.maps.FNN([1, 50, 50, 50, 1], "tanh", "Glorot uniform"))
model.compile("adam", lr=0.001, metrics=["l2 relative error"])
_, state = model.train(epochs=int(sys.argv[1]))
loss_after_adam, adam_steps = float(np.sum(state.loss_train)), state.step
model.compile("L-BFGS-B", metrics=["l2 relative error"])
_, state = model.train()
points = np.linspace(-1, 1, 201)[:, None]
report = {
    "loss_after_adam": loss_after_adam,
    "loss": float(np.sum(state.loss_train)),
    "evaluations": state.step - adam_steps,
    "error": float(np.abs(model.predict(points) - solution(points)).max()),
}
print(json.dumps(report))
