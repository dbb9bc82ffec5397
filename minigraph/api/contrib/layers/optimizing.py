"""`optimize_loss`, which makes a training op with the usual trimmings."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from minigraph.api import summary, train
from minigraph.api.contrib.framework.model_variables import assert_or_get_global_step
from minigraph.api.train.moving_averages import assign_moving_average
from minigraph.framework import (
    GraphKeys,
    IndexedSlices,
    control_dependencies,
    convert_to_tensor,
    get_collection,
    is_tensor,
)
from minigraph.ops import arrays, maths
from minigraph.ops.basic import identity
from minigraph.ops.random import initializers, truncated_normal
from minigraph.ops.state import get_variable, variable_scope

Gradients = list[tuple[Any, Any]]

OPTIMIZER_CLS_NAMES: dict[str, Any] = {
    "Adagrad": train.AdagradOptimizer,
    "Adam": train.AdamOptimizer,
    "Ftrl": train.FtrlOptimizer,
    "Momentum": lambda learning_rate: train.MomentumOptimizer(learning_rate, 0.9),
    "RMSProp": train.RMSPropOptimizer,
    "SGD": train.GradientDescentOptimizer,
}
OPTIMIZER_SUMMARIES = ["learning_rate", "loss", "gradients", "gradient_norm", "global_gradient_norm"]


def after(ops: Sequence[Any], value: Any, name: str | None = None) -> Any:
    with control_dependencies(ops):
        return identity(value, name)


def with_values(gradient: Any, function: Any) -> Any:
    """Applies a function to a dense gradient, or to the rows of a sparse one."""
    if isinstance(gradient, IndexedSlices):
        return IndexedSlices(function(gradient.values), gradient.indices, gradient.dense_shape)
    return None if gradient is None else function(gradient)


def multiply_gradients(grads_and_vars: Gradients, gradient_multipliers: Mapping[Any, Any]) -> Gradients:
    """Scales the gradients of the variables that the dictionary holds, as themselves or by name."""
    if (
        not isinstance(grads_and_vars, list)
        or not isinstance(gradient_multipliers, Mapping)
        or not gradient_multipliers
    ):
        raise ValueError("multiply_gradients needs a list of pairs, and a dictionary that is not empty.")

    def scaled(gradient: Any, variable: Any) -> Any:
        for key in (variable, variable.name, variable.op.name):
            if key in gradient_multipliers:
                factor = gradient_multipliers[key]
                return with_values(gradient, lambda values, factor=factor: values * maths.cast(factor, values.dtype))
        return gradient

    return [(scaled(gradient, variable), variable) for gradient, variable in grads_and_vars]


def _rate(learning_rate: Any) -> Any:
    if learning_rate is None or (is_tensor(learning_rate) and learning_rate.shape.rank == 0):
        return learning_rate
    if not isinstance(learning_rate, float) or learning_rate < 0:
        raise ValueError(f"learning_rate must be a scalar tensor, or a float that is not negative: {learning_rate!r}")
    return get_variable("learning_rate", [], initializer=initializers.Constant(learning_rate), trainable=False)


def _optimizer(given: Any, rate: Any) -> Any:
    if isinstance(given, str | type) and rate is None:
        raise ValueError(f"The optimizer {given!r} needs a learning_rate.")
    if isinstance(given, str):
        given = OPTIMIZER_CLS_NAMES.get(given, given)
    if callable(given):
        given = given() if rate is None else given(rate)
    if not isinstance(given, train.Optimizer):
        raise ValueError(
            f"Expected an optimizer, what makes one, or one of {list(OPTIMIZER_CLS_NAMES)}, not {given!r}."
        )
    return given


def _noisy(gradient: Any, scale: Any) -> Any:
    if gradient is None:
        return None
    dense = convert_to_tensor(gradient)
    return dense + truncated_normal(arrays.shape(dense), dtype=dense.dtype) * scale


def _clipped(gradients: Gradients, bound: Any) -> Gradients:
    if callable(bound):
        return list(bound(gradients))
    if not isinstance(bound, float):
        raise ValueError(f"clip_gradients must be a float or a function, not {bound!r}.")
    values, variables = zip(*gradients)
    return list(zip(maths.clip_by_global_norm(values, bound)[0], variables))


def _summarize_each(gradients: Gradients, summaries: Sequence[str]) -> None:
    for gradient, variable in gradients:
        if gradient is not None:
            values, name = getattr(gradient, "values", gradient), variable.name.replace(":", "_")
            if "gradients" in summaries:
                summary.histogram(f"gradients/{name}", values)
            if "gradient_norm" in summaries:
                summary.scalar(f"gradient_norm/{name}", maths.global_norm([values]))


def optimize_loss(
    loss: Any,
    global_step: Any,
    learning_rate: Any,
    optimizer: Any,
    gradient_noise_scale: Any = None,
    gradient_multipliers: Mapping[Any, Any] | None = None,
    clip_gradients: Any = None,
    learning_rate_decay_fn: Any = None,
    update_ops: Sequence[Any] | None = None,
    variables: Sequence[Any] | None = None,
    name: str | None = None,
    summaries: Sequence[str] | None = None,
    colocate_gradients_with_ops: bool = False,
    increment_global_step: bool = True,
) -> Any:
    """The loss, as a tensor that trains when it is fetched. Gradients get noise, are multiplied, then are clipped."""
    loss, global_step = convert_to_tensor(loss), assert_or_get_global_step(None, global_step)
    summaries = ["loss", "learning_rate", "global_gradient_norm"] if summaries is None else summaries
    if not loss.shape.is_compatible_with([]) or not set(summaries) <= set(OPTIMIZER_SUMMARIES):
        raise ValueError(f"The loss must be a scalar, and the summaries among {OPTIMIZER_SUMMARIES}.")
    with variable_scope(name, "OptimizeLoss", [loss]):
        loss = after(get_collection(GraphKeys.UPDATE_OPS) if update_ops is None else update_ops, loss)
        rate = _rate(learning_rate)
        if rate is not None and learning_rate_decay_fn is not None:
            if global_step is None:
                raise ValueError("global_step is required for learning_rate_decay_fn.")
            rate = learning_rate_decay_fn(rate, global_step)
            if "learning_rate" in summaries:
                summary.scalar("learning_rate", rate)
        optimizer = _optimizer(optimizer, rate)
        gradients = optimizer.compute_gradients(
            loss, variables, colocate_gradients_with_ops=colocate_gradients_with_ops
        )
        if gradient_noise_scale is not None:
            gradients = [(_noisy(gradient, gradient_noise_scale), variable) for gradient, variable in gradients]
        if gradient_multipliers:
            gradients = multiply_gradients(gradients, gradient_multipliers)
        shows_norm = "global_gradient_norm" in summaries or "gradient_norm" in summaries
        if shows_norm:
            summary.scalar("global_norm/gradient_norm", maths.global_norm([each for each, _ in gradients]))
        if clip_gradients is not None:
            gradients = _clipped(gradients, clip_gradients)
        if "loss" in summaries:
            summary.scalar("loss", loss)
        _summarize_each(gradients, summaries)
        if clip_gradients is not None and shows_norm:
            summary.scalar("global_norm/clipped_gradient_norm", maths.global_norm([each for each, _ in gradients]))
        step = optimizer.apply_gradients(gradients, global_step if increment_global_step else None, "train")
        return after([step], loss, "control_dependency")


def adaptive_clipping_fn(
    std_factor: float = 2.0,
    decay: float = 0.95,
    static_max_norm: Any = None,
    global_step: Any = None,
    report_summary: bool = False,
    epsilon: float = 1e-8,
    name: Any = None,
) -> Callable[[Gradients], Gradients]:
    """A function for `clip_gradients`, which follows the moving mean and deviation of the global norm's logarithm.

    A norm that is more than `std_factor` deviations above the mean is scaled down to the mean.
    """

    def followed(key: str, value: Any) -> Any:
        steps = None if global_step is None else maths.cast(global_step, value.dtype)
        rate = decay if steps is None else maths.minimum(decay, steps / (steps + 1))
        average = get_variable(key, [], value.dtype, initializers.Zeros(), trainable=False)
        return assign_moving_average(average, value, rate, zero_debias=False)

    def clip(grads_and_vars: Gradients) -> Gradients:
        pairs = list(grads_and_vars)
        norm = maths.global_norm([gradient for gradient, _ in pairs])
        with variable_scope(name, "AdaptiveMaxNorm", [norm]):
            logarithm = maths.log(norm + epsilon)
            mean, square = followed("mean", logarithm), followed("sq_mean", maths.square(logarithm))
            bound = maths.exp(mean + std_factor * maths.sqrt(maths.maximum(square - maths.square(mean), epsilon)))
        if report_summary:
            summary.scalar("global_norm/adaptive_max_gradient_norm", bound)
        factor = arrays.where(norm < bound, arrays.ones_like(norm), maths.exp(mean) / norm)
        if static_max_norm is not None:
            factor = maths.minimum(static_max_norm / norm, factor)
        return [(with_values(gradient, lambda values: values * factor), variable) for gradient, variable in pairs]

    return clip
