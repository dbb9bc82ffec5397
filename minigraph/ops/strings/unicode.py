"""Changing the encoding of text."""

from __future__ import annotations

import codecs
import re

from minigraph.framework import dtypes
from minigraph.ir.scalars import Array
from minigraph.ops.core import host_op, unchanged
from minigraph.ops.core.hosting import invalid, require
from minigraph.ops.strings.common import each, is_code_point, strings

_INVALID = "\udfff"
"""Stands for bytes that are no character. A lone surrogate is never the result of decoding."""
codecs.register_error("minigraph.mark", lambda error: (_INVALID, error.end))


@host_op("UnicodeTranscode", out=dtypes.string, types=strings("input"), shape=unchanged)
def unicode_transcode(
    input: Array,
    *,
    input_encoding: str,
    output_encoding: str,
    errors: str = "replace",
    replacement_char: int = 65533,
    replace_control_characters: bool = False,
) -> Array:
    """Each string in "UTF-8", "UTF-16-BE" or "UTF-32-BE". `errors` is "replace", "ignore" or "strict"."""
    require(output_encoding in ("UTF-8", "UTF-16-BE", "UTF-32-BE"), f"Invalid output_encoding {output_encoding!r}")
    require(errors in ("replace", "ignore", "strict"), f"errors must be replace, ignore or strict, not {errors!r}")
    require(is_code_point(replacement_char), "replacement_char out of unicode codepoint range")
    unwanted = re.compile(f"[{_INVALID}\0-\x1f]" if replace_control_characters else _INVALID)

    def transcode(data: bytes) -> bytes:
        try:
            text = data.decode(input_encoding, "minigraph.mark")
        except LookupError:
            raise invalid(f"Could not create converter for input encoding: {input_encoding}") from None
        require(errors != "strict" or not unwanted.search(text), "Invalid formatting on input string")
        return unwanted.sub(lambda _: "" if errors == "ignore" else chr(replacement_char), text).encode(output_encoding)

    return each(transcode, input)
