"""What the Inception networks share: a description of their layers as data, and the code that builds it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from minigraph.api.contrib import layers
from minigraph.api.contrib.framework import arg_scope
from minigraph.framework import GraphKeys
from minigraph.ops import arrays, nn, random
from minigraph.ops.state import VariableScope, variable_scope

Depth = Callable[[int], int]


class Step(NamedTuple):
    """A convolution to `width` channels, or a pooling. The scope's name tells which, and by default the window."""

    scope: str
    width: int = 0
    stddev: float | None = None
    stride: int = 1
    padding: str = "SAME"
    window: int | None = None

    def __call__(self, net: Any, depth: Depth) -> Any:
        window = self.window or [int(size) for size in re.findall(r"\d+", self.scope)[-2:]]
        options: dict[str, Any] = {"stride": self.stride, "padding": self.padding, "scope": self.scope}
        if not self.width:
            return (layers.max_pool2d if self.scope.startswith("Max") else layers.avg_pool2d)(net, window, **options)
        if self.stddev:
            options["weights_initializer"] = random.truncated_normal_initializer(0.0, self.stddev)
        return layers.conv2d(net, depth(self.width), window, **options)


def conv(name: str, width: int, stddev: float | None = None, **options: Any) -> Step:
    return Step(f"Conv2d_{name}", width, stddev, **options)


class Mixed:
    """Chains of steps whose results are joined along the channels. A tuple in a chain is steps side by side."""

    def __init__(self, scope: str, *branches: list[Any]) -> None:
        self.scope, self._branches = f"Mixed_{scope}", branches

    def __call__(self, net: Any, depth: Depth) -> Any:
        with variable_scope(self.scope):
            return arrays.concat([self._branch(number, net, depth) for number in range(len(self._branches))], 3)

    def _branch(self, number: int, net: Any, depth: Depth) -> Any:
        with variable_scope(f"Branch_{number}"):
            for step in self._branches[number]:
                net = step(net, depth) if callable(step) else arrays.concat([each(net, depth) for each in step], 3)
            return net


def scaled_depth(depth_multiplier: float, min_depth: int) -> Depth:
    if depth_multiplier <= 0:
        raise ValueError(f"depth_multiplier is not greater than zero: {depth_multiplier}")
    return lambda width: max(int(width * depth_multiplier), min_depth)


def by_scope(*stages: Any) -> dict[str, Any]:
    return {stage.scope: stage for stage in stages}


def build(stages: Mapping[str, Any], net: Any, final_endpoint: str, depth: Depth) -> tuple[Any, dict[str, Any]]:
    if final_endpoint not in stages:
        raise ValueError(f"Unknown final endpoint {final_endpoint}. The network has {', '.join(stages)}.")
    end_points = {}
    for name, stage in stages.items():
        net = end_points[name] = stage(net, depth)
        if name == final_endpoint:
            break
    return net, end_points


@contextmanager
def network_scope(scope: Any, default_name: str, inputs: Any, reuse: Any, is_training: Any) -> Iterator[VariableScope]:
    with (
        variable_scope(scope, default_name, [inputs], reuse=reuse) as opened,
        arg_scope([layers.batch_norm, layers.dropout], is_training=is_training),
    ):
        yield opened


def fitted_window(net: Any, size: int) -> list[int]:
    """A square window, cut down to an image that is known to be smaller."""
    sizes = net.shape.as_list()[1:3]
    return [size, size] if None in sizes else [min(size, each) for each in sizes]


def pooled(net: Any, size: int) -> Any:
    height, width = fitted_window(net, size)
    return layers.avg_pool2d(net, [height, width], padding="VALID", scope=f"AvgPool_1a_{height}x{width}")


def logits_of(net: Any, num_classes: int, spatial_squeeze: bool, scope: str, **options: Any) -> Any:
    logits = layers.conv2d(net, num_classes, 1, activation_fn=None, normalizer_fn=None, scope=scope, **options)
    return arrays.squeeze(logits, [1, 2], name="SpatialSqueeze") if spatial_squeeze else logits


def training_defaults(weight_decay: float, collection: str, use_batch_norm: bool = True, **changes: Any) -> Any:
    """An argument scope. `changes` are arguments of `batch_norm`, whose statistics also join `collection`."""
    kept = {"beta": None, "gamma": None, "moving_mean": [collection], "moving_variance": [collection]}
    settings = {"decay": 0.9997, "epsilon": 0.001, "updates_collections": GraphKeys.UPDATE_OPS}
    with (
        arg_scope([layers.conv2d, layers.fully_connected], weights_regularizer=layers.l2_regularizer(weight_decay)),
        arg_scope(
            [layers.conv2d],
            weights_initializer=layers.variance_scaling_initializer(),
            activation_fn=nn.relu,
            normalizer_fn=layers.batch_norm if use_batch_norm else None,
            normalizer_params={**settings, **changes, "variables_collections": kept} if use_batch_norm else {},
        ) as defaults,
    ):
        return defaults
