"""The one-tower network of Krizhevsky (2014)."""

from __future__ import annotations

from typing import Any

from minigraph.api.contrib import layers
from minigraph.api.contrib.framework import arg_scope
from minigraph.api.contrib.slim.nets._classifiers import classified_gently, collecting, with_end_points
from minigraph.ops import nn, random

__all__ = ["alexnet_v2", "alexnet_v2_arg_scope"]


def alexnet_v2_arg_scope(weight_decay: float = 0.0005) -> Any:
    """The defaults with which the network was trained, for `arg_scope`."""
    with (
        arg_scope(
            [layers.conv2d, layers.fully_connected],
            activation_fn=nn.relu,
            weights_regularizer=layers.l2_regularizer(weight_decay),
            biases_initializer=random.constant_initializer(0.1),
        ),
        arg_scope([layers.conv2d], padding="SAME"),
        arg_scope([layers.max_pool2d], padding="VALID") as defaults,
    ):
        return defaults


def alexnet_v2(
    inputs: Any,
    num_classes: int = 1000,
    is_training: Any = True,
    dropout_keep_prob: Any = 0.5,
    spatial_squeeze: bool = True,
    scope: Any = "alexnet_v2",
) -> Any:
    """The logits for images of 224 by 224 pixels, and the layers' outputs by name."""
    with collecting(scope, "alexnet_v2", inputs) as opened:
        net = layers.max_pool2d(layers.conv2d(inputs, 64, 11, 4, padding="VALID", scope="conv1"), 3, 2, scope="pool1")
        net = layers.max_pool2d(layers.conv2d(net, 192, 5, scope="conv2"), 3, 2, scope="pool2")
        for number, width in enumerate((384, 384, 256), 3):
            net = layers.conv2d(net, width, 3, scope=f"conv{number}")
        net = layers.max_pool2d(net, 3, 2, scope="pool5")
        logits = classified_gently(net, 5, num_classes, is_training, dropout_keep_prob)
        return with_end_points(logits, opened, spatial_squeeze)


vars(alexnet_v2)["default_image_size"] = 224
