"""What every system shares: sizes, initial weights, input batches and hyper-parameters."""

from __future__ import annotations

import itertools
from types import SimpleNamespace
from typing import Any, Callable, Dict, NamedTuple, Sequence, Tuple

import numpy as np

from sizes import SIZES, resnet_blocks

Weights = Dict[str, np.ndarray]
Batch = Tuple[np.ndarray, ...]
StepFunction = Callable[[Batch], Any]

BATCH_POOL = 4  # steps cycle through this many different batches
ADAM_BETA1, ADAM_BETA2, ADAM_EPSILON = 0.9, 0.999, 1e-8
MOMENTUM = 0.9
AVERAGE_DECAY = 0.99  # weight averages and batch-norm moving statistics
NORM_EPSILON = 1e-3
CLIP_NORM = 0.25
TIME_STEP, DAMPING = 1e-3, 0.1  # of the oscillator that `loop` integrates
VISCOSITY = 0.1  # large enough for a wrong second derivative to show in the loss
LEARNING_RATES = {
    "overhead": 0.1,
    "mlp": 1e-3,
    "pinn": 1e-3,
    "cnn": 1e-3,
    "transformer": 1e-3,
    "lstm": 0.5,
    "ema": 1e-2,
    "embedding": 5.0,
    "resnet": 1e-3,
}


class Problem(NamedTuple):
    size: SimpleNamespace
    learning_rate: float
    weights: Weights  # trained
    buffers: Weights  # state that no optimizer touches
    batches: list[Batch]


class Program(NamedTuple):
    """A built workload. `step` returns on the host; `averages` reads state the loss cannot see."""

    step: StepFunction
    averages: Callable[[], Weights] = dict
    count_xla_clusters: Callable[[Batch], int] | None = None


class Sampler:
    """Float32 data from the legacy generator, whose stream is the same in every numpy."""

    def __init__(self) -> None:
        self.random = np.random.RandomState(0)

    def normal(self, *shape: int, scale: float = 1.0) -> np.ndarray:
        return (self.random.standard_normal(shape) * scale).astype(np.float32)

    def uniform(self, low: float, high: float, *shape: int) -> np.ndarray:
        return np.asarray(self.random.uniform(low, high, shape), np.float32)

    def labels(self, classes: int, *shape: int) -> np.ndarray:
        return self.random.randint(0, classes, shape).astype(np.int32)

    def kernel(self, *shape: int) -> np.ndarray:
        return self.normal(*shape, scale=float(np.prod(shape[:-1])) ** -0.5)

    def dense(self, name: str, inputs: int, outputs: int) -> Weights:
        return {name + "_w": self.kernel(inputs, outputs), name + "_b": self.normal(outputs, scale=0.01)}

    def stack(self, widths: Sequence[int]) -> Weights:
        weights: Weights = {}
        for index, (inputs, outputs) in enumerate(zip(widths, widths[1:])):
            weights.update(self.dense(f"dense{index}", inputs, outputs))
        return weights


Parts = Tuple[Weights, Weights, Callable[[], Batch]]


def _norm(name: str, width: int) -> Weights:
    return {name + "_scale": np.ones(width, np.float32), name + "_offset": np.zeros(width, np.float32)}


def _overhead(size: SimpleNamespace, draw: Sampler) -> Parts:
    def batch() -> Batch:
        x = draw.normal(size.batch)
        return x, 3 * x + draw.normal(size.batch, scale=0.1)

    return {"w": np.array(0.5, np.float32)}, {}, batch


def _mlp(size: SimpleNamespace, draw: Sampler) -> Parts:
    changes = itertools.cycle(size.batch_changes or [0])

    def batch() -> Batch:
        rows = size.batch + next(changes)
        return draw.normal(rows, size.widths[0]), draw.labels(size.widths[-1], rows)

    return draw.stack(size.widths), {}, batch


def _pinn(size: SimpleNamespace, draw: Sampler) -> Parts:
    def batch() -> Batch:
        x, t = draw.uniform(-1, 1, size.batch, 1), draw.uniform(0, 1, size.batch, 1)
        return x, t, (0.1 * np.sin(np.pi * x)).astype(np.float32)

    return draw.stack(size.widths), {}, batch


def _cnn(size: SimpleNamespace, draw: Sampler) -> Parts:
    weights: Weights = {}
    buffers: Weights = {}
    side, inputs = size.image, 3
    for index, (kernel, stride, channels) in enumerate(size.convs):
        weights[f"conv{index}_w"] = draw.kernel(kernel, kernel, inputs, channels)
        weights.update(_norm(f"conv{index}", channels))
        buffers[f"conv{index}_mean"] = np.zeros(channels, np.float32)
        buffers[f"conv{index}_variance"] = np.ones(channels, np.float32)
        side, inputs = -(-side // stride) // 2, channels
    weights.update(draw.dense("head", side * side * inputs, size.classes))

    def batch() -> Batch:
        return draw.normal(size.batch, size.image, size.image, 3), draw.labels(size.classes, size.batch)

    return weights, buffers, batch


def _transformer(size: SimpleNamespace, draw: Sampler) -> Parts:
    width = size.width
    weights = {
        "tokens": draw.normal(size.vocab, width, scale=0.1),
        "positions": draw.normal(size.seq, width, scale=0.1),
    }
    for layer in range(size.layers):
        weights.update(_norm(f"attention_norm{layer}", width))
        weights.update(draw.dense(f"qkv{layer}", width, 3 * width))
        weights.update(draw.dense(f"merge{layer}", width, width))
        weights.update(_norm(f"mlp_norm{layer}", width))
        weights.update(draw.dense(f"up{layer}", width, 4 * width))
        weights.update(draw.dense(f"down{layer}", 4 * width, width))
    weights.update(_norm("final_norm", width))
    weights.update(draw.dense("head", width, size.vocab))

    def batch() -> Batch:
        return draw.labels(size.vocab, size.batch, size.seq), draw.labels(size.vocab, size.batch * size.seq)

    return weights, {}, batch


def _lstm(size: SimpleNamespace, draw: Sampler) -> Parts:
    weights = draw.dense("gates", size.inputs + size.units, 4 * size.units)
    weights.update(draw.dense("head", size.units, size.classes))

    def batch() -> Batch:
        return draw.normal(size.steps, size.batch, size.inputs), draw.labels(size.classes, size.batch)

    return weights, {}, batch


def _ema(size: SimpleNamespace, draw: Sampler) -> Parts:
    weights = {f"w{index}": draw.normal(*size.shape) for index in range(size.variables)}
    return weights, {}, lambda: (draw.uniform(-1, 1),)


def _policy(size: SimpleNamespace, draw: Sampler) -> Parts:
    return draw.stack(size.widths), {}, lambda: (draw.normal(size.batch, size.widths[0]),)


def _matmul(size: SimpleNamespace, draw: Sampler) -> Parts:
    weights = {"a": draw.normal(size.m, size.k), "b": draw.kernel(size.k, size.n)}
    return weights, {"c": np.zeros((size.m, size.n), np.float32)}, tuple


def _embedding(size: SimpleNamespace, draw: Sampler) -> Parts:
    weights = {name: draw.normal(getattr(size, name), size.width, scale=0.3) for name in ("users", "items")}

    def batch() -> Batch:
        return draw.labels(size.users, size.batch), draw.labels(size.items, size.batch), draw.normal(size.batch)

    return weights, {}, batch


def _resnet(size: SimpleNamespace, draw: Sampler) -> Parts:
    layers = [("conv0", 3, size.channels[0])]
    for name, _, inputs, outputs in resnet_blocks(size):
        layers += [(name + "a", inputs, outputs), (name + "b", outputs, outputs)]
    weights, buffers = draw.dense("head", size.channels[-1], size.classes), {}
    for name, inputs, outputs in layers:
        weights.update({name + "_w": draw.kernel(3, 3, inputs, outputs), **_norm(name, outputs)})
        buffers.update(
            {name + "_mean": np.zeros(outputs, np.float32), name + "_variance": np.ones(outputs, np.float32)}
        )
    return (
        weights,
        buffers,
        lambda: (draw.normal(size.batch, size.image, size.image, 3), draw.labels(size.classes, size.batch)),
    )


def oscillate(x: Any, speed: Any) -> tuple[Any, Any]:
    speed = speed - TIME_STEP * (x + DAMPING * speed)
    return x + TIME_STEP * speed, speed


def _loop(size: SimpleNamespace, draw: Sampler) -> Parts:
    return {}, {}, lambda: (draw.uniform(1, 2),)


_MAKERS = {
    "overhead": _overhead,
    "mlp": _mlp,
    "pinn": _pinn,
    "cnn": _cnn,
    "transformer": _transformer,
    "lstm": _lstm,
    "ema": _ema,
    "policy": _policy,
    "matmul": _matmul,
    "embedding": _embedding,
    "resnet": _resnet,
    "loop": _loop,
}


def make_problem(workload: str, variant: str) -> Problem:
    size = SIZES[workload][variant]
    weights, buffers, batch = _MAKERS[size.model](size, Sampler())
    batches = [batch() for _ in range(BATCH_POOL)]
    if size.dtype != "float32":
        weights = {name: array.astype(size.dtype) for name, array in weights.items()}
        batches = [tuple(array.astype(size.dtype) for array in arrays) for arrays in batches]
    return Problem(size, LEARNING_RATES.get(size.model, 0.0), weights, buffers, batches)
