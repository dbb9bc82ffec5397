"""The Inception network of Ioffe and Szegedy (2015)."""

from __future__ import annotations

from typing import Any

from minigraph.api.contrib import layers
from minigraph.api.contrib.slim.nets import _towers
from minigraph.api.contrib.slim.nets._towers import Mixed, Step, conv
from minigraph.ops import random
from minigraph.ops.state import variable_scope

__all__ = ["inception_v2", "inception_v2_arg_scope", "inception_v2_base"]


def _stem(net: Any, depth: _towers.Depth) -> Any:
    return layers.separable_conv2d(
        net,
        depth(64),
        7,
        depth_multiplier=min(depth(64) // 3, 8),
        stride=2,
        padding="SAME",
        weights_initializer=random.truncated_normal_initializer(0.0, 1.0),
        scope="Conv2d_1a_7x7",
    )


def _mixed(scope: str, *widths: int, pool: str = "Avg") -> Mixed:
    return Mixed(
        scope,
        [conv("0a_1x1", widths[0])],
        [conv("0a_1x1", widths[1], 0.09), conv("0b_3x3", widths[2])],
        [conv("0a_1x1", widths[3], 0.09), conv("0b_3x3", widths[4]), conv("0c_3x3", widths[4])],
        [Step(f"{pool}Pool_0a_3x3"), conv("0b_1x1", widths[5], 0.1)],
    )


def _halving(scope: str, *widths: int) -> Mixed:
    return Mixed(
        scope,
        [conv("0a_1x1", widths[0], 0.09), conv("1a_3x3", widths[1], stride=2)],
        [conv("0a_1x1", widths[2], 0.09), conv("0b_3x3", widths[3]), conv("1a_3x3", widths[3], stride=2)],
        [Step("MaxPool_1a_3x3", stride=2)],
    )


_STAGES = {"Conv2d_1a_7x7": _stem} | _towers.by_scope(
    Step("MaxPool_2a_3x3", stride=2),
    conv("2b_1x1", 64, 0.1),
    conv("2c_3x3", 192),
    Step("MaxPool_3a_3x3", stride=2),
    _mixed("3b", 64, 64, 64, 64, 96, 32),
    _mixed("3c", 64, 64, 96, 64, 96, 64),
    _halving("4a", 128, 160, 64, 96),
    _mixed("4b", 224, 64, 96, 96, 128, 128),
    _mixed("4c", 192, 96, 128, 96, 128, 128),
    _mixed("4d", 160, 128, 160, 128, 160, 96),
    _mixed("4e", 96, 128, 192, 160, 192, 96),
    _halving("5a", 128, 192, 192, 256),
    _mixed("5b", 352, 192, 320, 160, 224, 128),
    _mixed("5c", 352, 192, 320, 192, 224, 128, pool="Max"),
)


def inception_v2_arg_scope(weight_decay: float = 0.00004, batch_norm_var_collection: str = "moving_vars") -> Any:
    """The defaults with which the network was trained, for `arg_scope`."""
    return _towers.training_defaults(weight_decay, batch_norm_var_collection)


def inception_v2_base(
    inputs: Any, final_endpoint: str = "Mixed_5c", min_depth: int = 16, depth_multiplier: float = 1.0, scope: Any = None
) -> Any:
    """The features at `final_endpoint`, and those of every stage up to it by name."""
    with variable_scope(scope, "InceptionV2", [inputs]):
        return _towers.build(_STAGES, inputs, final_endpoint, _towers.scaled_depth(depth_multiplier, min_depth))


def inception_v2(
    inputs: Any,
    num_classes: int = 1000,
    is_training: Any = True,
    dropout_keep_prob: Any = 0.8,
    min_depth: int = 16,
    depth_multiplier: float = 1.0,
    prediction_fn: Any = layers.softmax,
    spatial_squeeze: bool = True,
    reuse: Any = None,
    scope: Any = "InceptionV2",
) -> Any:
    """The logits for images of up to 224 by 224 pixels, and the stages' outputs by name."""
    with _towers.network_scope(scope, "InceptionV2", inputs, reuse, is_training) as opened:
        net, end_points = inception_v2_base(inputs, "Mixed_5c", min_depth, depth_multiplier, opened)
        with variable_scope("Logits"):
            net = layers.dropout(_towers.pooled(net, 7), dropout_keep_prob, scope="Dropout_1b")
            logits = _towers.logits_of(net, num_classes, spatial_squeeze, "Conv2d_1c_1x1")
        return logits, {**end_points, "Logits": logits, "Predictions": prediction_fn(logits, scope="Predictions")}


vars(inception_v2)["default_image_size"] = 224
