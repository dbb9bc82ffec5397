"""Batch normalization."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from minigraph.api.layers import flags, named
from minigraph.api.layers.base import Layer
from minigraph.api.layers.input_spec import InputSpec
from minigraph.api.layers.named import ONES, ZEROS
from minigraph.framework import TensorShape, colocate_with, constant, control_dependencies, name_scope
from minigraph.ops import arrays, maths, nn, state
from minigraph.ops.basic import identity, stop_gradient
from minigraph.runtime.companions import expect_companions

_FORGOTTEN_UPDATES = (
    "The batch normalization '{}' runs in training mode without its update ops, so its moving mean and variance stay "
    "as they are, and inference will be wrong. Fetch tf.get_collection(tf.GraphKeys.UPDATE_OPS) too, or make the "
    "training op under tf.control_dependencies of them."
)


def expect_updates(outputs: Any, updates: Sequence[Any], scope_name: str, training: Any) -> None:
    """Has a session warn if it trains with these outputs but never runs these ops."""
    expect_companions(outputs.op, updates, scope_name, training, _FORGOTTEN_UPDATES.format(scope_name))


def _move(average: Any, value: Any, momentum: Any) -> Any:
    with name_scope("AssignMovingAvg") as scope, colocate_with(average):
        dtype = average.dtype.base_dtype
        rate = constant(1.0 - momentum, dtype) if isinstance(momentum, float) else maths.cast(1.0 - momentum, dtype)
        name = None if isinstance(average, state.ResourceVariable) else scope
        return state.assign_sub(average, (average - maths.cast(value, dtype)) * rate, name=name)


class BatchNormalization(Layer):
    """Normalizes over all axes but `axis`: in training by the batch's statistics, otherwise by their moving averages.

    The averages move only when the ops in `UPDATE_OPS` run, and a layer that is not `trainable` has none. Images whose
    channels are first or last take the fused op, unless `fused` is False or a later option is used. That averages the
    variance over n - 1, and the other form that over n.

    `renorm` corrects the batch's statistics towards their averages, within the bounds "rmin", "rmax" and "dmax" of
    `renorm_clipping`. `virtual_batch_size` normalizes groups of that many examples apart. `adjustment` maps the shape
    of the inputs to a scale and an offset, which training applies before `gamma` and `beta`.
    """

    def __init__(
        self,
        axis: Any = -1,
        momentum: Any = 0.99,
        epsilon: Any = 0.001,
        center: bool = True,
        scale: bool = True,
        beta_initializer: Any = ZEROS,
        gamma_initializer: Any = ONES,
        moving_mean_initializer: Any = ZEROS,
        moving_variance_initializer: Any = ONES,
        beta_regularizer: Any = None,
        gamma_regularizer: Any = None,
        beta_constraint: Any = None,
        gamma_constraint: Any = None,
        renorm: bool = False,
        renorm_clipping: Mapping[str, Any] | None = None,
        renorm_momentum: Any = 0.99,
        fused: bool | None = None,
        trainable: bool = True,
        virtual_batch_size: int | None = None,
        adjustment: Callable[[Any], tuple[Any, Any]] | None = None,
        name: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(trainable, name, **kwargs)
        if not isinstance(axis, int | list | tuple):
            raise TypeError(f"axis must be an int or a list of them, but is {axis!r}.")
        if renorm and (unknown := set(renorm_clipping or ()) - {"rmin", "rmax", "dmax"}):
            raise ValueError(f"renorm_clipping may have the keys rmin, rmax and dmax, but has {sorted(unknown)}.")
        self.axis: Any = axis
        self.momentum, self.epsilon, self.center, self.scale = momentum, epsilon, center, scale
        self.beta_initializer = named.initializer(beta_initializer)
        self.gamma_initializer = named.initializer(gamma_initializer)
        self.moving_mean_initializer = named.initializer(moving_mean_initializer)
        self.moving_variance_initializer = named.initializer(moving_variance_initializer)
        self.beta_regularizer, self.gamma_regularizer = map(named.regularizer, (beta_regularizer, gamma_regularizer))
        self.beta_constraint, self.gamma_constraint = map(named.constraint, (beta_constraint, gamma_constraint))
        self.renorm, self.renorm_clipping, self.renorm_momentum = renorm, renorm_clipping or {}, renorm_momentum
        self.fused = fused is None or fused
        self.virtual_batch_size = virtual_batch_size
        self.adjustment = adjustment

    @property
    def _weight_type(self) -> str:
        """Averages in a narrow type would round small updates away."""
        return "float32" if self.dtype in (None, "float16", "bfloat16") else str(self.dtype)

    def _settle_axes(self, sizes: list[int | None]) -> None:
        rank, given = len(sizes), [self.axis] if isinstance(self.axis, int) else self.axis
        axes = [axis + rank if axis < 0 else axis for axis in given]
        if not all(0 <= axis < rank for axis in axes) or len(set(axes)) < len(axes):
            raise ValueError(f"Invalid axis {self.axis} for inputs of rank {rank} to {self.name}.")
        if any(sizes[axis] is None for axis in axes):
            raise ValueError(f"Input has undefined `axis` dimension: {self.name} needs axis {self.axis} of {sizes}.")
        if self.virtual_batch_size is not None:
            if self.virtual_batch_size <= 0:
                raise ValueError(f"virtual_batch_size must be positive, but is {self.virtual_batch_size}.")
            if 0 in axes or self.adjustment is not None:
                raise ValueError("With a virtual_batch_size, axis cannot include 0 and there can be no adjustment.")
        self.axis = axes

    def build(self, input_shape: Any) -> None:
        if TensorShape(input_shape).rank is None:
            raise ValueError(f"The input of the layer {self.name} has undefined rank.")
        sizes = TensorShape(input_shape).as_list()
        self._settle_axes(sizes)
        self.input_spec = InputSpec(ndim=len(sizes), axes={axis: sizes[axis] for axis in self.axis})
        is_plain = not self.renorm and self.virtual_batch_size is None and self.adjustment is None
        self.fused = self.fused and is_plain and len(sizes) == 4 and self.axis in ([1], [3])
        self._broadcast_shape = [size if axis in self.axis else 1 for axis, size in enumerate(sizes)]
        if self.virtual_batch_size is not None:
            self._broadcast_shape.insert(1, 1)
            self.axis = [axis + 1 for axis in self.axis]
        is_vector = len(self.axis) == 1 and self.virtual_batch_size is None
        self._add_weights([sizes[self.axis[0]]] if is_vector else self._broadcast_shape)
        self.built = True

    def _add_weights(self, shape: list[int]) -> None:
        dtype = self._weight_type

        def learned(name: str, initializer: Any, regularizer: Any, constraint: Any) -> Any:
            return self.add_weight(name, shape, dtype, initializer, regularizer, True, constraint)

        def average(name: str, initializer: Any) -> Any:
            modes = (state.VariableSynchronization.ON_READ, state.VariableAggregation.MEAN)
            return self.add_weight(name, shape, dtype, initializer, None, False, None, None, *modes)

        def first_stddev(*args: Any, **kwargs: Any) -> Any:
            initializer = self.moving_variance_initializer
            return maths.sqrt((initializer() if isinstance(initializer, type) else initializer)(*args, **kwargs))

        self.gamma = self.beta = None
        if self.scale:
            self.gamma = learned("gamma", self.gamma_initializer, self.gamma_regularizer, self.gamma_constraint)
        if self.center:
            self.beta = learned("beta", self.beta_initializer, self.beta_regularizer, self.beta_constraint)
        # An average is assigned as a whole, so it cannot be partitioned.
        scope = self._settle_scope()
        partitioner = scope.partitioner
        scope.set_partitioner(None)
        try:
            self.moving_mean = average("moving_mean", self.moving_mean_initializer)
            self.moving_variance = average("moving_variance", self.moving_variance_initializer)
            if self.renorm:
                self.moving_stddev = average("moving_stddev", first_stddev)
                self.renorm_mean = average("renorm_mean", self.moving_mean_initializer)
                self.renorm_stddev = average("renorm_stddev", first_stddev)
        finally:
            scope.set_partitioner(partitioner)

    def call(self, inputs: Any, training: Any = False) -> Any:
        training, count_before = flags.resolve(training), len(self.updates)
        if self.fused:
            outputs = self._call_fused(inputs, training)
        elif self.virtual_batch_size is None:
            outputs = self._call_unfused(inputs, training)
        else:
            measured = arrays.shape(inputs)
            rest = [measured[axis] if size is None else size for axis, size in enumerate(inputs.shape.as_list())][1:]
            groups = arrays.reshape(inputs, [self.virtual_batch_size, -1, *rest])
            outputs = arrays.reshape(self._call_unfused(groups, training), [-1, *rest])
        outputs.set_shape(inputs.shape)
        if updates := self.updates[count_before:]:
            expect_updates(outputs, updates, self.scope_name, training)
        return outputs

    def _call_fused(self, inputs: Any, training: Any) -> Any:
        shape, layout = self.moving_mean.shape, "NCHW" if self.axis == [1] else "NHWC"
        gamma = constant(1, self._weight_type, shape) if self.gamma is None else self.gamma
        beta = constant(0, self._weight_type, shape) if self.beta is None else self.beta
        averages = (self.moving_mean, self.moving_variance)
        outputs, *statistics = flags.choose(
            training,
            lambda: nn.fused_batch_norm(inputs, gamma, beta, None, None, self.epsilon, layout),
            lambda: nn.fused_batch_norm(inputs, gamma, beta, *averages, self.epsilon, layout, is_training=False),
        )
        if training is not False and self.trainable:
            # In inference the statistics are the averages themselves, which therefore stay.
            self.add_update([_move(*pair, self.momentum) for pair in zip(averages, statistics)], inputs)
        return outputs

    def _spread(self, weight: Any) -> Any:
        """A weight or statistic, in a shape that broadcasts against the inputs."""
        if weight is None or weight.shape.rank > 1 or self.axis == [len(self._broadcast_shape) - 1]:
            return weight
        return arrays.reshape(weight, self._broadcast_shape)

    def _call_unfused(self, inputs: Any, training: Any) -> Any:
        scale, offset = self._spread(self.gamma), self._spread(self.beta)
        mean, variance = self.moving_mean, self.moving_variance
        if training is not False:
            is_grouped = self.virtual_batch_size is not None
            axes = [axis for axis in range(inputs.shape.rank) if axis not in self.axis + [1] * is_grouped]
            own = nn.moments(maths.cast(inputs, self._weight_type), axes, keepdims=self.moving_mean.shape.rank > 1)
            mean = flags.choose(training, lambda: own[0], lambda: self.moving_mean)
            variance = flags.choose(training, lambda: own[1], lambda: self.moving_variance)
            overall = [maths.reduce_mean(each, 1, keepdims=True) for each in own] if is_grouped else own
            if self.adjustment is not None:
                scale, offset = _composed(training, self.adjustment(arrays.shape(inputs)), scale, offset)
            corrections = self._corrections(*overall) if self.renorm else []
            if corrections:
                scale, offset = _composed(training, [*map(self._spread, corrections)], scale, offset)
            if self.trainable:
                # The corrections must come from the averages as they were.
                with control_dependencies(corrections):
                    self.add_update(self._unfused_updates(training, *overall), inputs)
        terms = (self._spread(mean), self._spread(variance), offset, scale)
        narrow = [None if term is None else maths.cast(term, inputs.dtype.base_dtype) for term in terms]
        return nn.batch_normalization(inputs, narrow[0], narrow[1], narrow[2], narrow[3], self.epsilon)

    def _corrections(self, mean: Any, variance: Any) -> list[Any]:
        """The r and d of batch renormalization (Ioffe, 2017), which count as constants."""
        stddev, bounds = maths.maximum(self.renorm_stddev, math.sqrt(self.epsilon)), self.renorm_clipping
        r, d = maths.sqrt(variance + self.epsilon) / stddev, (mean - self.renorm_mean) / stddev
        if bounds.get("rmin") is not None:
            r = maths.maximum(r, bounds["rmin"])
        if bounds.get("rmax") is not None:
            r = maths.minimum(r, bounds["rmax"])
        if bounds.get("dmax") is not None:
            d = maths.clip_by_value(d, -bounds["dmax"], bounds["dmax"])
        return [stop_gradient(r, "renorm_r"), stop_gradient(d, "renorm_d")]

    def _unfused_updates(self, training: Any, mean: Any, variance: Any) -> list[Any]:
        def moved(average: Any, value: Any, momentum: Any) -> Any:
            return flags.choose(training, lambda: _move(average, value, momentum), lambda: average)

        if not self.renorm:
            return [moved(self.moving_mean, mean, self.momentum), moved(self.moving_variance, variance, self.momentum)]
        stddev = maths.sqrt(variance + self.epsilon)
        with control_dependencies([moved(self.renorm_mean, mean, self.renorm_momentum)]):
            mean = identity(mean)
        with control_dependencies([moved(self.renorm_stddev, stddev, self.renorm_momentum)]):
            stddev = identity(stddev)

        def follow_stddev() -> Any:
            implied = nn.relu(maths.square(_move(self.moving_stddev, stddev, self.momentum)) - self.epsilon)
            return state.assign(self.moving_variance, implied, name="AssignNewValue")

        mean_update = moved(self.moving_mean, mean, self.momentum)
        return [mean_update, flags.choose(training, follow_stddev, lambda: self.moving_variance)]

    def compute_output_shape(self, input_shape: Any) -> Any:
        return input_shape


def _composed(training: Any, first: Sequence[Any], scale: Any, offset: Any) -> tuple[Any, Any]:
    """One scale and offset for two in a row. The first applies only in training, and the second may be None."""
    first_scale, first_offset = first
    factor = flags.choose(training, lambda: first_scale, lambda: arrays.ones_like(first_scale))
    shift = flags.choose(training, lambda: first_offset, lambda: arrays.zeros_like(first_offset))
    if scale is not None:
        factor, shift = factor * scale, shift * scale
    return factor, shift if offset is None else shift + offset


def batch_normalization(
    inputs: Any,
    axis: Any = -1,
    momentum: Any = 0.99,
    epsilon: Any = 0.001,
    center: bool = True,
    scale: bool = True,
    beta_initializer: Any = ZEROS,
    gamma_initializer: Any = ONES,
    moving_mean_initializer: Any = ZEROS,
    moving_variance_initializer: Any = ONES,
    beta_regularizer: Any = None,
    gamma_regularizer: Any = None,
    beta_constraint: Any = None,
    gamma_constraint: Any = None,
    training: Any = False,
    trainable: bool = True,
    name: Any = None,
    reuse: Any = None,
    renorm: bool = False,
    renorm_clipping: Mapping[str, Any] | None = None,
    renorm_momentum: Any = 0.99,
    fused: bool | None = None,
    virtual_batch_size: int | None = None,
    adjustment: Callable[[Any], tuple[Any, Any]] | None = None,
) -> Any:
    """Applies a new `BatchNormalization`. `training` is a bool, or a tensor that each step decides."""
    options = {key: value for key, value in locals().items() if key not in ("inputs", "training", "reuse")}
    return BatchNormalization(**options, _scope=name, _reuse=reuse)(inputs, training=training)
