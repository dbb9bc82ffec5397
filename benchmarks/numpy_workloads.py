"""Hand-written numpy for the workloads that need no automatic differentiation."""

from __future__ import annotations

import numpy as np

from problems import Batch, Problem, Program, oscillate


def _overhead(problem: Problem) -> Program:
    weight = problem.weights["w"].copy()

    def step(batch: Batch) -> float:
        nonlocal weight
        x, y = batch
        error = weight * x - y
        weight = weight - 2 * problem.learning_rate / len(x) * error.dot(x)
        return error.dot(error) / len(x)

    return Program(step)


def _policy(problem: Problem) -> Program:
    w0, b0, w1, b1, w2, b2 = problem.weights.values()
    return Program(lambda batch: np.tanh(np.tanh(batch[0] @ w0 + b0) @ w1 + b1) @ w2 + b2)


def _matmul(problem: Problem) -> Program:
    a, b, c = problem.weights["a"], problem.weights["b"], problem.buffers["c"].copy()
    return Program(lambda batch: np.square(np.matmul(a, b, out=c)[0]).mean())


def _loop(problem: Problem) -> Program:
    def step(batch: Batch) -> float:
        x, speed = float(batch[0]), 0.0
        for _ in range(problem.size.steps):
            x, speed = oscillate(x, speed)
        return x

    return Program(step)


def build(workload: str, problem: Problem) -> Program:
    return {"overhead": _overhead, "policy": _policy, "matmul": _matmul, "loop": _loop}[workload](problem)
