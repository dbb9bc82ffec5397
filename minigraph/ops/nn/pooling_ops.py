"""The pooling ops and their gradients, as reductions over a view of the input's windows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from minigraph.framework import dtypes
from minigraph.framework.dtypes import DType
from minigraph.framework.operation import Operation
from minigraph.framework.shapes import TensorShape
from minigraph.framework.tensor import Tensor
from minigraph.ir import Element, Size, Value, prim, sizes
from minigraph.ops import arrays
from minigraph.ops.core import FLOATING, NUMERIC, OpDef, TypeAttr, constant_shape, element_of, op
from minigraph.ops.core.declaration import Options
from minigraph.ops.nn.arguments import attributes_of, layout
from minigraph.ops.nn.windows import Layout


def _unimplemented(message: str) -> None:
    prim.fail(message, error="UnimplementedError")


class _Pooling:
    """The windows over an input of `shape`, which is in the op's order of axes."""

    def __init__(
        self, shape: Sequence[Size], ksize: Sequence[int], strides: Sequence[int], padding: str, data_format: str
    ) -> None:
        self.layout = Layout.of(len(shape), strides, padding, data_format)
        self.shape, taps, steps = self.layout.ordered(shape), self.layout.ordered(ksize), self.layout.strides
        if (taps[0], steps[0]) != (1, 1):
            _unimplemented("Pooling is not yet supported on the batch dimension.")
        self.is_across_depth = (taps[-1], steps[-1]) != (1, 1)
        if self.is_across_depth:
            if max(taps[1:-1]) > 1:
                _unimplemented("Pooling supports exactly one of pooling across depth or pooling across width/height.")
            if taps[-1] != steps[-1]:
                _unimplemented("Depthwise max pooling requires the depth window to equal the depth stride")
            message = "Depthwise max pooling requires the depth window to evenly divide the input depth"
            prim.require_equal(self.shape[-1] % taps[-1], 0, message, error="UnimplementedError")
        axes = range(1, len(shape) - 1 + self.is_across_depth)
        self.windows = self.layout.windows(self.shape, {axis: taps[axis] for axis in axes})
        self.pooled_shape = self.windows.along(self.shape, self.windows.positions)
        self.tap_shape = [taps[axis] for axis in axes]
        self.tap_axes = range(len(shape), len(shape) + len(axes))

    def _fitted(self, grad: Value, shape: Sequence[Size]) -> Value:
        grad = self.layout.inward(grad)
        return prim.conform(grad, shape, "Expected grad shape to be {}, but got {} (channels last)", shape, grad.shape)

    def _spread(self, pooled: Value) -> Value:
        return prim.broadcast_to(prim.expand_dims(pooled, *self.tap_axes), [*pooled.shape, *self.tap_shape])

    def _starts(self, shape: Sequence[Size]) -> list[Value]:
        """Along each sliding axis, where each window starts in the unpadded input."""
        return [prim.iota(shape, slide.axis, Element.I32) * slide.stride - slide.low for slide in self.windows.slides]

    def _candidates(self, x: Value) -> Value:
        return self.windows.of(self.layout.inward(x), x.element.identity("max"))

    def maximum(self, x: Value) -> Value:
        return self.layout.outward(prim.reduce("max", self._candidates(x), self.tap_axes))

    def _is_first_maximum(self, x: Value) -> Value:
        candidates = self._candidates(x)
        # Asking "not less" makes the first element stand for a window that holds a NaN.
        is_best = ~(candidates < self._spread(prim.reduce("max", candidates, self.tap_axes)))
        taps = [prim.iota(candidates.shape, axis, Element.I32) for axis in self.tap_axes]
        for slide, start, tap in zip(self.windows.slides, self._starts(candidates.shape), taps):
            if slide.low != 0:
                is_best &= start + tap >= 0
        order = taps[0]
        for tap, count in zip(taps[1:], self.tap_shape[1:]):
            order = order * count + tap
        first = prim.reduce("min", prim.select(is_best, order, Element.I32.identity("min")), self.tap_axes)
        return prim.eq(order, self._spread(first))

    def to_maxima(self, x: Value, grad: Value) -> Value:
        """Sends each element of `grad` to the first maximum of its window of `x`."""
        spread = self._spread(prim.widen(self._fitted(grad, self.pooled_shape)))
        result = self.windows.add_back(prim.select(self._is_first_maximum(x), spread, 0))
        return self.layout.outward(prim.convert(result, grad.element))

    def from_maxima(self, x: Value, values: Value) -> Value:
        """The elements of `values` at the first maximum of each window of `x`."""
        chosen = prim.select(self._is_first_maximum(x), self.windows.of(self._fitted(values, self.shape)), 0)
        return self.layout.outward(prim.reduce("add", chosen, self.tap_axes))

    def _divided(self, pooled: Value) -> Value:
        """Divides by the number of elements in each window, which leaves out the padding."""
        if self.is_across_depth:
            _unimplemented("Non-spatial pooling is not yet supported.")
        count = prim.constant(1, Element.I32)
        for slide, start in zip(self.windows.slides, self._starts([1, *self.windows.positions, 1])):
            is_padded = slide.padded != slide.extent
            count *= prim.min(start + slide.taps, slide.extent) - prim.max(start, 0) if is_padded else slide.taps
        return pooled / prim.convert(count, pooled.element)

    def average(self, x: Value) -> Value:
        totals = prim.reduce("add", prim.widen(self.windows.of(self.layout.inward(x))), self.tap_axes)
        return self.layout.outward(prim.convert(self._divided(totals), x.element))

    def to_all(self, grad: Value) -> Value:
        """Shares each element of `grad` among the elements of its window."""
        shares = self._divided(prim.widen(self._fitted(grad, self.pooled_shape)))
        return self.layout.outward(prim.convert(self.windows.add_back(self._spread(shares)), grad.element))


def _pooled_shape(rank: int) -> Callable[[Operation], TensorShape]:
    def rule(op: Operation) -> TensorShape:
        placement = Layout.of_op(op, rank)
        taps = placement.steps("ksize", op.attrs["ksize"], rank)
        shape = placement.ordered(op.inputs[0].shape.with_rank(rank).as_list())
        return placement.static_shape(
            shape, {axis: taps[axis] for axis in range(1, rank) if axis < rank - 1 or taps[axis] > 1}
        )

    return rule


def _input_shape(rank: int, given: Callable[[Tensor], TensorShape]) -> Callable[[Operation], TensorShape]:
    def rule(op: Operation) -> TensorShape:
        Layout.of_op(op, rank).steps("ksize", op.attrs["ksize"], rank)
        return given(op.inputs[0]).with_rank(rank)

    return rule


def _declare_maximum(op_type: str, rank: int, **grad_types: Any) -> tuple[OpDef[Tensor], OpDef[Tensor]]:
    """Returns the op and its gradient op."""
    last = layout(rank - 2, False)
    ranks = dict.fromkeys(["input", "orig_input", "orig_output", "grad"], rank)

    @op(op_type, dtypes=NUMERIC, ranks=ranks, shape=_pooled_shape(rank))
    def forward(
        input: Value, *, ksize: tuple[int, ...], strides: tuple[int, ...], padding: str, data_format: str = last
    ) -> Value:
        return _Pooling(input.shape, ksize, strides, padding, data_format).maximum(input)

    @op(f"{op_type}Grad", dtypes=NUMERIC, types=grad_types, ranks=ranks, shape=_input_shape(rank, Tensor.get_shape))
    def backward(
        orig_input: Value,
        orig_output: Value,
        grad: Value,
        *,
        ksize: tuple[int, ...],
        strides: tuple[int, ...],
        padding: str,
        data_format: str = last,
    ) -> Value:
        return _Pooling(orig_input.shape, ksize, strides, padding, data_format).to_maxima(orig_input, grad)

    @op(f"{op_type}GradGrad", dtypes=NUMERIC, ranks=ranks, shape=_pooled_shape(rank))
    def pick(
        orig_input: Value,
        orig_output: Value,
        grad: Value,
        *,
        ksize: tuple[int, ...],
        strides: tuple[int, ...],
        padding: str,
        data_format: str = last,
    ) -> Value:
        return _Pooling(orig_input.shape, ksize, strides, padding, data_format).from_maxima(orig_input, grad)

    @forward.gradient
    def of_forward(op: Operation, grad: Tensor) -> Tensor:
        return backward(op.inputs[0], op.outputs[0], grad, **attributes_of(op))

    @backward.gradient
    @pick.gradient
    def of_either(op: Operation, grad: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        x, y, _ = op.inputs
        transpose = pick if op.type == backward.type else backward
        return arrays.zeros_like(x), arrays.zeros_like(y), transpose(x, y, grad, **attributes_of(op))

    return forward, backward


def _declare_average(op_type: str, rank: int, forward_body: Callable[..., Value]) -> OpDef[Tensor]:
    last = layout(rank - 2, False)
    ranks = {"input": rank, "value": rank, "orig_input_shape": 1, "grad": rank}
    forward = op(op_type, dtypes=FLOATING, ranks=ranks, shape=_pooled_shape(rank))(forward_body)

    @op(
        f"{op_type}Grad",
        dtypes=FLOATING,
        types={"orig_input_shape": dtypes.int32},
        ranks=ranks,
        shape=_input_shape(rank, constant_shape),
    )
    def backward(
        orig_input_shape: Value,
        grad: Value,
        *,
        ksize: tuple[int, ...],
        strides: tuple[int, ...],
        padding: str,
        data_format: str = last,
    ) -> Value:
        shape = prim.shape_of(orig_input_shape, "orig_input_shape")
        if len(shape) != rank:
            prim.fail("orig_input_shape must have {} elements, not {}", rank, len(shape))
        return _Pooling(shape, ksize, strides, padding, data_format).to_all(grad)

    @forward.gradient
    def of_forward(op: Operation, grad: Tensor) -> Tensor:
        return backward(arrays.shape(op.inputs[0]), grad, **attributes_of(op))

    @backward.gradient
    def of_backward(op: Operation, grad: Tensor) -> tuple[None, Tensor]:
        return None, forward(grad, **attributes_of(op))

    return forward


def _average_2d(
    value: Value, *, ksize: tuple[int, ...], strides: tuple[int, ...], padding: str, data_format: str = "NHWC"
) -> Value:
    return _Pooling(value.shape, ksize, strides, padding, data_format).average(value)


def _average_3d(
    input: Value, *, ksize: tuple[int, ...], strides: tuple[int, ...], padding: str, data_format: str = "NDHWC"
) -> Value:
    return _Pooling(input.shape, ksize, strides, padding, data_format).average(input)


_max_pool, _max_pool_grad = _declare_maximum("MaxPool", 4)
_INPUT_TYPE = TypeAttr("TInput", NUMERIC)
_max_pool_3d, _ = _declare_maximum("MaxPool3D", 5, orig_input=_INPUT_TYPE, orig_output=_INPUT_TYPE)

POOLING_OPS = {
    "MAX": {2: _max_pool, 3: _max_pool_3d},
    "AVG": {2: _declare_average("AvgPool", 4, _average_2d), 3: _declare_average("AvgPool3D", 5, _average_3d)},
}
"""By the kind of pooling and the number of spatial axes."""


@op("MaxPoolWithArgmax", dtypes=NUMERIC, out=["T", "Targmax"], ranks={"input": 4}, shape=_pooled_shape(4))
def max_pool_and_argmax(
    input: Value,
    *,
    ksize: tuple[int, ...],
    strides: tuple[int, ...],
    padding: str,
    Targmax: DType = dtypes.int64,
    include_batch_in_index: bool = False,
) -> list[Value]:
    pooling = _Pooling(input.shape, ksize, strides, padding, "NHWC")
    numbered = input.shape if include_batch_in_index else input.shape[1:]
    places = prim.reshape(prim.iota([sizes.product(numbered)], 0, element_of(Targmax)), numbered)
    return [pooling.maximum(input), pooling.from_maxima(input, prim.broadcast_to(places, input.shape))]


@max_pool_and_argmax.gradient
def _max_pool_and_argmax_gradient(op: Operation, grad: Tensor, _: Any) -> Tensor:
    return _max_pool_grad(
        op.inputs[0], op.outputs[0], grad, op.attrs["ksize"], op.attrs["strides"], op.attrs["padding"]
    )


_GIVEN_WINDOWS: Options = {
    "dtypes": NUMERIC,
    "types": dict.fromkeys(["ksize", "strides"], dtypes.int32),
    "ranks": {**dict.fromkeys(["input", "orig_input", "orig_output", "grad"], 4), "ksize": 1, "strides": 1},
}


def _given_pooling(x: Value, ksize: Value, strides: Value, padding: str, data_format: str) -> _Pooling:
    """For the ops that take their windows as tensors."""
    taps, steps = prim.static_ints(ksize, "ksize"), prim.static_ints(strides, "strides")
    for what, given in (("ksize", taps), ("strides", steps)):
        if len(given) != x.rank or min(given) < 1:
            prim.fail("Sliding window {} field must specify {} positive dimensions, got {}", what, x.rank, given)
    return _Pooling(x.shape, taps, steps, padding, data_format)


@op("MaxPoolV2", **_GIVEN_WINDOWS)
def _max_pool_v2(input: Value, ksize: Value, strides: Value, *, padding: str, data_format: str = "NHWC") -> Value:
    return _given_pooling(input, ksize, strides, padding, data_format).maximum(input)


@op("MaxPoolGradV2", **_GIVEN_WINDOWS)
def _max_pool_grad_v2(
    orig_input: Value,
    orig_output: Value,
    grad: Value,
    ksize: Value,
    strides: Value,
    *,
    padding: str,
    data_format: str = "NHWC",
) -> Value:
    return _given_pooling(orig_input, ksize, strides, padding, data_format).to_maxima(orig_input, grad)


@op("MaxPoolGradGradV2", **_GIVEN_WINDOWS)
def _max_pool_grad_grad_v2(
    orig_input: Value,
    orig_output: Value,
    grad: Value,
    ksize: Value,
    strides: Value,
    *,
    padding: str,
    data_format: str = "NHWC",
) -> Value:
    return _given_pooling(orig_input, ksize, strides, padding, data_format).from_maxima(orig_input, grad)


@_max_pool_v2.gradient
def _max_pool_v2_gradient(op: Operation, grad: Tensor) -> tuple[Tensor, None, None]:
    x, *window = op.inputs
    return _max_pool_grad_v2(x, op.outputs[0], grad, *window, **attributes_of(op)), None, None


@_max_pool_grad_v2.gradient
@_max_pool_grad_grad_v2.gradient
def _max_pool_grad_v2_gradient(op: Operation, grad: Tensor) -> tuple[Tensor | None, ...]:
    x, y, _, *window = op.inputs
    transpose = _max_pool_grad_grad_v2 if op.type == _max_pool_grad_v2.type else _max_pool_grad_v2
    return arrays.zeros_like(x), arrays.zeros_like(y), transpose(x, y, grad, *window, **attributes_of(op)), None, None
