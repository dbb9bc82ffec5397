"""String tensors in a bundle: all the lengths as varints, a checksum of the lengths, then all the bytes.

Both that checksum and the entry's take the lengths as uint32, not as they are stored.
"""

import itertools
from collections.abc import Sequence
from typing import BinaryIO

import numpy as np

from minigraph.formats.encoding import MalformedError, crc32c, decode_varint, encode_varint, stored_crc

MAX_LENGTH = 2**32 - 1


def write_strings(file: BinaryIO, strings: Sequence[bytes]) -> int:
    """Writes the strings and returns their entry's unmasked checksum."""
    lengths = np.array([len(string) for string in strings], "<u4")
    file.write(b"".join(encode_varint(len(string)) for string in strings))
    crc = crc32c(lengths)
    for chunk in (stored_crc(lengths), *strings):
        file.write(chunk)
        crc = crc32c(chunk, crc)
    return crc


def decode_strings(data: bytes, count: int) -> tuple[list[bytes], int]:
    """Returns `count` strings and their entry's unmasked checksum."""
    lengths, position = [], 0
    for _ in range(count):
        length, position = decode_varint(data, position)
        lengths.append(length)
    edges = list(itertools.accumulate(lengths, initial=position + 4))
    if edges[-1] != len(data) or max(lengths, default=0) > MAX_LENGTH:
        raise MalformedError("the lengths of its strings do not match its size")
    crc = crc32c(np.frombuffer(data, np.uint8, offset=position), crc32c(np.array(lengths, "<u4")))
    return [data[start:stop] for start, stop in itertools.pairwise(edges)], crc
