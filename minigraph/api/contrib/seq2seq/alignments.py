"""Ways of turning attention's scores into weights, besides the softmax."""

from __future__ import annotations

from typing import Any

import numpy as np

from minigraph.framework import convert_to_tensor, name_scope
from minigraph.ops import arrays, control, maths
from minigraph.ops.arrays.known_sizes import size_along


def hardmax(logits: Any, name: str | None = None) -> Any:
    """One at the first greatest element of each row, and zero elsewhere."""
    with name_scope(name, "Hardmax", [logits]):
        logits = convert_to_tensor(logits, name="logits")
        return arrays.one_hot(maths.argmax(logits, -1), size_along(logits, -1), dtype=logits.dtype)


def safe_cumprod(x: Any, *args: Any, **kwargs: Any) -> Any:
    """`cumprod` of probabilities by way of logarithms, whose gradient stays finite at zero."""
    with name_scope(None, "SafeCumprod", [x]):
        x = convert_to_tensor(x, name="x")
        smallest = np.finfo(x.dtype.as_numpy_dtype).tiny
        return maths.exp(maths.cumsum(maths.log(maths.clip_by_value(x, smallest, 1)), *args, **kwargs))


def monotonic_attention(p_choose_i: Any, previous_attention: Any, mode: str) -> Any:
    """Where a reader stops who starts at `previous_attention`, and stops at each place with `p_choose_i`.

    Raffel et al., 2017. "recursive" is exact, "parallel" is its closed form, and "hard" is for zeros and ones.
    """
    stops, previous = convert_to_tensor(p_choose_i), convert_to_tensor(previous_attention)
    if mode == "recursive":
        passes = arrays.concat([arrays.ones_like(stops[:, :1]), 1 - stops[:, :-1]], 1)
        columns = arrays.transpose(passes), arrays.transpose(previous)
        reached = control.scan(lambda last, now: last * now[0] + now[1], columns, arrays.zeros_like(stops[:, 0]))
        return stops * arrays.transpose(reached)
    if mode == "parallel":
        passed = safe_cumprod(1 - stops, axis=1, exclusive=True)
        return stops * passed * maths.cumsum(previous / maths.clip_by_value(passed, 1e-10, 1), axis=1)
    if mode == "hard":
        stops *= maths.cumsum(previous, axis=1)
        return stops * maths.cumprod(1 - stops, axis=1, exclusive=True)
    raise ValueError(f"mode must be 'recursive', 'parallel' or 'hard', not {mode!r}.")
