"""What the networks that are one chain of layers share."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from minigraph.api.contrib import layers
from minigraph.api.contrib.framework import arg_scope
from minigraph.ops import arrays, random
from minigraph.ops.state import VariableScope, variable_scope


def end_points_key(scope: VariableScope) -> str:
    return f"{scope.original_name_scope}_end_points"


@contextmanager
def collecting(scope: Any, default_name: str, inputs: Any) -> Iterator[VariableScope]:
    """A variable scope whose layers' outputs become end points."""
    with variable_scope(scope, default_name, [inputs]) as opened:
        collected = [layers.conv2d, layers.fully_connected, layers.max_pool2d]
        with arg_scope(collected, outputs_collections=end_points_key(opened)):
            yield opened


def classified(
    net: Any, window: int, num_classes: int, is_training: Any, keep_prob: Any, width: int = 4096, **last_options: Any
) -> Any:
    """Three dense layers, as convolutions so that they can slide over a larger image."""
    net = layers.conv2d(net, width, window, padding="VALID", scope="fc6")
    net = layers.dropout(net, keep_prob, is_training=is_training, scope="dropout6")
    net = layers.conv2d(net, 4096, 1, scope="fc7")
    net = layers.dropout(net, keep_prob, is_training=is_training, scope="dropout7")
    return layers.conv2d(net, num_classes, 1, activation_fn=None, normalizer_fn=None, scope="fc8", **last_options)


def classified_gently(net: Any, *args: Any, **options: Any) -> Any:
    """`classified`, from small weights, and from biases that keep the hidden units active."""
    with arg_scope(
        [layers.conv2d],
        weights_initializer=random.truncated_normal_initializer(0.0, 0.005),
        biases_initializer=random.constant_initializer(0.1),
    ):
        return classified(net, *args, biases_initializer=random.zeros_initializer(), **options)


def with_end_points(logits: Any, scope: VariableScope, spatial_squeeze: bool) -> tuple[Any, dict[str, Any]]:
    end_points = layers.utils.convert_collection_to_dict(end_points_key(scope))
    if spatial_squeeze:
        logits = end_points[f"{scope.name}/fc8"] = arrays.squeeze(logits, [1, 2], name="fc8/squeezed")
    return logits, end_points
