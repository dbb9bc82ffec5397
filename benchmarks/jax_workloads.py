"""The JAX twins: one jit per step, donated state, host inputs, the result read back every step."""

from __future__ import annotations

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

import jax_models as models
import problems
from jax_models import Tree
from problems import Batch, Problem, Program

State = dict[str, Any]
WATCHED_AVERAGE = {"mlp": "dense0_w", "cnn": "conv0_w", "resnet": "conv0_w", "ema": "w0"}


def _blend(old: Tree, new: Tree, decay: float) -> Tree:
    return {name: old[name] + (1 - decay) * (new[name] - old[name]) for name in old}


def _descend(weights: Tree, direction: Tree, rate: Any) -> Tree:
    return {name: weights[name] - rate * direction[name] for name in weights}


def _adam(state: State, gradients: Tree, rate: float) -> State:
    count = state["count"] + 1
    first = _blend(state["first"], gradients, problems.ADAM_BETA1)
    second = _blend(state["second"], jax.tree.map(jnp.square, gradients), problems.ADAM_BETA2)
    direction = {name: first[name] / (jnp.sqrt(second[name]) + problems.ADAM_EPSILON) for name in first}
    corrected_rate = rate * jnp.sqrt(1 - problems.ADAM_BETA2**count) / (1 - problems.ADAM_BETA1**count)
    return {
        "weights": _descend(state["weights"], direction, corrected_rate),
        "first": first,
        "second": second,
        "count": count,
    }


def _train(workload: str, problem: Problem, state: State, *batch: Array) -> tuple[State, Array]:
    weights, rate = state["weights"], problem.learning_rate
    if workload == "ema":
        loss = jnp.mean(jnp.square(weights["w0"][0]))
        new = _adam(state, {name: weight - batch[0] for name, weight in weights.items()}, rate)
    elif "velocity" in state:
        model = jax.value_and_grad(getattr(models, workload), has_aux=True)
        (loss, statistics), gradients = model(weights, problem.size, *batch)
        velocity = {name: problems.MOMENTUM * state["velocity"][name] + gradients[name] for name in weights}
        buffers = _blend(state["buffers"], statistics, problems.AVERAGE_DECAY)
        new = {"weights": _descend(weights, velocity, rate), "velocity": velocity, "buffers": buffers}
    else:
        loss, gradients = jax.value_and_grad(getattr(models, workload))(weights, problem.size, *batch)
        if workload == "lstm":
            norm = jnp.sqrt(sum(jnp.sum(jnp.square(gradient)) for gradient in gradients.values()))
            rate = rate * problems.CLIP_NORM / jnp.maximum(norm, problems.CLIP_NORM)
        new = _adam(state, gradients, rate) if "first" in state else {"weights": _descend(weights, gradients, rate)}
    if "averages" in state:
        new["averages"] = _blend(state["averages"], new["weights"], problems.AVERAGE_DECAY)
    return new, loss


def _initial_state(workload: str, problem: Problem) -> State:
    zeros = jax.tree.map(np.zeros_like, problem.weights)
    state: State = {"weights": problem.weights}
    if workload in ("mlp", "pinn", "transformer", "ema"):
        state.update(first=zeros, second=zeros, count=np.zeros((), problem.size.dtype))
    if workload in ("cnn", "resnet"):
        state.update(velocity=zeros, buffers=problem.buffers)
    if workload in WATCHED_AVERAGE:
        state.update(averages=problem.weights)
    return jax.block_until_ready(jax.tree.map(jnp.array, state))


def _training(workload: str, problem: Problem) -> Program:
    state = _initial_state(workload, problem)
    train = jax.jit(partial(_train, workload, problem), donate_argnums=0)

    def step(batch: Batch) -> np.ndarray:
        nonlocal state
        state, loss = train(state, *batch)
        return np.asarray(loss)

    def averages() -> problems.Weights:
        name = WATCHED_AVERAGE.get(workload)
        watched = {name: state["averages"][name], **state.get("buffers", {})} if name else {}
        return jax.tree.map(np.array, watched)

    return Program(step, averages)


def _policy(problem: Problem) -> Program:
    weights = jax.tree.map(jnp.array, problem.weights)
    act = jax.jit(partial(models.stack, activation=jnp.tanh))
    return Program(lambda batch: np.asarray(act(weights, *batch)))


def _matmul(problem: Problem) -> Program:
    a, b, c = map(jnp.array, (problem.weights["a"], problem.weights["b"], problem.buffers["c"]))

    @partial(jax.jit, donate_argnums=0, keep_unused=True)
    def multiply(c: Array, a: Array, b: Array) -> tuple[Array, Array]:
        c = a @ b
        return c, jnp.mean(jnp.square(c[0]))

    def step(batch: Batch) -> np.ndarray:
        nonlocal c
        c, result = multiply(c, a, b)
        return np.asarray(result)

    return Program(step)


def _embedding(problem: Problem) -> Program:
    tables = [jnp.array(problem.weights[name]) for name in ("users", "items")]

    @partial(jax.jit, donate_argnums=0)
    def train(tables: list[Array], users: Array, items: Array, ratings: Array) -> tuple[list[Array], Array]:
        """The gradient is taken at the rows, so that the update is sparse."""
        error = jax.value_and_grad(lambda rows: jnp.mean(jnp.square((rows[0] * rows[1]).sum(1) - ratings)))
        # Without the barrier XLA reads each table inside the other's update, and so has to copy them.
        loss, gradients = jax.lax.optimization_barrier(error([tables[0][users], tables[1][items]]))
        changes = zip(tables, (users, items), gradients)
        return [table.at[ids].add(-problem.learning_rate * gradient) for table, ids, gradient in changes], loss

    def step(batch: Batch) -> np.ndarray:
        tables[:], loss = train(tables, *batch)
        return np.asarray(loss)

    return Program(step, lambda: {"items": np.array(tables[1])})


def _loop(problem: Problem) -> Program:
    def advance(_: Array, state: tuple[Array, Array]) -> tuple[Array, Array]:
        return problems.oscillate(*state)

    run = jax.jit(lambda x: jax.lax.fori_loop(0, problem.size.steps, advance, (x, jnp.zeros_like(x)))[0])
    return Program(lambda batch: np.asarray(run(*batch)))


def build(workload: str, problem: Problem) -> Program:
    jax.config.update("jax_enable_x64", problem.size.dtype == "float64")
    special = {"policy": _policy, "matmul": _matmul, "embedding": _embedding, "loop": _loop}.get(workload)
    return special(problem) if special else _training(workload, problem)
