"""Convolutional layers: plain, transposed and separable."""

from __future__ import annotations

from typing import Any, ClassVar

from minigraph.api.layers import named, windows
from minigraph.api.layers.input_spec import InputSpec
from minigraph.api.layers.kernel_layer import KernelLayer
from minigraph.api.layers.named import ZEROS
from minigraph.framework import TensorShape
from minigraph.ops import arrays, nn
from minigraph.ops.basic import identity


class _Conv(KernelLayer):
    rank: ClassVar[int]

    def __init__(
        self,
        filters: Any,
        kernel_size: Any,
        strides: Any = 1,
        padding: str = "valid",
        data_format: str = "channels_last",
        dilation_rate: Any = 1,
        activation: Any = None,
        use_bias: bool = True,
        kernel_initializer: Any = None,
        bias_initializer: Any = ZEROS,
        kernel_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        kernel_constraint: Any = None,
        bias_constraint: Any = None,
        trainable: bool = True,
        name: Any = None,
        **kwargs: Any,
    ) -> None:
        kwargs.update(activity_regularizer=activity_regularizer, trainable=trainable, name=name)
        initializers, regularizers = (kernel_initializer, bias_initializer), (kernel_regularizer, bias_regularizer)
        super().__init__(
            activation, use_bias, initializers, regularizers, (kernel_constraint, bias_constraint), **kwargs
        )
        self.filters = int(filters)
        self.kernel_size = windows.per_spatial_axis(kernel_size, self.rank, "kernel_size")
        self.strides = windows.per_spatial_axis(strides, self.rank, "strides")
        self.dilation_rate = windows.per_spatial_axis(dilation_rate, self.rank, "dilation_rate")
        self.padding = windows.checked_padding(padding, may_be_causal=self.rank == 1)
        self.data_format = windows.checked_format(data_format)
        self.input_spec = InputSpec(ndim=self.rank + 2)

    @property
    def _spans(self) -> list[int]:
        return [(size - 1) * rate + 1 for size, rate in zip(self.kernel_size, self.dilation_rate)]

    def build(self, input_shape: Any) -> None:
        axis = windows.channel_axis(self.data_format)
        channels = self._known_size(input_shape, axis)
        self.input_spec = InputSpec(ndim=self.rank + 2, axes={axis: channels})
        self._add_kernels(channels)
        self._finish_building(self.filters)

    def _add_kernels(self, channels: int) -> None:
        self.kernel = self._add_own("kernel", [*self.kernel_size, channels, self.filters])

    def _padded(self, inputs: Any) -> tuple[Any, str]:
        """The inputs, and the padding that is left to the op."""
        if self.padding != "causal":
            return inputs, self.padding.upper()
        return arrays.pad(
            inputs, windows.arranged(self.data_format, [0, 0], [[self._spans[0] - 1, 0]], [0, 0])
        ), "VALID"

    def _biased(self, outputs: Any) -> Any:
        if not self.use_bias:
            return outputs
        if self.data_format == "channels_first" and outputs.shape.rank == 3:
            return outputs + arrays.reshape(self.bias, [1, self.filters, 1])
        return nn.bias_add(outputs, self.bias, windows.op_format(self.data_format, 2))

    def call(self, inputs: Any) -> Any:
        inputs, padding = self._padded(inputs)
        name, layout = (
            "conv1d" if self.rank == 1 else f"Conv{self.rank}D",
            windows.op_format(self.data_format, self.rank),
        )
        outputs = nn.convolution(inputs, self.kernel, padding, self.strides, self.dilation_rate, name, layout)
        if max(self.dilation_rate) > 1:
            # TensorFlow dilates by rearranging the batch, and programs look the result up by that name.
            outputs = identity(outputs, "BatchToSpaceND")
        return self._activate(self._biased(outputs))

    def compute_output_shape(self, input_shape: Any) -> TensorShape:
        return windows.slid_shape(input_shape, self.data_format, self._spans, self.strides, self.padding, self.filters)


class Conv1D(_Conv):
    """Convolves sequences. With the padding "causal", no output depends on later inputs."""

    rank = 1


class Conv2D(_Conv):
    """Convolves images with a kernel of shape `[*kernel_size, channels, filters]`."""

    rank = 2


class Conv3D(_Conv):
    """Convolves volumes."""

    rank = 3


class _ConvTranspose(_Conv):
    def __init__(
        self,
        filters: Any,
        kernel_size: Any,
        strides: Any = 1,
        padding: str = "valid",
        data_format: str = "channels_last",
        activation: Any = None,
        use_bias: bool = True,
        kernel_initializer: Any = None,
        bias_initializer: Any = ZEROS,
        kernel_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        kernel_constraint: Any = None,
        bias_constraint: Any = None,
        trainable: bool = True,
        name: Any = None,
        **kwargs: Any,
    ) -> None:
        window = (kernel_size, strides, padding, data_format, kwargs.pop("dilation_rate", 1))
        regularizers = (kernel_regularizer, bias_regularizer, activity_regularizer)
        weights = (use_bias, kernel_initializer, bias_initializer, *regularizers, kernel_constraint, bias_constraint)
        super().__init__(filters, *window, activation, *weights, trainable, name, **kwargs)

    def _add_kernels(self, channels: int) -> None:
        self.kernel = self._add_own("kernel", [*self.kernel_size, self.filters, channels])

    def _grown(self, sizes: list[Any]) -> list[Any]:
        """The sizes of the outputs. Each is a number, a tensor or None, as that of the inputs is."""
        spatial = [
            None if size is None else size * stride + (max(span - stride, 0) if self.padding == "valid" else 0)
            for size, span, stride in zip(windows.spatial_part(self.data_format, sizes), self._spans, self.strides)
        ]
        return windows.arranged(self.data_format, sizes[0], spatial, self.filters)

    def call(self, inputs: Any) -> Any:
        measured = arrays.shape(inputs)
        sizes = [measured[axis] if size is None else size for axis, size in enumerate(inputs.shape.as_list())]
        outputs = nn.conv_transpose(
            inputs,
            self.kernel,
            arrays.stack(self._grown(sizes)),
            self.strides,
            self.padding.upper(),
            windows.op_format(self.data_format, self.rank),
            self.dilation_rate,
            f"conv{self.rank}d_transpose",
        )
        outputs.set_shape(self.compute_output_shape(inputs.shape))
        return self._activate(self._biased(outputs))

    def compute_output_shape(self, input_shape: Any) -> TensorShape:
        return TensorShape(self._grown(TensorShape(input_shape).with_rank(self.rank + 2).as_list()))


class Conv2DTranspose(_ConvTranspose):
    """The transpose of a `Conv2D`, with a kernel of shape `[*kernel_size, filters, channels]`. Strides enlarge."""

    rank = 2


class Conv3DTranspose(_ConvTranspose):
    """The transpose of a `Conv3D`."""

    rank = 3


class _SeparableConv(_Conv):
    def __init__(
        self,
        filters: Any,
        kernel_size: Any,
        strides: Any = 1,
        padding: str = "valid",
        data_format: str = "channels_last",
        dilation_rate: Any = 1,
        depth_multiplier: int = 1,
        activation: Any = None,
        use_bias: bool = True,
        depthwise_initializer: Any = None,
        pointwise_initializer: Any = None,
        bias_initializer: Any = ZEROS,
        depthwise_regularizer: Any = None,
        pointwise_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        depthwise_constraint: Any = None,
        pointwise_constraint: Any = None,
        bias_constraint: Any = None,
        trainable: bool = True,
        name: Any = None,
        **kwargs: Any,
    ) -> None:
        window = (kernel_size, strides, padding, data_format, dilation_rate)
        weights = (
            use_bias,
            None,
            bias_initializer,
            None,
            bias_regularizer,
            activity_regularizer,
            None,
            bias_constraint,
        )
        super().__init__(filters, *window, activation, *weights, trainable, name, **kwargs)
        self.depth_multiplier = depth_multiplier
        self.depthwise_initializer = named.initializer(depthwise_initializer)
        self.pointwise_initializer = named.initializer(pointwise_initializer)
        self.depthwise_regularizer = named.regularizer(depthwise_regularizer)
        self.pointwise_regularizer = named.regularizer(pointwise_regularizer)
        self.depthwise_constraint = named.constraint(depthwise_constraint)
        self.pointwise_constraint = named.constraint(pointwise_constraint)

    def _add_kernels(self, channels: int) -> None:
        spreading = [*self.kernel_size, channels, self.depth_multiplier]
        mixing = [*[1] * self.rank, channels * self.depth_multiplier, self.filters]
        self.depthwise_kernel = self._add_own("depthwise_kernel", spreading, "depthwise")
        self.pointwise_kernel = self._add_own("pointwise_kernel", mixing, "pointwise")

    def _of_images(self, images: Any, depthwise: Any, pointwise: Any, padding: str, strides: Any, rates: Any) -> Any:
        strides, layout = windows.arranged(self.data_format, 1, strides, 1), windows.op_format(self.data_format, 2)
        return self._biased(nn.separable_conv2d(images, depthwise, pointwise, strides, padding, rates, None, layout))


class SeparableConv1D(_SeparableConv):
    """A `SeparableConv2D` of sequences."""

    rank = 1

    def call(self, inputs: Any) -> Any:
        (inputs, padding), row = self._padded(inputs), windows.op_format(self.data_format, 2).index("H")
        images = arrays.expand_dims(inputs, row)
        depthwise, pointwise = (arrays.expand_dims(each, 0) for each in (self.depthwise_kernel, self.pointwise_kernel))
        # The op wants equal strides, and with one row that along the rows has no effect.
        outputs = self._of_images(images, depthwise, pointwise, padding, self.strides * 2, (1, *self.dilation_rate))
        return self._activate(arrays.squeeze(outputs, [row]))


class SeparableConv2D(_SeparableConv):
    """Convolves each channel with `depth_multiplier` kernels of its own, then mixes the results at each place."""

    rank = 2

    def call(self, inputs: Any) -> Any:
        kernels = (self.depthwise_kernel, self.pointwise_kernel)
        return self._activate(self._of_images(inputs, *kernels, self.padding.upper(), self.strides, self.dilation_rate))
