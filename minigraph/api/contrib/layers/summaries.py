"""Summaries of tensors, and of whole collections."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Iterable
from typing import Any

from minigraph.api import summary
from minigraph.framework import GraphKeys, get_collection
from minigraph.ops import maths

__all__ = [
    "summarize_activation",
    "summarize_activations",
    "summarize_biases",
    "summarize_collection",
    "summarize_tensor",
    "summarize_tensors",
    "summarize_variables",
    "summarize_weights",
]

Summarizer = Callable[[Any], Any]


def summarize_tensor(tensor: Any, tag: str | None = None) -> Any:
    """A scalar summary of a scalar, and a histogram of anything else."""
    return (summary.scalar if tensor.shape.rank == 0 else summary.histogram)(tag or f"{tensor.op.name}_summary", tensor)


def summarize_activation(op: Any) -> Any:
    """A histogram, and for a rectifier the shares of its outputs that are at its bounds."""
    bounds = {
        "zeros": op.op.type in ("Relu", "Softplus", "Relu6") and op <= 0,
        "sixes": op.op.type == "Relu6" and op >= 6,
    }
    for name, is_at_bound in bounds.items():
        if is_at_bound is not False:
            summary.scalar(f"{op.op.name}/{name}", maths.reduce_mean(maths.cast(is_at_bound, "float32")))
    return summary.histogram(f"{op.op.name}/activation", op)


def summarize_tensors(tensors: Iterable[Any], summarizer: Summarizer = summarize_tensor) -> list[Any]:
    """A summary of each tensor."""
    return [summarizer(tensor) for tensor in tensors]


def summarize_collection(
    collection: str, name_filter: str | None = None, summarizer: Summarizer = summarize_tensor
) -> list[Any]:
    """A summary of each tensor of a collection whose name starts with the pattern."""
    return [summarizer(each) for each in get_collection(collection) if re.match(name_filter or "", each.op.name)]


def summarize_activations(name_filter: str | None = None, summarizer: Summarizer = summarize_activation) -> list[Any]:
    """`summarize_collection` of `ACTIVATIONS`."""
    return summarize_collection(GraphKeys.ACTIVATIONS, name_filter, summarizer)


summarize_variables = functools.partial(summarize_collection, GraphKeys.GLOBAL_VARIABLES)
summarize_weights = functools.partial(summarize_collection, GraphKeys.WEIGHTS)
summarize_biases = functools.partial(summarize_collection, GraphKeys.BIASES)
