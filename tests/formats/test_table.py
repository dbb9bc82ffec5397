import numpy as np
import pytest

from minigraph.formats import snappy
from minigraph.formats.encoding import MalformedError, crc32c, encode_varint, mask_crc
from minigraph.formats.table import Table, _decode_block, write_table


def test_checksum_of_bytes_and_of_arrays():
    assert crc32c(b"123456789") == crc32c(np.frombuffer(b"56789", np.uint8), crc32c(b"1234")) == 0xE3069283
    assert mask_crc(0xE3069283) == 0xC78AB0E5


@pytest.mark.parametrize("count", [0, 1, 17, 700])
def test_round_trip(tmp_path, count):
    random = np.random.default_rng(count)
    entries = {b"key%d" % number: random.bytes(1000) for number in range(count)}
    with open(tmp_path / "table", "wb") as file:
        write_table(file, entries)
    table = Table(str(tmp_path / "table"))
    assert list(table.items()) == sorted(entries.items())
    assert all(table.get(key) == entries[key] for key in sorted(entries))
    assert table.get(b"key1x") is table.get(b"z") is table.get(b"") is None


def test_shared_prefixes_cannot_expand_without_bound():
    block = b"\0" + encode_varint(5000) + b"\0" + b"a" * 5000
    block += b"".join(encode_varint(5000 + number) + b"\1\0a" for number in range(5000))
    with pytest.raises(MalformedError, match="does not fit"):
        _decode_block(block + bytes.fromhex("0000000001000000"))


@pytest.mark.parametrize(
    ("stream", "expected"),
    [
        (b"\x00", b""),
        (b"\x09\x04ab\x0d\x02", b"ababababa"),
        (b"\x05\x08abc\x06\x03\x00", b"abcab"),
        (b"\x05\x08abc\x07\x02\x00\x00\x00", b"abcbc"),
        (b"\x46\xf0\x45" + b"x" * 70, b"x" * 70),
    ],
)
def test_snappy_elements(stream, expected):
    assert snappy.decompress(stream) == expected


@pytest.mark.parametrize("stream", [b"", b"\x03\x08a", b"\x05\x00a\x01\x02", b"\x05\x00a\x01\x00", b"\xff\xff\xff\x7f"])
def test_bad_snappy(stream):
    with pytest.raises(MalformedError):
        snappy.decompress(stream)
