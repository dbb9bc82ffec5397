"""Pooling layers."""

from __future__ import annotations

from typing import Any, ClassVar

from minigraph.api.layers import windows
from minigraph.api.layers.base import Layer
from minigraph.api.layers.input_spec import InputSpec
from minigraph.framework import TensorShape
from minigraph.ops import arrays, nn

_OPS = {"max": (nn.max_pool, nn.max_pool3d), "average": (nn.avg_pool, nn.avg_pool3d)}


class _Pooling(Layer):
    _kind: ClassVar[str]
    _rank: ClassVar[int]

    def __init__(
        self,
        pool_size: Any,
        strides: Any,
        padding: str = "valid",
        data_format: str = "channels_last",
        name: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(name=name, **kwargs)
        self.pool_size = windows.per_spatial_axis(pool_size, self._rank, "pool_size")
        self.strides = windows.per_spatial_axis(strides, self._rank, "strides")
        self.padding = windows.checked_padding(padding)
        self.data_format = windows.checked_format(data_format)
        self.input_spec = InputSpec(ndim=self._rank + 2)

    def call(self, inputs: Any) -> Any:
        (of_images, of_volumes), padding = _OPS[self._kind], self.padding.upper()
        layout = windows.op_format(self.data_format, 2)
        if self._rank == 1:
            row = layout.index("H")
            pooled = of_images(
                arrays.expand_dims(inputs, row), (1, *self.pool_size), (1, *self.strides), padding, layout
            )
            return arrays.squeeze(pooled, [row])
        if self._rank == 2:
            return of_images(inputs, self.pool_size, self.strides, padding, layout)
        if self.data_format == "channels_last":
            return of_volumes(inputs, self.pool_size, self.strides, padding)
        pooled = of_volumes(arrays.transpose(inputs, [0, 2, 3, 4, 1]), self.pool_size, self.strides, padding)
        return arrays.transpose(pooled, [0, 4, 1, 2, 3])

    def compute_output_shape(self, input_shape: Any) -> TensorShape:
        return windows.slid_shape(input_shape, self.data_format, self.pool_size, self.strides, self.padding, None)


class MaxPooling1D(_Pooling):
    """The largest element in each window of sequences."""

    _kind, _rank = "max", 1


class MaxPooling2D(_Pooling):
    """The largest element in each window of images."""

    _kind, _rank = "max", 2


class MaxPooling3D(_Pooling):
    """The largest element in each window of volumes."""

    _kind, _rank = "max", 3


class AveragePooling1D(_Pooling):
    """The mean of the unpadded elements in each window of sequences."""

    _kind, _rank = "average", 1


class AveragePooling2D(_Pooling):
    """The mean of the unpadded elements in each window of images."""

    _kind, _rank = "average", 2


class AveragePooling3D(_Pooling):
    """The mean of the unpadded elements in each window of volumes."""

    _kind, _rank = "average", 3
