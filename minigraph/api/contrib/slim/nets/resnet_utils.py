"""The parts from which residual networks are built."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from minigraph.api.contrib import layers
from minigraph.api.contrib.framework import add_arg_scope, arg_scope
from minigraph.framework import GraphKeys
from minigraph.ops import arrays, nn
from minigraph.ops.state import variable_scope

__all__ = ["Block", "conv2d_same", "resnet_arg_scope", "stack_blocks_dense", "subsample"]


class Block(NamedTuple):
    """A chain of units, each made by `unit_fn` from one dictionary in `args`."""

    scope: Any
    unit_fn: Any
    args: Any


def subsample(inputs: Any, factor: int, scope: str | None = None) -> Any:
    """Every `factor`-th row and column."""
    return inputs if factor == 1 else layers.max_pool2d(inputs, 1, stride=factor, scope=scope)


def conv2d_same(inputs: Any, num_outputs: int, kernel_size: int, stride: int, rate: int = 1, scope: Any = None) -> Any:
    """A convolution whose padding, unlike that of "SAME", depends on neither the stride nor the image's size."""
    if stride != 1:
        reach = (kernel_size - 1) * rate
        sides = [reach // 2, reach - reach // 2]
        inputs = arrays.pad(inputs, [[0, 0], sides, sides, [0, 0]])
    padding = "SAME" if stride == 1 else "VALID"
    return layers.conv2d(inputs, num_outputs, kernel_size, stride=stride, rate=rate, padding=padding, scope=scope)


@add_arg_scope
def stack_blocks_dense(
    net: Any, blocks: Iterable[Block], output_stride: float | None = None, outputs_collections: Any = None
) -> Any:
    """Applies the blocks. Once the image has shrunk by `output_stride`, dilation takes the place of strides."""
    shrinkage = dilation = 1
    for block in blocks:
        with variable_scope(block.scope, "block", [net]) as opened:
            for number, unit in enumerate(block.args, 1):
                stride = unit.get("stride", 1)
                with variable_scope(f"unit_{number}", values=[net]):
                    if shrinkage == output_stride:
                        net = block.unit_fn(net, **{**unit, "stride": 1, "rate": dilation})
                        dilation *= stride
                    else:
                        net = block.unit_fn(net, rate=1, **unit)
                        shrinkage *= stride
            net = layers.utils.collect_named_outputs(outputs_collections, opened.name, net)
    if output_stride not in (None, shrinkage):
        raise ValueError(f"The strides of these blocks cannot make an output_stride of {output_stride}.")
    return net


def resnet_arg_scope(
    weight_decay: float = 0.0001,
    batch_norm_decay: float = 0.997,
    batch_norm_epsilon: float = 1e-5,
    batch_norm_scale: bool = True,
) -> Any:
    """The defaults with which residual networks were trained, for `arg_scope`."""
    normalizing = {
        "decay": batch_norm_decay,
        "epsilon": batch_norm_epsilon,
        "scale": batch_norm_scale,
        "updates_collections": GraphKeys.UPDATE_OPS,
    }
    with (
        arg_scope(
            [layers.conv2d],
            weights_regularizer=layers.l2_regularizer(weight_decay),
            weights_initializer=layers.variance_scaling_initializer(),
            activation_fn=nn.relu,
            normalizer_fn=layers.batch_norm,
        ),
        arg_scope([layers.batch_norm], **normalizing),
        arg_scope([layers.max_pool2d], padding="SAME") as defaults,
    ):
        return defaults
