"""The op that makes one step of training, and what it may do to the gradients."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from minigraph.api import summary
from minigraph.api import train as training
from minigraph.api.contrib.layers.optimizing import Gradients, after, with_values
from minigraph.framework import GraphKeys, get_collection, get_collection_ref, name_scope
from minigraph.ops import debugging, maths

DEFAULT = 0
"""Asks for the default of an argument for which None means "none at all"."""


def is_default(value: Any) -> bool:
    return isinstance(value, int) and value == DEFAULT


def clip_gradient_norms(gradients_to_variables: Gradients, max_norm: Any) -> Gradients:
    """Clips each gradient's norm on its own."""
    return [
        (with_values(each, lambda x: maths.clip_by_norm(x, max_norm)), variable)
        for each, variable in gradients_to_variables
    ]


def clip_gradient_norms_fn(max_norm: Any) -> Any:
    """A `transform_grads_fn` that clips each gradient's norm."""
    return lambda gradients_to_variables: clip_gradient_norms(gradients_to_variables, max_norm)


def add_gradients_summaries(grads_and_vars: Gradients) -> list[Any]:
    """For each gradient, a histogram and its norm."""
    made = []
    for gradient, variable in grads_and_vars:
        if gradient is not None:
            values = getattr(gradient, "values", gradient)
            made.append(summary.histogram(f"{variable.op.name}/gradient", values))
            made.append(summary.scalar(f"{variable.op.name}/gradient_norm", maths.global_norm([values])))
    return made


def create_train_op(
    total_loss: Any,
    optimizer: Any,
    global_step: Any = DEFAULT,
    update_ops: Sequence[Any] | None = None,
    variables_to_train: Sequence[Any] | None = None,
    transform_grads_fn: Any = None,
    summarize_gradients: bool = False,
    gate_gradients: int = 1,
    aggregation_method: Any = None,
    colocate_gradients_with_ops: bool = False,
    check_numerics: bool = True,
) -> Any:
    """The loss, as a tensor that runs the update ops and trains when it is fetched. 0 stands for the global step."""
    global_step = training.get_or_create_global_step() if is_default(global_step) else global_step
    total_loss = after(get_collection(GraphKeys.UPDATE_OPS) if update_ops is None else update_ops, total_loss)
    options = (gate_gradients, aggregation_method, colocate_gradients_with_ops)
    gradients = optimizer.compute_gradients(total_loss, variables_to_train, *options)
    if transform_grads_fn is not None:
        gradients = transform_grads_fn(gradients)
    if summarize_gradients:
        with name_scope("summarize_grads"):
            add_gradients_summaries(gradients)
    step = optimizer.apply_gradients(gradients, global_step=global_step)
    with name_scope("train_op"):
        if check_numerics:
            total_loss = debugging.check_numerics(total_loss, "LossTensor is inf or nan")
        train_op = after([step], total_loss, "control_dependency")
    get_collection_ref(GraphKeys.TRAIN_OP).append(train_op)
    return train_op
