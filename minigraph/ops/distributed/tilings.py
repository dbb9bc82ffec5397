"""Sharding annotations as a graph holds them: XLA's `OpSharding` message, in an attribute of the op."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from minigraph.framework.operation import Operation
from minigraph.framework.tensor import Tensor
from minigraph.ir import Value
from minigraph.ops.core import op, unchanged

ATTRIBUTE = "_XlaSharding"

# The message is read here, by its field numbers, since a step with annotations should not have to load protobuf.
_TYPE, _DIMENSIONS, _DEVICES, _MEMBERS, _REPLICATES_LAST = 1, 3, 4, 5, 6
_LAST_KINDS, _IOTA_SHAPE, _IOTA_ORDER = 8, 9, 10
_REPLICATED, _MAXIMAL, _TUPLE, _TILED, _UNKNOWN = 0, 1, 2, 3, 5
_MOST_DEVICES = 1 << 20


class Tiling(NamedTuple):
    """A tensor in `tiles` parts along each axis. `devices` lists those that hold each tile, in row-major order.

    Without tiles, the tensor is whole: on every device, or on the one that is listed.
    """

    tiles: tuple[int, ...] = ()
    devices: tuple[int, ...] = ()

    @property
    def devices_needed(self) -> int:
        return max(self.devices, default=0) + 1

    def parts(self) -> list[tuple[int, ...]]:
        """For each axis, the part that each device holds, in the order of the devices' numbers."""
        copies = len(self.devices) // math.prod(self.tiles)
        places = np.unravel_index(np.argsort(self.devices), (*self.tiles, copies)) if self.tiles else ()
        return [tuple(place.tolist()) for place in places[:-1]]

    def encode(self, replicates_last: bool = False) -> bytes:
        if not self.devices:
            return b""
        copies = [len(self.devices) // math.prod(self.tiles)] if replicates_last else []
        dimensions = [*self.tiles, *copies] or [1]
        return b"".join(
            [
                _varints([_TYPE << 3, _TILED if self.tiles or copies else _MAXIMAL]),
                _delimited(_DIMENSIONS, _varints(dimensions)),
                _delimited(_DEVICES, _varints(self.devices)),
                _varints([_REPLICATES_LAST << 3, 1] * replicates_last),
            ]
        )


def _varints(numbers: Sequence[int]) -> bytes:
    data = bytearray()
    for number in numbers:
        while number > 127:
            data.append(number & 127 | 128)
            number >>= 7
        data.append(number)
    return bytes(data)


def _delimited(field: int, data: bytes) -> bytes:
    return _varints([field << 3 | 2, len(data)]) + data


def _read_varint(stream: Iterator[int], byte: int) -> int:
    number, shift = byte & 127, 7
    while byte > 127:
        byte = next(stream)
        number, shift = number | (byte & 127) << shift, shift + 7
    return number


def _fields(data: bytes) -> defaultdict[int, list[Any]]:
    fields, stream = defaultdict[int, list[Any]](list), iter(data)
    try:
        for byte in stream:
            field, kind = divmod(_read_varint(stream, byte), 8)
            number = _read_varint(stream, next(stream))
            content = bytes([next(stream) for _ in range(number)]) if kind else b""
            if kind and field in (_DIMENSIONS, _DEVICES, _LAST_KINDS, _IOTA_SHAPE, _IOTA_ORDER):
                packed = iter(content)
                fields[field] += [_read_varint(packed, first) for first in packed]
            else:
                fields[field].append(content if kind or field == _MEMBERS else number)
    except StopIteration:
        raise ValueError("Its annotation is not an OpSharding message.") from None
    return fields


def decode(data: bytes) -> Tiling | None:
    """None for an annotation that leaves the choice open. Raises `ValueError`."""
    fields = _fields(data)
    kind, dimensions, devices = (fields[_TYPE] or [_REPLICATED])[-1], fields[_DIMENSIONS], fields[_DEVICES]
    if kind == _UNKNOWN:
        return None
    if kind in (_REPLICATED, _MAXIMAL):
        return Tiling((), tuple(devices[:1]))
    if kind != _TILED or any(fields[_LAST_KINDS]):
        raise ValueError("minigraph supports replicated, tiled and single-device shardings, but not manual ones.")
    if (shape := fields[_IOTA_SHAPE]) and math.prod(shape) <= _MOST_DEVICES:
        devices = np.arange(math.prod(shape)).reshape(shape).transpose(fields[_IOTA_ORDER]).ravel().tolist()
    if not 0 < len(set(devices)) == len(devices) == math.prod(dimensions):
        raise ValueError(f"The tiles {dimensions} need one device each, but have {devices}.")
    spare = len(fields[_LAST_KINDS]) or any(fields[_REPLICATES_LAST])
    return Tiling(tuple(dimensions[: len(dimensions) - spare]), tuple(devices))


def annotation_of(attrs: Mapping[str, Any]) -> bytes | None:
    # A graph that was read from a file holds its bytes as text.
    data = attrs.get(ATTRIBUTE, attrs.get("sharding") if "unspecified_dims" in attrs else None)
    if isinstance(data, str):
        return data.encode(errors="surrogateescape")
    return data if isinstance(data, bytes) else None


def annotation_in(attrs: Mapping[str, Any]) -> dict[str, Any]:
    """The attribute that must go with an op into a file, and back."""
    data = annotation_of(attrs)
    return {} if data is None else {ATTRIBUTE: data}


def members_of(data: bytes) -> list[bytes] | None:
    """The annotation of each output, if this one is for several."""
    fields = _fields(data)
    return fields[_MEMBERS] if fields[_TYPE] == [_TUPLE] else None


def encode_members(members: Sequence[bytes]) -> bytes:
    return _varints([_TYPE << 3, _TUPLE]) + b"".join(_delimited(_MEMBERS, member) for member in members)


def tilings_of(attrs: Mapping[str, Any]) -> list[Tiling | None]:
    """What an op's attributes ask for its first outputs."""
    if (data := annotation_of(attrs)) is None:
        return []
    members = members_of(data)
    if members is None:
        return [decode(data)]
    # The outputs that nobody annotated are listed as replicated, which must not be taken for a request.
    return [decode(member) if member or len(members) == 1 else None for member in members]


@op("XlaSharding", shape=unchanged)
def _sharding_op(input: Value, *, sharding: str = "", unspecified_dims: tuple[int, ...] = ()) -> Value:
    return input


def with_sharding_op(x: Any, data: bytes, unspecified_dims: Sequence[int] = ()) -> Tensor:
    """A new tensor with this annotation, which its gradient gets too."""
    result = _sharding_op(x, data.decode(errors="surrogateescape"), tuple(unspecified_dims))
    if not result.is_eager:
        result.op.attrs[ATTRIBUTE] = data
    return result


@_sharding_op.gradient
def _sharding_gradient(op: Operation, grad: Tensor) -> Tensor:
    return with_sharding_op(grad, annotation_of(op.attrs) or b"", op.attrs["unspecified_dims"])
