"""The workloads, written once against the public tf.compat.v1 API (the module is passed in as `tf`)."""

from __future__ import annotations

import math
from typing import Any, Callable, Dict, NamedTuple

import numpy as np

import problems
from problems import Batch, Problem, Program
from sizes import resnet_blocks

Tensor = Any
Variables = Dict[str, Tensor]


class Step(NamedTuple):
    result: Tensor
    train: Any = None
    averages: Variables | None = None


def _dense(tf: Any, v: Variables, name: str, x: Tensor) -> Tensor:
    return tf.nn.bias_add(tf.matmul(x, v[name + "_w"]), v[name + "_b"])


def _stack(tf: Any, v: Variables, x: Tensor, activation: Callable[[Tensor], Tensor]) -> Tensor:
    last = len(v) // 2 - 1
    for index in range(last):
        x = activation(_dense(tf, v, f"dense{index}", x))
    return _dense(tf, v, f"dense{last}", x)


def _cross_entropy(tf: Any, logits: Tensor, labels: Tensor) -> Tensor:
    return tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits))


def _adam(tf: Any, problem: Problem) -> Any:
    return tf.train.AdamOptimizer(
        problem.learning_rate, problems.ADAM_BETA1, problems.ADAM_BETA2, problems.ADAM_EPSILON
    )


def _then_average(tf: Any, loss: Tensor, update: Any, v: Variables, watched: str) -> Step:
    average = tf.train.ExponentialMovingAverage(problems.AVERAGE_DECAY)
    with tf.control_dependencies([update]):
        train = average.apply(tf.trainable_variables())
    return Step(loss, train, {watched: average.average(v[watched])})


def overhead(tf: Any, problem: Problem, v: Variables, x: Tensor, y: Tensor) -> Step:
    loss = tf.reduce_mean(tf.square(v["w"] * x - y))
    return Step(loss, tf.train.GradientDescentOptimizer(problem.learning_rate).minimize(loss))


def mlp(tf: Any, problem: Problem, v: Variables, x: Tensor, labels: Tensor) -> Step:
    loss = _cross_entropy(tf, _stack(tf, v, x, tf.nn.relu), labels)
    return _then_average(tf, loss, _adam(tf, problem).minimize(loss), v, "dense0_w")


def pinn(tf: Any, problem: Problem, v: Variables, x: Tensor, t: Tensor, forcing: Tensor) -> Step:
    u = _stack(tf, v, tf.concat([x, t], 1), tf.tanh)
    u_x, u_t = tf.gradients(u, [x, t])
    (u_xx,) = tf.gradients(u_x, [x])
    loss = tf.reduce_mean(tf.square(u_t + u * u_x - problems.VISCOSITY * u_xx - forcing))
    return Step(loss, _adam(tf, problem).minimize(loss))


def _batch_norm(tf: Any, v: Variables, name: str, x: Tensor, updates: list[Any]) -> Tensor:
    x, mean, variance = tf.nn.fused_batch_norm(
        x, v[name + "_scale"], v[name + "_offset"], epsilon=problems.NORM_EPSILON
    )
    for moving, value in ((v[name + "_mean"], mean), (v[name + "_variance"], variance)):
        updates.append(tf.assign_sub(moving, (1 - problems.AVERAGE_DECAY) * (moving - value)))
    return x


def _momentum_step(tf: Any, problem: Problem, v: Variables, loss: Tensor, updates: list[Any]) -> Step:
    descend = tf.train.MomentumOptimizer(problem.learning_rate, problems.MOMENTUM).minimize(loss)
    step = _then_average(tf, loss, tf.group(descend, *updates), v, "conv0_w")
    return step._replace(averages={**step.averages, **{name: v[name] for name in problem.buffers}})


def cnn(tf: Any, problem: Problem, v: Variables, x: Tensor, labels: Tensor) -> Step:
    updates = []
    for index, (_, stride, _) in enumerate(problem.size.convs):
        name = f"conv{index}"
        x = tf.nn.conv2d(x, v[name + "_w"], [1, stride, stride, 1], "SAME")
        x = tf.nn.max_pool(tf.nn.relu(_batch_norm(tf, v, name, x, updates)), [1, 2, 2, 1], [1, 2, 2, 1], "VALID")
    loss = _cross_entropy(tf, _dense(tf, v, "head", tf.reshape(x, [problem.size.batch, -1])), labels)
    return _momentum_step(tf, problem, v, loss, updates)


def resnet(tf: Any, problem: Problem, v: Variables, x: Tensor, labels: Tensor) -> Step:
    updates: list[Any] = []

    def layer(name: str, x: Tensor, stride: int = 1) -> Tensor:
        x = tf.pad(x, [[0, 0], [1, 1], [1, 1], [0, 0]]) if stride > 1 else x
        x = tf.nn.conv2d(x, v[name + "_w"], [1, stride, stride, 1], "VALID" if stride > 1 else "SAME")
        return _batch_norm(tf, v, name, x, updates)

    x = tf.nn.relu(layer("conv0", x))
    for name, stride, inputs, outputs in resnet_blocks(problem.size):
        shortcut = tf.pad(x[:, ::2, ::2], [[0, 0], [0, 0], [0, 0], [0, outputs - inputs]]) if stride > 1 else x
        x = tf.nn.relu(layer(name + "b", tf.nn.relu(layer(name + "a", x, stride))) + shortcut)
    loss = _cross_entropy(tf, _dense(tf, v, "head", tf.reduce_mean(x, [1, 2])), labels)
    return _momentum_step(tf, problem, v, loss, updates)


def embedding(tf: Any, problem: Problem, v: Variables, users: Tensor, items: Tensor, ratings: Tensor) -> Step:
    products = tf.nn.embedding_lookup(v["users"], users) * tf.nn.embedding_lookup(v["items"], items)
    loss = tf.reduce_mean(tf.square(tf.reduce_sum(products, 1) - ratings))
    return Step(loss, tf.train.GradientDescentOptimizer(problem.learning_rate).minimize(loss), {"items": v["items"]})


def loop(tf: Any, problem: Problem, v: Variables, start: Tensor) -> Step:
    def advance(step: Tensor, x: Tensor, speed: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        return (step + 1, *problems.oscillate(x, speed))

    return Step(tf.while_loop(lambda step, *_: step < problem.size.steps, advance, (0, start, 0.0))[1])


def transformer(tf: Any, problem: Problem, v: Variables, tokens: Tensor, labels: Tensor) -> Step:
    size = problem.size
    depth = size.width // size.heads
    causal_mask = tf.constant(np.triu(np.full((size.seq, size.seq), -1e9, np.float32), 1))

    def norm(name: str, x: Tensor) -> Tensor:
        mean, variance = tf.nn.moments(x, [1], keepdims=True)
        return (x - mean) * tf.rsqrt(variance + problems.NORM_EPSILON) * v[name + "_scale"] + v[name + "_offset"]

    def gelu(x: Tensor) -> Tensor:
        return 0.5 * x * (1 + tf.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x)))

    def attend(qkv: Tensor) -> Tensor:
        qkv = tf.reshape(qkv, [size.batch, size.seq, 3, size.heads, depth])
        query, key, value = tf.unstack(tf.transpose(qkv, [2, 0, 3, 1, 4]))
        scores = tf.matmul(query, key, transpose_b=True) * depth**-0.5 + causal_mask
        return tf.reshape(tf.transpose(tf.matmul(tf.nn.softmax(scores), value), [0, 2, 1, 3]), [-1, size.width])

    x = tf.reshape(tf.gather(v["tokens"], tokens) + v["positions"], [-1, size.width])
    for layer in range(size.layers):
        x += _dense(tf, v, f"merge{layer}", attend(_dense(tf, v, f"qkv{layer}", norm(f"attention_norm{layer}", x))))
        x += _dense(tf, v, f"down{layer}", gelu(_dense(tf, v, f"up{layer}", norm(f"mlp_norm{layer}", x))))
    loss = _cross_entropy(tf, _dense(tf, v, "head", norm("final_norm", x)), labels)
    return Step(loss, _adam(tf, problem).minimize(loss))


def lstm(tf: Any, problem: Problem, v: Variables, sequence: Tensor, labels: Tensor) -> Step:
    size = problem.size

    def advance(time: Tensor, hidden: Tensor, cell: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        gates = _dense(tf, v, "gates", tf.concat([tf.gather(sequence, time), hidden], 1))
        write, keep, candidate, read = tf.split(gates, 4, 1)
        cell = tf.sigmoid(keep) * cell + tf.sigmoid(write) * tf.tanh(candidate)
        return time + 1, tf.sigmoid(read) * tf.tanh(cell), cell

    zeros = tf.zeros([size.batch, size.units])
    _, hidden, _ = tf.while_loop(lambda time, *_: time < size.steps, advance, (tf.constant(0), zeros, zeros))
    loss = _cross_entropy(tf, _dense(tf, v, "head", hidden), labels)
    weights = list(v.values())
    gradients, _ = tf.clip_by_global_norm(tf.gradients(loss, weights), problems.CLIP_NORM)
    return Step(loss, tf.train.GradientDescentOptimizer(problem.learning_rate).apply_gradients(zip(gradients, weights)))


def ema(tf: Any, problem: Problem, v: Variables, target: Tensor) -> Step:
    loss = tf.reduce_mean(tf.square(v["w0"][0]))
    with tf.control_dependencies([loss]):  # the loss reads w0 before the update
        gradients = [(weight - target, weight) for weight in v.values()]
    return _then_average(tf, loss, _adam(tf, problem).apply_gradients(gradients), v, "w0")


def policy(tf: Any, problem: Problem, v: Variables, observation: Tensor) -> Step:
    return Step(_stack(tf, v, observation, tf.tanh))


def matmul(tf: Any, problem: Problem, v: Variables) -> Step:
    product = tf.assign(v["c"], tf.matmul(v["a"], v["b"]))
    return Step(tf.reduce_mean(tf.square(product[0])))


WORKLOADS = {
    f.__name__: f for f in (overhead, mlp, pinn, cnn, transformer, lstm, ema, policy, matmul, embedding, resnet, loop)
}


def build(tf: Any, workload: str, problem: Problem) -> Program:
    """Build the graph, open a default session and initialise the variables."""
    with tf.Graph().as_default():
        variables = {
            name: tf.get_variable(name, initializer=value, trainable=name in problem.weights)
            for name, value in {**problem.weights, **problem.buffers}.items()
        }
        inputs = [
            tf.placeholder(tf.as_dtype(x.dtype), (None, *x.shape[1:]) if problem.size.batch_changes else x.shape)
            for x in problem.batches[0]
        ]
        result, train, averages = WORKLOADS[workload](tf, problem, variables, *inputs)
        session = tf.Session()
        session.run(tf.global_variables_initializer())
    fetches = result if train is None else [result, train]

    def infer(batch: Batch) -> Any:
        return session.run(fetches, dict(zip(inputs, batch)))

    def learn(batch: Batch) -> Any:
        return session.run(fetches, dict(zip(inputs, batch)))[0]

    def count_xla_clusters(batch: Batch) -> int:
        """How many compiled clusters really execute in a traced step (only asked of tf2-xla)."""
        metadata = tf.RunMetadata()
        options = tf.RunOptions(trace_level=tf.RunOptions.FULL_TRACE)
        session.run(fetches, dict(zip(inputs, batch)), options, metadata)
        nodes = (node for device in metadata.step_stats.dev_stats for node in device.node_stats)
        return len({node.node_name for node in nodes if "_XlaRun(" in node.timeline_label})

    return Program(
        infer if train is None else learn, lambda: session.run(averages) if averages else {}, count_xla_clusters
    )
