"""Kernels whose circular convolutions keep the norm of their inputs (Xiao et al., 2018)."""

from __future__ import annotations

from typing import Any

import minigraph as tf
from minigraph.ops.random.initializers import Orthogonal


class _OrthogonalConvolution(Orthogonal):
    _RANK: int

    def _next_seed(self) -> int | None:
        seed = self.seed
        self.seed = seed and seed + 1
        return seed

    def _rotation(self, size: int, dtype: Any) -> Any:
        return Orthogonal(seed=self._next_seed())([size, size], dtype)

    def _projection(self, size: int, dtype: Any) -> Any:
        rotation = self._rotation(size, dtype)
        basis = rotation * tf.cast(tf.random_normal([size], seed=self._next_seed()) > 0, dtype)
        return tf.matmul(basis, basis, transpose_b=True)

    def __call__(self, shape: Any, dtype: Any = None, partition_info: Any = None) -> Any:
        sizes, dtype = tf.TensorShape(shape).as_list(), self._dtype(dtype)
        if len(sizes) != self._RANK + 2 or len(set(sizes[:-2])) > 1 or sizes[-2] > sizes[-1]:
            raise ValueError(
                f"A kernel must have {self._RANK} equal sizes, and then no more inputs than outputs, but is {sizes}."
            )
        *window, rows, columns = sizes
        kernel = tf.reshape(self._rotation(columns, dtype)[:rows], [1] * self._RANK + [rows, columns])
        # Delaying one subspace by a place keeps the norm, and so does any chain of such delays.
        for axis in [*range(self._RANK)] * (window[0] - 1):
            part = tf.tensordot(kernel, self._projection(columns, dtype), 1)
            first, second = (kernel - part, part) if self._RANK == 3 else (part, kernel - part)
            margins = [[0, int(each == axis)] for each in range(len(sizes))]
            kernel = tf.pad(first, margins) + tf.pad(second, [pair[::-1] for pair in margins])
        return kernel * tf.cast(self.gain, dtype)


class convolutional_orthogonal_1d(_OrthogonalConvolution):
    """A random kernel for `conv1d` that scales every input's norm by `gain`."""

    _RANK = 1


class convolutional_orthogonal_2d(_OrthogonalConvolution):
    """A random square kernel for `conv2d` that scales every input's norm by `gain`."""

    _RANK = 2


class convolutional_orthogonal_3d(_OrthogonalConvolution):
    """A random cubic kernel for `conv3d` that scales every input's norm by `gain`."""

    _RANK = 3


class convolutional_delta_orthogonal(Orthogonal):
    """A kernel that is zero but for an orthogonal matrix at its centre (Xiao et al., 2018)."""

    def __call__(self, shape: Any, dtype: Any = None, partition_info: Any = None) -> Any:
        *window, rows, columns = tf.TensorShape(shape).as_list()
        if not 1 <= len(window) <= 3 or rows > columns:
            raise ValueError(f"A kernel must have 3 to 5 axes, and no more inputs than outputs, but is {shape}.")
        square = super().__call__([columns, columns], dtype)
        margins = [[(size - 1) // 2, size // 2] for size in window]
        return tf.pad(tf.reshape(square[:rows], [1] * len(window) + [rows, columns]), [*margins, [0, 0], [0, 0]])
