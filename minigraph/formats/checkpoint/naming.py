"""The names of a checkpoint's files, and the keys of its tensors."""

import glob
import os
import re


def index_path(prefix: str) -> str:
    """The file whose presence makes a V2 checkpoint exist."""
    return prefix + ".index"


def data_path(prefix: str, shard: int, shard_count: int) -> str:
    """The file of one shard of a V2 checkpoint."""
    return f"{prefix}.data-{shard:05d}-of-{shard_count:05d}"


def meta_graph_path(prefix: str, suffix: str = "meta") -> str:
    """The file of the checkpoint's graph, which the shards of a V1 checkpoint share."""
    return re.sub(r"-[\d?]{5}-of-\d{5}$", "", prefix) + "." + suffix


def existing_data_paths(prefix: str) -> list[str]:
    """The data files of `prefix`, whatever their count of shards."""
    return glob.glob(glob.escape(prefix) + ".data-" + "[0-9]" * 5 + "-of-" + "[0-9]" * 5)


def existing_v1_paths(prefix: str) -> list[str]:
    """The file that `prefix` names, or those of a sharded V1 checkpoint, which is named `NAME-?????-of-00002`."""
    if sharded := re.fullmatch(r"(.*)-\?{5}(-of-\d{5})", prefix):
        return sorted(glob.glob(glob.escape(sharded[1]) + "-" + "[0-9]" * 5 + sharded[2]))
    return [prefix] if os.path.exists(prefix) else []


def tensor_key(name: str) -> bytes:
    """The key of a whole tensor. Bytes that are not UTF-8 survive the way there and back."""
    return name.encode(errors="surrogateescape")


def tensor_name(key: bytes) -> str:
    """The inverse of `tensor_key`."""
    return key.decode(errors="surrogateescape")


def slice_key(name: str, extents: list[tuple[int, int]]) -> bytes:
    """The key of one piece of a tensor, from its start and length on each axis. A length of -1 is the whole axis."""
    escaped = b"\0\xff".join(part.replace(b"\xff", b"\xff\0") for part in tensor_key(name).split(b"\0"))
    rank = bytes([1, len(extents)]) if extents else b"\0"
    return b"\0" + escaped + b"\0\1" + rank + b"".join(_ordered(number) for extent in extents for number in extent)


def _ordered(number: int) -> bytes:
    """Encodes a signed number so that bytes sort as numbers do: one leading bit for each byte, then the number."""
    if number < 0:
        return bytes(0xFF - byte for byte in _ordered(~number))
    size = number.bit_length() // 7 + 1
    return (((1 << size) - 1) << 7 * size | number).to_bytes(size, "big")


def is_same_prefix(first: str, second: str) -> bool:
    """Whether two spellings name the same files."""
    return os.path.realpath(index_path(first)) == os.path.realpath(index_path(second))
