"""Reading the arguments that these functions share."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from minigraph.framework.operation import Operation
from minigraph.ops.core import OPS

_SPATIAL_LETTERS = {1: "W", 2: "HW", 3: "DHW"}


def attributes_of(op: Operation) -> dict[str, Any]:
    """The attributes that the op was called with, to pass on to its gradient op."""
    return {name: op.attrs[name] for name in OPS[op.type].signature.attributes}


def layout(spatial_rank: int, channels_first: bool) -> str:
    """The `data_format` that says this."""
    if spatial_rank not in _SPATIAL_LETTERS:
        raise ValueError(f"Input tensor must be of rank 3, 4 or 5 but was {spatial_rank + 2}.")
    letters = _SPATIAL_LETTERS[spatial_rank]
    return f"NC{letters}" if channels_first else f"N{letters}C"


def is_channels_first(data_format: str | None, spatial_rank: int) -> bool:
    """Also checks the format. One dimension may be named as two, since it is computed so."""
    ranks = (1, 2) if spatial_rank == 1 else (spatial_rank,)
    allowed = [layout(rank, first) for rank in ranks for first in (False, True)]
    if data_format is not None and data_format not in allowed:
        raise ValueError(f"data_format must be one of {', '.join(allowed)}, not {data_format!r}.")
    return data_format is not None and data_format.startswith("NC")


def with_batch_and_channels(spatial: Iterable[Any], channels_first: bool) -> list[Any]:
    return [1, 1, *spatial] if channels_first else [1, *spatial, 1]


def per_axis(value: Any, spatial_rank: int, channels_first: bool, name: str) -> list[Any]:
    """A number for each axis of the input, from None, one number, one for each spatial axis, or one for each axis."""
    numbers = [1] if value is None else list(value) if isinstance(value, Iterable) else [value]
    if len(numbers) == spatial_rank + 2:
        return numbers
    if len(numbers) not in (1, spatial_rank):
        raise ValueError(f"{name} should be of length 1, {spatial_rank} or {spatial_rank + 2} but was {len(numbers)}")
    return with_batch_and_channels(numbers * (spatial_rank // len(numbers)), channels_first)


def with_height(numbers: list[Any], channels_first: bool) -> list[Any]:
    """Turns the numbers for the axes of a sequence into those for an image of one row."""
    position = 1 + channels_first
    return [*numbers[:position], 1, *numbers[position:]]


def strides_and_rates(strides: Any, dilation_rate: Any, spatial_rank: int) -> tuple[list[int], list[int]]:
    """One of each for each spatial axis. Only one of the two kinds may exceed 1."""

    def read(name: str, value: Any) -> list[int]:
        numbers = [1] * spatial_rank if value is None else [int(number) for number in value]
        if len(numbers) != spatial_rank:
            raise ValueError(f"len({name})={len(numbers)} but should be {spatial_rank}")
        if min(numbers) < 1:
            raise ValueError(f"all values of {name} must be positive")
        return numbers

    steps, rates = read("strides", strides), read("dilation_rate", dilation_rate)
    if max(steps) > 1 and max(rates) > 1:
        raise ValueError("strides > 1 not supported in conjunction with dilation_rate > 1")
    return steps, rates
