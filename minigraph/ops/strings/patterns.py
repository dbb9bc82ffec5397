"""Regular expressions. Patterns are in RE2's syntax, and are translated to Python's."""

from __future__ import annotations

import functools
import itertools
import re
import sys
import unicodedata
from typing import Any

from minigraph.framework import Tensor, dtypes
from minigraph.ir.scalars import Array
from minigraph.ops.core import host_op, unchanged
from minigraph.ops.core.hosting import invalid, require
from minigraph.ops.strings.common import each, strings, to_bytes, to_text

_NAMED_CLASSES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "ascii": r"\x00-\x7f",
    "blank": r"\t ",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r"\t-\r ",
    "upper": "A-Z",
    "word": "0-9A-Za-z_",
    "xdigit": "0-9A-Fa-f",
}
_TOKEN = r"(?s)\\Q.*?(?:\\E|\Z)|\\[pPx]\{[^}]*\}|\\[pP].|\\.|\[:\^?\w+:\]|\[\^?\]?|."


@functools.cache
def _category(name: str, is_negated: bool) -> str:
    """The ranges of the characters in a general category of Unicode."""
    if not re.fullmatch("[CLMNPSZ][a-z]?", name):
        raise re.error(f"the character class {name!r} is not supported")
    runs = itertools.groupby(range(sys.maxunicode + 1), lambda code: unicodedata.category(chr(code)).startswith(name))
    kept = [list(codes) for is_in, codes in runs if is_in != is_negated]
    return "".join(rf"\U{codes[0]:08x}-\U{codes[-1]:08x}" for codes in kept)


def _in_class(token: str) -> str | None:
    """The ranges that a token stands for, if Python lacks it."""
    if token[:2] in (r"\p", r"\P"):
        name = token[2:].strip("{}")
        return _category(name.removeprefix("^"), (token[1] == "P") != name.startswith("^"))
    return rf"\U{int(token[3:-1], 16):08x}" if token.startswith(r"\x{") else None


def _translated(pattern: str) -> str:
    parts, is_in_class = [], False
    is_multiline = bool(re.search(r"\(\?[isU]*m", pattern))
    for token in re.findall(_TOKEN, pattern):
        if (ranges := _in_class(token)) is not None:
            token = ranges if is_in_class else f"[{ranges}]"
        elif is_in_class and token.startswith("[:"):
            token = _NAMED_CLASSES[token[2:-2]]
        elif is_in_class:
            is_in_class = token[-1] != "]" or token == r"\]"
            token = "\\" + token if token[0] in "[&|~" else token
        elif token.startswith(r"\Q"):
            token = re.escape(token[2:].removesuffix(r"\E"))
        elif token == r"\z" or (token == "$" and not is_multiline):
            token = r"\Z"
        else:
            is_in_class = token[0] == "[" and not token.startswith("[:")
        parts.append(token)
    return "".join(parts)


@functools.lru_cache(maxsize=256)
def _compiled(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(_translated(pattern), re.ASCII)
    except (re.error, KeyError, ValueError, OverflowError, RecursionError) as error:
        raise invalid(f"Invalid pattern: {pattern}, error: {error}") from None


def _scalar_text(array: Array, what: str) -> str:
    require(array.ndim == 0, f"{what} must be scalar, but received {list(array.shape)}")
    return to_text(array.item())


@host_op("StaticRegexFullMatch", out=dtypes.bool, types=strings("input"), shape=unchanged)
def static_regex_full_match(input: Array, *, pattern: str) -> Array:
    matches = _compiled(pattern).fullmatch
    return each(lambda data: bool(matches(to_text(data))), input, bool)


@host_op("RegexFullMatch", out=dtypes.bool, types=strings("input", "pattern"), ranks={"pattern": 0}, shape=unchanged)
def _full_match(input: Array, pattern: Array) -> Any:
    return static_regex_full_match.body(input, pattern=_scalar_text(pattern, "Pattern"))


def regex_full_match(input: Any, pattern: Any, name: str | None = None) -> Tensor:
    """Whether the whole of each string matches."""
    return (static_regex_full_match if isinstance(pattern, str | bytes) else _full_match)(input, pattern, name)


@host_op("StaticRegexReplace", out=dtypes.string, types=strings("input"), shape=unchanged)
def _static_replace(input: Array, *, pattern: str, rewrite: str, replace_global: bool = True) -> Array:
    compiled, pieces = _compiled(pattern), re.split(r"\\([0-9\\])", rewrite)
    if any(piece != "\\" and int(piece) > compiled.groups for piece in pieces[1::2]):
        return input

    def replace(data: bytes) -> bytes:
        end = -1

        def replacement(match: re.Match[str]) -> str:
            nonlocal end
            # RE2 takes no empty match right after another match.
            is_skipped, end = match.end() == end, match.end()
            filled = (match[int(x)] or "" if i % 2 and x != "\\" else x for i, x in enumerate(pieces))
            return "" if is_skipped else "".join(filled)

        return to_bytes(compiled.sub(replacement, to_text(data), 0 if replace_global else 1))

    return each(replace, input)


@host_op("RegexReplace", out=dtypes.string, types=strings("input", "pattern", "rewrite"), shape=unchanged)
def _replace(input: Array, pattern: Array, rewrite: Array, *, replace_global: bool = True) -> Any:
    texts = {"pattern": _scalar_text(pattern, "Pattern"), "rewrite": _scalar_text(rewrite, "Rewrite")}
    return _static_replace.body(input, replace_global=replace_global, **texts)


def regex_replace(
    input: Any, pattern: Any, rewrite: Any, replace_global: bool = True, name: str | None = None
) -> Tensor:
    r"""Replaces each match, or the first, with `rewrite`, in which `\1` to `\9` are groups and `\0` is the match."""
    is_static = isinstance(pattern, str | bytes) and isinstance(rewrite, str | bytes)
    return (_static_replace if is_static else _replace)(input, pattern, rewrite, replace_global, name)
