"""Normalizing flows: bijectors with networks inside."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from minigraph.api import layers
from minigraph.api.contrib.distributions.bijectors.base import Bijector
from minigraph.framework import convert_to_tensor, name_scope
from minigraph.ops import arrays, control, maths, random, state
from minigraph.ops.basic import stop_gradient
from minigraph.ops.nn.activations import relu
from minigraph.ops.nn.statistics import moments


def _moved(x: Any, shift: Any, log_scale: Any) -> Any:
    x = x if log_scale is None else x * maths.exp(log_scale)
    return x if shift is None else x + shift


def _moved_back(y: Any, shift: Any, log_scale: Any) -> Any:
    y = y if shift is None else y - shift
    return y if log_scale is None else y * maths.exp(-log_scale)


def _log_volume(like: Any, log_scale: Any) -> Any:
    return arrays.zeros([], like.dtype.base_dtype) if log_scale is None else maths.reduce_sum(log_scale, -1)


def _depth(x: Any) -> int:
    depth: int | None = x.shape.with_rank_at_least(1)[-1].value
    if depth is None:
        raise NotImplementedError(f"The last size of the input must be known when the graph is built: {x}")
    return depth


class RealNVP(Bijector):
    """The coupling layer of Dinh et al. (2016): the first `num_masked` parts say how to move the others.

    `shift_and_log_scale_fn` gets those parts and the number of the others. Either of its results may be None.
    """

    def __init__(
        self,
        num_masked: int,
        shift_and_log_scale_fn: Callable[..., Any],
        is_constant_jacobian: bool = False,
        validate_args: bool = False,
        name: str | None = None,
    ) -> None:
        if num_masked <= 0:
            raise ValueError(f"num_masked must be a positive integer, not {num_masked}.")
        super().__init__(None, is_constant_jacobian, validate_args, None, 1, name=name or "real_nvp")
        self._num_masked, self._shift_and_log_scale_fn = num_masked, shift_and_log_scale_fn

    def _movement(self, x: Any) -> Any:
        if self._num_masked >= _depth(x):
            raise ValueError(f"num_masked ({self._num_masked}) must be smaller than the event's size ({_depth(x)}).")
        return self._shift_and_log_scale_fn(x[..., : self._num_masked], _depth(x) - self._num_masked)

    def _coupled(self, x: Any, move: Callable[..., Any]) -> Any:
        return arrays.concat([x[..., : self._num_masked], move(x[..., self._num_masked :], *self._movement(x))], -1)

    def _forward(self, x: Any) -> Any:
        return self._coupled(x, _moved)

    def _inverse(self, y: Any) -> Any:
        return self._coupled(y, _moved_back)

    def _forward_log_det_jacobian(self, x: Any) -> Any:
        return _log_volume(x, self._movement(x)[1])

    def _inverse_log_det_jacobian(self, y: Any) -> Any:
        return -self._forward_log_det_jacobian(y)


def real_nvp_default_template(
    hidden_layers: Sequence[int],
    shift_only: bool = False,
    activation: Any = relu,
    name: str | None = None,
    *args: Any,
    **kwargs: Any,
) -> Any:
    """Dense layers as a `shift_and_log_scale_fn`. They get the further arguments."""

    def network(x: Any, output_units: int) -> Any:
        for units in hidden_layers:
            x = layers.dense(x, units, activation, *args, **kwargs)
        x = layers.dense(x, output_units * (1 if shift_only else 2), None, *args, **kwargs)
        return (x, None) if shift_only else tuple(arrays.split(x, 2, -1))

    with name_scope(name, "real_nvp_default_template"):
        return state.make_template("real_nvp_default_template", network)


class MaskedAutoregressiveFlow(Bijector):
    """The flow of Papamakarios et al. (2017): each part is moved as the results before it say.

    `forward` applies `shift_and_log_scale_fn` once for each part, and `inverse` once in all.
    """

    def __init__(
        self,
        shift_and_log_scale_fn: Callable[..., Any],
        is_constant_jacobian: bool = False,
        validate_args: bool = False,
        unroll_loop: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(None, is_constant_jacobian, validate_args, None, 1, name=name)
        self._shift_and_log_scale_fn, self._unroll_loop = shift_and_log_scale_fn, unroll_loop

    def _forward(self, x: Any) -> Any:
        def refined(y: Any) -> Any:
            return _moved(x, *self._shift_and_log_scale_fn(y))

        y, size = arrays.zeros_like(x), x.shape.with_rank_at_least(1)[-1].value
        if not self._unroll_loop:
            count = arrays.shape(x)[-1] if size is None else size
            return control.while_loop(lambda i, _: i < count, lambda i, y: (i + 1, refined(y)), (0, y))[1]
        if size is None:
            raise ValueError(f"With unroll_loop, the last size of the input must be known: {x}")
        for _ in range(size):
            y = refined(y)
        return y

    def _inverse(self, y: Any) -> Any:
        return _moved_back(y, *self._shift_and_log_scale_fn(y))

    def _inverse_log_det_jacobian(self, y: Any) -> Any:
        return -_log_volume(y, self._shift_and_log_scale_fn(y)[1])


def masked_dense(
    inputs: Any,
    units: int,
    num_blocks: int | None = None,
    exclusive: bool = False,
    kernel_initializer: Any = None,
    reuse: Any = None,
    name: str | None = None,
    *args: Any,
    **kwargs: Any,
) -> Any:
    """A dense layer in which a block of units sees the earlier blocks of inputs, and its own unless `exclusive`.

    The other weights start at zero, and the kernel's constraint keeps them there (Germain et al., 2015).
    """
    inputs = convert_to_tensor(inputs)
    if num_blocks is None or num_blocks < 1:
        raise TypeError(f"num_blocks must be a positive integer, not {num_blocks}.")
    depth = _depth(inputs)
    mask = np.zeros([depth, units], inputs.dtype.base_dtype.numpy_dtype)
    rows, columns = depth // num_blocks, units // num_blocks
    for block in range(num_blocks):
        mask[block * rows : (block + 1) * rows, (block + exclusive) * columns :] = 1
    unmasked = kernel_initializer or random.glorot_normal_initializer()

    def initializer(shape: Any, dtype: Any = None, partition_info: Any = None) -> Any:
        return unmasked(shape, dtype, partition_info) * mask

    with name_scope(name, "masked_dense", [inputs]):
        return layers.dense(
            inputs,
            units,
            *args,
            kernel_initializer=initializer,
            kernel_constraint=lambda kernel: kernel * mask,
            name=name,
            reuse=reuse,
            **kwargs,
        )


def masked_autoregressive_default_template(
    hidden_layers: Sequence[int],
    shift_only: bool = False,
    activation: Any = relu,
    log_scale_min_clip: Any = -5.0,
    log_scale_max_clip: Any = 3.0,
    log_scale_clip_gradient: bool = False,
    name: str | None = None,
    *args: Any,
    **kwargs: Any,
) -> Any:
    """`masked_dense` layers as a `shift_and_log_scale_fn`. They get the further arguments."""

    def network(inputs: Any) -> Any:
        depth = _depth(inputs)
        x = inputs[None] if inputs.shape.rank == 1 else inputs
        for i, units in enumerate(hidden_layers):
            x = masked_dense(x, units, depth, i == 0, *args, activation=activation, **kwargs)
        x = masked_dense(x, depth * (1 if shift_only else 2), depth, False, *args, **kwargs)
        x = x[0] if inputs.shape.rank == 1 else x
        if shift_only:
            return x, None
        shift, log_scale = x[..., ::2], x[..., 1::2]
        clipped = maths.clip_by_value(log_scale, log_scale_min_clip, log_scale_max_clip)
        return shift, clipped if log_scale_clip_gradient else log_scale + stop_gradient(clipped - log_scale)

    with name_scope(name, "masked_autoregressive_default_template"):
        return state.make_template("masked_autoregressive_default_template", network)


class BatchNormalization(Bijector):
    """`inverse` normalizes, by the batch's statistics while `training`. `forward` undoes that by the moving ones."""

    def __init__(
        self,
        batchnorm_layer: Any = None,
        training: Any = True,
        validate_args: bool = False,
        name: str = "batch_normalization",
    ) -> None:
        layer = batchnorm_layer or layers.BatchNormalization(gamma_constraint=lambda gamma: relu(gamma) + 1e-6)
        if not isinstance(layer, layers.BatchNormalization):
            raise ValueError(f"batchnorm_layer must be a BatchNormalization layer, not {layer!r}.")
        if layer.renorm or layer.virtual_batch_size:
            raise ValueError("The bijector supports neither renormalization nor virtual batches.")
        super().__init__(None, False, validate_args, None, np.size(layer.axis), name=name)
        self.batchnorm: Any = layer
        self._training = training

    def _other_axes(self, x: Any) -> list[int]:
        if not self.batchnorm.built:
            self.batchnorm.build(x.shape)
        return [axis for axis in range(x.shape.rank) if axis not in self.batchnorm.axis]

    def _forward(self, x: Any) -> Any:
        others, layer = self._other_axes(x), self.batchnorm

        def aligned(weights: Any) -> Any:
            return arrays.reshape(weights, [1 if i in others else size for i, size in enumerate(x.shape.as_list())])

        x = x - aligned(layer.beta) if layer.center else x
        x = x / aligned(layer.gamma) if layer.scale else x
        return x * maths.sqrt(aligned(layer.moving_variance) + layer.epsilon) + aligned(layer.moving_mean)

    def _inverse(self, y: Any) -> Any:
        return self.batchnorm.apply(y, training=self._training)

    def _log_shrinkage(self, x: Any, training: Any) -> Any:
        others, layer = self._other_axes(x), self.batchnorm
        variance = arrays.reshape(layer.moving_variance, [-1])
        if training is not False:
            of_batch = arrays.reshape(moments(x, others)[1], [-1])
            variance = arrays.where_v2(maths.cast(training, "bool"), of_batch, variance)
        gain = maths.reduce_sum(maths.log(layer.gamma)) if layer.scale else 0
        return gain - 0.5 * maths.reduce_sum(maths.log(variance + layer.epsilon))

    def _forward_log_det_jacobian(self, x: Any) -> Any:
        # TensorFlow's sign: see docs/numerics.md.
        return self._log_shrinkage(x, False)

    def _inverse_log_det_jacobian(self, y: Any) -> Any:
        return self._log_shrinkage(y, self._training)
