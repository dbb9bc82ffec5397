"""How alike images are, and how much they vary."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from minigraph.api.image.colour import convert_image_dtype
from minigraph.framework import Tensor, convert_to_tensor, dtypes, name_scope
from minigraph.ops import arrays, maths
from minigraph.ops.debugging.requiring import required
from minigraph.ops.nn.activations import relu
from minigraph.ops.nn.convolutions import depthwise_conv2d
from minigraph.ops.nn.pooling import avg_pool

_IMAGE_AXES = [-3, -2, -1]
_UNIT = [1, 1, 1, 1]


def total_variation(images: Any, name: str | None = None) -> Tensor:
    """For each image, the sum of the absolute differences between neighbouring pixels."""
    with name_scope(name, "total_variation", [images]):
        x = convert_to_tensor(images)
        if x.shape.rank not in (3, 4):
            raise ValueError("'images' must be either 3 or 4-dimensional.")
        down, across = x[..., 1:, :, :] - x[..., :-1, :, :], x[..., 1:, :] - x[..., :-1, :]
        return maths.reduce_sum(abs(down), _IMAGE_AXES) + maths.reduce_sum(abs(across), _IMAGE_AXES)


def image_gradients(image: Any) -> tuple[Tensor, Tensor]:
    """The differences to the next row and to the next column, which are zero in the last one."""
    x = convert_to_tensor(image)
    if x.shape.rank != 4:
        raise ValueError(f"image_gradients expects a 4D tensor [batch_size, h, w, d], not {x.shape}.")
    down = arrays.pad(x[:, 1:] - x[:, :-1], [[0, 0], [0, 1], [0, 0], [0, 0]])
    return down, arrays.pad(x[:, :, 1:] - x[:, :, :-1], [[0, 0], [0, 0], [0, 1], [0, 0]])


def sobel_edges(image: Any) -> Tensor:
    """The vertical and the horizontal Sobel filter of each channel, on a new last axis."""
    x = arrays.pad(image, [[0, 0], [1, 1], [1, 1], [0, 0]], "REFLECT")
    down, across = x[:, 2:] - x[:, :-2], x[:, :, 2:] - x[:, :, :-2]
    down = down[:, :, :-2] + 2 * down[:, :, 1:-1] + down[:, :, 2:]
    return arrays.stack([down, across[:, :-2] + 2 * across[:, 1:-1] + across[:, 2:]], -1)


def _comparable(first: Any, second: Any, max_val: Any) -> list[Tensor]:
    a, b = convert_to_tensor(first), convert_to_tensor(second)
    a.shape.with_rank_at_least(3)[-3:].assert_is_compatible_with(b.shape.with_rank_at_least(3)[-3:])
    a = required(a, maths.equal(arrays.shape(a)[-3:], arrays.shape(b)[-3:]), "The images differ in shape")
    return [convert_image_dtype(x, dtypes.float32) for x in (a, b, maths.cast(max_val, a.dtype))]


def psnr(a: Any, b: Any, max_val: Any, name: str | None = None) -> Tensor:
    """The peak signal-to-noise ratio of each pair of images, in decibels."""
    with name_scope(name, "PSNR", [a, b]):
        x, y, peak = _comparable(a, b, max_val)
        noise = maths.reduce_mean(maths.squared_difference(x, y), _IMAGE_AXES)
        return maths.multiply(2 * maths.log(peak) - maths.log(noise), 10 / np.log(10))


def _as_batch(x: Tensor) -> Tensor:
    return x if x.shape.rank == 4 else arrays.reshape(x, arrays.concat([[-1], arrays.shape(x)[-3:]], 0))


def _unbatched(batch: Tensor, like: Tensor) -> Tensor:
    shape = arrays.concat([arrays.shape(like)[:-3], arrays.shape(batch)[1:]], 0)
    return batch if like.shape.rank == 4 else arrays.reshape(batch, shape)


def _similarities(x: Tensor, y: Tensor, peak: Tensor, size: int, sigma: float, k1: float, k2: float) -> list[Tensor]:
    """For each channel: the whole similarity, and that of contrast and structure alone."""
    bell = np.exp(-0.5 * ((np.arange(size) - (size - 1) / 2) / sigma) ** 2)
    taps = arrays.tile((bell / bell.sum()).astype(np.float32).reshape(-1, 1, 1, 1), [1, 1, arrays.shape(x)[-1], 1])
    x = required(x, arrays.shape(x)[-3:-1] >= size, "The images are smaller than the filter", arrays.shape(x))

    def blurred(z: Tensor) -> Tensor:
        down = depthwise_conv2d(_as_batch(z), taps, _UNIT, "VALID")
        return _unbatched(depthwise_conv2d(down, arrays.transpose(taps, [1, 0, 2, 3]), _UNIT, "VALID"), z)

    mean_x, mean_y, c1, c2 = blurred(x), blurred(y), maths.square(k1 * peak), maths.square(k2 * peak)
    product, squares = 2 * mean_x * mean_y, mean_x * mean_x + mean_y * mean_y
    structure = (2 * blurred(x * y) - product + c2) / (blurred(x * x + y * y) - squares + c2)
    return [maths.reduce_mean(z, [-3, -2]) for z in ((product + c1) / (squares + c1) * structure, structure)]


def ssim(
    img1: Any,
    img2: Any,
    max_val: Any,
    filter_size: int = 11,
    filter_sigma: float = 1.5,
    k1: float = 0.01,
    k2: float = 0.03,
) -> Tensor:
    """The structural similarity of each pair of images (Wang et al., 2004)."""
    with name_scope(None, "SSIM", [img1, img2]):
        x, y, peak = _comparable(img1, img2, max_val)
        return maths.reduce_mean(_similarities(x, y, peak, filter_size, filter_sigma, k1, k2)[0], -1)


def _halved(x: Tensor) -> Tensor:
    # An odd edge is averaged with itself, which is what leaving the padding out of the mean comes to.
    return _unbatched(avg_pool(_as_batch(x), [1, 2, 2, 1], [1, 2, 2, 1], "SAME"), x)


def ssim_multiscale(
    img1: Any,
    img2: Any,
    max_val: Any,
    power_factors: Sequence[float] = (0.0448, 0.2856, 0.3001, 0.2363, 0.1333),
    filter_size: int = 11,
    filter_sigma: float = 1.5,
    k1: float = 0.01,
    k2: float = 0.03,
) -> Tensor:
    """The structural similarity over one halving scale for each of `power_factors` (Wang et al., 2003)."""
    with name_scope(None, "MS-SSIM", [img1, img2]):
        x, y, peak = _comparable(img1, img2, max_val)
        total: Any = 1.0
        for level, power in enumerate(power_factors, 1):
            whole, structure = _similarities(x, y, peak, filter_size, filter_sigma, k1, k2)
            total *= relu(whole if level == len(power_factors) else structure) ** power
            x, y = _halved(x), _halved(y)
        return maths.reduce_mean(total, -1)
