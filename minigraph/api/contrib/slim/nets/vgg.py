"""The networks of Simonyan and Zisserman (2014). Each gives its logits, and its layers' outputs by name."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from minigraph.api.contrib import layers
from minigraph.api.contrib.framework import arg_scope
from minigraph.api.contrib.slim.nets._classifiers import classified, collecting, with_end_points
from minigraph.ops import nn, random

__all__ = ["vgg_16", "vgg_19", "vgg_a", "vgg_arg_scope", "vgg_d", "vgg_e"]

_WIDTHS = (64, 128, 256, 512, 512)


def vgg_arg_scope(weight_decay: float = 0.0005) -> Any:
    """The defaults with which these networks were trained, for `arg_scope`."""
    with (
        arg_scope(
            [layers.conv2d, layers.fully_connected],
            activation_fn=nn.relu,
            weights_regularizer=layers.l2_regularizer(weight_decay),
            biases_initializer=random.zeros_initializer(),
        ),
        arg_scope([layers.conv2d], padding="SAME") as defaults,
    ):
        return defaults


def _network(name: str, depths: Sequence[int]) -> Callable[..., Any]:
    def network(
        inputs: Any,
        num_classes: int = 1000,
        is_training: Any = True,
        dropout_keep_prob: Any = 0.5,
        spatial_squeeze: bool = True,
        scope: Any = name,
    ) -> Any:
        with collecting(scope, name, inputs) as opened:
            net = inputs
            for stage, (depth, width) in enumerate(zip(depths, _WIDTHS), 1):
                net = layers.repeat(net, depth, layers.conv2d, width, 3, scope=f"conv{stage}")
                net = layers.max_pool2d(net, 2, scope=f"pool{stage}")
            logits = classified(net, 7, num_classes, is_training, dropout_keep_prob)
            return with_end_points(logits, opened, spatial_squeeze)

    network.__name__ = network.__qualname__ = name
    network.__doc__ = f"The network of {sum(depths) + 3} layers, for images of 224 by 224 pixels."
    vars(network)["default_image_size"] = 224
    return network


vgg_a = _network("vgg_a", (1, 1, 2, 2, 2))
vgg_16 = _network("vgg_16", (2, 2, 3, 3, 3))
vgg_19 = _network("vgg_19", (2, 2, 4, 4, 4))
vgg_d, vgg_e = vgg_16, vgg_19
