"""Conditionals that leave out the branches that the graph alone rules out."""

from __future__ import annotations

from typing import Any

from minigraph.api.layers.flags import known_value
from minigraph.framework import convert_to_tensor
from minigraph.ops import control


def smart_constant_value(pred: Any) -> Any:
    """The value of a condition if the graph alone decides it, and otherwise None."""
    return known_value(pred, "pred")


def smart_cond(pred: Any, true_fn: Any = None, false_fn: Any = None, name: str | None = None) -> Any:
    """`cond`, which builds only one branch if the graph alone decides the condition."""
    if not callable(true_fn) or not callable(false_fn):
        raise TypeError("`true_fn` and `false_fn` must be callable.")
    if (known := smart_constant_value(pred)) is None:
        return control.cond(pred, true_fn, false_fn, name=name)
    return true_fn() if known else false_fn()


def smart_case(pred_fn_pairs: Any, default: Any = None, exclusive: bool = False, name: str = "smart_case") -> Any:
    """`case`, which builds no branch that the graph alone rules out."""
    pairs = list(pred_fn_pairs.items() if isinstance(pred_fn_pairs, dict) else pred_fn_pairs)
    known = [smart_constant_value(pred) for pred, _ in pairs]
    possible = [(pair, value) for pair, value in zip(pairs, known) if value is None or value]
    if not possible and default is not None:
        return default()
    if possible and possible[0][1] and (len(possible) == 1 or not exclusive):
        return possible[0][0][1]()
    remaining = [pair for pair, _ in possible] or pairs
    return control.case([(convert_to_tensor(pred), fn) for pred, fn in remaining], default, exclusive, name=name)
