"""Batch, layer, instance and group normalization."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from minigraph.api import layers
from minigraph.api.contrib.framework.scoping import add_arg_scope
from minigraph.api.contrib.layers.common import channel_order, finished, layer_scope, parameter
from minigraph.api.contrib.layers.utils import channel_dimension, collect_variable
from minigraph.api.layers import flags
from minigraph.api.layers.named import ONES, ZEROS
from minigraph.api.layers.normalization import expect_updates
from minigraph.api.layers.windows import spatial_part
from minigraph.api.train.moving_averages import assign_moving_average
from minigraph.framework import GraphKeys, add_to_collections, control_dependencies, convert_to_tensor
from minigraph.ops import arrays, maths, nn
from minigraph.ops.basic import identity
from minigraph.ops.state import get_variable_scope, variable_scope

_FIRST_VALUES = {"beta": ZEROS, "gamma": ONES, "moving_mean": ZEROS, "moving_variance": ONES}


def _offset_and_scale(
    shape: Any,
    like: Any,
    wanted: Sequence[bool],
    initializers: Any,
    collections: Any,
    trainable: bool,
    regularizers: Any = None,
) -> list[Any]:
    """Beta and gamma, each None unless it is wanted."""
    first, penalties = {**_FIRST_VALUES, **(initializers or {})}, regularizers or {}
    return [
        parameter(name, shape, like, first[name], collections, trainable, regularizer=penalties.get(name))
        if is_wanted
        else None
        for name, is_wanted in zip(("beta", "gamma"), wanted)
    ]


def _reshaped(tensors: Sequence[Any], shape: Sequence[int]) -> list[Any]:
    return [None if each is None else arrays.reshape(each, shape) for each in tensors]


def _fused(inputs: Any, beta: Any, gamma: Any, averages: Any, training: Any, epsilon: Any, data_format: str) -> Any:
    beta = arrays.zeros_like(averages[0]) if beta is None else beta
    gamma = arrays.ones_like(averages[0]) if gamma is None else gamma
    images, layout = (inputs, data_format) if inputs.shape.rank == 4 else (inputs[:, None, None], "NHWC")
    outputs, *statistics = flags.choose(
        training,
        lambda: nn.fused_batch_norm(images, gamma, beta, None, None, epsilon, layout),
        lambda: nn.fused_batch_norm(images, gamma, beta, averages[0], averages[1], epsilon, layout, is_training=False),
    )
    return outputs if images is inputs else arrays.reshape(outputs, arrays.shape(inputs)), statistics


def _unfused(
    inputs: Any, beta: Any, gamma: Any, averages: Any, training: Any, epsilon: Any, axis: int, weights: Any
) -> Any:
    rank, statistics = inputs.shape.rank, averages
    others = [each for each in range(rank) if each != axis % rank]
    if training is not False:
        if weights is None:
            own = nn.moments(inputs, others)
        else:
            own = nn.weighted_moments(inputs, others, arrays.reshape(weights, [-1] + [1] * (rank - 1)))
        statistics = flags.choose(training, lambda: list(own), lambda: [*map(identity, averages)])
    mean, variance, beta, gamma = _reshaped(
        [*statistics, beta, gamma], [1 if each in others else -1 for each in range(rank)]
    )
    return nn.batch_normalization(inputs, mean, variance, beta, gamma, epsilon), statistics


def _with_updates(
    outputs: Any, averages: Any, statistics: Any, training: Any, decay: Any, debias: bool, collections: Any
) -> Any:
    def move() -> list[Any]:
        return [
            assign_moving_average(x, value, decay, flag)
            for x, value, flag in zip(averages, statistics, (debias, False))
        ]

    updates = flags.choose(training, move, lambda: [*map(identity, averages)])
    if collections is None:
        with control_dependencies(updates):
            return identity(outputs)
    for update in updates:
        add_to_collections(collections, update)
    expect_updates(outputs, [each.op for each in updates], get_variable_scope().name, training)
    return outputs


@add_arg_scope
def batch_norm(
    inputs: Any,
    decay: Any = 0.999,
    center: bool = True,
    scale: bool = False,
    epsilon: Any = 0.001,
    activation_fn: Any = None,
    param_initializers: Mapping[str, Any] | None = None,
    param_regularizers: Mapping[str, Any] | None = None,
    updates_collections: Any = GraphKeys.UPDATE_OPS,
    is_training: Any = True,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    batch_weights: Any = None,
    fused: bool | None = None,
    data_format: str = "NHWC",
    zero_debias_moving_mean: bool = False,
    scope: Any = None,
    renorm: bool = False,
    renorm_clipping: Any = None,
    renorm_decay: Any = 0.99,
    adjustment: Any = None,
) -> Any:
    """See `layers.BatchNormalization`. With `updates_collections=None`, computing the outputs moves the averages.

    Unlike there, matrices take the fused form too, and so average the variance over n - 1.
    """
    inputs, order = convert_to_tensor(inputs), channel_order(data_format, "NHWC", "NCHW")
    axis, rank, first = (
        1 if order == "channels_first" else -1,
        inputs.shape.rank,
        {**_FIRST_VALUES, **(param_initializers or {})},
    )
    is_fused = fused in (None, True) and rank in (2, 4) and batch_weights is None and not renorm and adjustment is None
    is_standard = updates_collections == GraphKeys.UPDATE_OPS and batch_weights is None and not zero_debias_moving_mean
    with layer_scope(scope, "BatchNorm", inputs, reuse, renames=False) as opened:
        if is_standard and not (is_fused and rank == 2):
            options = {f"{name}_initializer": first[name] for name in _FIRST_VALUES}
            options.update({f"{name}_regularizer": (param_regularizers or {}).get(name) for name in ("beta", "gamma")})
            options.update(renorm=renorm, renorm_clipping=renorm_clipping, renorm_momentum=renorm_decay)
            options.update(fused=fused, trainable=trainable, adjustment=adjustment, _scope=opened, _reuse=reuse)
            layer = layers.BatchNormalization(axis, decay, epsilon, center, scale, name=opened.name, **options)
            outputs = layer(inputs, training=is_training)
            for name in _FIRST_VALUES:
                collect_variable(variables_collections, name, getattr(layer, name))
            return finished(outputs, activation_fn, outputs_collections, opened)
        if renorm or adjustment is not None:
            raise ValueError(
                "renorm and adjustment allow no batch_weights, updates_collections or zero_debias_moving_mean."
            )
        shape, training = [channel_dimension(inputs.shape, order)], flags.resolve(is_training)
        like = maths.cast(inputs, "float32") if is_fused and inputs.dtype.size < 4 else inputs
        learned = _offset_and_scale(
            shape, like, (center, scale), first, variables_collections, trainable, param_regularizers
        )
        with variable_scope(opened, auxiliary_name_scope=False) as whole:
            whole.set_partitioner(None)
            averages = [
                parameter(x, shape, like, first[x], variables_collections, False)
                for x in ("moving_mean", "moving_variance")
            ]
        given = (inputs, learned[0], learned[1], averages, training, epsilon)
        outputs, statistics = _fused(*given, data_format) if is_fused else _unfused(*given, axis, batch_weights)
        if training is not False:
            outputs = _with_updates(
                outputs, averages, statistics, training, decay, zero_debias_moving_mean, updates_collections
            )
        outputs.set_shape(inputs.shape)
        return finished(outputs, activation_fn, outputs_collections, opened)


def _known_rank(inputs: Any) -> int:
    if inputs.shape.rank is None:
        raise ValueError(f"Inputs {inputs.name} has undefined rank.")
    return int(inputs.shape.rank)


@add_arg_scope
def layer_norm(
    inputs: Any,
    center: bool = True,
    scale: bool = True,
    activation_fn: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    begin_norm_axis: int = 1,
    begin_params_axis: int = -1,
    scope: Any = None,
) -> Any:
    """Normalizes over the axes from `begin_norm_axis` on. Beta and gamma span those from `begin_params_axis` on."""
    with variable_scope(scope, "LayerNorm", [inputs], reuse=reuse) as opened:
        inputs = convert_to_tensor(inputs)
        rank, shape = _known_rank(inputs), inputs.shape[begin_params_axis:]
        if max(begin_norm_axis, begin_params_axis) >= rank or not shape.is_fully_defined():
            raise ValueError(f"The axes must be below the rank, and those of the parameters known, in {inputs.shape}.")
        beta, gamma = _offset_and_scale(shape, inputs, (center, scale), None, variables_collections, trainable)
        mean, variance = nn.moments(inputs, list(range(rank))[begin_norm_axis:], keepdims=True)
        outputs = nn.batch_normalization(
            inputs, mean, variance, beta, gamma, 1e-3 if inputs.dtype.name == "float16" else 1e-12
        )
        outputs.set_shape(inputs.shape)
        return finished(outputs, activation_fn, outputs_collections, opened)


@add_arg_scope
def instance_norm(
    inputs: Any,
    center: bool = True,
    scale: bool = True,
    epsilon: float = 1e-6,
    activation_fn: Any = None,
    param_initializers: Mapping[str, Any] | None = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    data_format: str = "NHWC",
    scope: Any = None,
) -> Any:
    """Normalizes each channel of each example."""
    inputs, order = convert_to_tensor(inputs), channel_order(data_format, "NHWC", "NCHW")
    rank, shape = _known_rank(inputs), [channel_dimension(inputs.shape, order)]
    with variable_scope(scope, "InstanceNorm", [inputs], reuse=reuse) as opened:
        beta, gamma = _offset_and_scale(
            shape, inputs, (center, scale), param_initializers, variables_collections, trainable
        )
        if order == "channels_first":
            beta, gamma = _reshaped([beta, gamma], shape + [1] * (rank - 2))
        mean, variance = nn.moments(inputs, spatial_part(order, list(range(rank))), keepdims=True)
        outputs = nn.batch_normalization(inputs, mean, variance, beta, gamma, epsilon, "instancenorm")
        return finished(outputs, activation_fn, outputs_collections, opened)


@add_arg_scope
def group_norm(
    inputs: Any,
    groups: int = 32,
    channels_axis: int = -1,
    reduction_axes: Sequence[int] = (-3, -2),
    center: bool = True,
    scale: bool = True,
    epsilon: float = 1e-6,
    activation_fn: Any = None,
    param_initializers: Mapping[str, Any] | None = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
    mean_close_to_zero: bool = False,
) -> Any:
    """Normalizes each group of channels over `reduction_axes`. `mean_close_to_zero` is a hint without effect."""
    inputs = convert_to_tensor(inputs)
    rank = _known_rank(inputs)
    if not all(-rank <= each < rank for each in (channels_axis, *reduction_axes)):
        raise ValueError(f"An axis is out of bounds for the rank {rank}.")
    axis, reduced = channels_axis % rank, [each % rank for each in reduction_axes]
    channels = inputs.shape.as_list()[axis]
    if axis in reduced or not channels or channels % groups:
        raise ValueError(f"Axis {channels_axis} of {inputs.shape} must split into {groups} groups, and not be reduced.")
    with variable_scope(scope, "GroupNorm", [inputs], reuse=reuse) as opened:
        measured, split = arrays.shape(inputs), [groups, channels // groups]
        grouped = arrays.reshape(inputs, arrays.concat([measured[:axis], split, measured[axis + 1 :]], 0))
        learned = _offset_and_scale(
            [channels], inputs, (center, scale), param_initializers, variables_collections, trainable
        )
        beta, gamma = _reshaped(learned, split + [1] * (rank - axis - 1))
        mean, variance = nn.moments(grouped, [axis + 1, *(each + (each > axis) for each in reduced)], keepdims=True)
        outputs = arrays.reshape(nn.batch_normalization(grouped, mean, variance, beta, gamma, epsilon), measured)
        outputs.set_shape(inputs.shape)
        return finished(outputs, activation_fn, outputs_collections, opened)
