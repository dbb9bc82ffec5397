"""Public functions as the inner modules spell their arguments. Most are the forms that TensorFlow 2 made public."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

import minigraph as tf


def _respelled(function: Callable[..., Any], parameters: str, **defaults: Any) -> Callable[..., Any]:
    """`parameters` lists the new names in order, each followed by `>OLD` if `function` has another for it."""
    old_names = {new: old or new for new, _, old in (word.partition(">") for word in parameters.split())}
    optional = inspect.Parameter.POSITIONAL_OR_KEYWORD
    signature = inspect.Signature([inspect.Parameter(name, optional, default=None) for name in old_names])

    def call(*args: Any, **kwargs: Any) -> Any:
        given = defaults | signature.bind(*args, **kwargs).arguments
        return function(**{old_names[name]: value for name, value in given.items()})

    return call


argmax_v2 = _respelled(tf.argmax, "input axis output_type name")
argmin_v2 = _respelled(tf.argmin, "input axis output_type name")
boolean_mask_v2 = _respelled(tf.boolean_mask, "tensor mask axis name")
count_nonzero_v2 = _respelled(tf.count_nonzero, "input axis keepdims dtype name")
depth_to_space_v2 = _respelled(tf.depth_to_space, "input block_size data_format name")
expand_dims_v2 = _respelled(tf.expand_dims, "input axis name")
gather_v2 = _respelled(tf.gather, "params indices validate_indices axis batch_dims name")
ones_like_v2 = _respelled(tf.ones_like, "input>tensor dtype name")
pad_v2 = _respelled(tf.pad, "tensor paddings mode constant_values name")
reverse_sequence_v2 = _respelled(tf.reverse_sequence, "input seq_lengths seq_axis batch_axis name")
shape_v2 = _respelled(tf.shape, "input out_type name")
size_v2 = _respelled(tf.size, "input out_type name")
space_to_batch_v2 = tf.space_to_batch_nd
space_to_depth_v2 = _respelled(tf.space_to_depth, "input block_size data_format name")
squeeze_v2 = _respelled(tf.squeeze, "input axis name")
transpose_v2 = _respelled(tf.transpose, "a perm conjugate name")
zeros_like_v2 = _respelled(tf.zeros_like, "input>tensor dtype name")

conv1d_v2 = _respelled(tf.nn.conv1d, "input>value filters stride padding data_format dilations name")
conv2d_v2 = _respelled(tf.nn.conv2d, "input filters>filter strides padding data_format dilations name")
conv2d_transpose_v2 = _respelled(
    tf.nn.conv2d_transpose, "input>value filters>filter output_shape strides padding data_format dilations name"
)
convolution_v2 = _respelled(
    tf.nn.convolution, "input filters>filter strides padding data_format dilations>dilation_rate name", padding="VALID"
)
crelu_v2 = _respelled(tf.nn.crelu, "features axis name")
depthwise_conv2d_v2 = _respelled(tf.nn.depthwise_conv2d, "input filter strides padding data_format dilations>rate name")
dropout_v2 = _respelled(tf.nn.dropout, "x rate noise_shape seed name")
in_top_k_v2 = _respelled(tf.nn.in_top_k, "targets predictions k name")
l2_normalize_v2 = _respelled(tf.nn.l2_normalize, "x axis epsilon name")
log_softmax_v2 = _respelled(tf.nn.log_softmax, "logits axis name")
moments_v2 = _respelled(tf.nn.moments, "x axes shift keepdims>keep_dims name")
pool_v2 = _respelled(
    tf.nn.pool,
    "input window_shape pooling_type strides padding data_format dilations>dilation_rate name",
    padding="VALID",
)
sparse_softmax_cross_entropy_with_logits_v2 = _respelled(
    tf.nn.sparse_softmax_cross_entropy_with_logits, "labels logits name"
)
sufficient_statistics_v2 = _respelled(tf.nn.sufficient_statistics, "x axes shift keepdims>keep_dims name")
weighted_cross_entropy_with_logits_v2 = _respelled(
    tf.nn.weighted_cross_entropy_with_logits, "labels logits pos_weight name"
)

sparse_add_v2 = _respelled(tf.sparse_add, "a b threshold")
sparse_concat_v2 = _respelled(tf.sparse_concat, "axis sp_inputs expand_nonconcat_dims>expand_nonconcat_dim name")


def bucketize(input: Any, boundaries: Any, name: str | None = None) -> Any:
    return tf.contrib.slim.bucketize(input, boundaries, name)
