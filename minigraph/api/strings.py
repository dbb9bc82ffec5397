"""Ops on strings."""

from minigraph.ops.strings import as_string, reduce_join, regex_replace, substr
from minigraph.ops.strings import string_join as join
from minigraph.ops.strings import string_strip as strip
from minigraph.ops.strings import string_to_hash_bucket as to_hash_bucket
from minigraph.ops.strings import string_to_hash_bucket_fast as to_hash_bucket_fast
from minigraph.ops.strings import string_to_hash_bucket_strong as to_hash_bucket_strong
from minigraph.ops.strings import string_to_number as to_number
from minigraph.ops.strings.characters import (
    bytes_split,
    ngrams,
    unicode_decode,
    unicode_decode_with_offsets,
    unicode_encode,
    unicode_split,
    unicode_split_with_offsets,
)
from minigraph.ops.strings.editing import format, length, lower, split, unsorted_segment_join, upper
from minigraph.ops.strings.patterns import regex_full_match
from minigraph.ops.strings.unicode import unicode_transcode

__all__ = [
    "as_string",
    "bytes_split",
    "format",
    "join",
    "length",
    "lower",
    "ngrams",
    "reduce_join",
    "regex_full_match",
    "regex_replace",
    "split",
    "strip",
    "substr",
    "to_hash_bucket",
    "to_hash_bucket_fast",
    "to_hash_bucket_strong",
    "to_number",
    "unicode_decode",
    "unicode_decode_with_offsets",
    "unicode_encode",
    "unicode_split",
    "unicode_split_with_offsets",
    "unicode_transcode",
    "unsorted_segment_join",
    "upper",
]
