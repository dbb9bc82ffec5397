"""Blocks whose inputs follow from their outputs (Gomez et al., 2017). Their gradients keep the values in between."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

from minigraph.api.layers.base import Layer
from minigraph.ops.state import make_template


def recompute_grad(fn: Any = None, use_data_dep: Any = None, tupleize_grads: bool = False) -> Any:
    """`fn`. The request to compute its values again for the gradient, and so save memory, is a hint without effect."""
    return recompute_grad if fn is None else fn


def _residuals(functions: Any, count: int, letter: str, side_input: Any) -> list[Any]:
    listed = functions if isinstance(functions, list) else [functions] * count
    if len(listed) != count:
        raise ValueError(f"{letter} must be one function or a list of {count}, but has {len(listed)}.")
    sides = [list(side_input)] if side_input else []
    return [make_template(f"revlayer_{i}/{letter}", lambda x, fn=fn: fn(x, *sides)) for i, fn in enumerate(listed)]


class RevBlock(Layer):
    """Layers that each add `f(x2)` to `x1`, and then `g` of that to `x2`. `use_efficient_backprop` has no effect."""

    def __init__(
        self,
        f: Any,
        g: Any,
        num_layers: int = 1,
        f_side_input: Sequence[Any] | None = None,
        g_side_input: Sequence[Any] | None = None,
        use_efficient_backprop: bool = True,
        name: Any = "revblock",
        **kwargs: Any,
    ) -> None:
        super().__init__(name=name, **kwargs)
        self._pairs = list(
            zip(_residuals(f, num_layers, "f", f_side_input), _residuals(g, num_layers, "g", g_side_input))
        )

    def call(self, inputs: Any, forward: bool = True) -> Any:
        first, second = inputs
        if forward:
            for f, g in self._pairs:
                first += f(second)
                second += g(first)
        else:
            for f, g in reversed(self._pairs):
                second -= g(first)
                first -= f(second)
        for template in itertools.chain(*self._pairs):
            for weight in template.variables:
                self._list_weight(weight, weight.trainable)
        return first, second

    def forward(self, x1: Any, x2: Any) -> Any:
        """The outputs."""
        return self([x1, x2])

    def backward(self, y1: Any, y2: Any) -> Any:
        """The inputs that give these outputs."""
        return self([y1, y2], forward=False)


def rev_block(
    x1: Any,
    x2: Any,
    f: Any,
    g: Any,
    num_layers: int = 1,
    f_side_input: Sequence[Any] | None = None,
    g_side_input: Sequence[Any] | None = None,
    is_training: bool = True,
) -> Any:
    """Applies a `RevBlock`. `is_training` has no effect."""
    return RevBlock(f, g, num_layers, f_side_input, g_side_input).forward(x1, x2)
