"""Moving blocks of an image into its channels or its batch, and back."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from minigraph.framework import dtypes
from minigraph.framework.conversion import convert
from minigraph.framework.operation import Operation
from minigraph.framework.scopes import name_scope
from minigraph.framework.shapes import TensorShape, unknown_shape
from minigraph.framework.tensor import Tensor
from minigraph.ir import Size, Value, prim, sizes
from minigraph.ops import arrays
from minigraph.ops.arrays.common import exact_quotient, require_rank_at_least
from minigraph.ops.arrays.padding import widths
from minigraph.ops.core import index_type, op
from minigraph.ops.core.arguments import either

_NOT_DIVISIBLE = "Dimension size {} must be evenly divisible by {}"
_LAYOUTS = {"NHWC": ((0, 1, 2, 3), (0, 1, 2, 3)), "NCHW": ((0, 2, 3, 1), (0, 3, 1, 2))}


def _checked_block(block_size: int) -> int:
    if block_size < 2:
        prim.fail("Block size should be > 1, but is {}", block_size)
    return block_size


def _to_and_from_nhwc(data_format: str) -> tuple[Sequence[int], Sequence[int]]:
    if data_format not in _LAYOUTS:
        prim.fail("data_format must be NHWC or NCHW, not {}", data_format)
    return _LAYOUTS[data_format]


@op("SpaceToDepth", ranks={"input": 4})
def _space_to_depth(input: Value, *, block_size: int, data_format: str = "NHWC") -> Value:
    block, (there, back) = _checked_block(block_size), _to_and_from_nhwc(data_format)
    x = prim.transpose(input, there)
    batch, depth = x.shape[0], x.shape[3]
    height, width = (exact_quotient(size, block, _NOT_DIVISIBLE) for size in x.shape[1:3])
    x = prim.transpose(prim.reshape(x, (batch, height, block, width, block, depth)), (0, 1, 3, 2, 4, 5))
    return prim.transpose(prim.reshape(x, (batch, height, width, block * block * depth)), back)


@op("DepthToSpace", ranks={"input": 4})
def _depth_to_space(input: Value, *, block_size: int, data_format: str = "NHWC") -> Value:
    block, (there, back) = _checked_block(block_size), _to_and_from_nhwc(data_format)
    x = prim.transpose(input, there)
    batch, height, width, channels = x.shape
    depth = exact_quotient(channels, block * block, _NOT_DIVISIBLE)
    x = prim.transpose(prim.reshape(x, (batch, height, width, block, block, depth)), (0, 1, 3, 2, 4, 5))
    return prim.transpose(prim.reshape(x, (batch, height * block, width * block, depth)), back)


@_space_to_depth.gradient
@_depth_to_space.gradient
def _depth_gradient(op: Operation, grad: Tensor) -> Tensor:
    inverse = _depth_to_space if op.type == "SpaceToDepth" else _space_to_depth
    return inverse(grad, op.attrs["block_size"], op.attrs["data_format"])


def space_to_depth(input: Any, block_size: int, name: str | None = None, data_format: str = "NHWC") -> Tensor:
    """Moves each square block of pixels into the channels of one pixel."""
    return _space_to_depth(input, block_size, data_format, name)


def depth_to_space(input: Any, block_size: int, name: str | None = None, data_format: str = "NHWC") -> Tensor:
    """Spreads the channels of each pixel over a square block of pixels."""
    return _depth_to_space(input, block_size, data_format, name)


def _block_sizes(block_shape: Value) -> list[Size]:
    blocks = prim.shape_of(block_shape, "block_shape")
    for block in blocks:
        prim.require_nonnegative(block - 1, "block_shape must be positive, but is {}", blocks)
    return blocks


def _blocks_first(spatial: int, rank: int) -> list[int]:
    """Orders the axes `[batch, count, block, count, block ..., rest]` as `[blocks, batch, counts, rest]`."""
    end = 2 * spatial + 1
    return [*range(2, end, 2), 0, *range(1, end, 2), *range(end, rank + spatial)]


def _to_batch(x: Value, blocks: Sequence[Size], paddings: Value) -> Value:
    require_rank_at_least(x, len(blocks) + 1, "input")
    batch, rest = x.shape[0], x.shape[len(blocks) + 1 :]
    low, high = ([0, *side, *(0 for _ in rest)] for side in widths(paddings, len(blocks)))
    x = prim.pad(x, low, high, prim.zeros((), x.element))
    prim.require_countable(x.shape, paddings)
    counts = [exact_quotient(size, block, _NOT_DIVISIBLE) for size, block in zip(x.shape[1:], blocks)]
    cut = prim.reshape(x, [batch, *(size for pair in zip(counts, blocks) for size in pair), *rest])
    moved = prim.transpose(cut, _blocks_first(len(blocks), x.rank))
    return prim.reshape(moved, [sizes.product(blocks) * batch, *counts, *rest])


def _from_batch(x: Value, blocks: Sequence[Size], crops: Value) -> Value:
    require_rank_at_least(x, len(blocks) + 1, "input")
    batch, rest = exact_quotient(x.shape[0], sizes.product(blocks), _NOT_DIVISIBLE), x.shape[len(blocks) + 1 :]
    order = _blocks_first(len(blocks), x.rank)
    moved = prim.transpose(prim.reshape(x, [*blocks, batch, *x.shape[1:]]), sorted(order, key=order.__getitem__))
    x = prim.reshape(moved, [batch, *(count * block for count, block in zip(x.shape[1:], blocks)), *rest])
    for axis, (before, after) in enumerate(zip(*widths(crops, len(blocks), "crops")), start=1):
        left = x.shape[axis] - before - after
        prim.require_nonnegative(left, "Cannot crop {} and {} from an axis of size {}", before, after, x.shape[axis])
        x = prim.slice_axis(x, axis, before, left)
    return x


_BLOCK_SHAPE = index_type("Tblock_shape")


@op(
    "SpaceToBatchND",
    types={"block_shape": _BLOCK_SHAPE, "paddings": index_type("Tpaddings")},
    ranks={"block_shape": 1, "paddings": 2},
)
def space_to_batch_nd(input: Value, block_shape: Value, paddings: Value) -> Value:
    """Pads the axes after the first, and makes a batch of each position within a block."""
    return _to_batch(input, _block_sizes(block_shape), paddings)


@op(
    "BatchToSpaceND",
    types={"block_shape": _BLOCK_SHAPE, "crops": index_type("Tcrops")},
    ranks={"block_shape": 1, "crops": 2},
)
def batch_to_space_nd(input: Value, block_shape: Value, crops: Value) -> Value:
    """Undoes `space_to_batch_nd`."""
    return _from_batch(input, _block_sizes(block_shape), crops)


@space_to_batch_nd.gradient
@batch_to_space_nd.gradient
def _batch_nd_gradient(op: Operation, grad: Tensor) -> tuple[Tensor, None, None]:
    inverse = batch_to_space_nd if op.type == "SpaceToBatchND" else space_to_batch_nd
    return inverse(grad, *op.inputs[1:]), None, None


@op("SpaceToBatch", types={"paddings": index_type("Tpaddings")}, ranks={"input": 4, "paddings": 2})
def _space_to_batch(input: Value, paddings: Value, *, block_size: int) -> Value:
    return _to_batch(input, [_checked_block(block_size)] * 2, paddings)


@op("BatchToSpace", types={"crops": index_type("Tidx")}, ranks={"input": 4, "crops": 2})
def _batch_to_space(input: Value, crops: Value, *, block_size: int) -> Value:
    return _from_batch(input, [_checked_block(block_size)] * 2, crops)


@_space_to_batch.gradient
@_batch_to_space.gradient
def _batch_gradient(op: Operation, grad: Tensor) -> tuple[Tensor, None]:
    inverse = _batch_to_space if op.type == "SpaceToBatch" else _space_to_batch
    return inverse(grad, op.inputs[1], op.attrs["block_size"]), None


def _as_images(result: Tensor) -> Tensor:
    result.set_shape(unknown_shape(4))
    return result


def space_to_batch(
    input: Any, paddings: Any, block_size: Any = None, name: str | None = None, block_shape: Any = None
) -> Tensor:
    """`space_to_batch_nd` for NHWC images and square blocks."""
    block = either("block_shape", block_shape, "block_size", block_size)
    return _as_images(space_to_batch_nd(input, [block, block], paddings, name))


def batch_to_space(input: Any, crops: Any, block_size: Any, name: str | None = None, block_shape: Any = None) -> Tensor:
    """`batch_to_space_nd` for NHWC images and square blocks."""
    block = either("block_shape", block_shape, "block_size", block_size)
    return _as_images(batch_to_space_nd(input, [block, block], crops, name))


def required_space_to_batch_paddings(
    input_shape: Any, block_shape: Any, base_paddings: Any = None, name: str | None = None
) -> tuple[Tensor, Tensor]:
    """The least paddings, from `base_paddings` up, that make whole blocks, and the crops that remove what was added."""
    with name_scope(name, "required_space_to_batch_paddings", [input_shape, block_shape]):
        extents = convert(input_shape, dtypes.int32, "input_shape")
        blocks = convert(block_shape, dtypes.int32, "block_shape")
        blocks.shape.with_rank(1).assert_is_fully_defined()
        extents.shape.assert_is_compatible_with(blocks.shape)
        pairs = blocks.shape.concatenate(TensorShape([2]))
        base = arrays.zeros(pairs, dtypes.int32) if base_paddings is None else convert(base_paddings, dtypes.int32)
        base.shape.assert_is_compatible_with(pairs)
        missing = (blocks - (extents + base[:, 0] + base[:, 1]) % blocks) % blocks
        crops = arrays.stack([arrays.zeros_like(missing), missing], axis=1, name="crops")
        return base + crops, crops
