"""The windows of images and volumes, laid out as channels."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from minigraph.framework import Operation, Tensor
from minigraph.ir import Size, Value, prim, sizes
from minigraph.ops.core import NUMERIC, op
from minigraph.ops.core.arguments import either
from minigraph.ops.nn.windows import Layout, Windows


def _windows(
    shape: Sequence[Size], ksizes: Sequence[int], strides: Sequence[int], rates: Sequence[int], padding: str
) -> Windows:
    rank = len(shape)
    for entries in (ksizes, strides, rates):
        if len(entries) != rank or entries[0] != 1 or entries[-1] != 1 or min(entries) < 1:
            prim.fail("Sizes, strides and rates need {} positive values, 1 at both ends, but got {}", rank, entries)
    layout = Layout.of(rank, strides, padding, None, rates)
    return layout.windows(shape, {axis: ksizes[axis] for axis in range(1, rank - 1)})


def _patches(x: Value, windows: Windows) -> Value:
    patches = prim.move_axis(windows.of(x), x.rank - 1, 2 * x.rank - 3)
    return prim.reshape(patches, (*patches.shape[: x.rank - 1], sizes.product(patches.shape[x.rank - 1 :])))


@op("ExtractImagePatches", dtypes=NUMERIC, ranks={"images": 4})
def _image_patches(
    images: Value, *, ksizes: tuple[int, ...], strides: tuple[int, ...], rates: tuple[int, ...], padding: str
) -> Value:
    return _patches(images, _windows(images.shape, ksizes, strides, rates, padding))


@op("ExtractVolumePatches", dtypes=NUMERIC, ranks={"input": 5})
def extract_volume_patches(input: Value, *, ksizes: tuple[int, ...], strides: tuple[int, ...], padding: str) -> Value:
    """At each position of a window in a batch of volumes, all that the window holds, flattened."""
    return _patches(input, _windows(input.shape, ksizes, strides, (1,) * 5, padding))


@op("ExtractPatchesGrad", dtypes=NUMERIC, shape=lambda op: op.inputs[1].shape)
def _added_back(
    grad: Value, like: Value, *, ksizes: tuple[int, ...], strides: tuple[int, ...], rates: tuple[int, ...], padding: str
) -> Value:
    windows = _windows(like.shape, ksizes, strides, rates, padding)
    patches = prim.reshape(grad, (like.shape[0], *windows.positions, *ksizes[1:-1], like.shape[-1]))
    return windows.add_back(prim.move_axis(patches, patches.rank - 1, like.rank - 1))


@_image_patches.gradient
@extract_volume_patches.gradient
def _patches_gradient(op: Operation, grad: Tensor) -> Tensor:
    attrs = op.attrs
    return _added_back(
        grad, op.inputs[0], attrs["ksizes"], attrs["strides"], attrs.get("rates", (1,) * 5), attrs["padding"]
    )


@_added_back.gradient
def _added_back_gradient(op: Operation, grad: Tensor) -> tuple[Tensor, None]:
    ksizes, strides, rates, padding = (op.attrs[key] for key in ("ksizes", "strides", "rates", "padding"))
    if len(ksizes) == 5:
        return extract_volume_patches(grad, ksizes, strides, padding), None
    return _image_patches(grad, ksizes, strides, rates, padding), None


def extract_patches(images: Any, sizes: Any, strides: Any, rates: Any, padding: str, name: str | None = None) -> Tensor:
    """At each position of a window in a batch of images, all that the window holds, flattened."""
    return _image_patches(images, sizes, strides, rates, padding, name)


def extract_image_patches(
    images: Any,
    ksizes: Any = None,
    strides: Any = None,
    rates: Any = None,
    padding: str | None = None,
    name: str | None = None,
    sizes: Any = None,
) -> Tensor:
    """The older spelling of `image.extract_patches`."""
    return _image_patches(images, either("sizes", sizes, "ksizes", ksizes), strides, rates, padding, name)
