"""GoogLeNet (Szegedy et al., 2014)."""

from __future__ import annotations

from typing import Any

from minigraph.api.contrib import layers
from minigraph.api.contrib.framework import arg_scope
from minigraph.api.contrib.slim.nets import _towers
from minigraph.api.contrib.slim.nets._towers import Mixed, Step, conv
from minigraph.ops import random
from minigraph.ops.state import variable_scope

__all__ = ["inception_v1", "inception_v1_arg_scope", "inception_v1_base"]


def _mixed(scope: str, *widths: int, odd_name: str = "0b_3x3") -> Mixed:
    return Mixed(
        scope,
        [conv("0a_1x1", widths[0])],
        [conv("0a_1x1", widths[1]), conv("0b_3x3", widths[2])],
        [conv("0a_1x1", widths[3]), conv(odd_name, widths[4])],
        [Step("MaxPool_0a_3x3"), conv("0b_1x1", widths[5])],
    )


_STAGES = _towers.by_scope(
    conv("1a_7x7", 64, stride=2),
    Step("MaxPool_2a_3x3", stride=2),
    conv("2b_1x1", 64),
    conv("2c_3x3", 192),
    Step("MaxPool_3a_3x3", stride=2),
    _mixed("3b", 64, 96, 128, 16, 32, 32),
    _mixed("3c", 128, 128, 192, 32, 96, 64),
    Step("MaxPool_4a_3x3", stride=2),
    _mixed("4b", 192, 96, 208, 16, 48, 64),
    _mixed("4c", 160, 112, 224, 24, 64, 64),
    _mixed("4d", 128, 128, 256, 24, 64, 64),
    _mixed("4e", 112, 144, 288, 32, 64, 64),
    _mixed("4f", 256, 160, 320, 32, 128, 128),
    Step("MaxPool_5a_2x2", stride=2),
    _mixed("5b", 256, 160, 320, 32, 128, 128, odd_name="0a_3x3"),
    _mixed("5c", 384, 192, 384, 48, 128, 128),
)


def inception_v1_arg_scope(
    weight_decay: float = 0.00004, use_batch_norm: bool = True, batch_norm_var_collection: str = "moving_vars"
) -> Any:
    """The defaults with which the network was trained, for `arg_scope`."""
    return _towers.training_defaults(weight_decay, batch_norm_var_collection, use_batch_norm)


def inception_v1_base(inputs: Any, final_endpoint: str = "Mixed_5c", scope: Any = "InceptionV1") -> Any:
    """The features at `final_endpoint`, and those of every stage up to it by name."""
    with (
        variable_scope(scope, "InceptionV1", [inputs]),
        arg_scope([layers.conv2d], weights_initializer=random.truncated_normal_initializer(0.0, 0.01)),
    ):
        return _towers.build(_STAGES, inputs, final_endpoint, lambda width: width)


def inception_v1(
    inputs: Any,
    num_classes: int = 1000,
    is_training: Any = True,
    dropout_keep_prob: Any = 0.8,
    prediction_fn: Any = layers.softmax,
    spatial_squeeze: bool = True,
    reuse: Any = None,
    scope: Any = "InceptionV1",
) -> Any:
    """The logits for images of 224 by 224 pixels, and the stages' outputs by name."""
    with _towers.network_scope(scope, "InceptionV1", inputs, reuse, is_training) as opened:
        net, end_points = inception_v1_base(inputs, scope=opened)
        with variable_scope("Logits"):
            net = layers.avg_pool2d(net, 7, stride=1, scope="MaxPool_0a_7x7")
            net = layers.dropout(net, dropout_keep_prob, scope="Dropout_0b")
            logits = _towers.logits_of(net, num_classes, spatial_squeeze, "Conv2d_0c_1x1")
            return logits, {**end_points, "Logits": logits, "Predictions": prediction_fn(logits, scope="Predictions")}


vars(inception_v1)["default_image_size"] = 224
