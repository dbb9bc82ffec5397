"""The JAX twins' forward passes."""

from __future__ import annotations

from collections.abc import Callable
from types import SimpleNamespace

import jax
import jax.numpy as jnp
from jax import Array, lax

import problems
from sizes import resnet_blocks

Tree = dict[str, Array]


def dense(w: Tree, name: str, x: Array) -> Array:
    return x @ w[name + "_w"] + w[name + "_b"]


def stack(w: Tree, x: Array, activation: Callable[[Array], Array]) -> Array:
    last = len(w) // 2 - 1
    for index in range(last):
        x = activation(dense(w, f"dense{index}", x))
    return dense(w, f"dense{last}", x)


def cross_entropy(logits: Array, labels: Array) -> Array:
    return jnp.mean(jax.nn.logsumexp(logits, 1) - jnp.take_along_axis(logits, labels[:, None], 1)[:, 0])


def overhead(w: Tree, size: SimpleNamespace, x: Array, y: Array) -> Array:
    return jnp.mean(jnp.square(w["w"] * x - y))


def mlp(w: Tree, size: SimpleNamespace, x: Array, labels: Array) -> Array:
    return cross_entropy(stack(w, x, jax.nn.relu), labels)


def pinn(w: Tree, size: SimpleNamespace, x: Array, t: Array, forcing: Array) -> Array:
    def first_derivatives(x: Array) -> tuple[Array, tuple[Array, Array]]:
        u, pull_back = jax.vjp(lambda x, t: stack(w, jnp.concatenate([x, t], 1), jnp.tanh), x, t)
        u_x, u_t = pull_back(jnp.ones_like(u))
        return u_x, (u, u_t)

    u_x, pull_back, (u, u_t) = jax.vjp(first_derivatives, x, has_aux=True)
    (u_xx,) = pull_back(jnp.ones_like(u_x))
    return jnp.mean(jnp.square(u_t + u * u_x - problems.VISCOSITY * u_xx - forcing))


def max_pool(x: Array) -> Array:
    """2x2 by reshaping, whose gradient is faster on CPU than that of lax.reduce_window."""
    batch, height, width, channels = x.shape
    rows, columns = height // 2, width // 2
    return x[:, : 2 * rows, : 2 * columns].reshape(batch, rows, 2, columns, 2, channels).max((2, 4))


def normalized_conv(w: Tree, name: str, x: Array, stride: int, statistics: Tree) -> Array:
    """Records the batch statistics, with the variance unbiased as TensorFlow and torch keep it."""
    padding = [(len(w[name + "_w"]) // 2,) * 2] * 2
    x = lax.conv_general_dilated(
        x, w[name + "_w"], (stride, stride), padding, dimension_numbers=("NHWC", "HWIO", "NHWC")
    )
    count = x.size // x.shape[-1]
    mean = x.mean((0, 1, 2))
    variance = jnp.square(x).mean((0, 1, 2)) - jnp.square(mean)
    statistics.update({name + "_mean": mean, name + "_variance": variance * count / (count - 1)})
    return (x - mean) * (lax.rsqrt(variance + problems.NORM_EPSILON) * w[name + "_scale"]) + w[name + "_offset"]


def cnn(w: Tree, size: SimpleNamespace, x: Array, labels: Array) -> tuple[Array, Tree]:
    statistics: Tree = {}
    for index, (_, stride, _) in enumerate(size.convs):
        x = max_pool(jax.nn.relu(normalized_conv(w, f"conv{index}", x, stride, statistics)))
    return cross_entropy(dense(w, "head", x.reshape(size.batch, -1)), labels), statistics


def resnet(w: Tree, size: SimpleNamespace, x: Array, labels: Array) -> tuple[Array, Tree]:
    statistics: Tree = {}
    x = jax.nn.relu(normalized_conv(w, "conv0", x, 1, statistics))
    for name, stride, inputs, outputs in resnet_blocks(size):
        shortcut = jnp.pad(x[:, ::2, ::2], [(0, 0)] * 3 + [(0, outputs - inputs)]) if stride > 1 else x
        x = jax.nn.relu(normalized_conv(w, name + "a", x, stride, statistics))
        x = jax.nn.relu(normalized_conv(w, name + "b", x, 1, statistics) + shortcut)
    return cross_entropy(dense(w, "head", x.mean((1, 2))), labels), statistics


def transformer(w: Tree, size: SimpleNamespace, tokens: Array, labels: Array) -> Array:
    depth = size.width // size.heads
    causal_mask = jnp.triu(jnp.full((size.seq, size.seq), -1e9), 1)

    def norm(name: str, x: Array) -> Array:
        return jax.nn.standardize(x, epsilon=problems.NORM_EPSILON) * w[name + "_scale"] + w[name + "_offset"]

    def attend(qkv: Array) -> Array:
        query, key, value = qkv.reshape(size.batch, size.seq, 3, size.heads, depth).transpose(2, 0, 3, 1, 4)
        scores = query @ key.swapaxes(2, 3) * depth**-0.5 + causal_mask
        return (jax.nn.softmax(scores) @ value).swapaxes(1, 2).reshape(-1, size.width)

    x = (w["tokens"][tokens] + w["positions"]).reshape(-1, size.width)
    for layer in range(size.layers):
        x += dense(w, f"merge{layer}", attend(dense(w, f"qkv{layer}", norm(f"attention_norm{layer}", x))))
        x += dense(w, f"down{layer}", jax.nn.gelu(dense(w, f"up{layer}", norm(f"mlp_norm{layer}", x))))
    return cross_entropy(dense(w, "head", norm("final_norm", x)), labels)


def lstm(w: Tree, size: SimpleNamespace, sequence: Array, labels: Array) -> Array:
    def advance(state: tuple[Array, Array], x: Array) -> tuple[tuple[Array, Array], None]:
        hidden, cell = state
        write, keep, candidate, read = jnp.split(dense(w, "gates", jnp.concatenate([x, hidden], 1)), 4, 1)
        cell = jax.nn.sigmoid(keep) * cell + jax.nn.sigmoid(write) * jnp.tanh(candidate)
        return (jax.nn.sigmoid(read) * jnp.tanh(cell), cell), None

    zeros = jnp.zeros((size.batch, size.units))
    (hidden, _), _ = lax.scan(advance, (zeros, zeros), sequence)
    return cross_entropy(dense(w, "head", hidden), labels)
