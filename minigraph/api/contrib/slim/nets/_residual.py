"""What the two versions of residual networks share."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from minigraph.api.contrib import layers
from minigraph.api.contrib.framework import arg_scope
from minigraph.api.contrib.slim.nets._classifiers import end_points_key
from minigraph.api.contrib.slim.nets.resnet_utils import Block, conv2d_same, stack_blocks_dense
from minigraph.ops import maths
from minigraph.ops.state import VariableScope, variable_scope

LINEAR: dict[str, Any] = {"activation_fn": None, "normalizer_fn": None}
_UNITS = {50: (3, 4, 6, 3), 101: (3, 4, 23, 3), 152: (3, 8, 36, 3), 200: (3, 24, 36, 3)}


def block_of(unit_fn: Any, scope: Any, base_depth: int, num_units: int, stride: int) -> Block:
    strides = [1] * (num_units - 1) + [stride]
    return Block(
        scope, unit_fn, [{"depth": 4 * base_depth, "depth_bottleneck": base_depth, "stride": x} for x in strides]
    )


@contextlib.contextmanager
def network_scope(
    scope: Any, name: str, inputs: Any, reuse: Any, unit_fn: Any, is_training: Any
) -> Iterator[VariableScope]:
    """With None for `is_training`, the `arg_scope` around it decides."""
    mode = {} if is_training is None else {"is_training": is_training}
    with variable_scope(scope, name, [inputs], reuse=reuse) as opened, arg_scope([layers.batch_norm], **mode):
        with arg_scope([layers.conv2d, unit_fn, stack_blocks_dense], outputs_collections=end_points_key(opened)):
            yield opened


def features(net: Any, blocks: Any, output_stride: int | None, include_root_block: bool, **root_options: Any) -> Any:
    if include_root_block:
        if output_stride is not None and output_stride % 4:
            raise ValueError(f"The output_stride needs to be a multiple of 4, but is {output_stride}.")
        output_stride = output_stride and output_stride // 4
        with arg_scope([layers.conv2d], **root_options):
            net = conv2d_same(net, 64, 7, stride=2, scope="conv1")
        net = layers.max_pool2d(net, 3, stride=2, scope="pool1")
    return stack_blocks_dense(net, blocks, output_stride)


def head(net: Any, num_classes: int | None, global_pool: bool, scope: VariableScope) -> tuple[Any, dict[str, Any]]:
    if global_pool:
        net = maths.reduce_mean(net, [1, 2], keepdims=True, name="pool5")
    if num_classes is not None:
        net = layers.conv2d(net, num_classes, 1, scope="logits", **LINEAR)
    end_points = layers.utils.convert_collection_to_dict(end_points_key(scope))
    if num_classes is not None:
        end_points["predictions"] = layers.softmax(net, scope="predictions")
    return net, end_points


def standard(network: Callable[..., Any], unit_fn: Any, depth: int) -> Callable[..., Any]:
    """The published network with so many layers."""
    name = f"{network.__name__}_{depth}"

    def sized(
        inputs: Any,
        num_classes: int | None = None,
        is_training: Any = True,
        global_pool: bool = True,
        output_stride: int | None = None,
        reuse: Any = None,
        scope: Any = name,
    ) -> Any:
        stages = enumerate(zip(_UNITS[depth], (2, 2, 2, 1)))
        blocks = [block_of(unit_fn, f"block{i + 1}", 64 << i, units, stride) for i, (units, stride) in stages]
        return network(inputs, blocks, num_classes, is_training, global_pool, output_stride, reuse=reuse, scope=scope)

    sized.__name__ = sized.__qualname__ = name
    sized.__doc__ = f"`{network.__name__}` with {depth} layers."
    sized.__module__ = network.__module__
    return sized
