"""Varints and checksums, which all the binary formats share."""

from typing import Any

import google_crc32c
import numpy as np
from numpy.typing import NDArray


class MalformedError(Exception):
    """Bytes that break their format. `files.reading` turns it into a `DataLossError` that names the file."""


def encode_varint(number: int) -> bytes:
    """Encodes a non-negative number in groups of seven bits, lowest first."""
    encoded = bytearray()
    while number >= 0x80:
        encoded.append(number & 0x7F | 0x80)
        number >>= 7
    encoded.append(number)
    return bytes(encoded)


def decode_varint(data: bytes, position: int) -> tuple[int, int]:
    """Returns the number at `position`, and the position after it."""
    number = 0
    for count, byte in enumerate(data[position : position + 10]):
        number |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return number, position + count + 1
    raise MalformedError("a varint does not end")


def crc32c(data: bytes | NDArray[Any], crc: int = 0) -> int:
    """Extends `crc` over bytes or over a contiguous array, which is not copied."""
    return int(google_crc32c.extend(crc, data if isinstance(data, bytes) else raw_bytes(data)))


def mask_crc(crc: int) -> int:
    """Returns the form in which checksums are stored."""
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF


def stored_crc(data: bytes | NDArray[Any], crc: int = 0) -> bytes:
    """Returns the four bytes that hold the masked checksum of `data` in a file."""
    return mask_crc(crc32c(data, crc)).to_bytes(4, "little")


def raw_bytes(array: NDArray[Any]) -> NDArray[np.uint8]:
    """Views a C-contiguous array as flat bytes. Unlike `memoryview`, this takes bfloat16 and empty arrays."""
    return array.reshape(-1).view(np.uint8)
