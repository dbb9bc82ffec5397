"""Images, boxes and windows."""

from __future__ import annotations

import functools
from typing import Any

import minigraph as tf
from minigraph.api._composites.common import Table, pulled_back
from minigraph.api.contrib.image import transform


def _crop_gradient_of_image(grad: Any, boxes: Any, owners: Any, size: Any, *, T: Any, method: str = "bilinear") -> Any:
    def crop(image: Any) -> Any:
        return tf.image.crop_and_resize(image, boxes, owners, tf.shape(grad)[1:3], method)

    return tf.cast(pulled_back(crop, grad, tf.zeros(size))[0], T)


def _crop_gradient_of_boxes(grad: Any, image: Any, boxes: Any, owners: Any, *, method: str = "bilinear") -> Any:
    return pulled_back(lambda x: tf.image.crop_and_resize(image, x, owners, tf.shape(grad)[1:3], method), grad, boxes)


def _dilation_gradient(position: int, input: Any, filter: Any, grad: Any, **attrs: Any) -> Any:
    return pulled_back(functools.partial(tf.nn.dilation2d, **attrs), grad, input, filter)[position]


def _glimpse(*inputs: Any, noise: str = "uniform", **attrs: Any) -> Any:
    if noise not in ("", "uniform"):
        raise ValueError(f"noise={noise!r} is not supported.")
    return tf.image.extract_glimpse(*inputs, **attrs)


def _gradient_at_maxima(input: Any, grad: Any, argmax: Any, *, include_batch_in_index: bool = False, **_: Any) -> Any:
    """The positions say all that the window's attributes would."""
    shape, places = tf.shape(input, out_type=tf.int64), tf.to_int64(argmax)
    if not include_batch_in_index:
        places += tf.range(shape[0])[:, None, None, None] * tf.reduce_prod(shape[1:])
    return tf.reshape(tf.unsorted_segment_sum(grad, places, tf.reduce_prod(shape)), shape)


def _padded_convolution(input: Any, paddings: Any, filter: Any, *, mode: str, **attrs: Any) -> Any:
    return tf.nn.conv2d(tf.pad(input, paddings, mode), filter, **attrs)


def _resized_convolution(input: Any, size: Any, *rest: Any, resize_align_corners: bool = False, **attrs: Any) -> Any:
    return _padded_convolution(tf.image.resize_bilinear(input, size, resize_align_corners), *rest, **attrs)


def _suppress(boxes: Any, scores: Any, most: Any, iou_threshold: Any = 0.5, least: Any = -float("inf")) -> Any:
    return tf.image.non_max_suppression(tf.to_float(boxes), tf.to_float(scores), most, iou_threshold, least)


TABLE: Table = {
    "AdjustContrastv2": tf.image.adjust_contrast,
    "AdjustHue": tf.image.adjust_hue,
    "AdjustSaturation": tf.image.adjust_saturation,
    "CombinedNonMaxSuppression": tf.image.combined_non_max_suppression,
    "CropAndResize": tf.image.crop_and_resize,
    "CropAndResizeGradBoxes": _crop_gradient_of_boxes,
    "CropAndResizeGradImage": _crop_gradient_of_image,
    "DecodeAndCropJpeg": tf.image.decode_and_crop_jpeg,
    "Dilation2D": tf.nn.dilation2d,
    "Dilation2DBackpropFilter": functools.partial(_dilation_gradient, 1),
    "Dilation2DBackpropInput": functools.partial(_dilation_gradient, 0),
    "DrawBoundingBoxes": tf.image.draw_bounding_boxes,
    "DrawBoundingBoxesV2": lambda images, boxes, colors: tf.image.draw_bounding_boxes(images, boxes, colors=colors),
    "ExtractGlimpse": _glimpse,
    "FusedPadConv2D": _padded_convolution,
    "FusedResizeAndPadConv2D": _resized_convolution,
    "HSVToRGB": tf.image.hsv_to_rgb,
    "ImageProjectiveTransform": transform,
    "ImageProjectiveTransformV2": lambda x, by, size, interpolation: transform(x, by, interpolation, size),
    "MaxPoolGradWithArgmax": _gradient_at_maxima,
    **dict.fromkeys(["NonMaxSuppression", "NonMaxSuppressionV2", "NonMaxSuppressionV3"], _suppress),
    "NonMaxSuppressionV4": tf.image.non_max_suppression_padded,
    "RGBToHSV": tf.image.rgb_to_hsv,
    "SampleDistortedBoundingBox": tf.image.sample_distorted_bounding_box,
    "SampleDistortedBoundingBoxV2": lambda size, boxes, covered, **attrs: tf.image.sample_distorted_bounding_box(
        size, boxes, min_object_covered=covered, **attrs
    ),
}
