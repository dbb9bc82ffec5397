"""TensorFlow's three hashes of strings: a variant of MurmurHash64A, FarmHash's Fingerprint64, and SipHash-2-4."""

from __future__ import annotations

import functools
import struct
from collections.abc import Callable
from typing import Any

import numpy as np

from minigraph.framework import Tensor, dtypes
from minigraph.ir.scalars import Array
from minigraph.ops.core import host_op, unchanged
from minigraph.ops.core.arguments import either
from minigraph.ops.core.hosting import require
from minigraph.ops.strings.common import each, strings

_MASK = 2**64 - 1
_K0, _K1, _K2 = 0xC3A5C85C97CB3127, 0xB492B66FBE98F273, 0x9AE16A3B2F90404F


def _words(data: bytes, start: int, count: int) -> tuple[int, ...]:
    return struct.unpack_from(f"<{count}Q", data, start)


def _right(word: int, places: int) -> int:
    word &= _MASK
    return (word >> places | word << 64 - places) & _MASK


def _mixed(word: int) -> int:
    word &= _MASK
    return word ^ word >> 47


def murmur(data: bytes) -> int:
    factor, whole = 0xC6A4A7935BD1E995, len(data) // 8
    state = 0xDECAFCAFFE ^ len(data) * factor
    for word in _words(data, 0, whole):
        state = (state ^ _mixed(word * factor) * factor) * factor & _MASK
    if tail := data[8 * whole :]:
        state = (state ^ int.from_bytes(tail, "little")) * factor
    return _mixed(_mixed(state) * factor)


def _combined(u: int, v: int, factor: int) -> int:
    return _mixed((v ^ _mixed((u ^ v) * factor)) * factor) * factor & _MASK


def _short_fingerprint(data: bytes) -> int:
    size = len(data)
    factor = _K2 + 2 * size
    if size >= 8:
        a, [b] = _words(data, 0, 1)[0] + _K2, _words(data, size - 8, 1)
        return _combined(_right(b, 37) * factor + a, (_right(a, 25) + b) * factor, factor)
    if size >= 4:
        return _combined(size + (int.from_bytes(data[:4], "little") << 3), int.from_bytes(data[-4:], "little"), factor)
    if size:
        return _mixed((data[0] + (data[size // 2] << 8)) * _K2 ^ (size + (data[-1] << 2)) * _K0) * _K2 & _MASK
    return _K2


def _medium_fingerprint(data: bytes) -> int:
    size = len(data)
    factor = _K2 + 2 * size
    (a, b), (d, c) = _words(data, 0, 2), _words(data, size - 16, 2)
    a, c, d = a * (_K1 if size <= 32 else _K2), c * factor, d * _K2
    y = _right(a + b, 43) + _right(c, 30) + d
    z = _combined(y, a + _right(b + _K2, 18) + c, factor)
    if size <= 32:
        return z
    (e, f), (g, h) = _words(data, 16, 2), _words(data, size - 32, 2)
    e, g, h = e * factor, (y + g) * factor, (z + h) * factor
    return _combined(_right(e + f, 43) + _right(g, 30) + h, e + _right(f + a, 18) + g, factor)


def _absorbed(words: tuple[int, ...], a: int, b: int) -> tuple[int, int]:
    a += words[0]
    total = a + words[1] + words[2]
    return (total + words[3]) & _MASK, (_right(b + a + words[3], 21) + _right(total, 44) + a) & _MASK


def _long_fingerprint(data: bytes) -> int:
    y = 81 * _K1 + 113
    x, z, v, w = 81 * _K2 + _words(data, 0, 1)[0], _mixed(y * _K2 + 113) * _K2, (0, 0), (0, 0)
    factor, weight, last = _K1, 1, len(data) - 64
    for start in [*range(0, last, 64), last]:
        if start == last:
            factor, weight = _K1 + ((z & 0xFF) << 1), 9
            first = w[0] + (len(data) - 1) % 64
            v, w = (v[0] + first, v[1]), (2 * first + v[0], w[1])
        words = _words(data, start, 8)
        x = _right(x + y + v[0] + words[1], 37) * factor ^ w[1] * weight
        y = _right(y + v[1] + words[6], 42) * factor + v[0] * weight + words[5]
        z = _right(z + w[0], 33) * factor
        v, w = _absorbed(words[:4], v[1] * factor, x + w[0]), _absorbed(words[4:], z + w[1], y + words[2])
        x, z = z, x
    return _combined(_combined(v[0], w[0], factor) + _mixed(y) * _K0 + z, _combined(v[1], w[1], factor) + x, factor)


@functools.lru_cache(maxsize=1 << 16)
def _cached_fingerprint(data: bytes) -> int:
    return _short_fingerprint(data) if len(data) <= 16 else _medium_fingerprint(data)


def fingerprint(data: bytes) -> int:
    return _cached_fingerprint(data) if len(data) <= 64 else _long_fingerprint(data)


def sip_hash(key: tuple[int, ...], data: bytes) -> int:
    a, b, c, d = (
        key[i % 2] & _MASK ^ word for i, word in enumerate(struct.unpack(">4Q", b"somepseudorandomlygeneratedbytes"))
    )
    padded = data + bytes(7 - len(data) % 8) + bytes([len(data) % 256])
    for word in [*_words(padded, 0, len(padded) // 8), None]:
        c, d = (c ^ 0xFF, d) if word is None else (c, d ^ word)
        for _ in range(4 if word is None else 2):
            a, c = (a + b) & _MASK, (c + d) & _MASK
            a, b, d = _right(a, 32), _right(b, 51) ^ a, _right(d, 48) ^ c
            c, a = (c + b) & _MASK, (a + d) & _MASK
            c, b, d = _right(c, 32), _right(b, 47) ^ c, _right(d, 43) ^ a
        a ^= word or 0
    return int(a ^ b ^ c ^ d)


def _buckets(hashed: Callable[[bytes], int], texts: Array, count: int) -> Array:
    return each(lambda data: hashed(data) % count, texts, np.int64)


def _bucket_shape(op: Any) -> Any:
    if op.attrs["num_buckets"] < 1:
        raise ValueError(f"num_buckets must be at least 1, but is {op.attrs['num_buckets']}")
    return unchanged(op)


@host_op("StringToHashBucket", out=dtypes.int64, types=strings("string_tensor"), shape=_bucket_shape)
def _to_hash_bucket(string_tensor: Array, *, num_buckets: int) -> Array:
    return _buckets(murmur, string_tensor, num_buckets)


def string_to_hash_bucket(
    string_tensor: Any = None, num_buckets: Any = None, name: str | None = None, input: Any = None
) -> Tensor:
    """Each string's hash modulo `num_buckets`, by TensorFlow's oldest hash function."""
    return _to_hash_bucket(either("input", input, "string_tensor", string_tensor), num_buckets, name)


@host_op("StringToHashBucketFast", out=dtypes.int64, types=strings("input"), shape=_bucket_shape)
def string_to_hash_bucket_fast(input: Array, *, num_buckets: int) -> Array:
    """Each string's fingerprint modulo `num_buckets`."""
    return _buckets(fingerprint, input, num_buckets)


@host_op("StringToHashBucketStrong", out=dtypes.int64, types=strings("input"), shape=_bucket_shape)
def string_to_hash_bucket_strong(input: Array, *, num_buckets: int, key: tuple[int, ...]) -> Array:
    """Each string's SipHash under `key`, a pair of integers, modulo `num_buckets`."""
    require(len(key) == 2, "Key must have 2 elements")
    return _buckets(functools.partial(sip_hash, key), input, num_buckets)


@host_op(
    "Fingerprint",
    out=dtypes.uint8,
    types=strings("method"),
    shape=lambda op: op.inputs[0].shape.with_rank_at_least(1)[:1].concatenate([8]),
)
def fingerprint_rows(data: Array, method: Array) -> Array:
    require(method.tolist() == b"farmhash64", f"Unsupported method: {method}")
    require(data.ndim > 0, "`data` should have at least one dimension")

    def packed(texts: Any) -> bytes:
        return b"".join(struct.pack("<Q", fingerprint(text)) for text in texts)

    rows = [data[row : row + 1] for row in range(len(data))]
    if data.dtype == object:
        whole = [row.item() if row.size == 1 else packed(row.flat) for row in rows]
    else:
        whole = [row.tobytes() for row in rows]
    return np.frombuffer(packed(whole), np.uint8).reshape(-1, 8)


def fingerprint_tensor(data: Any, method: Any = "farmhash64", name: str | None = None) -> Tensor:
    """Eight bytes of hash for each item along the first axis."""
    return fingerprint_rows(data, method, name)
