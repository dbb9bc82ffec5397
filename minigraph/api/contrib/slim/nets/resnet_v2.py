"""The residual networks of He et al. (2016), which normalize and rectify before each convolution."""

from __future__ import annotations

from typing import Any

from minigraph.api.contrib import layers
from minigraph.api.contrib.framework import add_arg_scope
from minigraph.api.contrib.slim.nets import _residual
from minigraph.api.contrib.slim.nets.resnet_utils import Block, conv2d_same, resnet_arg_scope, subsample
from minigraph.ops import nn
from minigraph.ops.state import variable_scope

__all__ = [
    "bottleneck",
    "resnet_arg_scope",
    "resnet_v2",
    "resnet_v2_50",
    "resnet_v2_101",
    "resnet_v2_152",
    "resnet_v2_200",
    "resnet_v2_block",
]


@add_arg_scope
def bottleneck(
    inputs: Any,
    depth: int,
    depth_bottleneck: int,
    stride: int,
    rate: int = 1,
    outputs_collections: Any = None,
    scope: Any = None,
) -> Any:
    """One unit, whose sum goes on unchanged."""
    with variable_scope(scope, "bottleneck_v2", [inputs]) as opened:
        active = layers.batch_norm(inputs, activation_fn=nn.relu, scope="preact")
        if layers.utils.last_dimension(inputs.shape, 4) == depth:
            shortcut = subsample(inputs, stride, "shortcut")
        else:
            shortcut = layers.conv2d(active, depth, 1, stride=stride, scope="shortcut", **_residual.LINEAR)
        net = layers.conv2d(active, depth_bottleneck, 1, stride=1, scope="conv1")
        net = conv2d_same(net, depth_bottleneck, 3, stride, rate, "conv2")
        net = layers.conv2d(net, depth, 1, stride=1, scope="conv3", **_residual.LINEAR)
        return layers.utils.collect_named_outputs(outputs_collections, opened.name, shortcut + net)


def resnet_v2_block(scope: Any, base_depth: int, num_units: int, stride: int) -> Block:
    """Units that widen `base_depth` fourfold. The last one has the stride."""
    return _residual.block_of(bottleneck, scope, base_depth, num_units, stride)


def resnet_v2(
    inputs: Any,
    blocks: Any,
    num_classes: int | None = None,
    is_training: Any = True,
    global_pool: bool = True,
    output_stride: int | None = None,
    include_root_block: bool = True,
    reuse: Any = None,
    scope: Any = None,
) -> Any:
    """The logits, or without `num_classes` the features, with four axes. Also the layers' outputs by name."""
    with _residual.network_scope(scope, "resnet_v2", inputs, reuse, bottleneck, is_training) as opened:
        net = _residual.features(inputs, blocks, output_stride, include_root_block, **_residual.LINEAR)
        net = layers.batch_norm(net, activation_fn=nn.relu, scope="postnorm")
        return _residual.head(net, num_classes, global_pool, opened)


vars(resnet_v2)["default_image_size"] = 224
resnet_v2_50 = _residual.standard(resnet_v2, bottleneck, 50)
resnet_v2_101 = _residual.standard(resnet_v2, bottleneck, 101)
resnet_v2_152 = _residual.standard(resnet_v2, bottleneck, 152)
resnet_v2_200 = _residual.standard(resnet_v2, bottleneck, 200)
