"""`tf.layers`: functions with variables, as classes and as functions that apply a new one."""

from minigraph.api.layers.base import Layer
from minigraph.api.layers.convolutions import (
    Conv1D,
    Conv2D,
    Conv2DTranspose,
    Conv3D,
    Conv3DTranspose,
    SeparableConv1D,
    SeparableConv2D,
)
from minigraph.api.layers.core import Dense, Dropout, Flatten, dropout, flatten
from minigraph.api.layers.functions import function_form as _function_form
from minigraph.api.layers.input_spec import InputSpec
from minigraph.api.layers.normalization import BatchNormalization, batch_normalization
from minigraph.api.layers.pooling import (
    AveragePooling1D,
    AveragePooling2D,
    AveragePooling3D,
    MaxPooling1D,
    MaxPooling2D,
    MaxPooling3D,
)

dense = _function_form("dense", Dense)
conv1d = _function_form("conv1d", Conv1D)
conv2d = _function_form("conv2d", Conv2D)
conv2d_transpose = _function_form("conv2d_transpose", Conv2DTranspose)
conv3d = _function_form("conv3d", Conv3D)
conv3d_transpose = _function_form("conv3d_transpose", Conv3DTranspose)
separable_conv1d = _function_form("separable_conv1d", SeparableConv1D)
separable_conv2d = _function_form("separable_conv2d", SeparableConv2D)
average_pooling1d = _function_form("average_pooling1d", AveragePooling1D, has_weights=False)
average_pooling2d = _function_form("average_pooling2d", AveragePooling2D, has_weights=False)
average_pooling3d = _function_form("average_pooling3d", AveragePooling3D, has_weights=False)
max_pooling1d = _function_form("max_pooling1d", MaxPooling1D, has_weights=False)
max_pooling2d = _function_form("max_pooling2d", MaxPooling2D, has_weights=False)
max_pooling3d = _function_form("max_pooling3d", MaxPooling3D, has_weights=False)

__all__ = [
    "AveragePooling1D",
    "AveragePooling2D",
    "AveragePooling3D",
    "BatchNormalization",
    "Conv1D",
    "Conv2D",
    "Conv2DTranspose",
    "Conv3D",
    "Conv3DTranspose",
    "Dense",
    "Dropout",
    "Flatten",
    "InputSpec",
    "Layer",
    "MaxPooling1D",
    "MaxPooling2D",
    "MaxPooling3D",
    "SeparableConv1D",
    "SeparableConv2D",
    "average_pooling1d",
    "average_pooling2d",
    "average_pooling3d",
    "batch_normalization",
    "conv1d",
    "conv2d",
    "conv2d_transpose",
    "conv3d",
    "conv3d_transpose",
    "dense",
    "dropout",
    "flatten",
    "max_pooling1d",
    "max_pooling2d",
    "max_pooling3d",
    "separable_conv1d",
    "separable_conv2d",
]
