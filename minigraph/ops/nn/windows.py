"""Where the windows of a convolution or a pooling fall. Values here have their channels last."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from minigraph.framework.operation import Operation
from minigraph.framework.shapes import TensorShape
from minigraph.ir import Size, Value, prim, sizes
from minigraph.ops.nn.arguments import is_channels_first


class Slide(NamedTuple):
    """How a window of `taps` elements moves along one axis of `extent` elements, padded by `low` and `high`."""

    axis: int
    extent: Size
    taps: Size
    stride: int
    dilation: int
    low: Size
    high: Size

    @property
    def span(self) -> Size:
        return (self.taps - 1) * self.dilation + 1

    @property
    def padded(self) -> Size:
        return self.low + self.extent + self.high


class Windows:
    """The slides along several axes, and the number of places that the window takes along each."""

    def __init__(self, slides: Sequence[Slide], positions: Sequence[Size]) -> None:
        self.slides, self.positions = slides, positions
        self.axes = [slide.axis for slide in slides]
        self._steps = [slide.stride for slide in slides], [slide.dilation for slide in slides]

    def along(self, others: Sequence[Size], own: Sequence[Size]) -> list[Size]:
        """`others`, with `own` in place of the entries for the sliding axes."""
        replacements = dict(zip(self.axes, own))
        return [replacements.get(axis, size) for axis, size in enumerate(others)]

    def of(self, x: Value, fill: float = 0) -> Value:
        """A view of `x` with the positions in place of the sliding axes, and the taps at the end."""
        low = self.along([0] * x.rank, [slide.low for slide in self.slides])
        high = self.along([0] * x.rank, [slide.high for slide in self.slides])
        padded = prim.pad(x, low, high, prim.constant(fill, x.element))
        return prim.window(padded, self.axes, self.positions, [slide.taps for slide in self.slides], *self._steps)

    def add_back(self, windows: Value) -> Value:
        """The transpose of `of`."""
        outer = windows.shape[: windows.rank - len(self.axes)]
        padded = self.along(outer, [slide.padded for slide in self.slides])
        low = self.along([0] * len(outer), [slide.low for slide in self.slides])
        shape = self.along(outer, [slide.extent for slide in self.slides])
        return prim.slice(prim.overlap_add(windows, padded, self.axes, *self._steps), low, shape)


def _same_padding(slide: Slide, positions: Size) -> Size:
    if slide.span == 1:
        return 0
    missing = (positions - 1) * slide.stride + slide.span - slide.extent
    return missing if sizes.is_nonnegative(slide.span - slide.stride) else sizes.maximum(missing, 0)


class Layout(NamedTuple):
    """The attributes that place windows, with an entry for each axis, channels last."""

    channels_first: bool
    strides: Sequence[int]
    dilations: Sequence[int]
    is_same: bool
    margins: Sequence[tuple[int, int]]

    @staticmethod
    def of(
        rank: int,
        strides: Sequence[int],
        padding: str,
        data_format: str | None = None,
        dilations: Sequence[int] | None = None,
        explicit_paddings: Sequence[int] | None = None,
    ) -> Layout:
        """Raises `ValueError` for attributes that make no sense."""
        allowed = ["SAME", "VALID"] if explicit_paddings is None else ["SAME", "VALID", "EXPLICIT"]
        if padding not in allowed:
            raise ValueError(f"Attr 'padding' was passed string {padding!r} not in: {', '.join(allowed)}.")
        if len(explicit_paddings or ()) != (2 * rank if padding == "EXPLICIT" else 0):
            raise ValueError(f"explicit_paddings must have {2 * rank} values for EXPLICIT padding, and none otherwise.")
        bare = Layout(is_channels_first(data_format, rank - 2), (), (), padding == "SAME", ())
        widths = explicit_paddings or (0,) * (2 * rank)
        margins = bare.ordered(list(zip(widths[::2], widths[1::2])))
        if min(widths) < 0 or any((*margins[0], *margins[-1])):
            raise ValueError(
                f"Explicit paddings must be nonnegative, and zero in the batch and depth dimensions: {list(widths)}."
            )
        return bare._replace(
            strides=bare.steps("strides", strides, rank),
            dilations=bare.steps("dilations", (1,) * rank if dilations is None else dilations, rank),
            margins=margins,
        )

    @staticmethod
    def of_op(op: Operation, rank: int) -> Layout:
        names = ("strides", "padding", "data_format", "dilations", "explicit_paddings")
        return Layout.of(rank, **{name: op.attrs[name] for name in names if name in op.attrs})

    def steps(self, name: str, numbers: Sequence[int], rank: int) -> list[int]:
        if len(numbers) != rank or min(numbers) < 1:
            raise ValueError(f"The {name} attribute must contain {rank} values > 0, but got {list(numbers)}.")
        return self.ordered(numbers)

    def ordered(self, entries: Sequence[Any]) -> list[Any]:
        """From the op's order of axes to channels last."""
        return [entries[0], *entries[2:], entries[1]] if self.channels_first else list(entries)

    def inward(self, x: Value) -> Value:
        return prim.move_axis(x, 1, x.rank - 1) if self.channels_first else x

    def outward(self, x: Value) -> Value:
        return prim.move_axis(x, x.rank - 1, 1) if self.channels_first else x

    def _slide(self, axis: int, extent: Size, taps: Size) -> tuple[Slide, Size]:
        slide = Slide(axis, extent, taps, self.strides[axis], self.dilations[axis], *self.margins[axis])
        if not self.is_same:
            return slide, (slide.padded - slide.span) // slide.stride + 1
        positions = sizes.ceildiv(extent, slide.stride)
        padding = _same_padding(slide, positions)
        return slide._replace(low=padding // 2, high=padding - padding // 2), positions

    def windows(self, shape: Sequence[Size], taps: Mapping[int, Size]) -> Windows:
        """`taps` gives the window's size along each axis that it slides on."""
        placed = [self._slide(axis, shape[axis], count) for axis, count in taps.items()]
        for slide, positions in placed:
            prim.require_nonnegative(slide.taps - 1, "A filter must not have zero elements along a spatial axis")
            message = "Computed output size would be negative: {} [input_size: {}, effective_filter_size: {}]"
            prim.require_nonnegative(positions, message, positions, slide.padded, slide.span)
        return Windows([slide for slide, _ in placed], [positions for _, positions in placed])

    def static_shape(self, shape: Sequence[int | None], taps: Mapping[int, int | None]) -> TensorShape:
        """The result's shape in the op's order, from what the graph knows of the input's, with channels last."""
        result: list[Any] = list(shape)
        for axis, count in taps.items():
            extent = shape[axis]
            if extent is None or (count is None and not self.is_same):
                result[axis] = None
                continue
            slide, result[axis] = self._slide(axis, extent, count or 1)
            if not self.is_same and not sizes.is_nonnegative(slide.padded - slide.span):
                raise ValueError(f"Negative dimension size caused by subtracting {slide.span} from {slide.padded}")
        return TensorShape([result[0], result[-1], *result[1:-1]] if self.channels_first else result)
