"""Rearranging values. Axes are never negative here: an op passes its user's through `axis_index` first."""

from __future__ import annotations

from collections.abc import Sequence

from minigraph.ir import primitives as p
from minigraph.ir.builder import current, emit
from minigraph.ir.core import Value
from minigraph.ir.prim.checks import Detail, fail, require_equal
from minigraph_kernels import sizes
from minigraph_kernels.elements import Element
from minigraph_kernels.sizes import Shape, Size


def axis_index(axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        fail("Expected axis in the range [{}, {}), but got {}, which is out of valid range", -rank, rank, axis)
    return axis % rank


def reshape(x: Value, shape: Sequence[Size]) -> Value:
    if x.shape == tuple(shape):
        return x
    wanted = sizes.product(shape)
    message = "Input to reshape is a tensor with {} values, but the requested shape has {}"
    require_equal(x.size, wanted, message, x.size, wanted)
    return emit(p.Reshape(tuple(shape)), x)


def flatten(x: Value) -> Value:
    return reshape(x, [x.size])


def expand_dims(x: Value, *axes: int) -> Value:
    """Adds axes of size 1, at these positions of the result."""
    old = iter(x.shape)
    return reshape(x, [1 if axis in axes else next(old) for axis in range(x.rank + len(axes))])


def transpose(x: Value, perm: Sequence[int]) -> Value:
    return x if list(perm) == list(range(x.rank)) else emit(p.Transpose(tuple(perm)), x)


def move_axis(x: Value, source: int, destination: int) -> Value:
    perm = [axis for axis in range(x.rank) if axis != source]
    perm.insert(destination, source)
    return transpose(x, perm)


def slice(x: Value, start: Sequence[Size], shape: Sequence[Size], step: Sequence[Size] | None = None) -> Value:
    """The caller has required that the slice lies inside `x`."""
    primitive = p.Slice(tuple(start), tuple(shape), tuple(step or (1,) * x.rank))
    return x if primitive == p.Slice((0,) * x.rank, x.shape, (1,) * x.rank) else emit(primitive, x)


def replaced(shape: Sequence[Size], axis: int, size: Size) -> Shape:
    return (*shape[:axis], size, *shape[axis + 1 :])


def slice_axis(x: Value, axis: int, start: Size, count: Size, step: Size = 1) -> Value:
    zeros, ones = (0,) * x.rank, (1,) * x.rank
    return slice(x, replaced(zeros, axis, start), replaced(x.shape, axis, count), replaced(ones, axis, step))


def take(x: Value, axis: int, position: Size) -> Value:
    """Drops `axis`, keeping one position of it."""
    return reshape(slice_axis(x, axis, position, 1), x.shape[:axis] + x.shape[axis + 1 :])


def reverse(x: Value, axes: Sequence[int]) -> Value:
    start = [size - 1 if axis in axes else 0 for axis, size in enumerate(x.shape)]
    return slice(x, start, x.shape, [-1 if axis in axes else 1 for axis in range(x.rank)])


def conform(x: Value, shape: Sequence[Size], message: str, *details: Detail) -> Value:
    """Requires `x` to have this shape, and gives it that very type, however its own sizes were written."""
    if x.rank != len(shape):
        fail(message, *details)
    for have, want in zip(x.shape, shape):
        require_equal(have, want, message, *details)
    return slice(x, (0,) * x.rank, shape)


def common_shape(shapes: Sequence[Shape]) -> Shape:
    """Of shapes that must be equal, the most static way to write each axis."""
    return tuple(next((size for size in axis if isinstance(size, int)), axis[0]) for axis in zip(*shapes))


def _is_not_one(size: Size) -> Size:
    """1 or 0, as a symbol: a formula for it would make those that use it exponentially slow to simplify."""
    builder, key = current(), (_is_not_one, size)
    if key not in builder.defined_sizes:
        name = builder.new_symbol()
        differs = emit(p.Map("ne"), emit(p.Dim(size)), emit(p.Dim(1)))
        builder.add(p.DefineSize(name), [emit(p.Convert(Element.I64), differs)])
        builder.defined_sizes[key] = sizes.symbol(name)
    return builder.defined_sizes[key]


def _broadcast_size(left: Size, right: Size, shapes: tuple[Shape, Shape]) -> Size:
    builder = current()
    if left == right or right == 1:
        return left
    if left == 1:
        return right
    if isinstance(right, int) or (builder.knows(right) and not builder.knows(left)):
        left, right = right, left
    if builder.knows(left) and builder.knows(right):
        if builder.decide_equal(left, right) or builder.decide_equal(right, 1):
            return left
        if builder.decide_equal(left, 1):
            return right
        fail("Incompatible shapes: {} vs. {}", *shapes)
    if builder.decide_equal(left, 1) is False:
        return left
    key = frozenset((left, right))
    if key not in builder.defined_sizes:
        # A symbol of its own keeps a chain of such ops from nesting their formulas.
        name = builder.new_symbol()
        builder.add(p.DefineSize(name), [emit(p.Dim(left + (1 - _is_not_one(left)) * (right - 1)))])
        for known in (key, *(frozenset((side, sizes.symbol(name))) for side in (left, right))):
            builder.defined_sizes[known] = sizes.symbol(name)
    return builder.defined_sizes[key]


def broadcast_shapes(left: Shape, right: Shape) -> Shape:
    """NumPy's rule. Sizes that depend on data are checked by the `broadcast_to` that follows."""
    if left == right:
        return left
    rank = max(len(left), len(right))
    pairs = zip((1,) * (rank - len(left)) + left, (1,) * (rank - len(right)) + right)
    return tuple(_broadcast_size(a, b, (left, right)) for a, b in pairs)


def broadcast_to(x: Value, shape: Sequence[Size]) -> Value:
    shape = tuple(shape)
    if x.shape == shape:
        return x
    problem = ("Incompatible shapes: {} vs. {}", x.shape, shape)
    if x.rank > len(shape):
        fail(*problem)
    x = reshape(x, (1,) * (len(shape) - x.rank) + x.shape)
    for axis, (have, want) in enumerate(zip(x.shape, shape)):
        if have in (1, want):
            continue
        step: Size
        if want == 1:
            require_equal(have, 1, *problem)
            step = 1
        elif current().decide_equal(have, want):
            step = 1
        elif current().decide_equal(have, 1):
            step = 0
        else:
            step = 1 if current().decide_equal(have, 1) is False else _is_not_one(have)
            require_equal((have - want) * step, 0, *problem)
        x = slice_axis(x, axis, 0, want, step)
    return x if x.shape == shape else emit(p.Broadcast(shape), x)


def broadcast(*values: Value) -> list[Value]:
    shape = values[0].shape
    for value in values[1:]:
        shape = broadcast_shapes(shape, value.shape)
    return [broadcast_to(value, shape) for value in values]


def concat(pieces: Sequence[Value], axis: int) -> Value:
    message = "Dimensions of inputs should match: shape[0] = {} vs. shape[{}] = {}"
    for position, piece in enumerate(pieces):
        if piece.rank != pieces[0].rank:
            fail(message, pieces[0].shape, position, piece.shape)
    shape = common_shape([piece.shape for piece in pieces])
    fitted = [
        conform(piece, replaced(shape, axis, piece.shape[axis]), message, pieces[0].shape, position, piece.shape)
        for position, piece in enumerate(pieces)
    ]
    return fitted[0] if len(fitted) == 1 else emit(p.Concat(axis), *fitted)


def stack(pieces: Sequence[Value], axis: int) -> Value:
    for piece in pieces:
        if piece.rank != pieces[0].rank:
            fail("Shapes of all inputs must match: {} != {}", pieces[0].shape, piece.shape)
    return concat([expand_dims(piece, axis) for piece in pieces], axis)


def pad(x: Value, low: Sequence[Size], high: Sequence[Size], fill: Value) -> Value:
    """The caller has required that no width is negative."""
    return x if all(width == 0 for width in (*low, *high)) else emit(p.Pad(tuple(low), tuple(high)), x, fill)


def update_slice(x: Value, update: Value, start: Sequence[Size], step: Sequence[Size] | None = None) -> Value:
    """The caller has required that the slice lies inside `x`."""
    return emit(p.UpdateSlice(tuple(start), tuple(step or (1,) * x.rank)), x, update)


def window(
    x: Value,
    axes: Sequence[int],
    positions: Sequence[Size],
    size: Sequence[Size],
    stride: Sequence[int],
    dilation: Sequence[int],
) -> Value:
    return emit(p.Window(tuple(axes), tuple(positions), tuple(size), tuple(stride), tuple(dilation)), x)


def overlap_add(
    windows: Value, shape: Sequence[Size], axes: Sequence[int], stride: Sequence[int], dilation: Sequence[int]
) -> Value:
    return emit(p.OverlapAdd(tuple(shape), tuple(axes), tuple(stride), tuple(dilation)), windows)
