"""Joins, splits, cuts and measures strings."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from minigraph.framework import Operation, Tensor, TensorShape, dtypes, name_scope
from minigraph.framework.conversion import convert
from minigraph.framework.shapes import unknown_shape
from minigraph.framework.sparse_tensor import SparseTensor
from minigraph.ir.scalars import Array
from minigraph.ops import arrays, maths
from minigraph.ops.core import INDEX, constant_value, host_op, index_type, unchanged
from minigraph.ops.core.arguments import either
from minigraph.ops.core.hosting import invalid, require
from minigraph.ops.core.shape_rules import broadcast_static
from minigraph.ops.debugging.printing import string_format
from minigraph.ops.strings.common import array_of, each, sparse_positions, strings, to_bytes, to_text

_INPUT = strings("input")


def _joined_shape(op: Operation) -> TensorShape:
    shapes = [tensor.shape for tensor in op.inputs if tensor.shape.rank != 0] or [TensorShape([])]
    return next((shape for shape in shapes if shape.rank), shapes[0])


@host_op("StringJoin", out=dtypes.string, types=strings("inputs"), shape=_joined_shape)
def string_join(inputs: list[Array], *, separator: str = "") -> Array:
    """Joins the strings at each position of tensors that have one shape, or are scalars."""
    shapes = {array.shape for array in inputs if array.ndim} or {()}
    require(len(shapes) == 1, f"Input shapes do not match: {sorted(shapes)}")
    [shape] = shapes
    return array_of(map(to_bytes(separator).join, zip(*(np.broadcast_to(x, shape).flat for x in inputs))), shape)


def _reduced_sizes(sizes: Sequence[Any], axes: Array, keep_dims: bool) -> tuple[list[int], list[Any]]:
    if not all(-len(sizes) <= axis < len(sizes) for axis in axes.flat):
        raise ValueError(f"Invalid reduction dimension {axes} for input with {len(sizes)} dimensions.")
    reduced = [int(axis) % len(sizes) for axis in axes.flat]
    return reduced, [1 if i in reduced else size for i, size in enumerate(sizes) if keep_dims or i not in reduced]


def _reduced_shape(op: Operation) -> TensorShape:
    sizes, axes = op.inputs[0].shape.sizes, constant_value(op.inputs[1])
    if sizes is None or axes is None:
        return unknown_shape()
    return TensorShape(_reduced_sizes(sizes, axes, op.attrs["keep_dims"])[1])


@host_op(
    "ReduceJoin",
    out=dtypes.string,
    types={"inputs": dtypes.string, "reduction_indices": dtypes.int32},
    shape=_reduced_shape,
)
def _reduce_join(inputs: Array, reduction_indices: Array, *, keep_dims: bool = False, separator: str = "") -> Array:
    try:
        axes, shape = _reduced_sizes(inputs.shape, reduction_indices, keep_dims)
    except ValueError as error:
        raise invalid(str(error)) from None
    require(len(set(axes)) == len(axes), f"Duplicate reduction dimension in {axes}")
    moved = inputs.transpose([axis for axis in range(inputs.ndim) if axis not in axes] + axes[::-1])
    rows = moved.reshape(math.prod(shape), math.prod(inputs.shape[axis] for axis in axes))
    return array_of(map(to_bytes(separator).join, rows), shape)


def reduce_join(
    inputs: Any,
    axis: Any = None,
    keep_dims: bool | None = None,
    separator: str = "",
    name: str | None = None,
    reduction_indices: Any = None,
    keepdims: bool | None = None,
) -> Tensor:
    """Joins strings along each of some axes in turn, or along all from the last."""
    axes = either("axis", axis, "reduction_indices", reduction_indices)
    keepdims = either("keepdims", keepdims, "keep_dims", keep_dims)
    with name_scope(name, "ReduceJoin", [inputs, axes]):
        inputs = convert(inputs)
        if axes is None:
            rank = inputs.shape.rank
            axes = (
                maths.range(arrays.rank(inputs) - 1, -1, -1) if rank is None else np.arange(rank, dtype=np.int32)[::-1]
            )
        return _reduce_join(inputs, axes, bool(keepdims), separator, name)


def _segments_shape(op: Operation) -> TensorShape:
    count, rank = constant_value(op.inputs[2]), op.inputs[1].shape.rank
    first = TensorShape([None if count is None else int(count)])
    return unknown_shape() if rank is None else first.concatenate(op.inputs[0].shape[rank:])


@host_op(
    "UnsortedSegmentJoin",
    out=dtypes.string,
    types={"inputs": dtypes.string, "segment_ids": index_type("Tindices"), "num_segments": index_type("Tnumsegments")},
    ranks={"num_segments": 0},
    shape=_segments_shape,
)
def unsorted_segment_join(inputs: Array, segment_ids: Array, num_segments: Array, *, separator: str = "") -> Array:
    """Joins the slices that have the same segment id."""
    require(inputs.shape[: segment_ids.ndim] == segment_ids.shape, "data.shape does not start with segment_ids.shape")
    require(num_segments.ndim == 0 and int(num_segments) >= 0, "num_segments must be a scalar, and not negative.")
    require(bool(np.all((segment_ids >= 0) & (segment_ids < num_segments))), "A segment id is out of range.")
    inner = inputs.shape[segment_ids.ndim :]
    rows, ids = inputs.reshape(segment_ids.size, math.prod(inner)), segment_ids.ravel()
    columns = (column for segment in range(int(num_segments)) for column in rows[ids == segment].T)
    return array_of(map(to_bytes(separator).join, columns), (int(num_segments), *inner))


def _split_shapes(op: Operation) -> list[TensorShape]:
    return [TensorShape([None, 2]), TensorShape([None]), TensorShape([2])]


def _pieces(input: Array, separator: Array, split: Callable[[bytes, bytes], Sequence[bytes]]) -> list[Array]:
    require(input.ndim == 1, f"input must be a vector, got shape: {list(input.shape)}")
    require(separator.ndim == 0, f"The separator must be a scalar, got shape: {list(separator.shape)}")
    rows = [split(data, separator.item()) for data in input]
    indices, shape = sparse_positions([*map(len, rows)])
    return [indices, array_of(piece for row in rows for piece in row), shape]


_SPARSE_STRINGS: list[Any] = [dtypes.int64, dtypes.string, dtypes.int64]


@host_op(
    "StringSplit",
    out=_SPARSE_STRINGS,
    types=strings("input", "delimiter"),
    ranks={"input": 1, "delimiter": 0},
    shape=_split_shapes,
)
def _split_at_bytes(input: Array, delimiter: Array, *, skip_empty: bool = True) -> list[Array]:
    def split(data: bytes, at: bytes) -> list[bytes]:
        if not at or not data:
            return [data[i : i + 1] for i in range(len(data))]
        pieces = data.split(at) if len(at) == 1 else re.split(b"[%s]" % re.escape(at), data)
        return [*filter(None, pieces)] if skip_empty else pieces

    return _pieces(input, delimiter, split)


@host_op(
    "StringSplitV2",
    out=_SPARSE_STRINGS,
    types=strings("input", "sep"),
    ranks={"input": 1, "sep": 0},
    shape=_split_shapes,
)
def _split_at_string(input: Array, sep: Array, *, maxsplit: int = -1) -> list[Array]:
    def split(data: bytes, at: bytes) -> list[bytes]:
        pieces = data.split(at or None, maxsplit) if maxsplit else [data]
        # Unlike Python, TensorFlow gives what follows the last word that it may cut off, even if that is nothing.
        return [*pieces, b""] if not at and len(pieces) == maxsplit else pieces

    return _pieces(input, sep, split)


def _check_sparse_result(result_type: str) -> None:
    if result_type != "SparseTensor":
        raise ValueError(f"result_type must be 'SparseTensor', not {result_type!r}: there are no ragged tensors.")


def string_split(
    source: Any,
    sep: Any = None,
    skip_empty: bool = True,
    delimiter: Any = None,
    result_type: str = "SparseTensor",
    name: str | None = None,
) -> SparseTensor:
    """Splits each string of a vector at every byte that is in `sep`, by default a space. An empty `sep` gives bytes."""
    _check_sparse_result(result_type)
    at = next((each for each in (sep, delimiter) if each is not None), " ")
    with name_scope(name, "StringSplit", [source]):
        at = convert(at, dtypes.string)
        return SparseTensor(*_split_at_bytes(convert(source, dtypes.string), at, skip_empty))


def split(
    input: Any = None,
    sep: Any = None,
    maxsplit: int = -1,
    result_type: str = "SparseTensor",
    source: Any = None,
    name: str | None = None,
) -> SparseTensor:
    """Splits each string of a vector as Python's `split` does."""
    _check_sparse_result(result_type)
    with name_scope(name, "StringSplit", [input, source]):
        texts = convert(either("input", input, "source", source), dtypes.string, "input")
        texts = arrays.expand_dims(texts, 0) if texts.shape.rank == 0 else texts
        return SparseTensor(*_split_at_string(texts, convert("" if sep is None else sep, dtypes.string), maxsplit))


def _check_unit(unit: str) -> None:
    if unit not in ("BYTE", "UTF8_CHAR"):
        raise ValueError(f"unit must be 'BYTE' or 'UTF8_CHAR', not {unit!r}.")


@host_op("StringLength", out=dtypes.int32, types=_INPUT, shape=unchanged)
def _length(input: Array, *, unit: str = "BYTE") -> Array:
    return each(len if unit == "BYTE" else lambda data: sum(byte & 0xC0 != 0x80 for byte in data), input, np.int32)


def length(input: Any, name: str | None = None, unit: str = "BYTE") -> Tensor:
    """The number of bytes, or of UTF-8 characters, in each string."""
    _check_unit(unit)
    return _length(input, unit, name)


def _substrings_shape(op: Operation) -> TensorShape:
    return broadcast_static(op.inputs[0].shape, op.inputs[1].shape.merge_with(op.inputs[2].shape))


@host_op("Substr", out=dtypes.string, dtypes=INDEX, types=_INPUT, shape=_substrings_shape)
def _substr(input: Array, pos: Array, count: Array, *, unit: str = "BYTE") -> Array:
    def cut(data: bytes, start: int, size: int) -> bytes:
        units = data if unit == "BYTE" else to_text(data)
        require(abs(start) <= len(units), f"pos {start} out of range for string {data!r}")
        part = units[start:][: None if size < 0 else size]
        return part if isinstance(part, bytes) else to_bytes(part)

    try:
        triples = np.broadcast(input, pos, count)
    except ValueError:
        raise invalid(f"Incompatible shapes: {input.shape} vs. {pos.shape} vs. {count.shape}") from None
    return array_of((cut(data, int(start), int(size)) for data, start, size in triples), triples.shape)


def substr(input: Any, pos: Any, len: Any, name: str | None = None, unit: str = "BYTE") -> Tensor:
    """Up to `len` bytes or characters of each string, from `pos`, which counts from the end if it is negative."""
    _check_unit(unit)
    return _substr(input, pos, len, unit, name)


@host_op("StringStrip", out=dtypes.string, types=_INPUT, shape=unchanged)
def string_strip(input: Array) -> Array:
    """Each string without the white space at its ends."""
    return each(bytes.strip, input)


def _in_case(input: Array, encoding: str, method: str) -> Array:
    require(encoding in ("", "utf-8"), f"only utf-8 or '' (no encoding) is supported, received {encoding}")
    return each(
        (lambda data: to_bytes(getattr(to_text(data), method)())) if encoding else getattr(bytes, method), input
    )


@host_op("StringLower", out=dtypes.string, types=_INPUT, shape=unchanged)
def lower(input: Array, *, encoding: str = "") -> Array:
    """Each string in lower case: its ASCII letters, or with `encoding="utf-8"`, all."""
    return _in_case(input, encoding, "lower")


@host_op("StringUpper", out=dtypes.string, types=_INPUT, shape=unchanged)
def upper(input: Array, *, encoding: str = "") -> Array:
    """Each string in upper case: its ASCII letters, or with `encoding="utf-8"`, all."""
    return _in_case(input, encoding, "upper")


def format(template: str, inputs: Any, placeholder: str = "{}", summarize: int = 3, name: str | None = None) -> Tensor:
    """The template with each placeholder replaced by a tensor, cut to `summarize` entries at each end of an axis."""
    tensors = list(inputs) if isinstance(inputs, list | tuple) else [inputs]
    if (count := template.count(placeholder)) != len(tensors):
        raise ValueError(
            f"{count} placeholder(s) in template does not match {len(tensors)} tensor(s) provided as input"
        )
    return string_format(tensors, template, placeholder, summarize, name)
