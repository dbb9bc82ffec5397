"""Work per step and the time floor it implies. Run as a script to print the table."""

from __future__ import annotations

from types import SimpleNamespace
from typing import NamedTuple, Sequence

from sizes import SIZES, VARIANTS, resnet_blocks

# From ceilings.c on the machine described in docs/performance.md; measure again on any other.
PEAK_FLOPS = 363e9
CACHE_BANDWIDTH = 250e9
MEMORY_BANDWIDTH = 87e9
CACHE_BYTES = 32 * 2**20


class Cost(NamedTuple):
    flops: int  # matrix products and convolutions only, two per multiply-add
    bytes: int  # state read and written once, inputs read once; no activations


def _products(widths: Sequence[int]) -> list[int]:
    return [inputs * outputs for inputs, outputs in zip(widths, widths[1:])]


def _training(multiply_adds: int, first_layer: int, state: int, inputs: int) -> Cost:
    """Forward, weight gradient and input gradient, less the input gradient that nobody needs."""
    return Cost(2 * (3 * multiply_adds - first_layer), 8 * state + 4 * inputs)


def _cnn(size: SimpleNamespace) -> Cost:
    side, inputs, work, weights = size.image, 3, [], 0
    for kernel, stride, channels in size.convs:
        side = -(-side // stride)
        weights += kernel**2 * inputs * channels
        work.append(size.batch * side**2 * kernel**2 * inputs * channels)
        side, inputs = side // 2, channels
    head = side**2 * inputs * size.classes
    return _training(sum(work) + size.batch * head, work[0], 3 * (weights + head), size.batch * size.image**2 * 3)


def step_cost(workload: str, variant: str) -> Cost:
    size = SIZES[workload][variant]
    # A vector holds half as many float64 numbers, so each operation counts twice.
    return Cost(*(amount * (2 if size.dtype == "float64" else 1) for amount in _model_cost(size.model, size)))


def _resnet(size: SimpleNamespace) -> Cost:
    side, work = size.image, size.image**2 * 27 * size.channels[0]
    first, weights = work, 0
    for _, stride, inputs, outputs in resnet_blocks(size):
        side, own = -(-side // stride), 9 * (inputs + outputs) * outputs
        work, weights = work + side**2 * own, weights + own
    return _training(size.batch * work, size.batch * first, 3 * weights, size.batch * size.image**2 * 3)


def _model_cost(workload: str, size: SimpleNamespace) -> Cost:
    if workload == "loop":
        return Cost(6 * size.steps, 4)
    if workload == "embedding":
        return Cost(6 * size.batch * size.width, 16 * size.batch * size.width)
    if workload == "resnet":
        return _resnet(size)
    if workload == "overhead":
        return Cost(6 * size.batch, 8 + 8 * size.batch)
    if workload == "cnn":
        return _cnn(size)
    if workload == "transformer":
        tokens, dense = size.batch * size.seq, size.width * (12 * size.layers * size.width + size.vocab)
        attention = 2 * size.layers * size.seq * size.width
        return _training(
            tokens * (dense + attention), 0, 3 * (dense + size.width * (size.vocab + size.seq)), 2 * tokens
        )
    if workload == "lstm":
        rows, gates, head = size.steps * size.batch, 4 * size.units, size.units * size.classes
        weights = (size.inputs + size.units) * gates
        return _training(
            rows * weights + size.batch * head, rows * size.inputs * gates, weights + head, rows * size.inputs
        )
    if workload == "ema":
        return Cost(0, 8 * 4 * size.variables * size.shape[0] * size.shape[1])
    if workload == "matmul":
        return Cost(2 * size.m * size.k * size.n, 4 * (size.m * size.k + size.k * size.n + size.m * size.n))
    products = _products(size.widths)
    weights, inputs = sum(products), size.batch * size.widths[0]
    if workload == "mlp":
        return _training(size.batch * weights, size.batch * products[0], 4 * weights, inputs)
    if workload == "pinn":  # four sweeps of the network make the residual
        return _training(4 * size.batch * weights, 0, 3 * weights, inputs)
    return Cost(2 * size.batch * weights, 4 * (weights + inputs))


def floor_seconds(cost: Cost) -> float:
    bandwidth = CACHE_BANDWIDTH if cost.bytes <= CACHE_BYTES else MEMORY_BANDWIDTH
    return max(cost.flops / PEAK_FLOPS, cost.bytes / bandwidth)


if __name__ == "__main__":
    from report import table

    columns = [f"{variant} {unit}" for variant in VARIANTS for unit in ("MFLOP", "MB", "floor ms")]
    lines = [[name] for name in SIZES]
    for line in lines:
        for cost in (step_cost(line[0], variant) for variant in VARIANTS):
            line += [f"{cost.flops / 1e6:.4g}", f"{cost.bytes / 1e6:.3g}", f"{floor_seconds(cost) * 1e3:.2g}"]
    print(table(["workload", *columns], lines))
