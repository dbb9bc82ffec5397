"""`gradients` and `hessians`."""

from __future__ import annotations

import enum
import itertools
from collections.abc import Callable, Sequence
from typing import Any

from minigraph.framework import dtypes, replicas
from minigraph.framework.conversion import convert, convert_to_tensor_or_indexed_slices
from minigraph.framework.modes import executing_eagerly
from minigraph.framework.scopes import name_scope
from minigraph.framework.tensor import Tensor
from minigraph.ops import arrays
from minigraph.ops.autodiff.sums import Gradient, add_gradients
from minigraph.ops.autodiff.walker import Walker
from minigraph.ops.basic import identity


class UnconnectedGradients(enum.Enum):
    """What the gradient is for a tensor that the targets do not depend on."""

    NONE = "none"
    ZERO = "zero"


class AggregationMethod:
    """Hints on how to add the terms of a gradient. All give the same program, since the compiler fuses sums."""

    ADD_N = 0
    DEFAULT = ADD_N
    EXPERIMENTAL_TREE = 1
    EXPERIMENTAL_ACCUMULATE_N = 2


def _as_list(values: Any) -> list[Any]:
    return list(values) if isinstance(values, list | tuple) else [values]


def source_tensor(x: Any) -> Tensor:
    """The tensor that every use of `x` leads back to: for a variable, its reference or handle."""
    storage = getattr(x, "storage", None)
    return convert(storage if isinstance(storage, Tensor) else x, name="x")


def source_tensors(x: Any) -> list[Tensor]:
    """As `source_tensor`, but across replicas a distributed variable has one for each copy."""
    is_whole = hasattr(x, "primary") and replicas.current_replica() is None
    return [*map(source_tensor, x.values)] if is_whole else [source_tensor(x)]


def gradients_for(
    xs: Sequence[Any], backpropagate: Callable[[list[Tensor]], Sequence[Gradient | None]]
) -> list[Gradient | None]:
    """The gradient of each tensor or variable, given a function that finds those of source tensors."""
    groups = [*map(source_tensors, xs)]
    found = iter(backpropagate([source for group in groups for source in group]))
    terms = [[term for term in itertools.islice(found, len(group)) if term is not None] for group in groups]
    return [add_gradients(each) if each else None for each in terms]


def unconnected_policy(given: UnconnectedGradients | str) -> UnconnectedGradients:
    try:
        return UnconnectedGradients(given)
    except ValueError:
        raise ValueError(f"Unknown value for unconnected_gradients: {given!r}") from None


def seed_gradient(y: Tensor, given: Any, position: int) -> Gradient:
    name = f"grad_ys_{position}"
    if given is None:
        if y.dtype.is_complex:
            raise TypeError(f"Gradients of complex tensors must set grad_ys (y.dtype = {y.dtype!r})")
        ones: Tensor = arrays.fill(arrays.shape(y), convert(1, y.dtype.base_dtype, name))
        ones.set_shape(y.shape)
        return ones
    seed = convert_to_tensor_or_indexed_slices(given, name="grad_y")
    if y.dtype is not dtypes.resource and seed.dtype.base_dtype is not y.dtype.base_dtype:
        raise TypeError(f"Gradient type {seed.dtype.name} does not match the type {y.dtype.name} of {y.name}.")
    return identity(seed, name) if isinstance(seed, Tensor) else seed


def gradients(
    ys: Any,
    xs: Any,
    grad_ys: Any = None,
    name: str = "gradients",
    colocate_gradients_with_ops: bool = False,
    gate_gradients: bool = False,
    aggregation_method: int | None = None,
    stop_gradients: Any = None,
    unconnected_gradients: UnconnectedGradients | str = UnconnectedGradients.NONE,
) -> list[Any]:
    """The derivative of the sum of `ys`, weighted by `grad_ys`, with respect to each of `xs`.

    Each is a tensor, `IndexedSlices`, or None if `ys` do not depend on it. `stop_gradients` count as constants.
    """
    if aggregation_method not in (None, 0, 1, 2):
        raise ValueError(f"Invalid aggregation_method specified {aggregation_method}.")
    if executing_eagerly():
        raise RuntimeError("tf.gradients is not supported when eager execution is enabled. Use tf.GradientTape.")
    unconnected = unconnected_policy(unconnected_gradients)
    ys, xs = _as_list(ys), _as_list(xs)
    grad_ys = [None] * len(ys) if grad_ys is None else _as_list(grad_ys)
    if len(grad_ys) != len(ys):
        raise ValueError(f"Passed {len(grad_ys)} grad_ys for {len(ys)} ys")
    stops = [] if stop_gradients is None else _as_list(stop_gradients)
    with name_scope(name, "gradients", [*ys, *xs, *stops, *grad_ys]):
        targets = [convert(y, name="y") for y in ys]
        seeds = [(y, seed_gradient(y, given, position)) for position, (y, given) in enumerate(zip(targets, grad_ys))]
        walker = Walker({source_tensor(x).op for x in stops}, colocate_gradients_with_ops, bool(gate_gradients))
        found = gradients_for(xs, lambda sources: walker.backpropagate(seeds, sources))
    if unconnected is UnconnectedGradients.ZERO:
        return [arrays.zeros_like(x) if gradient is None else gradient for x, gradient in zip(xs, found)]
    return found
