"""Characters and n-grams, in the forms whose results are dense."""

from __future__ import annotations

import codecs
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from minigraph.framework import Operation, Tensor, TensorShape, dtypes, name_scope
from minigraph.framework.conversion import convert
from minigraph.ir.scalars import Array
from minigraph.ops import arrays
from minigraph.ops.core import host_op
from minigraph.ops.core.hosting import invalid, require
from minigraph.ops.strings.common import array_of, is_code_point, strings, to_bytes
from minigraph.ops.strings.editing import string_split


def _one_string(input: Any) -> Tensor:
    text = convert(input, dtypes.string, "input")
    if text.shape.rank != 0:
        raise ValueError(f"The input must be a scalar, not of shape {text.shape}: there are no ragged tensors.")
    return text


def _checked(errors: str) -> str:
    if errors not in ("replace", "ignore", "strict"):
        raise ValueError(f"errors must be replace, ignore or strict, not {errors!r}")
    return errors


def _characters(data: bytes, encoding: str) -> Iterator[tuple[int, int | None]]:
    """The offset of each character, and its code, which is None for bytes that are no character."""
    decoder, start, end = codecs.getincrementaldecoder(encoding)(), 0, 0
    while end < len(data):
        end += 1
        try:
            if not (text := decoder.decode(data[end - 1 : end], end == len(data))):
                continue
            yield from ((start, ord(letter)) for letter in text)
        except UnicodeDecodeError as error:
            yield start, None
            end = start + error.end
            decoder.reset()
        start = end


@host_op(
    "DecodeCharacters", out=[dtypes.int32, dtypes.int64], types=strings("input"), shape=lambda op: TensorShape([None])
)
def _decode(input: Array, *, encoding: str, errors: str, replacement: int, replaces_controls: bool) -> list[Array]:
    try:
        found = list(_characters(input.item(), encoding))
    except LookupError:
        raise invalid(f"Could not create converter for input encoding: {encoding}") from None
    codes, offsets = [], []
    for offset, code in found:
        is_bad = code is None or (replaces_controls and code < ord(" "))
        require(not (is_bad and errors == "strict"), "Invalid formatting on input string")
        if not (is_bad and errors == "ignore"):
            codes.append(replacement if is_bad else code)
            offsets.append(offset)
    return [np.array(codes, np.int32), np.array(offsets, np.int64)]


@host_op("EncodeCharacters", out=dtypes.string, types={"input": dtypes.int32}, shape=lambda op: op.inputs[0].shape[:-1])
def _encode(input: Array, *, encoding: str, errors: str, replacement: int) -> Array:
    def letter(code: int) -> str:
        if is_code_point(code):
            return chr(code)
        require(errors != "strict", f"Code point {code} is not valid Unicode.")
        return "" if errors == "ignore" else chr(replacement)

    rows = (input[index].tolist() for index in np.ndindex(input.shape[:-1]))
    return array_of(("".join(map(letter, row)).encode(encoding) for row in rows), input.shape[:-1])


def unicode_decode_with_offsets(
    input: Any,
    input_encoding: str,
    errors: str = "replace",
    replacement_char: int = 65533,
    replace_control_characters: bool = False,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    """The code points of one string, and the byte at which each starts."""
    with name_scope(name, "UnicodeDecode", [input]):
        settings = input_encoding, _checked(errors), replacement_char, replace_control_characters
        codes, offsets = _decode(_one_string(input), *settings)
    return codes, offsets


def unicode_decode(
    input: Any,
    input_encoding: str,
    errors: str = "replace",
    replacement_char: int = 65533,
    replace_control_characters: bool = False,
    name: str | None = None,
) -> Tensor:
    """The code points of one string."""
    return unicode_decode_with_offsets(
        input, input_encoding, errors, replacement_char, replace_control_characters, name
    )[0]


def unicode_encode(
    input: Any, output_encoding: str, errors: str = "replace", replacement_char: int = 65533, name: str | None = None
) -> Tensor:
    """A string in "UTF-8", "UTF-16-BE" or "UTF-32-BE" for the code points along the last axis."""
    if output_encoding not in ("UTF-8", "UTF-16-BE", "UTF-32-BE"):
        raise ValueError(f"Invalid output_encoding {output_encoding!r}")
    if not is_code_point(replacement_char):
        raise ValueError(f"replacement_char {replacement_char} is not a code point.")
    codes = convert(input, dtypes.int32, "input")
    if not codes.shape.rank:
        raise ValueError("The rank of the input must be known, and at least 1.")
    return _encode(codes, output_encoding, _checked(errors), replacement_char, name or "UnicodeEncode")


def unicode_split_with_offsets(
    input: Any, input_encoding: str, errors: str = "replace", replacement_char: int = 65533, name: str | None = None
) -> tuple[Tensor, Tensor]:
    """The characters of one string, and the byte at which each starts."""
    with name_scope(name, "UnicodeSplit", [input]):
        codes, offsets = unicode_decode_with_offsets(input, input_encoding, errors, replacement_char)
        return unicode_encode(arrays.expand_dims(codes, 1), input_encoding, errors, replacement_char), offsets


def unicode_split(
    input: Any, input_encoding: str, errors: str = "replace", replacement_char: int = 65533, name: str | None = None
) -> Tensor:
    """The characters of one string."""
    return unicode_split_with_offsets(input, input_encoding, errors, replacement_char, name)[0]


def bytes_split(input: Any, name: str | None = None) -> Tensor:
    """The bytes of one string."""
    with name_scope(name, "StringsByteSplit", [input]):
        return string_split(arrays.expand_dims(_one_string(input), 0), "").values


def _grams_shape(op: Operation) -> TensorShape:
    return op.inputs[0].shape[:-1].concatenate([None])


@host_op("JoinWindows", out=dtypes.string, types=strings("data"), shape=_grams_shape)
def _grams(
    data: Array, *, widths: tuple[int, ...], separator: str, ends: tuple[str, ...], padding: int, keeps_short: bool
) -> Array:
    def windows(row: list[bytes], width: int, pads: int) -> list[bytes]:
        padded = [to_bytes(ends[0])] * pads + row + [to_bytes(ends[1])] * pads
        return [to_bytes(separator).join(padded[start : start + width]) for start in range(len(padded) - width + 1)]

    def grams(row: list[bytes]) -> list[bytes]:
        found = [x for n in widths for x in windows(row, n, n - 1 if padding < 0 else min(padding, n - 1))]
        pads = max(padding, 0)
        return windows(row, len(row) + 2 * pads, pads) if keeps_short and row and not found else found

    shape = (*data.shape[:-1], len(grams([b""] * data.shape[-1])))
    return array_of((x for index in np.ndindex(shape[:-1]) for x in grams(data[index].tolist())), shape)


def ngrams(
    data: Any,
    ngram_width: int | Sequence[int],
    separator: str = " ",
    pad_values: Any = None,
    padding_width: int | None = None,
    preserve_short_sequences: bool = False,
    name: str | None = None,
) -> Tensor:
    """Joins each run of `ngram_width` words along the last axis. `pad_values` is one word, or one for each end."""
    widths = list(ngram_width) if isinstance(ngram_width, Sequence) else [ngram_width]
    if min(widths) < 1 or (padding_width is not None and padding_width < 1):
        raise ValueError(f"The widths must be greater than 0, but are {ngram_width} and {padding_width}.")
    if padding_width is not None and pad_values is None:
        raise ValueError("pad_values must be provided if padding_width is set.")
    ends = pad_values if isinstance(pad_values, list | tuple) else ["" if pad_values is None else pad_values] * 2
    words, padding = convert(data, dtypes.string, "data"), 0 if pad_values is None else padding_width or -1
    if not words.shape.rank:
        raise ValueError("The rank of data must be known, and at least 1.")
    return _grams(words, widths, separator, ends, padding, preserve_short_sequences, name or "StringNGrams")
