"""The Inception network of Szegedy et al. (2015), with factorized convolutions."""

from __future__ import annotations

from typing import Any

from minigraph.api.contrib import layers
from minigraph.api.contrib.slim.nets import _towers
from minigraph.api.contrib.slim.nets._towers import Mixed, Step, conv
from minigraph.framework import GraphKeys
from minigraph.ops import random
from minigraph.ops.state import variable_scope

__all__ = ["inception_v3", "inception_v3_arg_scope", "inception_v3_base"]

_HALVING: dict[str, Any] = {"stride": 2, "padding": "VALID"}


def _mixed(scope: str, first: int, second: list[Any], third: list[Any], last: int) -> Mixed:
    return Mixed(scope, [conv("0a_1x1", first)], second, third, [Step("AvgPool_0a_3x3"), conv("0b_1x1", last)])


def _square(scope: str, last: int, names: tuple[str, str] = ("Conv2d_0a_1x1", "Conv2d_0b_5x5")) -> Mixed:
    third = [conv("0a_1x1", 64), conv("0b_3x3", 96), conv("0c_3x3", 96)]
    return _mixed(scope, 64, [Step(names[0], 48), Step(names[1], 64)], third, last)


def _factorized(scope: str, width: int) -> Mixed:
    second = [conv("0a_1x1", width), conv("0b_1x7", width), conv("0c_7x1", 192)]
    third = [*(conv(name, width) for name in ("0a_1x1", "0b_7x1", "0c_1x7", "0d_7x1")), conv("0e_1x7", 192)]
    return _mixed(scope, 192, second, third, 192)


def _forked(scope: str, odd_name: str) -> Mixed:
    second = [conv("0a_1x1", 384), (conv("0b_1x3", 384), conv(odd_name, 384))]
    third = [conv("0a_1x1", 448), conv("0b_3x3", 384), (conv("0c_1x3", 384), conv("0d_3x1", 384))]
    return _mixed(scope, 320, second, third, 192)


# The irregular names are those of the published checkpoint.
_STAGES = _towers.by_scope(
    conv("1a_3x3", 32, **_HALVING),
    conv("2a_3x3", 32, padding="VALID"),
    conv("2b_3x3", 64),
    Step("MaxPool_3a_3x3", **_HALVING),
    conv("3b_1x1", 80, padding="VALID"),
    conv("4a_3x3", 192, padding="VALID"),
    Step("MaxPool_5a_3x3", **_HALVING),
    _square("5b", 32),
    _square("5c", 64, ("Conv2d_0b_1x1", "Conv_1_0c_5x5")),
    _square("5d", 64),
    Mixed(
        "6a",
        [conv("1a_1x1", 384, window=3, **_HALVING)],
        [conv("0a_1x1", 64), conv("0b_3x3", 96), conv("1a_1x1", 96, window=3, **_HALVING)],
        [Step("MaxPool_1a_3x3", **_HALVING)],
    ),
    _factorized("6b", 128),
    _factorized("6c", 160),
    _factorized("6d", 160),
    _factorized("6e", 192),
    Mixed(
        "7a",
        [conv("0a_1x1", 192), conv("1a_3x3", 320, **_HALVING)],
        [conv("0a_1x1", 192), conv("0b_1x7", 192), conv("0c_7x1", 192), conv("1a_3x3", 192, **_HALVING)],
        [Step("MaxPool_1a_3x3", **_HALVING)],
    ),
    _forked("7b", "0b_3x1"),
    _forked("7c", "0c_3x1"),
)


def inception_v3_arg_scope(
    weight_decay: float = 0.00004,
    batch_norm_var_collection: str = "moving_vars",
    batch_norm_decay: float = 0.9997,
    batch_norm_epsilon: float = 0.001,
    updates_collections: Any = GraphKeys.UPDATE_OPS,
    use_fused_batchnorm: bool = True,
) -> Any:
    """The defaults with which the network was trained, for `arg_scope`."""
    return _towers.training_defaults(
        weight_decay,
        batch_norm_var_collection,
        decay=batch_norm_decay,
        epsilon=batch_norm_epsilon,
        updates_collections=updates_collections,
        fused=use_fused_batchnorm,
    )


def inception_v3_base(
    inputs: Any, final_endpoint: str = "Mixed_7c", min_depth: int = 16, depth_multiplier: float = 1.0, scope: Any = None
) -> Any:
    """The features at `final_endpoint`, and those of every stage up to it by name."""
    with variable_scope(scope, "InceptionV3", [inputs]):
        return _towers.build(_STAGES, inputs, final_endpoint, _towers.scaled_depth(depth_multiplier, min_depth))


def _auxiliary_logits(net: Any, depth: _towers.Depth, num_classes: int, spatial_squeeze: bool) -> Any:
    with variable_scope("AuxLogits"):
        net = conv("1b_1x1", 128)(Step("AvgPool_1a_5x5", stride=3, padding="VALID")(net, depth), depth)
        height, width = _towers.fitted_window(net, 5)
        net = conv(f"2a_{height}x{width}", 768, 0.01, padding="VALID")(net, depth)
        small = random.truncated_normal_initializer(0.0, 0.001)
        return _towers.logits_of(
            net, num_classes, spatial_squeeze, "Conv2d_2b_1x1", weights_initializer=small, stride=1, padding="SAME"
        )


def inception_v3(
    inputs: Any,
    num_classes: int = 1000,
    is_training: Any = True,
    dropout_keep_prob: Any = 0.8,
    min_depth: int = 16,
    depth_multiplier: float = 1.0,
    prediction_fn: Any = layers.softmax,
    spatial_squeeze: bool = True,
    reuse: Any = None,
    scope: Any = "InceptionV3",
) -> Any:
    """The logits for images of up to 299 by 299 pixels, and the stages' outputs by name, with `AuxLogits`."""
    depth = _towers.scaled_depth(depth_multiplier, min_depth)
    with _towers.network_scope(scope, "InceptionV3", inputs, reuse, is_training) as opened:
        net, end_points = inception_v3_base(inputs, "Mixed_7c", min_depth, depth_multiplier, opened)
        end_points["AuxLogits"] = _auxiliary_logits(end_points["Mixed_6e"], depth, num_classes, spatial_squeeze)
        with variable_scope("Logits"):
            end_points["PreLogits"] = layers.dropout(_towers.pooled(net, 8), dropout_keep_prob, scope="Dropout_1b")
            logits = _towers.logits_of(end_points["PreLogits"], num_classes, spatial_squeeze, "Conv2d_1c_1x1")
        return logits, {**end_points, "Logits": logits, "Predictions": prediction_fn(logits, scope="Predictions")}


vars(inception_v3)["default_image_size"] = 299
