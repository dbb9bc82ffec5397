"""The fast network of Sermanet et al. (2014)."""

from __future__ import annotations

from typing import Any

from minigraph.api.contrib import layers
from minigraph.api.contrib.framework import arg_scope
from minigraph.api.contrib.slim.nets._classifiers import classified_gently, collecting, with_end_points
from minigraph.api.contrib.slim.nets.vgg import vgg_arg_scope

__all__ = ["overfeat", "overfeat_arg_scope"]


def overfeat_arg_scope(weight_decay: float = 0.0005) -> Any:
    """The defaults with which the network was trained, for `arg_scope`."""
    with arg_scope(vgg_arg_scope(weight_decay)), arg_scope([layers.max_pool2d], padding="VALID") as defaults:
        return defaults


def overfeat(
    inputs: Any,
    num_classes: int = 1000,
    is_training: Any = True,
    dropout_keep_prob: Any = 0.5,
    spatial_squeeze: bool = True,
    scope: Any = "overfeat",
) -> Any:
    """The logits for images of 231 by 231 pixels, and the layers' outputs by name."""
    with collecting(scope, "overfeat", inputs) as opened:
        net = layers.max_pool2d(layers.conv2d(inputs, 64, 11, 4, padding="VALID", scope="conv1"), 2, scope="pool1")
        net = layers.max_pool2d(layers.conv2d(net, 256, 5, padding="VALID", scope="conv2"), 2, scope="pool2")
        for number, width in enumerate((512, 1024, 1024), 3):
            net = layers.conv2d(net, width, 3, scope=f"conv{number}")
        net = layers.max_pool2d(net, 2, scope="pool5")
        logits = classified_gently(net, 6, num_classes, is_training, dropout_keep_prob, width=3072)
        return with_end_points(logits, opened, spatial_squeeze)
