"""Ops on strings. They all run in Python."""

from minigraph.ops.strings.coding import (
    as_string,
    decode_base64,
    decode_compressed,
    decode_raw,
    encode_base64,
    string_to_number,
)
from minigraph.ops.strings.editing import reduce_join, string_join, string_split, string_strip, substr
from minigraph.ops.strings.hashing import fingerprint_tensor as fingerprint
from minigraph.ops.strings.hashing import (
    string_to_hash_bucket,
    string_to_hash_bucket_fast,
    string_to_hash_bucket_strong,
)
from minigraph.ops.strings.patterns import regex_replace
from minigraph.ops.strings.separated import decode_csv

__all__ = [
    "as_string",
    "decode_base64",
    "decode_compressed",
    "decode_csv",
    "decode_raw",
    "encode_base64",
    "fingerprint",
    "reduce_join",
    "regex_replace",
    "string_join",
    "string_split",
    "string_strip",
    "string_to_hash_bucket",
    "string_to_hash_bucket_fast",
    "string_to_hash_bucket_strong",
    "string_to_number",
    "substr",
]
