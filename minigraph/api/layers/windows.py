"""The arguments and shapes of layers that slide a window."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import Any, TypeVar

from minigraph.framework import TensorShape

T = TypeVar("T")


def per_spatial_axis(value: Any, rank: int, name: str) -> tuple[int, ...]:
    """One number stands for the same along each axis."""
    try:
        numbers = tuple(map(int, value)) if isinstance(value, Iterable) else (value.__index__(),) * rank
    except (AttributeError, TypeError, ValueError):
        numbers = ()
    if len(numbers) != rank or min(numbers) < 1:
        raise ValueError(f"The `{name}` argument must be a positive integer or a tuple of {rank}. Received: {value!r}")
    return numbers


def _one_of(choices: Collection[str], value: Any, name: str) -> str:
    if not isinstance(value, str) or value.lower() not in choices:
        raise ValueError(f"The `{name}` argument must be one of {', '.join(map(repr, choices))}. Received: {value!r}")
    return value.lower()


def checked_format(data_format: str | None) -> str:
    return _one_of(("channels_last", "channels_first"), data_format or "channels_last", "data_format")


def checked_padding(padding: str, may_be_causal: bool = False) -> str:
    return _one_of(("valid", "same", "causal")[: 2 + may_be_causal], padding, "padding")


def channel_axis(data_format: str) -> int:
    return 1 if data_format == "channels_first" else -1


def arranged(data_format: str, batch: T, spatial: Iterable[T], channels: T) -> list[T]:
    """Something for each axis, in the order of the format."""
    return [batch, channels, *spatial] if data_format == "channels_first" else [batch, *spatial, channels]


def spatial_part(data_format: str, items: Sequence[T]) -> Sequence[T]:
    return items[2:] if data_format == "channels_first" else items[1:-1]


def op_format(data_format: str, rank: int) -> str:
    """As the functions of `nn` spell it."""
    return "".join(arranged(data_format, "N", "DHW"[-rank:], "C"))


def slid_shape(
    input_shape: Any, data_format: str, spans: Sequence[int], strides: Sequence[int], padding: str, channels: int | None
) -> TensorShape:
    """The shape of the result of sliding a window. Without `channels`, their number stays."""
    sizes = TensorShape(input_shape).with_rank(len(spans) + 2).as_list()
    spatial = [
        None if size is None else (size - (span if padding == "valid" else 1)) // stride + 1
        for size, span, stride in zip(spatial_part(data_format, sizes), spans, strides)
    ]
    channels = sizes[channel_axis(data_format)] if channels is None else channels
    return TensorShape(arranged(data_format, sizes[0], spatial, channels))
